"""Jumps as arcs. The harder one is, the heavier and the more broken is its line."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sandbox.analysis.reach.result import RegionLink
from sandbox.geometry.vec import DOWN, Vec, add, advance, cross, horizontal, lerp, norm, raised, sub, unit, vec
from sandbox.physics.world import World
from sandbox.view.edge_lines import ARCS, CASINGS, PLUMB, SHADOW, UNTIMED
from sandbox.view.strokes import Stroke

# Steps that are drawn, and steps that are left out.
DASHES = {"easy": (1, 0), "fair": (5, 1), "hard": (2, 1), "frame-perfect": (1, 1), "impossible": (1, 2)}
_STEP, _MOST_STEPS = 0.09, 72  # The first is in heights of the character.
_SOLID_STEPS = 14
_SHADOW_STEPS, _SHADOW_REACH = 10, 8.0  # The second is in heights.
_LIFT = 0.03  # metres, so that a line does not sink into the floor


def paths_of(link: RegionLink) -> list[Sequence[Vec]]:
    """A jump that no longer works has no flight, so it gets a bow from one side of the gap to the other."""
    if not link.broken:
        return [_flight(way.path) for way in link.ways if len(way.path) > 1]
    bow = math.dist(link.start, link.end) * 0.9
    return [[raised(lerp(link.start, link.end, n / 16), bow * n / 16 * (1 - n / 16)) for n in range(17)]]


def _flight(path: Sequence[Vec]) -> Sequence[Vec]:
    """Without the run that follows the landing."""
    airborne = [n for n, point in enumerate(path) if abs(point[1] - path[-1][1]) > _LIFT]
    return path[: airborne[-1] + 2] if airborne else path


def apex_of(link: RegionLink) -> Vec:
    return max((point for path in paths_of(link) for point in path), key=lambda point: point[1], default=link.start)


def _evenly(path: Sequence[Vec], count: int) -> list[Vec]:
    points = np.array(path) + (0.0, _LIFT, 0.0)
    along = np.concatenate(([0.0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()))
    wanted = np.linspace(0.0, along[-1], count + 1)
    return list(map(vec, zip(*(np.interp(wanted, along, points[:, axis]).tolist() for axis in range(3)))))


def arc_strokes(link: RegionLink, height: float) -> list[Stroke]:
    timed, lines = link.broken or link.window is not None, list[tuple[Vec, Vec]]()
    drawn, gap = DASHES[link.grade]
    for path in paths_of(link):
        steps = round(sum(math.dist(a, b) for a, b in pairwise(path)) / (_STEP * height))
        points = _evenly(path, max(4, min(steps, _MOST_STEPS if gap else _SOLID_STEPS if timed else 6)))
        lines += [each for n, each in enumerate(pairwise(points)) if n % (drawn + gap) < drawn]
        if timed and not link.broken:
            lines += _head(points, 1.6 * _STEP * height)
    pens = (CASINGS[link.grade], ARCS[link.grade]) if timed else (UNTIMED,)
    return [(a, b, pen) for pen in pens for a, b in lines]


def _head(points: Sequence[Vec], size: float) -> list[tuple[Vec, Vec]]:
    """It sits two thirds of the way along, where the arc back the other way does not cover it."""
    at = len(points) * 2 // 3
    ahead = sub(points[at], points[at - 1])
    if norm(horizontal(ahead)) < 1e-6:
        return []
    side = unit(cross(ahead, DOWN))
    back = advance(points[at], unit(ahead), -size)
    # Its barbs slant, so that they show both from above and from the side.
    slant = unit(add(side, unit(cross(ahead, side))))
    return [(points[at], advance(back, slant, sign * size * 0.7)) for sign in (-1, 1)]


def shadow_strokes(link: RegionLink, world: World, height: float) -> list[Stroke]:
    """Its shadow on the ground, and a drop line from its top."""
    paths = paths_of(link) if link.window else ()
    return [stroke for path in paths for stroke in _shadow(_evenly(path, _SHADOW_STEPS), world, height)]


def _shadow(points: Sequence[Vec], world: World, height: float) -> list[Stroke]:
    hits = [world.ray(point, DOWN, _SHADOW_REACH * height) for point in points]
    ground = [raised(hit.point, _LIFT) if hit else None for hit in hits]
    strokes = [(a, b, SHADOW) for a, b in pairwise(ground) if a and b and abs(a[1] - b[1]) < height / 4]
    top = max(range(len(points)), key=lambda n: points[n][1])
    level = (points[top][0], min(points[0][1], points[-1][1]), points[top][2])
    return [*strokes, (points[top], ground[top] or level, PLUMB)]
