"""The single declaration of every setting. ROS parameters, `--config` and the docs are derived from it."""

import difflib
import math
from collections.abc import Mapping, Sequence
from dataclasses import Field, dataclass, field, fields
from itertools import pairwise
from numbers import Real
from pathlib import PurePath
from typing import Any

from litefat_ros.errors import SettingsError


@dataclass(frozen=True)
class SettingSpec:
    """A setting's description and allowed values."""

    description: str
    unit: str = ""
    limits: tuple[float, float] | None = None
    choices: tuple[int, ...] = ()
    is_dynamic: bool = True  # whether the setting can change while the monitor runs


def declare_setting(
    default: Any,
    description: str,
    unit: str = "",
    limits: tuple[float, float] | None = None,
    **spec_options: Any,
) -> Any:
    return field(default=default, metadata={"spec": SettingSpec(description, unit, limits, **spec_options)})


def declare_duration(default: float, description: str, max_s: float = 60.0, min_s: float = 0.1) -> Any:
    return declare_setting(default, description, "s", (min_s, max_s))


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The monitor's settings. An invalid value or an unknown name raises `SettingsError`."""

    model: str = declare_setting(
        "", "Activity model file from `litefat export`; empty selects the bundled model", is_dynamic=False
    )
    eye_model: str = declare_setting(
        "", "Eye model file from `litefat train-eyes`; empty selects the bundled model", is_dynamic=False
    )
    models_dir: str = declare_setting(
        "", "Directory of the face and hand networks; setting it disables downloads", is_dynamic=False
    )
    skip_unchanged: bool = declare_setting(
        True, "Run the face mesh only a few times per second while the head is stationary"
    )

    rotation: int = declare_setting(
        0, "Clockwise rotation that makes the image upright", "deg", choices=(0, 90, 180, 270)
    )
    mirrored: bool = declare_setting(False, "The camera image is mirrored horizontally")
    driver_region: tuple[float, ...] = declare_setting(
        (0.0, 0.0, 1.0, 1.0),
        "Search region for the driver's face: left, top, right, bottom, as fractions of the received image",
        limits=(0.0, 1.0),
    )
    forward_yaw_deg: float = declare_setting(
        math.nan,
        "Head yaw relative to the camera when facing the road; NaN calibrates it automatically",
        "deg",
        (-70.0, 70.0),
    )
    forward_pitch_deg: float = declare_setting(
        math.nan,
        "Head pitch relative to the camera when facing the road; NaN calibrates it automatically",
        "deg",
        (-60.0, 60.0),
    )
    camera_timeout_s: float = declare_duration(
        0.5, "Time without an image before the status is `no_camera`", 10.0
    )
    frozen_s: float = declare_duration(
        5.0, "Duration of frozen or looping images before the status is `fault`", min_s=1.0
    )

    closed_openness: float = declare_setting(
        0.6, "Eye openness below which the eyes are classified as closed", "", (0.2, 0.8)
    )
    blink_max_s: float = declare_duration(0.5, "Maximum eye closure duration that counts as a blink", 1.0)
    reopen_s: float = declare_duration(
        0.15, "Minimum time with open eyes that resets the closure timer", 1.0, 0.0
    )
    eyes_closed_warning_s: float = declare_duration(
        1.0, "Eye closure duration for a warning and for counting a microsleep", 10.0
    )
    eyes_closed_critical_s: float = declare_duration(3.0, "Eye closure duration for a critical alert", 30.0)
    unresponsive_s: float = declare_duration(
        6.0, "Duration of closed eyes or a slumped posture for a critical alert"
    )
    eyes_unseen_s: float = declare_duration(
        10.0, "Duration of occluded eyes in a detected face for a notice", 600.0
    )
    perclos_notice: float = declare_setting(0.08, "PERCLOS threshold for a notice", "", (0.01, 1.0))
    perclos_warning: float = declare_setting(0.15, "PERCLOS threshold for a warning", "", (0.01, 1.0))

    yawn_warning_count: int = declare_setting(
        3, "Yawn count within `yawn_window_s` for a warning", "", (1, 100)
    )
    yawn_window_s: float = declare_duration(
        300.0, "Length of the sliding window for counting yawns", 3600.0, 10.0
    )
    yawn_grace_s: float = declare_duration(
        1.5, "Time after a yawn during which eye closure is exempt", 5.0, 0.0
    )
    yawn_defer_max_s: float = declare_duration(
        6.0, "Maximum eye closure duration that a yawn exempts", 15.0, 0.0
    )
    window_warning_s: float = declare_duration(3.0, "Duration of a yawning or PERCLOS warning")
    window_repeat_s: float = declare_duration(
        300.0, "Minimum interval before a yawning or PERCLOS warning repeats", 3600.0, 1.0
    )
    talking_notice: bool = declare_setting(
        False, "Talking triggers a notice, in addition to raising `distraction`"
    )
    detect_hands: bool = declare_setting(
        True, "Run the hand networks; false disables the cause `hand_at_ear`", is_dynamic=False
    )
    hand_at_ear_s: float = declare_duration(
        4.0, "Time from the first detection of a hand at the ear to a notice", min_s=1.0
    )
    hand_at_ear_warning: bool = declare_setting(
        False, "A hand at the ear triggers a warning for 3 s every 30 s, in addition to the notice"
    )

    down_deg: float = declare_setting(
        20.0, "Downward angle above which the driver is looking away", "deg", (5.0, 60.0)
    )
    down_notice_s: float = declare_duration(2.0, "Downward glance duration for a notice")
    down_warning_s: float = declare_duration(3.0, "Downward glance duration for a warning")
    down_critical_s: float = declare_duration(6.0, "Downward glance duration for a critical alert")
    sideways_deg: float = declare_setting(
        30.0, "Sideways or upward angle above which the driver is looking away", "deg", (10.0, 80.0)
    )
    sideways_notice_s: float = declare_duration(3.0, "Sideways glance duration for a notice")
    sideways_warning_s: float = declare_duration(4.0, "Sideways glance duration for a warning")
    sideways_critical_s: float = declare_duration(
        11.0, "Sideways glance duration for a critical alert, if calibrated"
    )
    mirror_check_s: float = declare_duration(
        1.0, "Horizontal glances shorter than this are excluded from the cumulative glance time", 5.0, 0.0
    )
    glances_warning_s: float = declare_duration(
        10.0, "Cumulative glance time within `glances_window_s` for a warning"
    )
    glances_window_s: float = declare_duration(
        30.0, "Length of the sliding window for the cumulative glance time", 300.0, 1.0
    )
    recovery_s: float = declare_duration(
        2.0, "Time looking at the road, or awake, that clears an alert", 30.0
    )

    unmonitored_notice_s: float = declare_duration(2.0, "Time without a detected driver for a notice", 600.0)
    unmonitored_warning_s: float = declare_duration(
        10.0, "Time without a detected driver for a warning", 600.0
    )
    unmonitored_critical_s: float = declare_duration(
        30.0,
        "Time without a detected driver for a critical alert, if the vehicle is known to be moving",
        600.0,
    )

    slow_speed_mps: float = declare_setting(
        5.5, "Speed below which distraction alerts are limited to a notice", "m/s", (0.0, 30.0)
    )
    standstill_mps: float = declare_setting(
        0.3, "Speed below which the vehicle is stationary", "m/s", (0.0, 3.0)
    )
    speed_timeout_s: float = declare_duration(
        1.0, "Age after which the speed is unknown and suppresses no alert", 10.0
    )

    def __post_init__(self) -> None:
        for setting_field in fields(self):
            object.__setattr__(
                self, setting_field.name, validate_value(setting_field, getattr(self, setting_field.name))
            )
        for ordered_names in _ORDER_CONSTRAINTS:
            for first, second in pairwise(ordered_names):
                if getattr(self, first) > getattr(self, second):
                    raise SettingsError(
                        f"{first} is {getattr(self, first):g}, but must be from "
                        f"{SPECS[first].limits[0]:g} to {second}, which is "  # type: ignore[index]
                        f"{getattr(self, second):g}"
                    )
        region = self.driver_region
        if len(region) != 4 or region[0] >= region[2] or region[1] >= region[3]:
            raise SettingsError(
                f"driver_region is {list(region)}, but must be [left, top, right, "
                "bottom] from 0 to 1, with left < right and top < bottom"
            )

    def __new__(cls, /, **values: Any) -> "Settings":
        for name in values:
            if name not in SPECS:
                close_matches = difflib.get_close_matches(name.lower(), SPECS, n=1)
                hint = (
                    f"did you mean {close_matches[0]}?"
                    if close_matches
                    else f"the settings are {', '.join(SPECS)}"
                )
                raise SettingsError(f"{name} is not a setting; {hint}")
        return super().__new__(cls)


