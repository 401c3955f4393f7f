"""What a few rays can tell: that a leap is through a wall or a floor, and which walls it could use."""

import math
from collections.abc import Callable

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
_PRECISION = 0.04  # metres, of a wall's depth
_LEAN = 1.1  # metres that a wall may stand further out at each step down
_OVERHANG = 0.6  # metres that it may fall back for each metre down


Clear = Callable[[Vec, Vec, float], object]  # what a ray or a cast meets, from a point in a direction


def for_a_ball(world: World, radius: float, poses: MoverPoses | None) -> Clear:
    """Bars that a ray would pass between stop this."""
    space = CapsuleQueries(world, radius, 2 * radius, poses=poses)
    return lambda start, way, length: (
        world.ray(start, way, length) or space.cast(raised(start, -radius), way, length) is not None
    )


def in_sight(meets_any: Clear, settings: Settings, start: Vec, goal: Vec, leaves: Vec, meets: Vec) -> bool:
    """From one foot to another: straight, over the top, or round the ledges that face these ways."""
    height, radius = settings.height, settings.radius
    a, b = raised(start, height - radius), raised(goal, height / 2)
    lines: list[tuple[Vec, ...]] = [(a, b)]
    if goal[1] < start[1] and leaves != ZERO:
        x, _, z = advance(start, leaves, radius)
        lines.append((b, (x, b[1], z), (x, a[1], z), a))
    if goal[1] > start[1] and meets != ZERO:
        x, _, z = advance(goal, meets, radius)
        lines.append((a, (x, a[1], z), (x, b[1], z), b))
    for top in (max(a[1], b[1]) + more for more in (radius, height)) if horizontal_distance(a, b) > radius else ():
        lines.append((a, (a[0], top, a[2]), (b[0], top, b[2]), b))
    legs = (((p, unit(sub(q, p)), math.dist(p, q)) for p, q in zip(line, line[1:]) if p != q) for line in lines)
    return any(not any(meets_any(*leg) for leg in own) for own in legs)


def wall_depth(world: World, point: Vec, out: Vec, reach: float) -> float:
    """How far down a wall runs, if one is within reach behind a point and faces this way."""
    depth, inward, longest = 0.0, scale(out, -1.0), 3.0
    while depth < _DEEPEST and longest > _PRECISION:
        step = min(max(0.25, depth / 8), longest)
        hit = world.ray(raised(advance(point, out, _LEAN), -step), inward, _LEAN + reach)
        if hit and hit.distance and not hit.piece.body.hazard:
            point, depth, reach = hit.point, depth + step, _OVERHANG * step + 0.3
        elif hit and depth and not hit.distance:  # It stands on a floor.
            return depth + step
        else:
            longest = step / 2
    return depth + _PRECISION


def chimney_width(world: World, point: Vec, across: Vec) -> float:
    """From wall to wall through a point. It is infinite if either is missing."""
    hits = (world.ray(point, scale(across, sign), config.BLAME_RANGE) for sign in (1, -1))
    return sum(hit.distance if hit else math.inf for hit in hits)


def chimneys(world: World, points: list[Vec], ahead: Vec) -> list[Vec]:
    """The ways to walls that have another facing them, at any of these points."""
    found: list[Vec] = []
    for point in points:
        for turn in range(4):
            hit = world.ray(point, from_heading(heading(ahead) + turn * math.pi / 2), config.NEARBY)
            out = unit(horizontal(hit.normal)) if hit and hit.distance else ZERO
            known = out == ZERO or any(dot(out, each) < -0.9 for each in found)
            if not known and world.ray(point, out, 1.5 * config.NEARBY):
                found.append(scale(out, -1.0))
    return found
