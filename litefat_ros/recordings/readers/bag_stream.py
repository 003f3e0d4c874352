"""Read a bag's topics as the ordered frames and speeds that the node would receive."""

import math
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any

from litefat_ros.camera.compressed import DownscaleFactor
from litefat_ros.camera.decoder import CameraDecoder, CameraFrame, FrameHeader
from litefat_ros.camera.image import LazyImage
from litefat_ros.errors import ImageError, RecordingError
from litefat_ros.recordings.readers.backlog import BacklogCorrector
from litefat_ros.recordings.readers.bag import BagReader
from litefat_ros.recordings.readers.input_streams import FrameEvent, InputStream, SpeedEvent
from litefat_ros.settings import Settings
from litefat_ros.speed import parse_speed_message

Message = tuple[str, float, Any]  # topic, log time in seconds, message or None if it cannot be read


def select_topic(
    bag: BagReader, requested_topic: str, message_types: Collection[str], description: str, flag: str
) -> str:
    """Return `requested_topic`, or if it is empty the only topic with one of `message_types`."""
    candidates = sorted(topic for topic, message_type in bag.topics.items() if message_type in message_types)
    if requested_topic:
        if matches := [topic for topic in candidates if topic.strip("/") == requested_topic.strip("/")]:
            return matches[0]
    elif len(candidates) == 1:
        return candidates[0]
    if not candidates:
        topics = ", ".join(f"{topic} ({message_type})" for topic, message_type in sorted(bag.topics.items()))
        raise RecordingError(f"{bag.path} has no {description} topic; its topics are {topics}")
    reason = (
        f"no {description} topic {requested_topic}" if requested_topic else f"several {description} topics"
    )
    raise RecordingError(f"{bag.path} has {reason}; choose {flag} from {', '.join(candidates)}")


def read_messages(bag: BagReader, topics: Collection[str]) -> Iterator[Message]:
    for channel, log_time_ns, data in bag.read_records(topics):
        if channel.message_type == bag.topics[channel.topic]:
            yield channel.topic, log_time_ns / 1e9, bag.deserialize_message(channel, data)
        else:
            bag.read_errors.add_error(
                f"{bag.path} has several types on {channel.topic}, so {channel.message_type} is skipped"
            )


def get_stamp(message: Any) -> float:
    return math.nan if message is None else FrameHeader.from_message(message).stamp_s


def create_backlog_corrector(bag: BagReader, topic: str, timeout_s: float) -> BacklogCorrector:
    lookahead = ((log_time_s, get_stamp(message)) for _, log_time_s, message in read_messages(bag, [topic]))
    return BacklogCorrector(lookahead, timeout_s)


class BagStreamReader:
    """Converts the messages of a camera topic, and of a speed topic unless it is "", to events."""

    def __init__(self, bag: BagReader, camera_topic: str, speed_topic: str, settings: Settings) -> None:
        self._bag, self._camera_topic, self._speed_topic = bag, camera_topic, speed_topic
        self._settings, self._decoder = settings, CameraDecoder()
        self._camera_offset_s = math.nan  # the camera's stamp minus the log time
        self._log_times_s: dict[FrameHeader, float] = {}  # of the frames that the video decoder still buffers
        self._unreadable_frame_count = 0

    def read_events(self) -> InputStream:
        bag, delay_s = self._bag, 0.0
        corrector = create_backlog_corrector(bag, self._camera_topic, self._settings.camera_timeout_s)
        # A speed waits for the next frame, whose time shows whether both were logged late.
        pending_speeds: list[tuple[float, Any]] = []
        for topic, log_time_s, message in read_messages(bag, {self._camera_topic, self._speed_topic} - {""}):
            if topic != self._camera_topic:
                pending_speeds.append((log_time_s, message))
                continue
            stamp_s = get_stamp(message)
            corrected_time_s = corrector.correct_log_time(log_time_s, stamp_s)
            delay_s = log_time_s - corrected_time_s
            max_time_s = corrected_time_s if delay_s else math.inf
            yield from (self._create_speed_event(*speed, max_time_s, stamp_s) for speed in pending_speeds)
            pending_speeds.clear()
            yield from self._decode_message(message, corrected_time_s)
        end_time_s = bag.end_ns / 1e9 - delay_s
        yield from (self._create_speed_event(*speed, end_time_s, math.nan) for speed in pending_speeds)
        yield from self._create_frame_events(self._decoder.flush(), end_time_s)
        yield SpeedEvent(end_time_s)  # the camera may have stopped before the end of the recording

    def _create_speed_event(
        self, log_time_s: float, message: Any, max_time_s: float, next_stamp_s: float
    ) -> SpeedEvent:
        time_s = min(log_time_s, max_time_s)
        if message is None:
            return SpeedEvent(time_s)
        camera_time_s = next_stamp_s if math.isnan(self._camera_offset_s) else time_s + self._camera_offset_s
        velocity, error_message = parse_speed_message(
            self._bag.topics[self._speed_topic],
            message,
            (log_time_s, time_s, camera_time_s),
            self._settings.speed_timeout_s,
        )
        if error_message:
            self._bag.read_errors.add_error(
                f"{self._bag.path} has speeds on {self._speed_topic} that are ignored: {error_message}"
            )
        return SpeedEvent(time_s, velocity)

    def _decode_message(self, message: Any, log_time_s: float) -> Iterator[FrameEvent]:
        try:
            if message is None:
                raise ImageError("the recorded message cannot be read")
            header = FrameHeader.from_message(message)
            self._camera_offset_s, self._log_times_s[header] = header.stamp_s - log_time_s, log_time_s
            yield from self._create_frame_events(self._decoder.decode_message(message), log_time_s)
        except ImageError as error:
            self._log_times_s.clear()
            stamp_s = log_time_s + (0.0 if math.isnan(self._camera_offset_s) else self._camera_offset_s)
            error_frame = CameraFrame.from_error(FrameHeader(0, 0, ""), str(error))
            yield FrameEvent(log_time_s, stamp_s, "", partial(self._load_image, error_frame.load_image))

    def _create_frame_events(self, frames: list[CameraFrame], default_time_s: float) -> Iterator[FrameEvent]:
        for header, load_image in frames:
            log_time_s = self._log_times_s.pop(header, default_time_s)
            yield FrameEvent(
                log_time_s, header.stamp_s, header.frame_id, partial(self._load_image, load_image)
            )

    def _load_image(
        self, load_image: Callable[[DownscaleFactor], LazyImage], downscale_factor: DownscaleFactor
    ) -> LazyImage:
        try:
            return load_image(downscale_factor)
        except ImageError as error:
            self._unreadable_frame_count += 1
            count, path = self._unreadable_frame_count, self._bag.path
            self._bag.read_errors.replace_error(
                f"{count} of the frames of {path} cannot be decoded ({error})", key=self._camera_topic
            )
            raise
