"""Converts an image to one observation, and schedules when each network runs."""

import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from litefat_ros.camera.image import LazyImage
from litefat_ros.errors import ModelError
from litefat_ros.measurements import EyeMeasurement, FaceMeasurement
from litefat_ros.perception import thresholds
from litefat_ros.perception.activity.classifier import ActivityClassifier, ActivityPrediction
from litefat_ros.perception.eyes.estimator import EyeEstimate, EyeStateEstimator
from litefat_ros.perception.eyes.mouth_occlusion import MouthOcclusionDetector
from litefat_ros.perception.eyes.patches import PatchRoi, get_eye_rois
from litefat_ros.perception.face.geometry import FaceLandmarks
from litefat_ros.perception.face.roi import RotatedRoi
from litefat_ros.perception.face.rotation import RotationEstimator
from litefat_ros.perception.hands.landmarker import HandLandmarks
from litefat_ros.perception.hands.tracker import SEARCH_DIRECTIONS, HandTracker
from litefat_ros.perception.models.activity_model_file import ModelFile
from litefat_ros.perception.models.eye_model_file import EyeModelFile
from litefat_ros.perception.tracking.track import FaceTrack
from litefat_ros.perception.tracking.tracker import FaceTracker
from litefat_ros.settings import Settings
from litefat_ros.state import Roi

STAGES = "face", "classifier"
_DRIVER_SELECTION_SETTINGS = "rotation", "mirrored", "driver_region"


@dataclass(slots=True)
class DriverObservation:
    """The driver in one image."""

    face: FaceLandmarks  # in upright pixels
    roi: Roi  # in the image as received
    measurement: FaceMeasurement
    probabilities: tuple[float, ...]  # of normal, talking and yawning
    eye_estimate: EyeEstimate
    hand: HandLandmarks | None = None  # at the ear, from the latest sample


@dataclass(slots=True)
class FrameObservation:
    """The result for one image, and the wall time of each of `STAGES`."""

    driver: DriverObservation | None = None
    error_message: str = ""  # why the detected face is unreliable
    stage_durations_s: tuple[float, ...] = (0.0,) * len(STAGES)
    other_faces: Sequence[RotatedRoi] = ()  # the faces that are known not to be the driver's
    profile_yaw: float = math.nan  # if `driver` is None: the yaw of a head that was lost by turning away
    next_needs_colour: bool = True  # the face landmarker or a hand network is due; the others need only grey


@dataclass(slots=True)
class _LandmarkCache:
    """The landmarker's last result, and the values that are computed only when it runs."""

    time_s: float
    image_size: tuple[int, int]
    face: FaceLandmarks
    eye_rois: list[PatchRoi]
    roi: Roi
    are_eyes_visible: bool
    is_mouth_occluded: bool
    drift: float = 0.0  # the sum of the eye offsets applied since `time_s`, in inter-ocular distances

    def apply_offset(self, image: LazyImage, offset: tuple[float, float]) -> "_LandmarkCache":
        (left, down), scale_px, angle = offset, self.eye_rois[0].scale_px, self.face.roi.angle
        cos, sin = scale_px * math.cos(angle), scale_px * math.sin(angle)
        face = self.face.translate_by(left * cos - down * sin, left * sin + down * cos)
        roi, drift = Roi(*image.box_to_roi(face.box)), self.drift + math.hypot(*offset)
        return replace(self, face=face, eye_rois=get_eye_rois(face), roi=roi, drift=drift)


def _are_eyes_open(eyes: EyeMeasurement | None) -> bool:
    return eyes is not None and eyes.closed_probability < thresholds.MAX_OPEN_PROBABILITY


