"""Demultiplex a video stream to packets whose timestamps are on one continuous time base."""

from collections import deque
from collections.abc import Iterator
from fractions import Fraction

import av
from av.container import InputContainer
from av.format import Flags
from av.video.stream import VideoStream

from litefat_ros.camera.h264 import FrameGapDetector
from litefat_ros.camera.time_jumps import MAX_LOG_STEP_S, is_out_of_order

MAX_CONSECUTIVE_READ_ERRORS = 20
MAX_JOIN_GAP_S = 10.0  # a longer step between concatenated files is a clock reset, as in FFmpeg's tools
JOIN_WINDOW_PACKETS = 2  # the demuxer flags one of this many packets before a continuity error
MISSING_FRAMES_MESSAGE = "frames are missing"

PacketStream = Iterator[av.Packet | str]  # a string is an error message, at the position of a corruption


def is_elementary_stream(container: InputContainer) -> bool:
    """Return whether the file has no timestamps. FFmpeg then generates them for 25 fps."""
    return bool(container.format.flags & Flags.no_timestamps.value) or container.format.name == "jpeg_pipe"


def allows_discontinuities(container: InputContainer) -> bool:
    """Return whether files of this format, such as MPEG-TS, stay valid when they are concatenated."""
    return bool(container.format.flags & Flags.ts_discont.value)


def read_packets(container: InputContainer, stream: VideoStream, period_s: Fraction) -> PacketStream:
    """Yield the packets of `stream` in decoding order. `period_s` is the nominal frame period."""
    packets = _demultiplex_packets(container, stream)
    if is_elementary_stream(container):
        return _number_packets(packets, stream.codec_context.name, period_s)
    if allows_discontinuities(container):
        return _remove_discontinuities(packets, period_s)
    return packets


def _demultiplex_packets(container: InputContainer, stream: VideoStream) -> PacketStream:
    error_count = 0
    while error_count < MAX_CONSECUTIVE_READ_ERRORS:
        try:
            for packet in container.demux(stream):
                error_count = 0
                if packet.size:  # a decoder treats an empty packet as the end of the stream
                    yield packet
            return
        except MemoryError:
            raise
        except EOFError:  # the corruption is in the last frames
            return
        except av.FFmpegError as error:
            error_count += 1
            yield str(error.strerror)


def _number_packets(packets: PacketStream, codec: str, period_s: Fraction) -> PacketStream:
    """Set each packet's timestamps to its index, in a time base of `period_s`."""
    gap_detector, index = FrameGapDetector(), 0
    for packet in packets:
        if not isinstance(packet, str):
            if codec == "h264" and gap_detector.detect_gap(bytes(packet)):
                yield MISSING_FRAMES_MESSAGE
            packet.time_base, packet.pts, packet.dts, packet.duration = period_s, index, index, 1
            index += 1
        yield packet


def _remove_discontinuities(packets: PacketStream, period_s: Fraction) -> PacketStream:
    """Offset the timestamps of each concatenated file, so that it starts where the previous file ends.

    A file starts with a key frame. The packets before it are complete, although the demuxer flags one as
    corrupt because the continuity counter restarts.
    """
    window: deque[av.Packet] = deque()
    offset, end_pts, last_dts = 0, 0, None
    for packet in packets:
        if isinstance(packet, str):
            yield packet
            continue
        is_join = packet.is_keyframe and any(previous.is_corrupt for previous in window)
        if is_join:
            for previous in window:
                previous.is_corrupt = False
        if packet.pts is not None and packet.dts is not None and packet.time_base:
            step_s = 0.0 if last_dts is None else float((packet.dts - last_dts) * packet.time_base)
            is_backward = step_s < 0 and (packet.is_keyframe or not is_out_of_order(step_s))
            if is_backward or step_s > (MAX_JOIN_GAP_S if is_join else MAX_LOG_STEP_S):
                offset = end_pts - packet.pts
                if not packet.is_keyframe:
                    yield f"the timestamps jump by {step_s:.1f} s"
            elif is_join and round((packet.pts + offset - end_pts) * packet.time_base / period_s) > 0:
                yield MISSING_FRAMES_MESSAGE
            packet_end_pts = packet.pts + offset + (packet.duration or round(period_s / packet.time_base))
            end_pts = packet_end_pts if last_dts is None else max(end_pts, packet_end_pts)
            last_dts = packet.dts
            packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
        window.append(packet)
        if len(window) > JOIN_WINDOW_PACKETS:
            yield window.popleft()
    yield from window
