"""Reader for the shipped weights' training corpus: videos.csv, events.csv, stills.csv and yawdd-labels/."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from litefat_ros.datasets.cabins import is_cabin_dataset, read_cabins
from litefat_ros.datasets.csv_table import (
    normalize_name,
    parse_boolean,
    parse_interval,
    read_rows,
    resolve_path,
)
from litefat_ros.datasets.dataset import (
    ANY_CLASS,
    NORMAL,
    NOT_YAWNING,
    STILL_DURATION_S,
    TALKING,
    YAWNING,
    Dataset,
    EyeFrame,
    Sample,
    Segment,
    fill_gaps,
    find_runs,
)
from litefat_ros.datasets.occlusions import has_occlusion_label
from litefat_ros.datasets.yawdd import MAX_YAWN_LEVEL, read_levels
from litefat_ros.recordings.readers.video import get_video_duration

CORPUS_NAME = "YawDD excerpts, GRID and OpenVino-Driver-Behaviour"
_CORPUS_EVENT_LABELS = {"yawn": YAWNING, "talking": TALKING}
_CABIN_EVENT_LABELS = {"yawn": YAWNING, "talk": TALKING, "closed": NORMAL}
_CABIN_DIRECTORIES = {"cabins": "truck and car cabins", "night": "night clips"}


def is_corpus(directory: Path) -> bool:
    return is_cabin_dataset(directory) and (directory / "stills.csv").is_file()


def read_corpus(root: Path) -> Dataset:
    root, segments_by_path = root.resolve(), defaultdict(list)
    videos = read_cabins(root).samples
    for _, row in read_rows(root / "events.csv", ("path", "label", "start", "end")):
        if label := _CORPUS_EVENT_LABELS.get(normalize_name(row["label"])):
            segments_by_path[resolve_path(row, root)].append(Segment(*parse_interval(row), label))
    samples = []
    for video in videos:
        directory_name = video.path.parent.name
        # The videos in drives/ contain unlabelled speech between events.
        gap_label = NOT_YAWNING if directory_name == "drives" else NORMAL
        segments = fill_gaps(segments_by_path[video.path], get_video_duration(video.path), gap_label)
        # The licence of the videos in blinks/ is unknown, so they are used for evaluation only.
        samples.append(replace(video, segments=segments, is_trainable=directory_name != "blinks"))
    for _, row in read_rows(root / "stills.csv", ("path", "label", "person")):
        segment = Segment(0.0, STILL_DURATION_S, YAWNING if row["label"] == "yawn" else NORMAL)
        samples.append(Sample(root / row["path"], row["person"], (segment,), is_still=True))
    yawn_profiles = _read_yawn_profiles(root / "yawdd-labels" / "frames")
    return Dataset(CORPUS_NAME, root, samples, yawn_profiles=yawn_profiles)


def add_cabin_clips(corpus: Dataset) -> Dataset:
    """Return `corpus` plus the clips of its directories cabins/ and night/."""
    for directory_name, description in _CABIN_DIRECTORIES.items():
        if is_cabin_dataset(directory := corpus.root / directory_name):
            samples = corpus.samples + read_cabin_clips(directory).samples
            corpus = replace(corpus, name=f"{corpus.name}, with {description}", samples=samples)
    return corpus


def read_cabin_clips(root: Path) -> Dataset:
    """Read the videos of a cabin dataset whose mouth is visible, with activity labels from their events.

    Speech is only partly labelled in them, so the gaps between events are `NOT_YAWNING`.
    """
    dataset, root = read_cabins(root), root.resolve()
    segments_by_path = defaultdict(list)
    for _, row in read_rows(root / "events.csv", ("path", "label", "start", "end")):
        event_type, is_certain = normalize_name(row["label"]), parse_boolean(row, "sure")
        if is_certain and event_type in _CABIN_EVENT_LABELS:
            label = _CABIN_EVENT_LABELS[event_type]
            segments_by_path[resolve_path(row, root)].append(Segment(*parse_interval(row), label))
        elif event_type.startswith("yawn"):
            segments_by_path[resolve_path(row, root)].append(Segment(*parse_interval(row), ANY_CLASS))
    cabin_samples = []
    for sample in dataset.samples:
        if sample.events is not None and not has_occlusion_label(sample, "mouth"):
            segments = fill_gaps(segments_by_path[sample.path], get_video_duration(sample.path), NOT_YAWNING)
            labelled_segments = tuple(segment for segment in segments if segment.label != ANY_CLASS)
            cabin_samples.append(replace(sample, segments=labelled_segments))
    return replace(dataset, samples=cabin_samples)


def read_faces(root: Path) -> Dataset:
    """Read the still images in faces/open and faces/closed. Each is treated as a distinct person."""
    samples = [
        Sample(path, f"{label}-{path.stem}", segments=(), is_still=True, eye_frames=(EyeFrame(0.0, label),))
        for label in ("open", "closed")
        for path in sorted((root / "faces" / label).glob("*.jpg"))
    ]
    return Dataset("Closed Eyes in the Wild and UTKFace", root, samples)


def _read_yawn_profiles(directory: Path) -> list[np.ndarray]:
    profiles = []
    for levels in map(read_levels, sorted(directory.glob("*.csv"))):
        profiles += [
            levels[start:end] / MAX_YAWN_LEVEL
            for start, end in find_runs(levels > 0)
            if levels[start] == levels[end - 1] == 1 and levels[start:end].max() == MAX_YAWN_LEVEL
        ]
    return profiles
