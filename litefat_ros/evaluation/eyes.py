"""Score the eye state against labelled single frames."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from typing import Any

from litefat_ros.datasets.dataset import EYE_LABELS, EyeFrame
from litefat_ros.state import DriverState, Eyes

FRAME_TIME_TOLERANCE_S = 0.005  # label times are rounded

EyeConfusionCounts = Counter[tuple[str, Eyes]]  # frame counts by (label, predicted state)


def score_eyes(frames: Sequence[EyeFrame], states: Sequence[DriverState]) -> EyeConfusionCounts:
    times_s = [state.stamp_s for state in states[:-1]]
    return Counter(
        (frame.label, states[bisect_left(times_s, frame.time_s - FRAME_TIME_TOLERANCE_S)].eyes)
        for frame in frames
    )


def build_eye_report(counts: EyeConfusionCounts) -> dict[str, Any]:
    """Return, for each label, the frame count and the fractions predicted open, closed and unknown."""
    return {
        label: {
            "frames": frame_count,
            **{f"called_{eyes.label}": counts[label, eyes] / frame_count for eyes in Eyes},
        }
        for label in EYE_LABELS
        if (frame_count := sum(counts[label, eyes] for eyes in Eyes))
    }
