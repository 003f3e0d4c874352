"""The result of one drive, as `NAME.summary.json` stores it."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from litefat_ros.file_io import sanitize_filename
from litefat_ros.policy.rules.registry import CAUSE_REGISTRY
from litefat_ros.recordings.events import RecordingEvent
from litefat_ros.recordings.summary import RecordingSummary
from litefat_ros.state import Alert
from litefat_ros.visualization.time_format import MIN_WALL_CLOCK_TIME_S

CAUSE_LABELS = [cause.labels[0] for cause in CAUSE_REGISTRY]  # in descending severity
LEVEL_LABELS = [level.label for level in reversed(Alert)]  # in descending severity
UNASSIGNED_DRIVER = "Unassigned"
CLIP_SUFFIX_PATTERN = re.compile(r"-(\d+)-(\d\d)-(\d\d\.\d)\.mp4")  # groups: the alert's h, min and s


@dataclass(frozen=True)
class StoredEvent:
    """An event with its context. Times are in seconds from the start of the recording."""

    event_type: str
    level: str
    start_s: float
    end_s: float
    alert_time_s: float | None = None
    detail: str = ""
    speed_mps: float | None = None
    latitude_deg: float | None = None
    longitude_deg: float | None = None
    clip_suffix: str = ""  # the clip's filename after the drive's name
    clip_start_s: float = 0.0

    @property
    def is_alert(self) -> bool:
        """False for a status such as `no_face`, which has no verdict."""
        return self.event_type in CAUSE_LABELS

    @property
    def time_s(self) -> float:
        return self.start_s if self.alert_time_s is None else self.alert_time_s

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def severity_key(self) -> tuple[int, int, float]:
        """The sort key of an alert, worst first: by level, then by cause, then by duration."""
        return LEVEL_LABELS.index(self.level), CAUSE_LABELS.index(self.event_type), -self.duration_s


@dataclass(frozen=True)
class RecordingSource:
    """The recording, and the options that selected its inputs."""

    path: str = ""  # absolute; empty in results of release 0.2.0
    size_bytes: int = 0  # of its first file; 0 if unknown
    topic: str = ""
    speed_topic: str = ""
    stream_index: int | None = None
    fps: float | None = None


@dataclass(frozen=True)
class DriveResult:
    """`name` is the recording's path below the analyzed directory, and need not be valid UTF-8."""

    name: str
    totals: dict[str, Any]
    events: list[StoredEvent]
    start_s: float = 0.0
    epoch_s: float | None = None  # the Unix time at the start of the recording
    is_epoch_estimated: bool = False  # from a file's modification time
    clip_directory: str = ""
    source: RecordingSource = field(default_factory=RecordingSource)

    @property
    def display_name(self) -> str:
        return sanitize_filename(self.name)

    @property
    def default_driver(self) -> str:
        """The first directory of `name`."""
        directory, separator, _ = self.display_name.partition("/")
        return directory if separator else UNASSIGNED_DRIVER

    @property
    def alerts(self) -> list[StoredEvent]:
        return [event for event in self.events if event.is_alert]

    def get_unix_time(self, time_s: float) -> float | None:
        return None if self.epoch_s is None else self.epoch_s + time_s

    def list_clip_directories(self, results_directory: Path) -> list[Path]:
        """Return `clip_directory`, and its locations after a move together with `results_directory`."""
        if not self.clip_directory:
            return []
        name = Path(self.clip_directory).name
        moved_directories = results_directory / name, results_directory.parent / name, results_directory
        return [Path(self.clip_directory), *moved_directories]

    def find_clip(self, event: StoredEvent, results_directory: Path) -> Path | None:
        """Results may come from someone else, so only a file with a clip's name is returned, and no link."""
        if CLIP_SUFFIX_PATTERN.fullmatch(event.clip_suffix):
            for directory in self.list_clip_directories(results_directory):
                path = directory.resolve() / f"{self.name}{event.clip_suffix}"
                if os.path.isfile(path) and path.resolve() == path:
                    return path
        return None


def convert_summary(summary: RecordingSummary, name: str = "") -> DriveResult:
    """Return the result of a finalized `summary`, without its source and its clip directory."""
    has_wall_clock = summary.epoch_s >= MIN_WALL_CLOCK_TIME_S
    return DriveResult(
        name or summary.name,
        summary.compute_totals(),
        [_convert_event(summary, event) for event in summary.events],
        summary.start_s,
        summary.epoch_s if has_wall_clock else None,
    )


def _convert_event(summary: RecordingSummary, event: RecordingEvent) -> StoredEvent:
    time_s = event.start_s if event.alert_time_s is None else event.alert_time_s
    clip = next((clip for clip in summary.clips if clip.start_s <= time_s <= clip.end_s), None)
    speed_mps, latitude_deg, longitude_deg = summary.signal_log.get_context(time_s)
    return StoredEvent(
        event.event_type,
        event.alert.label,
        round(event.start_s, 3),
        round(event.end_s, 3),
        None if event.alert_time_s is None else round(event.alert_time_s, 3),
        event.detail,
        speed_mps,
        latitude_deg,
        longitude_deg,
        "-" + "-".join(clip.path.name.split("-")[-3:]) if clip else "",
        round(clip.start_s, 3) if clip else 0.0,
    )
