"""Publishes the monitor's states, overlays and markers."""

from array import array
from contextlib import ExitStack

import cv2
import numpy as np
from builtin_interfaces.msg import Time
from rclpy.node import Node
from rclpy.publisher import Publisher
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from litefat_ros import messages
from litefat_ros.camera.decoder import FrameHeader
from litefat_ros.monitor import FrameResult
from litefat_ros.msg import DriverState as StateMessage
from litefat_ros.ros.markers import create_markers
from litefat_ros.ros.publishers import create_publisher
from litefat_ros.state import DriverState
from litefat_ros.visualization.overlay import draw_overlay
from litefat_ros.visualization.time_format import format_time_of_day

JPEG_QUALITY = 85
JPEG_FORMAT = "bgr8; jpeg compressed bgr8"  # as image_transport writes it


class MonitorOutputs:
    """The publishers of a configured monitor. Only the state is computed without a subscriber."""

    def __init__(self, node: Node) -> None:
        def add_publisher(message_class: type, topic: str, depth: int) -> Publisher:
            publisher = create_publisher(node, message_class, topic, depth)
            stack.callback(node.destroy_publisher, publisher)
            return publisher

        with ExitStack() as stack:
            self._state_publisher = add_publisher(StateMessage, "driver_state", 10)
            self._overlay_publisher = add_publisher(Image, "~/overlay", 1)
            self._jpeg_publisher = add_publisher(CompressedImage, "~/overlay/compressed", 1)
            self._marker_publisher = add_publisher(MarkerArray, "~/markers", 1)
            self.close = stack.pop_all().close
        self._message = StateMessage()
        self._has_raw_subscriber = self._has_jpeg_subscriber = self._has_marker_subscriber = False
        self.has_overlay_subscriber = False

    def update_subscribers(self) -> None:
        self._has_raw_subscriber = self._overlay_publisher.get_subscription_count() > 0
        self._has_jpeg_subscriber = self._jpeg_publisher.get_subscription_count() > 0
        self._has_marker_subscriber = self._marker_publisher.get_subscription_count() > 0
        self.has_overlay_subscriber = self._has_raw_subscriber or self._has_jpeg_subscriber

    def publish_state(self, state: DriverState, header: FrameHeader, publish_time: Time) -> None:
        fill_state_message(self._message, state, header, publish_time)
        self._state_publisher.publish(self._message)

    def publish_visualizations(self, result: FrameResult) -> None:
        """Publish `result` for viewers, with the header of the last published state."""
        if self._has_marker_subscriber:
            self._marker_publisher.publish(create_markers(result, self._message.header.frame_id))
        if not self.has_overlay_subscriber:
            return
        overlay = draw_overlay(result, format_time_of_day(messages.stamp_to_seconds(self._message.published)))
        if self._has_raw_subscriber:
            self._overlay_publisher.publish(create_image_message(overlay, self._message.header))
        if self._has_jpeg_subscriber:
            jpeg = cv2.imencode(".jpg", overlay, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
            self._jpeg_publisher.publish(
                CompressedImage(
                    header=self._message.header, format=JPEG_FORMAT, data=array("B", jpeg.tobytes())
                )
            )


def fill_state_message(
    message: StateMessage, state: DriverState, frame_header: FrameHeader, published: Time
) -> None:
    """Overwrite `message`. Publishing copies it, and reusing it is cheaper than constructing a new one."""
    header, face = message.header, message.face
    header.stamp.sec, header.stamp.nanosec, header.frame_id = frame_header
    face.x_offset, face.y_offset, face.width, face.height = state.face
    message.published = published
    for name, value in messages.get_scalar_fields(state).items():
        setattr(message, name, value)


def create_image_message(bgr: np.ndarray, header: Header) -> Image:
    height, width = bgr.shape[:2]
    return Image(
        header=header,
        height=height,
        width=width,
        encoding="bgr8",
        step=3 * width,
        data=array("B", bgr.tobytes()),
    )
