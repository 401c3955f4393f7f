"""How far down from a point there may be walls, by which a character that climbs or kicks could get up to it."""

from functools import cache

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.envelope import Envelope
from sandbox.geometry.arrays import Floats, row_ids
from sandbox.physics.world import World

_CUBE = 2.0  # metres. The points in one such cube share an answer.


class Walls:
    """Estimates the lowest height from which walls lead up to a point.

    It judges by the bounds of the bodies, so it may see a wall where there is none, but misses none.
    """

    def __init__(self, world: World, envelope: Envelope) -> None:
        self._world = world
        self._width = _CUBE + max(config.NEARBY, envelope.chimney)
        self._largest_gap = envelope.top + envelope.settings.height  # the tallest break that can be got over
        self._cached_lowest_start = cache(self._lowest_start)

    def lowest_starts(self, points: Floats) -> Floats:
        """Return the least height (N,) from which a leap could get onto walls that lead up to each point (N, 3)."""
        if not len(points):
            return np.empty(0)
        cubes = np.floor(points / _CUBE).astype(np.int64)
        first_alike, firsts = row_ids(cubes)
        heights = np.empty(len(points))
        heights[firsts] = [self._cached_lowest_start(x, y, z) for x, y, z in (cubes[firsts] * _CUBE).tolist()]
        return heights[first_alike]

    def _lowest_start(self, x: float, y: float, z: float) -> float:
        """Return the least height from which a leap could get onto walls up to the cube with this lowest corner."""
        world = self._world
        width = self._width
        column = (x + _CUBE - width, world.lowest(), z + _CUBE - width, x + width, y + _CUBE, z + width)
        pieces, meshes = world.broadphase.entries(column)
        boxes = [entry.bounds for entry in pieces] + [entry.bounds for entry in meshes]
        boxes += [world.movers[mover] for mover in world.movers.touching(column)]
        lowest = y - self._largest_gap
        for _, bottom, _, _, top, _ in sorted(boxes, key=lambda box: -box[4]):
            if top >= lowest:
                lowest = min(lowest, bottom - self._largest_gap)
        return lowest
