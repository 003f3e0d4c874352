"""Computes the driver's state from camera frames, for the node, `analyze` and `evaluate`."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from litefat_ros.camera.compressed import DownscaleFactor
from litefat_ros.camera.health import CameraHealthChecker
from litefat_ros.camera.image import LazyImage
from litefat_ros.camera.timestamps import TimestampFilter
from litefat_ros.camera.watchdog import Watchdog
from litefat_ros.errors import SettingsError, get_user_message
from litefat_ros.perception import pipeline
from litefat_ros.perception.face.roi import RotatedRoi
from litefat_ros.perception.models.activity_model_file import ModelFile
from litefat_ros.perception.models.eye_model_file import EyeModelFile
from litefat_ros.perception.pipeline import DriverObservation, FrameObservation, PerceptionPipeline
from litefat_ros.perception.tracking.tracker import WHOLE_IMAGE, FaceTracker
from litefat_ros.policy.policy import Policy
from litefat_ros.policy.signals.calibration import NeutralPose
from litefat_ros.policy.signals.drowsiness import DrowsinessState
from litefat_ros.settings.declarations import SPECS, Settings
from litefat_ros.speed import SpeedCache, Velocity
from litefat_ros.state import Alert, Cause, DriverState, Status

STAGES = *pipeline.STAGES, "policy"
SUFFICIENT_FACE_WIDTH_PX = 140  # the landmarker's input cannot resolve more detail


class DecodeHint(NamedTuple):
    """How to decode the next frame. It is the only value that flows from a result back to the decoder."""

    downscale_factor: DownscaleFactor  # the maximum by which the frame may be downscaled
    needs_colour: bool


class FrameResult(NamedTuple):
    """A state and the intermediate results that produced it, for overlays, reports and diagnostics."""

    state: DriverState
    elapsed_s: float = 0.0  # the time base of the alerts: the stamps with their jumps removed
    image: LazyImage | None = None
    driver: DriverObservation | None = None
    error_message: str = ""  # why the status is `fault`
    stage_durations_s: tuple[float, ...] = (0.0,) * len(STAGES)
    other_faces: Sequence[RotatedRoi] = ()  # detected faces that are not the driver's
    neutral_pose: NeutralPose | None = None
    driver_region: tuple[float, ...] = WHOLE_IMAGE
    next_needs_colour: bool = True  # the next frame is likely to be accessed in colour
    cause_levels: Mapping[Cause, Alert] | None = None  # the alert of each of `state.causes`
    drowsiness: DrowsinessState = DrowsinessState()

    @property
    def decode_hint(self) -> DecodeHint:
        downscale_factor = self.driver.face.width / SUFFICIENT_FACE_WIDTH_PX if self.driver else None
        return DecodeHint(downscale_factor, self.next_needs_colour)


def _create_velocity(speed_mps: float | None, yaw_rate_radps: float | None) -> Velocity | None:
    if speed_mps is None:
        return None
    return Velocity(speed_mps) if yaw_rate_radps is None else Velocity(speed_mps, yaw_rate_radps)


class Monitor:
    """Runs the camera checks, perception and the policy for one camera, on one thread.

    It limits OpenCV to one thread, because OpenCV's thread pool would only busy-wait.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        cv2.setNumThreads(1)
        self._settings = settings or Settings()
        self.model = ModelFile.load(self._settings.model)
        self.eye_model = EyeModelFile.load(self._settings.eye_model)
        self._pipeline = PerceptionPipeline(self.model, self.eye_model, self._settings)
        self.reset()

    def reset(self) -> None:
        """Clear all driver state, for a new driver or a new recording."""
        self._pipeline.reset()
        self._timestamp_filter, self._health_checker, self._policy = (
            TimestampFilter(),
            CameraHealthChecker(),
            Policy(self._settings),
        )
        self._last_result, self._observation = FrameResult(DriverState()), FrameObservation()
        self._watchdog, self._speed_cache = Watchdog(), SpeedCache()

    @property
    def settings(self) -> Settings:
        return self._settings

    @settings.setter
    def settings(self, new_settings: Settings) -> None:
        for name, spec in SPECS.items():
            if not spec.is_dynamic and getattr(new_settings, name) != getattr(self._settings, name):
                raise SettingsError(f"{name} cannot change while the monitor runs")
        self._settings = new_settings
        self._pipeline.apply_settings(new_settings)
        self._policy.apply_settings(new_settings)

    @property
    def face_tracker(self) -> FaceTracker:
        """The pipeline's tracker, whose detector and landmarker the camera check borrows between frames."""
        return self._pipeline.tracker

    @property
    def hand_error_message(self) -> str:
        """Why `hand_at_ear` is off although `detect_hands` is set, and the remediation; or else empty."""
        return self._pipeline.hand_error_message

    @property
    def timestamp_error_message(self) -> str:
        """Why the frames' stamps are rejected, or "" if they are valid."""
        return self._timestamp_filter.error_message

    def update(
        self,
        image_bgr: np.ndarray,
        stamp_s: float,
        speed_mps: float | None = None,
        *,
        yaw_rate_radps: float | None = None,
        arrival_s: float | None = None,
    ) -> DriverState:
        """Process one frame. `arrival_s` is its arrival time on any monotonic clock (default: now).

        `speed_mps` is negative in reverse. `yaw_rate_radps` is positive to the left, and needs a speed.
        """
        return self.process_frame(
            LazyImage.from_array(image_bgr),
            stamp_s,
            _create_velocity(speed_mps, yaw_rate_radps),
            arrival_s=arrival_s,
        ).state

    def tick(self, stamp_s: float, speed_mps: float | None = None) -> DriverState:
        """Advance the time without a frame. `stamp_s` is on the clock of the frames' stamps."""
        timeout_result = self.check_camera_timeout(
            self._timestamp_filter.stamp_to_arrival_time(stamp_s), _create_velocity(speed_mps, None)
        )
        return replace((timeout_result or self._last_result).state, stamp_s=stamp_s)

    def process_frame(
        self,
        image: LazyImage | Exception,
        stamp_s: float,
        velocity: Velocity | None = None,
        *,
        arrival_s: float | None = None,
    ) -> FrameResult:
        """Like `update`, but return the full `FrameResult`. An exception as `image` reports a `fault`."""
        now_s = self._advance_time(stamp_s, arrival_s)
        if isinstance(image, Exception):
            error_message = get_user_message(image) or f"{type(image).__name__}: {image}"
            return self._update_policy_without_driver(stamp_s, velocity, Status.FAULT, error_message)
        image = image.with_orientation(self._settings.rotation, self._settings.mirrored)
        health = self._health_checker.check_frame(
            image, now_s, stamp_s, self._settings.frozen_s, self._observation.driver is not None
        )
        if health.error_message:
            return self._update_policy_without_driver(
                stamp_s, velocity, Status.FAULT, health.error_message, image
            )
        if not health.is_unlit:
            self._observation = self._pipeline.process_image(image, now_s)
        observation = self._observation
        if observation.error_message:
            return self._update_policy(
                stamp_s, velocity, Status.FAULT, FrameObservation(), image, observation.error_message
            )
        status = Status.OK if observation.driver else Status.NO_FACE
        return self._update_policy(stamp_s, velocity, status, observation, image)

    def check_camera_timeout(
        self, now_s: float, velocity: Velocity | None = None, *, steady_idle_s: float = 0.0
    ) -> FrameResult | None:
        """Like `tick`, with `now_s` on the arrival clock. Return None unless the camera has timed out."""
        idle_s = self._watchdog.check_timeout(now_s, self._settings.camera_timeout_s, steady_idle_s)
        if idle_s is None:
            self._speed_cache.update_velocity(
                self._timestamp_filter.now_s, velocity, self._settings.speed_timeout_s
            )
            return None
        self._timestamp_filter.advance_time(idle_s)
        return self._update_policy_without_driver(now_s, velocity, Status.NO_CAMERA)

    def _advance_time(self, stamp_s: float, arrival_s: float | None) -> float:
        previous_s, timeout_s = self._timestamp_filter.now_s, self._settings.camera_timeout_s
        arrival_s = time.monotonic() if arrival_s is None else arrival_s
        self._watchdog.record_frame(arrival_s)
        now_s = self._timestamp_filter.record_frame(stamp_s, arrival_s)
        # A gap longer than `camera_timeout_s` counts as `no_camera`, even if `tick` was not called.
        if now_s - previous_s > timeout_s:
            for time_s in (previous_s, now_s):
                self._policy.update(time_s, None, Status.NO_CAMERA, self._last_result.state.speed_mps)
        return now_s

    def _update_policy_without_driver(
        self,
        stamp_s: float,
        velocity: Velocity | None,
        status: Status,
        error_message: str = "",
        image: LazyImage | None = None,
    ) -> FrameResult:
        self._observation = FrameObservation()
        return self._update_policy(stamp_s, velocity, status, self._observation, image, error_message)

    def _update_policy(
        self,
        stamp_s: float,
        velocity: Velocity | None,
        status: Status,
        observation: FrameObservation,
        image: LazyImage | None,
        error_message: str = "",
    ) -> FrameResult:
        start_time_s, now_s, driver = time.perf_counter(), self._timestamp_filter.now_s, observation.driver
        speed_mps, yaw_rate_radps = self._speed_cache.update_velocity(
            now_s, velocity, self._settings.speed_timeout_s
        )
        measurement = driver.measurement if driver else None
        state = self._policy.update(
            now_s, measurement, status, speed_mps, observation.profile_yaw, yaw_rate_radps
        )
        state.stamp_s = float(stamp_s)
        if driver:
            state.p_normal, state.p_talking, state.p_yawning = driver.probabilities
            state.face, state.face_confidence = driver.roi, driver.face.confidence
        stage_durations_s = *observation.stage_durations_s, time.perf_counter() - start_time_s
        self._last_result = FrameResult(
            state,
            now_s,
            image,
            driver,
            error_message,
            stage_durations_s,
            observation.other_faces,
            self._policy.neutral_pose,
            self._settings.driver_region,
            observation.next_needs_colour,
            self._policy.cause_levels,
            self._policy.drowsiness,
        )
        return self._last_result
