"""Bodies and their shapes. All are immutable, so snapshots and undo share them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, extent
from sandbox.geometry.hull import convex_hull
from sandbox.geometry.meshes import MeshParts
from sandbox.geometry.polygons import Face
from sandbox.geometry.polyhedron import Polyhedron, box
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import ZERO, Bounds, Vec, add, around, bounds_of
from sandbox.physics.effects import Effect
from sandbox.physics.logic import Condition, Crumble
from sandbox.physics.motion import Motion


@dataclass(frozen=True, slots=True)
class Box:
    """A box of this full size, centred on its body's position."""

    size: Vec

    @property
    def parts(self) -> Sequence[Polyhedron]:
        return (box(self.size),)


@dataclass(frozen=True, slots=True)
class Hull:
    """A shape that is any convex solid."""

    solid: Polyhedron

    @staticmethod
    def of(points: Sequence[Vec]) -> "Hull":
        """Return the convex hull of these points. Raise DegenerateError if they are flat."""
        return Hull(convex_hull(points))

    @property
    def parts(self) -> Sequence[Polyhedron]:
        return (self.solid,)


@dataclass(frozen=True, slots=True)
class Sphere:
    """A ball, which collides but has no edges."""

    radius: float


class Mesh:
    """Polygons that collide on both sides and are walkable on their front. A closed shell is solid inside.

    It is kept as arrays: `points` (V, 3), the `corners` of all its faces in a row, and the faces' `sizes`.
    """

    def __init__(
        self, vertices: Sequence[Vec] | Floats, faces: Sequence[Face] | Ints, sizes: Ints | None = None
    ) -> None:
        """Take a list of faces, or with `sizes`, the corners of all faces in a row."""
        self.points: Floats = np.asarray(vertices, float).reshape(-1, 3)
        if sizes is None:
            self.sizes: Ints = np.fromiter(map(len, faces), np.int64)
            self.corners: Ints = np.fromiter(chain.from_iterable(faces), np.int64)
        else:
            self.sizes = sizes
            self.corners = np.ravel(faces)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Mesh) and all(map(np.array_equal, self._arrays, other._arrays)))

    def __hash__(self) -> int:
        return hash((len(self.points), len(self.corners)))

    def __reduce__(self) -> tuple[object, ...]:
        return Mesh, self._arrays

    @property
    def _arrays(self) -> tuple[Floats, Ints, Ints]:
        return self.points, self.corners, self.sizes

    @property
    def vertices(self) -> tuple[Vec, ...]:
        return tuple(map(tuple, self.points.tolist()))

    @property
    def faces(self) -> tuple[Face, ...]:
        corners = iter(self.corners.tolist())
        return tuple(tuple(islice(corners, size)) for size in self.sizes.tolist())

    @cached_property
    def parts(self) -> MeshParts:
        return MeshParts(*self._arrays)

    @cached_property
    def bounds(self) -> Bounds:
        return extent(self.parts.table.bounds)


Shape = Box | Hull | Sphere | Mesh
Colour = tuple[int, int, int]  # red, green and blue in sRGB, from 0 to 255


@dataclass(frozen=True, slots=True)
class Body:
    """A shape in the world. Its id survives edits."""

    id: int
    shape: Shape
    transform: Transform = field(default_factory=Transform)
    name: str = ""
    source: str = ""  # where an imported body came from: its line, or its node
    ghost: bool = False  # solid, but drawn so that it hides nothing
    motion: Motion | None = None
    hazard: bool = False  # it kills at a touch, and has no ledges
    effect: Effect | None = None  # with one it is a volume, which is not solid
    exists: Condition | None = None  # It is there only while this holds.
    crumble: Crumble | None = None
    colour: Colour | None = None  # that its file gives it
    group: str = ""  # The editor selects the things of one group together.

    @property
    def label(self) -> str:
        return f"{self.name} (body {self.id})" if self.name else f"body {self.id}"

    @property
    def is_conditional(self) -> bool:
        """Whether the body comes and goes, by flags or by crumbling."""
        return bool(self.exists or self.crumble)

    def bounds(self) -> Bounds:
        """Return the box round the body, in world space."""
        if isinstance(self.shape, Sphere):
            return around(self.transform.position, self.shape.radius)
        if isinstance(self.shape, Mesh):
            if self.transform.rotation != ZERO:
                return extent(self.shape.parts.table.placed(self.transform).bounds)
            return bounds_of(map(self.transform.apply, (self.shape.bounds[:3], self.shape.bounds[3:])))
        return bounds_of(self.transform.apply(vertex) for part in self.shape.parts for vertex in part.vertices)

    def placed(self, transform: Transform) -> "Body":
        """Return the same body with another transform. This is much quicker than `dataclasses.replace`."""
        return Body(
            self.id,
            self.shape,
            transform,
            self.name,
            self.source,
            self.ghost,
            self.motion,
            self.hazard,
            self.effect,
            self.exists,
            self.crumble,
            self.colour,
            self.group,
        )

    def shifted(self, by: Vec) -> "Body":
        """Return the same body moved by an offset."""
        return self.placed(Transform(add(self.transform.position, by), self.transform.rotation))


def at_start(bodies: Iterable[Body]) -> list[Body]:
    """Return the bodies that are there while all flags are off, each at the place where it waits."""
    present = []
    for body in bodies:
        if body.exists and not body.exists.holds(()):
            continue
        if body.motion and body.motion.parked:
            present.append(body.shifted(body.motion.path[-1]))
        else:
            present.append(body)
    return present
