"""The valid frame rates, and the parser of a frame rate that a user gives."""

from contextlib import suppress
from fractions import Fraction

from litefat_ros.camera.timestamps import MAX_PERIOD_S, MIN_PERIOD_S
from litefat_ros.errors import SettingsError

MIN_FPS, MAX_FPS = 1 / MAX_PERIOD_S, 1 / MIN_PERIOD_S


def parse_fps(text: str) -> float:
    """Parse a decimal number, or a ratio such as 30000/1001."""
    with suppress(ValueError, ZeroDivisionError):
        if MIN_FPS <= (fps := Fraction(text) if "/" in text else float(text)) <= MAX_FPS:
            return float(fps)
    raise SettingsError(f"fps is {text!r}, but must be a number from {MIN_FPS:g} to {MAX_FPS:g}")
