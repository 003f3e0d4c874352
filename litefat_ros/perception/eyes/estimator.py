"""Runs the eye network on both eyes, and fuses the two outputs into one measurement."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from litefat_ros.camera.image import LazyImage
from litefat_ros.measurements import EyeMeasurement
from litefat_ros.perception import thresholds
from litefat_ros.perception.eyes.patches import PatchRoi, extract_eye_patches, standardise_patch
from litefat_ros.perception.eyes.quality import EyePatchQuality
from litefat_ros.perception.models import eye_model_file as outputs

OUT_OF_IMAGE_LOGIT = 100.0  # the occlusion logit of an eye outside the image
_MIRRORED_OUTPUTS = outputs.GAZE_TO_NOSE, outputs.OFFSET_TO_NOSE


@dataclass(slots=True)
class EyeEstimate:
    """The fused measurement (None if neither eye is visible), and the offset from the patch centres."""

    eyes: EyeMeasurement | None
    offset: tuple[float, float] = (0.0, 0.0)  # to the driver's left and down, in inter-ocular distances
    network_outputs: Sequence[list[float]] = ()  # one row per eye, right eye first

    @property
    def per_eye_states(self) -> list[int]:
        """The most probable of `outputs.STATES` for each eye."""
        return [max(outputs.STATES, key=row.__getitem__) for row in self.network_outputs] or [
            outputs.OCCLUDED
        ] * 2


def _is_eye_sufficient(visibility: float, weight: float) -> bool:
    """Return whether one eye alone determines the state."""
    return visibility * min(weight / thresholds.MIN_SUFFICIENT_WEIGHT, 1) >= thresholds.MIN_VISIBILITY


def _compute_visibility(row: list[float]) -> float:
    """Return the probability that the eye is not occluded."""
    visible = math.exp(row[outputs.OPEN]) + math.exp(row[outputs.CLOSED]) + math.exp(row[outputs.LOWERED])
    return visible / (visible + math.exp(row[outputs.OCCLUDED]))


class EyeStateEstimator:
    """Weights each eye by its visibility, so that one visible eye is sufficient."""

    def __init__(self, flatbuffer: bytes) -> None:
        self._network = outputs.load_eye_network(flatbuffer)
        self._verified_angle = math.nan  # of the last ROIs, if they showed open, undegraded eyes

    def estimate_state(
        self, image: LazyImage, rois: list[PatchRoi], weights: tuple[float, float]
    ) -> EyeEstimate:
        """`rois` and `weights` list the right eye first."""
        patches = extract_eye_patches(image, *rois)
        for index, patch in enumerate(patches):
            self._network.get_input_view()[index, :, :, 0] = standardise_patch(patch)
        self._network.run_inference()
        rows = self._network.get_output_list()
        for row, roi in zip(rows, rois, strict=True):
            # Outside the image the landmarks are extrapolated, and the patch replicates the border pixels.
            if not roi.is_inside_image(image):
                row[outputs.OCCLUDED] = OUT_OF_IMAGE_LOGIT
        estimate = fuse_eye_outputs(rows, weights)
        # To save CPU, the quality is not measured again until the eyes stop being open, or the landmarker
        # runs. Nothing else changes the ROIs' angle.
        is_verified, self._verified_angle = rois[0].angle == self._verified_angle, math.nan
        if not (eyes := estimate.eyes):
            return estimate
        if not is_verified and all(
            EyePatchQuality.from_patch(patch).is_degraded
            for patch, row, weight in zip(patches, rows, weights, strict=True)
            if _is_eye_sufficient(_compute_visibility(row), weight)
        ):
            return replace(estimate, eyes=replace(eyes, is_degraded=True))
        if eyes.closed_probability < thresholds.MAX_OPEN_PROBABILITY:
            self._verified_angle = rois[0].angle
        return estimate


def fuse_eye_outputs(rows: list[list[float]], weights: tuple[float, float]) -> EyeEstimate:
    (right, left), (right_weight, left_weight) = rows, weights
    right_visibility, left_visibility = _compute_visibility(right), _compute_visibility(left)
    if not (
        _is_eye_sufficient(right_visibility, right_weight) or _is_eye_sufficient(left_visibility, left_weight)
    ):
        return EyeEstimate(None)
    for index in _MIRRORED_OUTPUTS:
        left[index] = -left[index]
    right_confidence, left_confidence = right_visibility**2 * right_weight, left_visibility**2 * left_weight
    right_fraction = right_confidence / (right_confidence + left_confidence)
    fused = [
        right_value * right_fraction + left_value * (1 - right_fraction)
        for right_value, left_value in zip(right, left, strict=True)
    ]
    closed, lowered = math.exp(fused[outputs.CLOSED]), math.exp(fused[outputs.LOWERED])
    total = math.exp(fused[outputs.OPEN]) + closed + lowered
    aspect_ratio, yaw, pitch = (
        max(fused[outputs.EYE_ASPECT_RATIO], 0.0),
        fused[outputs.GAZE_TO_NOSE],
        fused[outputs.GAZE_DOWN],
    )
    offset = fused[outputs.OFFSET_TO_NOSE], fused[outputs.OFFSET_DOWN]
    return EyeEstimate(
        EyeMeasurement(closed / total, lowered / total, aspect_ratio, yaw, pitch), offset, rows
    )
