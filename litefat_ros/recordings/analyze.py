"""Analyze one recording and write its output files."""

import threading
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from tqdm import tqdm

from litefat_ros.errors import CorruptRecordingError, OutputError, RecordingError
from litefat_ros.file_io import (
    check_outputs_are_not_inputs,
    convert_write_errors,
    sanitize_filename,
    write_atomically,
)
from litefat_ros.recordings.readers.paths import find_data_files
from litefat_ros.recordings.replay import AnalysisOptions, attach_images, open_recording
from litefat_ros.recordings.summary import RecordingSummary
from litefat_ros.recordings.writers.formats import WRITERS, OutputTarget, RecordWriter
from litefat_ros.recordings.writers.overlay_video import AlertClipWriter
from litefat_ros.visualization.time_format import format_duration

tqdm.set_lock(threading.RLock())  # its default lock starts a process, which delays the analysis


def analyze_recording(
    path: Path,
    output_paths: Sequence[Path],
    options: AnalysisOptions,
    name: str = "",
    show_progress: bool = False,
    parts: Sequence[Path] = (),
) -> RecordingSummary:
    """Write the results of the recording at `path` to `output_paths`, and return its summary.

    If `parts` are given, they are joined. If anything is missing or skipped,
    the results cover the readable part and `corruption_message` is set.
    """
    for output_path in output_paths:
        if output_path.suffix.lower() not in WRITERS:
            raise OutputError(f"cannot write {output_path}: its name must end in one of {', '.join(WRITERS)}")
    check_outputs_are_not_inputs(
        output_paths, [path, *(file for part in parts or [path] for file in find_data_files(part))]
    )
    name = name or path.resolve().name
    summary = RecordingSummary(sanitize_filename(name), options.include_faces, options.start_s)
    record_count = 0
    with ExitStack() as stack:
        recording = open_recording(path, options, stack, parts)
        records = recording.read_states(options, stack)
        summary.has_recorded_states = recording.timed_stream is None
        if summary.has_recorded_states and (
            options.clip_directory or any(each.suffix.lower() == ".mp4" for each in output_paths)
        ):
            if recording.state_camera_events is None:
                raise RecordingError(
                    f"{path} contains states but no images, or several cameras, so no overlay can be written"
                )
            records = attach_images(records, recording.state_camera_events, options.settings)
        writers = _open_writers(output_paths, summary, stack)
        if options.clip_directory:
            clip_writer = stack.enter_context(AlertClipWriter(options.clip_directory, name, summary))
            writers[options.clip_directory] = clip_writer.add_record
        total_s = round(min(recording.duration_s, options.end_s)) or None
        progress_bar = stack.enter_context(
            tqdm(total=total_s, unit="s", leave=False, delay=1, disable=None if show_progress else True)
        )
        try:
            for record_count, record in enumerate(records, 1):  # noqa: B007
                summary.add_record(record)
                for output_path, write_record in writers.items():
                    try:
                        write_record(record)
                    except OSError as error:
                        raise OutputError.from_os_error(output_path, error) from error
                progress_bar.update(int(record.time_s) - progress_bar.n)
        except CorruptRecordingError as error:
            if not record_count:
                raise
            summary.corruption_message = sanitize_filename(
                f"{error}; the results end at {format_duration(summary.end_s)}"
            )
        if not record_count:
            raise RecordingError(
                f"{path} has no frames or states between --start={options.start_s:g} s "
                f"and --end={options.end_s:g} s"
            )
        summary.finalize()
    return summary


def _open_writers(
    output_paths: Sequence[Path], summary: RecordingSummary, stack: ExitStack
) -> dict[Path, RecordWriter]:
    """Open a writer per path. No output file is replaced until every writer has closed successfully."""
    temporary_paths = {
        path: stack.enter_context(write_atomically(path)) for path in dict.fromkeys(output_paths)
    }
    writers = {}
    for path, temporary_path in temporary_paths.items():
        stack.enter_context(convert_write_errors(path))
        open_writer = WRITERS[path.suffix.lower()]
        writers[path] = stack.enter_context(open_writer(OutputTarget(temporary_path, path), summary))
    return writers
