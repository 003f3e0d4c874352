"""Decode the packets of a video file, and detect the frames that are corrupt or omitted."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from litefat_ros.recordings.readers.video_packets import PacketStream, is_elementary_stream


class FrameDecoder:
    """Decodes packets to (time in seconds, frame), and records the first corruption."""

    def __init__(self, container: InputContainer, stream: VideoStream, period_s: Fraction) -> None:
        self._context, self._period_s = stream.codec_context, period_s
        self._context.thread_count = 1
        if self._context.name == "mjpeg":  # this decoder never sets `is_corrupt` on a frame
            self._context.options = {"err_detect": "explode+bitstream+buffer"}
        self._is_elementary = is_elementary_stream(container)
        self._time_base = period_s if self._is_elementary else stream.time_base or period_s
        # These decoders omit a frame without an error if its references are missing.
        self._omits_frames = self._context.name in ("h264", "hevc")
        self._pending_pts: set[int] = set()  # of the packets whose frames are not output yet
        self._last_index, self._is_flushed = -1, False
        self._time_s = -float(period_s)
        self._corruption: tuple[float, str] | None = None  # its time in seconds and its reason

    def decode_packets(self, packets: PacketStream) -> Iterator[tuple[float, av.VideoFrame]]:
        for packet in chain(packets, [None]):
            for frame in self._flush_frames() if packet is None else self._decode_packet(packet):
                self._time_s = self._get_frame_time(frame)
                self._pending_pts.discard(frame.pts)
                # The two fields of an interlaced frame may be separate packets.
                self._omits_frames &= not frame.interlaced_frame
                if frame.is_corrupt:
                    self._record_corruption("a frame was decoded with error concealment")
                yield self._time_s, frame

    def find_corruption(self, start_s: float, end_s: float) -> tuple[float, str] | None:
        """Return the time and the reason of the first error, or else of the frames omitted in an interval."""
        times_s = [time_s for time_s in self._get_omitted_times() if start_s <= time_s <= end_s]
        if self._corruption or not times_s:
            return self._corruption
        return min(times_s), f"{len(times_s)} frames lack their reference frames"

    def _get_omitted_times(self) -> list[float]:
        """Flush the decoder, and return the times in seconds of the packets that gave no frame."""
        for frame in self._flush_frames():
            self._pending_pts.discard(frame.pts)
        return [float(pts * self._time_base) for pts in self._pending_pts] if self._omits_frames else []

    def _flush_frames(self) -> list[av.VideoFrame]:
        was_flushed, self._is_flushed = self._is_flushed, True
        return [] if was_flushed else self._decode_packet(None)

    def _decode_packet(self, packet: av.Packet | str | None) -> list[av.VideoFrame]:
        if isinstance(packet, str):
            self._record_corruption(packet)
            return []
        if packet is not None:
            if packet.is_corrupt:  # truncated: the decoder would conceal the missing part
                self._record_corruption("a frame is incomplete")
                return []
            if self._omits_frames and packet.pts is not None and not packet.is_discard:
                self._pending_pts.add(packet.pts)
        try:
            return self._context.decode(packet)
        except MemoryError:
            raise
        except av.FFmpegError as error:
            self._record_corruption(str(error.strerror))
            return []

    def _get_frame_time(self, frame: av.VideoFrame) -> float:
        if frame.pts is None:
            return self._time_s + self._period_s
        if not self._is_elementary:
            return float(frame.pts * self._time_base)
        # `pts` is the index in decoding order, which exceeds the display index only after omitted frames.
        is_in_order = frame.key_frame or not self._context.has_b_frames
        self._last_index = max(self._last_index + 1, frame.pts if is_in_order else 0)
        return float(self._last_index * self._period_s)

    def _record_corruption(self, reason: str) -> None:
        self._corruption = self._corruption or (self._time_s, reason)
