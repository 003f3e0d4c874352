"""The `driver_alarm` node: plays a tone for each alert, and when the monitor stops publishing."""

import time
from contextlib import closing

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from litefat_ros.audio.player import AudioPlayer
from litefat_ros.audio.tones import STATE_TIMEOUT, Tone, select_tone
from litefat_ros.msg import DriverState
from litefat_ros.ros import process
from litefat_ros.ros.diagnostics import ERROR, OK, WARN, DiagnosticEntry, DiagnosticReport, publish_reports
from litefat_ros.ros.publishers import create_publisher
from litefat_ros.state import Alert

TICK_PERIOD_S, REPORT_PERIOD_S = 0.05, 0.5


class DriverAlarm(Node):
    """Uses the steady clock, and runs in its own process so that it survives a crash of the monitor."""

    def __init__(self) -> None:
        super().__init__("driver_alarm")
        description = ParameterDescriptor(description="An ALSA device, from `aplay -L`", read_only=True)
        self._device = self.declare_parameter("device", "default", description).value
        self._player = AudioPlayer(self._device)
        self._alert: Alert | None = None
        self._tone: Tone | None = None
        self._last_message_time_s, self._logged_error = time.monotonic(), ""
        self._diagnostics_publisher = create_publisher(self, DiagnosticArray, "/diagnostics", 10)
        self.create_subscription(DriverState, "driver_state", self._on_state, 1)
        steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(TICK_PERIOD_S, self._update_tone, clock=steady_clock)
        self.create_timer(REPORT_PERIOD_S, self._publish_diagnostics, clock=steady_clock)

    def destroy_node(self) -> None:
        with closing(self._player):
            super().destroy_node()

    def _on_state(self, state: DriverState) -> None:
        self._alert, self._last_message_time_s = Alert(state.alert), time.monotonic()
        self._update_tone()

    def _update_tone(self) -> None:
        self._tone = select_tone(self._alert, time.monotonic() - self._last_message_time_s)
        self._player.play_tone(self._tone)

    def _publish_diagnostics(self) -> None:
        if error_message := self._player.error_message:
            entry = DiagnosticEntry(ERROR, f"no sound: {error_message}")
        elif self._tone:
            entry = DiagnosticEntry(
                WARN if self._tone is STATE_TIMEOUT else OK, f"sounding: {self._tone.name}"
            )
        else:
            entry = DiagnosticEntry(OK, "ready")
        if error_message and error_message != self._logged_error:
            self.get_logger().error(entry.text)
        self._logged_error = error_message
        publish_reports(
            self, self._diagnostics_publisher, {"sound": DiagnosticReport([entry], {})}, self._device
        )


def main() -> int:
    return process.run_node(DriverAlarm)
