"""The points on faces, crests and spheres from which the survey looks for places to stand."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sandbox.analysis.reach.survey.tiles import TILE, Cell, cell_at, cells_in, tile_box
from sandbox.edges.initial import walkable_faces
from sandbox.geometry.polygons import clip, sides
from sandbox.geometry.vec import DOWN, UP, ZERO, Vec, advance, cross, dot, lerp, mean, raised, sub, touching, unit
from sandbox.physics.piece import Piece
from sandbox.settings import Settings

NO_FACE = -1  # the face number of a seed on a crest or a sphere
_CREST_TOLERANCE = 1e-6  # metres by which rounding may lift a vertex above a crest
SEEDS_PER_CELL = 2  # along a crest, so that few of the cells that it crosses are missed
_RAY_HEIGHT = 1  # metres above a sphere from which rays are cast down at it

FaceKey = tuple[int, int, int]  # body, part and face


class Seed(NamedTuple):
    """A point from which to look for a place. Those that sort first are preferred."""

    off_centre: bool
    depth: float
    point: Vec
    face: FaceKey
    across: Vec = ZERO  # for a crest, the horizontal direction square to it


def seeds_on(pieces: Iterable[Piece], tile: Cell, size: float, settings: Settings) -> Iterator[Seed]:
    """Yield the seeds on some pieces. They include all that are within a tile."""
    for piece in pieces:
        yield from _on_piece(piece, tile, size, settings)


def by_cell(seeds: Iterable[Seed], tile: Cell, size: float) -> dict[Cell, list[Seed]]:
    """Return the seeds of each cell of a tile that has any, in the order in which they are to be tried."""
    seeds_of_cell = defaultdict(list)
    for seed in sorted(seeds, key=lambda seed: (seed.across != ZERO, seed)):  # Faces are preferred to crests.
        x, z = cell_at(seed.point, size)
        if (x // TILE, z // TILE) == tile:
            seeds_of_cell[x, z].append(seed)
    return seeds_of_cell


def _on_piece(piece: Piece, tile: Cell, size: float, settings: Settings) -> Iterator[Seed]:
    if piece.radius:
        yield from _on_sphere(piece, tile, size, settings)
        return
    faces = walkable_faces(piece, settings.walkable_y)
    for face in faces:
        yield from _on_face(piece, face, tile, size)
    if not faces:
        yield from _on_crests(piece, tile, size, settings)


def _on_face(piece: Piece, face: int, tile: Cell, size: float) -> Iterator[Seed]:
    """Yield the centre of each cell on a face or, where the face misses that, the middle of its patch."""
    tile_x, tile_z = tile
    corners = piece.solid.corners(face)
    nx, ny, nz, offset = piece.solid.planes[face]
    for cell_x in range(tile_x * TILE, (tile_x + 1) * TILE):
        strip = clip(corners, (1, 0, 0, (cell_x + 1) * size))
        strip = clip(strip, (-1, 0, 0, -cell_x * size))
        if not strip:
            continue
        first_z = max(tile_z * TILE, math.floor(min(z for _, _, z in strip) / size) - 1)
        last_z = min((tile_z + 1) * TILE - 1, math.floor(max(z for _, _, z in strip) / size) + 1)
        for cell_z in range(first_z, last_z + 1):
            x = (cell_x + 0.5) * size
            z = (cell_z + 0.5) * size
            is_central = _covers(strip, x, z)
            if is_central:
                point = (x, (offset - nx * x - nz * z) / ny, z)
            else:
                patch = clip(strip, (0, 0, 1, (cell_z + 1) * size))
                patch = clip(patch, (0, 0, -1, -cell_z * size))
                if not patch:
                    continue
                point = mean(patch)
            yield Seed(off_centre=not is_central, depth=-point[1], point=point, face=(*piece.key, face))


def _covers(polygon: Sequence[Vec], x: float, z: float) -> bool:
    """Return whether a convex polygon that faces up holds a point, seen from above."""
    ax, _, az = polygon[-1]
    for bx, _, bz in polygon:
        if (bz - az) * (x - ax) < (bx - ax) * (z - az):
            return False
        ax = bx
        az = bz
    return True


def _on_crests(piece: Piece, tile: Cell, size: float, settings: Settings) -> Iterator[Seed]:
    """Yield points along the ridges between steep faces. A capsule can balance there, though there is no ledge."""
    solid = piece.solid
    box = tile_box(tile, size)
    edges = {(min(side), max(side)) for face in solid.faces for side in sides(face)}
    for first, second in sorted(edges):
        start = solid.vertices[first]
        end = solid.vertices[second]
        along = unit(sub(end, start))
        up = unit(advance(UP, along, -along[1]))
        is_crest = up[1] >= settings.walkable_y and all(
            dot(up, sub(vertex, start)) < _CREST_TOLERANCE for vertex in solid.vertices
        )
        if not is_crest:
            continue
        count = math.ceil(SEEDS_PER_CELL * math.dist(start, end) / size)
        for step in range(count):
            point = lerp(start, end, (step + 0.5) / count)
            if touching(box, (*point, *point)):
                across = unit(cross(along, UP))
                yield Seed(off_centre=True, depth=-point[1], point=point, face=(*piece.key, NO_FACE), across=across)


def _on_sphere(piece: Piece, tile: Cell, size: float, settings: Settings) -> Iterator[Seed]:
    """Yield the top of a sphere, and the centre of each cell in which it is level enough to stand on."""
    top = raised(piece.solid.vertices[0], piece.radius)
    top_x, top_y, top_z = top
    face = (*piece.key, NO_FACE)
    yield Seed(off_centre=False, depth=-top_y, point=top, face=face, across=(1.0, 0.0, 0.0))
    for cell_x, cell_z in cells_in(tile):
        above = ((cell_x + 0.5) * size, top_y + _RAY_HEIGHT, (cell_z + 0.5) * size)
        hit = piece.ray(above, DOWN, piece.radius + _RAY_HEIGHT)
        if not hit:
            continue
        distance, normal = hit
        if normal[1] >= settings.walkable_y:
            point = raised(above, -distance)
            outward = unit((point[0] - top_x, 0.0, point[2] - top_z))
            yield Seed(off_centre=False, depth=-point[1], point=point, face=face, across=outward)
