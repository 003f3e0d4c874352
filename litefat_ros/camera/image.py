"""An image whose pixels are converted lazily, only in the regions that are accessed.

The pipeline works in upright coordinates: those of the image after the camera's rotation and
mirroring are undone. Both are folded into each warp, so the frame itself is never rotated or copied.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from litefat_ros.errors import ImageError

MAX_SIDE_PX = 8192
THUMBNAIL_SIZE = (24, 18)

RegionConverter = Callable[[slice, slice], np.ndarray]


def check_image_size(width: int, height: int) -> None:
    if not (0 < width <= MAX_SIDE_PX and 0 < height <= MAX_SIDE_PX):
        raise ImageError(f"the image is {width}x{height}; each side must be 1 to {MAX_SIDE_PX} pixels")


def get_patch_to_image_matrix(
    x: float, y: float, width: float, height: float, angle: float, size: tuple[int, int]
) -> np.ndarray:
    """Return the 3 x 3 matrix that maps a patch of `size` onto the rotated box centred at (x, y)."""
    cos, sin = math.cos(angle), math.sin(angle)
    step_x, step_y = width / size[0], height / size[1]
    return np.array(
        [
            [cos * step_x, -sin * step_y, x - (cos * width - sin * height) / 2],
            [sin * step_x, cos * step_y, y - (sin * width + cos * height) / 2],
            [0.0, 0.0, 1.0],
        ]
    )


def to_grey(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)


def to_bgr(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR) if pixels.ndim == 2 else pixels


@lru_cache(16)
def _get_upright_transforms(
    received_size: tuple[int, int], rotation: int, mirrored: bool, downscale_factor: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the 2 x 3 matrices from upright coordinates to received and to decoded coordinates."""
    width, height = received_size
    rows = {
        0: [[1, 0, 0], [0, 1, 0]],
        90: [[0, 1, 0], [-1, 0, height - 1]],
        180: [[-1, 0, width - 1], [0, -1, height - 1]],
        270: [[0, -1, width - 1], [1, 0, 0]],
    }[rotation]
    upright_to_received = np.array(rows, float)
    if mirrored:
        upright_to_received = upright_to_received @ [
            [-1, 0, (height if rotation % 180 else width) - 1],
            [0, 1, 0],
            [0, 0, 1],
        ]
    return upright_to_received, (upright_to_received - [0, 0, (downscale_factor - 1) / 2]) / downscale_factor


