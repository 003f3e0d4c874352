"""Decodes JPEG, PNG and TIFF. The size is validated first, and a JPEG may be downscaled while decoding."""

import re
import struct
from functools import cache, partial
from typing import Any, NamedTuple

import cv2
import numpy as np

from litefat_ros.camera.image import LazyImage, check_image_size
from litefat_ros.errors import ImageError

SEARCH_SHORT_SIDE_PX = 540  # the face detector samples no search tile at a higher resolution

_JPEG_START, _JPEG_END, _PNG_START = b"\xff\xd8", b"\xff\xd9", b"\x89PNG"
_SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)  # marker and segment length
_START_OF_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_FRAME_HEADER = struct.Struct(">xHHB")
_START_OF_SCAN_MARKER = 0xDA
_JPEG_TABLES, _HEADER_BYTES = re.compile(rb"\xff\xdb\x00[\x43\x84]"), 1024
_TIFF_BYTE_ORDERS = {b"II*\0": "<", b"MM\0*": ">"}
_TIFF_WIDTH, _TIFF_HEIGHT, _TIFF_SHORT = 256, 257, 3
# Downscale factor: OpenCV's read flags for grey and for colour.
_JPEG_FLAGS = {
    1: (cv2.IMREAD_GRAYSCALE, cv2.IMREAD_COLOR),
    2: (cv2.IMREAD_REDUCED_GRAYSCALE_2, cv2.IMREAD_REDUCED_COLOR_2),
    4: (cv2.IMREAD_REDUCED_GRAYSCALE_4, cv2.IMREAD_REDUCED_COLOR_4),
    8: (cv2.IMREAD_REDUCED_GRAYSCALE_8, cv2.IMREAD_REDUCED_COLOR_8),
}


# The maximum factor by which a frame may be downscaled while decoding.
# None selects the factor that leaves `SEARCH_SHORT_SIDE_PX` for the face search.
DownscaleFactor = float | None


class _JpegHeader(NamedTuple):
    """Parsed here because OpenCV cannot read only the header, and other libraries add 20% to decoding."""

    width: int
    height: int
    channel_count: int
    scan_offset: int
    byte_count: int  # drivers that publish a whole buffer leave zeros or older frames after the JPEG

    @classmethod
    def from_bytes(cls, content: bytes) -> "_JpegHeader":
        offset, frame_header = len(_JPEG_START), None
        while segment := _SEGMENT.search(content, offset):
            marker, offset = segment[1][0], segment.end()
            if marker in _START_OF_FRAME_MARKERS and offset + _FRAME_HEADER.size <= len(content):
                frame_header = frame_header or _FRAME_HEADER.unpack_from(content, offset)
            elif marker == _START_OF_SCAN_MARKER:
                # Require the end marker: older OpenCV versions silently pad a truncated JPEG with grey.
                if frame_header and (end_offset := content.rfind(_JPEG_END, offset)) > 0:
                    height, width, channel_count = frame_header
                    return cls(width, height, channel_count, offset, end_offset + len(_JPEG_END))
                break
            offset += max(int.from_bytes(segment[2], "big") - 2, 0)
        raise ImageError("the JPEG image is corrupt")


def is_jpeg(content: bytes) -> bool:
    """Check the file signature, because a message's `format` field is often incorrect."""
    return content.startswith(_JPEG_START)


def contains_jpeg(message: Any) -> bool:
    """Return whether an Image declares a raw encoding but contains a JPEG, as usb_cam's raw_mjpeg does."""
    if bytes(message.data[: len(_JPEG_START)]) != _JPEG_START:
        return False
    try:
        return _JpegHeader.from_bytes(bytes(message.data))[:2] == (message.width, message.height)
    except ImageError:  # bright raw pixels can match the signature, but have no quantization tables
        return bool(_JPEG_TABLES.search(bytes(message.data[:_HEADER_BYTES])))


def decode_jpeg(content: bytes, downscale_factor: DownscaleFactor, needs_colour: bool) -> LazyImage:
    """Decode a JPEG. Unless `needs_colour`, decode it in grey, and in colour only on first access."""
    header = _JpegHeader.from_bytes(content)
    size = header.width, header.height
    check_image_size(*size)
    downscale_factor = min(size) / SEARCH_SHORT_SIDE_PX if downscale_factor is None else downscale_factor
    grey_flag, colour_flag = _JPEG_FLAGS[
        8 if downscale_factor >= 8 else 4 if downscale_factor >= 4 else 2 if downscale_factor >= 2 else 1
    ]
    decode_with_flags = partial(_decode_pixels, memoryview(content)[: header.byte_count], format_name="JPEG")
    scan = memoryview(content)[header.scan_offset : header.byte_count]
    if needs_colour or header.channel_count == 1:
        return LazyImage(
            decode_with_flags(grey_flag if header.channel_count == 1 else colour_flag),
            received_size=size,
            jpeg_scan=scan,
        )
    get_colour_pixels = cache(lambda: decode_with_flags(colour_flag))
    return LazyImage(
        decode_with_flags(grey_flag),
        lambda rows, columns: get_colour_pixels()[rows, columns],
        received_size=size,
        is_grey=True,
        jpeg_scan=scan,
    )


def decode_lossless(content: bytes) -> np.ndarray:
    """Decode a PNG or a TIFF to 8-bit or 16-bit pixels."""
    if content.startswith(_PNG_START):
        format_name, size = (
            "PNG",
            (int.from_bytes(content[16:20], "big"), int.from_bytes(content[20:24], "big")),
        )
    elif content[:4] in _TIFF_BYTE_ORDERS:
        format_name, size = "TIFF", _read_tiff_size(content)
    else:
        raise ImageError("the compressed image is corrupt, or is not JPEG, PNG, TIFF, H.264 or H.265")
    check_image_size(*size)
    pixels = _decode_pixels(content, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH, format_name)
    if pixels.dtype not in (np.uint8, np.uint16):
        raise ImageError(
            f"the {format_name} image has data type {pixels.dtype}, as a depth image does; "
            "expected uint8 or uint16"
        )
    return pixels


def _read_tiff_size(content: bytes) -> tuple[int, int]:
    byte_order = _TIFF_BYTE_ORDERS[content[:4]]
    try:
        (table_offset,) = struct.unpack_from(f"{byte_order}I", content, 4)
        (entry_count,) = struct.unpack_from(f"{byte_order}H", content, table_offset)
        entries = struct.iter_unpack(
            f"{byte_order}HH4x4s", content[table_offset + 2 : table_offset + 2 + 12 * entry_count]
        )
        tags = {
            tag: struct.unpack_from(byte_order + ("H" if value_type == _TIFF_SHORT else "I"), value)[0]
            for tag, value_type, value in entries
        }
        return tags[_TIFF_WIDTH], tags[_TIFF_HEIGHT]
    except (struct.error, KeyError) as error:
        raise ImageError("the TIFF image is corrupt") from error


def _decode_pixels(content: bytes | memoryview, flags: int, format_name: str) -> np.ndarray:
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), flags | cv2.IMREAD_IGNORE_ORIENTATION)
    if pixels is None:
        raise ImageError(f"the {format_name} image is corrupt")
    return pixels
