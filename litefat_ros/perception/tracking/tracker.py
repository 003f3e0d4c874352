"""Runs the detector and the landmarker to keep the selector's tracks up to date."""

import math
from collections.abc import Callable

import numpy as np

from litefat_ros.camera.image import LazyImage
from litefat_ros.measurements import EyeMeasurement, FaceMeasurement
from litefat_ros.perception import thresholds
from litefat_ros.perception.face.detector import FaceDetection, FaceDetector
from litefat_ros.perception.face.geometry import FaceLandmarks
from litefat_ros.perception.face.landmarker import FaceLandmarker
from litefat_ros.perception.face.roi import RotatedRoi
from litefat_ros.perception.models import downloads
from litefat_ros.perception.tracking.selector import DriverSelector
from litefat_ros.perception.tracking.tiles import get_covering_tiles, get_row_tiles
from litefat_ros.perception.tracking.track import FaceTrack

WHOLE_IMAGE = (0.0, 0.0, 1.0, 1.0)

MeasureEyes = Callable[[LazyImage, FaceLandmarks], EyeMeasurement | None]


def _measure_face(face: FaceLandmarks, eyes: EyeMeasurement | None) -> FaceMeasurement:
    return FaceMeasurement(face.yaw, face.pitch, eyes=eyes, mouth_aspect_ratio=face.mouth_aspect_ratio)


