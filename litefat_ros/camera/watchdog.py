"""Detects a camera timeout, for the node, replay and `Monitor.tick`."""

import math

from litefat_ros.camera.time_jumps import MAX_ARRIVAL_STEP_S, is_out_of_order, remove_jump
from litefat_ros.filters import EPSILON_S

TICK_PERIOD_S = 0.125  # between checks of the timeout, and so between states without a camera


class Watchdog:
    """Measures the time without frames on the clock of the arrival times."""

    def __init__(self) -> None:
        self._last_time_s = math.nan  # of the last frame or `check_timeout` call
        self._unreported_s = 0.0
        self._timed_out = False

    def record_frame(self, arrival_s: float) -> None:
        self._last_time_s, self._unreported_s, self._timed_out = arrival_s, 0.0, False

    def check_timeout(self, now_s: float, timeout_s: float, steady_idle_s: float) -> float | None:
        """Return None before `timeout_s` expires; after that, the idle time not yet reported.

        `steady_idle_s` is the time since the last frame on a clock that cannot pause. It can trigger the
        timeout, but is not added to the returned time.
        """
        step_s = now_s - self._last_time_s
        self._unreported_s += remove_jump(step_s, MAX_ARRIVAL_STEP_S)
        if not is_out_of_order(step_s):
            self._last_time_s = now_s
        self._timed_out |= (
            step_s > MAX_ARRIVAL_STEP_S or max(self._unreported_s, steady_idle_s) + EPSILON_S >= timeout_s
        )
        if not self._timed_out:
            return None
        idle_s, self._unreported_s = self._unreported_s, 0.0
        return idle_s
