"""Convert a sequence of states to events, each with a start time, an end time and an alert time."""

from collections.abc import Mapping
from dataclasses import dataclass

from litefat_ros.policy.rules.registry import CAUSE_REGISTRY, get_alert_for_cause, shows_closure
from litefat_ros.state import Alert, Cause, DriverState, Status

MIN_NO_FACE_DURATION_S = 1.0
MAX_BLINK_S = 0.5  # a blink while the alert steps down does not extend its event
_BEHAVIOURS = {
    cause.labels[0]: (spec.shows_behaviour, spec.max_gap_s)
    for cause, spec in CAUSE_REGISTRY.items()
    if spec.shows_behaviour
}


@dataclass
class RecordingEvent:
    """One row of a summary or a report."""

    event_type: str  # the label of a cause, or of a status other than ok
    start_s: float
    end_s: float
    detail: str = ""
    alert: Alert = Alert.UNKNOWN  # the highest level during the event
    alert_time_s: float | None = None  # of the first audible alert, or else of the first notice
    jpeg: bytes = b""


class EventLog:
    """Time each behaviour separately from its alert, because the alert starts and ends later."""

    def __init__(self) -> None:
        self.events: list[RecordingEvent] = []
        self._open_events: dict[str, RecordingEvent] = {}
        self._start_times_s: dict[str, float] = {}  # of the latest interval of each behaviour
        self._end_times_s: dict[str, float] = {}  # of those that have ended
        self._closure_start_s, self._closure_end_s, self._was_closed = 0.0, 0.0, False

    def add_state(
        self,
        now_s: float,
        state: DriverState,
        error_message: str = "",
        cause_levels: Mapping[Cause, Alert] | None = None,
    ) -> list[RecordingEvent]:
        """Return the events that `state` opens. A recorded state has no `cause_levels`."""
        self._update_behaviours(now_s, state)
        active_types = [*state.causes.labels, *([state.status.label] if state.status > Status.OK else [])]
        for event_type in self._open_events.keys() - active_types:
            self._close_event(event_type, now_s)
        new_events = [
            RecordingEvent(
                event_type,
                self._get_start_time(event_type, now_s, state),
                now_s,
                error_message if event_type == Status.FAULT.label else "",
            )
            for event_type in active_types
            if event_type not in self._open_events
        ]
        self._open_events |= {event.event_type: event for event in new_events}
        for event_type, event in self._open_events.items():
            alert, cause = state.alert, Cause.__members__.get(event_type.upper())
            if cause:
                alert = cause_levels[cause] if cause_levels else get_alert_for_cause(state, cause)
            if cause and alert > event.alert and event.alert < Alert.WARNING:
                event.alert_time_s = now_s
            event.alert = max(event.alert, alert)
        return new_events

    def close_all_events(self, now_s: float) -> None:
        for event_type in list(self._open_events):
            self._close_event(event_type, now_s, MIN_NO_FACE_DURATION_S if self.events else 0.0)
        self.events.sort(key=lambda event: event.start_s)

    def _update_behaviours(self, now_s: float, state: DriverState) -> None:
        # `eyes_closed_s` stops at the last closed reading, while the evidence of waking still accumulates.
        if shows_closure(state):
            start_s = now_s - state.eyes_closed_s
            self._closure_start_s = self._closure_start_s if self._was_closed else start_s
            if state.eyes_closed_s > MAX_BLINK_S or not self._open_events.keys() & Cause.EYES_CLOSED.labels:
                self._closure_end_s = min(self._closure_start_s + state.eyes_closed_s, now_s)
        self._was_closed, closure_end_s = shows_closure(state), self._closure_end_s
        for label, (shows_behaviour, max_gap_s) in _BEHAVIOURS.items():
            is_shown, end_time_s = shows_behaviour(state), self._end_times_s.get(label)
            was_shown = label in self._start_times_s and end_time_s is None
            if label in self._open_events and (is_shown or was_shown):
                self._open_events[label].end_s = closure_end_s if shows_behaviour is shows_closure else now_s
            if is_shown and not was_shown:
                if end_time_s is None or now_s - end_time_s >= max_gap_s:
                    self._start_times_s[label] = now_s
                self._end_times_s.pop(label, None)
            elif was_shown and not is_shown:
                self._end_times_s[label] = now_s

    def _get_start_time(self, event_type: str, now_s: float, state: DriverState) -> float:
        """For a closure, also use `state.eyes_closed_s`, which continues across brief reopenings."""
        if event_type not in self._start_times_s or event_type in self._end_times_s:
            return now_s
        start_s = self._start_times_s[event_type]
        if _BEHAVIOURS[event_type][0] is shows_closure:
            return max(min(start_s, now_s - state.eyes_closed_s), 0.0)
        return start_s

    def _close_event(
        self, event_type: str, now_s: float, min_no_face_s: float = MIN_NO_FACE_DURATION_S
    ) -> None:
        event = self._open_events.pop(event_type)
        if event_type not in _BEHAVIOURS:
            event.end_s = now_s
        if event_type != Status.NO_FACE.label or now_s - event.start_s >= min_no_face_s:
            self.events.append(event)
