import pytest
from pytest import approx
from support.scenarios import CLOSED, DOWN, NO_FACE, DriveScenario

from litefat_ros.recordings.events import EventLog
from litefat_ros.state import Alert, Cause, DriverState


def log_events(*segments):
    scenario = DriveScenario(31).repeat_segments(sum(segment[0] for segment in segments), *segments)
    event_log = EventLog()
    for state in scenario.states:
        event_log.add_state(state.stamp_s, state, "")
    event_log.close_all_events(scenario.states[-1].stamp_s)
    return {event.event_type: event for event in event_log.events}


@pytest.mark.parametrize(("behaviour", "event_type"), [(DOWN, "looking_away"), (NO_FACE, "unmonitored")])
@pytest.mark.parametrize(("gap_s", "expected_start_s"), [(0.3, 1), (0.8, 3.3)])
def test_event_starts_before_gap_that_rule_ignores(behaviour, event_type, gap_s, expected_start_s):
    event = log_events((1,), (1.5, behaviour), (gap_s,), (3, behaviour), (4,))[event_type]
    assert (event.start_s, event.end_s) == approx((expected_start_s, 5.5 + gap_s), abs=0.11)


def test_recorded_perclos_event_during_critical_closure_is_at_most_warning():
    events = log_events((8, CLOSED), (3,))
    assert (events["eyes_closed"].alert, events["perclos"].alert) == (Alert.CRITICAL, Alert.WARNING)


def test_event_has_level_of_its_own_cause():
    levels = {Cause.EYES_CLOSED: Alert.CRITICAL, Cause.PERCLOS: Alert.NOTICE}
    state = DriverState(fatigue_alert=Alert.CRITICAL, causes=Cause.EYES_CLOSED | Cause.PERCLOS)
    events = EventLog().add_state(0.0, state, "", levels)
    assert {Cause[event.event_type.upper()]: event.alert for event in events} == levels


def test_closure_event_ends_at_last_closed_reading():
    event = log_events((1,), (4, CLOSED), (1,), (0.2, CLOSED), (4,))["eyes_closed"]
    assert (event.start_s, event.end_s) == approx((1, 5), abs=0.06)
