"""Decodes ROS image messages without ROS, with a strided view of the data and a conversion table."""

from collections import deque
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from litefat_ros.camera.compressed import (
    DownscaleFactor,
    contains_jpeg,
    decode_jpeg,
    decode_lossless,
    is_jpeg,
)
from litefat_ros.camera.image import LazyImage, check_image_size, to_grey
from litefat_ros.camera.yuv import YuvRangeDetector, make_yuv420_image, make_yuv422_image, make_yuv444_image
from litefat_ros.errors import ImageError

# OpenCV names a Bayer pattern by its second row's second and third pixels.
_BAYER_CODES = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
_PIXEL_FORMATS = {
    "mono": (1, None),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    **{f"bayer_{pattern}": (1, conversion_code) for pattern, conversion_code in _BAYER_CODES.items()},
}
# Encoding: channel count, bytes per channel, and OpenCV's conversion code to BGR (None for BGR or grey).
ENCODINGS: dict[str, tuple[int, int, int | None]] = {
    **{
        f"{name}{8 * channel_bytes}": (channel_count, channel_bytes, conversion_code)
        for name, (channel_count, conversion_code) in _PIXEL_FORMATS.items()
        for channel_bytes in (1, 2)
    },
    **{
        f"{8 * channel_bytes}uc{_PIXEL_FORMATS[name][0]}": (
            _PIXEL_FORMATS[name][0],
            channel_bytes,
            _PIXEL_FORMATS[name][1],
        )
        for name in ("mono", "bgr", "bgra")
        for channel_bytes in (1, 2)
    },
}
_PACKED_YUV_LUMA_INDEX = {"yuv422": 1, "uyvy": 1, "yuv422_yuy2": 0, "yuyv": 0}  # within a pixel's 2 bytes
_YUV420_CODES = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
_YUV444_ENCODING = "nv24"
BIT_DEPTH_WINDOW_FRAMES = 30  # for estimating the effective bit depth of 16-bit data
HOT_PIXEL_OFFSETS = 0, 2, 4  # in pixels; even, so that Bayer samples have the same colour
MIN_SATURATED_VALUE = 0xFF00  # the maximum of left-aligned data with 8 bits; more bits give a larger value
MIN_UNSATURATED_FRACTION = 0.5  # below this, the image is overexposed 16-bit data


def _get_plane_view(
    message: Any, row_count: int, channel_count: int = 1, channel_bytes: int = 1, is_subsampled: bool = True
) -> np.ndarray:
    """Return a view of an Image's data with shape (row_count, width, channel_count)."""
    data, width, height, step = (
        np.frombuffer(message.data, np.uint8),
        message.width,
        message.height,
        message.step,
    )
    check_image_size(width, height)
    row_bytes = width * channel_count * channel_bytes
    if step < row_bytes:
        raise ImageError(
            f"the image's step is {step} bytes, but a row of {width} {message.encoding} "
            f"pixels requires {row_bytes}"
        )
    if len(data) < step * (row_count - 1) + row_bytes:
        raise ImageError(
            f"the image data is too short: {len(data)} bytes, but its header requires {step * row_count}"
        )
    if is_subsampled and min(width, height) < 4:
        raise ImageError(f"a {width}x{height} image is too small to be {message.encoding}")
    dtype = np.dtype(f"{'>' if message.is_bigendian else '<'}u{channel_bytes}")
    return np.ndarray(
        (row_count, width, channel_count),
        dtype,
        data,
        strides=(step, channel_count * channel_bytes, channel_bytes),
    )


