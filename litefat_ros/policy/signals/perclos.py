"""PERCLOS: the fraction of the last minute in which the eyes were closed, without blinks and yawns."""

from dataclasses import dataclass

from litefat_ros.filters import EPSILON_S, MINUTE_S, ExemptionQuota, SlidingWindowSum
from litefat_ros.policy import thresholds
from litefat_ros.policy.signals.eye_closure import EyeClosureState
from litefat_ros.settings import Settings
from litefat_ros.state import NAN, Eyes


@dataclass(slots=True)
class PerclosState:
    """PERCLOS after one step."""

    value: float  # NaN until the eyes have been observed for MIN_PERCLOS_OBSERVED_S of the window
    closed_fraction: float  # `value` without that requirement
    has_increased: bool  # in this step


class PerclosEstimator:
    """Sum the observed closed time. A closure that exceeds its exemption is counted from its start."""

    def __init__(self) -> None:
        self._observed_window, self._closed_window = SlidingWindowSum(), SlidingWindowSum()
        self._blink_quota = ExemptionQuota()
        self._exempt_s = 0.0  # of the current closure

    def update(
        self, now_s: float, step_s: float, eyes: Eyes, closure: EyeClosureState, settings: Settings
    ) -> PerclosState:
        counted_s = 0.0
        if eyes is Eyes.CLOSED:
            counted_s = self._count_closed_time(now_s, step_s, closure, settings)
            self._closed_window.add_amount(now_s, counted_s)
        elif not closure.is_active:
            self._exempt_s = 0.0
        self._observed_window.add_amount(now_s, 0.0 if eyes is Eyes.UNKNOWN else step_s)
        observed_s = self._observed_window.get_total(now_s, MINUTE_S)
        closed_s = self._closed_window.get_total(now_s, MINUTE_S)
        fraction = min(max(closed_s / observed_s, 0.0), 1.0) if observed_s > 0 else 0.0
        is_valid = observed_s + EPSILON_S >= thresholds.MIN_PERCLOS_OBSERVED_S
        return PerclosState(fraction if is_valid else NAN, fraction, counted_s > 0)

    def _count_closed_time(
        self, now_s: float, step_s: float, closure: EyeClosureState, settings: Settings
    ) -> float:
        if closure.duration_s <= settings.blink_max_s:
            exempt_s = self._blink_quota.consume_quota(now_s, step_s, thresholds.BLINK_QUOTA_S)
        elif closure.non_exempt_s > 0:
            exempt_s = -self._exempt_s
        else:
            exempt_s = step_s
        self._exempt_s += exempt_s
        return step_s - exempt_s
