"""The active node's data path: it publishes a state for each image, and periodically during a timeout."""

import math
import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from litefat_ros import messages
from litefat_ros.camera.decoder import CameraDecoder, CameraFrame, FrameHeader
from litefat_ros.camera_check.image_quality import ImageQualityWindow
from litefat_ros.errors import ImageError
from litefat_ros.monitor import FrameResult, Monitor
from litefat_ros.ros import diagnostics
from litefat_ros.ros.diagnostics import OK, WARN, DiagnosticEntry, DiagnosticReport
from litefat_ros.ros.frame_statistics import FrameStatistics
from litefat_ros.ros.node_time import NodeTime
from litefat_ros.ros.outputs import MonitorOutputs
from litefat_ros.ros.speed_input import SpeedInput
from litefat_ros.ros.state_logger import StateChangeLogger
from litefat_ros.ros.subscriptions import STREAM_QUEUE_DEPTH, subscribe_to_camera
from litefat_ros.speed import Velocity
from litefat_ros.state import DriverState, Status, is_trusted

MAX_BACKLOG_GAP_S = 0.001  # a message that arrives this soon after the previous callback was queued
MAX_SKIP_DURATION_S = 0.025
DISCOVERY_DELAY_S = 3.0  # the stream is checked this long after a publisher appears or disappears


