"""A bounding volume hierarchy over many boxes, which is searched for many boxes at once."""

from collections.abc import Iterator

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, limits_of, reach_of

_FAN = 8  # children of a node
_MOST_AT_ONCE = 1 << 14  # nodes that are opened in one go, which bounds memory however many pairs there are


def morton_order(boxes: Floats) -> Ints:
    """An order of boxes (N, 6) in which neighbours are mostly close together."""
    centres = boxes[:, :3] + boxes[:, 3:]
    centres -= centres.min(axis=0)
    cells = (centres * (1023 / max(float(centres.max()), 1e-9))).astype(np.int64)
    for shift, mask in ((16, 0x030000FF), (8, 0x0300F00F), (4, 0x030C30C3), (2, 0x09249249)):
        cells = (cells | cells << shift) & mask
    return np.argsort(cells[:, 0] << 2 | cells[:, 2] << 1 | cells[:, 1], kind="stable")


class BoxTree:
    """Each node holds the next eight of the level below.

    A body that moves keeps its `order`, and is only refitted.
    """

    def __init__(self, boxes: Floats, order: Ints | None = None) -> None:
        self.order = morton_order(boxes) if order is None else order
        # Each level is (6, groups, 8): least X, Y and Z, and minus the greatest. Padding touches nothing.
        self._levels: list[Floats] = []
        level = limits_of(boxes.take(self.order, axis=0))
        while True:
            padded = np.full((6, -(-level.shape[1] // _FAN) * _FAN), np.inf)
            padded[:, : level.shape[1]] = level
            self._levels.append(padded.reshape(6, -1, _FAN))
            if padded.shape[1] == _FAN:
                break
            level = np.minimum.reduce([padded[:, child::_FAN] for child in range(_FAN)])

    def pairs(self, boxes: Floats) -> Iterator[tuple[Ints, Ints]]:
        """Every touching pair of one of these boxes (N, 6) and one of the tree's, in chunks."""
        reach = reach_of(boxes)
        waiting = [(len(self._levels) - 1, np.arange(len(boxes)), np.zeros(len(boxes), np.int64))]
        while waiting:
            depth, rows, nodes = waiting.pop()
            if len(rows) > _MOST_AT_ONCE:
                waiting.append((depth, rows[_MOST_AT_ONCE:], nodes[_MOST_AT_ONCE:]))
                rows, nodes = rows[:_MOST_AT_ONCE], nodes[:_MOST_AT_ONCE]
            touch = (self._levels[depth].take(nodes, axis=1) <= reach.take(rows, axis=1)[:, :, None]).all(axis=0)
            found = np.flatnonzero(touch)
            opened = found >> 3
            rows, nodes = rows[opened], nodes[opened] * _FAN + (found & 7)
            if len(rows) and depth:
                waiting.append((depth - 1, rows, nodes))
            elif len(rows):
                yield rows, self.order[nodes]

    def query(self, box: tuple[float, ...]) -> Ints:
        """The boxes that touch one box, in order."""
        found = [items for _, items in self.pairs(np.array([box]))]
        return np.sort(np.concatenate(found)) if found else np.empty(0, np.int64)
