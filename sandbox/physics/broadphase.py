"""The search for the pieces that touch a box: a pymunk space of XZ footprints, then a test on Y.

Bulk queries use arrays of the same entries instead. There a box is its *reach*, which is its greatest X, Y and Z
and minus its least, and it touches an entry when all of that entry's *limits* are at most its reach.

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
_ALL_STOREYS = 0xFFFFFFFF
_GOLDEN_RATIO = 0.6180339887  # Its multiples, taken modulo 1, are spread evenly.
_by_key = attrgetter("key")

_Square = tuple[float, float, float, float]  # least X and Z, then greatest
BroadphaseEntry = Piece | MeshPieces


@tick_record
class _Focus:
    """The reach of a box, with the limits and the slots of the N pieces in it."""

    reach: Floats  # (6, 1)
    limits: Floats  # (6, 1, N)
    slots: Ints


def _storeys(low: float, high: float) -> int:
    """Return a mask with a bit for each storey that a range of heights touches. The 32 bits wrap round."""
    if not high - low < 30 * _STOREY:
        return _ALL_STOREYS
    first = int(low // _STOREY)
    count = int(high // _STOREY) - first + 1
    bits = ((1 << count) - 1) << (first % 32)
    return (bits | (bits >> 32)) & _ALL_STOREYS


class _Footprint(pymunk.Segment):
    """The diagonal of an entry's bounds, which has the same box as they do and is pymunk's cheapest shape."""

    def __init__(self, anchor: pymunk.Body, entry: BroadphaseEntry) -> None:
        x0, y0, z0, x1, y1, z1 = entry.bounds
        super().__init__(anchor, (x0, z0), (x1, z1), 0.0)
        self.filter = pymunk.ShapeFilter(categories=_storeys(y0, y1))
        self.entry = entry
        self.low = y0
        self.high = y1


class Broadphase:
    """An index of a world's static pieces. A moved piece is a new entry, so nothing is ever reindexed."""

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
        """Enter the pieces of some bodies, which the store must have already."""
        self._focus = None
        numbers = []
        slots = []
        for body, pieces in bodies.items():
            entries: Sequence[BroadphaseEntry] = [pieces] if isinstance(pieces, MeshPieces) else pieces
            self._of_body[body] = [self._enter(entry) for entry in entries]
            numbers += self._of_body[body]
            slots += [self._store.rows[body].pieces[index] for index in range(len(entries))]
        if not numbers:
            return
        self._make_room(max(numbers) + 1)
        columns = np.array(numbers)
        self._limits[:, columns] = limits_of(np.array([self._entries[number].bounds for number in numbers]))
        self._slots[columns] = slots
        self._newer.update(numbers)
        if len(self._newer) > _MOST_NEWER:
            self._districts.clear()
            self._newer.clear()

    def _enter(self, entry: BroadphaseEntry) -> int:
        """Give an entry a number, which is also its column, and return that."""
        number = self._free.pop() if self._free else len(self._entries)
        self._entries[number] = entry
        self._waiting[number] = None
        if type(entry) is MeshPieces:
            self._meshes.add(number)
        return number

    def _make_room(self, columns: int) -> None:
        lacking = columns - len(self._slots)
        if lacking > 0:
            extra = max(lacking, len(self._slots))
            self._limits = np.hstack((self._limits, np.full((6, extra), np.nan)))
            self._slots = np.concatenate((self._slots, np.zeros(extra, np.int64)))

    def remove(self, body: int) -> None:
        """Take out all of a body's entries."""
        self._focus = None
        for number in self._of_body.pop(body, ()):
            del self._entries[number]
            self._waiting.pop(number, None)
            self._meshes.discard(number)
            footprint = self._footprints.pop(number, None)
            if footprint:
                assert footprint.body
                self._space.remove(footprint, footprint.body)
            self._limits[:, number] = np.nan
            self._free.append(number)

    def extent(self) -> Bounds | None:
        """Return the box round all entries, or None if there are none."""
        if not self._entries:
            return None
        x0, y0, z0, x1, y1, z1 = np.fmin.reduce(self._limits, axis=1).tolist()
        return x0, y0, z0, -x1, -y1, -z1

    def entries(self, box: Bounds, without: Collection[int] = ()) -> tuple[list[Piece], list[MeshPieces]]:
        """Return the pieces of ordinary bodies, and the large meshes, whose bounds touch a box.

        They are in no order. The bodies in `without` are left out.
        """
        if len(self._waiting) > _MOST_LOOSE:
            self._fill_space()
        x0, y0, z0, x1, y1, z1 = box
        footprints: Any = self._space.bb_query(pymunk.BB(x0, z0, x1, z1), pymunk.ShapeFilter(mask=_storeys(y0, y1)))
        near: list[Any] = [
            footprint.entry for footprint in footprints if footprint.low <= y1 and footprint.high >= y0
        ]
        for number in self._waiting:
            entry = self._entries[number]
            if touching(entry.bounds, box):
                near.append(entry)
        if without:
            near = [entry for entry in near if entry.body.id not in without]
        if not self._meshes:
            return near, []
        pieces = [entry for entry in near if type(entry) is Piece]
        meshes = [entry for entry in near if type(entry) is MeshPieces]
        return pieces, meshes

    def query(self, box: Bounds, without: Collection[int] = ()) -> list[Piece]:
        """Return the pieces whose bounds touch a box, in order of body id."""
        pieces, meshes = self.entries(box, without)
        for mesh in meshes:
            pieces += mesh.near(box)
        return sorted(pieces, key=_by_key)

    def focus(self, box: Bounds) -> None:
        """Say that many small queries are about to be made inside this box. It changes no answer."""
        x0, y0, z0, x1, y1, z1 = box
        reach = np.array((x1, y1, z1, -x0, -y0, -z0))
        near = self._touching(reach)
        if len(near) > _FEW or self._meshes.intersection(near.tolist()):
            return
        limits = self._limits.take(near, axis=1)[:, None]
        self._focus = _Focus(reach[:, None], limits, self._slots[near])

    def pairs(self, boxes: Floats) -> Iterator[tuple[Ints, Ints]]:
        """Yield, in chunks, every touching pair of one of the boxes (N, 6) and a piece: its row and the slot."""
        reach = reach_of(boxes)
        if len(boxes) <= _FEW and self._focus and not np.count_nonzero(reach > self._focus.reach):
            rows, columns = np.logical_and.reduce(self._focus.limits <= reach[:, :, None]).nonzero()
            if len(rows):
                yield rows, self._focus.slots[columns]
        else:
            yield from _rechunked(self._small_chunks(boxes, reach))

    def _small_chunks(self, boxes: Floats, reach: Floats) -> Iterator[tuple[Ints, Ints]]:
        """Yield the pairs for each group of boxes that lie close together, and then those of each large mesh."""
        if not len(boxes):
            return
        groups = _groups(reach) if len(self._entries) > _SPARSE else [np.arange(len(boxes))]
        groups_by_mesh: dict[int, list[Ints]] = {}
        for group in groups:
            near = self._touching(reach.take(group, axis=1).max(axis=1))
            meshes = self._meshes.intersection(near.tolist()) if self._meshes else set()
            if meshes:
                for mesh in meshes:
                    groups_by_mesh.setdefault(mesh, []).append(group)
                near = np.array([number for number in near.tolist() if number not in meshes], np.int64)
            if len(near):
                yield from self._pairs_among(group, near, reach)
        for number, mesh_groups in groups_by_mesh.items():
            entry = self._entries[number]
            assert isinstance(entry, MeshPieces)
            group = np.concatenate(mesh_groups)
            for rows, parts in entry.tree.pairs(boxes[group]):
                yield group[rows], parts + self._slots[number]

    def _pairs_among(self, group: Ints, near: Ints, reach: Floats) -> Iterator[tuple[Ints, Ints]]:
        """Test every box of a group against each of some entries, in batches that bound the memory."""
        limits = self._limits.take(near, axis=1)[:, None]
        batch_size = _MOST_TESTS // (len(near) + 1) + 1
        for start in range(0, len(group), batch_size):
            batch = group[start : start + batch_size]
            rows, columns = np.nonzero((limits <= reach.take(batch, axis=1)[:, :, None]).all(axis=0))
            yield batch[rows], self._slots[near[columns]]

    def _fill_space(self) -> None:
        """Give the waiting entries to pymunk."""
        # pymunk's tree is not rebalanced, so entries that arrive in rows would make it a list. Scatter them.
        for number in sorted(self._waiting, key=lambda number: number * _GOLDEN_RATIO % 1):
            # One anchor each: pymunk searches a body's list of shapes whenever one of them is removed.
            anchor = pymunk.Body(body_type=pymunk.Body.STATIC)
            footprint = _Footprint(anchor, self._entries[number])
            self._footprints[number] = footprint
            self._space.add(anchor, footprint)
        self._waiting.clear()

    def _touching(self, reach: Floats) -> Ints:
        """Return the entries that touch one box, which is given as its reach (6,)."""
        near = self._candidates(reach)
        touches = (self._limits.take(near, axis=1) <= reach[:, None]).all(axis=0)
        entries: Ints = near[touches]
        return entries

    def _candidates(self, reach: Floats) -> Ints:
        """Return entries that include all that touch one box, which is given as its reach (6,)."""
        if len(self._entries) <= _FEW:
            return np.arange(len(self._entries) + len(self._free))
        right, _, front, minus_left, _, minus_back = reach.tolist()
        district = _district_of(-minus_left, -minus_back, right, front)
        if district not in self._districts:
            x0, z0, x1, z1 = district
            least_x, _, least_z, minus_most_x, _, minus_most_z = self._limits
            touches = (least_x <= x1) & (least_z <= z1) & (minus_most_x <= -x0) & (minus_most_z <= -z0)
            self._districts[district] = np.flatnonzero(touches)
        entries = self._districts[district]
        return distinct(np.concatenate((entries, list(self._newer)))) if self._newer else entries


