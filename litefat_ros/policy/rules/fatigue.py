"""Rules for the causes in the fatigue category."""

import math

from litefat_ros.policy import thresholds
from litefat_ros.policy.alert_levels import AlertRateLimiter, get_alert_level
from litefat_ros.policy.rules.rule import Rule, RuleResult
from litefat_ros.policy.signals.processor import Signals
from litefat_ros.policy.signals.vehicle import VehicleMotion
from litefat_ros.settings import Settings
from litefat_ros.state import Alert, Eyes


def _apply_rate_limit(
    limiter: AlertRateLimiter, level: Alert, observed_s: float, signals: Signals, settings: Settings
) -> Alert:
    """Rate-limit `level`. While the vehicle is stationary a warning would be muted, so it is deferred."""
    level = min(level, Alert.NOTICE) if signals.motion is VehicleMotion.STATIONARY else level
    return limiter.update(
        signals.now_s, observed_s, level, settings.window_warning_s, settings.window_repeat_s
    )


class YawningRule(Rule):
    """Give a notice per yawn, and a rate-limited warning at `yawn_warning_count` in `yawn_window_s`."""

    def __init__(self) -> None:
        self._limiter = AlertRateLimiter()

    def is_idle(self, signals: Signals) -> bool:
        return not (signals.yawn.window_count or signals.yawn.is_active)

    def evaluate_rule(self, signals: Signals, settings: Settings) -> RuleResult:
        yawn_count, observed_s = signals.yawn.window_count, signals.get_step_if(signals.face_detected)
        count_level = Alert.WARNING if yawn_count >= settings.yawn_warning_count else Alert.NONE
        target_level = max(
            _apply_rate_limit(self._limiter, count_level, observed_s, signals, settings),
            Alert.NOTICE if signals.yawn.is_active else Alert.NONE,
        )
        # A rate-limited warning drops to NOTICE immediately; only the notice needs `recovery_s` to end.
        recovery_time_s = math.inf if observed_s and target_level is Alert.NOTICE else observed_s
        return RuleResult(target_level, recovery_time_s, yawn_count / settings.yawn_warning_count / 2)


class PerclosRule(Rule):
    """Alert on the fraction of the last 60 s in which the eyes were closed.

    The warning is rate-limited, unless PERCLOS is at `PERCLOS_SEVERE_RATIO` and still increasing.
    """

    def __init__(self) -> None:
        self._level, self._limiter = Alert.NONE, AlertRateLimiter()
        self._time_since_increase_s = math.inf

    def is_idle(self, signals: Signals) -> bool:
        return not signals.perclos.closed_fraction

    def evaluate_rule(self, signals: Signals, settings: Settings) -> RuleResult:
        perclos, observed_s = signals.perclos, signals.get_step_if(signals.eyelids.eyes is not Eyes.UNKNOWN)
        if observed_s:
            limits = settings.perclos_notice, settings.perclos_warning
            release_level = get_alert_level(perclos.closed_fraction / thresholds.RELEASE_RATIO, *limits)
            self._level = max(min(self._level, release_level), get_alert_level(perclos.value, *limits))
        self._time_since_increase_s = (
            0.0 if perclos.has_increased else self._time_since_increase_s + observed_s
        )
        target_level = _apply_rate_limit(self._limiter, self._level, observed_s, signals, settings)
        score = (
            0.0
            if math.isnan(perclos.value)
            else perclos.value / settings.perclos_warning / thresholds.PERCLOS_SEVERE_RATIO
        )
        if score >= 1 and self._time_since_increase_s < settings.recovery_s / 2:
            target_level = Alert.WARNING
        return RuleResult(target_level, math.inf if observed_s else 0.0, score)


class DrowsinessRule(Rule):
    """Give a notice for long blinks, and a rate-limited warning if they are very long or corroborated."""

    def __init__(self) -> None:
        self._limiter, self._microsleep_count, self._microsleep_time_s = AlertRateLimiter(), 0, -math.inf

    def is_idle(self, signals: Signals) -> bool:
        return not signals.drowsiness.is_drowsy and signals.closure.microsleep_count == self._microsleep_count

    def evaluate_rule(self, signals: Signals, settings: Settings) -> RuleResult:
        drowsiness, observed_s = signals.drowsiness, signals.get_step_if(signals.face_detected)
        if signals.closure.microsleep_count > self._microsleep_count:
            self._microsleep_count, self._microsleep_time_s = signals.closure.microsleep_count, signals.now_s
        level, score = Alert.NONE, 0.0
        if drowsiness.is_drowsy:
            strength = (drowsiness.ratio - 1) / (thresholds.STRONG_DROWSY_RATIO - 1)
            has_microsleep = signals.now_s - self._microsleep_time_s < thresholds.DROWSINESS_WINDOW_S
            is_warning = strength >= 1 or has_microsleep or signals.yawn.window_count > 0
            level, score = Alert.WARNING if is_warning else Alert.NOTICE, strength / 2
        target_level = _apply_rate_limit(self._limiter, level, observed_s, signals, settings)
        return RuleResult(target_level, math.inf if observed_s else 0.0, score)


class EyesClosedRule(Rule):
    """Alert on the duration of one eye closure to which no exemption applies."""

    def is_idle(self, signals: Signals) -> bool:
        return not signals.closure.is_active

    def evaluate_rule(self, signals: Signals, settings: Settings) -> RuleResult:
        duration_s = signals.closure.non_exempt_s
        return RuleResult(
            get_alert_level(
                duration_s, math.inf, settings.eyes_closed_warning_s, settings.eyes_closed_critical_s
            ),
            signals.closure.awake_s,
            duration_s / settings.eyes_closed_critical_s,
        )


class UnresponsiveRule(Rule):
    """Alert when a closure or a slump has lasted `unresponsive_s`, with no exemptions."""

    def is_idle(self, signals: Signals) -> bool:
        return not signals.closure.is_active

    def evaluate_rule(self, signals: Signals, settings: Settings) -> RuleResult:
        duration_s = signals.closure.duration_s if signals.closure.duration_s > settings.blink_max_s else 0.0
        return RuleResult(
            get_alert_level(duration_s, math.inf, critical_threshold=settings.unresponsive_s),
            signals.closure.awake_s,
            duration_s / settings.unresponsive_s if duration_s > settings.down_warning_s else 0.0,
        )
