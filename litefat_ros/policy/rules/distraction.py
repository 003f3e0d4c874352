"""Rules for the causes in the distraction category."""

import math

from litefat_ros.filters import EPSILON_S, ExemptionQuota, SlidingWindowSum
from litefat_ros.policy import thresholds
from litefat_ros.policy.alert_levels import get_alert_level
from litefat_ros.policy.rules.rule import Rule, RuleResult
from litefat_ros.policy.signals.processor import Signals
from litefat_ros.policy.signals.vehicle import VehicleMotion
from litefat_ros.settings import Settings
from litefat_ros.state import Activity, Alert, Attention


def _should_accumulate_glance(signals: Signals) -> bool:
    """Return False at low speed, and for a sideways glance while the neutral pose is ambiguous."""
    return signals.motion > VehicleMotion.SLOW and (
        signals.glance.is_down or not signals.neutral_pose.is_ambiguous
    )


class TalkingRule(Rule):
    """Raise the distraction score during talking. Give a notice only if `talking_notice` is set."""

    def is_idle(self, signals: Signals) -> bool:
        return signals.activity is not Activity.TALKING

    def evaluate_rule(self, signals: Signals, settings: Settings) -> RuleResult:
        is_talking = signals.activity is Activity.TALKING
        return RuleResult(
            Alert.NOTICE if is_talking and settings.talking_notice else Alert.NONE,
            signals.get_step_if(signals.face_detected),
            thresholds.TALKING_SCORE if is_talking else 0.0,
        )


class LookingAwayRule(Rule):
    """Alert on the off-road time and the downward time since the last sustained gaze at the road."""

    def __init__(self) -> None:
        self._away_s = self._down_s = self._road_s = 0.0
        self._has_alerted = False

    def is_idle(self, signals: Signals) -> bool:
        return not (self._away_s or signals.glance.away_s or signals.glance.is_mirror_candidate)

    def evaluate_rule(self, signals: Signals, settings: Settings) -> RuleResult:
        glance = signals.glance
        self._update_timers(signals, settings)
        away_s = self._away_s + (glance.duration_s if glance.is_mirror_candidate else 0.0)
        level = max(
            get_alert_level(
                self._down_s, settings.down_notice_s, settings.down_warning_s, settings.down_critical_s
            ),
            get_alert_level(
                away_s,
                settings.sideways_notice_s,
                settings.sideways_warning_s,
                settings.sideways_critical_s if signals.neutral_pose.is_calibrated else math.inf,
            ),
        )
        is_away = glance.attention is Attention.AWAY
        self._has_alerted |= is_away and level > Alert.NONE
        return RuleResult(
            level if is_away else Alert.NONE,
            glance.road_s,
            max(self._down_s / settings.down_critical_s, away_s / settings.sideways_critical_s),
            restarts_recovery=is_away and not glance.is_mirror_candidate,
        )

    def _update_timers(self, signals: Signals, settings: Settings) -> None:
        glance = signals.glance
        if glance.away_s:
            self._road_s = 0.0
            self._away_s += glance.away_s
            self._down_s += glance.down_s
            if not _should_accumulate_glance(signals):
                self._away_s = min(self._away_s, settings.sideways_notice_s)
                self._down_s = min(self._down_s, settings.down_notice_s)
        self._road_s += glance.road_s
        if self._road_s + EPSILON_S >= (settings.recovery_s if self._has_alerted else thresholds.DEBOUNCE_S):
            self._away_s, self._down_s, self._has_alerted = 0.0, 0.0, False


class ShortGlancesRule(Rule):
    """Alert on the cumulative off-road time within `glances_window_s`.

    Mirror checks, and glances followed by `recovery_s` on the road, are exempt up to `EXEMPTION_QUOTA_S`.
    """

    def __init__(self) -> None:
        self._window, self._quota = SlidingWindowSum(), ExemptionQuota()
        self._road_s = 0.0
        self._is_warning = False

    def is_idle(self, signals: Signals) -> bool:
        """`_road_s` needs no update, because the next amount in the window resets it."""
        glance = signals.glance
        return self._window.is_empty and not (glance.away_s or glance.mirror_s or self._is_warning)

    def evaluate_rule(self, signals: Signals, settings: Settings) -> RuleResult:
        now_s, glance = signals.now_s, signals.glance
        if _should_accumulate_glance(signals):
            exempt_s = self._quota.consume_quota(now_s, glance.mirror_s, thresholds.EXEMPTION_QUOTA_S)
            self._window.add_amount(now_s, glance.away_s + glance.mirror_s - exempt_s)
            self._road_s = 0.0 if glance.mirror_s > exempt_s else self._road_s
        self._road_s = 0.0 if glance.away_s else self._road_s + glance.road_s
        total_s = self._window.get_total(now_s, settings.glances_window_s)
        self._is_warning |= total_s + EPSILON_S >= settings.glances_warning_s
        if total_s and self._road_s + EPSILON_S >= settings.recovery_s:
            # Time that already caused a warning is removed without consuming quota.
            self._window.remove_amount(
                total_s
                if self._is_warning
                else self._quota.consume_quota(now_s, total_s, thresholds.EXEMPTION_QUOTA_S)
            )
        self._is_warning &= self._road_s + EPSILON_S < settings.recovery_s
        return RuleResult(
            Alert.WARNING if self._is_warning else Alert.NONE,
            math.inf,
            total_s / settings.glances_warning_s / 2,
        )
