"""Climbing: a clear path up and over a ledge, to a place where the capsule can stand."""

import math
from collections.abc import Sequence
from itertools import pairwise

from sandbox.edges.hanging import standoffs
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import DOWN, Vec, advance, dot, lerp, raised, sub, unit
from sandbox.kcc.controller import Kcc
from sandbox.kcc.grips import Grip, ledges_ahead
from sandbox.kcc.support import find_support
from sandbox.kcc.tolerances import TOUCHING, WALL_Y

MANTLE = (0.1, 1.0)  # how far above the foot a ledge can be mantled
# Tried in turn, in radii: how far in from the edge to stand, and how high above it to pass.
_INSETS = (1.0, 0.5, 0.2, 0.02)
_LIFTS = (0.0, 0.35, 1.2)

Path = tuple[Vec, ...]


def climb_path(kcc: Kcc, grip: Grip) -> Path | None:
    """Return the path from where the capsule is to standing on a ledge, or None if there is no room."""
    settings = kcc.settings
    x, y, z = grip.point
    ways_up: dict[float, Path | None] = {}  # by their heights
    for inset in _INSETS:
        for lift in _LIFTS:
            height = y + lift * settings.radius + TOUCHING / 2
            over = advance((x, height, z), grip.out, -inset * settings.radius)
            if height not in ways_up:
                ways_up[height] = _way_up(kcc, grip, height)
            way_up = ways_up[height]
            if not way_up or not is_clear(kcc, (way_up[-1], over)):
                continue
            drop = kcc.space.cast(over, DOWN, height - y + settings.radius * settings.max_gradient + TOUCHING)
            if drop is None:
                continue
            end = raised(over, -drop)
            support = find_support(kcc.space, settings, end)
            # Behind a thin rim there may be nothing, and its far brink is no place to be left.
            is_last_resort = inset == _INSETS[-1]
            if support and (is_last_resort or support.kind == "step" or _is_on_a_face(kcc, end)):
                return (*way_up, over, end)
    return None


def _way_up(kcc: Kcc, grip: Grip, height: float) -> Path | None:
    """Return a clear path up to a height in front of a ledge.

    From under an overhang, from against the rim, or past trim, the capsule must first come out.
    """
    start = kcc.position
    least, most = standoffs(kcc.settings)
    distance_out = dot(sub(start, grip.point), grip.out)
    for standoff in (least, least + (most - least) / 3, most):
        outside = advance(start, grip.out, max(0.0, standoff - distance_out))
        top = (outside[0], height, outside[2])
        for path in ((start, top), (start, outside, top)):
            if is_clear(kcc, path):
                return path
    return None


def _is_on_a_face(kcc: Kcc, foot: Vec) -> bool:
    return any(contact.on_face and contact.ny > WALL_Y for contact in kcc.space.contacts(foot, TOUCHING))


def mantle(kcc: Kcc, aim: Vec, height: float = MANTLE[1]) -> tuple[Grip, Path] | None:
    """Return the nearest ledge that is aimed at and low enough to mantle, with the path onto it."""
    foot = kcc.position[1]
    for grip in ledges_ahead(kcc, foot + MANTLE[0], foot + height, aim):
        path = climb_path(kcc, grip)
        if path:
            return grip, path
    return None


def carry_path(kcc: Kcc, path: Path, was: Transform, now: Transform) -> Path:
    """Return what is left of a climb after its body moved from `was` to `now`, or () if it cannot go on."""
    path = (kcc.position, *(was.carry(point, now) for point in path[1:]))
    return path if is_clear(kcc, path) and find_support(kcc.space, kcc.settings, path[-1]) else ()


def is_clear(kcc: Kcc, path: Sequence[Vec]) -> bool:
    """Return whether the capsule can follow a path without meeting anything."""
    for start, end in pairwise(path):
        if start != end and kcc.space.cast(start, unit(sub(end, start)), math.dist(start, end)) is not None:
            return False
    return True


def remaining_path(path: Path, share: float) -> Path:
    """Return what is left of a path after a share of its length. The result starts at the place reached."""
    distance = share * sum(map(math.dist, path, path[1:]))
    for index, (start, end) in enumerate(pairwise(path)):
        length = math.dist(start, end)
        if distance < length and share < 1:
            return (lerp(start, end, distance / length), *path[index + 1 :])
        distance -= length
    return path[-1:]
