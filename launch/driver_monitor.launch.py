"""The driver monitor, on one camera."""

import signal
from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

from launch import LaunchDescription
from litefat_ros.settings.file import ParameterFile, ParameterOverrides

DEFAULTS = PathJoinSubstitution([FindPackageShare("litefat_ros"), "config", "driver_monitor.yaml"])
ARGUMENTS = [
    ("image_topic", "image_raw", "The camera's topic: images, compressed images or video"),
    ("source", "", "A webcam's number or a video file, to publish on image_topic"),
    ("fps", "", "The frame rate of a source without timestamps, such as bare H.264 or MJPEG"),
    ("speed_topic", "", "The vehicle's speed; empty leaves it to params_file"),
    ("model", "", "A file from `litefat export`; empty leaves it to params_file"),
    ("namespace", "", "One for each camera"),
    ("params_file", DEFAULTS, "The node's parameters"),
    ("use_sim_time", "", "true to follow /clock; empty leaves it to params_file"),
    ("autostart", "", "false leaves the node unconfigured; empty leaves it to params_file"),
    ("respawn", "false", "Restart a node that exits; otherwise a failure gives exit status 1"),
    ("log_level", "info", "debug, info, warn, error or fatal"),
    ("alarm", "false", "Sound the alerts"),
    ("alarm_device", "default", "The ALSA device for that"),
    ("record", "", "A directory for an MCAP file of each audible alert, with the driver's face"),
    ("record_topics", "", "Other topics for those files, separated by commas"),
    ("record_quota_mb", "2000", "The oldest of those files are removed beyond this total size"),
    ("rqt", "false", "Open the rqt plugin, beside the overlay"),
]


INTERRUPTED_STATUSES = -signal.SIGINT, 128 + signal.SIGINT


class ExitPolicy:
    """Makes the launch fail if a node fails. An alarm is left running, so the launch fails when it exits."""

    def __init__(self, has_alarm, is_respawning):
        self._has_alarm, self._is_respawning = has_alarm, is_respawning
        self._error_message = ""

    def on_node_exit(self, event, context):
        has_failed = event.returncode not in (0, *INTERRUPTED_STATUSES) and not context.is_shutdown
        if has_failed and not self._is_respawning:
            self._error_message = f"{event.process_name} failed with exit status {event.returncode}"
        return [] if self._has_alarm else [OpaqueFunction(function=self._raise_failure)]

    def on_camera_exit(self, event, context):
        return self.on_node_exit(event, context) if event.returncode else [Shutdown()]

    def on_alarm_exit(self, event, context):
        self._has_alarm = False
        return [OpaqueFunction(function=self._raise_failure)]

    def _raise_failure(self, context):
        """An exception is the only way to set the exit status of `ros2 launch`."""
        error_message, self._error_message = self._error_message, ""
        if error_message:
            raise RuntimeError(error_message)


def create_nodes(context):
    arguments = context.launch_configurations

    def is_true(name):
        return IfCondition(arguments[name]).evaluate(context)

    def as_string(name):
        return ParameterValue(arguments[name], value_type=str)

    def create_node(name, **options):
        return Node(
            package="litefat_ros",
            executable=name,
            name=name,
            namespace=arguments["namespace"],
            remappings=[("image_raw", arguments["image_topic"])],
            ros_arguments=["--log-level", arguments["log_level"]],
            output="screen",
            respawn=is_true("respawn"),
            respawn_delay=1.0,
            **options,
        )

    overrides = {name: is_true(name) for name in ("use_sim_time", "autostart") if arguments[name]}
    overrides |= {name: as_string(name) for name in ("speed_topic", "model") if arguments[name]}
    if not Path(arguments["params_file"]).is_file():  # launch_ros would only warn, and run on the defaults
        raise FileNotFoundError(f"params_file {arguments['params_file']} does not exist")
    exit_policy = ExitPolicy(is_true("alarm"), is_true("respawn"))

    def create_recorder():
        """Its failure does not end the launch, because the driver must stay monitored."""
        file_values = ParameterOverrides()
        node_name = "/".join(["", *filter(None, arguments["namespace"].split("/")), "driver_monitor"])
        file_values.add_file(ParameterFile.read(Path(arguments["params_file"])), node_name)
        shared_values = file_values.values | overrides
        parameters = {
            name: shared_values[name] for name in ("speed_topic", "use_sim_time") if shared_values.get(name)
        }
        parameters |= {
            "output_directory": as_string("record"),
            "extra_topics": arguments["record_topics"].split(","),
            "quota_mb": float(arguments["record_quota_mb"]),
        }
        return create_node("driver_recorder", parameters=[parameters])

    camera_parameters = {name: as_string(name) for name in ("source", "fps") if arguments[name]}
    camera = create_node("video_camera", parameters=[camera_parameters], on_exit=exit_policy.on_camera_exit)
    return [
        create_node(
            "driver_monitor",
            parameters=[arguments["params_file"], overrides],
            on_exit=exit_policy.on_node_exit,
        ),
        *([camera] if arguments["source"] else []),
        *([create_recorder()] if arguments["record"] else []),
        create_node(
            "driver_alarm",
            parameters=[{"device": as_string("alarm_device")}],
            condition=IfCondition(arguments["alarm"]),
            on_exit=exit_policy.on_alarm_exit,
        ),
        Node(
            package="rqt_gui",
            executable="rqt_gui",
            namespace=arguments["namespace"],
            arguments=["--force-discover", "--standalone", "DriverMonitor"],
            condition=IfCondition(arguments["rqt"]),
        ),
    ]


def generate_launch_description():
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, default, description in ARGUMENTS
            ),
            OpaqueFunction(function=create_nodes),
        ]
    )
