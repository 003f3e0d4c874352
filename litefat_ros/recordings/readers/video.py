"""Read video files, with the timestamps that they store."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import dropwhile
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from litefat_ros.camera.compressed import DownscaleFactor
from litefat_ros.camera.frame_rate import MAX_FPS, MIN_FPS
from litefat_ros.camera.image import LazyImage, check_image_size
from litefat_ros.camera.video_frame import frame_to_bgr, frame_to_lazy_image
from litefat_ros.errors import CorruptRecordingError, RecordingError
from litefat_ros.recordings.readers.video_decoder import FrameDecoder
from litefat_ros.recordings.readers.video_packets import (
    PacketStream,
    allows_discontinuities,
    is_elementary_stream,
    read_packets,
)

DURATION_TOLERANCE_S = 0.5  # a file shorter than its header duration by more than this is truncated
MAX_THUMBNAIL_DURATION_S = 0.25  # a stream of at most this duration is a thumbnail
DEFAULT_FPS = 30  # for the duration of the last frame, in a file with timestamps and no nominal rate
MAX_RATE_DENOMINATOR = 100_000
SEEK_PREROLL_S = 3.0  # intra refresh and open GOPs need packets from before the last key frame
_PYAV_MAJOR = int(av.__version__.partition(".")[0])
# Before PyAV 19, which needs Python 3.12, a title that is not UTF-8 prevents a file from opening.
_METADATA_OPTIONS: dict[str, Any] = {"metadata_errors": "ignore"} if _PYAV_MAJOR < 19 else {}


@dataclass(frozen=True)
class VideoFrame:
    """One frame. Its conversions apply the rotation tag and the pixel aspect ratio, as a player does."""

    stamp_s: float  # from the first frame
    frame: av.VideoFrame
    pixel_aspect_ratio: float  # pixel width divided by pixel height

    def to_bgr(self) -> np.ndarray:
        return frame_to_bgr(self.frame, self.pixel_aspect_ratio)

    def to_image(self, _: DownscaleFactor = 1.0) -> LazyImage:
        return frame_to_lazy_image(self.frame, self.pixel_aspect_ratio)


@contextmanager
def _open_video(path: Path, stream_index: int | None) -> Iterator[tuple[InputContainer, VideoStream]]:
    if not path.is_file():
        raise RecordingError(f"{path} does not exist or is not a file")
    if not path.stat().st_size:
        raise RecordingError(f"{path} is empty")
    try:
        # An absolute path is never parsed as a URL, and the whitelist keeps playlists off the network.
        container = av.open(
            str(path.absolute()), "r", container_options={"protocol_whitelist": "file"}, **_METADATA_OPTIONS
        )
    except av.FFmpegError as error:
        raise RecordingError(
            f"{path} is not a video, or is truncated before its index ({error.strerror})"
        ) from error
    with container:
        stream = _select_stream(path, container, stream_index)
        if not stream.codec_context or not stream.codec_context.width:
            raise RecordingError(f"{path} is not a video that can be decoded")
        check_image_size(stream.codec_context.width, stream.codec_context.height)
        yield container, stream


def _select_stream(path: Path, container: InputContainer, stream_index: int | None) -> VideoStream:
    """Ignore cover art and thumbnails. If several streams remain, `stream_index` must select one."""
    video_streams = [
        each for each in container.streams.video if not each.disposition & Disposition.attached_pic
    ]
    if not video_streams or container.format.name == "tty":
        raise RecordingError(f"{path} is not a video")
    multi_frame_streams = [
        each
        for each in video_streams
        if each.frames != 1 and not 0 < _get_stream_duration(container, each) <= MAX_THUMBNAIL_DURATION_S
    ]
    candidates = multi_frame_streams or video_streams[:1]
    if len(matches := [each for each in candidates if stream_index in (None, each.index)]) == 1:
        return matches[0]
    reason = "several video streams" if stream_index is None else f"no video stream {stream_index}"
    raise RecordingError(
        f"{path} has {reason}; choose --stream from {', '.join(map(_describe_stream, candidates))}"
    )


def _describe_stream(stream: VideoStream) -> str:
    context = stream.codec_context
    details = [f"{context.width}x{context.height}" if context else "", stream.metadata.get("title", "")]
    return f"{stream.index} ({', '.join(filter(None, details))})"


def _get_stream_duration(container: InputContainer, stream: VideoStream) -> float:
    if container.format.name == "avi" and stream.time_base:  # its duration is estimated from the file size
        return float(stream.frames * stream.time_base)
    if "DURATION" in stream.metadata:  # Matroska
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
        return 3600 * hours + 60 * minutes + seconds
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0.0


def _get_frame_period(
    path: Path, container: InputContainer, stream: VideoStream, fps: float | None
) -> Fraction:
    """Return the nominal frame period in seconds. `fps` applies only to a file without timestamps."""
    if not is_elementary_stream(container):
        return 1 / _to_fraction(float(stream.guessed_rate or stream.average_rate or DEFAULT_FPS))
    rate = fps or float(stream.codec_context.framerate or 0)  # the stream's other rates default to 25 fps
    if not MIN_FPS <= rate <= MAX_FPS:
        reason = f"an impossible frame rate of {rate:g} fps" if rate else "no frame rate"
        raise RecordingError(
            f"{path} has no timestamps and {reason}: give the camera's rate with --fps, "
            "or with the parameter fps in a ROS node"
        )
    return 1 / _to_fraction(rate)


def _to_fraction(rate: float) -> Fraction:
    return Fraction(rate).limit_denominator(MAX_RATE_DENOMINATOR)


def _get_packet_times(packets: PacketStream) -> Iterator[tuple[float, av.Packet]]:
    for packet in packets:
        if not isinstance(packet, str) and packet.pts is not None and packet.time_base:
            yield float(packet.pts * packet.time_base), packet


def _get_packet_duration(container: InputContainer, stream: VideoStream, period_s: Fraction) -> float:
    """Return the duration in seconds from the packets' timestamps, without decoding them."""
    times_s = [time_s for time_s, _ in _get_packet_times(read_packets(container, stream, period_s))]
    return max(times_s) - min(times_s) + period_s if times_s else 0.0


