"""Godot's shapes, meshes and CSG nodes as geometry. Sizes that a file leaves out have Godot's defaults."""

import base64
import binascii
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.godot.syntax import Call
from sandbox.formats.meshes import MeshObject, transformed
from sandbox.geometry.arrays import Floats, Ints
from sandbox.geometry.polygons import triangulate
from sandbox.geometry.polyhedron import DegenerateError
from sandbox.geometry.vec import vec
from sandbox.physics.body import Hull, Mesh, Shape

Values = Mapping[str, Any]
Geometry = Floats | MeshObject  # the points of a convex solid, or polygons

_SIDES = 24  # of a round shape that Godot collides with exactly
_SHEET = 0.002  # metres
_BOUNDLESS = 1000.0  # metres to each side of a world boundary
_CUBE = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
_TRIANGLES, _COMPRESSED = 3, 1 << 29  # of an ArrayMesh's surface
_POINTS_FIRST = 1 << 35  # Before Godot 4.2, each point is followed by its normal and its tangent.


def number(values: Values, key: str, default: float) -> float:
    value = values.get(key, default)
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise InputError(f"its {key} is not a finite number")
    return float(value)


def array(values: Values, key: str, width: int, default: Sequence[float] = ()) -> Floats:
    """A vector or a packed array, as rows."""
    value = values.get(key)
    found = value.arguments if isinstance(value, Call) else np.array(default, float) if value is None else None
    if (
        not isinstance(found, np.ndarray)
        or len(found) % width
        or not np.isfinite(found).all()
        or (default and len(found) != len(default))
    ):
        raise InputError(f"its {key} does not hold whole sets of {width} finite numbers")
    return found.reshape(-1, width)


def _lathe(profile: Sequence[tuple[float, float]], sides: int = _SIDES) -> Floats:
    turns = np.arange(max(3, min(sides, 64))) * math.tau / max(3, min(sides, 64))
    return np.array(
        [(radius * math.cos(turn), y, radius * math.sin(turn)) for radius, y in profile for turn in turns]
    )


