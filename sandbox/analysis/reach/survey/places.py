"""Places where the capsule can stand, on a grid. The work is done in tiles."""

from collections.abc import Iterator, Mapping
from itertools import compress
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach.logic.gates import Gate, gates_of
from sandbox.analysis.reach.survey.footing import are_on_open_floor, footings, slope_lift
from sandbox.analysis.reach.survey.mesh_seeds import seeds_on_meshes
from sandbox.analysis.reach.survey.seeds import NO_FACE, FaceKey, Seed, by_cell, seeds_on
from sandbox.analysis.reach.survey.tiles import Cell, tile_box
from sandbox.edges.initial import walkable_faces
from sandbox.geometry.vec import DOWN, UP, ZERO, Bounds, Vec, dot, grown, horizontal_distance, raised, scale, sub
from sandbox.kcc.controller import Kcc
from sandbox.kcc.depenetration import resolve_overlap
from sandbox.kcc.nearby import NearbyLedges
from sandbox.kcc.support import find_support
from sandbox.kcc.tolerances import OVERLAP
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.piece import pieces_in
from sandbox.sim.simulation import Simulation

_MOST_PUSH = 1.5  # radii by which a capsule may be pushed off a wall to find room
_HEADROOM_LIFT = 0.002  # metres, so that a ray cast up from the ground does not hit that ground
_FLOOR_TOLERANCE = 1e-9  # metres by which rounding may lift the floor above the foot
_BAND = 3  # cells across each band in which a tile is visited
_HEIGHT_DIGITS = 2  # decimal places to which two heights must agree to be the same ground


class Lip(NamedTuple):
    """The nearest point of a ledge that can be fallen from."""

    point: Vec
    out: Vec
    span: tuple[Vec, Vec] | None = None  # the ends of the ledge


class Place(NamedTuple):
    """A position in which the capsule can stand or swim."""

    foot: Vec
    cell: Cell
    lips: tuple[Lip, ...]
    face: FaceKey | None  # the one that the foot is on
    plain: bool  # it is on a face, and nothing else is within half a cell of the capsule
    barred: bool = False  # a hazard, a volume or a mover keeps a walker from it
    gate: Gate | None = None  # of the fixture that it is on
    carry: Vec = ZERO  # the offset by which that fixture takes a rider
    span: tuple[float, float] | None = None  # in water, the heights between which the foot can rise and sink


class _Standing(NamedTuple):
    """How the capsule stands on a seed that is plainly good ground."""

    foot: Vec
    is_open: bool  # Nothing but floor is near it. If this is False, that may still be so.


def still_kcc(sim: Simulation) -> Kcc:
    """Return a controller that meets no mover, since the survey is of the ground that stays."""
    kcc = Kcc(sim.world, sim.settings, sim.spawn.position, sim.edges)
    kcc.space = CapsuleQueries(sim.world, *kcc.space.size)
    kcc.nearby = NearbyLedges(sim.edges)
    return kcc


def stand(kcc: Kcc, point: Vec) -> Vec | None:
    """Return where the capsule stands when it is put on a point of the ground, or None if it cannot.

    That is on the point itself, on the stair behind it, or pushed off a wall.
    """
    space = kcc.space
    settings = kcc.settings
    if space.fits(point, OVERLAP) and find_support(space, settings, point):
        return point
    for start in _drop_starts(kcc, point):
        if not space.fits(start, OVERLAP):
            continue
        gap = space.cast(start, DOWN, start[1] - point[1] + settings.step_height)
        if gap is None:
            continue
        foot = raised(start, -gap)
        if find_support(space, settings, foot):
            return foot
    return None


def _drop_starts(kcc: Kcc, point: Vec) -> Iterator[Vec]:
    """Yield the positions from which to drop the capsule onto a point: over a slope, over a stair, off a wall."""
    settings = kcc.settings
    over_slope = raised(point, slope_lift(settings))
    yield over_slope
    yield raised(over_slope, settings.step_height)
    off_wall = resolve_overlap(kcc.space, over_slope, _MOST_PUSH * settings.radius)
    if off_wall:
        yield off_wall


