"""Which pieces touch a box: a pymunk space of XZ footprints, then a test on Y.

A large mesh has one footprint, and a tree of its own for its pieces.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import pymunk

from sandbox.geometry.arrays import Floats, Ints, distinct, limits_of, reach_of
from sandbox.geometry.vec import Bounds, touching
from sandbox.physics.piece import MeshPieces, Piece
from sandbox.physics.store import PieceStore
from sandbox.records import tick_record

_CELL = 8.0  # boxes whose centres share a cell this wide are tested together
_MOST_LOOSE = 4  # new entries that are tested one by one, so that a dragged body never enters pymunk's tree
_FEW = 200  # a batch this small that fits in a few cells is not worth splitting
_SPARSE = 16  # nor is any batch, in a world with this few entries
_DISTRICT = 16.0  # the finest grid on which the candidates for bulk queries are kept
_MOST_NEWER = 32  # with more new pieces than this, it is quicker to find the candidates again
_STOREY = 32.0  # metres of height for each bit of pymunk's filter, so that a tower's floors do not see each other
_MOST_TESTS = 1 << 18  # of a box against a piece in one go
_CHUNK = 1 << 15  # pairs that are handed over at a time
_by_key = attrgetter("key")

_Square = tuple[float, float, float, float]  # least X and Z, then greatest
BroadphaseEntry = Piece | MeshPieces


@tick_record
class _Focus:
    """A box, and the N pieces in it."""

    box: Bounds
    reach: Floats  # (6, 1)
    limits: Floats  # (6, 1, N)
    slots: Ints
    pieces: list[tuple[Bounds, tuple[Piece, int]]]


def _storeys(low: float, high: float) -> int:
    if not high - low < 30 * _STOREY:
        return 0xFFFFFFFF
    first = int(low // _STOREY)
    bits = (1 << int(high // _STOREY) - first + 1) - 1 << first % 32
    return (bits | bits >> 32) & 0xFFFFFFFF


class _Footprint(pymunk.Segment):
    """The diagonal of an entry's bounds, which has the same box as they do and is pymunk's cheapest shape."""

    def __init__(self, anchor: pymunk.Body, entry: BroadphaseEntry) -> None:
        x0, y0, z0, x1, y1, z1 = entry.bounds
        super().__init__(anchor, (x0, z0), (x1, z1), 0.0)
        self.filter = pymunk.ShapeFilter(categories=_storeys(y0, y1))
        self.entry = entry


class Broadphase:
    """Footprints never move: a moved piece is a new one. So nothing ever needs reindexing."""

    def __init__(self, store: PieceStore) -> None:
        self._store = store
        self._space = pymunk.Space()
        self._entries: dict[int, BroadphaseEntry] = {}
        self._of_body: dict[int, list[int]] = {}
        self._footprints: dict[int, _Footprint] = {}
        self._waiting: dict[int, None] = {}  # entries that pymunk has not been given yet
        self._meshes: set[int] = set()
        self._focus: _Focus | None = None
        self._free: list[int] = []
        # A column for each entry: its least X, Y and Z, and minus its greatest.
        # A free column holds NaN, which touches nothing.
        self._limits = np.full((6, 64), np.nan)
        self._slots = np.zeros(64, np.int64)  # each entry's first slot in the store
        self._districts: dict[_Square, Ints] = {}  # the entries in each, and perhaps some that have left it
        self._newer: set[int] = set()  # entries that the districts may lack

    def add(self, bodies: Mapping[int, Sequence[Piece]]) -> None:
        """The store must have them already."""
        numbers, slots, self._focus = [], [], None
        for body, pieces in bodies.items():
            entries: Sequence[BroadphaseEntry] = [pieces] if isinstance(pieces, MeshPieces) else pieces
            self._of_body[body] = own = []
            for at, entry in enumerate(entries):
                own.append(number := self._free.pop() if self._free else len(self._entries))
                self._entries[number], self._waiting[number] = entry, None
                slots.append(self._store.rows[body].pieces[at])
            self._meshes.update(own if entries is not pieces else ())
            numbers += own
        if not numbers:
            return
        if (lacking := max(numbers) + 1 - len(self._slots)) > 0:
            more = max(lacking, len(self._slots))
            self._limits = np.hstack((self._limits, np.full((6, more), np.nan)))
            self._slots = np.concatenate((self._slots, np.zeros(more, np.int64)))
        columns = np.array(numbers)
        self._limits[:, columns] = limits_of(np.array([self._entries[n].bounds for n in numbers]))
        self._slots[columns] = slots
        self._newer.update(numbers)
        if len(self._newer) > _MOST_NEWER:
            self._districts, self._newer = {}, set()

    def remove(self, body: int) -> None:
        self._focus = None
        for number in self._of_body.pop(body, ()):
            del self._entries[number]
            self._waiting.pop(number, None)
            self._meshes.discard(number)
            if footprint := self._footprints.pop(number, None):
                assert footprint.body
                self._space.remove(footprint, footprint.body)
            self._limits[:, number] = np.nan
            self._free.append(number)

    def extent(self) -> Bounds | None:
        if not self._entries:
            return None
        x0, y0, z0, x1, y1, z1 = np.fmin.reduce(self._limits, axis=1).tolist()
        return x0, y0, z0, -x1, -y1, -z1

    def entries(self, box: Bounds, without: Collection[int] = ()) -> tuple[list[Piece], list[MeshPieces]]:
        """The pieces of ordinary bodies, and the large meshes, whose bounds touch a box.

        They are in no order. The bodies in `without` are left out.
        """
        if len(self._waiting) > _MOST_LOOSE:
            self._fill_space()
        x0, y0, z0, x1, y1, z1 = box
        found: Any = self._space.bb_query(pymunk.BB(x0, z0, x1, z1), pymunk.ShapeFilter(mask=_storeys(y0, y1)))
        near = [entry for each in found if (entry := each.entry).bounds[1] <= y1 and entry.bounds[4] >= y0]
        if self._waiting:
            near += [entry for n in self._waiting if touching((entry := self._entries[n]).bounds, box)]
        if without:
            near = [each for each in near if each.body.id not in without]
        if not self._meshes:
            return near, []
        return [each for each in near if type(each) is Piece], [each for each in near if type(each) is not Piece]

    def query(self, box: Bounds, without: Collection[int] = ()) -> list[Piece]:
        """The pieces whose bounds touch a box, in order of body id."""
        pieces, meshes = self.entries(box, without)
        for mesh in meshes:
            pieces += mesh.near(box)
        return sorted(pieces, key=_by_key)

    def focus(self, box: Bounds) -> None:
        """Say that many small queries are about to be made inside this box. It changes no answer."""
        whole = np.array((*box[3:], -box[0], -box[1], -box[2]))
        near = self._candidates(whole)
        near = near[(self._limits.take(near, axis=1) <= whole[:, None]).all(axis=0)]
        if len(near) <= _FEW and not self._meshes.intersection(numbers := near.tolist()):
            pieces: list[Any] = [self._entries[number] for number in numbers]
            slots, limits = self._slots[near], self._limits.take(near, axis=1)[:, None]
            listed = [(each[0].bounds, each) for each in zip(pieces, slots.tolist())]
            self._focus = _Focus(box, whole[:, None], limits, slots, listed)

    def in_focus(self, box: Bounds) -> list[tuple[Piece, int]] | None:
        """The pieces whose bounds touch a box, with their slots. None unless the box lies in the focus."""
        if not self._focus:
            return None
        (x0, y0, z0, x1, y1, z1), (a0, b0, c0, a1, b1, c1) = box, self._focus.box
        if x0 < a0 or y0 < b0 or z0 < c0 or x1 > a1 or y1 > b1 or z1 > c1:
            return None
        return [
            each
            for (a0, b0, c0, a1, b1, c1), each in self._focus.pieces
            if a0 <= x1 and a1 >= x0 and c0 <= z1 and c1 >= z0 and b0 <= y1 and b1 >= y0
        ]

    def pairs(self, boxes: Floats) -> Iterator[tuple[Ints, Ints]]:
        """Every touching pair of one of N boxes (N, 6) and a piece: the box and the slot. They come in chunks."""
        reach = reach_of(boxes)
        if len(boxes) <= _FEW and self._focus and not np.count_nonzero(reach > self._focus.reach):
            row, column = np.logical_and.reduce(self._focus.limits <= reach[:, :, None]).nonzero()
            if len(row):
                yield row, self._focus.slots[column]
            return
        rows, slots, count = list[Ints](), list[Ints](), 0
        for row, slot in self._small_chunks(boxes, reach):
            rows, slots, count = [*rows, row], [*slots, slot], count + len(row)
            if count >= _CHUNK:
                row, slot = np.concatenate(rows), np.concatenate(slots)
                yield from (
                    (row[at : at + 2 * _CHUNK], slot[at : at + 2 * _CHUNK]) for at in range(0, count, 2 * _CHUNK)
                )
                rows, slots, count = [], [], 0
        if count:
            yield (rows[0], slots[0]) if len(rows) == 1 else (np.concatenate(rows), np.concatenate(slots))

    def _small_chunks(self, boxes: Floats, reach: Floats) -> Iterator[tuple[Ints, Ints]]:
        asked: dict[int, list[Ints]] = {}
        for group in _groups(reach) if len(self._entries) > _SPARSE else [np.arange(len(boxes))][: len(boxes)]:
            whole = reach.take(group, axis=1).max(axis=1)
            near = self._candidates(whole)
            near = near[(self._limits.take(near, axis=1) <= whole[:, None]).all(axis=0)]
            if meshes := self._meshes and self._meshes.intersection(near.tolist()):
                for mesh in meshes:
                    asked.setdefault(mesh, []).append(group)
                near = np.array([each for each in near.tolist() if each not in meshes], np.int64)
            limits, step = self._limits.take(near, axis=1)[:, None], _MOST_TESTS // (len(near) + 1) + 1
            for some in (group[at : at + step] for at in range(0, len(group) if len(near) else 0, step)):
                row, column = np.nonzero((limits <= reach.take(some, axis=1)[:, :, None]).all(axis=0))
                yield some[row], self._slots[near[column]]
        for number, groups in asked.items():
            entry, some = self._entries[number], np.concatenate(groups)
            assert isinstance(entry, MeshPieces)
            yield from ((some[row], part + self._slots[number]) for row, part in entry.tree.pairs(boxes[some]))

    def _fill_space(self) -> None:
        # pymunk's tree is not rebalanced, so entries that arrive in rows would make it a list. Scatter them.
        for number in sorted(self._waiting, key=lambda at: at * 0.6180339887 % 1):
            # One anchor each: pymunk searches a body's list of shapes whenever one of them is removed.
            anchor = pymunk.Body(body_type=pymunk.Body.STATIC)
            self._footprints[number] = footprint = _Footprint(anchor, self._entries[number])
            self._space.add(anchor, footprint)
        self._waiting.clear()

    def _candidates(self, reach: Floats) -> Ints:
        """Entries that include all that touch a box."""
        if len(self._entries) <= _FEW:
            return np.arange(len(self._entries) + len(self._free))
        x1, _, z1, x0, _, z0 = reach.tolist()
        square = x0, z0, x1, z1 = _district_of(-x0, -z0, x1, z1)
        if square not in self._districts:
            left, _, near, right, _, far = self._limits
            self._districts[square] = np.flatnonzero((left <= x1) & (near <= z1) & (right <= -x0) & (far <= -z0))
        known = self._districts[square]
        return distinct(np.concatenate((known, list(self._newer)))) if self._newer else known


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
    if count <= _FEW and reach.max(axis=1).sum() < 4 * _DISTRICT:
        return [np.arange(count)]
    x, y, z = np.floor((reach[:3] - reach[3:]) / (2 * _CELL)).astype(np.int64)
    codes = (x << 40) + (z << 20) + (y >> 2)
    order = codes.argsort(kind="stable")
    breaks = (np.flatnonzero(np.diff(codes[order])) + 1).tolist()
    return [order[start:end] for start, end in zip([0, *breaks], [*breaks, count])]
