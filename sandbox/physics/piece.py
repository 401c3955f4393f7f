"""A piece is one convex part of a body, in world space. Every query works on pieces."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from sandbox.geometry.arrays import dots, extent
from sandbox.geometry.boxtree import BoxTree
from sandbox.geometry.meshes import MeshParts
from sandbox.geometry.polyhedron import Polyhedron
from sandbox.geometry.vec import (
    Bounds,
    Vec,
    advance,
    around,
    bounds_of,
    dot,
    grown,
    scale,
    sub,
    touching,
    union,
    unit,
)
from sandbox.physics.body import Body, Sphere

LARGE_MESH = 64  # a mesh with more parts is kept as arrays
_MOST_MADE = 20_000  # pieces of one mesh that are remembered, which bounds the memory of a long walk
_GRAZE = 1e-9  # a ray this close to a plane that it runs along counts as behind it


class Piece:
    """A convex solid or polygon, or a sphere: a solid of one point and no faces, with a radius."""

    __slots__ = ("body", "bounds", "cache", "key", "origin", "radius", "solid")

    def __init__(self, body: Body, number: int, solid: Polyhedron, radius: float = 0.0) -> None:
        self.body = body
        self.key = (body.id, number)  # the order in which every query lists pieces
        self.solid = solid
        self.radius = radius
        self.bounds: Bounds = around(solid.vertices[0], radius) if radius else bounds_of(solid.vertices)
        self.cache: Any = None  # for whatever a query derives from it and wants to keep
        self.origin: Piece | None = None  # for a piece of a mover, the same piece where that was built

    def ray(self, origin: Vec, direction: Vec, length: float) -> tuple[float, Vec] | None:
        """Return the distance and normal at which a ray enters. One that starts inside enters at 0, head on."""
        if self.radius:
            return self._sphere_ray(origin, direction, length)
        x, y, z = origin
        dx, dy, dz = direction
        enter = 0.0
        leave = length
        normal = None
        for nx, ny, nz, offset in self.solid.planes:
            above = nx * x + ny * y + nz * z - offset
            rate = nx * dx + ny * dy + nz * dz
            if rate < -_GRAZE:
                if above > -rate * enter:
                    enter = -above / rate
                    normal = (nx, ny, nz)
            elif above > _GRAZE:
                return None
            elif rate > _GRAZE and -above < rate * leave:
                leave = -above / rate
        if enter > leave + _GRAZE:
            return None
        return enter, normal or (-dx, -dy, -dz)

    def _sphere_ray(self, origin: Vec, direction: Vec, length: float) -> tuple[float, Vec] | None:
        spoke = sub(origin, self.solid.vertices[0])
        outside = dot(spoke, spoke) - self.radius**2
        closing = -dot(spoke, direction)
        if outside <= 0:
            return 0.0, scale(direction, -1.0)
        if closing <= 0 or closing**2 < outside:
            return None
        distance = closing - math.sqrt(closing**2 - outside)
        return (distance, unit(advance(spoke, direction, distance))) if distance <= length else None


class MeshPieces(Sequence[Piece]):
    """The pieces of a large mesh. They stay as arrays, with a tree of their own, until one is asked for."""

    def __init__(self, body: Body, parts: MeshParts) -> None:
        self.body = body
        self.parts = parts
        self.table = parts.table.placed(body.transform)
        self.bounds = extent(self.table.bounds)
        self._made: dict[int, Piece] = {}
        self.cache: Any = None  # for whatever a query derives from it and wants to keep

    def __len__(self) -> int:
        return len(self.parts)

    def __getitem__(self, number: Any) -> Any:
        piece = self._made.get(number)
        if piece is None:
            if len(self._made) > _MOST_MADE:
                self._made.clear()
            piece = Piece(self.body, number, self.parts[number].placed(self.body.transform))
            self._made[number] = piece
        return piece

    @cached_property
    def tree(self) -> BoxTree:
        return BoxTree(self.table.bounds, self.parts.tree_order)

    def along(self, origin: Vec, direction: Vec, length: float) -> list[Piece]:
        """Return pieces that include all that a ray can meet: those whose bounding spheres it passes."""
        numbers = self.tree.query(grown(bounds_of((origin, advance(origin, direction, length))), _GRAZE))
        boxes = self.table.bounds[numbers]
        spokes = (boxes[:, :3] + boxes[:, 3:]) / 2 - origin
        half_sizes = (boxes[:, 3:] - boxes[:, :3]) / 2
        close = dots(spokes, spokes) - (spokes @ direction) ** 2 <= dots(half_sizes, half_sizes) + 1e-6
        return [self[number] for number in numbers[close].tolist()]

    def near(self, box: Bounds) -> list[Piece]:
        """Return the pieces whose bounds touch a box."""
        return [self[number] for number in self.tree.query(box).tolist()]


def pieces_of(body: Body) -> Sequence[Piece]:
    """Return the convex pieces of a body, in world space."""
    if isinstance(body.shape, Sphere):
        return [Piece(body, 0, Polyhedron((body.transform.position,), (), ()), body.shape.radius)]
    parts = body.shape.parts
    if isinstance(parts, MeshParts) and len(parts) > LARGE_MESH:
        return MeshPieces(body, parts)
    return [Piece(body, number, part.placed(body.transform)) for number, part in enumerate(parts)]


def bounds_of_pieces(pieces: Sequence[Piece]) -> Bounds:
    """Return the box round the pieces of one body."""
    return pieces.bounds if isinstance(pieces, MeshPieces) else union(piece.bounds for piece in pieces)


def pieces_in(pieces: Sequence[Piece], box: Bounds) -> list[Piece]:
    """Return those of one body's pieces whose bounds touch a box."""
    if type(pieces) is MeshPieces:  # `isinstance` is slow for a class with an abstract base.
        return pieces.near(box)
    return [piece for piece in pieces if touching(piece.bounds, box)]
