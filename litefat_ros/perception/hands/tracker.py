"""Searches for a hand at the ear and tracks it, with one network inference per step."""

import math

from litefat_ros.camera.image import LazyImage
from litefat_ros.perception import thresholds
from litefat_ros.perception.face.geometry import FaceLandmarks
from litefat_ros.perception.face.roi import RotatedRoi
from litefat_ros.perception.hands import ear_region
from litefat_ros.perception.hands.change_detector import ChangeDetector
from litefat_ros.perception.hands.landmarker import HandLandmarker, HandLandmarks
from litefat_ros.perception.hands.palm_detector import PalmDetector
from litefat_ros.perception.models import downloads

# The search cycle: the landmarker beside the left (-1) or right (1) ear, or the palm detector (0). The
# landmarker finds hands that the palm detector misses, but only near their typical position.
SEARCH_DIRECTIONS = 0, -1, 1


class HandTracker:
    """Each search step yields at most a candidate ROI, which the next steps confirm or reject."""

    def __init__(self, models_dir: str) -> None:
        """Raise `ModelError` if a network is missing from `models_dir` or is corrupt."""
        self._detector = PalmDetector(downloads.load_network(downloads.PALM_DETECTOR_FILE_NAME, models_dir))
        self._landmarker = HandLandmarker(
            downloads.load_network(downloads.HAND_LANDMARKER_FILE_NAME, models_dir)
        )
        self.reset()

    def reset(self) -> None:
        self.search_count = self._attempt_count = 0
        self._roi: RotatedRoi | None = None  # of the candidate or the tracked hand
        self._hand: HandLandmarks | None = None
        self._change_detectors = {-1: ChangeDetector(), 1: ChangeDetector()}
        self._pending_changes: dict[int, float] = {}  # by direction, for the ears not searched since
        self._last_hand_time_s, self._hand_direction = -math.inf, 0

    @property
    def has_candidate(self) -> bool:
        return self._roi is not None and self._hand is None

    def is_tracking(self, now_s: float) -> bool:
        return now_s - self._last_hand_time_s < thresholds.HAND_TRACK_TIMEOUT_S

    def get_hand(self, now_s: float) -> HandLandmarks | None:
        """Return the hand at the ear, if the last step confirmed it."""
        return self._hand if self.is_tracking(now_s) else None

    def run_step(self, image: LazyImage, face: FaceLandmarks, now_s: float) -> bool | None:
        """Return whether a hand is at the ear, or None if this step found an unconfirmed candidate."""
        roi, self._roi, self._hand = self._roi, None, None
        if roi is None:
            self._roi = self._search_candidate(image, face.roi, now_s)
            return None if self._roi else False
        hand = self._landmarker.detect_landmarks(image, roi)
        if hand.probability < thresholds.MIN_HAND_PROBABILITY or not ear_region.is_hand_at_ear(hand, face):
            return False
        # Hair and headrests can score as hands. Only a confident detection starts or extends a track.
        if hand.probability >= thresholds.CONFIDENT_HAND_PROBABILITY:
            self._last_hand_time_s = now_s
        elif not self.is_tracking(now_s):
            self._attempt_count += 1
            if self._attempt_count >= thresholds.MAX_HAND_ATTEMPT_COUNT:
                return False
        self._roi = hand.compute_roi()
        if not self.is_tracking(now_s):
            return None
        self._hand, self._hand_direction = hand, 1 if self._roi.x > face.roi.x else -1
        return True

    def _search_candidate(self, image: LazyImage, face_roi: RotatedRoi, now_s: float) -> RotatedRoi | None:
        direction, self._attempt_count = self._select_direction(image, face_roi, now_s), 0
        if direction:
            hand = self._landmarker.detect_landmarks(image, ear_region.get_ear_roi(face_roi, direction))
            rois = [hand.compute_roi()] if hand.probability > thresholds.MIN_CANDIDATE_PROBABILITY else []
        else:
            rois = self._detector.detect_palms(image, ear_region.get_palm_tile(face_roi))
        return next((roi for roi in rois if ear_region.is_roi_beside_face(roi, face_roi)), None)

    def _select_direction(self, image: LazyImage, face_roi: RotatedRoi, now_s: float) -> int:
        """Prefer the ear of a lost hand, or an ear beside which the image has changed, to the cycle."""
        if self.is_tracking(now_s):
            directions = self._hand_direction, self._hand_direction, 0
        else:
            pending = self._pending_changes
            for direction, detector in self._change_detectors.items():
                change = detector.measure_change(image, ear_region.get_ear_roi(face_roi, direction), now_s)
                if change > thresholds.MIN_EAR_CHANGE_RATIO:
                    pending[direction] = change
            if pending:
                direction = max(pending, key=pending.__getitem__)
                del pending[direction]
                return direction
            directions = SEARCH_DIRECTIONS
        self.search_count += 1
        return directions[(self.search_count - 1) % len(directions)]
