"""Labels for the corpus samples in which the eyes or the mouth are occluded."""

from functools import cache
from pathlib import Path
from typing import Any, Literal

import yaml

from litefat_ros.datasets.dataset import Sample


@cache
def _load_occlusion_labels() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name("occlusions.yaml").read_text())


def _get_sample_key(sample: Sample) -> str:
    return f"{sample.path.parent.name}/{sample.path.stem}"


def has_occlusion_label(
    sample: Sample, label: Literal["eyes", "eyes_unsure", "mouth", "mouth_unsure"]
) -> bool:
    return _get_sample_key(sample) in _load_occlusion_labels()[label]


def is_mouth_occluded(sample: Sample, time_s: float) -> bool | None:
    """Return whether the mouth is occluded at `time_s`, or None if the label is uncertain."""
    intervals = _load_occlusion_labels()["mouth_at_times"].get(_get_sample_key(sample), ())
    if any(start_s <= round(time_s, 2) <= end_s for start_s, end_s in intervals):
        return True
    return None if has_occlusion_label(sample, "mouth_unsure") else has_occlusion_label(sample, "mouth")
