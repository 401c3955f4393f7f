"""Turns Godot's shapes, meshes and CSG nodes into geometry. Sizes that are left out have Godot's defaults."""

import base64
import binascii
import math
from collections.abc import Callable, Mapping, Sequence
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
MOST_SIDES = 64  # of a cylinder
_TRIANGLES = 3  # the primitive of an ArrayMesh's surface
_COMPRESSED = 1 << 29  # a flag of its format
_POINTS_FIRST = 1 << 35  # Before Godot 4.2, each point is followed by its normal and its tangent.


def number(values: Values, key: str, default: float) -> float:
    """Return a property that must be a finite number."""
    value = values.get(key, default)
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise InputError(f"its {key} is not a finite number")
    return float(value)


def array(values: Values, key: str, width: int, default: Sequence[float] = ()) -> Floats:
    """Return a vector or a packed array as rows (N, width). With a default, it must be as long as that."""
    value = values.get(key)
    numbers = None
    if isinstance(value, Call):
        numbers = value.arguments
    elif value is None:
        numbers = np.array(default, float)
    if (
        not isinstance(numbers, np.ndarray)
        or len(numbers) % width
        or not np.isfinite(numbers).all()
        or (default and len(numbers) != len(default))
    ):
        raise InputError(f"its {key} does not hold whole sets of {width} finite numbers")
    return numbers.reshape(-1, width)


def _lathe(profile: Sequence[tuple[float, float]], sides: int = _SIDES) -> Floats:
    """Return the points (N, 3) made by turning pairs of a radius and a height about the Y axis."""
    sides = max(3, min(sides, MOST_SIDES))
    turns = np.arange(sides) * math.tau / sides
    return np.array(
        [(radius * math.cos(turn), y, radius * math.sin(turn)) for radius, y in profile for turn in turns]
    )


