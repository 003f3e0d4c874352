"""The settings as ROS parameters."""

import math
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import Field, asdict
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter

from litefat_ros.errors import SettingsError
from litefat_ros.settings.declarations import (
    SETTING_FIELDS,
    NodeSettings,
    Settings,
    SettingSpec,
    describe_allowed_values,
    split_settings,
    validate_value,
)
from litefat_ros.settings.file import ParameterFile, ParameterOverrides, parse_value


def _create_descriptor(declared: Field) -> ParameterDescriptor:
    spec: SettingSpec = declared.metadata["spec"]
    # Dynamic typing lets users write 2 for 2.0; `Settings` checks the types.
    descriptor = ParameterDescriptor(
        description=spec.description,
        additional_constraints=describe_allowed_values(declared),
        dynamic_typing=True,
    )
    # A range would exclude NaN.
    if spec.limits and isinstance(declared.default, float) and not math.isnan(declared.default):
        descriptor.floating_point_range = [
            FloatingPointRange(from_value=spec.limits[0], to_value=spec.limits[1])
        ]
    elif spec.limits and declared.type is int:
        descriptor.integer_range = [IntegerRange(from_value=spec.limits[0], to_value=spec.limits[1], step=1)]
    return descriptor


def _get_values(parameters: Iterable[Parameter]) -> dict[str, Any]:
    return {
        parameter.name: list(parameter.value)
        if isinstance(parameter.value, array)
        else parse_value(parameter.name, parameter.value)
        for parameter in parameters
    }


def parameters_to_settings(parameters: Iterable[Parameter]) -> tuple[Settings, NodeSettings]:
    """Return the settings in `parameters`. For a repeated name, the last value applies."""
    return split_settings(_get_values(parameters))


def declare_settings(node: Node, files: Sequence[ParameterFile]) -> None:
    """Declare every setting with its descriptor. Raise `SettingsError` for an invalid value or name.

    `node` must have `automatically_declare_parameters_from_overrides`, which exposes what rcl has parsed.
    `files` are checked for the names and types that are lost in `convert_arguments`.
    """
    file_overrides, overrides = ParameterOverrides(), ParameterOverrides()
    for file in files:
        file_overrides.add_file(file, node.get_fully_qualified_name())
    for name in file_overrides.values.keys() & SETTING_FIELDS.keys():
        validate_value(SETTING_FIELDS[name], file_overrides.values[name])
    values = _get_values(node.get_parameters_by_prefix("").values())
    overrides.add_values(values)
    for warning in file_overrides.warnings + overrides.warnings:
        node.get_logger().warning(warning)
    if not isinstance(values["use_sim_time"], bool):
        raise SettingsError(f"use_sim_time is {values['use_sim_time']!r}, but must be true or false")
    for name in values.keys() - {"use_sim_time", "start_type_description_service"}:
        node.undeclare_parameter(name)  # a publisher declares its `qos_overrides` again, as read-only
    settings, node_settings = split_settings(overrides.values)
    for name, value in (asdict(settings) | asdict(node_settings)).items():
        descriptor = _create_descriptor(SETTING_FIELDS[name])
        node.declare_parameter(
            name, list(value) if isinstance(value, tuple) else value, descriptor, ignore_override=True
        )
