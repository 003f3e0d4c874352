"""Groups of arguments that several commands declare."""

from argparse import ArgumentParser
from pathlib import Path

from litefat_ros.cli.argument_types import (
    parse_fps_argument,
    parse_non_negative_int,
    parse_positive_int,
    parse_time_argument,
)


def add_config_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="YAML", help="the node's parameter file")


def add_fps_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--fps",
        type=parse_fps_argument,
        help="the frame rate of a video without timestamps, such as bare H.264 or MJPEG",
    )


def add_recording_arguments(parser: ArgumentParser) -> None:
    add_fps_argument(parser)
    parser.add_argument("--topic", default="", help="the bag's camera or DriverState topic")
    parser.add_argument(
        "--stream", type=parse_non_negative_int, metavar="N", help="the index of the file's video stream"
    )
    parser.add_argument(
        "--start",
        type=parse_time_argument,
        default=0.0,
        metavar="TIME",
        help="the start time, in seconds or h:mm:ss",
    )


def add_dataset_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a CSV of labels, or a dataset directory")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--labels", type=Path, metavar="PATH", help="YawDD's label files, if they are not under DATA"
    )
    add_fps_argument(parser)


def add_training_arguments(
    parser: ArgumentParser, extra_presets: tuple[str, ...] = (), extra_splits: tuple[str, ...] = ()
) -> None:
    parser.add_argument("--preset", default="paper", choices=("paper", "shipped", *extra_presets))
    parser.add_argument(
        "--split",
        default="person",
        choices=("person", "clip", *extra_splits),
        help="the unit that is held out (default: person)",
    )
    parser.add_argument(
        "--folds", type=parse_positive_int, default=3, help="the number of folds, of which one is held out"
    )
    parser.add_argument(
        "--epochs", type=parse_positive_int, help="the maximum number of epochs (default: the preset's)"
    )
    parser.add_argument("--device", default="auto", choices=("auto", "cpu", "cuda"))
