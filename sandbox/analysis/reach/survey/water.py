"""Places in water, and the swims between them.

Each cell has a place at the top and the bottom of every stretch in which the capsule can rise and sink, so a tunnel
is found however deep it lies.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.gates import gates_of
from sandbox.analysis.reach.survey.places import Place, still_kcc
from sandbox.analysis.reach.survey.tiles import Cell, cells_in, tile_box
from sandbox.geometry.vec import DOWN, UP, Vec, raised, sub, unit
from sandbox.kcc.controller import Kcc
from sandbox.kcc.tolerances import OVERLAP
from sandbox.physics.logic import Condition
from sandbox.player.moves.swim import AFLOAT, SWIMMING
from sandbox.sim.simulation import Simulation
from sandbox.sim.triggers import water_columns

_CLEARANCE = 0.02  # metres that a swimmer keeps from the bottom and the roof
_MOST_SEEDS = 24  # depths at which one column is tried
_SAME_SPAN = 1 / 4  # heights of the capsule below a known span, within which a seed would only find it again
_SHALLOW_SPAN = 1 / 8  # heights of the capsule, up to which a span has only one place
_WALL_NORMAL_Y = 0.5  # A contact whose normal is nearer to level than this is with a wall.
_NEIGHBOURS = ((1, 0), (0, 1), (1, 1), (1, -1))  # the cells on one side, so that each pair is met once

_Span = tuple[float, float]  # the lowest and the highest that the foot can be


class _WaterSeed(NamedTuple):
    """A point from which to look for room to swim, with the heights of the water that it is in."""

    point: Vec
    bottom: float
    surface: float


def flooded(sim: Simulation, tile: Cell, size: float, ground: Sequence[Place]) -> list[Place]:
    """Return a tile's places, with those under water given over to swimming.

    Under water that comes and goes the ground keeps its places, and those for swimming have the water's gate.
    """
    lasting_water = _Water(sim, lambda condition: False)
    places = [place for place in ground if not lasting_water.seed_on_bed(place.foot)]
    places += lasting_water.places(tile, size, ground)
    fixtures = gates_of(sim).near(tile_box(tile, size))
    taken = {place.foot for place in places}
    for gate in dict.fromkeys(fixture.gate for fixture in fixtures if fixture.is_water):
        for place in _Water(sim, gate.exists.__eq__).places(tile, size, ground):
            if place.foot not in taken:
                places.append(place._replace(gate=gate))
    return places


class _Water(NamedTuple):
    """The water that is always there, with that whose condition passes a test."""

    sim: Simulation
    is_there: Callable[[Condition], bool]

    def places(self, tile: Cell, size: float, ground: Sequence[Place]) -> Iterator[Place]:
        """Yield a tile's places for swimming."""
        kcc = still_kcc(self.sim)
        bed_seeds: dict[Cell, list[_WaterSeed]] = defaultdict(list)
        for place in ground:
            seed = self.seed_on_bed(place.foot)
            if seed:
                bed_seeds[place.cell].append(seed)
        for cell in cells_in(tile):
            seeds = [*self._seeds_in_open_water(cell, size), *bed_seeds[cell]]
            yield from _places_in_cell(kcc, cell, seeds, size)

    def seed_on_bed(self, foot: Vec) -> _WaterSeed | None:
        """Return a seed just above the ground, or None if the water there is too shallow for swimming."""
        height = self.sim.settings.height
        x, y, z = foot
        for bottom, surface in water_columns(self.sim.world, x, z, self.is_there):
            if bottom <= y + height / 2 and surface - y >= SWIMMING * height:
                return _WaterSeed(raised(foot, _CLEARANCE), bottom, surface)
        return None

    def _seeds_in_open_water(self, cell: Cell, size: float) -> Iterator[_WaterSeed]:
        """Yield seeds down the middle of a cell, about half a capsule apart."""
        height = self.sim.settings.height
        cell_x, cell_z = cell
        x = (cell_x + 0.5) * size
        z = (cell_z + 0.5) * size
        for bottom, surface in water_columns(self.sim.world, x, z, self.is_there):
            depth = surface - AFLOAT * height - bottom
            count = min(math.ceil(2 * depth / height), _MOST_SEEDS)
            for step in range(count):
                y = bottom + depth * (1 - step / count)
                yield _WaterSeed((x, y, z), bottom, surface)


