"""One substep on the ground: slide, walk up stairs if they were in the way, and stick to the floor."""

import math
from dataclasses import replace

from sandbox.geometry.vec import UP, Vec, Vec2, horizontal_distance, raised, unit
from sandbox.kcc.fences import Fences
from sandbox.kcc.record import Move, Stop, StopKind, Support
from sandbox.kcc.slide import slide_horizontal
from sandbox.kcc.steps import StepProbe
from sandbox.kcc.support import perch, stick_to_floor
from sandbox.kcc.tolerances import ARRIVED, MAX_STRETCH, MOVED, SLIDES_PAST, TOUCHING, WALL_Y
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.obstacle import Contact
from sandbox.records import tick_record
from sandbox.settings import Settings

_MAX_STAIRS = 3  # in one substep
# How far a slide along a brink is bent inward, as shares of its length. A round brink curves away from its tangent.
_BENDS = (0.0, 1 / 64, 1 / 16, 1 / 4, 1 / 2)

GroundState = tuple[Vec, Support | None]


@tick_record
class SubstepContext:
    """The things that stay the same through one substep."""

    space: CapsuleQueries
    settings: Settings
    fences: Fences | None
    move: Move


def walk_substep(walk: SubstepContext, foot: Vec, support: Support, step: Vec2) -> GroundState:
    """Take a horizontal step of at most MAX_SUBSTEP. With fences it never ends in the air."""
    pushed_step = walk.fences.pushed(foot, step) if walk.fences else step
    if pushed_step != step:
        walk.move.ledge_push = (pushed_step[0] - step[0], 0.0, pushed_step[1] - step[1])
        end, end_support = _advance_by_halves(walk, foot, support, pushed_step)
    else:
        end, end_support = _advance(walk, foot, support, step)
        if walk.fences and not end_support:
            end, end_support = _slide_along_brink(walk, foot, support, step)
    # Every substep gains ground or is not taken, so holding a key can never make the capsule go to and fro.
    if end_support and _gain(foot, end, step) <= 0:
        return foot, support
    return end, end_support


def _advance_by_halves(walk: SubstepContext, foot: Vec, support: Support, step: Vec2) -> GroundState:
    """Take a step that a fence's push may have made twice the longest substep, without leaving the ground."""
    if math.hypot(*step) > ARRIVED:
        for _ in range(2):
            end, end_support = _advance(walk, foot, support, (step[0] / 2, step[1] / 2))
            if end_support:
                foot = end
                support = end_support
    return foot, support


def _gain(start: Vec, end: Vec, step: Vec2) -> float:
    """Return the share of a step that was covered in going from `start` to `end`."""
    return ((end[0] - start[0]) * step[0] + (end[2] - start[2]) * step[1]) / (step[0] ** 2 + step[1] ** 2)


def _advance(walk: SubstepContext, foot: Vec, support: Support, step: Vec2) -> GroundState:
    """Slide along a step, stick to the floor, and walk up any stairs that were in the way."""
    space = walk.space
    settings = walk.settings
    move = walk.move
    target = (foot[0] + step[0], foot[2] + step[1])
    slid, blockers = slide_horizontal(space, settings, foot, target, support, walk.fences, move)
    if blockers and support.kind == "held" and _gain(foot, slid, step) <= MOVED:
        # The groove that it is held in leads nowhere, but the way out may be straight across.
        slid, blockers = slide_horizontal(space, settings, foot, target, None, walk.fences, move)
    heading = unit((step[0], 0.0, step[1]))
    end, end_support = stick_to_floor(space, settings, slid, support, heading, move) or (slid, None)
    slipped = end[0] != slid[0] or end[2] != slid[2]
    if slipped and _slip_is_too_far(foot, step, slid, end):
        end, end_support = _turn_toward_slip(walk, foot, support, step, end)
    # A capsule that is working its way off a rim does not step back onto it for as long as it can slide past.
    if (slipped or support.slipping) and end_support and end_support.kind == "step":
        end_support = replace(end_support, slipping=True)
    if blockers and not (support.slipping and end_support and _gain(foot, slid, step) > SLIDES_PAST):
        (end, end_support), blockers = _walk_stairs(walk, foot, support, (end, end_support), blockers, step)
    move.contacts += blockers
    return end, end_support


