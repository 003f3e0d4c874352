"""Write the overlay as an .mp4, for a whole recording or for the interval around each audible alert."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np

from litefat_ros.file_io import write_atomically
from litefat_ros.recordings.replay import StateRecord
from litefat_ros.recordings.summary import AlertClip, RecordingSummary
from litefat_ros.state import Alert
from litefat_ros.visualization import overlay
from litefat_ros.visualization.time_format import format_duration, format_time_of_day

PRE_ROLL_S, POST_ROLL_S = 5.0, 3.0
MIN_PRE_ROLL_PERIOD_S = 0.09  # limits the number of buffered frames
MAX_BUFFERED_FRAME_PIXELS = 1_000_000  # a larger frame is rendered before buffering: its overlay is smaller
_MILLISECOND = Fraction(1, 1000)
# At equal quality, the next slower preset takes 1.8 times the CPU for a file that is a quarter smaller.
_ENCODER_OPTIONS = {"preset": "ultrafast", "crf": "28"}

OverlayRenderer = Callable[[], np.ndarray]
FrameWriter = Callable[[float, np.ndarray], None]


def create_renderer(record: StateRecord) -> OverlayRenderer:
    caption = f"{format_duration(record.time_s)}  {format_time_of_day(record.log_time_s)}".rstrip()
    return partial(overlay.draw_overlay, record.result, caption)


@contextmanager
def open_overlay_video(path: Path) -> Iterator[FrameWriter]:
    """Yield a function that writes `image` at `time_s` from the start. The first image sets the size."""
    last_pts = -1

    def write_frame(time_s: float, image: np.ndarray) -> None:
        nonlocal last_pts
        if last_pts < 0:
            encoder.height, encoder.width = image.shape[:2]
        resized = overlay.resize_to_height(image, encoder.height)
        planes: np.ndarray = cv2.cvtColor(resized, cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
        last_pts = max(round(1000 * time_s), last_pts + 1)
        frame.pts, frame.time_base = last_pts, _MILLISECOND
        container.mux(stream.encode(frame))

    with av.open(str(path), "w", "mp4") as container:
        stream = container.add_stream("libx264", 30, _ENCODER_OPTIONS)
        encoder = stream.codec_context
        encoder.time_base = _MILLISECOND
        encoder.thread_type = "FRAME"  # encodes concurrently with the monitor
        yield write_frame
        container.mux(stream.encode())


class AlertClipWriter(ExitStack):
    """Write a clip from `PRE_ROLL_S` before each audible alert until `POST_ROLL_S` after its end."""

    def __init__(self, output_directory: Path, name: str, summary: RecordingSummary) -> None:
        super().__init__()
        self._output_directory, self._name, self._summary = output_directory, name, summary
        self._pre_roll: deque[tuple[float, OverlayRenderer]] = deque()
        self._write_frame: FrameWriter | None = None

    def add_record(self, record: StateRecord) -> None:
        now_s, clips = record.time_s, self._summary.clips
        if record.state.alert >= Alert.WARNING:
            self._write_frame = self._write_frame or self._start_clip(now_s)
            clips[-1] = clips[-1]._replace(end_s=now_s + POST_ROLL_S)
        elif self._write_frame and now_s > clips[-1].end_s:
            self.close()
            self._write_frame = None
        if self._write_frame:
            self._write_frame(now_s - clips[-1].start_s, create_renderer(record)())
        else:
            self._buffer_record(record)

    def _start_clip(self, now_s: float) -> FrameWriter:
        start_s = self._pre_roll[0][0] if self._pre_roll else now_s
        path = self._output_directory / f"{self._name}-{format_duration(now_s).replace(':', '-')}.mp4"
        write_frame = self.enter_context(open_overlay_video(self.enter_context(write_atomically(path))))
        self._summary.clips.append(AlertClip(start_s, now_s, path))
        while self._pre_roll:
            time_s, render_overlay = self._pre_roll.popleft()
            write_frame(time_s - start_s, render_overlay())
        return write_frame

    def _buffer_record(self, record: StateRecord) -> None:
        now_s, image, render_overlay = record.time_s, record.result.image, create_renderer(record)
        if self._pre_roll and now_s - self._pre_roll[-1][0] < MIN_PRE_ROLL_PERIOD_S:
            return
        is_large = image and image.width * image.height > MAX_BUFFERED_FRAME_PIXELS
        self._pre_roll.append((now_s, render_overlay().view if is_large else render_overlay))
        while self._pre_roll[0][0] < now_s - PRE_ROLL_S:
            self._pre_roll.popleft()
