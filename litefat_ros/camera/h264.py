"""Detects a missing H.264 frame. FFmpeg conceals the loss silently and outputs incorrect images."""

import re

_NAL_UNIT = re.compile(rb"\x00\x00\x01(.)(?=(.{1,24}))", re.DOTALL)  # header byte and start of the payload
_SLICE, _IDR_SLICE, _SEQUENCE_PARAMETER_SET = 1, 5, 7
_PROFILES_WITHOUT_CHROMA_FORMAT = 66, 77, 88
_CHROMA_FORMAT_444 = 3


class _BitReader:
    """Reads fixed-width and exponential-Golomb numbers."""

    def __init__(self, content: bytes) -> None:
        self._bits = "".join(f"{byte:08b}" for byte in content.replace(b"\0\0\3", b"\0\0"))

    def read_bits(self, bit_count: int) -> int:
        field_bits, self._bits = self._bits[:bit_count], self._bits[bit_count:]
        return int(field_bits or "0", 2)

    def read_golomb(self) -> int:
        return self.read_bits(2 * max(self._bits.find("1"), 0) + 1) - 1


class FrameGapDetector:
    """Tracks `frame_num` in the slice headers, which increments after every reference frame."""

    def __init__(self) -> None:
        self._frame_number_bit_count = 0  # 0 while unknown
        self._last_reference_number = 0

    def detect_gap(self, packet: bytes) -> bool:
        """Return whether a reference frame that `packet` may depend on is missing."""
        for unit in _NAL_UNIT.finditer(packet):
            unit_type, is_reference = unit[1][0] & 0x1F, unit[1][0] & 0x60 != 0
            if unit_type == _SEQUENCE_PARAMETER_SET:
                self._frame_number_bit_count = _parse_frame_number_bit_count(_BitReader(unit[2]))
            elif unit_type in (_SLICE, _IDR_SLICE) and self._frame_number_bit_count:
                reader = _BitReader(unit[2])
                for _ in ("first_mb_in_slice", "slice_type", "pic_parameter_set_id"):
                    reader.read_golomb()
                frame_number = reader.read_bits(self._frame_number_bit_count)
                step = (frame_number - self._last_reference_number) % (1 << self._frame_number_bit_count)
                if is_reference:
                    self._last_reference_number = frame_number
                return unit_type == _SLICE and step > 1
        return False


def _parse_frame_number_bit_count(reader: _BitReader) -> int:
    """Parse a sequence parameter set. Return 0 if it has separate planes or scaling matrices (rare)."""
    profile, _, _ = reader.read_bits(8), reader.read_bits(16), reader.read_golomb()
    if profile not in _PROFILES_WITHOUT_CHROMA_FORMAT:
        chroma_format = reader.read_golomb()
        separate_planes = chroma_format == _CHROMA_FORMAT_444 and reader.read_bits(1)
        _, _, _, scaling_matrices = (
            reader.read_golomb(),
            reader.read_golomb(),
            reader.read_bits(1),
            reader.read_bits(1),
        )
        if separate_planes or scaling_matrices:
            return 0
    return min(reader.read_golomb() + 4, 16)
