"""The duration of each blink, interpolated between frames."""

import math

from litefat_ros.policy import thresholds


class BlinkTimer:
    """Time a blink from BLINK_START_LEVEL of the baseline opening down, to BLINK_END_LEVEL on the way up.

    Unlike `BlinkDetector`, it compares with a slow reference, so that it times slow blinks in full.
    """

    def __init__(self) -> None:
        self.baseline_opening = math.nan  # a running median
        self._observed_s = 0.0
        self._level = self._min_level = self._start_time_s = math.nan

    def update(self, now_s: float, step_s: float, opening: float) -> float:
        """Return the duration of a blink that ends in this frame, or 0. `opening` is NaN if unknown."""
        if not opening >= 0:
            self._level = self._start_time_s = math.nan
            return 0.0
        self._update_baseline_opening(step_s, opening)
        previous_level, level = self._level, opening / self.baseline_opening
        self._level = level
        if level < thresholds.BLINK_START_LEVEL <= previous_level:
            fraction = (thresholds.BLINK_START_LEVEL - level) / (previous_level - level)
            self._start_time_s, self._min_level = now_s - fraction * step_s, level
        if math.isnan(self._start_time_s):
            return 0.0
        self._min_level = min(self._min_level, level)
        if self._min_level >= thresholds.BLINK_ONSET_RATIO or level <= thresholds.BLINK_END_LEVEL:
            return 0.0
        end_time_s = now_s - step_s * (level - thresholds.BLINK_END_LEVEL) / (level - previous_level)
        duration_s, self._start_time_s = end_time_s - self._start_time_s, math.nan
        return duration_s

    def _update_baseline_opening(self, step_s: float, opening: float) -> None:
        if not self.baseline_opening > 0:
            self.baseline_opening = opening or math.nan
        self._observed_s += step_s
        rate_per_s = max(1 / (1 + 2 * self._observed_s), thresholds.BASELINE_OPENING_RATE)
        self.baseline_opening *= math.exp(math.copysign(rate_per_s * step_s, opening - self.baseline_opening))
