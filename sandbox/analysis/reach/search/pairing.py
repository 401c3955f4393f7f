"""Pairs the spots at which a leap may start with those that the measured range puts within reach of them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.envelope import RISES, Envelope
from sandbox.analysis.reach.search.spots import Spots
from sandbox.analysis.reach.search.walls import Walls
from sandbox.analysis.reach.targets import Target
from sandbox.geometry.arrays import Floats, Ints, Mask
from sandbox.physics.world import World

METRES_UP_PER_METRE = 4  # of height that count as one metre along the ground, in judging what is nearest
RANK_DIGITS = 6  # to which a rank is rounded, so that rounding errors do not break ties

_TILE = 6.0  # metres of start spots that are paired at once
_MOST_PAIRS_AT_ONCE = 500_000  # which limits the memory that ranking takes
_GENTLE_RISE = 3.0  # m/s. A start that goes up faster may get far above its own height.
_FAR_STRIDE = 8  # Of a far node, so many of the nearest spots are paired, and then one in so many.
_MOST_FAR_STARTS = 48  # of a tile, that are paired with those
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


def joined(parts: Sequence[Pairs]) -> Pairs:
    """Return the pairs of all these parts, in order."""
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


def _within_furthest(goals: Spots, columns: Ints, points: Floats) -> Ints:
    """Return those of some goals that are near enough to the box round some points (N, 3) to be proposed."""
    if not len(points):
        return columns
    x = goals.point[columns, 0]
    z = goals.point[columns, 2]
    low_x, _, low_z = points.min(axis=0) - config.FURTHEST
    high_x, _, high_z = points.max(axis=0) + config.FURTHEST
    near: Ints = columns[(x >= low_x) & (x <= high_x) & (z >= low_z) & (z <= high_z)]
    return near


class _GoalRows(NamedTuple):
    """The spots with which a tile's starts are paired."""

    near: Ints
    far: Ints  # These are few, since every spot of a node that is far away is much like the next.


def _goals_to_pair(goals: Spots, goal_rows: Ints, origin: Floats) -> _GoalRows:
    """Return the nearest spots of each node, sorted by node and then by distance from a point."""
    offset = goals.point[goal_rows] - origin
    distance = horizontal_lengths(offset) + np.abs(offset[:, 1]) / METRES_UP_PER_METRE
    order = np.lexsort((distance, goals.node[goal_rows]))
    goal_rows = goal_rows[order]
    nodes = goals.node[goal_rows]
    nearest_of_node = np.searchsorted(nodes, nodes)
    place_in_node = np.arange(len(goal_rows)) - nearest_of_node
    is_paired = place_in_node < config.MOST_PAIRED
    is_far = np.linalg.norm(offset[order[nearest_of_node]], axis=1) > config.FAR_LEAP
    is_sampled = (place_in_node < _FAR_STRIDE) | (place_in_node % _FAR_STRIDE == 0)
    return _GoalRows(near=goal_rows[is_paired & ~is_far], far=goal_rows[is_paired & is_far & is_sampled])


