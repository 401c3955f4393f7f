"""The walks between neighbouring places."""

import math
from collections import defaultdict
from collections.abc import Iterator

from sandbox.analysis.reach.logic.gates import gates_of
from sandbox.analysis.reach.survey.places import Place, still_kcc
from sandbox.geometry.vec import (
    DOWN,
    Vec,
    advance,
    dot,
    horizontal,
    horizontal_distance,
    lerp,
    nearest_on_segment,
    raised,
    scale,
    sub,
    unit,
)
from sandbox.kcc.controller import Kcc, KccState
from sandbox.kcc.support import find_support
from sandbox.kcc.tolerances import MAX_SUBSTEP, RAY_LIFT
from sandbox.sim.simulation import Simulation

THERE = 0.02  # metres from a place, seen from above, at which a walk has arrived


def walks_to(kcc: Kcc, start: Vec, goal: Vec) -> bool:
    """Whether heading straight for a place gets the capsule there without its leaving the ground."""
    floor = find_support(kcc.space, kcc.settings, start)
    kcc.restore(KccState(start, floor, False))
    stride = 0.99 * MAX_SUBSTEP * kcc.settings.radius
    for _ in range(2 * math.ceil(horizontal_distance(start, goal) / stride) + 3):
        left = horizontal_distance(kcc.position, goal)
        if not kcc.grounded or left <= THERE:
            return kcc.grounded and abs(kcc.position[1] - goal[1]) <= kcc.settings.radius
        kcc.move(scale(horizontal(sub(goal, kcc.position)), min(1.0, stride / left)))
        if left - horizontal_distance(kcc.position, goal) < min(stride, left) / 10:
            break
    return False


def _on_open_floor(place: Place, other: Place) -> bool:
    return place.plain and other.plain and place.face == other.face


def _is_unobstructed(kcc: Kcc, place: Place, other: Place) -> bool:
    """Whether two places are on one unbroken, horizontal floor, with nothing between them."""
    a, b = place.foot, other.foot
    if a[1] != b[1] or not (place.face and other.face) or (place.face != other.face and (place.lips or other.lips)):
        return False
    return kcc.space.cast(raised(a, RAY_LIFT), unit(sub(b, a)), math.dist(a, b)) is None


def _seems_walkable(kcc: Kcc, a: Vec, b: Vec) -> bool:
    """Two queries stand in for a walk: the capsule passes a step above ground that has no hole or cliff."""
    settings, length, (low, high) = (
        kcc.settings,
        horizontal_distance(a, b),
        sorted((a, b), key=lambda foot: foot[1]),
    )
    rise = high[1] - low[1]
    if rise > max(settings.step_height, length * settings.max_gradient) + 0.01 and length < 1.5 * settings.radius:
        return False
    middle = lerp(a, b, 0.5)
    ground = kcc.space.ray(raised(middle, rise / 2 + settings.step_height), DOWN, rise + 2 * settings.step_height)
    if rise > settings.step_height + 0.01 and not (
        ground and abs(ground.point[1] - middle[1]) < rise / 3 and ground.normal[1] >= settings.walkable_y
    ):
        return False
    starts = ((low[0], high[1] + lift, low[2]) for lift in (0.02, min(settings.step_height, 0.3)))
    return bool(ground) and any(
        kcc.space.cast(start, unit(horizontal(sub(high, low))), length) is None for start in starts
    )


def _is_cut_off(kcc: Kcc, place: Place, other: Place) -> bool:
    """Whether a cliff or a wall plainly lies between two places."""
    low, high = sorted((place, other), key=lambda each: each.foot[1])
    settings, length = kcc.settings, horizontal_distance(low.foot, high.foot)
    way = unit(horizontal(sub(low.foot, high.foot)))
    for lip in high.lips if high.foot[1] - low.foot[1] > settings.max_rise + settings.radius / 2 else ():
        inside, slant = dot(sub(lip.point, high.foot), lip.out), dot(way, lip.out)
        if lip.span and slant > 0 and inside < slant * length:
            point = advance(high.foot, way, inside / slant)
            if horizontal_distance(point, nearest_on_segment(point, *lip.span)) < THERE:
                return True
    hit = length and kcc.space.ray(raised(high.foot, (settings.step_height + settings.height) / 2), way, length)
    return bool(hit and hit.normal[1] < settings.walkable_y and high.foot[1] - low.foot[1] < settings.radius)


def _pairs(own: list[Place], nearby: list[Place], height: float) -> Iterator[tuple[Place, Place, bool]]:
    """Each place with its neighbours on one side, and whether those are diagonal. The diagonal ones come last."""
    by_cell = defaultdict(list)
    for place in nearby:
        by_cell[place.cell].append(place)
    for offsets in (((0, 0), (1, 0), (0, 1)), ((1, 1), (1, -1))):
        for place in own:
            for other in (each for dx, dz in offsets for each in by_cell[place.cell[0] + dx, place.cell[1] + dz]):
                a, b = place.foot, other.foot
                if abs(a[1] - b[1]) <= max(height, horizontal_distance(a, b)) and (
                    other.cell != place.cell or b > a
                ):
                    yield place, other, len(offsets) == 2


def connect(sim: Simulation, job: tuple[list[Place], list[Place]]) -> list[tuple[Vec, Vec]]:
    """The walks, each one way, from a tile's own places to their neighbours on one side, and back.

    A walk that would join two regions is played. One within a region is only estimated, since a route plays it.
    """
    still, walks, joined = still_kcc(sim), list[tuple[Vec, Vec]](), defaultdict[Vec, set[Vec]](set)
    groups: dict[Vec, list[Vec]] = {place.foot: [place.foot] for place in job[1]}

    def join(a: Vec, b: Vec) -> None:
        walks.extend(((a, b), (b, a)))
        joined[a].add(b)
        joined[b].add(a)
        small, large = sorted((groups[a], groups[b]), key=len)
        if small is not large:
            large += small
            groups.update(dict.fromkeys(small, large))

    def kcc_for(place: Place, other: Place) -> Kcc:
        gates = place.gate or other.gate
        return gates_of(sim).kcc(frozenset(filter(None, (place.gate, other.gate)))) if gates else still

    doubtful = []
    for place, other, diagonal in _pairs(*job, sim.settings.height):
        if not diagonal and (_on_open_floor(place, other) or _is_unobstructed(kcc_for(place, other), place, other)):
            join(place.foot, other.foot)
        else:
            doubtful.append((place, other, diagonal))
    for place, other, diagonal in doubtful:
        a, b, kcc = place.foot, other.foot, kcc_for(place, other)
        if diagonal and (joined[a] & joined[b] or (_on_open_floor(place, other) and len(joined[a]) > 1)):
            continue
        if place.gate == other.gate and _is_cut_off(kcc, place, other):
            continue
        if groups[a] is groups[b] and kcc is still:
            there = back = a[::2] != b[::2] and _seems_walkable(kcc, a, b)
        else:
            there = walks_to(kcc, a, b)
            back = there if there and abs(a[1] - b[1]) < 1e-6 else walks_to(kcc, b, a)
        if there and back:
            join(a, b)
        else:
            walks += [(a, b)] * there + [(b, a)] * back
    return walks
