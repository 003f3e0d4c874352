"""HTML reports. Each is one self-contained file without scripts."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
from jinja2 import Environment, FileSystemLoader

from litefat_ros.recordings.results.drive import DriveResult, StoredEvent, convert_summary
from litefat_ros.recordings.results.statistics import AlertStatistics, sort_by_rate
from litefat_ros.recordings.summary import RecordingSummary
from litefat_ros.recordings.writers.templating import TEMPLATE_DIRECTORY, configure_environment
from litefat_ros.state import FIELD_TYPES

COLUMN_COUNT, ROW_COUNT = 1000, 11
DETAIL_INTERVAL_S = 600.0  # a drive of over twice this duration also gets a timeline per interval
WORST_ALERT_COUNT = 6
MAX_EMBEDDED_BYTES = 12 << 20  # of clips in one report, which then still fits in an email


class AlertCard(NamedTuple):
    """One of the worst alerts, with the content of its clip if that is embedded."""

    drive: DriveResult
    event: StoredEvent
    clip_url: str = ""
    clip_content: bytes = b""


@cache
def _load_templates() -> Environment:
    environment = Environment(loader=FileSystemLoader(TEMPLATE_DIRECTORY), autoescape=True)
    configure_environment(environment)
    environment.globals |= {"column_count": COLUMN_COUNT, "row_count": ROW_COUNT}
    return environment


def _build_lane_paths(summary: RecordingSummary, field: str, start_s: float, end_s: float) -> dict[str, str]:
    """Return an SVG path for each label of `field`, in drawing order.

    Each column is a stacked bar of the fraction of time per label, rounded up so that short intervals stay
    visible. For the alert field, the most severe label fills the column.
    """
    start_times_s, values = map(np.array, summary.transitions[field])
    bounds_s, column_edges_s = (
        np.append(start_times_s, end_s).clip(start_s, end_s),
        np.linspace(start_s, end_s, COLUMN_COUNT + 1),
    )
    unknown, normal, *abnormal = FIELD_TYPES[field]
    paths, stacked_fractions = {}, np.zeros(COLUMN_COUNT)
    for member in [*abnormal[::-1], unknown, normal]:
        cumulative_s = np.append(0, np.cumsum(np.diff(bounds_s) * (values == member)))
        if cumulative_s[-1]:
            stacked_fractions += np.diff(np.interp(column_edges_s, bounds_s, cumulative_s)) / np.diff(
                column_edges_s
            )
            heights = (
                np.ceil((stacked_fractions * ROW_COUNT).round(3))
                if field != "alert"
                else (stacked_fractions > 1e-6) * ROW_COUNT
            )
            step_columns = np.flatnonzero(np.diff(heights, prepend=0)).tolist()
            outline = "".join(f"H{column}V{ROW_COUNT - int(heights[column])}" for column in step_columns)
            paths[member.label] = f"M0 {ROW_COUNT}{outline}H{COLUMN_COUNT}V{ROW_COUNT}z"
    return dict(reversed(paths.items()))


def _build_timeline(summary: RecordingSummary, start_s: float, end_s: float) -> dict[str, Any]:
    return {
        "ticks_s": np.linspace(start_s, end_s, 5).tolist(),
        "lanes": {field: _build_lane_paths(summary, field, start_s, end_s) for field in summary.transitions},
    }


def make_relative_url(path: Path | str) -> str:
    """Return the percent-encoded URL of the relative `path`, which need not be valid UTF-8."""
    return f"./{quote(os.fsencode(path))}"


def _build_cards(
    alerts: Iterable[tuple[DriveResult, StoredEvent, Path | None]], report_directory: Path
) -> list[AlertCard]:
    """Return a card for each of `alerts`, which are worst first. A clip is shown for its worst alert only."""
    cards, used_paths, embedded_bytes = [], set(), 0
    for drive, event, path in alerts:
        if path is None:
            cards.append(AlertCard(drive, event))
        elif path not in used_paths:
            used_paths.add(path)
            content = path.read_bytes() if embedded_bytes + path.stat().st_size <= MAX_EMBEDDED_BYTES else b""
            embedded_bytes += len(content)
            cards.append(
                AlertCard(drive, event, make_relative_url(os.path.relpath(path, report_directory)), content)
            )
    return cards


def _compute_statistics(drives: Iterable[DriveResult]) -> AlertStatistics:
    statistics = AlertStatistics()
    for drive in drives:
        statistics.add_drive(drive)
        for event in drive.alerts:
            statistics.add_alert(drive, event)
    return statistics


def render_drive_report(summary: RecordingSummary, report_directory: Path) -> str:
    """Return the HTML report. Links to clips are relative to `report_directory`."""
    start_s, end_s = summary.start_s, max(summary.end_s, summary.start_s + 0.1)
    start_times_s = (
        np.arange(start_s, end_s, DETAIL_INTERVAL_S).tolist()
        if end_s - start_s > 2 * DETAIL_INTERVAL_S
        else []
    )
    drive = convert_summary(summary)
    clip_paths = dict(zip(drive.events, map(summary.find_clip_path, summary.events), strict=True))
    worst_alerts = [
        (drive, event, clip_paths[event])
        for index, event in enumerate(sorted(drive.alerts, key=lambda event: event.severity_key))
        if index < WORST_ALERT_COUNT or clip_paths[event]
    ]
    return (
        _load_templates()
        .get_template("drive.html")
        .render(
            summary=summary,
            drive=drive,
            statistics=_compute_statistics([drive]),
            cards=_build_cards(worst_alerts, report_directory),
            overview=_build_timeline(summary, start_s, end_s),
            detail_timelines=[
                _build_timeline(summary, time_s, min(time_s + DETAIL_INTERVAL_S, end_s))
                for time_s in start_times_s
            ],
            labels={field: [member.label for member in FIELD_TYPES[field]] for field in summary.transitions},
            clip_urls=[
                (path := clip_paths[event]) and make_relative_url(os.path.relpath(path, report_directory))
                for event in drive.events
            ],
        )
    )


def render_fleet_report(
    drives: Sequence[DriveResult],
    report_directory: Path,
    has_drive_reports: bool,
    error_messages: Sequence[str],
    skipped_files: Sequence[str],
) -> str:
    """Return the HTML summary of `drives`, whose results are in `report_directory`."""
    drives_by_driver = defaultdict(list)
    for drive in drives:
        drives_by_driver[drive.default_driver].append(drive)
    worst_alerts = sorted(
        ((drive, event) for drive in drives for event in drive.alerts), key=lambda pair: pair[1].severity_key
    )[: 3 * WORST_ALERT_COUNT]  # several can share one clip
    cards = _build_cards(
        ((drive, event, drive.find_clip(event, report_directory)) for drive, event in worst_alerts),
        report_directory,
    )
    drive_rows = sorted(
        ((drive, _compute_statistics([drive])) for drive in drives),
        key=lambda row: (-row[1].critical_count, -(row[1].total.per_hour or 0)),
    )
    return (
        _load_templates()
        .get_template("fleet.html")
        .render(
            statistics=_compute_statistics(drives),
            drivers=sort_by_rate(
                {name: _compute_statistics(each) for name, each in drives_by_driver.items()}
            ),
            drive_rows=drive_rows,
            cards=cards[:WORST_ALERT_COUNT],
            report_urls={
                drive.name: make_relative_url(f"{drive.name}.html") for drive in drives if has_drive_reports
            },
            error_messages=error_messages,
            skipped_files=skipped_files,
        )
    )
