"""Eye aspect ratio and gaze from the face mesh. On clear, open eyes they can serve as training targets."""

import math
from typing import NamedTuple

from litefat_ros.perception.face.geometry import FaceLandmarks
from litefat_ros.perception.face.landmark_indices import EYES

EYE_WIDTH_IN_RADII = 2.4  # of the eyeball
YAW_CORRECTION_GAIN = 0.28  # per square radian: the mesh's depth overstates the width of a turned eye


class MeshEyeMeasurement(NamedTuple):
    """The weighted mean of both eyes, corrected to a frontal view."""

    eye_aspect_ratio: float  # the distance between the eyelids divided by the eye's width
    yaw: float  # of the eyeballs relative to the head, in radians
    pitch: float


def measure_mesh_eyes(face: FaceLandmarks) -> MeshEyeMeasurement:
    points = face.points @ face.axes.T  # to the driver's left, down, and back
    eye_aspect_ratio = iris_offset_x = iris_offset_y = 0.0
    for eye, weight in zip(EYES, face.eye_weights, strict=True):
        outer, inner = points[eye.outer], points[eye.inner]
        scale = weight / math.dist(outer, inner)
        iris = points[eye.iris] - (outer + inner) / 2
        eye_aspect_ratio += scale * (
            points[list(eye.lower_eyelid), 1].mean() - points[list(eye.upper_eyelid), 1].mean()
        )
        iris_offset_x += scale * iris[0]
        iris_offset_y += scale * iris[1]
    eye_aspect_ratio *= 1 + YAW_CORRECTION_GAIN * min(face.yaw**2, 1.0)
    return MeshEyeMeasurement(
        max(eye_aspect_ratio, 0.0), iris_offset_x * EYE_WIDTH_IN_RADII, iris_offset_y * EYE_WIDTH_IN_RADII
    )
