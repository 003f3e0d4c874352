"""The fixed facial graph, and the five fixed adjacencies that the paper compares with the learned one."""

import numpy as np

from litefat_ros.perception.models.activity_options import NODE_COUNT

# The jaw, brows and nose are open contours; the eyes and lips are closed contours.
_OPEN_CONTOURS = [range(0, 17), range(17, 22), range(22, 27), range(27, 31), range(31, 36)]
_CLOSED_CONTOURS = [range(36, 42), range(42, 48), range(48, 60), range(60, 68)]
_CONNECTING_EDGES = [
    (0, 17),
    (16, 26),
    (21, 27),
    (22, 27),
    (27, 39),
    (27, 42),
    (30, 33),
    (33, 51),
    (48, 60),
    (54, 64),
    (51, 62),
    (57, 66),
    (62, 66),
    (8, 57),
]
CONTOUR_EDGES = [
    (node, node + 1) for contour in _OPEN_CONTOURS + _CLOSED_CONTOURS for node in contour[:-1]
] + [(contour[-1], contour[0]) for contour in _CLOSED_CONTOURS]
FIXED_ADJACENCY_TYPES = "normalised_laplacian", "scaled_laplacian", "symmetric", "asymmetric", "identity"


def build_fixed_adjacency(adjacency_type: str) -> np.ndarray:
    identity, edges = np.eye(NODE_COUNT), np.zeros((NODE_COUNT, NODE_COUNT))
    for first_node, second_node in CONTOUR_EDGES + _CONNECTING_EDGES:
        edges[first_node, second_node] = edges[second_node, first_node] = 1
    degree = edges.sum(axis=1)
    symmetric = edges / np.sqrt(np.outer(degree, degree))
    laplacian = identity - symmetric
    matrices = (
        laplacian,
        2 * laplacian / np.linalg.eigvalsh(laplacian).max() - identity,
        symmetric,
        edges / degree[:, None],
        identity,
    )
    return matrices[FIXED_ADJACENCY_TYPES.index(adjacency_type)].astype(np.float32)
