"""Runs LiteFat incrementally, one key frame at a time."""

import numpy as np

from litefat_ros.perception.activity.features import NO_FACE_LANDMARKS
from litefat_ros.perception.models.activity_options import ModelOptions
from litefat_ros.perception.models.litert import LiteRtModel


class StreamingLiteFat:
    """The network is causal, so the clip buffer stores each layer's past inputs instead of past frames."""

    def __init__(self, flatbuffer: bytes, options: ModelOptions) -> None:
        self._network = LiteRtModel(flatbuffer, output_names=("output_0", "output_1"))
        layer_count, *shape = self._network.input_shapes[3]
        self._delays = np.resize(options.dilations, layer_count)
        self._layer_indices = np.arange(layer_count)
        self._buffer = np.zeros((max(options.dilations), layer_count, *shape), np.float32)
        self.reset()

    def reset(self) -> None:
        self._buffer[:] = 0
        self._previous_landmarks, self._step_count = NO_FACE_LANDMARKS, 0

    def process_key_frame(self, landmarks: np.ndarray, embedding: np.ndarray) -> list[float]:
        """Return the probabilities of normal, talking and yawning after this key frame."""
        network, buffer_length = self._network, len(self._buffer)
        past_inputs = self._buffer[(self._step_count - self._delays) % buffer_length, self._layer_indices]
        for index, value in enumerate((landmarks, embedding, self._previous_landmarks, past_inputs)):
            network.get_input_view(index)[:] = value
        network.run_inference()
        self._buffer[self._step_count % buffer_length] = network.get_output(1)
        self._previous_landmarks, self._step_count = landmarks, self._step_count + 1
        return network.get_output_list(0)
