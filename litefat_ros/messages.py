"""Converts states to and from ROS messages, for the message classes of both rclpy and `rosbags`."""

from typing import Any

from litefat_ros.state import FIELD_TYPES, NAN, DriverState, Roi

IMAGE, COMPRESSED_IMAGE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
DRIVER_STATE = "litefat_ros/msg/DriverState"
FFMPEG_PACKET = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
COMPRESSED_VIDEO = "foxglove_msgs/msg/CompressedVideo"
CAMERA_TYPES = IMAGE, COMPRESSED_IMAGE, FFMPEG_PACKET, COMPRESSED_VIDEO

_SCALAR_TYPES = {
    name: field_type
    for name, field_type in FIELD_TYPES.items()
    if name not in ("stamp_s", "published", "face")
}
_WIRE_TYPES = {
    name: field_type if field_type in (float, bool) else int for name, field_type in _SCALAR_TYPES.items()
}


def stamp_to_seconds(stamp: Any) -> float:
    return stamp.sec + stamp.nanosec * 1e-9


def get_scalar_fields(state: DriverState) -> dict[str, Any]:
    """Return every message field except `header`, `published` and `face`."""
    return {name: field_type(getattr(state, name)) for name, field_type in _WIRE_TYPES.items()}


def message_to_state(message: Any) -> DriverState:
    return DriverState(
        stamp_s=stamp_to_seconds(message.header.stamp),
        published=stamp_to_seconds(message.published) or NAN,
        face=Roi(*(getattr(message.face, name) for name in Roi._fields)),
        **{
            name: field_type(getattr(message, name))
            for name, field_type in _SCALAR_TYPES.items()
            if hasattr(message, name)
        },
    )
