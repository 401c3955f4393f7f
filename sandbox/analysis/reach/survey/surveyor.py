"""Surveys a level's ground tile by tile, and keeps the tiles that an edit does not touch."""

from itertools import islice

from sandbox.analysis.reach.config import KEEP_OFF, MOST_TILES, NEARBY
from sandbox.analysis.reach.logic.gates import gates_of, is_deck
from sandbox.analysis.reach.search.pools import flooded, swims
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.analysis.reach.survey.places import (
    TILE,
    Cell,
    Place,
    cell_size,
    cells_under,
    still_kcc,
    survey,
    tile_box,
)
from sandbox.analysis.reach.survey.platforms import movers_at, times_of
from sandbox.analysis.reach.survey.walks import connect
from sandbox.analysis.workers import Workers
from sandbox.edges.index import Progress
from sandbox.errors import InputError
from sandbox.geometry.vec import Bounds, Vec, around, grown, raised, touching
from sandbox.kcc.tolerances import TOUCHING
from sandbox.physics.logic import Flags
from sandbox.physics.mover_poses import MoverPoses, Pose
from sandbox.physics.obstacle import Obstacle
from sandbox.physics.piece import MeshPieces, pieces_in
from sandbox.physics.world import World
from sandbox.sim.simulation import Simulation
from sandbox.sim.triggers import volumes_on

_FLUSH = 0.005  # metres below the floor within which the top of a mover is level with it


class Surveyor:
    def __init__(self) -> None:
        self._size = 0.0  # of a cell
        self._places: dict[Cell, list[Place]] = {}
        self._walks: dict[Cell, list[tuple[Vec, Vec]]] = {}

    def forget(self, box: Bounds | None = None) -> None:
        size = self._size
        for kept, reach in ((self._places, 3 * size), (self._walks, 6 * size)):
            for tile in [tile for tile in kept if not box or touching(tile_box(tile, size), grown(box, reach))]:
                del kept[tile]

    def survey(self, workers: Workers, on_progress: Progress, coarse: bool = False) -> NavGrid:
        size = cell_size(workers.sim, coarse)
        if self._size != size:
            self._size, self._places, self._walks = size, {}, {}
        wanted = _tiles_of(workers.sim.world, size, workers.sim.settings.swim_speed > 0)
        tiles, share = sorted(wanted), 0.4
        todo = [tile for tile in tiles if tile not in self._places]
        for count, (tile, places) in enumerate(zip(todo, workers.map(_survey, [(tile, size) for tile in todo]))):
            self._places[tile] = places
            on_progress(share * count / len(todo))
        todo = [tile for tile in tiles if tile not in self._walks]
        jobs = [(self._places[tile], self._around(tile, wanted)) for tile in todo]
        for count, (tile, walks) in enumerate(zip(todo, workers.map(_connect, jobs))):
            self._walks[tile] = walks
            on_progress(share + (1 - share) * count / len(todo))
        every = (place for tile in tiles for place in self._places[tile])
        return NavGrid(every, (walk for tile in tiles for walk in self._walks[tile]), size, gates_of(workers.sim))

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


def is_unsafe(world: World, size: tuple[float, float], foot: Vec, flags: Flags | None = None) -> bool:
    """Whether a capsule here is about to touch a hazard, or a volume that would take it elsewhere.

    With no flags, only the volumes that are always there count.
    """
    wider = min(size[0] + KEEP_OFF, size[1] / 2), size[1]
    touched = volumes_on(world, wider, [foot], flags or frozenset())
    effects = (touch.volume.effect for touch in touched if flags is not None or not touch.volume.exists)
    if any(each and (each.kill or each.teleport or each.launch) for each in effects):
        return True
    pieces = world.near(around(foot, size[1] + KEEP_OFF)) if world.store.hazards else ()
    return any(each.body.hazard and Obstacle.of(each, wider).contact(foot, TOUCHING) for each in pieces)


def _connect(sim: Simulation, job: tuple[list[Place], list[Place]]) -> list[tuple[Vec, Vec]]:
    own, nearby = ([place for place in each if not place.span] for each in job)
    swum = list(swims(still_kcc(sim), *job)) if len(own) < len(job[0]) else []
    return [*connect(sim, (own, nearby)), *swum, *((b, a) for a, b in swum)]


def _survey(sim: Simulation, job: tuple[Cell, float]) -> list[Place]:
    world, size, places = sim.world, (sim.settings.radius, sim.settings.height), survey(sim, job)
    box = grown(tile_box(*job), size[0] + KEEP_OFF)
    effects = (world.bodies[number].effect for number in world.volumes.touching(box))
    if sim.settings.swim_speed and any(each and each.water for each in effects):
        places = flooded(sim, *job, places)
    if not (places and (world.store.hazards or world.volumes.touching(box) or world.movers.touching(box))):
        return places
    # A mover bars the places that it never leaves. One that waits to be ridden also bars those that set it off.
    movers = []
    for body in (world.bodies[number] for number in world.movers.touching(box)):
        waits = bool(body.motion and body.motion.start == "ridden")
        if not is_deck(body) or body.is_conditional or (body.id in world.powered and not waits):
            continue
        times = [0.0] if waits else times_of(body, 8)
        poses = [MoverPoses(world, movers_at([(body, time)])).pose(body.id) for time in times]
        movers.append((-_FLUSH if waits else sim.settings.step_height, poses))

    def is_in(pose: Pose, foot: Vec) -> bool:
        near = around(foot, size[1])
        pieces = pieces_in(pose.pieces, near) if touching(pose.bounds, near) else ()
        return any(Obstacle.of(piece, size).contact(foot, 0.0) for piece in pieces)

    def is_barred(foot: Vec) -> bool:
        stays = (all(is_in(pose, raised(foot, lift)) for pose in poses) for lift, poses in movers)
        return is_unsafe(world, size, foot) or any(stays)

    return [place._replace(barred=True) if is_barred(place.foot) else place for place in places]


def _tiles_of(world: World, size: float, swims: bool) -> set[Cell]:
    tiles: set[Cell] = set()
    solid = grown(world.bounds(), NEARBY)
    for box in (
        box for number, box in world.volumes.items() if swims and (e := world.bodies[number].effect) and e.water
    ):
        # A sea is swum only as far as the level goes.
        x0, _, z0, x1, _, z1 = (*map(max, box[:3], solid[:3]), *map(min, box[3:], solid[3:]))
        tiles.update(islice(cells_under((x0, 0.0, z0, x1, 0.0, z1), TILE * size), MOST_TILES))
    for number in world.conditional.keys() | world.powered.keys():
        tiles.update(islice(cells_under(world.movers[number], TILE * size), MOST_TILES))
    for own in (own for number, own in world.pieces.items() if number in world.store.rows):
        for piece in [own] if isinstance(own, MeshPieces) else own:
            x0, _, z0, x1, _, z1 = piece.bounds
            if max(len(tiles), (x1 - x0) * (z1 - z0) / (TILE * size) ** 2) > MOST_TILES:
                limit = MOST_TILES * (TILE * size) ** 2 / 1e6
                raise InputError(f"{piece.body.label}: the ground is larger than reach's limit of {limit:.1f} km2")
            tiles.update(cells_under(piece.bounds, TILE * size))
    return tiles
