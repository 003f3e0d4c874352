"""A fail-safe /driver_state subscriber: full speed requires a recent `ok` state with a safe alert level."""

import contextlib
import time

import rclpy
from litefat_ros.msg import DriverState
from rclpy.clock import Clock, ClockType
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Float32

from litefat_ros.state import is_trusted

FULL_SPEED_MPS, REDUCED_SPEED_MPS, STOP_SPEED_MPS = 30.0, 8.0, 0.0
STATE_TIMEOUT_S = 1.0


class SpeedLimiter(Node):
    """Publishes the vehicle's speed limit."""

    def __init__(self) -> None:
        super().__init__("speed_limiter")
        self._state, self._last_message_time_s = DriverState(), -STATE_TIMEOUT_S
        self._is_stopped = False
        self._limit_publisher = self.create_publisher(Float32, "speed_limit", 1)
        self.create_subscription(DriverState, "driver_state", self._store_state, 1)
        # Publish from a timer, because the subscription callback never runs if the monitor has crashed.
        self.create_timer(0.1, self._publish_limit, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _store_state(self, state: DriverState) -> None:
        self._state, self._last_message_time_s = state, time.monotonic()

    def _publish_limit(self) -> None:
        state = self._state
        age_s = (self.get_clock().now() - Time.from_msg(state.published)).nanoseconds / 1e9
        is_fresh = max(age_s, time.monotonic() - self._last_message_time_s) < STATE_TIMEOUT_S
        is_safe = is_fresh and is_trusted(state)
        # Only a safe state releases a stop; a timeout or a restart of the monitor does not.
        self._is_stopped = state.alert == DriverState.ALERT_CRITICAL or (self._is_stopped and not is_safe)
        if self._is_stopped:
            limit_mps = STOP_SPEED_MPS
        elif is_safe:
            limit_mps = FULL_SPEED_MPS
        else:
            limit_mps = REDUCED_SPEED_MPS
        self._limit_publisher.publish(Float32(data=limit_mps))


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(SpeedLimiter())
