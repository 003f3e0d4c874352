"""Parsing and formatting of durations and times of day."""

import re
from datetime import datetime

_TIME_PATTERN = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d*[.,]?\d+(?:[eE][-+]?\d+)?)\s*s?")
MIN_WALL_CLOCK_TIME_S = 1e9  # a smaller timestamp is relative to boot or to the start of a simulation


def parse_time(text: str) -> float | None:
    """Parse `12.5`, `12,5 s`, `2:05` or `1:02:05` to seconds. Return None if `text` is invalid."""
    if not (match := _TIME_PATTERN.fullmatch(text)):
        return None
    hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in match.groups())
    return 3600 * hours + 60 * minutes + seconds


def format_duration(duration_s: float) -> str:
    """Format `duration_s` as h:mm:ss.s."""
    minutes, tenths = divmod(round(duration_s * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"


def format_time_of_day(epoch_s: float, time_format: str = "%H:%M:%S") -> str:
    """Format `epoch_s` in the local time zone. Return "" if it is below `MIN_WALL_CLOCK_TIME_S`."""
    if epoch_s >= MIN_WALL_CLOCK_TIME_S:
        return datetime.fromtimestamp(epoch_s).astimezone().strftime(time_format)
    return ""