def survey_tile(sim: Simulation, tile: Cell, size: float) -> list[Place]:
    """Return the places of a tile on still ground, and then those on each fixture with no other there."""
    places = _still_places(sim, tile, size)
    return places + _fixture_places(sim, tile, size, places)


def _still_places(sim: Simulation, tile: Cell, size: float) -> list[Place]:
    box = tile_box(tile, size)
    pieces, meshes = sim.world.broadphase.entries(box, sim.world.store.hazards)
    on_pieces = seeds_on(pieces, tile, size, sim.settings)
    on_meshes = seeds_on_meshes(sim.world, meshes, tile, size, sim.settings)
    seeds = by_cell((*on_pieces, *on_meshes), tile, size)
    if _is_bare(sim, grown(box, size + sim.settings.radius)):
        return [
            Place(foot=seed.point, cell=cell, lips=(), face=seed.face, plain=True)
            for cell in sorted(seeds)
            for seed in seeds[cell]
        ]
    return _places_from_seeds(still_kcc(sim), seeds, size, _stand_in_a_batch(sim, seeds, size))


def _stand_in_a_batch(sim: Simulation, seeds: dict[Cell, list[Seed]], size: float) -> dict[Seed, _Standing | None]:
    """Return how the capsule stands on each seed where that is plain. A seed that is plainly buried has None."""
    listed = [seed for cell_seeds in seeds.values() for seed in cell_seeds]
    if not listed:
        return {}
    points = np.array([seed.point for seed in listed])
    heights, stands, is_buried = footings(sim.world, sim.settings, points)
    rows = np.flatnonzero(stands)
    are_open = are_on_open_floor(sim.world, sim.settings, points[rows], size / 2)
    known: dict[Seed, _Standing | None] = dict.fromkeys(compress(listed, is_buried.tolist()))
    for row, height, is_open in zip(rows.tolist(), heights[rows].tolist(), are_open.tolist()):
        x, y, z = listed[row].point
        known[listed[row]] = _Standing((x, y if abs(height - y) < OVERLAP else height, z), is_open)
    return known


def _fixture_places(sim: Simulation, tile: Cell, size: float, still_places: list[Place]) -> list[Place]:
    """Return the places on a tile's fixtures, except where still ground has a place already."""
    gates = gates_of(sim)
    box = tile_box(tile, size)
    fixtures = [fixture for fixture in gates.near(box) if fixture.is_ground]
    if not fixtures:
        return []
    taken = {_cell_and_height(place) for place in still_places}
    places = []
    for gate, carry in dict.fromkeys((fixture.gate, fixture.carry) for fixture in fixtures):
        group = (fixture for fixture in fixtures if fixture.gate == gate and fixture.carry == carry)
        pieces = (piece for fixture in group for piece in pieces_in(fixture.pieces, box))
        seeds = by_cell(seeds_on(pieces, tile, size, sim.settings), tile, size)
        if not seeds:
            continue
        for place in _places_from_seeds(gates.kcc(frozenset({gate})), seeds, size, known={}):
            if _cell_and_height(place) not in taken:
                places.append(place._replace(gate=gate, carry=carry))
    return places


def _cell_and_height(place: Place) -> tuple[Cell, float]:
    return place.cell, round(place.foot[1], _HEIGHT_DIGITS)


def _is_bare(sim: Simulation, box: Bounds) -> bool:
    """Return whether all that is in a box is the middle of one horizontal face."""
    pieces, meshes = sim.world.broadphase.entries(box)
    if meshes or len(pieces) != 1 or sim.edges.near(box):
        return False
    piece = pieces[0]
    faces = walkable_faces(piece, sim.settings.walkable_y)
    if len(faces) != 1:
        return False
    _, normal_y, _, _ = piece.solid.planes[faces[0]]
    return normal_y == 1 and not sim.world.has_shells and not piece.body.hazard


