"""What a few rays can tell: that a leap is through a wall or a floor, and how far down a wall runs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sandbox.geometry.vec import Vec, advance, around, horizontal, horizontal_distance, raised, scale, sub, unit
from sandbox.physics.world import World
from sandbox.sim.simulation import Simulation

_TO_A_LEDGE, _BACK_UNDER = 2.0, 5.0  # metres from a start to a ledge, and to a goal that lies under that
_DEEPEST = 150.0  # metres of wall that are followed
_LEAN = 1.1  # metres that a wall may stand further out at each step down
_OVERHANG = 0.6  # metres that it may fall back for each metre down


class Look(NamedTuple):
    pairs: list[tuple[Vec, Vec]]  # each a start and a goal
    wanted: int  # how many in sight are enough


class Sight(NamedTuple):
    off: Vec | None = None  # the way off a ledge, if the goal can be seen only from beyond that


def is_clear(world: World, *points: Vec) -> bool:
    """Whether no still body cuts this line."""
    return not any(a != b and world.ray(a, unit(sub(b, a)), math.dist(a, b)) for a, b in zip(points, points[1:]))


def look(sim: Simulation, job: Look) -> list[Sight | None]:
    """Whether each pair is in sight, up to the last that is wanted."""
    seen: list[Sight | None] = []
    for start, goal in job.pairs:
        if sum(each is not None for each in seen) < job.wanted:
            seen.append(Sight() if _in_sight(sim, start, goal) else _under_a_ledge(sim, start, goal))
    return seen


def _under_a_ledge(sim: Simulation, start: Vec, goal: Vec) -> Sight | None:
    settings = sim.settings
    if goal[1] > start[1] - settings.step_height or horizontal_distance(start, goal) > _BACK_UNDER:
        return None
    ledges = [each for each in sim.edges.near(around(start, _TO_A_LEDGE)) if each.kind != "step"]
    a, b = raised(start, settings.radius), raised(goal, settings.height / 2)
    for ledge in sorted(ledges, key=lambda each: round(math.dist(each.edge.at(each.nearest(goal)), goal), 6))[:2]:
        x, _, z = advance(ledge.edge.at(ledge.nearest(start)), ledge.edge.out, settings.radius)
        if is_clear(sim.world, a, (x, a[1], z), (x, b[1], z), b):
            return Sight(ledge.edge.out)
    return None


def _in_sight(sim: Simulation, start: Vec, goal: Vec) -> bool:
    """Straight, or over the top. The capsule stops a radius short of a goal that is on a wall."""
    world, (height, radius) = sim.world, (sim.settings.height, sim.settings.radius)
    near = advance(goal, unit(horizontal(sub(start, goal))), min(0.9 * radius, horizontal_distance(start, goal)))
    a, b = raised(start, 0.9 * height), raised(near, 0.5 * height)
    tops = (max(a[1], b[1]) + more for more in (0.0, height))
    return is_clear(world, a, b) or any(is_clear(world, a, (a[0], top, a[2]), (b[0], top, b[2]), b) for top in tops)


def wall_depth(sim: Simulation, job: tuple[Vec, Sequence[Vec], float]) -> float:
    """How far down a wall runs, if one is within reach of a point and faces one of some directions."""
    point, outs, reach = job
    return max((_follow_down(sim, point, out, reach) for out in outs), default=0.0)


def _follow_down(sim: Simulation, point: Vec, out: Vec, reach: float) -> float:
    depth, inward = 0.0, scale(out, -1.0)
    while depth < _DEEPEST:
        step = 0.5 if not depth else min(1 + depth / 8, 3.0)
        hit = sim.world.ray(raised(advance(point, out, _LEAN), -step), inward, _LEAN + reach)
        if not hit or not hit.distance or hit.piece.body.hazard:
            return depth + step * bool(hit and depth and not hit.distance)
        point, depth, reach = hit.point, depth + step, _OVERHANG * step + 0.3
    return depth
