"""Places in water, the swims between them, and the ways in and out.

Each cell has a place at the top and the bottom of every stretch in which the capsule can rise and sink, so a tunnel
is found however deep it lies.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, product

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Spot
from sandbox.analysis.reach.search.graph import Crossing, End, Node
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.analysis.reach.survey.places import TILE, Cell, Place, still_kcc
from sandbox.analysis.reach.targets import Target
from sandbox.geometry.vec import DOWN, UP, Vec, clamp, horizontal_distance, raised, size_of, sub, unit
from sandbox.kcc.controller import Kcc
from sandbox.kcc.tolerances import OVERLAP
from sandbox.player.moves.swim import AFLOAT, SWIMMING, highest_bank
from sandbox.settings import Settings
from sandbox.sim.simulation import Simulation
from sandbox.sim.triggers import water_columns

_CLEAR = 0.02  # metres that a swimmer keeps from the bottom and the roof
_MOST_SEEDS = 24  # depths at which one column is tried


def flooded(sim: Simulation, tile: Cell, size: float, ground: Sequence[Place]) -> list[Place]:
    """A tile's places, with those under water given over to swimming."""
    kcc, height, found = still_kcc(sim), sim.settings.height, list[Place]()
    sunk: dict[Cell, list[tuple[Vec, tuple[float, float]]]] = defaultdict(list)
    for place in ground:
        x, y, z = place.foot
        columns = water_columns(sim.world, x, z, None)
        wet = [(low, top) for low, top in columns if low <= y + height / 2 and top - y >= SWIMMING * height]
        sunk[place.cell] += [(raised(place.foot, _CLEAR), column) for column in wet[:1]]
        found += [place] * (not wet)
    for cell in ((tile[0] * TILE + i, tile[1] * TILE + k) for i, k in product(range(TILE), repeat=2)):
        x, z, seeds = (cell[0] + 0.5) * size, (cell[1] + 0.5) * size, list[tuple[Vec, tuple[float, float]]]()
        for low, top in water_columns(sim.world, x, z, None):
            depth = top - AFLOAT * height - low
            count = min(math.ceil(2 * depth / height), _MOST_SEEDS)
            seeds += [((x, low + depth * (1 - n / count), z), (low, top)) for n in range(count)]
        spans: list[tuple[float, float]] = []
        for seed, (bottom, top) in (*seeds, *sunk[cell]):
            known = any(low - height / 4 <= seed[1] <= high + _CLEAR for low, high in spans)
            if not known and kcc.space.fits(seed, OVERLAP):
                spans.append(span := _span(kcc, seed, bottom, top - AFLOAT * height))
                found += _places(kcc, seed, span, cell, size)
    return found


def _span(kcc: Kcc, seed: Vec, bottom: float, afloat: float) -> tuple[float, float]:
    def room(way: Vec, most: float) -> float:
        hit = kcc.space.cast(seed, way, most + _CLEAR) if most > 0 else 0.0
        return most if hit is None else max(hit - _CLEAR, 0.0)

    return seed[1] - room(DOWN, seed[1] - bottom), seed[1] + room(UP, afloat - seed[1])


def _places(kcc: Kcc, seed: Vec, span: tuple[float, float], cell: Cell, size: float) -> Iterator[Place]:
    (low, high), height = span, kcc.settings.height
    count = min(math.ceil((high - low) / config.DIVE), config.MOST_DEPTHS) if high - low > height / 8 else 0
    for foot in ((seed[0], high - (high - low) * n / (count or 1), seed[2]) for n in range(count + 1)):
        walled = any(abs(contact.ny) < 0.5 for contact in kcc.space.contacts(foot, size / 2))
        yield Place(foot, cell, (), None, not walled, span=span)


def swims(kcc: Kcc, own: Sequence[Place], nearby: Sequence[Place]) -> Iterator[tuple[Vec, Vec]]:
    """From a tile's places to their neighbours on one side. Each can be swum both ways."""
    columns: dict[Cell, dict[object, list[Place]]] = defaultdict(lambda: defaultdict(list))
    for place in (each for each in nearby if each.span):
        columns[place.cell][place.span].append(place)
    for cell in dict.fromkeys(each.cell for each in own if each.span):
        for column in list(columns[cell].values()):
            yield from ((a.foot, b.foot) for a, b in pairwise(column))
            for dx, dz in ((1, 0), (0, 1), (1, 1), (1, -1)):
                for other in columns[cell[0] + dx, cell[1] + dz].values():
                    pairs = {(a, _level_with(a, other)) for a in column} | {
                        (_level_with(b, column), b) for b in other
                    }
                    tried = (pair for pair in pairs if not (dx and dz and pair[0].plain and pair[1].plain))
                    yield from sorted((a.foot, b.foot) for a, b in tried if _is_open(kcc, a, b))


