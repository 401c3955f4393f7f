"""Gives the mesh readers their units, axes and limits, and the hint about scale."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.imported import ImportedNode, ImportedScene
from sandbox.geometry.arrays import Floats, Ints
from sandbox.geometry.polyhedron import DegenerateError
from sandbox.geometry.transform import rotation_matrix
from sandbox.geometry.vec import heading, scale, size_of, union, vec
from sandbox.level.game import GameFile, matches
from sandbox.level.model import ImportOptions
from sandbox.physics.body import Body, Colour, Hull, Mesh, Shape

# The rotation that stands a file up, by the axis that is up in it.
_UPRIGHT = {
    "y": (0.0, 0.0, 0.0),
    "z": (-90.0, 0.0, 0.0),
    "x": (0.0, 0.0, 90.0),
    "-y": (180.0, 0.0, 0.0),
    "-z": (90.0, 0.0, 0.0),
    "-x": (0.0, 0.0, -90.0),
}
# A level outside this range of metres across is probably in another unit.
_SMALLEST_USUAL = 1.0
_LARGEST_USUAL = 800.0


@dataclass(frozen=True, slots=True)
class MeshObject:
    """A named mesh of polygons, as a file holds it."""

    name: str
    source: str
    vertices: Floats  # (V, 3), in the file's axes and units
    corners: Ints  # of all its faces, in a row
    sizes: Ints  # of its faces
    materials: Sequence[tuple[str, int]] = ()  # runs of its faces, each with a name and a count
    colour: Colour | None = None  # of most of its faces


def to_world(options: ImportOptions) -> Floats:
    """Return the matrix (3, 3) that takes a mesh file's coordinates to metres with Y up."""
    return np.array([scale(row, options.scale) for row in rotation_matrix(_UPRIGHT[options.up])])


def transformed(mesh: MeshObject, matrix: Floats) -> MeshObject:
    """Return a mesh of triangles under a matrix (4, 4). Its fronts stay its fronts in a mirror."""
    with np.errstate(all="ignore"):
        # Single precision holds no more than this, and what it adds beyond would open seams.
        vertices = np.round(mesh.vertices @ matrix[:3, :3].T + matrix[:3, 3], 6)
        mirrored = np.linalg.det(matrix[:3, :3]) < 0
    corners = mesh.corners
    if mirrored:
        corners = corners.reshape(-1, 3)[:, ::-1].ravel()
    return replace(mesh, vertices=vertices, corners=corners)


def place_node(node: ImportedNode, matrix: Floats, options: ImportOptions, forward: float = 1.0) -> None:
    """Set a node's point and facing from a matrix (4, 4). It faces along Z, or against Z if `forward` is -1."""
    with np.errstate(all="ignore"):
        point = to_world(options) @ matrix[:3, 3]
        ahead = to_world(options) @ matrix[:3, 2] * forward
    if (np.abs(point) <= limits.COORDINATE).all() and np.isfinite(ahead).all():
        node.point = vec((point + 0.0).tolist())
        node.facing = round(math.degrees(heading(vec(ahead))), 4) % 360


def as_hull(shape: Shape | None) -> Shape | None:
    """Return the hull of a mesh. Any other shape, and a mesh that is flat or has too many points, is unchanged."""
    if not isinstance(shape, Mesh):
        return shape
    points = np.unique(shape.points, axis=0)
    if 0 < len(points) <= limits.CONVEX_FACES:
        with contextlib.suppress(DegenerateError):
            return Hull.of([vec(point) for point in points.tolist()])
    return shape


def mesh_nodes(
    path: Path, mesh: MeshObject, owner: ImportedNode, options: ImportOptions, game: GameFile, warnings: list[str]
) -> Iterator[ImportedNode]:
    """Yield a mesh as one solid node, except that each material which a rule names gets a node of its own."""
    if not np.isfinite(mesh.vertices).all():
        raise InputError(f"{path}: {mesh.source}: a vertex is not a finite number")
    if np.abs(mesh.vertices).max() > limits.COORDINATE / options.scale:
        cause = f"a vertex lies beyond the limit of {limits.COORDINATE:,.0f} m; if the unit is wrong, use --scale"
        raise InputError(f"{path}: {mesh.source}: {cause}")
    groups = _material_groups(mesh, game)
    for materials in groups:
        part = _with_only(mesh, materials) if len(groups) > 1 else mesh
        if len(part.sizes) == 0:
            continue
        shape = Mesh(part.vertices @ to_world(options).T + 0.0, part.corners, part.sizes)
        if not shape.parts:
            warnings.append(f"{path}: {mesh.source}: skipped, as none of its faces has any area")
            continue
        labels = {**owner.labels, "texture": tuple(name for name in materials if name)}
        node = ImportedNode(mesh.source, mesh.name, "solid", "a mesh is solid", labels, owner.keys, owner, shape)
        node.colour = mesh.colour
        yield node


def _material_groups(mesh: MeshObject, game: GameFile) -> list[list[str]]:
    """Group the names of a mesh's materials: each one that a rule names stands alone, and the rest go together."""
    if not mesh.materials:
        return [[]]
    patterns = [rule.patterns["texture"] for rule in game.rules if "texture" in rule.patterns]
    groups: dict[str, list[str]] = {}
    for name in dict.fromkeys(name for name, _ in mesh.materials):
        has_rule = any(matches((name,), pattern) for pattern in patterns)
        groups.setdefault(name if has_rule else "", []).append(name)
    return list(groups.values())


def _with_only(mesh: MeshObject, materials: list[str]) -> MeshObject:
    """Return the part of a mesh that has these materials."""
    is_run_kept = [name in materials for name, _ in mesh.materials]
    run_lengths = [count for _, count in mesh.materials]
    is_face_kept = np.repeat(is_run_kept, run_lengths)
    used, corners = np.unique(mesh.corners[is_face_kept.repeat(mesh.sizes)], return_inverse=True)
    return MeshObject(mesh.name, mesh.source, mesh.vertices[used], corners, mesh.sizes[is_face_kept])


def check_meshes(path: Path, scene: ImportedScene, options: ImportOptions) -> None:
    """Refuse an empty file. For one that is plainly in other units or axes, name the option that corrects it."""
    shapes = [node.shape for node in scene.nodes if node.shape]
    if not shapes:
        raise InputError(f"{path}: the file holds no face with any area")
    width, height, depth = size_of(union(Body(0, shape).bounds() for shape in shapes))
    extent = max(width, height, depth)
    if not _SMALLEST_USUAL <= extent <= _LARGEST_USUAL:
        guess = "100" if extent < _SMALLEST_USUAL else "0.01 for centimetres, or 0.001 for millimetres"
        scene.warnings.append(
            f"{path}: the level is {extent:.4g} m across; if its unit is not the metre, try --scale {guess}"
        )
    is_tall_and_thin = height > 8 and 0 <= 2.5 * depth < min(width, height)
    if options.up == "y" and is_tall_and_thin:
        scene.warnings.append(
            f"{path}: the level is tall and thin, as if it stood on its side; if Z is up in it, try --up z"
        )
