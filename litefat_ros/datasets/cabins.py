"""Reader for a video directory with videos.csv, events.csv and optional per-frame labels in eyes.csv."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from litefat_ros.datasets.csv_table import (
    Row,
    RowErrorCollector,
    normalize_name,
    parse_boolean,
    parse_choice,
    parse_interval,
    parse_seconds,
    read_rows,
    resolve_path,
)
from litefat_ros.datasets.dataset import EVENT_CAUSES, EYE_LABELS, Dataset, EyeFrame, LabeledEvent, Sample
from litefat_ros.errors import DataError
from litefat_ros.state import Cause

T = TypeVar("T")

# A yawn occluded by a hand is uncertain: it counts as neither a miss nor a false positive.
_OCCLUDED_YAWN_LABEL = "yawn_covered"
_CAUSE_BY_LABEL: dict[str, Cause | None] = {
    **EVENT_CAUSES,
    _OCCLUDED_YAWN_LABEL: Cause.YAWNING,
    "glance_down": Cause.LOOKING_AWAY,
    **dict.fromkeys(("talk", "talking", "blink")),  # valid labels that have no alert cause
}


def is_cabin_dataset(directory: Path) -> bool:
    return all((directory / name).is_file() for name in ("videos.csv", "events.csv"))


def read_cabins(root: Path) -> Dataset:
    root, errors = root.resolve(), RowErrorCollector()
    videos: dict[Path, tuple[str, bool]] = {}
    for line_number, row in read_rows(root / "videos.csv", ("path", "person")):
        with errors.collect_errors(root / "videos.csv", line_number):
            if not resolve_path(row, root).is_file():
                raise DataError(f"{row['path']} does not exist")
            videos[resolve_path(row, root)] = row["person"], parse_boolean(row, "events_labelled")

    def read_rows_by_video(
        csv_path: Path, columns: Sequence[str], parse_row: Callable[[Row], T]
    ) -> dict[Path, list[T]]:
        parsed_rows: dict[Path, list[T]] = {path: [] for path in videos}
        for line_number, row in read_rows(csv_path, ("path", *columns)) if csv_path.exists() else ():
            with errors.collect_errors(csv_path, line_number):
                if resolve_path(row, root) not in videos:
                    raise DataError(f"{row['path']} is not listed in videos.csv")
                parsed_rows[resolve_path(row, root)].append(parse_row(row))
        return parsed_rows

    events = read_rows_by_video(root / "events.csv", ("label", "start", "end"), _parse_event)
    eye_frames = read_rows_by_video(root / "eyes.csv", ("time", "label"), _parse_eye_frame)
    errors.raise_errors()
    samples = [
        Sample(
            path,
            person,
            segments=(),
            events=tuple(filter(None, events[path])) if has_event_labels else None,
            eye_frames=tuple(eye_frames[path]),
        )
        for path, (person, has_event_labels) in videos.items()
    ]
    return Dataset(root.name, root, samples)


def _parse_event(row: Row) -> LabeledEvent | None:
    cause = parse_choice(row, "label", _CAUSE_BY_LABEL)
    is_certain = parse_boolean(row, "sure") and normalize_name(row["label"]) != _OCCLUDED_YAWN_LABEL
    return LabeledEvent(cause, *parse_interval(row), is_certain) if cause else None


def _parse_eye_frame(row: Row) -> EyeFrame:
    return EyeFrame(
        parse_seconds(row, "time"), parse_choice(row, "label", {label: label for label in EYE_LABELS})
    )
