"""Checks the blink durations of our own eye network, since eyelids/ comes from another sensor.

It compares them with the labels of blinks/ and night/. It then plays real frames of one blink through
`Monitor`, choosing each by the eyelid distance of a long series, for a rested and an impaired test.
"""

import csv
import math
from itertools import pairwise
from statistics import correlation, median

import numpy as np
from tabulate import tabulate

from benchmarks.common import DATA_DIRECTORY
from benchmarks.drowsiness import FPS, read_runs
from litefat_ros.camera.image import LazyImage
from litefat_ros.camera.repetition import mark_replay_pass
from litefat_ros.monitor import Monitor
from litefat_ros.policy.signals.blink_timing import BlinkTimer
from litefat_ros.policy.signals.processor import get_eye_opening
from litefat_ros.recordings.readers.video import read_video
from litefat_ros.state import Cause

MATCH_TOLERANCE_S = 0.4
REPLAY_CLIP_INDEX = 0
REPLAY_TESTS = {"rested": "p17-1.csv", "impaired": "p17-3.csv"}


def measure_openings(name: str, monitor: Monitor) -> list[tuple[float, float, np.ndarray]]:
    """Return the stamp, the eye opening and the image of each frame."""
    monitor.reset()
    frames = []
    for frame in read_video(DATA_DIRECTORY / name):
        image = frame.to_bgr()
        driver = monitor.process_frame(LazyImage(image), frame.stamp_s, arrival_s=frame.stamp_s).driver
        frames.append((frame.stamp_s, get_eye_opening(driver.measurement if driver else None), image))
    return frames


def compare_durations(directory: str, event_type: str, monitor: Monitor) -> list[object]:
    with (DATA_DIRECTORY / directory / "events.csv").open() as file:
        labels = [
            row for row in csv.DictReader(file) if row["kind"] == event_type and row.get("sure") != "no"
        ]
    pairs = []
    for name in dict.fromkeys(row["path"] for row in labels):
        timer, frames = BlinkTimer(), measure_openings(f"{directory}/{name}", monitor)
        blinks = [
            (now_s, duration_s)
            for (previous_s, *_), (now_s, opening, _) in pairwise(frames)
            if (duration_s := timer.update(now_s, now_s - previous_s, opening))
        ]
        for start_s, end_s in (
            (float(row["start_s"]), float(row["end_s"])) for row in labels if row["path"] == name
        ):
            durations_s = [
                duration_s for time_s, duration_s in blinks if abs(time_s - end_s) <= MATCH_TOLERANCE_S
            ]
            pairs += [(end_s - start_s, max(durations_s))] if durations_s else []
    labelled_s, measured_s = zip(*pairs, strict=True)
    return [
        event_type,
        len(labels),
        len(pairs),
        median(labelled_s),
        median(measured_s),
        correlation(labelled_s, measured_s),
    ]


def replay_series(series: list[float], monitor: Monitor) -> list[object]:
    clip_path = sorted(DATA_DIRECTORY.glob("blinks/*"))[REPLAY_CLIP_INDEX]
    frames = measure_openings(f"blinks/{clip_path.name}", monitor)
    openings = np.array([opening for _, opening, _ in frames])
    closed_index = int(np.nanargmin(openings))
    indices = np.arange(closed_index, min(closed_index + 12, len(frames)))  # the reopening
    levels, baseline_distance = openings[indices] / np.nanmedian(openings), median(series[: len(series) // 2])
    monitor.reset()
    onset_s = math.nan
    for index, distance in enumerate(series):
        image = frames[indices[np.nanargmin(np.abs(levels - distance / baseline_distance))]][2]
        image = mark_replay_pass(image, index + 1)
        result = monitor.process_frame(LazyImage(image), index / FPS, arrival_s=index / FPS)
        if Cause.DROWSINESS in result.state.causes and math.isnan(onset_s):
            onset_s = index / FPS
    return [result.drowsiness.baseline_duration_s, result.drowsiness.blink_duration_s, onset_s]


def main() -> None:
    monitor, runs = Monitor(), read_runs()
    rows = [compare_durations(".", "blink", monitor), compare_durations("night", "closed", monitor)]
    headers = ["Label", "Events", "Timed", "Labelled median (s)", "Our median (s)", "Correlation"]
    print(tabulate(rows, headers, floatfmt=".2f"), end="\n\n")
    rows = [[group, *replay_series(runs[group][name], monitor)] for group, name in REPLAY_TESTS.items()]
    print(tabulate(rows, ["Series", "Baseline (s)", "Last 5 min (s)", "Raised at (s)"], floatfmt=".2f"))


if __name__ == "__main__":
    main()
