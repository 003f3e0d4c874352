"""Converts YUV pixels to images, from limited range (black is 16) or full range (black is 0)."""

from collections.abc import Sequence

import cv2
import numpy as np

from litefat_ros.camera.image import LazyImage

LIMITED_BLACK, LIMITED_WHITE = 16, 235
NEUTRAL_CHROMA, CHROMA_RANGE = 128, 224
OVERSHOOT_TOLERANCE = 3  # levels by which noise and ringing exceed the limited range
MAX_OUT_OF_RANGE_FRACTION = 0.02
FULL_RANGE_HOLD_FRAMES = 300

_LEVELS = np.arange(256)
_LUMA_TO_LIMITED = np.rint(LIMITED_BLACK + _LEVELS * (LIMITED_WHITE - LIMITED_BLACK) / 255).astype(np.uint8)
_LUMA_TO_FULL = (
    np.rint((_LEVELS - LIMITED_BLACK) * 255 / (LIMITED_WHITE - LIMITED_BLACK)).clip(0, 255).astype(np.uint8)
)
_CHROMA_TO_FULL = (
    np.rint(NEUTRAL_CHROMA + (_LEVELS - NEUTRAL_CHROMA) * 255 / CHROMA_RANGE).clip(0, 255).astype(np.uint8)
)


class YuvRangeDetector:
    """Infers full range from luma values outside the limited range, because messages do not declare it.

    Decoding full-range data as limited range would clip the detail in dark and bright regions.
    """

    def __init__(self) -> None:
        self._remaining_frame_count = 0

    def detect_full_range(self, luma: np.ndarray) -> bool:
        sample = luma[:: max(1, len(luma) // 24), :: max(1, luma.shape[1] // 32)]
        out_of_range_count = np.count_nonzero(
            (sample < LIMITED_BLACK - OVERSHOOT_TOLERANCE) | (sample > LIMITED_WHITE + OVERSHOOT_TOLERANCE)
        )
        self._remaining_frame_count = (
            FULL_RANGE_HOLD_FRAMES
            if out_of_range_count > MAX_OUT_OF_RANGE_FRACTION * sample.size
            else max(self._remaining_frame_count - 1, 0)
        )
        return self._remaining_frame_count > 0


def _to_limited_range(luma: np.ndarray, is_full_range: bool) -> np.ndarray:
    """Return `luma` in limited range, which OpenCV's conversions of subsampled YUV expect."""
    return cv2.LUT(luma, _LUMA_TO_LIMITED) if is_full_range else luma


def _to_full_range(luma: np.ndarray, is_full_range: bool) -> np.ndarray:
    return luma if is_full_range else cv2.LUT(luma, _LUMA_TO_FULL)


def make_yuv420_image(
    luma: np.ndarray,
    chroma: Sequence[np.ndarray],
    is_full_range: bool,
    conversion_code: int = cv2.COLOR_YUV2BGR_NV12,
) -> LazyImage:
    """`chroma` is one interleaved plane, or U and V. An odd last row or column is dropped."""
    height, width = luma.shape
    even_plane = luma[: height & ~1, : width & ~1]

    def convert(rows: slice, columns: slice) -> np.ndarray:
        chroma_rows = slice(rows.start // 2, rows.stop // 2)
        chroma_columns = slice(columns.start // len(chroma), columns.stop // len(chroma))
        chroma_region = cv2.merge([plane[chroma_rows, chroma_columns] for plane in chroma]).reshape(
            chroma_rows.stop - chroma_rows.start, -1
        )
        return cv2.cvtColor(
            np.concatenate([_to_limited_range(even_plane[rows, columns], is_full_range), chroma_region]),
            conversion_code,
        )

    return LazyImage(
        even_plane, convert, lambda sample: _to_full_range(sample, is_full_range), (width, height)
    )


def make_yuv422_image(pairs: np.ndarray, luma_index: int, is_full_range: bool) -> LazyImage:
    """Each pixel is a pair of bytes, with its luma at `luma_index`. An odd last column is dropped."""
    height, width = pairs.shape[:2]
    even_plane, conversion_code = (
        pairs[:, : width & ~1],
        cv2.COLOR_YUV2BGR_UYVY if luma_index else cv2.COLOR_YUV2BGR_YUY2,
    )

    def convert(rows: slice, columns: slice) -> np.ndarray:
        region = even_plane[rows, columns]
        if is_full_range:
            region = region.copy()
            region[..., luma_index] = _LUMA_TO_LIMITED[region[..., luma_index]]
        return cv2.cvtColor(region, conversion_code)

    return LazyImage(
        even_plane,
        convert,
        lambda sample: _to_full_range(sample[..., luma_index].copy(), is_full_range),
        (width, height),
    )


def make_yuv444_image(luma: np.ndarray, chroma: np.ndarray, is_full_range: bool) -> LazyImage:
    """`chroma` has U and V for each pixel."""

    def convert(rows: slice, columns: slice) -> np.ndarray:
        chroma_region = chroma[rows, columns, ::-1]
        planes = np.dstack(
            [
                _to_full_range(luma[rows, columns], is_full_range),
                chroma_region if is_full_range else _CHROMA_TO_FULL[chroma_region],
            ]
        )
        return cv2.cvtColor(planes, cv2.COLOR_YCrCb2BGR)

    return LazyImage(luma, convert, lambda sample: _to_full_range(sample, is_full_range))
