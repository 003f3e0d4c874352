"""Rules for the causes which report that the face or the eyes are not detected."""

import math

from litefat_ros.filters import MINUTE_S, ConditionTimer, ExemptionQuota, SlidingWindowSum
from litefat_ros.policy import thresholds
from litefat_ros.policy.alert_levels import get_alert_level
from litefat_ros.policy.rules.rule import Rule, RuleResult
from litefat_ros.policy.signals.processor import Signals
from litefat_ros.policy.signals.vehicle import VehicleMotion
from litefat_ros.settings import Settings
from litefat_ros.state import Alert, Eyes


class DropoutTracker:
    """Measure the time without a detection, both continuous and cumulative over the last 60 s."""

    def __init__(self, extrapolate_after_s: float) -> None:
        self._extrapolate_after_s = extrapolate_after_s
        self._timer, self._quota, self._window = ConditionTimer(), ExemptionQuota(), SlidingWindowSum()

    def skip_detection(self, now_s: float) -> bool:
        """If no dropout is being timed, record a detection and return True. The windows expire lazily."""
        if self._timer.start_time_s is not None:
            return False
        self._timer.update(now_s, False, thresholds.DEBOUNCE_S, self._extrapolate_after_s)
        return True

    def update(
        self, signals: Signals, is_missing: bool | None, is_exempt: bool = False
    ) -> tuple[float, float]:
        """Return the duration of the current dropout and the non-exempt total of the last 60 s.

        The total is reported as 0 until the current dropout has lasted `DEBOUNCE_S` / 2.
        """
        now_s = signals.now_s
        self._timer.update(now_s, is_missing, thresholds.DEBOUNCE_S, self._extrapolate_after_s)
        is_exempt = is_exempt or signals.motion is VehicleMotion.STATIONARY
        missing_s = signals.get_step_if(bool(is_missing) and not is_exempt)
        exempt_s = self._quota.consume_quota(now_s, missing_s, thresholds.EXEMPTION_QUOTA_S)
        self._window.add_amount(now_s, missing_s - exempt_s)
        duration_s, total_s = self._timer.duration_s, self._window.get_total(now_s, MINUTE_S)
        return duration_s, total_s if duration_s >= thresholds.DEBOUNCE_S / 2 else 0.0


class EyesUnseenRule(Rule):
    """Alert when the face is detected but the state of the eyes is unknown."""

    def __init__(self) -> None:
        self._dropouts = DropoutTracker(extrapolate_after_s=math.inf)

    def is_idle(self, signals: Signals) -> bool:
        return signals.eyelids.eyes is not Eyes.UNKNOWN and self._dropouts.skip_detection(signals.now_s)

    def evaluate_rule(self, signals: Signals, settings: Settings) -> RuleResult:
        eyes_unknown = signals.eyelids.eyes is Eyes.UNKNOWN
        duration_s = max(self._dropouts.update(signals, eyes_unknown if signals.face_detected else None))
        return RuleResult(
            get_alert_level(duration_s, settings.eyes_unseen_s), signals.get_step_if(not eyes_unknown)
        )


class UnmonitoredRule(Rule):
    """Alert when the driver's face is not detected. A driver who reverses may look out of the rear window."""

    def __init__(self) -> None:
        self._dropouts, self._reversing_quota = DropoutTracker(extrapolate_after_s=0.0), ExemptionQuota()

    def is_idle(self, signals: Signals) -> bool:
        return signals.face_detected and self._dropouts.skip_detection(signals.now_s)

    def evaluate_rule(self, signals: Signals, settings: Settings) -> RuleResult:
        reversing_s = signals.get_step_if(signals.is_reversing_out_of_view)
        exempt_s = self._reversing_quota.consume_quota(
            signals.now_s, reversing_s, thresholds.MANOEUVRE_QUOTA_S
        )
        is_exempt = signals.is_reversing_out_of_view and exempt_s == reversing_s
        duration_s, total_s = self._dropouts.update(signals, not signals.face_detected, is_exempt)
        is_moving = signals.motion in (VehicleMotion.SLOW, VehicleMotion.FAST)
        if is_moving and get_alert_level(duration_s, settings.unmonitored_critical_s) > Alert.NONE:
            target_level = Alert.CRITICAL
        else:
            target_level = get_alert_level(
                max(duration_s, total_s), settings.unmonitored_notice_s, settings.unmonitored_warning_s
            )
        if is_exempt:
            target_level = min(target_level, Alert.NOTICE)
        return RuleResult(target_level, signals.get_step_if(signals.face_detected))
