"""The CSV downloads: the alerts with their reviews, and the verdicts as labels for `litefat evaluate`."""

from collections.abc import Sequence
from typing import Any

from litefat_ros.recordings.writers.event_table import EVENT_COLUMNS, build_event_row, encode_csv
from litefat_ros.review.alerts import ReviewableAlert, is_same_recording
from litefat_ros.review.database import Review, StoredReview
from litefat_ros.review.fleet import FleetSnapshot

LABEL_COLUMNS = (
    *("path", "person", "start", "end", "label", "verdict", "level", "alert_time", "corrected_label"),
    *("topic", "speed_topic", "stream", "fps", "note"),
)


def export_events(snapshot: FleetSnapshot, alerts: Sequence[ReviewableAlert]) -> bytes:
    rows = (
        build_event_row(alert.drive, alert.event, snapshot.get_driver(alert.drive_id, alert.drive))
        | alert.review._asdict()
        | {"in_results": "yes" if alert.is_current else "no"}
        for alert in alerts
    )
    return encode_csv((*EVENT_COLUMNS, *Review._fields, "in_results"), rows)


def export_labels(snapshot: FleetSnapshot) -> bytes:
    """Return a row per verdict, for the alert as it was reviewed. A replaced recording has no rows."""
    rows = [
        _build_label_row(snapshot, stored)
        for alert in snapshot.alerts
        if (stored := alert.stored)
        and stored.review.verdict
        and is_same_recording(snapshot.drives.get(stored.drive_id, stored.drive), stored.drive)
    ]
    return encode_csv(LABEL_COLUMNS, sorted(rows, key=lambda row: (row["path"], row["start"])))


def _build_label_row(snapshot: FleetSnapshot, stored: StoredReview) -> dict[str, Any]:
    drive, event = snapshot.drives.get(stored.drive_id, stored.drive), stored.event
    return {
        "path": drive.source.path or drive.name,
        "person": snapshot.get_driver(stored.drive_id, drive),
        "start": event.start_s,
        "end": event.end_s,
        "label": event.event_type,
        "verdict": stored.review.verdict,
        "level": event.level,
        "alert_time": event.alert_time_s,
        "corrected_label": stored.review.corrected_cause,
        "topic": drive.source.topic,
        "speed_topic": drive.source.speed_topic,
        "stream": drive.source.stream_index,
        "fps": drive.source.fps,
        "note": stored.review.note,
    }
