"""The `video_camera` node: a video file or a webcam on `image_raw`."""

import itertools
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from litefat_ros.camera.frame_rate import parse_fps
from litefat_ros.camera.repetition import mark_replay_pass
from litefat_ros.errors import SettingsError
from litefat_ros.recordings.readers.input_streams import is_webcam, read_webcam_images
from litefat_ros.recordings.readers.video import read_video
from litefat_ros.ros import process, transport
from litefat_ros.ros.outputs import create_image_message
from litefat_ros.ros.publishers import create_publisher

POLL_PERIOD_S = 0.05
DELIVERY_DELAY_S = 0.3  # for discovery to finish on both sides, and for the last frame to be delivered


def _read_file_frames(path: Path, loop: bool, fps: float | None) -> Iterator[tuple[float | None, np.ndarray]]:
    start_s = 0.0
    for pass_index in itertools.count() if loop else [0]:
        for index, frame in enumerate(read_video(path, fps=fps)):  # noqa: B007
            yield start_s + frame.stamp_s, mark_replay_pass(frame.to_bgr(), pass_index)
        start_s += frame.stamp_s * (index + 1) / index if index else POLL_PERIOD_S


class VideoCamera(Node):
    """Starts playing once it has a subscriber. A file's frames are stamped with the file's timing."""

    def __init__(self, overrides: list[Parameter] | None = None) -> None:
        super().__init__("video_camera", parameter_overrides=overrides)
        source = str(
            self._declare_read_only("source", "0", "A video file, a webcam's number, or /dev/videoN")
        )
        loop = self._declare_read_only("loop", False, "Start the file again when it ends")
        self._rate = self._declare_read_only(
            "rate", 1.0, "The file's playback speed; its stamps keep their spacing"
        )
        fps = self._declare_read_only(
            "fps", 0.0, "The frame rate of a file without timestamps; 0 reads its header"
        )
        self._frame_id = str(self._declare_read_only("frame_id", "cabin_camera", "The images' frame"))
        if not isinstance(self._rate, int | float) or not 0.1 <= self._rate <= 100:
            raise SettingsError(f"rate is {self._rate!r}, but must be from 0.1 to 100")
        self._frames = (
            ((None, image) for image in read_webcam_images(source))
            if is_webcam(source)
            else _read_file_frames(Path(source).expanduser(), loop, parse_fps(str(fps)) if fps else None)
        )
        self._next_frame: tuple[float | None, np.ndarray] | None = next(self._frames)
        self._start_time_s: float | None = None
        self.last_stamp_ns = 0
        self._publisher = create_publisher(self, Image, "image_raw", 5)
        self._timer = self.create_timer(
            POLL_PERIOD_S, self._publish_next_frame, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    @property
    def is_done(self) -> bool:
        return self._next_frame is None

    def _declare_read_only(self, name: str, default: Any, description: str) -> Any:
        descriptor = ParameterDescriptor(description=description, read_only=True, dynamic_typing=True)
        return self.declare_parameter(name, default, descriptor).value

    def _publish_next_frame(self) -> None:
        if self._start_time_s is None:
            if not self._publisher.get_subscription_count():
                return
            time.sleep(DELIVERY_DELAY_S)
            self._start_time_s, self._start_stamp = time.monotonic(), self.get_clock().now()
            self._timer.timer_period_ns = 1
        assert self._next_frame
        time_s, image = self._next_frame
        if time_s is None:
            stamp = self.get_clock().now()
        else:
            wait_s = self._start_time_s + time_s / self._rate - time.monotonic()
            time.sleep(min(max(wait_s, 0.0), POLL_PERIOD_S))
            if wait_s > POLL_PERIOD_S:
                return
            stamp = self._start_stamp + Duration(seconds=time_s)
        self._publisher.publish(
            create_image_message(image, Header(stamp=stamp.to_msg(), frame_id=self._frame_id))
        )
        self.last_stamp_ns = stamp.nanoseconds
        self._next_frame = next(self._frames, None)
        if self._next_frame is None:
            time.sleep(DELIVERY_DELAY_S)


def main() -> int:
    transport.apply_profile(transport.get_camera_profile())
    return process.run_node(VideoCamera)
