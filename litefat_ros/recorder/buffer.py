"""The most recent messages, within a time window and a memory limit."""

from collections import deque
from typing import NamedTuple

MAX_BUFFER_BYTES = 200 << 20
MAX_KEY_FRAME_AGE_S = 50.0  # how far before the window a video stream may start


class RecordedTopic(NamedTuple):
    """A topic, with all that a reader needs to decode its messages."""

    name: str
    message_type: str
    definition: str


class RecordedMessage(NamedTuple):
    """One serialized message."""

    topic: RecordedTopic
    time_s: float  # on a clock without jumps
    log_time_ns: int
    data: bytes
    is_key_frame: bool | None = None  # None unless it is a packet of a video stream


class MessageBuffer:
    """Keep `window_s` of messages, and a video stream from its last key frame before that."""

    def __init__(self, window_s: float) -> None:
        self._window_s = window_s
        self._messages: deque[RecordedMessage] = deque()
        self._key_frame_times_s: deque[float] = deque()
        self.size_bytes = 0
        self.truncation_time_s = float("-inf")  # when the memory limit last shortened the window

    def add_message(self, message: RecordedMessage) -> None:
        self._messages.append(message)
        self.size_bytes += len(message.data)
        start_time_s, key_frame_times_s = message.time_s - self._window_s, self._key_frame_times_s
        if message.is_key_frame:
            key_frame_times_s.append(message.time_s)
        while len(key_frame_times_s) > 1 and key_frame_times_s[1] <= start_time_s:
            key_frame_times_s.popleft()
        if key_frame_times_s and 0 < start_time_s - key_frame_times_s[0] <= MAX_KEY_FRAME_AGE_S:
            start_time_s = key_frame_times_s[0]
        while self._messages[0].time_s < start_time_s:
            self._remove_oldest()
        while self.size_bytes > MAX_BUFFER_BYTES:
            self.truncation_time_s = message.time_s
            self._remove_oldest()

    def get_messages(self) -> list[RecordedMessage]:
        return list(self._messages)

    def _remove_oldest(self) -> None:
        self.size_bytes -= len(self._messages.popleft().data)
