"""Score an eye model by the closures that the monitor finds with it, to compare two models."""

from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from litefat_ros.datasets.dataset import Sample
from litefat_ros.evaluation.metrics import MetricsAccumulator
from litefat_ros.evaluation.replay import compute_states
from litefat_ros.evaluation.verdicts import CONFIRMED_OUTCOMES
from litefat_ros.monitor import Monitor
from litefat_ros.settings import Settings


class ClosureScore(NamedTuple):
    """Totals over labelled closures that are due a warning, and over reviewed alerts."""

    closure_count: int = 0
    found_count: int = 0
    false_alert_count: int = 0

    def describe_regression(self, previous: "ClosureScore") -> str:
        """Return why this score is worse than `previous`, or "". Closures outrank false alerts."""
        if self.found_count < previous.found_count:
            return f"finds fewer closures ({self.found_count} instead of {previous.found_count})"
        if self.found_count == previous.found_count and self.false_alert_count > previous.false_alert_count:
            return (
                "finds no more closures, and has more false alerts "
                f"({self.false_alert_count} instead of {previous.false_alert_count})"
            )
        return ""

    def format_text(self) -> str:
        return "{found_count} of {closure_count} closures found, {false_alert_count} false alerts".format(
            **self._asdict()
        )


def score_closures(samples: list[Sample], settings: Settings) -> ClosureScore:
    monitor, accumulator = Monitor(settings), MetricsAccumulator(Path(), settings)
    for sample in tqdm(samples, "held-out recordings", leave=False, disable=None):
        accumulator.add_recording(sample, compute_states(sample, monitor))
    report = accumulator.build_report()
    closure_count = found_count = false_alert_count = 0
    if alerts := report.get("alerts"):
        closure_count, found_count = alerts["eyes_closed"]["due"], alerts["eyes_closed"]["found"]
        false_alert_count = alerts["false_alerts"]
    for entry in report.get("verdicts", {}).get("alerts", ()):
        false_alert_count += entry["outcome"] == "remaining"
        if entry["kind"] == "eyes_closed" and entry["outcome"] in CONFIRMED_OUTCOMES:
            closure_count += 1
            found_count += entry["outcome"] != "lost"
    return ClosureScore(closure_count, found_count, false_alert_count)
