"""Surveys a level's ground tile by tile, and keeps the tiles that an edit does not touch."""

from sandbox.analysis.reach.ground import Ground
from sandbox.analysis.reach.places import TILE, Cell, Place, cell_size, cells_under, survey, tile_box
from sandbox.analysis.reach.walks import connect
from sandbox.analysis.workers import Workers
from sandbox.edges.index import Progress
from sandbox.errors import InputError
from sandbox.geometry.vec import Bounds, Vec, grown, touching
from sandbox.physics.piece import MeshPieces
from sandbox.physics.world import World

MOST_TILES = 100_000  # about 1.6 square kilometres of ground, on the finest grid


class Surveyor:
    def __init__(self) -> None:
        self._how = (0.0, False)  # the size of a cell, and whether the walks are estimated
        self._places: dict[Cell, list[Place]] = {}
        self._walks: dict[Cell, list[tuple[Vec, Vec]]] = {}

    def forget(self, box: Bounds | None = None) -> None:
        size = self._how[0]
        for kept, reach in ((self._places, 3 * size), (self._walks, 6 * size)):
            for tile in [tile for tile in kept if not box or touching(tile_box(tile, size), grown(box, reach))]:
                del kept[tile]

    def survey(self, workers: Workers, tell: Progress, estimated: bool, coarse: bool = False) -> Ground:
        """Walks are played unless they are to be `estimated`, as for a search that plays those that it needs."""
        size = cell_size(workers.sim, coarse)
        if self._how != (size, estimated):
            self._how, self._places, self._walks = (size, estimated), {}, {}
        wanted = _tiles_of(workers.sim.world, size)
        tiles, share = sorted(wanted), 0.55 if estimated else 0.35
        todo = [tile for tile in tiles if tile not in self._places]
        for count, (tile, places) in enumerate(zip(todo, workers.map(survey, [(tile, size) for tile in todo]))):
            self._places[tile] = places
            tell(share * count / len(todo))
        todo = [tile for tile in tiles if tile not in self._walks]
        jobs = [(self._places[tile], self._around(tile, wanted), estimated) for tile in todo]
        for count, (tile, walks) in enumerate(zip(todo, workers.map(connect, jobs))):
            self._walks[tile] = walks
            tell(share + (1 - share) * count / len(todo))
        every = (place for tile in tiles for place in self._places[tile])
        return Ground(every, (walk for tile in tiles for walk in self._walks[tile]), size)

    def _around(self, tile: Cell, tiles: set[Cell]) -> list[Place]:
        """The places in a tile and in the cells that border it."""
        x, z = tile
        near = (
            place
            for dx in (0, 1)
            for dz in (-1, 0, 1)
            if (x + dx, z + dz) in tiles
            for place in self._places[x + dx, z + dz]
        )
        return [
            place for place in near if place.cell[0] <= (x + 1) * TILE and -1 <= place.cell[1] - z * TILE <= TILE
        ]


def _tiles_of(world: World, size: float) -> set[Cell]:
    tiles: set[Cell] = set()
    for own in (own for number, own in world.pieces.items() if number in world.store.rows):
        for piece in [own] if isinstance(own, MeshPieces) else own:
            x0, _, z0, x1, _, z1 = piece.bounds
            if max(len(tiles), (x1 - x0) * (z1 - z0) / (TILE * size) ** 2) > MOST_TILES:
                limit = MOST_TILES * (TILE * size) ** 2 / 1e6
                raise InputError(f"{piece.body.label}: the ground is larger than reach's limit of {limit:.1f} km2")
            tiles.update(cells_under(piece.bounds, TILE * size))
    return tiles
