"""Identify the recording that a result came from, and when it was made."""

import os
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import av

from litefat_ros.recordings.readers.paths import find_data_files
from litefat_ros.recordings.replay import AnalysisOptions
from litefat_ros.recordings.results.drive import DriveResult, RecordingSource, convert_summary
from litefat_ros.recordings.summary import RecordingSummary
from litefat_ros.visualization.time_format import MIN_WALL_CLOCK_TIME_S


def build_drive_result(
    summary: RecordingSummary, name: str, path: Path, options: AnalysisOptions
) -> DriveResult:
    """Without a recorder's clock, the date is a video's tag, or else the file's modification time."""
    files = find_data_files(path)
    source = RecordingSource(
        os.path.abspath(path),
        files[0].stat().st_size if files else 0,
        "" if summary.has_recorded_states else options.topic,  # `evaluate` must replay the camera
        options.speed_topic,
        options.stream_index,
        options.fps,
    )
    drive = replace(
        convert_summary(summary, name), source=source, clip_directory=str(options.clip_directory or "")
    )
    if drive.epoch_s is not None or not files:
        return drive
    if creation_time_s := _read_creation_time(files[0]):
        return replace(drive, epoch_s=creation_time_s)
    return replace(drive, epoch_s=files[-1].stat().st_mtime - summary.end_s, is_epoch_estimated=True)


def _read_creation_time(path: Path) -> float | None:
    with (
        suppress(av.FFmpegError, OSError, KeyError, ValueError),
        path.open("rb") as file,
        av.open(file, "r") as container,
    ):
        time_s = datetime.fromisoformat(
            container.metadata["creation_time"].replace("Z", "+00:00")
        ).timestamp()
        return time_s if time_s >= MIN_WALL_CLOCK_TIME_S else None
    return None
