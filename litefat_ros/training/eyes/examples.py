"""Labelled eye and mouth patches, from the frames of a sample and its labels."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from litefat_ros.datasets.dataset import YAWNING, Sample
from litefat_ros.datasets.occlusions import has_occlusion_label, is_mouth_occluded
from litefat_ros.perception.models.eye_model_file import CLOSED, LOWERED, OCCLUDED, OPEN
from litefat_ros.state import Cause
from litefat_ros.training.eyes.face_frames import ANNOTATION_TOLERANCE_S, FaceFrame, is_in_intervals

PARTIAL_OCCLUSION_YAW = math.radians(25)  # beyond this yaw the nose may occlude the far eye
FULL_OCCLUSION_YAW = math.radians(45)  # beyond this yaw it does
# Thresholds on the mesh's eye aspect ratio divided by its baseline in the same video.
MIN_OPEN_RATIO, MIN_PARTED_RATIO, MAX_CLOSED_RATIO = 0.8, 0.6, 0.33
MIN_OPEN_ASPECT_RATIO = 0.2  # above this the mesh also locates the iris
MIN_PARTED_ASPECT_RATIO = 0.12
EVENT_TOLERANCE_S = 0.4  # the precision of labelled event times
HALF_BLINK_DURATION_S = 0.15
MOUTH_FRAME_STRIDE = 3  # a video yields one mouth example per this many frames
OPEN_EYE_PERIOD_S = 0.2  # open eyes change little, so a video yields one pair per period

# A label is the set of states that the eye may be in.
StateLabel = frozenset[int]
LABEL_OPEN, LABEL_CLOSED, LABEL_LOWERED, LABEL_OCCLUDED = (
    frozenset({state}) for state in (OPEN, CLOSED, LOWERED, OCCLUDED)
)
LABEL_NOT_CLOSED, LABEL_VISIBLE = frozenset({OPEN, LOWERED}), frozenset({OPEN, CLOSED, LOWERED})
_FRAME_LABELS = {"open": LABEL_OPEN, "closed": LABEL_CLOSED, "lowered": LABEL_LOWERED}


@dataclass(frozen=True)
class PatchExample:
    """One eye, oriented with the nose on the right, or one mouth. Unknown values are NaN."""

    patch: np.ndarray
    background: np.ndarray  # a patch of the same image without an eye: skin, hair, a hand, the cabin
    label: StateLabel
    may_be_occluded: bool = False
    eye_aspect_ratio: float = math.nan
    gaze: tuple[float, float] = math.nan, math.nan  # towards the nose, and downwards


def extract_examples(
    sample: Sample, frames: list[FaceFrame]
) -> tuple[list[PatchExample], list[PatchExample]]:
    """Return the eye examples and the mouth examples of `sample`."""
    return list(_generate_eye_examples(sample, frames)), list(_generate_mouth_examples(sample, frames))


def _generate_eye_examples(sample: Sample, frames: list[FaceFrame]) -> Iterator[PatchExample]:
    labels: Iterable[StateLabel | None]
    if has_occlusion_label(sample, "eyes_unsure"):
        return
    if has_occlusion_label(sample, "eyes"):
        for frame in frames:
            yield from _generate_eye_pair(frame, LABEL_OCCLUDED)
        return
    if sample.verdicts:
        labels = (_infer_reviewed_label(sample, frame) for frame in frames)
    elif sample.is_still and not sample.eye_frames:
        labels = (_infer_still_label(sample, frame) for frame in frames)
    elif sample.events is not None and sample.events_label_eyes:
        labels = _infer_video_labels(sample, frames)
    else:
        labels = [None] * len(frames)
    for frame, inferred_label in zip(frames, labels, strict=True):
        if label := _get_annotated_label(sample, frame) or inferred_label:
            yield from _generate_eye_pair(frame, label)


def _generate_mouth_examples(sample: Sample, frames: list[FaceFrame]) -> Iterator[PatchExample]:
    # Frames with a hand at the mouth are rare, so every frame of a recording that has some is used.
    stride = 1 if has_occlusion_label(sample, "mouth_unsure") else MOUTH_FRAME_STRIDE
    for frame in frames[::stride]:
        if (is_occluded := is_mouth_occluded(sample, frame.time_s)) is not None:
            yield PatchExample(
                frame.mouth, frame.patches[0][1], LABEL_OCCLUDED if is_occluded else LABEL_OPEN
            )


def _is_during_event(sample: Sample, time_s: float, causes: Cause, margin_s: float) -> bool:
    return any(
        event.cause in causes and event.start_s - margin_s <= time_s <= event.end_s + margin_s
        for event in sample.events or ()
    )


def _get_annotated_label(sample: Sample, frame: FaceFrame) -> StateLabel | None:
    annotation = next(
        (
            eye_frame.label
            for eye_frame in sample.eye_frames
            if abs(eye_frame.time_s - frame.time_s) < ANNOTATION_TOLERANCE_S
        ),
        None,
    )
    if annotation == "open" and _is_during_event(sample, frame.time_s, Cause.LOOKING_AWAY, EVENT_TOLERANCE_S):
        return LABEL_NOT_CLOSED  # the dataset labels many downward glances as open
    return _FRAME_LABELS[annotation] if annotation else None


def _infer_still_label(sample: Sample, frame: FaceFrame) -> StateLabel | None:
    """Infer the label from the mesh, as driver stills have no eye labels. A yawn often closes the eyes."""
    if frame.mesh.eye_aspect_ratio > MIN_OPEN_ASPECT_RATIO:
        return LABEL_OPEN
    return (
        LABEL_NOT_CLOSED
        if frame.mesh.eye_aspect_ratio > MIN_PARTED_ASPECT_RATIO and sample.segments[0].label != YAWNING
        else LABEL_VISIBLE
    )


def _infer_reviewed_label(sample: Sample, frame: FaceFrame) -> StateLabel | None:
    """Label a frame of a recording with verdicts. Only with the mesh's agreement is an eye not closed.

    Unreviewed time may contain closures, and an alert may be rejected although the eyes were closed.
    """
    if is_in_intervals(frame.time_s, sample.closure_intervals, EVENT_TOLERANCE_S):
        return (
            LABEL_CLOSED
            if is_in_intervals(frame.time_s, sample.closure_intervals, -EVENT_TOLERANCE_S)
            else None
        )
    if frame.mesh.eye_aspect_ratio > MIN_OPEN_ASPECT_RATIO:
        return LABEL_OPEN
    is_in_false_closure = any(
        verdict.cause is Cause.EYES_CLOSED and verdict.start_s <= frame.time_s <= verdict.end_s
        for verdict in sample.verdicts
    )
    is_parted = frame.mesh.eye_aspect_ratio > MIN_PARTED_ASPECT_RATIO
    return LABEL_NOT_CLOSED if is_in_false_closure and is_parted else None


def _infer_video_labels(sample: Sample, frames: list[FaceFrame]) -> Iterator[StateLabel | None]:
    """Use the labelled closures, and otherwise the eye aspect ratio relative to the video's baseline."""
    baseline = np.percentile([frame.mesh.eye_aspect_ratio for frame in frames], 70) if frames else math.nan
    last_open_time_s = -math.inf
    open_times_s = np.array(
        [frame.time_s for frame in frames if frame.mesh.eye_aspect_ratio >= MIN_OPEN_RATIO * baseline]
    )
    for frame in frames:
        ratio = frame.mesh.eye_aspect_ratio / baseline
        if is_in_intervals(frame.time_s, sample.closure_intervals, -EVENT_TOLERANCE_S):
            yield LABEL_CLOSED
        elif _is_during_event(sample, frame.time_s, Cause.EYES_CLOSED | Cause.YAWNING, EVENT_TOLERANCE_S):
            yield None
        elif ratio < MIN_OPEN_RATIO:
            # A nearby open frame distinguishes a blink from a squint or a glance.
            is_blink = np.abs(open_times_s - frame.time_s).min() < HALF_BLINK_DURATION_S
            if ratio < MAX_CLOSED_RATIO:
                yield LABEL_CLOSED if is_blink else LABEL_VISIBLE
            else:
                yield LABEL_VISIBLE if is_blink and ratio < MIN_PARTED_RATIO else LABEL_NOT_CLOSED
        elif _is_during_event(sample, frame.time_s, Cause.LOOKING_AWAY, EVENT_TOLERANCE_S):
            yield None
        elif frame.time_s - last_open_time_s >= OPEN_EYE_PERIOD_S:
            last_open_time_s = frame.time_s
            yield LABEL_OPEN
        else:
            yield None


def _generate_eye_pair(frame: FaceFrame, label: StateLabel) -> Iterator[PatchExample]:
    mesh = frame.mesh
    eye_aspect_ratio = (
        math.nan if label == LABEL_OCCLUDED else 0.0 if label == LABEL_CLOSED else mesh.eye_aspect_ratio
    )
    has_gaze = label in (LABEL_OPEN, LABEL_NOT_CLOSED) and mesh.eye_aspect_ratio > MIN_PARTED_ASPECT_RATIO
    for (patch, background), to_nose in zip(frame.patches, (1, -1), strict=True):
        away_yaw = -to_nose * frame.yaw
        if away_yaw < FULL_OCCLUSION_YAW:
            gaze = (to_nose * mesh.yaw, mesh.pitch) if has_gaze else (math.nan, math.nan)
            yield PatchExample(
                patch, background, label, away_yaw > PARTIAL_OCCLUSION_YAW, eye_aspect_ratio, gaze
            )
