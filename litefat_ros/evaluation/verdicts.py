"""Compare a replay with reviewed alerts, to find the confirmed ones lost and the rejected ones removed."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from litefat_ros.datasets.verdicts import Verdict
from litefat_ros.evaluation.matching import EARLY_TOLERANCE_S, LATE_TOLERANCE_S
from litefat_ros.policy.rules.registry import get_alert_for_cause
from litefat_ros.state import Alert, DriverState
from litefat_ros.visualization.time_format import format_duration

MAX_ADDED_DELAY_S = 0.5  # a confirmed alert that comes later than before by more than this is weakened
CONFIRMED_OUTCOMES, REJECTED_OUTCOMES = ("kept", "weakened", "lost"), ("removed", "remaining")


def score_verdict(verdict: Verdict, states: Sequence[DriverState]) -> dict[str, Any]:
    """Return the entry of `verdict` in metrics.json. `states` is sorted by stamp.

    An alert that sounded recurs only if it still sounds. A confirmed one may recur with the corrected cause.
    """
    last_time_s = max(verdict.end_s, verdict.alert_time_s or 0.0) + LATE_TOLERANCE_S
    start_index = bisect_left(states, verdict.start_s - EARLY_TOLERANCE_S, key=attrgetter("stamp_s"))
    end_index = bisect_right(states, last_time_s, key=attrgetter("stamp_s"))
    alerts = [
        (state.stamp_s, get_alert_for_cause(state, cause))
        for state in states[start_index:end_index]
        for cause in (verdict.cause, verdict.true_cause)
        if cause and cause in state.causes
    ]
    new_level = max((level for _, level in alerts), default=Alert.NONE)
    min_level = min(verdict.level, Alert.WARNING)
    new_time_s = next((time_s for time_s, level in alerts if level >= min_level), None)
    if not verdict.is_confirmed:
        outcome = "removed" if new_time_s is None else "remaining"
    elif new_time_s is None:
        outcome = "lost"
    else:
        is_late = verdict.alert_time_s is not None and new_time_s - verdict.alert_time_s > MAX_ADDED_DELAY_S
        outcome = "weakened" if is_late or new_level < verdict.level else "kept"
    return {
        "outcome": outcome,
        "kind": (verdict.true_cause or verdict.cause).labels[0],
        "start_s": verdict.start_s,
        "end_s": verdict.end_s,
        "level": verdict.level.label,
        "new_level": new_level.label,
        "alert_time_s": verdict.alert_time_s,
        "new_alert_time_s": new_time_s and round(new_time_s, 2),
    }


def build_verdict_report(entries: list[dict[str, Any]]) -> dict[str, Any]:
    """Return the count of each outcome, and `entries`, which are results of `score_verdict`."""
    counts = Counter(entry["outcome"] for entry in entries)
    return {
        "confirmed": sum(counts[outcome] for outcome in CONFIRMED_OUTCOMES),
        "rejected": sum(counts[outcome] for outcome in REJECTED_OUTCOMES),
        **{outcome: counts[outcome] for outcome in CONFIRMED_OUTCOMES + REJECTED_OUTCOMES},
        "alerts": entries,
    }


def format_verdict_report(report: dict[str, Any]) -> list[str]:
    """Return the totals, and a line for every alert that changed."""

    def format_alert(level: str, time_s: float | None) -> str:
        return level if time_s is None else f"{level} at {format_duration(time_s)}"

    def format_entries(outcome: str) -> list[str]:
        return [
            f"  {outcome}: {entry['path']}, {format_duration(entry['start_s'])} to "
            f"{format_duration(entry['end_s'])}, {entry['kind']}: was "
            f"{format_alert(entry['level'], entry['alert_time_s'])}, now "
            f"{format_alert(entry['new_level'], entry['new_alert_time_s'])}"
            for entry in report["alerts"]
            if entry["outcome"] == outcome
        ]

    return [
        "confirmed alerts: {lost} of {confirmed} would be lost, {weakened} later or lower".format(**report),
        *format_entries("lost"),
        *format_entries("weakened"),
        "rejected alerts: {removed} of {rejected} would be removed".format(**report),
        *format_entries("removed"),
    ]
