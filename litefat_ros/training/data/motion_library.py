"""The recorded poses and motions from which sequences are synthesised, for one image condition.

A pose is one key frame as a single vector: the 68 points' x and y, then the embedding. A delta is the
difference of two poses. Adding a scaled delta transfers one person's speech or yawn to another's face.
"""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter

from litefat_ros.datasets.dataset import FRAME_PERIOD_S, TALKING, YAWNING, Sample, find_runs
from litefat_ros.perception.face.geometry import CHIN_68, LIPS_68, compute_mouth_aspect_ratio
from litefat_ros.perception.models.activity_options import NODE_COUNT
from litefat_ros.training.data.prepare import FeaturesBySample, FeatureSequence

COORDINATE_COUNT = 2 * NODE_COUNT
LIP_COORDINATES = slice(2 * LIPS_68.start, 2 * LIPS_68.stop)  # within a pose vector
LOWER_FACE_INDICES = np.r_[CHIN_68, LIPS_68]

# Mouth aspect ratios, measured under the "clean" condition. A yawn below the first threshold, or a
# rest pose above the second, is assumed to be mislabelled and is excluded.
MIN_YAWN_ASPECT_RATIO, MAX_REST_ASPECT_RATIO = 0.26, 0.3
MAX_CLOSED_ASPECT_RATIO = 0.06
MIN_SPEECH_MOTION = 0.02  # change of the mouth aspect ratio per frame
MAX_SENTENCE_DURATION_S = 4.0


def compute_pose_aspect_ratio(poses: np.ndarray) -> np.ndarray:
    return compute_mouth_aspect_ratio(poses[..., :COORDINATE_COUNT].reshape(*poses.shape[:-1], NODE_COUNT, 2))


def _build_pose_vectors(features: FeatureSequence) -> np.ndarray:
    return np.hstack(
        [features.landmarks[:, :, :2].reshape(-1, COORDINATE_COUNT), features.embeddings]
    ).astype(np.float32)


@dataclass
class PersonPoses:
    """One person's recorded poses."""

    rest_poses: list[np.ndarray] = field(default_factory=list)  # any pose outside a yawn
    yawn_poses: list[np.ndarray] = field(default_factory=list)


@dataclass
class MotionLibrary:
    """The recorded poses and deltas of all people."""

    people: list[PersonPoses] = field(default_factory=list)  # those with a rest pose
    yawn_poses: list[np.ndarray] = field(default_factory=list)
    noisy_smiles: list[np.ndarray] = field(default_factory=list)  # the poses of one still, in sensor noise
    # The deltas are relative to a closed mouth. Those that are time series are sampled at 30 fps.
    yawn_deltas: list[np.ndarray] = field(default_factory=list)
    smile_deltas: list[np.ndarray] = field(default_factory=list)  # includes other parted lips
    speech_deltas: list[list[np.ndarray]] = field(default_factory=list)  # by speaker
    jitter_deltas: list[np.ndarray] = field(default_factory=list)  # blinks and tracker noise


def build_motion_library(
    samples: list[Sample], features_by_sample: FeaturesBySample, condition: str
) -> MotionLibrary:
    library = MotionLibrary()
    people: dict[str, PersonPoses] = defaultdict(PersonPoses)
    sentences_by_person = defaultdict(list)
    for sample in samples:
        features, clean_features = features_by_sample[sample][condition], features_by_sample[sample]["clean"]
        times_s = features.times_s if sample.is_still else np.arange(0, features.times_s[-1], FRAME_PERIOD_S)
        indices = features.get_key_frame_indices(times_s)
        poses = _build_pose_vectors(features)[indices]
        clean_indices = clean_features.get_key_frame_indices(times_s)
        has_face = features.has_face[indices] & clean_features.has_face[clean_indices]
        with np.errstate(invalid="ignore"):
            aspect_ratio = np.nan_to_num(compute_mouth_aspect_ratio(clean_features.landmarks[clean_indices]))
        labels, stride = sample.get_labels_at(times_s), 1 if sample.is_still else 15
        is_yawning, person = labels == YAWNING, people[sample.person]
        is_sentence = (labels == TALKING).mean() > 0.9 and times_s[-1] < MAX_SENTENCE_DURATION_S
        is_at_rest = ~is_yawning & (
            aspect_ratio < (MAX_CLOSED_ASPECT_RATIO if is_sentence else MAX_REST_ASPECT_RATIO)
        )
        person.rest_poses += list(poses[has_face & is_at_rest][::stride])
        person.yawn_poses += list(
            poses[has_face & is_yawning & (aspect_ratio > MIN_YAWN_ASPECT_RATIO)][::stride]
        )
        if is_sentence and has_face.all():
            sentences_by_person[sample.person].append(_extract_speech_deltas(poses, aspect_ratio))
        elif not sample.is_still:
            library.jitter_deltas += _extract_jitter_deltas(
                poses, aspect_ratio, has_face & ~is_yawning & (labels != TALKING)
            )
        elif len(poses) > 1 and (has_face & is_at_rest & (aspect_ratio > MAX_CLOSED_ASPECT_RATIO)).all():
            library.noisy_smiles.append(poses)
    for person in people.values():
        library.yawn_poses += person.yawn_poses
        if person.rest_poses:
            library.people.append(person)
            closed_pose = min(person.rest_poses, key=lambda pose: float(compute_pose_aspect_ratio(pose)))
            library.yawn_deltas += [pose - closed_pose for pose in person.yawn_poses]
            library.smile_deltas += [
                pose - closed_pose
                for pose in person.rest_poses
                if compute_pose_aspect_ratio(pose) > MAX_CLOSED_ASPECT_RATIO
            ]
    library.speech_deltas = list(sentences_by_person.values())
    return library


def _extract_speech_deltas(poses: np.ndarray, aspect_ratio: np.ndarray) -> np.ndarray:
    """Return lower-face deltas from the most closed poses, without leading and trailing silence."""
    motion = np.abs(np.diff(aspect_ratio))
    moving_indices = np.flatnonzero(motion >= min(MIN_SPEECH_MOTION, motion.max() / 3))
    delta = poses - poses[aspect_ratio <= np.quantile(aspect_ratio, 0.2)].mean(axis=0)
    upper_face_indices = np.setdiff1d(np.arange(NODE_COUNT), LOWER_FACE_INDICES)
    delta[:, np.r_[2 * upper_face_indices, 2 * upper_face_indices + 1]] = 0
    return delta[moving_indices[0] : moving_indices[-1] + 2]


def _extract_jitter_deltas(
    poses: np.ndarray, aspect_ratio: np.ndarray, is_usable: np.ndarray
) -> list[np.ndarray]:
    is_quiet = is_usable & (maximum_filter1d(aspect_ratio, 15) < MAX_CLOSED_ASPECT_RATIO)
    return [
        poses[start:end] - median_filter(poses[start:end], size=(31, 1))
        for start, end in find_runs(is_quiet)
        if is_quiet[start] and end - start >= 30
    ]
