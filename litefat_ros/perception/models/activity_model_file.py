"""The activity model file: a zip archive with a description, two networks and the torch weights."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from litefat_ros.perception.models.activity_options import ModelOptions
from litefat_ros.perception.models.archive import open_archive, parse_description, write_archive

FORMAT_VERSION = 1
SHIPPED_MODEL_PATH = Path(__file__).with_name("shipped.litefat")
CHECKPOINT_SUFFIX = ".safetensors"  # of a model that is not exported yet
_MEMBER_NAMES = "embedder.tflite", "step.tflite", "weights.safetensors"


@dataclass(frozen=True)
class ModelDescription:
    """The metadata that both a checkpoint and a model file store."""

    options: ModelOptions
    sources: list[dict[str, Any]]  # per training dataset: its name, people and file fingerprints

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, indent=1)

    @classmethod
    def from_json(cls, text: str | bytes, path: Path) -> "ModelDescription":
        content = parse_description(text, path, FORMAT_VERSION)
        options: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in content["options"].items()
        }
        return cls(ModelOptions(**options), content["sources"])


@dataclass(frozen=True)
class ModelFile:
    """An exported LiteFat model."""

    description: ModelDescription
    embedder: bytes
    step: bytes
    weights: bytes  # for fine-tuning and evaluation; not used for inference

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.step).hexdigest()[:12]

    @classmethod
    def load(cls, name: str | Path = "") -> "ModelFile":
        path = Path(name or SHIPPED_MODEL_PATH).expanduser()
        with open_archive(path, "litefat export") as archive:
            return cls(
                ModelDescription.from_json(archive.read("model.json"), path),
                *map(archive.read, _MEMBER_NAMES),
            )

    def save(self, path: Path) -> None:
        members = dict(zip(_MEMBER_NAMES, (self.embedder, self.step, self.weights), strict=True))
        write_archive(path, {"model.json": self.description.to_json().encode(), **members})
