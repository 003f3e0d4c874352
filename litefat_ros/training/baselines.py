"""The baselines for LiteFat: 2s-STGCN, and a rule on the mouth aspect ratio."""

import numpy as np
import torch
from torch import Tensor, nn

from litefat_ros.datasets.dataset import FRAME_PERIOD_S, STILL_DURATION_S, Sample
from litefat_ros.evaluation.timeline import ActivityTimeline
from litefat_ros.perception.models.activity_options import CLASSES, NODE_COUNT, ModelOptions
from litefat_ros.state import Activity
from litefat_ros.training.data.prepare import FeatureSequence
from litefat_ros.training.graphs import build_fixed_adjacency
from litefat_ros.training.model import Standardiser, compute_face_mask, delay_sequence

MIN_YAWN_ASPECT_RATIO, MIN_YAWN_DURATION_S, MIN_TALKING_STD = 0.3, 1.0, 0.03


class StgcnStream(nn.Module):
    """One stream of 2s-STGCN on the fixed facial graph: landmark positions or, if `temporal`, velocities.

    It is causal, and has the depth and width of the LiteFat model with the same `options`.
    """

    a: Tensor

    def __init__(self, options: ModelOptions, temporal: bool) -> None:
        super().__init__()
        self._is_temporal, self._dilations, width = temporal, options.dilations, options.channels
        self.register_buffer("a", torch.from_numpy(build_fixed_adjacency("symmetric")))
        self.points, self.input_projection = Standardiser(NODE_COUNT, 2), nn.Linear(2, width)
        self.spatial = nn.ModuleList(nn.Linear(2 * width, width) for _ in options.dilations)
        self.temporal = nn.ModuleList(nn.Linear(2 * width, width) for _ in options.dilations)
        self.output = nn.Sequential(
            nn.Flatten(2), nn.Dropout(options.dropout), nn.Linear(NODE_COUNT * width, len(CLASSES))
        )

    def fit_standardisers(self, c: Tensor, d: Tensor) -> None:
        self.points.fit_statistics(c[..., :2])

    def forward(self, c: Tensor, d: Tensor) -> Tensor:
        x = self.points(c[..., :2]) * compute_face_mask(c)
        if self._is_temporal:
            x = (
                (x - delay_sequence(x, 1))
                * compute_face_mask(c)
                * compute_face_mask(delay_sequence(c, 1, fill_value=1.0))
            )
        x = self.input_projection(x)
        for spatial, temporal, dilation in zip(self.spatial, self.temporal, self._dilations, strict=True):
            h = torch.relu(spatial(torch.cat([x, self.a @ x], -1)))
            x = torch.relu(x + temporal(torch.cat([delay_sequence(h, dilation), h], -1)))
        return self.output(x)


def fuse_streams(streams: list[ActivityTimeline], period_s: float) -> ActivityTimeline:
    spatial, temporal = streams
    return ActivityTimeline.from_probabilities(
        spatial.times_s, (spatial.probabilities + temporal.probabilities) / 2, period_s
    )


def predict_with_ratio_rule(sample: Sample, features: FeatureSequence) -> ActivityTimeline:
    """Classify every frame, not only the key frames, by the mouth aspect ratio.

    Yawning is a ratio above `MIN_YAWN_ASPECT_RATIO` for `MIN_YAWN_DURATION_S`. Talking is a standard
    deviation above `MIN_TALKING_STD` over the last 1 s.
    """
    times_s, aspect_ratios = features.mouth_aspect_ratios.T
    if sample.is_still:
        times_s = np.arange(0, STILL_DURATION_S, FRAME_PERIOD_S)
        aspect_ratios = np.full(len(times_s), aspect_ratios[-1])
    aspect_ratios = np.nan_to_num(aspect_ratios)
    last_closed_time_s = np.maximum.accumulate(
        np.where(aspect_ratios > MIN_YAWN_ASPECT_RATIO, times_s[0], times_s)
    )
    window_starts = np.searchsorted(times_s, times_s - 1.0, side="right")
    rolling_std = np.array([aspect_ratios[start:end].std() for end, start in enumerate(window_starts, 1)])
    is_yawning, is_talking = (
        times_s - last_closed_time_s >= MIN_YAWN_DURATION_S - 1e-6,
        rolling_std > MIN_TALKING_STD,
    )
    activity = np.select([is_yawning, is_talking], [Activity.YAWNING, Activity.TALKING], Activity.NORMAL)
    return ActivityTimeline.from_activity(times_s, np.eye(len(CLASSES))[activity - Activity.NORMAL], activity)
