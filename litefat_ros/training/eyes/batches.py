"""Batches of augmented examples, weighted so that no person, sample type or state dominates."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from litefat_ros.datasets.dataset import Sample
from litefat_ros.errors import DataError
from litefat_ros.perception.eyes.patches import PATCH_SIZE, standardise_patch
from litefat_ros.perception.models.eye_model_file import EYE_ASPECT_RATIO, OCCLUDED, OUTPUT_COUNT, STATES
from litefat_ros.training.eyes.augmentation import SamplingWeights
from litefat_ros.training.eyes.camera_augmentation import simulate_camera
from litefat_ros.training.eyes.examples import (
    LABEL_OCCLUDED,
    LABEL_OPEN,
    PatchExample,
    StateLabel,
)

AugmentationFunction = Callable[[PatchExample, PatchExample, np.random.Generator], PatchExample]

DEGRADATION_PROBABILITY = 0.6


class PatchBatch(NamedTuple):
    """Network inputs and their targets."""

    crops: np.ndarray  # (B, height, width, 1)
    allowed_states: np.ndarray  # (B, states): whether each state counts as correct
    regression_targets: np.ndarray  # (B, regression outputs); NaN where unknown


def _get_sample_type(sample: Sample, sampling_weights: SamplingWeights) -> str:
    """Return the directory name of `sample` if `sampling_weights` lists it, else "still" or "video"."""
    directory_name = sample.path.parent.name
    return (
        directory_name
        if any(sample_type == directory_name for sample_type, _ in sampling_weights)
        else "still"
        if sample.is_still
        else "video"
    )


class PatchBatchSampler:
    """Within a sample type and label, weight each person by the square root of their example count."""

    def __init__(
        self,
        examples: dict[Sample, list[PatchExample]],
        sampling_weights: SamplingWeights,
        augment_example: AugmentationFunction,
        seed: int,
    ) -> None:
        groups: dict[tuple[str, StateLabel], dict[str, list[PatchExample]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for sample, sample_examples in examples.items():
            for example in sample_examples:
                groups[_get_sample_type(sample, sampling_weights), example.label][sample.person].append(
                    example
                )
        if not any(label == LABEL_OPEN for _, label in groups):
            raise DataError("no face with open eyes was detected in the training data")
        self._examples: list[PatchExample] = []
        weights: list[float] = []
        for key, examples_by_person in groups.items():
            normaliser = sum(
                math.sqrt(len(person_examples)) for person_examples in examples_by_person.values()
            )
            for person_examples in examples_by_person.values():
                self._examples += person_examples
                weights += [
                    sampling_weights.get(key, 0.0) / normaliser / math.sqrt(len(person_examples))
                ] * len(person_examples)
        self._cumulative_weights = np.cumsum(weights)
        self._augment_example = augment_example
        self._rng = np.random.default_rng(seed)

    def sample_batch(self, batch_size: int) -> PatchBatch:
        batch = PatchBatch(
            np.empty((batch_size, PATCH_SIZE[1], PATCH_SIZE[0], 1), np.float32),
            np.zeros((batch_size, len(STATES)), bool),
            np.full((batch_size, OUTPUT_COUNT - EYE_ASPECT_RATIO), np.nan, np.float32),
        )
        index_pairs = np.searchsorted(
            self._cumulative_weights, self._rng.uniform(0, self._cumulative_weights[-1], (batch_size, 2))
        )
        for row, (index, donor_index) in enumerate(index_pairs.tolist()):
            example = self._augment_example(self._examples[index], self._examples[donor_index], self._rng)
            captured = simulate_camera(
                example.patch, self._rng, is_degraded=self._rng.random() < DEGRADATION_PROBABILITY
            )
            batch.crops[row, :, :, 0] = standardise_patch(captured.crop)
            batch.allowed_states[row, list(example.label)] = True
            batch.allowed_states[row, OCCLUDED] |= example.may_be_occluded
            if example.label != LABEL_OCCLUDED:
                batch.regression_targets[row] = (
                    example.eye_aspect_ratio * captured.vertical_scale,
                    *example.gaze,
                    *captured.offset,
                )
        return batch