def _places_from_seeds(
    kcc: Kcc, seeds: dict[Cell, list[Seed]], size: float, known: Mapping[Seed, _Standing | None]
) -> list[Place]:
    """Return the places on some seeds, with their lips. The controller is tried on those that are not `known`."""
    places: list[Place] = []
    # The cells are visited in narrow bands, so that the capsule's surroundings are seldom gathered anew.
    for cell in sorted(seeds, key=_band_order):
        places += _places_in_cell(kcc, cell, seeds[cell], size, known)
    # The lips are found storey by storey, for the same reason.
    storeys = [place.foot[1] // kcc.settings.height for place in places]
    for index in sorted(range(len(places)), key=storeys.__getitem__):
        lips = _lips_near(kcc, places[index].foot, size)
        if lips:
            places[index] = places[index]._replace(lips=lips)
    return places


def _band_order(cell: Cell) -> tuple[int, int, int]:
    x, z = cell
    return x // _BAND, z, x


def _places_in_cell(
    kcc: Kcc, cell: Cell, seeds: list[Seed], size: float, known: Mapping[Seed, _Standing | None]
) -> Iterator[Place]:
    """Yield one place for each height at which the capsule can stand."""
    heights: list[float] = []
    for seed in seeds:
        if any(abs(seed.point[1] - height) < kcc.settings.radius / 2 for height in heights):
            continue
        standing = known[seed] if seed in known else _stand_alone(kcc, seed)
        if standing:
            heights.append(seed.point[1])
            yield _place_at(kcc, standing, cell, seed, size)


def _stand_alone(kcc: Kcc, seed: Seed) -> _Standing | None:
    is_covered = kcc.space.ray(raised(seed.point, _HEADROOM_LIFT), UP, kcc.settings.radius)
    foot = None if is_covered else stand(kcc, seed.point)
    return _Standing(foot, is_open=False) if foot else None


def _place_at(kcc: Kcc, standing: _Standing, cell: Cell, seed: Seed, size: float) -> Place:
    """Describe the place at which the capsule stands when it is put on a seed."""
    foot = standing.foot
    lips: tuple[Lip, ...] = ()
    if seed.across != ZERO:  # A crest can be fallen from on both sides.
        lips = (Lip(seed.point, seed.across), Lip(seed.point, scale(seed.across, -1.0)))
    _, _, face_number = seed.face
    if face_number == NO_FACE or not (standing.is_open or foot == seed.point):
        return Place(foot=foot, cell=cell, lips=lips, face=None, plain=False)
    is_plain = standing.is_open or _only_floor_within(kcc, foot, seed.face, size / 2)
    return Place(foot=foot, cell=cell, lips=lips, face=seed.face, plain=is_plain)


def _only_floor_within(kcc: Kcc, foot: Vec, face: FaceKey, reach: float) -> bool:
    """Return whether all that is within reach of the capsule is the piece that it stands on, or is underfoot."""
    body_id, part, _ = face
    for contact in kcc.space.contacts(foot, reach):
        if contact.obstacle.piece.key == (body_id, part):
            continue
        is_underfoot = contact.ny > 0 and contact.point[1] <= foot[1] + _FLOOR_TOLERANCE
        if not is_underfoot:
            return False
    return True


def _lips_near(kcc: Kcc, foot: Vec, size: float) -> tuple[Lip, ...]:
    """Return the nearest lip within a cell of the foot, for each compass direction that a ledge faces."""
    settings = kcc.settings
    rise = settings.step_height + size * settings.max_gradient
    nearest: dict[tuple[int, int], tuple[float, Lip]] = {}
    for ledge in kcc.nearby.around(foot, size, rise):
        point = ledge.edge.at(ledge.nearest(foot))
        out = ledge.edge.out
        distance = horizontal_distance(point, foot)
        is_behind = dot(sub(foot, point), out) <= settings.radius
        if distance <= size and abs(point[1] - foot[1]) <= rise and is_behind:
            side = compass_direction(out)
            candidate = (distance, Lip(point, out, (ledge.a, ledge.b)))
            if side not in nearest or candidate < nearest[side]:
                nearest[side] = candidate
    return tuple(lip for _, lip in nearest.values())


def compass_direction(direction: Vec) -> tuple[int, int]:
    """Return a horizontal unit vector rounded to one of eight directions, as its X and Z."""
    return round(direction[0]), round(direction[2])
