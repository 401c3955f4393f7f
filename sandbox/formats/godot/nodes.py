"""Defines the nodes and the resources of a Godot scene, as its text gives them."""

import math
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path
from typing import Any

import numpy as np

from sandbox.formats.gltf.meshes import composed
from sandbox.formats.godot.shapes import array
from sandbox.formats.godot.syntax import Call
from sandbox.formats.meshes import MeshObject
from sandbox.geometry.arrays import Floats

STATIC_BODIES = ("StaticBody3D", "AnimatableBody3D")
COLLISION_SHAPES = ("CollisionShape3D", "CollisionPolygon3D")
_TURNING = ("rotation", "rotation_degrees", "quaternion")
TRANSFORM_PARTS = ("position", "scale", *_TURNING)
_SPATIAL = ("3D", "GridMap", "Decal", "FogVolume", "Probe", "GI")  # how the names of Node3D's classes end


class Collider(Enum):
    """The static collider that Godot's importer makes from a model's mesh."""

    TRIANGLES = auto()
    HULL = auto()


@dataclass
class Resource:
    """A shape, mesh, animation or other resource that a scene refers to."""

    type: str
    values: dict[str, Any] = field(default_factory=dict)
    path: Path | None = None  # of one that is in another file


@dataclass
class SceneNode:
    """A node of a scene or of an imported model, with the properties that its file sets."""

    name: str
    type: str
    place: str  # its file and its line
    values: dict[str, Any] = field(default_factory=dict)
    scenes: tuple[str, ...] = ()  # the names of the files that it is an instance of
    groups: tuple[str, ...] = ()
    children: dict[str, "SceneNode"] = field(default_factory=dict)
    meshes: list[MeshObject] = field(default_factory=list)  # from glTF
    collider: Collider | None = None
    has_generated_physics: bool = False  # Its collider comes from an import option, and not from a name.
    is_placeholder: bool = False  # A script may load a scene in its place.
    is_stand_in: bool = False  # A scene names it, but no file that was read has it.
    unknown_contents: str = ""  # why it may hold solids that were not read
    unknown_place: str = ""  # why it, and all under it, may be elsewhere in Godot

    def copy(self) -> "SceneNode":
        """Return a copy that shares its children. Those are copied when something under them is changed."""
        return replace(self, values=dict(self.values), children=dict(self.children))

    @property
    def is_spatial(self) -> bool:
        """Tell whether the node is a Node3D, and so passes its transform on to its children."""
        return (self.type.endswith(_SPATIAL) and self.type != "NavigationAgent3D") or "transform" in self.values

    @property
    def is_csg(self) -> bool:
        return self.type.startswith("CSG")

    def layers(self, key: str = "collision_layer") -> int:
        """Return the bits of its collision layer or mask."""
        value = self.values.get(key)
        if isinstance(value, float) and math.isfinite(value):
            return int(value)
        return 1

    def holds_a_solid(self) -> bool:
        """Tell whether it, or a node under it, is solid or can carry a solid along."""
        pending = [self]
        while pending:
            node = pending.pop()
            if node.type in STATIC_BODIES or node.collider or node.values.get("use_collision") is True:
                return True
            if node.type == "RemoteTransform3D":
                return True
            pending += node.children.values()
        return False

    def matrix(self) -> Floats:
        """Return its transform (4, 4) in its parent's space. Raises InputError for values that are not valid."""
        values = self.values
        matrix = np.eye(4)
        if not self.is_spatial:
            return matrix
        transform = values.get("transform")
        if isinstance(transform, np.ndarray):
            matrix = transform.copy()
        elif isinstance(transform, Call) and transform.name == "Transform3D":
            rows = array(values, "transform", 3, [0] * 12)
            matrix[:3, :3] = rows[:3]
            matrix[:3, 3] = rows[3]
        if "position" in values:
            matrix[:3, 3] = array(values, "position", 3, [0] * 3)[0]
        is_turned = any(key in values for key in _TURNING)
        if is_turned or "scale" in values:
            sizes = np.linalg.norm(matrix[:3, :3], axis=0)
            rotation = _rotation(values) if is_turned else matrix[:3, :3] / sizes
            matrix[:3, :3] = rotation * array(values, "scale", 3, sizes.tolist())
        return matrix


def _rotation(values: dict[str, Any]) -> Floats:
    """Return the matrix (3, 3) of a node's quaternion, or of its Euler angles, which turn about Z, X and then Y."""
    if "quaternion" in values:
        return composed(None, array(values, "quaternion", 4, [0] * 4)[0].tolist(), None)[:3, :3]
    angles = array(values, "rotation", 3, [0] * 3) + np.radians(array(values, "rotation_degrees", 3, [0] * 3))
    about_x, about_y, about_z = (_rotation_about(axis, angle) for axis, angle in enumerate(angles[0]))
    return about_y @ about_x @ about_z


def _rotation_about(axis: int, angle: float) -> Floats:
    """Return the matrix (3, 3) that turns about X, Y or Z by an angle in radians."""
    direction = np.eye(3)[axis]
    quaternion = [*(direction * np.sin(angle / 2)), np.cos(angle / 2)]
    return composed(None, quaternion, None)[:3, :3]
