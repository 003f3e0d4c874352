"""The vehicle's position, from a bag's NavSatFix topic."""

import math
from collections.abc import Iterator

from litefat_ros.recordings.readers.bag import BagReader
from litefat_ros.recordings.readers.bag_stream import read_messages

FIX_TYPE = "sensor_msgs/msg/NavSatFix"
MAX_FIX_AGE_S = 5.0


class PositionReader:
    """Read the first NavSatFix topic by name, in step with the states."""

    def __init__(self, bag: BagReader, topic: str) -> None:
        self._fixes = _read_fixes(bag, topic)
        self._next_fix = next(self._fixes, None)
        self._last_fix = -math.inf, (0.0, 0.0)

    def get_position(self, log_time_s: float) -> tuple[float, float] | None:
        """Return the latitude and longitude of the last fix, unless it is older than `MAX_FIX_AGE_S`."""
        while self._next_fix and self._next_fix[0] <= log_time_s:
            self._last_fix, self._next_fix = self._next_fix, next(self._fixes, None)
        fix_time_s, position = self._last_fix
        return position if abs(log_time_s - fix_time_s) <= MAX_FIX_AGE_S else None


def open_position_reader(bag: BagReader) -> PositionReader | None:
    topics = [topic for topic, message_type in bag.topics.items() if message_type == FIX_TYPE]
    return PositionReader(bag, min(topics)) if topics else None


def _read_fixes(bag: BagReader, topic: str) -> Iterator[tuple[float, tuple[float, float]]]:
    """A receiver without a fix publishes a negative status, NaN, or 0 for both coordinates."""
    for _, log_time_s, message in read_messages(bag, [topic]):
        if message and message.status.status >= 0:
            position = float(message.latitude), float(message.longitude)
            if any(position) and abs(position[0]) <= 90 and abs(position[1]) <= 180:
                yield log_time_s, position
