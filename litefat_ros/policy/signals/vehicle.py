"""The vehicle's speed range, which mutes some alerts, and its manoeuvres, which need a look aside."""

import math
from dataclasses import dataclass
from enum import IntEnum

from litefat_ros.policy import thresholds
from litefat_ros.settings import Settings


class VehicleMotion(IntEnum):
    """The vehicle's speed range. UNKNOWN is ordered above SLOW, so that an unknown speed mutes no alert."""

    STATIONARY = 0
    SLOW = 1
    UNKNOWN = 2
    FAST = 3

    @classmethod
    def from_speed(cls, speed_mps: float, settings: Settings) -> "VehicleMotion":
        if math.isnan(speed_mps):
            return cls.UNKNOWN
        if abs(speed_mps) < settings.standstill_mps:
            return cls.STATIONARY
        return cls.SLOW if abs(speed_mps) < settings.slow_speed_mps else cls.FAST


@dataclass(slots=True)
class VehicleContext:
    """An unknown speed or yaw rate is no manoeuvre."""

    motion: VehicleMotion
    is_reversing: bool = False  # at under `slow_speed_mps`
    path_yaw: float = 0.0  # where the path leads within PATH_PREVIEW_S; left is positive

    @classmethod
    def from_velocity(cls, speed_mps: float, yaw_rate_radps: float, settings: Settings) -> "VehicleContext":
        motion = VehicleMotion.from_speed(speed_mps, settings)
        if speed_mps >= settings.standstill_mps and abs(yaw_rate_radps) >= thresholds.MIN_BEND_YAW_RATE:
            path_yaw = min(abs(yaw_rate_radps) * thresholds.PATH_PREVIEW_S, thresholds.MAX_PATH_YAW)
            return cls(motion, path_yaw=math.copysign(path_yaw, yaw_rate_radps))
        return cls(motion, is_reversing=speed_mps < 0 and motion is VehicleMotion.SLOW)
