"""Early drowsiness: blinks that have grown long against this driver's own baseline."""

import math
from typing import NamedTuple

from litefat_ros.filters import MINUTE_S, SlidingWindowSum, apply_hysteresis, apply_low_pass
from litefat_ros.policy import thresholds
from litefat_ros.policy.signals.blink_timing import BlinkTimer
from litefat_ros.state import NAN


class DrowsinessState(NamedTuple):
    """Blink statistics over the last DROWSINESS_WINDOW_S of visible eyes. Durations are geometric means."""

    blink_duration_s: float = NAN
    blinks_per_minute: float = NAN
    baseline_duration_s: float = NAN  # NaN until one window has been observed
    ratio: float = NAN  # of the blink duration to the baseline, raised by drooping eyelids
    is_drowsy: bool = False
    is_frame_rate_too_low: bool = False

    @property
    def description(self) -> str:
        if self.is_frame_rate_too_low:
            return f"drowsiness is off: timing a blink needs {thresholds.MIN_BLINK_TIMING_FPS:g} fps or more"
        if self.is_drowsy:
            return "blinks are longer than the baseline"
        return (
            "measuring the baseline" if math.isnan(self.baseline_duration_s) else "blinks match the baseline"
        )


class _Baseline(NamedTuple):
    log_duration: float
    blink_count: float  # its weight as evidence
    log_opening: float


class DrowsinessEstimator:
    """Compare the last window with the first. Its clock runs only while the eyes are observed."""

    def __init__(self) -> None:
        self._blink_timer, self._state = BlinkTimer(), DrowsinessState()
        self._blink_counts, self._log_durations = SlidingWindowSum(), SlidingWindowSum()
        self._opening_counts, self._log_openings = SlidingWindowSum(), SlidingWindowSum()
        self._baseline: _Baseline | None = None
        self._observed_s, self._next_evaluation_s = 0.0, 1.0
        self._frame_period_s = NAN

    def update(self, now_s: float, step_s: float, opening: float) -> DrowsinessState:
        """Add a frame. `opening` is the eyelid distance in any unit, or NaN where a blink cannot be timed."""
        if step_s:
            self._frame_period_s = apply_low_pass(self._frame_period_s, step_s, step_s, 10.0)
        if self._frame_period_s > 1 / thresholds.MIN_BLINK_TIMING_FPS:
            return DrowsinessState(is_frame_rate_too_low=True)
        if step_s > 2.5 / thresholds.MIN_BLINK_TIMING_FPS:  # frames were dropped
            opening = NAN
        if duration_s := self._blink_timer.update(now_s, step_s, opening):
            self._blink_counts.add_amount(self._observed_s, 1)
            duration_s = min(max(duration_s, step_s), thresholds.MAX_TIMED_BLINK_S)
            self._log_durations.add_amount(self._observed_s, math.log(duration_s))
        if opening > 0:
            self._observed_s += step_s
            if self._observed_s >= self._next_evaluation_s:
                self._next_evaluation_s += 1.0
                self._state = self._evaluate_window()
        return self._state

    def _evaluate_window(self) -> DrowsinessState:
        time_s, window_s = self._observed_s, thresholds.DROWSINESS_WINDOW_S
        self._opening_counts.add_amount(time_s, 1)
        self._log_openings.add_amount(time_s, math.log(self._blink_timer.baseline_opening))
        sample_count = self._opening_counts.get_total(time_s, window_s)
        log_opening = self._log_openings.get_total(time_s, window_s) / sample_count
        blink_count = self._blink_counts.get_total(time_s, window_s)
        log_sum = self._log_durations.get_total(time_s, window_s)
        log_duration = log_sum / blink_count if blink_count else NAN
        if not self._baseline and time_s >= window_s:
            self._baseline = _make_baseline(log_sum, blink_count, log_opening)
        # A driver who is tired from the start is compared with the longest blinks of rested drivers.
        log_limit = math.log(thresholds.MAX_RESTED_BLINK_S)
        baseline = self._baseline or _Baseline(log_limit, blink_count, log_opening)
        change, tolerance = log_duration - baseline.log_duration, _get_tolerance(blink_count, baseline)
        if self._baseline and change < -tolerance:  # the driver has recovered; the baseline never rises
            self._baseline = _make_baseline(log_sum, blink_count, log_opening)
        change += min(max(baseline.log_opening - log_opening, 0.0), math.log(thresholds.MAX_DROOP_RATIO))
        if time_s < MINUTE_S:  # a few long blinks are no trend yet
            tolerance = math.inf
        release_tolerance = thresholds.RELEASE_RATIO * tolerance
        return DrowsinessState(
            math.exp(log_duration),
            MINUTE_S * blink_count / min(time_s, window_s),
            math.exp(baseline.log_duration) if self._baseline else NAN,
            math.exp(change),
            apply_hysteresis(self._state.is_drowsy, change, tolerance, release_tolerance),
        )


def _make_baseline(log_duration_sum: float, blink_count: float, log_opening: float) -> _Baseline:
    """Add two blinks of typical duration, which decide for a driver who has hardly blinked."""
    log_duration = (log_duration_sum + 2 * math.log(thresholds.TYPICAL_BLINK_S)) / (blink_count + 2)
    return _Baseline(min(log_duration, math.log(thresholds.MAX_RESTED_BLINK_S)), blink_count + 2, log_opening)


def _get_tolerance(blink_count: float, baseline: _Baseline) -> float:
    """Return the log of DROWSY_RATIO, or two standard errors if few blinks make that larger."""
    if blink_count < thresholds.MIN_BLINK_COUNT:
        return math.inf
    standard_error = thresholds.BLINK_LOG_DEVIATION * math.sqrt(1 / blink_count + 1 / baseline.blink_count)
    return max(math.log(thresholds.DROWSY_RATIO), 2 * standard_error)
