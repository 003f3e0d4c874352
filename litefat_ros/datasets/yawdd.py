"""Reader for YawDD in its distributed layout, labelled by per-frame yawn levels or segment lists."""

from pathlib import Path

import numpy as np

from litefat_ros.datasets.csv_table import MAX_FILE_BYTES, read_rows
from litefat_ros.datasets.dataset import (
    NORMAL,
    NOT_YAWNING,
    TALKING,
    YAWDD_NAME_PATTERN,
    YAWNING,
    Dataset,
    Sample,
    Segment,
    fill_gaps,
    find_runs,
)
from litefat_ros.errors import DataError
from litefat_ros.file_io import read_text
from litefat_ros.recordings.readers.video import get_video_duration

FRAME_RATE = 29.97
MAX_YAWN_LEVEL = 5
_LABEL_BY_CLASS_INDEX = {0: NORMAL, 1: TALKING, 2: YAWNING}
# The label between yawns, by the action in the file name. The names of dashboard videos have no action.
_GAP_LABEL_BY_ACTION = {"normal": NORMAL, "talking": TALKING, "yawning": NORMAL}

RawSegments = list[tuple[float, float, int]]  # start_s, end_s (negative for the video's end), label


def read_levels(path: Path) -> np.ndarray:
    levels = []
    for line_number, row in read_rows(path, ("yawn",)):
        if row["yawn"] not in tuple("012345"):
            raise DataError(
                f"{path}, row {line_number}: yawn is {row['yawn']!r}; "
                f"expected a level from 0 to {MAX_YAWN_LEVEL}"
            )
        levels.append(int(row["yawn"]))
    return np.array(levels)


def read_segments(path: Path) -> dict[str, RawSegments]:
    segments = {}
    for line_number, line in enumerate(read_text(path, MAX_FILE_BYTES, DataError).splitlines(), 1):
        if tokens := line.split():
            try:
                segments[_get_video_key(tokens[0])] = [
                    (start_s, end_s, _LABEL_BY_CLASS_INDEX[int(class_index)])
                    for start_s, end_s, class_index in np.array(tokens[1:], float).reshape(-1, 3).tolist()
                ]
            except (ValueError, KeyError) as error:
                raise DataError(
                    f"{path}, row {line_number}: a video's name must be followed by "
                    "`start end class`, with a class of 0, 1 or 2"
                ) from error
    return segments


def _get_video_key(file_name: str) -> str:
    return file_name.partition(".")[0].strip().lower()


def read_yawdd(root: Path, labels_path: Path | None) -> Dataset:
    """Read the videos in `root` with the label files in `labels_path`, which defaults to `root`.

    Per-frame levels (.csv) take precedence over segment lists (.lst).
    """
    labels_path = labels_path or root
    if not labels_path.exists():
        raise DataError(f"{labels_path} does not exist")
    label_files = sorted(labels_path.rglob("*")) if labels_path.is_dir() else [labels_path]
    level_files = {_get_video_key(path.name): path for path in label_files if path.suffix == ".csv"}
    raw_segments = {
        key: video_segments
        for path in label_files
        if path.suffix == ".lst"
        for key, video_segments in read_segments(path).items()
    }
    samples: list[Sample] = []
    warnings: list[str] = []
    for path in sorted(root.rglob("*")):
        if not (match := YAWDD_NAME_PATTERN.fullmatch(path.name)):
            continue
        person_number, sex, action = match[1], match[2].lower(), (match[3] or "").lower()
        key, gap_label = _get_video_key(path.name), _GAP_LABEL_BY_ACTION.get(action, NOT_YAWNING)
        duration_s = get_video_duration(path)
        if key in level_files:
            is_yawning = read_levels(level_files[key]) > 0
            segments = fill_gaps(
                [
                    Segment(start / FRAME_RATE, min(end / FRAME_RATE, duration_s), YAWNING)
                    for start, end in find_runs(is_yawning)
                    if is_yawning[start] and start / FRAME_RATE < duration_s
                ],
                duration_s,
                gap_label,
            )
        elif key in raw_segments:
            segments = _build_segments(
                raw_segments[key], duration_s, path.name, warnings, is_dashboard_video=not action
            )
        elif action in ("normal", "talking"):
            segments = (Segment(0.0, duration_s, gap_label),)
        else:
            warnings.append(f"{path.name}: skipped, because no label file gives its yawn times")
            continue
        samples.append(Sample(path, f"{'mirror' if action else 'dash'}-{sex}-{person_number}", segments))
    if not any(segment.label == YAWNING for sample in samples for segment in sample.segments) and warnings:
        raise DataError(f"no label file in {labels_path} labels a yawn in these videos: pass --labels")
    if not samples:
        raise DataError(
            f"{root} contains no video with a YawDD file name, such as "
            "1-MaleNoGlasses-Yawning.avi; list other videos in a CSV file"
        )
    return Dataset("YawDD", root, samples, warnings)


def _build_segments(
    raw_segments: RawSegments,
    duration_s: float,
    file_name: str,
    warnings: list[str],
    is_dashboard_video: bool,
) -> tuple[Segment, ...]:
    segments = [
        Segment(start_s, duration_s if end_s < 0 else min(end_s, duration_s), label)
        for start_s, end_s, label in raw_segments
    ]
    valid_segments = []
    for index, segment in enumerate(segments):
        if segment.start_s >= segment.end_s:
            warnings.append(
                f"{file_name}: dropped the segment from {segment.start_s:g} s, "
                "which is empty or outside the video"
            )
        elif any(
            segment.start_s < other.end_s and other.start_s < segment.end_s
            for other in segments[:index] + segments[index + 1 :]
        ):
            warnings.append(
                f"{file_name}: dropped the segment from {segment.start_s:g} to {segment.end_s:g} s, "
                "which overlaps another segment"
            )
        else:
            valid_segments.append(segment)
    if not is_dashboard_video:
        return tuple(valid_segments)
    # The lists of dashboard videos contain only yawns, with a resolution of 1 s, so only the time
    # that is more than 1 s from every yawn is labelled `NOT_YAWNING`.
    padded_yawns = [Segment(segment.start_s - 1, segment.end_s + 1, YAWNING) for segment in segments]
    gaps = [
        segment
        for segment in fill_gaps(padded_yawns, duration_s, NOT_YAWNING)
        if segment.label == NOT_YAWNING
    ]
    return tuple(sorted(valid_segments + gaps, key=lambda segment: segment.start_s))
