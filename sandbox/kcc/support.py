"""Finds what holds the capsule up, and brings the capsule down onto that."""

import math
from dataclasses import replace

from sandbox.geometry.solver import nearest_3d
from sandbox.geometry.vec import DOWN, UP, ZERO, Vec, advance, dot, norm, raised, scale, sub, unit
from sandbox.kcc.record import Move, Support
from sandbox.kcc.steps import StepProbe
from sandbox.kcc.tolerances import BLOCKS_FALL_Y, BRINK, RAY_LIFT, ROUNDING, TOUCHING, WALL_Y
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.obstacle import Contact
from sandbox.settings import Settings

_BRINK_Y = math.sqrt(1 - BRINK**2)  # the Y of the normal of a contact that is at the brink
_MAX_SLIDES = 8
_MAX_RIM_SLIPS = 32  # short ones, which follow the capsule's round end closely


def find_support(
    space: CapsuleQueries, settings: Settings, foot: Vec, anchor: float | None = None
) -> Support | None:
    """Return what the capsule stands on here, or None if it does not stand.

    `anchor` is the height at which it was last held between slopes, which counts as ground to step up from.
    """
    touching = space.contacts(foot, TOUCHING)
    under = [contact for contact in touching if contact.ny > WALL_Y]
    if not under:
        return None
    if len(under) > 1:
        # The flattest support first, and of equals the lowest id: rounding must not decide between two tiles.
        under.sort(key=lambda contact: (-round(contact.ny, 9), contact.obstacle.piece.key))
    for contact in under:
        if _is_floor(space, settings, contact):
            return Support("floor", contact.body, contact.point, contact.normal)
    slide = _unresisted_gravity(touching)
    most_slide = math.sin(math.radians(settings.max_slope)) + ROUNDING
    if not any(contact.on_face for contact in under):
        most_slide = min(most_slide, BRINK)
    if norm(slide) <= most_slide:
        return Support("held", under[0].body, under[0].point, unit(sub(slide, DOWN)), foot[1])
    if anchor is not None and foot[1] < anchor - TOUCHING:
        anchor = None
    for contact in under:
        if StepProbe(space, settings, contact).top(anchor) is not None:
            return Support("step", contact.body, contact.point, UP, anchor)
    return None


def _is_floor(space: CapsuleQueries, settings: Settings, contact: Contact) -> bool:
    """Return whether a contact is on a walkable face, or near enough to the edge of one."""
    walkable = contact.ny >= settings.walkable_y
    if contact.on_face or walkable == (contact.ny >= _BRINK_Y):
        return walkable
    x, y, z = contact.point
    if walkable:  # Past the brink of an edge, it is a floor only as the crest of a slope that carries on.
        x, _, z = contact.foot
        depth = settings.radius * settings.max_gradient
    else:  # Short of the brink, with max_slope under 30 degrees, it is a floor if it is the edge of one.
        x -= contact.nx * RAY_LIFT
        z -= contact.nz * RAY_LIFT
        depth = RAY_LIFT
    hit = space.ray((x, y + RAY_LIFT, z), DOWN, depth + RAY_LIFT)
    return bool(hit and hit.distance and hit.normal[1] >= settings.walkable_y)


def _unresisted_gravity(touching: list[Contact]) -> Vec:
    """Return what is left of a unit of gravity once these contacts have pushed back."""
    return nearest_3d(DOWN, [(*contact.normal, 0.0) for contact in touching]) or ZERO


def _cast_down(space: CapsuleQueries, foot: Vec, depth: float) -> float | None:
    """Return how far the capsule falls before it touches anything, or None if it falls the whole depth."""
    for contact in space.contacts(foot, ROUNDING):
        if contact.ny > BLOCKS_FALL_Y:
            return 0.0
    return space.cast(foot, DOWN, depth)


