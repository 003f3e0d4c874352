"""The interface that the reader of each storage format implements."""

from abc import ABC, abstractmethod
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from rosbags.typesys.msg import normalize_msgtype

ROS1_ENCODING, CDR_ENCODING = "ros1", "cdr"
MIN_CLOCK_STEP_NS = 500_000_000  # a shorter backward step of the log times is reordering
MAX_CLOCK_STEP_COUNT = 3  # per topic; a file with more backward steps was written out of order


class Channel(NamedTuple):
    """A topic, and what is needed to deserialize its messages."""

    topic: str
    message_type: str
    encoding: str
    definition: str  # "" if the file embeds none

    @classmethod
    def from_schema(cls, topic: str, schema_name: str, encoding: str, definition: str) -> "Channel":
        """Normalize a ROS type's name. Any other encoding is appended, so that no ROS type matches."""
        if encoding in (ROS1_ENCODING, CDR_ENCODING) and "/" in schema_name:
            return cls(topic, normalize_msgtype(schema_name), encoding, definition)
        return cls(topic, f"{schema_name or 'no schema'} as {encoding}", encoding, "")


BagRecord = tuple[Channel, int, bytes]  # the log time is in nanoseconds


class FileIndex(NamedTuple):
    """The channels that have messages in a file, and the range of their log times."""

    channels: list[Channel]
    start_ns: int
    end_ns: int
    may_step_back: bool = False  # the log times in file order may decrease by `MIN_CLOCK_STEP_NS`


def _has_repeated_range(times_ns: Sequence[int]) -> bool:
    steps = [
        index
        for index in range(1, len(times_ns))
        if times_ns[index - 1] - times_ns[index] > MIN_CLOCK_STEP_NS
    ]
    ranges = sorted(
        (times_ns[start], times_ns[end - 1]) for start, end in pairwise([0, *steps, len(times_ns)])
    )
    return len(steps) <= MAX_CLOCK_STEP_COUNT and any(
        later[0] < earlier[1] and later[0] < later[1] for earlier, later in pairwise(ranges)
    )


class StorageFile(ABC):
    """One file of a bag. Each read opens the file again, so that reads can be interleaved."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_truncated = False
        index = None
        try:
            index = self._read_index()
        except Exception:  # each storage library raises its own exception types
            self.is_truncated = True
        self.is_indexed = index is not None
        self.channels, self.start_ns, self.end_ns, may_step_back = index or self._build_index()
        self._is_clock_set_back = False
        if may_step_back:
            with suppress(Exception):  # `read_records` raises it again
                self._detect_clock_steps()

    def read_records(self, topics: Collection[str]) -> Iterator[BagRecord]:
        """Yield the records of `topics`: by log time if `is_indexed`, or else in file order.

        File order is also used if the recorder's clock was set back, since sorting would interleave frames.

        At corrupt data, the storage library's exception propagates.
        """
        if self.is_indexed and not self._is_clock_set_back:
            return self._read_indexed_records(topics)
        return (record for record in self._scan_records() if record[0].topic in topics)

    def _detect_clock_steps(self) -> None:
        """A clock that was set back repeats a range of log times, in each topic."""
        times_by_topic: dict[str, array[int]] = defaultdict(lambda: array("Q"))
        first_time_ns = log_time_ns = 0
        for channel, log_time_ns, _ in self._scan_records():
            times_by_topic[channel.topic].append(log_time_ns)
            first_time_ns = first_time_ns or log_time_ns
        if _has_repeated_range(max(times_by_topic.values(), key=len)):
            self._is_clock_set_back, self.start_ns, self.end_ns = True, first_time_ns, log_time_ns

    def _build_index(self) -> FileIndex:
        channels, start_ns, end_ns = dict[Channel, None](), 1 << 63, 0
        with suppress(Exception):  # `read_records` raises it again
            for channel, log_time_ns, _ in self._scan_records():
                channels[channel] = None
                start_ns, end_ns = min(start_ns, log_time_ns), max(end_ns, log_time_ns)
        return FileIndex(list(channels), start_ns, end_ns)

    @abstractmethod
    def _read_index(self) -> FileIndex | None:
        """Return None if the file is valid but has no complete index."""

    @abstractmethod
    def _read_indexed_records(self, topics: Collection[str]) -> Iterator[BagRecord]: ...

    @abstractmethod
    def _scan_records(self) -> Iterator[BagRecord]:
        """Yield every record in file order, without using the index."""
