"""Extracts the vehicle's speed and yaw rate from a ROS message, live or from a bag."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from litefat_ros.messages import stamp_to_seconds

MAX_FLOAT32 = 3.4e38  # the range of `DriverState.speed_mps`
VELOCITY_REPORT_TYPES = (
    "autoware_vehicle_msgs/msg/VelocityReport",
    "autoware_auto_vehicle_msgs/msg/VelocityReport",
)


class Velocity(NamedTuple):
    """The vehicle's motion. What is unknown is NaN."""

    speed_mps: float = math.nan  # negative in reverse
    yaw_rate_radps: float = math.nan  # positive to the left


def _combine_velocity(forward_mps: float, lateral_mps: float, yaw_rate_radps: float) -> Velocity:
    speed_mps = math.hypot(forward_mps, lateral_mps)
    return Velocity(-speed_mps if -forward_mps > abs(lateral_mps) else speed_mps, yaw_rate_radps)


def _read_twist(twist: Any) -> Velocity:
    return _combine_velocity(twist.linear.x, twist.linear.y, twist.angular.z)


SPEED_TYPES: dict[str, Callable[[Any], Velocity]] = {
    "geometry_msgs/msg/TwistStamped": lambda message: _read_twist(message.twist),
    "geometry_msgs/msg/TwistWithCovarianceStamped": lambda message: _read_twist(message.twist.twist),
    "nav_msgs/msg/Odometry": lambda message: _read_twist(message.twist.twist),
    "geometry_msgs/msg/Twist": _read_twist,
    **dict.fromkeys(("std_msgs/msg/Float32", "std_msgs/msg/Float64"), lambda message: Velocity(message.data)),
    **dict.fromkeys(
        VELOCITY_REPORT_TYPES,
        lambda message: _combine_velocity(
            message.longitudinal_velocity, message.lateral_velocity, message.heading_rate
        ),
    ),
}


class SpeedReading(NamedTuple):
    """The velocity in one message. If the message is invalid, it is unknown and `error_message` is set."""

    velocity: Velocity
    error_message: str = ""


def parse_speed_message(
    message_type: str, message: Any, reference_times_s: tuple[float, ...], timeout_s: float
) -> SpeedReading:
    """Return the speed in `message`. A non-zero stamp must be within `timeout_s` of a reference time.

    `reference_times_s` are the current times on the receiver's clock and on the camera's clock.
    """
    stamp_s = stamp_to_seconds(message.header.stamp) if hasattr(message, "header") else 0.0
    if stamp_s and not any(abs(now_s - stamp_s) <= timeout_s for now_s in reference_times_s):
        return SpeedReading(
            Velocity(), f"its stamps are stale, or from another clock (speed_timeout_s={timeout_s:g} s)"
        )
    velocity = SPEED_TYPES[message_type](message)
    if not abs(velocity.speed_mps) < MAX_FLOAT32:
        return SpeedReading(Velocity(), "its value is not a finite number")
    return SpeedReading(velocity)


class SpeedCache:
    """Stores the most recent velocity until it expires."""

    def __init__(self) -> None:
        self._velocity, self._update_time_s = Velocity(), -math.inf

    def update_velocity(self, now_s: float, velocity: Velocity | None, timeout_s: float) -> Velocity:
        """Store `velocity` unless it is None. Return the stored one, which is unknown after `timeout_s`."""
        if velocity is not None:
            self._velocity = Velocity(
                *(float(value) if abs(value) < MAX_FLOAT32 else math.nan for value in velocity)
            )
            self._update_time_s = now_s
        if now_s - self._update_time_s > timeout_s:
            self._velocity = Velocity()
        return self._velocity
