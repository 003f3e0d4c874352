"""Join a drive's current alerts with its reviews, which may be of a run with other settings."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from litefat_ros.recordings.results.drive import DriveResult, StoredEvent
from litefat_ros.review.database import Review, StoredReview
from litefat_ros.visualization.time_format import format_time_of_day

MATCH_TOLERANCE_S = 0.25  # widens both intervals, so that two events without a duration can overlap
MIN_OVERLAP_RATIO = 0.25  # intersection over union; a verdict does not carry over to a much longer event


@dataclass(frozen=True)
class ReviewableAlert:
    """An alert of the current results, or a reviewed one that they no longer have."""

    alert_id: str  # the drive's ID, a hyphen and a hash
    drive: DriveResult
    event: StoredEvent
    stored: StoredReview | None = None
    is_current: bool = True

    @property
    def drive_id(self) -> str:
        return self.alert_id.partition("-")[0]

    @property
    def review(self) -> Review:
        return self.stored.review if self.stored else Review()

    @property
    def cause(self) -> str:
        return self.review.corrected_cause or self.event.event_type

    @cached_property
    def local_date(self) -> str:
        """YYYY-MM-DD, or "" for a drive without a date."""
        return format_time_of_day(self.drive.get_unix_time(self.event.time_s) or 0.0, "%Y-%m-%d")

    @cached_property
    def sort_key(self) -> tuple[object, ...]:
        """Worst first. It does not depend on the review, so a verdict does not reorder the inbox."""
        return not self.is_current, *self.event.severity_key, self.alert_id


def compute_drive_id(name: str) -> str:
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:16]


def is_same_recording(drive: DriveResult, other: DriveResult) -> bool:
    """Return False if another recording has taken the name, as on a dashcam's card."""
    sizes = drive.source.size_bytes, other.source.size_bytes
    return sizes[0] == sizes[1] or not all(sizes)


def join_reviews(drive: DriveResult | None, reviews: Sequence[StoredReview]) -> list[ReviewableAlert]:
    """Give each alert the review of the same cause that overlaps it most. No review is dropped or shared."""
    events = drive.alerts if drive else []
    candidates = sorted(
        (-ratio, event != stored.event, review_index, event_index)
        for review_index, stored in enumerate(reviews)
        if drive and any(stored.review) and is_same_recording(drive, stored.drive)
        for event_index, event in enumerate(events)
        if event.event_type == stored.event.event_type
        and (ratio := _compute_overlap_ratio(event, stored.event)) >= MIN_OVERLAP_RATIO
    )
    unmatched, matched = dict(enumerate(reviews)), {}
    for _, _, review_index, event_index in candidates:
        if review_index in unmatched and event_index not in matched:
            matched[event_index] = unmatched.pop(review_index)
    alerts = {
        stored.subject_id: ReviewableAlert(stored.subject_id, stored.drive, stored.event, stored, False)
        for stored in unmatched.values()
    }
    if drive:
        drive_id = compute_drive_id(drive.name)
        for index, event in enumerate(events):
            alert_id = f"{drive_id}-{_hash_event(drive, event)}"
            alerts[alert_id] = ReviewableAlert(alert_id, drive, event, matched.get(index))
    return list(alerts.values())


def _hash_event(drive: DriveResult, event: StoredEvent) -> str:
    key = drive.source.size_bytes, event.event_type, event.level, event.start_s, event.end_s, event.time_s
    return hashlib.sha256(repr(key).encode()).hexdigest()[:16]


def _compute_overlap_ratio(event: StoredEvent, other: StoredEvent) -> float:
    starts_s, ends_s = (event.start_s, other.start_s), (event.end_s, other.end_s)
    margin_s = 2 * MATCH_TOLERANCE_S
    return (min(ends_s) - max(starts_s) + margin_s) / (abs(max(ends_s) - min(starts_s)) + margin_s)
