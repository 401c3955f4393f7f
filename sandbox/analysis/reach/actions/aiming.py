"""Turns a crossing into a line to run along: square to its ledges, with a run-up and a point to land on."""

import math
from dataclasses import replace
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Spot
from sandbox.analysis.reach.actions.envelope import Envelope, run_up_length
from sandbox.analysis.reach.actions.sight import for_a_ball, in_sight
from sandbox.analysis.reach.logic.gates import is_deck
from sandbox.analysis.reach.search.graph import Crossing, End
from sandbox.analysis.reach.survey.places import Lip, stand
from sandbox.analysis.reach.survey.platforms import movers_at
from sandbox.analysis.reach.survey.surveyor import is_unsafe
from sandbox.edges.hanging import hanging_foot
from sandbox.geometry.vec import (
    DOWN,
    ZERO,
    Vec,
    add,
    advance,
    bounds_between,
    clamp,
    dot,
    grown,
    horizontal,
    horizontal_distance,
    lerp,
    nearest_on_segment,
    raised,
    scale,
    sub,
    unit,
    vec,
)
from sandbox.kcc.controller import KccState
from sandbox.kcc.record import MoveFlags
from sandbox.kcc.support import find_support
from sandbox.kcc.tolerances import MAX_SUBSTEP
from sandbox.physics.mover_poses import MoverPoses, MoverState
from sandbox.physics.world import World
from sandbox.sim.character import Character

_SLIDE = 0.1  # metres that a wall may turn a straight walk aside


class Aim(NamedTuple):
    leap: Leap  # with no presses, and starting at the takeoff
    runway: list[Spot]  # back from the takeoff
    gap: float
    rise: float
    ahead: Vec
    edge: Vec  # the near side of the goal
    out: Vec  # the way that this faces, if it is a ledge
    carried: Vec = ZERO  # the velocity of the ground at the takeoff

    def from_back(self, length: float, speed: float) -> Leap:
        """With a run-up of this length, or as much of it as there is. The movers are set back to match."""
        if not self.runway:
            return self.leap
        first = self.runway[0].point
        start = next((each for each in self.runway if math.dist(each.point, first) >= length), self.runway[-1])
        cue = self.leap.cue and replace(
            self.leap.cue, time=self.leap.cue.time - math.dist(start.point, first) / speed
        )
        return self.leap._replace(start=start, cue=cue)


def movers_for(world: World, crossing: Crossing) -> MoverState:
    """As they are at the crossing's moment."""
    ends = [end for end in (crossing.start, crossing.goal) if end]
    moments = [(world.bodies[end.mover], end.time) for end in ends if end.mover is not None]
    return movers_at(moments) if moments else MoverState()


def lip_of(me: Character, end: End) -> Lip:
    """Where it is now. A place with no lip stands for one that faces no way."""
    lip = end.lip or Lip(end.foot, ZERO)
    if end.mover is None:
        return lip
    point = Spot(lip.point, end.mover).at(me)
    out = sub(Spot(add(lip.point, lip.out), end.mover).at(me), point) if end.lip else ZERO
    return Lip(point, out, lip.span and (Spot(lip.span[0], end.mover).at(me), Spot(lip.span[1], end.mover).at(me)))


def _ends(me: Character, crossing: Crossing) -> tuple[Lip, Lip]:
    start, settings = lip_of(me, crossing.start) if crossing.start else Lip(me.position, ZERO), me.kcc.settings
    if crossing.via:
        lowered = 0.0 if crossing.via.by_foot else settings.height / 2
        return start, Lip(raised(crossing.via.aim_from(start.point), -lowered), ZERO)
    assert crossing.goal
    return start, crossing.shimmy[0] if crossing.shimmy else lip_of(me, crossing.goal)


