"""The recorder's MCAP files: their names, their permissions and their quota."""

import os
import re
import shutil
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path

from mcap.writer import CompressionType, Writer

from litefat_ros.file_io import convert_write_errors
from litefat_ros.recorder.buffer import RecordedMessage, RecordedTopic

PARTIAL_SUFFIX = ".partial"
MIN_FREE_BYTES = 100 << 20
# The index orders the files, because a vehicle's clock may restart at each boot.
_FILE_NAME = re.compile(r"litefat-(\d{6,})-\d{8}T\d{6}Z-\w+\.mcap(?:\.partial)?")


class EventFile:
    """One MCAP file that only its owner can read. Its name ends in `PARTIAL_SUFFIX` until it is finished."""

    def __init__(self, path: Path) -> None:
        self._path, self._partial_path = path, path.with_name(path.name + PARTIAL_SUFFIX)
        self._file = os.fdopen(os.open(self._partial_path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")
        self._writer = Writer(self._file, compression=CompressionType.NONE)  # the images are compressed
        self._writer.start("ros2", "litefat_ros")
        self._channel_ids: dict[RecordedTopic, int] = {}
        self._has_key_frame = False

    def write_message(self, message: RecordedMessage) -> None:
        self._has_key_frame |= bool(message.is_key_frame)
        if message.is_key_frame is False and not self._has_key_frame:
            return
        if (topic := message.topic) not in self._channel_ids:
            schema_id = self._writer.register_schema(topic.message_type, "ros2msg", topic.definition.encode())
            self._channel_ids[topic] = self._writer.register_channel(
                topic.name, "cdr", schema_id, {"offered_qos_profiles": ""}
            )
        self._writer.add_message(
            self._channel_ids[topic], message.log_time_ns, message.data, message.log_time_ns
        )

    def finish(self) -> None:
        self._writer.finish()
        self._file.flush()
        os.fsync(self._file.fileno())
        self._file.close()
        self._partial_path.rename(self._path)
        directory_descriptor = os.open(self._path.parent, os.O_RDONLY)
        try:
            os.fsync(directory_descriptor)  # so that the new name survives a power loss
        finally:
            os.close(directory_descriptor)

    def abandon(self) -> None:
        """Keep what was written, since `litefat analyze` reads a truncated file."""
        with suppress(OSError):
            self._file.close()


class EventDirectory:
    """Only regular files that have the recorder's form of name are counted or removed."""

    def __init__(self, path: Path, quota_bytes: int) -> None:
        self.path, self._quota_bytes = path, quota_bytes
        with convert_write_errors(path):
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._last_index = max((index for index, _ in self._list_files()), default=0)

    def allocate_path(self, reason: str) -> Path:
        self._last_index += 1
        time_text = datetime.now(timezone.utc).strftime("%Y%m%dT%H%M%SZ")
        return self.path / f"litefat-{self._last_index:06}-{time_text}-{reason}.mcap"

    def enforce_quota(self) -> None:
        """Remove the oldest files until the rest fit. The newest stays, even if it exceeds the quota."""
        paths = [path for _, path in self._list_files()]
        sizes_bytes = [path.stat().st_size for path in paths]
        excess_bytes = sum(sizes_bytes) - self._quota_bytes
        for path, size_bytes in zip(paths[:-1], sizes_bytes, strict=False):
            if excess_bytes <= 0:
                break
            path.unlink(missing_ok=True)
            excess_bytes -= size_bytes

    def describe_obstacle(self) -> str:
        """Return why the next file is expected to fail, or ""."""
        if not os.access(self.path, os.W_OK):
            return f"{self.path} is missing or not writable"
        if shutil.disk_usage(self.path).free < MIN_FREE_BYTES:
            return f"the disk of {self.path} is full: less than {MIN_FREE_BYTES >> 20} MB is free"
        return ""

    def _list_files(self) -> list[tuple[int, Path]]:
        return sorted(
            (int(match[1]), path)
            for path in self.path.iterdir()
            if (match := _FILE_NAME.fullmatch(path.name)) and path.is_file() and not path.is_symlink()
        )
