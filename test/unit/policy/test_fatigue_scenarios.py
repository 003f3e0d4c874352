import math
from itertools import repeat

import pytest
from pytest import approx
from support.scenarios import (
    CLOSED,
    DOWN,
    FAULT,
    NARROWED,
    NO_CAMERA,
    NO_FACE,
    OCCLUDED,
    SIDEWAYS,
    YAWN,
    DriveScenario,
    approx_onsets,
)

from litefat_ros.state import Activity, Alert, Cause, Eyes

DROPOUTS = [NO_FACE, NO_CAMERA, FAULT, OCCLUDED]


def test_closure_is_warning_at_1_s_critical_at_3_s_and_unresponsive_at_6_s():
    scenario = DriveScenario()
    assert scenario.measure_onsets(5.9, CLOSED) == approx_onsets(warning=1, critical=3)
    assert scenario.states[-1].causes & ~Cause.PERCLOS == Cause.EYES_CLOSED
    state = scenario.run_segment(0.2, CLOSED)
    assert Cause.UNRESPONSIVE in state.causes
    assert (state.microsleep_count, state.blink_count, state.fatigue) == (1, 0, 1)
    assert state.eyes_closed_s == approx(6.1, abs=0.06)


def test_alert_level_and_score_decay_over_2_s_of_recovery():
    scenario = DriveScenario(60)
    scenario.run_segment(3.5, CLOSED)
    assert [scenario.run_segment(0.6).alert.label for _ in range(4)] == [
        "critical",
        "warning",
        "notice",
        "none",
    ]
    assert 0.6 < scenario.states[-1].fatigue < 0.9


def test_blinks_are_counted_on_reopening_and_exempt_from_perclos():
    scenario = DriveScenario()
    for count in range(30):
        assert scenario.run_segment(0.3, CLOSED).blink_count == count
        state = scenario.run_segment(1.7)
    assert (state.blink_count, state.perclos, state.alert, state.microsleep_count) == (30, 0, Alert.NONE, 0)


def test_blink_without_observed_onset_is_not_counted():
    scenario = DriveScenario(0)
    scenario.run_segment(0.1, CLOSED)
    assert scenario.run_segment(1).blink_count == 0


@pytest.mark.parametrize(("reopened_s", "expected_alerts"), [(0.1, {"warning"}), (0.25, set())])
def test_closure_resets_only_after_reopen_s(reopened_s, expected_alerts):
    scenario = DriveScenario()
    scenario.run_segment(0.7, CLOSED)
    scenario.run_segment(reopened_s)
    assert set(scenario.measure_onsets(0.5, CLOSED)) == expected_alerts


@pytest.mark.parametrize("dropout", DROPOUTS)
def test_closure_keeps_escalating_during_dropout(dropout):
    scenario = DriveScenario()
    scenario.run_segment(0.7, CLOSED)
    assert scenario.measure_onsets(20, dropout)["critical"] == approx(2.3, abs=0.1)
    assert scenario.states[-1].alert is Alert.CRITICAL
    assert scenario.run_segment(2.5).fatigue_alert <= Alert.NOTICE


@pytest.mark.parametrize("dropout", [NO_CAMERA, FAULT])
@pytest.mark.parametrize("brief_override", [CLOSED, DOWN])
def test_blink_or_glance_before_camera_failure_does_not_escalate(brief_override, dropout):
    scenario = DriveScenario()
    scenario.run_segment(0.3, brief_override)
    assert set(scenario.measure_onsets(9, dropout)) <= {"notice"}
    assert scenario.states[-1].causes in (0, Cause.UNMONITORED)


def test_intermittent_face_detection_does_not_reset_closure():
    scenario = DriveScenario()
    for _ in range(8):
        scenario.run_segment(0.3, CLOSED)
        state = scenario.run_segment(0.2, NO_FACE)
    assert state.alert is Alert.CRITICAL


@pytest.mark.parametrize("dropout", DROPOUTS)
def test_dropout_pauses_recovery(dropout):
    scenario = DriveScenario()
    scenario.run_segment(3.5, CLOSED)
    scenario.run_segment(0.3)
    assert scenario.run_segment(8, dropout).fatigue_alert is Alert.CRITICAL


