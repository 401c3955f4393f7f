"""A thinned table of the places at which leaps may start and end, as arrays."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.search.graph import End, Node
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.analysis.reach.survey.places import Lip, Place, compass_direction
from sandbox.analysis.reach.survey.platforms import MovingPlatform, movers_at
from sandbox.geometry.arrays import Floats, Ints, Mask
from sandbox.geometry.vec import ZERO, Vec, scale, sub
from sandbox.physics.world import World

_LEAST_SPACING = 2  # cells between spots, so that a coarse grid is thinned too
_OPEN_FLOOR_SPACING = 1.5  # times the usual spacing, for spots with no ledge or wall beside them
_NO_NODE = -1  # a node number that no row has


class Row(NamedTuple):
    """One spot at which a leap may start or end."""

    node: Node
    end: End
    point: Vec  # of its lip if it has one, and where its mover has it
    out: Vec = ZERO  # the way that its lip faces
    velocity: Vec = ZERO
    walled: bool = False  # something other than floor is beside it


class Spots:
    """A table of rows, with an array for each column.

    `point`, `out` and `velocity` have the shape (rows, 3). `node`, `lipped` and `walled` have the shape (rows,).
    """

    def __init__(self, rows: Iterable[Row]) -> None:
        self.rows = list(rows)
        self.nodes = sorted({row.node for row in self.rows})
        self.number = {node: index for index, node in enumerate(self.nodes)}
        self.node: Ints = np.array([self.number[row.node] for row in self.rows], np.int64)  # indices into `nodes`
        table = np.array([(*row.point, *row.out, *row.velocity) for row in self.rows], float).reshape(-1, 9)
        self.point: Floats = table[:, :3]
        self.out: Floats = table[:, 3:6]
        self.velocity: Floats = table[:, 6:]
        self.lipped: Mask = np.asarray(self.out.any(axis=1))
        self.walled: Mask = np.array([row.walled for row in self.rows], bool)

    def of(self, node: Node) -> Ints:
        """Return the indices of a node's rows."""
        return np.flatnonzero(self.node == self.number.get(node, _NO_NODE))


def ground_rows(grid: NavGrid, places: Iterable[int]) -> Iterator[Row]:
    """Yield a row for each side of each region in each cube of space, and one more where that has open floor."""
    spacing = max(config.SPACING, _LEAST_SPACING * grid.cell)
    seen: set[Hashable] = set()
    for index in places:
        place = grid.places[index]
        if _is_submerged(place):  # A leap into water ends at the top of it.
            continue
        region = grid.region[index]
        for lip in place.lips or (None,):
            key = (region, _thinning_key(place, lip, spacing))
            if key in seen:
                continue
            seen.add(key)
            yield Row(
                node=Node("ground", region),
                end=End(place.foot, lip),
                point=lip.point if lip else place.foot,
                out=lip.out if lip else ZERO,
                walled=not place.plain,
            )


def _is_submerged(place: Place) -> bool:
    if not place.span:
        return False
    _, top = place.span
    return place.foot[1] < top


def _thinning_key(place: Place, lip: Lip | None, spacing: float) -> Hashable:
    """Return a key that is shared by spots so alike that one of them will do."""
    is_open_floor = place.plain and not lip
    width = _OPEN_FLOOR_SPACING * spacing if is_open_floor else spacing
    facing = compass_direction(lip.out) if lip else None
    x, y, z = place.foot
    return math.floor(x / width), math.floor(y / spacing), math.floor(z / width), facing, place.plain


def deck_rows(world: World, deck: MovingPlatform, times: Sequence[float]) -> Iterator[Row]:
    """Yield a row for each place of a moving platform at each of these moments."""
    body = world.bodies[deck.mover]
    for time in times:
        state = movers_at([(body, time)])
        pose = state.transform_of(body)
        later_pose = state.transform_of(body, config.VELOCITY_SPAN)
        for place in deck.places:
            lip = place.lips[0] if place.lips else None
            built_point = lip.point if lip else place.foot
            built_out = lip.out if lip else ZERO
            point = body.transform.carry(built_point, pose)
            later_point = body.transform.carry(built_point, later_pose)
            yield Row(
                node=Node("deck", deck.mover),
                end=End(foot=place.foot, lip=lip, mover=deck.mover, time=time),
                point=point,
                out=body.transform.carry_direction(built_out, pose),
                velocity=scale(sub(later_point, point), 1 / config.VELOCITY_SPAN),
            )
