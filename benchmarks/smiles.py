"""How often a static face with parted lips is classified as `talking` in dark, noisy video."""

import numpy as np

from benchmarks.accuracy import has_talking_interval
from benchmarks.common import DATA_DIRECTORY, print_table
from benchmarks.unseen import start_systems
from litefat_ros.camera.image import LazyImage
from litefat_ros.datasets.corpus import read_corpus
from litefat_ros.datasets.dataset import NORMAL, STILL_FRAME_COUNT, Sample
from litefat_ros.perception.tracking.tracker import FaceTracker
from litefat_ros.training.data.conditions import degrade_image
from litefat_ros.training.data.motion_library import MAX_CLOSED_ASPECT_RATIO

FRAME_COUNT = 90
CONDITION = "grey+dark"


def select_smiles() -> list[Sample]:
    """Return the stills without a yawn whose mouth aspect ratio exceeds `MAX_CLOSED_ASPECT_RATIO`."""
    tracker, smiles = FaceTracker(refined_eyes=False), []
    for sample in read_corpus(DATA_DIRECTORY).samples:
        if sample.is_still and sample.segments[0].label == NORMAL:
            tracker.reset()
            frames = sample.read_frames(STILL_FRAME_COUNT)
            *_, face = (tracker.update(LazyImage(image), now_s) for now_s, image in frames)
            if face and face.mouth_aspect_ratio > MAX_CLOSED_ASPECT_RATIO:
                smiles.append(sample)
    return smiles


def generate_dark_frames(sample: Sample) -> list[tuple[float, np.ndarray]]:
    rng = np.random.default_rng(0)
    return [(now_s, degrade_image(image, CONDITION, rng)) for now_s, image in sample.read_frames(FRAME_COUNT)]


def main() -> None:
    smiles = select_smiles()
    with start_systems() as systems:
        counts = dict.fromkeys(systems, 0)
        for sample in smiles:
            frames = generate_dark_frames(sample)
            for name, run_system in systems.items():
                counts[name] += has_talking_interval(run_system(sample, frames))
    title = f"{len(smiles)} stills with parted lips, held for 3 s in dark, noisy video"
    print_table(title, ["Measure", *counts], [["`talking` for 0.5 s", *counts.values()]])


if __name__ == "__main__":
    main()
