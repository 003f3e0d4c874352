"""The eye model file, and the indices of the eye network's outputs."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from litefat_ros.errors import ModelError
from litefat_ros.perception.models.archive import open_archive, parse_description, write_archive
from litefat_ros.perception.models.litert import LiteRtModel

FORMAT_VERSION = 1
SHIPPED_EYE_MODEL_PATH = Path(__file__).with_name("shipped.eyes")

# One row of outputs for each eye. The first four are the logits of its states.
OPEN, CLOSED, LOWERED, OCCLUDED = STATES = range(4)
EYE_ASPECT_RATIO = 4  # the distance between the eyelids over the eye's width
GAZE_TO_NOSE, GAZE_DOWN = 5, 6  # of the eyeball in the head, in radians
OFFSET_TO_NOSE, OFFSET_DOWN = 7, 8  # of the eye from its patch centre, in inter-ocular distances
OUTPUT_COUNT = 9


def load_eye_network(flatbuffer: bytes) -> LiteRtModel:
    try:
        return LiteRtModel(flatbuffer)
    except (ValueError, RuntimeError) as error:
        raise ModelError(f"the eye model's networks are corrupt ({error})") from error


@dataclass(frozen=True)
class EyeModelFile:
    """The LiteRT networks for the eyes and the mouth, and their training datasets."""

    network: bytes
    mouth_network: bytes  # same output layout; predicts only OPEN (a visible mouth) or OCCLUDED
    sources: list[dict[str, Any]]  # same format as `ModelDescription.sources`

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.network + self.mouth_network).hexdigest()[:12]

    @classmethod
    def load(cls, name: str | Path = "") -> "EyeModelFile":
        path = Path(name or SHIPPED_EYE_MODEL_PATH).expanduser()
        with open_archive(path, "litefat train-eyes") as archive:
            description = parse_description(archive.read("eyes.json"), path, FORMAT_VERSION)
            return cls(archive.read("eyes.tflite"), archive.read("mouth.tflite"), description["sources"])

    def save(self, path: Path) -> None:
        description = json.dumps({"format_version": FORMAT_VERSION, "sources": self.sources})
        write_archive(
            path,
            {
                "eyes.json": description.encode(),
                "eyes.tflite": self.network,
                "mouth.tflite": self.mouth_network,
            },
        )
