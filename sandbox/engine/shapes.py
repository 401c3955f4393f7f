"""The shapes of Godot's physics server, as Ledgelab's."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.godot.shapes import Geometry, geometry_of, placed, round_solid
from sandbox.formats.godot.syntax import Call
from sandbox.geometry.arrays import Floats
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import vec
from sandbox.physics.body import Shape, Sphere

# PhysicsServer3D.ShapeType
_BOUNDARY, _RAY, _SPHERE, _BOX, _CAPSULE, _CYLINDER, _CONVEX, _CONCAVE, _HEIGHT_MAP = range(9)
_ROUNDING = 1e-5  # of single precision, in a basis


def matrix_of(values: Sequence[float], scale: float = 1.0) -> Floats:
    """From the three axes and the origin."""
    matrix = np.eye(4)
    matrix[:3] = np.reshape(values, (4, 3)).T * scale
    return matrix


def _floats(text: str) -> Call:
    return Call("", np.frombuffer(base64.b64decode(text), "<f4").astype(float))


def _geometry(data: Mapping[str, Any]) -> list[Geometry]:
    kind = data["type"]
    if kind in (_SPHERE, _CAPSULE):
        radius = data.get("radius", data.get("value"))
        return [round_solid(radius, data.get("height", 2 * radius), 16)]
    if kind == _BOX:
        return geometry_of("BoxShape3D", {"size": Call("", 2 * np.array(data["value"], float))})
    if kind == _BOUNDARY:
        return geometry_of("WorldBoundaryShape3D", {"plane": Call("", np.array(data["value"], float))})
    if kind == _CYLINDER:
        return geometry_of("CylinderShape3D", data)
    if kind == _CONVEX:
        return geometry_of("ConvexPolygonShape3D", {"points": _floats(data["value"])})
    if kind == _CONCAVE:
        return geometry_of("ConcavePolygonShape3D", {"data": _floats(data["faces"]), **data})
    if kind == _HEIGHT_MAP:
        sizes = {"map_width": data["width"], "map_depth": data["depth"]}
        return geometry_of("HeightMapShape3D", {**sizes, "map_data": _floats(data["heights"])})
    raise InputError("Ledgelab does not read separation rays or soft bodies")


class Shapes:
    """Copies of one shape at one scale share it, as the cells of a GridMap do."""

    def __init__(self, shapes: Mapping[str, Mapping[str, Any]]) -> None:
        self._shapes = shapes
        self._made: dict[object, list[Shape]] = {}

    def placed(self, name: str, matrix: Floats) -> list[tuple[Shape, Transform]]:
        """Raises InputError for one that cannot be read."""
        data, position = self._shapes[name], vec((matrix[:3, 3].round(6) + 0.0).tolist())
        turn, stretch = np.linalg.qr(matrix[:3, :3])
        signs = np.where(np.diag(stretch) < 0, -1.0, 1.0)
        signs[0] *= np.sign(np.linalg.det(turn * signs))
        turn, stretch = turn * signs, (stretch * signs[:, None]).round(5) + 0.0
        if data["type"] == _SPHERE and np.abs(np.abs(stretch) - abs(stretch[0, 0]) * np.eye(3)).max() < 1e-4:
            return [(Sphere(round(data["value"] * abs(float(stretch[0, 0])), 6)), Transform(position))]
        if (key := (name, stretch.tobytes())) not in self._made:
            local = np.eye(4)
            local[:3, :3] = stretch
            self._made[key] = [placed(each, local) for each in _geometry(data)]
        turn = np.where(np.abs(turn - turn.round()) < _ROUNDING, turn.round(), turn) + 0.0
        x, y, z = map(vec, turn.tolist())
        return [(shape, Transform.of(position, (x, y, z))) for shape in self._made[key]]
