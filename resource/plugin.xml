<library path="src">
  <class name="DriverMonitor" type="litefat_ros.ros.rqt_plugin.DriverMonitorPlugin" base_class_type="rqt_gui_py::Plugin">
    <description>The driver monitor's alert, state and last minute, beside its overlay.</description>
    <qtgui>
      <group>
        <label>Visualization</label>
        <icon type="theme">folder</icon>
      </group>
      <label>Driver Monitor</label>
      <icon type="theme">camera-web</icon>
      <statustip>The driver monitor's alert, state and last minute, beside its overlay.</statustip>
    </qtgui>
  </class>
</library>
