"""`litefat check`: test whether a camera meets the monitor's requirements, and suggest settings."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from litefat_ros.cli.shared_arguments import add_config_argument, add_recording_arguments
from litefat_ros.errors import OutputError, RecordingError
from litefat_ros.file_io import check_outputs_are_not_inputs, write_atomically
from litefat_ros.recordings.readers.read_errors import ReadErrorLog

if TYPE_CHECKING:
    from litefat_ros.camera_check.checks import CheckResult
    from litefat_ros.recordings.readers.input_streams import InputStream
    from litefat_ros.recordings.replay import AnalysisOptions

SUMMARY = "check whether a camera meets the monitor's requirements"
IMAGE_SUFFIXES = ".png", ".jpg", ".jpeg"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "input", metavar="INPUT", help="a video, a bag, a webcam's index, /dev/videoN, or a live /topic"
    )
    parser.add_argument(
        "--picture", type=Path, metavar="FILE", help="save an annotated frame, as .png or .jpg"
    )
    add_recording_arguments(parser)
    add_config_argument(parser)


def run_command(arguments: Namespace) -> int:
    import cv2

    from litefat_ros.camera_check.runner import run_camera_check
    from litefat_ros.recordings.replay import AnalysisOptions
    from litefat_ros.settings.file import load_command_settings
    from litefat_ros.visualization.overlay import draw_overlay

    image_path: Path | None = arguments.picture
    if image_path:
        check_outputs_are_not_inputs([image_path], [Path(arguments.input)])
        if image_path.suffix.lower() not in IMAGE_SUFFIXES:
            raise OutputError(f"cannot write {image_path}: its name must end in .png or .jpg")
    settings = load_command_settings(arguments.config)
    options = AnalysisOptions(
        settings, arguments.topic, stream_index=arguments.stream, start_s=arguments.start, fps=arguments.fps
    )
    with ExitStack() as stack:
        input_stream, read_errors = _open_input_stream(arguments.input, options, stack)
        report = run_camera_check(input_stream, settings)
    has_failure = any(result.is_failure for result in report.results)
    print(*map(_format_result, report.results), sep="\n")
    print("\nThe camera failed the check." if has_failure else "\nThe camera passed the check.")
    if report.suggested_settings:
        print(_format_parameter_file(report.suggested_settings))
    if image_path:
        with write_atomically(image_path) as temporary_path:
            image = draw_overlay(report.example_frame)
            temporary_path.write_bytes(cv2.imencode(image_path.suffix, image)[1].tobytes())
    read_errors.raise_errors()
    return 1 if has_failure else 0


def _open_input_stream(
    source: str, options: AnalysisOptions, stack: ExitStack
) -> tuple[InputStream, ReadErrorLog]:
    from litefat_ros.recordings.readers.input_streams import is_webcam, read_webcam_stream
    from litefat_ros.recordings.replay import open_recording

    path = Path(source)
    if is_webcam(source):
        return read_webcam_stream(source), ReadErrorLog()
    if path.is_absolute() and not path.suffix and not path.exists():
        try:
            from litefat_ros.ros.live_stream import open_live_stream
        except ModuleNotFoundError as error:
            raise RecordingError(
                f"{path} does not exist; to check a live topic, source ROS 2 first"
            ) from error
        return stack.enter_context(open_live_stream(source)), ReadErrorLog()
    recording = open_recording(path, options, stack)
    if (input_stream := recording.input_stream) is None:
        raise RecordingError(f"{path} contains states but no images")
    return input_stream, recording.read_errors


def _format_result(result: CheckResult) -> str:
    status = "FAIL" if result.is_failure else "note" if result.remediation else "pass"
    remediation = f" - {result.remediation}" if result.remediation else ""
    return f"{status}  {result.subject:12} {result.measured_text}{remediation}"


def _format_parameter_file(suggested_settings: dict[str, Any]) -> str:
    return "\n".join(
        [
            "\n# For a parameter file. Keep the forward angles only if the driver was facing the road,",
            "# and is the only one who drives: without them, the monitor learns each driver's.",
            "/**/driver_monitor:",
            "  ros__parameters:",
            *(f"    {name}: {value}" for name, value in suggested_settings.items()),
        ]
    )
