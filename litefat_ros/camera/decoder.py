"""Decodes one camera's messages to frames: raw images, compressed images or video stream packets."""

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from litefat_ros.camera.compressed import DownscaleFactor
from litefat_ros.camera.image import LazyImage
from litefat_ros.camera.image_messages import ImageDecoder
from litefat_ros.errors import ImageError
from litefat_ros.messages import stamp_to_seconds

if TYPE_CHECKING:
    from litefat_ros.camera.stream import StreamDecoder

_START_CODE = re.compile(rb"\x00{2,3}\x01")
_CODEC_NAME_PATTERNS = {"h264": re.compile("264|avc", re.I), "hevc": re.compile("265|hevc", re.I)}
# The NAL unit header that starts each codec's key frames, for messages that do not name their codec.
PARAMETER_SET_PATTERNS = {
    "hevc": re.compile(rb"\x00\x00\x01\x40\x01"),
    "h264": re.compile(rb"\x00\x00\x01[\x27\x47\x67]"),
}


class FrameHeader(NamedTuple):
    """The stamp and the frame ID of a camera message."""

    sec: int
    nanosec: int
    frame_id: str

    @classmethod
    def from_message(cls, message: Any) -> "FrameHeader":
        """Read `header`, or the equivalent fields of a Foxglove message, which has no `header`."""
        if hasattr(message, "header"):
            return cls(message.header.stamp.sec, message.header.stamp.nanosec, message.header.frame_id)
        return cls(message.timestamp.sec, message.timestamp.nanosec, message.frame_id)

    @property
    def stamp_s(self) -> float:
        return stamp_to_seconds(self)


class CameraFrame(NamedTuple):
    """A frame whose pixels are decoded only when `load_image` is called, which may raise `ImageError`."""

    header: FrameHeader
    load_image: Callable[[DownscaleFactor], LazyImage]

    @classmethod
    def from_error(cls, header: FrameHeader, error_message: str) -> "CameraFrame":
        def load_image(_: DownscaleFactor) -> LazyImage:
            raise ImageError(error_message)

        return cls(header, load_image)


class CameraDecoder:
    """Decodes every camera message type, for the message classes of both rclpy and `rosbags`."""

    def __init__(self) -> None:
        self._image_decoder = ImageDecoder()
        self._stream_decoder: StreamDecoder[FrameHeader] | None = None
        self.is_stream = False  # if True, every message must be decoded, not only the newest
        self.has_error = False  # whether the last call of `decode_message_deferring_errors` deferred one

    def decode_message(self, message: Any, needs_colour: bool = True) -> list[CameraFrame]:
        """Return one frame for an image. A video packet may yield no frame, or an earlier frame."""
        self.is_stream = is_video_packet(message)
        if not self.is_stream:
            return [
                CameraFrame(
                    FrameHeader.from_message(message),
                    partial(self._image_decoder.decode, message, needs_colour=needs_colour),
                )
            ]
        # Imported lazily: FFmpeg is large, and only video streams need it.
        from litefat_ros.camera.stream import KEY_FRAME_WAIT_MESSAGE, StreamDecoder

        content = bytes(message.data)
        format_name = getattr(message, "encoding", None) or getattr(message, "format", "")
        if codec := _detect_codec(format_name, content):
            if not self._stream_decoder or self._stream_decoder.codec != codec:
                self._stream_decoder = StreamDecoder(codec)
        elif not _START_CODE.match(content):
            raise ImageError(f"the video format is {format_name!r}, and only H.264 and H.265 are supported")
        if not self._stream_decoder:
            raise ImageError(KEY_FRAME_WAIT_MESSAGE)
        return _wrap_video_frames(self._stream_decoder.decode(content, FrameHeader.from_message(message)))

    def decode_message_deferring_errors(self, message: Any, needs_colour: bool = True) -> list[CameraFrame]:
        """Like `decode_message`, but an invalid message yields a frame whose `load_image` raises."""
        self.has_error = False
        try:
            return self.decode_message(message, needs_colour)
        except ImageError as error:
            self.has_error = True
            return [CameraFrame.from_error(FrameHeader.from_message(message), str(error))]

    def flush(self) -> list[CameraFrame]:
        """Return the frames that the stream decoder still buffers at the end of a recording."""
        return _wrap_video_frames(self._stream_decoder.flush()) if self._stream_decoder else []


def is_video_packet(message: Any) -> bool:
    return not hasattr(message, "step") and bool(
        _START_CODE.match(bytes(message.data[:4]))
        or hasattr(message, "pts")
        or not hasattr(message, "header")
    )


def _detect_codec(format_name: str, content: bytes) -> str:
    named_codecs = [codec for codec, pattern in _CODEC_NAME_PATTERNS.items() if pattern.search(format_name)]
    return next(
        iter(
            named_codecs
            or [codec for codec, pattern in PARAMETER_SET_PATTERNS.items() if pattern.search(content, 0, 64)]
        ),
        "",
    )


def _wrap_video_frames(decoded: list[tuple[FrameHeader, Any]]) -> list[CameraFrame]:
    from litefat_ros.camera.video_frame import frame_to_lazy_image

    def load_image(frame: Any, _: DownscaleFactor) -> LazyImage:
        return frame_to_lazy_image(frame, pixel_aspect_ratio=1.0)

    return [CameraFrame(header, partial(load_image, frame)) for header, frame in decoded]
