"""Builds the /diagnostics reports (REP 107): each error and its remediation."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from rclpy.publisher import Publisher

from litefat_ros import messages
from litefat_ros.camera_check.checks import check_frame_rate, check_image_quality
from litefat_ros.camera_check.image_quality import ImageQualityWindow
from litefat_ros.policy.signals.calibration import NeutralPose
from litefat_ros.policy.signals.drowsiness import DrowsinessState
from litefat_ros.ros.subscriptions import AdaptiveSubscription
from litefat_ros.ros.transport import get_image_loss_remediation
from litefat_ros.state import Alert, DriverState, Status, is_trusted

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
COMPONENTS = "driver", "camera", "view", "pipeline", "speed", "blinks"
QUALITY_SAMPLE_PERIOD_S, QUALITY_SAMPLE_COUNT, MIN_QUALITY_SAMPLE_COUNT = 1.0, 20, 5
MAX_SKIPPED_FRACTION = 0.15


class DiagnosticEntry(NamedTuple):
    """One diagnostic statement. `text` contains no changing value, so that it is logged once."""

    level: bytes
    text: str


AMBIGUOUS_DRIVER_ENTRY = DiagnosticEntry(
    WARN, "two faces of similar size could be the driver's: set driver_region to the driver's seat"
)
MISSING_CLOCK_ENTRY = DiagnosticEntry(
    WARN, "use_sim_time is true, but /clock is not running: real time is used"
)


class DiagnosticReport(NamedTuple):
    """The entries and key-value pairs of one of `COMPONENTS`."""

    entries: list[DiagnosticEntry]
    values: dict[str, str]

    def to_message(self, name: str, hardware_id: str) -> DiagnosticStatus:
        by_severity = sorted(self.entries, key=lambda entry: entry.level, reverse=True)
        displayed = [entry for entry in by_severity if entry.level != OK] or by_severity
        return DiagnosticStatus(
            name=name,
            hardware_id=hardware_id,
            level=by_severity[0].level,
            message="; ".join(entry.text for entry in displayed),
            values=[KeyValue(key=key, value=value) for key, value in self.values.items()],
        )


def publish_reports(
    node: Node, publisher: Publisher, reports: dict[str, DiagnosticReport], hardware_id: str
) -> None:
    name = node.get_fully_qualified_name()[1:]
    message = DiagnosticArray(
        status=[
            report.to_message(f"{name}: {component}", hardware_id) for component, report in reports.items()
        ]
    )
    message.header.stamp = node.get_clock().now().to_msg()
    publisher.publish(message)


def get_driver_entry(state: DriverState) -> DiagnosticEntry:
    """Return ERROR for a critical alert, OK for a trusted state, and WARN for any other."""
    level = ERROR if state.alert is Alert.CRITICAL else OK if is_trusted(state) else WARN
    reasons = state.reasons or ([] if level == OK else ["not trusted"])
    return DiagnosticEntry(level, f"alert {state.alert.label}: {', '.join(reasons)}".removesuffix(": "))


def create_blink_report(drowsiness: DrowsinessState) -> DiagnosticReport:
    values = {
        "blink duration (s)": f"{drowsiness.blink_duration_s:.3f}",
        "blink rate (1/min)": f"{drowsiness.blinks_per_minute:.1f}",
        "baseline blink duration (s)": f"{drowsiness.baseline_duration_s:.3f}",
    }
    return DiagnosticReport([DiagnosticEntry(OK, drowsiness.description)], values)


def create_driver_report(state: DriverState) -> DiagnosticReport:
    values = {
        "status": state.status.label,
        "alert": state.alert.label,
        "causes": ", ".join(state.causes.labels),
        "trusted": str(is_trusted(state)).lower(),
    }
    return DiagnosticReport([get_driver_entry(state)], values)


def create_view_report(
    quality_window: ImageQualityWindow, neutral_pose: NeutralPose | None
) -> DiagnosticReport:
    """Report the checks of `litefat check` and the current neutral pose."""
    values = {"forward": "not yet known"}
    if neutral_pose and neutral_pose.is_usable:
        values = {
            "forward": "calibrated" if neutral_pose.is_calibrated else "provisional",
            "forward_yaw_deg": f"{math.degrees(neutral_pose.pose.yaw):.1f}",
            "forward_pitch_deg": f"{math.degrees(neutral_pose.pose.pitch):.1f}",
        }
    if len(quality_window) < MIN_QUALITY_SAMPLE_COUNT:
        return DiagnosticReport(
            [DiagnosticEntry(OK, "not checked until the driver has been detected")], values
        )
    results = check_image_quality(quality_window.compute_median())
    entries = [DiagnosticEntry(WARN, result.remediation) for result in results if result.is_failure]
    return DiagnosticReport(
        entries or [DiagnosticEntry(OK, "the image quality is sufficient")],
        {result.subject: result.measured_text for result in results} | values,
    )


def get_status_entries(
    status: Status, error_message: str, is_camera_error: bool
) -> tuple[DiagnosticEntry, DiagnosticEntry]:
    """Return the camera's entry and the pipeline's, which is an error while the driver is not monitored."""
    receiving = DiagnosticEntry(OK, "receiving images")
    return {
        Status.STARTING: (
            DiagnosticEntry(WARN, "waiting for the first image"),
            DiagnosticEntry(WARN, "starting"),
        ),
        Status.OK: (receiving, DiagnosticEntry(OK, "monitoring the driver")),
        Status.NO_FACE: (receiving, DiagnosticEntry(ERROR, "not monitoring: no face in view")),
        Status.NO_CAMERA: (
            DiagnosticEntry(ERROR, "no images"),
            DiagnosticEntry(ERROR, "not monitoring: no images"),
        ),
        Status.FAULT: (
            DiagnosticEntry(ERROR, error_message) if is_camera_error else receiving,
            DiagnosticEntry(ERROR, f"not monitoring: {error_message}"),
        ),
    }[status]


def get_stream_entries(
    camera: AdaptiveSubscription, processed_hz: float, skipped_fraction: float
) -> Iterator[DiagnosticEntry]:
    """Yield warnings about the camera's transport. Call it only after discovery has finished."""
    if camera.error_message:
        yield DiagnosticEntry(WARN, camera.error_message)
        return
    source, rate_result = camera.source, check_frame_rate(processed_hz)
    if camera.publisher_count > 1:
        yield DiagnosticEntry(
            WARN, f"{source.topic} has several publishers, whose images are mixed: give each camera a topic"
        )
    if rate_result.is_failure and processed_hz:
        yield DiagnosticEntry(WARN, rate_result.remediation)
    if (
        (rate_result.is_failure or skipped_fraction > MAX_SKIPPED_FRACTION)
        and source.message_type == messages.IMAGE
        and not source.is_reliable
    ):
        yield DiagnosticEntry(
            WARN, f"large best-effort images are being lost: {get_image_loss_remediation()}"
        )
    elif skipped_fraction > MAX_SKIPPED_FRACTION:
        yield DiagnosticEntry(
            WARN, "many frames are lost or skipped: the camera drops them, or the computer is too busy"
        )
