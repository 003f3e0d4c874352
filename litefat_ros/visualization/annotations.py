"""Annotations on the image: landmarks, eye states, gaze, a hand, the driver region, other faces."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from litefat_ros.camera.image import LazyImage
from litefat_ros.monitor import FrameResult
from litefat_ros.perception.eyes.patches import get_eye_rois
from litefat_ros.perception.face.geometry import EYELIDS_68, POINTS_68
from litefat_ros.perception.models import eye_model_file
from litefat_ros.perception.pipeline import DriverObservation
from litefat_ros.perception.tracking.tracker import WHOLE_IMAGE
from litefat_ros.policy.signals.calibration import NeutralPose
from litefat_ros.state import DriverState
from litefat_ros.visualization.text import BGR_COLOURS, WHITE, Colour, draw_label, measure_text_width

GAZE_ARROW_LENGTH = 1.1  # in face widths, for a gaze parallel to the image plane
EYE_ELLIPSE_AXES = 0.21, 0.13  # in inter-ocular distances
_EYE_STATE_LABELS = {
    eye_model_file.OPEN: "open",
    eye_model_file.CLOSED: "closed",
    eye_model_file.LOWERED: "lowered",
    eye_model_file.OCCLUDED: "occluded",
}
_DRAWN_LANDMARK_INDICES = np.delete(POINTS_68, EYELIDS_68)


class _Canvas(NamedTuple):
    """The output image, and its scale relative to the camera image."""

    image: np.ndarray
    scale: float

    def to_pixels(self, x: float, y: float) -> tuple[int, int]:
        return round(x * self.scale), round(y * self.scale)


def draw_annotations(output_image: np.ndarray, camera_image: LazyImage, result: FrameResult) -> None:
    """Draw `result` on `output_image`, which is an upright, scaled copy of `camera_image`."""
    canvas = _Canvas(output_image, output_image.shape[1] / camera_image.width)
    if result.driver_region != WHOLE_IMAGE:
        corners = camera_image.region_to_corners(result.driver_region).tolist()
        top_left, bottom_right = (canvas.to_pixels(*corner) for corner in corners)
        _draw_box(canvas, top_left, bottom_right, "driver region", BGR_COLOURS["talking"])
    for face in result.other_faces:
        half_width = face.face_width / 2
        top_left = canvas.to_pixels(face.x - half_width, face.y - half_width)
        bottom_right = canvas.to_pixels(face.x + half_width, face.y + half_width)
        _draw_box(canvas, top_left, bottom_right, "ignored", BGR_COLOURS["unknown"])
    if driver := result.driver:
        radius = 2 if driver.face.width * canvas.scale > 200 else 1
        points = driver.face.points[_DRAWN_LANDMARK_INDICES, :2] * canvas.scale
        # A closed polygon of one point is drawn as a dot, so one call draws them all.
        cv2.polylines(output_image, np.rint(points).astype(np.int32)[:, None], True, WHITE, 2 * radius)
        if driver.hand:
            corners = driver.hand.points.min(axis=0), driver.hand.points.max(axis=0)
            top_left, bottom_right = (canvas.to_pixels(*corner.tolist()) for corner in corners)
            _draw_box(canvas, top_left, bottom_right, "hand", BGR_COLOURS["notice"])
        _draw_eyes(canvas, driver)
        _draw_gaze(canvas, driver, result.state, result.neutral_pose)


def _draw_box(
    canvas: _Canvas, top_left: tuple[int, int], bottom_right: tuple[int, int], label: str, colour: Colour
) -> None:
    cv2.rectangle(canvas.image, top_left, bottom_right, colour, 2)
    draw_label(canvas.image, label, top_left[0] + 4, top_left[1] + 16, colour)


def _draw_eyes(canvas: _Canvas, driver: DriverObservation) -> None:
    labels = [_EYE_STATE_LABELS[eye_state] for eye_state in driver.eye_estimate.per_eye_states]
    for roi, label in zip(get_eye_rois(driver.face), labels, strict=True):
        (x, y), colour = canvas.to_pixels(roi.x, roi.y), BGR_COLOURS[label]
        axes = canvas.to_pixels(*(ratio * roi.scale_px for ratio in EYE_ELLIPSE_AXES))
        cv2.ellipse(canvas.image, (x, y), axes, math.degrees(roi.angle), 0, 360, colour, 2, cv2.LINE_AA)
        label_x = x + axes[0] + 8 if roi.mirrored else x - axes[0] - 8 - measure_text_width(label, 0.45)
        draw_label(canvas.image, label, label_x, y - axes[1], colour)


def _draw_gaze(
    canvas: _Canvas, driver: DriverObservation, state: DriverState, neutral_pose: NeutralPose | None
) -> None:
    """Draw the gaze direction as an arrow, and a circle at the arrow's tip for `neutral_pose`."""
    x, y, _ = driver.face.origin.tolist()
    origin = canvas.to_pixels(x, y)
    arrow_length, measurement = GAZE_ARROW_LENGTH * driver.face.width, driver.measurement

    def project_direction(yaw: float, pitch: float) -> tuple[int, int]:
        return canvas.to_pixels(x + arrow_length * math.sin(yaw), y + arrow_length * math.sin(pitch))

    eye_yaw, eye_pitch = 0.0, 0.0
    if neutral_pose:
        eye_yaw, eye_pitch = neutral_pose.pose.eye_yaw, neutral_pose.pose.eye_pitch
    if neutral_pose and neutral_pose.is_usable:
        neutral_tip = project_direction(neutral_pose.pose.yaw + eye_yaw, neutral_pose.pose.pitch + eye_pitch)
        cv2.line(canvas.image, origin, neutral_tip, WHITE, 1, cv2.LINE_AA)
        cv2.circle(canvas.image, neutral_tip, 7, WHITE, 2 if neutral_pose.is_calibrated else 1, cv2.LINE_AA)
    if measurement.eyes and not math.isnan(state.gaze_yaw):
        eye_yaw, eye_pitch = measurement.eyes.yaw, measurement.eyes.pitch
    gaze_tip = project_direction(measurement.yaw + eye_yaw, measurement.pitch + eye_pitch)
    cv2.arrowedLine(
        canvas.image, origin, gaze_tip, BGR_COLOURS[state.attention.label], 2, cv2.LINE_AA, 0, 0.2
    )
