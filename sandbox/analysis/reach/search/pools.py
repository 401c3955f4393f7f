"""The ways into and out of water: over its banks, and through the teleporters and pads beside it."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Spot
from sandbox.analysis.reach.actions.swimming import StraightSwim
from sandbox.analysis.reach.search.graph import Crossing, End, Node
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.analysis.reach.survey.places import Place
from sandbox.analysis.reach.targets import Target
from sandbox.geometry.vec import Vec, clamp, horizontal_distance, size_of
from sandbox.player.moves.swim import AFLOAT, highest_bank
from sandbox.settings import Settings

_MOST_SWIMS = config.QUICK_LOOKS  # between two nodes, which is as many as a first try looks at
_BANK_REACH = 1.5  # cells, beyond the capsule's width, within which ground is a swimmer's bank
_BANK_TOLERANCE = 0.01  # metres, so that a bank of exactly the greatest height counts
_COST_DIGITS = 3  # decimal places of a shore's cost, so that rounding does not order equal ones


class _Shore(NamedTuple):
    """A place in the water, and ground beside it. Those that sort first are preferred."""

    cost: float  # metres across, plus metres up or down
    water: Vec
    bank: Vec


def shores(grid: NavGrid, settings: Settings) -> dict[Node, dict[Node, list[Crossing]]]:
    """Return the crossings from each pool to the ground beside it, and back, by source and then by target.

    The lowest and nearest banks come first.
    """
    crossings: dict[Node, dict[Node, list[Crossing]]] = defaultdict(dict)
    for (pool_region, bank_region), candidates in _shores_by_regions(grid, settings).items():
        pool = Node("ground", pool_region)
        ground = Node("ground", bank_region)
        chosen = _best_spaced(candidates)
        crossings[pool][ground] = [_swim(shore.water, shore.bank) for shore in chosen]
        crossings[ground][pool] = [_swim(shore.bank, shore.water) for shore in chosen]
    return crossings


def _shores_by_regions(grid: NavGrid, settings: Settings) -> dict[tuple[int, int], list[_Shore]]:
    """Return every shore that a swimmer may climb, by the region of its water and that of its bank."""
    least_rise = -settings.height / 2
    most_rise = AFLOAT * settings.height + highest_bank(settings) + _BANK_TOLERANCE
    reach = _BANK_REACH * grid.cell + 2 * settings.radius
    by_regions = defaultdict(list)
    for water_index, water in enumerate(grid.places):
        if not water.span:
            continue
        _, top = water.span
        is_at_top = water.foot[1] == top
        for bank_index in grid.beside(water.foot, reach):
            bank = grid.places[bank_index]
            rise = bank.foot[1] - water.foot[1]
            is_bank = is_at_top and least_rise <= rise <= most_rise
            is_level = abs(rise) <= settings.step_height  # as where water stands on a floor like a wall
            if bank.span or not (is_bank or is_level):
                continue
            distance = horizontal_distance(water.foot, bank.foot)
            if distance <= reach:
                cost = round(distance + abs(rise), _COST_DIGITS)
                regions = (grid.region[water_index], grid.region[bank_index])
                by_regions[regions].append(_Shore(cost, water.foot, bank.foot))
    return by_regions


def _best_spaced(candidates: list[_Shore]) -> list[_Shore]:
    """Return the best few shores, leaving out each that is close to a better one."""
    chosen: list[_Shore] = []
    for shore in sorted(candidates):
        if len(chosen) >= _MOST_SWIMS:
            break
        if all(math.dist(shore.water, better.water) > config.SPACING for better in chosen):
            chosen.append(shore)
    return chosen


def _swim(start: Vec, goal: Vec) -> Crossing:
    leap = Leap(start=Spot(start), goal=Spot(goal), landing=Spot(goal), manoeuvre=StraightSwim())
    return Crossing(start=End(start), goal=End(goal), leap=leap)


def into_volumes(
    grid: NavGrid, pool: int, targets: Mapping[Node, Target], settings: Settings
) -> dict[Node, list[Crossing]]:
    """Return the swims from a pool into the teleporters and pads beside it, shortest first."""
    crossings = {}
    for node, target in targets.items():
        if node.kind != "volume":
            continue
        starts = _feet_near(grid, pool, target, settings)
        if starts:
            crossings[node] = [_swim_into(foot, target) for foot in starts[:_MOST_SWIMS]]
    return crossings


def _feet_near(grid: NavGrid, pool: int, target: Target, settings: Settings) -> list[Vec]:
    """Return the feet of a pool's places that are within a dive of a target, nearest first."""
    reach = max(size_of(target.box)) / 2 + config.NEARBY
    by_gap = []
    for index in grid.beside(target.centre, reach):
        if grid.region[index] != pool:
            continue
        foot = grid.places[index].foot
        gap = target.gap(foot, settings)
        if gap < config.DIVE:
            by_gap.append((gap, foot))
    return [foot for _, foot in sorted(by_gap)]


def _swim_into(start: Vec, target: Target) -> Crossing:
    leap = Leap(start=Spot(start), via=target, manoeuvre=StraightSwim())
    return Crossing(start=End(start), goal=None, via=target, leap=leap)


def nearest_in_span(place: Place, target: Target, settings: Settings) -> Vec:
    """Return the foot at which a place comes nearest to a target. On the ground that is the place itself."""
    if not place.span:
        return place.foot
    wanted_y = target.centre[1]
    if not target.by_foot:
        wanted_y -= settings.height / 2
    x, _, z = place.foot
    return x, clamp(wanted_y, *place.span), z
