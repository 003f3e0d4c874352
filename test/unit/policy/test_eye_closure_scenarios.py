"""Ways in which a driver falls asleep, and awake drivers who resemble them."""

import math
from itertools import repeat

import pytest
from pytest import approx
from support.scenarios import (
    APPEARS_CLOSED,
    CLOSED,
    DEGRADED,
    DOWN,
    NO_FACE,
    OCCLUDED,
    SIDEWAYS,
    YAWN,
    DriveScenario,
    approx_onsets,
)

from litefat_ros.state import Alert, Attention, Cause, Eyes, is_trusted

BEFORE_AND_AFTER_CALIBRATION = pytest.mark.parametrize("warmup_s", [1, 35])
SCAN = (0.7, {"yaw": 20}), (0.7, {"yaw": -20}), (0.7,)


@BEFORE_AND_AFTER_CALIBRATION
@pytest.mark.parametrize("pitch", [12, 25, 45])
def test_nod_is_warned_at_1_s_and_counted(warmup_s, pitch):
    scenario = DriveScenario(warmup_s)
    assert scenario.measure_onsets(4, APPEARS_CLOSED, {"pitch": pitch}) == approx_onsets(
        warning=1, critical=3
    )
    assert {state.eyes for state in scenario.states} == {Eyes.CLOSED}
    assert scenario.states[-1].microsleep_count == 1


@BEFORE_AND_AFTER_CALIBRATION
@pytest.mark.parametrize("dropout", [OCCLUDED, NO_FACE])
@pytest.mark.parametrize("nod", [[CLOSED, {"pitch": 12}], [CLOSED, DOWN], [CLOSED], [DOWN]])
def test_eyes_lost_at_start_of_nod_warn_by_2_s_and_are_critical_by_4_s(warmup_s, nod, dropout):
    scenario = DriveScenario(warmup_s).repeat_segments(60, (0.2, *nod), (59.8, *nod, dropout))
    assert scenario.get_onset_s("warning") <= 2.01 and scenario.get_onset_s("critical") <= 4.01
    assert scenario.states[-1].alert is Alert.CRITICAL


@BEFORE_AND_AFTER_CALIBRATION
@pytest.mark.parametrize("eyes", [{}, OCCLUDED])
def test_slump_out_of_image_warns_by_3_s(warmup_s, eyes):
    descent = [(0.2, {"drop_distance": step / 10}) for step in range(1, 10)]
    scenario = DriveScenario(warmup_s, baseline=eyes).repeat_segments(9, *descent, (7.2, NO_FACE))
    assert scenario.get_onset_s("warning") <= 3 and scenario.get_onset_s("critical") <= 5.5


@BEFORE_AND_AFTER_CALIBRATION
def test_head_drop_behind_sunglasses_alerts_without_counting_microsleep(warmup_s):
    scenario = DriveScenario(warmup_s, baseline=OCCLUDED)
    onsets_s = scenario.measure_onsets(5, DOWN)
    assert (onsets_s["warning"], onsets_s["critical"]) == approx((2, 4), abs=0.1)
    assert scenario.states[-1].microsleep_count == 0


@pytest.mark.parametrize("warmup_s", [8, 35])
@pytest.mark.parametrize("speed_mps", [0, math.nan])
@pytest.mark.parametrize("pose", [{"yaw": 38}, {"yaw": -38, "roll": 20}, {"roll": 38}])
def test_head_fallen_aside_behind_sunglasses_is_critical_until_it_returns(warmup_s, speed_mps, pose):
    scenario = DriveScenario(warmup_s, repeat(0.1), OCCLUDED, speed_mps)
    scenario.run_segment(200, pose)
    assert {state.alert for state in scenario.states if state.stamp_s > 17.2} == {Alert.CRITICAL}
    assert scenario.repeat_segments(6, *SCAN).states[-1].alert <= Alert.NOTICE


def test_swaying_head_behind_sunglasses_never_becomes_neutral_pose():
    scenario = DriveScenario(35, repeat(0.1), OCCLUDED).repeat_segments(
        200, (2, {"yaw": 35}), (2, {"yaw": 41})
    )
    assert {state.alert for state in scenario.states if state.stamp_s > 11.2} == {Alert.CRITICAL}


def test_scanning_behind_sunglasses_corrects_wrong_provisional_pose():
    scenario = DriveScenario(0, baseline=OCCLUDED)
    scenario.run_segment(2, {"pitch": -25})
    assert is_trusted(scenario.repeat_segments(60, *SCAN, (2,)).states[-1])


