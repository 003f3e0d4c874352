import math
from itertools import groupby

import pytest
from pytest import approx
from support.scenarios import (
    APPEARS_CLOSED,
    CLOSED,
    DOWN,
    LOWERED,
    NO_CAMERA,
    NO_FACE,
    OCCLUDED,
    SIDEWAYS,
    TALK,
    DriveScenario,
    approx_onsets,
)

from litefat_ros.state import Alert, Attention, Cause, Eyes


@pytest.mark.parametrize("override", [DOWN, LOWERED, {"eye_pitch": 25}, {"pitch": 12, "eye_pitch": 12}])
def test_downward_head_or_eye_pitch_escalates_at_2_3_and_6_s(override):
    scenario = DriveScenario()
    assert scenario.measure_onsets(7, override) == approx_onsets(notice=2, warning=3, critical=6)
    state = scenario.states[-1]
    assert (state.distraction_alert, state.distraction, state.away_s) == (
        Alert.CRITICAL,
        1,
        approx(7, abs=0.1),
    )


@pytest.mark.parametrize(
    "override", [SIDEWAYS, {"yaw": -40}, {"yaw": 20, "eye_yaw": 15}, {"lean_distance": 1.3}]
)
def test_sideways_glance_is_critical_only_after_calibration(override):
    assert DriveScenario().measure_onsets(12, override) == approx_onsets(notice=3, warning=4, critical=11)
    assert DriveScenario(8).measure_onsets(14, override) == approx_onsets(notice=3, warning=4)


def test_opposite_eye_yaw_compensates_head_yaw():
    assert DriveScenario().run_segment(5, {"yaw": 35, "eye_yaw": -25}).attention is Attention.ROAD


def test_blink_does_not_end_glance():
    scenario = DriveScenario()
    scenario.run_segment(1, {"eye_pitch": 25})
    assert scenario.run_segment(0.3, CLOSED).away_s == approx(1.3, abs=0.1)


def test_road_gaze_shorter_than_recovery_does_not_clear_distraction():
    scenario = DriveScenario()
    scenario.run_segment(4, DOWN)
    assert scenario.run_segment(0.8).alert is Alert.WARNING
    assert scenario.measure_onsets(3, DOWN) == approx_onsets(warning=0, critical=2)
    assert scenario.run_segment(2.2).alert is Alert.NONE
    assert scenario.measure_onsets(2.5, DOWN) == approx_onsets(notice=2)


def test_short_glances_accumulate_and_reset_after_2_s_on_road():
    scenario = DriveScenario()
    for glance_count in range(1, 8):
        state = scenario.run_segment(1.5, DOWN)
        assert (state.causes, state.alert) == (
            (Cause.SHORT_GLANCES, Alert.WARNING) if glance_count == 7 else (0, Alert.NONE)
        )
        scenario.run_segment(1)
    assert scenario.run_segment(0.8).alert is Alert.WARNING
    assert scenario.run_segment(0.4).alert is Alert.NONE
    assert scenario.measure_onsets(1.5, DOWN) == {}


@pytest.mark.parametrize(("override", "accumulates"), [(SIDEWAYS, False), (DOWN, True)])
def test_mirror_checks_are_exempt_but_downward_glances_accumulate(override, accumulates):
    scenario = DriveScenario()
    assert (scenario.repeat_segments(34, (1.2,), (0.8, override)).get_onset_s("warning") < 34) == accumulates


def test_talking_raises_only_the_score_unless_talking_notice_is_set():
    state = DriveScenario().run_segment(20, TALK)
    assert (state.alert, state.causes, state.distraction) == (Alert.NONE, 0, approx(0.3))
    state = DriveScenario(talking_notice=True).run_segment(1, TALK)
    assert (state.distraction_alert, state.causes) == (Alert.NOTICE, Cause.TALKING)


def test_glance_continues_when_face_is_lost_during_turn():
    scenario = DriveScenario()
    scenario.run_segment(0.2, SIDEWAYS)
    state = scenario.run_segment(5, NO_FACE)
    assert (state.attention, state.distraction_alert) == (Attention.AWAY, Alert.WARNING)


def test_camera_loss_during_mirror_check_is_not_looking_away():
    scenario = DriveScenario()
    scenario.run_segment(0.2, SIDEWAYS)
    assert scenario.run_segment(6, NO_CAMERA).causes == Cause.UNMONITORED


