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

# For each grade, the steps that are drawn, and then the steps that are left out.
DASHES = {"easy": (1, 0), "fair": (5, 1), "hard": (2, 1), "frame-perfect": (1, 1), "impossible": (1, 2)}
_STEP_LENGTH = 0.09  # heights of the character
_FEWEST_STEPS = 4
_MOST_DASHED_STEPS = 72
_MOST_SOLID_STEPS = 14
_MOST_UNTIMED_STEPS = 6
_BOW_STEPS = 16
_SHADOW_STEPS = 10
_SHADOW_REACH = 8.0  # heights of the character
_LIFT = 0.03  # metres, so that a line does not sink into the floor

_Segment = tuple[Vec, Vec]


def paths_of(link: RegionLink) -> list[Sequence[Vec]]:
    """Return the flights of a link. A jump that no longer works has none, so it gets a bow across its gap."""
    if link.broken:
        return [_bow(link.start, link.end)]
    return [_flight(way.path) for way in link.ways if len(way.path) > 1]


def _bow(start: Vec, end: Vec) -> list[Vec]:
    bulge = math.dist(start, end) * 0.9
    shares = [step / _BOW_STEPS for step in range(_BOW_STEPS + 1)]
    return [raised(lerp(start, end, share), bulge * share * (1 - share)) for share in shares]


def _flight(path: Sequence[Vec]) -> Sequence[Vec]:
    """Return a jump's path without the run that follows the landing."""
    landing_height = path[-1][1]
    airborne = [index for index, point in enumerate(path) if abs(point[1] - landing_height) > _LIFT]
    if not airborne:
        return path
    landing = airborne[-1] + 1
    return path[: landing + 1]


def apex_of(link: RegionLink) -> Vec:
    """Return the highest point of a link's arcs."""
    points = [point for path in paths_of(link) for point in path]
    return max(points, key=lambda point: point[1], default=link.start)


def _resampled(path: Sequence[Vec], steps: int) -> list[Vec]:
    """Return the points that divide a path into equal steps, lifted clear of the floor."""
    points = np.array(path) + (0.0, _LIFT, 0.0)
    lengths = np.linalg.norm(np.diff(points, axis=0), axis=1)
    distances = np.concatenate(([0.0], lengths.cumsum()))
    even_distances = np.linspace(0.0, distances[-1], steps + 1)
    coordinates = [np.interp(even_distances, distances, points[:, axis]).tolist() for axis in range(3)]
    return [vec(point) for point in zip(*coordinates)]


def arc_strokes(link: RegionLink, height: float) -> list[Stroke]:
    """Return the strokes of a link's arcs, for a character of this height."""
    is_timed = link.broken or link.window is not None
    dash, gap = DASHES[link.grade]
    if gap:
        most_steps = _MOST_DASHED_STEPS
    elif is_timed:
        most_steps = _MOST_SOLID_STEPS
    else:
        most_steps = _MOST_UNTIMED_STEPS
    segments: list[_Segment] = []
    for path in paths_of(link):
        length = sum(math.dist(a, b) for a, b in pairwise(path))
        steps = round(length / (_STEP_LENGTH * height))
        points = _resampled(path, max(_FEWEST_STEPS, min(steps, most_steps)))
        segments += [segment for step, segment in enumerate(pairwise(points)) if step % (dash + gap) < dash]
        if is_timed and not link.broken:
            segments += _arrowhead(points, 1.6 * _STEP_LENGTH * height)
    pens = (CASINGS[link.grade], ARCS[link.grade]) if is_timed else (UNTIMED,)
    return [(a, b, pen) for pen in pens for a, b in segments]


def _arrowhead(points: Sequence[Vec], size: float) -> list[_Segment]:
    """Return two barbs at two thirds of the way along, where the arc back the other way does not cover them."""
    tip_index = len(points) * 2 // 3
    tip = points[tip_index]
    ahead = sub(tip, points[tip_index - 1])
    if norm(horizontal(ahead)) < 1e-6:
        return []
    side = unit(cross(ahead, DOWN))
    base = advance(tip, unit(ahead), -size)
    # The barbs slant, so that they show both from above and from the side.
    slant = unit(add(side, unit(cross(ahead, side))))
    return [(tip, advance(base, slant, sign * size * 0.7)) for sign in (-1, 1)]


def shadow_strokes(link: RegionLink, world: World, height: float) -> list[Stroke]:
    """Return the shadows of a timed link's arcs on the ground, and a plumb line from the top of each."""
    if not link.window:
        return []
    strokes = []
    for path in paths_of(link):
        strokes += _shadow(_resampled(path, _SHADOW_STEPS), world, height)
    return strokes


def _shadow(points: Sequence[Vec], world: World, height: float) -> list[Stroke]:
    hits = [world.ray(point, DOWN, _SHADOW_REACH * height) for point in points]
    ground = [raised(hit.point, _LIFT) if hit else None for hit in hits]
    strokes = [(a, b, SHADOW) for a, b in pairwise(ground) if a and b and abs(a[1] - b[1]) < height / 4]
    apex_index = max(range(len(points)), key=lambda index: points[index][1])
    apex = points[apex_index]
    plumb_end = ground[apex_index]
    if plumb_end is None:
        lower_end_height = min(points[0][1], points[-1][1])
        plumb_end = (apex[0], lower_end_height, apex[2])
    return [*strokes, (apex, plumb_end, PLUMB)]
