"""Associates detections with tracks, and decides which track is the driver's. It runs no network."""

import math

from litefat_ros.perception import thresholds
from litefat_ros.perception.face.geometry import FaceLandmarks
from litefat_ros.perception.face.roi import RotatedRoi
from litefat_ros.perception.tracking.track import FaceTrack, TrackState


def _get_distance_px(first: RotatedRoi, second: RotatedRoi) -> float:
    return math.hypot(first.x - second.x, first.y - second.y)


class DriverSelector:
    """Selects the largest live face. A driver whose state is `ASLEEP` is never replaced."""

    def __init__(self) -> None:
        self.driver: FaceTrack | None = None
        self.others: list[FaceTrack] = []
        self._selection_time_s = -math.inf

    def select_driver(self, track: FaceTrack, now_s: float) -> None:
        """Make `track` the driver's. The previous driver is kept only if `track` was a known other face.

        Otherwise `track` may be the same person, leaning.
        """
        if self.driver and track in self.others:
            self.others.append(self.driver)
        self.others = [
            other
            for other in self.others
            if track.last_roi.distance_to(other.last_roi) >= thresholds.SAME_FACE_DISTANCE
        ]
        self.driver, self._selection_time_s = track, now_s

    def is_selection_recent(self, now_s: float) -> bool:
        return now_s - self._selection_time_s < thresholds.SELECTION_WINDOW_S

    def record_driver(self, face: FaceLandmarks, now_s: float, is_continuous: bool) -> None:
        """Record `face`. Unless `is_continuous`, it starts a new track if it does not match the driver's."""
        driver = self.driver
        if not driver or not (is_continuous or driver.matches_roi(face.roi, thresholds.MAX_DRIVER_DISTANCE)):
            self.select_driver(driver := FaceTrack(face.roi, now_s), now_s)
        for other in self.others:
            other.undetected_duration_s += now_s - driver.last_face_time_s if is_continuous else 0.0
        self.others = [
            other for other in self.others if other.undetected_duration_s < thresholds.OTHER_FACE_TIMEOUT_S
        ]
        driver.record_face(face, now_s)

    def record_other_face(self, roi: RotatedRoi, now_s: float) -> FaceTrack:
        """Update the track of the other face at `roi`, or start one."""
        track = min(self.others, key=lambda other: other.last_roi.distance_to(roi), default=None)
        if not track or track.last_roi.distance_to(roi) >= thresholds.SAME_FACE_DISTANCE:
            self.others.append(track := FaceTrack(roi, now_s))
        track.last_roi, track.undetected_duration_s = roi, 0.0
        return track

    def is_other_face(self, roi: RotatedRoi) -> bool:
        """Return whether `roi` is closer to one of `others` than to the driver's baseline and last ROI."""
        if not (self.driver and self.others):
            return False
        driver_distance_px = min(
            _get_distance_px(self.driver.baseline_roi, roi), _get_distance_px(self.driver.last_roi, roi)
        )
        return any(
            other.last_roi.distance_to(roi) < thresholds.MAX_DRIVER_DISTANCE
            and _get_distance_px(other.last_roi, roi) < driver_distance_px
            for other in self.others
        )

    def may_be_driver(self, roi: RotatedRoi) -> bool:
        """Return whether a face at `roi` may continue the driver's track after that was lost."""
        driver = self.driver
        if not (driver and driver.is_live):
            return not self.is_other_face(roi)
        is_asleep = driver.state is TrackState.ASLEEP
        max_distance = thresholds.MAX_SEATED_DISTANCE if is_asleep else thresholds.MAX_DRIVER_DISTANCE
        return driver.matches_roi(roi, max_distance) and not self.is_other_face(roi)

    def is_candidate(self, other: FaceTrack, now_s: float) -> bool:
        """Return whether `other` may replace the driver or make the selection ambiguous, if it is live."""
        if not self.driver:
            return False
        # Only the landmarker gives an accurate size, so `other` is measured if the detector's is plausible.
        side, min_ratio = other.baseline_roi.side, thresholds.MIN_SIMILAR_RATIO
        if not other.face or now_s - other.last_face_time_s > thresholds.STALE_TRACK_S:
            side, min_ratio = other.last_roi.side, thresholds.MIN_SIZE_RATIO
        return side > min_ratio * self.driver.baseline_roi.side or self._is_driver_static(now_s)

    def should_replace_driver(self, other: FaceTrack, now_s: float) -> bool:
        driver = self.driver
        if not driver or driver.state is TrackState.ASLEEP:
            return False
        size_ratio = self._get_size_ratio(other)
        if driver.state is TrackState.TENTATIVE and other.state is not TrackState.TENTATIVE:
            min_ratio = (
                thresholds.MIN_LARGER_RATIO if driver.has_closed_eyes else thresholds.MIN_SIMILAR_RATIO
            )
            if size_ratio > min_ratio:
                return True
        if not driver.is_live:
            return other.is_live and (size_ratio > 1 or self._is_driver_static(now_s))
        # After `SELECTION_WINDOW_S` a larger face is as likely to be a passenger who has just entered.
        return other.is_live and size_ratio > thresholds.MIN_LARGER_RATIO and self.is_selection_recent(now_s)

    def is_ambiguous(self) -> bool:
        """Return whether a live face of at least a similar size was detected recently."""
        return any(
            (other.is_live or other.has_closed_eyes)
            and other.undetected_duration_s < thresholds.STALE_TRACK_S
            and self._get_size_ratio(other) > thresholds.MIN_SIMILAR_RATIO
            for other in self.others
        )

    def _get_size_ratio(self, other: FaceTrack) -> float:
        return other.baseline_roi.side / self.driver.baseline_roi.side if self.driver else math.inf

    def _is_driver_static(self, now_s: float) -> bool:
        """Return whether the driver's track has had `STATIC_TIMEOUT_S` to become live, and has not."""
        driver = self.driver
        if not driver or driver.is_live or driver.has_closed_eyes:
            return False
        is_tentative = driver.state is TrackState.TENTATIVE  # a false positive is detected intermittently
        static_duration_s = now_s - driver.start_time_s if is_tentative else driver.static_duration_s
        return static_duration_s >= thresholds.STATIC_TIMEOUT_S
