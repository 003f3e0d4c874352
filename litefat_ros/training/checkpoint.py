"""Checkpoints are safetensors files. They contain only tensors and text, so loading one runs no code."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open

from litefat_ros.errors import ModelError
from litefat_ros.file_io import write_atomically
from litefat_ros.perception.models.activity_model_file import (
    CHECKPOINT_SUFFIX,
    SHIPPED_MODEL_PATH,
    ModelDescription,
    ModelFile,
)
from litefat_ros.training.model import LiteFat

_OPTIMISER_PREFIX = "optimiser/"


@dataclass
class Checkpoint:
    """A model's weights, with the optimiser state and the progress needed to resume training."""

    description: ModelDescription
    weights: dict[str, torch.Tensor]
    optimiser_state: dict[int, dict[str, torch.Tensor]] = field(default_factory=dict)
    progress: dict[str, Any] = field(default_factory=dict)

    def build_model(self) -> LiteFat:
        model = LiteFat(self.description.options)
        try:
            model.load_state_dict(self.weights)
        except RuntimeError as error:
            raise ModelError("the weights do not match the model options stored in their file") from error
        return model.eval()

    def save(self, path: Path) -> None:
        optimiser_tensors = {
            f"{_OPTIMISER_PREFIX}{index}/{name}": value
            for index, state in self.optimiser_state.items()
            for name, value in state.items()
        }
        metadata = {"description": self.description.to_json(), "progress": json.dumps(self.progress)}
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(safetensors.torch.save(self.weights | optimiser_tensors, metadata))

    @classmethod
    def load(cls, name: str | Path = "") -> "Checkpoint":
        """Read a checkpoint or the weights of a model file. An empty `name` selects the shipped model."""
        path = Path(name or SHIPPED_MODEL_PATH)
        try:
            if path.suffix != CHECKPOINT_SUFFIX:
                model_file = ModelFile.load(path)
                return cls(model_file.description, safetensors.torch.load(model_file.weights))
            with safe_open(path, "pt") as file:
                metadata = file.metadata()
                checkpoint = cls(
                    ModelDescription.from_json(metadata["description"], path),
                    {},
                    progress=json.loads(metadata["progress"]),
                )
            for key, value in safetensors.torch.load_file(path).items():
                if key.startswith(_OPTIMISER_PREFIX):
                    _, index, state_name = key.split("/")
                    checkpoint.optimiser_state.setdefault(int(index), {})[state_name] = value
                else:
                    checkpoint.weights[key] = value
            return checkpoint
        except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
            raise ModelError(
                f"{path} is missing, corrupt or not written by `litefat train` ({error})"
            ) from error
