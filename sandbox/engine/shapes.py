"""Turns the shapes of Godot's physics server into Ledgelab's."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from sandbox.engine.sides import bare_sheets, looks_up, overturned_sheets
from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.godot.shapes import Geometry, geometry_of, placed, round_solid
from sandbox.formats.godot.syntax import Call
from sandbox.formats.meshes import MeshObject
from sandbox.geometry.arrays import Floats
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import vec
from sandbox.physics.body import Shape, Sphere

ShapeData = Mapping[str, Any]

_ROUNDING = 1e-5  # of single precision, in a basis
_EVEN_SCALE = 0.01  # the share by which two scales may differ and still count as the same
_ROUND_SIDES = 16
_HOLE = float(np.finfo(np.float32).max)  # A height map has a hole at this height, as it has at NaN.

_FACES_DOWN = "some of its faces look down, and are left out since a character sinks through their backs"
_INSIDE_OUT = "it is mirrored, which turns it inside out under Godot Physics, so a character sinks into it there"
_DISTORTED = "Godot Physics does not support its uneven scale, so a character may stand higher or lower there"
_FIRST_HOLE = "its first height is a hole, which can make Godot Physics miss it and other bodies"


class _Type(IntEnum):
    """The values of Godot's PhysicsServer3D.ShapeType."""

    BOUNDARY = 0
    SPHERE = 2
    BOX = 3
    CAPSULE = 4
    CYLINDER = 5
    CONVEX = 6
    CONCAVE = 7
    HEIGHT_MAP = 8


@dataclass(frozen=True)
class Reading:
    """What one of Godot's shapes becomes."""

    parts: list[tuple[Shape, Transform]]
    doubt: str = ""  # how the parts may differ from what the game has
    is_one_way: bool = False  # In the game, a character can jump up through it.


@dataclass(frozen=True)
class _Surface:
    """The triangles (N, 3, 3) that are kept of a mesh, in its own space. Their fronts run anticlockwise."""

    triangles: Floats
    doubt: str = ""
    is_one_way: bool = False

    @cached_property
    def digest(self) -> bytes:
        """A key that is the same for all surfaces with these triangles."""
        return hashlib.sha256(self.triangles.tobytes()).digest()


def matrix_of(values: Sequence[float], scale: float = 1.0) -> Floats:
    """Return the matrix (4, 4) of three axes and an origin."""
    matrix = np.eye(4)
    matrix[:3] = np.reshape(values, (4, 3)).T * scale
    return matrix


class Shapes:
    """The shapes of one scene. Copies of a shape at one scale share it, as the cells of a GridMap do."""

    def __init__(self, shapes: Mapping[str, ShapeData]) -> None:
        self._shapes = shapes
        self._surfaces: dict[object, _Surface] = {}
        self._made: dict[object, list[Shape]] = {}

    def placed(self, name: str, matrix: Floats) -> list[tuple[Shape, Transform]]:
        """Return the parts of a shape at a place. Raises InputError for one that cannot be read."""
        return self.read(name, matrix, is_solid=False).parts

    def read(self, name: str, matrix: Floats, is_solid: bool) -> Reading:
        """Read a shape at a place. Of a solid, the faces that a character falls through are left out.

        Raises InputError for one that cannot be read.
        """
        data = self._shapes[name]
        position = vec((matrix[:3, 3].round(6) + 0.0).tolist())
        turn, stretch = _split(matrix[:3, :3])
        x, y, z = map(vec, turn.tolist())
        transform = Transform.of(position, (x, y, z))
        if data["type"] in (_Type.CONCAVE, _Type.HEIGHT_MAP):
            return self._read_mesh(name, turn, stretch, transform, is_solid)
        is_distorted = _is_distorted(data, stretch)
        doubt = _DISTORTED if is_solid and is_distorted else ""
        if is_distorted and data["type"] in (_Type.SPHERE, _Type.CAPSULE):
            return Reading([(_distorted_round_solid(data, matrix[:3, :3]), Transform(position))], doubt)
        if data["type"] == _Type.SPHERE:
            radius = round(data["value"] * abs(float(stretch[0, 0])), 6)
            return Reading([(Sphere(radius), Transform(position))])
        key = (name, stretch.tobytes())
        if key not in self._made:
            self._made[key] = [placed(geometry, _padded(stretch)) for geometry in _convex_geometry(data)]
        return Reading([(shape, transform) for shape in self._made[key]], doubt)

    def _read_mesh(self, name: str, turn: Floats, stretch: Floats, transform: Transform, is_solid: bool) -> Reading:
        up = turn[1].round(3) + 0.0
        key = (name, stretch.tobytes(), up.tobytes(), is_solid)
        if key not in self._surfaces:
            self._surfaces[key] = _surface(self._shapes[name], turn, stretch, is_solid)
        surface = self._surfaces[key]
        if surface.digest not in self._made:
            self._made[surface.digest] = _meshes(surface.triangles)
        parts = [(shape, transform) for shape in self._made[surface.digest]]
        return Reading(parts, surface.doubt, surface.is_one_way)


def _split(basis: Floats) -> tuple[Floats, Floats]:
    """Split a basis into a rotation, and the scale, shear and mirroring that come before it."""
    turn, stretch = np.linalg.qr(basis)
    signs = np.where(np.diag(stretch) < 0, -1.0, 1.0)
    signs[0] *= np.sign(np.linalg.det(turn * signs))
    turn = turn * signs
    turn = np.where(np.abs(turn - turn.round()) < _ROUNDING, turn.round(), turn)
    stretch = (stretch * signs[:, None]).round(5)
    return turn + 0.0, stretch + 0.0


