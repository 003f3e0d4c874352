"""Head posture and head motion: the evidence of sleep or wakefulness that needs no visible eyes."""

import math
from collections import deque
from dataclasses import dataclass, replace

from litefat_ros.measurements import FaceMeasurement
from litefat_ros.policy import thresholds
from litefat_ros.policy.signals.calibration import NeutralPose, RelativeHeadPose
from litefat_ros.settings import Settings


@dataclass(slots=True)
class HeadPosture:
    """The posture in one frame. Without a face, the last one stays valid."""

    slump_ratio: float = 0.0  # the largest of pitch, roll and displacement over its limit: 1 is a slump
    is_dropped: bool = False  # slumped forwards or downwards
    yaw: float = 0.0  # relative to the neutral pose
    earlier_yaw: float = 0.0  # `yaw` at the start of the last TURN_WINDOW_S
    is_sideways: bool = False  # the yaw exceeds the tilt, as in a glance and unlike in a nod
    is_turning_away: bool = False  # the head is rotating out of the camera's view
    motionless_s: float = math.inf
    scanning_s: float = math.inf  # the shortest recent interval that contains a complete visual scan

    @property
    def is_upright(self) -> bool:
        return self.slump_ratio < thresholds.UPRIGHT_SLUMP_RATIO

    @property
    def is_slumped(self) -> bool:
        return self.slump_ratio > 1

    @property
    def is_active(self) -> bool:
        """The head is not slumped, and has moved recently."""
        return not self.is_slumped and self.motionless_s < thresholds.MAX_MOTIONLESS_S

    @property
    def is_scanning(self) -> bool:
        return self.scanning_s < thresholds.SCAN_WINDOW_S

    def get_outward_turn(self, reference_yaw: float) -> float:
        """Return the yaw change since `reference_yaw`, as far as it leads away from the neutral pose."""
        return min(abs(self.yaw), abs(self.yaw - reference_yaw))


class ScanDetector:
    """Detect a head that looks left and right repeatedly. A head that falls aside moves one way only."""

    def __init__(self) -> None:
        self._extreme_yaw, self._direction = math.nan, 1.0
        self._reversal_times_s = deque([-math.inf] * thresholds.SCAN_REVERSAL_COUNT)

    def update(self, now_s: float, yaw: float) -> float:
        """Return the time since the earliest of the last `SCAN_REVERSAL_COUNT` reversals of `yaw`."""
        retreat = self._direction * (self._extreme_yaw - yaw)
        if not retreat > 0:
            self._extreme_yaw = yaw
        elif retreat > thresholds.SCAN_AMPLITUDE:
            self._extreme_yaw, self._direction = yaw, -self._direction
            self._reversal_times_s.popleft()
            self._reversal_times_s.append(now_s)
        return now_s - self._reversal_times_s[0]


class HeadPostureTracker:
    """Compute `HeadPosture` against the neutral pose, including a provisional one."""

    def __init__(self) -> None:
        self._posture, self._scan_detector = HeadPosture(), ScanDetector()
        self._yaw_history: deque[tuple[float, float]] = deque()
        self._slump_start_time_s = -math.inf

    def update(
        self,
        now_s: float,
        measurement: FaceMeasurement,
        head_pose: RelativeHeadPose,
        neutral_pose: NeutralPose,
        settings: Settings,
    ) -> HeadPosture:
        history = self._yaw_history
        history.append((now_s, head_pose.yaw))
        while history[0][0] < now_s - thresholds.TURN_WINDOW_S:
            history.popleft()
        scanning_s = self._scan_detector.update(now_s, measurement.yaw)
        drop_ratio = max(
            head_pose.pitch / math.radians(settings.down_deg),
            measurement.drop_distance / thresholds.SLUMP_DROP_DISTANCE,
        )
        lean_ratio = measurement.lean_distance / thresholds.MAX_SEATED_LEAN
        slump_ratio = max(
            drop_ratio,
            -head_pose.pitch / thresholds.SLUMP_BACKWARD_PITCH,
            abs(head_pose.roll) / thresholds.SLUMP_ROLL,
            lean_ratio if lean_ratio > 1 else 0.0,  # awake drivers often sit half-way out of the seat
        )
        is_turning_away = _is_turning_away(measurement.yaw, head_pose.yaw, history[0][1])
        is_sideways = abs(head_pose.yaw) > math.hypot(head_pose.pitch, head_pose.roll)
        if slump_ratio <= 1:
            self._slump_start_time_s = now_s
        is_scanning_in_slump = scanning_s < min(now_s - self._slump_start_time_s, thresholds.SCAN_WINDOW_S)
        if is_scanning_in_slump and not neutral_pose.is_calibrated:
            slump_ratio = 0.0  # the driver is awake, so the provisional neutral pose is wrong
        elif settings.sideways_critical_s < measurement.motionless_s < math.inf:
            # A head that stays turned without any motion has fallen aside.
            slump_ratio = max(slump_ratio, abs(head_pose.yaw) / math.radians(settings.sideways_deg))
            is_turning_away = False
        self._posture = HeadPosture(
            slump_ratio,
            drop_ratio > 1,
            head_pose.yaw,
            history[0][1],
            is_sideways,
            is_turning_away,
            measurement.motionless_s,
            scanning_s,
        )
        return self._posture

    def extrapolate_posture(
        self, profile_yaw: float, neutral_pose: NeutralPose, settings: Settings
    ) -> HeadPosture:
        """Return the last posture, turned away if `profile_yaw` is over `sideways_deg` from the neutral yaw.

        The comparison is relative because a side-mounted camera may see the neutral pose in profile.
        """
        if abs(profile_yaw - neutral_pose.pose.yaw) > math.radians(settings.sideways_deg):
            self._posture = replace(self._posture, is_turning_away=True)
        return self._posture


def _is_turning_away(camera_yaw: float, relative_yaw: float, earlier_yaw: float) -> bool:
    if min(abs(relative_yaw), abs(relative_yaw - earlier_yaw)) > thresholds.MIN_TURN_YAW:
        return True
    outward_yaw = relative_yaw if camera_yaw > 0 else -relative_yaw
    return abs(camera_yaw) > thresholds.MIN_OBLIQUE_YAW and outward_yaw > thresholds.MIN_OUTWARD_YAW
