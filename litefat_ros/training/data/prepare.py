"""Extract key-frame features from labelled recordings with the node's code, in parallel, and cache them."""

import hashlib
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import av
import cv2
import numpy as np
from tqdm import tqdm

from litefat_ros.camera.image import LazyImage
from litefat_ros.datasets.dataset import STILL_FRAME_COUNT, Sample
from litefat_ros.file_io import get_cache_directory, write_atomically
from litefat_ros.perception import thresholds
from litefat_ros.perception.activity.features import FeatureExtractor, KeyFrameGrid
from litefat_ros.perception.face.geometry import POINTS_68, compute_mouth_aspect_ratio
from litefat_ros.perception.models.activity_options import View
from litefat_ros.perception.tracking.tracker import FaceTracker
from litefat_ros.training.data import conditions

MAX_ROI_DRIFT = 0.05  # in face widths: how far the monitor's eye tracking may lag behind a moving head
NOISY_STILL_KEY_FRAME_COUNT = 6  # each with other noise, so that training sees the jitter of a static face
_PACKAGE_DIRECTORY = Path(__file__).parents[2]
# The source files that determine the features. Their content is part of the cache key.
_CACHE_KEY_GLOBS = (
    *("camera/*.py", "recordings/readers/video.py", "datasets/dataset.py"),
    *("perception/models/*.py", "perception/face/*.py", "perception/tracking/*.py"),
    *("perception/eyes/patches.py", "perception/activity/features.py", "perception/thresholds.py"),
    *("training/data/conditions.py", "training/data/prepare.py"),
)


@dataclass(frozen=True)
class FeatureSequence:
    """The features of one sample under one condition. A still image has one key frame, unless it is noisy."""

    times_s: np.ndarray  # (key frames,), in seconds from the first frame
    landmarks: np.ndarray  # (key frames, 68, 3)
    embeddings: np.ndarray  # (key frames, D)
    mouth_aspect_ratios: np.ndarray  # (frames, 2): time in s and ratio, which is NaN without a face

    def get_key_frame_indices(self, times_s: np.ndarray) -> np.ndarray:
        """Return the index of the first key frame at or after each of `times_s`, as the node selects it."""
        return np.searchsorted(self.times_s, times_s - thresholds.GRID_TOLERANCE_S).clip(
            max=len(self.times_s) - 1
        )

    @property
    def has_face(self) -> np.ndarray:
        return (self.landmarks[:, 0, :2] != 1).any(axis=1)


FeaturesBySample = dict[Sample, dict[str, FeatureSequence]]


def _find_cache_key_files() -> list[Path]:
    """Return the files that match `_CACHE_KEY_GLOBS`, sorted.

    A glob without a match is an error: a moved file would otherwise drop out of the cache key, and later
    changes to it would leave stale features in use.
    """
    paths: list[Path] = []
    for pattern in _CACHE_KEY_GLOBS:
        matches = list(_PACKAGE_DIRECTORY.glob(pattern))
        if not matches:
            raise FileNotFoundError(
                f"the cache key glob {pattern!r} matches no file in {_PACKAGE_DIRECTORY}: "
                "update _CACHE_KEY_GLOBS in training/data/prepare.py"
            )
        paths += matches
    return sorted(paths)


@dataclass(frozen=True)
class PreparationConfig:
    """The parameters of feature extraction, which also determine the cache directory."""

    view: View
    period_s: float
    conditions: tuple[str, ...]
    embedder: bytes
    landmark_period_s: float = 0.0  # maximum age of the landmarks that position the mouth patch
    refined_eyes: bool = True

    @cached_property
    def cache_directory(self) -> Path:
        """Named by a hash of every input of the features, including source code, so no entry is stale."""
        source_files = _find_cache_key_files()
        parameters = (
            self.view,
            self.period_s,
            self.conditions,
            self.landmark_period_s,
            self.refined_eyes,
            cv2.__version__,
            av.__version__,
        )
        digest = hashlib.sha256(
            repr(parameters).encode() + self.embedder + b"".join(map(Path.read_bytes, source_files))
        )
        return get_cache_directory() / "key-frames" / digest.hexdigest()[:16]

    def get_cache_path(self, sample: Sample) -> Path:
        fps_suffix = f"-{sample.inputs.fps}" if sample.inputs.fps else ""
        return self.cache_directory / f"{sample.fingerprint}{fps_suffix}.npz"


