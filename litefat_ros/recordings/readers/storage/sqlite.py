"""Read a rosbag2 file of the sqlite3 storage plugin."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing
from itertools import pairwise

from litefat_ros.recordings.readers.storage.base import (
    MIN_CLOCK_STEP_NS,
    BagRecord,
    Channel,
    FileIndex,
    StorageFile,
)


class SqliteFile(StorageFile):
    """A database without a journal: it is opened as immutable, so nothing is written beside it."""

    def _open_connection(self) -> closing[sqlite3.Connection]:
        uri = f"{self.path.absolute().as_uri()}?immutable=1"
        # The prefetch thread reads, and the main thread may close the connection.
        return closing(sqlite3.connect(uri, uri=True, check_same_thread=False))

    def _read_index(self) -> FileIndex:
        with self._open_connection() as database:
            channels = _read_channels(database)
            rows = database.execute(
                "SELECT topic_id, min(timestamp), max(timestamp) FROM messages GROUP BY topic_id"
            ).fetchall()
            times = database.execute("SELECT timestamp FROM messages ORDER BY id")
            may_step_back = any(previous[0] - row[0] > MIN_CLOCK_STEP_NS for previous, row in pairwise(times))
        return FileIndex(
            [channels[row[0]] for row in rows],
            min((row[1] for row in rows), default=0),
            max((row[2] for row in rows), default=0),
            may_step_back,
        )

    def _read_indexed_records(self, topics: Collection[str]) -> Iterator[BagRecord]:
        with self._open_connection() as database:
            channels = _read_channels(database)
            topic_ids = [key for key, channel in channels.items() if channel.topic in topics]
            for topic_id, log_time_ns, data in database.execute(
                "SELECT topic_id, timestamp, data FROM messages "
                f"WHERE topic_id IN ({','.join('?' * len(topic_ids))}) ORDER BY timestamp",
                topic_ids,
            ):
                yield channels[topic_id], log_time_ns, data

    def _scan_records(self) -> Iterator[BagRecord]:
        with self._open_connection() as database:
            database.execute("PRAGMA writable_schema=ON")  # accepts a file shorter than its header declares
            channels = _read_channels(database)
            for topic_id, log_time_ns, data in database.execute(
                "SELECT topic_id, timestamp, data FROM messages"
            ):
                yield channels[topic_id], log_time_ns, data


def _read_channels(database: sqlite3.Connection) -> dict[int, Channel]:
    definitions = {}
    if database.execute("PRAGMA table_info(message_definitions)").fetchall():  # absent in Humble
        definitions = dict(
            database.execute("SELECT topic_type, encoded_message_definition FROM message_definitions")
        )
    return {
        topic_id: Channel.from_schema(topic, message_type, encoding, definitions.get(message_type, ""))
        for topic_id, topic, message_type, encoding in database.execute(
            "SELECT id, name, type, serialization_format FROM topics"
        )
    }
