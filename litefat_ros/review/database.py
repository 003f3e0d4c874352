"""The users' reviews and driver assignments, in SQLite. Rows are only appended; the latest one applies."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple

from litefat_ros.errors import LitefatError
from litefat_ros.recordings.results.drive import DriveResult, RecordingSource, StoredEvent

DATABASE_NAME = "review.sqlite"
FORMAT_VERSION = 1
APPLICATION_ID = 0x4C465256  # "LFRV"
LOCK_TIMEOUT_S = 10.0
_SCHEMA = (
    """CREATE TABLE subjects (  -- each alert as it was when first reviewed
        subject_id TEXT PRIMARY KEY, drive_id TEXT NOT NULL,
        drive_json TEXT NOT NULL, event_json TEXT NOT NULL)""",
    "CREATE INDEX subjects_by_drive ON subjects (drive_id)",
    """CREATE TABLE reviews (
        revision INTEGER PRIMARY KEY, subject_id TEXT NOT NULL REFERENCES subjects,
        verdict TEXT NOT NULL, corrected_cause TEXT NOT NULL, note TEXT NOT NULL,
        utc_time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)""",
    "CREATE INDEX reviews_by_subject ON reviews (subject_id, revision)",
    """CREATE TABLE assignments (
        revision INTEGER PRIMARY KEY, drive_id TEXT NOT NULL, driver TEXT NOT NULL,
        utc_time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class Review(NamedTuple):
    """What a user said about an alert. An empty string is no value."""

    verdict: str = ""
    corrected_cause: str = ""
    note: str = ""


@dataclass(frozen=True)
class StoredReview:
    """A review with a copy of its alert, so that it does not depend on the current results."""

    subject_id: str
    drive_id: str
    drive: DriveResult  # without events
    event: StoredEvent
    review: Review


class Transaction:
    """The queries of one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def read_revisions(self) -> dict[str, int]:
        """Return the latest revision of each drive that has a review."""
        query = (
            "SELECT drive_id, max(revision) FROM subjects JOIN reviews USING (subject_id) GROUP BY drive_id"
        )
        return dict(self._connection.execute(query))

    def read_reviews(self, drive_id: str) -> list[StoredReview]:
        """Return the drive's reviews, newest first."""
        rows = self._connection.execute(
            """SELECT max(revision), subject_id, drive_json, event_json, verdict, corrected_cause, note
            FROM subjects JOIN reviews USING (subject_id) WHERE drive_id = ?
            GROUP BY subject_id ORDER BY 1 DESC""",
            (drive_id,),
        )
        return [
            StoredReview(
                subject_id,
                drive_id,
                _parse_drive(drive_json),
                StoredEvent(**json.loads(event_json)),
                Review(*values),
            )
            for _, subject_id, drive_json, event_json, *values in rows
        ]

    def append_review(self, stored: StoredReview) -> None:
        drive_json = json.dumps(asdict(replace(stored.drive, events=[])))
        self._connection.execute(
            "INSERT OR IGNORE INTO subjects VALUES (?, ?, ?, ?)",
            (stored.subject_id, stored.drive_id, drive_json, json.dumps(asdict(stored.event))),
        )
        self._connection.execute(
            "INSERT INTO reviews (subject_id, verdict, corrected_cause, note) VALUES (?, ?, ?, ?)",
            (stored.subject_id, *stored.review),
        )

    def read_assignments(self) -> dict[str, str]:
        """Return the driver of each reassigned drive. An empty name restores the default."""
        return dict(self._connection.execute("SELECT drive_id, driver FROM assignments ORDER BY revision"))

    def append_assignment(self, drive_id: str, driver: str) -> None:
        self._connection.execute(
            "INSERT INTO assignments (drive_id, driver) VALUES (?, ?)", (drive_id, driver)
        )


class ReviewDatabase:
    """Each transaction has its own connection, so that threads and processes can share the file."""

    def __init__(self, results_directory: Path) -> None:
        self.path = results_directory / DATABASE_NAME
        if self.path.is_symlink():
            raise LitefatError(f"{self.path} is a link; expected a file")
        with self._open_connection("IMMEDIATE") as connection:
            if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                for statement in _SCHEMA:
                    connection.execute(statement)
            if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise LitefatError(f"{self.path} is the database of another program")
            if (version := connection.execute("PRAGMA user_version").fetchone()[0]) != FORMAT_VERSION:
                raise LitefatError(
                    f"{self.path} has format version {version}; this release reads version {FORMAT_VERSION}"
                )

    @contextmanager
    def open_transaction(self, is_write: bool = False) -> Iterator[Transaction]:
        """The changes are on disk when the block ends, or discarded if it raises an exception."""
        with self._open_connection("IMMEDIATE" if is_write else "DEFERRED") as connection:
            yield Transaction(connection)

    @contextmanager
    def _open_connection(self, mode: str) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=LOCK_TIMEOUT_S)) as connection, connection:
                connection.execute("PRAGMA synchronous = EXTRA")
                connection.execute(f"BEGIN {mode}")
                yield connection
        except sqlite3.Error as error:
            raise LitefatError(f"cannot use {self.path}: {error}") from error


def _parse_drive(drive_json: str) -> DriveResult:
    values = json.loads(drive_json)
    return DriveResult(**values | {"source": RecordingSource(**values["source"])})
