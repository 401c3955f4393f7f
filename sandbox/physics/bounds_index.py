"""Boxes by body id, for the bodies that the broadphase does not hold: movers and volumes."""

import math

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, boxes_touch
from sandbox.geometry.vec import (
    ZERO,
    Bounds,
    Vec,
    add,
    bounds_between,
    bounds_of,
    corners_of,
    grown,
    horizontal_distance,
    touching,
)
from sandbox.physics.body import Body

_CELL = 4.0  # metres: answers are remembered for boxes that are rounded out to this grid
_MOST_REMEMBERED = 4096
_MARGIN = 1.0  # metres past a query that its region covers, so that the next query falls in it too
_Entries = list[tuple[int, Bounds]]  # ids, each with its box


def swept_bounds(body: Body) -> Bounds:
    """Return the box round every place that a body ever takes."""
    box = body.bounds()
    motion = body.motion
    if motion is None:
        return box
    if motion.turns:
        pivot = body.transform.position
        x, _, z = pivot
        reach = max(horizontal_distance(corner, pivot) for corner in corners_of(box))
        box = (x - reach, box[1], z - reach, x + reach, box[4], z + reach)
    corners = [add(corner, offset) for offset in (ZERO, *motion.course) for corner in (box[:3], box[3:])]
    return grown(bounds_of(corners), 1e-6)


class BoundsIndex(dict[int, Bounds]):
    """A dictionary from body ids to boxes, which can be searched by place. Call `changed` after changing it."""

    def __init__(self) -> None:
        super().__init__()
        self.changed()

    def changed(self) -> None:
        """Rebuild the arrays, and forget every remembered answer."""
        self.ids: Ints = np.array(sorted(self), np.int64)
        self.boxes: Floats = np.array([self[number] for number in sorted(self)]).reshape(-1, 6)
        self.lowest = float(self.boxes[:, 1].min(initial=math.inf))
        self._empty_box: Bounds = (0.0,) * 6  # a box that is known to touch no entry
        self._by_cells: dict[tuple[float, ...], _Entries] = {}
        self._region: Bounds = (0.0,) * 6  # a box round the latest query
        self._in_region: _Entries = []

    def far_from(self, a: Vec, b: Vec, reach: float) -> bool:
        """Return True only if no entry is within reach of the box round two points. False is not certain.

        It is a quick answer for most ticks.
        """
        x0, y0, z0, x1, y1, z1 = self._empty_box
        for x, y, z in (a, b):
            if not (x0 + reach < x < x1 - reach and y0 + reach < y < y1 - reach and z0 + reach < z < z1 - reach):
                box = grown(bounds_between(a, b), reach + _CELL / 2)
                if self.touching(box):
                    return False
                self._empty_box = box
                return True
        return True

    def touching(self, box: Bounds) -> list[int]:
        """Return the ids of the entries that touch a box, in order."""
        if not self:
            return []
        x0, y0, z0, x1, y1, z1 = box
        left, bottom, back, right, top, front = self._region
        if not (left < x0 and bottom < y0 and back < z0 and x1 < right and y1 < top and z1 < front):
            self._region = grown(box, _MARGIN)
            self._in_region = self._entries_in(self._region)
        return [
            number
            for number, (left, bottom, back, right, top, front) in self._in_region
            if left <= x1 and right >= x0 and back <= z1 and front >= z0 and bottom <= y1 and top >= y0
        ]

    def _entries_in(self, box: Bounds) -> _Entries:
        """Return the entries that touch a box, by way of the grid cells that it covers."""
        x0, y0, z0, x1, y1, z1 = box
        cells = (x0 // _CELL, y0 // _CELL, z0 // _CELL, x1 // _CELL + 1, y1 // _CELL + 1, z1 // _CELL + 1)
        if cells not in self._by_cells:
            if len(self._by_cells) > _MOST_REMEMBERED:
                self._by_cells.clear()
            region = np.array(cells) * _CELL if math.isfinite(sum(cells)) else np.array(box)
            numbers = self.ids[boxes_touch(self.boxes, region)].tolist()
            self._by_cells[cells] = [(number, self[number]) for number in numbers]
        return [(number, bounds) for number, bounds in self._by_cells[cells] if touching(bounds, box)]
