"""Image degradations that simulate cabin cameras: grey, dark, noisy, low-resolution or mirrored."""

from collections.abc import Callable
from functools import cache, partial

import cv2
import numpy as np

from litefat_ros.camera.image import to_bgr, to_grey

DegradationFunction = Callable[[np.ndarray, np.random.Generator], np.ndarray]


@cache
def _get_noise_pool() -> np.ndarray:
    return np.random.default_rng(0).standard_normal(1 << 22, np.float32)


def darken_image(image: np.ndarray, rng: np.random.Generator, gain: float, sigma: float) -> np.ndarray:
    noise_pool = _get_noise_pool()[rng.integers(1 << 21) :]
    noise = noise_pool[: image.size] if image.size <= len(noise_pool) else np.resize(noise_pool, image.size)
    return cv2.addWeighted(image, gain, noise.reshape(image.shape), sigma, 0, dtype=cv2.CV_8U)


def _downscale_image(image: np.ndarray, _: np.random.Generator) -> np.ndarray:
    factor = min(320 / max(image.shape[:2]), 0.65)
    return cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


DEGRADATIONS: dict[str, DegradationFunction] = {
    "clean": lambda image, _: image,
    "grey": lambda image, _: to_grey(image),
    "mirrored": lambda image, _: cv2.flip(image, 1),
    "small": _downscale_image,
    "dark": partial(darken_image, gain=0.3, sigma=6.0),
    "darker": partial(darken_image, gain=0.2, sigma=8.0),
}


def has_noise(condition: str) -> bool:
    return not {"dark", "darker"}.isdisjoint(condition.split("+"))


def degrade_image(image: np.ndarray, condition: str, rng: np.random.Generator) -> np.ndarray:
    """Apply `condition`, which is keys of `DEGRADATIONS` joined by "+", and return a BGR image."""
    for step in condition.split("+"):
        image = DEGRADATIONS[step](image, rng)
    return to_bgr(image)
