"""The training loop."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from litefat_ros.datasets.dataset import ANY_CLASS, FRAME_PERIOD_S, NOT_YAWNING, Clip, Dataset
from litefat_ros.datasets.splits import get_unique_samples
from litefat_ros.errors import DataError
from litefat_ros.training.config import TrainingConfig
from litefat_ros.training.data.prepare import FeaturesBySample, PreparationConfig, prepare_features
from litefat_ros.training.data.sequences import (
    LabeledSequence,
    WindowSampler,
    extract_clip_sequence,
    hold_landmarks,
)
from litefat_ros.training.data.synthesis import SequenceSynthesizer
from litefat_ros.training.embedder import load_litert_embedder

REAL_SEQUENCE_FRACTION = 0.3  # when sampling is "composed"; the other sequences are synthetic
WARM_UP_BATCH_COUNT = 30


def load_training_features(config: TrainingConfig, clips: list[Clip]) -> FeaturesBySample:
    """Return the features of the samples in `clips`, under each of `config.conditions`.

    Sampling "clips" needs only the key-frame grid. The other modes vary phase and speed, so need every frame.
    """
    options = config.options
    period_s = config.options.period_s if config.sampling == "clips" else FRAME_PERIOD_S
    return prepare_features(
        get_unique_samples(clips),
        PreparationConfig(
            options.view,
            period_s,
            config.conditions,
            load_litert_embedder(options.view),
            options.landmark_period_s,
            options.refined_eyes,
        ),
    )


def compute_loss(logits: Tensor, labels: Tensor, binary: bool) -> Tensor:
    """Return the mean cross-entropy of the labelled frames. Every class in a label's bit mask is correct."""
    if binary:
        labels = torch.where(labels & NOT_YAWNING > 0, labels | NOT_YAWNING, labels)
    is_allowed = labels[..., None] >> torch.arange(3, device=labels.device) & 1 > 0
    losses = logits.logsumexp(-1) - logits.masked_fill(~is_allowed, -math.inf).logsumexp(-1)
    return losses.sum() / (labels != ANY_CLASS).sum().clamp(min=1)


class Trainer:
    """Train any module with LiteFat's inputs and outputs. Each epoch is seeded separately."""

    def __init__(
        self,
        model: nn.Module,
        config: TrainingConfig,
        dataset: Dataset,
        clips: list[Clip],
        features_by_sample: FeaturesBySample,
        device: str = "cpu",
    ) -> None:
        self.model, self._config, self._device = model.to(device), config, device
        features_by_sample = {
            sample: {condition: features_by_sample[sample][condition] for condition in config.conditions}
            for sample in get_unique_samples(clips)
        }
        self._clips, self._features_by_sample = clips, features_by_sample
        self.optimiser = torch.optim.AdamW(
            model.parameters(), config.learning_rate, weight_decay=config.weight_decay, fused=True
        )
        self.losses: list[float] = []
        period_s = config.options.period_s
        self._window_sampler = WindowSampler(
            [clip for clip in clips if not clip.sample.is_still], features_by_sample, period_s
        )
        self._synthesizer = (
            SequenceSynthesizer(
                get_unique_samples(clips), features_by_sample, dataset.yawn_profiles, period_s
            )
            if config.sampling == "composed"
            else None
        )

    def sample_face_key_frames(self) -> tuple[Tensor, Tensor]:
        """Return every 10th training key frame that has a face, for fitting the standardisers."""
        sequences = [
            features
            for sample in get_unique_samples(self._clips)
            for features in self._features_by_sample[sample].values()
        ]
        c = np.concatenate([features.landmarks[features.has_face][::10] for features in sequences])
        d = np.concatenate([features.embeddings[features.has_face][::10] for features in sequences])
        if not len(c):
            raise DataError("no face was detected in any training video")
        return torch.from_numpy(c).to(self._device), torch.from_numpy(d).float().to(self._device)

    @property
    def is_finished(self) -> bool:
        epoch_count, patience = len(self.losses), self._config.patience
        return epoch_count >= self._config.epochs or 0 < patience < epoch_count - int(
            np.argmin(self.losses or [0])
        )

    def run_epochs(self, after_epoch: Callable[[], None] = lambda: None) -> None:
        with tqdm(
            desc="epochs", total=self._config.epochs, initial=len(self.losses), leave=False, disable=None
        ) as progress_bar:
            while not self.is_finished:
                self.losses.append(self._train_epoch(len(self.losses)))
                after_epoch()
                progress_bar.set_postfix(loss=self.losses[-1], refresh=False)
                progress_bar.update()
        self.model.eval()

    def _train_epoch(self, epoch: int) -> float:
        config, losses = self._config, []
        rng = np.random.default_rng([config.seed, epoch])
        torch.manual_seed(int(rng.integers(1 << 31)))
        self.model.train()
        for index, batch in enumerate(self._generate_batches(rng), epoch * config.batches):
            if not config.patience:
                cosine = (1 + math.cos(math.pi * index / (config.epochs * config.batches))) / 2
                self.optimiser.param_groups[0]["lr"] = (
                    config.learning_rate * cosine * min(1, (index + 1) / WARM_UP_BATCH_COUNT)
                )
            c, d, labels = (
                torch.from_numpy(np.stack(arrays)).to(self._device) for arrays in zip(*batch, strict=True)
            )
            # The model is causal, so the padding after the longest clip need not be run.
            end_index = 1 + int(
                ((labels != ANY_CLASS).any(0) * torch.arange(labels.shape[1], device=self._device)).max()
            )
            loss = compute_loss(
                self.model(c[:, :end_index], d[:, :end_index]), labels[:, :end_index], config.options.binary
            )
            self.optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(self.model.parameters(), 5.0 if config.patience else 1.0)
            self.optimiser.step()
            losses.append(loss.item())
        return float(np.mean(losses))

    def _generate_batches(self, rng: np.random.Generator) -> Iterator[list[LabeledSequence]]:
        config = self._config
        if config.sampling == "clips":
            order = rng.permutation(len(self._clips))
            for start_index in range(0, len(order), config.batch_size):
                clips = [self._clips[index] for index in order[start_index : start_index + config.batch_size]]
                yield [
                    extract_clip_sequence(
                        clip, self._features_by_sample[clip.sample]["clean"], config.options.period_s
                    )
                    for clip in clips
                ]
            return
        for _ in range(config.batches):
            yield [self._sample_sequence(rng) for _ in range(config.batch_size)]

    def _sample_sequence(self, rng: np.random.Generator) -> LabeledSequence:
        sequence = (
            self._synthesizer.sample_sequence(rng)
            if self._synthesizer and rng.random() > REAL_SEQUENCE_FRACTION
            else self._window_sampler.sample_sequence(rng)
        )
        return hold_landmarks(sequence, self._config.options, rng)
