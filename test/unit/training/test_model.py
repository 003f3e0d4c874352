from dataclasses import replace

import numpy as np
import pytest
import torch
from pytest import approx

from litefat_ros.datasets.dataset import ANY_CLASS, NORMAL, NOT_YAWNING, TALKING, YAWNING
from litefat_ros.perception.activity.features import NO_FACE_LANDMARKS, KeyFrameGrid
from litefat_ros.perception.activity.streaming import StreamingLiteFat
from litefat_ros.perception.models.activity_model_file import ModelDescription, ModelFile
from litefat_ros.perception.models.activity_options import ModelOptions
from litefat_ros.training.checkpoint import Checkpoint
from litefat_ros.training.config import VARIANTS
from litefat_ros.training.export import export_checkpoint, generate_key_frames
from litefat_ros.training.graphs import FIXED_ADJACENCY_TYPES, build_fixed_adjacency
from litefat_ros.training.model import LiteFat, delay_sequence
from litefat_ros.training.trainer import compute_loss


def build_seeded_model(**options):
    torch.manual_seed(0)
    return LiteFat(ModelOptions(**options)).eval()


def test_streaming_matches_torch_after_ring_buffer_wraps():
    model_file, model = ModelFile.load(), Checkpoint.load().build_model()
    receptive_field = model.options.receptive_field
    c, d = generate_key_frames(model, 20 * receptive_field, seed=1)
    streaming_model = StreamingLiteFat(model_file.step, model.options)
    for _ in range(2):
        streamed = np.array(
            [streaming_model.process_key_frame(*frame) for frame in zip(c.numpy(), d.numpy(), strict=True)]
        )
        for end in (1, 5, receptive_field, 7 * receptive_field + 3, len(c)):
            window = slice(max(0, end - receptive_field), end)
            with torch.no_grad():
                expected = model(c[None, window], d[None, window])[0, -1].log_softmax(-1)
            assert np.log(streamed[end - 1]) == approx(expected.numpy(), abs=2e-3)
        streaming_model.reset()
    assert streamed.std(axis=0).min() > 0.01


@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_is_causal_and_limited_to_its_receptive_field(variant):
    model = build_seeded_model(**VARIANTS[variant])
    c, d = generate_key_frames(model, 40)
    perturbed = c.clone()
    perturbed[10] += 5
    with torch.no_grad():
        changed_indices = (
            (model(c[None], d[None]) != model(perturbed[None], d[None]))[0].any(-1).nonzero().ravel().tolist()
        )
    assert changed_indices == list(
        range(10, 10 + (model.options.receptive_field if model.options.tcn else 1))
    )


@pytest.mark.parametrize("variant", ["no_stgl", "binary"])
def test_no_stgl_and_binary_variants_export(variant):
    model = build_seeded_model(**VARIANTS[variant])
    model_file = export_checkpoint(Checkpoint(ModelDescription(model.options, []), model.state_dict()))
    probabilities = StreamingLiteFat(model_file.step, model.options).process_key_frame(
        NO_FACE_LANDMARKS, np.zeros(576, np.float32)
    )
    assert sum(probabilities) == approx(1) and (probabilities[1] == 0) == (variant == "binary")


@torch.no_grad()
def test_paper_preset_matches_paper_equations():
    model = build_seeded_model()
    c, d = (tensor[None] for tensor in generate_key_frames(model, 4))
    fusion, layer = model.fusion, model.layers[0]
    x = (c @ fusion.w.weight.T) @ torch.cat([d, torch.ones(1, 4, 1)], -1)[:, :, None]  # X = C w d^T
    x = x @ torch.cat([fusion.project.weight.T, fusion.project.bias[None]])
    assert torch.allclose(fusion(c, d, c), x, atol=1e-5)
    a = torch.softmax(torch.relu(model.e1 @ model.e2.T), 1)
    pair = torch.cat([delay_sequence(x, 1), x], -1)
    h = torch.tanh(layer.filter(pair)) * torch.sigmoid(layer.gate(pair))
    graph = a @ torch.relu(a @ h @ layer.w0.weight.T) @ layer.w1.weight.T
    assert torch.allclose(layer(x, delay_sequence(x, 1), model.compute_adjacency()), x + h + graph, atol=1e-5)


def test_embedding_is_ignored_without_mobilenet():
    for options, affects_output in (
        (ModelOptions(), True),
        (replace(ModelOptions(), embedding=False), False),
    ):
        model = LiteFat(options).eval()
        c, d = (tensor[None] for tensor in generate_key_frames(model, 3))
        assert torch.equal(model(c, d), model(c, d + 1)) != affects_output


def test_fixed_adjacencies_satisfy_their_definitions():
    laplacian, scaled, symmetric, asymmetric, identity = map(build_fixed_adjacency, FIXED_ADJACENCY_TYPES)
    assert np.linalg.eigvalsh(laplacian)[0] == approx(0, abs=1e-5)
    assert np.linalg.eigvalsh(scaled)[[0, -1]] == approx([-1, 1], abs=1e-5)
    assert np.array_equal(symmetric, symmetric.T) and asymmetric.sum(axis=1) == approx(1)
    assert np.array_equal(identity, np.eye(68))


def test_loss_is_cross_entropy_over_labelled_frames():
    logits = torch.randn(1, 4, 3, generator=torch.Generator().manual_seed(0))
    expected = torch.nn.functional.cross_entropy(logits[0, :3], torch.arange(3))
    assert compute_loss(
        logits, torch.tensor([[NORMAL, TALKING, YAWNING, ANY_CLASS]]), binary=False
    ) == approx(expected.item())
    assert compute_loss(logits, torch.full((1, 4), TALKING), True) == compute_loss(
        logits, torch.full((1, 4), NOT_YAWNING), False
    )


@pytest.mark.parametrize("fps", [4, 5, 10, 24, 29.97, 60])
def test_key_frame_rate_is_independent_of_frame_rate(fps):
    grid, times_s = KeyFrameGrid(0.1), np.arange(0, 60, 1 / fps)
    assert np.cumsum([grid.advance_to(now_s) for now_s in times_s]) == approx(1 + times_s / 0.1, abs=1)