def _padded(basis: Floats) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3] = basis
    return matrix


def _is_even(axes: Floats) -> bool:
    """Return whether these columns are square to each other and of one length."""
    scales = np.linalg.svd(axes, compute_uv=False)
    return bool(np.ptp(scales) <= _EVEN_SCALE * scales.max())


def _is_distorted(data: ShapeData, stretch: Floats) -> bool:
    """Return whether a scale squashes a round shape or shears a box. Jolt allows neither."""
    if data["type"] in (_Type.SPHERE, _Type.CAPSULE):
        return not _is_even(stretch)
    if data["type"] == _Type.CYLINDER and not _is_even(stretch[:, ::2]):
        return True
    is_sheared = np.abs(np.triu(stretch, 1)).max() > _EVEN_SCALE * np.abs(stretch).max()
    return data["type"] in (_Type.BOX, _Type.CYLINDER) and bool(is_sheared)


def _distorted_round_solid(data: ShapeData, basis: Floats) -> Shape:
    """Return the part of a squashed sphere or capsule that is solid under Godot Physics.

    That sweeps against the squashed shape, but finds contacts with a round one, whose radius it scales by the
    first row of the basis. Only what lies inside both stops a character.
    """
    radius = data.get("radius", data.get("value"))
    end = basis[:, 1] * (data.get("height", 2 * radius) / 2 - radius)
    ball = round_solid(radius, 2 * radius, _ROUND_SIDES) @ basis.T
    lengths = np.linalg.norm(ball, axis=1, keepdims=True)
    round_radius = max(radius * float(np.linalg.norm(basis[0])), limits.THINNEST)
    ball /= np.maximum(lengths / round_radius, 1.0)
    return placed(np.vstack((ball + end, ball - end)), np.eye(4))


def _floats(text: str) -> Floats:
    return np.frombuffer(base64.b64decode(text), "<f4").astype(float)


def _convex_geometry(data: ShapeData) -> list[Geometry]:
    match data["type"]:
        case _Type.CAPSULE:
            return [round_solid(data["radius"], data["height"], _ROUND_SIDES)]
        case _Type.BOX:
            return geometry_of("BoxShape3D", {"size": Call("", 2 * np.array(data["value"], float))})
        case _Type.BOUNDARY:
            return geometry_of("WorldBoundaryShape3D", {"plane": Call("", np.array(data["value"], float))})
        case _Type.CYLINDER:
            return geometry_of("CylinderShape3D", data)
        case _Type.CONVEX:
            return geometry_of("ConvexPolygonShape3D", {"points": Call("", _floats(data["value"]))})
    raise InputError("Ledgelab does not read separation rays or soft bodies")


def _clockwise_triangles(data: ShapeData) -> Floats:
    """Return the triangles (N, 3, 3) of a concave shape or a height map, without those that touch a hole."""
    if data["type"] == _Type.CONCAVE:
        triangles = _floats(data["faces"]).reshape(-1, 3, 3)
    else:
        triangles = _height_map_triangles(_floats(data["heights"]), data["width"], data["depth"])
    if len(triangles) > limits.MESH_FACES:
        raise InputError(f"it has more faces than the limit of {limits.MESH_FACES:,}")
    return np.asarray(triangles[(np.abs(triangles) < _HOLE).all(axis=(1, 2))])


def _height_map_triangles(heights: Floats, width: int, depth: int) -> Floats:
    if min(width, depth) < 2 or len(heights) != width * depth:
        raise InputError("its map_data does not have map_width times map_depth heights")
    z, x = np.divmod(np.arange(width * depth), width)
    points = np.column_stack((x - (width - 1) / 2, heights, z - (depth - 1) / 2))
    first_corners = np.flatnonzero((x < width - 1) & (z < depth - 1))
    corners = first_corners[:, None] + (0, 1, width, 1, width + 1, width)
    return np.asarray(points[corners.reshape(-1, 3)])


def _surface(data: ShapeData, turn: Floats, stretch: Floats, is_solid: bool) -> _Surface:
    """Choose the triangles of a mesh to keep, and which way each is to face."""
    triangles = (_clockwise_triangles(data)[:, ::-1] @ stretch.T).round(6)
    is_mirrored = np.linalg.det(stretch) < 0
    if is_mirrored:
        triangles = triangles[:, ::-1].copy()
    if not is_solid:
        return _Surface(triangles)
    upright = triangles @ turn.T
    if data["type"] == _Type.HEIGHT_MAP or data["backface_collision"]:
        for sheet in overturned_sheets(upright):
            triangles[sheet] = triangles[sheet, ::-1]
        return _Surface(triangles, _FIRST_HOLE if _upsets_godot_physics(data) else "")
    is_kept = np.ones(len(triangles), bool)
    for sheet in bare_sheets(upright):
        is_kept[sheet] = False
    if is_mirrored and not data["is_jolt"]:
        doubt = _INSIDE_OUT
    elif not is_kept.all():
        doubt = _FACES_DOWN
    else:
        doubt = ""
    return _Surface(triangles[is_kept], doubt, is_one_way=bool(looks_up(upright).all()))


def _upsets_godot_physics(data: ShapeData) -> bool:
    """Return whether this is a height map whose bounds Godot Physics takes to be NaN."""
    if data["is_jolt"] or data["type"] != _Type.HEIGHT_MAP:
        return False
    return bool(np.isnan(_floats(data["heights"])[0]))


def _meshes(triangles: Floats) -> list[Shape]:
    if not len(triangles):
        return []
    points = triangles.reshape(-1, 3)
    mesh = MeshObject("", "", points, np.arange(len(points)), np.full(len(triangles), 3))
    return [placed(mesh, np.eye(4))]