class PerceptionPipeline:
    """Runs the eye network on every frame, and the landmarker periodically or after a large eye offset."""

    def __init__(self, model: ModelFile, eye_model: EyeModelFile, settings: Settings) -> None:
        options = model.description.options
        self.tracker = FaceTracker(settings.models_dir, options.refined_eyes)
        self._classifier = ActivityClassifier(model)
        self._eye_estimator, self._occlusion_detector = (
            EyeStateEstimator(eye_model.network),
            MouthOcclusionDetector(eye_model.mouth_network),
        )
        self._hand_tracker, self.hand_error_message = None, ""
        try:
            if settings.detect_hands:
                self._hand_tracker = HandTracker(settings.models_dir)
        except ModelError as error:  # the other causes must not depend on these networks
            self.hand_error_message = f"hand_at_ear is off, because {error}"
            logging.getLogger(__name__).warning("litefat: %s", self.hand_error_message)
        self._settings = settings
        self._landmark_period_s = min(options.landmark_period_s, thresholds.LANDMARKER_PERIOD_S)
        self._driver_id = 0  # never reset, so that each selected face has its own
        self.reset()

    def reset(self) -> None:
        tracker = self.tracker
        tracker.reset()
        self._classifier.reset()
        self._occlusion_detector.reset()
        self._rotation_estimator = RotationEstimator(tracker.detector, tracker.landmarker)
        self._track: FaceTrack | None = None
        self._cache: _LandmarkCache | None = None
        self._is_idle, self._last_frame_time_s = False, -math.inf
        self._hand_step_time_s = -math.inf
        if self._hand_tracker:
            self._hand_tracker.reset()

    def apply_settings(self, settings: Settings) -> None:
        previous, self._settings = self._settings, settings
        if any(getattr(previous, name) != getattr(settings, name) for name in _DRIVER_SELECTION_SETTINGS):
            self.reset()

    def process_image(self, image: LazyImage, now_s: float) -> FrameObservation:
        start_time_s, next_frame_time_s, self._last_frame_time_s = (
            time.perf_counter(),
            2 * now_s - self._last_frame_time_s,
            now_s,
        )
        if self.tracker.measure_other_faces(image, now_s, self._measure_eyes):
            self._cache = None
        estimate = self._track_eyes(image, now_s) or self._detect_eyes(image, now_s)
        cache, track, face_end_time_s = self._cache, self._track, time.perf_counter()
        prediction = self._classifier.update(
            image, cache.face if cache and not cache.is_mouth_occluded else None, now_s
        )
        stage_durations_s = face_end_time_s - start_time_s, time.perf_counter() - face_end_time_s
        selector = self.tracker.selector
        other_faces = [other.last_roi for other in selector.others]
        if not (cache and estimate and track):
            profile_yaw = track.profile_yaw if track else math.nan
            return FrameObservation(None, "", stage_durations_s, other_faces, profile_yaw)
        face, baseline_roi = cache.face, track.baseline_roi
        prediction, mouth_aspect_ratio = (
            (ActivityPrediction(), math.nan)
            if cache.is_mouth_occluded
            else (prediction, face.mouth_aspect_ratio)
        )
        frame_period_s = next_frame_time_s - now_s
        is_hand_at_ear = self._sample_hand(image, now_s, frame_period_s, cache, estimate.eyes)
        # The hand networks count towards the stage `face`.
        stage_durations_s = time.perf_counter() - start_time_s - stage_durations_s[1], stage_durations_s[1]
        measurement = FaceMeasurement(
            face.yaw,
            face.pitch,
            face.roll,
            baseline_roi.distance_to(face.roi),
            estimate.eyes,
            mouth_aspect_ratio,
            prediction.activity,
            self._driver_id,
            drop_distance=(face.roi.y - baseline_roi.y) / baseline_roi.face_width,
            motionless_s=now_s - track.last_motion_time_s,
            is_ambiguous=selector.is_ambiguous(),
            is_hand_at_ear=is_hand_at_ear,
        )
        normal_probability, _, _ = prediction.probabilities
        self._is_idle = normal_probability > thresholds.MIN_IDLE_NORMAL_PROBABILITY and _are_eyes_open(
            measurement.eyes
        )
        track.update_state(now_s, measurement, face.logit)
        rotation_estimator = self._rotation_estimator
        error_message = (
            "" if track.is_false_positive else rotation_estimator.check_rotation(image, face, now_s)
        )
        if track.is_false_positive or not (error_message or rotation_estimator.is_upright):
            return FrameObservation(stage_durations_s=stage_durations_s, other_faces=other_faces)
        if not error_message and track.static_duration_s >= thresholds.LIVENESS_TIMEOUT_S:
            error_message = (
                f"the face has not blinked or moved for {thresholds.LIVENESS_TIMEOUT_S:g} s: "
                "the image may not be live"
            )
        hand = self._hand_tracker.get_hand(now_s) if self._hand_tracker else None
        driver = DriverObservation(face, cache.roi, measurement, prediction.probabilities, estimate, hand)
        return FrameObservation(
            driver,
            error_message,
            stage_durations_s,
            other_faces,
            next_needs_colour=self._is_landmarker_due(next_frame_time_s, cache)
            or next_frame_time_s >= self._get_hand_due_time(now_s, frame_period_s),
        )

    def _track_eyes(self, image: LazyImage, now_s: float) -> EyeEstimate | None:
        """Estimate the eyes from the cached ROIs. Return None if the landmarker is due or they are lost."""
        cache = self._cache
        if (
            not cache
            or cache.image_size != (image.width, image.height)
            or self._is_landmarker_due(now_s, cache)
        ):
            return None
        for _ in range(2):
            estimate = self._eye_estimator.estimate_state(image, cache.eye_rois, cache.face.eye_weights)
            offset = math.hypot(*estimate.offset)
            # The policy classifies closed eyes by the head motion, so they require a more accurate pose.
            max_drift = (
                thresholds.MAX_EYE_DRIFT if _are_eyes_open(estimate.eyes) else thresholds.MAX_EYE_OFFSET
            )
            if (cache.are_eyes_visible and not estimate.eyes) or cache.drift + offset > max_drift:
                break
            if offset > thresholds.MIN_EYE_OFFSET:
                cache = self._cache = cache.apply_offset(image, estimate.offset)
            if offset <= thresholds.MAX_EYE_OFFSET:
                return estimate
        return None

    def _is_landmarker_due(self, now_s: float, cache: _LandmarkCache) -> bool:
        """LiteFat uses landmarks only on key frames, so a run is delayed briefly to coincide with one."""
        age_s, factor = now_s - cache.time_s, thresholds.IDLE_PERIOD_FACTOR if self._is_idle else 1.0
        if (
            not self._settings.skip_unchanged
            or age_s >= factor * thresholds.LANDMARKER_PERIOD_S + thresholds.PERIOD_TOLERANCE_S
        ):
            return True
        return (
            age_s >= factor * self._landmark_period_s - thresholds.PERIOD_TOLERANCE_S
            and self._classifier.is_key_frame(now_s)
        )

    def _sample_hand(
        self,
        image: LazyImage,
        now_s: float,
        frame_period_s: float,
        cache: _LandmarkCache,
        eyes: EyeMeasurement | None,
    ) -> bool | None:
        """Run one hand network if it is due, never in a closure, and preferably not with the landmarker."""
        deferral_s = thresholds.MAX_HAND_DEFERRAL_S if cache.time_s == now_s else 0.0
        if (
            not self._hand_tracker
            or now_s < self._get_hand_due_time(now_s, frame_period_s) + deferral_s
            or (eyes and eyes.closed_probability > thresholds.MIN_BLINK_PROBABILITY)
        ):
            return None
        self._hand_step_time_s = now_s
        return self._hand_tracker.run_step(image, cache.face, now_s)

    def _get_hand_due_time(self, now_s: float, frame_period_s: float) -> float:
        if not (tracker := self._hand_tracker):
            return math.inf
        if tracker.has_candidate:
            period_s = 0.0
        elif tracker.is_tracking(now_s):
            period_s = thresholds.HAND_TRACKING_PERIOD_S
        elif tracker.search_count < len(SEARCH_DIRECTIONS):
            period_s = thresholds.MIN_HAND_SEARCH_PERIOD_S
        else:
            period_s = max(
                thresholds.HAND_SEARCH_FRAME_COUNT * frame_period_s, thresholds.MIN_HAND_SEARCH_PERIOD_S
            )
        return self._hand_step_time_s + min(period_s, thresholds.MAX_HAND_SEARCH_PERIOD_S)

    def _detect_eyes(self, image: LazyImage, now_s: float) -> EyeEstimate | None:
        if not (face := self._find_driver_face(image, now_s)):
            self._cache = None
            return None
        eye_rois = get_eye_rois(face)
        estimate = self._eye_estimator.estimate_state(image, eye_rois, face.eye_weights)
        roi = Roi(*image.box_to_roi(face.box))
        self._cache = _LandmarkCache(
            now_s,
            (image.width, image.height),
            face,
            eye_rois,
            roi,
            estimate.eyes is not None,
            self._occlusion_detector.detect_occlusion(image, face, now_s),
        )
        return estimate

    def _find_driver_face(self, image: LazyImage, now_s: float) -> FaceLandmarks | None:
        face = self.tracker.track_driver(image, now_s, self._settings.driver_region)
        if self.tracker.selector.driver is not self._track:
            self._track, self._driver_id = self.tracker.selector.driver, self._driver_id + 1
            self._classifier.reset()
        return face

    def _measure_eyes(self, image: LazyImage, face: FaceLandmarks) -> EyeMeasurement | None:
        return self._eye_estimator.estimate_state(image, get_eye_rois(face), face.eye_weights).eyes
