"""Logs each audible alert, each status change and each new warning once."""

import time
from collections import deque
from collections.abc import Iterable
from typing import Any

from litefat_ros.monitor import FrameResult
from litefat_ros.state import Alert, Status

MAX_STATUS_LINE_COUNT, STATUS_WINDOW_S = 20, 10.0  # rate limit, for an intermittent camera
WARNING_REPEAT_TIMEOUT_S = 30.0  # a warning that recurs sooner is not logged again


class StateChangeLogger:
    """rclpy allows one severity per call site, so each severity has its own logging call."""

    def __init__(self, logger: Any) -> None:
        self._logger = logger
        self._status, self._alert = Status.STARTING, Alert.UNKNOWN
        self._status_log_times_s: deque[float] = deque([-STATUS_WINDOW_S], maxlen=MAX_STATUS_LINE_COUNT)
        self._warning_times_s: dict[str, float] = {}  # when each warning was last active

    def log_state(self, result: FrameResult) -> None:
        state = result.state
        if state.alert > self._alert and state.alert >= Alert.WARNING:
            text = f"alert {state.alert.label}: {', '.join(state.causes.labels)}"
            if state.alert is Alert.CRITICAL:
                self._logger.error(text)
            else:
                self._logger.warning(text)
        self._alert = state.alert
        if state.status is not self._status and self._consume_status_quota():
            self._status, text = state.status, f"status {state.status.label}"
            if state.status is Status.FAULT:
                self._logger.error(f"{text}: {result.error_message}")
            elif state.status is Status.OK:
                self._logger.info(text)
            else:
                self._logger.warning(text)

    def log_warnings(self, warnings: Iterable[str]) -> None:
        now_s = time.monotonic()
        self._warning_times_s = {
            text: time_s
            for text, time_s in self._warning_times_s.items()
            if now_s - time_s < WARNING_REPEAT_TIMEOUT_S
        }
        for text in warnings:
            if text not in self._warning_times_s:
                self._logger.warning(text)
            self._warning_times_s[text] = now_s

    def _consume_status_quota(self) -> bool:
        now_s, log_times_s = time.monotonic(), self._status_log_times_s
        if len(log_times_s) == MAX_STATUS_LINE_COUNT and now_s - log_times_s[0] < STATUS_WINDOW_S:
            return False
        log_times_s.append(now_s)
        return True