class FaceTracker:
    """Finds the driver's face in consecutive images. `update` is the entry point for landmarks alone."""

    def __init__(self, models_dir: str = "", refined_eyes: bool = True) -> None:
        self.detector = FaceDetector(downloads.load_network(downloads.DETECTOR_FILE_NAME, models_dir))
        self.landmarker = FaceLandmarker(
            downloads.load_network(downloads.LANDMARKER_FILE_NAME, models_dir), refined_eyes
        )
        self.reset()

    def reset(self) -> None:
        self.selector = DriverSelector()
        self._is_tracking, self._image_size = False, (0, 0)
        self._next_measurement_times_s: dict[FaceTrack, float] = {}
        self._scan_count, self._scan_period_s = 0, thresholds.SCAN_PERIOD_S
        self._reset_search()

    def update(
        self, image: LazyImage, now_s: float, region: tuple[float, ...] = WHOLE_IMAGE
    ) -> FaceLandmarks | None:
        """Return the driver's face, for a caller that has no eye network."""
        face = self.track_driver(image, now_s, region)
        if face and self.selector.driver:
            self.selector.driver.update_state(now_s, _measure_face(face, None), face.logit)
        return face

    def track_driver(self, image: LazyImage, now_s: float, region: tuple[float, ...]) -> FaceLandmarks | None:
        """Return the driver's face. The caller passes its measurement to the track's `update_state`."""
        self._adapt_to_image_size(image)
        driver, face = self.selector.driver, None
        if driver and self._is_tracking:
            face = self._confirm_driver(image, driver.last_roi, thresholds.MIN_TRACKING_LOGIT)
            if not face:
                self._reset_search()
            elif now_s >= self._next_tile_time_s:
                face = self._scan_next_tile(image, now_s, image.region_to_corners(region), driver, face)
        is_continuous = face is not None
        if not face and now_s >= self._next_tile_time_s:
            face = self._search_next_tile(image, now_s, image.region_to_corners(region))
            if face:
                self._reset_search()
        if face:
            self.selector.record_driver(face, now_s, is_continuous)
        self._is_tracking = face is not None
        return face

    def measure_other_faces(self, image: LazyImage, now_s: float, measure_eyes: MeasureEyes) -> bool:
        """Update the state of one other face, if one is due. Return whether it has become the driver."""
        selector, due_times_s = self.selector, self._next_measurement_times_s
        if not (selector.others and selector.driver) or (image.width, image.height) != self._image_size:
            return False
        if selector.driver.is_live and not self._is_tracking:
            return False
        other = min(selector.others, key=lambda track: due_times_s.get(track, -math.inf))
        if now_s < due_times_s.get(other, -math.inf):
            return False
        period_s = self._measure_other_face(image, now_s, selector.driver, other, measure_eyes)
        self._next_measurement_times_s = {
            track: time_s for track, time_s in due_times_s.items() if track in selector.others
        } | {other: now_s + period_s}
        if other.undetected_duration_s > thresholds.SCAN_PERIOD_S or not selector.should_replace_driver(
            other, now_s
        ):
            return False
        selector.select_driver(other, now_s)
        self._is_tracking = True
        self._reset_search()
        return True

    def _measure_other_face(
        self, image: LazyImage, now_s: float, driver: FaceTrack, other: FaceTrack, measure_eyes: MeasureEyes
    ) -> float:
        """Return the delay until the next measurement of `other`.

        The delay grows to 1 s over `SELECTION_WINDOW_S`, so that a poster costs little. The landmarker costs
        ten times as much as the eye network, so it runs rarely, and to verify closed eyes.
        """
        age_s = now_s - other.start_time_s
        period_s = max(min(age_s / thresholds.SELECTION_WINDOW_S, 1.0), thresholds.CANDIDATE_PERIOD_S)
        if not self.selector.is_candidate(other, now_s):
            return period_s
        face_age_s = now_s - other.last_face_time_s
        if (
            other.is_live
            and face_age_s < thresholds.SCAN_CYCLE_S
            and not self.selector.should_replace_driver(other, now_s)
        ):
            return period_s
        is_face_recent = face_age_s < thresholds.CANDIDATE_LANDMARKER_FACTOR * period_s and not other.is_live
        face = other.face if is_face_recent else None
        eyes = measure_eyes(image, face) if face else None
        if not face or (eyes and eyes.closed_probability > thresholds.MIN_ASLEEP_PROBABILITY):
            face = self._confirm_face(image, other.last_roi)
            if not face or driver.last_roi.distance_to(face.roi) < thresholds.SAME_FACE_DISTANCE:
                return thresholds.SCAN_CYCLE_S
            other.record_face(face, now_s)
            eyes = measure_eyes(image, face)
        other.update_state(now_s, _measure_face(face, eyes), face.logit, is_driver=False)
        return period_s

    def _reset_search(self) -> None:
        self._pending_tiles: list[RotatedRoi] = []
        self._found_faces: list[FaceLandmarks] = []
        self._next_tile_time_s = -math.inf
        self._next_pair_time_s = -math.inf

    def _adapt_to_image_size(self, image: LazyImage) -> None:
        """Rescale the tracks if the image size changed. Discard them if the aspect ratio changed too."""
        (width, height), size, selector = self._image_size, (image.width, image.height), self.selector
        if size == self._image_size:
            return
        if selector.driver and math.isclose(image.width / width, image.height / height, rel_tol=0.05):
            for track in (selector.driver, *selector.others):
                track.rescale_rois(image.width / width)
        else:
            self.selector = DriverSelector()
        self._image_size, self._is_tracking = size, False
        self._reset_search()

    def _confirm_face(
        self, image: LazyImage, roi: RotatedRoi, min_logit: float = 0.0
    ) -> FaceLandmarks | None:
        face = self.landmarker.detect_landmarks(image, roi, min_logit)
        if face and roi.distance_to(face.roi) > thresholds.MAX_ROI_SHIFT:
            face = self.landmarker.detect_landmarks(image, face.roi, min_logit)
        return face

    def _confirm_driver(self, image: LazyImage, roi: RotatedRoi, min_logit: float) -> FaceLandmarks | None:
        face = self._confirm_face(image, roi, min_logit)
        return None if face and self.selector.is_other_face(face.roi) else face

    def _detect_in_next_tile(self, image: LazyImage, box: np.ndarray) -> list[FaceDetection]:
        detections = self.detector.detect_faces(image, self._pending_tiles.pop(0))
        return [detection for detection in detections if detection.roi.is_within(box)]

    def _scan_next_tile(
        self, image: LazyImage, now_s: float, box: np.ndarray, driver: FaceTrack, face: FaceLandmarks
    ) -> FaceLandmarks:
        """Record the other faces in the next tile, and return the driver's face.

        A face at the baseline replaces `face` if `is_identity_certain` is False.
        """
        if not self._pending_tiles:
            covering_tiles, row_tiles = get_covering_tiles(box), get_row_tiles(box, driver.baseline_roi)
            self._pending_tiles = [*row_tiles, covering_tiles[self._scan_count % len(covering_tiles)]]
            self._scan_count += 1
            self._scan_period_s = thresholds.SCAN_CYCLE_S / len(self._pending_tiles)
            if not self.selector.is_selection_recent(now_s):
                self._scan_period_s = max(self._scan_period_s, thresholds.SCAN_PERIOD_S)
        # The first two tiles are scanned without delay, so that a passenger is known from the start.
        is_first_tile = self._next_tile_time_s == -math.inf and not self.selector.others
        self._next_tile_time_s = now_s if is_first_tile else now_s + self._scan_period_s
        for roi, logit, _ in self._detect_in_next_tile(image, box):
            if logit < 0 or face.roi.distance_to(roi) < thresholds.SAME_FACE_DISTANCE:
                continue
            if (
                not driver.is_identity_certain
                and driver.matches_roi(roi, thresholds.MAX_SEATED_DISTANCE)
                and (seated_face := self.landmarker.detect_landmarks(image, roi))
            ):
                self.selector.record_other_face(face.roi, now_s)
                return seated_face
            self.selector.record_other_face(roi, now_s)
        return face

    def _search_next_tile(self, image: LazyImage, now_s: float, box: np.ndarray) -> FaceLandmarks | None:
        """Search the next tile for the driver's face, and return it once it is identified.

        Tiles are searched in pairs, on consecutive frames, because a fixed period can alias with a face
        that is only in alternate frames.
        """
        if now_s >= self._next_pair_time_s:
            self._next_tile_time_s, self._next_pair_time_s = now_s, now_s + thresholds.SEARCH_PERIOD_S
        else:
            self._next_tile_time_s = self._next_pair_time_s
        if driver := self.selector.driver:
            return self._reacquire_driver(image, now_s, box, driver)
        return self._find_largest_face(image, now_s, box)

    def _reacquire_driver(
        self, image: LazyImage, now_s: float, box: np.ndarray, driver: FaceTrack
    ) -> FaceLandmarks | None:
        """Return the confirmed face nearest to the baseline. Set `profile_yaw` for an unconfirmed profile."""
        if not self._pending_tiles:
            last, baseline = driver.last_roi, driver.baseline_roi
            tiles = [
                RotatedRoi(last.x, last.y, 2 * last.side),
                RotatedRoi(baseline.x, baseline.y, 3 * baseline.side),
            ]
            self._pending_tiles = (
                tiles
                if driver.is_live
                else [tile for covering_tile in get_covering_tiles(box) for tile in (*tiles, covering_tile)]
            )
        detections = []
        for detection in self._detect_in_next_tile(image, box):
            if self.selector.may_be_driver(detection.roi):
                detections.append(detection)
            elif self.selector.is_other_face(detection.roi):
                self.selector.record_other_face(detection.roi, now_s)
        detections.sort(key=lambda detection: driver.baseline_roi.distance_to(detection.roi))
        for roi, _, nose_offset in detections[: thresholds.MAX_CONFIRMATION_COUNT]:
            if face := self._confirm_driver(image, roi, driver.get_reacquisition_logit(now_s)):
                return face
            if abs(nose_offset) > thresholds.MIN_PROFILE_NOSE_OFFSET and driver.matches_roi(
                roi, thresholds.MAX_SEATED_DISTANCE
            ):
                driver.profile_yaw = math.copysign(thresholds.PROFILE_YAW, nose_offset)
        return None

    def _find_largest_face(self, image: LazyImage, now_s: float, box: np.ndarray) -> FaceLandmarks | None:
        """Return the largest face once no pending tile can contain a larger one, and record the others."""
        is_first_tile = not self._pending_tiles
        if is_first_tile:
            self._pending_tiles = get_covering_tiles(box)
        tile_side, faces = self._pending_tiles[0].side, self._found_faces
        rois = [
            roi
            for roi, _, _ in self._detect_in_next_tile(image, box)
            if all(face.roi.distance_to(roi) >= thresholds.SAME_FACE_DISTANCE for face in faces)
        ]
        rois = sorted(rois, key=lambda roi: -roi.side)[: thresholds.MAX_CONFIRMATION_COUNT]
        faces += filter(None, (self._confirm_face(image, roi) for roi in rois))
        if not faces:
            return None
        largest, *other_faces = sorted(faces, key=lambda face: -face.roi.side)
        is_conclusive = (
            is_first_tile
            and largest.roi.face_width * thresholds.TILE_FACE_WIDTHS > tile_side
            and largest.logit >= thresholds.CONFIRMED_FACE_LOGIT
        )
        if self._pending_tiles and not is_conclusive:
            self._next_tile_time_s = now_s  # search the pending tiles without delay
            return None
        for face in other_faces:
            self.selector.record_other_face(face.roi, now_s).record_face(face, now_s)
        return largest
