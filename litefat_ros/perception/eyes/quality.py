"""The blur and saturation of an eye patch. With much of either, the network may read a closed eye as open."""

from typing import NamedTuple

import cv2
import numpy as np

from litefat_ros.perception import thresholds
from litefat_ros.perception.eyes.patches import STD_OFFSET

_EYELID_REGION = np.s_[6:26, 6:34]  # of a patch; it excludes the eyebrow
_SOBEL_SIZE, _SOBEL_GAIN = 5, 64  # the gain is the sum of the kernel's absolute weights


class EyePatchQuality(NamedTuple):
    """The metrics that the monitor and `litefat check` share."""

    sharpness: float  # the contrast of thin horizontal lines, such as eyelids, over the total contrast
    saturated_fraction: float
    brightness: float  # in grey levels

    @classmethod
    def from_patch(cls, patch: np.ndarray) -> "EyePatchQuality":
        region = patch[_EYELID_REGION]
        mean, std = cv2.meanStdDev(region)
        _, line_std = cv2.meanStdDev(cv2.Sobel(region, cv2.CV_16S, 0, 2, ksize=_SOBEL_SIZE))
        return cls(
            line_std.item() / _SOBEL_GAIN / (std.item() + STD_OFFSET),
            np.count_nonzero(patch >= thresholds.MIN_SATURATED_LEVEL) / patch.size,
            mean.item(),
        )

    @property
    def is_degraded(self) -> bool:
        return (
            self.sharpness < thresholds.MIN_EYE_SHARPNESS
            or self.saturated_fraction > thresholds.MAX_SATURATED_FRACTION
        )
