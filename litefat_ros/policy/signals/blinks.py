"""Blink detection from the eyelid aperture."""

import math

from litefat_ros.filters import apply_low_pass
from litefat_ros.policy import thresholds


class BlinkDetector:
    """Count short decreases relative to a running baseline. A fixed threshold would miss partial blinks."""

    def __init__(self) -> None:
        self._blink_count = 0
        self._baseline = self._min_aperture = math.nan
        self._start_time_s: float | None = None

    def update(self, now_s: float, step_s: float, aperture: float, max_duration_s: float) -> int:
        """Return the total blink count. `aperture` is `EyelidState.aperture`, and may be NaN."""
        if math.isnan(aperture):
            self._baseline, self._start_time_s = math.nan, None
        elif math.isnan(self._baseline):
            self._baseline = aperture
        elif self._start_time_s is not None:
            self._min_aperture = min(self._min_aperture, aperture)
            if now_s - self._start_time_s > max_duration_s + step_s:
                self._baseline, self._start_time_s = aperture, None
            elif aperture > self._min_aperture + thresholds.BLINK_REOPEN_FRACTION * (
                self._baseline - self._min_aperture
            ):
                self._blink_count, self._baseline, self._start_time_s = self._blink_count + 1, aperture, None
        elif (
            aperture < thresholds.BLINK_ONSET_RATIO * self._baseline
            and self._baseline > thresholds.MIN_BLINK_BASELINE
        ):
            self._start_time_s, self._min_aperture = now_s, aperture
        else:
            time_constant_s = (
                thresholds.BLINK_TIME_CONSTANT_S
                if aperture < self._baseline
                else thresholds.BLINK_TIME_CONSTANT_S / 6
            )
            self._baseline = apply_low_pass(self._baseline, aperture, step_s, time_constant_s)
        return self._blink_count
