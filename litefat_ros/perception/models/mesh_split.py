"""Splits MediaPipe's attention mesh into submodels that LiteRT can run.

LiteRT lacks the three operators that crop the backbone's features around the lips and eyes and map
the results back. `face/landmarker.py` implements them between the submodels.

A submodel reuses the file's tensor and operator tables, and contains only the weights that it needs.
LiteRT's schema module would use 4 MB, and take almost a second to unpack the file.
"""

from typing import NamedTuple

import numpy as np
from flatbuffers import Builder, flexbuffers
from flatbuffers.number_types import Int32Flags, Uint8Flags, Uint32Flags
from flatbuffers.table import Table

# Tensor indices in the only file that downloads.py accepts: the inputs, then the outputs.
_BACKBONE_TENSORS = [0], [186, 710, 35]  # crop -> mesh, face logit, features
_LIP_TENSORS = [199], [684]  # patch -> landmarks
_EYE_TENSORS = ([200], [687, 690]), ([201], [693, 696])  # patch -> landmarks, iris

# Field numbers in TensorFlow Lite's schema.
_MODEL_VERSION, _MODEL_CODES, _MODEL_GRAPHS, _MODEL_BUFFERS = 0, 1, 2, 4
_GRAPH_TENSORS, _GRAPH_INPUTS, _GRAPH_OUTPUTS, _GRAPH_OPERATORS = 0, 1, 2, 3
_OPERATOR_INPUTS, _OPERATOR_OUTPUTS, _OPERATOR_CUSTOM_OPTIONS = 1, 2, 5
_TENSOR_BUFFER, _BUFFER_DATA = 2, 0
_SCHEMA_VERSION, _ALIGNMENT = 3, 16


class RefinementRegion(NamedTuple):
    """One refinement head, and the landmarks that it refines."""

    flatbuffer: bytes
    landmark_indices: list[int]
    alignment_indices: tuple[int, int]  # the two landmarks that define the x axis of its patch


def split_mesh(flatbuffer: bytes, refined_eyes: bool) -> tuple[bytes, list[RefinementRegion]]:
    """Return the backbone and the regions: the lips and, with `refined_eyes`, the right and left eyes."""
    flatbuffer += bytes(-len(flatbuffer) % _ALIGNMENT)
    model = Table(flatbuffer, Table(flatbuffer, 0).Indirect(0))
    (graph,) = _read_tables(model, _MODEL_GRAPHS)
    options = [
        flexbuffers.Loads(custom_options)
        for operator in _read_tables(graph, _GRAPH_OPERATORS)
        if (custom_options := _read_bytes(operator, _OPERATOR_CUSTOM_OPTIONS))
    ]
    heads = [
        _build_submodel(model, graph, *head)
        for head in (_LIP_TENSORS, *(_EYE_TENSORS if refined_eyes else ()))
    ]
    regions = [
        RefinementRegion(
            head,
            head_options["subset_idxs"],
            (head_options["left_rotation_idx"], head_options["right_rotation_idx"]),
        )
        for head, head_options in zip(
            heads, (entry for entry in options if "subset_idxs" in entry), strict=False
        )
    ]
    return _build_submodel(model, graph, *_BACKBONE_TENSORS), regions


def _build_submodel(model: Table, graph: Table, inputs: list[int], outputs: list[int]) -> bytes:
    required_tensors, operators = set(outputs), list[Table]()
    for operator in reversed(_read_tables(graph, _GRAPH_OPERATORS)):
        output_tensor = _read_integers(operator, _OPERATOR_OUTPUTS)[0]
        if output_tensor in required_tensors and output_tensor not in inputs:
            required_tensors.update(_read_integers(operator, _OPERATOR_INPUTS))
            operators.insert(0, operator)
    tensors = _read_tables(graph, _GRAPH_TENSORS)
    weight_buffers = {
        tensors[index].GetSlot(_get_vtable_offset(_TENSOR_BUFFER), 0, Uint32Flags)
        for index in required_tensors
    }

    # Flatbuffers are built from the end, where this file stores its tables. Tables use relative offsets,
    # so a copy at the end of the submodel stays valid, and each keeps its offset from the end.
    builder = Builder()
    builder.CreateByteVector(model.Bytes[graph.Pos :])

    def add_offset_vector(offsets: list[int]) -> int:
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()

    def add_copied_table_vector(tables: list[Table]) -> int:
        return add_offset_vector([len(model.Bytes) - table.Pos for table in tables])

    def add_table(fields: dict[int, int], version: int = 0) -> int:
        builder.StartObject(max(fields) + 1)
        for field, offset in fields.items():
            builder.PrependUOffsetTRelativeSlot(field, offset, 0)
        builder.PrependUint32Slot(_MODEL_VERSION, version, 0)
        return builder.EndObject()

    def add_buffer(data: bytes) -> int:
        builder.Prep(_ALIGNMENT, len(data))
        return add_table({_BUFFER_DATA: builder.CreateByteVector(data) if data else 0})

    empty_buffer = add_buffer(b"")
    buffers = [
        add_buffer(_read_bytes(buffer_table, _BUFFER_DATA)) if index in weight_buffers else empty_buffer
        for index, buffer_table in enumerate(_read_tables(model, _MODEL_BUFFERS))
    ]
    new_graph = {
        _GRAPH_TENSORS: add_copied_table_vector(tensors),
        _GRAPH_INPUTS: builder.CreateNumpyVector(np.array(inputs, np.int32)),
        _GRAPH_OUTPUTS: builder.CreateNumpyVector(np.array(outputs, np.int32)),
        _GRAPH_OPERATORS: add_copied_table_vector(operators),
    }
    new_model = {
        _MODEL_CODES: add_copied_table_vector(_read_tables(model, _MODEL_CODES)),
        _MODEL_GRAPHS: add_offset_vector([add_table(new_graph)]),
        _MODEL_BUFFERS: add_offset_vector(buffers),
    }
    builder.Finish(add_table(new_model, _SCHEMA_VERSION), b"TFL3")
    return bytes(builder.Output())


def _get_vtable_offset(field: int) -> int:
    return 4 + 2 * field


def _read_tables(table: Table, field: int) -> list[Table]:
    offset = table.Offset(_get_vtable_offset(field))
    start = table.Vector(offset)
    return [Table(table.Bytes, table.Indirect(start + 4 * index)) for index in range(table.VectorLen(offset))]


def _read_integers(table: Table, field: int) -> list[int]:
    return table.GetVectorAsNumpy(Int32Flags, table.Offset(_get_vtable_offset(field))).tolist()


def _read_bytes(table: Table, field: int) -> bytes:
    offset = table.Offset(_get_vtable_offset(field))
    return table.GetVectorAsNumpy(Uint8Flags, offset).tobytes() if offset else b""
