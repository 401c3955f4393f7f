"""Flat polygons: normals, clipping, convex outlines and triangulation."""

from collections.abc import Sequence

from sandbox.geometry.vec import Plane, Vec, Vec2, cross, dot, sub, tangents

Face = tuple[int, ...]  # indices of corners, anticlockwise from the front


def area_vector(corners: Sequence[Vec]) -> Vec:
    """Return the normal of a polygon, with a length of twice its area."""
    x = y = z = 0.0
    first = corners[0]
    previous = sub(corners[1], first)
    for corner in corners[2:]:
        spoke = sub(corner, first)
        nx, ny, nz = cross(previous, spoke)
        x += nx
        y += ny
        z += nz
        previous = spoke
    return x, y, z


def sides(face: Face) -> list[tuple[int, int]]:
    """Return each side of a face as a pair of corners."""
    return list(zip(face, face[1:] + face[:1]))


def clip(corners: Sequence[Vec], plane: Plane, slack: float = 0.0) -> Sequence[Vec]:
    """Return the part of a convex polygon behind a plane. Corners within `slack` of the plane count as on it."""
    nx, ny, nz, offset = plane
    heights = [nx * x + ny * y + nz * z - offset for x, y, z in corners]
    if not heights or max(heights) <= slack:
        return corners
    kept = []
    a = corners[-1]
    above_a = heights[-1]
    for b, above_b in zip(corners, heights):
        if (above_a > slack and above_b < -slack) or (above_a < -slack and above_b > slack):
            t = above_a / (above_a - above_b)
            kept.append((a[0] + (b[0] - a[0]) * t, a[1] + (b[1] - a[1]) * t, a[2] + (b[2] - a[2]) * t))
        if above_b <= slack:
            kept.append(b)
        a = b
        above_a = above_b
    return kept if len(kept) > 2 else ()


def flatten(corners: Sequence[Vec], normal: Vec) -> list[Vec2]:
    """Return the corners' coordinates in their plane, as seen from the side that the normal points to."""
    u, v = tangents(normal)
    spokes = [sub(corner, corners[0]) for corner in corners]
    return [(dot(spoke, u), dot(spoke, v)) for spoke in spokes]


def _turn(a: Vec2, b: Vec2, c: Vec2) -> float:
    """Return twice the area of a triangle, which is positive if it runs anticlockwise."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def outline(points: Sequence[Vec2]) -> list[int]:
    """Return the indices of the convex outline of points, anticlockwise."""
    order = sorted(range(len(points)), key=points.__getitem__)
    ring: list[int] = []
    for sweep in (order, order[::-1]):
        half: list[int] = []
        for index in sweep:
            while len(half) > 1 and _turn(points[half[-2]], points[half[-1]], points[index]) <= 0:
                half.pop()
            half.append(index)
        ring += half[:-1]
    return ring


def without_straight_corners(face: Face, vertices: Sequence[Vec], slack: float) -> Face:
    """Return a convex face less the corners that lie within `slack` of the line through their neighbours."""
    ring = list(face)
    for index in face:
        if len(ring) < 3:
            break
        position = ring.index(index)
        before = vertices[ring[position - 1]]
        after = vertices[ring[(position + 1) % len(ring)]]
        base = sub(after, before)
        area = cross(base, sub(vertices[index], before))
        if dot(area, area) <= slack * slack * dot(base, base):
            del ring[position]
    return tuple(ring)


def triangulate(corners: Sequence[Vec], normal: Vec) -> list[tuple[int, int, int]]:
    """Cut a polygon, concave or not, into triangles of its own corners by clipping ears."""
    points = flatten(corners, normal)
    ring = list(range(len(points)))
    triangles = []
    position = 0
    misses = 0
    while len(ring) > 3:
        position %= len(ring)
        ear = (ring[position - 1], ring[position], ring[(position + 1) % len(ring)])
        # A polygon that crosses itself may have no ear: after a whole lap, take any corner, so that this ends.
        if misses > len(ring) or _is_ear([points[i] for i in ear], [points[i] for i in ring]):
            triangles.append(ear)
            del ring[position]
            if misses <= len(ring):
                misses = 0
        else:
            position += 1
            misses += 1
    return [*triangles, (ring[0], ring[1], ring[2])]


def _is_ear(ear: list[Vec2], ring: list[Vec2]) -> bool:
    """Return whether three corners turn left and hold no other corner of the ring."""
    a, b, c = ear
    if _turn(a, b, c) <= 0:
        return False
    for point in ring:
        is_inside = _turn(c, a, point) >= -1e-12 and _turn(a, b, point) >= 0 and _turn(b, c, point) >= 0
        if is_inside and point not in ear:
            return False
    return True
