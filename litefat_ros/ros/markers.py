"""The alert, the head and the gaze as markers for RViz and Foxglove.

They are in the camera's optical frame: x right, y down, z forward. The camera is not calibrated, so the
head's position assumes `FIELD_OF_VIEW_DEG` and `FACE_WIDTH_M`.
"""

import math

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Pose, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from litefat_ros.camera.image import LazyImage
from litefat_ros.monitor import FrameResult
from litefat_ros.perception.pipeline import DriverObservation
from litefat_ros.visualization.palette import COLOURS, SLATE, get_alert_title

FIELD_OF_VIEW_DEG = 60.0  # across the longer side of the image
FACE_WIDTH_M = 0.15
HEAD_ARROW_LENGTH_M, GAZE_ARROW_LENGTH_M = 0.2, 0.4
TEXT_POSITION_M, TEXT_HEIGHT_M = (0.0, -0.3, 0.6), 0.05
LIFETIME = Duration(sec=1)  # so that a viewer does not keep showing the last state of a dead monitor
DEFAULT_FRAME_ID = "cabin_camera"  # until an image names a frame


def create_markers(result: FrameResult, frame_id: str) -> MarkerArray:
    """Return four markers. Those that `result` does not determine have the action `DELETE`."""
    state, header = result.state, Header(frame_id=frame_id or DEFAULT_FRAME_ID)  # stamp 0: the latest TF
    markers = {
        name: Marker(header=header, ns=name, action=Marker.DELETE, lifetime=LIFETIME, frame_locked=True)
        for name in ("alert", "head", "head_direction", "gaze")
    }

    def show_marker(name: str, marker_type: int, colour: str, scale: tuple[float, ...]) -> Marker:
        marker = markers[name]
        red, green, blue = (channel / 255 for channel in bytes.fromhex(colour[1:]))
        marker.action, marker.type = Marker.ADD, marker_type
        marker.color = ColorRGBA(r=red, g=green, b=blue, a=1.0)
        marker.scale = Vector3(x=scale[0], y=scale[1], z=scale[2])
        return marker

    text = show_marker(
        "alert", Marker.TEXT_VIEW_FACING, COLOURS[state.alert.label], (0.0, 0.0, TEXT_HEIGHT_M)
    )
    text.text = "\n".join([get_alert_title(state.alert), *state.reasons])
    text.pose = Pose(position=_to_point(np.array(TEXT_POSITION_M)))
    if (driver := result.driver) and (image := result.image):
        position, measurement = _estimate_head_position(driver, image), driver.measurement
        head = show_marker("head", Marker.SPHERE, COLOURS[state.alert.label], (FACE_WIDTH_M,) * 3)
        head.pose = Pose(position=_to_point(position))
        arrows = [("head_direction", SLATE, HEAD_ARROW_LENGTH_M, measurement.yaw, measurement.pitch)]
        if (eyes := measurement.eyes) and not math.isnan(state.gaze_yaw):
            angles = measurement.yaw + eyes.yaw, measurement.pitch + eyes.pitch
            arrows.append(("gaze", COLOURS[state.attention.label], GAZE_ARROW_LENGTH_M, *angles))
        for name, colour, length_m, yaw, pitch in arrows:
            tip = position + length_m * _get_direction(yaw, pitch, image)
            arrow = show_marker(name, Marker.ARROW, colour, (0.01, 0.025, 0.04))
            arrow.points = [_to_point(position), _to_point(tip)]
    return MarkerArray(markers=list(markers.values()))


def _estimate_head_position(driver: DriverObservation, image: LazyImage) -> np.ndarray:
    focal_length_px = max(image.received_size) / 2 / math.tan(math.radians(FIELD_OF_VIEW_DEG / 2))
    offset_px = image.upright_to_received @ [*driver.face.origin[:2], 1.0] - np.divide(image.received_size, 2)
    return np.array([*offset_px, focal_length_px]) * FACE_WIDTH_M / driver.face.width


def _get_direction(yaw: float, pitch: float, image: LazyImage) -> np.ndarray:
    """Convert angles in the upright image to a unit vector. Zero angles point at the camera's plane."""
    x, y = image.upright_to_received[:, :2] @ [math.sin(yaw) * math.cos(pitch), math.sin(pitch)]
    return np.array([x, y, -math.cos(yaw) * math.cos(pitch)])


def _to_point(position: np.ndarray) -> Point:
    x, y, z = position.tolist()
    return Point(x=x, y=y, z=z)
