"""A Godot scene's nodes and resources, as its text gives them."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from sandbox.formats.gltf.meshes import composed
from sandbox.formats.godot.shapes import array
from sandbox.formats.godot.syntax import Call
from sandbox.formats.meshes import MeshObject
from sandbox.geometry.arrays import Floats

PLACING = ("transform", "position", "rotation", "rotation_degrees", "quaternion", "scale")
_SPATIAL = ("3D", "GridMap", "Decal", "FogVolume", "Probe", "GI")  # how the names of Node3D's classes end


@dataclass
class Resource:
    type: str
    values: dict[str, Any] = field(default_factory=dict)
    path: Path | None = None  # of one that is in another file


@dataclass
class SceneNode:
    name: str
    type: str
    place: str  # its file and its line
    values: dict[str, Any] = field(default_factory=dict)
    scenes: tuple[str, ...] = ()  # the names of the files that it is an instance of
    groups: tuple[str, ...] = ()
    children: dict[str, "SceneNode"] = field(default_factory=dict)
    meshes: list[MeshObject] = field(default_factory=list)  # from glTF
    hint: str = ""  # what the importer makes of those, such as "col"
    is_imported: bool = False  # it is inside a model
    doubt: str = ""  # why Godot may make something else of it

    def copy(self) -> "SceneNode":
        """Its children are shared, and are copied when something under them is changed."""
        return replace(self, values=dict(self.values), children=dict(self.children))

    @property
    def is_spatial(self) -> bool:
        return (self.type.endswith(_SPATIAL) and self.type != "NavigationAgent3D") or "transform" in self.values

    def matrix(self) -> Floats:
        """(4, 4), in its parent's space. Raises InputError."""
        values, matrix = self.values, np.eye(4)
        if not self.is_spatial:
            return matrix
        if isinstance(given := values.get("transform"), np.ndarray):
            matrix = given.copy()
        elif isinstance(given, Call) and given.name == "Transform3D":
            rows = array(values, "transform", 3, [0] * 12)
            matrix[:3, :3], matrix[:3, 3] = rows[:3], rows[3]
        if "position" in values:
            matrix[:3, 3] = array(values, "position", 3, [0] * 3)[0]
        if any(key in values for key in PLACING[2:]):
            sizes = np.linalg.norm(matrix[:3, :3], axis=0)
            turn = _turn(values) if any(key in values for key in PLACING[2:-1]) else matrix[:3, :3] / sizes
            matrix[:3, :3] = turn * array(values, "scale", 3, sizes.tolist())
        return matrix


def _turn(values: dict[str, Any]) -> Floats:
    """Godot's Euler angles turn about Z, then X, then Y."""
    if "quaternion" in values:
        return composed(None, array(values, "quaternion", 4, [0] * 4)[0].tolist(), None)[:3, :3]
    angles = array(values, "rotation", 3, [0] * 3) + np.radians(array(values, "rotation_degrees", 3, [0] * 3))
    x, y, z = (
        composed(None, [*(np.eye(3)[axis] * np.sin(half)), np.cos(half)], None)[:3, :3]
        for axis, half in enumerate(angles[0] / 2)
    )
    return y @ x @ z
