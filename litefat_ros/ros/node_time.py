"""The node's elapsed time, with clock jumps removed."""

import time

from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.subscription import Subscription
from rosgraph_msgs.msg import Clock

from litefat_ros.camera.time_jumps import MAX_UNCONFIRMED_STEP_S, get_max_clock_step, remove_jump

MIN_FAILED_CLOCK_DURATION_S = 2.0  # frames that arrive this long after the last clock step rule out a pause


class NodeTime:
    """Follows the node's clock, so that a replay at any rate, or with pauses, gives the same alerts.

    Real time replaces a simulated clock that has never been published, or that stopped while frames arrived.
    Otherwise a camera timeout would never raise an alert.
    """

    def __init__(self, node: Node) -> None:
        self._node, self._clock = node, node.get_clock()
        self._elapsed_s = 0.0
        self._clock_ns = self._clock.now().nanoseconds
        self._last_step_time_s = self._last_read_time_s = time.monotonic()
        self._clock_subscription: Subscription | None = None
        self._has_clock_message = self._has_clock_failed = False

    @property
    def is_clock_missing(self) -> bool:
        """Whether real time is counted in place of the simulated clock."""
        return self._has_clock_failed or not (self._clock_ns or self._has_clock_message)

    def get_time(self, is_receiving_frames: bool = False) -> float:
        real_s, clock_ns = time.monotonic(), self._clock.now().nanoseconds
        step_s, stopped_s = (clock_ns - self._clock_ns) / 1e9, real_s - self._last_step_time_s
        if step_s or self.is_clock_missing or (is_receiving_frames and stopped_s > MAX_UNCONFIRMED_STEP_S):
            real_step_s = real_s - self._last_read_time_s
            self._elapsed_s += remove_jump(step_s, get_max_clock_step(stopped_s), real_step_s)
        if step_s:
            self._clock_ns, self._last_step_time_s, self._has_clock_failed = clock_ns, real_s, False
        elif is_receiving_frames and stopped_s > MIN_FAILED_CLOCK_DURATION_S:
            self._has_clock_failed = True
        self._last_read_time_s = real_s
        if clock_ns or self._has_clock_message:
            self.close()
        elif not self._clock_subscription:
            # The node's clock reads 0 both without /clock and in a simulation that is paused at its start.
            self._clock_subscription = self._node.create_subscription(
                Clock, "/clock", self._on_clock, qos_profile_sensor_data
            )
        return self._elapsed_s

    def close(self) -> None:
        if self._clock_subscription:
            self._node.destroy_subscription(self._clock_subscription)
            self._clock_subscription = None

    def _on_clock(self, _: Clock) -> None:
        self._has_clock_message = True
