"""Segmentation of gaze zones into off-road glances, with their durations and mirror check detection."""

import math
from dataclasses import dataclass

from litefat_ros.filters import EPSILON_S
from litefat_ros.policy.signals.gaze import GazeState, GazeZone
from litefat_ros.settings import Settings
from litefat_ros.state import NAN, Attention, Status

_ATTENTION_BY_ZONE = {
    GazeZone.UNKNOWN: Attention.UNKNOWN,
    GazeZone.ROAD: Attention.ROAD,
    GazeZone.DOWN: Attention.AWAY,
    GazeZone.SIDEWAYS: Attention.AWAY,
}


@dataclass(slots=True)
class GlanceState:
    """The current glance. `away_s`, `down_s`, `mirror_s` and `road_s` are the increments of this step."""

    attention: Attention = Attention.UNKNOWN
    duration_s: float = NAN
    is_down: bool = False
    is_mirror_candidate: bool = False  # under `mirror_check_s` and never DOWN so far; its time is pending
    away_s: float = 0.0  # includes any pending time
    down_s: float = 0.0  # the part of `away_s` in the DOWN zone
    mirror_s: float = 0.0  # the total duration of a mirror check, in the step in which it ends
    road_s: float = 0.0


class GlanceTracker:
    """Time off-road glances. Each starts and ends at the midpoint between two frames."""

    def __init__(self) -> None:
        self._zone = GazeZone.UNKNOWN
        self._duration_s = self._pending_s = 0.0
        self._was_down = False

    def update(
        self, step_s: float, gaze: GazeState, status: Status, is_turning_away: bool, settings: Settings
    ) -> GlanceState:
        previous_zone = self._zone
        zone = gaze.zone if status is Status.OK else self._extrapolate_zone(status, is_turning_away, settings)
        self._zone, attention = zone, _ATTENTION_BY_ZONE[zone]
        was_away = _ATTENTION_BY_ZONE[previous_zone] is Attention.AWAY
        if attention is Attention.AWAY:
            away_s = step_s if was_away else step_s / 2 + gaze.detection_delay_s
            self._duration_s, self._pending_s = self._duration_s + away_s, self._pending_s + away_s
            self._was_down |= zone is GazeZone.DOWN
            if self._is_mirror_check(settings):
                return GlanceState(attention, self._duration_s, is_mirror_candidate=True)
            is_down, pending_s, self._pending_s = zone is GazeZone.DOWN, self._pending_s, 0.0
            return GlanceState(
                attention, self._duration_s, is_down, away_s=pending_s, down_s=away_s if is_down else 0.0
            )
        trailing_s = step_s / 2 if was_away else 0.0
        self._duration_s += trailing_s
        is_mirror_check, remaining_s = self._is_mirror_check(settings), self._pending_s + trailing_s
        self._duration_s, self._pending_s, self._was_down = 0.0, 0.0, False
        is_on_road = attention is Attention.ROAD
        # Before calibration the zone is unknown, but visible irises still show that a glance down has ended.
        has_returned = is_on_road or not math.isnan(gaze.yaw)
        return GlanceState(
            attention,
            0.0 if is_on_road else NAN,
            is_down=previous_zone is GazeZone.DOWN,
            away_s=0.0 if is_mirror_check else remaining_s,
            down_s=trailing_s if previous_zone is GazeZone.DOWN else 0.0,
            mirror_s=remaining_s if is_mirror_check else 0.0,
            road_s=step_s - trailing_s if has_returned else 0.0,
        )

    def _is_mirror_check(self, settings: Settings) -> bool:
        return not self._was_down and self._duration_s + EPSILON_S < settings.mirror_check_s

    def _extrapolate_zone(self, status: Status, is_turning_away: bool, settings: Settings) -> GazeZone:
        """Without a face, continue a glance that exceeded `blink_max_s` or whose turn caused the loss."""
        if self._duration_s > settings.blink_max_s:
            return self._zone
        has_turned = is_turning_away or self._zone is GazeZone.SIDEWAYS
        return GazeZone.SIDEWAYS if has_turned and status is Status.NO_FACE else GazeZone.UNKNOWN
