"""Colours the ground by whether a search got there."""

import numpy as np

from sandbox.analysis.reach.result import STATUSES, ReachMap
from sandbox.view import theme
from sandbox.view.shading import Pixels, Singles, Tint, packed

_TINTS = np.array([*(packed(theme.REACH[status]) for status in STATUSES), 0], np.uint32)


def ground_tint(reach_map: ReachMap) -> Tint:
    """Return the function that gives the tint of points of the ground."""
    sizes = (reach_map.cell, reach_map.cell / 4, reach_map.cell)

    def tint(x: Singles, y: Singles, z: Singles) -> Pixels:
        """Pixels come in runs that share a cell and a height, and each run is looked up once."""
        cells = [np.floor(values / np.float32(size)) for values, size in zip((x, y, z), sizes)]
        a, b, c = cells
        bounds = np.ones(len(a) + 1, bool)
        bounds[1:-1] = (a[1:] != a[:-1]) | (b[1:] != b[:-1]) | (c[1:] != c[:-1])
        (starts,) = bounds.nonzero()
        middles = ((column[starts[:-1]].astype(float) + 0.5) * size for column, size in zip(cells, sizes))
        return _TINTS[reach_map.status_at(*middles)].repeat(starts[1:] - starts[:-1])

    return tint
