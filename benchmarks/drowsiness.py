"""Runs the drowsiness estimator over DATA/eyelids: rested people, and the same people deprived of sleep.

Each run is the first 5 min of a person's rested test, then the last 5 min of the test that is scored.
The last line is JSON.
"""

import csv
import json
import math
from functools import cache

from tabulate import tabulate

from benchmarks.common import DATA_DIRECTORY
from litefat_ros.policy.signals.drowsiness import DrowsinessEstimator

FPS, HALF_FRAME_COUNT = 30, 9000
MIN_IMPAIRED_LAPSE_FRACTION = 0.1


@cache
def read_openings(name: str) -> list[float]:
    """Return the mean eyelid distance of both eyes in each frame."""
    with (DATA_DIRECTORY / "eyelids" / name).open() as file:
        _, *rows = csv.reader(file)
    return [math.fsum(float(cell or math.nan) for cell in row) / len(row) for row in rows]


def read_runs() -> dict[str, dict[str, list[float]]]:
    """Return the series of each impaired and each rested test."""
    with (DATA_DIRECTORY / "eyelids" / "tests.csv").open() as file:
        tests = list(csv.DictReader(file))
    rested_paths = {test["person"]: test["path"] for test in tests if test["test"] == "1"}
    runs: dict[str, dict[str, list[float]]] = {"impaired": {}, "rested": {}}
    for test in tests:
        is_rested = test["test"] == "1"
        if test["person"] in rested_paths and (
            is_rested or float(test["lapse_fraction"]) >= MIN_IMPAIRED_LAPSE_FRACTION
        ):
            first_half = read_openings(rested_paths[test["person"]])[:HALF_FRAME_COUNT]
            series = first_half + read_openings(test["path"])[-HALF_FRAME_COUNT:]
            runs["rested" if is_rested else "impaired"][test["path"]] = series
    return runs


def measure_delay_s(openings: list[float], frame_stride: int = 1) -> float | None:
    """Return when drowsiness is first raised in the second half, or None."""
    estimator = DrowsinessEstimator()
    for index in range(0, len(openings), frame_stride):
        state = estimator.update(index / FPS, frame_stride / FPS, openings[index])
        if state.is_drowsy and index >= HALF_FRAME_COUNT:
            return (index - HALF_FRAME_COUNT) / FPS
    return None


def main() -> None:
    counts, rows = {}, []
    for group, runs in read_runs().items():
        delays_s = {
            name: [measure_delay_s(series, stride) for stride in (1, 2)] for name, series in runs.items()
        }
        rows += [[name, group, *delays] for name, delays in delays_s.items()]
        counts[group] = len(runs)
        counts[f"{group}_flagged"] = sum(delays[0] is not None for delays in delays_s.values())
    print(tabulate(rows, ["Test", "Group", "Raised after (s) at 30 fps", "At 15 fps"], floatfmt=".0f"))
    print(json.dumps(counts))


if __name__ == "__main__":
    main()
