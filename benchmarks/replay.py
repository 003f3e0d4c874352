"""Scores the policy on night/, cabins/ and drives/ in seconds, from measurements that are recorded once.

`--sweep NAME=A,B,C` repeats that for each value of a setting, or of a constant in `policy/thresholds.py`
(angles there are radians). The shipped networks were trained on cabins/ and drives/.
"""

import argparse
import hashlib
import pickle
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

from tabulate import tabulate

from benchmarks.common import DATA_DIRECTORY, ROOT
from benchmarks.glances import score_glances
from litefat_ros.datasets.cabins import read_cabins
from litefat_ros.datasets.corpus import read_corpus
from litefat_ros.datasets.dataset import YAWNING, LabeledEvent, Sample
from litefat_ros.evaluation.metrics import MetricsAccumulator, format_report
from litefat_ros.monitor import Monitor
from litefat_ros.policy import thresholds
from litefat_ros.policy.policy import Policy
from litefat_ros.settings.declarations import Settings, split_settings
from litefat_ros.state import Cause, DriverState

PolicyInputs = list[tuple[float, tuple[Any, ...]]]  # the time and the other arguments of `Policy.update`
_CACHE_KEY_GLOBS = "monitor.py", "measurements.py", "camera/*.py", "perception/**/*.py", "**/shipped.*"


def read_samples() -> dict[str, list[Sample]]:
    drives = [sample for sample in read_corpus(DATA_DIRECTORY).samples if sample.path.parent.name == "drives"]
    return {
        "night": read_cabins(DATA_DIRECTORY / "night").samples,
        "cabins": read_cabins(DATA_DIRECTORY / "cabins").samples,
        "drives": [replace(sample, events=_get_yawn_events(sample)) for sample in drives],
    }


def _get_yawn_events(sample: Sample) -> tuple[LabeledEvent, ...]:
    yawns = (segment for segment in sample.segments if segment.label == YAWNING)
    return tuple(LabeledEvent(Cause.YAWNING, yawn.start_s, yawn.end_s) for yawn in yawns)


def get_cache_path() -> Path:
    """Return a path that changes with the code and the networks that produce the measurements."""
    paths = sorted(path for pattern in _CACHE_KEY_GLOBS for path in (ROOT / "litefat_ros").glob(pattern))
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, paths)) + bytes(DATA_DIRECTORY))
    return ROOT / "runs" / f"measurements-{digest.hexdigest()[:12]}.pickle"


def record_measurements(sample: Sample, monitor: Monitor) -> PolicyInputs:
    monitor.reset()
    with patch.object(Policy, "update", autospec=True, side_effect=Policy.update) as update:
        for stamp_s, image in sample.read_frames(0):
            monitor.update(image, stamp_s, arrival_s=stamp_s)
    return [(call.args[1], call.args[2:]) for call in update.call_args_list]


def replay_policy(inputs: Iterable[tuple[float, Any]], settings: Settings) -> list[DriverState]:
    policy = Policy(settings)
    return [replace(policy.update(now_s, *arguments), stamp_s=now_s) for now_s, arguments in inputs]


def score_policy(
    samples: dict[str, list[Sample]], recorded: dict[Path, PolicyInputs], settings: Settings
) -> tuple[dict[str, Any], list[str]]:
    """Return the headline figures, and the lines that `litefat evaluate` would print."""
    figures: dict[str, Any] = {}
    lines = []
    for name, dataset_samples in samples.items():
        metrics = MetricsAccumulator(DATA_DIRECTORY, settings)
        for sample in dataset_samples:
            metrics.add_recording(sample, replay_policy(recorded[sample.path], settings))
        report = metrics.build_report()
        lines += [f"{name}/", *format_report(report), ""]
        alerts = report["alerts"]
        figures |= {
            f"{name}: closures warned": "{found} of {due}".format(**alerts["eyes_closed"]),
            f"{name}: false alerts": alerts["false_alerts"],
            f"{name}: wrong cause": alerts["wrong_cause_alerts"],
            f"{name}: yawns found": "{found} of {due}".format(**alerts["yawning"]),
            f"{name}: false yawns": alerts["false_yawns"],
        }
    figures |= score_glances(
        lambda _, inputs: replay_policy(inputs, settings),
        samples["cabins"],
        lambda sample: lambda _: recorded[sample.path],
    )
    return figures, lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("--sweep", action="append", default=[], metavar="NAME=A,B,C")
    parser.add_argument("--measurements", type=Path, default=get_cache_path(), metavar="FILE")
    arguments, samples = parser.parse_args(), read_samples()
    if not arguments.measurements.exists():
        monitor = Monitor()
        recorded = {
            sample.path: record_measurements(sample, monitor)
            for group in samples.values()
            for sample in group
        }
        arguments.measurements.parent.mkdir(exist_ok=True)
        arguments.measurements.write_bytes(pickle.dumps(recorded))
    recorded = pickle.loads(arguments.measurements.read_bytes())
    figures, lines = score_policy(samples, recorded, Settings())
    columns = {"Defaults": figures}
    for name, _, values in (sweep.partition("=") for sweep in arguments.sweep):
        for value in map(float, values.split(",")):
            if name.isupper():
                with patch.object(thresholds, name, value):
                    figures, _ = score_policy(samples, recorded, Settings())
            else:
                figures, _ = score_policy(samples, recorded, split_settings({name: value})[0])
            columns[f"{name}\n{value:g}"] = figures
    rows = [[measure, *(column[measure] for column in columns.values())] for measure in figures]
    print(*lines, tabulate(rows, ["Measure", *columns]), sep="\n")


if __name__ == "__main__":
    main()