def round_solid(radius: float, height: float, sides: int = 12) -> Floats:
    """Return the points (N, 3) of a capsule of this whole height, or of a ball."""
    cap_centre = max(0.0, height / 2 - radius)
    profile = []
    for latitude in np.linspace(0, math.pi / 2, sides // 4 + 1):
        ring_radius = radius * math.cos(latitude)
        ring_height = radius * math.sin(latitude) + cap_centre
        profile.append((ring_radius, -ring_height))
        profile.append((ring_radius, ring_height))
    return _lathe(profile, sides)


def _concave(values: Values) -> list[Geometry]:
    """Return the triangles of a concave shape.

    Raises InputError for a sheet that is solid only from below, since Ledgelab's are solid from both sides.
    """
    points = array(values, "data", 9).reshape(-1, 3)
    first_corners = points[0::3]
    normals = np.cross(points[2::3] - first_corners, points[1::3] - first_corners)
    looks_down = normals[:, 1] < -0.7 * np.linalg.norm(normals, axis=1)
    if len(points) and looks_down.all():
        if values.get("backface_collision") is not True:
            raise InputError("its faces all look down, and a character falls through their backs")
        points = points[::-1]
    return [_triangle_mesh(points, np.arange(len(points)))] if len(points) else []


def _triangle_mesh(points: Floats, corners: Ints) -> MeshObject:
    """Make a mesh from Godot's triangles, whose fronts run clockwise."""
    if len(corners) > 3 * limits.MESH_FACES:
        raise InputError(f"it has more faces than the limit of {limits.MESH_FACES:,}")
    return MeshObject("", "", points, corners.reshape(-1, 3)[:, ::-1].ravel(), np.full(len(corners) // 3, 3))


def _height_map(values: Values) -> MeshObject:
    """Return two triangles for each cell of a grid of heights, which is centred on the origin."""
    width = int(number(values, "map_width", 2))
    depth = int(number(values, "map_depth", 2))
    heights = array(values, "map_data", 1).ravel() if "map_data" in values else np.zeros(4)
    if min(width, depth) < 2 or len(heights) != width * depth:
        raise InputError("its map_data does not have map_width times map_depth heights")
    z, x = np.divmod(np.arange(width * depth), width)
    first = np.flatnonzero((x < width - 1) & (z < depth - 1))
    corners = first[:, None] + (0, 1, width, 1, width + 1, width)
    return _triangle_mesh(np.column_stack((x - (width - 1) / 2, heights, z - (depth - 1) / 2)), corners.ravel())


def _prisms(values: Values, near: float, far: float, default: Sequence[float] = ()) -> list[Geometry]:
    """Return the convex parts of a polygon in X and Y that is drawn out along Z."""
    flat = array(values, "polygon", 2) if "polygon" in values else np.reshape(default, (-1, 2))
    if not 3 <= len(flat) <= limits.CONVEX_FACES:
        raise InputError(f"its polygon needs 3 to {limits.CONVEX_FACES:,} corners")
    ring = [(x, y, 0.0) for x, y in flat.tolist()]
    edges = np.roll(flat, -1, axis=0) - flat
    turns = edges[:, 0] * np.roll(edges[:, 1], -1) - edges[:, 1] * np.roll(edges[:, 0], -1)
    signed_area = float((flat[:, 0] * edges[:, 1]).sum() + (edges[:, 0] * edges[:, 1]).sum() / 2)
    facing = math.copysign(1.0, signed_area)
    is_convex = (turns * facing >= 0).all()
    parts = [range(len(ring))] if is_convex else triangulate(ring, (0.0, 0.0, facing))
    prisms: list[Geometry] = []
    for part in parts:
        outline = [ring[corner] for corner in part]
        prisms.append(np.array([(x, y, z) for x, y, _ in outline for z in (near, far)]))
    return prisms


def _bytes(surface: Values, key: str) -> bytes:
    """Return a PackedByteArray, which is written as numbers or as base64."""
    value = surface.get(key)
    arguments = value.arguments if isinstance(value, Call) else []
    if isinstance(arguments, np.ndarray):
        return arguments.clip(0, 255).astype(np.uint8).tobytes()
    if not arguments:
        return b""
    try:
        return base64.b64decode(str(arguments[0]))
    except (binascii.Error, ValueError):
        raise InputError(f"its {key} is not valid base64") from None


def _surface(surface: Values) -> MeshObject:
    """Decode one surface of an ArrayMesh."""
    count = int(number(surface, "vertex_count", 0))
    data = _bytes(surface, "vertex_data")
    flags = int(number(surface, "format", 0))
    packed = flags & _COMPRESSED
    point_bytes = 8 if packed else 12
    if not 0 < count * point_bytes <= len(data):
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
    indices = _bytes(surface, "index_data")
    width = 2 if count <= 1 << 16 else 4
    if indices:
        order = np.frombuffer(indices, f"<u{width}", len(indices) // width).astype(np.int64)
    else:
        order = np.arange(count)
    if len(order) < 3 or order.max() >= count:
        raise InputError("its triangles name vertices that it does not have")
    return _triangle_mesh(points, order[: len(order) // 3 * 3])


def _array_mesh(values: Values) -> list[Geometry]:
    surfaces = values.get("_surfaces")
    if not isinstance(surfaces, list):
        return []
    return [
        _surface(surface)
        for surface in surfaces
        if isinstance(surface, dict) and surface.get("primitive", _TRIANGLES) == _TRIANGLES
    ]


def _box(values: Values) -> list[Geometry]:
    return [_CUBE * array(values, "size", 3, (1, 1, 1))]


def _ball(values: Values) -> list[Geometry]:
    radius = number(values, "radius", 0.5)
    return [round_solid(radius, 2 * radius)]


def _capsule(values: Values) -> list[Geometry]:
    return [round_solid(number(values, "radius", 0.5), number(values, "height", 2))]


def _cylinder(values: Values, sides: int = _SIDES) -> list[Geometry]:
    radius = number(values, "radius", 0.5)
    half_height = number(values, "height", 2) / 2
    top_radius = 0.0 if values.get("cone") else number(values, "top_radius", radius)
    bottom_radius = number(values, "bottom_radius", radius)
    return [_lathe([(bottom_radius, -half_height), (top_radius, half_height)], sides)]


def _wedge(values: Values) -> list[Geometry]:
    """Return a PrismMesh, which is a box whose top is drawn together into a ridge."""
    ridge = np.where(_CUBE[:, 1] > 0, number(values, "left_to_right", 0.5) - 0.5, _CUBE[:, 0])
    return [np.column_stack((ridge, _CUBE[:, 1:])) * array(values, "size", 3, (1, 1, 1))]


def _rectangle(values: Values, default_size: float, axes: tuple[int, int, int]) -> list[Geometry]:
    """Return a rectangle in X and Z, with its coordinates then put in the order of `axes`."""
    x, z = array(values, "size", 2, (default_size, default_size))[0] / 2
    corners = np.array([(-x, 0, -z), (x, 0, -z), (x, 0, z), (-x, 0, z)])
    return [_triangle_mesh(corners[:, axes], np.array((0, 1, 2, 0, 2, 3)))]


def _world_boundary(values: Values) -> list[Geometry]:
    """Return a wide slab, one metre thick, in place of an endless plane."""
    *normal, offset = array(values, "plane", 4, (0, 1, 0, 0))[0]
    _, _, axes = np.linalg.svd(np.array([normal]))  # The first is along the normal, and the others are across it.
    frame = axes * np.array([[1.0], [2 * _BOUNDLESS], [2 * _BOUNDLESS]])
    return [_CUBE @ frame + np.array(normal) * (offset - 0.5)]


def _collision_polygon(values: Values) -> list[Geometry]:
    half_depth = number(values, "depth", 1) / 2
    return _prisms(values, -half_depth, half_depth)


def _csg_polygon(values: Values) -> list[Geometry]:
    if values.get("mode"):
        raise InputError("only Godot can spin a CSGPolygon3D, or draw it along a path")
    return _prisms(values, -number(values, "depth", 1), 0.0, (0, 0, 0, 1, 1, 1, 1, 0))


_READERS: dict[str, Callable[[Values], list[Geometry]]] = {
    "ArrayMesh": _array_mesh,
    "BoxMesh": _box,
    "BoxShape3D": _box,
    "CapsuleMesh": _capsule,
    "CapsuleShape3D": _capsule,
    "CollisionPolygon3D": _collision_polygon,
    "ConcavePolygonShape3D": _concave,
    "ConvexPolygonShape3D": lambda values: [array(values, "points", 3)],
    "CSGBox3D": _box,
    "CSGCombiner3D": lambda values: [],
    "CSGCylinder3D": lambda values: _cylinder(values, int(number(values, "sides", 8))),
    "CSGPolygon3D": _csg_polygon,
    "CylinderMesh": _cylinder,
    "CylinderShape3D": _cylinder,
    "HeightMapShape3D": lambda values: [_height_map(values)],
    "PlaneMesh": lambda values: _rectangle(values, 2, (0, 1, 2)),
    "PrismMesh": _wedge,
    "QuadMesh": lambda values: _rectangle(values, 1, (0, 2, 1)),
    "SphereMesh": _ball,
    "SphereShape3D": _ball,
    "WorldBoundaryShape3D": _world_boundary,
}


def geometry_of(kind: str, values: Values) -> list[Geometry]:
    """Return the parts of a shape, mesh or CSG node in its own space. Raises InputError if it cannot be read."""
    if kind not in _READERS:
        raise InputError(f"Ledgelab does not read {kind}")
    return _READERS[kind](values)


def placed(geometry: Geometry, matrix: Floats) -> Shape:
    """Return geometry as a shape in world space. Any scale or mirroring goes into the vertices."""
    moved: Geometry
    with np.errstate(all="ignore"):
        if isinstance(geometry, MeshObject):
            moved = transformed(geometry, matrix)
        else:
            moved = geometry @ matrix[:3, :3].T + matrix[:3, 3]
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
    _, _, axes = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    across = axes[-1]  # The points spread least along this one.
    if np.ptp(points @ across) < _SHEET / 2:
        points = np.vstack((points, points - across * math.copysign(_SHEET, across[1])))
    try:
        return Hull.of(list(map(vec, points.tolist())))
    except DegenerateError:
        raise InputError("it has no area") from None
