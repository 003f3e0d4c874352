"""Converts LiteFat's probabilities to a stable class. The class depends on no other input."""

from collections.abc import Sequence

from litefat_ros.filters import apply_hysteresis, apply_low_pass
from litefat_ros.perception import thresholds
from litefat_ros.state import Activity

# Activity: its index among the probabilities, and its on and off thresholds. A later entry takes precedence.
_CLASS_SPECS = {
    Activity.TALKING: (1, thresholds.TALKING_ON_PROBABILITY, thresholds.TALKING_OFF_PROBABILITY),
    Activity.YAWNING: (2, thresholds.YAWNING_ON_PROBABILITY, thresholds.YAWNING_OFF_PROBABILITY),
}


class ActivityHysteresisFilter:
    """Smooths the probabilities, and keeps a class until its probability falls to its off threshold."""

    def __init__(self, period_s: float) -> None:
        self._period_s = period_s
        self._smoothed = dict.fromkeys(_CLASS_SPECS, 0.0)
        self.activity = Activity.NORMAL

    def update(self, probabilities: Sequence[float]) -> Activity:
        """`probabilities` are those of normal, talking and yawning for one key frame."""
        previous, self.activity = self.activity, Activity.NORMAL
        for activity, (index, on_threshold, off_threshold) in _CLASS_SPECS.items():
            smoothed = self._smoothed[activity] = apply_low_pass(
                self._smoothed[activity],
                probabilities[index],
                self._period_s,
                thresholds.ACTIVITY_TIME_CONSTANT_S,
            )
            if apply_hysteresis(activity is previous, smoothed, on_threshold, off_threshold):
                self.activity = activity
        return self.activity
