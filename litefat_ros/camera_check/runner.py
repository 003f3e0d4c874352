"""Runs the camera check on a few seconds of frames, and derives suggested settings."""

import math
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from litefat_ros.camera.image import LazyImage
from litefat_ros.camera_check.checks import CheckResult, check_frame_rate, check_image_quality
from litefat_ros.camera_check.face_search import RotationVote, find_upright_faces
from litefat_ros.camera_check.image_quality import ImageQualityWindow
from litefat_ros.errors import ImageError, RecordingError
from litefat_ros.monitor import FrameResult, Monitor
from litefat_ros.perception import thresholds
from litefat_ros.perception.face.roi import RotatedRoi
from litefat_ros.recordings.readers.input_streams import FrameEvent, InputStream
from litefat_ros.settings import Settings
from litefat_ros.settings.declarations import SPECS
from litefat_ros.state import DriverState

MIN_DURATION_S, MAX_DURATION_S = 5.0, 10.0  # of the input
ROTATION_RETRY_PERIOD_S, QUALITY_SAMPLE_PERIOD_S, OTHER_FACE_SEARCH_PERIOD_S = 0.5, 0.09, 1.0
MIN_DETECTED_FRACTION, CONCLUSIVE_FRACTION = 0.4, 0.9  # of the frames
MIN_OTHER_FACE_LOGIT = 8.0  # headrests and hands give false positives with lower logits


class CameraCheckReport(NamedTuple):
    """The output of `run_camera_check`."""

    results: list[CheckResult]
    suggested_settings: dict[str, Any]
    example_frame: FrameResult  # for the annotated image


def run_camera_check(input_stream: InputStream, settings: Settings) -> CameraCheckReport:
    checker = _CameraChecker(settings)
    for event in input_stream:
        if isinstance(event, FrameEvent):
            checker.add_frame(event)
            if checker.is_complete:
                break
    return checker.build_report()


