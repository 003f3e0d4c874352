"""The dataset and configurations of `train` and `ablate`. Import it inside `run_command`: it loads torch."""

import sys
from dataclasses import replace
from pathlib import Path

from litefat_ros.datasets.cabins import is_cabin_dataset
from litefat_ros.datasets.corpus import is_corpus, read_cabin_clips
from litefat_ros.datasets.dataset import MIN_CLIP_DURATION_S, Dataset
from litefat_ros.datasets.loader import load_dataset
from litefat_ros.errors import DataError
from litefat_ros.training.ablate import BASELINES, build_experiments
from litefat_ros.training.config import PRESETS, TrainingConfig


def load_training_dataset(data_path: Path, labels_path: Path | None, fps: float | None = None) -> Dataset:
    is_cabin_directory = is_cabin_dataset(data_path) and not is_corpus(data_path)
    dataset = read_cabin_clips(data_path) if is_cabin_directory else load_dataset(data_path, labels_path, fps)
    sys.stderr.writelines(f"{warning}\n" for warning in dataset.warnings)
    if not dataset.split_into_clips():
        raise DataError(f"{data_path} labels no segment of at least {MIN_CLIP_DURATION_S:g} s")
    return dataset


def select_configs(
    preset: str, epoch_count: int | None, variant_names: list[str], include_baselines: bool
) -> dict[str, TrainingConfig]:
    """Return the variants of `preset` that are in `variant_names`, or all of them if it is empty."""
    base_config = replace(PRESETS[preset], epochs=epoch_count or PRESETS[preset].epochs)
    configs = {
        name: config
        for name, config in build_experiments(base_config).items()
        if include_baselines or name not in BASELINES
    }
    if unknown_names := [name for name in variant_names if name not in configs]:
        raise DataError(f"{unknown_names[0]} is not a variant; the variants are {', '.join(configs)}")
    return {name: configs[name] for name in variant_names or configs}
