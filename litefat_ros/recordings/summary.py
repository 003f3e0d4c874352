"""The summary of a recording: its events, its totals, and the transitions of each timeline field."""

from array import array
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import cv2

from litefat_ros.policy.signals.drowsiness import DrowsinessState
from litefat_ros.recordings.events import EventLog, RecordingEvent
from litefat_ros.recordings.replay import StateRecord
from litefat_ros.recordings.signal_log import SignalLog
from litefat_ros.state import Alert, Cause, DriverState, Status
from litefat_ros.visualization import overlay
from litefat_ros.visualization.palette import TIMELINE_FIELDS
from litefat_ros.visualization.time_format import format_duration

COUNTER_FIELDS = "yawn_count", "blink_count", "microsleep_count"
MAX_STEP_S = 2.0  # the state is unknown between records that are further apart
MIN_CALL_GAP_S = 15.0  # `hand_at_ear` events that are closer are one call, in which the hand was lost
MAX_THUMBNAIL_COUNT = 200


class AlertClip(NamedTuple):
    """An overlay video of an interval with audible alerts."""

    start_s: float
    end_s: float
    path: Path


class RecordingSummary:
    """Accumulate records in order. Memory use grows with the state changes and the time in alerts."""

    def __init__(self, name: str, include_faces: bool = False, start_s: float = 0.0) -> None:
        self.name, self._include_faces = name, include_faces
        self.frame_id = self.corruption_message = self.last_error_message = ""
        self.start_s = self.end_s = start_s
        self.epoch_s = 0.0  # the recorder's clock at the start of the recording
        self.clips: list[AlertClip] = []
        self.signal_log = SignalLog()
        self.counts: Counter[str] = Counter()
        # For each field, the times of its changes and the new values.
        self.transitions = {field: (array("d"), array("B")) for field in TIMELINE_FIELDS}
        self.driver_detected = self.has_recorded_states = False
        self.drowsiness = DrowsinessState()  # of the last frame with a face; recorded states have none
        self._monitored_s = 0.0
        self._event_log, self._last_state = EventLog(), DriverState()
        self._cause_levels: Mapping[Cause, Alert] | None = None
        self._last_state_key: tuple[object, ...] = ()

    @property
    def events(self) -> list[RecordingEvent]:
        return self._event_log.events

    def add_record(self, record: StateRecord) -> None:
        state, now_s = record.state, record.time_s
        if now_s - self.end_s > MAX_STEP_S:
            self._record_transition(self.end_s, DriverState(), "")
        elif self._last_state.status is Status.OK:
            self._monitored_s += now_s - self.end_s
        self._cause_levels = record.result.cause_levels
        self.signal_log.add_state(now_s, state, record.position)
        for event in self._record_transition(now_s, state, record.result.error_message):
            event.jpeg = self._encode_thumbnail(record)
        for field in COUNTER_FIELDS:  # sum the increments, because a reset sets the counters to 0
            self.counts[field] += max(0, getattr(state, field) - getattr(self._last_state, field))
        self._last_state, self.end_s, self.frame_id = state, now_s, record.frame_id or self.frame_id
        self.epoch_s = self.epoch_s or record.log_time_s - now_s
        self.last_error_message = record.result.error_message or self.last_error_message
        if record.result.driver:
            self.drowsiness = record.result.drowsiness
        self.driver_detected |= state.status is Status.OK

    def finalize(self) -> None:
        self._event_log.add_state(self.end_s, self._last_state, "", self._cause_levels)
        self._event_log.close_all_events(self.end_s)

    def find_clip_path(self, event: RecordingEvent) -> Path | None:
        if event.alert_time_s is None or event.alert < Alert.WARNING:
            return None
        return next(
            (clip.path for clip in self.clips if clip.start_s <= event.alert_time_s <= clip.end_s), None
        )

    def compute_totals(self) -> dict[str, Any]:
        alerts, duration_s = self.transitions["alert"][1], self.end_s - self.start_s
        return {
            "drive": self.name,
            "duration_s": round(duration_s, 1),
            "watched_share": round(self._monitored_s / duration_s, 3) if duration_s else 0.0,
            "highest_alert": Alert(max(alerts, default=0)).label,
            "warnings": len(
                [after for before, after in pairwise([0, *alerts]) if before < Alert.WARNING <= after]
            ),
            "critical_alerts": alerts.count(Alert.CRITICAL),
            **{field.replace("_count", "s"): self.counts[field] for field in COUNTER_FIELDS},
            "problem": self.corruption_message,
            "calls": self._count_calls(),
        }

    def format_text(self) -> str:
        lines = [format_totals(self.compute_totals())]
        for event in self.events:
            interval = f"{format_duration(event.start_s)} to {format_duration(event.end_s)}"
            alert_time = (
                "" if event.alert_time_s is None else f"alerted at {format_duration(event.alert_time_s)}"
            )
            columns = event.event_type, alert_time, event.detail, str(self.find_clip_path(event) or "")
            lines.append(f"  {interval}  {event.alert.label:8}  {'  '.join(filter(None, columns))}")
        return "\n".join(lines)

    def _count_calls(self) -> int:
        events = [event for event in self.events if event.event_type in Cause.HAND_AT_EAR.labels]
        gaps_s = [event.start_s - previous.end_s for previous, event in pairwise(events)]
        return len(events) - sum(gap_s < MIN_CALL_GAP_S for gap_s in gaps_s)

    def _record_transition(
        self, now_s: float, state: DriverState, error_message: str
    ) -> list[RecordingEvent]:
        """Record `state` if it differs from the previous one, and return the events that it opens."""
        values = [getattr(state, field) for field in TIMELINE_FIELDS]
        alerts = state.causes, state.fatigue_alert, state.distraction_alert, self._cause_levels
        key = *values, *alerts, state.eyes_closed_s if state.eyes_closed_s > 0 else 0.0
        if key == self._last_state_key:
            return []
        self._last_state_key = key
        for (times_s, previous_values), value in zip(self.transitions.values(), values, strict=True):
            if not previous_values or previous_values[-1] != value:
                times_s.append(now_s)
                previous_values.append(value)
        return self._event_log.add_state(now_s, state, error_message, self._cause_levels)

    def _encode_thumbnail(self, record: StateRecord) -> bytes:
        if not self._include_faces or not record.result.image or len(self.events) >= MAX_THUMBNAIL_COUNT:
            return b""
        image = overlay.draw_overlay(record.result, format_duration(record.time_s))
        return cv2.imencode(".jpg", cv2.pyrDown(image), [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


def format_totals(totals: dict[str, Any]) -> str:
    return (
        "{drive}: {duration}, driver monitored {watched_share:.0%} of the time, "
        "highest alert {highest_alert}; yawns {yawns}, blinks {blinks}, microsleeps {microsleeps}, "
        "calls {calls}"
    ).format(**totals, duration=format_duration(totals["duration_s"]))
