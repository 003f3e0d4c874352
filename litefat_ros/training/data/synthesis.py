"""Synthesise long training sequences from still images and recorded speech, jitter and yawn timing.

Every class is added to the same rest poses with the same jitter and the same transitions, so that
neither the person, the background nor a transition predicts the class.
"""

import numpy as np

from litefat_ros.datasets.dataset import FRAME_PERIOD_S, NORMAL, NOT_YAWNING, TALKING, YAWNING, Sample
from litefat_ros.errors import DataError
from litefat_ros.perception.activity.features import NO_FACE_LANDMARKS
from litefat_ros.perception.models.activity_options import NODE_COUNT
from litefat_ros.policy.thresholds import YAWN_MOUTH_ASPECT_RATIO
from litefat_ros.training.data.motion_library import (
    COORDINATE_COUNT,
    LIP_COORDINATES,
    MotionLibrary,
    PersonPoses,
    build_motion_library,
    compute_pose_aspect_ratio,
)
from litefat_ros.training.data.prepare import FeaturesBySample
from litefat_ros.training.data.sequences import (
    WINDOW_DURATION_S,
    LabeledSequence,
    choose_random,
    soften_labels,
)

# Mouth aspect ratios.
WIDE_YAWN_ASPECT_RATIO = 0.5
MAX_PARTED_ASPECT_RATIO = 0.27
MAX_EATING_ASPECT_RATIO = 0.44
# Probabilities of a simulated landmark error in a yawn wider than WIDE_YAWN_ASPECT_RATIO.
MESH_MISS_PROBABILITY = 0.25
MESH_FLICKER_PROBABILITY = 0.35
LEAD_IN_S = 2.0  # generated and discarded, so that a sequence can start in the middle of any event

LabeledMotion = tuple[np.ndarray, np.ndarray]  # the pose or pose delta, and the label, per key frame


class SequenceSynthesizer:
    """Sample synthetic sequences, each of one person under one condition."""

    def __init__(
        self,
        samples: list[Sample],
        features_by_sample: FeaturesBySample,
        yawn_profiles: list[np.ndarray],
        period_s: float,
    ) -> None:
        self._yawn_profiles, self._period_s = yawn_profiles, period_s
        self._libraries = [
            build_motion_library(samples, features_by_sample, condition)
            for condition in features_by_sample[samples[0]]
        ]
        if not (
            yawn_profiles
            and all(
                library.yawn_deltas
                and library.smile_deltas
                and library.speech_deltas
                and library.jitter_deltas
                for library in self._libraries
            )
        ):
            raise DataError(
                "sequence synthesis needs still images, sentences, video of a closed mouth and yawn timing, "
                "as in the corpus of the shipped weights; for other data use --preset finetune or paper"
            )

    def sample_sequence(
        self, rng: np.random.Generator, duration_s: float = WINDOW_DURATION_S, cold_start: bool = True
    ) -> LabeledSequence:
        """With `cold_start`, the sequence may start in the middle of an event."""
        library = choose_random(rng, self._libraries)
        generator = _MotionGenerator(
            rng, library, choose_random(rng, library.people), self._yawn_profiles, self._period_s
        )
        frame_count = round(duration_s / self._period_s)
        lead_in_count = round(LEAD_IN_S / self._period_s) if cold_start else 0
        poses, labels = (
            generator.generate_constant_pose(frame_count)
            if cold_start and rng.random() < 0.15
            else generator.generate_events(lead_in_count + frame_count)
        )
        return generator.add_capture_noise(
            poses[-frame_count:], soften_labels(labels[-frame_count:], self._period_s)
        )


