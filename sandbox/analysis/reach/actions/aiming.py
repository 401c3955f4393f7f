"""Turns a crossing into a line to run along: square to its ledges, with a run-up and a point to land on."""

import math
from dataclasses import replace
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Spot
from sandbox.analysis.reach.actions.envelope import Envelope, run_up_length
from sandbox.analysis.reach.actions.sight import ball_cast, in_sight
from sandbox.analysis.reach.actions.waiting import door_opening_time
from sandbox.analysis.reach.logic.gates import is_deck
from sandbox.analysis.reach.search.graph import Crossing, End
from sandbox.analysis.reach.survey.places import Lip, stand
from sandbox.analysis.reach.survey.platforms import movers_at
from sandbox.analysis.reach.survey.surveyor import is_unsafe
from sandbox.analysis.reach.survey.walks import STRIDE, advance_over_mesh, is_on_level_mesh
from sandbox.analysis.reach.targets import Target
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
from sandbox.physics.mover_poses import MoverPoses, MoverState
from sandbox.physics.world import World
from sandbox.sim.character import Character

_SLIDE = 0.1  # metres that a wall may turn a straight walk aside
_WALK_TOLERANCE = 0.01  # metres short of its length at which a straight walk is complete
_LEAST_HEADWAY = 0.25  # the share of a step that must be covered, or else something is in the way
_RAY_CLEARANCE = 0.01  # metres by which the end of a ray is kept off a surface
_TINY_LENGTH = 1e-6  # metres, which guards a division by zero
_MOST_SHIFT = 2 * config.SPACING  # metres that squaring may move a point along its ledge
_SQUARING_ROUNDS = 2  # times that each ledge's point is moved to face the other's
_BEHIND_LIP = 0.1  # metres inside its ledge at which a drop by a heading takes off


class Aim(NamedTuple):
    """A crossing that has been lined up. The leaps to try are made from it."""

    leap: Leap  # with no presses, and starting at the takeoff
    runway: list[Spot]  # back from the takeoff
    gap: float
    rise: float
    ahead: Vec  # the direction of the run
    edge: Vec  # the near side of the goal
    out: Vec  # the way that this faces, if it is a ledge
    carried: Vec = ZERO  # the velocity of the ground at the takeoff

    def from_back(self, length: float, speed: float) -> Leap:
        """Return the leap with a run-up of this length, or all that there is. The movers are set back to match."""
        if not self.runway:
            return self.leap
        takeoff = self.runway[0].point
        far_enough = (spot for spot in self.runway if math.dist(spot.point, takeoff) >= length)
        start = next(far_enough, self.runway[-1])
        cue = self.leap.cue
        if cue:
            cue = replace(cue, time=cue.time - math.dist(start.point, takeoff) / speed)
        return self.leap._replace(start=start, cue=cue)


def movers_for(world: World, crossing: Crossing) -> MoverState:
    """Return the movers as they are at the crossing's moment."""
    ends = [end for end in (crossing.start, crossing.goal) if end]
    moments = [(world.bodies[end.mover], end.time) for end in ends if end.mover is not None]
    return movers_at(moments) if moments else MoverState()


def lip_of(me: Character, end: End) -> Lip:
    """Return the lip of an end, where it is now. A place with no lip stands for one that faces no way."""
    lip = end.lip or Lip(end.foot, ZERO)
    if end.mover is None:
        return lip

    def carried(point: Vec) -> Vec:
        return Spot(point, end.mover).at(me)

    point = carried(lip.point)
    out = sub(carried(add(lip.point, lip.out)), point) if end.lip else ZERO
    if not lip.span:
        return Lip(point, out)
    first, last = lip.span
    return Lip(point, out, span=(carried(first), carried(last)))


def _foot_of(me: Character, end: End) -> Vec:
    """Return where the standing place of an end is now."""
    return Spot(end.foot, end.mover).at(me)


def _lips_of(me: Character, crossing: Crossing) -> tuple[Lip, Lip]:
    """Return the lip that a crossing leaves, and the lip or the target that it first makes for."""
    start = lip_of(me, crossing.start) if crossing.start else Lip(me.position, ZERO)
    if crossing.via:
        lowered = 0.0 if crossing.via.by_foot else me.kcc.settings.height / 2
        return start, Lip(raised(crossing.via.aim_from(start.point), -lowered), ZERO)
    assert crossing.goal
    if crossing.shimmy:
        caught_lip, _ = crossing.shimmy
        return start, caught_lip
    return start, lip_of(me, crossing.goal)


