"""A thinned table of the places at which leaps may start and end, as arrays."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.search.graph import End, Node
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.analysis.reach.survey.platforms import MovingPlatform, movers_at
from sandbox.geometry.arrays import Floats, Ints, Mask
from sandbox.geometry.vec import ZERO, Vec, scale, sub
from sandbox.physics.world import World


class Row(NamedTuple):
    node: Node
    end: End
    point: Vec  # of its lip if it has one, and where its mover has it
    out: Vec = ZERO
    velocity: Vec = ZERO
    walled: bool = False  # something other than floor is beside it


class Spots:
    def __init__(self, rows: Iterable[Row]) -> None:
        self.rows = list(rows)
        self.nodes = sorted({row.node for row in self.rows})
        self.number = {node: at for at, node in enumerate(self.nodes)}
        self.node: Ints = np.array([self.number[row.node] for row in self.rows], np.int64)
        table = np.array([(*row.point, *row.out, *row.velocity) for row in self.rows], float).reshape(-1, 9)
        self.point: Floats = table[:, :3]
        self.out: Floats = table[:, 3:6]
        self.velocity: Floats = table[:, 6:]
        self.lipped: Mask = np.asarray(self.out.any(axis=1))
        self.walled: Mask = np.array([row.walled for row in self.rows], bool)

    def of(self, node: Node) -> Ints:
        return np.flatnonzero(self.node == self.number.get(node, -1))


def ground_rows(grid: NavGrid, places: Iterable[int]) -> Iterator[Row]:
    """One for each side of each region in each cube of space, and one more where that has open floor."""
    seen, side = set[object](), max(config.SPACING, 2 * grid.cell)
    for index in places:
        place, region = grid.places[index], grid.region[index]
        x, y, z = place.foot
        if place.span and y < place.span[1]:  # A leap into water ends at the top of it.
            continue
        for lip in place.lips or (None,):
            wide = side if lip or not place.plain else 1.5 * side
            facing = lip and (round(lip.out[0]), round(lip.out[2]))
            key = region, math.floor(x / wide), math.floor(y / side), math.floor(z / wide), facing, place.plain
            if key not in seen:
                seen.add(key)
                point, out = (lip.point, lip.out) if lip else (place.foot, ZERO)
                yield Row(Node("ground", region), End(place.foot, lip), point, out, ZERO, not place.plain)


def deck_rows(world: World, deck: MovingPlatform, times: Sequence[float]) -> Iterator[Row]:
    body = world.bodies[deck.mover]
    for time in times:
        state = movers_at([(body, time)])
        pose, soon = state.transform_of(body), state.transform_of(body, config.VELOCITY_SPAN)
        for place in deck.places:
            for lip in place.lips[:1] or (None,):
                built = lip.point if lip else place.foot
                point, out = (
                    body.transform.carry(built, pose),
                    body.transform.carry_direction(lip.out if lip else ZERO, pose),
                )
                velocity = scale(sub(body.transform.carry(built, soon), point), 1 / config.VELOCITY_SPAN)
                yield Row(Node("deck", deck.mover), End(place.foot, lip, deck.mover, time), point, out, velocity)
