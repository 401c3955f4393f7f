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
    """Return the convex hull of points, or raise DegenerateError if they are flat."""
    points = list(dict.fromkeys(points))
    if len(points) < 4:
        raise DegenerateError("it needs at least four different points")
    triangles = _hull_triangles([(round(x * _GRID), round(y * _GRID), round(z * _GRID)) for x, y, z in points])
    faces, planes = _merged_faces(points, triangles)
    if len(faces) < 4:
        raise DegenerateError("its points lie in one plane")
    used = sorted({index for face in faces for index in face})
    new_index = {index: position for position, index in enumerate(used)}
    return Polyhedron(
        vertices=tuple(points[index] for index in used),
        faces=tuple(tuple(new_index[index] for index in face) for face in faces),
        planes=tuple(planes),
    )


def _merged_faces(points: Sequence[Vec], triangles: dict[_Triangle, Vec]) -> tuple[list[Face], list[Plane]]:
    """Return one face, with its plane, for each set of the hull's triangles that share a plane."""
    used = sorted({index for triangle in triangles for index in triangle})
    faces: list[Face] = []
    planes: list[Plane] = []
    planes_through: dict[int, set[int]] = {index: set() for index in used}
    # Large triangles have the truest normals, so the faces are grown from them.
    largest_first = sorted(triangles, key=lambda triangle: -norm(triangles[triangle]))
    for number, (a, b, c) in enumerate(largest_first):
        if planes_through[a] & planes_through[b] & planes_through[c]:
            continue
        normal = unit(triangles[a, b, c])
        nx, ny, nz = normal
        least = dot(normal, points[a]) - COPLANAR
        members = [i for i in used if nx * points[i][0] + ny * points[i][1] + nz * points[i][2] >= least]
        for index in members:
            planes_through[index].add(number)
        ring = outline(flatten([points[index] for index in members], normal))
        face = without_straight_corners(tuple(members[position] for position in ring), points, COPLANAR)
        if len(face) > 2:
            normal = unit(area_vector([points[index] for index in face]))
            faces.append(face)
            planes.append((*normal, max(dot(normal, points[index]) for index in members)))
    return faces, planes


def _area_of(points: Sequence[Vec], triangle: _Triangle) -> Vec:
    a, b, c = triangle
    return cross(sub(points[b], points[a]), sub(points[c], points[a]))


def _first_tetrahedron(points: Sequence[Vec]) -> list[_Triangle]:
    """Return the outward triangles of a large tetrahedron that has the first point as a corner."""
    indices = range(len(points))
    b = max(indices, key=lambda index: norm(sub(points[index], points[0])))
    c = max(indices, key=lambda index: norm(_area_of(points, (0, b, index))))
    base = _area_of(points, (0, b, c))
    d = max(indices, key=lambda index: abs(dot(base, sub(points[index], points[0]))))
    volume = dot(base, sub(points[d], points[0]))
    if not volume:
        raise DegenerateError("its points lie in one plane")
    if volume > 0:
        b, c = c, b
    return [(0, b, c), (0, d, b), (b, d, c), (c, d, 0)]


def _hull_triangles(points: Sequence[Vec]) -> dict[_Triangle, Vec]:
    """Return the hull's outward triangles with their area vectors. The points hold Python integers."""
    hull: dict[_Triangle, Plane] = {}  # The normals are area vectors, so that they stay exact.

    def add_triangle(triangle: _Triangle) -> None:
        normal = _area_of(points, triangle)
        hull[triangle] = (*normal, dot(normal, points[triangle[0]]))

    for triangle in _first_tetrahedron(points):
        add_triangle(triangle)
    # Each point replaces the triangles that it can see with a fan from itself to their rim.
    for index, (x, y, z) in enumerate(points):
        visible = [triangle for triangle, (nx, ny, nz, offset) in hull.items() if nx * x + ny * y + nz * z > offset]
        visible_sides = {side: None for a, b, c in visible for side in ((a, b), (b, c), (c, a))}
        for triangle in visible:
            del hull[triangle]
        for start, end in visible_sides:
            if (end, start) not in visible_sides:
                add_triangle((start, end, index))
    return {triangle: (nx, ny, nz) for triangle, (nx, ny, nz, _) in hull.items()}
