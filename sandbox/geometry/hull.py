"""The convex hull of points.

The hull is first found as triangles in exact integer arithmetic, so no input can confuse it. Triangles that
share a plane are then replaced by one face.
"""

from collections.abc import Sequence

from sandbox.geometry.polygons import Face, area_vector, flatten, outline, without_straight_corners
from sandbox.geometry.polyhedron import COPLANAR, DegenerateError, Polyhedron
from sandbox.geometry.vec import Plane, Vec, cross, dot, norm, sub, unit

_GRID = 2.0**36  # steps in a metre

_Triangle = tuple[int, int, int]


def convex_hull(points: Sequence[Vec]) -> Polyhedron:
    """Raises DegenerateError if the points are flat."""
    points = list(dict.fromkeys(points))
    if len(points) < 4:
        raise DegenerateError("it needs at least four different points")
    triangles = _triangles([(round(x * _GRID), round(y * _GRID), round(z * _GRID)) for x, y, z in points])
    used = sorted({index for triangle in triangles for index in triangle})
    faces: list[Face] = []
    planes: list[Plane] = []
    lies_on: dict[int, set[int]] = {index: set() for index in used}
    # Large triangles have the truest normals, so they found the faces.
    for number, (a, b, c) in enumerate(sorted(triangles, key=lambda each: -norm(triangles[each]))):
        if lies_on[a] & lies_on[b] & lies_on[c]:
            continue
        nx, ny, nz = normal = unit(triangles[a, b, c])
        least = dot(normal, points[a]) - COPLANAR
        members = [i for i in used if nx * points[i][0] + ny * points[i][1] + nz * points[i][2] >= least]
        for index in members:
            lies_on[index].add(number)
        ring = outline(flatten([points[index] for index in members], normal))
        face = without_straight_corners(tuple(members[at] for at in ring), points, COPLANAR)
        if len(face) > 2:
            normal = unit(area_vector([points[index] for index in face]))
            faces.append(face)
            planes.append((*normal, max(dot(normal, points[index]) for index in members)))
    if len(faces) < 4:
        raise DegenerateError("its points lie in one plane")
    numbers = {index: at for at, index in enumerate(sorted({index for face in faces for index in face}))}
    return Polyhedron(
        tuple(points[index] for index in numbers),
        tuple(tuple(numbers[index] for index in face) for face in faces),
        tuple(planes),
    )


def _triangles(points: Sequence[Vec]) -> dict[_Triangle, Vec]:
    """Outward triangles and their area vectors. The points hold Python integers."""

    def facing(a: int, b: int, c: int) -> Vec:
        return cross(sub(points[b], points[a]), sub(points[c], points[a]))

    indices = range(len(points))
    b = max(indices, key=lambda i: norm(sub(points[i], points[0])))
    c = max(indices, key=lambda i: norm(facing(0, b, i)))
    base = facing(0, b, c)
    d = max(indices, key=lambda i: abs(dot(base, sub(points[i], points[0]))))
    volume = dot(base, sub(points[d], points[0]))
    if not volume:
        raise DegenerateError("its points lie in one plane")
    if volume > 0:
        b, c = c, b
    hull: dict[_Triangle, tuple[Vec, float]] = {}

    def put(triangle: _Triangle) -> None:
        normal = facing(*triangle)
        hull[triangle] = normal, dot(normal, points[triangle[0]])

    for first in ((0, b, c), (0, d, b), (b, d, c), (c, d, 0)):
        put(first)
    for index, (x, y, z) in enumerate(points):
        seen = [each for each, (n, offset) in hull.items() if n[0] * x + n[1] * y + n[2] * z > offset]
        rims = {side: None for i, j, k in seen for side in ((i, j), (j, k), (k, i))}
        for triangle in seen:
            del hull[triangle]
        for i, j in rims:
            if (j, i) not in rims:
                put((i, j, index))
    return {triangle: normal for triangle, (normal, _) in hull.items()}