def _places_in_cell(kcc: Kcc, cell: Cell, seeds: Sequence[_WaterSeed], size: float) -> Iterator[Place]:
    """Yield the places of each separate span that the seeds lie in."""
    margin = kcc.settings.height * _SAME_SPAN
    spans: list[_Span] = []
    for seed in seeds:
        is_known = any(low - margin <= seed.point[1] <= high + _CLEARANCE for low, high in spans)
        if not is_known and kcc.space.fits(seed.point, OVERLAP):
            span = _span_around(kcc, seed)
            spans.append(span)
            yield from _places_in_span(kcc, seed.point, span, cell, size)


def _span_around(kcc: Kcc, seed: _WaterSeed) -> _Span:
    """Return the heights to which the foot can sink and rise from a seed."""
    y = seed.point[1]
    afloat = seed.surface - AFLOAT * kcc.settings.height
    room_below = _free_distance(kcc, seed.point, DOWN, y - seed.bottom)
    room_above = _free_distance(kcc, seed.point, UP, afloat - y)
    return y - room_below, y + room_above


def _free_distance(kcc: Kcc, start: Vec, direction: Vec, limit: float) -> float:
    """Return how far the capsule can go in a direction and keep its clearance, up to a limit."""
    if limit <= 0:
        return 0.0
    distance = kcc.space.cast(start, direction, limit + _CLEARANCE)
    if distance is None:
        return limit
    return max(distance - _CLEARANCE, 0.0)


def _places_in_span(kcc: Kcc, point: Vec, span: _Span, cell: Cell, size: float) -> Iterator[Place]:
    """Yield evenly spaced places above and below a point, from the top of its span to the bottom."""
    x, _, z = point
    low, high = span
    depth = high - low
    heights = [high]
    if depth > kcc.settings.height * _SHALLOW_SPAN:
        count = min(math.ceil(depth / config.DIVE), config.MOST_DEPTHS)
        heights += [high - depth * step / count for step in range(1, count + 1)]
    for y in heights:
        foot = (x, y, z)
        is_walled = any(abs(contact.ny) < _WALL_NORMAL_Y for contact in kcc.space.contacts(foot, size / 2))
        yield Place(foot=foot, cell=cell, lips=(), face=None, plain=not is_walled, span=span)


def swims(kcc: Kcc, tile_places: Sequence[Place], nearby: Sequence[Place]) -> Iterator[tuple[Vec, Vec]]:
    """Yield the swims from a tile's places to their neighbours on one side. Each can be swum both ways."""
    columns: dict[Cell, dict[_Span, list[Place]]] = defaultdict(lambda: defaultdict(list))
    for place in nearby:
        if place.span:
            columns[place.cell][place.span].append(place)
    for x, z in dict.fromkeys(place.cell for place in tile_places if place.span):
        for column in columns[x, z].values():
            for upper, lower in pairwise(column):
                yield upper.foot, lower.foot
            for dx, dz in _NEIGHBOURS:
                is_diagonal = dx != 0 and dz != 0
                for other_column in columns[x + dx, z + dz].values():
                    yield from _swims_between(kcc, column, other_column, is_diagonal)


def _swims_between(
    kcc: Kcc, column: Sequence[Place], other_column: Sequence[Place], is_diagonal: bool
) -> list[tuple[Vec, Vec]]:
    """Return the open swims between two columns, pairing each place with the one most nearly level with it."""
    outward = {(place, _level_with(place, other_column)) for place in column}
    inward = {(_level_with(other, column), other) for other in other_column}
    open_swims = []
    for place, other in outward | inward:
        if is_diagonal and place.plain and other.plain:  # Open water needs no diagonals.
            continue
        if _can_swim_between(kcc, place, other):
            open_swims.append((place.foot, other.foot))
    return sorted(open_swims)


def _level_with(place: Place, column: Sequence[Place]) -> Place:
    return min(column, key=lambda other: abs(other.foot[1] - place.foot[1]))


def _can_swim_between(kcc: Kcc, place: Place, other: Place) -> bool:
    """Return whether the way between two places is open at the height of either, or else in a straight line.

    Either height will do, since a swimmer slides up or down a wall until it finds the opening.
    """
    assert place.span and other.span
    x, y, z = place.foot
    other_x, other_y, other_z = other.foot
    low, high = place.span
    other_low, other_high = other.span
    lowest = max(low, other_low) - _CLEARANCE
    highest = min(high, other_high) + _CLEARANCE
    lines = []
    for height in dict.fromkeys((y, other_y)):
        if lowest <= height <= highest:
            lines.append(((x, height, z), (other_x, height, other_z)))
    if abs(y - other_y) < kcc.settings.height:
        lines.append((place.foot, other.foot))
    for start, end in lines:
        if start != end and kcc.space.cast(start, unit(sub(end, start)), math.dist(start, end)) is None:
            return True
    return False
