"""Converts a camera's timestamps to monotonic elapsed time."""

import math
from collections import deque
from statistics import median

from litefat_ros.camera import time_jumps

MAX_PERIOD_S = 2.0
DEFAULT_PERIOD_S = 1 / 30
MIN_PERIOD_S = 1 / 250
VALIDATION_STEP_COUNT = 8  # the number of recent steps over which the invalid fraction is computed
MAX_INVALID_STEP_FRACTION = 0.7
INVALID_STAMPS_MESSAGE = "the images' stamps imply an impossible frame rate, so arrival time is used"


class TimestampFilter:
    """A stamp jump adds one frame period. Arrival time replaces repeated, unordered or invalid stamps."""

    def __init__(self) -> None:
        self.now_s = 0.0
        self.error_message = ""  # why the stamps are rejected, or "" if they are valid
        self._offset_s = math.nan  # elapsed time minus stamp
        self._last_stamp_s = self._last_arrival_s = math.nan
        self._periods_s: deque[float] = deque([DEFAULT_PERIOD_S], maxlen=3)
        self._step_validity: deque[bool] = deque(maxlen=VALIDATION_STEP_COUNT)
        self._arrival_offset_s = 0.0

    def record_frame(self, stamp_s: float, arrival_s: float) -> float:
        stamp_step_s, arrival_step_s = stamp_s - self._last_stamp_s, arrival_s - self._last_arrival_s
        advance_s = stamp_s + self._offset_s - self.now_s
        fallback_step_s = min(arrival_step_s, MAX_PERIOD_S) if arrival_step_s > 0 else 0.0
        self._validate_step(stamp_step_s, arrival_step_s)
        if self.error_message:
            self.now_s += fallback_step_s
            if stamp_step_s:  # a repeated stamp is older than `now_s`, so it must not set the offset
                self._offset_s = self.now_s - stamp_s
        elif time_jumps.is_elapsed_time(advance_s, time_jumps.MAX_UNCONFIRMED_STEP_S):
            self.now_s += advance_s
        elif stamp_step_s == 0 or time_jumps.is_out_of_order(advance_s) or not math.isfinite(stamp_s):
            # Keep the offset, so that this interval is not counted twice when the stamps advance again.
            self.now_s += fallback_step_s
        else:
            period_s = median(self._periods_s)
            if not math.isnan(advance_s):
                max_step_s = time_jumps.get_max_stamp_step(period_s, arrival_step_s)
                self.now_s += time_jumps.remove_jump(advance_s, max_step_s, period_s)
            self._offset_s = self.now_s - stamp_s
        if MIN_PERIOD_S <= stamp_step_s <= MAX_PERIOD_S:
            self._periods_s.append(stamp_step_s)
        self._last_stamp_s, self._last_arrival_s = stamp_s, arrival_s
        self._arrival_offset_s = arrival_s - stamp_s if math.isfinite(stamp_s) else self._arrival_offset_s
        return self.now_s

    def advance_time(self, duration_s: float) -> None:
        """Add `duration_s`, during which no frame arrived, to the elapsed time."""
        self.now_s += duration_s
        self._last_stamp_s += duration_s
        self._last_arrival_s += duration_s

    def stamp_to_arrival_time(self, stamp_s: float) -> float:
        """Return the expected arrival time of a frame stamped `stamp_s`."""
        return stamp_s + self._arrival_offset_s

    def _validate_step(self, stamp_step_s: float, arrival_step_s: float) -> None:
        if math.isnan(arrival_step_s):
            return
        self._step_validity.append(MIN_PERIOD_S <= abs(stamp_step_s) <= max(MAX_PERIOD_S, 2 * arrival_step_s))
        step_count = len(self._step_validity)
        is_invalid = (
            step_count > 2 and self._step_validity.count(False) > MAX_INVALID_STEP_FRACTION * step_count
        )
        self.error_message = INVALID_STAMPS_MESSAGE if is_invalid else ""
