"""MediaPipe's short-range face detector."""

from typing import NamedTuple

import cv2
import numpy as np

from litefat_ros.camera.image import LazyImage
from litefat_ros.perception import thresholds
from litefat_ros.perception.face.preprocessing import extract_rgb_patch
from litefat_ros.perception.face.roi import RotatedRoi
from litefat_ros.perception.models.litert import LiteRtModel

INPUT_SIDE_PX = 128


def generate_anchors(width_px: int, height_px: int) -> np.ndarray:
    """Return a MediaPipe detector's anchor centres: two per cell of 8 px, then six per cell of 16 px."""
    grids = []
    for stride, anchors_per_cell in ((8, 2), (16, 6)):
        centres = (np.arange(stride / 2, side, stride) for side in (width_px, height_px))
        grids.append(np.dstack(np.meshgrid(*centres)).reshape(-1, 2).repeat(anchors_per_cell, axis=0))
    return np.concatenate(grids)


class FaceDetection(NamedTuple):
    """A candidate face, and the logit of the probability that it is a face."""

    roi: RotatedRoi
    logit: float
    nose_offset: float  # from the midpoint of the ears to the driver's left, in face widths


class FaceDetector:
    """Detects faces that are roughly upright in a tile, and at least about a sixth of its size."""

    def __init__(self, flatbuffer: bytes) -> None:
        self._network = LiteRtModel(flatbuffer)
        self._anchors = generate_anchors(INPUT_SIDE_PX, INPUT_SIDE_PX)

    def detect_faces(self, image: LazyImage, tile: RotatedRoi) -> list[FaceDetection]:
        """Return detections by descending logit. The landmarker must confirm those with a low logit."""
        patch = extract_rgb_patch(image, tile, INPUT_SIDE_PX, cv2.BORDER_CONSTANT)
        cv2.addWeighted(patch, 2 / 255, patch, 0, -1, self._network.get_input_view()[0], cv2.CV_32F)
        self._network.run_inference()
        logits = self._network.get_output(1).ravel()
        indices = np.flatnonzero(logits > thresholds.MIN_DETECTION_LOGIT)
        indices = indices[np.argsort(-logits[indices])]
        if not len(indices):
            return []
        # The network outputs eight pairs per anchor: the box's centre, its size, and six keypoints.
        pairs = self._network.get_output(0)[0, indices].reshape(-1, 8, 2)
        rows, half_sizes = pairs + self._anchors[indices, None], pairs[:, 1] / 2
        rows[:, 0], rows[:, 1] = rows[:, 0] - half_sizes, rows[:, 0] + half_sizes  # the box's two corners
        return [
            detection._replace(roi=tile.map_roi_to_image(detection.roi, INPUT_SIDE_PX))
            for detection in _merge_detections(rows, logits[indices])
        ]


def _merge_detections(rows: np.ndarray, logits: np.ndarray) -> list[FaceDetection]:
    """Weighted non-maximum suppression: average the boxes that overlap the one with the highest logit."""
    merged = []
    while len(rows):
        areas = (rows[:, 1] - rows[:, 0]).prod(axis=1)
        intersection_sizes = np.minimum(rows[:, 1], rows[0, 1]) - np.maximum(rows[:, 0], rows[0, 0])
        intersections = intersection_sizes.clip(0).prod(axis=1)
        is_same_face = intersections > thresholds.MIN_MERGE_IOU * (areas + areas[0] - intersections)
        is_same_face[0] = True
        top_left, bottom_right, right_eye, left_eye, nose, _, right_ear, left_ear = np.average(
            rows[is_same_face], axis=0, weights=1 / (1 + np.exp(-logits[is_same_face]))
        )
        roi = RotatedRoi.from_box((*top_left, *bottom_right), left_eye - right_eye)
        nose_offset = (nose[0] - (right_ear[0] + left_ear[0]) / 2) / roi.face_width
        merged.append(FaceDetection(roi, float(logits[0]), float(nose_offset)))
        rows, logits = rows[~is_same_face], logits[~is_same_face]
    return merged
