"""Join a mesh's triangles into flat convex polygons.

Side k of triangle t is the half-edge 3 * t + k, which runs from its corner k to the next.
"""

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, Mask, crosses, dots, exact_lengths
from sandbox.geometry.polygons import Face, without_straight_corners
from sandbox.geometry.polyhedron import COPLANAR
from sandbox.geometry.vec import Vec, add, cross, dot, norm, sub, unit

_NOTCH = 1e-9  # a corner that turns the wrong way by less than this is straight
_DEAD_FLAT = 1e-13  # a join that bends less than this adds no thickness, however far the polygon grows


def merge_coplanar(points: Floats, triangles: Ints, twin: Ints) -> tuple[dict[int, Face], list[int]]:
    """Join neighbours across their longest sides first, for as long as the result is flat and convex.

    Return each polygon under the triangle that it replaces, and the other triangles that went into polygons.
    """
    sides, dead_flat = _nearly_flat_sides(points, triangles, twin)
    if not len(sides):
        return {}, []

    # Only the triangles that may be joined become Python objects. They and their vertices get local numbers.
    both_sides = np.concatenate((sides, twin[sides]))
    used_triangles, local_triangles = np.unique(both_sides // 3, return_inverse=True)
    local_sides, local_twins = (local_triangles * 3 + both_sides % 3).reshape(2, -1).tolist()
    used_vertices, local_corners = np.unique(triangles[used_triangles], return_inverse=True)
    a, b, c = (points[triangles[used_triangles, corner]] for corner in range(3))
    polygons = _Polygons(
        points=points[used_vertices].tolist(),
        starts=local_corners.ravel().tolist(),
        areas=crosses(b - a, c - a).tolist(),
        twin=dict(zip(local_sides + local_twins, local_twins + local_sides)),
    )
    # There are two passes, since a join that would leave a notch can work once the notch's neighbours have joined.
    for _ in range(2):
        for side, is_dead_flat in zip(local_sides, dead_flat.tolist()):
            polygons.join(side, is_dead_flat)

    vertex_numbers = used_vertices.tolist()
    triangle_numbers = used_triangles.tolist()
    merged = {}
    for face, side in polygons.joined.items():
        ring = polygons.ring(side)
        first = ring.index(min(ring))
        corners = without_straight_corners((*ring[first:], *ring[:first]), polygons.points, COPLANAR)
        merged[triangle_numbers[face]] = tuple(vertex_numbers[corner] for corner in corners)
    absorbed = [triangle_numbers[face] for face, owner in enumerate(polygons.owner) if owner != face]
    return merged, absorbed


def _nearly_flat_sides(points: Floats, triangles: Ints, twin: Ints) -> tuple[Ints, Mask]:
    """Return the sides whose two triangles may lie in one plane, longest first, and which are exactly flat."""
    start = triangles.ravel()
    end = triangles[:, [1, 2, 0]].ravel()
    apex = triangles[:, [2, 0, 1]].ravel()
    sides = np.flatnonzero((start < end) & (twin >= 0))
    origin = points[start[sides]]
    along = points[end[sides]] - origin
    left = points[apex[sides]] - origin
    right = points[apex[twin[sides]]] - origin
    volume = np.abs(dots(crosses(along, left), right))
    size = dots(along, along) + dots(left, left) + dots(right, right)
    flat = np.flatnonzero(volume <= 3 * COPLANAR * size)
    flat = flat[np.argsort(-exact_lengths(*along[flat].T), kind="stable")]
    return sides[flat], volume[flat] <= _DEAD_FLAT * size[flat]


class _Polygons:
    """Polygons as rings of half-edges, so that a join costs only as much as the border that it removes."""

    def __init__(self, points: list[Vec], starts: list[int], areas: list[Vec], twin: dict[int, int]) -> None:
        self.points = points
        self.owner = list(range(len(areas)))  # for each triangle, one that it was joined to, or itself
        self.joined: dict[int, int] = {}  # a side of each polygon that is more than a triangle
        self._start = starts  # the vertex at which each side starts
        self._area = areas  # the area vector of each polygon
        self._twin = twin
        self._next = [side - 2 if side % 3 == 2 else side + 1 for side in range(len(starts))]
        self._previous = [side + 2 if side % 3 == 0 else side - 1 for side in range(len(starts))]
        self._bent: set[int] = set()  # the polygons that are not exactly flat

    def ring(self, first_side: int) -> list[int]:
        """Return the corners of the polygon that has this side."""
        corners = [self._start[first_side]]
        side = self._next[first_side]
        while side != first_side:
            corners.append(self._start[side])
            side = self._next[side]
        return corners

    def _face_of(self, side: int) -> int:
        """Return the triangle that stands for this side's polygon, shortening the path to it on the way."""
        owner = self.owner
        face = side // 3
        while owner[face] != face:
            owner[face] = owner[owner[face]]
            face = owner[face]
        return face

    def join(self, side: int, dead_flat: bool) -> None:
        """Join the two polygons that meet at a side, if the result is flat and convex."""
        twin = self._twin[side]
        face = self._face_of(side)
        other = self._face_of(twin)
        if face == other or dot(self._area[face], self._area[other]) <= 0:
            return
        normal = unit(max(self._area[face], self._area[other], key=norm))
        links = self._links_round_border(side)
        for incoming, outgoing in links:
            if self._is_notch(incoming, outgoing, normal):
                return
        if not dead_flat or face in self._bent or other in self._bent:
            heights = [dot(normal, self.points[corner]) for corner in self.ring(side) + self.ring(twin)]
            if max(heights) - min(heights) > COPLANAR:
                return
            self._bent.add(face)

        for incoming, outgoing in links:
            self._next[incoming] = outgoing
            self._previous[outgoing] = incoming
        self.owner[other] = face
        self._area[face] = add(self._area[face], self._area[other])
        self.joined.pop(other, None)
        surviving_side, _ = links[0]
        self.joined[face] = surviving_side

    def _links_round_border(self, side: int) -> list[tuple[int, int]]:
        """Return the two pairs of sides that would meet if the whole shared border with this side were removed."""
        twin = self._twin
        after = self._next
        before = self._previous
        first = side
        last = side
        while twin.get(before[first]) == after[twin[first]] and before[first] != last:
            first = before[first]
        while twin.get(after[last]) == before[twin[last]] and after[last] != first:
            last = after[last]
        return [(before[first], after[twin[first]]), (before[twin[last]], after[last])]

    def _is_notch(self, incoming: int, outgoing: int, normal: Vec) -> bool:
        """Return whether the corner between two sides would turn the wrong way."""
        a = self.points[self._start[incoming]]
        b = self.points[self._start[outgoing]]
        c = self.points[self._start[self._next[outgoing]]]
        return dot(cross(sub(b, a), sub(c, b)), normal) < -_NOTCH * norm(sub(c, a))
