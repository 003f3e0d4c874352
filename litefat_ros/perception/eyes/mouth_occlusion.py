"""Detects an occluded mouth. The landmarker fits lips to any mask or hand, and LiteFat would use them."""

import math

from litefat_ros.camera.image import LazyImage
from litefat_ros.filters import apply_hysteresis, apply_low_pass
from litefat_ros.perception import thresholds
from litefat_ros.perception.eyes.patches import get_mouth_roi, standardise_patch
from litefat_ros.perception.face.geometry import FaceLandmarks
from litefat_ros.perception.models.eye_model_file import OCCLUDED, OPEN, load_eye_network


class MouthOcclusionDetector:
    """Runs a network with the eye network's architecture, and filters its occlusion logit over time."""

    def __init__(self, flatbuffer: bytes) -> None:
        self._network = load_eye_network(flatbuffer)
        self.reset()

    def reset(self) -> None:
        self._is_occluded, self._smoothed_logit, self._last_time_s = False, 0.0, -math.inf

    def detect_occlusion(self, image: LazyImage, face: FaceLandmarks, now_s: float) -> bool:
        self._network.get_input_view()[0, :, :, 0] = standardise_patch(
            get_mouth_roi(face).extract_patch(image)
        )
        self._network.run_inference()
        (logits,) = self._network.get_output_list()
        logit = logits[OCCLUDED] - logits[OPEN]
        step_s, self._last_time_s = now_s - self._last_time_s, now_s
        self._smoothed_logit = apply_low_pass(
            self._smoothed_logit, logit, step_s, thresholds.OCCLUSION_TIME_CONSTANT_S
        )
        self._is_occluded = apply_hysteresis(
            self._is_occluded,
            self._smoothed_logit,
            thresholds.OCCLUSION_ON_LOGIT,
            thresholds.OCCLUSION_OFF_LOGIT,
        )
        return self._is_occluded