def _walk_stairs(
    walk: SubstepContext, start: Vec, support: Support, blocked: GroundState, blockers: list[Contact], step: Vec2
) -> tuple[GroundState, list[Contact]]:
    """Lift the capsule over any step that blocked it, go on, and come down. Keep that only if it got further."""
    space = walk.space
    settings = walk.settings
    move = walk.move
    target = (start[0] + step[0], start[2] + step[1])
    goal = (target[0], 0.0, target[1])
    heading = unit((step[0], 0.0, step[1]))
    foot, foot_support = blocked
    for _ in range(_MAX_STAIRS):
        last_support = foot_support or support
        top = _top_of_steps(space, settings, blockers, last_support.anchor)
        if top is None:
            break
        lift = max(top - foot[1], 0.0) + TOUCHING
        headroom = space.cast(foot, UP, lift)
        if headroom is not None:
            lift = headroom
        over, next_blockers = slide_horizontal(space, settings, raised(foot, lift), target, None, walk.fences, move)
        landed = stick_to_floor(space, settings, over, last_support, heading, move)
        if not landed:
            break
        end, end_support = landed
        if horizontal_distance(end, goal) > horizontal_distance(foot, goal) - ARRIVED:
            break
        if horizontal_distance(end, start) > MAX_STRETCH * math.hypot(*step):
            break
        foot = end
        foot_support = end_support
        blockers = next_blockers
        move.step_up = max(move.step_up, lift)
    return (foot, foot_support), blockers


def _top_of_steps(
    space: CapsuleQueries, settings: Settings, blockers: list[Contact], anchor: float | None
) -> float | None:
    """Return the highest top among the blockers that are steps with room to stand on them."""
    tops = []
    for contact in blockers:
        if contact.ny > -WALL_Y:
            probe = StepProbe(space, settings, contact)
            top = probe.top(anchor)
            if top is not None and probe.has_headroom(top):
                tops.append(top)
    return max(tops, default=None)


def _slip_is_too_far(foot: Vec, step: Vec2, slid: Vec, end: Vec) -> bool:
    """Return whether slipping off a rim or a slope, from `slid` to `end`, holds the capsule back or throws it."""
    held_back = _gain(foot, end, step) <= MOVED < _gain(foot, slid, step)
    return held_back or horizontal_distance(foot, end) > MAX_STRETCH * math.hypot(*step)


def _turn_toward_slip(walk: SubstepContext, foot: Vec, support: Support, step: Vec2, end: Vec) -> GroundState:
    """Take the step again, at its own length, turned toward the slip that ended at `end`.

    The capsule stays perched on what it leans against, and works its way down over the next few substeps.
    """
    length = math.hypot(*step)
    # Only the part of the slip that is square to the step turns it.
    aside = ((end[0] - foot[0]) * -step[1] + (end[2] - foot[2]) * step[0]) / length**2
    x, _, z = unit((step[0] - step[1] * aside, 0.0, step[1] + step[0] * aside))
    target = (foot[0] + x * length, foot[2] + z * length)
    turned, _ = slide_horizontal(walk.space, walk.settings, foot, target, support, walk.fences, walk.move)
    heading = unit((step[0], 0.0, step[1]))
    return perch(walk.space, walk.settings, turned, support, heading, walk.move) or (turned, None)


def _slide_along_brink(walk: SubstepContext, foot: Vec, support: Support, step: Vec2) -> GroundState:
    """Keep the part of a step that runs along a brink which no ledge marks, as on a sphere."""
    walk.move.forced_stop = Stop(StopKind.BRINK)
    nx, _, nz = unit((foot[0] - support.point[0], 0.0, foot[2] - support.point[2]))
    outward = max(0.0, step[0] * nx + step[1] * nz)
    along = (step[0] - nx * outward, step[1] - nz * outward)
    length = math.hypot(*along)
    if length <= ARRIVED:
        return foot, support
    for bend in _BENDS:
        bent_step = (along[0] - nx * bend * length, along[1] - nz * bend * length)
        end, end_support = _advance(walk, foot, support, bent_step)
        if end_support:
            return end, end_support
    return foot, support