def get_header_duration(path: Path, stream_index: int | None = None, fps: float | None = None) -> float:
    """Return the duration in seconds, or 0 if the header has none. No frame is decoded."""
    with _open_video(path, stream_index) as (container, stream):
        period_s = _get_frame_period(path, container, stream, fps)
        if _is_seekable(container):
            return _get_stream_duration(container, stream)
        return _get_packet_duration(container, stream, period_s)


def get_video_duration(path: Path, stream_index: int | None = None, fps: float | None = None) -> float:
    return get_header_duration(path, stream_index, fps) or max(
        frame.stamp_s for frame in read_video(path, stream_index, fps=fps)
    )


def _is_seekable(container: InputContainer) -> bool:
    """Return whether FFmpeg's duration and its seeking by time are valid for this format."""
    return not is_elementary_stream(container) and not allows_discontinuities(container)


def _find_first_frame_time(path: Path, stream_index: int | None, period_s: Fraction) -> float | None:
    with _open_video(path, stream_index) as (container, stream):
        frames = FrameDecoder(container, stream, period_s).decode_packets(
            read_packets(container, stream, period_s)
        )
        return next((time_s for time_s, _ in frames), None)


def _find_key_frame_offset(path: Path, stream_index: int | None, period_s: Fraction, time_s: float) -> int:
    """Return the byte offset of the last key frame up to `time_s`."""
    with _open_video(path, stream_index) as (container, stream):
        if is_elementary_stream(container) and stream.codec_context.has_b_frames:
            return 0  # the times of reordered frames are known only by counting them from the start
        offset = 0
        for packet_time_s, packet in _get_packet_times(read_packets(container, stream, period_s)):
            if packet_time_s > time_s:
                break
            if packet.is_keyframe and packet.pos is not None:
                offset = packet.pos
        return offset


def read_video(
    path: Path,
    stream_index: int | None = None,
    start_s: float = 0.0,
    end_s: float = math.inf,
    fps: float | None = None,
) -> Iterator[VideoFrame]:
    """Yield all decodable frames up to `end_s`, then raise `CorruptRecordingError` if any were not decodable.

    Frames before `start_s` may be skipped. `fps` is the frame rate of a file without timestamps.
    """
    with _open_video(path, stream_index) as (container, stream):
        period_s = _get_frame_period(path, container, stream, fps)
        packets, seek_s = read_packets(container, stream, period_s), start_s - SEEK_PREROLL_S
        first_time_s = _find_first_frame_time(path, stream_index, period_s) if seek_s > 0 else None
        if first_time_s is not None and not _is_seekable(container):
            offset = _find_key_frame_offset(path, stream_index, period_s, first_time_s + seek_s)
            packets = dropwhile(lambda packet: isinstance(packet, str) or (packet.pos or 0) < offset, packets)
        elif first_time_s is not None and stream.time_base:
            container.seek(int((first_time_s + seek_s) / stream.time_base), stream=stream)
        decoder, pixel_aspect_ratio = FrameDecoder(container, stream, period_s), stream.sample_aspect_ratio
        header_duration_s = _get_stream_duration(container, stream) if _is_seekable(container) else 0.0
        stamp_s, frame_duration_s = start_s, 0.0
        for time_s, frame in decoder.decode_packets(packets):
            first_time_s = time_s if first_time_s is None else first_time_s
            stamp_s = time_s - first_time_s
            if stamp_s > end_s:
                break
            frame_duration_s = float(max(period_s, (frame.duration or 0) * (frame.time_base or 0)))
            yield VideoFrame(stamp_s, frame, float(pixel_aspect_ratio or 1))
        if first_time_s is None:
            raise RecordingError(f"{path} has no decodable frames")
        corruption = decoder.find_corruption(
            first_time_s + start_s if start_s else -math.inf, first_time_s + end_s
        )
        decoded_duration_s = max(first_time_s, 0.0) + stamp_s + frame_duration_s
        if stamp_s <= end_s and decoded_duration_s < header_duration_s - DURATION_TOLERANCE_S:
            reason = f"the header duration is {header_duration_s:.1f} s"
            corruption = corruption or (first_time_s + stamp_s, reason)
        if corruption:
            time_s, reason = corruption
            raise CorruptRecordingError(
                f"{path} is corrupt or truncated after {max(time_s - first_time_s, 0):.1f} s ({reason})"
            )
