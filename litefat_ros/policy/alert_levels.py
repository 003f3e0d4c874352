"""Grading, latching and rate limiting of alert levels."""

import math

from litefat_ros.filters import EPSILON_S
from litefat_ros.state import Alert


def get_alert_level(
    value: float,
    notice_threshold: float,
    warning_threshold: float = math.inf,
    critical_threshold: float = math.inf,
) -> Alert:
    value += EPSILON_S
    if value >= critical_threshold:
        return Alert.CRITICAL
    if value >= warning_threshold:
        return Alert.WARNING
    return Alert.NOTICE if value >= notice_threshold else Alert.NONE


class AlertLatch:
    """Raise an alert level immediately, and lower it only over time in which the cause is measured absent."""

    def __init__(self) -> None:
        self.level = self._peak_level = Alert.NONE
        self._recovered_s = 0.0

    def update(
        self, target_level: Alert, recovery_time_s: float, recovery_s: float, restarts_recovery: bool = False
    ) -> Alert:
        """Return the level, which falls from its peak to NONE as `recovery_time_s` sums to `recovery_s`.

        `recovery_time_s` is the part of this step without the cause; infinity lowers the level to
        `target_level` immediately. `restarts_recovery` resets the sum.
        """
        if target_level >= self.level or restarts_recovery:
            self.level = self._peak_level = max(target_level, self.level)
            self._recovered_s = 0.0
        elif recovery_time_s:
            self._recovered_s += recovery_time_s
            recovered_fraction = min((self._recovered_s + EPSILON_S) / recovery_s, 1.0)
            level_decrement = int((self._peak_level - Alert.NONE) * recovered_fraction)
            self.level = Alert(max(target_level, min(self.level, self._peak_level - level_decrement)))
        return self.level


class AlertRateLimiter:
    """Limit the duration and the repetition rate of a warning that is computed over a long window."""

    def __init__(self) -> None:
        self._remaining_s = 0.0
        self._last_warning_time_s = -math.inf

    def update(
        self, now_s: float, observed_s: float, target_level: Alert, duration_s: float, repeat_s: float
    ) -> Alert:
        """Return WARNING until `observed_s` sums to `duration_s`, at most once per `repeat_s`.

        At other times, return `target_level` limited to NOTICE.
        """
        self._remaining_s -= observed_s
        if target_level is Alert.WARNING and now_s - self._last_warning_time_s >= repeat_s:
            self._remaining_s, self._last_warning_time_s = duration_s, now_s
        return Alert.WARNING if self._remaining_s > EPSILON_S else min(target_level, Alert.NOTICE)
