"""The tiles on which the face detector runs."""

import numpy as np

from litefat_ros.perception import thresholds
from litefat_ros.perception.face.roi import RotatedRoi


def _get_tile_grid(box: np.ndarray, side: float) -> list[RotatedRoi]:
    centre, centre_ranges = box.mean(axis=0), np.maximum(box[1] - box[0] - side, 0)
    counts = np.ceil(centre_ranges / (side * (1 - thresholds.TILE_OVERLAP))).astype(int) + 1
    x_centres, y_centres = (
        np.linspace(midpoint - extent / 2, midpoint + extent / 2, count)
        for midpoint, extent, count in zip(centre, centre_ranges, counts, strict=True)
    )
    return [RotatedRoi(x, y, side) for y in y_centres for x in x_centres]


def get_covering_tiles(box: np.ndarray) -> list[RotatedRoi]:
    """Return overlapping squares that cover `box`: one that contains all of it, then smaller ones."""
    long_side = float((box[1] - box[0]).max())
    # Above 1080p the minimum tile and face sizes scale with the image, so that the tile count is bounded.
    min_side = min(
        thresholds.MIN_TILE_SIDE_PX * max(1, long_side / 1920),
        long_side * thresholds.SMALL_IMAGE_TILE_FRACTION,
    )
    sides = [side for side in (min_side * 2, min_side) if side * 1.15 < long_side]
    return [tile for side in (long_side, *sides) for tile in _get_tile_grid(box, side)]


def get_row_tiles(box: np.ndarray, face_roi: RotatedRoi) -> list[RotatedRoi]:
    """Return squares across `box` at the height of `face_roi`, nearest first, for faces of about its size."""
    row = np.array([(box[0, 0], face_roi.y), (box[1, 0], face_roi.y)])
    tiles = _get_tile_grid(row, thresholds.TILE_FACE_WIDTHS * face_roi.face_width)
    return sorted(tiles, key=face_roi.distance_to)
