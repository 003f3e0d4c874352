"""Encode frames as video packets, and wrap the packets in ROS messages."""

from fractions import Fraction

import av
import cv2
import numpy as np
from support import bags
from support.scenes import FPS, make_frames

from litefat_ros import messages

ENCODERS = {"h264": "libx264", "hevc": "libx265"}
PACKET_MESSAGE_TYPES = messages.FFMPEG_PACKET, messages.COMPRESSED_VIDEO, messages.COMPRESSED_IMAGE


def encode_packets(frames, codec="h264", key_frame_interval=FPS, b_frame_count=0, parameters=""):
    """Return (presentation time in seconds, bytes) for each packet, in decoding order."""
    encoder = av.CodecContext.create(ENCODERS[codec], "w")
    encoder.height, encoder.width = frames[0][1].shape[:2]
    encoder.pix_fmt, encoder.time_base, encoder.framerate = "yuv420p", Fraction(1, FPS), FPS
    codec_parameters = (
        f"keyint={key_frame_interval}:min-keyint={key_frame_interval}:scenecut=0:"
        f"bframes={b_frame_count}:repeat-headers=1:open-gop=0{parameters and ':'}{parameters}"
    )
    codec_options = (
        {"x264-params": codec_parameters}
        if codec == "h264"
        else {"x265-params": f"{codec_parameters}:log-level=0"}
    )
    encoder.options = {"preset": "ultrafast", "crf": "18", **codec_options}
    packets = []
    for index, (_, image) in enumerate(frames):
        frame = av.VideoFrame.from_ndarray(image, "bgr24")
        frame.pts = index
        packets += encoder.encode(frame)
    return [(frames[packet.pts][0], bytes(packet)) for packet in packets + encoder.encode()]


def create_packet_message(message_type, codec, stamp_s, data):
    if message_type == messages.COMPRESSED_VIDEO:
        format_name = codec.replace("hevc", "h265")
        return bags.create_message(
            message_type,
            timestamp=bags.create_ros_time(stamp_s),
            frame_id="cabin",
            data=data,
            format=format_name,
        )
    if message_type == messages.FFMPEG_PACKET:
        other_fields = {"width": 640, "height": 480, "pts": 0, "flags": 0, "is_bigendian": False}
        return bags.create_message(
            message_type, stamp_s, encoding=f"{ENCODERS[codec]};yuv420p;bgr8;bgr8", data=data, **other_fields
        )
    return bags.create_message(message_type, stamp_s, format=codec, data=data)


def make_moving_frames(frame_count):
    """Return small frames of a texture that moves, so that each frame differs from all the others."""
    texture = cv2.resize(np.random.default_rng(0).integers(0, 256, (8, 40, 3), np.uint8), (320, 64))
    return make_frames(*(texture[:, 2 * index : 2 * index + 96].copy() for index in range(frame_count)))
