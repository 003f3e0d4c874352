"""Write and read a drive's `NAME.summary.json` and `NAME.signals.json`."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from litefat_ros.file_io import write_atomically, write_json
from litefat_ros.recordings.results.drive import LEVEL_LABELS, DriveResult, RecordingSource, StoredEvent
from litefat_ros.recordings.signal_log import SIGNAL_NAMES, SignalSample

FORMAT_VERSION = 1
SUMMARY_SUFFIX, SIGNALS_SUFFIX = ".summary.json", ".signals.json"
MAX_TIME_S = 1e11  # a larger time is not a valid date


def write_drive(
    directory: Path, drive: DriveResult, samples: Sequence[SignalSample], **other_keys: Any
) -> None:
    """The summary is written last, so that it never refers to signals that do not exist."""
    rows = [
        [round(value, 2) if math.isfinite(value) else None for value in sample[: len(SIGNAL_NAMES)]]
        for sample in samples
    ]
    with write_atomically(directory / f"{drive.name}{SIGNALS_SUFFIX}") as temporary_path:
        temporary_path.write_text(json.dumps({"columns": SIGNAL_NAMES, "rows": rows}, separators=(",", ":")))
    content = {"format_version": FORMAT_VERSION, **asdict(drive), **other_keys}
    del content["name"]
    write_json(directory / f"{drive.name}{SUMMARY_SUFFIX}", content)


def read_drive(directory: Path, name: str) -> DriveResult:
    """Read a result that this release wrote."""
    return parse_drive(name, json.loads((directory / f"{name}{SUMMARY_SUFFIX}").read_bytes()))


def parse_drive(name: str, content: dict[str, Any]) -> DriveResult:
    """Raise `ValueError`, `KeyError` or `TypeError` if `content` is not a valid summary."""
    if content["format_version"] != FORMAT_VERSION:
        raise ValueError(f"its format_version is {content['format_version']}; expected {FORMAT_VERSION}")
    values = {field.name: content[field.name] for field in fields(DriveResult) if field.name != "name"}
    values["events"] = [StoredEvent(**event) for event in content["events"]]
    values["source"] = RecordingSource(**content["source"])
    drive = DriveResult(name, **values)
    numbers = [drive.start_s, drive.epoch_s or 0, drive.totals["duration_s"], drive.totals["watched_share"]]
    for event in drive.events:
        numbers += event.start_s, event.end_s, event.time_s
        if event.level not in LEVEL_LABELS:
            raise ValueError(f"an event's level is {event.level!r}")
    if not all(-MAX_TIME_S < number < MAX_TIME_S for number in numbers):
        raise ValueError("a time is out of range")
    return drive


def read_signals(path: Path, start_s: float, end_s: float) -> dict[str, list[float | None]]:
    """Return each signal's samples between `start_s` and `end_s`."""
    content = json.loads(path.read_bytes())
    rows = [row for row in content["rows"] if start_s <= row[0] <= end_s]
    return {name: [row[index] for row in rows] for index, name in enumerate(content["columns"])}
