"""A bounding volume hierarchy over many boxes, which is searched for many boxes at once."""

import math
from collections.abc import Iterator

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, limits_of, reach_of

_FAN_BITS = 3
_FAN = 1 << _FAN_BITS  # children of a node
_MOST_AT_ONCE = 1 << 14  # nodes that are opened in one go, which bounds memory however many pairs there are


def morton_order(boxes: Floats) -> Ints:
    """Return an order of boxes (N, 6) in which neighbours are mostly close together."""
    centres = boxes[:, :3] + boxes[:, 3:]
    centres -= centres.min(axis=0)
    cells = (centres * (1023 / max(float(centres.max()), 1e-9))).astype(np.int64)
    # Spread the ten bits of each coordinate out to every third place, so that the three can be interleaved.
    for shift, mask in ((16, 0x030000FF), (8, 0x0300F00F), (4, 0x030C30C3), (2, 0x09249249)):
        cells = (cells | cells << shift) & mask
    return np.argsort(cells[:, 0] << 2 | cells[:, 2] << 1 | cells[:, 1], kind="stable")


class BoxTree:
    """A tree of boxes in which each node holds the next eight of the level below.

    A body that moves keeps its `order`, and is only refitted.
    """

    def __init__(self, boxes: Floats, order: Ints | None = None) -> None:
        self.order = morton_order(boxes) if order is None else order
        # Each level is (6, groups, 8): least X, Y and Z, and minus the greatest. Padding touches nothing.
        self._levels: list[Floats] = []
        level = limits_of(boxes.take(self.order, axis=0))
        while True:
            group_count = math.ceil(level.shape[1] / _FAN)
            padded = np.full((6, group_count * _FAN), np.inf)
            padded[:, : level.shape[1]] = level
            self._levels.append(padded.reshape(6, -1, _FAN))
            if padded.shape[1] == _FAN:
                break
            level = np.minimum.reduce([padded[:, child::_FAN] for child in range(_FAN)])

    def pairs(self, boxes: Floats) -> Iterator[tuple[Ints, Ints]]:
        """Yield every touching pair of one of these boxes (N, 6) and one of the tree's, in chunks."""
        reach = reach_of(boxes)
        waiting = [(len(self._levels) - 1, np.arange(len(boxes)), np.zeros(len(boxes), np.int64))]
        while waiting:
            depth, rows, nodes = waiting.pop()
            if len(rows) > _MOST_AT_ONCE:
                waiting.append((depth, rows[_MOST_AT_ONCE:], nodes[_MOST_AT_ONCE:]))
                rows = rows[:_MOST_AT_ONCE]
                nodes = nodes[:_MOST_AT_ONCE]
            child_limits = self._levels[depth].take(nodes, axis=1)
            touches = (child_limits <= reach.take(rows, axis=1)[:, :, None]).all(axis=0)
            touching = np.flatnonzero(touches)
            parent = touching >> _FAN_BITS
            child = touching & (_FAN - 1)
            rows = rows[parent]
            nodes = nodes[parent] * _FAN + child
            if not len(rows):
                continue
            if depth:
                waiting.append((depth - 1, rows, nodes))
            else:
                yield rows, self.order[nodes]

    def query(self, box: tuple[float, ...]) -> Ints:
        """Return the sorted indices of the tree's boxes that touch one box."""
        reach = reach_of(np.array([box]))[:, :, None]
        nodes: Ints = np.zeros(1, np.int64)
        for level in reversed(self._levels):
            parents, children = np.logical_and.reduce(level.take(nodes, axis=1) <= reach).nonzero()
            nodes = nodes[parents] * _FAN + children
        return np.sort(self.order[nodes])
