"""Export a checkpoint as the model file that the node runs."""

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from litefat_ros.perception.activity.features import NO_FACE_LANDMARKS
from litefat_ros.perception.activity.streaming import StreamingLiteFat
from litefat_ros.perception.models.activity_model_file import ModelFile
from litefat_ros.perception.models.activity_options import NODE_COUNT
from litefat_ros.training.checkpoint import Checkpoint
from litefat_ros.training.convert import check_outputs_match, convert_to_litert
from litefat_ros.training.embedder import load_litert_embedder
from litefat_ros.training.model import LiteFat


class _Step(nn.Module):
    """Run LiteFat on one key frame, with the layer history as an explicit input and output."""

    def __init__(self, model: LiteFat) -> None:
        super().__init__()
        self.model = model

    def forward(self, c: Tensor, d: Tensor, previous: Tensor, past: Tensor) -> tuple[Tensor, Tensor]:
        return self.model.forward_step(c, d, previous, past)


def generate_key_frames(model: LiteFat, key_frame_count: int, seed: int = 0) -> tuple[Tensor, Tensor]:
    """Return random key frames with the statistics of the training data. One in 11 has no face."""
    generator = torch.Generator().manual_seed(seed)
    xy, d = (
        standardiser.mean
        + torch.randn(key_frame_count, *standardiser.mean.shape, generator=generator) / standardiser.scale / 2
        for standardiser in (model.fusion.points, model.fusion.features)
    )
    c = torch.cat([xy, torch.ones(key_frame_count, NODE_COUNT, 1)], -1)
    c[7::11] = torch.from_numpy(NO_FACE_LANDMARKS)
    return c, d


def export_checkpoint(checkpoint: Checkpoint) -> ModelFile:
    """Raise `ModelError` unless the streaming network matches the torch model over 4 receptive fields."""
    model, options = checkpoint.build_model(), checkpoint.description.options
    c, d = generate_key_frames(model, 4 * options.receptive_field)
    past = torch.randn(len(options.dilations), NODE_COUNT, options.channels)
    step_flatbuffer = convert_to_litert(_Step(model), (c[1], d[1], c[0], past))
    streaming_model = StreamingLiteFat(step_flatbuffer, options)
    with torch.no_grad():
        expected = model(c[None], d[None])[0].softmax(-1).numpy()
    check_outputs_match(
        np.array(
            [streaming_model.process_key_frame(*frame) for frame in zip(c.numpy(), d.numpy(), strict=True)]
        ),
        expected,
    )
    return ModelFile(
        checkpoint.description,
        load_litert_embedder(options.view),
        step_flatbuffer,
        safetensors.torch.save(checkpoint.weights),
    )
