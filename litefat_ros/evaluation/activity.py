"""Activity metrics per clip and per yawn event, with confidence intervals bootstrapped over people."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from litefat_ros.datasets.dataset import ANY_CLASS, LABELS, YAWNING, Clip, Sample
from litefat_ros.evaluation.matching import match_events
from litefat_ros.evaluation.timeline import ActivityTimeline
from litefat_ros.perception.models.activity_options import CLASSES

METRIC_NAMES = "accuracy", "precision", "recall", "f1", "auc"
BINARY_CLASSES = "not yawning", "yawning"
BOOTSTRAP_RESAMPLE_COUNT = 200

TimelinesBySample = Mapping[Sample, ActivityTimeline]


@dataclass(frozen=True)
class ClipPredictions:
    """The true class and the predicted probabilities of each clip."""

    classes: tuple[str, ...]
    true_labels: np.ndarray  # (clips,)
    probabilities: np.ndarray  # (clips, classes)
    person_ids: np.ndarray  # (clips,)

    @classmethod
    def from_timelines(
        cls, clips: list[Clip], timelines: TimelinesBySample, binary: bool
    ) -> "ClipPredictions":
        """Collect the predictions. Unless `binary` is set, skip the clips labelled only as not yawning."""
        labels = list(LABELS.values())
        clips = [clip for clip in clips if binary or clip.segment.label in labels]
        rows = np.reshape(
            [compute_clip_probabilities(clip, timelines[clip.sample]) for clip in clips], (-1, 3)
        )
        person_ids = np.array([clip.sample.person for clip in clips])
        if binary:
            true_labels = np.array([clip.segment.label == YAWNING for clip in clips], int)
            return cls(BINARY_CLASSES, true_labels, np.c_[1 - rows[:, 2], rows[:, 2]], person_ids)
        true_labels = np.array([labels.index(clip.segment.label) for clip in clips], int)
        return cls(CLASSES, true_labels, rows, person_ids)

    @property
    def predicted_labels(self) -> np.ndarray:
        return self.probabilities.argmax(axis=1)

    def compute_metrics(self, weights: np.ndarray | None = None) -> dict[str, float]:
        """Return the metrics of the yawning class if binary, or the macro average of the classes present."""
        true_labels = self.true_labels
        present_labels = np.unique(true_labels if weights is None else true_labels[weights > 0]).tolist()
        scored_labels = [1] if len(self.classes) == 2 else present_labels
        weights = np.ones(len(true_labels)) if weights is None else weights
        precision = recall = f1 = auc = accuracy = np.nan
        if set(scored_labels) & set(present_labels):
            matrix = self._compute_confusion_matrix(weights)
            true_positives, predicted_counts, true_counts = (
                counts[scored_labels]
                for counts in (matrix.diagonal(), matrix.sum(axis=0), matrix.sum(axis=1))
            )
            precision = (true_positives / predicted_counts.clip(min=1)).mean()
            recall = (true_positives / true_counts).mean()
            f1 = (2 * true_positives / (predicted_counts + true_counts)).mean()
        if len(present_labels) > 1:
            auc = fmean(
                [
                    _compute_auc(true_labels == label, self.probabilities[:, label], weights)
                    for label in scored_labels
                ]
            )
        if present_labels:
            accuracy = np.average(true_labels == self.predicted_labels, weights=weights)
        return dict(zip(METRIC_NAMES, map(float, (accuracy, precision, recall, f1, auc)), strict=True))

    def compute_confidence_intervals(self) -> dict[str, list[float]] | None:
        """Return 95% intervals. People are resampled, because one person's clips are not independent."""
        unique_ids, person_indices = np.unique(self.person_ids, return_inverse=True)
        person_count = len(unique_ids)
        if person_count < 2:
            return None
        draws = np.random.default_rng(0).multinomial(
            person_count, [1 / person_count] * person_count, BOOTSTRAP_RESAMPLE_COUNT
        )
        metrics = np.array([list(self.compute_metrics(counts[person_indices]).values()) for counts in draws])
        return {
            name: np.percentile(column[np.isfinite(column)], [2.5, 97.5]).tolist()
            for name, column in zip(METRIC_NAMES, metrics.T, strict=True)
            if np.isfinite(column).any()
        }

    @property
    def confusion_matrix(self) -> np.ndarray:
        """Rows are true classes, and columns are predicted classes."""
        return self._compute_confusion_matrix(None)

    def _compute_confusion_matrix(self, weights: np.ndarray | None) -> np.ndarray:
        class_count = len(self.classes)
        cell_indices = self.true_labels * class_count + self.predicted_labels
        return np.bincount(cell_indices, weights, class_count**2).reshape(class_count, class_count)

    def build_report(self) -> dict[str, Any]:
        return {
            **self.compute_metrics(),
            "intervals": self.compute_confidence_intervals(),
            "classes": list(self.classes),
            "confusion": self.confusion_matrix.tolist(),
            "clips": len(self.true_labels),
            "people": len(set(self.person_ids)),
        }


def _compute_auc(is_positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> float:
    """Return the probability that a positive scores above a negative. A tie counts as 0.5."""
    ranks = np.unique(scores, return_inverse=True)[1]
    positives, negatives = (
        np.bincount(ranks, np.where(mask, weights, 0)) for mask in (is_positive, ~is_positive)
    )
    return positives @ (negatives.cumsum() - negatives / 2) / (positives.sum() * negatives.sum())


def compute_clip_probabilities(clip: Clip, timeline: ActivityTimeline) -> np.ndarray:
    """Return the mean over the second half of `clip`, because a causal model needs the first as context.

    A frame without a face counts as the normal class, so a yawn with no detected face is a false negative.
    """
    midpoint_s = (clip.segment.start_s + clip.segment.end_s) / 2
    start_index, end_index = np.searchsorted(timeline.times_s, [midpoint_s, clip.segment.end_s])
    rows = timeline.probabilities[min(start_index, max(end_index - 1, 0)) : max(end_index, 1)]
    return np.where(np.isnan(rows), [1.0, 0.0, 0.0], rows).mean(axis=0)


def score_yawn_events(clips: list[Clip], timelines: TimelinesBySample) -> dict[str, float]:
    """Score yawn detections over all labelled segments of the videos that contain `clips`."""
    yawn_count, false_alarm_count, labelled_s = 0, 0, 0.0
    delays_s: list[float] = []
    for sample in {clip.sample for clip in clips if not clip.sample.is_still}:
        events = [(segment.start_s, segment.end_s) for segment in sample.segments if segment.label == YAWNING]
        sample_delays_s, unmatched_times_s = match_events(events, timelines[sample].yawn_times_s)
        yawn_count, delays_s = yawn_count + len(events), delays_s + sample_delays_s
        false_alarm_count += int((sample.get_labels_at(np.array(unmatched_times_s)) != ANY_CLASS).sum())
        labelled_s += sum(segment.end_s - segment.start_s for segment in sample.segments)
    return {
        "yawns": yawn_count,
        "found": len(delays_s),
        "false_alarms": false_alarm_count,
        "hours": labelled_s / 3600,
        "false_alarms_per_hour": 3600 * false_alarm_count / labelled_s if labelled_s else np.nan,
        "median_delay_s": float(np.median(delays_s)) if delays_s else np.nan,
    }
