"""Which pieces touch a box: a pymunk space of XZ footprints, then a test on Y."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import pymunk

from sandbox.geometry.arrays import Floats, Ints, boxes_touch
from sandbox.geometry.vec import Bounds
from sandbox.physics.piece import Piece

_ANY = pymunk.ShapeFilter()
_CELL = 8.0  # boxes whose centres share a cell this wide share one pymunk query
_FEW = 48  # a batch this small that fits in a few cells is not worth splitting
_by_key = attrgetter("key")


class _Footprint(pymunk.Segment):
    """The diagonal of a piece's bounds, which has the same box as they do and is pymunk's cheapest shape."""

    def __init__(self, anchor: pymunk.Body, piece: Piece) -> None:
        x0, _, z0, x1, _, z1 = piece.bounds
        super().__init__(anchor, (x0, z0), (x1, z1), 0.0)
        self.piece = piece


class Broadphase:
    """Footprints never move: a moved piece is a new one. So nothing ever needs reindexing."""

    def __init__(self) -> None:
        self._space = pymunk.Space()
        self._footprints: dict[int, _Footprint] = {}
        self._free: list[int] = []
        self._bounds = np.full((64, 6), np.nan)

    def add(self, pieces: Sequence[Piece]) -> None:
        # pymunk's tree is not rebalanced, so pieces that arrive in rows would make it a list. Scatter them.
        for at in sorted(range(len(pieces)), key=lambda at: at * 0.6180339887 % 1):
            piece = pieces[at]
            piece.slot = self._free.pop() if self._free else len(self._footprints)
            if piece.slot >= len(self._bounds):
                self._bounds = np.concatenate((self._bounds, np.full_like(self._bounds, np.nan)))
            self._bounds[piece.slot] = piece.bounds
            # One anchor each: pymunk searches a body's list of shapes whenever one of them is removed.
            anchor = pymunk.Body(body_type=pymunk.Body.STATIC)
            self._footprints[piece.slot] = footprint = _Footprint(anchor, piece)
            self._space.add(anchor, footprint)

    def remove(self, pieces: Sequence[Piece]) -> None:
        for piece in pieces:
            footprint = self._footprints.pop(piece.slot)
            assert footprint.body
            self._space.remove(footprint, footprint.body)
            self._bounds[piece.slot] = np.nan
            self._free.append(piece.slot)

    def extent(self) -> Bounds | None:
        if not self._footprints:
            return None
        x0, y0, z0 = np.nanmin(self._bounds[:, :3], axis=0).tolist()
        x1, y1, z1 = np.nanmax(self._bounds[:, 3:], axis=0).tolist()
        return x0, y0, z0, x1, y1, z1

    def query(self, box: Bounds) -> list[Piece]:
        """The pieces whose bounds touch a box, in order of body id."""
        x0, y0, z0, x1, y1, z1 = box
        found: Any = self._space.bb_query(pymunk.BB(x0, z0, x1, z1), _ANY)
        pieces = [each.piece for each in found]
        return sorted([piece for piece in pieces if piece.bounds[1] <= y1 and piece.bounds[4] >= y0], key=_by_key)

    def pairs(self, boxes: Floats) -> tuple[Ints, Ints, list[Piece]]:
        """Every touching pair of one of N boxes (N, 6) and a piece: the box (P,), the piece (P,), the pieces.

        The pairs of any one box are in order of body id.
        """
        rows, slots = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        for group in _groups(boxes):
            some = boxes[group]
            x0, y0, z0 = some[:, :3].min(axis=0).tolist()
            x1, y1, z1 = some[:, 3:].max(axis=0).tolist()
            near = np.array([piece.slot for piece in self.query((x0, y0, z0, x1, y1, z1))], np.int64)
            row, column = np.nonzero(boxes_touch(some[:, None], self._bounds[near]))
            rows.append(group[row])
            slots.append(near[column])
        used, number = np.unique(np.concatenate(slots), return_inverse=True)
        return np.concatenate(rows), number, [self._footprints[slot].piece for slot in used.tolist()]


def _groups(boxes: Floats) -> list[Ints]:
    if not len(boxes):
        return []
    if (
        len(boxes) <= _FEW
        and boxes[:, 3:].max(axis=0).dot((1, 0, 1)) - boxes[:, :3].min(axis=0).dot((1, 0, 1)) < 64
    ):
        return [np.arange(len(boxes))]
    cells = np.floor((boxes[:, :3] + boxes[:, 3:]) / (2 * _CELL)).astype(np.int64)
    codes = (cells[:, 0] << 32) + cells[:, 2]
    order = np.argsort(codes, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
    # A cap on a group's size caps the table of pairs, however crowded one cell is.
    return [group[at : at + 512] for group in groups for at in range(0, len(group), 512)]
