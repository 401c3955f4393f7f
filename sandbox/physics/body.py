"""Bodies and their shapes. All are immutable, so snapshots and undo share them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from sandbox.geometry.arrays import Floats
from sandbox.geometry.hull import convex_hull
from sandbox.geometry.meshes import decompose
from sandbox.geometry.polygons import Face
from sandbox.geometry.polyhedron import Polyhedron, box
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import Bounds, Vec, add, around, bounds_of


@dataclass(frozen=True, slots=True)
class Box:
    """A box of this full size, centred on its body's position."""

    size: Vec

    @property
    def parts(self) -> Sequence[Polyhedron]:
        return (box(self.size),)


@dataclass(frozen=True, slots=True)
class Hull:
    """Any convex solid."""

    solid: Polyhedron

    @staticmethod
    def of(points: Sequence[Vec]) -> "Hull":
        """The convex hull of these points. Raises DegenerateError if they are flat."""
        return Hull(convex_hull(points))

    @property
    def parts(self) -> Sequence[Polyhedron]:
        return (self.solid,)


@dataclass(frozen=True, slots=True)
class Sphere:
    """It collides, but has no edges."""

    radius: float


@dataclass(frozen=True)
class Mesh:
    """Polygons that collide on both sides and are walkable on their front. A closed shell is solid inside."""

    vertices: tuple[Vec, ...]
    faces: tuple[Face, ...]

    @cached_property
    def _decomposed(self) -> tuple[list[Polyhedron], list[Floats]]:
        return decompose(self.vertices, self.faces)

    @property
    def parts(self) -> Sequence[Polyhedron]:
        return self._decomposed[0]

    @property
    def shells(self) -> Sequence[Floats]:
        """The triangles (T, 3, 3) of each closed shell that is too concave to be one part."""
        return self._decomposed[1]


Shape = Box | Hull | Sphere | Mesh


@dataclass(frozen=True, slots=True)
class Body:
    """A shape in the world. Its id survives edits."""

    id: int
    shape: Shape
    transform: Transform = field(default_factory=Transform)
    name: str = ""
    source: str = ""  # where an imported body came from: its line, or its node
    ghost: bool = False  # solid, but drawn so that it hides nothing

    @property
    def label(self) -> str:
        return f"{self.name} (body {self.id})" if self.name else f"body {self.id}"

    def bounds(self) -> Bounds:
        if isinstance(self.shape, Sphere):
            return around(self.transform.position, self.shape.radius)
        return bounds_of(self.transform.apply(vertex) for part in self.shape.parts for vertex in part.vertices)

    def shifted(self, by: Vec) -> "Body":
        return replace(self, transform=Transform(add(self.transform.position, by), self.transform.rotation))
