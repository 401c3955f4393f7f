"""Capsule queries against a finely divided mesh, of which hundreds of triangles are in reach at once.

Arrays give a lower bound on the gap to every triangle. Only the few that can be nearest then get the exact query.
"""

import math
from bisect import bisect_left, bisect_right

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, limits_of
from sandbox.geometry.vec import ZERO, Bounds, Vec, advance, bounds_of, dot, grown, raised, touching
from sandbox.physics.obstacle import CLOSED, Contact, Obstacle
from sandbox.physics.piece import MeshPieces, Piece

_HIDDEN = 1e-5  # a triangle that stands less proud of a contact's surface than this is hidden behind it


_TOUCHING = 1e-4  # contacts are found at least this far out, since one place is often asked about twice
_SLACK = 0.12  # metres that a capsule may move before the triangles round it are picked again


class FineTriangles:
    """The small triangles and quads of one placed mesh, in order of the X of their centres."""

    def __init__(self, mesh: MeshPieces, size: float) -> None:
        self.mesh, self.size = mesh, size
        bounds, own, sizes = mesh.table.bounds, mesh.parts.table.bounds, mesh.parts.sizes
        fine = (
            ((sizes == 3) | (sizes == 4))
            & (own[:, 3] - own[:, 0] < size)
            & (own[:, 4] - own[:, 1] < size)
            & (own[:, 5] - own[:, 2] < size)
        )
        self._others, numbers = np.flatnonzero(~fine), np.flatnonzero(fine)
        self._is_fine = fine
        # A triangle repeats its last corner, so that all have four.
        rows = mesh.parts.first_corners[numbers] + np.minimum(np.arange(4)[:, None], sizes[numbers] - 1)
        corners = mesh.table.corners.take(rows, axis=0)
        centres = (bounds.take(numbers, axis=0)[:, :3] + bounds.take(numbers, axis=0)[:, 3:]) / 2
        order = centres[:, 0].argsort(kind="stable")
        self.numbers: Ints = numbers[order]
        self.centres: Floats = centres.take(order, axis=0).T.copy()  # (3, N)
        self.corners: Floats = corners.take(order, axis=1).transpose(0, 2, 1).copy()  # (corner, axis, N)
        self.radii: Floats = np.sqrt(((self.corners - self.centres) ** 2).sum(axis=1).max(axis=0))
        self._widest = float(self.radii.max(initial=0.0))
        self._xs: list[float] = self.centres[0].tolist()
        self._limits: Floats = limits_of(bounds.take(self.numbers, axis=0)).copy()

    @staticmethod
    def of(mesh: MeshPieces, size: float) -> "FineTriangles":
        known: FineTriangles | None = mesh.cache
        if known is None or known.size != size:
            mesh.cache = known = FineTriangles(mesh, size)
        return known

    def other_pieces(self, box: Bounds) -> list[Piece]:
        numbers = self.mesh.tree.query(box) if len(self._others) else self._others
        return [self.mesh[number] for number in numbers[~self._is_fine[numbers]].tolist()]

    def rows_in(self, box: Bounds) -> Ints:
        """The triangles whose bounds touch a box."""
        x0, y0, z0, x1, y1, z1 = box
        first, end = bisect_left(self._xs, x0 - self._widest), bisect_right(self._xs, x1 + self._widest)
        touch = np.logical_and.reduce(self._limits[:, first:end] <= np.array((x1, y1, z1, -x0, -y0, -z0))[:, None])
        return np.nonzero(touch)[0] + first


