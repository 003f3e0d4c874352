"""Extracts input patches for the face networks, and removes sensor noise and projector dots from them.

Both networks were trained on photographs. In dark, noisy, grey video the detector finds almost no
face and the landmarker misses open mouths. Both also fail on a depth camera's projector dots. An
image with neither defect is not filtered.
"""

import cv2
import numpy as np

from litefat_ros.camera.image import LazyImage, to_grey
from litefat_ros.perception import thresholds
from litefat_ros.perception.face.roi import RotatedRoi

_DOT_KERNEL = np.ones((5, 5), np.uint8)  # the size of the largest dot
_HIGH_PASS_KERNEL = np.array([1, -2, 1], np.float32)
_HIGH_PASS_MEDIAN = 6 * 0.6745  # of the kernel's absolute response to noise with a standard deviation of 1


def has_projector_dots(block: np.ndarray) -> bool:
    """Return whether `block` has many bright outliers and few dark ones. Noise and texture have both."""
    above_mean = (
        cv2.subtract(block, cv2.blur(block, (5, 5)))
        > thresholds.PRECHECK_FACTOR * thresholds.MIN_DOT_CONTRAST
    )
    if np.count_nonzero(above_mean) < thresholds.PRECHECK_FACTOR * thresholds.MIN_DOT_FRACTION * block.size:
        return False
    median = cv2.medianBlur(block, 5)
    bright_count = np.count_nonzero(cv2.subtract(block, median) > thresholds.MIN_DOT_CONTRAST)
    if bright_count < thresholds.MIN_DOT_FRACTION * block.size:
        return False
    return bool(
        bright_count
        > thresholds.MIN_BRIGHT_TO_DARK_RATIO
        * np.count_nonzero(cv2.subtract(median, block) > thresholds.MIN_DOT_CONTRAST)
    )


def _remove_dots(pixels: np.ndarray) -> np.ndarray:
    return cv2.blur(cv2.morphologyEx(pixels, cv2.MORPH_OPEN, _DOT_KERNEL), (3, 3))


def estimate_noise_ratio(block: np.ndarray) -> float:
    response = np.abs(cv2.sepFilter2D(block, cv2.CV_32F, _HIGH_PASS_KERNEL, _HIGH_PASS_KERNEL)).ravel()
    response.partition(len(response) // 2)
    return float(response[len(response) // 2]) / _HIGH_PASS_MEDIAN / (cv2.mean(block)[0] + 10)


def extract_rgb_patch(image: LazyImage, roi: RotatedRoi, side: int, border_mode: int) -> np.ndarray:
    block = image.get_grey_block(roi.x, roi.y, thresholds.NOISE_BLOCK_SIDE_PX)
    image, noise_ratio = (
        (image.with_filter(_remove_dots), 0.0)
        if has_projector_dots(block)
        else (image, estimate_noise_ratio(block))
    )
    if noise_ratio < thresholds.MIN_NOISE_RATIO:
        is_sparse = roi.side / image.downscale_factor >= thresholds.MIN_NEAREST_STEP_PX * side
        interpolation = cv2.INTER_NEAREST if is_sparse else cv2.INTER_LINEAR
        patch = image.warp_patch(
            roi.get_patch_to_image_matrix(side), (side, side), border_mode, interpolation
        )
    else:
        factor = min(max(round(roi.side / side), 1), 4)  # supersample, to average pixels that a warp skips
        patch_to_image = roi.get_patch_to_image_matrix(side * factor)
        patch_to_image[:2, 2] -= patch_to_image[:2, :2].sum(axis=1) * (factor - 1) / 2
        interpolation = cv2.INTER_NEAREST if factor > 1 else cv2.INTER_LINEAR
        patch = image.warp_patch(patch_to_image, (side * factor,) * 2, border_mode, interpolation)
        patch = cv2.resize(patch, (side, side), interpolation=cv2.INTER_AREA)
        patch = cv2.GaussianBlur(patch, (0, 0), thresholds.BLUR_SIGMA_FACTOR * noise_ratio**0.5 / factor)
        brightness = cv2.mean(to_grey(patch[side // 4 : -side // 4, side // 4 : -side // 4]))[0]
        patch = cv2.convertScaleAbs(
            patch, alpha=min(max(thresholds.TARGET_BRIGHTNESS / (brightness + 1), 1), thresholds.MAX_GAIN)
        )
    return cv2.cvtColor(patch, cv2.COLOR_GRAY2RGB if patch.ndim == 2 else cv2.COLOR_BGR2RGB)
