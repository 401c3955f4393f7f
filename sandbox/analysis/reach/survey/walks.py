"""The walks between neighbouring places."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import compress

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.gates import gates_of
from sandbox.analysis.reach.survey.footing import are_walkable, footings
from sandbox.analysis.reach.survey.places import Place, still_kcc
from sandbox.geometry.vec import (
    DOWN,
    Vec,
    advance,
    bounds_between,
    dot,
    grown,
    horizontal,
    horizontal_distance,
    lerp,
    nearest_on_segment,
    raised,
    scale,
    sub,
    touching,
    unit,
    vec,
)
from sandbox.kcc.controller import Kcc, KccState
from sandbox.kcc.support import find_support
from sandbox.kcc.tolerances import MAX_SUBSTEP, RAY_LIFT
from sandbox.physics.piece import MeshPieces
from sandbox.sim.simulation import Simulation

_ARRIVED = 0.02  # metres from a place, seen from above, at which a walk has arrived
_LEVEL_Y = 0.98  # the least Y of the normal of a floor that is nearly level
_LEAST_BATCHED = 4  # strides. Fewer are quicker to play one by one.
_STRIDES_KEPT_BACK = 2  # from whatever ends good ground
STRIDE = 0.99 * MAX_SUBSTEP  # radii in one move, which is just few enough for a single substep
_SPARE_STRIDES = 3  # beyond twice those of a straight walk, so that a short walk can slide round a corner
_STALL_DIVISOR = 10  # A walk is blocked if a move gains less than its length divided by this.
_RISE_TOLERANCE = 0.01  # metres, so that a stair of exactly the step height counts as one
_SHORT_WALK = 1.5  # radii, within which a rise must be a single step or a walkable slope
_LOW_LIFT = 0.02  # metres above the higher place at which a cast clears the floor
_HIGH_LIFT = 0.3  # the most metres above it at which a second cast clears a bump
_GENTLE_GRADIENT = 0.1  # Two faces that differ by more may have a step between them.
_LEVEL_TOLERANCE = 1e-6  # metres of rise below which a walk is the same both ways
_WALL_SHARES = (0.1, 0.55, 1.0)  # of a wall's height, at which it is looked for
_SHEER = 0.1  # radii by which a sheer wall may lean or be set back. More could take a steep stair for a wall.

# The offsets of the neighbouring cells on one side, so that each pair of places is met once.
_STRAIGHT_OFFSETS = ((0, 0), (1, 0), (0, 1))
_DIAGONAL_OFFSETS = ((1, 1), (1, -1))


def is_on_level_mesh(kcc: Kcc) -> bool:
    """Return whether the capsule stands on a nearly level part of a large mesh, and not on its rounded rim."""
    floor = kcc.floor
    if not floor or floor.normal[1] < _LEVEL_Y:
        return False
    return type(kcc.world.pieces[floor.body]) is MeshPieces


def advance_over_mesh(kcc: Kcc, direction: Vec, length: float) -> list[Vec]:
    """Take a capsule straight on over a level mesh, for as far as that is plainly good ground. Return its strides.

    The controller is slow among many triangles, so this finds all the strides in one batch. It stops well short
    of anything else, which the controller must then meet.
    """
    world = kcc.world
    stride = STRIDE * kcc.settings.radius
    count = math.ceil(length / stride)
    if count < _LEAST_BATCHED:
        return []
    beyond = length + stride * np.arange(_STRIDES_KEPT_BACK + 1)
    distances = np.concatenate((stride * np.arange(1, count), beyond))
    points = np.add(kcc.position, np.outer(distances, direction))
    box = grown(bounds_between(kcc.position, vec(points[-1])), kcc.settings.height + config.KEEP_OFF)
    is_near_a_hazard = any(touching(world.bodies[hazard].bounds(), box) for hazard in world.store.hazards)
    if is_near_a_hazard or world.movers.touching(box) or world.volumes.touching(box):
        return []
    points[:, 1], stands, _ = footings(world, kcc.settings, points)
    good_count = len(points) if stands.all() else int(stands.argmin())
    feet = [vec(foot) for foot in points[: max(good_count - _STRIDES_KEPT_BACK, 0)].tolist()]
    floor = find_support(kcc.space, kcc.settings, feet[-1]) if feet else None
    if not floor:
        return []
    kcc.restore(KccState(feet[-1], floor, False))
    return feet


def walks_to(kcc: Kcc, start: Vec, goal: Vec) -> bool:
    """Return whether heading straight for a place gets the capsule there without its leaving the ground."""
    floor = find_support(kcc.space, kcc.settings, start)
    kcc.restore(KccState(start, floor, False))
    stride = STRIDE * kcc.settings.radius
    has_batched = False
    most_strides = 2 * math.ceil(horizontal_distance(start, goal) / stride) + _SPARE_STRIDES
    for _ in range(most_strides):
        if not kcc.grounded:
            return False
        if not has_batched and is_on_level_mesh(kcc):
            has_batched = True
            advance_over_mesh(
                kcc, unit(horizontal(sub(goal, kcc.position))), horizontal_distance(kcc.position, goal)
            )
        remaining = horizontal_distance(kcc.position, goal)
        if remaining <= _ARRIVED:
            return abs(kcc.position[1] - goal[1]) <= kcc.settings.radius
        offset = horizontal(sub(goal, kcc.position))
        kcc.move(scale(offset, min(1.0, stride / remaining)))
        progress = remaining - horizontal_distance(kcc.position, goal)
        if progress < min(stride, remaining) / _STALL_DIVISOR:
            return False
    return False


def connect(sim: Simulation, tile_places: list[Place], nearby: list[Place]) -> list[tuple[Vec, Vec]]:
    """Return the walks, each one way, from a tile's places to their neighbours on one side, and back.

    A walk that would join two regions is played. One within a region is only estimated, since a route plays it.
    """
    finder = _WalkFinder(sim, nearby)
    height = sim.settings.height
    doubtful = []
    for place, other in _neighbour_pairs(tile_places, nearby, _STRAIGHT_OFFSETS, height):
        if finder.is_plainly_walkable(place, other):
            finder.join(place.foot, other.foot)
        else:
            doubtful.append((place, other))
    smooth_pairs = _on_smooth_ground(sim, doubtful)
    for place, other in doubtful:
        if (place.foot, other.foot) in smooth_pairs:
            finder.join(place.foot, other.foot)
    for place, other in doubtful:
        if (place.foot, other.foot) not in smooth_pairs:
            finder.try_walks(place, other)
    for place, other in _neighbour_pairs(tile_places, nearby, _DIAGONAL_OFFSETS, height):
        if finder.needs_diagonal(place, other):
            finder.try_walks(place, other)
    return finder.walks


def _on_smooth_ground(sim: Simulation, pairs: list[tuple[Place, Place]]) -> set[tuple[Vec, Vec]]:
    """Return the feet of those pairs between which the capsule stands all the way, on still ground."""
    feet = [(place.foot, other.foot) for place, other in pairs if not (place.gate or other.gate)]
    if not feet:
        return set()
    starts, ends = np.array(feet).transpose(1, 0, 2)
    return set(compress(feet, are_walkable(sim.world, sim.settings, starts, ends).tolist()))


def _neighbour_pairs(
    tile_places: list[Place], nearby: list[Place], offsets: tuple[tuple[int, int], ...], height: float
) -> Iterator[tuple[Place, Place]]:
    """Yield each place with those in the cells at these offsets that are near it in height."""
    by_cell = defaultdict(list)
    for place in nearby:
        by_cell[place.cell].append(place)
    for place in tile_places:
        x, z = place.cell
        for dx, dz in offsets:
            for other in by_cell[x + dx, z + dz]:
                if other.cell == place.cell and other.foot <= place.foot:  # A pair in one cell is met only once.
                    continue
                rise = abs(place.foot[1] - other.foot[1])
                if rise <= max(height, horizontal_distance(place.foot, other.foot)):
                    yield place, other


class _WalkFinder:
    """Collects the walks of one tile, and tracks which places they have joined so far."""

    def __init__(self, sim: Simulation, places: list[Place]) -> None:
        self.walks: list[tuple[Vec, Vec]] = []
        self._gates = gates_of(sim)
        self._still_kcc = still_kcc(sim)
        self._neighbours: dict[Vec, set[Vec]] = defaultdict(set)  # the feet that each is joined to both ways
        self._groups = {place.foot: [place.foot] for place in places}  # Connected feet share one list.

    def is_plainly_walkable(self, place: Place, other: Place) -> bool:
        """Return whether two places are on one clear floor, so that no walk has to be played."""
        return _on_open_floor(place, other) or _is_unobstructed(self._kcc_for(place, other), place, other)

    def needs_diagonal(self, place: Place, other: Place) -> bool:
        """Return whether a diagonal walk could join two places that the straight walks do not."""
        neighbours = self._neighbours[place.foot]
        if neighbours & self._neighbours[other.foot]:
            return False
        return not (_on_open_floor(place, other) and len(neighbours) > 1)

    def join(self, start: Vec, end: Vec) -> None:
        """Record a walk that goes both ways, and merge the groups of its ends."""
        self.walks.append((start, end))
        self.walks.append((end, start))
        self._neighbours[start].add(end)
        self._neighbours[end].add(start)
        smaller, larger = sorted((self._groups[start], self._groups[end]), key=len)
        if smaller is not larger:
            larger.extend(smaller)
            self._groups.update(dict.fromkeys(smaller, larger))

    def try_walks(self, place: Place, other: Place) -> None:
        """Record whichever of the two walks between a pair of places can be made."""
        kcc = self._kcc_for(place, other)
        if place.gate == other.gate and _is_cut_off(kcc, place, other):
            return
        start = place.foot
        end = other.foot
        if self._groups[start] is self._groups[end] and kcc is self._still_kcc:
            is_vertical = start[0] == end[0] and start[2] == end[2]
            if not is_vertical and _seems_walkable(kcc, start, end):
                self.join(start, end)
            return
        can_go = walks_to(kcc, start, end)
        is_level = abs(start[1] - end[1]) < _LEVEL_TOLERANCE
        can_return = (can_go and is_level) or walks_to(kcc, end, start)
        if can_go and can_return:
            self.join(start, end)
        elif can_go:
            self.walks.append((start, end))
        elif can_return:
            self.walks.append((end, start))

    def _kcc_for(self, place: Place, other: Place) -> Kcc:
        """Return a controller that meets the still ground, and the fixtures that two places are on."""
        if not place.gate and not other.gate:
            return self._still_kcc
        gates = frozenset(gate for gate in (place.gate, other.gate) if gate)
        return self._gates.kcc(gates)


def _on_open_floor(place: Place, other: Place) -> bool:
    """Return whether two places have nothing but floor round them, and no ledge between them."""
    if not (place.plain and other.plain):
        return False
    if place.face == other.face:
        return True
    rise = abs(place.foot[1] - other.foot[1])
    is_gentle = rise <= _GENTLE_GRADIENT * horizontal_distance(place.foot, other.foot)
    return is_gentle and place.gate == other.gate and not (place.lips or other.lips)


def _is_unobstructed(kcc: Kcc, place: Place, other: Place) -> bool:
    """Return whether two places are on one unbroken, horizontal floor, with nothing between them."""
    start = place.foot
    end = other.foot
    if start[1] != end[1] or not place.face or not other.face:
        return False
    if place.face != other.face and (place.lips or other.lips):
        return False
    return kcc.space.cast(raised(start, RAY_LIFT), unit(sub(end, start)), math.dist(start, end)) is None


def _seems_walkable(kcc: Kcc, start: Vec, end: Vec) -> bool:
    """Return whether the capsule passes a step above ground that has no hole or cliff.

    These two queries stand in for playing the walk.
    """
    settings = kcc.settings
    length = horizontal_distance(start, end)
    low, high = sorted((start, end), key=lambda foot: foot[1])
    rise = high[1] - low[1]
    most_rise = max(settings.step_height, length * settings.max_gradient) + _RISE_TOLERANCE
    if rise > most_rise and length < _SHORT_WALK * settings.radius:
        return False
    if not _has_ground_at(kcc, lerp(start, end, 0.5), rise):
        return False
    direction = unit(horizontal(sub(high, low)))
    for lift in (_LOW_LIFT, min(settings.step_height, _HIGH_LIFT)):
        origin = (low[0], high[1] + lift, low[2])
        if kcc.space.cast(origin, direction, length) is None:
            return True
    return False


def _has_ground_at(kcc: Kcc, middle: Vec, rise: float) -> bool:
    """Return whether the middle of a walk has ground. If it rises by more than a step, that must be a slope."""
    settings = kcc.settings
    above = raised(middle, rise / 2 + settings.step_height)
    ground = kcc.space.ray(above, DOWN, rise + 2 * settings.step_height)
    if not ground:
        return False
    if rise <= settings.step_height + _RISE_TOLERANCE:
        return True
    is_halfway_up = abs(ground.point[1] - middle[1]) < rise / 3
    return is_halfway_up and ground.normal[1] >= settings.walkable_y


def _is_cut_off(kcc: Kcc, place: Place, other: Place) -> bool:
    """Return whether a cliff or a wall plainly lies between two places."""
    settings = kcc.settings
    low, high = sorted((place, other), key=lambda end: end.foot[1])
    length = horizontal_distance(low.foot, high.foot)
    direction = unit(horizontal(sub(low.foot, high.foot)))
    drop = high.foot[1] - low.foot[1]
    least_cliff = settings.max_rise + settings.radius / 2
    if drop > least_cliff and _crosses_ledge(high, direction, length):
        return True
    if not length:
        return False
    if drop > least_cliff and _meets_sheer_wall(kcc, low.foot, scale(direction, -1.0), length, least_cliff):
        return True
    chest = raised(high.foot, (settings.step_height + settings.height) / 2)
    hit = kcc.space.ray(chest, direction, length)
    return hit is not None and hit.normal[1] < settings.walkable_y and drop < settings.radius


def _meets_sheer_wall(kcc: Kcc, foot: Vec, direction: Vec, length: float, height: float) -> bool:
    """Return whether a walk meets a wall that goes straight up to a height. A rounded top has no ledge to tell."""
    distances = []
    for share in _WALL_SHARES:
        hit = kcc.space.ray(raised(foot, share * height), direction, length)
        if not hit or hit.normal[1] >= kcc.settings.walkable_y:
            return False
        distances.append(hit.distance)
    return max(distances) - min(distances) < _SHEER * kcc.settings.radius


def _crosses_ledge(place: Place, direction: Vec, length: float) -> bool:
    """Return whether a straight walk from a place goes over one of its ledges."""
    for lip in place.lips:
        distance_inside = dot(sub(lip.point, place.foot), lip.out)
        slant = dot(direction, lip.out)
        if lip.span and slant > 0 and distance_inside < slant * length:
            crossing = advance(place.foot, direction, distance_inside / slant)
            if horizontal_distance(crossing, nearest_on_segment(crossing, *lip.span)) < _ARRIVED:
                return True
    return False
