"""Getting the capsule out of bodies that were put where it was."""

import math
from itertools import product

from sandbox.geometry.solver import nearest_3d
from sandbox.geometry.vec import (
    ZERO,
    Vec,
    add,
    advance,
    bounds_between,
    dot,
    grown,
    norm,
    raised,
    scale,
    sub,
    unit,
)
from sandbox.kcc.slide import slide_3d
from sandbox.kcc.tolerances import OVERLAP, ROUNDING
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.obstacle import Obstacle
from sandbox.physics.piece import pieces_in
from sandbox.physics.world import Change, first_hit

# A body that jumps further in one edit was put there, and did not pass through what is between.
_MAX_PUSH = 2.0
_FURTHEST_PLACE = 100.0
_MOST_PASSES = 12
_DIRECTIONS = [unit((x, y, z)) for x, y, z in product((0.0, 1.0, -1.0), repeat=3) if x or y or z] + [
    (math.sin(angle), 0.0, math.cos(angle)) for angle in (math.tau * (k + 0.5) / 8 for k in range(8))
]


def push_by_body(space: CapsuleQueries, start: Vec, foot: Vec, change: Change) -> Vec:
    """Where an edit that moved a body pushes a capsule, which itself went from `start` to `foot` meanwhile."""
    push = push_of(space.size, start, foot, change, _MAX_PUSH + math.dist(start, foot))
    return slide_3d(space, foot, advance(foot, *push), space.size[0] / 2) if push else foot


def push_of(
    size: tuple[float, float], start: Vec, foot: Vec, change: Change, most: float = math.inf
) -> tuple[Vec, float] | None:
    """The direction and the distance by which a body that moved must push a capsule, if it must.

    The capsule is cast against the body as it was, along their relative motion, so that a thin wall cannot skip
    past.
    """
    before, after = change.before, change.after
    if not before or not after or before.shape != after.shape:
        return None
    relative = sub(after.transform.carry(foot, before.transform), start)
    length = norm(relative)
    if not ROUNDING < length <= most:
        return None
    direction, first = scale(relative, 1 / length), None
    radius, height = size
    x0, y0, z0, x1, y1, z1 = bounds_between(start, add(start, relative))
    reach = grown((x0, y0 + radius, z0, x1, y1 + (height - radius), z1), radius + OVERLAP)
    for piece in pieces_in(change.old_pieces, reach):
        obstacle = Obstacle.of(piece, size)
        travelled = obstacle.cast(start, direction, length)
        if travelled is not None and (first is None or travelled < first[0]):
            first = travelled, obstacle
    contact = first and first[1].contact(advance(start, direction, first[0]), 1.0)
    if not first or not contact:
        return None
    depth = -dot(direction, contact.normal) * (length - first[0])
    return before.transform.carry_direction(contact.normal, after.transform), depth


def depenetrate(space: CapsuleQueries, foot: Vec) -> Vec | None:
    """The nearest place where the capsule fits that no wall cuts off, or None if it is walled in with no room."""
    if space.fits(foot, OVERLAP):
        return foot
    radius, height = space.size
    # It may leave through what it is inside, but through nothing else.
    intruders = {contact.obstacle.piece.key for contact in space.contacts(foot, -10 * OVERLAP)}
    shell = space.world.shell_around(raised(foot, height / 2))

    def open_to(place: Vec) -> bool:
        start, end = raised(foot, height / 2), raised(place, height / 2)
        near = space.world.near(grown(bounds_between(start, end), ROUNDING), (shell.id,) if shell else ())
        walls = [piece for piece in near if piece.key not in intruders]
        return not first_hit(walls, start, unit(sub(end, start)), math.dist(start, end))

    best = resolve_overlap(space, foot, height + radius)
    best = best if best and open_to(best) else None
    distance = radius / 2
    while distance < (math.dist(foot, best) - radius / 2 if best else _FURTHEST_PLACE):
        for direction in _DIRECTIONS:
            seed = advance(foot, direction, distance)
            place = resolve_overlap(space, seed, max(radius, distance / 3)) if open_to(seed) else None
            if place and (not best or math.dist(foot, place) < math.dist(foot, best) - ROUNDING) and open_to(place):
                best = place
        distance *= 1.35
    return best


def resolve_overlap(space: CapsuleQueries, foot: Vec, furthest: float) -> Vec | None:
    """Follow the shortest way out of everything that the capsule overlaps, if there is one this short."""
    start, radius = foot, space.size[0]
    for _ in range(_MOST_PASSES):
        contacts = space.contacts(foot, radius)
        if not contacts or contacts[0].gap >= -ROUNDING:
            return foot if space.fits(foot, OVERLAP) else None
        push = nearest_3d(ZERO, [(*contact.normal, -contact.gap) for contact in contacts])
        if push is None or math.dist(start, add(foot, push)) > furthest:
            return None
        foot = add(foot, scale(push, min(1.0, radius / norm(push))))
    return None
