"""Convert a torch module to a LiteRT model, and check that their outputs match."""

import contextlib
import io

import numpy as np
import torch
from torch import Tensor, nn

from litefat_ros.errors import ModelError
from litefat_ros.perception.models.litert import LiteRtModel, suppress_stderr


def convert_to_litert(module: nn.Module, example_inputs: tuple[Tensor, ...]) -> bytes:
    # The converter takes seconds to import, and logs every pass.
    with suppress_stderr(), contextlib.redirect_stdout(io.StringIO()):
        import litert_torch

        flatbuffer = bytes(litert_torch.convert(module.eval(), example_inputs).model_content())
    with torch.no_grad():
        result = module(*example_inputs)
    expected = result if isinstance(result, tuple) else (result,)
    network = LiteRtModel(flatbuffer, [f"output_{index}" for index in range(len(expected))])
    for index, value in enumerate(example_inputs):
        network.get_input_view(index)[:] = value.numpy()
    network.run_inference()
    for index, value in enumerate(expected):
        check_outputs_match(network.get_output(index), value.numpy())
    return flatbuffer


def check_outputs_match(exported: np.ndarray, original: np.ndarray) -> None:
    max_error = np.abs(exported - original).max()
    if not max_error <= 1e-3 * max(1.0, np.abs(original).max()):
        raise ModelError(f"the exported network differs from the torch model by {max_error:.2g}")
