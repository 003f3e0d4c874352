"""MediaPipe's hand landmarker: 21 landmarks and a presence probability from an ROI."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from litefat_ros.camera.image import LazyImage
from litefat_ros.perception import thresholds
from litefat_ros.perception.face.preprocessing import extract_rgb_patch
from litefat_ros.perception.face.roi import RotatedRoi
from litefat_ros.perception.models.litert import LiteRtModel

INPUT_SIDE_PX = 224
WRIST = 0
ROI_SHIFT = 0.1  # of the next ROI towards the fingers, as in the landmarker's training
_KNUCKLES = [5, 9, 13]  # of the index, middle and ring fingers
_PALM_AND_FIRST_JOINTS = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]


class HandLandmarks(NamedTuple):
    """The landmarks (x, y) in upright pixels, and the probability that they are on a hand."""

    points: np.ndarray
    probability: float

    def compute_roi(self) -> RotatedRoi:
        """Return the ROI in which the landmarker finds this hand again, with the fingers pointing up."""
        dx, dy = self.points[_KNUCKLES].mean(axis=0) - self.points[WRIST]
        angle = math.atan2(dx, -dy)
        axes = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
        aligned = self.points[_PALM_AND_FIRST_JOINTS] @ axes.T
        size = np.ptp(aligned, axis=0)
        x, y = ((aligned.min(axis=0) + size * (0.5, 0.5 - ROI_SHIFT)) @ axes).tolist()
        return RotatedRoi(x, y, thresholds.HAND_ROI_SCALE * float(size.max()), angle)


class HandLandmarker:
    """Fits a hand to an ROI. It tolerates an ROI that is only approximately centred on the hand."""

    def __init__(self, flatbuffer: bytes) -> None:
        self._network = LiteRtModel(flatbuffer)

    def detect_landmarks(self, image: LazyImage, roi: RotatedRoi) -> HandLandmarks:
        patch = extract_rgb_patch(image, roi, INPUT_SIDE_PX, cv2.BORDER_CONSTANT)
        cv2.addWeighted(patch, 1 / 255, patch, 0, 0, self._network.get_input_view()[0], cv2.CV_32F)
        self._network.run_inference()
        points = self._network.get_output(0).reshape(1, -1, 3)[..., :2].astype(float)
        (points,) = cv2.transform(points, roi.get_patch_to_image_matrix(INPUT_SIDE_PX)[:2])
        return HandLandmarks(points, self._network.get_output(1).item())
