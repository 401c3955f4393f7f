"""Surveys a level's ground tile by tile, and keeps the tiles that an edit does not touch."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from sandbox.analysis.reach.config import KEEP_OFF
from sandbox.analysis.reach.logic.gates import gates_of, is_deck
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.analysis.reach.survey.places import Place, still_kcc, survey_tile
from sandbox.analysis.reach.survey.platforms import movers_at, times_of
from sandbox.analysis.reach.survey.tiles import TILE, Cell, cell_size, tile_box, tiles_of
from sandbox.analysis.reach.survey.walks import connect
from sandbox.analysis.reach.survey.water import flooded, swims
from sandbox.analysis.workers import Workers
from sandbox.edges.index import Progress
from sandbox.geometry.vec import Bounds, Vec, around, grown, raised, touching
from sandbox.kcc.tolerances import TOUCHING
from sandbox.physics.logic import Flags
from sandbox.physics.mover_poses import MoverPoses, Pose
from sandbox.physics.obstacle import Obstacle
from sandbox.physics.piece import pieces_in
from sandbox.physics.world import World
from sandbox.sim.simulation import Simulation
from sandbox.sim.triggers import volumes_on

_FLUSH = 0.005  # metres below the floor within which the top of a mover is level with it
_PLACES_MARGIN = 3  # cells around an edit in which places may have changed
_WALKS_MARGIN = 6  # cells around an edit in which walks may have changed
_PLACES_SHARE = 0.4  # the share of the survey's progress that finding the places counts for
_MOVER_POSES = 8  # moments of a mover's cycle at which it must be in the way to bar a place


class Surveyor:
    """Builds a level's NavGrid, and keeps the places and walks of each tile for the next survey."""

    def __init__(self) -> None:
        self._cell_size = 0.0
        self._places: dict[Cell, list[Place]] = {}
        self._walks: dict[Cell, list[tuple[Vec, Vec]]] = {}

    def forget(self, box: Bounds | None = None) -> None:
        """Drop the tiles that an edit within a box may have changed. With no box, drop them all."""
        size = self._cell_size
        for cache, margin in ((self._places, _PLACES_MARGIN), (self._walks, _WALKS_MARGIN)):
            for tile in list(cache):
                if not box or touching(tile_box(tile, size), grown(box, margin * size)):
                    del cache[tile]

    def survey(self, workers: Workers, on_progress: Progress, coarse: bool = False) -> NavGrid:
        """Survey the tiles that are not kept, and return the grid of the whole level."""
        sim = workers.sim
        size = cell_size(sim, coarse)
        if self._cell_size != size:
            self._cell_size = size
            self.forget()
        tiles = sorted(tiles_of(sim.world, size, can_swim=sim.settings.swim_speed > 0))
        self._find_places(workers, tiles, on_progress)
        self._find_walks(workers, tiles, on_progress)
        places = (place for tile in tiles for place in self._places[tile])
        walks = (walk for tile in tiles for walk in self._walks[tile])
        return NavGrid(places, walks, size, gates_of(sim))

    def _find_places(self, workers: Workers, tiles: list[Cell], on_progress: Progress) -> None:
        missing = [tile for tile in tiles if tile not in self._places]
        jobs = [(tile, self._cell_size) for tile in missing]
        results = workers.map(_places_of_tile, jobs)
        for done, (tile, places) in enumerate(zip(missing, results)):
            self._places[tile] = places
            on_progress(_PLACES_SHARE * done / len(missing))

    def _find_walks(self, workers: Workers, tiles: list[Cell], on_progress: Progress) -> None:
        surveyed = set(tiles)
        missing = [tile for tile in tiles if tile not in self._walks]
        jobs = [(self._places[tile], self._places_around(tile, surveyed)) for tile in missing]
        results = workers.map(_walks_of_tile, jobs)
        for done, (tile, walks) in enumerate(zip(missing, results)):
            self._walks[tile] = walks
            on_progress(_PLACES_SHARE + (1 - _PLACES_SHARE) * done / len(missing))

    def _places_around(self, tile: Cell, surveyed: set[Cell]) -> list[Place]:
        """Return the places in a tile, and in the cells that border it on every side but that of lesser X."""
        tile_x, tile_z = tile
        places = []
        for dx, dz in product((0, 1), (-1, 0, 1)):
            neighbour = (tile_x + dx, tile_z + dz)
            if neighbour not in surveyed:
                continue
            for place in self._places[neighbour]:
                x, z = place.cell
                if x <= (tile_x + 1) * TILE and -1 <= z - tile_z * TILE <= TILE:
                    places.append(place)
        return places


