"""Exhaustive face detection in an image, and selection of the rotation that makes the faces upright."""

from litefat_ros.camera.image import LazyImage
from litefat_ros.perception import thresholds
from litefat_ros.perception.face.geometry import FaceLandmarks
from litefat_ros.perception.face.rotation import compute_upright_score
from litefat_ros.perception.tracking.tiles import get_covering_tiles
from litefat_ros.perception.tracking.tracker import WHOLE_IMAGE, FaceTracker
from litefat_ros.settings.declarations import SPECS

ROTATIONS = SPECS["rotation"].choices
MIN_VOTE_COUNT = 5  # images that contain a face


def find_upright_faces(image: LazyImage, tracker: FaceTracker) -> dict[FaceLandmarks, float]:
    """Return each upright face, inside `driver_region` or not, with its upright score."""
    scores: dict[FaceLandmarks, float] = {}
    for tile in get_covering_tiles(image.region_to_corners(WHOLE_IMAGE)):
        for roi, logit, _ in tracker.detector.detect_faces(image, tile):
            if any(face.roi.distance_to(roi) < thresholds.SAME_FACE_DISTANCE for face in scores):
                continue
            coarse_face = tracker.landmarker.detect_landmarks(image, roi)
            face = coarse_face and tracker.landmarker.detect_landmarks(image, coarse_face.roi)
            if face and abs(face.roi.angle) < thresholds.MIN_SIDEWAYS_ANGLE:
                scores[face] = compute_upright_score(face, logit)
    return scores


class RotationVote:
    """Sums the best upright score per rotation. The configured one starts `MIN_SCORE_MARGIN` a vote ahead."""

    def __init__(self, tracker: FaceTracker, rotation: int, mirrored: bool) -> None:
        self._tracker, self._mirrored = tracker, mirrored
        self._total_scores = dict.fromkeys(ROTATIONS, 0.0) | {
            rotation: thresholds.MIN_SCORE_MARGIN * MIN_VOTE_COUNT
        }
        self._vote_count = 0

    def add_image(self, image: LazyImage) -> bool:
        """Score each rotation of `image`, and return whether any contains a face."""
        scores_by_rotation = {
            rotation: find_upright_faces(image.with_orientation(rotation, self._mirrored), self._tracker)
            for rotation in ROTATIONS
        }
        for rotation, scores in scores_by_rotation.items():
            self._total_scores[rotation] += max([0.0, *scores.values()])
        if has_face := any(scores_by_rotation.values()):
            self._vote_count += 1
        return has_face

    @property
    def best_rotation(self) -> int | None:
        """None until `MIN_VOTE_COUNT` images have contained a face."""
        if self._vote_count < MIN_VOTE_COUNT:
            return None
        return max(ROTATIONS, key=self._total_scores.__getitem__)
