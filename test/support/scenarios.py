"""Scripted driving scenarios that feed synthetic measurements to the policy."""

import math
from itertools import count, cycle, pairwise

from pytest import approx

from litefat_ros.measurements import EyeMeasurement, FaceMeasurement
from litefat_ros.policy.policy import Policy
from litefat_ros.settings import Settings
from litefat_ros.state import Activity, Status

CLOSED = {"closed_probability": 0.999, "lowered_probability": 0.0, "eye_aspect_ratio": 0.0}
# Typical of infrared images of both sleeping and reading drivers.
APPEARS_CLOSED = {"closed_probability": 0.7, "lowered_probability": 0.29, "eye_aspect_ratio": 0.02}
LOWERED = {"closed_probability": 0.0, "lowered_probability": 0.95, "eye_aspect_ratio": 0.1}
NARROWED = {"eye_aspect_ratio": 0.12}
DEGRADED = {"is_degraded": True}
OCCLUDED = {"eyes": None}
DOWN = {"pitch": 30}
SIDEWAYS = {"yaw": 40}
YAWN = {"activity": Activity.YAWNING, "mouth_aspect_ratio": 0.7}
TALK = {"activity": Activity.TALKING}
NO_FACE, NO_CAMERA, FAULT = (
    {"status": status} for status in (Status.NO_FACE, Status.NO_CAMERA, Status.FAULT)
)

# Maps an override key to its field of `EyeMeasurement`.
_EYE_FIELDS = {
    "closed_probability": "closed_probability",
    "lowered_probability": "lowered_probability",
    "eye_aspect_ratio": "eye_aspect_ratio",
    "is_degraded": "is_degraded",
    "eye_yaw": "yaw",
    "eye_pitch": "pitch",
}


def approx_onsets(**onsets_s):
    return approx(onsets_s, abs=0.11)


class DriveScenario:
    """Run a `Policy` on synthetic measurements. Angles are in degrees.

    `baseline` contains the measurement fields of this driver and camera when the driver faces the road.
    """

    def __init__(self, warmup_s=35, steps_s=None, baseline=None, speed_mps=math.nan, **settings):
        self._policy, self._baseline, self.speed_mps = Policy(Settings(**settings)), baseline or {}, speed_mps
        self.yaw_rate_radps = math.nan
        self._steps_s = steps_s or (1 / 20 for _ in count())
        self._next_frame_time_s = self.now_s = 0.0
        self.states = []
        self._head_angles, self._motion_time_s = None, -math.inf
        if warmup_s:
            self.run_segment(warmup_s)

    def run_segment(self, duration_s, *overrides):
        """Return the last state. Set `states` to all states of the segment, stamped relative to its start."""
        fields = self._baseline | {name: value for override in overrides for name, value in override.items()}
        status = fields.pop("status", Status.OK)
        profile_yaw = math.radians(fields.pop("profile_yaw", math.nan))
        for angle in fields.keys() & {"yaw", "pitch", "roll", "eye_yaw", "eye_pitch"}:
            fields[angle] = math.radians(fields[angle])
        eye_fields = {field: fields.pop(key) for key, field in _EYE_FIELDS.items() if key in fields}
        fields.setdefault("eyes", EyeMeasurement(**eye_fields))
        if status is Status.OK:
            head_angles = [fields.get(angle, 0) for angle in ("yaw", "pitch")]
            if self._head_angles and math.dist(head_angles, self._head_angles) > math.radians(3):
                self._motion_time_s = self.now_s
            self._head_angles = head_angles
        self.states, start_time_s, self.now_s = [], self.now_s, self.now_s + duration_s
        while self._next_frame_time_s < self.now_s - 1e-9:
            fields["motionless_s"] = self._next_frame_time_s - self._motion_time_s
            measurement = FaceMeasurement(**fields) if status is Status.OK else None
            state = self._policy.update(
                self._next_frame_time_s, measurement, status, self.speed_mps, profile_yaw, self.yaw_rate_radps
            )
            state.stamp_s = self._next_frame_time_s - start_time_s
            self.states.append(state)
            self._next_frame_time_s += next(self._steps_s)
        return self.states[-1] if self.states else None

    def repeat_segments(self, duration_s, *segments):
        """Cycle through `segments`, each (duration_s, *overrides). Set `states` to the states of all."""
        start_time_s, states = self.now_s, []
        for segment_duration_s, *overrides in cycle(segments):
            offset_s = self.now_s - start_time_s
            if offset_s >= duration_s - 1e-6:
                break
            self.run_segment(segment_duration_s, *overrides)
            for state in self.states:
                state.stamp_s += offset_s
            states += self.states
        self.states = states
        return self

    def apply_settings(self, **settings):
        self._policy.apply_settings(Settings(**settings))

    def get_audible_duration_s(self):
        return sum(
            next_state.stamp_s - state.stamp_s
            for state, next_state in pairwise(self.states)
            if state.alert >= 3
        )

    def get_onset_s(self, alert_label):
        return next((state.stamp_s for state in self.states if state.alert.label == alert_label), math.inf)

    def measure_onsets(self, duration_s, *overrides):
        """Run a segment, and return the first stamp of each alert level above `none`."""
        self.run_segment(duration_s, *overrides)
        return {state.alert.label: state.stamp_s for state in reversed(self.states) if state.alert > 1}
