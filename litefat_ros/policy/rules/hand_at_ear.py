"""The rule for a hand that stays at the ear, which is usually a phone call."""

import math
from collections import deque

from litefat_ros.filters import EPSILON_S
from litefat_ros.policy import thresholds
from litefat_ros.policy.alert_levels import AlertRateLimiter
from litefat_ros.policy.rules.rule import Rule, RuleResult
from litefat_ros.policy.signals.processor import Signals
from litefat_ros.policy.signals.vehicle import VehicleMotion
from litefat_ros.settings import Settings
from litefat_ros.state import Alert


class HandAtEarRule(Rule):
    """Alert once enough samples over `hand_at_ear_s` are positive, until none is for `HAND_TIMEOUT_S`.

    Its warning is intermittent, because a continuous tone would mask the warning for a closure.
    """

    def __init__(self) -> None:
        self._samples: deque[tuple[float, bool]] = deque()  # (time in seconds, whether it is positive)
        self._start_time_s = self._last_positive_time_s = -math.inf
        self._is_active, self._rate_limiter = False, AlertRateLimiter()

    def is_idle(self, signals: Signals) -> bool:
        return signals.is_hand_at_ear is None and not self._is_active

    def evaluate_rule(self, signals: Signals, settings: Settings) -> RuleResult:
        now_s = signals.now_s
        if now_s - self._last_positive_time_s > thresholds.HAND_TIMEOUT_S:
            self._is_active, self._start_time_s = False, now_s
            self._samples.clear()
        if signals.is_hand_at_ear is not None:
            self._add_sample(now_s, signals.is_hand_at_ear, settings.hand_at_ear_s)
        # A warning that is muted at low speed must not use up the repeat interval.
        is_warning = self._is_active and settings.hand_at_ear_warning and signals.motion > VehicleMotion.SLOW
        level = self._rate_limiter.update(
            now_s,
            signals.step_s,
            Alert.WARNING if is_warning else Alert.NOTICE,
            thresholds.HAND_WARNING_S,
            thresholds.HAND_WARNING_REPEAT_S,
        )
        if not self._is_active:
            return RuleResult(Alert.NONE, math.inf)
        return RuleResult(level, math.inf, thresholds.HAND_AT_EAR_SCORE)

    def _add_sample(self, now_s: float, is_positive: bool, window_s: float) -> None:
        samples = self._samples
        samples.append((now_s, is_positive))
        while samples[0][0] < now_s - window_s:
            samples.popleft()
        if is_positive:
            self._last_positive_time_s = now_s
            positive_fraction = sum(sample for _, sample in samples) / len(samples)
            self._is_active |= (
                now_s - self._start_time_s + EPSILON_S >= window_s
                and positive_fraction >= thresholds.MIN_HAND_SAMPLE_FRACTION
            )
