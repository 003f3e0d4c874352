"""Geometry derived from the landmarks alone: the head's axes, the 68 points and the mouth aspect ratio."""

import copy
import math
from functools import cached_property

import numpy as np

from litefat_ros.perception.face.landmark_indices import LANDMARK_COUNT, LEFT_EYE, RIGHT_EYE
from litefat_ros.perception.face.roi import RotatedRoi

# The landmarker's point indices in the order of the standard 68-point (iBUG) scheme.
POINTS_68 = np.array([
    127, 234, 93, 132, 58, 172, 150, 176, 152, 400, 379, 397, 288, 361, 323, 454, 356,  # jaw
    70, 63, 105, 66, 107, 336, 296, 334, 293, 300,  # brows
    168, 197, 5, 4, 75, 97, 2, 326, 305,  # nose
    33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380,  # eyes
    61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181,  # outer lips
    78, 82, 13, 312, 308, 317, 14, 87,  # inner lips
])  # fmt: skip
CHIN_68, EYELIDS_68, LIPS_68 = slice(3, 14), slice(36, 48), slice(48, 68)
_LIPS_RIGHT, _LIPS_TOP, _LIPS_LEFT, _LIPS_BOTTOM = 60, 62, 64, 66  # of the inner lips, among the 68
EYES_TO_MOUTH_DISTANCE = 0.58  # head widths


def _get_difference_weights(
    positive_indices: list[int], negative_indices: list[int] | None = None
) -> np.ndarray:
    """Return weights for the mean of `positive_indices` minus the mean of `negative_indices`."""
    weights = np.zeros(LANDMARK_COUNT)
    weights[positive_indices] = 1 / len(positive_indices)
    if negative_indices:
        weights[negative_indices] = -1 / len(negative_indices)
    return weights


# The head's coordinate frame is defined by landmarks that barely move during speech and yawns.
_HEAD_FRAME_WEIGHTS = np.array(
    [
        _get_difference_weights([33, 133, 362, 263, 168, 6, 197]),  # origin, between the eyes
        _get_difference_weights(
            [263, 356, 251, 284, 345, 446], [33, 127, 21, 54, 116, 226]
        ),  # to the driver's left
        _get_difference_weights([2, 98, 327, 101, 330], [10, 109, 338, 151, 67, 297]),  # down
    ]
)


def compute_mouth_aspect_ratio(points_68: np.ndarray) -> np.ndarray:
    """Return the height of the inner lips over their width, for one face or a batch."""
    height = points_68[..., _LIPS_BOTTOM, :2] - points_68[..., _LIPS_TOP, :2]
    width = points_68[..., _LIPS_LEFT, :2] - points_68[..., _LIPS_RIGHT, :2]
    return np.hypot(height[..., 0], height[..., 1]) / np.hypot(width[..., 0], width[..., 1])


class FaceLandmarks:
    """The landmarks (x, y, depth) in upright pixels, and the geometry derived from them."""

    def __init__(self, points: np.ndarray, logit: float) -> None:
        """`logit` is the landmarker's logit of the probability that this is a face."""
        self.points, self.logit, self.confidence = points, logit, 1 / (1 + math.exp(-logit))
        x, y = points[:, 0], points[:, 1]
        self.box = float(x.min()), float(y.min()), float(x.max()), float(y.max())
        self.roi = RotatedRoi.from_box(self.box, points[LEFT_EYE.outer] - points[RIGHT_EYE.outer])
        self.origin, left, down = _HEAD_FRAME_WEIGHTS @ points[:LANDMARK_COUNT]
        self.width = math.sqrt(left @ left)
        left /= self.width
        down -= (down @ left) * left
        down /= math.sqrt(down @ down)
        (a, b, c), (d, e, f) = left.tolist(), down.tolist()
        back = b * f - c * e, c * d - a * f, a * e - b * d
        self.axes = np.array([(a, b, c), (d, e, f), back])
        # REP 103 angles, all zero for a face that looks into the camera.
        self.yaw = math.atan2(-back[0], back[2])
        self.pitch = math.asin(max(-1.0, min(1.0, -back[1])))
        self.roll = math.atan2(-b, e)

    def translate_by(self, dx: float, dy: float) -> "FaceLandmarks":
        """Return a copy with the same pose, translated by (`dx`, `dy`) pixels."""
        face, (left, top, right, bottom) = copy.copy(self), self.box
        face.points, face.origin = self.points + (dx, dy, 0), self.origin + (dx, dy, 0)
        face.box = left + dx, top + dy, right + dx, bottom + dy
        face.roi = self.roi._replace(x=self.roi.x + dx, y=self.roi.y + dy)
        return face

    @cached_property
    def frontal_68(self) -> np.ndarray:
        """The x and y of the 68 points in a frontal view, in head widths from the midpoint of the eyes."""
        return (self.points[POINTS_68] - self.origin) @ (self.axes[:2].T / self.width)

    @property
    def mouth_centre(self) -> tuple[float, float]:
        """The mouth position at a fixed offset in the head's frame, independent of the lip landmarks."""
        x, y, _ = (self.origin + self.axes[1] * (self.width * EYES_TO_MOUTH_DISTANCE)).tolist()
        return x, y

    @cached_property
    def mouth_aspect_ratio(self) -> float:
        return float(compute_mouth_aspect_ratio(self.frontal_68))

    @cached_property
    def eye_weights(self) -> tuple[float, float]:
        """The weights of the right and the left eye. Yaw occludes the eye farther from the camera."""
        right = 0.5 + max(-0.5, min(0.5, self.yaw * abs(self.yaw)))
        return right, 1 - right
