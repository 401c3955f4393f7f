"""Which pieces touch a box: a pymunk space of XZ footprints, then a test on Y."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import pymunk

from sandbox.geometry.arrays import Floats, Ints
from sandbox.geometry.vec import Bounds
from sandbox.physics.piece import Piece

_ANY = pymunk.ShapeFilter()
_CELL = 8.0  # boxes whose centres share a cell this wide are tested together
_FEW = 200  # a batch this small that fits in a few cells is not worth splitting
_DISTRICT = 16.0  # the finest grid on which pymunk's answers are kept
_MOST_PATCHED = 32  # with more new pieces than this, it is quicker to ask pymunk again
_by_key = attrgetter("key")

_Square = tuple[float, float, float, float]  # least X and Z, then greatest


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
        # A column for each slot: its least X, Y and Z, and minus its greatest. NaN, which touches nothing, if free.
        self._limits = np.full((6, 64), np.nan)
        self._districts: dict[_Square, Ints] = {}  # the slots in each, and perhaps some that have left it

    def add(self, pieces: Sequence[Piece]) -> None:
        if len(pieces) > _MOST_PATCHED:
            self._districts.clear()
        # pymunk's tree is not rebalanced, so pieces that arrive in rows would make it a list. Scatter them.
        for at in sorted(range(len(pieces)), key=lambda at: at * 0.6180339887 % 1):
            piece = pieces[at]
            piece.slot = self._free.pop() if self._free else len(self._footprints)
            if piece.slot >= self._limits.shape[1]:
                self._limits = np.hstack((self._limits, np.full_like(self._limits, np.nan)))
            x0, y0, z0, x1, y1, z1 = piece.bounds
            self._limits[:, piece.slot] = x0, y0, z0, -x1, -y1, -z1
            # One anchor each: pymunk searches a body's list of shapes whenever one of them is removed.
            anchor = pymunk.Body(body_type=pymunk.Body.STATIC)
            self._footprints[piece.slot] = footprint = _Footprint(anchor, piece)
            self._space.add(anchor, footprint)
            for square, slots in self._districts.items():
                touches = square[0] <= x1 and square[1] <= z1 and square[2] >= x0 and square[3] >= z0
                if touches and piece.slot not in slots:
                    self._districts[square] = np.append(slots, piece.slot)

    def remove(self, pieces: Sequence[Piece]) -> None:
        for piece in pieces:
            footprint = self._footprints.pop(piece.slot)
            assert footprint.body
            self._space.remove(footprint, footprint.body)
            self._limits[:, piece.slot] = np.nan
            self._free.append(piece.slot)

    def extent(self) -> Bounds | None:
        if not self._footprints:
            return None
        x0, y0, z0, x1, y1, z1 = np.fmin.reduce(self._limits, axis=1).tolist()
        return x0, y0, z0, -x1, -y1, -z1

    def query(self, box: Bounds) -> list[Piece]:
        """The pieces whose bounds touch a box, in order of body id."""
        x0, y0, z0, x1, y1, z1 = box
        pieces = self._ask((x0, z0, x1, z1))
        return sorted([piece for piece in pieces if piece.bounds[1] <= y1 and piece.bounds[4] >= y0], key=_by_key)

    def pairs(self, boxes: Floats) -> tuple[Ints, Ints, list[Piece]]:
        """Every touching pair of one of N boxes (N, 6) and a piece: the box (P,), the piece (P,), the pieces.

        The pieces, and the pairs of any one box, are in order of body id.
        """
        # Laid out so that a box touches a piece when none of its six numbers is less than the piece's.
        reach = np.concatenate((boxes[:, 3:].T, -boxes[:, :3].T))
        rows, slots = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        for group in _groups(reach):
            some = reach.take(group, axis=1)
            whole = some.max(axis=1)
            near = self._candidates(whole)
            near = near[(self._limits.take(near, axis=1) <= whole[:, None]).all(axis=0)]
            row, column = (self._limits.take(near, axis=1)[:, None] <= some[:, :, None]).all(axis=0).nonzero()
            rows.append(group[row])
            slots.append(near[column])
        found = np.concatenate(slots)
        pieces = sorted([self._footprints[slot].piece for slot in set(found.tolist())], key=_by_key)
        numbers = np.empty(self._limits.shape[1], np.int64)
        numbers[[piece.slot for piece in pieces]] = np.arange(len(pieces))
        which = numbers[found]
        order = which.argsort(kind="stable")
        return np.concatenate(rows)[order], which[order], pieces

    def _ask(self, square: _Square) -> list[Piece]:
        found: Any = self._space.bb_query(pymunk.BB(*square), _ANY)
        return [each.piece for each in found]

    def _candidates(self, reach: Floats) -> Ints:
        """Slots that include all that touch a box. pymunk takes microseconds a piece, so its answers are kept."""
        x1, _, z1, x0, _, z0 = (reach * (1, 1, 1, -1, -1, -1)).tolist()
        square = _district_of(x0, z0, x1, z1)
        if square not in self._districts:
            self._districts[square] = np.array([piece.slot for piece in self._ask(square)], np.int64)
        return self._districts[square]


def _district_of(x0: float, z0: float, x1: float, z1: float) -> _Square:
    """The cell that holds a footprint's centre, with a margin of half a cell. A long one takes a coarser grid."""
    cell = _DISTRICT
    while True:
        x, z = ((low + high) // (2 * cell) * cell - cell / 2 for low, high in ((x0, x1), (z0, z1)))
        if not (x0 < x or z0 < z or x1 > x + 2 * cell or z1 > z + 2 * cell):
            return x, z, x + 2 * cell, z + 2 * cell
        cell *= 2


def _groups(reach: Floats) -> list[Ints]:
    """Boxes (6, N), as `pairs` lays them out, in groups that lie close together."""
    count = reach.shape[1]
    if not count:
        return []
    if count <= _FEW and reach.max(axis=1).dot((1, 0, 1, 1, 0, 1)) < 2 * _DISTRICT:
        return [np.arange(count)]
    x, _, z = np.floor((reach[:3] - reach[3:]) / (2 * _CELL)).astype(np.int64)
    codes = (x << 32) + z
    order = codes.argsort(kind="stable")
    breaks = (np.flatnonzero(np.diff(codes[order])) + 1).tolist()
    # A cap on a group's size caps the table of pairs, however crowded one cell is.
    return [
        order[at : min(at + 512, end)]
        for start, end in zip([0, *breaks], [*breaks, count])
        for at in range(start, end, 512)
    ]
