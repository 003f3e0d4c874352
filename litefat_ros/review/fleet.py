"""The results and the reviews together: what the pages read and change."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock

from litefat_ros.recordings.results.directory import ResultsDirectory
from litefat_ros.recordings.results.drive import CAUSE_LABELS, DriveResult
from litefat_ros.recordings.results.statistics import CONFIRMED, REJECTED, AlertStatistics
from litefat_ros.review.alerts import ReviewableAlert, compute_drive_id, join_reviews
from litefat_ros.review.database import Review, ReviewDatabase, StoredReview, Transaction

MAX_NOTE_LENGTH, MAX_DRIVER_LENGTH = 4000, 200
UNREVIEWED = "unreviewed"


class UnknownAlertError(LookupError):
    """The results no longer have the alert or the drive."""


class InvalidEditError(ValueError):
    """An edit has an unknown field or an invalid value."""


class ConflictError(Exception):
    """A field no longer has the value that the edit expected, because it was changed in another tab."""


@dataclass(frozen=True)
class FleetSnapshot:
    """The drives, drivers and alerts at one time. The dictionaries are by drive ID."""

    drives: dict[str, DriveResult]
    assignments: dict[str, str]
    alerts: list[ReviewableAlert]  # worst first
    error_messages: list[str]

    def get_driver(self, drive_id: str, drive: DriveResult) -> str:
        return self.assignments.get(drive_id) or drive.default_driver

    def list_drivers(self) -> list[str]:
        return sorted({self.get_driver(*item) for item in self.drives.items()}, key=str.casefold)

    def filter_alerts(self, filters: Mapping[str, str]) -> list[ReviewableAlert]:
        """`filters` may have driver, from, to, cause, level and verdict. The dates are inclusive."""
        alerts = self.alerts
        if driver := filters.get("driver"):
            alerts = [alert for alert in alerts if self.get_driver(alert.drive_id, alert.drive) == driver]
        if cause := filters.get("cause"):
            alerts = [alert for alert in alerts if cause in (alert.cause, alert.event.event_type)]
        if level := filters.get("level"):
            alerts = [alert for alert in alerts if alert.event.level == level]
        if verdict := filters.get("verdict"):
            alerts = [alert for alert in alerts if (alert.review.verdict or UNREVIEWED) == verdict]
        if first_date := filters.get("from"):
            alerts = [alert for alert in alerts if alert.local_date >= first_date]
        if last_date := filters.get("to"):
            alerts = [alert for alert in alerts if "" < alert.local_date <= last_date]
        return alerts

    def compute_statistics(self, groups: Mapping[str, str]) -> dict[str, AlertStatistics]:
        """Return the statistics of each group. `groups` maps drive IDs to group names."""
        statistics: dict[str, AlertStatistics] = defaultdict(AlertStatistics)
        for drive_id, group in groups.items():
            statistics[group].add_drive(self.drives[drive_id])
        for alert in self.alerts:
            if alert.is_current and alert.drive_id in groups:
                verdict, corrected_cause, _ = alert.review
                statistics[groups[alert.drive_id]].add_alert(
                    alert.drive, alert.event, verdict, corrected_cause
                )
        return statistics


class Fleet:
    """Thread-safe. A drive's alerts are joined again only if its result or its reviews have changed."""

    def __init__(self, results_directory: Path) -> None:
        self.results = ResultsDirectory(results_directory)
        self.database = ReviewDatabase(self.results.path)
        self._lock = Lock()
        self._drives: dict[str, DriveResult] = {}
        self._joined_alerts: dict[str, tuple[DriveResult | None, int, list[ReviewableAlert]]] = {}

    def read_snapshot(self) -> FleetSnapshot:
        """Return the current state, including what `litefat analyze` or another server has written since."""
        with self._lock:
            self.results.refresh_drives()
            self._drives = {compute_drive_id(name): drive for name, drive in self.results.drives.items()}
            alerts = []
            with self.database.open_transaction() as transaction:
                revisions, assignments = transaction.read_revisions(), transaction.read_assignments()
                for drive_id in self._drives.keys() | revisions.keys():
                    drive, revision = self._drives.get(drive_id), revisions.get(drive_id, 0)
                    joined = self._joined_alerts.get(drive_id)
                    if not (joined and joined[0] is drive and joined[1] == revision):
                        reviews = transaction.read_reviews(drive_id) if revision else []
                        joined = self._joined_alerts[drive_id] = drive, revision, join_reviews(drive, reviews)
                    alerts += [alert for alert in joined[2] if alert.is_current or any(alert.review)]
            alerts.sort(key=lambda alert: alert.sort_key)
            return FleetSnapshot(self._drives, assignments, alerts, self.results.error_messages)

    def read_alert(self, alert_id: str) -> tuple[ReviewableAlert, str]:
        """Return the alert and its driver."""
        with self.database.open_transaction() as transaction:
            alert = self._find_alert(transaction, alert_id)
            return alert, transaction.read_assignments().get(alert.drive_id) or alert.drive.default_driver

    def edit_review(
        self, alert_id: str, changes: Mapping[str, str], expected: Mapping[str, str]
    ) -> ReviewableAlert:
        """Change the fields in `changes`, if each has its value in `expected` or already the new one."""
        if not changes or changes.keys() != expected.keys() or changes.keys() - set(Review._fields):
            raise InvalidEditError(
                f"changes and expected must have the same keys, of {', '.join(Review._fields)}"
            )
        with self.database.open_transaction(is_write=True) as transaction:
            alert = self._find_alert(transaction, alert_id)
            review = alert.review._replace(**changes)
            _validate_review(review)
            if any(getattr(alert.review, name) not in (expected[name], changes[name]) for name in changes):
                raise ConflictError
            stored = alert.stored or StoredReview(alert_id, alert.drive_id, alert.drive, alert.event, review)
            stored = replace(stored, review=review)
            transaction.append_review(stored)
        return replace(alert, stored=stored)

    def assign_driver(self, drive_ids: Sequence[str], driver: str) -> None:
        """An empty `driver` restores each drive's default."""
        _validate_text("The driver's name", driver, MAX_DRIVER_LENGTH)
        if not self._drives.keys() >= set(drive_ids):
            raise UnknownAlertError
        with self.database.open_transaction(is_write=True) as transaction:
            for drive_id in drive_ids:
                transaction.append_assignment(drive_id, " ".join(driver.split()))

    def _find_alert(self, transaction: Transaction, alert_id: str) -> ReviewableAlert:
        drive_id = alert_id.partition("-")[0]
        for alert in join_reviews(self._drives.get(drive_id), transaction.read_reviews(drive_id)):
            if alert.alert_id == alert_id:
                return alert
        raise UnknownAlertError


def _validate_review(review: Review) -> None:
    if review.verdict not in ("", CONFIRMED, REJECTED):
        raise InvalidEditError(f"verdict is {review.verdict!r}; expected {CONFIRMED}, {REJECTED} or nothing")
    if review.corrected_cause not in ("", *CAUSE_LABELS):
        raise InvalidEditError(f"corrected_cause is {review.corrected_cause!r}, which is not a cause")
    if review.corrected_cause and review.verdict != CONFIRMED:
        raise InvalidEditError(f"corrected_cause requires the verdict {CONFIRMED}")
    _validate_text("The note", review.note, MAX_NOTE_LENGTH)


def _validate_text(description: str, text: object, max_length: int) -> None:
    if not isinstance(text, str) or "\0" in text or text.encode(errors="replace").decode() != text:
        raise InvalidEditError(f"{description} is not valid text")
    if len(text) > max_length:
        raise InvalidEditError(f"{description} has {len(text)} characters; the limit is {max_length}")
