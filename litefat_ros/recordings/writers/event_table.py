"""The events as CSV, for `litefat analyze --events` and for `litefat review`."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from litefat_ros.file_io import write_atomically
from litefat_ros.policy.rules.registry import get_display_name
from litefat_ros.recordings.results.drive import DriveResult, StoredEvent
from litefat_ros.recordings.writers.formats import escape_formula

EVENT_COLUMNS = (
    *("drive", "driver", "time", "start_s", "end_s", "alert_time_s", "event", "name", "level"),
    *("speed_mps", "latitude", "longitude", "detail"),
)


def build_event_row(drive: DriveResult, event: StoredEvent, driver: str) -> dict[str, Any]:
    unix_time_s = drive.get_unix_time(event.time_s)
    local_time = None if unix_time_s is None else datetime.fromtimestamp(unix_time_s).astimezone()
    return {
        "drive": drive.display_name,
        "driver": driver,
        "time": local_time and local_time.isoformat(timespec="seconds"),
        "start_s": event.start_s,
        "end_s": event.end_s,
        "alert_time_s": event.alert_time_s,
        "event": event.event_type,
        "name": get_display_name(event.event_type),
        "level": event.level,
        "speed_mps": event.speed_mps,
        "latitude": event.latitude_deg,
        "longitude": event.longitude_deg,
        "detail": event.detail,
    }


def encode_csv(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> bytes:
    """Return UTF-8 CSV in which no text is evaluated by a spreadsheet."""
    writer = csv.DictWriter(buffer := io.StringIO(), columns)
    writer.writeheader()
    writer.writerows({name: escape_formula(value) for name, value in row.items()} for row in rows)
    return buffer.getvalue().encode(errors="replace")


def write_events(path: Path, drives: Iterable[DriveResult]) -> None:
    rows = (build_event_row(drive, event, drive.default_driver) for drive in drives for event in drive.events)
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(encode_csv(EVENT_COLUMNS, rows))
