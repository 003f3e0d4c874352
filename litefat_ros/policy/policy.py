"""The alert policy: compute the fields of `DriverState` from timestamped face measurements."""

from dataclasses import dataclass

from litefat_ros.measurements import FaceMeasurement
from litefat_ros.policy import thresholds
from litefat_ros.policy.alert_levels import AlertLatch
from litefat_ros.policy.rules.registry import CAUSE_REGISTRY, CauseCategory
from litefat_ros.policy.signals.calibration import NeutralPose
from litefat_ros.policy.signals.drowsiness import DrowsinessState
from litefat_ros.policy.signals.processor import SignalProcessor, Signals
from litefat_ros.policy.signals.vehicle import VehicleContext
from litefat_ros.settings import Settings
from litefat_ros.state import NAN, Alert, Cause, DriverState, Eyes, Status

_CALIBRATION_SETTINGS = "forward_yaw_deg", "forward_pitch_deg", "rotation", "mirrored", "driver_region"
_NO_CAUSES = Cause(0)


@dataclass(slots=True)
class _CategoryState:
    """The highest alert and the decaying score of the causes in one category."""

    alert: Alert = Alert.UNKNOWN
    score: float = 0.0


class Policy:
    """Update the signals, evaluate each registered rule, and aggregate the alerts by category."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._signal_processor = settings, SignalProcessor(settings)
        categories = {category: _CategoryState() for category in CauseCategory}
        self._categories = tuple(categories.values())
        self._rules = [
            (cause, spec, spec.rule_class(), AlertLatch(), categories[spec.category])
            for cause, spec in CAUSE_REGISTRY.items()
        ]
        self.drowsiness = DrowsinessState()  # of the last state
        self.cause_levels: dict[Cause, Alert] = {}  # of the causes in the last state

    @property
    def neutral_pose(self) -> NeutralPose:
        return self._signal_processor.neutral_pose

    def apply_settings(self, settings: Settings) -> None:
        """Replace the settings, and reset the calibration if any of `_CALIBRATION_SETTINGS` changed."""
        old, self._settings = self._settings, settings
        if any(repr(getattr(old, name)) != repr(getattr(settings, name)) for name in _CALIBRATION_SETTINGS):
            self._signal_processor.reset_calibration(settings)

    def update(
        self,
        now_s: float,
        measurement: FaceMeasurement | None,
        status: Status = Status.OK,
        speed_mps: float = NAN,
        profile_yaw: float = NAN,
        yaw_rate_radps: float = NAN,
    ) -> DriverState:
        """Advance to `now_s` and return the state.

        If `measurement` is None, `status` gives the reason, and `profile_yaw` is the yaw of a head that
        was detected in profile only, or NaN. `speed_mps` is negative in reverse.
        """
        settings = self._settings
        vehicle = VehicleContext.from_velocity(speed_mps, yaw_rate_radps, settings)
        signals = self._signal_processor.update(now_s, measurement, profile_yaw, status, vehicle, settings)
        self.drowsiness, face_detected = signals.drowsiness, signals.face_detected
        fatigue, distraction, availability = self._categories
        default_alert = Alert.NONE if signals.is_driver_verified else Alert.UNKNOWN
        fatigue.alert = distraction.alert = availability.alert = default_alert
        if face_detected:
            for category in self._categories:
                if category.score:
                    category.score = max(category.score - signals.step_s / thresholds.SCORE_DECAY_S, 0.0)
        alert, causes = self._evaluate_rules(signals, default_alert)
        if face_detected and alert is Alert.NOTICE and not signals.is_driver_verified:
            alert = Alert.UNKNOWN  # subscribers trust a notice with the status `ok`

        state = _create_state(signals)
        state.status, state.speed_mps, state.alert, state.causes = status, abs(speed_mps), alert, causes
        state.fatigue_alert, state.distraction_alert = fatigue.alert, distraction.alert
        if face_detected or fatigue.alert:
            state.fatigue = fatigue.score
        if face_detected or distraction.alert:
            state.distraction = distraction.score
        if distraction.alert is Alert.NONE and not signals.neutral_pose.is_usable:
            state.distraction_alert = Alert.UNKNOWN
        return state

    def _evaluate_rules(self, signals: Signals, alert: Alert) -> tuple[Alert, Cause]:
        """Raise the categories' alerts and scores. Return the highest alert, at least `alert`, and causes."""
        settings, causes, self.cause_levels = self._settings, _NO_CAUSES, {}
        for cause, spec, rule, latch, category in self._rules:
            if latch.level is Alert.NONE and rule.is_idle(signals):
                continue
            result = rule.evaluate_rule(signals, settings)
            if result.score > category.score:
                category.score = min(result.score, 1.0)
            if latch.level is result.target_level is Alert.NONE:
                continue
            level = latch.update(
                result.target_level, result.recovery_time_s, settings.recovery_s, result.restarts_recovery
            )
            if level is not Alert.NONE:
                causes |= cause
                is_muted = signals.motion < spec.min_audible_motion
                level = self.cause_levels[cause] = Alert.NOTICE if is_muted else level
                category.alert, alert = max(category.alert, level), max(alert, level)
        return alert, causes


def _create_state(signals: Signals) -> DriverState:
    """Assign the fields one by one, which is faster than passing them as keyword arguments."""
    state, closure, head_pose = DriverState(), signals.closure, signals.head_pose
    state.activity, state.perclos = signals.activity, signals.perclos.value
    state.eyes, state.eyes_closed_s = closure.eyes, closure.duration_s
    state.eye_openness = NAN if closure.eyes is Eyes.UNKNOWN else signals.eyelids.openness
    state.attention, state.away_s = signals.glance.attention, signals.glance.duration_s
    state.head_yaw, state.head_pitch, state.head_roll = head_pose.yaw, head_pose.pitch, head_pose.roll
    state.gaze_yaw, state.gaze_pitch = signals.gaze.yaw, signals.gaze.pitch
    state.calibrated, state.microsleep_count = signals.neutral_pose.is_calibrated, closure.microsleep_count
    state.yawn_count, state.blink_count = signals.yawn.total_count, signals.blink_count
    return state
