"""Aggregate the scores of many recordings, overall and per person, and format them as text."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from litefat_ros.datasets.dataset import Sample
from litefat_ros.evaluation.alerts import MAX_WARNING_LAG_S, SCORED_CAUSES, AlertScore, score_alerts
from litefat_ros.evaluation.eyes import EyeConfusionCounts, build_eye_report, score_eyes
from litefat_ros.evaluation.verdicts import build_verdict_report, format_verdict_report, score_verdict
from litefat_ros.settings import Settings
from litefat_ros.state import DriverState

MAX_PRINTED_ERROR_COUNT = 20


class MetricsAccumulator:
    """Accumulate scores one recording at a time. Paths in the error list are relative to `root_directory`."""

    def __init__(self, root_directory: Path, settings: Settings) -> None:
        self._root_directory, self._settings = root_directory, settings
        self._alert_scores: dict[str, AlertScore] = defaultdict(AlertScore)
        self._eye_counts: dict[str, EyeConfusionCounts] = defaultdict(Counter)
        self._errors: list[dict[str, Any]] = []
        self._verdict_entries: list[dict[str, Any]] = []

    def add_recording(self, sample: Sample, states: Sequence[DriverState]) -> None:
        origin = {"path": os.path.relpath(sample.path, self._root_directory), "person": sample.person}
        self._verdict_entries += [origin | score_verdict(verdict, states) for verdict in sample.verdicts]
        if sample.eye_frames:
            self._eye_counts[sample.person] += score_eyes(sample.eye_frames, states)
        if sample.events is None:
            return
        score = score_alerts(sample.events, states, self._settings, sample.has_exhaustive_events)
        self._alert_scores[sample.person] += score
        self._errors += [
            {
                **origin,
                "error": error.error_type,
                "kind": " ".join(error.cause.labels),
                "start_s": round(error.start_s, 2),
                "end_s": round(error.end_s, 2),
            }
            for error in score.errors
        ]

    def build_report(self) -> dict[str, Any]:
        """Return the `alerts`, `verdicts` and `eye_frames` sections, each only if it has labels."""
        report = {}
        if self._alert_scores:
            report["alerts"] = {
                **sum(self._alert_scores.values(), AlertScore()).build_report(),
                "by_person": {
                    person: score.build_report() for person, score in sorted(self._alert_scores.items())
                },
                "errors": self._errors,
                "closure_deadline_s": self._settings.eyes_closed_warning_s + MAX_WARNING_LAG_S,
            }
        if self._verdict_entries:
            report["verdicts"] = build_verdict_report(self._verdict_entries)
        if self._eye_counts:
            report["eye_frames"] = {
                **build_eye_report(sum(self._eye_counts.values(), Counter())),
                "by_person": {
                    person: build_eye_report(counts) for person, counts in sorted(self._eye_counts.items())
                },
            }
        return report


def format_report(report: dict[str, Any]) -> list[str]:
    """Return the lines that `litefat evaluate` prints for a report of `MetricsAccumulator`."""
    lines = []
    for label, fractions in report.get("eye_frames", {}).items():
        if label != "by_person":
            lines.append(
                "{label} eyes, {frames} frames: called open {called_open:.1%}, closed {called_closed:.1%}, "
                "unknown {called_unknown:.1%}".format(label=label, **fractions)
            )
    if alerts := report.get("alerts"):
        for name in (cause.labels[0] for cause in SCORED_CAUSES):
            counts = alerts[name]
            line = "{events} events, {noticed} noticed; of {due} due, {found} found and {missed} missed"
            delay = ", median delay {median_delay_s:.1f} s" if counts["found"] else ""
            lines.append(f"{name}: {line}{delay}".format(**counts))
        lines.append(
            "closures: {published_open} of {events} published as open; of {due} due, {warned_on_time} warned "
            "within {:g} s and {counted} counted as microsleeps".format(
                alerts["closure_deadline_s"], **alerts["eyes_closed"]
            )
        )
        lines.append(
            "{false_alerts} false audible alerts in {minutes:.1f} min ({false_alerts_per_hour:.1f} an hour); "
            "{wrong_cause_alerts} with the wrong cause; {false_yawns} false yawns".format(**alerts)
        )
        errors = alerts["errors"]
        lines += [
            "  {path}, {start_s:.1f} to {end_s:.1f} s: {error}, {kind}".format(**error)
            for error in errors[:MAX_PRINTED_ERROR_COUNT]
        ]
        if len(errors) > MAX_PRINTED_ERROR_COUNT:
            lines.append(f"  and {len(errors) - MAX_PRINTED_ERROR_COUNT} more in metrics.json")
    if verdicts := report.get("verdicts"):
        lines += format_verdict_report(verdicts)
    return lines
