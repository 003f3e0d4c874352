"""The one timer of eye closure, for alerts, PERCLOS, glances and calibration.

It keeps five invariants, which test_eye_closure_properties.py checks:

1. `eyes` is `open` only when the eye network says so.
2. Only accumulated evidence ends a closure, so neither a flickering reading nor a slow camera restarts it.
3. Pitch never exempts. A sideways turn at the onset delays the alerts by `ALERT_DELAY_S` at most.
4. Once the eyes have closed or the head has dropped, losing the eyes or the face keeps the timer running.
5. Saturated, blurred or occluded eyes are not evidence that the driver is awake.
"""

import math
from dataclasses import dataclass

from litefat_ros.filters import EPSILON_S, ExemptionQuota
from litefat_ros.policy import thresholds
from litefat_ros.policy.signals.eyelids import EyelidState
from litefat_ros.policy.signals.posture import HeadPosture
from litefat_ros.settings import Settings
from litefat_ros.state import NAN, Eyes, Status


@dataclass(slots=True)
class EyeClosureState:
    """The current closure. A slump with the eyes out of view is timed as one."""

    eyes: Eyes  # as published
    microsleep_count: int
    duration_s: float = 0.0  # NaN if `eyes` is unknown and no closure is being timed
    non_exempt_s: float = 0.0  # the part of `duration_s` that counts towards `eyes_closed`
    awake_s: float = 0.0  # the part of this step in which the driver was measured to be awake
    is_active: bool = False
    is_glance: bool = False  # it began with a sideways turn, so it is timed as a glance too


@dataclass(slots=True)
class ClosureInput:
    """The evidence of one step."""

    status: Status
    eyelids: EyelidState
    posture: HeadPosture
    is_yawning: bool
    is_stationary: bool

    @property
    def has_frame(self) -> bool:
        return self.status is Status.OK or self.status is Status.NO_FACE


