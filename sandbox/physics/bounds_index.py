"""Boxes by body id, for the bodies that the broadphase does not hold: movers and volumes."""

import math

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, boxes_touch
from sandbox.geometry.vec import ZERO, Bounds, Vec, add, bounds_of, corners_of, grown, horizontal_distance, touching
from sandbox.physics.body import Body

_CELL = 4.0  # metres: answers are remembered for boxes that are rounded out to this grid
_MOST_REMEMBERED = 4096
_MARGIN = 1.0  # metres past a query that its region covers, so that the next query falls in it too
_Region = tuple[Bounds, list[tuple[int, Bounds]]]  # a box, and the zones that touch it


def swept_bounds(body: Body) -> Bounds:
    """The box round every place that a body ever takes."""
    box, motion = body.bounds(), body.motion
    if motion is None:
        return box
    if motion.turns:
        x, _, z = pivot = body.transform.position
        reach = max(horizontal_distance(corner, pivot) for corner in corners_of(box))
        box = (x - reach, box[1], z - reach, x + reach, box[4], z + reach)
    return grown(bounds_of(add(end, by) for by in (ZERO, *motion.course) for end in (box[:3], box[3:])), 1e-6)


class BoundsIndex(dict[int, Bounds]):
    """Call `changed` after changing it."""

    def __init__(self) -> None:
        super().__init__()
        self.changed()

    def changed(self) -> None:
        self.ids: Ints = np.array(sorted(self), np.int64)
        self.boxes: Floats = np.array([self[number] for number in sorted(self)]).reshape(-1, 6)
        self.lowest = float(self.boxes[:, 1].min(initial=math.inf))
        self._clear: Bounds = (0.0,) * 6  # a box that touches none of them
        self._known: dict[tuple[float, ...], list[tuple[int, Bounds]]] = {}
        self._latest: _Region = (self._clear, [])

    def far_from(self, a: Vec, b: Vec, reach: float) -> bool:
        """A quick answer for most ticks. True is certain: none is within this reach of the box round two points."""
        x0, y0, z0, x1, y1, z1 = self._clear
        for x, y, z in (a, b):
            if not (x0 + reach < x < x1 - reach and y0 + reach < y < y1 - reach and z0 + reach < z < z1 - reach):
                box = grown(bounds_of((a, b)), reach + _CELL / 2)
                self._clear = self._clear if (near := self.touching(box)) else box
                return not near
        return True

    def touching(self, box: Bounds) -> list[int]:
        """The ids of those that touch a box, in order."""
        if not self:
            return []
        x0, y0, z0, x1, y1, z1 = box
        (a0, b0, c0, a1, b1, c1), near = self._latest
        if not (a0 < x0 and b0 < y0 and c0 < z0 and x1 < a1 and y1 < b1 and z1 < c1):
            _, near = self._latest = self._region_round(grown(box, _MARGIN))
        return [
            number
            for number, (a0, b0, c0, a1, b1, c1) in near
            if a0 <= x1 and a1 >= x0 and c0 <= z1 and c1 >= z0 and b0 <= y1 and b1 >= y0
        ]

    def _region_round(self, box: Bounds) -> _Region:
        x0, y0, z0, x1, y1, z1 = box
        cells = (x0 // _CELL, y0 // _CELL, z0 // _CELL, x1 // _CELL + 1, y1 // _CELL + 1, z1 // _CELL + 1)
        if cells not in self._known:
            if len(self._known) > _MOST_REMEMBERED:
                self._known.clear()
            region = np.array(cells) * _CELL if math.isfinite(sum(cells)) else np.array(box)
            self._known[cells] = [(n, self[n]) for n in self.ids[boxes_touch(self.boxes, region)].tolist()]
        return box, [(number, own) for number, own in self._known[cells] if touching(own, box)]
