"""Correct the log times of messages that a stalled recorder logged late."""

import math
from collections import deque
from collections.abc import Iterator
from itertools import count

from litefat_ros.camera.time_jumps import MAX_UNCONFIRMED_STEP_S

LATENCY_TOLERANCE_S = 0.1  # a smaller change of latency is jitter
MAX_CATCH_UP_S = 30.0  # after a stall, the recorder's latency must fall within this time


class BacklogCorrector:
    """Distinguish a stall of the recorder from an outage of the publisher, for one topic.

    Both leave a gap in the log times. The latency (log time minus stamp) rises and then falls only
    after a stall. Later messages show that, so a second pass reads ahead; it runs only at such a gap.
    """

    def __init__(self, lookahead: Iterator[tuple[float, float]], min_gap_s: float) -> None:
        """`lookahead` yields the (log time, stamp) of the same messages that `correct_log_time` is given."""
        self._lookahead, self._min_gap_s = enumerate(lookahead), min_gap_s
        self._window: deque[tuple[int, tuple[float, float]]] = deque()  # read ahead, and not yet passed
        self._index = self._backlog_end_index = -1
        self._time_s = self._latency_s = math.nan

    def correct_log_time(self, log_time_s: float, stamp_s: float) -> float:
        """Return the time at which the next message would have been logged. `stamp_s` may be NaN."""
        self._index += 1
        latency_s = log_time_s - stamp_s
        if (
            self._index > self._backlog_end_index
            and log_time_s - self._time_s >= self._min_gap_s
            and latency_s > self._latency_s + LATENCY_TOLERANCE_S
        ):
            self._measure_backlog(log_time_s, stamp_s)
        if self._index <= self._backlog_end_index:
            if not math.isnan(stamp_s):
                self._time_s = min(max(stamp_s + self._latency_s, self._time_s), log_time_s)
        else:
            self._time_s = log_time_s
            self._latency_s = self._latency_s if math.isnan(stamp_s) else latency_s
        return self._time_s

    def _measure_backlog(self, start_time_s: float, start_stamp_s: float) -> None:
        """Find the message at which the latency has fallen most, and the latency of those before it."""
        min_latency_s = start_time_s - start_stamp_s - LATENCY_TOLERANCE_S
        for index, (log_time_s, stamp_s) in self._read_ahead():
            latency_s = log_time_s - stamp_s
            is_stamp_jump = (
                stamp_s < start_stamp_s - MAX_UNCONFIRMED_STEP_S
                or latency_s < self._latency_s - MAX_CATCH_UP_S
            )
            if is_stamp_jump or log_time_s > start_time_s + MAX_CATCH_UP_S:
                break
            if latency_s < min_latency_s:
                min_latency_s, self._backlog_end_index = latency_s, index
            if latency_s <= self._latency_s + LATENCY_TOLERANCE_S:
                self._backlog_end_index = index
                return
        else:
            return  # the recording ends first, so a backlog has no residual latency to measure
        if self._backlog_end_index > self._index:
            self._latency_s = min_latency_s

    def _read_ahead(self) -> Iterator[tuple[int, tuple[float, float]]]:
        while self._window and self._window[0][0] <= self._index:
            self._window.popleft()
        for position in count():
            if position == len(self._window):
                item = next((item for item in self._lookahead if item[0] > self._index), None)
                if item is None:
                    return
                self._window.append(item)
            yield self._window[position]
