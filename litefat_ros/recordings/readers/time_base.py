"""The time base of every command: seconds from the start of a recording, as the monitor counts them."""

from collections.abc import Iterator

from litefat_ros.camera.time_jumps import MAX_LOG_STEP_S, is_elapsed_time
from litefat_ros.camera.timestamps import TimestampFilter
from litefat_ros.camera.watchdog import TICK_PERIOD_S, Watchdog
from litefat_ros.recordings.readers.input_streams import FrameEvent, InputEvent, InputStream, TickEvent

TICK_TOLERANCE_S = 1e-3  # a tick this close before an event is omitted

TimedStream = Iterator[tuple[float, InputEvent]]


def insert_ticks(stream: InputStream, start_log_time_s: float, timeout_s: float) -> InputStream:
    """Add a tick at the start, and those of the node's timer during each gap longer than `timeout_s`."""
    yield TickEvent(start_log_time_s)
    next_tick_s = first_tick_s = start_log_time_s + timeout_s
    is_first_frame = True
    for event in stream:
        while is_elapsed_time(event.log_time_s - next_tick_s - TICK_TOLERANCE_S, MAX_LOG_STEP_S):
            yield TickEvent(next_tick_s)
            next_tick_s += TICK_PERIOD_S
        if isinstance(event, FrameEvent):
            if is_first_frame and next_tick_s > first_tick_s:  # no earlier stamp gives this frame's time
                yield TickEvent(event.log_time_s - TICK_TOLERANCE_S)
            next_tick_s, is_first_frame = event.log_time_s + timeout_s, False
        yield event


def add_elapsed_times(stream: InputStream, timeout_s: float) -> TimedStream:
    """Pair each event with the `elapsed_s` that a monitor has after it, without decoding any image."""
    timestamp_filter, watchdog = TimestampFilter(), Watchdog()
    for event in stream:
        if isinstance(event, FrameEvent):
            watchdog.record_frame(event.log_time_s)
            timestamp_filter.record_frame(event.stamp_s, event.log_time_s)
        elif isinstance(event, TickEvent):
            timestamp_filter.advance_time(watchdog.check_timeout(event.log_time_s, timeout_s, 0.0) or 0.0)
        yield timestamp_filter.now_s, event


def select_interval(stream: TimedStream, start_s: float, end_s: float) -> TimedStream:
    for time_s, event in stream:
        if time_s > end_s:
            return
        if time_s >= start_s:
            yield time_s, event
