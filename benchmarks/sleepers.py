"""Simulated sleep in degraded video: an awake interval, then a repeated closed-eye frame of a real blink."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, cycle
from pathlib import Path

import cv2
import numpy as np

from litefat_ros.camera.image import LazyImage, to_bgr, to_grey
from litefat_ros.datasets.dataset import Sample
from litefat_ros.perception.eyes.patches import PatchRoi, get_eye_rois
from litefat_ros.perception.tracking.tracker import FaceTracker
from litefat_ros.recordings.readers.video import read_video
from litefat_ros.training.data.conditions import darken_image
from litefat_ros.training.eyes.teacher import measure_mesh_eyes

AWAKE_DURATION_S = ASLEEP_DURATION_S = 6.0
FPS = 30

EyeRois = list[PatchRoi]
Degradation = Callable[[np.ndarray, EyeRois, int], np.ndarray]  # (image, eye ROIs, frame index) -> image


def _simulate_night(image: np.ndarray, _: EyeRois, index: int) -> np.ndarray:
    return to_bgr(darken_image(to_grey(image), np.random.default_rng(index), gain=0.3, sigma=6.0))


def _draw_face_mask(image: np.ndarray, eye_rois: EyeRois, _: int) -> np.ndarray:
    midpoint, inter_ocular_distance = (
        np.mean([(eye.x, eye.y) for eye in eye_rois], axis=0),
        eye_rois[0].scale_px,
    )
    half_outline = np.array([(0, 0.18), (0.75, 0.33), (0.65, 1.0), (0.25, 1.4)])
    outline = midpoint + inter_ocular_distance * np.concatenate([half_outline, half_outline[::-1] * (-1, 1)])
    return cv2.fillPoly(image.copy(), [outline.astype(np.int32)], (15, 15, 15))


def _occlude_one_eye(image: np.ndarray, eye_rois: EyeRois, _: int) -> np.ndarray:
    eye = eye_rois[0]
    axes = round(0.26 * eye.scale_px), round(0.19 * eye.scale_px)
    return cv2.ellipse(image.copy(), (round(eye.x), round(eye.y)), axes, 0, 0, 360, (25, 25, 25), -1)


def _add_cap_shadow(image: np.ndarray, eye_rois: EyeRois, _: int) -> np.ndarray:
    offsets_y = (np.arange(len(image)) - eye_rois[0].y) / eye_rois[0].scale_px
    return (image * np.interp(offsets_y, [0.15, 0.3], [0.25, 1.0])[:, None, None]).astype(np.uint8)


def _add_jpeg_artifacts(image: np.ndarray, _: EyeRois, index: int) -> np.ndarray:
    encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 10])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))


def _add_projector_dots(image: np.ndarray, _: EyeRois, index: int) -> np.ndarray:
    """Add a static projector pattern in which 1 in 60 pixels is the centre of a dot."""
    points = (np.random.default_rng(0).random(image.shape[:2]) < 1 / 60).astype(np.float32)
    dots = cv2.GaussianBlur(points, (0, 0), 0.8)
    return to_bgr(cv2.addWeighted(to_grey(image), 0.8, dots, 450, 0, dtype=cv2.CV_8U))


def _add_alternating_dots(image: np.ndarray, eye_rois: EyeRois, index: int) -> np.ndarray:
    return (
        _add_projector_dots(image, eye_rois, index)
        if index % 2
        else to_bgr(cv2.convertScaleAbs(to_grey(image), alpha=0.8))
    )


DEGRADATIONS: dict[str, Degradation] = {
    "As recorded": lambda image, *_: image,
    "Night": _simulate_night,
    "A black face mask": _draw_face_mask,
    "One eye occluded": _occlude_one_eye,
    "A cap's shadow": _add_cap_shadow,
    "JPEG quality 10": _add_jpeg_artifacts,
    "Out of focus": lambda image, eye_rois, _: cv2.GaussianBlur(image, (0, 0), 0.04 * eye_rois[0].scale_px),
    "Projector dots": _add_projector_dots,
    "Dots on alternate frames": _add_alternating_dots,
}


def select_untuned_samples(blink_samples: list[Sample]) -> list[Sample]:
    """Return the samples of the second half of the people.

    Thresholds were tuned on the first half. No network was trained on either half.
    """
    people = sorted({sample.person for sample in blink_samples})
    return [sample for sample in blink_samples if sample.person in people[len(people) // 2 :]]


@dataclass(frozen=True)
class SleepSequence:
    """The frames and eye ROIs of a clip in blinks/, and its blink frame of minimum eye aspect ratio."""

    awake_frames: list[tuple[np.ndarray, EyeRois]]
    asleep_frame: tuple[np.ndarray, EyeRois]

    @classmethod
    def from_video(cls, path: Path, tracker: FaceTracker) -> "SleepSequence":
        with (path.parents[1] / "events.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if row["path"] == f"blinks/{path.name}"]
        tracker.reset()
        frames, blink_frames_by_ratio = [], {}
        for frame in read_video(path):
            image = frame.to_bgr()
            if face := tracker.update(LazyImage(image), frame.stamp_s):
                frames.append((image, get_eye_rois(face)))
                if any(float(row["start_s"]) <= frame.stamp_s <= float(row["end_s"]) for row in rows):
                    blink_frames_by_ratio[measure_mesh_eyes(face).eye_aspect_ratio] = frames[-1]
        return cls(frames, blink_frames_by_ratio[min(blink_frames_by_ratio)])

    def generate_frames(self, degradation: Degradation) -> Iterator[tuple[float, np.ndarray]]:
        rng, awake_loop = (
            np.random.default_rng(0),
            cycle(chain(self.awake_frames, reversed(self.awake_frames))),
        )
        for index in range(round((AWAKE_DURATION_S + ASLEEP_DURATION_S) * FPS)):
            image, eye_rois = next(awake_loop) if index < AWAKE_DURATION_S * FPS else self.asleep_frame
            yield index / FPS, degradation(darken_image(image, rng, gain=1.0, sigma=1.5), eye_rois, index)