def test_slump_is_unresponsive_at_6_s_during_dropout_while_stationary():
    scenario = DriveScenario()
    scenario.speed_mps = 0
    scenario.run_segment(3.5, DOWN, OCCLUDED)
    assert scenario.measure_onsets(6, NO_FACE)["critical"] == approx(2.5, abs=0.1)


def test_downward_pitch_with_open_eyes_is_not_unresponsive():
    scenario = DriveScenario()
    scenario.speed_mps = 0
    assert set(scenario.measure_onsets(30, DOWN)) == {"notice"}


@pytest.mark.parametrize(
    "slump", [DOWN, {"roll": 45}, {"roll": -45}, {"pitch": -28}, {"pitch": -50}, {"lean_distance": 1.4}]
)
@pytest.mark.parametrize("speed_mps", [0, 25])
def test_slump_with_occluded_eyes_is_unresponsive_and_never_becomes_neutral_pose(slump, speed_mps):
    scenario = DriveScenario(baseline=OCCLUDED, speed_mps=speed_mps)
    scenario.run_segment(400, slump)
    assert all(Cause.UNRESPONSIVE in state.causes for state in scenario.states if state.stamp_s > 6.1)
    scenario.run_segment(1)
    assert scenario.run_segment(2, {"yaw": 5}).fatigue_alert is Alert.NONE


def test_head_roll_from_first_frame_is_unresponsive():
    assert DriveScenario(0).measure_onsets(7, OCCLUDED, {"roll": 45}) == approx_onsets(warning=2, critical=4)


def test_blinks_add_to_perclos_after_quota_is_exhausted():
    scenario = DriveScenario().repeat_segments(180, (0.45, CLOSED), (0.2,))
    assert scenario.get_onset_s("warning") < 32 and scenario.get_audible_duration_s() > 90


def test_yawn_exemption_quota_limits_repeated_long_closures():
    assert DriveScenario().repeat_segments(120, (5.5, CLOSED, YAWN), (2,)).get_audible_duration_s() > 60


def test_yawn_exempts_closure_after_mouth_is_occluded():
    scenario = DriveScenario()
    scenario.run_segment(0.5, CLOSED, {"mouth_aspect_ratio": 0.7})
    assert scenario.measure_onsets(3, CLOSED, {"mouth_aspect_ratio": math.nan}) == {}
    assert DriveScenario().measure_onsets(2, CLOSED, {"mouth_aspect_ratio": math.nan}) == approx_onsets(
        warning=1
    )


def test_brief_dropouts_accumulate():
    assert DriveScenario().repeat_segments(60, (1.9, NO_FACE), (0.6,)).get_onset_s("warning") < 30
    assert DriveScenario().repeat_segments(60, (8.3, OCCLUDED), (0.7,)).get_onset_s("notice") < 25


def test_one_yawn_gives_notice_and_three_give_one_rate_limited_warning():
    scenario = DriveScenario()
    for count in (1, 2):
        assert scenario.measure_onsets(3, YAWN) == approx_onsets(notice=0.6)
        state = scenario.run_segment(20)
        assert (state.yawn_count, state.alert) == (count, Alert.NONE)
    assert scenario.measure_onsets(5, YAWN) == approx_onsets(warning=0.6, notice=3.6)
    scenario.run_segment(10)
    assert scenario.measure_onsets(3, YAWN) == approx_onsets(notice=0)
    assert scenario.run_segment(300).alert is Alert.NONE


def test_window_warnings_repeat_at_most_every_5_min():
    scenario, warning_times_s = DriveScenario(), []
    for _ in range(14):
        start_time_s = scenario.now_s
        if "warning" in scenario.measure_onsets(30, YAWN):
            warning_times_s.append(start_time_s)
        scenario.run_segment(1)
    assert len(warning_times_s) == 2
    assert warning_times_s[1] - warning_times_s[0] == approx(300, abs=31)


