"""The track of one face, the driver's or another: its position and its state."""

import math
from enum import Enum, auto

from litefat_ros.filters import apply_hysteresis, apply_low_pass
from litefat_ros.measurements import FaceMeasurement
from litefat_ros.perception import thresholds
from litefat_ros.perception.face.geometry import FaceLandmarks
from litefat_ros.perception.face.roi import RotatedRoi
from litefat_ros.perception.tracking.motion import MotionDetector


class TrackState(Enum):
    """The evidence that a track is a person. Only `LIVE` and `ASLEEP` alternate; the others never return."""

    TENTATIVE = auto()  # the landmarker's logit is low, as on a headrest, where the landmarks drift
    CONFIRMED = auto()  # a face, but possibly a photograph
    LIVE = auto()  # it has blinked or moved; a translation of the whole image counts as neither
    ASLEEP = auto()  # live, and its eyes were mostly closed when they were last visible


class FaceTrack:
    """One face over time. `record_face` updates its position, and `update_state` its `state`."""

    def __init__(self, roi: RotatedRoi, now_s: float) -> None:
        self.state = TrackState.TENTATIVE
        self.baseline_roi = self.last_roi = roi
        self.face: FaceLandmarks | None = None  # the last landmarks; None if only the detector has found it
        self.start_time_s = self.last_face_time_s = now_s
        self.is_identity_certain = True  # the face has been tracked continuously from `baseline_roi`
        self.profile_yaw = math.nan  # of a head that was detected in profile since the face was lost
        self.undetected_duration_s = 0.0  # counts only the time in which the driver is tracked
        self.static_duration_s = 0.0  # the time observed without a blink, motion or closed eyes
        self.last_motion_time_s = -math.inf  # of the head or the lips
        self._tracked_duration_s = 0.0
        self._net_seated_duration_s = 0.0  # the time seated minus the time leaning
        self._baseline_logit = self._baseline_yaw = self._filtered_logit = math.nan
        # It starts between its thresholds, so that the first measurement alone changes no state.
        self._filtered_closed = (thresholds.MAX_OPEN_PROBABILITY + thresholds.MIN_ASLEEP_PROBABILITY) / 2
        self._last_state_time_s = math.inf
        self._motion_detector = MotionDetector(
            thresholds.MIN_HEAD_ROTATION, thresholds.MIN_HEAD_ROTATION, thresholds.MIN_MOUTH_RATIO_CHANGE
        )

    @property
    def is_live(self) -> bool:
        return self.state in (TrackState.LIVE, TrackState.ASLEEP)

    @property
    def has_closed_eyes(self) -> bool:
        return apply_hysteresis(
            self.state is TrackState.ASLEEP,
            self._filtered_closed,
            thresholds.MIN_ASLEEP_PROBABILITY,
            thresholds.MAX_OPEN_PROBABILITY,
        )

    @property
    def is_false_positive(self) -> bool:
        """A false positive is not reported as a face. It is still tracked, because it may be confirmed."""
        return (
            self.state is TrackState.TENTATIVE
            and self.static_duration_s >= thresholds.MOTION_WINDOW_S
            and self._filtered_logit < thresholds.MAX_FALSE_POSITIVE_LOGIT
        )

    def matches_roi(self, roi: RotatedRoi, max_distance: float) -> bool:
        """Return whether `roi` fits in size, and is near `last_roi` or `max_distance` from the baseline."""
        size_ratio = roi.side / self.baseline_roi.side
        return thresholds.MIN_SIZE_RATIO < size_ratio < 1 / thresholds.MIN_SIZE_RATIO and (
            self.baseline_roi.distance_to(roi) < max_distance
            or self.last_roi.distance_to(roi) < thresholds.MAX_SEATED_DISTANCE
        )

    def get_reacquisition_logit(self, now_s: float) -> float:
        """Return the landmarker logit that the lost face must exceed.

        It is higher for `STALE_TRACK_S` after the head turned away, because hair can be detected as a face.
        """
        is_profile = not math.isnan(self.profile_yaw)
        min_logit = thresholds.MAX_FALSE_POSITIVE_LOGIT if is_profile else 0.0
        is_turned = is_profile or (
            self.face and abs(self.face.yaw - self._baseline_yaw) > thresholds.MIN_TURNED_YAW
        )
        if is_turned and now_s - self.last_face_time_s < thresholds.STALE_TRACK_S:
            return max(min_logit, thresholds.REACQUISITION_LOGIT_FRACTION * self._baseline_logit)
        return min_logit

    def rescale_rois(self, factor: float) -> None:
        self.baseline_roi, self.last_roi = (
            RotatedRoi(roi.x * factor, roi.y * factor, roi.side * factor, roi.angle)
            for roi in (self.baseline_roi, self.last_roi)
        )

    def record_face(self, face: FaceLandmarks, now_s: float) -> None:
        """Update the position and the baselines, which are means at first and then low-pass filters."""
        roi, step_s = face.roi, min(now_s - self.last_face_time_s, thresholds.MAX_TRACK_STEP_S)
        is_seated = self.baseline_roi.distance_to(roi) < thresholds.MAX_SEATED_DISTANCE
        self.is_identity_certain = is_seated or (
            self.is_identity_certain and self.last_roi.distance_to(roi) < thresholds.MAX_SEATED_DISTANCE
        )
        if not self.face:  # the detector's ROI differs from the landmarker's by up to 30% in size
            self.baseline_roi, self._baseline_logit, self._baseline_yaw = roi, face.logit, face.yaw
        elif step_s > 0 and self.state is not TrackState.ASLEEP:  # a slump must not become the baseline
            self._update_baselines(face, step_s, is_seated)
        self.face, self.last_roi, self.last_face_time_s = face, roi, now_s
        self.profile_yaw, self.undetected_duration_s = math.nan, 0.0

    def _update_baselines(self, face: FaceLandmarks, step_s: float, is_seated: bool) -> None:
        self._tracked_duration_s += step_s
        self._net_seated_duration_s += step_s if is_seated else -step_s
        time_constant_s = (
            min(self._tracked_duration_s, thresholds.SEATED_TIME_CONSTANT_S)
            if is_seated
            else thresholds.LEANING_TIME_CONSTANT_S
        )
        x, y, side, self._baseline_logit, self._baseline_yaw = (
            apply_low_pass(value, sample, step_s, time_constant_s)
            for value, sample in zip(
                (*self.baseline_roi[:3], self._baseline_logit, self._baseline_yaw),
                (*face.roi[:3], face.logit, face.yaw),
                strict=True,
            )
        )
        self.baseline_roi = RotatedRoi(x, y, side)
        # If the face was leaning at its first detection, restart the baseline at the current ROI.
        if self._net_seated_duration_s < 0 and self.is_identity_certain:
            self.baseline_roi, self._net_seated_duration_s = face.roi, 0.0

    def update_state(
        self, now_s: float, measurement: FaceMeasurement, logit: float, *, is_driver: bool = True
    ) -> None:
        """`logit` is the landmarker's face logit.

        Unless `is_driver`, a motion window holds one landmarker run, so motion needs stronger evidence.
        """
        step_s = min(max(now_s - self._last_state_time_s, 0.0), thresholds.MAX_TRACK_STEP_S)
        self._last_state_time_s, eyes, is_active = now_s, measurement.eyes, False
        if self.state is TrackState.TENTATIVE:
            self._filtered_logit = apply_low_pass(
                self._filtered_logit, logit, step_s, thresholds.EVIDENCE_TIME_CONSTANT_S
            )
            if self._filtered_logit >= thresholds.CONFIRMED_FACE_LOGIT:
                self.state = TrackState.CONFIRMED
        if eyes and self._filtered_logit >= thresholds.MAX_FALSE_POSITIVE_LOGIT:
            is_active = (  # a blink
                self._filtered_closed < thresholds.MAX_OPEN_PROBABILITY
                and eyes.closed_probability > thresholds.MIN_BLINK_PROBABILITY
            )
            self._filtered_closed = apply_low_pass(
                self._filtered_closed, eyes.closed_probability, step_s, thresholds.EVIDENCE_TIME_CONSTANT_S
            )
        has_closed_eyes = self.has_closed_eyes
        if self.state is not TrackState.TENTATIVE:
            is_active |= has_closed_eyes
            min_logit = (
                thresholds.CONFIRMED_FACE_LOGIT if is_driver else thresholds.MIN_CANDIDATE_MOTION_LOGIT
            )
            factor = 1.0 if is_driver else thresholds.CANDIDATE_MOTION_FACTOR
            samples = measurement.yaw, measurement.pitch, measurement.mouth_aspect_ratio
            if logit >= min_logit and self._motion_detector.detect_motion(step_s, samples, factor):
                is_active, self.last_motion_time_s = True, now_s
        if is_active or self.is_live:
            self.state = TrackState.ASLEEP if has_closed_eyes else TrackState.LIVE
        self.static_duration_s = 0.0 if is_active or has_closed_eyes else self.static_duration_s + step_s
