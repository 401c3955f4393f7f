"""Turn any polygon soup into convex parts, keeping it as arrays."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, Mask, crosses, dots, next_in_ring, spread, starts_of
from sandbox.geometry.boxtree import morton_order
from sandbox.geometry.coplanar import merge_coplanar
from sandbox.geometry.hull import convex_hull
from sandbox.geometry.polyhedron import COPLANAR, DegenerateError, Polyhedron, polygon
from sandbox.geometry.shell import Shell
from sandbox.geometry.table import PartTable
from sandbox.geometry.triangles import Components, connected_components, side_ends, twin_sides, welded_triangles
from sandbox.geometry.vec import bounds_of

_MOST_HULL_FACES = 200  # a convex shell with more is cheaper to query as separate polygons


class MeshParts(Sequence[Polyhedron]):
    """The convex parts of a mesh. A closed convex shell is one solid, and everything else is flat polygons.

    A polygon becomes a Polyhedron only when it is asked for.
    """

    def __init__(self, points: Floats, corners: Ints, sizes: Ints) -> None:
        self._points = points
        self._solids: dict[int, Polyhedron] = {}
        self.shell: Shell | None = None  # the closed surfaces that are too concave to be solids
        triangles = welded_triangles(points, corners, sizes)
        components = connected_components(triangles, len(points))
        triangles = triangles[components.order]
        # `_corners` lists the vertices of all the polygons, one polygon after another.
        self._corners, self._sizes, first_triangles = _polygons(points, triangles)
        self._starts = starts_of(self._sizes)
        self._find_solids(triangles, components, components.number[first_triangles])

    def __len__(self) -> int:
        return len(self._sizes)

    def __getitem__(self, number: Any) -> Any:
        if number in self._solids:
            return self._solids[number]
        start = self._starts[number]
        corners = self._points[self._corners[start : start + self._sizes[number]]]
        return polygon(list(map(tuple, corners.tolist())))

    @cached_property
    def table(self) -> PartTable:
        """All the parts as flat arrays."""
        is_polygon = self._sizes > 0
        tables = []
        if is_polygon.any():
            tables.append(PartTable.of_polygons(self._points[self._corners], self._sizes[is_polygon]))
        if not self._solids:
            return tables[0]
        solids = list(self._solids.values())
        tables.append(PartTable.of_solids(solids, [bounds_of(solid.vertices) for solid in solids]))
        # Joined, the tables have the polygons first. Put the parts back in their order.
        polygons_first = np.argsort(~is_polygon, kind="stable")
        return PartTable.joined(tables).take(np.argsort(polygons_first))

    @cached_property
    def first_corners(self) -> Ints:
        """The row of the table at which each part's corners begin."""
        return self.table.first_corners()

    @property
    def sizes(self) -> Ints:
        """The number of corners of each polygon. A solid has 0."""
        return self._sizes

    @cached_property
    def tree_order(self) -> Ints:
        """The order of the parts in a `BoxTree`, which serves wherever the mesh is placed."""
        return morton_order(self.table.bounds)

    @cached_property
    def twins(self) -> Ints:
        """The side of the neighbouring polygon that runs the other way along each side in the table, or -1."""
        table = self.table
        is_of_polygon = (table.face_count == 1).repeat(table.plane_count).repeat(table.corner_count)
        rows = np.flatnonzero(is_of_polygon)
        twin = twin_sides(self._corners, self._corners[next_in_ring(self._sizes)], len(self._points))
        twin_rows = np.full(len(is_of_polygon), -1)
        twin_rows[rows] = np.where(twin >= 0, rows[twin], -1)
        return twin_rows

    def _find_solids(self, triangles: Ints, components: Components, component_of_polygon: Ints) -> None:
        """Make each closed component that faces outward into one solid if it is convex, or else into a shell."""
        shells = []
        solids = {}  # by the first polygon that each replaces
        keep = np.ones(len(component_of_polygon), bool)
        for number in np.flatnonzero(components.closed).tolist():
            first_triangle, end_triangle = np.searchsorted(components.number, (number, number + 1))
            surface = self._points[triangles[first_triangle:end_triangle]]
            if not _encloses_volume(surface):
                continue
            first, end = np.searchsorted(component_of_polygon, (number, number + 1)).tolist()
            solid = None
            if end - first <= _MOST_HULL_FACES:
                solid = _as_convex([self[part] for part in range(first, end)])
            if solid:
                solids[first] = solid
                keep[first + 1 : end] = False
            else:
                shells.append(surface)
        if shells:
            self.shell = Shell(np.concatenate(shells))
        if solids:
            self._replace_polygons(solids, keep)

    def _replace_polygons(self, solids: dict[int, Polyhedron], keep: Mask) -> None:
        """Put solids in the places of some polygons, and drop the polygons that are not to be kept."""
        stays_polygon = keep.copy()
        stays_polygon[list(solids)] = False
        self._corners = self._corners[stays_polygon.repeat(self._sizes)]
        self._sizes = np.where(stays_polygon, self._sizes, 0)[keep]
        self._starts = starts_of(self._sizes)
        new_numbers = keep.cumsum() - 1
        self._solids = {int(new_numbers[number]): solid for number, solid in solids.items()}


def _encloses_volume(surface: Floats) -> bool:
    """Return whether the triangles (T, 3, 3) of a closed surface face outward and have some room inside."""
    spokes = surface - surface[0, 0]
    volume = dots(spokes[:, 0], crosses(spokes[:, 1], spokes[:, 2])).sum() / 6
    return bool(volume > COPLANAR**2)


def _polygons(points: Floats, triangles: Ints) -> tuple[Ints, Ints, Ints]:
    """Merge triangles into polygons, and return all their corners, their sizes, and the triangle each grew from."""
    a, b, c = (points[triangles[:, corner]] for corner in range(3))
    area = crosses(b - a, c - a)
    squared_longest = np.maximum.reduce([dots(side, side) for side in (b - a, c - b, a - c)])
    is_plain = dots(area, area) > COPLANAR**2 * squared_longest  # A sliver is dropped unless it is merged.

    start, end = side_ends(triangles)
    merged, absorbed = merge_coplanar(points, triangles, twin_sides(start, end, len(points)))
    is_plain[absorbed] = False
    is_plain[list(merged)] = False
    plain = np.flatnonzero(is_plain)
    faces = {number: face for number, face in merged.items() if len(face) > 2}
    grown = np.array(list(faces), np.int64)

    sizes = np.where(is_plain, 3, 0)
    sizes[grown] = [len(face) for face in faces.values()]
    starts = starts_of(sizes)
    corners = np.empty(sizes.sum(), np.int64)
    corners[starts[plain, None] + np.arange(3)] = triangles[plain]
    _, grown_corners = spread(starts[grown], sizes[grown])
    corners[grown_corners] = [corner for face in faces.values() for corner in face]
    return corners, sizes[sizes > 0], np.flatnonzero(sizes)


def _as_convex(faces: list[Polyhedron]) -> Polyhedron | None:
    """Return the solid that these polygons enclose, or None if it is not convex."""
    points = [vertex for face in faces for vertex in face.vertices]
    if not points:
        return None
    planes = np.array([face.planes[0] for face in faces])
    heights = dots(np.array(points)[:, None], planes) - planes[:, 3]
    if heights.max() > COPLANAR:
        return None
    try:
        return convex_hull(points)
    except DegenerateError:
        return None
