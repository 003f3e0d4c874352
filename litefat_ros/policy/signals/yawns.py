"""Yawn detection from LiteFat's activity class and the mouth aspect ratio."""

import math
from dataclasses import dataclass

from litefat_ros.filters import EPSILON_S, SlidingWindowSum, apply_hysteresis
from litefat_ros.measurements import FaceMeasurement
from litefat_ros.policy import thresholds
from litefat_ros.settings import Settings
from litefat_ros.state import Activity


@dataclass(slots=True)
class YawnState:
    """The yawn counts, and the state of the current yawn."""

    total_count: int
    window_count: int  # within `yawn_window_s`
    is_active: bool
    exempts_eye_closure: bool


@dataclass
class _YawnCandidate:
    """One interval that LiteFat classifies as yawning."""

    start_time_s: float
    last_time_s: float
    is_confirmed: bool = False


class YawnDetector:
    """Count each yawn once, and track when the mouth closes after it."""

    def __init__(self) -> None:
        self._total_count, self._count_window = 0, SlidingWindowSum()
        self._candidate = _YawnCandidate(-math.inf, -math.inf)
        self._last_yawn_time_s = self._last_wide_time_s = self._last_confirmation_time_s = -math.inf
        self._is_wide, self._wide_change_time_s = False, -math.inf

    def update(self, now_s: float, measurement: FaceMeasurement | None, settings: Settings) -> YawnState:
        mouth_aspect_ratio = measurement.mouth_aspect_ratio if measurement else 0.0
        self._update_mouth_state(now_s, mouth_aspect_ratio)
        is_active = (
            measurement is not None
            and measurement.activity is Activity.YAWNING
            and self._confirm_yawn(now_s, mouth_aspect_ratio)
        )
        may_be_onset = self._is_wide and now_s - self._wide_change_time_s < thresholds.CONFIRMATION_TIMEOUT_S
        exempts_eye_closure = may_be_onset or now_s - self._last_yawn_time_s <= settings.yawn_grace_s
        window_count = round(self._count_window.get_total(now_s, settings.yawn_window_s))
        return YawnState(self._total_count, window_count, is_active, exempts_eye_closure)

    def _update_mouth_state(self, now_s: float, mouth_aspect_ratio: float) -> None:
        if math.isnan(mouth_aspect_ratio):  # occluded: if the mouth was wide, assume a yawn behind a hand
            if now_s - self._last_wide_time_s < thresholds.MAX_OCCLUSION_S:
                self._last_yawn_time_s = now_s
                if now_s - self._candidate.last_time_s <= thresholds.DEBOUNCE_S:
                    self._candidate.last_time_s = now_s
            return
        is_wide = apply_hysteresis(
            self._is_wide,
            mouth_aspect_ratio,
            thresholds.WIDE_MOUTH_ASPECT_RATIO,
            thresholds.WIDE_MOUTH_EXIT_ASPECT_RATIO,
        )
        if is_wide != self._is_wide:
            self._is_wide, self._wide_change_time_s = is_wide, now_s
        if is_wide:
            self._last_wide_time_s = now_s
        if (
            mouth_aspect_ratio > thresholds.YAWN_MOUTH_ASPECT_RATIO
            and now_s - self._wide_change_time_s + EPSILON_S >= thresholds.MIN_WIDE_DURATION_S
        ):
            self._last_confirmation_time_s = now_s

    def _confirm_yawn(self, now_s: float, mouth_aspect_ratio: float) -> bool:
        """Process a frame of the yawning class, and return whether it is part of a counted yawn."""
        if now_s - self._candidate.last_time_s > thresholds.DEBOUNCE_S:
            self._candidate = _YawnCandidate(now_s, now_s)
        candidate = self._candidate
        candidate.last_time_s = now_s
        if not candidate.is_confirmed:
            stable_s = now_s - max(candidate.start_time_s, self._wide_change_time_s)
            confirmation_age_s = now_s - self._last_confirmation_time_s
            if confirmation_age_s > thresholds.DEBOUNCE_S and stable_s < thresholds.CONFIRMATION_TIMEOUT_S:
                return False
            candidate.is_confirmed, self._total_count = True, self._total_count + 1
            self._count_window.add_amount(now_s, 1)
        # Only a mouth that is measured to be open exempts a closure, because the class can be wrong or lag.
        if mouth_aspect_ratio > thresholds.WIDE_MOUTH_EXIT_ASPECT_RATIO:
            self._last_yawn_time_s = now_s
        return True