def _slip(space: CapsuleQueries, foot: Vec, length: float) -> tuple[Vec, float]:
    """Slide down what the capsule touches, as a fall of `length` would. Return the foot and the fall used."""
    slide = _unresisted_gravity(space.contacts(foot, TOUCHING))
    speed = norm(slide)
    if not speed:
        return foot, length
    direction = scale(slide, 1 / speed)
    travelled = space.cast(foot, direction, length * speed)
    if travelled is None:
        travelled = length * speed
    return advance(foot, direction, travelled), travelled / speed


def move_down(
    space: CapsuleQueries, settings: Settings, foot: Vec, depth: float, move: Move
) -> tuple[Vec, Support | None]:
    """Fall through the air, and slide down whatever is too steep to stand on."""
    top = foot
    support = None
    for _ in range(_MAX_SLIDES):
        travelled = _cast_down(space, foot, depth)
        foot = raised(foot, -(depth if travelled is None else travelled))
        support = find_support(space, settings, foot)
        if support or travelled is None:
            break
        move.contacts += space.contacts(foot, TOUCHING)
        foot, used = _slip(space, foot, depth - travelled)
        depth -= travelled + used
        if depth <= ROUNDING:
            support = find_support(space, settings, foot)
            break
    move.probe = (top, foot)
    return foot, support


def stick_to_floor(
    space: CapsuleQueries, settings: Settings, foot: Vec, before: Support, heading: Vec, move: Move
) -> tuple[Vec, Support] | None:
    """Bring a capsule that was standing back down onto the ground, if that is within a step."""
    bottom = min(foot[1], before.point[1]) - settings.step_height - settings.radius * (1 + settings.max_gradient)
    top = foot
    slid = False
    move.probe = (top, (top[0], bottom, top[2]))
    for _ in range(_MAX_SLIDES):
        travelled = _cast_down(space, foot, foot[1] - bottom) if foot[1] > bottom else None
        if travelled is None:
            return None
        if travelled:
            foot = raised(foot, -travelled)
        support = find_support(space, settings, foot, before.anchor)
        if support:
            if slid and support.point[1] < before.point[1] - settings.step_height - TOUCHING:
                return None
            move.probe = (top, foot)
            return foot, support
        # Slipping off a slope that it leans on is part of coming down. Slipping onward is a fall.
        start = foot
        foot, _ = _slip(space, foot, settings.radius)
        aside = (foot[0] - start[0], 0.0, foot[2] - start[2])
        if dot(aside, heading) > 0.5 * norm(aside) + ROUNDING:
            return None
        slid = True
    return None


def is_past_brink(support: Support) -> bool:
    """Return whether a support is so far aside that it may count only with the ground in front of it."""
    return support.kind == "step" or (support.kind == "floor" and support.normal[1] < _BRINK_Y)


def slip_down_to(space: CapsuleQueries, settings: Settings, foot: Vec, body: int) -> tuple[Vec, Support] | None:
    """Slip off the rim that the capsule leans on, if that brings it to stand on this body within a step."""
    bottom = foot[1] - settings.step_height - settings.radius
    for _ in range(_MAX_RIM_SLIPS):
        travelled = _cast_down(space, foot, foot[1] - bottom) if foot[1] > bottom else None
        if travelled is None:
            break
        foot = raised(foot, -travelled)
        support = find_support(space, settings, foot)
        if support and not is_past_brink(support):
            return (foot, support) if support.body == body else None
        foot, _ = _slip(space, foot, settings.radius / 8)
    return None


def perch(
    space: CapsuleQueries, settings: Settings, foot: Vec, before: Support, heading: Vec, move: Move
) -> tuple[Vec, Support] | None:
    """Bring the capsule straight down to rest on what it meets, if slipping off that would find ground."""
    landed = stick_to_floor(space, settings, foot, before, heading, move)
    if landed is None:
        return None
    end, support = landed
    if end[0] == foot[0] and end[2] == foot[2]:
        return landed
    travelled = _cast_down(space, foot, foot[1] - end[1]) or 0.0
    return raised(foot, -travelled), replace(support, kind="step", normal=UP)
