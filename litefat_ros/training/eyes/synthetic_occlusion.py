"""Synthetic eyelids, glasses, shadows and occluders, drawn on a float patch centred on the eye or mouth.

Lengths are in inter-ocular distances.
"""

import cv2
import numpy as np

from litefat_ros.training.eyes.face_frames import EXAMPLE_PIXELS_PER_UNIT, EXAMPLE_SIZE

RandomGenerator = np.random.Generator

EYE_WIDTH = 0.31
UPPER_OPENING_FRACTION = 0.68  # the fraction of the eye opening that is above the eye corners
EYELASH_HEIGHT, EYELID_HEIGHT = 0.015, 0.07

_X, _Y = np.meshgrid(
    *((np.arange(side, dtype=np.float32) - (side - 1) / 2) / EXAMPLE_PIXELS_PER_UNIT for side in EXAMPLE_SIZE)
)


def _compute_soft_mask(distance: np.ndarray, softness: float) -> np.ndarray:
    """Return 1 where `distance` is negative and 0 where positive, with a ramp of width `softness`."""
    return (0.5 - distance / softness).clip(0, 1)


def _compute_ellipse_distance(
    x: float, y: float | np.ndarray, radius_x: float, radius_y: float, squareness: float = 0.0
) -> np.ndarray:
    """Return the approximate signed distance to an ellipse, or to a rectangle as `squareness` nears 1."""
    u, v = np.abs(_X[:1] - x) / radius_x, np.abs(_Y[:, :1] - y) / radius_y
    return (np.sqrt(u * u + v * v) * (1 - squareness) + np.maximum(u, v) * squareness - 1) * min(
        radius_x, radius_y
    )


def _blend_overlay(patch: np.ndarray, overlay: np.ndarray | float, opacity: np.ndarray) -> np.ndarray:
    return patch + (overlay - patch) * opacity


def _sample_lens_distance(rng: RandomGenerator, max_centre_y: float) -> np.ndarray:
    x, y = rng.uniform(-0.06, 0.06), rng.uniform(-0.04, max_centre_y)
    return _compute_ellipse_distance(
        x, y, rng.uniform(0.24, 0.36), rng.uniform(0.13, 0.27), rng.uniform(0, 0.8)
    )


def _add_rim(patch: np.ndarray, lens_distance: np.ndarray, rng: RandomGenerator) -> np.ndarray:
    grey_level = rng.uniform(0, 60) if rng.random() < 0.75 else rng.uniform(60, 255)
    return _blend_overlay(
        patch,
        grey_level,
        _compute_soft_mask(np.abs(lens_distance) - rng.uniform(0.002, 0.025), 0.02) * rng.uniform(0.5, 1),
    )


def _add_glints(patch: np.ndarray, rng: RandomGenerator) -> np.ndarray:
    for _ in range(rng.integers(3)):
        glint = _compute_ellipse_distance(
            rng.uniform(-0.25, 0.25), rng.uniform(-0.17, 0.17), *rng.uniform(0.012, 0.05, 2).tolist()
        )
        patch = _blend_overlay(patch, 255.0, _compute_soft_mask(glint, 0.02) * rng.uniform(0.2, 1))
    return patch


def _sample_texture(background: np.ndarray, rng: RandomGenerator) -> np.ndarray:
    """Return `background`, randomly flipped and normalised to a mean of about 1."""
    return cv2.flip(background, int(rng.integers(-1, 2))) / np.float32(cv2.mean(background)[0] + 1)


def add_clear_glasses(patch: np.ndarray, background: np.ndarray, rng: RandomGenerator) -> np.ndarray:
    lens_distance = _sample_lens_distance(rng, max_centre_y=0.2)  # seen from above, the rim crosses the eye
    reflection = _sample_texture(background, rng) * (cv2.mean(patch)[0] * rng.uniform(0.3, 1.5))
    return _add_glints(
        _add_rim(
            _blend_overlay(patch, reflection, _compute_soft_mask(lens_distance, 0.02) * rng.uniform(0, 0.4)),
            lens_distance,
            rng,
        ),
        rng,
    )


def add_face_mask(patch: np.ndarray, background: np.ndarray, top: float, rng: RandomGenerator) -> np.ndarray:
    grey_level = rng.uniform(0, 30) if rng.random() < 0.55 else rng.uniform(0, 255)
    cloth = grey_level * (1 + rng.uniform(0, 0.5) * (_sample_texture(background, rng) - 1))
    edge = top - rng.uniform(-0.15, 0.3) * _X + rng.uniform(0, 0.3) * np.abs(_X) - _Y
    return _blend_overlay(
        patch, cloth, _compute_soft_mask(np.maximum(edge, np.abs(_X) - rng.uniform(0.27, 0.7)), 0.02)
    )


