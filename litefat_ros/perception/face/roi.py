"""The rotated square region of interest that the face networks take as input."""

import math
from typing import NamedTuple

import numpy as np

from litefat_ros.camera.image import get_patch_to_image_matrix

ROI_SCALE = 1.5  # the ratio of an ROI's side to its face's, as in the landmarker's training


class RotatedRoi(NamedTuple):
    """The centre and `side` are in upright pixels, and `angle` is clockwise."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    @classmethod
    def from_box(cls, box: tuple[float, float, float, float], eye_line: np.ndarray) -> "RotatedRoi":
        left, top, right, bottom = box
        side = max(right - left, bottom - top) * ROI_SCALE
        return cls((left + right) / 2, (top + bottom) / 2, side, math.atan2(eye_line[1], eye_line[0]))

    @property
    def face_width(self) -> float:
        return self.side / ROI_SCALE

    def distance_to(self, other: "RotatedRoi") -> float:
        """Return the distance between the centres, in units of `self.face_width`."""
        return math.hypot(other.x - self.x, other.y - self.y) / self.face_width

    def is_within(self, corners: np.ndarray) -> bool:
        """Return whether the centre is inside the box with these top-left and bottom-right `corners`."""
        (left, top), (right, bottom) = corners.tolist()
        return left <= self.x <= right and top <= self.y <= bottom

    def map_roi_to_image(self, roi: "RotatedRoi", patch_side_px: int) -> "RotatedRoi":
        """Convert `roi` from the coordinates of this ROI's patch to image coordinates."""
        x, y, _ = (self.get_patch_to_image_matrix(patch_side_px) @ (roi.x, roi.y, 1)).tolist()
        return RotatedRoi(x, y, float(roi.side) * self.side / patch_side_px, roi.angle + self.angle)

    def get_patch_to_image_matrix(self, patch_side_px: int) -> np.ndarray:
        return get_patch_to_image_matrix(
            self.x, self.y, self.side, self.side, self.angle, (patch_side_px, patch_side_px)
        )
