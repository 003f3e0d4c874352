"""Detects an unusual change of the image beside an ear, so that the search can examine that ear first."""

import math

import cv2
import numpy as np

from litefat_ros.camera.image import LazyImage
from litefat_ros.filters import apply_low_pass
from litefat_ros.perception import thresholds
from litefat_ros.perception.face.roi import RotatedRoi

PATCH_SIDE_PX, THUMBNAIL_SIDE_PX = 32, 8


class ChangeDetector:
    """Compares consecutive thumbnails of one ROI. Beside a window, the mean change is large."""

    def __init__(self) -> None:
        self._thumbnail: np.ndarray | None = None
        self._mean_change, self._last_time_s = math.nan, -math.inf

    def measure_change(self, image: LazyImage, roi: RotatedRoi, now_s: float) -> float:
        """Return the change since the last call, as a multiple of its mean, or 0 until that is known."""
        patch = image.warp_grey_patch(roi.get_patch_to_image_matrix(PATCH_SIDE_PX), (PATCH_SIDE_PX,) * 2)
        previous, step_s, self._last_time_s = self._thumbnail, now_s - self._last_time_s, now_s
        self._thumbnail = cv2.resize(patch, (THUMBNAIL_SIDE_PX,) * 2, interpolation=cv2.INTER_AREA)
        if previous is None:
            return 0.0
        change, mean_change = cv2.absdiff(self._thumbnail, previous).mean().item(), self._mean_change
        self._mean_change = apply_low_pass(mean_change, change, step_s, thresholds.EAR_CHANGE_TIME_CONSTANT_S)
        return 0.0 if math.isnan(mean_change) else change / (mean_change + thresholds.EAR_CHANGE_OFFSET)
