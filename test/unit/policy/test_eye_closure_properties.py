"""The five invariants of eye closure, over random head motion, occlusion, frame rate and speed."""

import math
from itertools import repeat

from hypothesis import given
from hypothesis import strategies as st
from support.scenarios import (
    APPEARS_CLOSED,
    CLOSED,
    DEGRADED,
    FAULT,
    LOWERED,
    NO_CAMERA,
    NO_FACE,
    OCCLUDED,
    YAWN,
    DriveScenario,
)

from litefat_ros.state import Alert, Cause, Eyes, is_trusted

PERIODS_S = st.sampled_from([1 / 30, 1 / 15, 0.1, 0.2])
SPEEDS_MPS = st.sampled_from([math.nan, 0, 3, 25])
WARMUPS_S = st.sampled_from([1, 6])
CLOSED_READINGS = st.sampled_from([CLOSED, APPEARS_CLOSED, CLOSED | DEGRADED])
DROPOUTS = st.sampled_from([OCCLUDED, NO_FACE, NO_CAMERA, FAULT, DEGRADED])
READINGS = st.sampled_from([{}, LOWERED, YAWN, CLOSED | YAWN]) | CLOSED_READINGS | DROPOUTS


def make_poses(max_yaw, min_pitch=-40, max_pitch=50):
    return st.fixed_dictionaries(
        {
            "yaw": st.integers(-max_yaw, max_yaw),
            "pitch": st.integers(min_pitch, max_pitch),
            "roll": st.integers(-35, 35),
            "drop_distance": st.floats(0, 1),
        }
    )


def make_segments(poses, readings):
    return st.lists(st.tuples(st.sampled_from([0.1, 0.3, 0.7, 1.5]), poses, readings), min_size=1, max_size=8)


def start_scenario(period_s, speed_mps, warmup_s):
    """The warm-up ends between two frames, so that no frame is on the boundary of a segment."""
    return DriveScenario(max(warmup_s, 2 * period_s) - 0.001, repeat(period_s), speed_mps=speed_mps)


def get_closure_onset_s(scenario):
    return next(state.stamp_s for state in scenario.states if Cause.EYES_CLOSED in state.causes)


@given(make_segments(make_poses(70), READINGS), PERIODS_S, SPEEDS_MPS, WARMUPS_S)
def test_eyes_are_open_only_when_network_says_so(segments, period_s, speed_mps, warmup_s):
    scenario = start_scenario(period_s, speed_mps, warmup_s)
    for duration_s, pose, reading in segments:
        scenario.run_segment(duration_s, pose, reading)
        assert reading in ({}, LOWERED, YAWN) or all(state.eyes is not Eyes.OPEN for state in scenario.states)


@given(st.lists(st.integers(1, 4), min_size=1, max_size=6), make_poses(8), PERIODS_S, SPEEDS_MPS, st.data())
def test_flickering_reading_does_not_restart_closure(run_lengths, pose, period_s, speed_mps, data):
    errors = [OCCLUDED, NO_FACE, {"closed_probability": 0.4}, {"closed_probability": 0.2}]
    errors += [{}] if period_s <= 0.1 else []
    segments = []
    for length in run_lengths:
        segments += [(length * period_s, pose, CLOSED), (period_s, pose, data.draw(st.sampled_from(errors)))]
    scenario = start_scenario(period_s, speed_mps, 6).repeat_segments(7, *segments)
    assert get_closure_onset_s(scenario) <= 1 + 2 * period_s
    assert scenario.get_onset_s("critical") <= (6 if speed_mps == 0 else 3) + 2 * period_s
    assert scenario.states[-1].microsleep_count == 1


@given(st.floats(0.3, 3), make_poses(8))
def test_slow_camera_delays_alerts_by_one_frame_at_most(period_s, pose):
    scenario = start_scenario(period_s, 25, 10)
    scenario.run_segment(12, pose, CLOSED)
    for level, threshold_s in ((Alert.WARNING, 1), (Alert.CRITICAL, 3)):
        due_states = [state for state in scenario.states if state.stamp_s >= threshold_s]
        assert due_states[1].alert >= level


@given(make_segments(make_poses(8), CLOSED_READINGS), PERIODS_S, SPEEDS_MPS, WARMUPS_S)
def test_pitch_never_delays_alert(segments, period_s, speed_mps, warmup_s):
    scenario = start_scenario(period_s, speed_mps, warmup_s).repeat_segments(3, *segments)
    assert get_closure_onset_s(scenario) <= 1 + period_s + 0.1


@given(make_segments(make_poses(55), CLOSED_READINGS), PERIODS_S, SPEEDS_MPS, WARMUPS_S)
def test_no_head_motion_delays_alerts_by_more_than_1_s(segments, period_s, speed_mps, warmup_s):
    scenario = start_scenario(period_s, speed_mps, warmup_s).repeat_segments(7, *segments)
    assert get_closure_onset_s(scenario) <= 2 + period_s + 0.1
    assert scenario.get_onset_s("critical") <= (6 if speed_mps == 0 else 4) + period_s + 0.1


@given(make_segments(make_poses(5, 25), DROPOUTS), st.booleans(), PERIODS_S, SPEEDS_MPS, WARMUPS_S)
def test_losing_eyes_or_face_keeps_timer_running(segments, are_eyes_closed, period_s, speed_mps, warmup_s):
    scenario = start_scenario(period_s, speed_mps, warmup_s)
    # At a standstill, a head drop that is followed by an empty seat within 3 s is an exit.
    onset_s = 0.8 if are_eyes_closed or speed_mps != 0 else 3.3
    scenario.run_segment(onset_s, *([CLOSED] if are_eyes_closed else [OCCLUDED, {"pitch": 30}]))
    scenario.repeat_segments(10, *segments)
    assert all(state.eyes_closed_s >= onset_s + state.stamp_s - 2 * period_s for state in scenario.states)
    assert scenario.states[-1].alert is Alert.CRITICAL


@given(make_segments(make_poses(5, -5, 5), DROPOUTS), PERIODS_S, SPEEDS_MPS)
def test_degraded_or_occluded_eyes_are_unknown(segments, period_s, speed_mps):
    scenario = start_scenario(period_s, speed_mps, 6).repeat_segments(5, *segments)
    assert {state.eyes for state in scenario.states} == {Eyes.UNKNOWN}


@given(make_segments(make_poses(55), st.sampled_from([CLOSED, CLOSED | YAWN])), PERIODS_S, SPEEDS_MPS)
def test_no_trusted_state_has_closure_over_1_s(segments, period_s, speed_mps):
    scenario = start_scenario(period_s, speed_mps, 6).repeat_segments(7, *segments)
    assert not any(is_trusted(state) for state in scenario.states if state.stamp_s > 1 + period_s + 0.1)
