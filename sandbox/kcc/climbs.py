"""Climbing: a clear path up and over a ledge, to a place where the capsule can stand."""

import math
from collections.abc import Sequence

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
    """The path from where the capsule is to standing on this ledge, or None if there is no room."""
    space, settings = kcc.space, kcc.settings
    point, out = grip.point, grip.out
    for inset in _INSETS:
        for lift in _LIFTS:
            height = point[1] + lift * settings.radius + TOUCHING / 2
            over = advance((point[0], height, point[2]), out, -inset * settings.radius)
            lead = _way_up(kcc, grip, height)
            if not lead or not is_clear(kcc, (lead[-1], over)):
                continue
            drop = space.cast(over, DOWN, height - point[1] + settings.radius * settings.max_gradient + TOUCHING)
            end = raised(over, -(drop or 0.0))
            support = None if drop is None else find_support(space, settings, end)
            # Behind a thin rim there may be nothing, and its far brink is no place to be left.
            if support and (inset == _INSETS[-1] or support.kind == "step" or _squarely_on(kcc, end)):
                return (*lead, over, end)
    return None


def _way_up(kcc: Kcc, grip: Grip, height: float) -> Path | None:
    """From under an overhang, from against the rim, or past trim, the capsule must first come out."""
    start, (least, most) = kcc.position, standoffs(kcc.settings)
    for standoff in (least, least + (most - least) / 3, most):
        clear = advance(start, grip.out, max(0.0, standoff - dot(sub(start, grip.point), grip.out)))
        up = (clear[0], height, clear[2])
        for lead in ((start, up), (start, clear, up)):
            if is_clear(kcc, lead):
                return lead
    return None


def _squarely_on(kcc: Kcc, foot: Vec) -> bool:
    return any(contact.on_face and contact.ny > WALL_Y for contact in kcc.space.contacts(foot, TOUCHING))


def mantle(kcc: Kcc, aim: Vec, height: float = MANTLE[1]) -> tuple[Grip, Path] | None:
    """The nearest ledge that is aimed at and low enough to mantle, with the path onto it."""
    foot = kcc.position[1]
    for grip in ledges_ahead(kcc, foot + MANTLE[0], foot + height, aim):
        if path := climb_path(kcc, grip):
            return grip, path
    return None


def carry_path(kcc: Kcc, path: Path, was: Transform, now: Transform) -> Path:
    """What is left of a climb after an edit moved its body from `was` to `now`. Empty if it cannot go on."""
    path = (kcc.position, *(was.carry(point, now) for point in path[1:]))
    return path if is_clear(kcc, path) and find_support(kcc.space, kcc.settings, path[-1]) else ()


def is_clear(kcc: Kcc, path: Sequence[Vec]) -> bool:
    legs = [(a, unit(sub(b, a)), math.dist(a, b)) for a, b in zip(path, path[1:]) if a != b]
    return all(kcc.space.cast(*leg) is None for leg in legs)


def remaining_path(path: Path, share: float) -> Path:
    """What is left of a path after this share of its length. It starts at the place reached."""
    left = share * sum(map(math.dist, path, path[1:]))
    for index, (a, b) in enumerate(zip(path, path[1:])):
        length = math.dist(a, b)
        if left < length and share < 1:
            return (lerp(a, b, left / length), *path[index + 1 :])
        left -= length
    return path[-1:]