def _level_with(place: Place, column: Sequence[Place]) -> Place:
    return min(column, key=lambda each: abs(each.foot[1] - place.foot[1]))


def _is_open(kcc: Kcc, a: Place, b: Place) -> bool:
    """At the height of either, since a swimmer slides up or down a wall until it finds the opening, or else
    straight.
    """
    assert a.span and b.span
    low, high = max(a.span[0], b.span[0]), min(a.span[1], b.span[1])
    heights = dict.fromkeys(y for y in (a.foot[1], b.foot[1]) if low - _CLEAR <= y <= high + _CLEAR)
    lines = [((a.foot[0], y, a.foot[2]), (b.foot[0], y, b.foot[2])) for y in heights]
    lines += [(a.foot, b.foot)] * (abs(a.foot[1] - b.foot[1]) < kcc.settings.height)
    return any(p != q and kcc.space.cast(p, unit(sub(q, p)), math.dist(p, q)) is None for p, q in lines)


def shores(grid: NavGrid, settings: Settings) -> dict[Node, dict[Node, list[Crossing]]]:
    """From each pool to the ground beside it, and back. The lowest and nearest banks come first."""
    pairs = defaultdict(list)
    highest = AFLOAT * settings.height + highest_bank(settings)
    reach = 1.5 * grid.cell + 2 * settings.radius
    for at, (foot, *_) in (
        (at, each) for at, each in enumerate(grid.places) if each.span and each.foot[1] == each.span[1]
    ):
        for other in (each for each in grid.beside(foot, reach) if not grid.places[each].span):
            bank = grid.places[other].foot
            if (
                -settings.height / 2 <= bank[1] - foot[1] <= highest + 0.01
                and (apart := horizontal_distance(foot, bank)) <= reach
            ):
                pairs[grid.region[at], grid.region[other]].append(
                    (round(apart + abs(bank[1] - foot[1]), 3), foot, bank)
                )
    found: dict[Node, dict[Node, list[Crossing]]] = defaultdict(dict)
    for (pool, region), listed in pairs.items():
        chosen: list[tuple[Vec, Vec]] = []
        for _, foot, bank in sorted(listed):
            if len(chosen) < config.LOOKED_AT[0] and all(
                math.dist(foot, each) > config.SPACING for each, _ in chosen
            ):
                chosen.append((foot, bank))
        found[Node("ground", pool)][Node("ground", region)] = [_swim(a, b) for a, b in chosen]
        found[Node("ground", region)][Node("ground", pool)] = [_swim(b, a) for a, b in chosen]
    return found


def _swim(start: Vec, goal: Vec) -> Crossing:
    return Crossing(End(start), End(goal), leap=Leap(Spot(start), Spot(goal), Spot(goal), swims=True))


def into_volumes(
    grid: NavGrid, pool: int, targets: Mapping[Node, Target], settings: Settings
) -> dict[Node, list[Crossing]]:
    """The swims from a pool into the teleporters and pads beside it."""
    found = {}
    for node, target in ((node, each) for node, each in targets.items() if node.kind == "volume"):
        near = grid.beside(target.centre, max(size_of(target.box)) / 2 + config.NEARBY)
        feet = (grid.places[each].foot for each in near if grid.region[each] == pool)
        gaps = sorted((gap, foot) for foot in feet if (gap := target.gap(foot, settings)) < config.DIVE)
        if gaps:
            starts = (foot for _, foot in gaps[: config.LOOKED_AT[0]])
            found[node] = [
                Crossing(End(foot), None, target, leap=Leap(Spot(foot), via=target, swims=True)) for foot in starts
            ]
    return found


def nearest_in_span(place: Place, target: Target, settings: Settings) -> Vec:
    """The foot at which a place comes nearest to a target. On the ground that is the place itself."""
    x, y, z = place.foot
    wanted = target.centre[1] - settings.height / 2 * (not target.by_foot)
    return x, clamp(wanted, *place.span) if place.span else y, z
