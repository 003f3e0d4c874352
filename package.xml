<?xml version="1.0"?>
<package format="3">
  <name>litefat_ros</name>
  <version>0.3.0</version>
  <description>A light driver monitor: yawning, talking, closed eyes, looking away, and graded alerts.</description>
  <maintainer email="maintainers@litefat-ros.invalid">The litefat_ros maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>

  <depend>builtin_interfaces</depend>
  <depend>sensor_msgs</depend>
  <depend>std_msgs</depend>
  <exec_depend>rosidl_default_runtime</exec_depend>

  <!-- With LITEFAT_MESSAGE_ONLY=1 only the message is built, and nothing below is needed. -->
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">ament_index_python</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">diagnostic_msgs</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">geometry_msgs</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">launch</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">launch_ros</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">lifecycle_msgs</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">nav_msgs</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">python_qt_binding</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">rcl_interfaces</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">rclpy</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">ros2bag</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">ros2launch</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">rosbag2_interfaces</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">rosbag2_storage_default_plugins</exec_depend>
  <!-- On Humble, the default plugins lack MCAP. -->
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">rosbag2_storage_mcap</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">rosgraph_msgs</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">rqt_gui</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">rqt_gui_py</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">std_srvs</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">visualization_msgs</exec_depend>

  <!-- requirements/beside-ros.txt has the rest. -->
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">alsa-utils</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">python3-flatbuffers</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">python3-jinja2</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">python3-numpy</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">python3-opencv</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">python3-pip</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">python3-platformdirs</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">python3-skimage</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">python3-tqdm</exec_depend>
  <exec_depend condition="$LITEFAT_MESSAGE_ONLY != 1">python3-yaml</exec_depend>

  <test_depend condition="$LITEFAT_MESSAGE_ONLY != 1">ament_cmake_pytest</test_depend>
  <test_depend condition="$LITEFAT_MESSAGE_ONLY != 1">python3-hypothesis</test_depend>
  <test_depend condition="$LITEFAT_MESSAGE_ONLY != 1">python3-psutil</test_depend>

  <member_of_group>rosidl_interface_packages</member_of_group>

  <export>
    <build_type>ament_cmake</build_type>
    <rqt_gui plugin="${prefix}/plugin.xml"/>
  </export>
</package>
