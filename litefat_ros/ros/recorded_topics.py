"""Converts messages to what the recorder stores: definitions for every type, and compact camera frames."""

import re
from array import array
from functools import cache
from pathlib import Path
from typing import Any

import cv2
from ament_index_python import get_package_share_directory
from sensor_msgs.msg import CompressedImage, Image

from litefat_ros.camera.decoder import is_video_packet
from litefat_ros.camera.image_messages import ImageDecoder
from litefat_ros.camera.key_frames import KeyFrameDetector
from litefat_ros.recorder.buffer import RecordedTopic
from litefat_ros.ros.subscriptions import import_message_class

JPEG_QUALITY = 90
_NESTED_TYPE = re.compile(r"(\w+)/(\w+)")


@cache
def describe_topic(name: str, message_class: Any) -> RecordedTopic:
    """Return the topic with the installed definitions of its type, concatenated as rosbag2 does."""
    types = [(message_class.__module__.partition(".")[0], message_class.__name__)]
    sections: list[str] = []
    for package, type_name in types:  # grows by the nested types
        text = Path(get_package_share_directory(package), "msg", f"{type_name}.msg").read_text("utf-8")
        sections.append(f"{'=' * 80}\nMSG: {package}/{type_name}\n{text}" if sections else text)
        nested_class: Any = import_message_class(f"{package}/msg/{type_name}")
        nested_types = _NESTED_TYPE.findall(" ".join(nested_class.get_fields_and_field_types().values()))
        types += [nested_type for nested_type in dict.fromkeys(nested_types) if nested_type not in types]
    return RecordedTopic(name, "/msg/".join(types[0]), "\n".join(sections))


class CameraMessageConverter:
    """Compresses raw images, since 10 s of them take 1.9 GB in 1080p, and marks a stream's key frames."""

    def __init__(self) -> None:
        self._image_decoder, self._key_frame_detector = ImageDecoder(), KeyFrameDetector()

    def convert_message(self, topic: str, message: Any) -> tuple[str, Any, bool | None]:
        """Return the topic and the message to store, and `is_key_frame`. It may raise `ImageError`."""
        if isinstance(message, Image):
            image = self._image_decoder.decode(message, 1)
            pixels = image.to_upright_bgr(image.width, image.height)
            jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
            compressed = CompressedImage(
                header=message.header, format="jpeg", data=array("B", jpeg.tobytes())
            )
            return f"{topic}/compressed", compressed, None
        if not is_video_packet(message):
            return topic, message, None
        start_packet = self._key_frame_detector.get_start_packet(bytes(message.data))
        if start_packet:
            message.data = array("B", start_packet)
        return topic, message, start_packet is not None
