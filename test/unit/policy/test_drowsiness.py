import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from support.scenarios import CLOSED, YAWN, DriveScenario

from litefat_ros.datasets.dataset import EVENT_CAUSES, LabeledEvent
from litefat_ros.evaluation.alerts import score_alerts
from litefat_ros.policy.signals.blink_timing import BlinkTimer
from litefat_ros.policy.signals.drowsiness import DrowsinessEstimator
from litefat_ros.settings import Settings
from litefat_ros.state import Alert, Cause


def get_opening(time_s, duration_s):
    """A V-shaped blink from 1 s on, which takes `duration_s` from 0.8 on the way down to 0.7."""
    slope = 1.5 / duration_s
    return min(abs(time_s - 1 - 1 / slope) * slope, 1.0)


class BlinkingDriver:
    def __init__(self, fps=15, seed=0):
        self._estimator, self._rng, self._step_s, self._now_s = (
            DrowsinessEstimator(),
            random.Random(seed),
            1 / fps,
            0,
        )

    def blink_for(self, total_s, duration_s, period_s=4, opening=1.0):
        """Return the state after each blink."""
        states = []
        for _ in range(round(total_s / period_s)):
            blink_s = duration_s * self._rng.lognormvariate(0, 0.3)
            for index in range(round(period_s / self._step_s)):
                self._now_s += self._step_s
                level = opening * get_opening(index * self._step_s, blink_s)
                state = self._estimator.update(self._now_s, self._step_s, level)
            states.append(state)
        return states


@given(st.floats(0.15, 0.9), st.sampled_from([15, 30, 60]), st.floats(0.1, 20))
def test_blink_duration_is_independent_of_frame_rate_and_unit(duration_s, fps, scale):
    timer = BlinkTimer()
    times_s = [index / fps - 20 for index in range(23 * fps)]
    durations_s = [
        timer.update(time_s, 1 / fps, scale * get_opening(time_s, duration_s)) for time_s in times_s
    ]
    assert list(filter(None, durations_s)) == approx([duration_s], abs=0.03)


@settings(max_examples=6)
@given(st.floats(0.14, 0.26), st.sampled_from([3, 10, 60]), st.integers(0, 9))
def test_steady_blinks_raise_nothing(duration_s, period_s, seed):
    assert not any(
        state.is_drowsy for state in BlinkingDriver(seed=seed).blink_for(900, duration_s, period_s)
    )


@pytest.mark.parametrize(("period_s", "long_duration_s"), [(4, 0.23), (50, 0.36)])
def test_longer_blinks_raise_drowsiness_even_if_seldom(period_s, long_duration_s):
    driver = BlinkingDriver()
    driver.blink_for(300, 0.16, period_s)
    state = driver.blink_for(300, long_duration_s, period_s)[-1]
    assert state.is_drowsy and state.blinks_per_minute == approx(60 / period_s, rel=0.2)


def test_baseline_does_not_follow_gradual_lengthening():
    driver = BlinkingDriver()
    baseline_s = driver.blink_for(320, 0.16)[-1].baseline_duration_s
    for step in range(10):
        state = driver.blink_for(120, 0.16 + 0.01 * step)[-1]
    assert state.is_drowsy and state.baseline_duration_s == baseline_s


def test_driver_tired_from_start_is_flagged_and_gets_new_baseline_on_recovery():
    driver = BlinkingDriver()
    assert driver.blink_for(120, 0.45)[-1].is_drowsy and driver.blink_for(400, 0.45)[-1].is_drowsy
    state = driver.blink_for(400, 0.16)[-1]
    assert not state.is_drowsy and state.baseline_duration_s < 0.21


def test_narrowed_eyes_alone_raise_nothing():
    driver = BlinkingDriver()
    driver.blink_for(300, 0.16)
    assert not any(state.is_drowsy for state in driver.blink_for(400, 0.16, opening=0.6))


def test_estimator_is_off_at_low_frame_rate():
    state = BlinkingDriver(fps=10).blink_for(120, 0.6)[-1]
    assert state.is_frame_rate_too_low and not state.is_drowsy and math.isnan(state.blink_duration_s)


def test_drowsiness_is_notice_and_one_short_warning_after_yawn():
    scenario = DriveScenario().repeat_segments(120, (0.4, CLOSED), (3.6,))
    state = scenario.states[-1]
    assert (state.causes, state.alert) == (Cause.DROWSINESS, Alert.NOTICE) and 0.2 < state.fatigue < 0.5
    assert scenario.get_audible_duration_s() == 0
    scenario.repeat_segments(40, (2, YAWN), (38,))
    assert scenario.get_audible_duration_s() == approx(3, abs=0.1)


def test_labelled_drowsiness_is_scored_by_its_notice():
    states = DriveScenario().repeat_segments(300, (0.4, CLOSED), (3.6,)).states
    report = score_alerts([LabeledEvent(EVENT_CAUSES["drowsy"], 0, 300)], states, Settings()).build_report()
    assert (report["drowsiness"]["due"], report["drowsiness"]["found"]) == (1, 1)


@pytest.mark.parametrize("warmup_s", [5, 90])
def test_one_closure_is_not_drowsiness(warmup_s):
    states = DriveScenario(warmup_s).repeat_segments(20, (2, CLOSED), (18,)).states
    assert not any(Cause.DROWSINESS in state.causes for state in states)