class LazyImage:
    """An image in its source encoding. `plane` has one array row per pixel row.

    `convert(rows, columns)` returns that region as 8-bit BGR or grey; if it is None, `plane` already has
    that format. `to_luma` maps a sparse sample of `plane` to 8-bit luma. `received_size` is the size that
    the camera sent, if `plane` was downscaled while decoding. The received image is upright after a
    clockwise rotation by `rotation` degrees, then a horizontal flip if `mirrored`. If `is_grey`, `plane`
    is the 8-bit grey image, and `convert` is needed only for colour. `jpeg_scan` is the compressed pixel data
    of a JPEG, without its metadata.
    """

    def __init__(
        self,
        plane: np.ndarray,
        convert: RegionConverter | None = None,
        to_luma: Callable[[np.ndarray], np.ndarray] = to_grey,
        received_size: tuple[int, int] | None = None,
        rotation: int = 0,
        mirrored: bool = False,
        is_grey: bool = False,
        jpeg_scan: memoryview | None = None,
    ) -> None:
        self.plane, self._convert, self._to_luma, self._is_grey = plane, convert, to_luma, is_grey
        self.jpeg_scan = jpeg_scan
        self.received_size = received_size or (plane.shape[1], plane.shape[0])
        self.downscale_factor = round(self.received_size[0] / plane.shape[1])
        width, height = self.received_size
        self.width, self.height = (height, width) if rotation % 180 else (width, height)
        self.orientation = rotation, mirrored
        self.upright_to_received, self._upright_to_plane = _get_upright_transforms(
            self.received_size, rotation, mirrored, self.downscale_factor
        )
        self._is_identity = not (rotation or mirrored) and self.downscale_factor == 1
        # The last converted region, which the next patch may reuse.
        self._cached_bounds, self._cached_pixels = (0, 0, 0, 0), plane

    @classmethod
    def from_array(cls, image: np.ndarray) -> "LazyImage":
        if not isinstance(image, np.ndarray):
            raise ImageError(f"the image must be a NumPy array, not {type(image).__name__}")
        if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)):
            raise ImageError(
                "the image must be uint8, shaped (height, width, 3) in BGR order or "
                f"(height, width) if grey; got {image.dtype} with shape {image.shape}"
            )
        check_image_size(image.shape[1], image.shape[0])
        # OpenCV accepts padded rows without a copy.
        if image.flags.c_contiguous or (image[0].flags.c_contiguous and image.strides[0] > 0):
            return cls(image)
        return cls(image, lambda rows, columns: np.ascontiguousarray(image[rows, columns]))

    def with_orientation(self, rotation: int, mirrored: bool) -> "LazyImage":
        """Return an image that shares these pixels and has the given `rotation` and `mirrored`."""
        if (rotation, mirrored) == self.orientation:
            return self
        return LazyImage(
            self.plane,
            self._convert,
            self._to_luma,
            self.received_size,
            rotation,
            mirrored,
            self._is_grey,
            self.jpeg_scan,
        )

    def with_filter(self, apply_filter: Callable[[np.ndarray], np.ndarray]) -> "LazyImage":
        """Return an image that calls `apply_filter` on each region when it is accessed."""

        def convert(rows: slice, columns: slice) -> np.ndarray:
            return apply_filter(self._get_pixels(rows, columns))

        return LazyImage(self.plane, convert, self._to_luma, self.received_size, *self.orientation)

    def region_to_corners(self, region: tuple[float, ...]) -> np.ndarray:
        """Convert `region`, in fractions of the received image, to two corners in upright coordinates."""
        corners = np.reshape(region, (2, 2)) * self.received_size
        # Rotation and mirroring are orthogonal, so their inverse is the transpose.
        shifted = (corners - 0.5 - self.upright_to_received[:, 2]) @ self.upright_to_received[:, :2]
        return np.sort(shifted + 0.5, axis=0)

    def box_to_roi(self, box: tuple[float, float, float, float]) -> tuple[int, int, int, int]:
        """Convert an upright `box` to x, y, width and height, clipped to the image as received."""
        intervals = []
        for (x_coefficient, y_coefficient, offset), limit in zip(
            self.upright_to_received.tolist(), self.received_size, strict=True
        ):
            endpoints = (
                x_coefficient * box[0] + y_coefficient * box[1] + offset,
                x_coefficient * box[2] + y_coefficient * box[3] + offset,
            )
            intervals.append(sorted(min(max(round(end), 0), limit) for end in endpoints))
        (left, right), (top, bottom) = intervals
        return left, top, right - left, bottom - top

    def warp_patch(
        self,
        patch_to_image: np.ndarray,
        size: tuple[int, int],
        border_mode: int = cv2.BORDER_REPLICATE,
        interpolation: int = cv2.INTER_LINEAR,
    ) -> np.ndarray:
        """Return a BGR or grey patch. `patch_to_image` (3 x 3) maps its pixels to upright coordinates."""
        return self._warp_plane(self._convert, patch_to_image, size, border_mode, interpolation)

    def warp_grey_patch(
        self, patch_to_image: np.ndarray, size: tuple[int, int], interpolation: int = cv2.INTER_LINEAR
    ) -> np.ndarray:
        convert = None if self._is_grey else self._convert
        return to_grey(self._warp_plane(convert, patch_to_image, size, cv2.BORDER_REPLICATE, interpolation))

    def _warp_plane(
        self,
        convert: RegionConverter | None,
        patch_to_image: np.ndarray,
        size: tuple[int, int],
        border_mode: int,
        interpolation: int,
    ) -> np.ndarray:
        if self._is_identity and not convert:
            source, matrix = self.plane, patch_to_image[:2]
        else:
            matrix = self._upright_to_plane @ patch_to_image
            source = self._convert_patch_region(convert, matrix, size) if convert else self.plane
        return cv2.warpAffine(source, matrix, size, None, interpolation | cv2.WARP_INVERSE_MAP, border_mode)

    def get_grey_block(self, x: float, y: float, side: int) -> np.ndarray:
        """Return the decoded grey pixels around the upright point (x, y), not rotated or interpolated."""
        (a, b, c), (d, e, f) = self._upright_to_plane.tolist()
        height, width = self.plane.shape[:2]
        top = max(min(int(d * x + e * y + f) - side // 2, height - side), 0)
        left = max(min(int(a * x + b * y + c) - side // 2, width - side), 0)
        if self._convert:  # even offsets, as in `_convert_patch_region`
            top, left = top & ~1, left & ~1
        rows, columns = slice(top, min(top + side, height)), slice(left, min(left + side, width))
        return to_grey(self._get_pixels(rows, columns))

    def to_upright_bgr(self, width: int, height: int) -> np.ndarray:
        """Return the whole image in BGR at the given size. It may alias `plane`: do not modify it."""
        if self._is_identity and self._convert is None and (height, width, 3) == self.plane.shape:
            return self.plane
        output_to_image = np.diag([self.width / width, self.height / height, 1.0])
        return to_bgr(self.warp_patch(output_to_image, (width, height)))

    def get_thumbnail(self) -> np.ndarray:
        """Return a sparse grey sample of the image."""
        row_step, column_step = (
            len(self.plane) // THUMBNAIL_SIZE[1] or 1,
            self.plane.shape[1] // THUMBNAIL_SIZE[0] or 1,
        )
        return self._to_luma(np.ascontiguousarray(self.plane[::row_step, ::column_step]))

    def _get_pixels(self, rows: slice, columns: slice) -> np.ndarray:
        return self._convert(rows, columns) if self._convert else self.plane[rows, columns]

    def _convert_patch_region(
        self, convert: RegionConverter, matrix: np.ndarray, size: tuple[int, int]
    ) -> np.ndarray:
        """Convert the region that a patch covers, unless cached, and translate `matrix` to it in place."""
        intervals = []
        for (x_coefficient, y_coefficient, offset), limit in zip(
            matrix.tolist(), self.plane.shape[1::-1], strict=True
        ):
            extent = x_coefficient * size[0], y_coefficient * size[1]
            low = offset + min(extent[0], 0) + min(extent[1], 0) - 2
            high = offset + max(extent[0], 0) + max(extent[1], 0) + 4
            # Even bounds preserve the phase of Bayer patterns and of subsampled chroma.
            start_index = max(0, min(int(low), limit - 4)) & ~1
            intervals.append((start_index, min(limit, max(int(high) & ~1, start_index + 4))))
        (left, right), (top, bottom) = intervals
        cached_bounds = self._cached_bounds
        if (
            left < cached_bounds[0]
            or top < cached_bounds[1]
            or right > cached_bounds[2]
            or bottom > cached_bounds[3]
        ):
            self._cached_bounds = left, top, right, bottom
            self._cached_pixels = convert(slice(top, bottom), slice(left, right))
        matrix[:, 2] -= self._cached_bounds[:2]
        return self._cached_pixels
