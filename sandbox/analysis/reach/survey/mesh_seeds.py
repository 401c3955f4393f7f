"""The seeds on large meshes, found as arrays. A cell may hold hundreds of triangles, and needs only a few."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach.survey.footing import footings
from sandbox.analysis.reach.survey.seeds import NO_FACE, SEEDS_PER_CELL, Seed
from sandbox.analysis.reach.survey.tiles import TILE, Cell, tile_box
from sandbox.geometry.arrays import Floats, Ints, dots, row_ids, run_starts, spread, starts_of
from sandbox.geometry.vec import UP, cross, unit, vec
from sandbox.physics.piece import MeshPieces
from sandbox.physics.store import PieceStore
from sandbox.physics.world import World
from sandbox.settings import Settings

_MOST_IN_A_CELL = 3  # at one height. More finds narrower gaps between obstacles, and each that fails is slow.
_INSET = 0.25  # cells by which a seed is moved in from the side of its face, if the face has room
_TINY = 1e-9  # It protects a division.
_CREST_DROP = 1e-6  # metres by which the faces beside a crest must fall away from it


class _FacePoints(NamedTuple):
    """N points on faces, each for one cell."""

    face: Ints  # (N,) in the store
    cell: Ints  # (N, 2)
    point: Floats  # (N, 3)
    off_centre: Floats  # (N,) metres from the middle of the cell


def seeds_on_meshes(
    world: World, meshes: Sequence[MeshPieces], tile: Cell, size: float, settings: Settings
) -> Iterator[Seed]:
    """Yield the seeds on the faces and the crests of some meshes, within a tile."""
    if not meshes:
        return
    store = world.store
    box = tile_box(tile, size)
    slots = np.concatenate([mesh.tree.query(box) + store.rows[mesh.body.id].pieces.start for mesh in meshes])
    _, faces = store.faces(np.sort(slots))
    walkable_faces = faces[store.planes[faces, 1] >= settings.walkable_y]
    if len(walkable_faces):
        yield from _on_faces(store, walkable_faces, tile, size, settings)
    if len(walkable_faces) < len(faces):
        yield from _on_crests(world, faces, tile, size, settings)


def _on_faces(store: PieceStore, faces: Ints, tile: Cell, size: float, settings: Settings) -> Iterator[Seed]:
    """Yield the seeds that are nearest the middle of each cell, at each height."""
    face, cell, point, off_centre = _points_for_cells(store, faces, tile, size)
    storey = np.floor(point[:, 1] / (settings.radius / 2)).astype(np.int64)
    group, _ = row_ids(np.column_stack((cell, storey)))
    order = np.lexsort((off_centre, group))
    firsts = run_starts(group[order])
    rank = np.arange(len(order)) - firsts.repeat(np.diff(firsts, append=len(order)))
    chosen = order[rank < _MOST_IN_A_CELL]
    slots = store.piece_of[face[chosen]]
    keys = np.column_stack((store.body[slots], store.part[slots], face[chosen] - store.first_plane[slots]))
    for (x, y, z), distance, key in zip(point[chosen].tolist(), off_centre[chosen].tolist(), keys.tolist()):
        yield Seed(off_centre=distance > 0, depth=-y, point=(x, y, z), face=tuple(key))


def _points_for_cells(store: PieceStore, faces: Ints, tile: Cell, size: float) -> _FacePoints:
    """Return a point of each face in each cell that it crosses. That is the cell's middle, if the face holds it."""
    bounds = store.bounds[store.piece_of[faces]]
    first_cell = np.array(tile) * TILE
    low = np.maximum(np.floor(bounds[:, [0, 2]] / size).astype(np.int64), first_cell)
    high = np.minimum(np.floor(bounds[:, [3, 5]] / size).astype(np.int64), first_cell + TILE - 1)
    counts = np.maximum(high - low + 1, 0)
    owner, number = spread(np.zeros(len(faces), np.int64), counts[:, 0] * counts[:, 1])
    cell = low[owner] + np.column_stack(np.divmod(number, counts[owner, 1]))
    face = faces[owner]
    middle = (cell + 0.5) * size
    flat = _inside_faces(store, face, middle, _INSET * size)
    nx, ny, nz, offset = store.planes[face].T
    x, z = flat.T
    point = np.column_stack((x, (offset - nx * x - nz * z) / ny, z))
    is_in_cell = (np.floor(flat / size) == cell).all(axis=1)
    off_centre = np.linalg.norm(flat - middle, axis=1)
    return _FacePoints(face[is_in_cell], cell[is_in_cell], point[is_in_cell], off_centre[is_in_cell])


