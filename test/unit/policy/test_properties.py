import json
import math
import random
from itertools import count, cycle, islice, pairwise

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import scenarios
from support.scenarios import CLOSED, DOWN, NO_FACE, SIDEWAYS, DriveScenario

from litefat_ros.state import Alert, Attention, Eyes, Status

OVERRIDES = [
    {},
    CLOSED,
    DOWN,
    SIDEWAYS,
    NO_FACE,
    scenarios.NO_CAMERA,
    scenarios.FAULT,
    scenarios.OCCLUDED,
    scenarios.NARROWED,
    scenarios.YAWN,
    scenarios.TALK,
    {"yaw": -80, "roll": 40},
    {"pitch": -50},
    {"eye_aspect_ratio": 0.6},
    scenarios.APPEARS_CLOSED,
    scenarios.LOWERED,
    {"lean_distance": 1.5},
    {"closed_probability": 0.4, "lowered_probability": 0.0},
]
SEGMENT_LISTS = st.lists(
    st.tuples(
        st.sampled_from([0.05, 0.1, 0.3, 0.7, 1.2, 2.5, 7]), st.lists(st.sampled_from(OVERRIDES), max_size=3)
    ),
    max_size=20,
)
SPEEDS = st.sampled_from([math.nan, 0, 3, 25])


def run_scenario(segments, speed_mps, warmup_s):
    scenario, states = DriveScenario(warmup_s), []
    scenario.speed_mps = speed_mps
    for duration_s, overrides in segments:
        scenario.run_segment(duration_s, *overrides)
        states += scenario.states
    return states


@given(SEGMENT_LISTS, SPEEDS, st.sampled_from([0, 6, 31]))
def test_state_fields_stay_in_range(segments, speed_mps, warmup_s):
    states = run_scenario(segments, speed_mps, warmup_s)
    for state in states:
        assert not any(value < 0 or value > 1 for value in (state.fatigue, state.distraction, state.perclos))
        assert not any(value < 0 for value in (state.eye_openness, state.eyes_closed_s, state.away_s))
        assert not any(abs(angle) > math.pi for angle in (state.head_yaw, state.head_pitch, state.head_roll))
        # Until the driver has been observed awake, a notice is published as unknown.
        alert = Alert.NOTICE if state.causes and state.alert is Alert.UNKNOWN else state.alert
        assert alert >= max(state.fatigue_alert, state.distraction_alert)
        assert bool(state.causes) == (alert > Alert.NONE)
        assert state.status is Status.OK or state.alert is not Alert.NONE
        json.dumps(state.as_dict(), allow_nan=False)
    for counter in ("yawn_count", "blink_count", "microsleep_count"):
        assert all(
            getattr(current, counter) - getattr(previous, counter) in (0, 1)
            for previous, current in pairwise(states)
        )


@given(SEGMENT_LISTS, SPEEDS)
def test_alert_does_not_decrease_while_cause_persists_or_face_is_not_detected(segments, speed_mps):
    for previous, current in pairwise(run_scenario(segments, speed_mps, 31)):
        if current.status is not Status.OK and previous.alert > Alert.NONE:
            assert current.alert >= previous.alert
        if (
            current.eyes is Eyes.CLOSED
            and previous.eyes_closed_s >= 1
            and "eyes_closed" in previous.causes.labels
        ):
            assert "eyes_closed" in current.causes.labels
            assert current.fatigue_alert >= min(
                previous.fatigue_alert, Alert.WARNING if speed_mps else Alert.NOTICE
            )
            assert current.fatigue_alert >= previous.fatigue_alert or previous.eyes_closed_s < 3
        if current.attention is Attention.AWAY and previous.distraction_alert > Alert.NONE:
            assert current.distraction_alert >= previous.distraction_alert


@given(SEGMENT_LISTS)
def test_6_s_closure_is_critical_after_any_scenario(segments):
    assert run_scenario([*segments, (6.1, [CLOSED])], math.nan, 6)[-1].alert is Alert.CRITICAL


