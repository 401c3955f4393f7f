"""Turn any polygon soup into convex parts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from sandbox.geometry.arrays import Floats, dots
from sandbox.geometry.hull import convex_hull
from sandbox.geometry.polygons import Face, area_vector, sides, triangulate, without_straight_corners
from sandbox.geometry.polyhedron import COPLANAR, DegenerateError, Polyhedron, polygon
from sandbox.geometry.vec import Vec, cross, dot, norm, sub, unit

_LEAST_AREA = 1e-10  # twice the area, in square metres, below which a triangle has no usable normal
_MOST_HULL_FACES = 200  # a convex shell with more is cheaper to query as separate polygons


def decompose(vertices: Sequence[Vec], faces: Iterable[Face]) -> tuple[list[Polyhedron], list[Floats]]:
    """The convex parts of a mesh, and the triangles (T, 3, 3) of each concave shell that is solid inside.

    A closed convex shell becomes one solid. Everything else becomes flat polygons.
    """
    parts: list[Polyhedron] = []
    shells = []
    for triangles in _components(_welded_triangles(vertices, faces)):
        polygons = _merge_coplanar(vertices, triangles)
        flats = [polygon([vertices[index] for index in face]) for face in polygons]
        corners = np.array([[vertices[index] for index in triangle] for triangle in triangles])
        if _closed(triangles) and _volume(corners) > COPLANAR**2:
            solid = _as_convex(flats)
            if solid:
                parts.append(solid)
                continue
            shells.append(corners)
        parts += flats
    return parts, shells


def encloses(shell: Floats, point: Vec) -> bool:
    """Whether a point is inside a closed shell (T, 3, 3), by the solid angle that the shell fills."""
    spokes = shell - point
    a, b, c = spokes[:, 0], spokes[:, 1], spokes[:, 2]
    la, lb, lc = np.sqrt(dots(spokes, spokes)).T
    below = la * lb * lc + dots(a, b) * lc + dots(b, c) * la + dots(c, a) * lb
    return bool(np.arctan2(dots(a, np.cross(b, c)), below).sum() > np.pi)


def _welded_triangles(vertices: Sequence[Vec], faces: Iterable[Face]) -> list[Face]:
    """Exporters repeat a vertex for each normal or texture coordinate that it has, which hides all joins."""
    first: dict[Vec, int] = {}
    same = [first.setdefault((round(x, 6), round(y, 6), round(z, 6)), i) for i, (x, y, z) in enumerate(vertices)]
    triangles: dict[Face, None] = {}
    for face in faces:
        ring = [same[a] for a, b in sides(face) if same[a] != same[b]]
        if len(ring) < 3:
            continue
        corners = [vertices[index] for index in ring]
        for cut in triangulate(corners, unit(area_vector(corners))) if len(ring) > 3 else [(0, 1, 2)]:
            if norm(area_vector([corners[at] for at in cut])) > _LEAST_AREA:
                a, b, c = (ring[at] for at in cut)
                triangles[min((a, b, c), (b, c, a), (c, a, b))] = None
    return list(triangles)


def _components(triangles: list[Face]) -> list[list[Face]]:
    """Groups of triangles joined by their sides."""
    by_side = defaultdict(list)
    for triangle in triangles:
        for side in sides(triangle):
            by_side[frozenset(side)].append(triangle)
    seen: set[Face] = set()
    groups = []
    for seed in triangles:
        if seed in seen:
            continue
        seen.add(seed)
        group = [seed]
        for triangle in group:
            for side in sides(triangle):
                fresh = [other for other in by_side.pop(frozenset(side), ()) if other not in seen]
                seen.update(fresh)
                group += fresh
        groups.append(group)
    return groups


def _closed(triangles: list[Face]) -> bool:
    uses = Counter(side for triangle in triangles for side in sides(triangle))
    return all(uses[b, a] == count for (a, b), count in uses.items())


def _volume(corners: Floats) -> float:
    spokes = corners - corners[0, 0]
    return float(dots(spokes[:, 0], np.cross(spokes[:, 1], spokes[:, 2])).sum()) / 6


def _as_convex(flats: list[Polyhedron]) -> Polyhedron | None:
    if len(flats) > _MOST_HULL_FACES:
        return None
    points = [vertex for flat in flats for vertex in flat.vertices]
    planes = np.array([flat.planes[0] for flat in flats]).reshape(-1, 4)
    if not points or (dots(np.array(points)[:, None], planes) - planes[:, 3]).max() > COPLANAR:
        return None
    try:
        return convex_hull(points)
    except DegenerateError:
        return None


def _merge_coplanar(vertices: Sequence[Vec], triangles: list[Face]) -> list[Face]:
    """Join neighbours across their longest sides first, for as long as the result is flat and convex."""
    faces = dict(enumerate(triangles))
    owner = {side: number for number, face in faces.items() for side in sides(face)}
    inner = [side for side in owner if side[0] < side[1] and side[::-1] in owner]
    inner.sort(key=lambda side: -norm(sub(vertices[side[0]], vertices[side[1]])))
    # A join that would leave a notch can become possible once the notch's own neighbours have joined.
    for a, b in inner * 2:
        mine, theirs = owner.get((a, b)), owner.get((b, a))
        if mine is None or theirs is None or mine == theirs:
            continue
        joined = _joined(vertices, faces[mine], faces[theirs])
        if joined:
            for side in sides(faces[mine]) + sides(faces.pop(theirs)):
                owner.pop(side, None)
            faces[mine] = joined
            owner.update(dict.fromkeys(sides(joined), mine))
    tidy = (without_straight_corners(face, vertices, COPLANAR) for face in faces.values())
    return [face for face in tidy if len(face) > 2]


def _joined(vertices: Sequence[Vec], first: Face, second: Face) -> Face | None:
    areas = [area_vector([vertices[index] for index in face]) for face in (first, second)]
    normal = unit(max(areas, key=norm))
    heights = [dot(normal, vertices[index]) for index in first + second]
    if dot(*areas) <= 0 or max(heights) - min(heights) > COPLANAR:
        return None
    both = set(sides(first) + sides(second))
    rim = [(a, b) for a, b in both if (b, a) not in both]
    after = dict(rim)
    if len(after) != len(rim) or len(rim) < 3:
        return None
    ring = [min(after)]
    while len(ring) < len(rim):
        ring.append(after[ring[-1]])
    if len(set(ring)) != len(ring):
        return None
    for at, index in enumerate(ring):
        a, b, c = vertices[ring[at - 2]], vertices[ring[at - 1]], vertices[index]
        if dot(cross(sub(b, a), sub(c, b)), normal) < -1e-9 * norm(sub(c, a)):
            return None
    return tuple(ring)
