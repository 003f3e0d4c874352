"""The sampling weight of each type of example, and the augmentation that precedes the camera simulation."""

import math
from dataclasses import replace

import numpy as np

from litefat_ros.training.eyes import synthetic_occlusion
from litefat_ros.training.eyes.examples import (
    LABEL_CLOSED,
    LABEL_LOWERED,
    LABEL_NOT_CLOSED,
    LABEL_OCCLUDED,
    LABEL_OPEN,
    LABEL_VISIBLE,
    PatchExample,
    StateLabel,
)

SamplingWeights = dict[tuple[str, StateLabel], float]  # keyed by sample type and label

EYE_SAMPLING_WEIGHTS: SamplingWeights = {
    ("infrared", LABEL_OPEN): 0.17,
    ("infrared", LABEL_NOT_CLOSED): 0.03,
    ("infrared", LABEL_CLOSED): 0.085,
    ("infrared", LABEL_LOWERED): 0.04,
    ("infrared", LABEL_OCCLUDED): 0.005,
    ("still", LABEL_OPEN): 0.26,
    ("still", LABEL_NOT_CLOSED): 0.015,
    ("still", LABEL_CLOSED): 0.195,
    ("still", LABEL_VISIBLE): 0.01,
    ("still", LABEL_OCCLUDED): 0.04,
    ("video", LABEL_OPEN): 0.06,
    ("video", LABEL_NOT_CLOSED): 0.035,
    ("video", LABEL_CLOSED): 0.045,
    ("video", LABEL_VISIBLE): 0.01,
}
MOUTH_SAMPLING_WEIGHTS: SamplingWeights = {
    ("infrared", LABEL_OPEN): 0.2,
    ("infrared", LABEL_OCCLUDED): 0.11,
    ("still", LABEL_OPEN): 0.24,
    ("no-yawn", LABEL_OPEN): 0.14,
    ("yawn", LABEL_OPEN): 0.3,
    ("video", LABEL_OPEN): 0.15,
    ("video", LABEL_OCCLUDED): 0.005,
}
# For a user's recordings: about the corpus's total weight of each label.
USER_EYE_SAMPLING_WEIGHTS: SamplingWeights = {
    ("video", LABEL_OPEN): 0.49,
    ("video", LABEL_NOT_CLOSED): 0.08,
    ("video", LABEL_CLOSED): 0.325,
    ("video", LABEL_LOWERED): 0.04,
    ("video", LABEL_VISIBLE): 0.02,
}
USER_MOUTH_SAMPLING_WEIGHTS: SamplingWeights = {("video", LABEL_OPEN): 1.0}
MIN_WARP_ASPECT_RATIO = 0.24  # the eyelids are warped only on an eye that is at least this open


def augment_eye(example: PatchExample, donor: PatchExample, rng: np.random.Generator) -> PatchExample:
    """Randomly blend the eye into the face of `donor`, and add glasses, a shadow or an occlusion."""
    if (
        example.label == LABEL_OPEN
        and example.eye_aspect_ratio >= MIN_WARP_ASPECT_RATIO
        and rng.random() < 0.3
    ):
        example = _augment_eyelids(example, rng)
    patch, background, label = (
        example.patch.astype(np.float32),
        donor.background.astype(np.float32),
        example.label,
    )
    if label == LABEL_OCCLUDED:
        patch = patch[:, ::-1].copy() if rng.random() < 0.3 else patch
    else:
        if donor.label != LABEL_OCCLUDED and rng.random() < 0.25:
            patch = synthetic_occlusion.transplant_eye(patch, donor.patch.astype(np.float32), rng)
        if (random_value := rng.random()) < 0.06:
            patch, label = synthetic_occlusion.add_sunglasses(patch, background, rng), LABEL_OCCLUDED
        elif random_value < 0.1:
            patch, label = synthetic_occlusion.add_eye_occluder(patch, background, rng), LABEL_OCCLUDED
        elif random_value < 0.12:
            patch, label = background, LABEL_OCCLUDED
        elif random_value < 0.35:
            patch = synthetic_occlusion.add_clear_glasses(patch, background, rng)
    if rng.random() < 0.1:
        patch = synthetic_occlusion.add_face_mask(patch, background, rng.uniform(0.11, 0.3), rng)
    if rng.random() < 0.25:
        patch = synthetic_occlusion.add_shadow(patch, rng)
    return replace(example, patch=patch, label=label)


def _augment_eyelids(example: PatchExample, rng: np.random.Generator) -> PatchExample:
    """Warp a wide-open eye to squint, look down or close. The corpus has few of the first two."""
    if (random_value := rng.random()) < 0.43:
        label, opening_fraction, lower_eyelid_shift = (
            LABEL_OPEN,
            rng.uniform(0.35, 0.75),
            rng.uniform(-0.25, -0.05),
        )
    elif random_value < 0.8:
        label, opening_fraction, lower_eyelid_shift = (
            LABEL_LOWERED,
            rng.uniform(0.3, 0.55),
            rng.uniform(0.15, 0.4),
        )
    else:
        label, opening_fraction, lower_eyelid_shift = LABEL_CLOSED, 0.0, rng.uniform(0.0, 0.25)
    patch = synthetic_occlusion.move_eyelids(
        example.patch, example.eye_aspect_ratio, opening_fraction, lower_eyelid_shift
    )
    gaze = example.gaze if label == LABEL_OPEN else (math.nan, math.nan)
    return replace(
        example,
        patch=patch,
        label=label,
        eye_aspect_ratio=example.eye_aspect_ratio * opening_fraction,
        gaze=gaze,
    )


def _sample_occluder_texture(donor: PatchExample, rng: np.random.Generator) -> np.ndarray:
    """Return an image that shows no mouth."""
    if donor.label == LABEL_OCCLUDED:
        return donor.patch.astype(np.float32)
    return (
        synthetic_occlusion.generate_clutter(rng)
        if rng.random() < 0.55
        else donor.background.astype(np.float32)
    )


def augment_mouth(example: PatchExample, donor: PatchExample, rng: np.random.Generator) -> PatchExample:
    """Randomly add a mask, a hand or another object, either occluding the mouth or next to it."""
    patch, background, label = (
        example.patch.astype(np.float32),
        donor.background.astype(np.float32),
        example.label,
    )
    patch = patch[:, ::-1].copy() if rng.random() < 0.5 else patch
    if (random_value := rng.random()) < 0.13:
        patch, label = (
            synthetic_occlusion.add_face_mask(patch, background, rng.uniform(-0.4, -0.1), rng),
            LABEL_OCCLUDED,
        )
    elif random_value < 0.2:
        patch, label = synthetic_occlusion.add_fingers(patch, background, rng), LABEL_OCCLUDED
    elif random_value < 0.36:
        patch, label = (
            synthetic_occlusion.add_held_object(patch, _sample_occluder_texture(donor, rng), 0.0, rng),
            LABEL_OCCLUDED,
        )
    elif random_value < 0.44:
        patch = synthetic_occlusion.add_face_mask(patch, background, rng.uniform(0.17, 0.3), rng)
    elif random_value < 0.54:
        patch = synthetic_occlusion.add_held_object(
            patch, _sample_occluder_texture(donor, rng), rng.uniform(0.14, 0.3), rng
        )
    if rng.random() < 0.2:
        patch = synthetic_occlusion.add_shadow(patch, rng)
    return replace(example, patch=patch, label=label)
