"""Calibration of the neutral pose (the forward direction): the most frequent pose of an awake driver."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from litefat_ros.measurements import FaceMeasurement
from litefat_ros.policy import thresholds
from litefat_ros.settings import Settings

Vector = tuple[float, float, float]


class HeadEyePose(NamedTuple):
    """Head angles relative to the camera, and eye angles relative to the head."""

    yaw: float
    pitch: float
    roll: float
    eye_yaw: float
    eye_pitch: float

    def get_distance(self, other: "HeadEyePose") -> float:
        head_distance = math.hypot(self.yaw - other.yaw, self.pitch - other.pitch)
        eye_distance = math.hypot(self.eye_yaw - other.eye_yaw, self.eye_pitch - other.eye_pitch)
        return max(head_distance, eye_distance)

    def get_pitch_offset(self, other: "HeadEyePose") -> float:
        """Return the gaze pitch (head plus eyes) relative to `other`. Down is positive."""
        return self.pitch + self.eye_pitch - other.pitch - other.eye_pitch


@dataclass(slots=True)
class RelativeHeadPose:
    """Head angles relative to the neutral pose."""

    yaw: float = math.nan
    pitch: float = math.nan
    roll: float = math.nan


def _compute_axes(yaw: float, pitch: float, roll: float) -> tuple[Vector, Vector, Vector]:
    """Return the forward, left and up unit vectors of the rotated frame."""
    cy, sy, cp, sp = math.cos(yaw), math.sin(yaw), math.cos(pitch), math.sin(pitch)
    cr, sr = math.cos(roll), math.sin(roll)
    return (
        (cy * cp, sy * cp, -sp),
        (cy * sp * sr - sy * cr, sy * sp * sr + cy * cr, cp * sr),
        (cy * sp * cr + sy * sr, sy * sp * cr - cy * sr, cp * cr),
    )


def _compute_dot_product(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


class NeutralPose(NamedTuple):
    """The current estimate of the neutral pose, and its calibration status."""

    pose: HeadEyePose  # its yaw and pitch are NaN until a face has been detected
    is_usable: bool = False
    is_calibrated: bool = False
    is_ambiguous: bool = False  # not calibrated, and another cluster has reached AMBIGUITY_RATIO

    def get_relative_head_pose(self, measurement: FaceMeasurement) -> RelativeHeadPose:
        return _compute_relative_pose(self.pose, measurement.yaw, measurement.pitch, measurement.roll)


@lru_cache(1)  # the landmarker and the calibration change their angles only every few frames
def _compute_relative_pose(neutral: HeadEyePose, yaw: float, pitch: float, roll: float) -> RelativeHeadPose:
    """Compute the relative rotation. Subtracting Euler angles would couple the axes for a low camera."""
    forward, left, up = _compute_axes(
        yaw if math.isnan(neutral.yaw) else neutral.yaw,
        pitch if math.isnan(neutral.pitch) else neutral.pitch,
        neutral.roll,
    )
    head_forward, head_left, head_up = _compute_axes(yaw, pitch, roll)
    longitudinal, lateral = (
        _compute_dot_product(forward, head_forward),
        _compute_dot_product(left, head_forward),
    )
    return RelativeHeadPose(
        math.atan2(lateral, longitudinal),
        math.atan2(-_compute_dot_product(up, head_forward), math.hypot(longitudinal, lateral)),
        math.atan2(_compute_dot_product(up, head_left), _compute_dot_product(up, head_up)),
    )


@dataclass
class _PoseCluster:
    """The running mean of the poses within `CLUSTER_RADIUS` of it."""

    pose: HeadEyePose
    weight_s: float = 0.0  # the time that counts towards its selection as the primary cluster
    recent_s: float = 0.0  # the time spent in it, which decays while the driver is in the primary cluster

    def update_mean(self, pose: HeadEyePose, duration_s: float) -> None:
        gain = duration_s / (self.weight_s + self.recent_s + duration_s) if duration_s else 0.0
        self.pose = HeadEyePose(*(old + (new - old) * gain for old, new in zip(self.pose, pose, strict=True)))


class NeutralPoseCalibrator:
    """Cluster the poses, and select the cluster with the largest weight as the neutral pose.

    Once calibrated, that cluster is replaced only after a timeout spent in other clusters.
    """

    def __init__(self, settings: Settings) -> None:
        self._fixed_angles = math.radians(settings.forward_yaw_deg), math.radians(settings.forward_pitch_deg)
        self._has_moved = False
        self._reset_clusters()

    def _reset_clusters(self) -> None:
        self._clusters: list[_PoseCluster] = []  # index 0 is the primary cluster: the neutral pose
        self._observed_s = self._pending_s = 0.0
        is_fixed = not any(map(math.isnan, self._fixed_angles))
        self.neutral_pose = NeutralPose(
            HeadEyePose(*self._fixed_angles, 0.0, 0.0, 0.0),
            is_usable=is_fixed,
            is_calibrated=is_fixed,
        )

    def add_sample(self, pose: HeadEyePose, duration_s: float, is_stationary: bool, is_awake: bool) -> None:
        """Add a pose. Stationary samples are used only until a usable pose has been learned in motion.

        Unless the driver `is_awake`, a pose may refine a usable neutral pose but not replace it.
        """
        is_usable = self.neutral_pose.is_usable
        if is_stationary:
            self._has_moved &= is_usable
            if self._has_moved:
                return
        elif not self._has_moved:
            self._has_moved = True
            self._reset_clusters()
        self._pending_s += duration_s
        if self._clusters and self._pending_s < thresholds.POSE_SAMPLE_PERIOD_S * 0.99:
            return
        duration_s, self._pending_s = self._pending_s, 0.0
        fixed_yaw, fixed_pitch = self._fixed_angles
        if (
            abs(pose.yaw - fixed_yaw) > thresholds.CLUSTER_RADIUS
            or abs(pose.pitch - fixed_pitch) > thresholds.CLUSTER_RADIUS
        ):
            return
        if (
            is_usable
            and not is_awake
            and self.neutral_pose.pose.get_distance(pose) >= thresholds.CLUSTER_RADIUS
        ):
            return
        self._observed_s += duration_s
        self._update_clusters(self._get_or_create_cluster(pose), pose, duration_s)
        self._select_primary_cluster()
        self.neutral_pose = self._build_neutral_pose()

    def _get_or_create_cluster(self, pose: HeadEyePose) -> _PoseCluster:
        for cluster in self._clusters:
            if cluster.pose.get_distance(pose) < thresholds.CLUSTER_RADIUS:
                return cluster
        self._clusters.append(_PoseCluster(pose))
        return self._clusters[-1]

    def _update_clusters(self, cluster: _PoseCluster, pose: HeadEyePose, duration_s: float) -> None:
        primary, *others = self._clusters
        cluster.update_mean(pose, duration_s)
        if cluster is primary:
            primary.weight_s = min(primary.weight_s + duration_s, thresholds.MAX_CLUSTER_WEIGHT_S)
            for other in others:
                other.recent_s = max(other.recent_s - thresholds.TIMEOUT_DECAY_RATE * duration_s, 0.0)
            self._clusters = [primary, *(other for other in others if other.weight_s or other.recent_s)]
            return
        cluster.recent_s += duration_s
        if not self.neutral_pose.is_usable or (
            not self.neutral_pose.is_calibrated and self._is_primary_candidate(cluster)
        ):
            cluster.weight_s += duration_s

    def _is_primary_candidate(self, cluster: _PoseCluster) -> bool:
        primary = self._clusters[0]
        is_comparable = (
            cluster.weight_s >= thresholds.AMBIGUITY_RATIO * primary.weight_s
            and cluster.pose.get_pitch_offset(primary.pose) < thresholds.PITCH_TOLERANCE
        )
        return is_comparable or self._is_likely_road(cluster)

    def _is_likely_road(self, cluster: _PoseCluster) -> bool:
        """Return whether `cluster` is above the primary, or level with it and closer to the camera axis.

        Phones and consoles are below the line of sight to the road, and cameras are mounted near it.
        """
        primary_pose = self._clusters[0].pose
        pitch_offset = cluster.pose.get_pitch_offset(primary_pose)
        return pitch_offset < -thresholds.PITCH_TOLERANCE or (
            pitch_offset < thresholds.PITCH_TOLERANCE and abs(cluster.pose.yaw) < abs(primary_pose.yaw)
        )

    def _select_primary_cluster(self) -> None:
        primary, *others = self._clusters
        candidate = max(self._clusters, key=lambda cluster: cluster.recent_s)
        timeout_s = (
            thresholds.LIKELY_ROAD_TIMEOUT_S
            if self._is_likely_road(candidate)
            else thresholds.UNLIKELY_ROAD_TIMEOUT_S
        )
        if sum(other.recent_s for other in others) >= timeout_s:
            # Keep the previous primary at 0.9 of the new one's weight, so that a wrong switch can revert.
            self._clusters = [
                _PoseCluster(candidate.pose, thresholds.MIN_USABLE_S),
                _PoseCluster(primary.pose, thresholds.MIN_USABLE_S * 0.9),
            ]
        elif max(cluster.weight_s for cluster in self._clusters) > primary.weight_s:
            self._clusters.sort(key=lambda cluster: -cluster.weight_s)
            for cluster in self._clusters:
                cluster.recent_s = 0.0

    def _build_neutral_pose(self) -> NeutralPose:
        primary, *others = self._clusters
        fixed_yaw, fixed_pitch = self._fixed_angles
        is_fixed = not (math.isnan(fixed_yaw) or math.isnan(fixed_pitch))
        is_calibrated = is_fixed or (primary.weight_s >= thresholds.MIN_CALIBRATED_S and self._has_moved)
        return NeutralPose(
            primary.pose._replace(
                yaw=primary.pose.yaw if math.isnan(fixed_yaw) else fixed_yaw,
                pitch=primary.pose.pitch if math.isnan(fixed_pitch) else fixed_pitch,
            ),
            is_usable=is_fixed
            or self._observed_s >= thresholds.MIN_USABLE_S - thresholds.POSE_SAMPLE_PERIOD_S,
            is_calibrated=is_calibrated,
            is_ambiguous=not is_calibrated
            and any(other.weight_s >= thresholds.AMBIGUITY_RATIO * primary.weight_s for other in others),
        )