@st.composite
def draw_high_duty_cycle_pattern(draw):
    """Draw (on_s, off_s) pairs, in whole frames, with a duty cycle above 0.5 over 60 s."""
    frames = st.sampled_from([1, 2, 4, 6, 9, 12, 18, 30, 38, 45, 58, 75, 110, 190])
    pairs = draw(st.lists(st.tuples(frames, frames), min_size=1, max_size=4))
    pairs = [(max(pair) + 1, min(pair)) for pair in pairs]
    pattern = [on for pair in pairs for on, length in zip((1, 0), pair, strict=True) for _ in range(length)]
    assume(sum(islice(cycle(pattern), 1200)) > 600)
    return [(on / 20, off / 20) for on, off in pairs]


@pytest.mark.parametrize(
    ("overrides", "min_alert"),
    [
        ([CLOSED], Alert.WARNING),
        ([CLOSED, scenarios.YAWN], Alert.WARNING),
        ([scenarios.APPEARS_CLOSED, {"pitch": 15}], Alert.WARNING),
        ([DOWN], Alert.WARNING),
        ([scenarios.LOWERED], Alert.WARNING),
        ([SIDEWAYS], Alert.WARNING),
        ([NO_FACE], Alert.WARNING),
        ([scenarios.OCCLUDED], Alert.NOTICE),
    ],
)
@settings(max_examples=25)
@given(pattern=draw_high_duty_cycle_pattern())
def test_any_duty_cycle_above_half_gives_alert_within_60_s(overrides, min_alert, pattern):
    scenario = DriveScenario(31, speed_mps=25).repeat_segments(
        60, *(part for on, off in pattern for part in ((on, *overrides), (off,)))
    )
    assert max(state.alert for state in scenario.states if state.stamp_s <= 60.1) >= min_alert


@settings(max_examples=25)
@given(yaw=st.floats(-55, 55), pitch=st.floats(-30, 30), duration_s=st.floats(0.1, 1.5))
def test_apparent_closure_at_neutral_pose_warns_after_any_previous_pose(yaw, pitch, duration_s):
    scenario = DriveScenario(31)
    scenario.run_segment(duration_s, {"yaw": yaw, "pitch": pitch})
    assert scenario.run_segment(1.15, scenarios.APPEARS_CLOSED).fatigue_alert is Alert.WARNING


@pytest.mark.parametrize("seed", range(3))
def test_one_hour_of_blinks_mirror_checks_and_brief_dropouts_gives_no_alert(seed):
    rng, scenario = random.Random(seed), DriveScenario(0, steps_s=(0.1 for _ in count()), speed_mps=25)
    normal_events = [(0.4, CLOSED)] * 6 + [
        (0.9, SIDEWAYS),
        (0.9, {"yaw": -45}),
        (0.8, scenarios.LOWERED),
        (0.8, NO_FACE),
    ]
    segments = []
    for max_duration_s, override in rng.choices(normal_events, k=2000):
        segments += [(rng.uniform(0.6, 2.5),), (rng.uniform(0.1, max_duration_s), override)]
    assert max(state.alert for state in scenario.repeat_segments(3600, *segments).states) is Alert.NONE


@pytest.mark.parametrize("fps", [10, 15, 30, 60])
@pytest.mark.parametrize("has_jitter", [False, True])
@pytest.mark.parametrize(
    ("override", "onsets_s"),
    [
        (CLOSED, {"warning": 1, "critical": 3}),
        (DOWN, {"notice": 2, "warning": 3, "critical": 6}),
        (SIDEWAYS, {"notice": 3, "warning": 4, "critical": 11}),
        (NO_FACE, {"notice": 2, "warning": 10}),
    ],
)
def test_alert_onsets_are_independent_of_frame_rate(fps, has_jitter, override, onsets_s):
    rng = random.Random(fps)
    jittered_or_dropped = (rng.uniform(0.7, 1.3) + (1 if rng.random() < 0.1 else 0) for _ in count())
    steps_s = ((periods if has_jitter else 1) / fps for periods in jittered_or_dropped)
    max_step_s = (2.3 if has_jitter else 1) / fps
    assert DriveScenario(35.013, steps_s).measure_onsets(12, override) == pytest.approx(
        onsets_s, abs=max(0.1, max_step_s)
    )
