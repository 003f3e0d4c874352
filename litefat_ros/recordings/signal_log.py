"""The eye openness, gaze, speed and position around each alert, for the reports and `litefat review`."""

import math
from bisect import bisect_right
from collections import deque

from litefat_ros.state import NAN, DriverState

SAMPLE_PERIOD_S = 0.1
PRE_ALERT_S, POST_ALERT_S = 10.0, 5.0
SIGNAL_NAMES = "time_s", "eye_openness", "gaze_yaw_deg", "gaze_pitch_deg", "speed_mps"

SignalSample = tuple[float, ...]  # SIGNAL_NAMES, then the latitude and longitude; NaN if unavailable


class SignalLog:
    """Keep one sample per `SAMPLE_PERIOD_S`, from `PRE_ALERT_S` before each alert to `POST_ALERT_S` after."""

    def __init__(self) -> None:
        self.samples: list[SignalSample] = []
        self._pre_alert_samples: deque[SignalSample] = deque(maxlen=round(PRE_ALERT_S / SAMPLE_PERIOD_S))
        self._last_period_index, self._end_time_s = -1, -math.inf

    def add_state(self, now_s: float, state: DriverState, position: tuple[float, float] | None) -> None:
        if state.causes:
            self._end_time_s = now_s + POST_ALERT_S
            self.samples += self._pre_alert_samples
            self._pre_alert_samples.clear()
        if (period_index := int(now_s / SAMPLE_PERIOD_S + 0.01)) != self._last_period_index:
            self._last_period_index = period_index
            gaze_deg = math.degrees(state.gaze_yaw), math.degrees(state.gaze_pitch)
            samples = self.samples if now_s <= self._end_time_s else self._pre_alert_samples
            samples.append((now_s, state.eye_openness, *gaze_deg, state.speed_mps, *(position or (NAN, NAN))))

    def get_context(self, time_s: float) -> list[float | None]:
        """Return the speed, the latitude and the longitude at `time_s`. Each is None if it is unknown."""
        index = bisect_right(self.samples, time_s + SAMPLE_PERIOD_S, key=lambda sample: sample[0]) - 1
        if index < 0 or time_s - self.samples[index][0] > POST_ALERT_S:
            return [None] * 3
        return [round(value, 6) if math.isfinite(value) else None for value in self.samples[index][-3:]]