def is_in_sight(me: Character, crossing: Crossing, fixtures: MoverPoses | None = None) -> bool:
    """Return whether a clear line joins the ends of a crossing, so that it is worth playing."""
    if crossing.leap or not crossing.start:
        return True
    settings = me.kcc.settings
    start, goal = _lips_of(me, crossing)
    if crossing.via:
        return _is_target_in_sight(me, start, crossing.via, goal.point)
    assert crossing.goal
    # A lip may be against a wall, but the capsule fits at each place.
    start_foot = _foot_of(me, crossing.start)
    start_out = _way_past_lip(start_foot, start, settings.radius)
    if crossing.shimmy:
        goal_foot = hanging_foot(goal.point, goal.out, settings)
        goal_out = ZERO
    else:
        goal_foot = _foot_of(me, crossing.goal)
        goal_out = _way_past_lip(goal_foot, goal, settings.radius)
    is_blocked = ball_cast(me.kcc.world, config.GIRTH * settings.radius, fixtures)
    return in_sight(is_blocked, settings, start_foot, goal_foot, start_out, goal_out)


def _is_target_in_sight(me: Character, start: Lip, target: Target, middle: Vec) -> bool:
    """Return whether a target can be seen. Its middle may be in a wall or a floor, so its near side counts too."""
    settings = me.kcc.settings
    eye = raised(start.point, settings.height / 2)
    on_box = vec(clamp(eye[axis], target.box[axis], target.box[axis + 3]) for axis in range(3))
    near_side = advance(on_box, unit(sub(eye, target.centre)), target.radius + _RAY_CLEARANCE)
    near_foot = raised(near_side, -settings.height / 2)
    return any(
        in_sight(me.kcc.world.ray, settings, start.point, foot, start.out, ZERO) for foot in (near_foot, middle)
    )


def _way_past_lip(foot: Vec, lip: Lip, radius: float) -> Vec:
    """Return the horizontal offset, in radii, from a foot to where the capsule is clear of its lip."""
    offset = advance(horizontal(sub(lip.point, foot)), lip.out, radius)
    return scale(offset, 1 / radius)


def stroll(me: Character, start: Vec, direction: Vec, length: float) -> list[Vec]:
    """Return the places passed in a straight walk, which ends where the ground does or something is in the way."""
    kcc = me.kcc
    path = [start]
    stride = STRIDE * kcc.settings.radius
    floor = find_support(kcc.space, kcc.settings, start)
    kcc.restore(KccState(start, floor, crushed=False))
    has_batched = False
    while floor:
        if not has_batched and is_on_level_mesh(kcc):
            has_batched = True
            path += advance_over_mesh(kcc, direction, length - horizontal_distance(start, kcc.position))
        remaining = length - horizontal_distance(start, kcc.position)
        if remaining <= _WALK_TOLERANCE:
            break
        step = min(stride, remaining)
        moved = kcc.move(scale(direction, step), MoveFlags.STAY_ON_EDGES).moved
        x, _, z = sub(kcc.position, start)
        off_line = abs(x * direction[2] - z * direction[0])
        if not (moved and kcc.floor) or off_line > _SLIDE:
            break
        if _crosses_deck_edge(me, floor.body, kcc.floor.body) or _is_in_danger(me):
            break
        if horizontal_distance(path[-1], kcc.position) < step * _LEAST_HEADWAY:
            break
        path.append(kcc.position)
    return path


def _crosses_deck_edge(me: Character, first_body: int, second_body: int) -> bool:
    """Return whether a step from one body to another gets onto a moving platform, or off one."""
    if first_body == second_body:
        return False
    return any(is_deck(me.kcc.world.bodies[number], me.flags) for number in (first_body, second_body))


def _is_in_danger(me: Character) -> bool:
    kcc = me.kcc
    if not (kcc.world.volumes or kcc.world.store.hazards):
        return False
    return is_unsafe(kcc.world, kcc.space.size, kcc.position, me.flags)


def _walk_toward(me: Character, start: Vec, goal: Vec) -> Vec:
    """Return where a straight walk toward a goal ends."""
    direction = unit(horizontal(sub(goal, start)))
    return stroll(me, start, direction, horizontal_distance(start, goal))[-1]


def _facing_points(start: Lip, goal: Lip, inset: float) -> tuple[Vec, Vec]:
    """Return the points of two ledges that are nearest to each other."""
    start_point = start.point
    for _ in range(_SQUARING_ROUNDS):
        goal_point = _nearest_on_ledge(goal, start_point, inset)
        start_point = _nearest_on_ledge(start, goal_point, inset)
    return start_point, goal_point


