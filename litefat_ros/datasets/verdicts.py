"""The verdict rows of a labels CSV: alerts that a reviewer confirmed or rejected."""

from dataclasses import dataclass

from litefat_ros.datasets.csv_table import Row, parse_choice, parse_seconds
from litefat_ros.errors import DataError
from litefat_ros.state import Alert, Cause

_VERDICT_CHOICES = {"confirmed": True, "rejected": False}
_CAUSE_CHOICES = {cause.labels[0]: cause for cause in Cause}
_LEVEL_CHOICES = {"": Alert.WARNING} | {level.label: level for level in Alert if level >= Alert.NOTICE}


@dataclass(frozen=True)
class Verdict:
    """One reviewed alert. Times are in seconds from the start of the recording."""

    cause: Cause  # as the monitor gave it
    start_s: float
    end_s: float
    is_confirmed: bool
    level: Alert = Alert.WARNING
    alert_time_s: float | None = None
    corrected_cause: Cause | None = None

    @property
    def true_cause(self) -> Cause | None:
        """The cause according to the reviewer, or None if the alert was rejected."""
        return (self.corrected_cause or self.cause) if self.is_confirmed else None


def parse_verdict(row: Row) -> Verdict:
    start_s, end_s = parse_seconds(row, "start"), parse_seconds(row, "end")
    if start_s > end_s:
        raise DataError(f"start={start_s:g} s is after end={end_s:g} s")
    return Verdict(
        parse_choice(row, "label", _CAUSE_CHOICES),
        start_s,
        end_s,
        parse_choice(row, "verdict", _VERDICT_CHOICES),
        parse_choice(row, "level", _LEVEL_CHOICES),
        parse_seconds(row, "alert_time") if row["alert_time"] else None,
        parse_choice(row, "corrected_label", _CAUSE_CHOICES) if row["corrected_label"] else None,
    )
