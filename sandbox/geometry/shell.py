"""Test whether points are inside a closed mesh."""

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, Mask, crosses, dots
from sandbox.geometry.boxtree import BoxTree

_RAY_LENGTH = 1e9  # metres, which is beyond any level


class Shell:
    """The triangles (T, 3, 3) of closed surfaces that face outward."""

    def __init__(self, triangles: Floats) -> None:
        self._triangles = triangles
        self._tree = BoxTree(np.hstack((triangles.min(axis=1), triangles.max(axis=1))))

    def contains(self, points: Floats) -> Mask:
        """Return whether each point (N, 3) is inside, where a ray up leaves the surface more than it enters."""
        rays = np.hstack((points, points + (0.0, _RAY_LENGTH, 0.0)))
        winding = np.zeros(len(points))
        for rows, near in self._tree.pairs(rays):
            triangles = self._triangles[near]
            origins = points[rows]
            turns = _winding_from_above(triangles, origins)
            normal = crosses(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
            is_above = dots(normal, triangles[:, 0] - origins) * turns > 0
            winding += np.bincount(rows, np.where(is_above, turns, 0), len(points))
        return winding > 0


def _winding_from_above(triangles: Floats, points: Floats) -> Ints:
    """Return how each triangle (N, 3, 3) winds round its point (N, 3), seen from above.

    That is 1 if it faces up, -1 if it faces down, and 0 if the point is outside it.
    """
    x = points[:, None, 0]
    z = points[:, None, 2]
    next_corners = triangles[:, [1, 2, 0]]
    # A side is measured from its lower Z, so that its two triangles agree on a ray that passes through it.
    rising = next_corners[..., 2] > triangles[..., 2]
    low = np.where(rising[..., None], triangles, next_corners)
    high = np.where(rising[..., None], next_corners, triangles)
    side = high - low
    is_level_with_point = (low[..., 2] <= z) & (z < high[..., 2])
    is_beyond_point = (low[..., 0] - x) * side[..., 2] + (z - low[..., 2]) * side[..., 0] > 0
    direction = np.where(rising, -1, 1)
    turns: Ints = np.where(is_level_with_point & is_beyond_point, direction, 0).sum(axis=1)
    return turns