@dataclass(frozen=True, kw_only=True)
class NodeSettings:
    """Settings that only the node uses. A settings file may also contain them."""

    autostart: bool = declare_setting(True, "Configure and activate at start-up", is_dynamic=False)
    speed_topic: str = declare_setting(
        "", "Topic of the vehicle speed; empty disables the speed input", is_dynamic=False
    )


SPECS: dict[str, SettingSpec] = {
    setting_field.name: setting_field.metadata["spec"] for setting_field in fields(Settings)
}
_NODE_FIELDS = {setting_field.name: setting_field for setting_field in fields(NodeSettings)}
SETTING_FIELDS = {setting_field.name: setting_field for setting_field in fields(Settings)} | _NODE_FIELDS

# In each tuple, a setting must be less than or equal to the next.
_ORDER_CONSTRAINTS = [
    ("blink_max_s", "eyes_closed_warning_s", "eyes_closed_critical_s"),
    ("perclos_notice", "perclos_warning"),
    ("down_notice_s", "down_warning_s", "down_critical_s"),
    ("sideways_notice_s", "sideways_warning_s", "sideways_critical_s"),
    ("glances_warning_s", "glances_window_s"),
    ("unmonitored_notice_s", "unmonitored_warning_s", "unmonitored_critical_s"),
    ("standstill_mps", "slow_speed_mps"),
]


