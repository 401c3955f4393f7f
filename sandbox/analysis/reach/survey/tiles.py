"""The survey's grid, seen from above: square cells, and the tiles of cells in which the work is done."""

import math
from collections.abc import Iterator
from itertools import islice, product

from sandbox.analysis.reach import config
from sandbox.errors import InputError
from sandbox.geometry.vec import Bounds, Vec, grown
from sandbox.physics.piece import MeshPieces
from sandbox.physics.world import World
from sandbox.sim.simulation import Simulation

TILE = 8  # cells along a tile's side
_TILE_HEIGHT = 1e6  # metres above and below zero, so that a tile holds every storey
_SMALLEST_CELL = 0.25  # metres, which keeps a thin character from having too many places
_COARSE_DIVISOR = 8  # how many times fewer places a coarse survey gives to open ground

Cell = tuple[int, int]  # along X and Z


def cell_size(sim: Simulation, coarse: bool = False) -> float:
    """Return the side of a cell, in metres.

    Wide ground with few ledges gets a coarser grid, so that the cost follows the ledges and not the area.
    """
    finest = round(max(sim.settings.radius * 5 / 3, _SMALLEST_CELL), 3)
    open_places = config.LEAST_PLACES / _COARSE_DIVISOR if coarse else config.LEAST_PLACES
    ledge_places = config.PLACES_PER_LEDGE * len(sim.edges.ledges())
    most_places = min(open_places + ledge_places, config.MOST_PLACES)
    spacing = math.sqrt(_ground_area(sim) / most_places)
    return finest * math.ceil(max(1.0, spacing / finest))


def _ground_area(sim: Simulation) -> float:
    """Return the area of the walkable faces, or of the level's footprint if that is less."""
    x0, _, z0, x1, _, z1 = sim.world.bounds()
    store = sim.world.store
    _, faces = store.faces(store.slots(), sim.settings.walkable_y)
    walkable_area = float(store.areas(faces).sum()) / 2
    return min((x1 - x0) * (z1 - z0), walkable_area)


def cell_at(point: Vec, size: float) -> Cell:
    """Return the cell that holds a point."""
    return math.floor(point[0] / size), math.floor(point[2] / size)


def cells_under(box: Bounds, size: float) -> Iterator[Cell]:
    """Yield the cells that a box covers."""
    x0, _, z0, x1, _, z1 = box
    for x in range(math.floor(x0 / size), math.floor(x1 / size) + 1):
        for z in range(math.floor(z0 / size), math.floor(z1 / size) + 1):
            yield x, z


def cells_in(tile: Cell) -> Iterator[Cell]:
    """Yield the cells of a tile."""
    tile_x, tile_z = tile
    for x, z in product(range(TILE), repeat=2):
        yield tile_x * TILE + x, tile_z * TILE + z


def tile_box(tile: Cell, size: float) -> Bounds:
    """Return the bounds of a tile whose cells have this size."""
    x, z = tile
    side = TILE * size
    return x * side, -_TILE_HEIGHT, z * side, (x + 1) * side, _TILE_HEIGHT, (z + 1) * side


def tiles_of(world: World, size: float, can_swim: bool) -> set[Cell]:
    """Return the tiles that have ground or water to survey. Raise InputError if the ground is too large."""
    side = TILE * size
    tiles: set[Cell] = set()
    if can_swim:
        for box in _water_boxes(world):
            tiles.update(islice(cells_under(box, side), config.MOST_TILES))
    for body_id in world.conditional.keys() | world.powered.keys():
        tiles.update(islice(cells_under(world.movers[body_id], side), config.MOST_TILES))
    for body_id, pieces in world.pieces.items():
        if body_id not in world.store.rows:
            continue
        # A mesh is taken whole, so that no object is made for each of its triangles.
        for piece in [pieces] if isinstance(pieces, MeshPieces) else pieces:
            x0, _, z0, x1, _, z1 = piece.bounds
            tiles_covered = (x1 - x0) * (z1 - z0) / side**2
            if max(len(tiles), tiles_covered) > config.MOST_TILES:
                limit = config.MOST_TILES * side**2 / 1e6
                raise InputError(f"{piece.body.label}: the ground is larger than reach's limit of {limit:.1f} km2")
            tiles.update(cells_under(piece.bounds, side))
    return tiles


def _water_boxes(world: World) -> Iterator[Bounds]:
    """Yield the footprint of each water volume. A sea is swum only as far as the level goes."""
    level_x0, _, level_z0, level_x1, _, level_z1 = grown(world.bounds(), config.NEARBY)
    for body_id, box in world.volumes.items():
        effect = world.bodies[body_id].effect
        if effect and effect.water:
            x0, _, z0, x1, _, z1 = box
            yield max(x0, level_x0), 0.0, max(z0, level_z0), min(x1, level_x1), 0.0, min(z1, level_z1)
