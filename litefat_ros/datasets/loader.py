"""Detects a dataset's layout and calls the matching reader."""

from pathlib import Path

from litefat_ros.datasets.cabins import is_cabin_dataset, read_cabins
from litefat_ros.datasets.corpus import add_cabin_clips, is_corpus, read_corpus
from litefat_ros.datasets.dataset import Dataset
from litefat_ros.datasets.label_csv import read_label_csv
from litefat_ros.datasets.yawdd import read_yawdd
from litefat_ros.errors import DataError


def load_dataset(data_path: Path, labels_path: Path | None = None, fps: float | None = None) -> Dataset:
    if not data_path.exists():
        raise DataError(f"{data_path} does not exist")
    if not data_path.is_dir():
        return read_label_csv(data_path, fps)
    if is_corpus(data_path):
        return add_cabin_clips(read_corpus(data_path))
    return read_cabins(data_path) if is_cabin_dataset(data_path) else read_yawdd(data_path, labels_path)
