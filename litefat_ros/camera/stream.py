"""Decodes H.264 and H.265 packets. Each depends on the previous packets, so none may be skipped."""

import re
from collections import deque
from typing import Generic, TypeVar, cast

import av

from litefat_ros.camera.h264 import FrameGapDetector
from litefat_ros.camera.image import MAX_SIDE_PX
from litefat_ros.errors import ImageError

HeaderT = TypeVar("HeaderT", bound=tuple)

MAX_REORDER_DELAY = 5  # packets that a decoder may buffer to reorder frames
MAX_PENDING_HEADERS = 32  # twice the capacity of a decoded picture buffer
MAX_PREFIX_PACKETS = 8
KEY_FRAME_WAIT_MESSAGE = "the video stream is waiting for a key frame, or for the end of an intra refresh"
# The start of a NAL unit with image data.
SLICE_PATTERNS = {
    "h264": re.compile(rb"\x00\x00\x01[\x01-\x05\x21-\x25\x41-\x45\x61-\x65]"),
    "hevc": re.compile(rb"\x00\x00\x01[\x00-\x3f]"),
}
# The start of an IDR or other random access slice.
_KEY_SLICE_PATTERNS = {
    "h264": re.compile(rb"\x00\x00\x01[\x25\x45\x65]"),
    "hevc": re.compile(rb"\x00\x00\x01[\x20-\x2b]"),
}


class StreamDecoder(Generic[HeaderT]):
    """Outputs only frames that are decoded exactly.

    FFmpeg omits the frames before a key frame or the end of an intra refresh. It is reset after a packet
    loss, so that it does the same then, instead of concealing the loss.
    """

    def __init__(self, codec: str) -> None:
        self.codec = codec
        self._context = cast(av.VideoCodecContext, av.CodecContext.create(codec, "r"))
        self._context.thread_count = 1
        self._context.options = {"max_pixels": str(MAX_SIDE_PX * (MAX_SIDE_PX + 64))}
        self._gap_detector = FrameGapDetector() if codec == "h264" else None
        self._is_synchronized = self._starts_with_key_frame = False
        self._has_display_stamps = False  # whether the stamps since the last key frame were reordered
        self._headers: dict[int, HeaderT] = {}  # by packet index, for the frames that are not output yet
        self._prefix_packets: deque[bytes] = deque(maxlen=MAX_PREFIX_PACKETS)
        self._packet_count = self._last_output_packet_count = 0

    def decode(self, content: bytes, header: HeaderT) -> list[tuple[HeaderT, av.VideoFrame]]:
        """Return the completed frames. They are in display order, so each gets the earliest header."""
        if not content:  # FFmpeg treats an empty packet as the end of the stream
            raise ImageError("the video packet is empty")
        if not SLICE_PATTERNS[self.codec].search(content):
            # Some encoders send the parameter sets in a packet of their own, which FFmpeg rejects.
            self._prefix_packets.append(content)
            if len(self._prefix_packets) == MAX_PREFIX_PACKETS:
                raise ImageError(f"the video packets contain no {self.codec} frames in Annex B format")
            return []
        content = b"".join([*self._prefix_packets, content])
        self._prefix_packets.clear()
        if self._gap_detector and self._gap_detector.detect_gap(content):
            self._reset_decoder()
        self._has_display_stamps |= header < self._headers.get(self._packet_count, header)
        packet, self._packet_count = av.Packet(content), self._packet_count + 1
        packet.pts, self._headers[self._packet_count] = self._packet_count, header
        if len(self._headers) > MAX_PENDING_HEADERS:
            del self._headers[min(self._headers)]
        if frames := self._decode_packet(packet):
            self._last_output_packet_count = self._packet_count
        elif self._packet_count - self._last_output_packet_count > MAX_REORDER_DELAY:
            self._is_synchronized = False
        if self._packet_count == 1:
            self._starts_with_key_frame = bool(_KEY_SLICE_PATTERNS[self.codec].search(content))
        is_key_frame_buffered = self._starts_with_key_frame and self._packet_count <= MAX_REORDER_DELAY
        if not (frames or self._is_synchronized or is_key_frame_buffered):
            raise ImageError(KEY_FRAME_WAIT_MESSAGE)
        return frames

    def flush(self) -> list[tuple[HeaderT, av.VideoFrame]]:
        """Return the frames that the decoder still buffers."""
        return self._decode_packet(None)

    def _reset_decoder(self) -> None:
        self._context.flush_buffers()
        self._headers.clear()
        self._is_synchronized = False

    def _decode_packet(self, packet: av.Packet | None) -> list[tuple[HeaderT, av.VideoFrame]]:
        try:
            decoded = self._context.decode(packet)
        except av.FFmpegError:
            self._reset_decoder()
            return []
        frames = []
        for frame in decoded:
            if frame.is_corrupt:
                self._reset_decoder()
                break
            if frame.key_frame or self._has_display_stamps or not self._is_synchronized:
                self._discard_omitted_headers(frame)
            self._has_display_stamps &= not frame.key_frame
            self._is_synchronized = True
            if self._headers:
                frames.append((self._headers.pop(min(self._headers, key=self._headers.__getitem__)), frame))
        return frames

    def _discard_omitted_headers(self, frame: av.VideoFrame) -> None:
        """Discard the headers of the frames before `frame`, which the decoder has omitted."""
        frame_index = frame.pts or 0
        if (frame_header := self._headers.get(frame_index)) is not None:
            self._headers = {
                index: header
                for index, header in self._headers.items()
                if (header, index) >= (frame_header, frame_index)
                and (index >= frame_index or not frame.key_frame)
            }
