"""Message definitions for `rosbags`: those embedded in a bag, or else the built-in ones."""

from functools import cache
from pathlib import Path

from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from litefat_ros.messages import COMPRESSED_VIDEO, DRIVER_STATE, FFMPEG_PACKET
from litefat_ros.speed import VELOCITY_REPORT_TYPES

# Humble's sqlite3 bags embed no definitions, and a truncated bag may have lost them.
_FALLBACK_FIELDS = {
    FFMPEG_PACKET: "std_msgs/Header header, int32 width, int32 height, string encoding, uint64 pts, "
    "uint8 flags, bool is_bigendian, uint8[] data",
    COMPRESSED_VIDEO: "builtin_interfaces/Time timestamp, string frame_id, uint8[] data, string format",
    **dict.fromkeys(
        VELOCITY_REPORT_TYPES,
        "std_msgs/Header header, float32 longitudinal_velocity, float32 lateral_velocity, "
        "float32 heading_rate",
    ),
}
_IDL_SEPARATOR = f"{'=' * 80}\n"


@cache
def load_typestore(is_ros1: bool = False) -> Typestore:
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_JAZZY)
    store.register(get_types_from_msg(Path(__file__).with_name("DriverState.msg").read_text(), DRIVER_STATE))
    for message_type, fields in _FALLBACK_FIELDS.items():
        store.register(get_types_from_msg(fields.replace(", ", "\n"), message_type))
    return store


def parse_embedded_typestore(message_type: str, definition: str) -> Typestore:
    """Return a typestore for `message_type`, built from the `definition` that is embedded in a bag."""
    store = get_typestore(Stores.EMPTY)
    if definition.startswith(f"{_IDL_SEPARATOR}IDL: "):
        parts = [get_types_from_idl(part.partition("\n")[2]) for part in definition.split(_IDL_SEPARATOR)[1:]]
        store.register({name: fields for part in parts for name, fields in part.items()})
    else:
        store.register(get_types_from_msg(definition, message_type))
    return store
