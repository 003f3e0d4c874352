"""Converts the parameter syntax that `--config` accepts, and rcl rejects, before rcl parses the arguments."""

import json
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from litefat_ros.settings.declarations import SETTING_FIELDS, is_ros_parameter
from litefat_ros.settings.file import PARAMETERS_KEY, ParameterFile

_FILE_FLAG, _VALUE_FLAGS = "--params-file", ("-p", "--param")
_MAX_NAME_DEPTH = 3  # as in qos_overrides.TOPIC.publisher.POLICY


def convert_arguments(arguments: Sequence[str], stack: ExitStack) -> tuple[list[str], list[ParameterFile]]:
    """Return the arguments for `rclpy.init`, valid until `stack` closes, and the files that they name."""
    converted, files = list(arguments[:1]), []
    for flag, argument in pairwise(arguments):
        if flag == _FILE_FLAG:
            files.append(ParameterFile.read(Path(argument)))
            # The copy has no name, so a killed process leaves no file.
            copy = stack.enter_context(tempfile.TemporaryFile("w", encoding="utf-8"))  # noqa: SIM115
            yaml.safe_dump(_to_rcl_document(files[-1]), copy, sort_keys=False)
            copy.flush()
            argument = f"/proc/self/fd/{copy.fileno()}"
        elif flag in _VALUE_FLAGS:
            argument = _quote_value(argument)
        converted.append(argument)
    return converted, files


def _to_rcl_document(file: ParameterFile) -> dict[str, Any]:
    document: dict[str, Any] = {}
    for pattern, section in file.sections:
        if values := dict(_flatten_values(section)):
            # rcl applies sections in the order of their first appearance, and stores `-p` under `/**`.
            # An equivalent pattern keeps a later `-p` from being merged into this earlier section.
            key = "/**/*" if pattern == "/**" else pattern
            document.setdefault(key, {PARAMETERS_KEY: {}})[PARAMETERS_KEY].update(values)
    return document


def _flatten_values(values: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the settings and built-in parameters. A list becomes a string: rcl rejects `[0.5, 0]`."""
    for key, value in values.items():
        name = f"{prefix}{key}" if prefix or is_ros_parameter(str(key)) else str(key).lower()
        if is_ros_parameter(name) and isinstance(value, dict) and name.count(".") < _MAX_NAME_DEPTH:
            yield from _flatten_values(value, f"{name}.")
        elif is_ros_parameter(name) or name in SETTING_FIELDS:
            yield name, value if isinstance(value, int | float | str) else str(value)


def _quote_value(assignment: str) -> str:
    """Quote the value of a string or list setting, which may be empty, numeric or of mixed types."""
    match = re.fullmatch(r"((?:\w+:)?(\w+):=)(?![\"'])(.*)", assignment)
    if match and match[2] in SETTING_FIELDS and isinstance(SETTING_FIELDS[match[2]].default, str | tuple):
        return match[1] + json.dumps(match[3], ensure_ascii=False)
    return assignment
