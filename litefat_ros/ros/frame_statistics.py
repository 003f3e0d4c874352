"""The rates and latencies of the last few seconds of frames."""

import math
from collections import deque
from typing import NamedTuple

from litefat_ros.monitor import STAGES

WINDOW_S = 5.0
MAX_FRAME_COUNT = 600
LATENCY_NAMES = "decode", *STAGES, "total", "from camera stamp"
PERCENTILES = 50, 95, 99
PERIOD_STEP_COUNT = 30
MAX_SKIP_GAP_S = 2.0  # a longer stamp step is a camera timeout or a jump, not skipped frames


class FrameRecord(NamedTuple):
    """One processed frame."""

    receive_time_s: float  # on the steady clock
    has_face: bool
    skipped_count: int
    latencies_s: tuple[float, ...]


class FrameStatistics:
    """Counts skipped frames from the gaps between stamps, because DDS drops them before the callback."""

    def __init__(self) -> None:
        self._frames: deque[FrameRecord] = deque(maxlen=MAX_FRAME_COUNT)
        self._steps_s: deque[float] = deque(maxlen=PERIOD_STEP_COUNT)
        self._stamp_s = math.nan
        self._skipped_count = self._processed_count = 0

    def add_frame(
        self, receive_time_s: float, stamp_s: float, has_face: bool, latencies_s: tuple[float, ...]
    ) -> None:
        step_s, skipped_count = stamp_s - self._stamp_s, 0
        if 0 < step_s <= MAX_SKIP_GAP_S:
            self._steps_s.append(step_s)
            period_s = sorted(self._steps_s)[len(self._steps_s) // 4]
            skipped_count = max(round(step_s / period_s - 0.25) - 1, 0)
        self._stamp_s, self._skipped_count, self._processed_count = (
            stamp_s,
            self._skipped_count + skipped_count,
            self._processed_count + 1,
        )
        self._frames.append(FrameRecord(receive_time_s, has_face, skipped_count, latencies_s))

    def remove_expired_frames(self, now_s: float) -> None:
        while self._frames and self._frames[0].receive_time_s < now_s - WINDOW_S:
            self._frames.popleft()

    @property
    def skipped_fraction(self) -> float:
        skipped_count = sum(frame.skipped_count for frame in self._frames)
        return skipped_count / (skipped_count + len(self._frames)) if skipped_count else 0.0

    def get_rates(self, now_s: float) -> tuple[float, float]:
        """Return the rates of the sent and the processed frames, in Hz. Both decay when frames stop."""
        later_frames = list(self._frames)[1:]
        if not later_frames:
            return 0.0, 0.0
        duration_s = later_frames[-1].receive_time_s - self._frames[0].receive_time_s
        duration_s = max(
            duration_s, now_s - self._frames[0].receive_time_s - duration_s / len(later_frames), 1e-3
        )
        return sum(1 + frame.skipped_count for frame in later_frames) / duration_s, len(
            later_frames
        ) / duration_s

    def get_camera_values(self, now_s: float) -> dict[str, str]:
        return {
            "input rate (Hz)": f"{self.get_rates(now_s)[0]:.1f}",
            "frames skipped": str(self._skipped_count),
        }

    def get_pipeline_values(self, now_s: float) -> dict[str, str]:
        frames = self._frames
        face_frames = [frame for frame in frames if frame.has_face]
        values = {
            "processed rate (Hz)": f"{self.get_rates(now_s)[1]:.1f}",
            "frames processed": str(self._processed_count),
            "share of frames with a face": f"{len(face_frames) / len(frames) if frames else math.nan:.2f}",
        }
        rows = [frame.latencies_s for frame in frames] or [(math.nan,) * len(LATENCY_NAMES)]
        for name, column in zip(LATENCY_NAMES, map(sorted, zip(*rows, strict=True)), strict=True):
            for percentile in PERCENTILES:
                values[f"latency {name} p{percentile} (ms)"] = (
                    f"{1000 * column[len(column) * percentile // 100]:.2f}"
                )
        return values
