"""Decides when an event file starts and ends."""

import math
from pathlib import Path

from litefat_ros.policy.rules.registry import CAUSE_REGISTRY, get_alert_for_cause
from litefat_ros.recorder.buffer import MessageBuffer, RecordedMessage
from litefat_ros.recorder.file_writer import BackgroundFileWriter
from litefat_ros.recorder.storage import EventDirectory
from litefat_ros.state import Alert, DriverState

BEFORE_S, AFTER_S = 10.0, 5.0
MAX_DURATION_S = 60.0  # from the first trigger of a file


class EventRecorder:
    """Record from `BEFORE_S` before a trigger until `AFTER_S` after the last audible alert or trigger.

    A trigger is a request, or a cause that starts to sound or becomes critical. An alert that merely
    continues starts no second file, so that one long alert cannot displace all other files.
    """

    def __init__(self, directory: EventDirectory) -> None:
        self.directory, self.buffer = directory, MessageBuffer(BEFORE_S)
        self.writer = BackgroundFileWriter(directory)
        self.path: Path | None = None  # of the file that is being recorded
        self._start_time_s = self._end_time_s = -math.inf
        self._sounding_levels: dict[str, Alert] = {}

    def add_message(self, message: RecordedMessage) -> None:
        self.advance_time(message.time_s)
        self.buffer.add_message(message)
        if self.path:
            self.writer.write_message(message)

    def observe_state(self, now_s: float, state: DriverState) -> None:
        levels = {
            cause.labels[0]: level
            for cause in (CAUSE_REGISTRY if state.alert >= Alert.WARNING else ())
            if cause in state.causes and (level := get_alert_for_cause(state, cause)) >= Alert.WARNING
        }
        previous_levels, self._sounding_levels = self._sounding_levels, levels
        if reasons := [
            name for name, level in levels.items() if level > previous_levels.get(name, Alert.NONE)
        ]:
            self.trigger_recording(now_s, reasons[0])
        elif levels:
            self._end_time_s = now_s + AFTER_S

    def trigger_recording(self, now_s: float, reason: str) -> Path:
        """Return the path of the file that will cover `now_s`."""
        if now_s + AFTER_S > self._start_time_s + MAX_DURATION_S:
            self._finish_file()
        if not self.path:
            self.path, self._start_time_s = self.directory.allocate_path(reason), now_s
            self.writer.start_file(self.path)
            for message in self.buffer.get_messages():
                self.writer.write_message(message)
        self._end_time_s = now_s + AFTER_S
        return self.path

    def advance_time(self, now_s: float) -> None:
        if now_s > min(self._end_time_s, self._start_time_s + MAX_DURATION_S):
            self._finish_file()

    def close(self) -> None:
        self._finish_file()
        self.writer.close()

    def _finish_file(self) -> None:
        if self.path:
            self.path = None
            self.writer.finish_file()