def test_perclos_is_nan_for_30_s_then_gives_notice_and_one_rate_limited_warning():
    scenario = DriveScenario(29, repeat(0.1))  # too slow for `drowsiness`, which would alert first
    assert math.isnan(scenario.states[-1].perclos)
    assert scenario.run_segment(31).perclos == 0
    states = []
    for _ in range(20):
        scenario.run_segment(0.8, CLOSED)
        states += scenario.states
        scenario.run_segment(1.2)
        states += scenario.states
    for alert, threshold in ((Alert.NOTICE, 0.08), (Alert.WARNING, 0.15)):
        assert next(state.perclos for state in states if state.alert is alert) == approx(threshold, abs=0.012)
    assert [state.alert for state in states].count(Alert.WARNING) == approx(3 * 10, abs=1)
    assert (states[-1].alert, states[-1].causes) == (Alert.NOTICE, Cause.PERCLOS)
    assert states[-1].perclos == approx(16 / 60, abs=0.02)
    assert scenario.run_segment(60).alert is Alert.NONE


def test_yawn_exempts_closure_until_grace_period_ends():
    scenario = DriveScenario()
    scenario.run_segment(1.2, CLOSED, {"mouth_aspect_ratio": 0.7})  # not yet classified as yawning
    scenario.run_segment(2, CLOSED, YAWN)
    scenario.run_segment(1.2, CLOSED)
    state = scenario.run_segment(0.5)
    assert (state.causes, state.microsleep_count, state.perclos) == (Cause.YAWNING, 0, 0)


def test_yawning_class_with_closed_mouth_exempts_no_closure():
    scenario, false_yawn = DriveScenario(), YAWN | {"mouth_aspect_ratio": 0.1}
    assert scenario.run_segment(3, false_yawn).yawn_count == 1
    assert scenario.measure_onsets(2, CLOSED, false_yawn)["warning"] == approx(1, abs=0.1)


def test_closure_timer_keeps_running_during_yawn():
    scenario = DriveScenario()
    scenario.run_segment(2, CLOSED, YAWN)
    assert scenario.measure_onsets(3, CLOSED)["critical"] == approx(1.5, abs=0.1)


def test_closure_with_continuous_yawn_is_critical_at_6_s():
    scenario = DriveScenario()
    assert scenario.measure_onsets(7, CLOSED, YAWN) == approx_onsets(notice=0.6, critical=6)
    assert Cause.UNRESPONSIVE | Cause.EYES_CLOSED in scenario.states[-1].causes


def test_yawn_does_not_lower_or_defer_active_alert():
    scenario = DriveScenario()
    scenario.run_segment(1.5, CLOSED)
    assert scenario.measure_onsets(3, CLOSED, YAWN) == approx_onsets(warning=0, critical=1.5)


def test_narrowed_eyes_are_closed_only_with_raised_closed_openness():
    assert DriveScenario().measure_onsets(20, NARROWED) == {}
    assert DriveScenario(closed_openness=0.8).measure_onsets(2, NARROWED) == approx_onsets(warning=1)


@pytest.mark.parametrize("closed_openness", [0.2, 0.4, 0.6, 0.8])
def test_eyes_are_closed_below_closed_openness_and_not_open_when_uncertain(closed_openness):
    for step in range(21):
        state = DriveScenario(1, closed_openness=closed_openness).run_segment(
            0.1, {"closed_probability": step / 20}
        )
        assert (state.eyes is Eyes.CLOSED) == (state.eye_openness < closed_openness)
        assert state.eyes is not Eyes.OPEN or step / 20 < 0.35


def test_eyes_closed_from_first_frame_stay_closed():
    scenario = DriveScenario(0)
    scenario.run_segment(120, CLOSED)
    assert {state.eyes for state in scenario.states} == {Eyes.CLOSED}


@pytest.mark.parametrize("eye_aspect_ratio", [0.13, 0.28, 0.4])
def test_openness_converges_to_1_for_narrow_and_wide_eyes(eye_aspect_ratio):
    scenario = DriveScenario(10, baseline={"eye_aspect_ratio": eye_aspect_ratio})
    assert {state.eyes for state in scenario.states} == {Eyes.OPEN}
    assert scenario.states[-1].eye_openness == approx(1)


def test_aspect_ratio_baseline_does_not_follow_gradual_decline():
    scenario = DriveScenario(60, baseline={"eye_aspect_ratio": 0.32})
    for step in range(30):
        state = scenario.run_segment(10, {"eye_aspect_ratio": 0.32 - 0.0025 * step})
    assert state.eye_openness < 0.83


def test_aspect_ratio_baseline_ignores_frames_with_turned_head():
    scenario = DriveScenario(6)
    scenario.run_segment(20, SIDEWAYS, {"eye_aspect_ratio": 0.4})
    assert scenario.run_segment(0.1).eye_openness == approx(1)


