"""Train and score every variant and baseline. Each finished run is stored, so an ablation can resume."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from litefat_ros.datasets.dataset import Dataset, Sample, Segment
from litefat_ros.datasets.splits import Split, get_unique_samples
from litefat_ros.evaluation.activity import ClipPredictions, score_yawn_events
from litefat_ros.evaluation.timeline import ActivityTimeline
from litefat_ros.file_io import write_json
from litefat_ros.perception.models.activity_options import ModelOptions
from litefat_ros.training import baselines, efficiency
from litefat_ros.training.config import VARIANTS, TrainingConfig, build_departure_ablations, replace_options
from litefat_ros.training.data.prepare import FeaturesBySample, FeatureSequence
from litefat_ros.training.model import LiteFat
from litefat_ros.training.timelines import predict_sample_timeline
from litefat_ros.training.trainer import Trainer, load_training_features

SCORED_CONDITIONS = "clean", "grey+dark"
BASELINES = "2s_stgcn", "ratio_rule"
# Run IDs hash a repr, which contains class names. Stored runs were hashed with these names.
_HASHED_CLASS_NAMES = {TrainingConfig: "Recipe", ModelOptions: "Options", Segment: "Span"}

ScoresByModel = dict[str, dict[str, Any]]


def build_experiments(config: TrainingConfig) -> dict[str, TrainingConfig]:
    return {
        **{name: replace_options(config, **changes) for name, changes in VARIANTS.items()},
        **dict.fromkeys(BASELINES, replace_options(config, embedding=False)),
        **(build_departure_ablations(config) if config.sampling == "composed" else {}),
    }


def _build_models(name: str, config: TrainingConfig) -> list[LiteFat | baselines.StgcnStream]:
    if name == "2s_stgcn":
        return [baselines.StgcnStream(config.options, temporal) for temporal in (False, True)]
    return [] if name == "ratio_rule" else [LiteFat(config.options)]


@dataclass
class _AblationRun:
    """One model, trained and scored on one split."""

    name: str
    config: TrainingConfig
    dataset: Dataset
    split: Split
    device: str

    @cached_property
    def features_by_sample(self) -> FeaturesBySample:
        conditions = tuple(dict.fromkeys(self.config.conditions + SCORED_CONDITIONS))
        return load_training_features(
            replace(self.config, conditions=conditions), self.split.train + self.split.test
        )

    @property
    def run_id(self) -> str:
        """A hash of `config` and `split`. It is part of the file name of the stored scores."""
        clips = [
            [(clip.sample.fingerprint, clip.segment) for clip in partition]
            for partition in (self.split.train, self.split.test)
        ]
        text = repr((self.config, clips))
        for record_type, hashed_name in _HASHED_CLASS_NAMES.items():
            text = text.replace(f"{record_type.__qualname__}(", f"{hashed_name}(")
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    def train_and_score(self) -> ScoresByModel:
        torch.manual_seed(self.config.seed)
        period_s, models = self.config.options.period_s, _build_models(self.name, self.config)
        for model in models:
            trainer = Trainer(
                model, self.config, self.dataset, self.split.train, self.features_by_sample, self.device
            )
            model.fit_standardisers(*trainer.sample_face_key_frames())
            trainer.run_epochs()
        if not models:
            return {self.name: self._compute_scores(baselines.predict_with_ratio_rule)}

        def predict_timelines(sample: Sample, features: FeatureSequence) -> list[ActivityTimeline]:
            return [predict_sample_timeline(model, sample, features, period_s) for model in models]

        if len(models) == 1:
            return {self.name: self._compute_scores(lambda *arguments: predict_timelines(*arguments)[0])}
        return {
            self.name: self._compute_scores(
                lambda *arguments: baselines.fuse_streams(predict_timelines(*arguments), period_s)
            ),
            "spatial_stream": self._compute_scores(lambda *arguments: predict_timelines(*arguments)[0]),
            "temporal_stream": self._compute_scores(lambda *arguments: predict_timelines(*arguments)[1]),
        }

    def _compute_scores(
        self, predict_timeline: Callable[[Sample, FeatureSequence], ActivityTimeline]
    ) -> dict[str, Any]:
        clips, scores = self.split.test, {}
        for condition in SCORED_CONDITIONS:
            timelines = {
                sample: predict_timeline(sample, self.features_by_sample[sample][condition])
                for sample in get_unique_samples(clips)
            }
            scores[condition] = {
                "binary": ClipPredictions.from_timelines(clips, timelines, binary=True).compute_metrics(),
                "events": score_yawn_events(clips, timelines),
            }
            if not self.config.options.binary:
                scores[condition]["three_class"] = ClipPredictions.from_timelines(
                    clips, timelines, binary=False
                ).compute_metrics()
        return scores


def run_ablations(
    dataset: Dataset,
    splits: list[Split],
    configs: dict[str, TrainingConfig],
    output_directory: Path,
    device: str,
) -> dict[str, Any]:
    """Run every config on every split, seeded by the split's index. Only MobileNet is pretrained."""
    for split in splits:
        split.validate_classes(binary=False)
    runs = [
        _AblationRun(name, replace(config, seed=seed), dataset, split, device)
        for name, config in configs.items()
        for seed, split in enumerate(splits)
    ]
    for seed, split in enumerate(splits):
        split.save(output_directory / f"split-{seed}.json", dataset)
    scores: dict[str, list[dict[str, Any]]] = {}
    for index in tqdm(range(len(runs)), "runs", disable=None):
        run = replace(runs[index])  # a copy, so that its cached features are freed after the run
        path = output_directory / "runs" / f"{run.name}-{run.config.seed}-{run.run_id}.json"
        if not path.exists():
            write_json(path, run.train_and_score())
        for name, model_scores in json.loads(path.read_text()).items():
            scores.setdefault(name, []).append(model_scores)
    costs = {
        name: efficiency.measure_efficiency(models, config.options)
        for name, config in configs.items()
        if (models := _build_models(name, config))
    }
    return {"scores": scores, "efficiency": costs}
