"""A single-threaded wrapper for the LiteRT interpreter."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter

_STDERR_LOCK = threading.RLock()


@contextmanager
def suppress_stderr() -> Iterator[None]:
    """Discard writes to file descriptor 2. LiteRT and its converter log there, with no option to stop."""
    with _STDERR_LOCK, open(os.devnull, "w") as null_device:
        saved_stderr = os.dup(2)
        os.dup2(null_device.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(saved_stderr, 2)
            os.close(saved_stderr)


class LiteRtModel:
    """A network whose input tensors are written in place."""

    def __init__(
        self, flatbuffer: bytes, output_names: Sequence[str] = (), input_shape: Sequence[int] = ()
    ) -> None:
        """With `output_names`, tensors are ordered by their signature names instead of the graph's order.

        `input_shape` replaces the shape of the first input.
        """
        self._interpreter = Interpreter(model_content=flatbuffer, num_threads=1)
        if input_shape:
            self._interpreter.resize_tensor_input(
                self._interpreter.get_input_details()[0]["index"], input_shape
            )
        with suppress_stderr():
            self._interpreter.allocate_tensors()
        input_details = self._interpreter.get_input_details()
        output_details = self._interpreter.get_output_details()
        if output_names:
            signature = self._interpreter.get_signature_runner()
            input_details = [detail for _, detail in sorted(signature.get_input_details().items())]
            output_details = [signature.get_output_details()[name] for name in output_names]
        self.input_shapes = [tuple(detail["shape"]) for detail in input_details]
        self.output_shapes = [tuple(detail["shape"]) for detail in output_details]
        self._inputs = [self._interpreter.tensor(detail["index"]) for detail in input_details]
        self._outputs = [self._interpreter.tensor(detail["index"]) for detail in output_details]

    def get_input_view(self, index: int = 0) -> np.ndarray:
        """Return a writable view of an input tensor. LiteRT raises an error if it runs while one exists.

        Never assign the view to a variable or pass it to a Python function: a profiler, such as Dask's,
        keeps references to stack frames.
        """
        return self._inputs[index]()

    def get_output(self, index: int = 0) -> np.ndarray:
        return self._outputs[index]().copy()

    def get_output_list(self, index: int = 0) -> list[Any]:
        return self._outputs[index]().tolist()

    def run_inference(self) -> None:
        self._interpreter.invoke()
