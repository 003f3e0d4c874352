"""The data model that every dataset reader returns."""

import hashlib
import math
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from litefat_ros.datasets.verdicts import Verdict
from litefat_ros.errors import DataError
from litefat_ros.policy.rules.registry import CAUSE_REGISTRY
from litefat_ros.recordings.readers.paths import find_data_files
from litefat_ros.recordings.replay import AnalysisOptions, Recording, open_recording
from litefat_ros.settings import Settings
from litefat_ros.state import Cause

# A label is a bit mask of the acceptable classes, so that it can express partial labelling.
NORMAL, TALKING, YAWNING = 1, 2, 4
NOT_YAWNING, ANY_CLASS = NORMAL | TALKING, NORMAL | TALKING | YAWNING
LABELS = {"normal": NORMAL, "talking": TALKING, "yawning": YAWNING}
EVENT_CAUSES = {
    name: cause
    for cause, spec in CAUSE_REGISTRY.items()
    if spec.label_names
    for name in (*cause.labels, *spec.label_names)
}
EYE_LABELS = "open", "closed", "lowered"

MAX_CLIP_DURATION_S = 5.0
MIN_CLIP_DURATION_S = 0.5
STILL_DURATION_S = 2.0
STILL_FRAME_COUNT = 3  # the face tracker converges on a still image within this many frames
FRAME_PERIOD_S = 1 / 30  # between repetitions of a still image
YAWDD_NAME_PATTERN = re.compile(r"(\d+)-(Female|Male)[a-z]*Glasses[a-z]*(?:-([a-z&]+))?\s*(?:\.avi)+", re.I)


@dataclass(frozen=True)
class Segment:
    """A time interval with one activity label."""

    start_s: float
    end_s: float
    label: int


@dataclass(frozen=True)
class LabeledEvent:
    """A labelled driver behaviour, identified by the alert cause that it can trigger."""

    cause: Cause
    start_s: float
    end_s: float
    is_certain: bool = True  # the interval of an uncertain event is excluded from scoring


@dataclass(frozen=True)
class EyeFrame:
    """A frame whose eyes are labelled `open`, `closed`, or `lowered` (a downward glance)."""

    time_s: float
    label: str


class InputSelection(NamedTuple):
    """The values of `--topic`, `--speed-topic`, `--stream` and `--fps` for one recording."""

    topic: str = ""
    speed_topic: str = ""
    stream_index: int | None = None
    fps: float | None = None


@dataclass(frozen=True)
class Sample:
    """A video, a bag, or a still image that is treated as a static video of `STILL_DURATION_S`."""

    path: Path
    person: str
    segments: tuple[Segment, ...]
    is_still: bool = False
    is_trainable: bool = True
    events: tuple[LabeledEvent, ...] | None = None  # None if events are not labelled
    eye_frames: tuple[EyeFrame, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    inputs: InputSelection = InputSelection()
    events_label_eyes: bool = True  # if False, only `eye_frames` train the eye network

    @property
    def closure_intervals(self) -> list[tuple[float, float]]:
        """The certain closures among `events`, and the confirmed ones among `verdicts`."""
        return [
            (event.start_s, event.end_s)
            for event in self.events or ()
            if event.cause is Cause.EYES_CLOSED and event.is_certain
        ] + [
            (verdict.start_s, verdict.end_s)
            for verdict in self.verdicts
            if verdict.true_cause is Cause.EYES_CLOSED
        ]

    @property
    def has_exhaustive_events(self) -> bool:
        """Whether time without an event is known to contain none. A review covers only the alerts."""
        return self.events is not None and not self.verdicts

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for path in find_data_files(self.path) or [self.path]:
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
        return digest.hexdigest()[:12]

    def create_analysis_options(self, settings: Settings) -> AnalysisOptions:
        return AnalysisOptions(settings, **self.inputs._asdict())

    def open_recording(self, options: AnalysisOptions, stack: ExitStack) -> Recording:
        recording = open_recording(self.path, options, stack)
        if recording.input_stream is None:
            raise DataError(f"{self.path} contains states but no images, so it cannot be replayed")
        return recording

    def read_frames(self, still_frame_count: int) -> Iterator[tuple[float, np.ndarray]]:
        """Yield (time in seconds, BGR image). A still image is repeated `still_frame_count` times."""
        if not self.is_still:
            with ExitStack() as stack:
                yield from self.open_recording(self.create_analysis_options(Settings()), stack).read_frames()
        elif (image := cv2.imread(str(self.path))) is None:
            raise DataError(f"{self.path} cannot be decoded as an image")
        else:
            yield from ((index * FRAME_PERIOD_S, image) for index in range(still_frame_count))

    def get_labels_at(self, times_s: np.ndarray) -> np.ndarray:
        labels = np.full(len(times_s), ANY_CLASS)
        for segment in self.segments:
            labels[(times_s >= segment.start_s) & (times_s < segment.end_s)] = segment.label
        return labels


@dataclass(frozen=True)
class Clip:
    """A part of a sample that has one label and lasts at most `MAX_CLIP_DURATION_S`."""

    sample: Sample
    segment: Segment


@dataclass(frozen=True)
class Dataset:
    """The labelled samples that were read from one directory or CSV file."""

    name: str
    root: Path
    samples: list[Sample]
    warnings: list[str] = field(default_factory=list)  # each skipped video or segment, with the reason
    yawn_profiles: list[np.ndarray] = field(default_factory=list)  # mouth opening, 0 to 1, at 30 fps

    def split_into_clips(self) -> list[Clip]:
        clips = []
        for sample in self.samples:
            for segment in sample.segments:
                duration_s = segment.end_s - segment.start_s
                if duration_s >= MIN_CLIP_DURATION_S:
                    boundaries_s = np.linspace(
                        segment.start_s, segment.end_s, math.ceil(duration_s / MAX_CLIP_DURATION_S) + 1
                    ).tolist()
                    clips += [
                        Clip(sample, Segment(start_s, end_s, segment.label))
                        for start_s, end_s in zip(boundaries_s, boundaries_s[1:], strict=False)
                    ]
        return clips

    def get_clip_name(self, clip: Clip) -> str:
        path = os.path.relpath(clip.sample.path, self.root)
        return f"{Path(path).as_posix()}@{clip.segment.start_s:.2f}"


def find_runs(values: np.ndarray) -> list[tuple[int, int]]:
    """Return the start index and the exclusive end index of each run of equal `values`."""
    boundaries = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return list(zip(boundaries, boundaries[1:], strict=False)) if len(values) else []


def fill_gaps(segments: list[Segment], duration_s: float, label: int) -> tuple[Segment, ...]:
    """Sort `segments`, and fill the gaps between 0 and `duration_s` with segments of `label`."""
    filled, previous_end_s = [], 0.0
    sentinel = Segment(duration_s, duration_s, label)
    for segment in [*sorted(segments, key=lambda segment: segment.start_s), sentinel]:
        filled += [Segment(previous_end_s, segment.start_s, label), segment]
        previous_end_s = segment.end_s
    return tuple(segment for segment in filled if segment.end_s > segment.start_s)
