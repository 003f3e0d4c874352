"""Extract the driver's eye and mouth patches from recordings, with the monitor's face tracker."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import numpy as np

from litefat_ros.camera.image import LazyImage
from litefat_ros.datasets.dataset import STILL_FRAME_COUNT, Sample
from litefat_ros.errors import ImageError
from litefat_ros.perception.eyes.patches import PatchRoi, get_eye_rois, get_mouth_roi
from litefat_ros.perception.face.geometry import FaceLandmarks
from litefat_ros.perception.tracking.tracker import FaceTracker
from litefat_ros.recordings.readers.input_streams import FrameEvent
from litefat_ros.settings import Settings
from litefat_ros.training.eyes.teacher import MeshEyeMeasurement, measure_mesh_eyes

EXAMPLE_SIZE = 96, 80  # in pixels; larger than the network's crop, as a margin for translation and rotation
EXAMPLE_PIXELS_PER_UNIT = 80  # pixels per inter-ocular distance
MAX_UNLABELLED_FRAME_COUNT = 60_000  # about 2 GB of patches; longer recordings are subsampled
VERDICT_CONTEXT_S = 10.0  # of a recording with verdicts, only this much around each row is used
ANNOTATION_TOLERANCE_S = 0.02


@dataclass(frozen=True)
class FaceFrame:
    """A face in one frame, before its label is known."""

    time_s: float
    yaw: float
    mesh: MeshEyeMeasurement
    patches: list[tuple[np.ndarray, np.ndarray]]  # per eye: the eye patch and a background patch
    mouth: np.ndarray


class FaceFrameReader:
    """Reads any of `samples` with the `rotation`, `mirrored` and `driver_region` of `settings`."""

    def __init__(self, samples: list[Sample], settings: Settings) -> None:
        self._tracker, self._settings = FaceTracker(settings.models_dir), settings
        total_duration_s = sum(self._get_used_duration(sample) for sample in samples if not sample.is_still)
        self._min_period_s = total_duration_s / MAX_UNLABELLED_FRAME_COUNT

    def read_frames(self, sample: Sample) -> Iterator[FaceFrame]:
        rng, settings = np.random.default_rng(int(sample.fingerprint, 16)), self._settings
        labelled_intervals = sample.closure_intervals + [
            (frame.time_s - ANNOTATION_TOLERANCE_S, frame.time_s + ANNOTATION_TOLERANCE_S)
            for frame in sample.eye_frames
        ]
        used_intervals, last_time_s = _get_used_intervals(sample), -math.inf
        self._tracker.reset()
        for index, (time_s, raw_image) in enumerate(self._read_images(sample)):
            if not is_in_intervals(time_s, used_intervals) or not (
                sample.is_still
                or abs(time_s - last_time_s) >= self._min_period_s
                or is_in_intervals(time_s, labelled_intervals)
            ):
                continue
            image, last_time_s = raw_image.with_orientation(settings.rotation, settings.mirrored), time_s
            face = self._tracker.update(
                image, 0.1 * index if sample.is_still else time_s, settings.driver_region
            )
            if face and (index == STILL_FRAME_COUNT - 1 or not sample.is_still):
                yield _create_face_frame(0.0 if sample.is_still else time_s, image, face, rng)

    def _get_used_duration(self, sample: Sample) -> float:
        if sample.verdicts:
            return sum(end_s - start_s for start_s, end_s in _get_used_intervals(sample))
        with ExitStack() as stack:
            return sample.open_recording(sample.create_analysis_options(self._settings), stack).duration_s

    def _read_images(self, sample: Sample) -> Iterator[tuple[float, LazyImage]]:
        if sample.is_still:
            for time_s, pixels in sample.read_frames(STILL_FRAME_COUNT):
                yield time_s, LazyImage.from_array(pixels)
            return
        with ExitStack() as stack:
            recording = sample.open_recording(sample.create_analysis_options(self._settings), stack)
            for event in recording.input_stream or ():
                if isinstance(event, FrameEvent):
                    with suppress(ImageError):  # an unreadable frame yields no example
                        yield event.log_time_s - recording.start_log_time_s, event.decode_image(1.0)


def is_in_intervals(time_s: float, intervals: list[tuple[float, float]], margin_s: float = 0.0) -> bool:
    return any(start_s - margin_s <= time_s <= end_s + margin_s for start_s, end_s in intervals)


def _get_used_intervals(sample: Sample) -> list[tuple[float, float]]:
    if not sample.verdicts:
        return [(-math.inf, math.inf)]
    intervals = [(verdict.start_s, verdict.end_s) for verdict in sample.verdicts] + sample.closure_intervals
    return [(start_s - VERDICT_CONTEXT_S, end_s + VERDICT_CONTEXT_S) for start_s, end_s in intervals]


def _create_face_frame(
    time_s: float, image: LazyImage, face: FaceLandmarks, rng: np.random.Generator
) -> FaceFrame:
    def extract_patch(roi: PatchRoi) -> np.ndarray:
        return roi.extract_patch(image, EXAMPLE_SIZE, EXAMPLE_PIXELS_PER_UNIT)

    patches = [
        (extract_patch(roi), extract_patch(_sample_background_roi(roi, rng))) for roi in get_eye_rois(face)
    ]
    return FaceFrame(time_s, face.yaw, measure_mesh_eyes(face), patches, extract_patch(get_mouth_roi(face)))


def _sample_background_roi(roi: PatchRoi, rng: np.random.Generator) -> PatchRoi:
    """Return a region on the forehead, in the hair, on the cheek or beside the head."""
    to_nose, offset_y = [(0.2, -0.7), (0.0, -1.1), (-0.1, 0.55), (-0.75, 0.2), (-0.6, 1.0)][rng.integers(5)]
    offset_x = (to_nose + rng.uniform(-0.1, 0.1)) * (-1 if roi.mirrored else 1)
    return roi._replace(x=roi.x + offset_x * roi.scale_px, y=roi.y + offset_y * roi.scale_px)
