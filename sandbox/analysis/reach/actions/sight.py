"""What a few rays can tell: that a leap is through a wall or a floor, and which walls it could use."""

import math
from collections.abc import Callable
from itertools import pairwise

from sandbox.analysis.reach import config
from sandbox.geometry.vec import (
    ZERO,
    Vec,
    advance,
    dot,
    from_heading,
    heading,
    horizontal,
    horizontal_distance,
    raised,
    scale,
    sub,
    unit,
)
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.mover_poses import MoverPoses
from sandbox.physics.world import World
from sandbox.settings import Settings

_DEEPEST = 150.0  # metres of wall that are followed
_PRECISION = 0.04  # metres to which a wall's depth is measured
_FIRST_STEP = 0.25  # metres between the rays at the top of a wall, so that a thin slab is noticed
_LONGEST_STEP = 3.0  # metres between the rays far down a wall
_STEP_GROWTH = 1 / 8  # of the depth so far, which is the step between those two limits
_LEAN = 1.1  # metres that a wall may stand further out at each step down
_OVERHANG = 0.6  # metres that it may fall back for each metre down
_RECESS = 0.3  # metres that it may fall back besides, however short the step
_WIDEST_CHIMNEY = 1.5 * config.NEARBY  # metres from a point within which a facing wall is looked for
_SAME_WALL = 0.9  # the cosine above which two directions lead to the same wall

# A test from a point, in a direction, over a length. Its result is true if something is in the way.
ObstacleTest = Callable[[Vec, Vec, float], object]


def ball_cast(world: World, radius: float, poses: MoverPoses | None) -> ObstacleTest:
    """Return a test that sweeps a ball, and so is stopped by bars that a ray would pass between."""
    space = CapsuleQueries(world, radius, 2 * radius, poses=poses)

    def is_blocked(start: Vec, direction: Vec, length: float) -> bool:
        if world.ray(start, direction, length):
            return True
        return space.cast(raised(start, -radius), direction, length) is not None

    return is_blocked


def in_sight(
    is_blocked: ObstacleTest, settings: Settings, start: Vec, goal: Vec, start_out: Vec, goal_out: Vec
) -> bool:
    """Return whether a clear line leads from one foot to another: straight, round their ledges, or over the top.

    `start_out` and `goal_out` lead from each foot to beyond its ledge, in radii. They are zero with no ledge.
    """
    radius = settings.radius
    eye = raised(start, settings.height - radius)
    target = raised(goal, settings.height / 2)
    lines: list[tuple[Vec, ...]] = [(eye, target)]
    if goal[1] < start[1] and start_out != ZERO:
        x, _, z = advance(start, start_out, radius)
        lines.append((target, (x, target[1], z), (x, eye[1], z), eye))
    if goal[1] > start[1] and goal_out != ZERO:
        x, _, z = advance(goal, goal_out, radius)
        lines.append((eye, (x, eye[1], z), (x, target[1], z), target))
    if horizontal_distance(eye, target) > radius:
        for clearance in (radius, settings.height):
            top = max(eye[1], target[1]) + clearance
            lines.append((eye, (eye[0], top, eye[2]), (target[0], top, target[2]), target))
    return any(_is_clear(is_blocked, corners) for corners in lines)


def _is_clear(is_blocked: ObstacleTest, corners: tuple[Vec, ...]) -> bool:
    """Return whether nothing is in the way of a line through some corners."""
    for start, end in pairwise(corners):
        if start != end and is_blocked(start, unit(sub(end, start)), math.dist(start, end)):
            return False
    return True


def wall_depth(world: World, point: Vec, out: Vec, reach: float) -> float:
    """Return how far down a wall runs, if one is within reach behind a point and faces the way `out`."""
    inward = scale(out, -1.0)
    depth = 0.0
    longest_step = _LONGEST_STEP
    while depth < _DEEPEST and longest_step > _PRECISION:
        step = min(max(_FIRST_STEP, depth * _STEP_GROWTH), longest_step)
        origin = raised(advance(point, out, _LEAN), -step)
        hit = world.ray(origin, inward, _LEAN + reach)
        if hit and hit.distance and not hit.piece.body.hazard:
            point = hit.point
            depth += step
            reach = _OVERHANG * step + _RECESS
        elif hit and depth and not hit.distance:
            # The ray began inside a body, so the wall stands on a floor.
            return depth + step
        else:
            longest_step = step / 2
    return depth + _PRECISION


def chimney_width(world: World, point: Vec, across: Vec) -> float:
    """Return the distance from wall to wall through a point. It is infinite if either wall is missing."""
    hits = (world.ray(point, scale(across, sign), config.BLAME_RANGE) for sign in (1, -1))
    return sum(hit.distance if hit else math.inf for hit in hits)


def chimneys(world: World, points: list[Vec], ahead: Vec) -> list[Vec]:
    """Return the directions, from any of some points, to the walls that have another wall facing them."""
    directions: list[Vec] = []
    for point in points:
        for quarter_turns in range(4):
            hit = world.ray(point, from_heading(heading(ahead) + quarter_turns * math.pi / 2), config.NEARBY)
            out = unit(horizontal(hit.normal)) if hit and hit.distance else ZERO
            if out == ZERO:
                continue
            is_known = any(dot(out, direction) < -_SAME_WALL for direction in directions)
            if not is_known and world.ray(point, out, _WIDEST_CHIMNEY):
                directions.append(scale(out, -1.0))
    return directions
