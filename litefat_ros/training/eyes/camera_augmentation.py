"""Simulate a cabin camera and tracking error, turning a float patch into an input crop for the network."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from litefat_ros.perception.eyes.patches import PATCH_PIXELS_PER_UNIT, PATCH_SIZE
from litefat_ros.training.data.conditions import darken_image
from litefat_ros.training.eyes.face_frames import EXAMPLE_PIXELS_PER_UNIT, EXAMPLE_SIZE

RandomGenerator = np.random.Generator

JPEG_BLOCK_SIZE = 8
_GREY_LEVELS = np.arange(256, dtype=np.float32) / 255


class CapturedPatch(NamedTuple):
    """A crop, with the geometric transformation that was applied to the eye."""

    crop: np.ndarray
    offset: tuple[float, float]  # from the centre, in inter-ocular distances
    vertical_scale: float  # relative to the horizontal scale


def simulate_camera(patch: np.ndarray, rng: RandomGenerator, is_degraded: bool) -> CapturedPatch:
    """With `is_degraded`, also randomly darken, blur, add projector dots and compress as JPEG."""
    resolution = math.exp(rng.uniform(math.log(36), math.log(100))) if is_degraded else rng.uniform(50, 100)
    offset_std = 0.07 if rng.random() < 0.2 else 0.025
    offset_x, offset_y = rng.normal(0, offset_std, 2).clip(-0.15, 0.15).tolist()
    vertical_scale = math.exp(rng.uniform(-0.33, 0.25))
    width, height = (round(side * resolution / PATCH_PIXELS_PER_UNIT) for side in PATCH_SIZE)
    left, top = rng.integers(JPEG_BLOCK_SIZE, size=2).tolist()  # randomises the alignment of JPEG blocks
    centre = np.array(
        [left + (width - 1) / 2 + offset_x * resolution, top + (height - 1) / 2 + offset_y * resolution]
    )
    angle, scale = rng.normal(0, 0.1), resolution / EXAMPLE_PIXELS_PER_UNIT * math.exp(rng.normal(0, 0.09))
    rotation = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    linear = (
        rotation @ np.array([[vertical_scale**-0.5, rng.normal(0, 0.08)], [0, vertical_scale**0.5]]) * scale
    )
    matrix = np.c_[linear, centre - linear @ (np.array(EXAMPLE_SIZE) - 1) / 2]
    if scale < 0.75:
        patch = cv2.GaussianBlur(patch, (3, 3), 0.4 / scale)
    image = cv2.warpAffine(patch, matrix, (left + width, top + height), borderMode=cv2.BORDER_REFLECT)
    image = _augment_exposure(cv2.convertScaleAbs(image.clip(0, 255)), rng)
    image = (
        _apply_degradations(image, resolution, rng)
        if is_degraded
        else darken_image(image, rng, 1.0, rng.uniform(0, 3))
    )
    interpolation = cv2.INTER_AREA if resolution > 1.5 * PATCH_PIXELS_PER_UNIT else cv2.INTER_LINEAR
    return CapturedPatch(
        cv2.resize(image[top:, left:], PATCH_SIZE, interpolation=interpolation),
        (offset_x, offset_y),
        vertical_scale,
    )


def _augment_exposure(image: np.ndarray, rng: RandomGenerator) -> np.ndarray:
    haze = rng.uniform(0, 0.5) if rng.random() < 0.2 else 0.0
    curve = _GREY_LEVELS ** math.exp(rng.normal(0, 0.35)) * math.exp(rng.normal(-0.1, 0.25))
    image = cv2.LUT(image, ((curve * (1 - haze) + haze / 2) * 255).clip(0, 255).astype(np.uint8))
    if rng.random() < 0.2:  # simulates a recorder's sharpening filter
        amount = rng.uniform(0.3, 2.0)
        image = cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (5, 5), 0), -amount, 0)
    return image


def _apply_degradations(image: np.ndarray, resolution: float, rng: RandomGenerator) -> np.ndarray:
    if rng.random() < 0.3:
        sigma_x, sigma_y = (rng.uniform(0.008, 0.05) * resolution * rng.uniform(0.7, 1.3, 2)).tolist()
        image = cv2.GaussianBlur(image, (0, 0), sigma_x, sigmaY=sigma_y)
    if rng.random() < 0.22:
        image = _add_projector_dots(image, rng)
    if rng.random() < 0.33:
        image = darken_image(image, rng, rng.uniform(0.17, 0.6), rng.uniform(2, 9))
    else:
        image = darken_image(image, rng, 1.0, rng.uniform(0, 6))
    if rng.random() < 0.33:
        quality = int(math.exp(rng.uniform(math.log(6), math.log(60))))
        encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        image = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
    return image


def _add_projector_dots(image: np.ndarray, rng: RandomGenerator) -> np.ndarray:
    """Add the bright dots of a depth camera's projector, at random positions or on a grid."""
    dots: np.ndarray = np.zeros(image.shape, np.float32)
    spacing_px = int(rng.integers(4, 14))
    if rng.random() < 0.25:
        dots[rng.integers(spacing_px) :: spacing_px, rng.integers(spacing_px) :: spacing_px] = 1
    else:
        dots.flat[rng.integers(dots.size, size=dots.size // spacing_px**2)] = 1
    if (random_value := rng.random()) < 0.3:
        dots = cv2.dilate(
            dots, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3) if spacing_px > 5 else (2, 2))
        )
    elif random_value < 0.85:
        sigma = rng.uniform(0.5, min(1.4, spacing_px / 5))
        dots = cv2.GaussianBlur(dots, (0, 0), sigma) * np.float32(2 * math.pi * sigma**2)
    if rng.random() < 0.4:  # dark surfaces reflect less of the projected light
        dots *= image / np.float32(cv2.mean(image)[0] + 1)
    return cv2.addWeighted(image, rng.uniform(0.5, 1), dots, rng.uniform(25, 200), 0, dtype=cv2.CV_8U)
