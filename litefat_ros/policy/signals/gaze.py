"""Per-frame gaze angles, and their classification into on-road and off-road zones."""

import math
from dataclasses import dataclass
from enum import IntEnum, auto

from litefat_ros.filters import ExemptionQuota
from litefat_ros.measurements import FaceMeasurement
from litefat_ros.policy import thresholds
from litefat_ros.policy.signals.calibration import NeutralPose, RelativeHeadPose
from litefat_ros.policy.signals.eye_closure import EyeClosureState
from litefat_ros.policy.signals.eyelids import EyelidState
from litefat_ros.policy.signals.vehicle import VehicleContext
from litefat_ros.settings import Settings
from litefat_ros.state import NAN, Activity, Eyes


class GazeZone(IntEnum):
    """The zone that the driver looks at. SIDEWAYS includes looking up and leaning out of the seat."""

    UNKNOWN = auto()
    ROAD = auto()
    DOWN = auto()
    SIDEWAYS = auto()


@dataclass(slots=True)
class GazeState:
    """The gaze zone, and the sum of the head and eye angles relative to the neutral pose."""

    zone: GazeZone = GazeZone.UNKNOWN
    yaw: float = NAN  # both angles are NaN unless the irises are visible
    pitch: float = NAN
    detection_delay_s: float = 0.0  # the duration of a downward glance when it was distinguished from a blink


def are_irises_visible(eyelids: EyelidState) -> bool:
    return eyelids.eyes is Eyes.OPEN and not eyelids.is_lowered


class DownwardGlanceDetector:
    """Detect eyelids that stay lowered for longer than the transition into or out of a blink."""

    def __init__(self) -> None:
        self.is_glance = False
        self._start_time_s, self._last_lowered_time_s = math.inf, -math.inf
        self._quota = ExemptionQuota()

    def update(self, now_s: float, step_s: float, eyelids: EyelidState, settings: Settings) -> float:
        """Return the duration of a glance in the step that first detects it, and otherwise 0.

        A blink of up to `blink_max_s` does not end a glance.
        """
        if not eyelids.is_lowered:
            self._start_time_s = math.inf
            self.is_glance &= (
                not are_irises_visible(eyelids) and now_s - self._last_lowered_time_s <= settings.blink_max_s
            )
            return 0.0
        self._start_time_s, self._last_lowered_time_s = min(self._start_time_s, now_s), now_s
        lowered_s = now_s - self._start_time_s
        may_be_blink = not self.is_glance and lowered_s < thresholds.MAX_BLINK_TRANSITION_S
        if may_be_blink and self._quota.consume_quota(now_s, step_s, thresholds.EXEMPTION_QUOTA_S) == step_s:
            return 0.0
        detection_delay_s, self.is_glance = 0.0 if self.is_glance else lowered_s, True
        return detection_delay_s


class GazeZoneClassifier:
    """Classify the gaze zone with hysteresis. The last eye angles are reused for up to `blink_max_s`."""

    def __init__(self) -> None:
        self._zone = GazeZone.UNKNOWN
        self._eye_angles, self._eye_angles_time_s = (0.0, 0.0), -math.inf
        self._downward_detector, self._bend_quota = DownwardGlanceDetector(), ExemptionQuota()

    def update(
        self,
        now_s: float,
        step_s: float,
        measurement: FaceMeasurement,
        head_pose: RelativeHeadPose,
        eyelids: EyelidState,
        closure: EyeClosureState,
        neutral_pose: NeutralPose,
        vehicle: VehicleContext,
        settings: Settings,
    ) -> GazeState:
        irises = measurement.eyes if are_irises_visible(eyelids) else None
        if irises:
            pitch_correction = min(
                thresholds.PITCH_PER_EXCESS_APERTURE * eyelids.excess_aperture,
                thresholds.MAX_PITCH_CORRECTION,
                max(head_pose.pitch, 0.0),
            )
            self._eye_angles = (
                irises.yaw - neutral_pose.pose.eye_yaw,
                irises.pitch - neutral_pose.pose.eye_pitch - pitch_correction,
            )
            self._eye_angles_time_s = now_s
        elif now_s - self._eye_angles_time_s > settings.blink_max_s:
            self._eye_angles = 0.0, 0.0
        yaw, pitch = head_pose.yaw + self._eye_angles[0], head_pose.pitch + self._eye_angles[1]
        detection_delay_s = self._downward_detector.update(now_s, step_s, eyelids, settings)
        if closure.is_glance:
            is_blink = closure.duration_s <= settings.blink_max_s and self._zone is not GazeZone.DOWN
            self._zone = GazeZone.SIDEWAYS if is_blink else GazeZone.DOWN
            detection_delay_s = closure.duration_s if closure.duration_s > 0 else 0.0  # it may be NaN
        elif self._downward_detector.is_glance:  # does not depend on the neutral pose
            self._zone = GazeZone.DOWN
        elif neutral_pose.is_usable:
            zone = self._classify_zone(measurement, head_pose, yaw, pitch, settings)
            if zone is GazeZone.SIDEWAYS and vehicle.path_yaw * yaw > 0:
                bend_zone = self._classify_zone(
                    measurement, head_pose, yaw, pitch, settings, abs(vehicle.path_yaw)
                )
                if bend_zone is GazeZone.ROAD and self._bend_quota.consume_quota(
                    now_s, step_s, thresholds.MANOEUVRE_QUOTA_S
                ):
                    zone = bend_zone
            self._zone = zone
        else:
            self._zone = GazeZone.UNKNOWN
        return GazeState(self._zone, yaw if irises else NAN, pitch if irises else NAN, detection_delay_s)

    def _classify_zone(
        self,
        measurement: FaceMeasurement,
        head_pose: RelativeHeadPose,
        yaw: float,
        pitch: float,
        settings: Settings,
        exempt_yaw: float = 0.0,
    ) -> GazeZone:
        was_down, was_sideways = self._zone is GazeZone.DOWN, self._zone is GazeZone.SIDEWAYS
        down_threshold = math.radians(settings.down_deg) - (thresholds.ZONE_HYSTERESIS if was_down else 0)
        if max(pitch, head_pose.pitch - thresholds.MAX_EYE_COMPENSATION) > down_threshold:
            return GazeZone.DOWN
        # Ignore upward pitch during a yawn, which tilts the head back.
        upward_pitch = 0.0 if measurement.activity is Activity.YAWNING else -pitch
        sideways_threshold = math.radians(settings.sideways_deg) - (
            thresholds.ZONE_HYSTERESIS if was_sideways else 0
        )
        is_leaning = measurement.lean_distance > thresholds.MAX_SEATED_LEAN
        turn = max(abs(yaw), abs(head_pose.yaw) - thresholds.MAX_EYE_COMPENSATION)
        sideways_angle = max(turn - exempt_yaw, upward_pitch)
        if is_leaning or sideways_angle > sideways_threshold:
            return GazeZone.SIDEWAYS
        return GazeZone.ROAD
