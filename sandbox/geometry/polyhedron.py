"""Convex polyhedra, and the flat convex polygon as their thinnest case."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from sandbox.geometry.polygons import Face, area_vector, clip, sides, without_straight_corners
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import ZERO, Plane, Vec, corners_of, cross, dot, sub, tangents, unit

# Corners closer than this to a plane or a line lie on it. It forgives coordinates written with six decimals.
COPLANAR = 1e-5
# Half the side of the square that a face is carved from. Anything that still reaches it is unbounded.
_SHEET = 2.0**21

_BOX_FACES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))


class DegenerateError(ValueError):
    """The points or planes enclose no volume."""


@dataclass(frozen=True, slots=True)
class Polyhedron:
    """A convex solid, made of the points behind all of `planes`. The first planes belong to `faces`, in order.

    A flat polygon has one face. Its other planes are its back and one through each side.
    """

    vertices: tuple[Vec, ...]
    faces: tuple[Face, ...]
    planes: tuple[Plane, ...]

    @property
    def flat(self) -> bool:
        """Whether it is a polygon rather than a solid."""
        return len(self.faces) == 1

    def corners(self, face: int) -> list[Vec]:
        """Return the corners of a face, anticlockwise from outside."""
        return [self.vertices[index] for index in self.faces[face]]

    def placed(self, transform: Transform) -> "Polyhedron":
        """Return the same shape in world space."""
        if transform.position == ZERO and transform.rotation == ZERO:
            return self
        if transform.rotation == ZERO:  # Most movers are placed this way, on every tick.
            x, y, z = transform.position
            planes = tuple([(a, b, c, offset + (a * x + b * y + c * z)) for a, b, c, offset in self.planes])
            return Polyhedron(tuple([(a + x, b + y, c + z) for a, b, c in self.vertices]), self.faces, planes)
        normals = [transform.turn(plane[:3]) for plane in self.planes]
        planes = tuple(
            (*normal, plane[3] + dot(normal, transform.position)) for normal, plane in zip(normals, self.planes)
        )
        return Polyhedron(tuple(map(transform.apply, self.vertices)), self.faces, planes)


@lru_cache(maxsize=256)
def box(size: Vec) -> Polyhedron:
    """Return a box of this full size, centred on the origin."""
    x, y, z = (length / 2 for length in size)
    planes = (
        (-1.0, 0.0, 0.0, x),
        (1.0, 0.0, 0.0, x),
        (0.0, -1.0, 0.0, y),
        (0.0, 1.0, 0.0, y),
        (0.0, 0.0, -1.0, z),
        (0.0, 0.0, 1.0, z),
    )
    return Polyhedron(tuple(corners_of((-x, -y, -z, x, y, z))), _BOX_FACES, planes)


def polygon(corners: Sequence[Vec]) -> Polyhedron:
    """Return a flat convex polygon, given its corners anticlockwise from its front."""
    face = tuple(range(len(corners)))
    normal = unit(area_vector(corners))
    heights = [dot(normal, corner) for corner in corners]
    planes = [(*normal, max(heights)), (-normal[0], -normal[1], -normal[2], -min(heights))]
    for a, b in sides(face):
        outward = unit(cross(sub(corners[b], corners[a]), normal))
        planes.append((*outward, dot(outward, corners[a])))
    return Polyhedron(tuple(corners), (face,), tuple(planes))


def _sheet(plane: Plane) -> list[Vec]:
    """Return a huge square in a plane, from which a face can be carved."""
    nx, ny, nz, offset = plane
    (ux, uy, uz), (vx, vy, vz) = tangents((nx, ny, nz))
    return [
        (nx * offset + ux * a + vx * b, ny * offset + uy * a + vy * b, nz * offset + uz * a + vz * b)
        for a, b in ((-_SHEET, -_SHEET), (_SHEET, -_SHEET), (_SHEET, _SHEET), (-_SHEET, _SHEET))
    ]


def from_planes(planes: Sequence[Plane]) -> Polyhedron:
    """Return the solid behind all of these planes. Planes that add nothing are left out."""
    index_of_vertex: dict[Vec, int] = {}
    carved: dict[frozenset[int], tuple[Face, Plane]] = {}  # by their corners, so that each face is kept once
    for plane in planes:
        corners: Sequence[Vec] = _sheet(plane)
        for other in planes:
            if other is not plane:
                corners = clip(corners, other, 1e-7)
        # Rounding takes out the noise of carving, so that corners on the editor's grid are exactly on it.
        rounded = [(round(x, 8) + 0.0, round(y, 8) + 0.0, round(z, 8) + 0.0) for x, y, z in corners]
        indices = [index_of_vertex.setdefault(corner, len(index_of_vertex)) for corner in rounded]
        face = tuple(dict.fromkeys(indices))
        if len(face) > 2:
            carved.setdefault(frozenset(face), (face, plane))
    vertices = tuple(index_of_vertex)
    if any(abs(value) > _SHEET / 2 for vertex in vertices for value in vertex):
        raise DegenerateError("its faces do not close")
    tidy = [(without_straight_corners(face, vertices, COPLANAR), plane) for face, plane in carved.values()]
    kept = [(face, plane) for face, plane in tidy if len(face) > 2]
    if len(kept) < 4:
        raise DegenerateError("it has no volume")
    return Polyhedron(vertices, tuple(face for face, _ in kept), tuple(plane for _, plane in kept))