def _places_of_tile(sim: Simulation, job: tuple[Cell, float]) -> list[Place]:
    """Return a tile's places on the ground and in water. The job holds the tile, and the size of a cell."""
    tile, size = job
    places = survey_tile(sim, tile, size)
    box = grown(tile_box(tile, size), sim.settings.radius + KEEP_OFF)
    effects = (sim.world.bodies[body_id].effect for body_id in sim.world.volumes.touching(box))
    if sim.settings.swim_speed and any(effect and effect.water for effect in effects):
        places = flooded(sim, tile, size, places)
    return _mark_barred(sim, places, box)


def _walks_of_tile(sim: Simulation, job: tuple[list[Place], list[Place]]) -> list[tuple[Vec, Vec]]:
    """Return a tile's walks and swims, each one way. The job holds its places, and those in and around it."""
    tile_places, nearby = job
    tile_swims = []
    if any(place.span for place in tile_places):
        tile_swims = list(swims(still_kcc(sim), tile_places, nearby))
    swims_back = [(end, start) for start, end in tile_swims]
    dry_places = [place for place in tile_places if not place.span]
    dry_nearby = [place for place in nearby if not place.span]
    return connect(sim, dry_places, dry_nearby) + tile_swims + swims_back


def is_unsafe(world: World, size: tuple[float, float], foot: Vec, flags: Flags | None = None) -> bool:
    """Return whether a capsule here is about to touch a hazard, or a volume that would take it elsewhere.

    With no flags, only the volumes that are always there count.
    """
    radius, height = size
    wider = (min(radius + KEEP_OFF, height / 2), height)
    for touch in volumes_on(world, wider, [foot], flags or frozenset()):
        if flags is None and touch.volume.exists:
            continue
        effect = touch.volume.effect
        if effect and (effect.kill or effect.teleport or effect.launch):
            return True
    if not world.store.hazards:
        return False
    pieces = world.near(around(foot, height + KEEP_OFF))
    return any(piece.body.hazard and Obstacle.of(piece, wider).contact(foot, TOUCHING) for piece in pieces)


class _BarringMover(NamedTuple):
    """A mover that bars each place at which the capsule would touch it in all of these poses."""

    poses: list[Pose]
    lift: float  # metres by which the capsule is raised for that test


def _mark_barred(sim: Simulation, places: list[Place], box: Bounds) -> list[Place]:
    """Return the places in a box, marking those from which a hazard, a volume or a mover keeps a walker."""
    world = sim.world
    if not places or not (world.store.hazards or world.volumes.touching(box) or world.movers.touching(box)):
        return places
    size = (sim.settings.radius, sim.settings.height)
    movers = list(_barring_movers(sim, box))
    marked = []
    for place in places:
        is_barred = is_unsafe(world, size, place.foot) or any(_bars(mover, size, place.foot) for mover in movers)
        marked.append(place._replace(barred=True) if is_barred else place)
    return marked


def _barring_movers(sim: Simulation, box: Bounds) -> Iterator[_BarringMover]:
    """Yield the movers in a box that may bar places.

    A mover bars the places that it never leaves. One that waits to be ridden also bars those that set it off.
    """
    world = sim.world
    for body_id in world.movers.touching(box):
        body = world.bodies[body_id]
        if not is_deck(body) or body.is_conditional:
            continue
        if body.motion and body.motion.start == "ridden":
            times = [0.0]
            lift = -_FLUSH
        elif body.id in world.powered:
            continue
        else:
            times = times_of(body, _MOVER_POSES)
            lift = sim.settings.step_height
        poses = [MoverPoses(world, movers_at([(body, time)])).pose(body.id) for time in times]
        yield _BarringMover(poses, lift)


def _bars(mover: _BarringMover, size: tuple[float, float], foot: Vec) -> bool:
    lifted = raised(foot, mover.lift)
    return all(_touches(pose, size, lifted) for pose in mover.poses)


def _touches(pose: Pose, size: tuple[float, float], foot: Vec) -> bool:
    """Return whether a capsule touches a mover in one pose."""
    _, height = size
    box = around(foot, height)
    if not touching(pose.bounds, box):
        return False
    return any(Obstacle.of(piece, size).contact(foot, 0.0) for piece in pieces_in(pose.pieces, box))