@pytest.mark.parametrize("override", [OCCLUDED, {"yaw": 65}])
def test_occluded_or_profile_eyes_are_unknown(override):
    state = DriveScenario().run_segment(1, override)
    assert state.eyes is Eyes.UNKNOWN
    assert all(map(math.isnan, (state.eye_openness, state.eyes_closed_s, state.gaze_yaw)))


def test_occluded_eyes_give_notice_and_head_pose_alerts_continue():
    scenario = DriveScenario(0)
    scenario.run_segment(1, OCCLUDED, {"yaw": 5})
    assert scenario.measure_onsets(40, OCCLUDED) == approx_onsets(notice=9)
    assert scenario.states[-1].causes == Cause.EYES_UNSEEN
    assert scenario.measure_onsets(5, OCCLUDED, SIDEWAYS)["warning"] == approx(4, abs=0.1)


@pytest.mark.parametrize("dropout", [NO_FACE, NO_CAMERA, FAULT])
@pytest.mark.parametrize(
    ("speed_mps", "onsets_s"),
    [
        (math.nan, {"notice": 2, "warning": 10}),
        (20, {"notice": 2, "warning": 10, "critical": 30}),
        (0, {"notice": 2}),
    ],
)
def test_unmonitored_alert_escalates_by_speed_and_is_never_none(dropout, speed_mps, onsets_s):
    scenario = DriveScenario()
    scenario.speed_mps = speed_mps
    assert scenario.measure_onsets(40, dropout) == approx_onsets(**onsets_s)
    assert all(state.alert is not Alert.NONE for state in scenario.states)
    assert scenario.run_segment(2.5).alert is Alert.NONE


def test_detections_shorter_than_debounce_do_not_reset_unmonitored():
    scenario = DriveScenario()
    for _ in range(8):
        scenario.run_segment(0.1)
        state = scenario.run_segment(1.4, NO_FACE)
    assert state.alert is Alert.WARNING


def test_only_unresponsive_exceeds_notice_while_stationary():
    scenario = DriveScenario()
    scenario.speed_mps = 0
    assert scenario.measure_onsets(7, CLOSED) == approx_onsets(notice=1, critical=6)


UNCONFIRMED_YAWN = YAWN | {"mouth_aspect_ratio": 0.05}


def test_yawn_without_mouth_confirmation_counts_only_after_timeout():
    scenario = DriveScenario().repeat_segments(20, (1.5, UNCONFIRMED_YAWN), (2,))
    assert {(state.yawn_count, state.alert) for state in scenario.states} == {(0, Alert.NONE)}
    assert scenario.measure_onsets(4, UNCONFIRMED_YAWN) == approx_onsets(notice=2)
    assert scenario.states[-1].yawn_count == 1


def test_yawning_class_with_repeated_mouth_closing_is_not_counted():
    assert (
        DriveScenario().repeat_segments(20, (0.4, YAWN), (0.3, UNCONFIRMED_YAWN)).states[-1].yawn_count == 0
    )


@pytest.mark.parametrize("noise_time_s", [0.1, 0.3, 0.5])
def test_mouth_aspect_ratio_noise_within_hysteresis_does_not_interrupt_yawn(noise_time_s):
    scenario = DriveScenario()
    scenario.run_segment(noise_time_s, YAWN)
    scenario.run_segment(0.2, YAWN, {"mouth_aspect_ratio": 0.22})
    assert scenario.run_segment(0.5, YAWN).yawn_count == 1


def test_yawn_with_small_mouth_aspect_ratio_counts_after_timeout():
    assert DriveScenario().measure_onsets(3, YAWN, {"mouth_aspect_ratio": 0.33}) == approx_onsets(notice=2)


def test_yawn_without_mouth_confirmation_does_not_defer_closure_warning():
    assert DriveScenario().measure_onsets(4, CLOSED, UNCONFIRMED_YAWN) == approx_onsets(warning=1, critical=3)


def test_yawn_with_brief_mouth_occlusion_counts_once():
    override = {"mouth_aspect_ratio": float("nan"), "activity": Activity.UNKNOWN}
    assert DriveScenario().repeat_segments(5, (2, YAWN), (1, override), (2, YAWN)).states[-1].yawn_count == 1
