"""LiteFat's output over one recording: the input of every activity metric."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from litefat_ros.datasets.dataset import find_runs
from litefat_ros.evaluation.matching import get_increment_times
from litefat_ros.perception.activity.hysteresis import ActivityHysteresisFilter
from litefat_ros.state import Activity, DriverState


@dataclass(frozen=True)
class ActivityTimeline:
    """The class probabilities and the selected class at each timestamp."""

    times_s: np.ndarray  # (T,)
    probabilities: np.ndarray  # (T, 3), NaN without a face
    activity: np.ndarray  # (T,)
    yawn_times_s: list[float]  # the increments of `yawn_count`; without a policy, the onsets of the class

    @classmethod
    def from_states(cls, states: Sequence[DriverState]) -> "ActivityTimeline":
        return cls(
            np.array([state.stamp_s for state in states]),
            np.array([(state.p_normal, state.p_talking, state.p_yawning) for state in states]),
            np.array([state.activity for state in states]),
            get_increment_times(states, "yawn_count"),
        )

    @classmethod
    def from_probabilities(
        cls, times_s: np.ndarray, probabilities: np.ndarray, period_s: float
    ) -> "ActivityTimeline":
        hysteresis_filter = ActivityHysteresisFilter(period_s)
        activity = np.array([hysteresis_filter.update(row) for row in probabilities.tolist()])
        return cls.from_activity(times_s, probabilities, activity)

    @classmethod
    def from_activity(
        cls, times_s: np.ndarray, probabilities: np.ndarray, activity: np.ndarray
    ) -> "ActivityTimeline":
        onset_indices = [start for start, _ in find_runs(activity) if activity[start] == Activity.YAWNING]
        return cls(times_s, probabilities, activity, times_s[onset_indices].tolist())

    def get_intervals(self, activity: Activity) -> list[tuple[float, float]]:
        """Return the first and the last timestamp of each run of `activity`."""
        return [
            (float(self.times_s[start]), float(self.times_s[end - 1]))
            for start, end in find_runs(self.activity)
            if self.activity[start] == activity
        ]
