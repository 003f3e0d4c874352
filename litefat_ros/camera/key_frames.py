"""Finds the packets of an H.264 or H.265 stream at which a recording can start."""

import re

from litefat_ros.camera.decoder import PARAMETER_SET_PATTERNS
from litefat_ros.camera.stream import SLICE_PATTERNS

_IDR_PATTERNS = {
    "h264": re.compile(rb"\x00\x00\x01[\x25\x45\x65]"),
    "hevc": re.compile(rb"\x00\x00\x01[\x20\x22\x24\x26\x28\x2a]"),
}
_MAX_HEADER_BYTES = 4096  # the first slice of a packet starts within this


class KeyFrameDetector:
    """Remembers the parameter sets, because some encoders send them only once."""

    def __init__(self) -> None:
        self._codec, self._parameter_sets = "", b""

    def get_start_packet(self, content: bytes) -> bytes | None:
        """Return `content` with the parameter sets if decoding can start at it, and otherwise None."""
        for codec, pattern in PARAMETER_SET_PATTERNS.items():
            if pattern.search(content, 0, _MAX_HEADER_BYTES):
                first_slice = SLICE_PATTERNS[codec].search(content)
                self._codec, self._parameter_sets = codec, content[: first_slice and first_slice.start()]
                return content
        if self._codec and _IDR_PATTERNS[self._codec].search(content, 0, _MAX_HEADER_BYTES):
            return self._parameter_sets + content
        return None
