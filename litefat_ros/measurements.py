"""The per-frame measurements that perception passes to the policy."""

import math
from dataclasses import dataclass

from litefat_ros.state import Activity


@dataclass(slots=True, unsafe_hash=True)  # hashable, to be a default value; it is never modified
class EyeMeasurement:
    """The eye network's outputs, combined over the visible eyes."""

    closed_probability: float = 0.0  # the closed, lowered and open probabilities sum to 1
    lowered_probability: float = 0.0  # eyelids lowered by a downward glance
    eye_aspect_ratio: float = 0.28  # eyelid distance / eye width
    yaw: float = 0.0  # eyeball rotation relative to the head
    pitch: float = 0.0
    is_degraded: bool = False  # saturated or blurred, so that closed eyes may be classified as open


@dataclass(slots=True)
class FaceMeasurement:
    """Angles are in radians relative to the camera, as in REP 103: left and down are positive."""

    yaw: float = 0.0
    pitch: float = 0.0
    roll: float = 0.0
    lean_distance: float = 0.0  # from the face's baseline position, in face widths
    eyes: EyeMeasurement | None = EyeMeasurement()  # None if neither eye is visible
    mouth_aspect_ratio: float = 0.0  # lip distance / mouth width; NaN if the mouth is occluded
    activity: Activity = Activity.NORMAL
    driver_id: int = 0  # changes when another face is selected as the driver
    drop_distance: float = 0.0  # below the face's baseline position, in face widths; negative above it
    motionless_s: float = math.inf  # since the head or the lips last moved; infinite if they never did
    is_ambiguous: bool = False  # another live face of similar size could be the driver
    is_hand_at_ear: bool | None = None  # None in most frames: the hand networks run at a long period