def is_in_sight(me: Character, crossing: Crossing, fixtures: MoverPoses | None = None) -> bool:
    if crossing.leap or not crossing.start:
        return True
    (start, goal), settings = _ends(me, crossing), me.kcc.settings
    world = me.kcc.world
    if via := crossing.via:  # Its middle may be in a wall or the floor, so its near side is looked for too.
        eye = raised(start.point, settings.height / 2)
        side = vec(clamp(eye[k], via.box[k], via.box[k + 3]) for k in range(3))
        near = raised(advance(side, unit(sub(eye, via.centre)), via.radius + 0.01), -settings.height / 2)
        return any(in_sight(world.ray, settings, start.point, each, start.out, ZERO) for each in (near, goal.point))
    # A lip may be against a wall, but the capsule fits at each place.
    assert crossing.goal
    a, b = (Spot(end.foot, end.mover).at(me) for end in (crossing.start, crossing.goal))
    if crossing.shimmy:
        b = hanging_foot(goal.point, goal.out, settings)
    leaves, meets = (
        advance(horizontal(sub(lip.point, foot)), lip.out, settings.radius) for lip, foot in ((start, a), (goal, b))
    )
    ways = (scale(each, 1 / settings.radius) for each in (leaves, ZERO if crossing.shimmy else meets))
    return in_sight(for_a_ball(world, config.GIRTH * settings.radius, fixtures), settings, a, b, *ways)


def stroll(me: Character, start: Vec, direction: Vec, length: float) -> list[Vec]:
    """The places passed in a straight walk, which ends where the ground does or something is in the way."""
    kcc, path, stride = me.kcc, [start], 0.99 * MAX_SUBSTEP * me.kcc.settings.radius
    floor, world = find_support(kcc.space, kcc.settings, start), me.kcc.world
    kcc.restore(KccState(start, floor, False))
    while floor and (left := length - horizontal_distance(start, kcc.position)) > 0.01:
        moved = kcc.move(scale(direction, min(stride, left)), MoveFlags.STAY_ON_EDGES).moved
        x, _, z = sub(kcc.position, start)
        if not (moved and kcc.floor) or abs(x * direction[2] - z * direction[0]) > _SLIDE:
            break
        if (
            kcc.floor.body != floor.body
            and any(is_deck(world.bodies[each.body], me.flags) for each in (floor, kcc.floor))
        ) or ((world.volumes or world.store.hazards) and is_unsafe(world, kcc.space.size, kcc.position, me.flags)):
            break
        if horizontal_distance(path[-1], kcc.position) < min(stride, left) / 4:
            break
        path.append(kcc.position)
    return path


def _walked(me: Character, start: Vec, goal: Vec) -> Vec:
    return stroll(me, start, unit(horizontal(sub(goal, start))), horizontal_distance(start, goal))[-1]


def _squared(start: Lip, goal: Lip, inset: float) -> tuple[Vec, Vec]:
    """The nearest points of two ledges, kept from their ends, and not far from where they were."""

    def onto(lip: Lip, point: Vec) -> Vec:
        if not lip.span:
            return lip.point
        share = min(0.5, inset / max(math.dist(*lip.span), 1e-6))
        near = nearest_on_segment(
            (point[0], lip.point[1], point[2]), lerp(*lip.span, share), lerp(*lip.span, 1 - share)
        )
        return lerp(lip.point, near, min(1.0, 2 * config.SPACING / max(math.dist(lip.point, near), 1e-6)))

    a = start.point
    for _ in range(2):
        b = onto(goal, a)
        a = onto(start, b)
    return a, b