def test_low_speed_limits_distraction_to_notice_and_stops_accumulation():
    scenario = DriveScenario(speed_mps=3)
    assert scenario.measure_onsets(20, {"eye_pitch": 25}) == approx_onsets(notice=2)
    scenario.speed_mps = 20
    assert scenario.measure_onsets(1.5, {"eye_pitch": 25}) == approx_onsets(notice=0, warning=1)
    assert DriveScenario(speed_mps=3).measure_onsets(2, CLOSED) == approx_onsets(warning=1)


def test_negative_speed_counts_as_moving():
    assert "warning" in DriveScenario(speed_mps=-8).measure_onsets(4, DOWN)


@pytest.mark.parametrize(
    "camera_pose", [{}, {"yaw": 35}, {"yaw": -35}, {"pitch": -25}, {"yaw": 25, "pitch": 15, "roll": 8}]
)
def test_neutral_pose_is_usable_after_5_s_and_calibrates_for_any_camera_pose(camera_pose):
    scenario = DriveScenario(4.5, baseline=camera_pose)
    assert scenario.states[-1].attention is Attention.UNKNOWN
    state = scenario.run_segment(0.6)
    assert (state.attention, state.calibrated) == (Attention.ROAD, False)
    assert (state.head_yaw, state.head_pitch, state.head_roll, state.gaze_yaw) == approx(
        (0, 0, 0, 0), abs=1e-6
    )
    assert scenario.run_segment(26).calibrated


def test_neutral_pose_converges_over_minutes():
    scenario = DriveScenario(6, baseline={"yaw": 8})
    assert math.degrees(scenario.run_segment(180, {"yaw": 0}).head_yaw) == approx(0, abs=0.5)


@pytest.mark.parametrize("phone_pose", [DOWN, {"yaw": -35, "pitch": 22}, SIDEWAYS, {"eye_pitch": 25}])
def test_long_glance_does_not_shift_neutral_pose(phone_pose):
    scenario = DriveScenario(60)
    scenario.run_segment(70, phone_pose)
    assert {state.attention for state in scenario.states} == {Attention.AWAY}
    assert scenario.run_segment(0.1).attention is Attention.ROAD


@pytest.mark.parametrize("phone_pose", [DOWN, {"yaw": -35, "pitch": 22}, SIDEWAYS, {"eye_pitch": 25}])
def test_neutral_pose_recovers_from_initial_phone_use(phone_pose):
    scenario = DriveScenario(0)
    scenario.run_segment(10, phone_pose)
    state = scenario.run_segment(45)
    assert (state.alert, state.gaze_yaw, state.gaze_pitch) == (
        Alert.NONE,
        approx(0, abs=0.02),
        approx(0, abs=0.02),
    )
    assert "warning" in scenario.measure_onsets(6, phone_pose)


def test_fixed_neutral_pose_applies_from_first_frame_and_is_constant():
    scenario = DriveScenario(0, forward_yaw_deg=-10, forward_pitch_deg=0)
    assert scenario.measure_onsets(100, {"yaw": 30}) == approx_onsets(notice=3, warning=4, critical=11)
    assert math.degrees(scenario.states[-1].head_yaw) == approx(40)


def test_stationary_samples_never_calibrate_and_are_discarded_on_moving():
    scenario = DriveScenario(0, speed_mps=0)
    assert not scenario.run_segment(100, DOWN).calibrated
    scenario.speed_mps = 15
    assert scenario.measure_onsets(31) == {}
    assert (scenario.states[-1].head_pitch, scenario.states[-1].calibrated) == (approx(0), True)
    scenario.speed_mps = 0
    scenario.run_segment(100, SIDEWAYS)
    assert scenario.run_segment(0.1).head_yaw == approx(0)


CONSOLE = {"yaw": -40, "pitch": 5}


@pytest.mark.parametrize("console_s", [20, 40, 120, 900])
@pytest.mark.parametrize(("console_pose", "road_pose"), [(CONSOLE, {}), ({"pitch": 15}, {"yaw": 40})])
def test_neutral_pose_is_replaced_after_timeout_in_another_pose(console_pose, road_pose, console_s):
    scenario = DriveScenario(0)
    scenario.run_segment(console_s, console_pose)
    scenario.repeat_segments(300, (3, road_pose), (0.2, road_pose, CLOSED))
    assert scenario.get_audible_duration_s() <= 30
    assert [is_calibrated for is_calibrated, _ in groupby(state.calibrated for state in scenario.states)][
        -2:
    ] == [
        False,
        True,
    ]
    assert (scenario.states[-1].alert, scenario.states[-1].head_yaw) == (Alert.NONE, approx(0, abs=0.02))


