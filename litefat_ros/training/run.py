"""One training run: it writes the split and the checkpoint to an output directory, and resumes from there."""

import hashlib
import json
from dataclasses import asdict, replace
from pathlib import Path

import torch

from litefat_ros.datasets import provenance
from litefat_ros.datasets.dataset import Dataset
from litefat_ros.datasets.splits import Split, get_unique_samples
from litefat_ros.errors import DataError
from litefat_ros.perception.models.activity_model_file import CHECKPOINT_SUFFIX, ModelDescription
from litefat_ros.perception.models.activity_options import ModelOptions
from litefat_ros.training.checkpoint import Checkpoint
from litefat_ros.training.config import TrainingConfig
from litefat_ros.training.model import LiteFat
from litefat_ros.training.trainer import Trainer, load_training_features

CHECKPOINT_FILE_NAME = f"checkpoint{CHECKPOINT_SUFFIX}"
# Omitted from the run ID at their default values, so that a checkpoint that lacks them still resumes.
OPTIONAL_OPTIONS = "landmark_period_s", "refined_eyes"


def select_device(name: str) -> str:
    if name == "cuda" and not torch.cuda.is_available():
        raise DataError("--device is cuda, but torch finds no CUDA device; pass --device cpu")
    return name if name != "auto" else "cuda" if torch.cuda.is_available() else "cpu"


def train_model(
    dataset: Dataset,
    split: Split,
    config: TrainingConfig,
    output_directory: Path,
    initial_checkpoint: Checkpoint | None = None,
    device: str = "cpu",
) -> Checkpoint:
    """Train from `initial_checkpoint`, or from random weights if it is None.

    If `output_directory` contains a checkpoint with the same run ID, resume from that checkpoint.
    """
    if initial_checkpoint:
        config = replace(
            config, options=replace(initial_checkpoint.description.options, binary=config.options.binary)
        )
    split.validate_classes(config.options.binary)
    sources = [
        *(initial_checkpoint.description.sources if initial_checkpoint else []),
        provenance.create_record(dataset, get_unique_samples(split.train)),
    ]
    description = ModelDescription(config.options, sources)
    labels = [(dataset.get_clip_name(clip), clip.segment.end_s, clip.segment.label) for clip in split.train]
    hashed_config = asdict(config)
    for name in OPTIONAL_OPTIONS:
        if getattr(config.options, name) == getattr(ModelOptions(), name):
            del hashed_config["options"][name]
    run_id = hashlib.sha256(json.dumps([hashed_config, sources, labels]).encode()).hexdigest()
    checkpoint_path = output_directory / CHECKPOINT_FILE_NAME
    stored_checkpoint = Checkpoint.load(checkpoint_path) if checkpoint_path.exists() else None
    if stored_checkpoint and stored_checkpoint.progress.get("run") != run_id:
        raise DataError(f"{output_directory} contains a run with other data or options: choose another --out")
    split.save(output_directory / "split.json", dataset)

    torch.manual_seed(config.seed)
    model = LiteFat(config.options)
    trainer = Trainer(
        model, config, dataset, split.train, load_training_features(config, split.train), device
    )
    if checkpoint := stored_checkpoint or initial_checkpoint:
        model.load_state_dict(checkpoint.weights)
    else:
        model.fit_standardisers(*trainer.sample_face_key_frames())
    if stored_checkpoint:
        trainer.losses = stored_checkpoint.progress["losses"]
        trainer.optimiser.load_state_dict(
            trainer.optimiser.state_dict() | {"state": stored_checkpoint.optimiser_state}
        )

    def save_checkpoint() -> None:
        Checkpoint(
            description,
            model.state_dict(),
            trainer.optimiser.state_dict()["state"],
            {"run": run_id, "recipe": asdict(config), "losses": trainer.losses},
        ).save(checkpoint_path)

    trainer.run_epochs(after_epoch=save_checkpoint)
    return Checkpoint.load(checkpoint_path)