def _rechunked(chunks: Iterator[tuple[Ints, Ints]]) -> Iterator[tuple[Ints, Ints]]:
    """Join small chunks of rows and slots, and split large ones, so that each has about _CHUNK pairs."""
    held_rows: list[Ints] = []
    held_slots: list[Ints] = []
    count = 0
    for rows, slots in chunks:
        held_rows.append(rows)
        held_slots.append(slots)
        count += len(rows)
        if count >= _CHUNK:
            all_rows = np.concatenate(held_rows)
            all_slots = np.concatenate(held_slots)
            for start in range(0, count, 2 * _CHUNK):
                end = start + 2 * _CHUNK
                yield all_rows[start:end], all_slots[start:end]
            held_rows = []
            held_slots = []
            count = 0
    if count and len(held_rows) == 1:
        yield held_rows[0], held_slots[0]
    elif count:
        yield np.concatenate(held_rows), np.concatenate(held_slots)


def _district_of(x0: float, z0: float, x1: float, z1: float) -> _Square:
    """Return the cell that holds a footprint's centre, with a margin of half a cell.

    A footprint that does not fit in that takes a coarser grid.
    """
    cell = _DISTRICT
    while True:
        x = (x0 + x1) // (2 * cell) * cell - cell / 2
        z = (z0 + z1) // (2 * cell) * cell - cell / 2
        if not (x0 < x or z0 < z or x1 > x + 2 * cell or z1 > z + 2 * cell):
            return x, z, x + 2 * cell, z + 2 * cell
        cell *= 2


def _groups(reach: Floats) -> list[Ints]:
    """Return the indices of boxes, which are given as their reach (6, N), in groups that lie close together."""
    count = reach.shape[1]
    if count <= _FEW and reach.max(axis=1).sum() < 4 * _DISTRICT:
        return [np.arange(count)]
    x, y, z = np.floor((reach[:3] - reach[3:]) / (2 * _CELL)).astype(np.int64)
    codes = (x << 40) + (z << 20) + (y >> 2)
    order = codes.argsort(kind="stable")
    breaks = (np.flatnonzero(np.diff(codes[order])) + 1).tolist()
    return [order[start:end] for start, end in zip([0, *breaks], [*breaks, count])]
