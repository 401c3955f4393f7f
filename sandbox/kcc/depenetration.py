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
from sandbox.records import tick_record

# A body that jumps further in one edit was put there, and did not pass through what is between.
_MAX_PUSH = 2.0
_FURTHEST_PLACE = 100.0
_MOST_PASSES = 12
_SEARCH_GROWTH = 1.35  # Each round of the search for a free place looks this many times further out.
# The search looks toward the faces, edges and corners of a cube, and horizontally between those.
_CUBE_DIRECTIONS = [unit((x, y, z)) for x, y, z in product((0.0, 1.0, -1.0), repeat=3) if x or y or z]
_ANGLES_BETWEEN = [math.tau * (eighth + 0.5) / 8 for eighth in range(8)]
_DIRECTIONS = _CUBE_DIRECTIONS + [(math.sin(angle), 0.0, math.cos(angle)) for angle in _ANGLES_BETWEEN]


@tick_record
class Push:
    """The way in which a body that moved pushes a capsule."""

    direction: Vec
    distance: float


def push_by_body(space: CapsuleQueries, start: Vec, foot: Vec, change: Change) -> Vec:
    """Return where an edited body pushes a capsule, which itself went from `start` to `foot` meanwhile."""
    push = push_of(space.size, start, foot, change, _MAX_PUSH + math.dist(start, foot))
    if push is None:
        return foot
    radius, _ = space.size
    return slide_3d(space, foot, advance(foot, push.direction, push.distance), radius / 2)


def push_of(
    size: tuple[float, float], start: Vec, foot: Vec, change: Change, max_motion: float = math.inf
) -> Push | None:
    """Return the push that a body which moved gives a capsule, or None if it gives none.

    The capsule is cast against the body as it was, along their relative motion, so that a thin wall cannot skip
    past.
    """
    before = change.before
    after = change.after
    if not before or not after or before.shape != after.shape:
        return None
    motion = sub(after.transform.carry(foot, before.transform), start)
    length = norm(motion)
    if not ROUNDING < length <= max_motion:
        return None
    direction = scale(motion, 1 / length)
    radius, height = size
    x0, y0, z0, x1, y1, z1 = bounds_between(start, add(start, motion))
    swept = grown((x0, y0 + radius, z0, x1, y1 + (height - radius), z1), radius + OVERLAP)
    first_obstacle = None
    first_distance = math.inf
    for piece in pieces_in(change.old_pieces, swept):
        obstacle = Obstacle.of(piece, size)
        travelled = obstacle.cast(start, direction, length)
        if travelled is not None and travelled < first_distance:
            first_obstacle = obstacle
            first_distance = travelled
    if first_obstacle is None:
        return None
    contact = first_obstacle.contact(advance(start, direction, first_distance), 1.0)
    if contact is None:
        return None
    depth = -dot(direction, contact.normal) * (length - first_distance)
    return Push(before.transform.carry_direction(contact.normal, after.transform), depth)


def depenetrate(space: CapsuleQueries, foot: Vec) -> Vec | None:
    """Return the nearest place where the capsule fits that no wall cuts off, or None if there is none."""
    if space.fits(foot, OVERLAP):
        return foot
    radius, height = space.size
    centre = raised(foot, height / 2)
    # It may leave through what it is inside, but through nothing else.
    intruders = {contact.obstacle.piece.key for contact in space.contacts(foot, -10 * OVERLAP)}
    shell = space.world.shell_around(centre)
    ignored_bodies = (shell.id,) if shell else ()

    def is_reachable(place: Vec) -> bool:
        end = raised(place, height / 2)
        pieces = space.world.near(grown(bounds_between(centre, end), ROUNDING), ignored_bodies)
        walls = [piece for piece in pieces if piece.key not in intruders]
        return not first_hit(walls, centre, unit(sub(end, centre)), math.dist(centre, end))

    best = resolve_overlap(space, foot, height + radius)
    if best and not is_reachable(best):
        best = None
    distance = radius / 2
    while distance < (math.dist(foot, best) - radius / 2 if best else _FURTHEST_PLACE):
        for direction in _DIRECTIONS:
            seed = advance(foot, direction, distance)
            if not is_reachable(seed):
                continue
            place = resolve_overlap(space, seed, max(radius, distance / 3))
            if place is None:
                continue
            is_nearer = best is None or math.dist(foot, place) < math.dist(foot, best) - ROUNDING
            if is_nearer and is_reachable(place):
                best = place
        distance *= _SEARCH_GROWTH
    return best


def resolve_overlap(space: CapsuleQueries, foot: Vec, furthest: float) -> Vec | None:
    """Follow the shortest way out of everything that the capsule overlaps, if there is one this short."""
    start = foot
    radius, _ = space.size
    for _ in range(_MOST_PASSES):
        contacts = space.contacts(foot, radius)
        if not contacts or contacts[0].gap >= -ROUNDING:
            return foot if space.fits(foot, OVERLAP) else None
        push = nearest_3d(ZERO, [(*contact.normal, -contact.gap) for contact in contacts])
        if push is None or math.dist(start, add(foot, push)) > furthest:
            return None
        foot = add(foot, scale(push, min(1.0, radius / norm(push))))
    return None