class FrameProcessor:
    """Subscribes, calls the monitor, and publishes."""

    def __init__(
        self,
        node: Node,
        monitor: Monitor,
        outputs: MonitorOutputs,
        speed_topic: str,
        on_change: Callable[[], None],
        on_frame: Callable[[], None],
    ) -> None:
        """`on_change` is called when the driver's diagnostic or a fault changes, `on_frame` per frame."""
        self._node, self._monitor, self._outputs = node, monitor, outputs
        self._on_change, self._after_frame = on_change, on_frame
        self._decoder, self._time = CameraDecoder(), NodeTime(node)
        self._statistics, self._state_logger = FrameStatistics(), StateChangeLogger(node.get_logger())
        self._quality_window = ImageQualityWindow(
            diagnostics.QUALITY_SAMPLE_PERIOD_S, diagnostics.QUALITY_SAMPLE_COUNT
        )
        self._last_result, self._is_camera_error = FrameResult(DriverState()), False
        self._change_key: tuple[object, ...] = ()  # what is published on /diagnostics as soon as it changes
        self._is_waiting_for_clock = self._time.is_clock_missing
        self._last_message_time_s = self._callback_end_time_s = self._last_frame_time_s = time.monotonic()
        self._publisher_change_time_s = self._start_time_s = time.monotonic()
        self._stamp_s, self.frame_id = math.nan, ""  # of the last image
        self.camera = subscribe_to_camera(node, self._on_message)
        self._speed = SpeedInput(node, speed_topic, self._get_speed_reference_times) if speed_topic else None
        self._subscriptions = [self.camera, *([self._speed.subscription] if self._speed else [])]
        monitor.check_camera_timeout(self._time.get_time())

    def close(self) -> None:
        for subscription in self._subscriptions:
            subscription.close()
        self._time.close()

    def run_periodic_checks(self) -> None:
        """Called on the steady clock, so it also runs in a paused simulation. Alerts use the node's clock."""
        now_s, publisher_count = time.monotonic(), self.camera.publisher_count
        self._outputs.update_subscribers()
        for subscription in self._subscriptions:
            subscription.update_subscription()
        if bool(publisher_count) != bool(self.camera.publisher_count):
            self._publisher_change_time_s = now_s
        timeout_result = self._monitor.check_camera_timeout(
            self._get_time(), self._take_speed(), steady_idle_s=now_s - self._last_message_time_s
        )
        if timeout_result or self._last_result.state.status is Status.STARTING:
            self._publish_result(timeout_result or self._last_result, None)

    def create_reports(self) -> dict[str, DiagnosticReport]:
        """Return a report for each of `diagnostics.COMPONENTS`."""
        now_s, last_result = time.monotonic(), self._last_result
        statistics, monitor = self._statistics, self._monitor
        statistics.remove_expired_frames(now_s)
        camera, pipeline = diagnostics.get_status_entries(
            last_result.state.status, last_result.error_message, self._is_camera_error
        )
        warnings = []
        if monitor.timestamp_error_message:
            warnings.append(DiagnosticEntry(WARN, monitor.timestamp_error_message))
        if self._time.is_clock_missing and now_s - self._start_time_s >= DISCOVERY_DELAY_S:
            warnings.append(diagnostics.MISSING_CLOCK_ENTRY)
        if now_s - self._publisher_change_time_s >= DISCOVERY_DELAY_S:
            warnings += diagnostics.get_stream_entries(
                self.camera, statistics.get_rates(now_s)[1], statistics.skipped_fraction
            )
        speed, speed_values = DiagnosticEntry(OK, "no speed topic is set, so nothing is muted"), {}
        if self._speed:
            speed = self._speed.get_diagnostic_entry(last_result.state.speed_mps)
            speed_values = {
                "source": str(self._speed.subscription.source),
                "speed (m/s)": f"{last_result.state.speed_mps:.2f}",
            }
        view = diagnostics.create_view_report(self._quality_window, last_result.neutral_pose)
        if last_result.driver and last_result.driver.measurement.is_ambiguous:
            view.entries.insert(0, diagnostics.AMBIGUOUS_DRIVER_ENTRY)
        self._state_logger.log_warnings(
            entry.text for entry in (*warnings, *view.entries, speed) if entry.level != OK
        )
        hand_entries = (
            [DiagnosticEntry(WARN, monitor.hand_error_message)] if monitor.hand_error_message else []
        )
        models = {
            "model": f"{monitor.settings.model or 'shipped'} ({monitor.model.fingerprint})",
            "eye model": f"{monitor.settings.eye_model or 'shipped'} ({monitor.eye_model.fingerprint})",
        }
        return {
            "driver": diagnostics.create_driver_report(last_result.state),
            "camera": DiagnosticReport(
                [camera, *warnings], statistics.get_camera_values(now_s) | {"source": str(self.camera.source)}
            ),
            "view": view,
            "pipeline": DiagnosticReport(
                [pipeline, *hand_entries], statistics.get_pipeline_values(now_s) | models
            ),
            "speed": DiagnosticReport([speed], speed_values),
            "blinks": diagnostics.create_blink_report(last_result.drowsiness),
        }

    def _get_time(self, is_receiving_frames: bool = False) -> float:
        now_s = self._time.get_time(is_receiving_frames)
        if self._is_waiting_for_clock and not self._time.is_clock_missing:
            self._is_waiting_for_clock = False
            if math.isnan(self._stamp_s):
                # The simulation starts now, so the real time without frames before it must raise no alert.
                self._monitor.reset()
                self._last_result = FrameResult(DriverState())
        return now_s

    def _get_speed_reference_times(self) -> tuple[tuple[float, ...], float]:
        camera_s = self._stamp_s + time.monotonic() - self._last_message_time_s
        node_s = self._node.get_clock().now().nanoseconds / 1e9
        return (node_s, camera_s), self._monitor.settings.speed_timeout_s

    def _take_speed(self) -> Velocity | None:
        return self._speed.take_speed() if self._speed else None

    def _on_message(self, message: Any) -> None:
        receive_time_s = self._last_message_time_s = time.monotonic()
        frames = self._decoder.decode_message_deferring_errors(
            message, self._last_result.decode_hint.needs_colour or self._outputs.has_overlay_subscriber
        )
        self.camera.set_queue_depth(STREAM_QUEUE_DEPTH if self._decoder.is_stream else 1)
        # Queued video packets must all be decoded, but only some of their frames are processed.
        is_backlogged = (
            receive_time_s - self._callback_end_time_s < MAX_BACKLOG_GAP_S
            and receive_time_s - self._last_frame_time_s < MAX_SKIP_DURATION_S
        )
        if frames and not (is_backlogged and self._decoder.is_stream and not self._decoder.has_error):
            self._on_frame(frames[-1], receive_time_s)
            self._last_frame_time_s = time.monotonic()  # the end, so that a slow computer also skips frames
        self._callback_end_time_s = time.monotonic()

    def _on_frame(self, frame: CameraFrame, receive_time_s: float) -> None:
        header, speed = frame.header, self._take_speed()
        arrival_s = self._get_time(is_receiving_frames=True)
        self._stamp_s, self.frame_id, self._is_camera_error = header.stamp_s, header.frame_id, True
        decode_end_time_s = receive_time_s
        try:
            image = frame.load_image(self._last_result.decode_hint.downscale_factor)
            decode_end_time_s = time.monotonic()
            result = self._monitor.process_frame(image, self._stamp_s, speed, arrival_s=arrival_s)
        except Exception as error:  # any failure must be published as `fault`
            self._is_camera_error = isinstance(error, ImageError)
            result = self._monitor.process_frame(error, self._stamp_s, speed, arrival_s=arrival_s)
        state = result.state
        state.latency_s = time.monotonic() - receive_time_s
        age_s = self._publish_result(result, header) - self._stamp_s
        latencies_s = decode_end_time_s - receive_time_s, *result.stage_durations_s, state.latency_s, age_s
        self._statistics.add_frame(receive_time_s, self._stamp_s, state.status is Status.OK, latencies_s)
        self._quality_window.add_result(result)
        self._after_frame()

    def _publish_result(self, result: FrameResult, header: FrameHeader | None) -> float:
        """Publish `result` and return the node's time, which is also the stamp if `header` is None."""
        publish_time, self._last_result = self._node.get_clock().now().to_msg(), result
        header = header or FrameHeader(publish_time.sec, publish_time.nanosec, self.frame_id)
        self._outputs.publish_state(result.state, header, publish_time)
        self._state_logger.log_state(result)
        state = result.state
        change_key = state.status, state.alert, state.causes, is_trusted(state), result.error_message
        if change_key != self._change_key:
            self._change_key = change_key
            self._on_change()
        self._outputs.publish_visualizations(result)
        return messages.stamp_to_seconds(publish_time)
