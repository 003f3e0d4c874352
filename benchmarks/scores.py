"""Scores yawn and blink detections against the corpus's labelled events."""

import csv
from functools import cache
from pathlib import Path

from benchmarks.common import DATA_DIRECTORY, ClipRun
from litefat_ros.evaluation.matching import EARLY_TOLERANCE_S, LATE_TOLERANCE_S, match_events
from litefat_ros.state import DriverState

_TOLERANCES_S = {"yawn": (EARLY_TOLERANCE_S, LATE_TOLERANCE_S), "blink": (0.3, 0.3)}


@cache
def _read_event_intervals(path: Path, event_type: str) -> list[tuple[float, float]]:
    with (DATA_DIRECTORY / "events.csv").open() as file:
        return [
            (float(row["start_s"]), float(row["end_s"]))
            for row in csv.DictReader(file)
            if DATA_DIRECTORY / row["path"] == path and row["kind"] == event_type
        ]


def states_to_run(states: list[DriverState]) -> ClipRun:
    return ClipRun([state.as_dict() for state in states], [])


def count_detections(event_type: str, paths: list[Path], runs: list[ClipRun]) -> tuple[int, int, int]:
    """Return the numbers of true positives, labelled events and false positives."""
    true_positive_count = event_count = false_positive_count = 0
    for path, run in zip(paths, runs, strict=True):
        events = _read_event_intervals(path, event_type)
        delays_s, false_positives = match_events(
            events, run.get_increment_times(f"{event_type}_count"), *_TOLERANCES_S[event_type]
        )
        true_positive_count += len(delays_s)
        event_count += len(events)
        false_positive_count += len(false_positives)
    return true_positive_count, event_count, false_positive_count


def format_yawn_score(paths: list[Path], runs: list[ClipRun]) -> str:
    return "{}/{}, {} false".format(*count_detections("yawn", paths, runs))


def format_blink_f1(paths: list[Path], runs: list[ClipRun]) -> str:
    true_positive_count, event_count, false_positive_count = count_detections("blink", paths, runs)
    return f"{2 * true_positive_count / (true_positive_count + event_count + false_positive_count):.3f}"
