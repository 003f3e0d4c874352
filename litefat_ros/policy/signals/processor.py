"""Convert a sequence of face measurements to `Signals`, the only measured input of the rules."""

from dataclasses import dataclass

from litefat_ros.measurements import FaceMeasurement
from litefat_ros.policy import thresholds
from litefat_ros.policy.signals.blinks import BlinkDetector
from litefat_ros.policy.signals.calibration import (
    HeadEyePose,
    NeutralPose,
    NeutralPoseCalibrator,
    RelativeHeadPose,
)
from litefat_ros.policy.signals.drowsiness import DrowsinessEstimator, DrowsinessState
from litefat_ros.policy.signals.eye_closure import ClosureInput, EyeClosureState, EyeClosureTracker
from litefat_ros.policy.signals.eyelids import EyelidClassifier, EyelidState
from litefat_ros.policy.signals.gaze import GazeState, GazeZoneClassifier, are_irises_visible
from litefat_ros.policy.signals.glances import GlanceState, GlanceTracker
from litefat_ros.policy.signals.perclos import PerclosEstimator, PerclosState
from litefat_ros.policy.signals.posture import HeadPostureTracker
from litefat_ros.policy.signals.vehicle import VehicleContext, VehicleMotion
from litefat_ros.policy.signals.yawns import YawnDetector, YawnState
from litefat_ros.settings import Settings
from litefat_ros.state import NAN, Activity, Attention, Eyes, Status


@dataclass(slots=True)
class Signals:
    """The signals of one step, which is a frame or a tick without a frame."""

    now_s: float
    step_s: float
    motion: VehicleMotion
    is_reversing_out_of_view: bool
    face_detected: bool
    is_driver_verified: bool  # the face is unambiguously the driver's, and has been observed awake
    activity: Activity
    is_hand_at_ear: bool | None  # None unless this step has a sample
    eyelids: EyelidState
    blink_count: int
    closure: EyeClosureState
    perclos: PerclosState
    drowsiness: DrowsinessState
    yawn: YawnState
    neutral_pose: NeutralPose
    head_pose: RelativeHeadPose
    gaze: GazeState
    glance: GlanceState

    def get_step_if(self, condition: bool) -> float:
        """Return `step_s` if `condition` is true, and otherwise 0."""
        return self.step_s if condition else 0.0


