"""LiteFat, from key frames to class logits. The embedding is in `embedder.py`.

Shapes: B clips, T key frames, N = 68 landmarks, D embedding features, F channels, L layers.
The names of submodules, parameters and buffers are the keys of stored weights, so they must not change.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from litefat_ros.perception.models.activity_options import CLASSES, NODE_COUNT, ModelOptions
from litefat_ros.training.graphs import build_fixed_adjacency

EMBEDDING_SIZE = {"frame": 576, "mouth": 768}
VELOCITY_GAIN = 3.0  # scales the velocity per key frame to about the standard deviation of the offsets


def delay_sequence(x: Tensor, step_count: int, fill_value: float = 0.0) -> Tensor:
    """Delay `x` (B, T, N, .) by `step_count` key frames, padding the start with `fill_value`."""
    return functional.pad(x, (0, 0, 0, 0, step_count, 0), value=fill_value)[:, : x.shape[1]]


def compute_face_mask(landmarks: Tensor) -> Tensor:
    """Return a (B, T, 1, 1) mask: 0 where `landmarks` is all ones, which means no face, and otherwise 1."""
    return ((landmarks[:, :, :1, :2] - 1).abs().sum(-1, keepdim=True) * 1e6).clamp(max=1)


class Standardiser(nn.Module):
    """Statistics of the training data, fixed before training and stored with the weights."""

    mean: Tensor
    scale: Tensor

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(shape))
        self.register_buffer("scale", torch.ones(shape))

    def fit_statistics(self, samples: Tensor) -> None:
        std = samples.std(0, correction=0)
        self.mean.copy_(samples.mean(0))
        self.scale.copy_(1 / (std + 0.5 * std.mean() + 1e-6))

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean) * self.scale


class Fusion(nn.Module):
    """X = C w d^T, times the first weight matrix. X has rank 1, so X W = (C w)(d^T W)."""

    def __init__(self, options: ModelOptions) -> None:
        super().__init__()
        self.options, embedding_size = options, EMBEDDING_SIZE[options.view]
        self.points, self.features = Standardiser(NODE_COUNT, 2), Standardiser(embedding_size)
        self.w = nn.Linear(3, 1, bias=False)
        self.project = nn.Linear(embedding_size, options.channels)
        if options.motion:
            self.own = nn.Parameter(0.3 * torch.randn(4, NODE_COUNT, options.channels))
            self.shared = nn.Linear(4 * NODE_COUNT, options.channels)
            self.node = nn.Parameter(0.1 * torch.randn(NODE_COUNT, options.channels))

    def forward(self, c: Tensor, d: Tensor, previous: Tensor) -> Tensor:
        options, face_mask = self.options, compute_face_mask(c)
        d = self.features(d) * (1.0 if options.embedding else 0.0)  # without MobileNet only W's bias is left
        if options.view == "mouth":
            d = d * face_mask[:, :, 0]
        if self.training and options.embedding_dropout:
            sequence_mask = torch.rand(len(d), 1, 1, device=d.device) > options.embedding_dropout
            feature_mask = functional.dropout(torch.ones_like(d[:, :1]), options.embedding_dropout)
            d = d * (sequence_mask * feature_mask)
        x = self.w(c) * self.project(d[:, :, None])  # (B, T, N, 1) x (B, T, 1, F)
        if options.motion:
            offset = self.points(c[..., :2]) * face_mask
            velocity = (offset - self.points(previous[..., :2])) * (
                face_mask * compute_face_mask(previous) * VELOCITY_GAIN
            )
            motion = torch.cat([offset, velocity], -1)  # (B, T, N, 4)
            x = x + torch.einsum("btni,inf->btnf", motion, self.own) + self.node
            x = x + self.shared(motion.flatten(2))[:, :, None]
        return x


class Layer(nn.Module):
    """A gated TCN and two graph convolutions, each with a residual connection."""

    def __init__(self, options: ModelOptions) -> None:
        super().__init__()
        self.options, width = options, options.channels
        if options.tcn:
            self.filter, self.gate = nn.Linear(2 * width, width), nn.Linear(2 * width, width)
        if options.gcn:
            self.w0, self.w1 = nn.Linear(width, width, bias=False), nn.Linear(width, width, bias=False)

    def forward(self, x: Tensor, delayed_x: Tensor, a: Tensor) -> Tensor:
        h = x
        if self.options.tcn:  # tanh(T1 * X + b) . sigmoid(T2 * X + c), kernel 2
            pair = torch.cat([delayed_x, x], -1)
            h = torch.tanh(self.filter(pair)) * torch.sigmoid(self.gate(pair))
            x = x + h
        if self.options.gcn:  # A ReLU(A H W0) W1
            x = x + self.w1(a @ torch.relu(self.w0(a @ h)))
        return x


class LiteFat(nn.Module):
    """The whole model, from key frames to the logits of each class."""

    fixed: Tensor

    def __init__(self, options: ModelOptions) -> None:
        super().__init__()
        self.options = options
        self.fusion = Fusion(options)
        if options.adjacency == "adaptive":
            self.e1 = nn.Parameter(torch.randn(NODE_COUNT, options.node_dimensions))
            self.e2 = nn.Parameter(torch.randn(NODE_COUNT, options.node_dimensions))
        else:
            self.register_buffer("fixed", torch.from_numpy(build_fixed_adjacency(options.adjacency)))
        self.layers = nn.ModuleList(Layer(options) for _ in options.dilations)
        self.output = nn.Sequential(
            nn.ReLU(),
            nn.Flatten(2),
            nn.Linear(NODE_COUNT * options.channels, 32),
            nn.ReLU(),
            nn.Dropout(options.dropout),
            nn.Linear(32, len(CLASSES)),
        )

    def fit_standardisers(self, c: Tensor, d: Tensor) -> None:
        """Fit to key frames that have a face: `c` is (samples, N, 3) and `d` is (samples, D)."""
        self.fusion.points.fit_statistics(c[..., :2])
        self.fusion.features.fit_statistics(d)

    def compute_adjacency(self) -> Tensor:
        if self.options.adjacency != "adaptive":
            return self.fixed
        return torch.softmax(torch.relu(self.e1 @ self.e2.T), dim=1)

    def forward(self, c: Tensor, d: Tensor) -> Tensor:
        """Return logits (B, T, classes) for landmarks `c` (B, T, N, 3) and embeddings `d` (B, T, D)."""
        x = self.fusion(c, d, delay_sequence(c, 1, fill_value=1.0))  # (B, T, N, F)
        a = self.compute_adjacency()  # (N, N)
        for layer, dilation in zip(self.layers, self.options.dilations, strict=True):
            x = layer(x, delay_sequence(x, dilation), a)
        return self._compute_logits(x)

    def forward_step(self, c: Tensor, d: Tensor, previous: Tensor, past: Tensor) -> tuple[Tensor, Tensor]:
        """Run one key frame, with landmarks `c` (N, 3) and embedding `d` (D,).

        `previous` is the preceding key frame's landmarks; `past` (L, N, F) is each layer's delayed input.
        Return the class probabilities, and each layer's current input for the caller's history buffer.
        """
        x, a = self.fusion(c[None, None], d[None, None], previous[None, None]), self.compute_adjacency()
        layer_inputs = []
        for index, layer in enumerate(self.layers):
            layer_inputs.append(x[0])
            x = layer(x, past[None, index : index + 1], a)
        return torch.softmax(self._compute_logits(x), -1)[0, 0], torch.cat(layer_inputs)

    def _compute_logits(self, x: Tensor) -> Tensor:
        logits = self.output(x)
        return logits - logits.new_tensor([0, 1e4, 0]) if self.options.binary else logits
