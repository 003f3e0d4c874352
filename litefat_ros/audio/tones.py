"""Defines the alarm's tones and selects one. Each tone is a pattern that repeats."""

import math
from array import array
from typing import NamedTuple

from litefat_ros.state import Alert

RATE_HZ = 16_000
FADE_S = 0.005  # prevents clicks
MAX_AMPLITUDE = 32_767
STATE_TIMEOUT_S = 1.0
FIRST_STATE_TIMEOUT_S = 15.0  # the time allowed for the monitor to start


class Tone(NamedTuple):
    """Beeps, each a pitch in Hz and a length in seconds. Pitch 0 is a pause."""

    name: str
    volume: float
    beeps: tuple[tuple[float, float], ...]

    @property
    def duration_s(self) -> float:
        return sum(duration_s for _, duration_s in self.beeps)

    def generate_samples(self) -> bytes:
        """Return mono, signed 16-bit samples at `RATE_HZ`."""
        wave = array("h")
        for pitch_hz, duration_s in self.beeps:
            for index in range(round(duration_s * RATE_HZ)):
                time_s = index / RATE_HZ
                level = self.volume * min(time_s / FADE_S, (duration_s - time_s) / FADE_S, 1.0)
                wave.append(round(MAX_AMPLITUDE * level * math.sin(math.tau * pitch_hz * time_s)))
        return wave.tobytes()


WARNING = Tone("warning", 0.6, ((880, 0.2), (0, 0.1), (880, 0.2), (0, 0.5)))
CRITICAL = Tone("critical", 0.95, ((1760, 0.125), (1320, 0.125)) * 4)
STATE_TIMEOUT = Tone("no state from the monitor", 0.6, ((587, 0.25), (440, 0.35), (0, 1.2)))
SILENCE = Tone("silence", 0.0, ((0, 0.05),))  # probes the device


def select_tone(alert: Alert | None, age_s: float) -> Tone | None:
    """`alert` was received `age_s` ago. If it is None, `age_s` is the time since the alarm started."""
    if alert is Alert.CRITICAL:  # a critical alert persists if the monitor stops publishing
        return CRITICAL
    if age_s >= (FIRST_STATE_TIMEOUT_S if alert is None else STATE_TIMEOUT_S):
        return STATE_TIMEOUT
    return WARNING if alert is Alert.WARNING else None
