"""Reader for user-supplied recordings that are labelled in one CSV file."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from unicodedata import normalize

from litefat_ros.camera.frame_rate import parse_fps
from litefat_ros.datasets.csv_table import (
    Row,
    RowErrorCollector,
    parse_boolean,
    parse_choice,
    parse_interval,
    read_rows,
    resolve_path,
    unescape_formula,
)
from litefat_ros.datasets.dataset import (
    EVENT_CAUSES,
    LABELS,
    YAWNING,
    Dataset,
    InputSelection,
    LabeledEvent,
    Sample,
    Segment,
)
from litefat_ros.datasets.verdicts import Verdict, parse_verdict
from litefat_ros.errors import DataError
from litefat_ros.recordings.readers.paths import is_single_video
from litefat_ros.recordings.readers.video import get_video_duration

REQUIRED_COLUMNS = "path", "person", "start", "end", "label"
END_TOLERANCE_S = 0.1  # accepts an end time that was rounded up past the video's duration
# Maps a label's name to (activity label, alert cause). Either is None if it does not apply.
_LABEL_CHOICES = {
    name: (YAWNING if name == "yawn" else LABELS.get(name), EVENT_CAUSES.get(name))
    for name in (*LABELS, *EVENT_CAUSES)
}


@dataclass
class _VideoLabels:
    """Accumulates the CSV rows of one recording."""

    person: str
    inputs: InputSelection
    duration_s: float  # infinite for a bag or a playlist, which is not opened until it is replayed
    verdicts: list[Verdict] = field(default_factory=list)
    has_label_rows: bool = False
    segments_by_line: dict[int, Segment] = field(default_factory=dict)
    events: list[LabeledEvent] = field(default_factory=list)

    def add_row(self, line_number: int, row: Row, person: str) -> None:
        if person != self.person:
            raise DataError(f"person is {person!r}, but {self.person!r} in an earlier row for {row['path']}")
        if _parse_inputs(row) not in (self.inputs, InputSelection()):
            raise DataError(f"topic, speed_topic, stream or fps differs from the first row for {row['path']}")
        if row["verdict"]:
            self.verdicts.append(parse_verdict(row))
            return
        (label, cause), (start_s, end_s) = parse_choice(row, "label", _LABEL_CHOICES), parse_interval(row)
        self.has_label_rows = True
        if end_s > self.duration_s + END_TOLERANCE_S:
            raise DataError(
                f"the interval {start_s:g} to {end_s:g} s is outside {row['path']}, "
                f"whose duration is {self.duration_s:.2f} s"
            )
        is_certain = parse_boolean(row, "sure")
        if label and is_certain:
            self.segments_by_line[line_number] = Segment(start_s, end_s, label)
        if cause:
            self.events.append(LabeledEvent(cause, start_s, end_s, is_certain))

    def get_sorted_segments(self) -> list[tuple[int, Segment]]:
        """Return (line number, segment) pairs in order of start time."""
        return sorted(self.segments_by_line.items(), key=lambda item: item[1].start_s)


def _parse_inputs(row: Row) -> InputSelection:
    stream = row["stream"].removesuffix(".0")  # pandas writes an integer column with gaps as floats
    if stream and not stream.isdecimal():
        raise DataError(f"stream is {row['stream']!r}; expected the index of a video stream, such as 0")
    fps = parse_fps(row["fps"]) if row["fps"] else None
    return InputSelection(row["topic"], row["speed_topic"], int(stream) if stream else None, fps)


def read_label_csv(csv_path: Path, default_fps: float | None = None) -> Dataset:
    """`default_fps` is the frame rate of the videos without timestamps whose `fps` column is empty."""
    videos: dict[Path, _VideoLabels] = {}
    people: dict[str, str] = {}
    errors = RowErrorCollector()
    for line_number, row in read_rows(csv_path, REQUIRED_COLUMNS):
        with errors.collect_errors(csv_path, line_number):
            if empty_columns := [column for column in REQUIRED_COLUMNS if not row[column]]:
                raise DataError(f"{empty_columns[0]} is empty")
            # Normalize the name, or "Ann" and "ann" could be in both the training set and the test set.
            name = unescape_formula(row["person"])
            person = people.setdefault(" ".join(normalize("NFKC", name).casefold().split()), name)
            path = resolve_path(row, csv_path.parent)
            if path not in videos:
                inputs = _parse_inputs(row)
                duration_s = (
                    get_video_duration(path, inputs.stream_index, inputs.fps or default_fps)
                    if is_single_video(path)
                    else math.inf
                )
                videos[path] = _VideoLabels(person, inputs, duration_s)
            videos[path].add_row(line_number, row, person)
    for path, video in videos.items():
        for (previous_line_number, previous), (line_number, segment) in pairwise(video.get_sorted_segments()):
            with errors.collect_errors(csv_path, line_number):
                if segment.start_s < previous.end_s:
                    raise DataError(f"the interval overlaps row {previous_line_number} in {path.name}")
    errors.raise_errors()
    if not videos:
        raise DataError(f"{csv_path} has no data rows")
    samples = [
        Sample(
            path,
            video.person,
            tuple(segment for _, segment in video.get_sorted_segments()),
            events=tuple(video.events) if video.has_label_rows else None,
            verdicts=tuple(video.verdicts),
            inputs=video.inputs._replace(fps=video.inputs.fps or default_fps),
        )
        for path, video in videos.items()
    ]
    return Dataset(csv_path.name, csv_path.parent.resolve(), samples)
