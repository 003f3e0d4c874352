"""Alert rates per recorded hour: in total, by cause, by hour of day and by week."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from litefat_ros.recordings.results.drive import CAUSE_LABELS, DriveResult, StoredEvent
from litefat_ros.state import Alert

CONFIRMED, REJECTED = "confirmed", "rejected"
MAX_WEEK_COUNT = 52


@dataclass
class AlertRate:
    """The alerts in a recorded duration."""

    alert_count: int = 0
    duration_s: float = 0.0

    @property
    def per_hour(self) -> float | None:
        return 3600 * self.alert_count / self.duration_s if self.duration_s else None


@dataclass
class VerdictCounts:
    """How many alerts were raised, and their verdicts."""

    raised_count: int = 0
    confirmed_count: int = 0
    rejected_count: int = 0

    @property
    def reviewed_count(self) -> int:
        return self.confirmed_count + self.rejected_count

    @property
    def confirmed_fraction(self) -> float | None:
        return self.confirmed_count / self.reviewed_count if self.reviewed_count else None


@dataclass
class AlertStatistics:
    """Of a set of drives. A rate omits rejected alerts, and counts the others by their corrected cause."""

    drive_count: int = 0
    critical_count: int = 0
    unmonitored_s: float = 0.0
    undated_drive_count: int = 0
    estimated_date_count: int = 0
    total: AlertRate = field(default_factory=AlertRate)
    verdicts: VerdictCounts = field(default_factory=VerdictCounts)
    verdicts_by_cause: dict[str, VerdictCounts] = field(default_factory=lambda: defaultdict(VerdictCounts))
    _counts_by_cause: Counter[str] = field(default_factory=Counter)
    _rates_by_hour: dict[int, AlertRate] = field(default_factory=lambda: defaultdict(AlertRate))
    _rates_by_week: dict[date, AlertRate] = field(default_factory=lambda: defaultdict(AlertRate))

    @property
    def unmonitored_fraction(self) -> float | None:
        return self.unmonitored_s / self.total.duration_s if self.total.duration_s else None

    def add_drive(self, drive: DriveResult) -> None:
        """Add the drive's time, but not its alerts."""
        duration_s = drive.totals["duration_s"]
        self.drive_count += 1
        self.total.duration_s += duration_s
        self.unmonitored_s += duration_s * (1 - drive.totals["watched_share"])
        self.estimated_date_count += drive.is_epoch_estimated
        if (start_time_s := drive.get_unix_time(drive.start_s)) is None:
            self.undated_drive_count += 1
            return
        for local_time, part_s in _split_at_hours(start_time_s, start_time_s + duration_s):
            for rate in self._get_dated_rates(local_time):
                rate.duration_s += part_s

    def add_alert(
        self, drive: DriveResult, event: StoredEvent, verdict: str = "", corrected_cause: str = ""
    ) -> None:
        for counts in self.verdicts, self.verdicts_by_cause[event.event_type]:
            counts.raised_count += 1
            counts.confirmed_count += verdict == CONFIRMED
            counts.rejected_count += verdict == REJECTED
        if verdict == REJECTED:
            return
        self.total.alert_count += 1
        self.critical_count += event.level == Alert.CRITICAL.label
        self._counts_by_cause[corrected_cause or event.event_type] += 1
        if (unix_time_s := drive.get_unix_time(event.time_s)) is not None:
            for rate in self._get_dated_rates(datetime.fromtimestamp(unix_time_s)):
                rate.alert_count += 1

    def list_cause_rates(self) -> list[tuple[str, AlertRate]]:
        """Return the causes that occur, in descending severity."""
        return [
            (cause, AlertRate(self._counts_by_cause[cause], self.total.duration_s))
            for cause in CAUSE_LABELS
            if self._counts_by_cause[cause] or cause in self.verdicts_by_cause
        ]

    def list_hourly_rates(self) -> list[tuple[str, AlertRate]]:
        return [(f"{hour:02}", self._rates_by_hour.get(hour, AlertRate())) for hour in range(24)]

    def list_weekly_rates(self) -> list[tuple[str, AlertRate]]:
        """Return consecutive weeks by their Monday, for at most `MAX_WEEK_COUNT` up to the last drive."""
        if not self._rates_by_week:
            return []
        last_week = max(self._rates_by_week)
        weeks = [last_week - timedelta(weeks=index) for index in reversed(range(MAX_WEEK_COUNT))]
        first_week = min(week for week in weeks if week in self._rates_by_week)
        return [
            (week.isoformat(), self._rates_by_week.get(week, AlertRate()))
            for week in weeks
            if week >= first_week
        ]

    def _get_dated_rates(self, local_time: datetime) -> tuple[AlertRate, AlertRate]:
        monday = local_time.date() - timedelta(days=local_time.weekday())
        return self._rates_by_hour[local_time.hour], self._rates_by_week[monday]


def _split_at_hours(start_s: float, end_s: float) -> Iterator[tuple[datetime, float]]:
    """Yield the local start time and the duration of each part of an interval of Unix time."""
    while start_s < end_s:
        local_time = datetime.fromtimestamp(int(start_s))
        next_hour_s = int(start_s) + 3600 - 60 * local_time.minute - local_time.second
        yield local_time, min(next_hour_s, end_s) - start_s
        start_s = next_hour_s


def sort_by_rate(statistics: dict[str, AlertStatistics]) -> list[tuple[str, AlertStatistics]]:
    """Return the items with the highest rate first, and by name among equal rates."""
    return sorted(statistics.items(), key=lambda item: (-(item[1].total.per_hour or 0), item[0]))
