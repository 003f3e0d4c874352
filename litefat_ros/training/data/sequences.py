"""Training sequences extracted from real recordings."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from litefat_ros.datasets.dataset import (
    ANY_CLASS,
    MAX_CLIP_DURATION_S,
    NORMAL,
    TALKING,
    YAWNING,
    Clip,
    find_runs,
)
from litefat_ros.perception.models.activity_options import ModelOptions
from litefat_ros.training.data.prepare import FeaturesBySample, FeatureSequence

T = TypeVar("T")

WINDOW_DURATION_S = 6.4
# Neither the start nor the end of a class is recognisable at once, so NORMAL and the class are both
# correct for this long after each.
ONSET_TOLERANCE_S = {TALKING: 0.4, YAWNING: 0.7}
OFFSET_TOLERANCE_S = {TALKING: 0.7, YAWNING: 0.4}
YAWN_RAMP_S = 0.4  # labels of real yawns include the mouth's opening and closing


class LabeledSequence(NamedTuple):
    """Consecutive key frames, with their labels."""

    landmarks: np.ndarray  # (T, 68, 3)
    embeddings: np.ndarray  # (T, D)
    labels: np.ndarray  # (T,)


def extract_sequence(features: FeatureSequence, times_s: np.ndarray, labels: np.ndarray) -> LabeledSequence:
    indices = features.get_key_frame_indices(times_s)
    return LabeledSequence(
        features.landmarks[indices], features.embeddings[indices].astype(np.float32), labels
    )


def extract_clip_sequence(clip: Clip, features: FeatureSequence, period_s: float) -> LabeledSequence:
    """Return the paper's input: one action on the key-frame grid. Padding after its end is unlabelled."""
    times_s = clip.segment.start_s + period_s * np.arange(round(MAX_CLIP_DURATION_S / period_s))
    labels = np.where(times_s < clip.segment.end_s, clip.segment.label, ANY_CLASS)
    return extract_sequence(features, times_s.clip(max=clip.segment.end_s), labels)


def hold_landmarks(
    sequence: LabeledSequence, options: ModelOptions, rng: np.random.Generator
) -> LabeledSequence:
    """Repeat landmarks between refreshes, as the node does.

    The node runs the landmarker once per `options.landmark_period_s`, and in between if the head moves.
    """
    stride = round(options.landmark_period_s / options.period_s)
    if stride < 2:
        return sequence
    stride += choose_random(rng, [0, 0, 1])  # the landmarker runs less often while the mouth is at rest
    steps = np.arange(len(sequence.labels))
    is_refreshed = ((steps + rng.integers(stride)) % stride == 0) | (
        rng.random(len(steps)) < choose_random(rng, [0, 0, 0, 0.3, 1])
    )
    return sequence._replace(
        landmarks=sequence.landmarks[np.maximum.accumulate(np.where(is_refreshed, steps, 0))]
    )


def soften_labels(labels: np.ndarray, period_s: float, ramp_s: float = 0.0) -> np.ndarray:
    """Allow both NORMAL and the class around each start and end of a talking or yawning interval."""
    soft_labels = labels.copy()
    for start, end in find_runs(labels):
        label = int(labels[start])
        if label in ONSET_TOLERANCE_S:
            ramp_frame_count = round(ramp_s / period_s) if label == YAWNING else 0
            ambiguous_label = label | NORMAL
            soft_labels[
                start : min(end, start + ramp_frame_count + round(ONSET_TOLERANCE_S[label] / period_s))
            ] |= ambiguous_label
            soft_labels[
                max(start, end - ramp_frame_count) : end + round(OFFSET_TOLERANCE_S[label] / period_s)
            ] |= ambiguous_label
    return soft_labels


class WindowSampler:
    """Sample intervals of whole videos, with class transitions, at a random phase, speed and condition."""

    def __init__(self, clips: list[Clip], features_by_sample: FeaturesBySample, period_s: float) -> None:
        self._features_by_sample, self._period_s = features_by_sample, period_s
        segments, self._clips_by_label = defaultdict(list), defaultdict(list)
        for clip in clips:
            segments[clip.sample].append(clip.segment)
            self._clips_by_label[clip.segment.label].append(clip)
        # Under a split by clip, the held-out parts of a video must be unlabelled.
        self._labelled_samples = {
            sample: replace(sample, segments=tuple(training_segments))
            for sample, training_segments in segments.items()
        }

    def sample_sequence(self, rng: np.random.Generator) -> LabeledSequence:
        clip = choose_random(rng, choose_random(rng, list(self._clips_by_label.values())))
        features = choose_random(rng, list(self._features_by_sample[clip.sample].values()))
        offsets_s = (
            np.arange(round(WINDOW_DURATION_S / self._period_s)) * self._period_s * rng.uniform(0.85, 1.2)
        )
        times_s = offsets_s + max(
            rng.uniform(0, 0.1), rng.uniform(clip.segment.start_s - 3, clip.segment.end_s - 2)
        )
        labels = self._labelled_samples[clip.sample].get_labels_at(times_s)
        return extract_sequence(features, times_s, soften_labels(labels, self._period_s, YAWN_RAMP_S))


def choose_random(rng: np.random.Generator, items: list[T]) -> T:
    return items[rng.integers(len(items))]
