"""Recover a trainable eye network from the LiteRT flatbuffer, which is all that an eye model file stores."""

import numpy as np
import torch
from ai_edge_litert import schema_py_generated as schema
from torch import Tensor, nn

from litefat_ros.errors import ModelError
from litefat_ros.perception.models.eye_model_file import load_eye_network
from litefat_ros.training.convert import check_outputs_match
from litefat_ros.training.eyes.model import EyeNetwork

# For each operator with weights, the permutation from LiteRT's axis order to torch's.
_WEIGHT_AXES = {
    schema.BuiltinOperator.CONV_2D: (0, 3, 1, 2),
    schema.BuiltinOperator.DEPTHWISE_CONV_2D: (3, 0, 1, 2),  # a convolution of one input channel
    schema.BuiltinOperator.FULLY_CONNECTED: (0, 1),
}


def load_trainable_network(flatbuffer: bytes) -> EyeNetwork:
    """Return a network with the outputs of `flatbuffer`, or raise `ModelError`.

    The converter folded each batch normalization into its convolution, so the result has none.
    """
    reference = load_eye_network(flatbuffer)
    network = EyeNetwork(has_batch_norm=False)
    layers = [module for module in network.modules() if isinstance(module, nn.Conv2d | nn.Linear)]
    try:
        for layer, (weight, bias) in zip(layers, _read_layer_parameters(flatbuffer), strict=True):
            if layer is layers[-1]:  # the converter also folded `output_scale`
                scale = network.get_buffer("output_scale")
                weight, bias = weight / scale[:, None], bias / scale
            layer.load_state_dict({"weight": weight, "bias": bias})
    except (ValueError, RuntimeError) as error:
        raise ModelError("the eye model has another architecture: pass --from-scratch") from error
    crops = torch.randn(reference.input_shapes[0], generator=torch.Generator().manual_seed(0))
    reference.get_input_view()[:] = crops.numpy()
    reference.run_inference()
    check_outputs_match(reference.get_output(), network(crops).detach().numpy())
    return network


def _read_layer_parameters(flatbuffer: bytes) -> list[tuple[Tensor, Tensor]]:
    model = schema.ModelT.InitFromPackedBuf(flatbuffer, 0)
    graph = model.subgraphs[0]

    def read_tensor(index: int) -> Tensor:
        tensor = graph.tensors[index]
        return torch.tensor(
            np.frombuffer(model.buffers[tensor.buffer].data, np.float32).reshape(tensor.shape)
        )

    return [
        (read_tensor(operator.inputs[1]).permute(axes), read_tensor(operator.inputs[2]).flatten())
        for operator in graph.operators
        if (axes := _WEIGHT_AXES.get(model.operatorCodes[operator.opcodeIndex].builtinCode))
    ]