class _CameraChecker:
    """Runs a monitor during the rotation vote, and restarts the check if another rotation wins."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._monitor = settings, Monitor(settings)
        self._vote = RotationVote(self._monitor.face_tracker, settings.rotation, settings.mirrored)
        self._frame_times_s: list[float] = []
        self._next_vote_time_s = -math.inf
        self._reset_statistics(0.0)

    def _reset_statistics(self, now_s: float) -> None:
        self._start_time_s = now_s
        self._quality_window = ImageQualityWindow(
            QUALITY_SAMPLE_PERIOD_S, round(MAX_DURATION_S / QUALITY_SAMPLE_PERIOD_S)
        )
        self._detected_count = self._frame_count = 0
        self._last_result = self._example_frame = FrameResult(DriverState())
        self._other_faces: list[RotatedRoi] = []
        self._next_search_time_s = -math.inf

    def add_frame(self, event: FrameEvent) -> None:
        image: LazyImage | ImageError
        try:
            image = event.decode_image(1.0)
        except ImageError as error:
            image = error
        result = self._monitor.process_frame(image, event.stamp_s, arrival_s=event.log_time_s)
        self._frame_times_s.append(result.elapsed_s)
        self._last_result = result
        if isinstance(image, LazyImage):
            self._update_statistics(result)
            self._update_rotation(image, result.elapsed_s)

    @property
    def is_complete(self) -> bool:
        """The check is extended to `MAX_DURATION_S` if the driver looked away or occluded the eyes."""
        is_conclusive = (
            self._quality_window
            and min(self._detected_fraction, self._quality_window.eyes_known_fraction) >= CONCLUSIVE_FRACTION
        )
        elapsed_s = self._frame_times_s[-1] - self._start_time_s
        return elapsed_s >= (MIN_DURATION_S if is_conclusive else MAX_DURATION_S)

    @property
    def _detected_fraction(self) -> float:
        return self._detected_count / max(self._frame_count, 1)

    def _update_rotation(self, image: LazyImage, now_s: float) -> None:
        if self._vote.best_rotation is not None or now_s < self._next_vote_time_s:
            return
        self._next_vote_time_s = now_s if self._vote.add_image(image) else now_s + ROTATION_RETRY_PERIOD_S
        if (rotation := self._vote.best_rotation) is not None and rotation != self._settings.rotation:
            self._monitor.settings = replace(self._settings, rotation=rotation)
            self._reset_statistics(now_s)

    def _update_statistics(self, result: FrameResult) -> None:
        self._quality_window.add_result(result)
        self._frame_count += 1
        if not (result.driver and result.image):
            self._example_frame = self._example_frame if self._detected_count else result
            return
        self._detected_count, self._example_frame = self._detected_count + 1, result
        if result.elapsed_s >= self._next_search_time_s:
            self._next_search_time_s = result.elapsed_s + OTHER_FACE_SEARCH_PERIOD_S
            for face in find_upright_faces(result.image, self._monitor.face_tracker):
                known_rois = result.driver.face.roi, *self._other_faces
                if face.logit >= MIN_OTHER_FACE_LOGIT and all(
                    roi.distance_to(face.roi) >= thresholds.SAME_FACE_DISTANCE for roi in known_rois
                ):
                    self._other_faces.append(face.roi)

    def build_report(self) -> CameraCheckReport:
        periods_s = [later - earlier for earlier, later in pairwise(self._frame_times_s) if later > earlier]
        error_message, frame = self._last_result.error_message, self._example_frame
        if not periods_s:
            raise RecordingError(error_message or "the check needs at least 2 images with increasing stamps")
        results = [check_frame_rate(1 / median(periods_s))]
        if stamp_error := self._monitor.timestamp_error_message:
            results.append(CheckResult("stamps", "invalid", f"{stamp_error}: fix the camera's driver"))
        if error_message:
            results.append(CheckResult("picture", "unusable", error_message, is_failure=True))
        results.append(
            CheckResult.from_condition(
                "face",
                f"in {self._detected_fraction:.0%} of the frames",
                self._detected_fraction >= MIN_DETECTED_FRACTION,
                "aim the camera at the driver's face, inside driver_region, with enough light",
            )
        )
        if not (frame.driver and frame.image):
            return CameraCheckReport(results, {}, frame)
        rotation, quality = self._monitor.settings.rotation, self._quality_window.compute_median()
        is_upright = rotation == self._settings.rotation
        results += [
            CheckResult.from_condition(
                "orientation",
                "upright" if is_upright else "rotated",
                is_upright,
                f"set rotation to {rotation}",
            ),
            *check_image_quality(quality),
            self._check_other_faces(frame.image),
        ]
        region = _suggest_driver_region(frame.image, frame.driver.face.roi, self._other_faces)
        suggested_settings = {
            "rotation": rotation,
            "driver_region": region,
            "forward_yaw_deg": _clamp_to_setting_limits("forward_yaw_deg", quality.yaw_deg),
            "forward_pitch_deg": _clamp_to_setting_limits("forward_pitch_deg", quality.pitch_deg),
        }
        frame = frame._replace(other_faces=self._other_faces, driver_region=tuple(region))
        return CameraCheckReport(results, suggested_settings, frame)

    def _check_other_faces(self, image: LazyImage) -> CheckResult:
        region = image.region_to_corners(self._settings.driver_region)
        is_ambiguous = any(roi.is_within(region) for roi in self._other_faces)
        remediation = "verify in the --picture that the driver's face is selected, and set driver_region"
        count_text = str(len(self._other_faces) or "none")
        return CheckResult("other faces", count_text, remediation if is_ambiguous else "")


def _clamp_to_setting_limits(name: str, degrees: float) -> float:
    minimum, maximum = SPECS[name].limits or (-math.inf, math.inf)
    return float(round(min(max(degrees, minimum), maximum)))


def _suggest_driver_region(
    image: LazyImage, driver: RotatedRoi, other_faces: list[RotatedRoi]
) -> list[float]:
    """Return the box within `MAX_DRIVER_DISTANCE` of `driver`, clipped half-way to each of `other_faces`."""
    centre, radius_px = np.array([driver.x, driver.y]), thresholds.MAX_DRIVER_DISTANCE * driver.face_width
    min_corner, max_corner = centre - radius_px, centre + radius_px
    for other in other_faces:
        offset = np.array([other.x, other.y]) - centre
        axis = int(np.abs(offset).argmax())
        border = centre[axis] + offset[axis] / 2
        if offset[axis] > 0:
            max_corner[axis] = min(max_corner[axis], border)
        else:
            min_corner[axis] = max(min_corner[axis], border)
    (left, top), (right, bottom) = min_corner.tolist(), max_corner.tolist()
    x, y, width, height = image.box_to_roi((left, top, right, bottom))
    return (np.array([x, y, x + width, y + height]) / (image.received_size * 2)).round(2).tolist()
