"""The ROIs of the eyes and the mouth, and the grey patches that the eye and mouth networks take as input."""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from litefat_ros.camera.image import LazyImage
from litefat_ros.perception import thresholds
from litefat_ros.perception.face.geometry import FaceLandmarks
from litefat_ros.perception.face.landmark_indices import LEFT_EYE, RIGHT_EYE

# The networks were trained on patches made with these constants.
PATCH_SIZE = 40, 32  # pixels
PATCH_PIXELS_PER_UNIT = 60  # patch pixels per `PatchRoi.scale_px` image pixels
MOUTH_SCALE = 1.3  # the mouth's `scale_px`, in head widths
STD_OFFSET = 2.0  # grey levels added to a patch's standard deviation, so that a uniform patch stays uniform
MAX_SUPERSAMPLING = 2  # samples per patch pixel and axis, for an eye that is larger than its patch
_EYE_CORNER_INDICES = np.array([RIGHT_EYE.outer, RIGHT_EYE.inner, LEFT_EYE.outer, LEFT_EYE.inner])


class PatchRoi(NamedTuple):
    """An eye or a mouth, in upright pixels. A left eye is mirrored, so that the nose is on the right."""

    x: float
    y: float
    scale_px: float  # for an eye, the inter-ocular distance: that between the outer eye corners
    angle: float
    mirrored: bool

    def get_border_distance(self, image: LazyImage) -> float:
        """Return the distance in pixels from the centre to the nearest border; negative outside `image`."""
        return min(self.x, self.y, image.width - self.x, image.height - self.y)

    def is_inside_image(self, image: LazyImage) -> bool:
        """A margin is needed, because the landmarker shifts points from outside the image inwards."""
        return self.get_border_distance(image) > thresholds.BORDER_MARGIN * self.scale_px

    def extract_patch(
        self,
        image: LazyImage,
        size: tuple[int, int] = PATCH_SIZE,
        pixels_per_unit: int = PATCH_PIXELS_PER_UNIT,
    ) -> np.ndarray:
        """Return a grey, area-averaged patch along `angle`, with `pixels_per_unit` pixels per `scale_px`."""
        return _plan_warp(self, size, pixels_per_unit, image.downscale_factor).extract_patch(image)


class _PatchWarp(NamedTuple):
    """The arguments of the warp that extracts a patch."""

    patch_to_image: np.ndarray
    warp_size: tuple[int, int]  # `size` times the supersampling
    size: tuple[int, int]
    interpolation: int

    def extract_patch(self, image: LazyImage) -> np.ndarray:
        patch_to_image, warp_size, size, interpolation = self
        grey = image.warp_grey_patch(patch_to_image, warp_size, interpolation)
        return grey if warp_size == size else cv2.resize(grey, size, interpolation=cv2.INTER_AREA)


def _plan_warp(
    roi: PatchRoi, size: tuple[int, int], pixels_per_unit: int, downscale_factor: int
) -> _PatchWarp:
    supersampling = min(max(round(roi.scale_px / downscale_factor / pixels_per_unit), 1), MAX_SUPERSAMPLING)
    width, height = size[0] * supersampling, size[1] * supersampling
    step = roi.scale_px / pixels_per_unit / supersampling
    cos, sin = step * math.cos(roi.angle), step * math.sin(roi.angle)
    x_axis = (-cos, -sin) if roi.mirrored else (cos, sin)
    centre_x, centre_y = (width - 1) / 2, (height - 1) / 2
    patch_to_image = np.array(
        [
            [x_axis[0], -sin, roi.x - x_axis[0] * centre_x + sin * centre_y],
            [x_axis[1], cos, roi.y - x_axis[1] * centre_x - cos * centre_y],
            [0.0, 0.0, 1.0],
        ]
    )
    # Nearest-neighbour interpolation is used only if it samples no source pixel twice.
    is_sparse = supersampling > 1 and step >= downscale_factor
    return _PatchWarp(
        patch_to_image, (width, height), size, cv2.INTER_NEAREST if is_sparse else cv2.INTER_LINEAR
    )


def get_eye_rois(face: FaceLandmarks) -> list[PatchRoi]:
    """Return the right eye's ROI, then the left's. The scale includes depth, so yaw does not reduce it."""
    right_outer, right_inner, left_outer, left_inner = face.points.take(_EYE_CORNER_INDICES, axis=0).tolist()
    scale_px, angle = math.dist(right_outer, left_outer), face.roi.angle
    return [
        PatchRoi((outer[0] + inner[0]) / 2, (outer[1] + inner[1]) / 2, scale_px, angle, mirrored)
        for outer, inner, mirrored in ((right_outer, right_inner, False), (left_outer, left_inner, True))
    ]


def get_midpoint_roi(right: PatchRoi, left: PatchRoi) -> PatchRoi:
    return PatchRoi(
        (right.x + left.x) / 2, (right.y + left.y) / 2, right.scale_px, right.angle, mirrored=False
    )


@lru_cache(2)  # the ROIs change only every few frames
def _plan_strip_warp(right: PatchRoi, left: PatchRoi, downscale_factor: int) -> _PatchWarp:
    (width, height), separation = PATCH_SIZE, math.hypot(left.x - right.x, left.y - right.y) / right.scale_px
    size = width + round(separation * PATCH_PIXELS_PER_UNIT), height
    return _plan_warp(get_midpoint_roi(right, left), size, PATCH_PIXELS_PER_UNIT, downscale_factor)


def extract_eye_patches(image: LazyImage, right: PatchRoi, left: PatchRoi) -> tuple[np.ndarray, np.ndarray]:
    """Return both eye patches as the two ends of one strip, which needs only one warp."""
    strip, width = _plan_strip_warp(right, left, image.downscale_factor).extract_patch(image), PATCH_SIZE[0]
    return strip[:, :width], cv2.flip(strip[:, -width:], 1)


def get_mouth_roi(face: FaceLandmarks) -> PatchRoi:
    return PatchRoi(*face.mouth_centre, MOUTH_SCALE * face.width, face.roi.angle, mirrored=False)


def standardise_patch(patch: np.ndarray) -> np.ndarray:
    """Return `patch` in float32, normalised for brightness and contrast."""
    mean, std = cv2.meanStdDev(patch)
    gain = 1 / (std.item() + STD_OFFSET)
    return cv2.addWeighted(patch, gain, patch, 0, -mean.item() * gain, dtype=cv2.CV_32F)
