"""Convert a result of release 0.2.0, whose summary has no events, from its states or its HTML report."""

import csv
import html
import json
import math
import re
from ast import literal_eval
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from enum import IntEnum
from pathlib import Path
from typing import Any

from litefat_ros.camera.time_jumps import MAX_LOG_STEP_S, remove_jump
from litefat_ros.monitor import FrameResult
from litefat_ros.recordings.replay import AnalysisOptions, StateRecord, open_recording
from litefat_ros.recordings.results.drive import (
    CLIP_SUFFIX_PATTERN,
    DriveResult,
    RecordingSource,
    StoredEvent,
    convert_summary,
)
from litefat_ros.recordings.signal_log import SignalSample
from litefat_ros.recordings.summary import RecordingSummary
from litefat_ros.recordings.writers.overlay_video import POST_ROLL_S, PRE_ROLL_S
from litefat_ros.state import FIELD_TYPES, Alert, Cause, DriverState
from litefat_ros.visualization.time_format import parse_time

SOURCE_SUFFIXES = ".jsonl", ".csv", ".mcap", ".html"  # in order of preference
_LITERAL = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[\d.e+-]+|None"""
_REPORT_ROW_PATTERN = re.compile(
    r"<td>([\d:.]+)<td>([\d:.]+)<td>[\d.]+<td>(\w+)<td>([\d:.]*)<td><i [^>]*></i>(\w+)<td>([^<\n]*)"
)
_ENUM_MEMBERS = {
    name: {member.name.lower(): member for member in field_type}
    for name, field_type in FIELD_TYPES.items()
    if issubclass(field_type, IntEnum)
}
_NUMBER_TYPES = {name: field_type for name, field_type in FIELD_TYPES.items() if field_type in (float, int)}


def convert_released_drive(
    name: str, content: dict[str, Any], source_path: Path, results_directory: Path
) -> tuple[DriveResult, list[SignalSample]]:
    """Return the drive and its signals. `content` is its summary, and `source_path` another of its files."""
    signature, totals = content["signature"], content["totals"]
    start_s = _parse_option(signature, "start_s") or 0.0
    if source_path.suffix == ".html":
        drive, samples = _read_report(name, source_path.read_text("utf-8")), []
    else:
        summary = _summarize_states(_read_states(source_path), name, start_s)
        drive, samples = convert_summary(summary, name), summary.signal_log.samples
    file_match = re.match(r"\(\[\((\d+), (\d+)\)", signature)  # the first file's size and mtime in ns
    source = RecordingSource(
        "",
        int(file_match[1]) if file_match else 0,
        _parse_option(signature, "topic") or "",
        _parse_option(signature, "speed_topic") or "",
        _parse_option(signature, "stream"),
    )
    clip_directory = _parse_option(signature, "clips") or ""
    drive = replace(drive, totals=totals, start_s=start_s, source=source, clip_directory=clip_directory)
    if source_path.suffix == ".html" and drive.epoch_s is not None:
        drive = replace(drive, epoch_s=drive.epoch_s - start_s)
    if drive.epoch_s is None and file_match:
        epoch_s = int(file_match[2]) / 1e9 - start_s - totals["duration_s"]
        drive = replace(drive, epoch_s=epoch_s, is_epoch_estimated=True)
    return _attach_clips(drive, results_directory), samples


def _parse_option(signature: str, name: str) -> Any:
    """Return an option's value from the `repr` that the release stored as the signature."""
    match = re.search(rf"[ (]{name}=(?:\w*Path\()?({_LITERAL})", signature)
    return literal_eval(match[1]) if match else None


def _read_states(path: Path) -> Iterator[DriverState]:
    with ExitStack() as stack:
        if path.suffix == ".mcap":
            options = AnalysisOptions()
            records = open_recording(path, options, stack).read_states(options, stack)
            yield from (record.state for record in records)
        else:
            file = stack.enter_context(path.open(encoding="utf-8-sig", newline=""))
            yield from map(
                _parse_state, csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file)
            )


def _parse_state(row: dict[str, Any]) -> DriverState:
    labels = row["causes"].split() if isinstance(row["causes"], str) else row["causes"]
    values = {name: members[row[name]] for name, members in _ENUM_MEMBERS.items()}
    values |= {
        name: convert(row[name]) for name, convert in _NUMBER_TYPES.items() if row[name] not in (None, "")
    }
    return DriverState(causes=Cause(sum(Cause[label.upper()] for label in labels)), **values)


def _summarize_states(states: Iterable[DriverState], name: str, start_s: float) -> RecordingSummary:
    summary, time_s, previous_stamp_s = RecordingSummary(name, start_s=start_s), start_s, math.nan
    for state in states:
        stamp_s = previous_stamp_s if math.isnan(state.stamp_s) else state.stamp_s
        time_s += remove_jump(stamp_s - previous_stamp_s, MAX_LOG_STEP_S)
        previous_stamp_s = stamp_s
        summary.add_record(
            StateRecord(time_s, time_s if math.isnan(stamp_s) else stamp_s, FrameResult(state))
        )
    summary.finalize()
    return summary


def _read_report(name: str, report: str) -> DriveResult:
    """The report has the events to 0.1 s, and no signals. Its date is in the local time zone."""
    events = [
        StoredEvent(
            event_type,
            level,
            parse_time(start) or 0.0,
            parse_time(end) or 0.0,
            parse_time(alert_time),
            html.unescape(detail).strip(),
        )
        for start, end, event_type, alert_time, level, detail in _REPORT_ROW_PATTERN.findall(report)
    ]
    match = re.search(r">From (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)", report)
    return DriveResult(
        name, {}, events, epoch_s=datetime.fromisoformat(match[1]).timestamp() if match else None
    )


def _attach_clips(drive: DriveResult, results_directory: Path) -> DriveResult:
    """Give each audible alert the last clip that starts before it. A clip is named by its first alert."""
    clips = sorted(
        (3600 * int(match[1]) + 60 * int(match[2]) + float(match[3]), match[0])
        for directory in drive.list_clip_directories(results_directory)
        for path in (directory / drive.name).parent.glob("*.mp4")
        if (match := CLIP_SUFFIX_PATTERN.fullmatch(path.name.removeprefix(Path(drive.name).name)))
    )
    audible_events = [event for event in drive.alerts if Alert[event.level.upper()] >= Alert.WARNING]
    clips_by_event = {}
    for event in audible_events:
        if earlier_clips := [clip for clip in clips if clip[0] <= event.time_s + 0.2]:
            alert_time_s, suffix = earlier_clips[-1]
            previous_end_s = max(
                (other.end_s + POST_ROLL_S for other in audible_events if other.time_s < alert_time_s - 0.2),
                default=drive.start_s,
            )
            start_s = min(max(alert_time_s - PRE_ROLL_S, previous_end_s), alert_time_s)
            clips_by_event[event] = replace(event, clip_suffix=suffix, clip_start_s=start_s)
    return replace(drive, events=[clips_by_event.get(event, event) for event in drive.events])
