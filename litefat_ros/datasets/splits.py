"""Seeded splits of clips into a training set and a test set."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from litefat_ros.datasets.csv_table import MAX_FILE_BYTES
from litefat_ros.datasets.dataset import LABELS, NORMAL, NOT_YAWNING, TALKING, Clip, Dataset, Sample
from litefat_ros.errors import DataError
from litefat_ros.file_io import read_text, write_atomically


@dataclass(frozen=True)
class Split:
    """The training clips and the held-out test clips."""

    train: list[Clip]
    test: list[Clip]

    def save(self, path: Path, dataset: Dataset) -> None:
        subsets = {
            subset_name: {
                "people": sorted({clip.sample.person for clip in clips}),
                "clips": [dataset.get_clip_name(clip) for clip in clips],
            }
            for subset_name, clips in (("train", self.train), ("test", self.test))
        }
        with write_atomically(path) as temporary_path:
            temporary_path.write_text(json.dumps(subsets, indent=1))

    def describe_missing_class(self, binary: bool) -> str:
        """Return an error message for the first class without training clips, or "" if there is none."""
        for name, label in LABELS.items():
            accepted_labels = {label} if name == "yawning" or not binary else {NORMAL, TALKING, NOT_YAWNING}
            if any(clip.segment.label in accepted_labels for clip in self.train):
                continue
            if any(clip.segment.label in accepted_labels for clip in self.test):
                remediation = "label more people, choose another --fold, or pass --split none"
                return f"the class {name} has no examples outside the held-out fold: {remediation}"
            remediation = "; to train without it, pass --binary" if name == "talking" else ""
            return f"the class {name} has no examples{remediation}"
        return ""

    def validate_classes(self, binary: bool) -> None:
        if error_message := self.describe_missing_class(binary):
            raise DataError(error_message)


def validate_fold(fold: int, fold_count: int) -> None:
    if not 0 <= fold < fold_count or fold_count < 2:
        raise DataError(
            f"fold {fold} of {fold_count} is invalid: --folds must be at least 2, "
            "and --fold at least 0 and less than --folds"
        )


def make_split(clips: list[Clip], group_by: str, seed: int, fold: int, fold_count: int) -> Split:
    """Assign groups of clips to `fold_count` folds, and hold out the one with index `fold`.

    `group_by` is "person", "clip", or "none" for an empty test set.
    """
    validate_fold(fold, fold_count)
    groups = defaultdict(list)
    for index, clip in enumerate(clips):
        groups[clip.sample.person if group_by == "person" else f"{index:09}"].append(clip)
    keys = sorted(groups)
    np.random.default_rng(seed).shuffle(keys)  # type: ignore[arg-type]
    # Stratify: sorting by label before the round-robin assignment distributes the few people who yawn
    # or talk on video over all folds.
    keys.sort(
        key=lambda key: sorted(
            {(clip.sample.is_still, -clip.segment.label, clip.sample.is_trainable) for clip in groups[key]}
        )
    )
    test_keys = [] if group_by == "none" else keys[fold::fold_count]
    test_clips = {clip for key in test_keys for clip in groups[key]}
    return Split(
        [clip for clip in clips if clip not in test_clips and clip.sample.is_trainable],
        [clip for clip in clips if clip in test_clips],
    )


def find_first_usable_split(
    clips: list[Clip], group_by: str, seed: int, fold_count: int, binary: bool
) -> Split:
    """Return the first split that has test clips and trains on every class, or else that of fold 0."""
    splits = [make_split(clips, group_by, seed, fold, fold_count) for fold in range(fold_count)]
    return next(
        (split for split in splits if split.test and not split.describe_missing_class(binary)), splits[0]
    )


def load_test_clips(path: Path, dataset: Dataset) -> list[Clip]:
    """Return the clips of `dataset` that are in the test set of the split.json at `path`."""
    try:
        names = set(json.loads(read_text(path, MAX_FILE_BYTES, DataError))["test"]["clips"])
    except (ValueError, KeyError, TypeError) as error:
        raise DataError(f"{path} is not a split.json from `litefat train`") from error
    clips = [clip for clip in dataset.split_into_clips() if dataset.get_clip_name(clip) in names]
    if not clips:
        raise DataError(f"the test set of {path} contains none of the clips in {dataset.root}")
    return clips


def get_unique_samples(clips: list[Clip]) -> list[Sample]:
    return list(dict.fromkeys(clip.sample for clip in clips))
