"""Per-frame eyelid state: openness relative to the driver's baseline, and open, closed or lowered."""

import math
from collections import deque
from dataclasses import dataclass
from statistics import median_high

from litefat_ros.measurements import EyeMeasurement, FaceMeasurement
from litefat_ros.policy import thresholds
from litefat_ros.policy.signals.calibration import RelativeHeadPose
from litefat_ros.settings import Settings
from litefat_ros.state import NAN, Activity, Eyes


@dataclass(slots=True)
class EyelidState:
    """The state of the eyelids in one frame."""

    eyes: Eyes = Eyes.UNKNOWN
    openness: float = NAN  # published as `eye_openness`
    aperture: float = NAN  # normalized aspect ratio times (1 - closed probability), for blink detection
    is_lowered: bool = False  # by a downward glance
    open_confidence: float = 0.0  # the weight of an open reading as evidence, even in a degraded image
    excess_aperture: float = 0.0  # the part of `aperture` above 1; 0 until the baseline is valid


class EyeAspectRatioBaseline:
    """Estimate the median aspect ratio of the driver's open eyes.

    Samples with lowered eyelids are used only if there are fewer than `MIN_NON_LOWERED_SAMPLE_COUNT` others.
    """

    def __init__(self) -> None:
        self._baseline, self._min_baseline = thresholds.DEFAULT_ASPECT_RATIO, thresholds.MIN_ASPECT_RATIO
        self._samples: deque[EyeMeasurement] = deque(maxlen=thresholds.MAX_SAMPLE_COUNT)
        self._last_sample_time_s = -math.inf

    @property
    def is_valid(self) -> bool:
        return len(self._samples) >= thresholds.MIN_VALID_SAMPLE_COUNT

    def normalize_aspect_ratio(self, eye_aspect_ratio: float) -> float:
        return eye_aspect_ratio / self._baseline

    def add_sample(self, now_s: float, eyes: EyeMeasurement) -> None:
        if now_s - self._last_sample_time_s < thresholds.BASELINE_SAMPLE_PERIOD_S * 0.95:
            return
        self._last_sample_time_s = now_s
        self._samples.append(eyes)
        aspect_ratios = [
            sample.eye_aspect_ratio
            for sample in self._samples
            if sample.lowered_probability <= thresholds.MIN_LOWERED_PROBABILITY
        ]
        if len(aspect_ratios) < thresholds.MIN_NON_LOWERED_SAMPLE_COUNT:
            aspect_ratios = [sample.eye_aspect_ratio for sample in self._samples]
        self._baseline = min(max(median_high(aspect_ratios), self._min_baseline), thresholds.MAX_ASPECT_RATIO)
        if len(self._samples) == thresholds.CALIBRATED_SAMPLE_COUNT:
            self._min_baseline = max(
                thresholds.MIN_ASPECT_RATIO, self._baseline * (1 - thresholds.MAX_BASELINE_DECLINE)
            )


class EyelidClassifier:
    """Convert the eye network's probabilities to an `EyelidState`."""

    def __init__(self) -> None:
        self._baseline = EyeAspectRatioBaseline()
        self._lowered_s = 0.0

    def update(
        self,
        now_s: float,
        step_s: float,
        measurement: FaceMeasurement | None,
        head_pose: RelativeHeadPose,
        was_closed: bool,
        settings: Settings,
    ) -> EyelidState:
        if (
            measurement is None
            or measurement.eyes is None
            or abs(measurement.yaw) > thresholds.MAX_CAMERA_YAW
        ):
            return EyelidState()
        eyes = measurement.eyes
        normalized_aspect_ratio = self._baseline.normalize_aspect_ratio(eyes.eye_aspect_ratio)
        closed_probability = eyes.closed_probability / (
            1 - (1 - thresholds.LOWERED_CLASS_WEIGHT) * eyes.lowered_probability
        )
        aperture = normalized_aspect_ratio * (1 - closed_probability)
        openness = max(normalized_aspect_ratio, thresholds.OPENNESS_FLOOR) * (
            1 - closed_probability * closed_probability
        )
        if openness < settings.closed_openness + (thresholds.OPENNESS_HYSTERESIS if was_closed else 0.0):
            return EyelidState(Eyes.CLOSED, openness, aperture)
        if closed_probability > thresholds.UNCERTAIN_CLOSED_PROBABILITY:
            return EyelidState(aperture=aperture)
        confidence = 1 - thresholds.CONFIDENCE_LOSS_PER_PROBABILITY * closed_probability
        if eyes.is_degraded:
            return EyelidState(aperture=aperture, open_confidence=confidence)
        is_lowered = self._classify_lowered(step_s, eyes, normalized_aspect_ratio)
        is_neutral = (
            math.hypot(head_pose.yaw, head_pose.pitch) <= thresholds.MAX_BASELINE_HEAD_ANGLE
            and measurement.activity is not Activity.YAWNING
        )
        if is_neutral and not (is_lowered and self._baseline.is_valid):
            self._baseline.add_sample(now_s, eyes)
        excess_aperture = max(aperture - 1, 0.0) if self._baseline.is_valid else 0.0
        return EyelidState(Eyes.OPEN, openness, aperture, is_lowered, confidence, excess_aperture)

    def _classify_lowered(self, step_s: float, eyes: EyeMeasurement, normalized_aspect_ratio: float) -> bool:
        """Return whether the eyelids are lowered by a glance.

        After `UNLIKELY_ROAD_TIMEOUT_S`, lowered eyelids are treated as the driver's normal gaze at the road.
        """
        is_lowered = (
            eyes.lowered_probability > thresholds.MIN_LOWERED_PROBABILITY
            and normalized_aspect_ratio < thresholds.MAX_LOWERED_ASPECT_RATIO
        )
        delta_s = step_s if is_lowered else -thresholds.TIMEOUT_DECAY_RATE * step_s
        self._lowered_s = min(max(self._lowered_s + delta_s, 0.0), 2 * thresholds.UNLIKELY_ROAD_TIMEOUT_S)
        return is_lowered and self._lowered_s < thresholds.UNLIKELY_ROAD_TIMEOUT_S
