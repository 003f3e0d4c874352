"""The events that the node would receive, and the readers of videos and webcams that produce them."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from litefat_ros.camera.compressed import DownscaleFactor
from litefat_ros.camera.image import LazyImage
from litefat_ros.errors import CorruptRecordingError, RecordingError
from litefat_ros.recordings.readers.read_errors import ReadErrorLog
from litefat_ros.recordings.readers.video import VideoFrame
from litefat_ros.speed import Velocity

PART_TAIL_S = 2.0  # of a video before the selected interval, this much is read to find where it ends


class FrameEvent(NamedTuple):
    """A camera frame. `decode_image` raises `ImageError` if the frame is unusable."""

    log_time_s: float  # on the recorder's clock
    stamp_s: float
    frame_id: str
    decode_image: Callable[[DownscaleFactor], LazyImage]
    convert_to_bgr: Callable[[], np.ndarray] | None = None  # a faster way to the whole image, if there is one

    def decode_bgr(self) -> np.ndarray:
        if self.convert_to_bgr:
            return self.convert_to_bgr()
        image = self.decode_image(1.0)
        return image.to_upright_bgr(image.width, image.height)


class SpeedEvent(NamedTuple):
    """A speed measurement. If `velocity` is None, the event only advances the time to `log_time_s`."""

    log_time_s: float
    velocity: Velocity | None = None


class TickEvent(NamedTuple):
    """A check of the camera timeout."""

    log_time_s: float


InputEvent = FrameEvent | SpeedEvent | TickEvent
InputStream = Iterator[InputEvent]


class VideoPart(NamedTuple):
    """One of the consecutive files of a drive."""

    header_duration_s: float  # 0 if unknown
    read_frames: Callable[..., Iterator[VideoFrame]]  # `read_video`, with all but the interval bound


def read_video_stream(
    parts: Sequence[VideoPart], start_s: float, end_s: float, read_errors: ReadErrorLog
) -> InputStream:
    """Yield the frames of `parts`. Each part starts one frame period after the last frame of the previous."""
    offset_s = 0.0
    for part in parts:
        part_start_s = max(start_s - offset_s, 0.0)
        if part is not parts[-1]:
            part_start_s = min(part_start_s, max(part.header_duration_s - PART_TAIL_S, 0.0))
        last_stamp_s = duration_s = 0.0
        try:
            for frame in part.read_frames(start_s=part_start_s, end_s=end_s - offset_s):
                last_stamp_s, duration_s = frame.stamp_s, 2 * frame.stamp_s - last_stamp_s
                time_s = offset_s + frame.stamp_s
                yield FrameEvent(time_s, time_s, "", frame.to_image, frame.to_bgr)
        except RecordingError as error:
            if len(parts) == 1 and not isinstance(error, CorruptRecordingError):
                raise
            read_errors.add_error(str(error))
            duration_s = max(duration_s, part.header_duration_s)
        offset_s += duration_s or part.header_duration_s
        if offset_s > end_s:
            return


def is_webcam(source: str) -> bool:
    return source.startswith("/dev/") or (source.isdecimal() and not Path(source).exists())


def read_webcam_images(device: str) -> Iterator[np.ndarray]:
    path = Path(f"/dev/video{device}" if device.isdecimal() else device)
    if not path.exists():
        raise RecordingError(f"there is no camera {device}: {path} does not exist")
    capture = cv2.VideoCapture(str(path), cv2.CAP_V4L2)
    while (frame := capture.read())[0]:
        yield frame[1]
    raise RecordingError(
        f"the camera {path} returns no frames: it may be in use, or the user may not be in the `video` group"
    )


def read_webcam_stream(device: str) -> InputStream:
    def wrap_array(array: np.ndarray, _: DownscaleFactor) -> LazyImage:
        return LazyImage.from_array(array)

    for array in read_webcam_images(device):
        now_s = time.time()
        yield FrameEvent(now_s, now_s, "", partial(wrap_array, array))
