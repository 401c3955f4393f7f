"""Every piece of a world in one set of arrays, for the queries that are made in bulk."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, crosses, dots, next_in_ring, spread
from sandbox.geometry.table import PartTable
from sandbox.geometry.vec import Vec
from sandbox.physics.piece import MeshPieces, Piece

_COLUMNS = (
    ("bounds", "body", "part", "first_plane", "plane_count", "face_count", "first_corner", "corner_total"),
    ("planes", "piece_of", "face_start", "corner_count"),
    ("corners", "face_of", "following"),
)


class Rows(NamedTuple):
    """The rows that one body has."""

    pieces: range
    planes: range
    corners: range


class PieceStore:
    """A piece is a *slot*, a face is the row of its plane, and a side is the row of the corner that it starts at.

    A body's rows are together. When it goes they are free, and are given to the next body of the same size.
    """

    def __init__(self) -> None:
        def column() -> Ints:
            return np.empty(0, np.int64)

        self.bounds: Floats = np.empty((0, 6))
        self.body, self.part, self.face_count = column(), column(), column()
        self.first_plane, self.plane_count, self.first_corner, self.corner_total = (column() for _ in range(4))
        self.planes: Floats = np.empty((0, 4))
        self.piece_of, self.face_start, self.corner_count = column(), column(), column()
        self.corners: Floats = np.empty((0, 3))
        self.face_of, self.following = column(), column()
        self.rows: dict[int, Rows] = {}
        self.hazards: set[int] = set()  # the ids of bodies that are no ground, however level they are
        self._used = [0, 0, 0]
        self._latest: tuple[object, Rows] | None = None  # the layout of a lone body that was written last
        self._free: dict[tuple[int, ...], list[Rows]] = defaultdict(list)

    def remove(self, body: int) -> None:
        if rows := self.rows.pop(body, None):
            self._free[tuple(map(len, rows))].append(rows)

    def add(self, bodies: Mapping[int, Sequence[Piece]]) -> None:
        small = {number: each for number, each in bodies.items() if each and not isinstance(each, MeshPieces)}
        pieces = list(chain.from_iterable(small.values()))
        layout = len(small) == 1 and (*small, [(each.solid.faces, len(each.solid.planes)) for each in pieces])
        if small and not self._write_again(layout, pieces):
            table = PartTable.of_solids([each.solid for each in pieces], [each.bounds for each in pieces])
            self._write(list(small), np.array([len(each) for each in small.values()]), table)
            self._latest = (layout, self.rows[pieces[0].body.id]) if layout else None
        for number, each in bodies.items():
            if isinstance(each, MeshPieces):
                self._write([number], np.array([len(each)]), each.table)

    def _write_again(self, layout: object, pieces: Sequence[Piece]) -> bool:
        """A dragged body comes back to the rows that it has just left, in which only the numbers need change."""
        if not self._latest or self._latest[0] != layout:
            return False
        rows = self._latest[1]
        if (free := self._free[tuple(map(len, rows))])[-1:] != [rows]:
            return False
        self.rows[pieces[0].body.id], solids = free.pop(), [each.solid for each in pieces]
        for column, own, values in (
            (self.bounds, rows.pieces, [each.bounds for each in pieces]),
            (self.planes, rows.planes, [plane for each in solids for plane in each.planes]),
            (
                self.corners,
                rows.corners,
                [each.vertices[n] for each in solids for face in each.faces for n in face],
            ),
        ):
            column[own.start : own.stop].reshape(-1)[:] = list(chain.from_iterable(values))
        return True

    def _write(self, ids: list[int], counts: Ints, table: PartTable) -> None:
        self._latest = None
        # Where each body's pieces, planes and corners begin in the table, with one more entry for its end.
        plane_at, corner_at = (
            np.concatenate(([0], each.cumsum())) for each in (table.plane_count, table.corner_count)
        )
        piece_at = np.concatenate(([0], counts.cumsum()))
        begins = np.array((piece_at, plane_at[piece_at], corner_at[plane_at[piece_at]]))
        sizes = begins[:, 1:] - begins[:, :-1]
        placed = [self._allocate(number, size) for number, size in zip(ids, map(tuple, sizes.T.tolist()))]
        self._make_room()
        starts = np.array([[each.start for each in rows] for rows in placed]).T
        slots, planes, corners = (spread(start, size)[1] for start, size in zip(starts, sizes))
        piece_shift, plane_shift, corner_shift = starts - begins[:, :-1]
        values = (
            (
                table.bounds,
                np.repeat(ids, counts),
                slots - starts[0].repeat(counts),
                plane_at[:-1] + plane_shift.repeat(counts),
                table.plane_count,
                table.face_count,
                corner_at[plane_at[:-1]] + corner_shift.repeat(counts),
                np.diff(corner_at[plane_at]),
            ),
            (
                table.planes,
                slots.repeat(table.plane_count),
                corner_at[:-1] + corner_shift.repeat(sizes[1]),
                table.corner_count,
            ),
            (table.corners, planes.repeat(table.corner_count), corners[next_in_ring(table.corner_count)]),
        )
        for names, columns, rows, own in zip(_COLUMNS, values, (slots, planes, corners), placed[0]):
            where: Any = slice(own.start, own.stop) if len(ids) == 1 else rows
            for name, column in zip(names, columns):
                getattr(self, name)[where] = column

    def _allocate(self, body: int, sizes: tuple[int, ...]) -> Rows:
        if self._free.get(sizes):
            rows = self._free[sizes].pop()
        else:
            rows = Rows(*(range(used, used + size) for used, size in zip(self._used, sizes)))
            self._used = [each.stop for each in rows]
        self.rows[body] = rows
        return rows

    def _make_room(self) -> None:
        for names, used in zip(_COLUMNS, self._used):
            for name in names if used > len(getattr(self, names[0])) else ():
                old = getattr(self, name)
                grown = np.zeros((max(used, len(old) * 3 // 2) + 1024, *old.shape[1:]), old.dtype)
                grown[: len(old)] = old
                setattr(self, name, grown)

    def slots(self, ids: Sequence[int] | None = None) -> Ints:
        """The pieces of some bodies, or of all, in order of body id."""
        rows = [
            self.rows[number].pieces for number in sorted(self.rows if ids is None else ids) if number in self.rows
        ]
        return spread(np.array([each.start for each in rows], np.int64), np.array(list(map(len, rows)), np.int64))[
            1
        ]

    def faces(self, slots: Ints, least_y: float = -2.0) -> tuple[Ints, Ints]:
        """The faces of these pieces whose normals have at least this Y, as places in `slots` and as rows."""
        owner, faces = spread(self.first_plane[slots], self.face_count[slots])
        keep = self.planes[:, 1][faces] >= least_y
        if self.hazards and least_y > -1:
            keep &= ~np.isin(self.body[slots[owner]], list(self.hazards))
        return owner[keep], faces[keep]

    def sides(self, faces: Ints) -> tuple[Ints, Ints]:
        """The sides of these faces: each one's place in `faces`, and its row."""
        return spread(self.face_start[faces], self.corner_count[faces])

    def areas(self, faces: Ints) -> Floats:
        """Twice the area of each face."""
        owner, sides = self.sides(faces)
        first = self.corners[self.face_start[faces]][owner]
        turns = crosses(self.corners[sides] - first, self.corners[self.following[sides]] - first)
        return np.bincount(owner, dots(turns, self.planes[faces][owner]), len(faces)).astype(float)

    def outline(self, face: int) -> list[Vec]:
        start = self.face_start[face]
        return list(map(tuple, self.corners[start : start + self.corner_count[face]].tolist()))