def prepare_features(samples: list[Sample], config: PreparationConfig) -> FeaturesBySample:
    uncached_samples = [sample for sample in samples if not config.get_cache_path(sample).exists()]
    if uncached_samples:
        FaceTracker()  # downloads missing models once, instead of in every worker
        with ProcessPoolExecutor(
            mp_context=multiprocessing.get_context("spawn"),
            initializer=_initialize_worker,
            initargs=(config,),
        ) as pool:
            for _ in tqdm(
                pool.map(_prepare_sample, uncached_samples), "key frames", len(uncached_samples), disable=None
            ):
                pass
    features_by_sample = {}
    for sample in samples:
        with np.load(config.get_cache_path(sample)) as arrays:
            features_by_sample[sample] = {
                condition: FeatureSequence(
                    *(arrays[f"{condition}/{field.name}"] for field in fields(FeatureSequence))
                )
                for condition in config.conditions
            }
    return features_by_sample


class _FeatureWorker:
    """The networks of one worker process."""

    def __init__(self, config: PreparationConfig) -> None:
        cv2.setNumThreads(1)
        self._config = config
        self._tracker = FaceTracker(refined_eyes=config.refined_eyes)
        self._extractor = FeatureExtractor(config.view, config.embedder)

    def write_features(self, sample: Sample) -> None:
        arrays = {
            f"{condition}/{name}": array
            for condition in self._config.conditions
            for name, array in vars(self._extract_features(sample, condition)).items()
        }
        with write_atomically(self._config.get_cache_path(sample)) as temporary_path:
            np.savez(temporary_path, allow_pickle=False, **arrays)

    def _extract_features(self, sample: Sample, condition: str) -> FeatureSequence:
        rng = np.random.default_rng(int(sample.fingerprint, 16))
        grid, rows, mouth_aspect_ratios = KeyFrameGrid(self._config.period_s), [], []
        self._tracker.reset()
        held_face, held_time_s = None, -np.inf
        extra_frame_count = NOISY_STILL_KEY_FRAME_COUNT - 1 if conditions.has_noise(condition) else 0
        for index, (now_s, pixels) in enumerate(sample.read_frames(STILL_FRAME_COUNT + extra_frame_count)):
            image = LazyImage.from_array(conditions.degrade_image(pixels, condition, rng))
            face = self._tracker.update(image, now_s)
            mouth_aspect_ratios.append(
                (now_s, compute_mouth_aspect_ratio(face.points[POINTS_68]) if face else np.nan)
            )
            if (index >= STILL_FRAME_COUNT - 1) if sample.is_still else grid.advance_to(now_s):
                is_refresh_due = sample.is_still or now_s - held_time_s >= self._config.landmark_period_s
                if (
                    is_refresh_due
                    or not (held_face and face)
                    or held_face.roi.distance_to(face.roi) > MAX_ROI_DRIFT
                ):
                    held_face, held_time_s = face, now_s
                rows.append(
                    (
                        now_s,
                        self._extractor.extract_landmarks(image, face),
                        self._extractor.compute_embedding(image, held_face),
                    )
                )
        times_s, landmarks, embeddings = map(np.array, zip(*rows, strict=True))
        return FeatureSequence(
            times_s, landmarks, embeddings.astype(np.float16), np.array(mouth_aspect_ratios)
        )


_workers: list[_FeatureWorker] = []  # has exactly one element in a worker process


def _initialize_worker(config: PreparationConfig) -> None:
    _workers.append(_FeatureWorker(config))


def _prepare_sample(sample: Sample) -> None:
    _workers[0].write_features(sample)
