"""Plays a bag into the monitor, on simulated time. It also takes driver_monitor.launch.py's arguments."""

from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    IncludeLaunchDescription,
    Shutdown,
    TimerAction,
)
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution, ThisLaunchFileDir
from launch_ros.actions import Node
from launch_ros.substitutions import ExecutableInPackage

from launch import LaunchDescription

DRAIN_DURATION_S = 2.0  # for the monitor to process its queued messages after the bag ends


def generate_launch_description():
    monitor = PythonLaunchDescriptionSource(
        PathJoinSubstitution([ThisLaunchFileDir(), "driver_monitor.launch.py"])
    )
    # It leaves out recorded states, in any namespace, which would mix with the new ones.
    player = ExecutableInPackage(package="litefat_ros", executable="play_bag")
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="A bag's directory or file"),
            DeclareLaunchArgument("rate", default_value="1.0", description="The playback speed"),
            IncludeLaunchDescription(monitor, launch_arguments=[("use_sim_time", "true")]),
            ExecuteProcess(
                cmd=[player, LaunchConfiguration("bag"), LaunchConfiguration("rate")],
                output="screen",
                on_exit=[TimerAction(period=DRAIN_DURATION_S, actions=[Shutdown()])],
            ),
            Node(package="litefat_ros", executable="resume_player", output="screen"),
        ]
    )