def _estimate_peak_value(plane: np.ndarray) -> int:
    """Return the 99.9th percentile of 16-bit pixels, without hot pixels and saturated regions."""
    colours = plane[..., :3] if plane.ndim == 3 else plane
    margin = min(HOT_PIXEL_OFFSETS[-1], min(plane.shape[:2]) - 1)
    height, width = plane.shape[0] - margin, plane.shape[1] - margin
    row_step, column_step = max(1, height // 48), max(1, width // 64)
    # The minimum along a diagonal removes isolated pixels, rows and columns.
    values = np.minimum.reduce(
        [
            colours[offset : offset + height : row_step, offset : offset + width : column_step]
            for offset in HOT_PIXEL_OFFSETS
            if offset <= margin
        ]
    ).ravel()
    unsaturated_values = values[values < MIN_SATURATED_VALUE]
    if len(unsaturated_values) < MIN_UNSATURATED_FRACTION * len(values):
        return MIN_SATURATED_VALUE
    rank = len(unsaturated_values) * 999 // 1000
    return int(np.partition(unsaturated_values, rank)[rank])


class ImageDecoder:
    """Decodes one camera's sensor_msgs/Image and CompressedImage, from rclpy or from a bag."""

    def __init__(self) -> None:
        self._peak_values: deque[int] = deque(maxlen=BIT_DEPTH_WINDOW_FRAMES)
        self._range_detector = YuvRangeDetector()

    def decode(
        self, message: Any, downscale_factor: DownscaleFactor = 1.0, needs_colour: bool = True
    ) -> LazyImage:
        """Decode `message`. `downscale_factor` and `needs_colour` only reduce the cost of a JPEG."""
        if not hasattr(message, "encoding"):
            content = bytes(message.data)
            return (
                decode_jpeg(content, downscale_factor, needs_colour)
                if is_jpeg(content)
                else self._make_image(decode_lossless(content), None)
            )
        if contains_jpeg(message):
            return decode_jpeg(bytes(message.data), downscale_factor, needs_colour)
        encoding = message.encoding.strip().lower()
        if encoding in ENCODINGS:
            channel_count, channel_bytes, conversion_code = ENCODINGS[encoding]
            plane = _get_plane_view(
                message, message.height, channel_count, channel_bytes, is_subsampled="bayer" in encoding
            )
            return self._make_image(plane[..., 0] if channel_count == 1 else plane, conversion_code)
        if encoding in _PACKED_YUV_LUMA_INDEX:
            pairs, luma_index = (
                _get_plane_view(message, message.height, channel_count=2),
                _PACKED_YUV_LUMA_INDEX[encoding],
            )
            return make_yuv422_image(
                pairs, luma_index, self._range_detector.detect_full_range(pairs[..., luma_index])
            )
        height, width = message.height, message.width
        if encoding in _YUV420_CODES:
            luma, chroma = np.split(_get_plane_view(message, height + (height + 1) // 2)[..., 0], [height])
            return make_yuv420_image(
                luma, [chroma], self._range_detector.detect_full_range(luma), _YUV420_CODES[encoding]
            )
        if encoding == _YUV444_ENCODING:
            luma, step = _get_plane_view(message, 3 * height)[:height, :, 0], message.step
            chroma = np.ndarray(
                (height, width, 2), np.uint8, memoryview(message.data), step * height, (2 * step, 2, 1)
            )
            return make_yuv444_image(luma, chroma, self._range_detector.detect_full_range(luma))
        raise ImageError(f"the image encoding {message.encoding!r} is not supported")

    def _make_image(self, plane: np.ndarray, conversion_code: int | None) -> LazyImage:
        if plane.dtype == np.uint8 and conversion_code is None:
            return LazyImage(plane)
        to_uint8 = self._make_uint8_converter(plane) if plane.itemsize == 2 else lambda pixels: pixels

        def convert(rows: slice, columns: slice) -> np.ndarray:
            pixels = to_uint8(plane[rows, columns])
            return pixels if conversion_code is None else cv2.cvtColor(pixels, conversion_code)

        return LazyImage(plane, convert, lambda sample: to_grey(to_uint8(sample)))

    def _make_uint8_converter(self, plane: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Return a function that scales 16-bit pixels to 8 bits.

        Drivers store 8, 10, 12 or 14 bits in 16 without declaring it, so the peak values set the bit depth.
        """
        self._peak_values.append(_estimate_peak_value(plane))
        bit_depth = max(8, (max(self._peak_values).bit_length() + 1) & ~1)
        return lambda pixels: cv2.convertScaleAbs(
            np.ascontiguousarray(pixels, np.uint16), alpha=255 / (2**bit_depth - 1)
        )
