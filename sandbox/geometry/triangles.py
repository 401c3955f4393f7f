"""Turn a polygon soup into clean triangles, and find how they are connected.

Side k of triangle t has the number 3 * t + k, and runs from its corner k to the next.
"""

from dataclasses import dataclass

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, Mask, crosses, dots, next_in_ring, row_ids, starts_of
from sandbox.geometry.polygons import area_vector, triangulate
from sandbox.geometry.vec import unit

_LEAST_AREA = 1e-10  # twice the area, in square metres, below which a triangle has no usable normal
_WELD_DECIMALS = 6  # vertices that agree to this many decimals are one


@dataclass(frozen=True, slots=True)
class Components:
    """T triangles in C groups that are connected through shared sides."""

    order: Ints  # (T,) the triangles, group by group
    number: Ints  # (T,) the group of each triangle in that order
    closed: Mask  # (C,) whether each side of the group is run along equally often in both directions


def welded_triangles(points: Floats, corners: Ints, sizes: Ints) -> Ints:
    """Return the distinct triangles (T, 3) of some polygons, with coincident vertices made one.

    Exporters repeat a vertex for each normal or texture coordinate that it has, which hides all joins.
    """
    first_equal, _ = row_ids(np.round(points, _WELD_DECIMALS) + 0.0)
    corners = first_equal[corners]
    differs_from_next = corners != corners[next_in_ring(sizes)]
    sizes = np.add.reduceat(differs_from_next.astype(np.int64), starts_of(sizes))
    triangles = _triangulated(points, corners[differs_from_next], sizes)

    a, b, c = (points[triangles[:, corner]] for corner in range(3))
    area = crosses(b - a, c - a)
    triangles = triangles[dots(area, area) > _LEAST_AREA**2]

    # Each triangle is turned to start at its lowest vertex, so that copies of it are equal.
    turned_corners = (triangles.argmin(axis=1)[:, None] + np.arange(3)) % 3
    triangles = np.take_along_axis(triangles, turned_corners, axis=1)
    _, firsts = row_ids(np.column_stack((triangles[:, 0] * len(points) + triangles[:, 1], triangles[:, 2])))
    return triangles.take(firsts, axis=0)


def _triangulated(points: Floats, corners: Ints, sizes: Ints) -> Ints:
    """Cut polygons into triangles (T, 3). Convex quads are cut in bulk, and other polygons one by one."""
    starts = starts_of(sizes)
    triangle_counts = np.maximum(sizes - 2, 0)
    first_triangle = starts_of(triangle_counts)
    polygon_of_triangle = np.arange(len(sizes)).repeat(triangle_counts)
    cuts = np.tile(np.arange(3), (len(polygon_of_triangle), 1))  # each triangle's corners within its polygon

    quads = np.flatnonzero(sizes == 4)
    convex = _is_convex(points[corners[starts[quads, None] + np.arange(4)]])
    cuts[first_triangle[quads[convex]]] = (3, 0, 1)
    cuts[first_triangle[quads[convex]] + 1] = (1, 2, 3)
    for polygon in np.concatenate((quads[~convex], np.flatnonzero(sizes > 4))).tolist():
        ring = points[corners[starts[polygon] : starts[polygon] + sizes[polygon]]].tolist()
        first = first_triangle[polygon]
        cuts[first : first + triangle_counts[polygon]] = triangulate(ring, unit(area_vector(ring)))
    triangles: Ints = corners[starts[polygon_of_triangle, None] + cuts]
    return triangles


def _is_convex(quads: Floats) -> Mask:
    """Return whether each quad (N, 4, 3) plainly turns the same way at all its corners."""
    normal = crosses(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1])
    turns = []
    for corner in range(4):
        incoming = quads[:, corner - 1] - quads[:, corner - 2]
        outgoing = quads[:, corner] - quads[:, corner - 1]
        turns.append(dots(crosses(incoming, outgoing), normal))
    return np.asarray(np.minimum.reduce(turns) > 1e-6 * dots(normal, normal) + 1e-12)


def side_ends(triangles: Ints) -> tuple[Ints, Ints]:
    """Return the vertex at which each side of the triangles starts, and the one at which it ends."""
    return triangles.ravel(), triangles[:, [1, 2, 0]].ravel()


def twin_sides(start: Ints, end: Ints, vertex_count: int) -> Ints:
    """Return the side that runs the other way along each directed side, or -1.

    Of sides that coincide, only the last has a twin.
    """
    if not len(start):
        return start
    keys = start * vertex_count + end
    reversed_keys = end * vertex_count + start
    order = np.argsort(keys, kind="stable")
    candidate = order[np.searchsorted(keys[order], reversed_keys, side="right") - 1]
    twin = np.where(keys[candidate] == reversed_keys, candidate, -1)
    is_mutual = twin[twin] == np.arange(len(twin))
    return np.where(is_mutual, twin, -1)


def connected_components(triangles: Ints, vertex_count: int) -> Components:
    """Group triangles by flooding across their shared sides."""
    # Sides that join the same two vertices lie on one line. Sorting brings them together.
    start, end = side_ends(triangles)
    keys = np.minimum(start, end) * vertex_count + np.maximum(start, end)
    sorted_sides = np.argsort(keys, kind="stable")
    starts_line = np.diff(keys[sorted_sides], prepend=-1) != 0
    line = starts_line.cumsum() - 1  # of each sorted side
    line_start = np.flatnonzero(starts_line)
    line_size = np.diff(line_start, append=len(keys))

    # Across each side is the other triangle on its line. A line with more than two is a crowd, named -1 - line.
    partner = sorted_sides[(2 * line_start + line_size - 1)[line] - np.arange(len(keys))]
    across = np.empty(len(keys), np.int64)
    across[sorted_sides] = np.where(line_size[line] > 2, -1 - line, partner // 3)
    crowds = {}
    for crowded in np.flatnonzero(line_size > 2).tolist():
        first = line_start[crowded]
        crowds[-1 - crowded] = (sorted_sides[first : first + line_size[crowded]] // 3).tolist()
    order, sizes = _flood(across.reshape(-1, 3), crowds)

    number = np.arange(len(sizes)).repeat(sizes)
    component_of_triangle = np.empty(len(order), np.int64)
    component_of_triangle[order] = number
    is_open_line = np.bincount(line, np.sign(end - start)[sorted_sides]) != 0
    open_triangles = sorted_sides[line_start[is_open_line]] // 3
    closed = np.ones(len(sizes), bool)
    closed[component_of_triangle[open_triangles]] = False
    return Components(np.array(order, np.int64), number, closed)


def _flood(across: Ints, crowds: dict[int, list[int]]) -> tuple[list[int], list[int]]:
    """Return the triangles in the order in which a flood fill reaches them, and the size of each group."""
    first, second, third = across.T.tolist()
    seen = bytearray(len(across))
    order: list[int] = []
    sizes = []
    seed = seen.find(0)
    while seed >= 0:
        seen[seed] = 1
        group = [seed]
        for triangle in group:  # The group grows as it is read.
            for neighbour in (first[triangle], second[triangle], third[triangle]):
                if neighbour < 0:
                    for member in crowds.pop(neighbour, ()):
                        if not seen[member]:
                            seen[member] = 1
                            group.append(member)
                elif not seen[neighbour]:
                    seen[neighbour] = 1
                    group.append(neighbour)
        order += group
        sizes.append(len(group))
        seed = seen.find(0, seed)
    return order, sizes
