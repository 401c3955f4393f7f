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
    """What stays the same through one substep."""

    space: CapsuleQueries
    settings: Settings
    fences: Fences | None
    move: Move


def walk_substep(walk: SubstepContext, foot: Vec, support: Support, step: Vec2) -> GroundState:
    """Take a horizontal step of at most MAX_SUBSTEP. With fences it never ends in the air."""
    wanted = walk.fences.pushed(foot, step) if walk.fences else step
    if wanted != step:
        walk.move.ledge_push = (wanted[0] - step[0], 0.0, wanted[1] - step[1])
        # With the push it may be twice the longest substep, so go by halves.
        end, stands = foot, support
        for _ in range(2 if math.hypot(*wanted) > ARRIVED else 0):
            further, held = _advance(walk, end, stands, (wanted[0] / 2, wanted[1] / 2))
            end, stands = (further, held) if held else (end, stands)
        result: GroundState = end, stands
    else:
        result = _advance(walk, foot, support, step)
        if walk.fences and not result[1]:
            result = _slide_along_brink(walk, foot, support, step)
    # Every substep gains ground or is not taken, so holding a key can never make the capsule go to and fro.
    if result[1] and _gain(foot, result[0], step) <= 0:
        return foot, support
    return result


def _gain(start: Vec, end: Vec, step: Vec2) -> float:
    """The share of a step that was covered."""
    return ((end[0] - start[0]) * step[0] + (end[2] - start[2]) * step[1]) / (step[0] ** 2 + step[1] ** 2)


def _advance(walk: SubstepContext, foot: Vec, support: Support, step: Vec2) -> GroundState:
    space = walk.space
    settings = walk.settings
    fences = walk.fences
    move = walk.move
    target, heading = (foot[0] + step[0], foot[2] + step[1]), unit((step[0], 0.0, step[1]))
    slid, blockers = slide_horizontal(space, settings, foot, target, support, fences, move)
    if blockers and support.kind == "held" and _gain(foot, slid, step) <= MOVED:
        # The groove that it is held in leads nowhere, but the way out may be straight across.
        slid, blockers = slide_horizontal(space, settings, foot, target, None, fences, move)
    landed = stick_to_floor(space, settings, slid, support, heading, move)
    best: GroundState = landed or (slid, None)
    slipped = landed is not None and (landed[0][0] != slid[0] or landed[0][2] != slid[2])
    if landed and slipped:
        best = _limit_slip(walk, foot, support, step, slid, landed)
    # A capsule that is working its way off a rim does not step back onto it for as long as it can slide past.
    if (slipped or support.slipping) and best[1] and best[1].kind == "step":
        best = best[0], replace(best[1], slipping=True)
    if blockers and not (support.slipping and best[1] and _gain(foot, slid, step) > SLIDES_PAST):
        best, blockers = _walk_stairs(walk, foot, support, best, blockers, step)
    move.contacts += blockers
    return best


def _walk_stairs(
    walk: SubstepContext, start: Vec, support: Support, best: GroundState, blockers: list[Contact], step: Vec2
) -> tuple[GroundState, list[Contact]]:
    """Lift the capsule over any step that blocked it, go on, and come down. Keep that only if it got further."""
    space = walk.space
    settings = walk.settings
    fences = walk.fences
    move = walk.move
    target, heading = (start[0] + step[0], 0.0, start[2] + step[1]), unit((step[0], 0.0, step[1]))
    for _ in range(_MAX_STAIRS):
        before = best[1] or support
        top = _top_of_steps(space, settings, blockers, before.anchor)
        if top is None:
            break
        lift = max(top - best[0][1], 0.0) + TOUCHING
        headroom = space.cast(best[0], UP, lift)
        lift = lift if headroom is None else headroom
        over, beyond = slide_horizontal(space, settings, raised(best[0], lift), target[::2], None, fences, move)
        landed = stick_to_floor(space, settings, over, before, heading, move)
        if not landed or horizontal_distance(landed[0], target) > horizontal_distance(best[0], target) - ARRIVED:
            break
        if horizontal_distance(landed[0], start) > MAX_STRETCH * math.hypot(*step):
            break
        best, blockers = landed, beyond
        move.step_up = max(move.step_up, lift)
    return best, blockers


def _top_of_steps(
    space: CapsuleQueries, settings: Settings, blockers: list[Contact], anchor: float | None
) -> float | None:
    """The highest top among those of the blockers that are steps with room to stand on them."""
    tops = []
    for contact in blockers:
        if contact.ny > -WALL_Y:
            probe = StepProbe(space, settings, contact)
            top = probe.top(anchor)
            if top is not None and probe.has_headroom(top):
                tops.append(top)
    return max(tops, default=None)


def _limit_slip(
    walk: SubstepContext, foot: Vec, support: Support, step: Vec2, slid: Vec, landed: tuple[Vec, Support]
) -> GroundState:
    """Coming down slipped the capsule off a rim or a slope. That must neither throw it aside nor hold it back.

    If it would, the step is turned toward the slip, at its own length, and the capsule stays perched on what it
    leans against. It then works its way down over the next few substeps.
    """
    space = walk.space
    settings = walk.settings
    fences = walk.fences
    move = walk.move
    end, length = landed[0], math.hypot(*step)
    held_back = _gain(foot, end, step) <= MOVED < _gain(foot, slid, step)
    if not held_back and horizontal_distance(foot, end) <= MAX_STRETCH * length:
        return landed
    # Only the part of the slip that is square to the step turns it.
    aside = ((end[0] - foot[0]) * -step[1] + (end[2] - foot[2]) * step[0]) / length**2
    x, _, z = unit((step[0] - step[1] * aside, 0.0, step[1] + step[0] * aside))
    target = (foot[0] + x * length, foot[2] + z * length)
    turned, _ = slide_horizontal(space, settings, foot, target, support, fences, move)
    return perch(space, settings, turned, support, unit((step[0], 0.0, step[1])), move) or (turned, None)


def _slide_along_brink(walk: SubstepContext, foot: Vec, support: Support, step: Vec2) -> GroundState:
    """No ledge fenced a step that falls, as off a sphere. Keep the part of it that runs along the brink."""
    walk.move.forced_stop = Stop(StopKind.BRINK)
    nx, _, nz = unit((foot[0] - support.point[0], 0.0, foot[2] - support.point[2]))
    outward = max(0.0, step[0] * nx + step[1] * nz)
    along = (step[0] - nx * outward, step[1] - nz * outward)
    length = math.hypot(*along)
    for bend in _BENDS if length > ARRIVED else ():
        end, stands = _advance(walk, foot, support, (along[0] - nx * bend * length, along[1] - nz * bend * length))
        if stands:
            return end, stands
    return foot, support