def add_fingers(patch: np.ndarray, background: np.ndarray, rng: RandomGenerator) -> np.ndarray:
    """Draw a hand over the centre, with creases between the fingers."""
    angle, thickness = rng.uniform(0, np.pi), rng.uniform(0.08, 0.14)
    position = _X * float(np.cos(angle)) + _Y * float(np.sin(angle)) + rng.random()
    creases = 1 - rng.uniform(0.1, 0.7) * np.cos(position * (np.pi / thickness)) ** 8
    skin = (
        cv2.mean(patch)[0]
        * rng.uniform(0.8, 1.5)
        * (1 + rng.uniform(0, 0.5) * (_sample_texture(background, rng) - 1))
    )
    x, y = rng.uniform(-0.08, 0.08), rng.uniform(0, 0.1)
    outline = _compute_ellipse_distance(x, y, rng.uniform(0.27, 0.5), rng.uniform(0.2, 0.35), rng.random())
    return _blend_overlay(patch, skin * creases, _compute_soft_mask(outline, 0.03))


def generate_clutter(rng: RandomGenerator) -> np.ndarray:
    """Return overlapping rounded bars with dark edges, resembling knuckles, a wrapper or a phone case."""
    image = np.full(EXAMPLE_SIZE[::-1], 128, np.uint8)
    thickness, level_range = rng.uniform(3, 14), rng.uniform(10, 120)
    mean_angle, angle_std = rng.uniform(0, np.pi), rng.uniform(0.1, 1.5)
    for _ in range(round(300 / thickness)):
        angle, start = rng.normal(mean_angle, angle_std), rng.uniform(0, EXAMPLE_SIZE)
        end = start + np.array([np.cos(angle), np.sin(angle)]) * thickness * rng.uniform(0, 4)
        endpoints, grey_level = (
            np.rint([start, end]).astype(int).tolist(),
            128 + rng.uniform(-level_range, level_range),
        )
        for width, level in ((thickness + 2, grey_level * rng.uniform(0.2, 1)), (thickness, grey_level)):
            cv2.line(image, endpoints[0], endpoints[1], [level], round(width))
    return cv2.GaussianBlur(image.astype(np.float32), (0, 0), rng.uniform(0.5, 1.5))


def add_held_object(
    patch: np.ndarray, image: np.ndarray, clearance: float, rng: RandomGenerator
) -> np.ndarray:
    """Draw an object textured with `image`, at `clearance` from the centre, or over it if that is 0."""
    rotation = cv2.getRotationMatrix2D(
        np.divide(EXAMPLE_SIZE, 2).tolist(), rng.uniform(0, 360), rng.uniform(0.6, 1.5)
    )
    occluder = cv2.warpAffine(image, rotation, EXAMPLE_SIZE, borderMode=cv2.BORDER_REFLECT)
    occluder = (
        cv2.mean(patch)[0] * rng.uniform(0.5, 1.4) * _sample_texture(occluder, rng) ** rng.uniform(0.6, 2.5)
    )
    angle, radius = rng.uniform(0, 2 * np.pi), rng.uniform(0.25, 0.7)
    distance = radius + clearance if clearance else rng.uniform(0, radius - 0.2)
    outline = _compute_ellipse_distance(
        distance * np.cos(angle).item(), distance * np.sin(angle).item(), radius, radius
    )
    shaded = patch * (1 - rng.uniform(0, 0.6) * _compute_soft_mask(outline, 0.08))
    return _blend_overlay(shaded, occluder, _compute_soft_mask(outline, 0.02))


def add_shadow(patch: np.ndarray, rng: RandomGenerator) -> np.ndarray:
    """Draw the near-horizontal shadow of a cap's peak, or the shadow of a pillar at any angle."""
    angle = rng.normal(0, 0.15) if rng.random() < 0.6 else rng.uniform(0, 2 * np.pi)
    depth = _X * float(np.sin(angle)) + _Y * float(np.cos(angle)) - rng.uniform(-0.2, 0.35)
    return patch * (1 - rng.uniform(0.3, 0.8) * _compute_soft_mask(depth, rng.uniform(0.02, 0.5)))


