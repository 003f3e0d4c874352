"""A live camera topic as an input stream, for `litefat check`."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.validate_topic_name import validate_topic_name

from litefat_ros.camera.decoder import CameraDecoder
from litefat_ros.errors import RecordingError
from litefat_ros.recordings.readers.input_streams import FrameEvent, InputStream
from litefat_ros.ros import transport
from litefat_ros.ros.subscriptions import STREAM_QUEUE_DEPTH, subscribe_to_camera

IMAGE_TIMEOUT_S = 8.0
POLL_PERIOD_S = 0.1


@contextmanager
def open_live_stream(topic: str) -> Iterator[InputStream]:
    try:
        validate_topic_name(topic)
    except InvalidTopicNameException as error:
        raise RecordingError(f"{topic} does not exist, and is not a valid topic name") from error
    transport.apply_profile(transport.get_monitor_profile())
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield _receive_frames(rclpy.create_node("litefat_check"), topic)
    finally:
        rclpy.shutdown()


def _receive_frames(node: Node, topic: str) -> InputStream:
    queue: deque[Any] = deque()
    camera, decoder = subscribe_to_camera(node, queue.append, topic), CameraDecoder()
    camera.set_queue_depth(
        STREAM_QUEUE_DEPTH
    )  # queue frames during a face search, to measure the camera's own rate
    last_message_time_s = time.monotonic()
    while time.monotonic() - last_message_time_s < IMAGE_TIMEOUT_S:
        camera.update_subscription()
        rclpy.spin_once(node, timeout_sec=POLL_PERIOD_S)
        while queue:
            last_message_time_s = time.monotonic()
            for header, load_image in decoder.decode_message_deferring_errors(queue.popleft()):
                yield FrameEvent(last_message_time_s, header.stamp_s, header.frame_id, load_image)
    reason = (
        camera.error_message
        or "nothing is sent, or its large best-effort images are lost: see docs/cameras.md"
    )
    raise RecordingError(
        f"{topic} is not a file, and as a topic it delivered no image for {IMAGE_TIMEOUT_S:g} s: {reason}"
    )
