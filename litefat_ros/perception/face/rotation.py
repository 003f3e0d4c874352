"""Detects an image that is not upright. The landmarker alone fits an upright face to an inverted one."""

import math

from litefat_ros.camera.image import LazyImage
from litefat_ros.perception import thresholds
from litefat_ros.perception.face.detector import FaceDetection, FaceDetector
from litefat_ros.perception.face.geometry import FaceLandmarks
from litefat_ros.perception.face.landmarker import FaceLandmarker
from litefat_ros.perception.face.roi import RotatedRoi


def compute_upright_score(face: FaceLandmarks, detector_logit: float) -> float:
    """Score how upright `face` is in its ROI. Both logits together discriminate far better than either."""
    return face.logit + thresholds.DETECTOR_WEIGHT * detector_logit


def estimate_rotation_correction(
    image: LazyImage, face: FaceLandmarks, detector: FaceDetector, landmarker: FaceLandmarker
) -> int:
    """Return the additional clockwise rotation of `image`, in degrees, that makes `face` upright."""

    def detect_rotated_face(quarter_turns: int) -> FaceDetection | None:
        tile = RotatedRoi(
            face.roi.x, face.roi.y, 1.6 * face.roi.side, face.roi.angle + quarter_turns * math.pi / 2
        )
        return next(
            (
                detection
                for detection in detector.detect_faces(image, tile)
                if face.roi.distance_to(detection.roi) < thresholds.SAME_FACE_DISTANCE
            ),
            None,
        )

    candidate_turns = (
        ()
        if face.logit >= thresholds.MAX_INVERTED_LOGIT
        else (2,)
        if face.logit >= thresholds.MAX_SIDEWAYS_LOGIT
        else (2, 1, 3)
    )
    unrotated = detect_rotated_face(0) if candidate_turns else None
    unrotated_logit = unrotated.logit if unrotated else thresholds.MIN_DETECTION_LOGIT
    best_face, best_score = face, compute_upright_score(face, unrotated_logit) + thresholds.MIN_SCORE_MARGIN
    for roi, logit, _ in filter(None, map(detect_rotated_face, candidate_turns)):
        rotated = landmarker.detect_landmarks(image, roi)
        if rotated and (score := compute_upright_score(rotated, logit)) > best_score:
            best_face, best_score = rotated, score
    # The tracked ROI may fit badly, so the unrotated face also gets the new fit that the rotated one had.
    refit = landmarker.detect_landmarks(image, unrotated.roi) if unrotated and best_face is not face else None
    if refit and compute_upright_score(refit, unrotated_logit) + thresholds.MIN_SCORE_MARGIN >= best_score:
        best_face = refit
    if abs(best_face.roi.angle) < thresholds.MIN_SIDEWAYS_ANGLE:
        return 0
    return -90 * round(best_face.roi.angle / (math.pi / 2)) % 360


class RotationEstimator:
    """Accumulates votes on whether the image is upright: frequently while uncertain, and rarely after."""

    def __init__(self, detector: FaceDetector, landmarker: FaceLandmarker) -> None:
        self._detector, self._landmarker = detector, landmarker
        self._upright_votes, self._correction_deg = 0, 0
        self._was_upright = self._is_rotated = False
        self._next_vote_time_s = -math.inf

    @property
    def is_upright(self) -> bool:
        """False from the first net vote against it, which is too little evidence for an error message."""
        return self._upright_votes >= 0

    def check_rotation(self, image: LazyImage, face: FaceLandmarks, now_s: float) -> str:
        """Return an error message with the correct `rotation`, or "" unless that is certain."""
        if now_s >= self._next_vote_time_s:
            correction_deg = estimate_rotation_correction(image, face, self._detector, self._landmarker)
            # Once the camera is known to be upright, a sideways face is a tilted head.
            if self._was_upright and correction_deg != 180:
                correction_deg = 0
            self._correction_deg = correction_deg or self._correction_deg
            self._upright_votes = max(
                -thresholds.MAX_VOTE_COUNT,
                min(self._upright_votes + (-1 if correction_deg else 1), thresholds.MAX_VOTE_COUNT),
            )
            self._was_upright |= self._upright_votes == thresholds.MAX_VOTE_COUNT
            self._is_rotated = not self.is_upright and (
                self._is_rotated or self._upright_votes == -thresholds.MAX_VOTE_COUNT
            )
            self._next_vote_time_s = now_s + (
                thresholds.CERTAIN_VOTE_PERIOD_S
                if self._upright_votes == thresholds.MAX_VOTE_COUNT
                else thresholds.LANDMARKER_PERIOD_S
            )
        if not self._is_rotated:
            return ""
        rotation, mirrored = image.orientation
        expected_rotation = (rotation + (-self._correction_deg if mirrored else self._correction_deg)) % 360
        return f"the image is not upright: set rotation to {expected_rotation}"
