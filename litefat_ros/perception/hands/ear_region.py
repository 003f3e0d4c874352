"""The regions beside the ears, in face coordinates: face widths from the face's centre, right and down."""

import math

import numpy as np

from litefat_ros.perception import thresholds
from litefat_ros.perception.face.geometry import FaceLandmarks
from litefat_ros.perception.face.roi import RotatedRoi
from litefat_ros.perception.hands.landmarker import WRIST, HandLandmarks


def _get_face_axes(face_roi: RotatedRoi) -> np.ndarray:
    cos, sin = math.cos(face_roi.angle), math.sin(face_roi.angle)
    return np.array([[cos, sin], [-sin, cos]])


def _to_face_coordinates(points: np.ndarray | tuple[float, float], face_roi: RotatedRoi) -> np.ndarray:
    return np.subtract(points, (face_roi.x, face_roi.y)) @ _get_face_axes(face_roi).T / face_roi.face_width


def _create_roi(face_roi: RotatedRoi, x: float, y: float, side: float) -> RotatedRoi:
    dx, dy = (np.array([x, y]) @ _get_face_axes(face_roi) * face_roi.face_width).tolist()
    return RotatedRoi(face_roi.x + dx, face_roi.y + dy, side * face_roi.face_width, face_roi.angle)


def get_ear_roi(face_roi: RotatedRoi, direction: int) -> RotatedRoi:
    """Return the typical ROI of a hand at the ear on the image's left (`direction` -1) or right (1)."""
    x, y = thresholds.EAR_ROI_CENTRE
    return _create_roi(face_roi, direction * x, y, thresholds.EAR_ROI_SIDE)


def get_palm_tile(face_roi: RotatedRoi) -> RotatedRoi:
    return _create_roi(face_roi, 0.0, thresholds.PALM_TILE_Y, thresholds.PALM_TILE_SIDE)


def is_roi_beside_face(hand_roi: RotatedRoi, face_roi: RotatedRoi) -> bool:
    """Return whether `hand_roi` has the position and the size of a hand at either ear."""
    x, y = _to_face_coordinates((hand_roi.x, hand_roi.y), face_roi).tolist()
    return (
        thresholds.MIN_HAND_X < abs(x) < thresholds.MAX_HAND_X
        and thresholds.MIN_HAND_Y < y < thresholds.MAX_HAND_Y
        and thresholds.MIN_HAND_ROI_SIDE < hand_roi.side / face_roi.face_width < thresholds.MAX_HAND_ROI_SIDE
    )


def is_hand_at_ear(hand: HandLandmarks, face: FaceLandmarks) -> bool:
    """Return whether `hand` is raised beside `face`, and is closer to the ear than to the mouth."""
    points = _to_face_coordinates(hand.points, face.roi)
    x, y = points.mean(axis=0).tolist()
    ear = math.copysign(thresholds.EAR_X, x), 0.0
    mouth = _to_face_coordinates(face.mouth_centre, face.roi)
    ear_distance, mouth_distance = (np.linalg.norm(points - target, axis=1).min() for target in (ear, mouth))
    return bool(
        is_roi_beside_face(hand.compute_roi(), face.roi)
        and points[WRIST, 1] > y
        and ear_distance < min(mouth_distance, thresholds.MAX_EAR_DISTANCE)
    )