@pytest.mark.parametrize(("eyelids", "timeout_s"), [({}, 80), (LOWERED, 160)])
def test_sustained_lower_pose_of_awake_driver_becomes_neutral_pose(eyelids, timeout_s):
    scenario = DriveScenario(120)
    assert scenario.run_segment(timeout_s, {"pitch": 22}, eyelids).alert is Alert.NONE
    assert scenario.measure_onsets(600, {"pitch": 22}, eyelids) == {}


@pytest.mark.parametrize(
    "phone_pose", [DOWN, LOWERED, APPEARS_CLOSED | DOWN, {"yaw": -35, "pitch": 22}, SIDEWAYS]
)
@pytest.mark.parametrize("warmup_s", [8, 60])
def test_60_s_phone_glance_keeps_alert_audible(phone_pose, warmup_s):
    scenario = DriveScenario(warmup_s)
    scenario.run_segment(60, phone_pose)
    assert all(state.alert >= Alert.WARNING for state in scenario.states if state.stamp_s > 4.1)
    assert scenario.run_segment(2.1).distraction_alert is Alert.NONE


@pytest.mark.parametrize("reading_s", [2, 4, 20])
def test_initially_lowered_eyelids_do_not_become_baseline(reading_s):
    scenario = DriveScenario(0).repeat_segments(30, (reading_s, LOWERED), (1.2,))
    assert scenario.run_segment(3.2, LOWERED).distraction_alert >= Alert.WARNING


def test_permanently_lowered_eyelids_become_baseline():
    assert DriveScenario(0).measure_onsets(120, LOWERED).keys() <= {"notice"}


@pytest.mark.parametrize("sideways_s", [2.2, 2.5, 2.8, 3.2])
@pytest.mark.parametrize(("sideways_pose", "road_pose"), [(SIDEWAYS, {}), ({}, SIDEWAYS)])
def test_sideways_pose_for_half_of_first_5_s_causes_no_later_warning(sideways_pose, road_pose, sideways_s):
    scenario = DriveScenario(0)
    scenario.run_segment(sideways_s, sideways_pose)
    assert "warning" not in scenario.measure_onsets(60, road_pose)
    assert scenario.states[-1].attention is Attention.ROAD


def test_mirror_checks_accumulate_after_quota_is_exhausted():
    scenario = DriveScenario().repeat_segments(120, (0.9, SIDEWAYS), (0.2,))
    assert scenario.get_onset_s("warning") < 26 and scenario.get_audible_duration_s() > 75


def test_road_gaze_stops_clearing_glance_sum_after_quota_is_exhausted():
    assert DriveScenario().repeat_segments(60, (2.8, SIDEWAYS), (2.2,)).get_onset_s("warning") < 45


def test_face_lost_during_fast_turn_is_looking_away():
    scenario = DriveScenario()
    scenario.run_segment(0.1, {"yaw": 21})
    assert scenario.run_segment(1, NO_FACE).attention is Attention.AWAY


@pytest.mark.parametrize("yaw_sign", [-1, 1])
@pytest.mark.parametrize(
    ("camera_yaw", "yaw_delta", "attention"),
    [
        (20, 12, Attention.AWAY),
        (0, 12, Attention.UNKNOWN),
        (40, -12, Attention.UNKNOWN),
        (40, 0, Attention.UNKNOWN),
    ],
)
def test_face_lost_after_small_outward_turn_from_oblique_camera_is_looking_away(
    yaw_sign, camera_yaw, yaw_delta, attention
):
    scenario = DriveScenario(baseline={"yaw": yaw_sign * camera_yaw})
    assert scenario.run_segment(0.8, {"yaw": yaw_sign * (camera_yaw + yaw_delta)}).attention is Attention.ROAD
    assert scenario.run_segment(1, NO_FACE).attention is attention


@pytest.mark.parametrize(
    "segments",
    [
        [(2, APPEARS_CLOSED)],
        [(0.85, APPEARS_CLOSED), (2, APPEARS_CLOSED, DOWN)],
        [(2, CLOSED, {"pitch": 12})],
        [(2, APPEARS_CLOSED, {"pitch": -20})],
        [(2, APPEARS_CLOSED, {"pitch": -15, "yaw": 12})],
    ],
    ids=[
        "stationary head",
        "late nod",
        "high closed probability",
        "backward pitch",
        "backward pitch and yaw",
    ],
)
def test_apparent_closure_without_glance_evidence_is_closure(segments):
    assert DriveScenario().repeat_segments(2, *segments).get_onset_s("warning") == approx(1, abs=0.1)


