"""Replay a recording through the monitor, with the same inputs and timing as the live node."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from litefat_ros import messages
from litefat_ros.camera.compressed import DownscaleFactor
from litefat_ros.camera.image import LazyImage
from litefat_ros.camera.time_jumps import MAX_LOG_STEP_S, remove_jump
from litefat_ros.errors import ImageError, RecordingError
from litefat_ros.monitor import FrameResult, Monitor
from litefat_ros.recordings.readers.input_streams import (
    FrameEvent,
    InputEvent,
    InputStream,
    SpeedEvent,
    VideoPart,
    read_video_stream,
)
from litefat_ros.recordings.readers.paths import find_bag_files, find_parts, is_bag_directory
from litefat_ros.recordings.readers.read_errors import ReadErrorLog
from litefat_ros.recordings.readers.time_base import (
    TimedStream,
    add_elapsed_times,
    insert_ticks,
    select_interval,
)
from litefat_ros.recordings.readers.video import get_header_duration, read_video
from litefat_ros.settings import Settings
from litefat_ros.speed import SPEED_TYPES, Velocity
from litefat_ros.state import DriverState

if TYPE_CHECKING:
    from litefat_ros.recordings.readers.bag import BagReader
    from litefat_ros.recordings.readers.positions import PositionReader

MAX_PREFETCH_FRAMES, MAX_PREFETCH_PIXELS = 4, 10_000_000


@dataclass(frozen=True)
class AnalysisOptions:
    """The part of a recording to read, the monitor's settings, and the optional outputs."""

    settings: Settings = field(default_factory=Settings)
    topic: str = ""
    speed_topic: str = ""
    stream_index: int | None = None
    start_s: float = 0.0
    end_s: float = math.inf
    include_faces: bool = False
    clip_directory: Path | None = None
    fps: float | None = None  # of a video without timestamps
    is_batch: bool = False  # the topics are shared with other recordings, so they may not apply to this one


class StateRecord(NamedTuple):
    """One state of a recording, with its times."""

    time_s: float  # from the start of the recording
    log_time_s: float  # on the recorder's clock
    result: FrameResult
    frame_id: str = ""
    position: tuple[float, float] | None = None  # latitude and longitude in degrees

    @property
    def state(self) -> DriverState:
        return self.result.state


@dataclass(frozen=True)
class Recording:
    """The selected interval of a video or a bag: either its input events or its recorded states.

    It can be read once. `read_states` and `read_frames` yield all that is readable, on the same time base,
    and then raise `CorruptRecordingError` if anything was missing or skipped.
    """

    start_log_time_s: float  # of the whole recording, on the recorder's clock
    duration_s: float  # 0 if unknown
    read_errors: ReadErrorLog
    timed_stream: TimedStream | None = None
    recorded_states: Iterator[StateRecord] = iter(())
    state_camera_events: InputStream | None = None  # of the only camera beside `recorded_states`
    position_reader: "PositionReader | None" = None

    @property
    def input_stream(self) -> InputStream | None:
        """The events without their times. The caller must report `read_errors`."""
        return None if self.timed_stream is None else (event for _, event in self.timed_stream)

    def read_states(self, options: AnalysisOptions, stack: ExitStack) -> Iterator[StateRecord]:
        records = self.recorded_states
        if self.timed_stream is not None:
            executor = stack.enter_context(ThreadPoolExecutor(1))
            records = _StreamReplayer(Monitor(options.settings)).replay_stream(self.timed_stream, executor)
        if reader := self.position_reader:
            records = (record._replace(position=reader.get_position(record.log_time_s)) for record in records)
        return chain(records, self._raise_read_errors())

    def read_frames(self) -> Iterator[tuple[float, np.ndarray]]:
        """Yield (time in seconds, BGR image)."""
        for time_s, event in self.timed_stream or ():
            if isinstance(event, FrameEvent):
                with suppress(ImageError):  # it is in `read_errors`
                    yield time_s, event.decode_bgr()
        self.read_errors.raise_errors()

    def _raise_read_errors(self) -> Iterator[StateRecord]:
        self.read_errors.raise_errors()
        yield from ()