def _inside_faces(store: PieceStore, faces: Ints, points: Floats, inset: float) -> Floats:
    """Return points (N, 2), seen from above. One that is outside its face (N,) is moved to a little inside it."""
    if not len(faces):
        return points
    owner, sides = store.sides(faces)
    firsts = starts_of(store.corner_count[faces])
    starts = store.corners[sides][:, [0, 2]]
    runs = store.corners[store.following[sides]][:, [0, 2]] - starts
    spokes = points[owner] - starts
    is_inside = np.logical_and.reduceat(runs[:, 1] * spokes[:, 0] >= runs[:, 0] * spokes[:, 1], firsts)
    shares = ((spokes * runs).sum(axis=1) / np.maximum((runs * runs).sum(axis=1), _TINY)).clip(0.0, 1.0)
    on_sides = starts + runs * shares[:, None]
    nearest = on_sides[np.lexsort((np.linalg.norm(on_sides - points[owner], axis=1), owner))[firsts]]
    inward = np.add.reduceat(starts, firsts) / store.corner_count[faces][:, None] - nearest
    share_inward = np.minimum(inset / np.maximum(np.linalg.norm(inward, axis=1), _TINY), 1.0)
    return np.where(is_inside[:, None], points, nearest + inward * share_inward[:, None])


def _on_crests(world: World, faces: Ints, tile: Cell, size: float, settings: Settings) -> Iterator[Seed]:
    """Yield points along the ridges between steep faces, wherever the capsule can balance."""
    store = world.store
    sides = _crest_sides(store, faces, settings)
    starts = store.corners[sides]
    runs = store.corners[store.following[sides]] - starts
    counts = np.ceil(SEEDS_PER_CELL * np.linalg.norm(runs, axis=1) / size).astype(np.int64)
    crest, step = spread(np.zeros(len(sides), np.int64), counts)
    points = starts[crest] + runs[crest] * ((step + 0.5) / counts[crest])[:, None]
    in_tile = np.flatnonzero((np.floor(points[:, [0, 2]] / size) // TILE == tile).all(axis=1))
    if not len(in_tile):
        return
    for row in in_tile[footings(world, settings, points[in_tile]).stands].tolist():
        point = vec(points[row].tolist())
        slot = store.piece_of[store.face_of[sides[crest[row]]]]
        face = (int(store.body[slot]), int(store.part[slot]), NO_FACE)
        across = unit(cross(vec(runs[crest[row]].tolist()), UP))
        yield Seed(off_centre=True, depth=-point[1], point=point, face=face, across=across)


def _crest_sides(store: PieceStore, faces: Ints, settings: Settings) -> Ints:
    """Return one side for each edge that is level enough to walk along, and from which steep faces fall away."""
    owner, sides = store.sides(faces)
    starts = store.corners[sides]
    ends = store.corners[store.following[sides]]
    along = (ends - starts) / np.maximum(np.linalg.norm(ends - starts, axis=1), _TINY)[:, None]
    up = np.array(UP) - along * along[:, 1:2]  # This is UP with its part along the edge removed.
    corner_counts = store.corner_count[faces]
    centroids = np.add.reduceat(starts, starts_of(corner_counts)) / corner_counts[:, None]
    falls_away = dots(up, centroids[owner] - starts) < -_CREST_DROP
    is_steep = store.planes[faces, 1][owner] < settings.walkable_y
    is_level = up[:, 1] >= settings.walkable_y**2
    representative, unique_sides = row_ids(starts + ends)  # The faces that share an edge agree on its middle.
    is_crest = np.ones(len(sides), bool)
    is_crest[representative[~(falls_away & is_steep & is_level)]] = False
    crests: Ints = sides[unique_sides[is_crest[unique_sides]]]
    return crests
