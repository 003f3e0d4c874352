"""The driver's state: the fields of `litefat_ros/msg/DriverState`, without ROS."""

import math
from dataclasses import dataclass, fields
from enum import IntEnum, IntFlag
from functools import cache
from typing import Any, NamedTuple

NAN = math.nan
MAX_TRUSTED_CLOSURE_S = 1.0


def _compare_equal(value: int, other: object) -> bool:
    """Raise `TypeError` for a label or a list of labels, to which an integer would be silently unequal."""
    if isinstance(other, (str, list)):
        name = type(value).__name__
        raise TypeError(
            f"cannot compare {name} with {other!r}: compare it with a member of litefat_ros.state.{name}, "
            "or use the labels of DriverState.as_dict()"
        )
    return int.__eq__(value, other)


def _compare_unequal(value: int, other: object) -> bool:
    return not value == other  # noqa: SIM201


class LabeledEnum(IntEnum):
    """An enumeration that is an integer in ROS messages and a lower-case label everywhere else."""

    __eq__, __ne__, __hash__ = _compare_equal, _compare_unequal, int.__hash__

    @property
    def label(self) -> str:
        return self._name_.lower()


class Status(LabeledEnum):
    """Whether the driver can be monitored."""

    STARTING = 0
    OK = 1
    NO_FACE = 2
    NO_CAMERA = 3
    FAULT = 4


class Alert(LabeledEnum):
    """The alert level, in increasing order of severity."""

    UNKNOWN = 0
    NONE = 1
    NOTICE = 2
    WARNING = 3
    CRITICAL = 4


class Activity(LabeledEnum):
    """The class that LiteFat predicts."""

    UNKNOWN = 0
    NORMAL = 1
    TALKING = 2
    YAWNING = 3


class Eyes(LabeledEnum):
    """The combined state of both eyes."""

    UNKNOWN = 0
    OPEN = 1
    CLOSED = 2


class Attention(LabeledEnum):
    """Whether the driver's gaze is on the road."""

    UNKNOWN = 0
    ROAD = 1
    AWAY = 2


class Cause(IntFlag):
    """The causes of an alert, as bit flags."""

    YAWNING = 1
    PERCLOS = 2
    EYES_CLOSED = 4
    UNRESPONSIVE = 8
    TALKING = 16
    LOOKING_AWAY = 32
    SHORT_GLANCES = 64
    EYES_UNSEEN = 128
    UNMONITORED = 256
    DROWSINESS = 512
    HAND_AT_EAR = 1024

    __eq__, __ne__, __hash__ = _compare_equal, _compare_unequal, int.__hash__

    @property
    def labels(self) -> list[str]:
        return list(_get_cause_labels(self))


@cache
def _get_cause_labels(causes: Cause) -> tuple[str, ...]:
    return tuple(name.lower() for name, cause in Cause.__members__.items() if cause in causes)


class Roi(NamedTuple):
    """A bounding box, in pixels of the image as received."""

    x_offset: int = 0
    y_offset: int = 0
    width: int = 0
    height: int = 0


@dataclass(slots=True)
class DriverState:
    """Unavailable values are NaN or `UNKNOWN`. `docs/node.md` describes each field."""

    stamp_s: float = NAN
    published: float = NAN
    status: Status = Status.STARTING
    alert: Alert = Alert.UNKNOWN
    fatigue_alert: Alert = Alert.UNKNOWN
    distraction_alert: Alert = Alert.UNKNOWN
    causes: Cause = Cause(0)
    fatigue: float = NAN
    distraction: float = NAN
    activity: Activity = Activity.UNKNOWN
    p_normal: float = NAN
    p_talking: float = NAN
    p_yawning: float = NAN
    eyes: Eyes = Eyes.UNKNOWN
    eye_openness: float = NAN
    eyes_closed_s: float = NAN
    perclos: float = NAN
    attention: Attention = Attention.UNKNOWN
    away_s: float = NAN
    head_yaw: float = NAN
    head_pitch: float = NAN
    head_roll: float = NAN
    gaze_yaw: float = NAN
    gaze_pitch: float = NAN
    calibrated: bool = False
    speed_mps: float = NAN
    yawn_count: int = 0
    blink_count: int = 0
    microsleep_count: int = 0
    face: Roi = Roi()
    face_confidence: float = NAN
    latency_s: float = NAN

    @property
    def reasons(self) -> list[str]:
        """The label of the status unless it is `ok`, followed by those of the causes."""
        return [*([] if self.status is Status.OK else [self.status.label]), *self.causes.labels]

    def as_dict(self) -> dict[str, Any]:
        """Return the JSON form: labels for enumerations, None for NaN, a list of labels for `causes`."""
        return {name: convert(getattr(self, name)) for name, convert in _FIELD_CONVERTERS.items()}


def is_trusted(state: Any) -> bool:
    """Return whether a fresh `DriverState`, or its ROS message, shows a monitored driver who is fit to drive.

    A standstill, a yawn or a head turn can hold back the alert of a closure, so its duration is checked too.
    """
    is_calm = state.status == Status.OK and state.alert in (Alert.NONE, Alert.NOTICE)
    return is_calm and not state.eyes_closed_s > MAX_TRUSTED_CLOSURE_S


def _to_json_number(value: float) -> float | None:
    return round(value, 6) if math.isfinite(value) else None


FIELD_TYPES: dict[str, Any] = {field.name: field.type for field in fields(DriverState)}
_TYPE_CONVERTERS: dict[type, Any] = {
    float: _to_json_number,
    int: int,
    bool: bool,
    Roi: Roi._asdict,
    Cause: lambda causes: causes.labels,
}
_FIELD_CONVERTERS = {
    name: _TYPE_CONVERTERS.get(field_type, lambda value: value.label)
    for name, field_type in FIELD_TYPES.items()
}
