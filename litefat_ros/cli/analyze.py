"""`litefat analyze`: run the monitor on one recording, or on a batch of them."""

import math
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from litefat_ros.cli.argument_types import parse_time_argument
from litefat_ros.cli.shared_arguments import add_config_argument, add_recording_arguments
from litefat_ros.errors import CorruptRecordingError, OutputError, RecordingError

if TYPE_CHECKING:
    from litefat_ros.recordings.replay import AnalysisOptions

SUMMARY = "run the monitor on videos and bags"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        type=Path,
        metavar="INPUT",
        help="a video, a bag, an .m3u playlist of one drive's files, or a directory of them",
    )
    parser.add_argument(
        "--out",
        action="append",
        default=[],
        type=Path,
        metavar="PATH",
        help="a .jsonl, .csv, .mcap, .mp4 or .html file (repeatable); for multiple recordings, one directory",
    )
    parser.add_argument(
        "--format",
        action="append",
        default=[],
        dest="formats",
        type=str.lower,
        choices=("jsonl", "csv", "mcap", "mp4", "html"),
        help="an output format for multiple recordings (repeatable; default: jsonl and html)",
    )
    parser.add_argument(
        "--end",
        type=parse_time_argument,
        default=math.inf,
        metavar="TIME",
        help="the end time, in seconds or h:mm:ss",
    )
    parser.add_argument(
        "--join", action="store_true", help="the inputs are consecutive videos or bags of one drive"
    )
    parser.add_argument(
        "--clips", type=Path, metavar="DIR", help="save an overlay video of each audible alert"
    )
    parser.add_argument("--events", type=Path, metavar="FILE", help="write the events as CSV")
    parser.add_argument("--speed-topic", default="", help="the bag's topic with the vehicle's speed")
    parser.add_argument("--model", metavar="FILE", help="a file from `litefat export`")
    parser.add_argument("--faces", action="store_true", help="include an image of each event in the report")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="the scheduler of an existing Dask cluster")
    add_recording_arguments(parser)
    add_config_argument(parser)


def run_command(arguments: Namespace) -> int:
    from litefat_ros.file_io import check_outputs_are_not_inputs
    from litefat_ros.recordings.analyze import analyze_recording
    from litefat_ros.recordings.readers.paths import (
        expand_parts,
        find_data_files,
        is_bag_directory,
        is_playlist,
    )
    from litefat_ros.recordings.replay import AnalysisOptions
    from litefat_ros.recordings.results.source import build_drive_result
    from litefat_ros.recordings.writers.event_table import write_events
    from litefat_ros.settings.file import load_command_settings

    if arguments.start >= arguments.end:
        raise RecordingError(f"--start={arguments.start:g} s must be before --end={arguments.end:g} s")
    if arguments.events and arguments.events.resolve() in [path.resolve() for path in arguments.out]:
        raise OutputError(f"--events and --out both name {arguments.events}")
    options = AnalysisOptions(
        settings=load_command_settings(arguments.config, arguments.model),
        topic=arguments.topic,
        speed_topic=arguments.speed_topic,
        stream_index=arguments.stream,
        fps=arguments.fps,
        start_s=arguments.start,
        end_s=arguments.end,
        include_faces=arguments.faces,
        clip_directory=arguments.clips and arguments.clips.absolute(),
    )
    input_path, *other_inputs = arguments.inputs
    output_directories = [
        path.resolve() for path in (*arguments.out, arguments.clips) if path and path.is_dir()
    ]
    parts = expand_parts(arguments.inputs, output_directories) if arguments.join else []
    has_output_directory = any(not path.suffix for path in arguments.out)
    is_batch_input = other_inputs or (input_path.is_dir() and not is_bag_directory(input_path))
    if (
        (is_batch_input and not parts)
        or (has_output_directory and (parts or input_path.is_dir() or is_playlist(input_path)))
        or arguments.scheduler
        or arguments.formats
    ):
        return _run_batch(arguments, options, parts)
    if arguments.events:
        input_files = [file for part in parts or [input_path] for file in (part, *find_data_files(part))]
        check_outputs_are_not_inputs([arguments.events], input_files)
    summary = analyze_recording(input_path, arguments.out, options, show_progress=True, parts=parts)
    if arguments.events:
        write_events(
            arguments.events, [build_drive_result(summary, summary.name, (parts or [input_path])[0], options)]
        )
    if not arguments.out:
        print(summary.format_text())
    if summary.corruption_message:
        raise CorruptRecordingError(summary.corruption_message)
    return 0


def _run_batch(arguments: Namespace, options: "AnalysisOptions", parts: list[Path]) -> int:
    from litefat_ros.recordings.batch import analyze_batch  # needs the `fleet` extra
    from litefat_ros.recordings.readers.paths import PLAYLIST_SUFFIX, write_playlist
    from litefat_ros.recordings.summary import format_totals
    from litefat_ros.recordings.writers.formats import WRITERS

    output_directory, *other_outputs = arguments.out or [None]
    if other_outputs or (
        output_directory and output_directory.suffix.lower() in WRITERS and not output_directory.is_dir()
    ):
        raise OutputError("for multiple recordings, --out takes one directory, and --format the file formats")
    if arguments.events and not output_directory:
        raise OutputError("for multiple recordings, --events needs --out with a directory")
    input_paths = arguments.inputs
    if parts:  # the playlist is the drive's path in its results, so that labels can name it
        if not output_directory:
            raise OutputError("--join with --format or --scheduler needs --out with a directory")
        input_paths = [output_directory / f"{arguments.inputs[0].resolve().name}{PLAYLIST_SUFFIX}"]
        write_playlist(input_paths[0], parts)
    formats = arguments.formats or ("jsonl", "html")
    drives, skipped_files = analyze_batch(
        input_paths, output_directory, formats, options, arguments.scheduler, arguments.events
    )
    for totals in drives:
        if "duration_s" in totals:
            print(format_totals(totals))
        if totals["problem"]:
            print(f"litefat: {totals['problem']}", file=sys.stderr)
    sys.stderr.writelines(
        f"litefat: {name} is skipped: it is neither a video nor a bag\n" for name in skipped_files
    )
    return 1 if any(totals["problem"] for totals in drives) else 0
