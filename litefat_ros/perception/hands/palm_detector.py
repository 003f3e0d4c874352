"""MediaPipe's palm detector, on an input that is two thirds as high as its original square."""

import math
import struct

import cv2
import numpy as np

from litefat_ros.camera.image import LazyImage
from litefat_ros.perception import thresholds
from litefat_ros.perception.face.detector import generate_anchors
from litefat_ros.perception.face.preprocessing import extract_rgb_patch
from litefat_ros.perception.face.roi import RotatedRoi
from litefat_ros.perception.models.litert import LiteRtModel

INPUT_WIDTH_PX, INPUT_HEIGHT_PX = 192, 128
# The conversion of a palm's box to the landmarker's ROI, as in the landmarker's training.
ROI_SCALE, ROI_SHIFT = 2.6, 0.5
# The network is fully convolutional, but its two upsampling operators have constant output sizes.
# These are the byte offsets of their row counts in the only file that downloads.py accepts, by stride.
_ROW_COUNT_OFFSETS = {16: 1_925_328, 8: 1_925_360}


class PalmDetector:
    """Proposes ROIs for the hand landmarker, which must confirm them: many faces score as palms."""

    def __init__(self, flatbuffer: bytes) -> None:
        resized = bytearray(flatbuffer)
        for stride, offset in _ROW_COUNT_OFFSETS.items():
            struct.pack_into("<i", resized, offset, INPUT_HEIGHT_PX // stride)
        self._network = LiteRtModel(bytes(resized), input_shape=(1, INPUT_HEIGHT_PX, INPUT_WIDTH_PX, 3))
        self._anchors = generate_anchors(INPUT_WIDTH_PX, INPUT_HEIGHT_PX)

    def detect_palms(self, image: LazyImage, tile: RotatedRoi) -> list[RotatedRoi]:
        """Return hand ROIs in the middle rows of `tile`, by descending logit. They may overlap."""
        top = (INPUT_WIDTH_PX - INPUT_HEIGHT_PX) // 2
        patch = extract_rgb_patch(image, tile, INPUT_WIDTH_PX, cv2.BORDER_CONSTANT)[top:-top]
        cv2.addWeighted(patch, 1 / 255, patch, 0, 0, self._network.get_input_view()[0], cv2.CV_32F)
        self._network.run_inference()
        logits = self._network.get_output(1).ravel()
        indices = np.flatnonzero(logits > thresholds.MIN_PALM_LOGIT)
        indices = indices[np.argsort(-logits[indices])]
        # The network outputs nine pairs per anchor: the box's centre, its size, and seven keypoints.
        rows = self._network.get_output(0)[0, indices].reshape(-1, 9, 2)
        rois = []
        for (centre, size, wrist, _, middle_knuckle, *_), anchor in zip(
            rows, self._anchors[indices], strict=True
        ):
            (x, y), (dx, dy), side = centre + anchor + (0, top), middle_knuckle - wrist, size.max()
            angle, shift = math.atan2(dx, -dy), ROI_SHIFT * side
            roi = RotatedRoi(
                x + shift * math.sin(angle), y - shift * math.cos(angle), ROI_SCALE * side, angle
            )
            rois.append(tile.map_roi_to_image(roi, INPUT_WIDTH_PX))
        return rois
