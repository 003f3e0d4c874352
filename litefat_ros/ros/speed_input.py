"""Subscribes to the vehicle's speed topic."""

import math
import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from litefat_ros.ros.diagnostics import OK, WARN, DiagnosticEntry
from litefat_ros.ros.subscriptions import AdaptiveSubscription
from litefat_ros.speed import SPEED_TYPES, SpeedReading, Velocity, parse_speed_message

DISCOVERY_TIMEOUT_S = 3.0  # the time allowed for discovery before a missing speed is reported


class SpeedInput:
    """Returns each received speed once, and reports why none is available."""

    def __init__(
        self, node: Node, topic: str, get_reference_times: Callable[[], tuple[tuple[float, ...], float]]
    ) -> None:
        """`get_reference_times` returns the `reference_times_s` and `timeout_s` of `parse_speed_message`."""
        self._get_reference_times, self._start_time_s = get_reference_times, time.monotonic()
        self._last_reading, self._is_new = SpeedReading(Velocity()), False
        self.subscription = AdaptiveSubscription(
            node, [node.resolve_topic_name(topic)], SPEED_TYPES, self._on_message
        )

    def take_speed(self) -> Velocity | None:
        is_new, self._is_new = self._is_new, False
        return self._last_reading.velocity if is_new else None

    def get_diagnostic_entry(self, used_mps: float) -> DiagnosticEntry:
        if not math.isnan(used_mps):
            return DiagnosticEntry(OK, "receiving the speed")
        if (
            time.monotonic() - self._start_time_s < DISCOVERY_TIMEOUT_S
            and not self._last_reading.error_message
        ):
            return DiagnosticEntry(OK, "waiting for the first speed")
        reason = (
            self.subscription.error_message
            or self._last_reading.error_message
            or f"{self.subscription.source.topic} has no recent message"
        )
        return DiagnosticEntry(WARN, f"the speed is unknown, and mutes nothing: {reason}")

    def _on_message(self, message: Any) -> None:
        self._last_reading, self._is_new = (
            parse_speed_message(self.subscription.source.message_type, message, *self._get_reference_times()),
            True,
        )
