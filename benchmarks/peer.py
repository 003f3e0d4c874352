"""The peer: MediaPipe's face mesh with ratio rules, as users build a driver monitor today.

It needs mediapipe 0.10.21, and so an environment of its own: `make .venv/peer/.done`.
As a script: `.venv/peer/bin/python benchmarks/peer.py VIDEO STATES.jsonl`.
"""

import json
import math
import sys
from collections import deque
from collections.abc import Sequence
from typing import Any

import av
import mediapipe
import numpy as np

# The thresholds are the best that were found on the corpus.
CLOSED_FRACTION, MEDIAN_FRAME_COUNT = 0.8, 300  # of the median eye aspect ratio
MIN_YAWN_ASPECT_RATIO, MIN_YAWN_S = 0.3, 1.0
MIN_TALKING_STD, TALKING_WINDOW_S = 0.03, 1.0

Line = tuple[int, int]  # between two landmarks
# The horizontal line and the vertical lines of each facial feature.
RIGHT_EYE = (33, 133), [(160, 144), (158, 153)]
LEFT_EYE = (362, 263), [(385, 380), (387, 373)]
INNER_LIPS = (78, 308), [(13, 14)]


def _compute_aspect_ratio(
    points: Any, shape: Sequence[int], horizontal: Line, verticals: list[Line]
) -> float:
    def compute_length(line: Line) -> float:
        first, last = points[line[0]], points[line[1]]
        return math.hypot((first.x - last.x) * shape[1], (first.y - last.y) * shape[0])

    return sum(map(compute_length, verticals)) / compute_length(horizontal)


class EyeRule:
    """Eyes are closed while their aspect ratio is under `CLOSED_FRACTION` of its running median."""

    def __init__(self) -> None:
        self.blinks, self._closed = 0, False
        self._ratios: deque[float] = deque(maxlen=MEDIAN_FRAME_COUNT)

    def classify_eyes(self, ratio: float) -> str:
        self._ratios.append(ratio)
        was_closed, self._closed = (
            self._closed,
            ratio < CLOSED_FRACTION * sorted(self._ratios)[len(self._ratios) // 2],
        )
        if was_closed and not self._closed:
            self.blinks += 1
        return "closed" if self._closed else "open"


class MouthRule:
    """A sustained high mouth aspect ratio is a yawn, and a high standard deviation of it is speech."""

    def __init__(self) -> None:
        self.yawns, self._yawning, self._wide_start_time_s = 0, False, math.inf
        self._recent: deque[tuple[float, float]] = deque()

    def classify_activity(self, now_s: float, ratio: float) -> str:
        self._recent.append((now_s, ratio))
        while self._recent[0][0] <= now_s - TALKING_WINDOW_S:
            self._recent.popleft()
        self._wide_start_time_s = (
            min(self._wide_start_time_s, now_s) if ratio > MIN_YAWN_ASPECT_RATIO else math.inf
        )
        was_yawning, self._yawning = self._yawning, now_s - self._wide_start_time_s >= MIN_YAWN_S
        if self._yawning:
            self.yawns += 0 if was_yawning else 1
            return "yawning"
        return "talking" if np.std([sample for _, sample in self._recent]) > MIN_TALKING_STD else "normal"


class Peer:
    """Returns states with the field names and labels of `DriverState.as_dict`."""

    def __init__(self) -> None:
        self.mesh = mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True)
        self._eyes, self._mouth = EyeRule(), MouthRule()

    def update(self, rgb: np.ndarray, stamp_s: float) -> dict[str, Any]:
        state = {"stamp_s": stamp_s, "status": "no_face", "activity": "unknown", "eyes": "unknown"}
        if faces := self.mesh.process(rgb).multi_face_landmarks:
            right, left, lips = (
                _compute_aspect_ratio(faces[0].landmark, rgb.shape, *part)
                for part in (RIGHT_EYE, LEFT_EYE, INNER_LIPS)
            )
            state.update(
                status="ok",
                activity=self._mouth.classify_activity(stamp_s, lips),
                eyes=self._eyes.classify_eyes(right + left),
            )
        return state | {"yawn_count": self._mouth.yawns, "blink_count": self._eyes.blinks}


def main(video_path: str, output_path: str) -> None:
    peer = Peer()
    with av.open(video_path) as container, open(output_path, "w") as file:
        container.streams.video[0].thread_count = 1
        period_s = 1 / float(container.streams.video[0].guessed_rate or 30)
        for index, frame in enumerate(container.decode(video=0)):
            print(json.dumps(peer.update(frame.to_ndarray(format="rgb24"), index * period_s)), file=file)


if __name__ == "__main__":
    main(*sys.argv[1:])