@pytest.mark.parametrize("override", [SIDEWAYS, {"yaw": -15}, {"pitch": -15}, {"yaw": 25, "pitch": -25}])
def test_apparent_closure_during_return_to_neutral_pose_is_closure(override):
    scenario = DriveScenario()
    scenario.run_segment(0.8, override)
    assert scenario.measure_onsets(2, APPEARS_CLOSED) == approx_onsets(warning=1)
    assert (scenario.states[-1].eyes, scenario.states[-1].attention) == (Eyes.CLOSED, Attention.ROAD)


def test_initial_apparent_closure_at_fixed_neutral_pose_is_closure():
    scenario = DriveScenario(0, forward_yaw_deg=0, forward_pitch_deg=0)
    assert scenario.measure_onsets(2, APPEARS_CLOSED) == approx_onsets(warning=1)


def test_driver_change_resets_glance_start_time():
    scenario = DriveScenario()
    scenario.run_segment(0.1, APPEARS_CLOSED, SIDEWAYS)
    scenario.run_segment(1.5, NO_CAMERA)
    state = scenario.run_segment(0.7, APPEARS_CLOSED, {"driver_id": 1})
    assert state.eyes_closed_s < 1 and not state.away_s > 1


@pytest.mark.parametrize("overrides", [[DOWN], [DOWN, OCCLUDED], [DOWN, SIDEWAYS, APPEARS_CLOSED]])
def test_bending_down_and_exiting_stationary_vehicle_gives_only_notice(overrides):
    scenario = DriveScenario()
    scenario.speed_mps = 0
    scenario.run_segment(1.5, *overrides)
    assert set(scenario.measure_onsets(60, NO_FACE)) == {"notice"}


def test_separate_glances_before_calibration_do_not_accumulate():
    assert DriveScenario(0).repeat_segments(5.4, (1,), (1.7, LOWERED)).get_onset_s("notice") == math.inf


@pytest.mark.parametrize("unknown_speed_s", [0.2, 3])
def test_parked_vehicle_calibrates_when_first_speed_is_late(unknown_speed_s):
    scenario = DriveScenario(unknown_speed_s)
    scenario.speed_mps = 0
    assert scenario.run_segment(6).attention is Attention.ROAD
    scenario.speed_mps = 20
    assert scenario.run_segment(31).calibrated


def test_changing_driver_region_restarts_calibration():
    scenario = DriveScenario()
    scenario.apply_settings(driver_region=(0.5, 0, 1, 1))
    assert not scenario.run_segment(0.1, SIDEWAYS).calibrated
    assert scenario.run_segment(6, SIDEWAYS).attention is Attention.ROAD


def test_blink_transitions_are_not_glances():
    scenario = DriveScenario().repeat_segments(30, (0.1, LOWERED), (0.2, CLOSED), (0.1, LOWERED), (1.6,))
    assert {state.attention for state in scenario.states} == {Attention.ROAD}


def test_brief_eyelid_lowering_accumulates_after_quota_is_exhausted():
    assert DriveScenario().repeat_segments(60, (0.2, LOWERED), (0.1,)).get_onset_s("warning") < 30


WIDE_EYES = {"eye_aspect_ratio": 0.36}


def test_excess_aperture_compensates_downward_head_pitch():
    assert DriveScenario().measure_onsets(7, {"pitch": 25}, WIDE_EYES) == {}
    assert DriveScenario().measure_onsets(4, DOWN, WIDE_EYES) == approx_onsets(notice=2, warning=3)


def test_excess_aperture_is_ignored_until_baseline_is_valid():
    scenario = DriveScenario(0, forward_yaw_deg=0, forward_pitch_deg=0)
    assert scenario.measure_onsets(4, {"pitch": 25}, WIDE_EYES) == approx_onsets(notice=2, warning=3)


@pytest.mark.parametrize(
    ("camera_yaw", "profile_yaw", "attention"),
    [(0, 70, Attention.AWAY), (50, -70, Attention.AWAY), (50, 70, Attention.UNKNOWN)],
)
def test_profile_without_face_is_away_unless_near_neutral_yaw(camera_yaw, profile_yaw, attention):
    scenario = DriveScenario(baseline={"yaw": camera_yaw})
    scenario.run_segment(0.1, NO_FACE, {"profile_yaw": profile_yaw})
    assert scenario.run_segment(2, NO_FACE).attention is attention
