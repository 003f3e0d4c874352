"""Predict activity timelines with a torch model, without running the monitor."""

import numpy as np
import torch
from torch import nn

from litefat_ros.datasets.dataset import STILL_DURATION_S, Sample
from litefat_ros.evaluation.timeline import ActivityTimeline
from litefat_ros.training.data.prepare import FeatureSequence
from litefat_ros.training.data.sequences import LabeledSequence, extract_sequence


def predict_sequence_timeline(
    model: nn.Module, sequence: LabeledSequence, period_s: float
) -> ActivityTimeline:
    device = next(model.parameters()).device
    with torch.no_grad():
        logits = model(*(torch.from_numpy(array)[None].to(device) for array in sequence[:2]))
    return ActivityTimeline.from_probabilities(
        period_s * np.arange(len(sequence.labels)), logits[0].softmax(-1).cpu().numpy(), period_s
    )


def predict_sample_timeline(
    model: nn.Module, sample: Sample, features: FeatureSequence, period_s: float
) -> ActivityTimeline:
    """Run `model` on the key frames of `features`, from the start of `sample`, as the node would."""
    times_s = np.arange(0, STILL_DURATION_S if sample.is_still else features.times_s[-1] + 1e-6, period_s)
    return predict_sequence_timeline(
        model, extract_sequence(features, times_s, sample.get_labels_at(times_s)), period_s
    )
