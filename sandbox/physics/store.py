"""Every piece of a world in one set of arrays, for the queries that are made in bulk."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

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
_SPARE_ROWS = 1024  # that are added whenever a column has to grow


class Rows(NamedTuple):
    """The rows of the store that one body has."""

    pieces: range
    planes: range
    corners: range


def _empty_column() -> Ints:
    return np.empty(0, np.int64)


def _overwrite(column: Floats, rows: range, values: Sequence[Sequence[float]]) -> None:
    column[rows.start : rows.stop].reshape(-1)[:] = list(chain.from_iterable(values))


def _as_index(rows: Ints, is_one_run: bool) -> Ints | slice:
    """Return rows as a slice if they are known to be one run, since that is much quicker to write to."""
    return slice(rows[0], rows[-1] + 1) if is_one_run and len(rows) else rows


class PieceStore:
    """Three tables of columns, with a row for each piece, each plane and each corner of a world's static bodies.

    A piece is a *slot*, a face is the row of its plane, and a side is the row of the corner that it starts at.
    A body's rows are together. When it goes they are free, and are given to the next body of the same size.
    """

    def __init__(self) -> None:
        # These have a row for each piece.
        self.bounds: Floats = np.empty((0, 6))
        self.body = _empty_column()
        self.part = _empty_column()  # the piece's number within its body
        self.first_plane = _empty_column()
        self.plane_count = _empty_column()
        self.face_count = _empty_column()
        self.first_corner = _empty_column()
        self.corner_total = _empty_column()
        # These have a row for each plane.
        self.planes: Floats = np.empty((0, 4))
        self.piece_of = _empty_column()
        self.face_start = _empty_column()  # the row of the face's first corner
        self.corner_count = _empty_column()
        # These have a row for each corner of each face.
        self.corners: Floats = np.empty((0, 3))
        self.face_of = _empty_column()
        self.following = _empty_column()  # the row of the next corner round the face

        self.rows: dict[int, Rows] = {}
        self.hazards: set[int] = set()  # the ids of bodies that are no ground, however level they are
        self._used = [0, 0, 0]  # rows of pieces, planes and corners
        self._free: dict[tuple[int, ...], list[Rows]] = defaultdict(list)  # by their numbers of rows
        # If a lone body was written last, these are its id with the shape of its faces, and its rows.
        self._latest_layout: object = None
        self._latest_rows: Rows | None = None

    def remove(self, body: int) -> None:
        """Free a body's rows, if it has any."""
        rows = self.rows.pop(body, None)
        if rows:
            self._free[tuple(map(len, rows))].append(rows)

    def add(self, bodies: Mapping[int, Sequence[Piece]]) -> None:
        """Write the pieces of some bodies, which are given by id."""
        small = {
            number: pieces for number, pieces in bodies.items() if pieces and not isinstance(pieces, MeshPieces)
        }
        if small:
            self._add_small(small)
        for number, pieces in bodies.items():
            if isinstance(pieces, MeshPieces):
                self._write([number], np.array([len(pieces)]), pieces.table)

    def _add_small(self, bodies: Mapping[int, Sequence[Piece]]) -> None:
        """Write bodies that are not large meshes, all in one batch."""
        pieces = list(chain.from_iterable(bodies.values()))
        ids = list(bodies)
        layout = None
        if len(ids) == 1:
            layout = (ids, [(piece.solid.faces, len(piece.solid.planes)) for piece in pieces])
            if layout == self._latest_layout and self._write_again(ids[0], pieces):
                return
        table = PartTable.of_solids([piece.solid for piece in pieces], [piece.bounds for piece in pieces])
        self._write(ids, np.array([len(bodies[number]) for number in ids]), table)
        if layout:
            self._latest_layout = layout
            self._latest_rows = self.rows[ids[0]]

    def _write_again(self, body: int, pieces: Sequence[Piece]) -> bool:
        """Put a dragged body back in the rows that it has just left, and return whether those were still free.

        Only the coordinates need to change.
        """
        rows = self._latest_rows
        assert rows
        free_rows = self._free[tuple(map(len, rows))]
        if not free_rows or free_rows[-1] != rows:
            return False
        self.rows[body] = free_rows.pop()
        solids = [piece.solid for piece in pieces]
        bounds = [piece.bounds for piece in pieces]
        planes = [plane for solid in solids for plane in solid.planes]
        corners = [solid.vertices[corner] for solid in solids for face in solid.faces for corner in face]
        _overwrite(self.bounds, rows.pieces, bounds)
        _overwrite(self.planes, rows.planes, planes)
        _overwrite(self.corners, rows.corners, corners)
        return True

    def _write(self, ids: list[int], piece_counts: Ints, table: PartTable) -> None:
        """Copy a table into the store. It holds the pieces of these bodies, one body after another."""
        self._latest_layout = None
        # Where each body, piece and plane begins in the table, with one more entry for the end of the last.
        first_piece = np.concatenate(([0], piece_counts.cumsum()))
        first_plane = np.concatenate(([0], table.plane_count.cumsum()))
        first_corner = np.concatenate(([0], table.corner_count.cumsum()))
        # These have a row each for pieces, planes and corners, and a column for each body.
        table_starts = np.array((first_piece, first_plane[first_piece], first_corner[first_plane[first_piece]]))
        sizes = table_starts[:, 1:] - table_starts[:, :-1]
        allocated = [self._allocate(number, tuple(size)) for number, size in zip(ids, sizes.T.tolist())]
        self._make_room()
        store_starts = np.array([[run.start for run in rows] for rows in allocated]).T
        _, plane_shift, corner_shift = store_starts - table_starts[:, :-1]
        piece_starts, plane_starts, corner_starts = store_starts
        _, planes_per_body, corners_per_body = sizes
        _, slots = spread(piece_starts, piece_counts)
        _, planes = spread(plane_starts, planes_per_body)
        _, corners = spread(corner_starts, corners_per_body)
        is_one_body = len(ids) == 1

        rows = _as_index(slots, is_one_body)
        self.bounds[rows] = table.bounds
        self.body[rows] = np.repeat(ids, piece_counts)
        self.part[rows] = slots - piece_starts.repeat(piece_counts)
        self.first_plane[rows] = first_plane[:-1] + plane_shift.repeat(piece_counts)
        self.plane_count[rows] = table.plane_count
        self.face_count[rows] = table.face_count
        self.first_corner[rows] = first_corner[first_plane[:-1]] + corner_shift.repeat(piece_counts)
        self.corner_total[rows] = np.diff(first_corner[first_plane])

        rows = _as_index(planes, is_one_body)
        self.planes[rows] = table.planes
        self.piece_of[rows] = slots.repeat(table.plane_count)
        self.face_start[rows] = first_corner[:-1] + corner_shift.repeat(planes_per_body)
        self.corner_count[rows] = table.corner_count

        rows = _as_index(corners, is_one_body)
        self.corners[rows] = table.corners
        self.face_of[rows] = planes.repeat(table.corner_count)
        self.following[rows] = corners[next_in_ring(table.corner_count)]

    def _allocate(self, body: int, sizes: tuple[int, ...]) -> Rows:
        """Give a body these numbers of rows for pieces, planes and corners, reusing free ones."""
        if self._free.get(sizes):
            rows = self._free[sizes].pop()
        else:
            rows = Rows(*(range(used, used + size) for used, size in zip(self._used, sizes)))
            self._used = [run.stop for run in rows]
        self.rows[body] = rows
        return rows

    def _make_room(self) -> None:
        """Lengthen the columns of each table that has fewer rows than have been given out."""
        for names, used in zip(_COLUMNS, self._used):
            for name in names:
                column = getattr(self, name)
                if used <= len(column):
                    break
                length = max(used, len(column) * 3 // 2) + _SPARE_ROWS
                longer = np.zeros((length, *column.shape[1:]), column.dtype)
                longer[: len(column)] = column
                setattr(self, name, longer)

    def slots(self, ids: Sequence[int] | None = None) -> Ints:
        """Return the pieces of some bodies, or of all, in order of body id."""
        numbers = sorted(self.rows if ids is None else ids)
        runs = [self.rows[number].pieces for number in numbers if number in self.rows]
        starts = np.array([run.start for run in runs], np.int64)
        lengths = np.array([len(run) for run in runs], np.int64)
        _, slots = spread(starts, lengths)
        return slots

    def faces(self, slots: Ints, least_y: float = -2.0) -> tuple[Ints, Ints]:
        """Return the faces of these pieces whose normals have at least this Y: places in `slots`, and rows."""
        owner, faces = spread(self.first_plane[slots], self.face_count[slots])
        keep = self.planes[:, 1][faces] >= least_y
        if self.hazards and least_y > -1:
            keep &= ~np.isin(self.body[slots[owner]], list(self.hazards))
        return owner[keep], faces[keep]

    def sides(self, faces: Ints) -> tuple[Ints, Ints]:
        """Return the sides of these faces: each one's place in `faces`, and its row."""
        return spread(self.face_start[faces], self.corner_count[faces])

    def areas(self, faces: Ints) -> Floats:
        """Return twice the area of each face."""
        owner, sides = self.sides(faces)
        first = self.corners[self.face_start[faces]][owner]
        turns = crosses(self.corners[sides] - first, self.corners[self.following[sides]] - first)
        return np.bincount(owner, dots(turns, self.planes[faces][owner]), len(faces)).astype(float)

    def outline(self, face: int) -> list[Vec]:
        """Return the corners of one face, in order."""
        start = self.face_start[face]
        return list(map(tuple, self.corners[start : start + self.corner_count[face]].tolist()))