class SignalProcessor:
    """Own the stateful detectors and trackers, and update them once per step."""

    def __init__(self, settings: Settings) -> None:
        self._blink_detector, self._yawn_detector = BlinkDetector(), YawnDetector()
        self._closure_tracker, self._perclos_estimator = EyeClosureTracker(), PerclosEstimator()
        self._glance_tracker = GlanceTracker()
        self._last_update_time_s: float | None = None
        self._is_closure_active = False
        self._reset_driver(0, settings)

    @property
    def neutral_pose(self) -> NeutralPose:
        return self._calibrator.neutral_pose

    def reset_calibration(self, settings: Settings) -> None:
        self._calibrator = NeutralPoseCalibrator(settings)

    def _reset_driver(self, driver_id: int, settings: Settings) -> None:
        self._driver_id, self._was_awake = driver_id, False
        self._eyelid_classifier, self._gaze_classifier = EyelidClassifier(), GazeZoneClassifier()
        self._posture_tracker, self._drowsiness_estimator = HeadPostureTracker(), DrowsinessEstimator()
        self.reset_calibration(settings)

    def update(
        self,
        now_s: float,
        measurement: FaceMeasurement | None,
        profile_yaw: float,
        status: Status,
        vehicle: VehicleContext,
        settings: Settings,
    ) -> Signals:
        step_s = 0.0 if self._last_update_time_s is None else now_s - self._last_update_time_s
        self._last_update_time_s = now_s
        if measurement and measurement.driver_id != self._driver_id:
            self._reset_driver(measurement.driver_id, settings)
        neutral_pose, is_stationary = self.neutral_pose, vehicle.motion is VehicleMotion.STATIONARY
        if measurement:
            head_pose = neutral_pose.get_relative_head_pose(measurement)
            posture = self._posture_tracker.update(now_s, measurement, head_pose, neutral_pose, settings)
        else:
            head_pose = RelativeHeadPose()
            posture = self._posture_tracker.extrapolate_posture(profile_yaw, neutral_pose, settings)
        eyelids = self._eyelid_classifier.update(
            now_s, step_s, measurement, head_pose, self._is_closure_active, settings
        )
        yawn = self._yawn_detector.update(now_s, measurement, settings)
        # A yawn tilts the head back. A head that hangs forward with an open mouth is asleep.
        is_yawning = yawn.exempts_eye_closure and not posture.is_dropped
        closure = self._closure_tracker.update(
            now_s, ClosureInput(status, eyelids, posture, is_yawning, is_stationary), settings
        )
        self._is_closure_active, gaze = closure.is_active, GazeState()
        if measurement:
            is_open = closure.eyes is Eyes.OPEN
            # A provisional neutral pose may be a sleeper's, so the pitch to the camera is limited too.
            self._was_awake |= is_open or (
                closure.awake_s > 0 and measurement.pitch < thresholds.MAX_UPRIGHT_CAMERA_PITCH
            )
            gaze = self._gaze_classifier.update(
                now_s, step_s, measurement, head_pose, eyelids, closure, neutral_pose, vehicle, settings
            )
            is_eligible = is_open or not (closure.is_active or posture.is_slumped)
            is_manoeuvring = vehicle.is_reversing or (vehicle.path_yaw and neutral_pose.is_usable)
            if is_eligible and not (eyelids.is_lowered or yawn.is_active or is_manoeuvring):
                pose = _get_calibration_pose(measurement, eyelids, neutral_pose)
                self._calibrator.add_sample(pose, step_s, is_stationary, is_open or posture.is_scanning)
        is_turning_away = posture.is_turning_away and neutral_pose.is_usable
        glance = self._glance_tracker.update(step_s, gaze, status, is_turning_away, settings)
        # A yawn or a glance narrows the eyes without any blink.
        can_time_blink = not yawn.exempts_eye_closure and glance.attention is not Attention.AWAY
        opening = get_eye_opening(measurement) if can_time_blink else NAN
        return Signals(
            now_s,
            step_s,
            vehicle.motion,
            is_reversing_out_of_view=vehicle.is_reversing and status is Status.NO_FACE,
            face_detected=measurement is not None,
            is_driver_verified=self._was_awake and measurement is not None and not measurement.is_ambiguous,
            activity=measurement.activity if measurement else Activity.UNKNOWN,
            is_hand_at_ear=measurement.is_hand_at_ear if measurement else None,
            eyelids=eyelids,
            blink_count=self._blink_detector.update(now_s, step_s, eyelids.aperture, settings.blink_max_s),
            closure=closure,
            perclos=self._perclos_estimator.update(now_s, step_s, eyelids.eyes, closure, settings),
            drowsiness=self._drowsiness_estimator.update(now_s, step_s, opening),
            yawn=yawn,
            neutral_pose=neutral_pose,
            head_pose=head_pose,
            gaze=gaze,
            glance=glance,
        )


def get_eye_opening(measurement: FaceMeasurement | None) -> float:
    """Use the network's own outputs, because the floor of `eye_openness` distorts the shape of a blink."""
    if not measurement or not (eyes := measurement.eyes) or eyes.is_degraded:
        return NAN
    return eyes.eye_aspect_ratio * (1 - eyes.closed_probability)


def _get_calibration_pose(
    measurement: FaceMeasurement, eyelids: EyelidState, neutral_pose: NeutralPose
) -> HeadEyePose:
    head_angles = measurement.yaw, measurement.pitch, measurement.roll
    if measurement.eyes and are_irises_visible(eyelids):
        return HeadEyePose(*head_angles, measurement.eyes.yaw, measurement.eyes.pitch)
    return HeadEyePose(*head_angles, neutral_pose.pose.eye_yaw, neutral_pose.pose.eye_pitch)