def aim(me: Character, envelope: Envelope, crossing: Crossing, inset: float) -> Aim | None:
    """The character is left anywhere, but the movers must be at the crossing's moment."""
    (start, goal), settings, ends = _ends(me, crossing), me.kcc.settings, (crossing.start, crossing.goal)
    a, b = _squared(start, goal, inset)
    ahead, rise, heading = unit(horizontal(sub(b, a))), b[1] - a[1], ZERO
    descends, close = rise < -settings.step_height, horizontal_distance(a, b) < 2 * settings.radius
    if goal.out != ZERO and rise > settings.step_height and (close or dot(ahead, goal.out) > 0):
        ahead = scale(goal.out, -1.0)
    elif start.out != ZERO and (close or dot(ahead, start.out) < config.FACING):
        ahead, heading = start.out, start.out if descends else ZERO
    gap, leap = max(dot(sub(b, a), ahead), 0.0), Leap(None, via=crossing.via)
    if ends[1]:
        mover, foot = ends[1].mover, Spot(ends[1].foot, ends[1].mover).at(me)
        if crossing.shimmy:
            point = advance(b, ahead, settings.radius)
        elif goal.out != ZERO and dot(goal.out, ahead) < 0:
            path = stroll(me, _walked(me, foot, advance(b, ahead, settings.radius)), ahead, 2 * config.INSIDE)
            foot = point = path[max(0, len(path) // 2 - 1)]
        elif descends and not crossing.via and gap < config.INSIDE + settings.radius:
            # It lands clear of the wall that it came down, if the ground goes so far.
            foot = point = _walked(me, foot, advance(a, ahead, config.INSIDE + settings.radius))
            heading = ZERO if dot(sub(point, a), ahead) > settings.radius else heading
        else:
            point = foot
        outside = Spot.fixed_to(me, advance(b, goal.out, settings.radius + config.STANDOFF), mover)
        leap = leap._replace(
            goal=Spot.fixed_to(me, point, mover),
            landing=Spot.fixed_to(me, foot, mover),
            outside=outside if goal.out != ZERO and rise > settings.step_height else None,
            shimmy=crossing.shimmy and crossing.shimmy[1],
        )
    if not ends[0]:
        return Aim(leap, [], gap, rise, ahead, b, goal.out)
    mover, stood = ends[0].mover, stand(me.kcc, Spot(ends[0].foot, ends[0].mover).at(me))
    if stood is None:
        return None
    # The takeoff is as far along the line as the ground goes, but never under the goal.
    back = settings.radius + config.STANDOFF if leap.outside else 0.0
    line = advance(b, ahead, -max(gap + settings.radius / 4, back)) if heading == ZERO else advance(a, ahead, -0.1)
    foot = _walked(me, stood, line)
    if heading == ZERO:
        foot = stroll(me, foot, ahead, dot(sub(b, foot), ahead) - back)[-1]
        gap = min(gap, max(dot(sub(b, foot), ahead), 0.0))
    if leap.landing and not (leap.via or leap.shimmy) and gap > settings.radius:
        # The lips may have been those of the sides, so the gap is measured along the line itself.
        near = stroll(me, leap.landing.at(me), scale(ahead, -1.0), config.NEARBY)[-1]
        gap = min(gap, max(dot(sub(near, foot), ahead), 0.0)) if abs(near[1] - b[1]) < settings.radius / 2 else gap
    gap = 0.0 if gap <= back + settings.radius / 2 and start.out == ZERO else gap
    length = max(envelope.jump.range(rise) - gap, config.RUN_UP * settings.run_speed) + run_up_length(settings)
    path = stroll(
        me,
        foot,
        scale(ahead, -1.0),
        min(length + config.RANGE_TOLERANCE, config.LONGEST_WINDOW * settings.run_speed),
    )
    runway = [Spot.fixed_to(me, each, mover) for each in path]
    cue: MoverState | None = me.kcc.poses.state if any(end and end.mover is not None for end in ends) else None
    carried = scale(sub(runway[0].at(me, config.VELOCITY_SPAN), runway[0].at(me)), 1 / config.VELOCITY_SPAN)
    return Aim(
        leap._replace(start=runway[0], heading=heading, cue=cue, dwell=0.0 if cue else _opening_time(me, foot, b)),
        runway,
        gap,
        rise,
        ahead,
        b,
        goal.out,
        carried,
    )


def _opening_time(me: Character, start: Vec, goal: Vec) -> float:
    """Of the doors between two points that open for a player who is near."""
    world = me.kcc.world
    motions = (
        world.bodies[each].motion
        for each in world.triggered.touching(grown(bounds_between(start, goal), me.kcc.settings.radius))
    )
    return max(
        (min(each.delay + each.legs[0], config.MOVER_STALL) for each in motions if each and each.start == "near"),
        default=0.0,
    )


def is_over_a_slope(me: Character, end: End) -> bool:
    """Whether a step off this lip comes down on a face that is too steep to stand on."""
    settings = me.kcc.settings
    assert end.lip
    hit = me.kcc.world.ray(
        raised(advance(end.lip.point, end.lip.out, 2 * settings.radius), 0.01), DOWN, config.FURTHEST
    )
    return bool(hit and hit.distance and 0 < hit.normal[1] < settings.walkable_y)
