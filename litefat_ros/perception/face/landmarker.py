"""MediaPipe's attention mesh: landmarks from an ROI, with refined lips and optionally eyes and irises."""

import math

import cv2
import numpy as np

from litefat_ros.camera.image import LazyImage, get_patch_to_image_matrix
from litefat_ros.perception.face.geometry import FaceLandmarks
from litefat_ros.perception.face.landmark_indices import LANDMARK_COUNT
from litefat_ros.perception.face.preprocessing import extract_rgb_patch
from litefat_ros.perception.face.roi import ROI_SCALE, RotatedRoi
from litefat_ros.perception.models.litert import LiteRtModel
from litefat_ros.perception.models.mesh_split import RefinementRegion, split_mesh

INPUT_SIDE_PX = 192
FEATURE_STRIDE = 4  # input pixels per cell of the backbone's feature map
FEATURE_PATCH_SIDE = 16
EYELID_POINT_COUNT = 16  # the first landmarks of an eye region are its eyelids
_WARP_FLAGS = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


class _RefinementHead:
    """Refines the landmarks of one region from a patch of the backbone's feature map."""

    def __init__(self, region: RefinementRegion) -> None:
        self._network, self._landmark_indices, self._alignment_indices = (
            LiteRtModel(region.flatbuffer),
            np.array(region.landmark_indices),
            region.alignment_indices,
        )
        self._output_to_input = np.eye(2, 3)

    def refine_landmarks(self, points: np.ndarray, features: np.ndarray) -> None:
        self._write_feature_patch(points, features)
        self._network.run_inference()
        points[self._landmark_indices, :2] = self._get_output_points(0)

    def get_iris_points(self, points: np.ndarray) -> np.ndarray:
        """Return the five iris points of the last `refine_landmarks` call, at the eyelids' mean depth."""
        iris = self._get_output_points(1)
        return np.c_[iris, np.full(len(iris), points[self._landmark_indices[:EYELID_POINT_COUNT], 2].mean())]

    def _get_output_points(self, output_index: int) -> np.ndarray:
        return cv2.transform(self._network.get_output(output_index).reshape(1, -1, 2), self._output_to_input)[
            0
        ]

    def _write_feature_patch(self, points: np.ndarray, features: np.ndarray) -> None:
        start, end = self._alignment_indices
        dx, dy, _ = (points[end] - points[start]).tolist()
        angle = math.atan2(dy, dx)
        cos, sin = math.cos(angle), math.sin(angle)
        aligned = (
            np.array([[cos, sin, 0], [-sin, cos, 0]])
            @ points.take(self._landmark_indices, axis=0).T
            / FEATURE_STRIDE
        )
        (left, top), (right, bottom) = aligned.min(axis=1).tolist(), aligned.max(axis=1).tolist()
        x, y = (left + right) / 2, (top + bottom) / 2
        (a, b, c), (d, e, f), _ = get_patch_to_image_matrix(
            cos * x - sin * y,
            sin * x + cos * y,
            (right - left) * ROI_SCALE,
            (bottom - top) * ROI_SCALE,
            angle,
            (FEATURE_PATCH_SIDE, FEATURE_PATCH_SIDE),
        ).tolist()
        centred = np.array([[a, b, c + (a + b - 1) / 2], [d, e, f + (d + e - 1) / 2]])
        cv2.warpAffine(
            features,
            centred,
            (FEATURE_PATCH_SIDE, FEATURE_PATCH_SIDE),
            self._network.get_input_view()[0],
            _WARP_FLAGS,
        )
        # A head's output is already in the backbone's input pixels, so only the translation is scaled.
        self._output_to_input = np.array([[a, b, c * FEATURE_STRIDE], [d, e, f * FEATURE_STRIDE]])


class FaceLandmarker:
    """Runs the backbone, then a refinement head for the lips and, with `refined_eyes`, one for each eye.

    The backbone alone locates the eyes accurately, but barely tracks the eyelids and outputs no irises.
    """

    def __init__(self, flatbuffer: bytes, refined_eyes: bool) -> None:
        backbone, regions = split_mesh(flatbuffer, refined_eyes)
        self._backbone = LiteRtModel(backbone)
        self._lip_head, *self._eye_heads = map(_RefinementHead, regions)

    def detect_landmarks(
        self, image: LazyImage, roi: RotatedRoi, min_logit: float = 0.0
    ) -> FaceLandmarks | None:
        """Return None unless the logit of a face in `roi` exceeds `min_logit`."""
        patch = extract_rgb_patch(image, roi, INPUT_SIDE_PX, cv2.BORDER_REPLICATE)
        cv2.addWeighted(patch, 1 / 255, patch, 0, 0, self._backbone.get_input_view()[0], cv2.CV_32F)
        self._backbone.run_inference()
        logit = self._backbone.get_output(1).item()
        if not logit > min_logit:
            return None
        points = self._backbone.get_output(0).reshape(LANDMARK_COUNT, 3).astype(float)
        (features,) = self._backbone.get_output(2)
        for head in (self._lip_head, *self._eye_heads):
            head.refine_landmarks(points, features)
        if self._eye_heads:
            points = np.concatenate([points, *(head.get_iris_points(points) for head in self._eye_heads)])
        (a, b, c), (d, e, f), _ = roi.get_patch_to_image_matrix(INPUT_SIDE_PX).tolist()
        points = cv2.transform(
            points[None], np.array([[a, b, 0, c], [d, e, 0, f], [0, 0, roi.side / INPUT_SIDE_PX, 0]])
        )[0]
        return FaceLandmarks(points, logit)
