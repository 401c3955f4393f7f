"""Shadows that fall straight down, so that where a body floats can be read from the ground under it."""

import math
from collections.abc import Callable

import numpy as np

from sandbox.edges.stepping import Steps
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Bounds, Plane
from sandbox.view.camera import Projection
from sandbox.view.raster import rasterise
from sandbox.view.shading import Singles
from sandbox.view.solids import PolygonSoup

Casters = Callable[[Bounds], PolygonSoup]  # It returns the faces in a box that cast shadows.

_MOST_TEXELS = 100_000  # in the map of heights. Ground that would need more gets a coarser one.
_MARGIN_TEXELS = 2  # The map reaches this far beyond the ground on each side.
_EXTRA_TEXELS = 2 * (_MARGIN_TEXELS + 1)  # Each side has its margin, and a texel that the ground covers in part.
_SLOPE_BIAS = 2.2  # texels of height by which a slope may rise between two samples, and not shade itself
_LEAST_BIAS = 0.02  # metres


def shadow_on(
    x: Singles, y: Singles, z: Singles, casters: Casters, texel: float, cut: Plane | None
) -> Steps[Singles]:
    """Return how much of each of N points of the ground is covered, from 0 to 1. A `texel` is in metres."""
    box = (float(x.min()), float(y.min()), float(z.min()), float(x.max()), math.inf, float(z.max()))
    west, lowest, north, east, _, south = box
    while (east - west + texel) * (south - north + texel) > _MOST_TEXELS * texel**2:
        texel *= 2
    margin = _MARGIN_TEXELS * texel
    soup = casters((west - margin, lowest, north - margin, east + margin, math.inf, south + margin))
    yield
    origin: Floats = np.array((west // texel - _MARGIN_TEXELS, north // texel - _MARGIN_TEXELS, 0.0))
    size = (int((east - west) / texel) + _EXTRA_TEXELS, int((south - north) / texel) + _EXTRA_TEXELS)
    from_above = yield from rasterise(soup, Projection.of(0.0, 90.0, 1 / texel), origin, size, cut)
    yield
    columns = x / np.float32(texel) - np.float32(origin[0] + 0.5)
    rows = z / np.float32(texel) - np.float32(origin[1] + 0.5)
    return _share_higher(from_above.depth, columns, rows, y + np.float32(_SLOPE_BIAS * texel + _LEAST_BIAS))


def _share_higher(heights: Singles, columns: Singles, rows: Singles, limits: Singles) -> Singles:
    """Return for each of N places in a map (H, W) how much of the four texels round it is above its limit."""
    width = heights.shape[1]
    first_columns = np.floor(columns)
    first_rows = np.floor(rows)
    first = first_rows.astype(np.int32) * width + first_columns.astype(np.int32)
    across = columns - first_columns
    down = rows - first_rows
    weights = {0: (1 - across) * (1 - down), 1: across * (1 - down), width: (1 - across) * down}
    weights[width + 1] = across * down
    share = np.zeros(len(columns), np.float32)
    for offset, weight in weights.items():
        share += np.where(heights.take(first + offset, mode="clip") > limits, weight, np.float32(0))
    return share