@dataclass(slots=True)
class _Closure:
    """One closure, and the evidence accumulated since its onset."""

    start_time_s: float
    reference_yaw: float  # before the onset
    follows_open_eyes: bool  # otherwise the eyes were already occluded or degraded at the onset
    follows_degraded_eyes: bool  # both are true if the image quality is marginal
    duration_s: float = 0.0
    non_exempt_s: float = 0.0
    closed_s: float = 0.0  # the frame intervals that ended in a closed reading, after the first
    awake_evidence_s: float = 0.0  # since the last closed reading
    peak_slump_ratio: float = 0.0
    has_closed_reading: bool = False
    has_outlasted_blink: bool = False
    is_confirmed: bool = False  # it has outlasted a blink, or the eyes or the face were lost in a nod
    has_turned: bool = False
    has_alerted: bool = False
    is_suspended: bool = False
    is_counted: bool = False

    def add_evidence(
        self, now_s: float, interval_s: float, evidence: ClosureInput, settings: Settings
    ) -> None:
        eyelids, posture, age_s = evidence.eyelids, evidence.posture, now_s - self.start_time_s
        has_face = evidence.status is Status.OK
        self.peak_slump_ratio = max(self.peak_slump_ratio, posture.slump_ratio)
        if age_s <= thresholds.MAX_TURN_ONSET_S:
            self.has_turned |= posture.get_outward_turn(self.reference_yaw) >= thresholds.MIN_TURN_YAW
        self.has_turned &= posture.is_sideways or posture.is_upright
        # A degraded image can end only a closure that began in one, or a blink that followed one.
        accepts_degraded = not self.follows_open_eyes or (
            self.follows_degraded_eyes and not self.is_confirmed
        )
        if eyelids.eyes is Eyes.CLOSED:
            self.closed_s += interval_s if self.has_closed_reading else 0.0
            self.has_closed_reading, self.awake_evidence_s = True, 0.0
        elif eyelids.eyes is Eyes.OPEN or (eyelids.open_confidence and accepts_degraded):
            self.awake_evidence_s += interval_s * eyelids.open_confidence
        elif has_face and self._is_head_awake(posture, age_s):
            self.awake_evidence_s += interval_s
        self.has_outlasted_blink = self.closed_s + EPSILON_S >= settings.blink_max_s
        min_nod_ratio = thresholds.UPRIGHT_SLUMP_RATIO if self.has_closed_reading else 1.0
        is_nod = self.peak_slump_ratio > min_nod_ratio and not self.has_turned
        self.is_confirmed = self.has_outlasted_blink or (is_nod and (self.follows_open_eyes or not has_face))

    def has_ended(self, settings: Settings) -> bool:
        """The longer a closure has lasted, the more probable it is that an open reading is an error."""
        extra_s = thresholds.EVIDENCE_PER_CLOSED_S * self.duration_s
        required_s = max(settings.reopen_s, min(settings.reopen_s + extra_s, thresholds.DEBOUNCE_S))
        return self.awake_evidence_s > 0 and self.awake_evidence_s + EPSILON_S >= required_s

    def is_running(self, evidence: ClosureInput, settings: Settings) -> bool:
        """Return whether the timer advances in this step. A suspended timer keeps its start time."""
        eyes, posture = evidence.eyelids.eyes, evidence.posture
        if eyes is not Eyes.UNKNOWN:
            return eyes is Eyes.CLOSED
        # Drivers bend down and turn to exit a parked vehicle.
        may_have_exited = evidence.is_stationary and evidence.status is not Status.OK
        if may_have_exited and (posture.is_turning_away or not self.has_outlasted_blink):
            return self.duration_s > settings.down_warning_s
        if self.is_confirmed or self.has_alerted:
            return True
        # What remains may be a blink: one accompanies most head turns, and some camera failures.
        if (
            self.is_suspended
            or posture.is_turning_away
            or not (evidence.has_frame or self.duration_s > settings.blink_max_s)
        ):
            return False
        return self.follows_open_eyes or not posture.is_upright

    def _is_head_awake(self, posture: HeadPosture, age_s: float) -> bool:
        """Return whether head motion shows that a driver whose eyes are not visible is awake."""
        if posture.is_slumped:
            return False
        has_lifted = self.peak_slump_ratio > max(1.0, 2 * posture.slump_ratio)
        if has_lifted or posture.scanning_s < age_s:
            return True
        has_moved = posture.motionless_s < age_s - thresholds.ALERT_DELAY_S  # later than the onset of a nod
        return posture.is_upright and not self.is_confirmed and (has_moved or not self.has_closed_reading)


