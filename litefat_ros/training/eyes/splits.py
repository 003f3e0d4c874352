"""The datasets of `litefat train-eyes`, and the people that it holds out."""

from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from litefat_ros.datasets.cabins import is_cabin_dataset, read_cabins
from litefat_ros.datasets.corpus import read_corpus, read_faces
from litefat_ros.datasets.dataset import Dataset
from litefat_ros.datasets.label_csv import read_label_csv
from litefat_ros.datasets.splits import validate_fold
from litefat_ros.errors import DataError


def load_corpus_datasets(root: Path) -> list[Dataset]:
    if not is_cabin_dataset(root / "cabins"):
        raise DataError(f"{root} is not the corpus with its cabins/ directory: see docs/training.md")
    cabins = read_cabins(root / "cabins")
    # The mesh is unreliable in these infrared clips, so only their annotated frames are used.
    samples = [
        replace(sample, events_label_eyes=sample.path.parent.name != "infrared") for sample in cabins.samples
    ]
    return [read_corpus(root), replace(cabins, samples=samples), read_faces(root)]


def load_user_dataset(path: Path, fps: float | None = None) -> Dataset:
    if path.is_dir() and not is_cabin_dataset(path):
        raise DataError(
            f"{path} is not the corpus, a CSV of labels, or a directory with videos.csv and events.csv"
        )
    return read_cabins(path) if path.is_dir() else read_label_csv(path, fps)


def select_corpus_people(datasets: list[Dataset], fold: int, fold_count: int) -> set[str]:
    """Assign each directory's people to folds round-robin, most data first, and return those in `fold`."""
    validate_fold(fold, fold_count)
    counts_by_directory: dict[Path, Counter[str]] = defaultdict(Counter)
    directory_by_person: dict[str, Path] = {}
    for sample in (sample for dataset in datasets for sample in dataset.samples):
        directory = directory_by_person.setdefault(sample.person, sample.path.parent)
        counts_by_directory[directory][sample.person] += 1 + len(sample.eye_frames)
    return {
        person
        for people in counts_by_directory.values()
        for person, _ in people.most_common()[fold::fold_count]
    }


def select_user_people(dataset: Dataset, fold: int, fold_count: int) -> set[str]:
    """Assign people to folds round-robin, those with closures first, and return those in `fold`.

    The only person of a dataset is not held out, because nothing would be left to train on.
    """
    validate_fold(fold, fold_count)
    closure_counts: Counter[str] = Counter()
    for sample in dataset.samples:
        closure_counts[sample.person] += len(sample.closure_intervals)
    people = sorted(closure_counts, key=lambda name: (not closure_counts[name], closure_counts[name], name))
    return set(people[fold::fold_count]) if len(people) > 1 else set()
