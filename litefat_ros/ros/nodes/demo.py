"""`make demo`: plays a video to a monitor in another process, and prints what is published."""

import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import rclpy
from ament_index_python import get_package_prefix
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time

from litefat_ros.errors import LitefatError
from litefat_ros.messages import message_to_state
from litefat_ros.msg import DriverState
from litefat_ros.perception.tracking.tracker import FaceTracker
from litefat_ros.recordings.readers.input_streams import is_webcam
from litefat_ros.ros import process, transport
from litefat_ros.ros.nodes.video_camera import VideoCamera
from litefat_ros.state import Status

TIMEOUT_S = 60.0
# The camera starts after the monitor, so a longer timeout avoids a spurious warning.
_MONITOR_ARGUMENTS = "--ros-args", "--log-level", "warn", "-p", "camera_timeout_s:=1.0"
_PRINTED_FIELDS = (
    "status",
    "activity",
    "eyes",
    "attention",
    "alert",
    "causes",
    "yawn_count",
    "microsleep_count",
)


class _StatePrinter:
    """Prints each field of `_PRINTED_FIELDS` when it changes."""

    def __init__(self) -> None:
        self.last_stamp_ns = 0
        self._first_stamp_s: float | None = None
        self._fields: list[str] = []

    def __call__(self, message: DriverState) -> None:
        state = message_to_state(message)
        self.last_stamp_ns = Time.from_msg(message.header.stamp).nanoseconds
        if state.status in (Status.STARTING, Status.NO_CAMERA):  # before and after the video
            return
        self._first_stamp_s = state.stamp_s if self._first_stamp_s is None else self._first_stamp_s
        values = state.as_dict()
        values["causes"] = ",".join(values["causes"]) or "-"
        fields = [f"{name}={values[name]}" for name in _PRINTED_FIELDS]
        if changed := [field for field in fields if field not in self._fields]:
            print(f"{state.stamp_s - self._first_stamp_s:6.2f} s ", *changed, flush=True)
        self._fields = fields


def _play_source(source: str) -> int:
    """Play `source`, a file or a webcam, and return the exit status."""
    # The monitor chooses a transport profile of its own.
    monitor_environment = dict(os.environ)
    transport.apply_profile(transport.get_camera_profile())
    # During start-up SIGTERM acts like SIGINT, so that the temporary video is removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    with ExitStack() as stack:
        stack.callback(rclpy.try_shutdown)
        # Fail early if the source is unreadable or the networks are unavailable.
        camera = VideoCamera([Parameter("source", value=source)])
        FaceTracker()
        if is_webcam(source):
            print("Reading the webcam. Ctrl-C stops it.", flush=True)
        program = Path(get_package_prefix("litefat_ros"), "lib", "litefat_ros", "driver_monitor")
        stop_signals = process.record_stop_signals()
        monitor = subprocess.Popen([program, *_MONITOR_ARGUMENTS], env=monitor_environment)
        stack.callback(monitor.wait)
        stack.callback(monitor.terminate)
        _print_states(camera, monitor, stop_signals)
        return abs(monitor.returncode or 0)


def _print_states(camera: VideoCamera, monitor: subprocess.Popen[bytes], stop_signals: list[int]) -> None:
    """Start the camera only after the first state arrives, because discovery can take seconds."""
    listener, printer = rclpy.create_node("litefat_demo"), _StatePrinter()
    listener.create_subscription(DriverState, "driver_state", printer, 100)
    executor = SingleThreadedExecutor()
    executor.add_node(listener)

    def spin_until(condition: Callable[[], bool], timeout_s: float = math.inf) -> None:
        deadline_s = time.monotonic() + timeout_s
        while not condition() and monitor.poll() is None:
            if stop_signals:
                raise KeyboardInterrupt
            if time.monotonic() > deadline_s:
                raise LitefatError(
                    f"the monitor published no state for {timeout_s:g} s: see docs/troubleshooting.md"
                )
            executor.spin_once(timeout_sec=0.1)

    spin_until(lambda: printer.last_stamp_ns > 0, TIMEOUT_S)
    executor.add_node(camera)
    spin_until(lambda: camera.is_done)
    executor.remove_node(camera)
    spin_until(lambda: printer.last_stamp_ns >= camera.last_stamp_ns, TIMEOUT_S)


def main() -> int:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":  # later distributions deprecate this variable
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    try:
        if video := "".join(sys.argv[1:2]):
            return _play_source(video if is_webcam(video) else str(Path(video).expanduser().absolute()))
        from litefat_ros.recordings.synthetic import write_demo_video

        print("The video is synthetic: an animated portrait. VIDEO=0 uses your webcam.", flush=True)
        with tempfile.TemporaryDirectory() as directory:
            write_demo_video(Path(directory, "synthetic.mp4"))
            return _play_source(str(Path(directory, "synthetic.mp4")))
    except LitefatError as error:
        print(f"litefat: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
