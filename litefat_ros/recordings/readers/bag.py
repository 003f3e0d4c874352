"""Read ROS 2 and ROS 1 bags: a directory or a single file, which may be split, compressed or truncated."""

import heapq
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from operator import itemgetter
from pathlib import Path
from typing import Any

from rosbags.typesys import TypesysError
from rosbags.typesys.store import Typestore

from litefat_ros.errors import RecordingError
from litefat_ros.recordings.readers import bag_files
from litefat_ros.recordings.readers.paths import find_bag_layout
from litefat_ros.recordings.readers.read_errors import ReadErrorLog
from litefat_ros.recordings.readers.storage.base import ROS1_ENCODING, BagRecord, Channel, StorageFile
from litefat_ros.recordings.readers.storage.mcap import McapFile
from litefat_ros.recordings.readers.storage.ros1 import Ros1File
from litefat_ros.recordings.readers.storage.sqlite import SqliteFile
from litefat_ros.recordings.ros_types import load_typestore, parse_embedded_typestore

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_STORAGE_CLASSES: dict[str, type[StorageFile]] = {"mcap": McapFile, "db3": SqliteFile, "bag": Ros1File}


class BagReader:
    """Read the storage files directly, because a bag has no metadata.yaml after a power loss.

    Whatever is missing or unreadable is added to `read_errors`, and the rest is read.
    """

    def __init__(self, path: Path, stack: ExitStack, parts: Sequence[Path] = ()) -> None:
        """`parts` are the bags that `path` joins. Temporary copies exist until `stack` is closed."""
        self.path, self._stack, self.read_errors = path, stack, ReadErrorLog()
        self._typestores: dict[Channel, Typestore] = {}
        self._metadata_times_ns: list[int] = []  # the time ranges of the bags that have missing splits
        opened_parts = [files for part in parts or [path] if (files := self._open_part(part))]
        if not opened_parts:
            details = f" ({self.read_errors.format_message()})" if path.is_dir() and self.read_errors else ""
            raise RecordingError(f"{path} is not a bag, or contains no readable message{details}")
        self._parts = sorted(opened_parts, key=lambda files: files[-1].end_ns)
        self._files = [file for files in self._parts for file in files]
        # The message type of each topic that has messages.
        self.topics = {each.topic: each.message_type for file in self._files for each in file.channels}
        # Across the splits of one bag, the recorder's clock may have been set back.
        self.start_ns = min([files[0].start_ns for files in self._parts] + self._metadata_times_ns)
        self.end_ns = max([files[-1].end_ns for files in self._parts] + self._metadata_times_ns)

    def read_records(self, topics: Collection[str]) -> Iterator[BagRecord]:
        """Yield the readable records of `topics` by log time."""
        if len(self._parts) == 1 and all(file.is_indexed for file in self._files):
            return (record for file in self._files for record in self._read_file(file, topics))
        # Topics may be stored one after another, or in different parts.
        return heapq.merge(*map(self._read_topic, topics), key=itemgetter(1))

    def deserialize_message(self, channel: Channel, data: bytes) -> Any:
        """Return the message, or None if `data` is invalid."""
        try:
            store = self._get_typestore(channel)
            if channel.encoding == ROS1_ENCODING:
                return store.deserialize_ros1(data, channel.message_type)
            return store.deserialize_cdr(
                zstd.decompress(data) if data[:4] == _ZSTD_MAGIC else data, channel.message_type
            )
        except MemoryError:
            raise
        except Exception:  # the generated deserializers can raise any exception on invalid data
            self._report_corruption(self.path, f"a {channel.message_type} message cannot be read")
            return None

    def _report_corruption(self, path: Path, reason: str) -> None:
        self.read_errors.add_error(f"{path} is corrupt or truncated ({reason})", key=path)

    def _read_topic(self, topic: str) -> Iterator[BagRecord]:
        last_time_ns = -1
        for files in self._parts:
            previous_part_end_ns = last_time_ns
            for file in files:
                for record in self._read_file(file, [topic]):
                    if record[1] > previous_part_end_ns:
                        last_time_ns = record[1]
                        yield record
                    else:
                        self.read_errors.add_error(
                            f"{file.path.name} overlaps the previous part in time, so the overlap is skipped"
                        )

    def _read_file(self, file: StorageFile, topics: Collection[str]) -> Iterator[BagRecord]:
        try:
            yield from file.read_records(topics)
        except Exception as error:  # each storage library raises its own exception types
            if not file.is_truncated:  # which is already reported
                self._report_corruption(self.path, f"{file.path.name}: {str(error) or type(error).__name__}")

    def _get_typestore(self, channel: Channel) -> Typestore:
        if channel not in self._typestores:
            self._typestores[channel] = load_typestore(channel.encoding == ROS1_ENCODING)
            with suppress(KeyError, TypesysError):
                if channel.definition:
                    store = parse_embedded_typestore(channel.message_type, channel.definition)
                    store.get_msgdef(channel.message_type)  # some recorders omit nested definitions
                    self._typestores[channel] = store
        return self._typestores[channel]

    def _open_part(self, path: Path) -> list[StorageFile]:
        """Return the storage files of one bag that have messages."""
        layout = find_bag_layout(path)
        if layout.missing_splits:
            self.read_errors.add_error(f"{path} is missing {', '.join(layout.missing_splits)}")
            self._metadata_times_ns += layout.time_range_ns or ()
        elif not layout.files:
            self.read_errors.add_error(f"{path} does not exist or is not a bag")
        return [file for each in layout.files if (file := self._open_file(path, each)).channels]

    def _open_file(self, bag_path: Path, path: Path) -> StorageFile:
        try:
            if path.suffix in bag_files.COMPRESSION_SUFFIXES:
                path = self._decompress_file(bag_path, path)
            if journal_files := bag_files.find_journal_files(path):
                path = self._apply_journal(bag_path, path, journal_files)
            path.open("rb").close()  # a permission error is not corruption
        except OSError as error:
            raise RecordingError(f"cannot read {path}: {error}") from error
        file = _STORAGE_CLASSES[bag_files.detect_storage_format(path)](path)
        if file.is_truncated:
            self._report_corruption(bag_path, f"{path.name} has no valid index")
        return file

    def _create_temporary_directory(self) -> Path:
        return Path(self._stack.enter_context(tempfile.TemporaryDirectory()))

    def _decompress_file(self, bag_path: Path, path: Path) -> Path:
        decompressed_path = self._create_temporary_directory() / path.stem
        try:
            with zstd.open(path) as source, decompressed_path.open("wb") as destination:
                shutil.copyfileobj(source, destination)
        except (EOFError, zstd.ZstdError):
            original_path = path.with_suffix("")  # it remains if the recorder stopped while compressing
            if original_path.is_file() and original_path.stat().st_size >= decompressed_path.stat().st_size:
                return original_path
            self._report_corruption(bag_path, f"{path.name} is truncated")
        except OSError as error:
            raise RecordingError(
                f"cannot decompress {path} in {decompressed_path.parent}: {error.strerror}"
            ) from error
        return decompressed_path

    def _apply_journal(self, bag_path: Path, path: Path, journal_files: list[Path]) -> Path:
        """Return a copy of a database with its journal applied. Applying it in place would modify the bag."""
        directory = self._create_temporary_directory()
        for file in (path, *journal_files):
            shutil.copyfile(file, directory / file.name)
        try:
            with closing(sqlite3.connect(directory / path.name)) as database:
                database.execute("PRAGMA journal_mode=DELETE")
        except sqlite3.Error as error:
            self._report_corruption(bag_path, f"{journal_files[0].name}: {error}")
        return directory / path.name