class EyeClosureTracker:
    """Start a closure on a closed reading or a slump, and end it on evidence that the driver is awake."""

    def __init__(self) -> None:
        self._closure: _Closure | None = None
        self._yawn_quota, self._microsleep_count = ExemptionQuota(), 0
        self._frame_time_s, self._frame_interval_s = math.nan, 0.0
        self._open_time_s = self._degraded_time_s = -math.inf
        self._had_eyes = self._had_face = False  # in the previous frame

    def update(self, now_s: float, evidence: ClosureInput, settings: Settings) -> EyeClosureState:
        eyes, interval_s, previous_closure = evidence.eyelids.eyes, 0.0, self._closure
        if evidence.has_frame:
            interval_s = self._process_frame(now_s, evidence, settings)
        if not (closure := self._closure):
            is_awake = eyes is Eyes.OPEN or (evidence.status is Status.OK and evidence.posture.is_active)
            awake_s = max(interval_s, previous_closure.awake_evidence_s) if previous_closure else interval_s
            awake_s = min(awake_s, settings.camera_timeout_s) if is_awake else 0.0
            duration_s = NAN if eyes is Eyes.UNKNOWN else 0.0
            return EyeClosureState(eyes, self._microsleep_count, duration_s, awake_s=awake_s)
        closure.is_suspended = not closure.is_running(evidence, settings)
        if not closure.is_suspended:
            self._advance_timer(closure, now_s, interval_s, evidence, settings)
        is_glance = closure.has_turned and closure.has_closed_reading
        if closure.duration_s <= settings.blink_max_s:
            duration_s = closure.duration_s if eyes is Eyes.CLOSED else 0.0 if eyes is Eyes.OPEN else NAN
            return EyeClosureState(eyes, self._microsleep_count, duration_s, 0.0, 0.0, True, is_glance)
        if eyes is Eyes.OPEN or (is_glance and not closure.has_alerted):
            eyes = Eyes.UNKNOWN
        return EyeClosureState(
            eyes, self._microsleep_count, closure.duration_s, closure.non_exempt_s, 0.0, True, is_glance
        )

    def _process_frame(self, now_s: float, evidence: ClosureInput, settings: Settings) -> float:
        """Start or end the closure, and return the interval since the previous frame."""
        eyes, has_face = evidence.eyelids.eyes, evidence.status is Status.OK
        interval_s = now_s - self._frame_time_s if now_s > self._frame_time_s else 0.0
        closure, timeout_s = self._closure, max(thresholds.SUSPENSION_TIMEOUT_S, 2 * self._frame_interval_s)
        if closure and now_s - closure.start_time_s - closure.duration_s > timeout_s:
            closure = None
        if not closure and (eyes is Eyes.CLOSED or self._is_slump_onset(evidence)):
            # The onset is half a frame back, but a single frame of a slow camera may still be a blink.
            closure = _Closure(
                start_time_s=now_s - min(interval_s, settings.blink_max_s) / 2,
                reference_yaw=evidence.posture.earlier_yaw,
                follows_open_eyes=now_s - self._open_time_s <= max(settings.blink_max_s, interval_s),
                follows_degraded_eyes=now_s - self._degraded_time_s <= settings.blink_max_s,
            )
        if closure:
            closure.add_evidence(now_s, interval_s, evidence, settings)
        self._closure = None if closure and closure.has_ended(settings) else closure
        self._frame_time_s, self._frame_interval_s = now_s, interval_s
        self._had_eyes, self._had_face = eyes is not Eyes.UNKNOWN, has_face
        if eyes is Eyes.OPEN:
            self._open_time_s = now_s
        elif evidence.eyelids.open_confidence:
            self._degraded_time_s = now_s
        return interval_s

    def _is_slump_onset(self, evidence: ClosureInput) -> bool:
        """A partial slump suffices in the frame in which the eyes or the face are lost."""
        posture = evidence.posture
        if evidence.eyelids.eyes is not Eyes.UNKNOWN or posture.is_upright:
            return False
        if posture.is_turning_away and posture.is_sideways:
            return False
        return self._had_eyes or posture.is_slumped if evidence.status is Status.OK else self._had_face

    def _advance_timer(
        self, closure: _Closure, now_s: float, interval_s: float, evidence: ClosureInput, settings: Settings
    ) -> None:
        closure.duration_s = duration_s = now_s - closure.start_time_s
        if duration_s <= settings.blink_max_s:
            return
        is_closed = evidence.eyelids.eyes is Eyes.CLOSED
        if evidence.is_yawning and duration_s < settings.yawn_defer_max_s and not closure.has_alerted:
            closed_s = interval_s if is_closed else 0.0
            quota_s = thresholds.EXEMPT_YAWNS_PER_MINUTE * settings.yawn_defer_max_s
            if self._yawn_quota.consume_quota(now_s, closed_s, quota_s) == closed_s:
                closure.non_exempt_s = 0.0
                return
        is_certain = is_closed or closure.is_confirmed
        delay_s = thresholds.ALERT_DELAY_S if closure.has_turned or not is_certain else 0.0
        closure.non_exempt_s = max(duration_s - delay_s, closure.non_exempt_s if closure.has_alerted else 0.0)
        closure.has_alerted = closure.non_exempt_s + EPSILON_S >= settings.eyes_closed_warning_s
        is_microsleep = is_certain and (closure.has_closed_reading or closure.follows_open_eyes)
        if closure.has_alerted and is_microsleep and not closure.is_counted:
            closure.is_counted, self._microsleep_count = True, self._microsleep_count + 1
