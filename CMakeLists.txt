cmake_minimum_required(VERSION 3.20)
project(litefat_ros)

# The first Python on PATH, so that an active virtual environment runs the nodes.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME} msg/DriverState.msg
  DEPENDENCIES builtin_interfaces sensor_msgs std_msgs)

ament_export_dependencies(rosidl_default_runtime)

# For those who only subscribe. package.xml reads the same variable.
if("$ENV{LITEFAT_MESSAGE_ONLY}" STREQUAL "1")
  ament_package()
  return()
endif()

find_package(ament_cmake_python REQUIRED)

# ament_python_install_package would collide with the package that rosidl makes, so the modules
# go in beside the generated message.
set(modules ${PYTHON_INSTALL_DIR}/${PROJECT_NAME})
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${modules}
  PATTERN "*.pyc" EXCLUDE PATTERN "DriverState.msg" EXCLUDE)
install(FILES msg/DriverState.msg DESTINATION ${modules}/recordings)

function(install_program name module destination)
  configure_file(scripts/program.in programs/${name} @ONLY
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/programs/${name} DESTINATION ${destination})
endfunction()
install_program(driver_monitor litefat_ros.ros.nodes.driver_monitor lib/${PROJECT_NAME})
install_program(driver_alarm litefat_ros.ros.nodes.driver_alarm lib/${PROJECT_NAME})
install_program(driver_recorder litefat_ros.ros.nodes.driver_recorder lib/${PROJECT_NAME})
install_program(play_bag litefat_ros.recordings.play lib/${PROJECT_NAME})
install_program(resume_player litefat_ros.ros.nodes.resume_player lib/${PROJECT_NAME})
install_program(video_camera litefat_ros.ros.nodes.video_camera lib/${PROJECT_NAME})
install_program(demo litefat_ros.ros.nodes.demo lib/${PROJECT_NAME})
install_program(litefat litefat_ros.cli.main bin)

install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN "*.pyc" EXCLUDE)
install(FILES resource/plugin.xml DESTINATION share/${PROJECT_NAME})

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  foreach(part unit integration ros)
    ament_add_pytest_test(${part} test/${part} TIMEOUT 1200 WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  endforeach()
endif()

ament_package()