class DensePatch:
    """The queries of one capsule against them."""

    def __init__(self, fine: FineTriangles, size: tuple[float, float]) -> None:
        self._fine, self._mesh, self._size = fine, fine.mesh, size
        self._anchor: tuple[Vec, float] = (ZERO, -math.inf)  # the foot and the gap for which triangles were picked
        self._numbers, self._centres, self._corners = fine.numbers, fine.centres, fine.corners
        self._last: tuple[Vec, float, list[Contact]] = (ZERO, -math.inf, [])

    def pieces(self, x0: float, y0: float, z0: float, x1: float, y1: float, z1: float) -> list[Piece]:
        rows = self._fine.rows_in((x0, y0, z0, x1, y1, z1))
        return [self._mesh[number] for number in self._fine.numbers[rows].tolist()]

    def along(self, origin: Vec, direction: Vec, length: float) -> list[Piece]:
        """Pieces that include all that a ray can meet."""
        fine, box = self._fine, bounds_of((origin, advance(origin, direction, length)))
        if not touching(box, self._mesh.bounds):
            return []
        rows = fine.rows_in(box)
        if len(rows) > 8:
            spokes = fine.centres.take(rows, axis=1) - np.array(origin)[:, None]
            rows = rows[
                (spokes * spokes).sum(axis=0) - np.dot(direction, spokes) ** 2 <= fine.radii[rows] ** 2 + CLOSED
            ]
        return [self._mesh[number] for number in fine.numbers[rows].tolist()]

    def contacts(self, foot: Vec, within: float) -> list[Contact]:
        """The nearest contact, then the nearest of what is not hidden behind that, and so on."""
        if self._last[0] != foot or self._last[1] < within:
            reach = max(within, _TOUCHING)
            self._last = foot, reach, self._find_contacts(foot, reach) if self._pick(foot, reach) else []
        return [contact for contact in self._last[2] if contact.gap <= within]

    def _find_contacts(self, foot: Vec, within: float) -> list[Contact]:
        gaps, _ = self._least_gaps(foot)
        rows = (gaps <= within).nonzero()[0]
        rows, found = rows[gaps[rows].argsort(kind="stable")], []
        while len(rows):
            best, row = self._nearest(foot, within, rows, gaps)
            if best is None:
                break
            found.append(best)
            rows = rows[(self._heights(best, rows) > _HIDDEN) & (rows != row)]
        return found

    def _nearest(self, foot: Vec, limit: float, rows: Ints, gaps: Floats) -> tuple[Contact | None, int]:
        """Of these triangles, which are in order of their lower bounds."""
        best, chosen = None, -1
        while len(rows) and gaps[rows[0]] <= limit:
            row, rows = int(rows[0]), rows[1:]
            if contact := Obstacle.of(self._mesh[int(self._numbers[row])], self._size).contact(foot, limit):
                best, chosen, limit = contact, row, contact.gap
                # A triangle that is wholly behind this contact cannot be nearer.
                rows = rows[: gaps[rows].searchsorted(limit, "right")]
                rows = rows[self._heights(contact, rows) > CLOSED] if len(rows) else rows
        return best, chosen

    def _heights(self, contact: Contact, rows: Ints) -> Floats:
        """How far each triangle stands proud of a contact's surface."""
        heights: Floats = np.maximum.reduce(np.array(contact.normal) @ self._corners.take(rows, axis=2))
        return heights - dot(contact.normal, contact.point)

    def cast(self, foot: Vec, direction: Vec, length: float) -> float | None:
        if not self._pick(foot, length, direction):
            return None
        gaps, away = self._least_gaps(foot)
        # All of a triangle is behind the plane that gave its bound, so it cannot be met sooner than that plane.
        soonest, first = np.maximum(gaps, 0.0) / np.maximum(-np.dot(direction, away), 1e-30), None
        rows = (soonest <= length).nonzero()[0]
        rows = rows[soonest[rows].argsort(kind="stable")]
        for number, least in zip(self._numbers[rows].tolist(), soonest[rows].tolist()):
            if least > length:
                break
            travelled = Obstacle.of(self._mesh[number], self._size).cast(foot, direction, length)
            if travelled is not None:
                first = length = travelled
                if not travelled:
                    break
        return first

    def _pick(self, foot: Vec, within: float, direction: Vec | None = None) -> bool:
        """Make sure that the working arrays hold every triangle this near, or this far along.

        False if there is none.
        """
        fine, (radius, height) = self._fine, self._size
        if math.dist(foot, self._anchor[0]) + within > self._anchor[1]:
            long = direction is not None and within > 2 * _SLACK
            reach = CLOSED if long else max(within, _SLACK) + _SLACK
            ends = (foot, advance(foot, direction, within)) if direction and long else (foot,)
            box = grown(
                bounds_of(raised(end, up) for end in ends for up in (radius, height - radius)), radius + reach
            )
            rows = fine.rows_in(box) if touching(box, self._mesh.bounds) else fine.numbers[:0]
            if len(rows) and not long:
                rows = rows[
                    self._spokes(foot, fine.centres.take(rows, axis=1))[1] - fine.radii[rows] <= radius + reach
                ]
            self._anchor, self._numbers = (foot, -math.inf if long else reach), fine.numbers[rows]
            if len(rows):
                self._centres, self._corners = fine.centres.take(rows, axis=1), fine.corners.take(rows, axis=2)
        return len(self._numbers) > 0

    def _spokes(self, foot: Vec, centres: Floats) -> tuple[Floats, Floats]:
        """From points (3, N) to the nearest points of the capsule's axis, and the lengths (N,) of those."""
        (x, y, z), (radius, height) = foot, self._size
        away = np.array(((x,), (y + height / 2,), (z,))) - centres
        away[1] -= np.minimum(np.maximum(away[1], radius - height / 2), height / 2 - radius)
        return away, np.sqrt(np.einsum("ij,ij->j", away, away))

    def _least_gaps(self, foot: Vec) -> tuple[Floats, Floats]:
        """A lower bound (K,) on the gap to each picked triangle, and the direction (3, K) of that gap."""
        away, distance = self._spokes(foot, self._centres)
        away /= np.maximum(distance, 1e-30)
        reach = np.einsum("cij,ij->cj", self._corners - self._centres, away).max(axis=0)
        return distance - reach - (self._size[0] + CLOSED), away
