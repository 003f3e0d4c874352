"""Parses parameter files and command-line values, for both the node and `--config`."""

import difflib
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from litefat_ros.errors import SettingsError
from litefat_ros.file_io import read_text
from litefat_ros.settings.declarations import SETTING_FIELDS, Settings, is_ros_parameter, split_settings

MAX_FILE_BYTES = 1 << 20
MAX_SECTIONS = 1000
NODE_NAME = "driver_monitor"
MIN_TYPO_SIMILARITY = 0.8
MIN_TYPO_LENGTH = 7  # shorter names, such as `mode`, are often similar by coincidence
PARAMETERS_KEY = "ros__parameters"


class _ParameterLoader(yaml.SafeLoader):
    """Also reads the tuples that launch_ros writes for a list in a launch file."""


yaml.add_constructor("tag:yaml.org,2002:python/tuple", yaml.SafeLoader.construct_yaml_seq, _ParameterLoader)


class ParameterFile(NamedTuple):
    """The sections of a file: each node name pattern with its values, from general to specific."""

    path: Path
    sections: list[tuple[str, dict[Any, Any]]]
    is_shared: bool  # False for flat `name: value` lines, which cannot belong to another node

    @classmethod
    def read(cls, path: Path) -> "ParameterFile":
        text = read_text(path, MAX_FILE_BYTES, SettingsError)
        with _prefix_errors(path):
            document = yaml.load(text, _ParameterLoader) or {}
            if not isinstance(document, dict):
                raise SettingsError(
                    f"the file must contain `name: value` lines, alone or under {PARAMETERS_KEY}"
                )
            sections = list(_iterate_sections(document))
            if not sections:
                return cls(path, [("/**", document)], is_shared=False)
            if misplaced := [key for key, value in document.items() if not isinstance(value, dict | None)]:
                raise SettingsError(f"{misplaced[0]} is outside {PARAMETERS_KEY}: indent it")
        sections.sort(key=lambda section: (not section[0].endswith("*"), "*" not in section[0]))
        return cls(path, sections, is_shared=True)


@dataclass
class ParameterOverrides:
    """The parameter values that a user supplied for this node. A later value overrides an earlier one."""

    values: dict[str, Any] = field(default_factory=dict)  # settings and built-in ROS parameters
    warnings: list[str] = field(default_factory=list)

    def add_values(self, values: Mapping[Any, Any], is_shared: bool = True) -> None:
        """Add `values`. If `is_shared` with other nodes, an unknown name is an error only if misspelt."""
        unknown_names = []
        for key, value in values.items():
            name = str(key).lower()
            if name in SETTING_FIELDS or is_ros_parameter(name):
                self.values[name] = parse_value(name, value)
            elif not is_shared or _is_misspelt(name):
                Settings(**{name: value})  # raises `SettingsError` with the closest setting name
            else:
                unknown_names.append(str(key))
        if unknown_names:
            self.warnings.append(f"these are not settings, and have no effect: {', '.join(unknown_names)}")

    def add_file(self, file: ParameterFile, node_name: str | None) -> None:
        """Add the file's values for the fully qualified `node_name`; None matches in any namespace."""
        matching = [(name, values) for name, values in file.sections if matches_node_name(name, node_name)]
        if not matching:
            self.warnings.append(
                f"{file.path} has no section for {node_name or NODE_NAME}, "
                f"only for {', '.join(dict(file.sections))}"
            )
        with _prefix_errors(file.path):
            if len({name for name, _ in matching if "*" not in name}) > 1:
                raise SettingsError(
                    f"the file must have one section for {NODE_NAME}, but has {', '.join(dict(matching))}"
                )
            for _, values in matching:
                self.add_values(values, file.is_shared)


def parse_value(name: str, value: Any) -> Any:
    """Parse a string as a number or a list, because ROS tools pass `nan` and `[0.5, 0, 1, 1]` as strings."""
    if not isinstance(value, str) or name not in SETTING_FIELDS:
        return value
    with suppress(ValueError):
        if isinstance(SETTING_FIELDS[name].default, tuple):
            return [float(part) for part in value.strip("[] ").split(",")]
        if SETTING_FIELDS[name].type in (float, int):
            return float(value.lower().replace(".nan", "nan"))
    return value


def matches_node_name(pattern: str, node_name: str | None) -> bool:
    """Return whether the section name `pattern`, which may contain ROS wildcards, matches `node_name`."""
    if node_name is None:
        return pattern.rpartition("/")[2] in (NODE_NAME, "*", "**")
    parts = (
        {"*": "/[^/]+", "**": "(/[^/]+)*"}.get(part, f"/{re.escape(part)}") for part in pattern[1:].split("/")
    )
    return bool(re.fullmatch("".join(parts), node_name))


def load_settings(path: Path) -> Settings:
    """Load the settings file of a command, and print its warnings to stderr."""
    overrides = ParameterOverrides()
    overrides.add_file(ParameterFile.read(path), None)
    sys.stderr.writelines(f"litefat: {warning}\n" for warning in overrides.warnings)
    with _prefix_errors(path):
        return split_settings(overrides.values)[0]


def load_command_settings(config: Path | None, model: str | None = None) -> Settings:
    """Return the settings that `--config` and `--model` specify."""
    settings = load_settings(config) if config else Settings()
    return replace(settings, model=model or settings.model)


def _is_misspelt(name: str) -> bool:
    return len(name) >= MIN_TYPO_LENGTH and bool(
        difflib.get_close_matches(name, SETTING_FIELDS, cutoff=MIN_TYPO_SIMILARITY)
    )


@contextmanager
def _prefix_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (yaml.YAMLError, SettingsError) as error:
        raise SettingsError(f"{path}: {' '.join(str(error).split())}") from error


def _iterate_sections(document: dict) -> Iterator[tuple[str, dict]]:
    """Yield each node name pattern with its values. Namespaces may be nested keys."""
    sections = [("", document)]
    for name, section in sections:
        for key, value in section.items():
            if str(key).lower() == PARAMETERS_KEY:
                if not isinstance(value or {}, dict):
                    raise SettingsError(f"{PARAMETERS_KEY} of {name} must contain `name: value` lines")
                yield re.sub(f"(?i)/{NODE_NAME}$", f"/{NODE_NAME}", name) or "/**", value or {}
            elif isinstance(value, dict):
                sections.append((f"{name}/{str(key).strip('/')}", value))
        if len(sections) > MAX_SECTIONS:
            raise SettingsError(f"the file has more than {MAX_SECTIONS} sections")
