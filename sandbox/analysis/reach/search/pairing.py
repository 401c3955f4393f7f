"""Pairs the spots at which a leap may start with those that the measured range puts within reach of them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.envelope import RISES, Envelope
from sandbox.analysis.reach.search.spots import Spots
from sandbox.analysis.reach.targets import Target
from sandbox.geometry.arrays import Floats, Ints, Mask

METRES_UP_PER_METRE = 4  # of height that count as one metre along the ground, in judging what is nearest
RANK_DIGITS = 6  # to which a rank is rounded, so that rounding errors do not break ties

_TILE = 6.0  # metres of start spots that are paired at once
_MOST_PAIRS_AT_ONCE = 500_000  # which limits the memory that ranking takes
_DIAGONAL = 1.5  # more than the most by which |x| + |z| can exceed a distance, as a factor
_LEAST_DISTANCE = 1e-6  # metres, which keeps a division from being by zero

# Each of these adds one to a pair's rank.
_DISTANCE_PER_RANK = 3  # metres
_RISE_PER_RANK = 10  # metres
_SPEED_PER_RANK = 20  # metres a second, between the two ends


class Pairs(NamedTuple):
    """Starts and goals, as rows of two tables. Each array is (N,)."""

    start: Ints
    goal: Ints
    rank: Floats  # The least is the likeliest to work.
    plain: Floats  # by how much the leap exceeds the range of a single jump
    need: Floats  # the same for any technique

    def where(self, kept: Mask) -> "Pairs":
        """Return the pairs that a mask (N,) selects."""
        return Pairs(
            start=self.start[kept],
            goal=self.goal[kept],
            rank=self.rank[kept],
            plain=self.plain[kept],
            need=self.need[kept],
        )


def _joined(parts: Sequence[Pairs]) -> Pairs:
    no_rows = np.zeros(0, np.int64)
    no_lengths = np.zeros(0)
    empty = Pairs(start=no_rows, goal=no_rows, rank=no_lengths, plain=no_lengths, need=no_lengths)
    return Pairs(*(np.concatenate(field) for field in zip(empty, *parts)))


def horizontal_lengths(vectors: Floats) -> Floats:
    """Return the lengths (N,) of vectors (N, 3), seen from above."""
    lengths: Floats = np.hypot(vectors[:, 0], vectors[:, 2])
    return lengths


def rank_of(plain: Floats, offset: Floats, velocity: Floats) -> Floats:
    """Return the ranks (N,) of leaps, which favour spare range and then a short, level leap between still ends.

    `plain` (N,) is by how much each exceeds a single jump. `offset` and `velocity` are (N, 3).
    """
    for_distance = horizontal_lengths(offset) / _DISTANCE_PER_RANK
    for_rise = np.abs(offset[:, 1]) / _RISE_PER_RANK
    for_speed = np.abs(velocity).sum(axis=1) / _SPEED_PER_RANK
    return np.asarray(np.maximum(plain, -config.SAFE_MARGIN) + (for_distance + for_rise + for_speed))


def _tiles(starts: Spots, rows: Ints) -> list[Ints]:
    """Group rows of a table by the cube of space that each is in."""
    rows_by_tile = defaultdict(list)
    for row, tile in zip(rows.tolist(), (starts.point[rows] // _TILE).tolist()):
        rows_by_tile[tuple(tile)].append(row)
    return [np.array(tile_rows) for tile_rows in rows_by_tile.values()]


def _nearest_of_each_node(goals: Spots, goal_rows: Ints, origin: Floats) -> Ints:
    """Return the goal rows sorted by node and then by distance from a point, with a limit for each node."""
    offset = goals.point[goal_rows] - origin
    distance = horizontal_lengths(offset) + np.abs(offset[:, 1]) / METRES_UP_PER_METRE
    goal_rows = goal_rows[np.lexsort((distance, goals.node[goal_rows]))]
    nodes = goals.node[goal_rows]
    place_in_node = np.arange(len(goal_rows)) - np.searchsorted(nodes, nodes)
    return goal_rows[place_in_node < config.MOST_PAIRED]


class Pairer:
    """Judges many leaps at once by a character's measured range, and plays none of them.

    A leap that is `flying` goes on from the spawn or a volume, and so begins in the air with no jump.
    """

    def __init__(self, envelope: Envelope) -> None:
        self.envelope = envelope

    def need(self, offset: Floats, velocity: Floats, flying: bool, to_ledge: bool = True) -> tuple[Floats, Floats]:
        """Return by how much leaps over these offsets (N, 3) exceed the range of one jump, and of all moves."""
        envelope = self.envelope
        if velocity.any():
            distance, rise = self._as_if_from_rest(offset, velocity, flying)
        else:
            distance = horizontal_lengths(offset)
            rise = offset[:, 1]
        arc = envelope.drop if flying else envelope.jump
        plain_range = arc.gap if to_ledge else arc.foot
        best_range = envelope.gap if to_ledge else envelope.foot
        # Nothing gets higher for being nearer than straight above.
        distance = np.maximum(distance, 0)
        return distance - np.interp(rise, RISES, plain_range), distance - np.interp(rise, RISES, best_range)

    def _as_if_from_rest(self, offset: Floats, velocity: Floats, flying: bool) -> tuple[Floats, Floats]:
        """Return the distance and the rise (N,) of leaps, less what the velocity at their starts gives them."""
        settings = self.envelope.settings
        gravity = settings.gravity
        distance = horizontal_lengths(offset)
        rise = offset[:, 1]
        jump_speed = 0.0 if flying else math.sqrt(2 * gravity * self.envelope.jump_height)
        up_speed = np.maximum(velocity[:, 1] + jump_speed, 0)
        extra_height = np.maximum(up_speed * up_speed - jump_speed * jump_speed, 0) / (2 * gravity)
        landing_speed = np.sqrt(np.maximum(up_speed * up_speed - 2 * gravity * rise, 0))
        seconds = (up_speed + landing_speed) / gravity
        along = velocity[:, 0] * offset[:, 0] + velocity[:, 2] * offset[:, 2]
        speed_to_goal = along / np.maximum(distance, _LEAST_DISTANCE)
        if flying:  # The measured drop already goes at running speed.
            speed_to_goal = speed_to_goal - settings.run_speed
        steered = settings.run_speed * np.maximum(up_speed - jump_speed, 0) / gravity
        carried = seconds * np.maximum(speed_to_goal, 0)
        return distance - steered - carried, rise - extra_height

    def _with_walls(self, offset: Floats, need: Floats) -> Floats:
        """Lessen the needs (N,) of a character that can get up any height, if there turns out to be a wall."""
        envelope = self.envelope
        if not (envelope.climb or envelope.kick):
            return need
        lowest = np.minimum(offset[:, 1], 0)
        if envelope.climb:
            lowest = lowest - config.WALL_DROP
        range_to_wall = np.interp(lowest, RISES, envelope.foot)
        if envelope.kick:
            range_to_wall = range_to_wall * 2
        need_by_wall = horizontal_lengths(offset) - range_to_wall
        return np.asarray(np.minimum(need, np.maximum(need_by_wall, 0)))

    def pairs(
        self, starts: Spots, rows: Ints, goals: Spots, columns: Ints, hope: float, flying: bool = False
    ) -> Pairs:
        """Return the pairs that exceed the range by at most `hope`, and leave and meet their ledges the right way.

        `rows` selects from `starts`, and `columns` from `goals`.
        """
        goal_points = goals.point[columns]
        parts = []
        for tile_rows in _tiles(starts, rows):
            points = starts.point[tile_rows]
            in_range = self._in_range_of_tile(points, starts.velocity[tile_rows], goal_points, hope, flying)
            goal_rows = _nearest_of_each_node(goals, columns[in_range], points.mean(axis=0))
            chunks = 1 + len(tile_rows) * len(goal_rows) // _MOST_PAIRS_AT_ONCE
            for chunk in np.array_split(tile_rows, chunks):
                start = np.repeat(chunk, len(goal_rows))
                goal = np.tile(goal_rows, len(chunk))
                parts.append(self._ranked(starts, start, goals, goal, hope, flying))
        return _joined(parts)

    def _in_range_of_tile(
        self, points: Floats, velocity: Floats, goal_points: Floats, hope: float, flying: bool
    ) -> Ints:
        """Return the indexes of the goals (M, 3) that might be in range of any of a tile's starts (N, 3)."""
        offset = goal_points - goal_points.clip(points.min(axis=0), points.max(axis=0))
        near = np.flatnonzero(np.abs(offset[:, 0]) + np.abs(offset[:, 2]) <= _DIAGONAL * config.FURTHEST)
        offset[:, 1] = goal_points[:, 1] - points[:, 1].max()
        offset = offset[near]
        # The tile's greatest speeds are taken as if they were toward each goal.
        speed_per_metre = horizontal_lengths(velocity).max() / np.maximum(
            horizontal_lengths(offset), _LEAST_DISTANCE
        )
        fastest = offset * speed_per_metre[:, None]
        fastest[:, 1] = velocity[:, 1].max()
        _, need = self.need(offset, fastest, flying)
        return near[self._with_walls(offset, need) <= hope]

    def _ranked(self, starts: Spots, start: Ints, goals: Spots, goal: Ints, hope: float, flying: bool) -> Pairs:
        """Rank some pairs of rows (N,), and return those that are worth a try."""
        has_obstacle = starts.lipped[start] | goals.lipped[goal] | (starts.walled[start] & goals.walled[goal])
        worth_a_leap = has_obstacle | flying
        start = start[worth_a_leap]
        goal = goal[worth_a_leap]

        offset = goals.point[goal] - starts.point[start]
        is_direct, is_possible = self._facing(starts, start, goals, goal, offset, flying)
        kept = np.flatnonzero(is_possible)
        start = start[kept]
        goal = goal[kept]
        offset = offset[kept]
        is_direct = is_direct[kept]

        plain, need = self.need(offset, starts.velocity[start], flying)
        penalty = np.where(is_direct, 0.0, config.OBSTRUCTION_PENALTY)
        rank = rank_of(plain, offset, starts.velocity[start] - goals.velocity[goal]) + penalty
        least_need = np.where(goals.lipped[goal] & is_direct, self._with_walls(offset, need), need)
        pairs = Pairs(start=start, goal=goal, rank=rank.round(RANK_DIGITS), plain=plain, need=need)
        return pairs.where(least_need <= hope)

    def _facing(
        self, starts: Spots, start: Ints, goals: Spots, goal: Ints, offset: Floats, flying: bool
    ) -> tuple[Mask, Mask]:
        """Return which pairs (N,) have ledges that face the right way, and which are possible at all.

        A pair that is not direct is still possible if it is near enough to go round an overhang or over a fence.
        """
        settings = self.envelope.settings
        distance = horizontal_lengths(offset)
        goes_up = offset[:, 1] > settings.step_height
        goes_down = offset[:, 1] < -settings.step_height
        # Within a cell of each other, two lips face well enough.
        least_outward = config.FACING * distance - settings.radius
        leaves_ledge = starts.lipped[start] & ((starts.out[start] * offset).sum(axis=1) >= least_outward)
        meets_ledge = goals.lipped[goal] & (-(goals.out[goal] * offset).sum(axis=1) >= least_outward)
        faces_if_not_up = np.where(goes_down, leaves_ledge, leaves_ledge | meets_ledge)
        is_direct = np.where(goes_up, meets_ledge, faces_if_not_up) | flying
        has_overhang = np.where(goes_up, goals.lipped[goal], starts.lipped[start])
        has_fence = starts.walled[start] & goals.walled[goal]
        is_roundabout = (distance <= config.NEARBY) & (has_overhang | has_fence)
        return is_direct, (is_direct | is_roundabout) & (distance <= config.FURTHEST)

    def toward(self, starts: Spots, rows: Ints, target: Target, flying: bool = False, walls: bool = True) -> Pairs:
        """Return how each of these spots stands to a target in the air. Each pair's goal repeats its start."""
        points = starts.point[rows]
        x0, bottom, z0, x1, top, z1 = target.box
        to_box = points.clip((x0, bottom, z0), (x1, top, z1)) - points
        to_touch = self._offsets_to_touch(points, to_box, target)
        plain, need = self.need(to_touch, starts.velocity[rows], flying, to_ledge=False)
        if walls:
            need = np.minimum(need, self._with_walls(to_touch, need) + config.RANGE_TOLERANCE / 2)
        # What is below the floor is got to from a brink, and the nearest floor is the best place to jump up from.
        is_below = (top + target.radius < points[:, 1]) & (not flying)
        is_outward = (starts.out[rows] * to_box).sum(axis=1) > 0
        penalty = np.where(is_below & ~is_outward, config.OBSTRUCTION_PENALTY, 0.0)
        rank = rank_of(plain, to_box, starts.velocity[rows]) + penalty
        pairs = Pairs(start=rows, goal=rows, rank=rank.round(RANK_DIGITS), plain=plain, need=need)
        return pairs.where(~is_below | starts.lipped[rows])

    def _offsets_to_touch(self, points: Floats, to_box: Floats, target: Target) -> Floats:
        """Return how far the foot must go (N, 3) from each point to touch a target, given offsets to its box."""
        settings = self.envelope.settings
        capsule_radius = 0.0 if target.by_foot else settings.radius
        capsule_height = 0.0 if target.by_foot else settings.height
        distance = horizontal_lengths(to_box)
        reach = target.radius + capsule_radius
        share_to_go = np.maximum(distance - reach, 0) / np.maximum(distance, _LEAST_DISTANCE)
        _, bottom, _, _, _, _ = target.box
        offset = to_box * share_to_go[:, None]
        offset[:, 1] = bottom - points[:, 1] - target.radius - capsule_height
        return offset