def open_recording(
    path: Path, options: AnalysisOptions, stack: ExitStack, parts: Sequence[Path] = ()
) -> Recording:
    """Open a video, a bag or a playlist. Any `parts` are joined, and `path` then only names them."""
    parts = parts or find_parts(path)
    bag_parts = [part for part in parts if find_bag_files(part) or is_bag_directory(part)]
    if not bag_parts:
        if (options.topic or options.speed_topic) and not options.is_batch and parts[0].is_file():
            raise RecordingError(f"{path} is a video, which has no topics: omit --topic and --speed-topic")
        return _open_videos(parts, options)
    if video_parts := [part for part in parts if part.exists() and part not in bag_parts]:
        raise RecordingError(f"cannot join the bag {bag_parts[0]} with {video_parts[0]}, which is not a bag")
    # Imported here because rosbags is slow to import and videos do not need it.
    from litefat_ros.recordings.readers.bag import BagReader
    from litefat_ros.recordings.readers.positions import open_position_reader

    bag = BagReader(path, stack, parts)
    return replace(_open_bag(bag, options), position_reader=open_position_reader(bag))


def _open_videos(paths: Sequence[Path], options: AnalysisOptions) -> Recording:
    parts, read_errors = [], ReadErrorLog()
    for path in paths:
        try:
            duration_s = get_header_duration(path, options.stream_index, options.fps)
            parts.append(
                VideoPart(duration_s, partial(read_video, path, options.stream_index, fps=options.fps))
            )
        except RecordingError as error:
            if len(paths) == 1:
                raise
            read_errors.add_error(f"{error}, so it is skipped and any later part starts that much earlier")
    if not parts:
        raise RecordingError(read_errors.format_message())
    frames = read_video_stream(parts, options.start_s, options.end_s, read_errors)
    stream = insert_ticks(frames, options.start_s, options.settings.camera_timeout_s)
    timed_stream = ((event.log_time_s, event) for event in stream)
    duration_s = sum(part.header_duration_s for part in parts)
    return Recording(
        0.0, duration_s, read_errors, select_interval(timed_stream, options.start_s, options.end_s)
    )


def _open_bag(bag: "BagReader", options: AnalysisOptions) -> Recording:
    from litefat_ros.recordings.readers.bag_stream import BagStreamReader, select_topic

    message_types: tuple[str, ...] = messages.CAMERA_TYPES
    if options.topic or not set(message_types) & set(bag.topics.values()):
        message_types += (messages.DRIVER_STATE,)
    topic = select_topic(bag, options.topic, message_types, "image", "--topic")
    start_log_time_s, duration_s = bag.start_ns / 1e9, (bag.end_ns - bag.start_ns) / 1e9
    timeout_s = options.settings.camera_timeout_s
    if bag.topics[topic] == messages.DRIVER_STATE:
        cameras = [name for name, each in bag.topics.items() if each in messages.CAMERA_TYPES]
        # Beside a camera, the states share its time base, so that their verdicts apply to its replay.
        states = (
            record
            for record in _read_recorded_states(
                bag, topic, timeout_s, start_log_time_s if cameras else math.nan
            )
            if options.start_s <= record.time_s <= options.end_s
        )
        camera_events = (
            BagStreamReader(bag, cameras[0], "", options.settings).read_events()
            if len(cameras) == 1
            else None
        )
        return Recording(
            start_log_time_s,
            duration_s,
            bag.read_errors,
            recorded_states=states,
            state_camera_events=camera_events,
        )
    speed_topic = ""
    try:
        if options.speed_topic:
            speed_topic = select_topic(bag, options.speed_topic, SPEED_TYPES, "speed", "--speed-topic")
    except RecordingError as error:
        if not options.is_batch:
            raise
        bag.read_errors.add_error(f"{error}; it is analyzed without a speed")
    events = BagStreamReader(bag, topic, speed_topic, options.settings).read_events()
    timed_stream = add_elapsed_times(insert_ticks(events, start_log_time_s, timeout_s), timeout_s)
    return Recording(
        start_log_time_s,
        duration_s,
        bag.read_errors,
        select_interval(timed_stream, options.start_s, options.end_s),
    )


