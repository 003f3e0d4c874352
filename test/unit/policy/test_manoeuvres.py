import math

import pytest
from pytest import approx
from support.scenarios import CLOSED, DOWN, NO_CAMERA, NO_FACE, OCCLUDED, DriveScenario

from litefat_ros.state import Alert


def start_manoeuvre(speed_mps, yaw_rate_radps=math.nan):
    scenario = DriveScenario(speed_mps=20)
    scenario.speed_mps, scenario.yaw_rate_radps = speed_mps, yaw_rate_radps
    return scenario


def test_reversing_out_of_view_is_notice_up_to_its_quota():
    assert start_manoeuvre(-1).measure_onsets(40, NO_FACE) == approx({"notice": 2, "critical": 30}, abs=0.11)


def test_reversing_leaves_no_dropout_time_for_later():
    scenario = start_manoeuvre(-1)
    scenario.run_segment(25, NO_FACE)
    scenario.speed_mps = 10
    scenario.run_segment(3)
    assert scenario.run_segment(1, NO_FACE).alert is Alert.UNKNOWN


@pytest.mark.parametrize(
    ("speed_mps", "dropout"), [(1, NO_FACE), (math.nan, NO_FACE), (-8, NO_FACE), (-1, NO_CAMERA)]
)
def test_only_slow_reversing_with_working_camera_is_exempt(speed_mps, dropout):
    assert start_manoeuvre(speed_mps).measure_onsets(14, dropout)["warning"] == approx(10, abs=0.11)


@pytest.mark.parametrize("side", [-1, 1])
def test_looking_into_bend_is_exempt_up_to_its_quota(side):
    onsets_s = start_manoeuvre(8, side * 0.3).measure_onsets(35, {"yaw": side * 43})
    assert onsets_s == approx({"notice": 33, "warning": 34}, abs=0.2)


@pytest.mark.parametrize(
    ("speed_mps", "yaw_rate_radps", "yaw"),
    [(8, 0.3, -43), (8, 0.3, 75), (8, 0.02, 43), (8, math.nan, 43), (math.nan, 0.3, 43), (-8, 0.3, 43)],
)
def test_other_glances_are_not_exempt(speed_mps, yaw_rate_radps, yaw):
    onsets_s = start_manoeuvre(speed_mps, yaw_rate_radps).measure_onsets(6, {"yaw": yaw})
    assert onsets_s["warning"] == approx(4, abs=0.11)


@pytest.mark.parametrize("manoeuvre", [(-1,), (8, 0.3)])
@pytest.mark.parametrize("sleep", [[CLOSED], [DOWN, OCCLUDED]])
def test_manoeuvre_exempts_neither_closure_nor_slump(manoeuvre, sleep):
    scenario = start_manoeuvre(*manoeuvre).repeat_segments(4, (0.7, *sleep), (3.3, NO_FACE))
    assert (scenario.get_onset_s("warning"), scenario.get_onset_s("critical")) == approx((1, 3), abs=0.11)


@pytest.mark.parametrize("manoeuvre", [(-1,), (8, 0.3)])
@pytest.mark.parametrize("yaw", [10, 43])
def test_manoeuvre_does_not_change_calibration(manoeuvre, yaw):
    scenario = start_manoeuvre(*manoeuvre)
    state = scenario.run_segment(90, {"yaw": yaw})
    assert state.calibrated and math.degrees(state.head_yaw) == approx(yaw)
