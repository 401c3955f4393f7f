"""Places where the capsule can stand, on a grid. The work is done in tiles."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.gates import Gate, gates_of
from sandbox.edges.initial import walkable_faces
from sandbox.geometry.polygons import clip, sides
from sandbox.geometry.vec import (
    DOWN,
    UP,
    ZERO,
    Bounds,
    Vec,
    advance,
    cross,
    dot,
    grown,
    horizontal_distance,
    lerp,
    mean,
    raised,
    scale,
    sub,
    touching,
    unit,
)
from sandbox.kcc.controller import Kcc
from sandbox.kcc.depenetration import resolve_overlap
from sandbox.kcc.nearby import NearbyLedges
from sandbox.kcc.support import find_support
from sandbox.kcc.tolerances import OVERLAP
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.piece import Piece, pieces_in
from sandbox.settings import Settings
from sandbox.sim.simulation import Simulation

TILE = 8  # cells along a tile's side
_HIGH = 1e6

Cell = tuple[int, int]


class Lip(NamedTuple):
    """The nearest point of a ledge that can be fallen from."""

    point: Vec
    out: Vec
    span: tuple[Vec, Vec] | None = None  # the ends of the ledge


class Place(NamedTuple):
    foot: Vec
    cell: Cell
    lips: tuple[Lip, ...]
    face: tuple[int, int, int] | None  # the one that the foot is on
    plain: bool  # it is on a face, and nothing else is within half a cell of the capsule
    barred: bool = False  # a hazard, a volume or a mover keeps a walker from it
    gate: Gate | None = None  # of the fixture that it is on
    carry: Vec = ZERO  # to where that takes it
    span: tuple[float, float] | None = None  # in water, the heights between which the foot can rise and sink


def cell_size(sim: Simulation, coarse: bool = False) -> float:
    """Wide ground with few ledges gets a coarser grid, so that the cost follows the ledges and not the area."""
    size, store = round(max(sim.settings.radius * 5 / 3, 0.25), 3), sim.world.store
    x0, _, z0, x1, _, z1 = sim.world.bounds()
    area = min(
        (x1 - x0) * (z1 - z0), float(store.areas(store.faces(store.slots(), sim.settings.walkable_y)[1]).sum()) / 2
    )
    most = config.LEAST_PLACES / (8 if coarse else 1) + config.PLACES_PER_LEDGE * len(sim.edges.ledges())
    return size * math.ceil(max(1.0, math.sqrt(area / min(most, config.MOST_PLACES)) / size))


def tile_box(tile: Cell, size: float) -> Bounds:
    side = TILE * size
    return tile[0] * side, -_HIGH, tile[1] * side, (tile[0] + 1) * side, _HIGH, (tile[1] + 1) * side


def cells_under(box: Bounds, size: float) -> Iterator[Cell]:
    for x in range(math.floor(box[0] / size), math.floor(box[3] / size) + 1):
        for z in range(math.floor(box[2] / size), math.floor(box[5] / size) + 1):
            yield x, z


def stand(kcc: Kcc, point: Vec) -> Vec | None:
    """Where the capsule stands when put on a point of the ground: on it, on the stair behind it, or off a wall."""
    space, settings = kcc.space, kcc.settings
    low = raised(point, settings.radius * (1 / settings.walkable_y - 1) + 0.01)
    if space.fits(point, OVERLAP) and find_support(space, settings, point):
        return point
    for start in (low, raised(low, settings.step_height), None):
        start = start or resolve_overlap(space, low, 1.5 * settings.radius)
        if start and space.fits(start, OVERLAP):
            gap = space.cast(start, DOWN, start[1] - point[1] + settings.step_height)
            if gap is not None and find_support(space, settings, raised(start, -gap)):
                return raised(start, -gap)
    return None


class _Seed(NamedTuple):
    """A point from which to look for a place. Those that sort first are preferred."""

    off_centre: bool
    depth: float
    point: Vec
    face: tuple[int, int, int]  # body, part and face; the last is -1 where there is no face
    across: Vec = ZERO  # for a crest, the horizontal direction square to it


def still_kcc(sim: Simulation) -> Kcc:
    """One that meets no mover, since the survey is of the ground that stays."""
    kcc = Kcc(sim.world, sim.settings, sim.spawn.position, sim.edges)
    kcc.space, kcc.nearby = CapsuleQueries(sim.world, *kcc.space.size), NearbyLedges(sim.edges)
    return kcc


def survey(sim: Simulation, job: tuple[Cell, float]) -> list[Place]:
    """The places of a tile on still ground, and then those on each fixture with no other there."""
    (tile, size), gates = job, gates_of(sim)
    box = tile_box(tile, size)
    seeds = _seeds(sim.world.near(box, sim.world.store.hazards), tile, size, sim.settings)
    if _is_bare(sim, grown(box, size + sim.settings.radius)):
        places = [Place(seed.point, cell, (), seed.face, True) for cell in sorted(seeds) for seed in seeds[cell]]
    else:
        places = _stood_on(still_kcc(sim), seeds, size)
    fixtures = [each for each in gates.near(box) if each.is_ground]
    for gate, carry in dict.fromkeys((each.gate, each.carry) for each in fixtures):
        own = (
            piece
            for each in fixtures
            if (each.gate, each.carry) == (gate, carry)
            for piece in pieces_in(each.pieces, box)
        )
        still = {(each.cell, round(each.foot[1], 2)) for each in places if not each.gate}
        seeds = _seeds(own, tile, size, sim.settings)
        found = _stood_on(gates.kcc(frozenset({gate})), seeds, size) if seeds else []
        places += [e._replace(gate=gate, carry=carry) for e in found if (e.cell, round(e.foot[1], 2)) not in still]
    return places


def _seeds(pieces: Iterable[Piece], tile: Cell, size: float, settings: Settings) -> dict[Cell, list[_Seed]]:
    seeds = defaultdict(list)
    for piece in pieces:
        finders = (_on_sphere,) if piece.radius else (_on_faces, _on_crests)
        for seed in (seed for find in finders for seed in find(piece, tile, size, settings)):
            cell = (math.floor(seed.point[0] / size), math.floor(seed.point[2] / size))
            if (cell[0] // TILE, cell[1] // TILE) == tile:
                seeds[cell].append(seed)
    return seeds


def _stood_on(kcc: Kcc, seeds: dict[Cell, list[_Seed]], size: float) -> list[Place]:
    settings, places = kcc.settings, []
    # In narrow bands, so that the capsule's surroundings are gathered seldom.
    for cell in sorted(seeds, key=lambda cell: (cell[0] // 3, cell[1], cell[0])):
        heights: list[float] = []
        for _, _, point, face, across in sorted(seeds[cell], key=lambda seed: (seed.across != ZERO, seed)):
            if any(abs(point[1] - y) < settings.radius / 2 for y in heights):
                continue
            if not kcc.space.ray(raised(point, 0.002), UP, settings.radius) and (foot := stand(kcc, point)):
                heights.append(point[1])
                own = face if foot == point and face[2] >= 0 else None
                alone = bool(own) and _only_floor_within(kcc, foot, face, size / 2)
                flanks = (Lip(point, across), Lip(point, scale(across, -1.0))) if across != ZERO else ()
                places.append(Place(foot, cell, flanks, own, alone))
    # Storey by storey, for the same reason.
    for at, place in sorted(enumerate(places), key=lambda each: each[1].foot[1] // settings.height):
        if lips := _lips(kcc, place.foot, size):
            places[at] = place._replace(lips=lips)
    return places


def _is_bare(sim: Simulation, box: Bounds) -> bool:
    """Whether all that is in a box is the middle of one horizontal face."""
    pieces, meshes = sim.world.broadphase.entries(box)
    if meshes or len(pieces) != 1 or sim.edges.near(box):
        return False
    solid, faces = pieces[0].solid, walkable_faces(pieces[0], sim.settings.walkable_y)
    return (
        len(faces) == 1
        and solid.planes[faces[0]][1] == 1
        and not sim.world.has_shells
        and not pieces[0].body.hazard
    )


def _only_floor_within(kcc: Kcc, foot: Vec, face: tuple[int, int, int], reach: float) -> bool:
    return all(
        contact.obstacle.piece.key == face[:2] or (contact.ny > 0 and contact.point[1] <= foot[1] + 1e-9)
        for contact in kcc.space.contacts(foot, reach)
    )


def _on_faces(piece: Piece, tile: Cell, size: float, settings: Settings) -> Iterator[_Seed]:
    """The centre of each cell on each walkable face or, where a face misses that, the middle of its patch."""
    for face in walkable_faces(piece, settings.walkable_y):
        corners, (nx, ny, nz, offset) = piece.solid.corners(face), piece.solid.planes[face]
        for i in range(tile[0] * TILE, (tile[0] + 1) * TILE):
            column = clip(clip(corners, (1, 0, 0, (i + 1) * size)), (-1, 0, 0, -i * size))
            for k in range(tile[1] * TILE, (tile[1] + 1) * TILE) if column else ():
                if patch := clip(clip(column, (0, 0, 1, (k + 1) * size)), (0, 0, -1, -k * size)):
                    x, z = (i + 0.5) * size, (k + 0.5) * size
                    rim = zip(patch, (*patch[1:], patch[0]))
                    central = all((b[2] - a[2]) * (x - a[0]) >= (b[0] - a[0]) * (z - a[2]) for a, b in rim)
                    point = (x, (offset - nx * x - nz * z) / ny, z) if central else mean(patch)
                    yield _Seed(not central, -point[1], point, (*piece.key, face))


def _on_crests(piece: Piece, tile: Cell, size: float, settings: Settings) -> Iterator[_Seed]:
    """Along ridges between faces that are too steep, on which a capsule can balance though they have no ledge."""
    solid, box = piece.solid, tile_box(tile, size)
    if walkable_faces(piece, settings.walkable_y):
        return
    for i, j in sorted({(min(side), max(side)) for face in solid.faces for side in sides(face)}):
        a, b = solid.vertices[i], solid.vertices[j]
        along = unit(sub(b, a))
        up = unit(advance(UP, along, -along[1]))
        if up[1] >= settings.walkable_y and all(dot(up, sub(vertex, a)) < 1e-6 for vertex in solid.vertices):
            count = math.ceil(2 * math.dist(a, b) / size)
            for point in (lerp(a, b, (n + 0.5) / count) for n in range(count)):
                if touching(box, (*point, *point)):
                    yield _Seed(True, -point[1], point, (*piece.key, -1), unit(cross(along, UP)))


def _on_sphere(piece: Piece, tile: Cell, size: float, settings: Settings) -> Iterator[_Seed]:
    x, y, z = top = raised(piece.solid.vertices[0], piece.radius)
    yield _Seed(False, -y, top, (*piece.key, -1), (1.0, 0.0, 0.0))
    for i, k in product(range(TILE), repeat=2):
        above = ((tile[0] * TILE + i + 0.5) * size, y + 1, (tile[1] * TILE + k + 0.5) * size)
        hit = piece.ray(above, DOWN, piece.radius + 1)
        if hit and hit[1][1] >= settings.walkable_y:
            point = raised(above, -hit[0])
            yield _Seed(False, -point[1], point, (*piece.key, -1), unit((point[0] - x, 0.0, point[2] - z)))


def _lips(kcc: Kcc, foot: Vec, size: float) -> tuple[Lip, ...]:
    lips: dict[tuple[int, int], tuple[float, Lip]] = {}
    rise = kcc.settings.step_height + size * kcc.settings.max_gradient
    for ledge in kcc.nearby.around(foot, size, rise):
        point, out = ledge.edge.at(ledge.nearest(foot)), ledge.edge.out
        distance, behind = horizontal_distance(point, foot), dot(sub(foot, point), out) <= kcc.settings.radius
        if distance <= size and abs(point[1] - foot[1]) <= rise and behind:
            side = (round(out[0]), round(out[2]))
            found = distance, Lip(point, out, (ledge.a, ledge.b))
            lips[side] = min(lips.get(side, found), found)
    return tuple(lip for _, lip in lips.values())
