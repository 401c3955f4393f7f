"""What the mesh readers share: units, axes, limits and the hint about scale."""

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
from sandbox.physics.body import Body, Hull, Mesh, Shape

# The rotation that stands a file up, by the axis that is up in it.
_UPRIGHT = {
    "y": (0.0, 0.0, 0.0),
    "z": (-90.0, 0.0, 0.0),
    "x": (0.0, 0.0, 90.0),
    "-y": (180.0, 0.0, 0.0),
    "-z": (90.0, 0.0, 0.0),
    "-x": (0.0, 0.0, -90.0),
}
_USUAL_SIZES = (1.0, 800.0)  # metres across; outside this the file is probably in another unit


@dataclass(frozen=True, slots=True)
class MeshObject:
    name: str
    source: str
    vertices: Floats  # (V, 3), in the file's axes and units
    corners: Ints  # of all its faces, in a row
    sizes: Ints  # of its faces
    materials: Sequence[tuple[str, int]] = ()  # runs of its faces, each with a name and a count


def to_world(options: ImportOptions) -> Floats:
    """The matrix (3, 3) that takes a mesh file's coordinates to metres with Y up."""
    return np.array([scale(row, options.scale) for row in rotation_matrix(_UPRIGHT[options.up])])


def transformed(mesh: MeshObject, matrix: Floats) -> MeshObject:
    """A mesh of triangles under a matrix (4, 4). Its fronts stay its fronts in a mirror."""
    with np.errstate(all="ignore"):
        # Single precision holds no more than this, and what it adds beyond would open seams.
        vertices = np.round(mesh.vertices @ matrix[:3, :3].T + matrix[:3, 3], 6)
        mirrored = np.linalg.det(matrix[:3, :3]) < 0
    return replace(
        mesh, vertices=vertices, corners=mesh.corners.reshape(-1, 3)[:, ::-1].ravel() if mirrored else mesh.corners
    )


def placed_at(node: ImportedNode, matrix: Floats, options: ImportOptions, forward: float = 1.0) -> None:
    """Give a thing the place of a node, and the facing of its Z axis."""
    with np.errstate(all="ignore"):
        point, ahead = to_world(options) @ matrix[:3, 3], to_world(options) @ matrix[:3, 2] * forward
    if (np.abs(point) <= limits.COORDINATE).all() and np.isfinite(ahead).all():
        node.point, node.facing = vec((point + 0.0).tolist()), round(math.degrees(heading(vec(ahead))), 4) % 360


def as_hull(shape: Shape | None) -> Shape | None:
    """The hull of a mesh, unless it is flat or has too many points."""
    points = np.unique(shape.points, axis=0) if isinstance(shape, Mesh) else ()
    with contextlib.suppress(DegenerateError):
        if 0 < len(points) <= limits.CONVEX_FACES:
            return Hull.of(list(map(vec, np.asarray(points).tolist())))
    return shape


def mesh_nodes(
    path: Path, mesh: MeshObject, owner: ImportedNode, options: ImportOptions, game: GameFile, warnings: list[str]
) -> Iterator[ImportedNode]:
    """The mesh as one solid, but with the faces of each material that a rule names as a thing of their own."""
    if not np.isfinite(mesh.vertices).all():
        raise InputError(f"{path}: {mesh.source}: a vertex is not a finite number")
    if np.abs(mesh.vertices).max() > limits.COORDINATE / options.scale:
        cause = f"a vertex lies beyond the limit of {limits.COORDINATE:,.0f} m; if the unit is wrong, use --scale"
        raise InputError(f"{path}: {mesh.source}: {cause}")
    patterns = [rule.patterns["texture"] for rule in game.rules if "texture" in rule.patterns]
    parts: dict[str, list[str]] = {} if mesh.materials else {"": []}
    for name in dict.fromkeys(name for name, _ in mesh.materials):
        parts.setdefault(name if any(matches((name,), each) for each in patterns) else "", []).append(name)
    for names in parts.values():
        points, corners, sizes = mesh.vertices, mesh.corners, mesh.sizes
        if len(parts) > 1:
            kept = np.repeat([name in names for name, _ in mesh.materials], [count for _, count in mesh.materials])
            used, corners = np.unique(corners[kept.repeat(sizes)], return_inverse=True)
            points, sizes = points[used], sizes[kept]
        shape = Mesh(points @ to_world(options).T + 0.0, corners, sizes) if len(sizes) else None
        if shape and shape.parts:
            labels = {**owner.labels, "texture": tuple(filter(None, names))}
            yield ImportedNode(mesh.source, mesh.name, "solid", "a mesh is solid", labels, owner.keys, owner, shape)
        elif shape:
            warnings.append(f"{path}: {mesh.source}: skipped, as none of its faces has any area")


def check_meshes(path: Path, found: ImportedScene, options: ImportOptions) -> None:
    """Refuse an empty file. For one that is plainly in other units or axes, name the option that corrects it."""
    shapes = [node.shape for node in found.nodes if node.shape]
    if not shapes:
        raise InputError(f"{path}: the file holds no face with any area")
    sizes = size_of(union(Body(0, shape).bounds() for shape in shapes))
    if not _USUAL_SIZES[0] <= max(sizes) <= _USUAL_SIZES[1]:
        guess = "100" if max(sizes) < 1 else "0.01 for centimetres, or 0.001 for millimetres"
        found.warnings.append(
            f"{path}: the level is {max(sizes):.4g} m across; if its unit is not the metre, try --scale {guess}"
        )
    if options.up == "y" and 0 <= 2.5 * sizes[2] < min(sizes[:2]) and sizes[1] > 8:
        found.warnings.append(
            f"{path}: the level is tall and thin, as if it stood on its side; if Z is up in it, try --up z"
        )
