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
_FEW = 8  # triangles that are quicker to try against a ray than to sift first
_TOUCHING = 1e-4  # contacts are found at least this far out, since one place is often asked about twice
_SLACK = 0.12  # metres that a capsule may move before the triangles round it are picked again


class FineTriangles:
    """The small triangles and quads of one placed mesh, in order of the X of their centres."""

    def __init__(self, mesh: MeshPieces, size: float) -> None:
        self.mesh = mesh
        self.size = size
        corner_counts = mesh.parts.sizes
        local_bounds = mesh.parts.table.bounds
        self._is_fine = (
            ((corner_counts == 3) | (corner_counts == 4))
            & (local_bounds[:, 3] - local_bounds[:, 0] < size)
            & (local_bounds[:, 4] - local_bounds[:, 1] < size)
            & (local_bounds[:, 5] - local_bounds[:, 2] < size)
        )
        self._all_are_fine = bool(self._is_fine.all())
        numbers = np.flatnonzero(self._is_fine)
        # A triangle repeats its last corner, so that all have four.
        rows = mesh.parts.first_corners[numbers] + np.minimum(np.arange(4)[:, None], corner_counts[numbers] - 1)
        corners = mesh.table.corners.take(rows, axis=0)
        bounds = mesh.table.bounds.take(numbers, axis=0)
        centres = (bounds[:, :3] + bounds[:, 3:]) / 2
        order = centres[:, 0].argsort(kind="stable")
        self.numbers: Ints = numbers[order]
        self.centres: Floats = centres.take(order, axis=0).T.copy()  # (3, N)
        self.corners: Floats = corners.take(order, axis=1).transpose(0, 2, 1).copy()  # (corner, axis, N)
        self.radii: Floats = np.sqrt(((self.corners - self.centres) ** 2).sum(axis=1).max(axis=0))
        self._widest = float(self.radii.max(initial=0.0))
        self._xs: list[float] = self.centres[0].tolist()
        self._limits: Floats = limits_of(bounds.take(order, axis=0)).copy()

    @staticmethod
    def of(mesh: MeshPieces, size: float) -> "FineTriangles":
        """Return the triangles of a mesh that are smaller than a size, which the mesh then remembers."""
        fine: FineTriangles | None = mesh.cache
        if fine is None or fine.size != size:
            fine = FineTriangles(mesh, size)
            mesh.cache = fine
        return fine

    def other_pieces(self, box: Bounds) -> list[Piece]:
        """Return the mesh's pieces that are not fine and whose bounds touch a box."""
        if self._all_are_fine:
            return []
        numbers = self.mesh.tree.query(box)
        return [self.mesh[number] for number in numbers[~self._is_fine[numbers]].tolist()]

    def rows_in(self, box: Bounds) -> Ints:
        """Return the rows of the triangles whose bounds touch a box."""
        x0, y0, z0, x1, y1, z1 = box
        first = bisect_left(self._xs, x0 - self._widest)
        end = bisect_right(self._xs, x1 + self._widest)
        touch = np.logical_and.reduce(self._limits[:, first:end] <= np.array((x1, y1, z1, -x0, -y0, -z0))[:, None])
        return np.nonzero(touch)[0] + first


