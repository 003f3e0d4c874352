"""The first-order filter, hysteresis, timers and sliding windows that perception and the policy share."""

import math
from collections import deque

EPSILON_S = 1e-6  # tolerance, so that a rounding error in a stamp does not delay a threshold by one frame
UNKNOWN_TIMEOUT_S = 1.0
MINUTE_S = 60.0


def apply_low_pass(value: float, sample: float, step_s: float, time_constant_s: float) -> float:
    """Advance a first-order filter from `value` towards `sample`. A NaN `value` starts at `sample`."""
    if math.isnan(value):
        return sample
    return value + (sample - value) * (1 - math.exp(-step_s / time_constant_s))


def apply_hysteresis(is_on: bool, value: float, on_threshold: float, off_threshold: float) -> bool:
    """Return the next state, which turns on above `on_threshold` and stays on above `off_threshold`."""
    return value > (off_threshold if is_on else on_threshold)


class ConditionTimer:
    """Measure the duration of a condition across short gaps and intervals in which it is unknown.

    A transition is timed at the midpoint of the two measurements around it, at any frame rate.
    """

    def __init__(self) -> None:
        self.start_time_s: float | None = None
        self.duration_s = 0.0
        self.is_extrapolated = False  # the condition is unknown, and assumed to be still true
        self._end_time_s: float | None = None
        self._unknown_since_s: float | None = None
        self._last_measurement_time_s: float | None = None

    @property
    def is_active(self) -> bool:
        return (
            self.start_time_s is not None
            and self._end_time_s is None
            and (self._unknown_since_s is None or self.is_extrapolated)
        )

    def update(
        self, now_s: float, condition: bool | None, reset_gap_s: float, extrapolate_after_s: float
    ) -> None:
        """Record `condition`, which is None if it is unknown.

        The timer resets once `condition` has been false for `reset_gap_s`. While `condition` is unknown,
        the timer keeps running only if `duration_s` had exceeded `extrapolate_after_s`.
        """
        if condition is False and self.start_time_s is None:  # the most frequent case
            self._last_measurement_time_s, self._unknown_since_s, self.is_extrapolated = now_s, None, False
        elif condition is None:
            self._handle_unknown(now_s, extrapolate_after_s)
        else:
            previous_time_s = self._last_measurement_time_s
            transition_time_s = now_s if previous_time_s is None else (now_s + previous_time_s) / 2
            if not condition and self._end_time_s is None:
                self._end_time_s = transition_time_s
            gap_end_time_s = transition_time_s if condition else now_s
            if self._end_time_s is not None and gap_end_time_s - self._end_time_s >= reset_gap_s:
                self.start_time_s = None
            if condition:
                self.start_time_s = transition_time_s if self.start_time_s is None else self.start_time_s
                self._end_time_s = None
            self._last_measurement_time_s, self._unknown_since_s, self.is_extrapolated = now_s, None, False
        if self.start_time_s is None:
            self.duration_s = 0.0
        elif self.is_active:
            self.duration_s = now_s - self.start_time_s

    def _handle_unknown(self, now_s: float, extrapolate_after_s: float) -> None:
        if self._unknown_since_s is None:
            previous_time_s = self._last_measurement_time_s
            self._unknown_since_s = now_s if previous_time_s is None else previous_time_s
            self.is_extrapolated = self.start_time_s is not None and self.duration_s > extrapolate_after_s
            if self.is_extrapolated:
                self._end_time_s = None
        # Without extrapolation, keep the start time for UNKNOWN_TIMEOUT_S, so that intermittent face
        # detection cannot reset the timer repeatedly.
        if not self.is_extrapolated and now_s - self._unknown_since_s > UNKNOWN_TIMEOUT_S:
            self.start_time_s = None
        self._last_measurement_time_s = None


class SlidingWindowSum:
    """A sum over a sliding time window, stored in buckets of 0.1 s."""

    def __init__(self) -> None:
        self._buckets: deque[list[float]] = deque()  # [start time in seconds, amount]
        self._total = 0.0

    @property
    def is_empty(self) -> bool:
        return not self._buckets

    def add_amount(self, now_s: float, amount: float) -> None:
        if not amount:
            return
        if not self._buckets or now_s - self._buckets[-1][0] >= 0.1:
            self._buckets.append([now_s, 0.0])
        self._buckets[-1][1] += amount
        self._total += amount

    def get_total(self, now_s: float, window_s: float) -> float:
        """Discard the buckets older than `window_s`, and return the sum of the others."""
        while self._buckets and self._buckets[0][0] <= now_s - window_s:
            self._total -= self._buckets.popleft()[1]
        if not self._buckets:
            self._total = 0.0
        return self._total

    def remove_amount(self, amount: float) -> None:
        """Subtract `amount`, starting with the oldest bucket."""
        while self._buckets and self._buckets[0][1] <= amount + EPSILON_S:
            oldest_amount = self._buckets.popleft()[1]
            self._total, amount = self._total - oldest_amount, amount - oldest_amount
        if self._buckets and amount > 0:
            self._buckets[0][1] -= amount
            self._total -= amount


class ExemptionQuota:
    """Limit the total duration of an exemption in any 60 s window."""

    def __init__(self) -> None:
        self._consumed = SlidingWindowSum()

    def consume_quota(self, now_s: float, duration_s: float, quota_s: float) -> float:
        """Return the part of `duration_s` that fits in `quota_s` over the last 60 s."""
        if not duration_s:
            return 0.0
        exempt_s = min(duration_s, max(quota_s - self._consumed.get_total(now_s, MINUTE_S), 0.0))
        self._consumed.add_amount(now_s, exempt_s)
        return exempt_s
