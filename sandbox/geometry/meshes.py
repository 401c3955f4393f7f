"""Turn any polygon soup into convex parts, keeping it as arrays."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, Mask, crosses, dots, next_in_ring, row_ids, spread, starts_of
from sandbox.geometry.boxtree import morton_order
from sandbox.geometry.coplanar import merge_coplanar
from sandbox.geometry.hull import convex_hull
from sandbox.geometry.polygons import area_vector, triangulate
from sandbox.geometry.polyhedron import COPLANAR, DegenerateError, Polyhedron, polygon
from sandbox.geometry.shell import Shell
from sandbox.geometry.table import PartTable
from sandbox.geometry.vec import bounds_of, unit

_LEAST_AREA = 1e-10  # twice the area, in square metres, below which a triangle has no usable normal
_MOST_HULL_FACES = 200  # a convex shell with more is cheaper to query as separate polygons


class MeshParts(Sequence[Polyhedron]):
    """The convex parts of a mesh. A closed convex shell is one solid, and everything else is flat polygons.

    A polygon becomes a Polyhedron only when it is asked for.
    """

    def __init__(self, points: Floats, corners: Ints, sizes: Ints) -> None:
        self._points = points
        self._solids: dict[int, Polyhedron] = {}
        self.shell: Shell | None = None  # the closed surfaces that are too concave to be solids
        triangles = _welded_triangles(points, corners, sizes)
        order, component, closed = _components(triangles, len(points))
        triangles = triangles[order]
        twin = _twins(triangles.ravel(), triangles[:, [1, 2, 0]].ravel(), len(points))
        self._ring, self._sizes, source = _polygons(points, triangles, twin)
        self._starts = starts_of(self._sizes)
        self._find_solids(triangles, component, closed, component[source])

    def __len__(self) -> int:
        return len(self._sizes)

    def __getitem__(self, number: Any) -> Any:
        if number in self._solids:
            return self._solids[number]
        start = self._starts[number]
        return polygon(list(map(tuple, self._points[self._ring[start : start + self._sizes[number]]].tolist())))

    @cached_property
    def table(self) -> PartTable:
        flat, solids = self._sizes > 0, list(self._solids.values())
        tables = [PartTable.of_polygons(self._points[self._ring], self._sizes[flat])] if flat.any() else []
        if not solids:
            return tables[0]
        tables.append(PartTable.of_solids(solids, [bounds_of(each.vertices) for each in solids]))
        return PartTable.joined(tables).take(np.argsort(np.argsort(~flat, kind="stable")))

    @cached_property
    def first_corners(self) -> Ints:
        """Where each part's corners begin in the table."""
        return starts_of(self.table.corner_count)[starts_of(self.table.plane_count)]

    @property
    def sizes(self) -> Ints:
        """How many corners each polygon has. A solid has 0."""
        return self._sizes

    @cached_property
    def tree_order(self) -> Ints:
        return morton_order(self.table.bounds)

    @cached_property
    def twins(self) -> Ints:
        """For each side in the table, the side of the neighbouring polygon that runs the other way, or -1."""
        table = self.table
        flat = (table.face_count == 1).repeat(table.plane_count).repeat(table.corner_count)
        rows, twin = (
            np.flatnonzero(flat),
            _twins(self._ring, self._ring[next_in_ring(self._sizes)], len(self._points)),
        )
        found = np.full(len(flat), -1)
        found[rows] = np.where(twin >= 0, rows[twin], -1)
        return found

    def _find_solids(self, triangles: Ints, component: Ints, closed: Mask, owner: Ints) -> None:
        shells, solids, keep = [], {}, np.ones(len(owner), bool)
        for number in np.flatnonzero(closed).tolist():
            corners = self._points[triangles[slice(*np.searchsorted(component, (number, number + 1)))]]
            spokes = corners - corners[0, 0]
            if dots(spokes[:, 0], crosses(spokes[:, 1], spokes[:, 2])).sum() / 6 > COPLANAR**2:
                first, end = np.searchsorted(owner, (number, number + 1)).tolist()
                if end - first <= _MOST_HULL_FACES and (solid := _as_convex([self[n] for n in range(first, end)])):
                    solids[first], keep[first + 1 : end] = solid, False
                else:
                    shells.append(corners)
        self.shell = Shell(np.concatenate(shells)) if shells else None
        if solids:
            flat = keep.copy()
            flat[list(solids)] = False
            self._ring, self._sizes = self._ring[flat.repeat(self._sizes)], (self._sizes * flat)[keep]
            self._starts = starts_of(self._sizes)
            self._solids = dict(zip((keep.cumsum() - 1)[list(solids)].tolist(), solids.values()))


def _welded_triangles(points: Floats, corners: Ints, sizes: Ints) -> Ints:
    """Exporters repeat a vertex for each normal or texture coordinate that it has, which hides all joins."""
    corners = row_ids(np.round(points, 6) + 0.0)[0][corners]
    moves = corners != corners[next_in_ring(sizes)]
    corners, sizes = corners[moves], np.add.reduceat(moves.astype(np.int64), starts_of(sizes))
    starts, counts = starts_of(sizes), np.maximum(sizes - 2, 0)
    face, _ = spread(starts, counts)
    cuts, first = np.tile(np.arange(3), (len(face), 1)), starts_of(counts)
    quads = np.flatnonzero(sizes == 4)
    convex = _is_convex(points[corners[starts[quads, None] + np.arange(4)]])
    cuts[first[quads[convex]]], cuts[first[quads[convex]] + 1] = (3, 0, 1), (1, 2, 3)
    for number in np.concatenate((quads[~convex], np.flatnonzero(sizes > 4))).tolist():
        ring = points[corners[starts[number] : starts[number] + sizes[number]]].tolist()
        cuts[first[number] : first[number] + counts[number]] = triangulate(ring, unit(area_vector(ring)))
    triangles = corners[starts[face, None] + cuts]
    a, b, c = (points[triangles[:, k]] for k in range(3))
    area = crosses(b - a, c - a)
    triangles = triangles[dots(area, area) > _LEAST_AREA**2]
    triangles = np.take_along_axis(triangles, (triangles.argmin(axis=1)[:, None] + np.arange(3)) % 3, axis=1)
    result: Ints = triangles[
        row_ids(np.column_stack((triangles[:, 0] * len(points) + triangles[:, 1], triangles[:, 2])))[1]
    ]
    return result


