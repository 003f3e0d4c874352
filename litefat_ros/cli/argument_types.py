"""Converters for the `type` parameter of `add_argument`."""

from argparse import ArgumentTypeError

from litefat_ros.camera.frame_rate import parse_fps
from litefat_ros.errors import SettingsError
from litefat_ros.visualization.time_format import parse_time


def parse_positive_int(text: str) -> int:
    return _parse_int(text, minimum=1)


def parse_non_negative_int(text: str) -> int:
    return _parse_int(text, minimum=0)


def parse_time_argument(text: str) -> float:
    if (time_s := parse_time(text)) is None:
        raise ArgumentTypeError(f"{text!r} is not a time, such as 12.5 or 1:02:30")
    return time_s


def parse_fps_argument(text: str) -> float:
    try:
        return parse_fps(text)
    except SettingsError as error:
        raise ArgumentTypeError(str(error)) from error


def _parse_int(text: str, minimum: int) -> int:
    if not text.isdecimal() or int(text) < minimum:
        raise ArgumentTypeError(f"{text!r} is not an integer of at least {minimum}")
    return int(text)
