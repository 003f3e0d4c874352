"""The `driver_recorder` node: writes an MCAP file around each audible alert."""

import math
import os
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import cv2
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.serialization import serialize_message
from rclpy.validate_topic_name import validate_topic_name
from std_srvs.srv import Trigger

from litefat_ros import messages
from litefat_ros.errors import ImageError, SettingsError
from litefat_ros.msg import DriverState
from litefat_ros.recorder.buffer import RecordedMessage
from litefat_ros.recorder.event_recorder import BEFORE_S, EventRecorder
from litefat_ros.recorder.storage import EventDirectory
from litefat_ros.ros import process, transport
from litefat_ros.ros.diagnostics import ERROR, OK, WARN, DiagnosticEntry, DiagnosticReport, publish_reports
from litefat_ros.ros.node_time import NodeTime
from litefat_ros.ros.publishers import create_publisher
from litefat_ros.ros.recorded_topics import CameraMessageConverter, describe_topic
from litefat_ros.ros.state_logger import StateChangeLogger
from litefat_ros.ros.subscriptions import AdaptiveSubscription, import_message_class, subscribe_to_camera

TICK_PERIOD_S = 0.5
QUEUE_DEPTH, RAW_IMAGE_QUEUE_DEPTH = 100, 5
NICENESS = 10  # the monitor takes precedence on a busy computer


class DriverRecorder(Node):
    """Runs in its own process, so that neither encoding nor the disk can delay a state."""

    def __init__(self) -> None:
        super().__init__("driver_recorder")
        directory = self._declare_setting("output_directory", "", "Where the files go. They contain faces.")
        quota_mb = self._declare_setting(
            "quota_mb", 2000, "The oldest files are removed beyond this total size"
        )
        speed_topic = self._declare_setting("speed_topic", "", "The vehicle's speed; empty for none")
        extra_topics = self._declare_setting(
            "extra_topics", [""], "Other topics to record, of any installed type"
        )
        if not directory or not isinstance(directory, str):
            raise SettingsError("output_directory must be set to the directory for the recordings")
        if isinstance(quota_mb, bool) or not isinstance(quota_mb, int | float) or not 0 < quota_mb < math.inf:
            raise SettingsError(f"quota_mb is {quota_mb!r}, but must be a positive number")
        names = extra_topics if isinstance(extra_topics, list) else str(extra_topics).split(",")
        self._pending_topics = {self._resolve_topic(name) for name in (speed_topic, *names) if name}
        self._recorder = EventRecorder(EventDirectory(Path(directory).expanduser(), round(quota_mb * 10**6)))
        self._time, self._converter, self._camera_error_message = NodeTime(self), CameraMessageConverter(), ""
        self._camera = subscribe_to_camera(self, self._on_camera_message)
        self._adaptive_subscriptions = [self._camera]
        self._states = self.create_subscription(DriverState, "driver_state", self._on_state, QUEUE_DEPTH)
        self._warning_logger = StateChangeLogger(self.get_logger())
        self._diagnostics_publisher = create_publisher(self, DiagnosticArray, "/diagnostics", 10)
        self.create_service(Trigger, "~/save", self._on_save)
        self.create_timer(TICK_PERIOD_S, self._on_tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def destroy_node(self) -> None:
        with closing(self._recorder):
            super().destroy_node()

    def _declare_setting(self, name: str, default: Any, description: str) -> Any:
        descriptor = ParameterDescriptor(description=description, read_only=True, dynamic_typing=True)
        return self.declare_parameter(name, default, descriptor).value

    def _resolve_topic(self, name: object) -> str:
        try:
            validate_topic_name(text := str(name).strip())
        except InvalidTopicNameException as error:
            raise SettingsError(f"cannot record the topic {name!r}: {error}") from error
        return self.resolve_topic_name(text)

    def _record_message(self, topic: str, message: Any, is_key_frame: bool | None = None) -> None:
        self._recorder.add_message(
            RecordedMessage(
                describe_topic(topic, message.__class__),
                self._time.get_time(is_receiving_frames=True),
                self.get_clock().now().nanoseconds,
                serialize_message(message),
                is_key_frame,
            )
        )

    def _on_camera_message(self, message: Any) -> None:
        if self._camera.source.message_type == messages.IMAGE:
            self._camera.set_queue_depth(RAW_IMAGE_QUEUE_DEPTH)
        try:
            self._record_message(*self._converter.convert_message(self._camera.source.topic, message))
            self._camera_error_message = ""
        except ImageError as error:
            self._camera_error_message = f"images are not recorded: {error}"

    def _on_state(self, message: DriverState) -> None:
        self._record_message(self._states.topic_name, message)
        self._recorder.observe_state(self._time.get_time(), messages.message_to_state(message))

    def _on_save(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        obstacle = self._recorder.directory.describe_obstacle()
        path = self._recorder.trigger_recording(self._time.get_time(), "requested")
        response.success, response.message = not obstacle, obstacle or str(path)
        return response

    def _on_tick(self) -> None:
        self._subscribe_to_pending_topics()
        for subscription in self._adaptive_subscriptions:
            subscription.update_subscription()
        now_s = self._time.get_time()
        self._recorder.advance_time(now_s)
        report = self._create_report(now_s)
        self._warning_logger.log_warnings(entry.text for entry in report.entries if entry.level == ERROR)
        publish_reports(self, self._diagnostics_publisher, {"storage": report}, "")

    def _subscribe_to_pending_topics(self) -> None:
        """The type of a topic is known only once it has a publisher."""
        for topic in sorted(self._pending_topics):
            message_types = [publisher.topic_type for publisher in self.get_publishers_info_by_topic(topic)]
            if message_types and import_message_class(message_types[0]):
                self._pending_topics.remove(topic)
                subscription = AdaptiveSubscription(
                    self, [topic], message_types[:1], partial(self._record_message, topic)
                )
                subscription.set_queue_depth(QUEUE_DEPTH)
                self._adaptive_subscriptions.append(subscription)

    def _create_report(self, now_s: float) -> DiagnosticReport:
        recorder = self._recorder
        errors = recorder.directory.describe_obstacle(), recorder.writer.error_message
        warnings = [
            self._camera_error_message or self._camera.error_message,
            *(f"{topic} has no publisher of an installed type" for topic in sorted(self._pending_topics)),
        ]
        if now_s - recorder.buffer.truncation_time_s < BEFORE_S:
            warnings.append(f"the memory limit holds less than {BEFORE_S:g} s of messages")
        entries = [
            DiagnosticEntry(OK, "recording" if recorder.path else "ready"),
            *(DiagnosticEntry(ERROR, text) for text in errors if text),
            *(DiagnosticEntry(WARN, text) for text in warnings if text),
        ]
        values = {
            "directory": str(recorder.directory.path),
            "files written": str(recorder.writer.finished_count),
            "buffer (MB)": f"{recorder.buffer.size_bytes / 1e6:.1f}",
        }
        return DiagnosticReport(entries, values)


def main() -> int:
    os.nice(NICENESS)
    cv2.setNumThreads(1)
    transport.apply_profile(transport.get_monitor_profile())
    return process.run_node(DriverRecorder)