def _read_recorded_states(
    bag: "BagReader", topic: str, timeout_s: float, start_log_time_s: float
) -> Iterator[StateRecord]:
    from litefat_ros.recordings.readers.bag_stream import create_backlog_corrector, get_stamp, read_messages

    time_s, previous_log_time_s, corrector = (
        0.0,
        start_log_time_s,
        create_backlog_corrector(bag, topic, timeout_s),
    )
    for _, recorded_time_s, message in read_messages(bag, [topic]):
        log_time_s = corrector.correct_log_time(recorded_time_s, get_stamp(message))
        time_s += remove_jump(log_time_s - previous_log_time_s, MAX_LOG_STEP_S)
        previous_log_time_s = log_time_s
        try:
            if message:
                result = FrameResult(messages.message_to_state(message))
                yield StateRecord(time_s, log_time_s, result, message.header.frame_id)
        except ValueError as error:
            bag.read_errors.add_error(f"{bag.path} has a DriverState that cannot be read: {error}", key=topic)


def attach_images(
    records: Iterator[StateRecord], events: InputStream, settings: Settings
) -> Iterator[StateRecord]:
    """Give each recorded state the last frame that was logged before it, within `camera_timeout_s`."""
    frames = (event for event in events if isinstance(event, FrameEvent))
    frame, next_frame = None, next(frames, None)
    for record in records:
        while next_frame and next_frame.log_time_s <= record.log_time_s:
            frame, next_frame = next_frame, next(frames, None)
        if frame and record.log_time_s - frame.log_time_s <= settings.camera_timeout_s:
            with suppress(ImageError):
                image = frame.decode_image(1.0).with_orientation(settings.rotation, settings.mirrored)
                record = record._replace(result=record.result._replace(image=image))
        yield record


def _prefetch_images(
    stream: InputStream, get_downscale_factor: Callable[[], DownscaleFactor], executor: ThreadPoolExecutor
) -> Iterator[tuple[InputEvent, LazyImage | ImageError | None]]:
    """Yield each event with its image. `executor` reads and decodes up to `MAX_PREFETCH_FRAMES` ahead."""

    def fetch_event(
        downscale_factor: DownscaleFactor,
    ) -> tuple[InputEvent | None, LazyImage | ImageError | None]:
        event = next(stream, None)
        try:
            return event, event.decode_image(downscale_factor) if isinstance(event, FrameEvent) else None
        except ImageError as error:
            return event, error

    futures, queue_size = deque([executor.submit(fetch_event, None)]), 1
    while True:
        event, image = futures.popleft().result()
        if event is None:
            return
        if isinstance(image, LazyImage):
            queue_size = min(max(MAX_PREFETCH_PIXELS // (image.width * image.height), 1), MAX_PREFETCH_FRAMES)
        futures.extend(
            executor.submit(fetch_event, get_downscale_factor()) for _ in range(queue_size - len(futures))
        )
        yield event, image


class _StreamReplayer:
    """Emulate the node: pass frames and speeds to the monitor, and check the camera timeout during gaps."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor, self._start_s = monitor, 0.0
        self._last_result, self._frame_id = FrameResult(DriverState()), ""
        self._pending_velocity: Velocity | None = None  # not yet passed to the monitor

    def replay_stream(self, timed_stream: TimedStream, executor: ThreadPoolExecutor) -> Iterator[StateRecord]:
        if not (first_item := next(timed_stream, None)):
            return
        monitor, (self._start_s, first_event) = self._monitor, first_item
        stream = chain([first_event], (event for _, event in timed_stream))
        for event, image in _prefetch_images(
            stream, lambda: self._last_result.decode_hint.downscale_factor, executor
        ):
            if isinstance(event, FrameEvent):
                assert image is not None
                self._frame_id = event.frame_id or self._frame_id
                result = monitor.process_frame(
                    image, event.stamp_s, self._pop_velocity(), arrival_s=event.log_time_s
                )
                yield self._record_result(result, event.log_time_s)
            elif isinstance(event, SpeedEvent):
                if event.velocity is not None:
                    self._pending_velocity = event.velocity
            elif timeout_result := monitor.check_camera_timeout(event.log_time_s, self._pop_velocity()):
                yield self._record_result(timeout_result, event.log_time_s)

    def _pop_velocity(self) -> Velocity | None:
        velocity, self._pending_velocity = self._pending_velocity, None
        return velocity

    def _record_result(self, result: FrameResult, log_time_s: float) -> StateRecord:
        self._last_result = result
        return StateRecord(self._start_s + result.elapsed_s, log_time_s, result, self._frame_id)