class Pairer:
    """Judges many leaps at once by a character's measured range, and plays none of them.

    A leap that is `flying` goes on from the spawn or a volume, and so begins in the air with no jump.
    """

    def __init__(self, world: World, envelope: Envelope) -> None:
        self.world = world
        self.envelope = envelope
        self._walls = Walls(world, envelope) if envelope.climb or envelope.kick else None
        self._lowest_starts: WeakKeyDictionary[Spots, Floats] = WeakKeyDictionary()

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

    def _may_have_wall(self, height: float, goals: Spots, columns: Ints) -> Mask:
        """Return whether (N,) a character that uses walls may find one from this height up to each goal."""
        if not self._walls:
            return np.zeros(len(columns), bool)
        if goals not in self._lowest_starts:
            self._lowest_starts[goals] = self._walls.lowest_starts(goals.point)
        return np.asarray(height >= self._lowest_starts[goals][columns])

    def _with_walls(self, offset: Floats, need: Floats, may_have_wall: Mask) -> Floats:
        """Lessen the needs (N,) of leaps that may meet a wall, up which the character can get to any height."""
        envelope = self.envelope
        if not may_have_wall.any():
            return need
        lowest = np.minimum(offset[:, 1], 0)
        if envelope.climb:
            lowest = lowest - config.WALL_DROP
        range_to_wall = np.interp(lowest, RISES, envelope.foot)
        if envelope.kick:
            range_to_wall = range_to_wall * 2
        need_by_wall = horizontal_lengths(offset) - range_to_wall
        return np.where(may_have_wall, np.minimum(need, np.maximum(need_by_wall, 0)), need)

    def pairs(
        self, starts: Spots, rows: Ints, goals: Spots, columns: Ints, hope: float, flying: bool = False
    ) -> Pairs:
        """Return the pairs that exceed the range by at most `hope`, and leave and meet their ledges the right way.

        `rows` selects from `starts`, and `columns` from `goals`.
        """
        columns = _within_furthest(goals, columns, starts.point[rows])
        goal_points = goals.point[columns]
        parts = []
        for tile_rows in _tiles(starts, rows):
            points = starts.point[tile_rows]
            velocity = starts.velocity[tile_rows]
            # A pad or a lift throws the player higher than it stands.
            height = math.inf if velocity[:, 1].max() > _GENTLE_RISE else float(points[:, 1].max())
            may_have_wall = self._may_have_wall(height, goals, columns)
            in_range = self._needs_from_tile(points, velocity, goal_points, may_have_wall, flying) <= hope
            near, far = _goals_to_pair(goals, columns[in_range], points.mean(axis=0))
            chunks = 1 + len(tile_rows) * len(near) // _MOST_PAIRS_AT_ONCE
            for chunk in np.array_split(tile_rows, chunks):
                parts.append(self._ranked(starts, chunk, goals, near, hope, flying))
            if len(far):
                sample = np.linspace(0, len(tile_rows) - 1, min(len(tile_rows), _MOST_FAR_STARTS)).astype(np.int64)
                parts.append(self._ranked(starts, tile_rows[sample], goals, far, hope, flying))
        return joined(parts)

    def _needs_from_tile(
        self, points: Floats, velocity: Floats, goal_points: Floats, may_have_wall: Mask, flying: bool
    ) -> Floats:
        """Return the least (M,) by which a leap from a tile's starts (N, 3) exceeds the range to each goal."""
        offset = goal_points - goal_points.clip(points.min(axis=0), points.max(axis=0))
        offset[:, 1] = goal_points[:, 1] - points[:, 1].max()
        # The tile's greatest speeds are taken as if they were toward each goal.
        distance = np.maximum(horizontal_lengths(offset), _LEAST_DISTANCE)
        fastest = offset * (horizontal_lengths(velocity).max() / distance)[:, None]
        fastest[:, 1] = velocity[:, 1].max()
        _, need = self.need(offset, fastest, flying)
        return self._with_walls(offset, need, may_have_wall)

    def _ranked(self, starts: Spots, rows: Ints, goals: Spots, columns: Ints, hope: float, flying: bool) -> Pairs:
        """Rank each of some starts (S,) with each of some goals (G,), and return the pairs that are worth a try."""
        are_direct, are_possible = self._facing(starts, rows, goals, columns, flying)
        row, column = are_possible.nonzero()
        is_direct = are_direct[row, column]
        start = rows[row]
        goal = columns[column]
        offset = goals.point.take(goal, axis=0) - starts.point.take(start, axis=0)
        plain, need = self.need(offset, starts.velocity[start], flying)
        penalty = np.where(is_direct, 0.0, config.OBSTRUCTION_PENALTY)
        rank = rank_of(plain, offset, starts.velocity[start] - goals.velocity[goal]) + penalty
        least_need = self._with_walls(offset, need, goals.lipped[goal] & is_direct & (self._walls is not None))
        pairs = Pairs(start=start, goal=goal, rank=rank.round(RANK_DIGITS), plain=plain, need=need)
        return pairs.where(least_need <= hope)

    def _facing(self, starts: Spots, rows: Ints, goals: Spots, columns: Ints, flying: bool) -> tuple[Mask, Mask]:
        """Return which pairs (S, G) have ledges that face the right way, and which are possible at all.

        A pair that is not direct is still possible if it is near enough to go round an overhang or over a fence.
        """
        settings = self.envelope.settings
        x, rise, z = (goals.point[columns, axis] - starts.point[rows, axis, None] for axis in range(3))
        distance = np.sqrt(x * x + z * z)
        goes_up = rise > settings.step_height
        goes_down = rise < -settings.step_height
        start_has_lip = starts.lipped[rows, None]
        goal_has_lip = goals.lipped[columns]
        # Within a cell of each other, two lips face well enough.
        least_outward = config.FACING * distance - settings.radius
        start_out_x, start_out_y, start_out_z = starts.out[rows].T[:, :, None]
        goal_out_x, goal_out_y, goal_out_z = goals.out[columns].T
        leaves_ledge = start_has_lip & (start_out_x * x + start_out_y * rise + start_out_z * z >= least_outward)
        meets_ledge = goal_has_lip & (-(goal_out_x * x + goal_out_y * rise + goal_out_z * z) >= least_outward)
        is_direct = (meets_ledge & ~goes_down) | (leaves_ledge & ~goes_up) | flying
        has_overhang = (goal_has_lip & goes_up) | (start_has_lip & ~goes_up)
        has_fence = starts.walled[rows, None] & goals.walled[columns]
        is_roundabout = (distance <= config.NEARBY) & (has_overhang | has_fence)
        return is_direct, (is_direct | is_roundabout) & (distance <= config.FURTHEST)

    def toward(self, starts: Spots, rows: Ints, target: Target, flying: bool = False, walls: bool = True) -> Pairs:
        """Return how each of these spots stands to a target in the air. Each pair's goal repeats its start."""
        points = starts.point[rows]
        x0, bottom, z0, x1, top, z1 = target.box
        to_box = points.clip((x0, bottom, z0), (x1, top, z1)) - points
        to_touch = self._offsets_to_touch(points, to_box, target)
        plain, need = self.need(to_touch, starts.velocity[rows], flying, to_ledge=False)
        if walls and self._walls:
            (lowest_start,) = self._walls.lowest_starts(np.array([target.centre]))
            may_have_wall = (points[:, 1] >= lowest_start) | (starts.velocity[rows, 1] > _GENTLE_RISE)
            need = np.minimum(need, self._with_walls(to_touch, need, may_have_wall) + config.RANGE_TOLERANCE / 2)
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