def transplant_eye(patch: np.ndarray, host_patch: np.ndarray, rng: RandomGenerator) -> np.ndarray:
    """Blend the eye into `host_patch`, so that neither the dataset nor real glasses predict its state."""
    ring_mask = (np.abs(_compute_ellipse_distance(0, 0, 0.22, 0.13)) < 0.03).view(np.uint8)
    gain = (cv2.mean(host_patch, ring_mask)[0] + 1) / (cv2.mean(patch, ring_mask)[0] + 1)
    return _blend_overlay(
        host_patch,
        patch * gain,
        _compute_soft_mask(
            _compute_ellipse_distance(0, 0, rng.uniform(0.22, 0.27), rng.uniform(0.12, 0.16)), 0.07
        ),
    )


def move_eyelids(
    patch: np.ndarray, eye_aspect_ratio: float, opening_fraction: float, lower_eyelid_shift: float
) -> np.ndarray:
    """Narrow an open eye to `opening_fraction` of its `eye_aspect_ratio`.

    The lower eyelid moves down by `lower_eyelid_shift` times the original opening; negative is up.
    """
    height = eye_aspect_ratio * EYE_WIDTH * (1 - (_X[:1] / (0.58 * EYE_WIDTH)) ** 2).clip(0) + 1e-4
    upper, lower = -UPPER_OPENING_FRACTION * height, (1 - UPPER_OPENING_FRACTION) * height
    new_lower = lower + lower_eyelid_shift * height
    new_upper = new_lower - opening_fraction * height
    # Skin stretches from the brow to the lashes and from the lower eyelid to the cheek; the eyeball does not.
    above = (_Y - new_upper + EYELASH_HEIGHT).clip(max=0)
    skin_above = _Y - (new_upper - upper) * (1 + above / (EYELID_HEIGHT + new_upper - upper)).clip(0)
    skin_below = _Y - (new_lower - lower) * (1 - (_Y - new_lower) / EYELID_HEIGHT).clip(0, 1)
    source_y = np.where(
        new_upper > _Y, skin_above, np.where(new_lower < _Y, skin_below, _Y - new_lower + lower * 0.6)
    )
    rows, columns = (
        (part * EXAMPLE_PIXELS_PER_UNIT + (side - 1) / 2).astype(np.float32)
        for part, side in ((source_y, EXAMPLE_SIZE[1]), (_X, EXAMPLE_SIZE[0]))
    )
    return cv2.remap(patch, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def add_sunglasses(patch: np.ndarray, background: np.ndarray, rng: RandomGenerator) -> np.ndarray:
    lens_distance, skin = _sample_lens_distance(rng, max_centre_y=0.06), cv2.mean(patch)[0]
    tint = skin * (rng.uniform(0, 0.35) if rng.random() < 0.8 else rng.uniform(0.35, 1.3))
    reflectivity = rng.uniform(0, 1)
    glass = (
        tint
        * (1 - reflectivity + reflectivity * _sample_texture(background, rng))
        * (1 + rng.uniform(-1, 2) * _Y)
    )
    for _ in range(rng.integers(6) if rng.random() < 0.6 else 0):  # reflections of windows and the road
        x, y = rng.uniform(-0.25, 0.25), rng.uniform(-0.18, 0.18)
        window = _compute_ellipse_distance(
            x, y + rng.normal(0, 0.3) * _X, rng.uniform(0.02, 0.2), rng.uniform(0.008, 0.08), rng.random()
        )
        glass = _blend_overlay(
            glass, skin * rng.uniform(0, 1.5), _compute_soft_mask(window, rng.uniform(0.01, 0.05))
        )
    return _add_glints(
        _add_rim(_blend_overlay(patch, glass, _compute_soft_mask(lens_distance, 0.02)), lens_distance, rng),
        rng,
    )


def add_eye_occluder(patch: np.ndarray, background: np.ndarray, rng: RandomGenerator) -> np.ndarray:
    """Occlude the whole eye with a uniform patch, glare, or a texture like skin or hair."""
    skin, random_value = cv2.mean(patch)[0], rng.random()
    overlay: np.ndarray | float
    if random_value < 0.4:
        overlay = _sample_texture(background, rng) * (skin * rng.uniform(0.3, 1.4))
    else:
        overlay = (rng.uniform(0, 30), rng.uniform(220, 255), skin * rng.uniform(0.3, 1.6))[rng.integers(3)]
    x, y = rng.uniform(-0.04, 0.04, 2).tolist()
    outline = _compute_ellipse_distance(x, y, rng.uniform(0.2, 0.5), rng.uniform(0.13, 0.35), rng.random())
    return _blend_overlay(patch, overlay, _compute_soft_mask(outline, rng.uniform(0.01, 0.06)))