def test_closure_followed_by_sunglasses_ends_on_scanning_but_not_on_small_motion():
    scenario = DriveScenario()
    scenario.run_segment(1, CLOSED)
    scenario.repeat_segments(20, (1, OCCLUDED, {"yaw": 5}), (1, OCCLUDED))
    assert scenario.states[-1].alert is Alert.CRITICAL
    scenario.repeat_segments(8, *((*segment, OCCLUDED) for segment in SCAN))
    assert scenario.states[-1].alert is Alert.NOTICE


def test_putting_on_sunglasses_during_blink_gives_no_warning():
    scenario = DriveScenario().repeat_segments(9, (0.2, CLOSED), (1.2, OCCLUDED), (7.6, OCCLUDED, {"yaw": 5}))
    assert max(state.alert for state in scenario.states) is Alert.NONE


def test_turn_at_onset_is_timed_as_glance_and_delays_alerts_by_1_s():
    scenario = DriveScenario()
    assert scenario.measure_onsets(4.5, APPEARS_CLOSED, {"yaw": 25}) == approx_onsets(warning=2, critical=4)
    delayed_states = [state for state in scenario.states if 0.55 < state.stamp_s < 1.9]
    assert {(state.eyes, state.attention) for state in delayed_states} == {(Eyes.UNKNOWN, Attention.AWAY)}
    assert scenario.states[-1].eyes is Eyes.CLOSED


def test_nod_that_also_turns_delays_nothing():
    pose = {"yaw": 25, "pitch": 35, "roll": 20}
    assert DriveScenario().measure_onsets(4, CLOSED, pose) == approx_onsets(warning=1, critical=3)


def test_late_turn_delays_nothing():
    scenario = DriveScenario().repeat_segments(2, (0.9, CLOSED), (1.1, CLOSED, SIDEWAYS))
    assert scenario.get_onset_s("warning") == approx(1, abs=0.1)


def test_blink_during_turn_out_of_view_is_only_looking_away():
    scenario = DriveScenario().repeat_segments(5, (0.2, CLOSED, SIDEWAYS), (4.8, NO_FACE))
    assert scenario.states[-1].causes == Cause.LOOKING_AWAY | Cause.UNMONITORED


def test_open_mouth_does_not_exempt_nod():
    assert DriveScenario().measure_onsets(2, CLOSED, DOWN, YAWN)["warning"] == approx(1, abs=0.1)


def test_degraded_eyes_are_unknown_and_their_blinks_give_no_warning():
    scenario = DriveScenario().repeat_segments(30, (1.5, DEGRADED), (0.3, DEGRADED, CLOSED))
    assert Eyes.OPEN not in {state.eyes for state in scenario.states}
    assert max(state.alert for state in scenario.states) is Alert.NOTICE
    assert scenario.measure_onsets(2, DEGRADED, CLOSED)["warning"] <= 1


def test_marginal_image_quality_ends_blink_but_not_longer_closure():
    scenario = DriveScenario().repeat_segments(30, (3, DEGRADED), (0.1,), (0.2, CLOSED))
    assert scenario.get_audible_duration_s() == 0
    for segment in (3, DEGRADED), (0.1,), (0.7, CLOSED):
        scenario.run_segment(*segment)
    assert scenario.run_segment(3, DEGRADED).alert is Alert.CRITICAL


@pytest.mark.parametrize("baseline", [CLOSED, OCCLUDED, DEGRADED, {"is_ambiguous": True}])
def test_driver_not_verified_awake_is_never_trusted(baseline):
    scenario = DriveScenario(40, baseline=baseline, speed_mps=0)
    assert not any(state.alert in (Alert.NONE, Alert.NOTICE) for state in scenario.states)


@pytest.mark.parametrize(("pitch", "is_expected_trusted"), [(0, True), (35, False)])
def test_moving_wearer_of_sunglasses_counts_as_awake_only_if_upright(pitch, is_expected_trusted):
    scenario = DriveScenario(3, baseline=OCCLUDED | {"pitch": pitch})
    assert is_trusted(scenario.run_segment(20, {"yaw": 5})) == is_expected_trusted


def test_new_driver_must_be_observed_awake_again():
    assert DriveScenario().run_segment(1, OCCLUDED, {"driver_id": 1}).alert is Alert.UNKNOWN