def _is_convex(quads: Floats) -> Mask:
    """Whether each quad (N, 4, 3) plainly turns the same way at all its corners."""
    normal = crosses(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1])
    turns = [
        dots(crosses(quads[:, k - 1] - quads[:, k - 2], quads[:, k] - quads[:, k - 1]), normal) for k in range(4)
    ]
    return np.asarray(np.minimum.reduce(turns) > 1e-6 * dots(normal, normal) + 1e-12)


def _twins(start: Ints, end: Ints, count: int) -> Ints:
    """For each directed side, the one that runs the other way, or -1.

    Of sides that coincide, only the last has one.
    """
    if not len(start):
        return start
    keys, wanted = start * count + end, end * count + start
    order = np.argsort(keys, kind="stable")
    found = order[np.searchsorted(keys[order], wanted, side="right") - 1]
    twin = np.where(keys[found] == wanted, found, -1)
    return np.where(twin[twin] == np.arange(len(twin)), twin, -1)


def _components(triangles: Ints, count: int) -> tuple[Ints, Ints, Mask]:
    """Flood across shared sides. Returns the order of the fill, the triangles' groups, and which are closed."""
    start, end = triangles.ravel(), triangles[:, [1, 2, 0]].ravel()
    keys = np.minimum(start, end) * count + np.maximum(start, end)
    by_key = np.argsort(keys, kind="stable")
    fresh = np.diff(keys[by_key], prepend=-1) != 0
    line, first = fresh.cumsum() - 1, np.flatnonzero(fresh)
    sharing = np.diff(first, append=len(keys))
    across = np.empty(len(keys), np.int64)  # the other triangle on each side; on a crowded one, -1 less its line
    across[by_key] = np.where(
        sharing[line] > 2, -1 - line, by_key[(2 * first + sharing - 1)[line] - np.arange(len(keys))] // 3
    )
    crowds = {
        -1 - n: (by_key[first[n] : first[n] + sharing[n]] // 3).tolist()
        for n in np.flatnonzero(sharing > 2).tolist()
    }
    order, sizes = _flood(across.reshape(-1, 3), crowds)
    component, of_triangle = np.arange(len(sizes)).repeat(sizes), np.empty(len(order), np.int64)
    of_triangle[order] = component
    closed = np.ones(len(sizes), bool)
    closed[of_triangle[by_key[first[np.bincount(line, np.sign(end - start)[by_key]) != 0]] // 3]] = False
    return np.array(order, np.int64), component, closed


def _flood(across: Ints, crowds: dict[int, list[int]]) -> tuple[list[int], list[int]]:
    seen, order, sizes = bytearray(len(across)), list[int](), []
    first, second, third = across.T.tolist()
    seed = seen.find(0)
    while seed >= 0:
        seen[seed], group = 1, [seed]
        for triangle in group:
            for other in (first[triangle], second[triangle], third[triangle]):
                if other < 0:
                    for each in crowds.pop(other, ()):
                        group += [each] * (not seen[each])
                        seen[each] = 1
                elif not seen[other]:
                    seen[other] = 1
                    group.append(other)
        order += group
        sizes.append(len(group))
        seed = seen.find(0, seed)
    return order, sizes


def _polygons(points: Floats, triangles: Ints, twin: Ints) -> tuple[Ints, Ints, Ints]:
    """All their corners, the size of each, and the triangle that each grew from."""
    a, b, c = (points[triangles[:, k]] for k in range(3))
    area, longest = crosses(b - a, c - a), np.maximum.reduce([dots(each, each) for each in (b - a, c - b, a - c)])
    sizes = np.where(dots(area, area) > COPLANAR**2 * longest, 3, 0)
    merged, absorbed = merge_coplanar(points, triangles, twin)
    sizes[absorbed] = sizes[list(merged)] = 0
    plain = np.flatnonzero(sizes)
    merged = {number: face for number, face in merged.items() if len(face) > 2}
    numbers = np.array(list(merged), np.int64)
    sizes[numbers] = [len(face) for face in merged.values()]
    ring, starts = np.empty(sizes.sum(), np.int64), starts_of(sizes)
    ring[starts[plain, None] + np.arange(3)] = triangles[plain]
    ring[spread(starts[numbers], sizes[numbers])[1]] = [corner for face in merged.values() for corner in face]
    return ring, sizes[sizes > 0], np.flatnonzero(sizes)


def _as_convex(flats: list[Polyhedron]) -> Polyhedron | None:
    points = [vertex for flat in flats for vertex in flat.vertices]
    planes = np.array([flat.planes[0] for flat in flats]).reshape(-1, 4)
    if not points or (dots(np.array(points)[:, None], planes) - planes[:, 3]).max() > COPLANAR:
        return None
    try:
        return convex_hull(points)
    except DegenerateError:
        return None
