"""The paper's efficiency table: the CPU time and memory of one clip in torch, on one thread."""

import time
from collections.abc import Sequence
from statistics import median

import torch
from torch import Tensor, nn

from litefat_ros.perception.models.activity_options import NODE_COUNT, ModelOptions
from litefat_ros.training.embedder import Embedder
from litefat_ros.training.model import EMBEDDING_SIZE

KEY_FRAME_COUNT = 16
REPEAT_COUNT = 7


def measure_efficiency(models: Sequence[nn.Module], options: ModelOptions) -> dict[str, float]:
    """Exclude landmark detection. With `options.embedding`, include MobileNet except in `backward_ms`."""
    embedder = Embedder(options.view, pretrained=False)
    images = torch.cat([embedder.create_example_input()] * KEY_FRAME_COUNT)
    c, zero_embedding = (
        torch.rand(1, KEY_FRAME_COUNT, NODE_COUNT, 3),
        torch.zeros(1, KEY_FRAME_COUNT, EMBEDDING_SIZE[options.view]),
    )
    bytes_by_address: dict[int, int] = {}

    def record_tensor_size(tensor: Tensor) -> Tensor:
        bytes_by_address[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    thread_count, forward_durations_s, backward_durations_s = torch.get_num_threads(), [], []
    torch.set_num_threads(1)
    for _ in range(REPEAT_COUNT):
        bytes_by_address.clear()
        start_time_s = time.process_time()
        with torch.autograd.graph.saved_tensors_hooks(record_tensor_size, lambda tensor: tensor):
            d = embedder(images)[None] if options.embedding else zero_embedding
            loss = torch.stack([model(c, d).sum() for model in models]).sum()
        forward_end_time_s = time.process_time()
        loss.backward()
        forward_durations_s.append(forward_end_time_s - start_time_s)
        backward_durations_s.append(time.process_time() - forward_end_time_s)
    torch.set_num_threads(thread_count)
    modules = [*models, embedder] if options.embedding else models
    weights = [weight for module in modules for weight in module.parameters()]
    bytes_by_address |= {weight.data_ptr(): weight.nbytes for weight in weights}
    return {
        "parameters": sum(weight.numel() for weight in weights),
        "forward_ms": 1000 * median(forward_durations_s),
        "backward_ms": 1000 * median(backward_durations_s),
        "samples_per_s": 1 / median(forward_durations_s),
        "memory_mb": sum(bytes_by_address.values()) / 1e6,
    }
