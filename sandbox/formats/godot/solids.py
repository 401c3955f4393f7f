"""Places the shapes of a scene's nodes in the world, and checks that Godot would hold the same ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.godot.nodes import Collider, SceneNode
from sandbox.formats.godot.shapes import MOST_SIDES, Geometry, geometry_of, number, placed
from sandbox.formats.godot.tree import ProjectFiles
from sandbox.formats.meshes import MeshObject
from sandbox.geometry.arrays import Floats
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import vec
from sandbox.physics.body import Shape, Sphere

_EVEN_SCALE = 0.01  # the share by which two scales may differ and still count as the same
_EXACT_SCALE = 1e-4  # the same, for a sphere to be kept as one
_ROUND_AXES = {"SphereShape3D": (0, 1, 2), "CapsuleShape3D": (0, 1, 2), "CylinderShape3D": (0, 2)}
_FLAT_SIDED_MESHES = ("BoxMesh", "PrismMesh")


class TooManyFaces(InputError):
    """The scene as a whole is over the limit of faces."""


class UnreadCsg(InputError):
    """One node of a CSG tree cannot be read, so neither can the tree."""

    def __init__(self, node: SceneNode, cause: str) -> None:
        super().__init__(cause)
        self.node = node


@dataclass(frozen=True, slots=True)
class PlacedShape:
    """A shape in the world."""

    shape: Shape
    transform: Transform = field(default_factory=Transform)


class ShapeMaker:
    """Makes the shapes of one scene's nodes. Each method raises InputError where it would have to guess."""

    def __init__(self, project: ProjectFiles) -> None:
        self._project = project
        self._face_count = 0

    def collision_shape(self, node: SceneNode, matrix: Floats, is_solid: bool) -> list[PlacedShape]:
        """Return the parts of a CollisionShape3D or a CollisionPolygon3D."""
        kind = node.type
        values = node.values
        if kind == "CollisionShape3D":
            resource = self._project.resource(values.get("shape"))
            if resource is None:
                return []
            kind = resource.type
            values = resource.values
        if is_solid:
            self._check_scale(kind, matrix)
        if kind == "SphereShape3D" and (sphere := _sphere(number(values, "radius", 0.5), matrix)):
            return [sphere]
        return self._placed(geometry_of(kind, values), matrix)

    def imported_collider(self, node: SceneNode, matrix: Floats) -> list[PlacedShape]:
        """Return the collider that Godot's importer makes from a model's mesh."""
        self._check_scale("", matrix)
        if node.collider is Collider.HULL:
            return self._placed([mesh.vertices for mesh in node.meshes], matrix)
        return self._placed(node.meshes, matrix)

    def mesh(self, node: SceneNode, matrix: Floats) -> list[PlacedShape]:
        """Return what a MeshInstance3D draws."""
        if "mesh" not in node.values:
            return self._placed(node.meshes, matrix)
        resource = self._project.resource(node.values["mesh"])
        if resource is None:
            return []
        return self._placed(geometry_of(resource.type, resource.values), matrix)

    def csg_tree(self, root: SceneNode, matrix: Floats) -> list[PlacedShape]:
        """Return the solids of a CSG tree that only joins flat-sided ones."""
        self._check_scale("", matrix)
        return self._csg_union(root, matrix, 0)

    def _csg_union(self, node: SceneNode, matrix: Floats, depth: int) -> list[PlacedShape]:
        try:
            shapes = self._placed(self._csg_geometry(node, matrix, depth), matrix)
        except TooManyFaces:
            raise
        except InputError as error:
            raise UnreadCsg(node, str(error)) from None
        for child in node.children.values():
            if child.is_csg and child.values.get("visible") is not False:
                with np.errstate(all="ignore"):
                    child_matrix = matrix @ child.matrix()
                shapes += self._csg_union(child, child_matrix, depth + 1)
        return shapes

    def _csg_geometry(self, node: SceneNode, matrix: Floats, depth: int) -> list[Geometry]:
        """Return one CSG node's solid, without its children."""
        values = node.values
        if depth > limits.NESTING:
            raise InputError(f"its CSG is nested deeper than the limit of {limits.NESTING}")
        if depth and values.get("operation"):  # A root has nothing to act on, so its operation is not used.
            raise InputError("only Godot can subtract or intersect CSG")
        if values.get("flip_faces") is True:
            raise InputError("its faces are flipped, so it is solid from the inside")
        if np.isfinite(matrix).all() and np.linalg.det(matrix[:3, :3]) < 0:
            raise InputError("it is mirrored, which can turn CSG inside out")
        if node.type in ("CSGSphere3D", "CSGTorus3D") or number(values, "sides", 8) > MOST_SIDES:
            raise InputError("only Godot knows its facets")
        if node.type != "CSGMesh3D":
            return geometry_of(node.type, values)
        mesh = self._project.resource(values.get("mesh"))
        if mesh is None:
            return []
        if mesh.type not in _FLAT_SIDED_MESHES or mesh.values.get("flip_faces") is True:
            raise InputError(f"only Godot knows what solid CSG makes of its {mesh.type}")
        return geometry_of(mesh.type, mesh.values)

    def _check_scale(self, kind: str, matrix: Floats) -> None:
        """Raise InputError for a scale that the physics engine does not apply as it is written."""
        basis = matrix[:3, :3]
        if not (np.abs(basis) < limits.COORDINATE).all():
            return  # Placing the shape reports this.
        sizes = np.linalg.norm(basis, axis=0)
        if kind in _ROUND_AXES and np.ptp(sizes.take(_ROUND_AXES[kind])) > _EVEN_SCALE * sizes.max():
            raise InputError("it is round and unevenly scaled, which each physics engine treats in its own way")
        is_sheared = (np.abs(np.triu(basis.T @ basis, 1)) > _EVEN_SCALE * np.outer(sizes, sizes)).any()
        if is_sheared and (kind == "BoxShape3D" or kind in _ROUND_AXES or self._project.uses_jolt):
            raise InputError("it is sheared, which each physics engine treats in its own way")

    def _placed(self, parts: Sequence[Geometry], matrix: Floats) -> list[PlacedShape]:
        self._face_count += sum(len(part.sizes) if isinstance(part, MeshObject) else len(part) for part in parts)
        if self._face_count > limits.MESH_FACES:
            raise TooManyFaces(f"the scene has more faces than the limit of {limits.MESH_FACES:,}")
        return [PlacedShape(placed(part, matrix)) for part in parts]


def _sphere(radius: float, matrix: Floats) -> PlacedShape | None:
    """Return a true sphere, unless its scale is uneven or it is out of bounds."""
    if not (np.abs(matrix) < limits.COORDINATE).all():
        return None
    sizes = np.linalg.norm(matrix[:3, :3], axis=0)
    radius *= float(sizes[0])
    if np.ptp(sizes) >= _EXACT_SCALE or not limits.THINNEST <= radius <= limits.COORDINATE:
        return None
    return PlacedShape(Sphere(radius), Transform(vec(matrix[:3, 3].tolist())))
