"""Writes event files on a thread of its own, so that a slow disk loses no incoming message."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from litefat_ros.errors import OutputError
from litefat_ros.recorder.buffer import MAX_BUFFER_BYTES, RecordedMessage
from litefat_ros.recorder.storage import EventDirectory, EventFile

MAX_PENDING_BYTES = 3 * MAX_BUFFER_BYTES // 2  # a file starts with the whole buffer


class BackgroundFileWriter:
    """Its methods only queue work. A failure ends the current file and sets `error_message`."""

    def __init__(self, directory: EventDirectory) -> None:
        self._directory, self._executor = directory, ThreadPoolExecutor(1)
        self._file: EventFile | None = None
        self._queued_bytes = self._written_bytes = 0  # each is changed by one thread
        self._is_complete = True
        self.error_message, self.finished_count = "", 0

    def start_file(self, path: Path) -> None:
        self._submit_task(self._open_file, path)

    def write_message(self, message: RecordedMessage) -> None:
        if self._queued_bytes - self._written_bytes > MAX_PENDING_BYTES:
            self.error_message = f"the disk of {self._directory.path} is too slow, so messages are lost"
            self._is_complete = False
            return
        self._queued_bytes += len(message.data)
        self._submit_task(self._write_message, message)

    def finish_file(self) -> None:
        self._submit_task(self._finish_file)

    def close(self) -> None:
        """Wait until all queued work is done."""
        self._executor.shutdown()

    def _submit_task(self, task: Callable[..., None], *arguments: object) -> None:
        def run_task() -> None:
            try:
                task(*arguments)
            except OSError as error:
                self.error_message = str(OutputError.from_os_error(self._directory.path, error))
                if self._file:
                    self._file.abandon()
                self._file = None

        self._executor.submit(run_task)

    def _open_file(self, path: Path) -> None:
        self._directory.enforce_quota()
        self._file, self._is_complete = EventFile(path), True

    def _write_message(self, message: RecordedMessage) -> None:
        self._written_bytes += len(message.data)
        if self._file:
            self._file.write_message(message)

    def _finish_file(self) -> None:
        if self._file:
            self._file.finish()
            self._file, self.finished_count = None, self.finished_count + 1
            self._directory.enforce_quota()
            if self._is_complete:
                self.error_message = ""
