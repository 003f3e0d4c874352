import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.scenarios import CLOSED, NO_FACE, DriveScenario, approx_onsets

from litefat_ros.state import Alert, Cause

HAND, NO_HAND = {"is_hand_at_ear": True}, {"is_hand_at_ear": False}


def has_cause(scenario):
    return any(Cause.HAND_AT_EAR in state.causes for state in scenario.states)


def test_call_is_distraction_notice():
    scenario = DriveScenario()
    assert scenario.measure_onsets(20, HAND) == approx_onsets(notice=4)
    state = scenario.states[-1]
    assert (state.causes, state.distraction_alert) == (Cause.HAND_AT_EAR, Alert.NOTICE)
    assert state.distraction == 0.5


@pytest.mark.parametrize("after_call", [NO_HAND, {}, NO_FACE])
def test_cause_ends_3_s_after_last_positive_sample(after_call):
    scenario = DriveScenario()
    scenario.run_segment(10, HAND)
    assert Cause.HAND_AT_EAR in scenario.run_segment(2.8, after_call).causes
    assert Cause.HAND_AT_EAR not in scenario.run_segment(0.4, after_call).causes


@pytest.mark.parametrize(
    ("segments", "is_expected"),
    [
        ([(0.05, HAND), (0.45,)], True),
        ([(1.5, HAND), (0.5, NO_HAND)], True),
        ([(3.5, HAND), (4, NO_HAND)], False),
        ([(0.5, HAND), (1.5, NO_HAND)], False),
    ],
)
def test_cause_requires_mostly_positive_samples_for_4_s(segments, is_expected):
    assert has_cause(DriveScenario().repeat_segments(30, *segments)) == is_expected


def test_warning_sounds_3_s_in_30_s():
    scenario = DriveScenario(hand_at_ear_warning=True)
    assert scenario.measure_onsets(60, HAND)["warning"] == pytest.approx(4, abs=0.11)
    assert scenario.get_audible_duration_s() == pytest.approx(6, abs=0.2)


def test_warning_sounds_when_vehicle_starts_during_call():
    scenario = DriveScenario(speed_mps=0.0, hand_at_ear_warning=True)
    assert scenario.measure_onsets(10, HAND) == approx_onsets(notice=4)
    scenario.speed_mps = 15.0
    assert scenario.measure_onsets(1, HAND) == approx_onsets(warning=0)


@given(st.floats(0.1, 8), st.booleans())
def test_hand_never_changes_closure_alerts(call_duration_s, hand_at_ear_warning):
    def run_closure(hand):
        scenario = DriveScenario(warmup_s=2, hand_at_ear_warning=hand_at_ear_warning)
        scenario.run_segment(call_duration_s, hand)
        scenario.run_segment(4, CLOSED, hand)
        assert scenario.states[-1].alert is Alert.CRITICAL
        return [(state.eyes, state.fatigue_alert, state.microsleep_count) for state in scenario.states]

    assert run_closure(HAND) == run_closure({})
