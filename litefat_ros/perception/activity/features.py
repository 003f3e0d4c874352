"""The times of key frames, and the features of each: the landmarks `C` and the embedding `d`."""

import math

import numpy as np

from litefat_ros.camera.image import LazyImage, get_patch_to_image_matrix
from litefat_ros.perception import thresholds
from litefat_ros.perception.eyes.patches import standardise_patch
from litefat_ros.perception.face.geometry import POINTS_68, FaceLandmarks
from litefat_ros.perception.models.activity_options import NODE_COUNT, View
from litefat_ros.perception.models.litert import LiteRtModel

NO_FACE_LANDMARKS = np.ones((NODE_COUNT, 3), np.float32)
INPUT_SIZE: dict[View, int] = {"frame": 224, "mouth": 64}
MOUTH_PATCH_SIDE = 0.8  # head widths


class KeyFrameGrid:
    """Points in time at intervals of `period_s`, starting at the first frame."""

    def __init__(self, period_s: float) -> None:
        self._period_s = period_s
        self._next_time_s = -math.inf

    def is_due(self, now_s: float) -> bool:
        return now_s >= self._next_time_s

    def advance_to(self, now_s: float) -> int:
        """Return the number of grid points since the last call: often 0, and several at a low frame rate."""
        if math.isinf(self._next_time_s):
            self._next_time_s = now_s - thresholds.GRID_TOLERANCE_S
        point_count = math.floor((now_s - self._next_time_s) / self._period_s) + 1
        self._next_time_s += point_count * self._period_s
        return point_count


class FeatureExtractor:
    """Computes LiteFat's inputs from an image. Training and the node share it, so their inputs match."""

    def __init__(self, view: View, embedder: bytes) -> None:
        self._view, self._embedder = view, LiteRtModel(embedder)
        self._input_size = (INPUT_SIZE[view],) * 2

    def extract_features(self, image: LazyImage, face: FaceLandmarks | None) -> tuple[np.ndarray, np.ndarray]:
        return self.extract_landmarks(image, face), self.compute_embedding(image, face)

    def extract_landmarks(self, image: LazyImage, face: FaceLandmarks | None) -> np.ndarray:
        landmarks = NO_FACE_LANDMARKS.copy()
        if face:
            landmarks[:, 2] = min(face.confidence, 1.0)
            landmarks[:, :2] = (
                face.frontal_68
                if self._view == "mouth"
                else face.points[POINTS_68, :2] / (image.width, image.height)
            )
        return landmarks

    def compute_embedding(self, image: LazyImage, face: FaceLandmarks | None) -> np.ndarray:
        if self._view == "frame":
            np.multiply(
                image.to_upright_bgr(*self._input_size)[..., ::-1],
                np.float32(1 / 255),
                out=self._embedder.get_input_view()[0],
            )
        elif face:
            self._embedder.get_input_view()[0, :, :, 0] = standardise_patch(
                self._extract_mouth_patch(image, face)
            )
        else:
            return np.zeros(self._embedder.output_shapes[0][1:], np.float32)
        self._embedder.run_inference()
        return self._embedder.get_output()[0]

    def _extract_mouth_patch(self, image: LazyImage, face: FaceLandmarks) -> np.ndarray:
        """Return a grey patch of the mouth, rotated so that the eye line is horizontal."""
        x, y = face.mouth_centre
        side = face.width * MOUTH_PATCH_SIDE
        return image.warp_grey_patch(
            get_patch_to_image_matrix(x, y, side, side, face.roi.angle, self._input_size), self._input_size
        )