def _nearest_on_ledge(lip: Lip, point: Vec, inset: float) -> Vec:
    """Return the point of a ledge that is nearest to another, kept from its ends and not far from its lip."""
    if not lip.span:
        return lip.point
    first, last = lip.span
    inset_share = min(0.5, inset / max(math.dist(first, last), _TINY_LENGTH))
    level_point = (point[0], lip.point[1], point[2])
    nearest = nearest_on_segment(level_point, lerp(first, last, inset_share), lerp(first, last, 1 - inset_share))
    shift_share = min(1.0, _MOST_SHIFT / max(math.dist(lip.point, nearest), _TINY_LENGTH))
    return lerp(lip.point, nearest, shift_share)


def aim(me: Character, envelope: Envelope, crossing: Crossing, inset: float) -> Aim | None:
    """Line up a crossing, `inset` metres from the ends of its ledges. Return None if its start cannot be stood on.

    The movers must be at the crossing's moment. The character is left anywhere.
    """
    return _Aimer(me, envelope, crossing, inset).line_up()


class _Aimer:
    """Lines up one crossing in steps: its direction, its landing, its takeoff and its runway."""

    def __init__(self, me: Character, envelope: Envelope, crossing: Crossing, inset: float) -> None:
        self._me = me
        self._settings = me.kcc.settings
        self._envelope = envelope
        self._crossing = crossing
        self._start_lip, self._goal_lip = _lips_of(me, crossing)
        self._brink, self._edge = _facing_points(self._start_lip, self._goal_lip, inset)
        self._rise = self._edge[1] - self._brink[1]
        self._descends = self._rise < -self._settings.step_height
        self._rises_to_ledge = self._goal_lip.out != ZERO and self._rise > self._settings.step_height
        self._ahead, self._heading = self._choose_direction()
        self._gap = self._distance_ahead(self._brink, self._edge)

    def line_up(self) -> Aim | None:
        """Return the aim, or None if the crossing's start cannot be stood on."""
        me = self._me
        start = self._crossing.start
        leap = Leap(start=None, via=self._crossing.via)
        if self._crossing.goal:
            leap = self._with_landing(leap, self._crossing.goal)
        if not start:
            return self._aim_with(leap, runway=[], carried=ZERO)
        foot = stand(me.kcc, _foot_of(me, start))
        if foot is None:
            return None
        standoff = self._settings.radius + config.STANDOFF if leap.steering.outside else 0.0
        takeoff = self._find_takeoff(foot, standoff)
        self._narrow_gap(leap, takeoff, standoff)
        runway = [Spot.fixed_to(me, point, start.mover) for point in self._walk_back(takeoff)]
        leap = leap._replace(start=runway[0], heading=self._heading)
        leap = self._with_timing(leap, takeoff)
        ground_shift = sub(runway[0].at(me, config.VELOCITY_SPAN), runway[0].at(me))
        return self._aim_with(leap, runway, carried=scale(ground_shift, 1 / config.VELOCITY_SPAN))

    def _aim_with(self, leap: Leap, runway: list[Spot], carried: Vec) -> Aim:
        return Aim(
            leap=leap,
            runway=runway,
            gap=self._gap,
            rise=self._rise,
            ahead=self._ahead,
            edge=self._edge,
            out=self._goal_lip.out,
            carried=carried,
        )

    def _distance_ahead(self, start: Vec, end: Vec) -> float:
        """Return how far one point is beyond another in the direction of the run, or zero if it is behind."""
        return max(dot(sub(end, start), self._ahead), 0.0)

    def _choose_direction(self) -> tuple[Vec, Vec]:
        """Return the direction of the run, and the leap's heading, which is zero if it runs toward its goal."""
        start_out = self._start_lip.out
        goal_out = self._goal_lip.out
        direct = unit(horizontal(sub(self._edge, self._brink)))
        is_close = horizontal_distance(self._brink, self._edge) < 2 * self._settings.radius
        if self._rises_to_ledge and (is_close or dot(direct, goal_out) > 0):
            return scale(goal_out, -1.0), ZERO
        if start_out != ZERO and (is_close or dot(direct, start_out) < config.FACING):
            heading = start_out if self._descends else ZERO
            return start_out, heading
        return direct, ZERO

    def _with_landing(self, leap: Leap, goal: End) -> Leap:
        """Return the leap with the point that it steers to, its landing, and what it does at the goal's ledge."""
        me = self._me
        radius = self._settings.radius
        if self._crossing.shimmy:
            _, shimmy = self._crossing.shimmy
            leap = leap._replace(manoeuvre=shimmy)
            landing = _foot_of(me, goal)
            point = advance(self._edge, self._ahead, radius)
        else:
            landing = self._find_landing(_foot_of(me, goal))
            point = landing
        if self._rises_to_ledge:
            outside = advance(self._edge, self._goal_lip.out, radius + config.STANDOFF)
            leap = leap.steered(outside=Spot.fixed_to(me, outside, goal.mover))
        return leap._replace(
            goal=Spot.fixed_to(me, point, goal.mover), landing=Spot.fixed_to(me, landing, goal.mover)
        )

    def _find_landing(self, foot: Vec) -> Vec:
        """Return the best point to land on, near a standing place. A landing well ahead needs no heading."""
        me = self._me
        radius = self._settings.radius
        goal_out = self._goal_lip.out
        if goal_out != ZERO and dot(goal_out, self._ahead) < 0:
            inside_edge = _walk_toward(me, foot, advance(self._edge, self._ahead, radius))
            path = stroll(me, inside_edge, self._ahead, 2 * config.INSIDE)
            return path[max(0, len(path) // 2 - 1)]
        if self._descends and not self._crossing.via and self._gap < config.INSIDE + radius:
            # It lands clear of the wall that it came down, if the ground goes so far.
            landing = _walk_toward(me, foot, advance(self._brink, self._ahead, config.INSIDE + radius))
            if dot(sub(landing, self._brink), self._ahead) > radius:
                self._heading = ZERO
            return landing
        return foot

    def _find_takeoff(self, foot: Vec, standoff: float) -> Vec:
        """Return the takeoff, which is as far along the line as the ground goes, but never under the goal."""
        me = self._me
        if self._heading != ZERO:
            return _walk_toward(me, foot, advance(self._brink, self._ahead, -_BEHIND_LIP))
        setback = max(self._gap + self._settings.radius / 4, standoff)
        on_line = _walk_toward(me, foot, advance(self._edge, self._ahead, -setback))
        length = dot(sub(self._edge, on_line), self._ahead) - standoff
        return stroll(me, on_line, self._ahead, length)[-1]

    def _narrow_gap(self, leap: Leap, takeoff: Vec, standoff: float) -> None:
        """Reduce the gap to what lies between the takeoff and the goal's ground."""
        me = self._me
        radius = self._settings.radius
        if self._heading == ZERO:
            self._gap = min(self._gap, self._distance_ahead(takeoff, self._edge))
        if leap.landing and not (leap.via or self._crossing.shimmy) and self._gap > radius:
            # The lips may have been those of the sides, so the gap is measured along the line itself.
            near_side = stroll(me, leap.landing.at(me), scale(self._ahead, -1.0), config.NEARBY)[-1]
            if abs(near_side[1] - self._edge[1]) < radius / 2:
                self._gap = min(self._gap, self._distance_ahead(takeoff, near_side))
        if self._gap <= standoff + radius / 2 and self._start_lip.out == ZERO:
            self._gap = 0.0

    def _walk_back(self, takeoff: Vec) -> list[Vec]:
        """Return the points of the runway, back from the takeoff as far as any run-up could need."""
        settings = self._settings
        spare_range = self._envelope.jump.range(self._rise) - self._gap
        length = max(spare_range, config.RUN_UP * settings.run_speed) + run_up_length(settings)
        length = min(length + config.RANGE_TOLERANCE, config.LONGEST_WINDOW * settings.run_speed)
        return stroll(self._me, takeoff, scale(self._ahead, -1.0), length)

    def _with_timing(self, leap: Leap, takeoff: Vec) -> Leap:
        """Return the leap with a cue if it uses a mover, or else with a wait for any doors on its way."""
        kcc = self._me.kcc
        if any(end and end.mover is not None for end in (self._crossing.start, self._crossing.goal)):
            return leap._replace(cue=kcc.poses.state)
        passage = grown(bounds_between(takeoff, self._edge), self._settings.radius)
        return leap._replace(dwell=door_opening_time(kcc.world, passage))


def is_over_a_slope(me: Character, end: End) -> bool:
    """Return whether a step off this lip comes down on a face that is too steep to stand on."""
    settings = me.kcc.settings
    assert end.lip
    beyond_lip = advance(end.lip.point, end.lip.out, 2 * settings.radius)
    hit = me.kcc.world.ray(raised(beyond_lip, _RAY_CLEARANCE), DOWN, config.FURTHEST)
    return bool(hit and hit.distance and 0 < hit.normal[1] < settings.walkable_y)