def round_solid(radius: float, height: float, sides: int = 12) -> Floats:
    """A capsule of this whole height, or a ball."""
    arc = [
        (radius * math.cos(turn), radius * math.sin(turn)) for turn in np.linspace(0, math.pi / 2, sides // 4 + 1)
    ]
    return _lathe([(r, side * (y + max(0.0, height / 2 - radius))) for r, y in arc for side in (-1, 1)], sides)


def _concave(values: Values) -> list[Geometry]:
    """Raises InputError for a sheet that is solid only from below, since Ledgelab's are solid from both sides."""
    points = array(values, "data", 9).reshape(-1, 3)
    a, b, c = points[0::3], points[1::3], points[2::3]
    normals = np.cross(c - a, b - a)
    if len(points) and (normals[:, 1] < -0.7 * np.linalg.norm(normals, axis=1)).all():
        if values.get("backface_collision") is not True:
            raise InputError("its faces all look down, and a character falls through their backs")
        points = points[::-1]
    return [_triangle_mesh(points, np.arange(len(points)))] if len(points) else []


def _triangle_mesh(points: Floats, corners: Ints) -> MeshObject:
    """Godot's front faces run clockwise."""
    if len(corners) > 3 * limits.MESH_FACES:
        raise InputError(f"it has more faces than the limit of {limits.MESH_FACES:,}")
    return MeshObject("", "", points, corners.reshape(-1, 3)[:, ::-1].ravel(), np.full(len(corners) // 3, 3))


def _height_map(values: Values) -> MeshObject:
    width, depth = (int(number(values, key, 2)) for key in ("map_width", "map_depth"))
    heights = array(values, "map_data", 1).ravel() if "map_data" in values else np.zeros(4)
    if min(width, depth) < 2 or len(heights) != width * depth:
        raise InputError("its map_data does not have map_width times map_depth heights")
    z, x = np.divmod(np.arange(width * depth), width)
    first = np.flatnonzero((x < width - 1) & (z < depth - 1))
    corners = first[:, None] + (0, 1, width, 1, width + 1, width)
    return _triangle_mesh(np.column_stack((x - (width - 1) / 2, heights, z - (depth - 1) / 2)), corners.ravel())


def _prisms(values: Values, near: float, far: float, default: Sequence[float] = ()) -> list[Geometry]:
    """A polygon in X and Y, drawn out along Z."""
    flat = array(values, "polygon", 2) if "polygon" in values else np.reshape(default, (-1, 2))
    if not 3 <= len(flat) <= limits.CONVEX_FACES:
        raise InputError(f"its polygon needs 3 to {limits.CONVEX_FACES:,} corners")
    ring, edges = [(x, y, 0.0) for x, y in flat.tolist()], np.roll(flat, -1, axis=0) - flat
    turns = edges[:, 0] * np.roll(edges[:, 1], -1) - edges[:, 1] * np.roll(edges[:, 0], -1)
    facing = math.copysign(1.0, float((flat[:, 0] * edges[:, 1]).sum() + (edges[:, 0] * edges[:, 1]).sum() / 2))
    parts = [range(len(ring))] if (turns * facing >= 0).all() else triangulate(ring, (0.0, 0.0, facing))
    return [np.array([(*ring[at][:2], z) for at in part for z in (near, far)]) for part in parts]


def _bytes(surface: Values, key: str) -> bytes:
    value = surface.get(key)
    given = value.arguments if isinstance(value, Call) else []
    try:
        return (
            given.clip(0, 255).astype(np.uint8).tobytes()
            if isinstance(given, np.ndarray)
            else base64.b64decode(str([*given, ""][0]))
        )
    except (binascii.Error, ValueError):
        raise InputError(f"its {key} is not valid base64") from None


def _surface(surface: Values) -> MeshObject:
    count, data = int(number(surface, "vertex_count", 0)), _bytes(surface, "vertex_data")
    flags = int(number(surface, "format", 0))
    packed = flags & _COMPRESSED
    if not 0 < count * (8 if packed else 12) <= len(data):
        raise InputError("its vertex_data is cut short")
    if packed:
        low, size = array(surface, "aabb", 3, [0] * 6)
        points = low + size * np.frombuffer(data, "<u2", count * 4).reshape(-1, 4)[:, :3] / 65535
    else:
        stride = 3 if flags & _POINTS_FIRST else len(data) // count // 4
        points = np.frombuffer(data, "<f4", count * stride).reshape(-1, stride)[:, :3]
        if not np.isfinite(points).all():
            raise InputError("its vertex_data does not hold finite points")
        points = points.astype(float)
    indices, width = _bytes(surface, "index_data"), 2 if count <= 1 << 16 else 4
    order = (
        np.frombuffer(indices, f"<u{width}", len(indices) // width).astype(np.int64)
        if indices
        else np.arange(count)
    )
    if len(order) < 3 or order.max() >= count:
        raise InputError("its triangles name vertices that it does not have")
    return _triangle_mesh(points, order[: len(order) // 3 * 3])


def geometry_of(kind: str, values: Values) -> list[Geometry]:
    """Raises InputError for what cannot be read."""
    radius = number(values, "radius", 0.5)
    match kind:
        case "BoxShape3D" | "BoxMesh" | "CSGBox3D":
            return [_CUBE * array(values, "size", 3, (1, 1, 1))]
        case "SphereShape3D" | "SphereMesh" | "CSGSphere3D":
            return [round_solid(radius, 2 * radius)]
        case "CapsuleShape3D" | "CapsuleMesh":
            return [round_solid(radius, number(values, "height", 2))]
        case "CylinderShape3D" | "CylinderMesh" | "CSGCylinder3D":
            half, top = (
                number(values, "height", 2) / 2,
                0.0 if values.get("cone") else number(values, "top_radius", radius),
            )
            sides = int(number(values, "sides", 8)) if kind.startswith("CSG") else _SIDES
            return [_lathe([(number(values, "bottom_radius", radius), -half), (top, half)], sides)]
        case "PrismMesh":
            ridge = np.where(_CUBE[:, 1] > 0, number(values, "left_to_right", 0.5) - 0.5, _CUBE[:, 0])
            return [np.column_stack((ridge, _CUBE[:, 1:])) * array(values, "size", 3, (1, 1, 1))]
        case "PlaneMesh" | "QuadMesh":
            ((x, z),) = array(values, "size", 2, (2, 2) if kind == "PlaneMesh" else (1, 1)) / 2
            quad = np.array([(-x, 0, -z), (x, 0, -z), (x, 0, z), (-x, 0, z)])
            return [
                _triangle_mesh(quad if kind == "PlaneMesh" else quad[:, (0, 2, 1)], np.array((0, 1, 2, 0, 2, 3)))
            ]
        case "ConvexPolygonShape3D":
            return [array(values, "points", 3)]
        case "ConcavePolygonShape3D":
            return _concave(values)
        case "HeightMapShape3D":
            return [_height_map(values)]
        case "WorldBoundaryShape3D":
            ((*normal, offset),) = array(values, "plane", 4, (0, 1, 0, 0))
            frame = np.linalg.svd(np.array([normal]))[2] * np.array([[1.0], [2 * _BOUNDLESS], [2 * _BOUNDLESS]])
            return [_CUBE @ frame + np.array(normal) * (offset - 0.5)]
        case "CollisionPolygon3D":
            return _prisms(values, -number(values, "depth", 1) / 2, number(values, "depth", 1) / 2)
        case "CSGPolygon3D" if not values.get("mode"):
            return _prisms(values, -number(values, "depth", 1), 0.0, (0, 0, 0, 1, 1, 1, 1, 0))
        case "ArrayMesh":
            surfaces = values.get("_surfaces")
            listed = [each for each in surfaces if isinstance(each, dict)] if isinstance(surfaces, list) else []
            return [_surface(each) for each in listed if each.get("primitive", _TRIANGLES) == _TRIANGLES]
        case "CSGCombiner3D":
            return []
    raise InputError(f"Ledgelab does not read {'this mode of ' * (kind == 'CSGPolygon3D')}{kind}")


def placed(geometry: Geometry, matrix: Floats) -> Shape:
    """In world space. Any scale or mirroring goes into the vertices."""
    with np.errstate(all="ignore"):
        moved = (
            transformed(geometry, matrix)
            if isinstance(geometry, MeshObject)
            else geometry @ matrix[:3, :3].T + matrix[:3, 3]
        )
    points = moved.vertices if isinstance(moved, MeshObject) else np.unique(np.round(moved, 9) + 0.0, axis=0)
    if not len(points) or not (np.abs(points) <= limits.COORDINATE).all():
        raise InputError(f"it is empty, or lies beyond the limit of {limits.COORDINATE:,.0f} m")
    if isinstance(moved, MeshObject):
        mesh = Mesh(points + 0.0, moved.corners, moved.sizes)
        if not mesh.parts:
            raise InputError("none of its faces has any area")
        return mesh
    if len(points) > 4 * limits.CONVEX_FACES:
        raise InputError(f"it has more points than the limit of {4 * limits.CONVEX_FACES:,}")
    # Godot collides with a flat solid, so that is given a little thickness.
    across = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2][-1]
    if np.ptp(points @ across) < _SHEET / 2:
        points = np.vstack((points, points - across * math.copysign(_SHEET, across[1])))
    try:
        return Hull.of(list(map(vec, points.tolist())))
    except DegenerateError:
        raise InputError("it has no area") from None
