"""Detects a camera that still sends frames but whose image is frozen, looping or black."""

import math
from typing import NamedTuple

import cv2

from litefat_ros.camera.image import LazyImage
from litefat_ros.camera.repetition import RepetitionDetector

MAX_BLACK_MEAN, MAX_BLACK_STD = 20.0, 5.0
MIN_BLACK_DURATION_S = 1.0
MAX_UNLIT_BRIGHTNESS_RATIO = 0.45  # relative to the previous frame


class FrameHealth(NamedTuple):
    """The result of the health check for one frame."""

    error_message: str = ""  # the camera fault, or "" if there is none
    is_unlit: bool = False  # a dark frame after a lit frame, as strobed infrared cameras produce


class CameraHealthChecker:
    """Compares each frame with the previous frames."""

    def __init__(self) -> None:
        self._previous_brightness = 0.0
        self._black_start_time_s = self._last_change_time_s = math.inf
        self._repetition_detector = RepetitionDetector()

    def check_frame(
        self, image: LazyImage, now_s: float, stamp_s: float, frozen_s: float, face_detected: bool
    ) -> FrameHealth:
        thumbnail = image.get_thumbnail()
        mean = cv2.mean(thumbnail)[0]
        is_unlit = mean < MAX_UNLIT_BRIGHTNESS_RATIO * self._previous_brightness
        self._previous_brightness = mean
        is_black = not face_detected and mean < MAX_BLACK_MEAN and thumbnail.std() < MAX_BLACK_STD
        self._black_start_time_s = min(self._black_start_time_s, now_s) if is_black else math.inf
        if not is_unlit and not self._repetition_detector.detect_repetition(image, thumbnail, now_s, stamp_s):
            self._last_change_time_s = now_s
        if now_s - self._black_start_time_s >= MIN_BLACK_DURATION_S:
            return FrameHealth("the camera image is black")
        if now_s - self._last_change_time_s >= frozen_s:
            return FrameHealth(
                f"the camera is frozen: it has only repeated earlier images for frozen_s={frozen_s:g} s"
            )
        return FrameHealth(is_unlit=is_unlit)