def is_ros_parameter(name: str) -> bool:
    """Return whether `name` is a built-in parameter of every ROS node."""
    return name.partition(".")[0] in ("use_sim_time", "start_type_description_service", "qos_overrides")


def split_settings(values: Mapping[str, Any]) -> tuple[Settings, NodeSettings]:
    """Validate `values` and split them into monitor and node settings, ignoring built-in ROS parameters."""
    node_values = {
        name: validate_value(setting_field, values[name])
        for name, setting_field in _NODE_FIELDS.items()
        if name in values
    }
    monitor_values = {
        name: value
        for name, value in values.items()
        if name not in node_values and not is_ros_parameter(name)
    }
    return Settings(**monitor_values), NodeSettings(**node_values)


def describe_allowed_values(setting_field: Field) -> str:
    """Return the allowed values of a setting as text, for error messages and the docs."""
    spec: SettingSpec = setting_field.metadata["spec"]
    if spec.choices:
        return "one of " + ", ".join(map(str, spec.choices))
    if spec.limits:
        type_prefix = {int: "an integer ", float: ""}.get(type(setting_field.default), "numbers ")
        return f"{type_prefix}from {spec.limits[0]:g} to {spec.limits[1]:g} {spec.unit}".rstrip()
    return "true or false" if setting_field.type is bool else "a string"


def validate_value(setting_field: Field, value: Any) -> Any:
    """Return `value` as the setting's type, or raise `SettingsError` with the name and allowed values."""
    spec: SettingSpec = setting_field.metadata["spec"]
    default = setting_field.default

    def is_in_range(number: Any) -> bool:
        if isinstance(number, bool) or not isinstance(number, Real):
            return False
        if math.isnan(number):
            return isinstance(default, float) and math.isnan(default)
        return spec.limits[0] <= float(number) <= spec.limits[1] if spec.limits else number in spec.choices

    if isinstance(default, str) and isinstance(value, str | PurePath):
        return str(value)
    if isinstance(default, bool):
        if isinstance(value, bool):
            return value
    elif isinstance(default, tuple):
        if isinstance(value, Sequence) and all(map(is_in_range, value)):
            return tuple(map(float, value))
    elif is_in_range(value) and (isinstance(default, float) or value == int(value)):
        return float(value) if isinstance(default, float) else int(value)
    value_text = f"the string {value!r}" if isinstance(value, str) else repr(value)
    raise SettingsError(
        f"{setting_field.name} is {value_text}, but must be {describe_allowed_values(setting_field)}"
    )