class DensePatch:
    """The queries of one capsule against the fine triangles of one mesh."""

    def __init__(self, fine: FineTriangles, size: tuple[float, float]) -> None:
        self._fine = fine
        self._mesh = fine.mesh
        self._size = size
        # The picked triangles include all that are within `_picked_reach` of a capsule at `_picked_at`.
        self._picked_at = ZERO
        self._picked_reach = -math.inf
        self._numbers = fine.numbers
        self._centres = fine.centres
        self._corners = fine.corners
        # These are the contacts that were found last, and the query that found them.
        self._contacts: list[Contact] = []
        self._contacts_at = ZERO
        self._contacts_reach = -math.inf
        # No triangle is nearer than `_clearance` to a capsule at `_clear_at`.
        self._clear_at = ZERO
        self._clearance = -math.inf

    def pieces(self, x0: float, y0: float, z0: float, x1: float, y1: float, z1: float) -> list[Piece]:
        """Return the pieces whose bounds touch a box."""
        rows = self._fine.rows_in((x0, y0, z0, x1, y1, z1))
        return [self._mesh[number] for number in self._fine.numbers[rows].tolist()]

    def along(self, origin: Vec, direction: Vec, length: float) -> list[Piece]:
        """Return pieces that include all that a ray can meet."""
        fine = self._fine
        box = bounds_of((origin, advance(origin, direction, length)))
        if not touching(box, self._mesh.bounds):
            return []
        rows = fine.rows_in(box)
        if len(rows) > _FEW:
            spokes = fine.centres.take(rows, axis=1) - np.array(origin)[:, None]
            squared_distances = (spokes * spokes).sum(axis=0) - np.dot(direction, spokes) ** 2
            rows = rows[squared_distances <= fine.radii[rows] ** 2 + CLOSED]
        return [self._mesh[number] for number in fine.numbers[rows].tolist()]

    def contacts(self, foot: Vec, within: float) -> list[Contact]:
        """Return the nearest contact, then the nearest of what is not hidden behind that, and so on."""
        if self._contacts_at != foot or self._contacts_reach < within:
            reach = max(within, _TOUCHING)
            may_touch = not self._is_clear(foot, reach) and self._pick(foot, reach)
            self._contacts = self._find_contacts(foot, reach) if may_touch else []
            self._contacts_at = foot
            self._contacts_reach = reach
        return [contact for contact in self._contacts if contact.gap <= within]

    def _is_clear(self, foot: Vec, reach: float) -> bool:
        """Return whether an earlier query has shown that no triangle is within reach of the capsule here."""
        return math.dist(foot, self._clear_at) + reach < self._clearance

    def _find_contacts(self, foot: Vec, within: float) -> list[Contact]:
        gaps, _ = self._least_gaps(foot)
        rows = (gaps <= within).nonzero()[0]
        rows = rows[gaps[rows].argsort(kind="stable")]
        contacts = []
        while len(rows):
            best, row = self._nearest(foot, within, rows, gaps)
            if best is None:
                break
            contacts.append(best)
            rows = rows[(self._heights(best, rows) > _HIDDEN) & (rows != row)]
        return contacts

    def _nearest(self, foot: Vec, limit: float, rows: Ints, gaps: Floats) -> tuple[Contact | None, int]:
        """Return the nearest contact and its row, among triangles that are in order of their lower bounds."""
        best = None
        best_row = -1
        while len(rows) and gaps[rows[0]] <= limit:
            row = int(rows[0])
            rows = rows[1:]
            piece = self._mesh[int(self._numbers[row])]
            contact = Obstacle.of(piece, self._size).contact(foot, limit)
            if contact is None:
                continue
            best = contact
            best_row = row
            limit = contact.gap
            rows = rows[: gaps[rows].searchsorted(limit, "right")]
            if len(rows):  # A triangle that is wholly behind this contact cannot be nearer.
                rows = rows[self._heights(contact, rows) > CLOSED]
        return best, best_row

    def _heights(self, contact: Contact, rows: Ints) -> Floats:
        """Return how far each triangle stands proud of a contact's surface."""
        heights: Floats = np.maximum.reduce(np.array(contact.normal) @ self._corners.take(rows, axis=2))
        return heights - dot(contact.normal, contact.point)

    def cast(self, foot: Vec, direction: Vec, length: float) -> float | None:
        """Return how far the capsule goes along a unit direction before it touches, or None."""
        if self._is_clear(foot, length) or not self._pick(foot, length, direction):
            return None
        gaps, away = self._least_gaps(foot)
        # All of a triangle is behind the plane that gave its bound, so it cannot be met sooner than that plane.
        soonest = np.maximum(gaps, 0.0) / np.maximum(-np.dot(direction, away), 1e-30)
        first = None
        rows = (soonest <= length).nonzero()[0]
        rows = rows[soonest[rows].argsort(kind="stable")]
        for number, least in zip(self._numbers[rows].tolist(), soonest[rows].tolist()):
            if least > length:
                break
            travelled = Obstacle.of(self._mesh[number], self._size).cast(foot, direction, length)
            if travelled is not None:
                first = travelled
                length = travelled
                if not travelled:
                    break
        return first

    def _pick(self, foot: Vec, within: float, direction: Vec | None = None) -> bool:
        """Pick every triangle that is this near, or this far along a direction, and return whether there is any."""
        if math.dist(foot, self._picked_at) + within <= self._picked_reach:
            return len(self._numbers) > 0
        fine = self._fine
        radius, _ = self._size
        if direction is not None and within > 2 * _SLACK:
            # A long cast takes only what is along its path, which is of no use to the next query.
            rows = self._rows_round((foot, advance(foot, direction, within)), CLOSED)
            self._picked_reach = -math.inf
        else:
            reach = max(within, _SLACK) + _SLACK
            rows = self._rows_round((foot,), reach)
            if len(rows):
                _, distances = self._spokes(foot, fine.centres.take(rows, axis=1))
                rows = rows[distances - fine.radii[rows] <= radius + reach]
            self._picked_reach = reach
        self._picked_at = foot
        self._numbers = fine.numbers[rows]
        if len(rows):
            self._centres = fine.centres.take(rows, axis=1)
            self._corners = fine.corners.take(rows, axis=2)
        return len(rows) > 0

    def _rows_round(self, feet: tuple[Vec, ...], reach: float) -> Ints:
        """Return the triangles whose bounds are within reach of the box round the capsule at these places."""
        radius, height = self._size
        axis_ends = [raised(foot, rise) for foot in feet for rise in (radius, height - radius)]
        box = grown(bounds_of(axis_ends), radius + reach)
        return self._fine.rows_in(box) if touching(box, self._mesh.bounds) else np.empty(0, np.int64)

    def _spokes(self, foot: Vec, centres: Floats) -> tuple[Floats, Floats]:
        """Return the vectors from points (3, N) to the capsule's axis, and their lengths (N,)."""
        x, y, z = foot
        radius, height = self._size
        away = np.array(((x,), (y + height / 2,), (z,))) - centres
        away[1] -= np.minimum(np.maximum(away[1], radius - height / 2), height / 2 - radius)
        return away, np.sqrt(np.einsum("ij,ij->j", away, away))

    def _least_gaps(self, foot: Vec) -> tuple[Floats, Floats]:
        """Return a lower bound (K,) on the gap to each picked triangle, and that gap's direction (3, K)."""
        away, distance = self._spokes(foot, self._centres)
        away /= np.maximum(distance, 1e-30)
        reach = np.einsum("cij,ij->cj", self._corners - self._centres, away).max(axis=0)
        radius, _ = self._size
        gaps = distance - reach - (radius + CLOSED)
        gap_to_the_rest = self._picked_reach - math.dist(foot, self._picked_at)
        self._clear_at = foot
        self._clearance = min(float(np.minimum.reduce(gaps)), gap_to_the_rest)
        return gaps, away