class _MotionGenerator:
    """Generate the motion of one person under one condition."""

    def __init__(
        self,
        rng: np.random.Generator,
        library: MotionLibrary,
        person: PersonPoses,
        yawn_profiles: list[np.ndarray],
        period_s: float,
    ) -> None:
        self._rng, self._library, self._person = rng, library, person
        self._yawn_profiles, self._period_s = yawn_profiles, period_s
        self._rest_pose = choose_random(rng, person.rest_poses)

    def generate_constant_pose(self, frame_count: int) -> LabeledMotion:
        if self._library.noisy_smiles and self._rng.random() < 0.4:
            poses = choose_random(self._rng, self._library.noisy_smiles)
            return poses[self._rng.integers(len(poses), size=frame_count)], np.full(frame_count, NORMAL)
        if self._rng.random() < 0.5:
            return np.tile(self._rest_pose, (frame_count, 1)), np.full(frame_count, NORMAL)
        delta = np.tile(
            choose_random(self._rng, self._library.yawn_poses) - self._rest_pose, (frame_count, 1)
        )
        return self._rest_pose + self._add_landmark_errors(delta), np.full(frame_count, YAWNING)

    def generate_events(self, frame_count: int) -> LabeledMotion:
        rng = self._rng
        poses, labels = np.tile(self._rest_pose, (frame_count, 1)), np.full(frame_count, NORMAL)
        event_probabilities = {
            self._generate_yawn: 0.24,
            self._generate_speech: 0.25,
            self._generate_smile: 0.09,
            self._generate_brief_opening: 0.09,
            self._generate_lip_movement: 0.08,
            self._generate_pose_change: 0.08,
            self._generate_parted_lips: 0.1,
            self._generate_eating: 0.07,
        }
        start_index = self._to_frame_count(rng.uniform(0, 2.5))
        while start_index < frame_count:
            event_index = rng.choice(len(event_probabilities), p=list(event_probabilities.values()))
            delta, event_labels = list(event_probabilities)[event_index]()
            poses[start_index : start_index + len(event_labels)] += delta[: frame_count - start_index]
            labels[start_index : start_index + len(event_labels)] = event_labels[: frame_count - start_index]
            start_index += len(event_labels) + self._to_frame_count(rng.uniform(0.8, 2.5))
        return poses, labels

    def add_capture_noise(self, poses: np.ndarray, labels: np.ndarray) -> LabeledSequence:
        """Add camera and tracker effects: jitter, a halved frame rate, and loss of the face."""
        rng, frame_count = self._rng, len(poses)
        if rng.random() < 0.92:
            jitter_segments: list[np.ndarray] = []
            while sum(map(len, jitter_segments)) < frame_count:
                jitter_segment = choose_random(rng, self._library.jitter_deltas)
                jitter_segments.append(
                    self._resample_series(jitter_segment[rng.integers(len(jitter_segment) // 2) :], 1.0)
                )
            poses += np.concatenate(jitter_segments)[:frame_count] * np.float32(rng.uniform(0.3, 2.0))
        if rng.random() < 0.15:
            poses = poses[np.arange(frame_count) // 2 * 2]
        landmarks = np.ones((frame_count, NODE_COUNT, 3), np.float32)
        scale = rng.normal(1, 0.03), rng.normal(0.97, 0.07)  # recorders stretch the image horizontally
        landmarks[:, :, :2] = poses[:, :COORDINATE_COUNT].reshape(frame_count, NODE_COUNT, 2) * scale
        embeddings = poses[:, COORDINATE_COUNT:]
        if rng.random() < 0.12:
            start = rng.integers(1, frame_count)
            lost_frames = slice(start, start + self._to_frame_count(rng.uniform(0.1, 1.0)))
            landmarks[lost_frames], embeddings[lost_frames] = NO_FACE_LANDMARKS, 0
            labels[lost_frames] = np.where(
                labels[lost_frames] == YAWNING, YAWNING, labels[lost_frames] | NOT_YAWNING
            )
        return LabeledSequence(landmarks, embeddings, labels)

    def _generate_yawn(self) -> LabeledMotion:
        rng = self._rng
        amplitude = self._resample_series(choose_random(rng, self._yawn_profiles), rng.uniform(0.85, 1.2))
        blend = self._sample_smooth_noise(len(amplitude))[:, None]
        delta = self._sample_yawn_delta() * blend + self._sample_yawn_delta() * (1 - blend)
        delta *= (amplitude * (0.8 + 0.3 * self._sample_smooth_noise(len(amplitude))))[:, None]
        return self._add_landmark_errors(delta), np.where(amplitude >= 0.5, YAWNING, YAWNING | NORMAL)

    def _add_landmark_errors(self, yawn_delta: np.ndarray) -> np.ndarray:
        """Simulate a face mesh that fits closed lips to a wide-open mouth, intermittently or for long.

        Only the landmark coordinates of `yawn_delta` are attenuated: the embedding still shows the yawn.
        """
        rng = self._rng
        if compute_pose_aspect_ratio(self._rest_pose + yawn_delta).max() <= WIDE_YAWN_ASPECT_RATIO:
            return yawn_delta
        if (random_value := rng.random()) < MESH_FLICKER_PROBABILITY:
            attenuation = np.repeat(rng.random(len(yawn_delta)) ** 1.5, rng.integers(1, 5))[: len(yawn_delta)]
            yawn_delta[:, :COORDINATE_COUNT] *= 1 - rng.uniform(0.4, 1) * attenuation[:, None]
        elif random_value < MESH_FLICKER_PROBABILITY + MESH_MISS_PROBABILITY:
            start = choose_random(rng, [0, int(rng.integers(len(yawn_delta)))])
            yawn_delta[start : start + self._to_frame_count(rng.uniform(0.3, 9)), :COORDINATE_COUNT] *= (
                rng.uniform(0, 0.4)
            )
        return yawn_delta

    def _sample_yawn_delta(self) -> np.ndarray:
        """Return a yawn delta, of this person (if available) or of anyone, sometimes scaled down."""
        rng = self._rng
        use_own_yawn = self._person.yawn_poses and rng.random() < 0.6
        delta = (
            choose_random(rng, self._person.yawn_poses) - self._rest_pose
            if use_own_yawn
            else choose_random(rng, self._library.yawn_deltas)
        )
        aspect_ratio = float(compute_pose_aspect_ratio(self._rest_pose + delta))
        if aspect_ratio > YAWN_MOUTH_ASPECT_RATIO and rng.random() < 0.3:
            return delta * np.float32(rng.uniform(YAWN_MOUTH_ASPECT_RATIO / aspect_ratio, 1.0) * 0.8 + 0.2)
        return delta

    def _generate_speech(self) -> LabeledMotion:
        rng = self._rng
        speaker_sentences = choose_random(rng, self._library.speech_deltas)
        delta = np.concatenate(
            [
                self._resample_series(
                    choose_random(rng, speaker_sentences)[:: choose_random(rng, [1, 1, -1])],
                    rng.uniform(0.7, 1.3),
                )
                for _ in range(rng.integers(1, 4))
            ]
        ) * np.float32(np.exp(rng.uniform(-0.6, 0.7)))
        if rng.random() < 0.25:  # speech while smiling or laughing
            delta += self._build_envelope(len(delta), 0.3) * self._sample_smile_delta()
        return delta, np.full(len(delta), TALKING)

    def _sample_smile_delta(self) -> np.ndarray:
        rng = self._rng
        delta = choose_random(rng, self._library.smile_deltas) * np.float32(rng.uniform(0.3, 1.1))
        lips = (self._rest_pose + delta)[LIP_COORDINATES].reshape(-1, 2)
        x_offsets = lips[:, 0] - lips[:, 0].mean()
        scale = rng.uniform(0, 0.3)
        delta[LIP_COORDINATES] += (
            np.c_[x_offsets, -0.5 * x_offsets**2 / np.abs(x_offsets).max()].ravel() * scale
        )
        return delta * np.float32(
            min(1.0, 0.28 / float(compute_pose_aspect_ratio(self._rest_pose + delta) + 1e-6))
        )

    def _generate_smile(self) -> LabeledMotion:
        return self._hold_delta(
            self._sample_smile_delta(), self._rng.uniform(1.0, 6.0), self._rng.uniform(0.2, 0.7)
        )

    def _generate_brief_opening(self) -> LabeledMotion:
        """Generate a wide opening that is too short for a yawn, such as a shout, a bite or a gasp."""
        duration_s = self._rng.uniform(0.3, 0.9)
        return self._hold_delta(self._sample_yawn_delta(), duration_s, duration_s / 3)

    def _generate_parted_lips(self) -> LabeledMotion:
        """Generate a slightly open mouth, which is not a yawn at any duration."""
        rng = self._rng
        delta = self._sample_partial_yawn_delta(rng.uniform(0.1, MAX_PARTED_ASPECT_RATIO))
        return self._hold_delta(delta, rng.uniform(0.8, 5.0), rng.uniform(0.1, 0.6))

    def _generate_eating(self) -> LabeledMotion:
        """Generate lips around food or a finger: the landmarks part, but the embedding shows no cavity."""
        rng = self._rng
        delta = self._sample_partial_yawn_delta(rng.uniform(MAX_PARTED_ASPECT_RATIO, MAX_EATING_ASPECT_RATIO))
        delta[COORDINATE_COUNT:] = (
            delta[COORDINATE_COUNT:] * rng.uniform(0, 0.4) + self._sample_smile_delta()[COORDINATE_COUNT:]
        )
        return self._hold_delta(delta, rng.uniform(0.8, 5.0), rng.uniform(0.1, 0.6))

    def _sample_partial_yawn_delta(self, aspect_ratio: float) -> np.ndarray:
        """Return a yawn delta scaled, by at most 0.6, to give the mouth `aspect_ratio`."""
        delta = self._sample_yawn_delta()
        rest_aspect_ratio = float(compute_pose_aspect_ratio(self._rest_pose))
        yawn_aspect_ratio = float(compute_pose_aspect_ratio(self._rest_pose + delta))
        scale = (aspect_ratio - rest_aspect_ratio) / max(yawn_aspect_ratio - rest_aspect_ratio, 0.1)
        return delta * np.float32(min(max(scale, 0), 0.6))

    def _generate_lip_movement(self) -> LabeledMotion:
        """Generate a single parting, pressing or pursing of the lips."""
        rng = self._rng
        sentence = choose_random(rng, choose_random(rng, self._library.speech_deltas))
        pose = sentence[rng.integers(len(sentence))]
        return self._hold_delta(
            pose * np.float32(rng.uniform(-0.5, 1.1)), rng.uniform(0.4, 2.5), rng.uniform(0.1, 0.4)
        )

    def _generate_pose_change(self) -> LabeledMotion:
        """Generate a temporary change to another rest pose of the same person."""
        return self._hold_delta(
            choose_random(self._rng, self._person.rest_poses) - self._rest_pose,
            self._rng.uniform(0.6, 4.0),
            self._rng.uniform(0.1, 0.6),
        )

    def _hold_delta(self, delta: np.ndarray, duration_s: float, ramp_s: float) -> LabeledMotion:
        frame_count = self._to_frame_count(duration_s)
        return self._build_envelope(frame_count, ramp_s) * delta, np.full(frame_count, NORMAL)

    def _build_envelope(self, frame_count: int, ramp_s: float) -> np.ndarray:
        edge_distance = np.minimum(np.arange(frame_count), np.arange(frame_count)[::-1]) + 0.5
        return (edge_distance * self._period_s / ramp_s).clip(max=1).astype(np.float32)[:, None]

    def _sample_smooth_noise(self, frame_count: int) -> np.ndarray:
        knots = self._rng.random(2 + round(frame_count * self._period_s))
        positions = np.linspace(0, len(knots) - 1, frame_count)
        return np.interp(positions, np.arange(len(knots)), knots).astype("f")

    def _resample_series(self, series_30_fps: np.ndarray, speed: float) -> np.ndarray:
        step = self._period_s / FRAME_PERIOD_S * speed
        start = self._rng.uniform(0, min(step, len(series_30_fps) - 1))
        return series_30_fps[np.arange(start, len(series_30_fps), step).astype(int)].astype(np.float32)

    def _to_frame_count(self, duration_s: float) -> int:
        return max(1, round(duration_s / self._period_s))
