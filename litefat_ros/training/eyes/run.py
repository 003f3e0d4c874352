"""Train the eye and mouth networks, from random weights or from an eye model file."""

import math
from dataclasses import dataclass

import cv2
import torch
from tqdm import tqdm

from litefat_ros.datasets import provenance
from litefat_ros.datasets.dataset import Dataset
from litefat_ros.perception.models.eye_model_file import EyeModelFile
from litefat_ros.settings import Settings
from litefat_ros.training.convert import convert_to_litert
from litefat_ros.training.eyes import augmentation
from litefat_ros.training.eyes.batches import PatchBatchSampler
from litefat_ros.training.eyes.examples import extract_examples
from litefat_ros.training.eyes.face_frames import FaceFrameReader
from litefat_ros.training.eyes.flatbuffer_weights import load_trainable_network
from litefat_ros.training.eyes.model import EyeNetwork, compute_eye_loss

BATCH_SIZE = 128
STEP_COUNT, LEARNING_RATE = 14000, 4e-3
# Short and slow, so that the network retains the conditions that the new data lacks.
FINE_TUNING_STEP_COUNT, FINE_TUNING_LEARNING_RATE = 500, 1e-4
WEIGHT_DECAY = 0.05
WARM_UP_FRACTION = 0.1
EYES_PER_FACE = 2
MOUTH_STEP_FRACTION = 0.2  # of the eye network's step count, because the mouth task is easier


@dataclass(frozen=True)
class EyeTrainingConfig:
    """The initial weights and the hyperparameters of one training run."""

    initial_model: EyeModelFile | None = None  # None selects random weights
    step_count: int | None = None  # None selects the default for `initial_model`
    seed: int = 0
    is_corpus: bool = False  # selects the sampling weights


def train_network(
    sampler: PatchBatchSampler, step_count: int, seed: int, initial_network: EyeNetwork | None = None
) -> EyeNetwork:
    torch.manual_seed(seed)
    learning_rate = LEARNING_RATE if initial_network is None else FINE_TUNING_LEARNING_RATE
    network = (initial_network or EyeNetwork()).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), learning_rate, weight_decay=WEIGHT_DECAY, fused=True)
    # OneCycleLR divides by zero if its warm-up is exactly one step long.
    warm_up_fraction = WARM_UP_FRACTION if step_count * WARM_UP_FRACTION > 1 else 0.0
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, learning_rate, step_count, pct_start=warm_up_fraction
    )
    for _ in tqdm(range(step_count), "steps", disable=None):
        crops, allowed_states, regression_targets = map(torch.from_numpy, sampler.sample_batch(BATCH_SIZE))
        optimiser.zero_grad()
        compute_eye_loss(network(crops), allowed_states, regression_targets).backward()
        optimiser.step()
        schedule.step()
    return network.eval()


def train_eye_model(
    datasets: list[Dataset], held_out_people: set[str], config: EyeTrainingConfig, settings: Settings
) -> EyeModelFile:
    """Fine-tuning keeps the initial mouth network, because users' labels say nothing about occlusion."""
    cv2.setNumThreads(1)
    initial_model, seed = config.initial_model, config.seed
    initial_network = load_trainable_network(initial_model.network) if initial_model else None
    step_count = config.step_count or (FINE_TUNING_STEP_COUNT if initial_model else STEP_COUNT)
    samples_by_dataset = [
        [sample for sample in dataset.samples if sample.is_trainable and sample.person not in held_out_people]
        for dataset in datasets
    ]
    samples = [sample for dataset_samples in samples_by_dataset for sample in dataset_samples]
    reader, eye_examples, mouth_examples = FaceFrameReader(samples, settings), {}, {}
    for sample in tqdm(samples, "recordings", disable=None):
        eye_examples[sample], mouth_examples[sample] = extract_examples(
            sample, list(reader.read_frames(sample))
        )
    eye_weights, mouth_weights = (
        (augmentation.EYE_SAMPLING_WEIGHTS, augmentation.MOUTH_SAMPLING_WEIGHTS)
        if config.is_corpus
        else (augmentation.USER_EYE_SAMPLING_WEIGHTS, augmentation.USER_MOUTH_SAMPLING_WEIGHTS)
    )
    eye_sampler = PatchBatchSampler(eye_examples, eye_weights, augmentation.augment_eye, seed)
    eye_network = train_network(eye_sampler, step_count, seed, initial_network)
    eye_flatbuffer = _convert_network(eye_network, eye_sampler, EYES_PER_FACE)
    sources = list(map(provenance.create_record, datasets, samples_by_dataset))
    if initial_model:
        return EyeModelFile(eye_flatbuffer, initial_model.mouth_network, initial_model.sources + sources)
    mouth_sampler = PatchBatchSampler(mouth_examples, mouth_weights, augmentation.augment_mouth, seed)
    mouth_network = train_network(mouth_sampler, math.ceil(step_count * MOUTH_STEP_FRACTION), seed)
    return EyeModelFile(eye_flatbuffer, _convert_network(mouth_network, mouth_sampler, 1), sources)


def _convert_network(network: EyeNetwork, sampler: PatchBatchSampler, batch_size: int) -> bytes:
    return convert_to_litert(network, (torch.from_numpy(sampler.sample_batch(batch_size).crops),))
