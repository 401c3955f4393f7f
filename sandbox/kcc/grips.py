"""Hanging: catching a ledge, and moving along its chain."""

import math
from collections.abc import Iterator
from dataclasses import replace

from sandbox.edges.chains import LINK, neighbour
from sandbox.edges.hanging import hanging_foot, standoffs
from sandbox.edges.model import HANG_GAP, Ledge
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import (
    Vec,
    clamp,
    cross,
    dot,
    from_heading,
    heading,
    horizontal,
    horizontal_distance,
    lerp,
    norm,
    scale,
    sub,
    turn_between,
    unit,
)
from sandbox.kcc.controller import Kcc
from sandbox.kcc.nearby import GRABS
from sandbox.kcc.standoff import find_standoff
from sandbox.kcc.tolerances import (
    CORNER_TURN,
    HALF_TURN,
    HAND_OVER,
    NOT_TURNED,
    ON_PATH,
    OVERLAP,
    ROUNDING,
    SAME_WAY,
    SLOT_TURN,
    STRAIGHT_TURN,
)
from sandbox.records import tick_record

ARM = 0.25  # how far past its radius the capsule can reach a ledge
HAND = 0.2  # how far to each side the hands hold
_AIMED = math.cos(math.radians(60)) - ROUNDING


@tick_record
class Joint:
    """The way from a place on one ledge to a place on the next."""

    first: Ledge
    leave: float
    second: Ledge
    enter: float
    turn: float  # radians; positive round an outer corner


@tick_record
class Grip:
    """A place on a ledge, or a share of the way through the joint after it."""

    ledge: Ledge
    at: float
    joint: Joint | None = None
    share: float = 0.0

    @property
    def point(self) -> Vec:
        start = self.ledge.edge.at(self.at)
        return lerp(start, self.joint.second.edge.at(self.joint.enter), self.share) if self.joint else start

    @property
    def out(self) -> Vec:
        if self.joint is None:
            return self.ledge.edge.out
        return from_heading(heading(self.ledge.edge.out) + self.joint.turn * self.share)


def hang_position(kcc: Kcc, grip: Grip) -> Vec:
    """Where the capsule hangs. It swings round an outer corner, and turns on the spot in an inner one."""
    joint = grip.joint
    if joint is None or joint.turn >= 0:
        point, out = grip.point, grip.out
        return hanging_foot(point, out, kcc.settings, find_standoff(kcc.space, kcc.settings, point, out))
    ends = hang_position(kcc, Grip(joint.first, joint.leave)), hang_position(kcc, Grip(joint.second, joint.enter))
    return lerp(*ends, grip.share)


def ledges_ahead(kcc: Kcc, low: float, high: float, aim: Vec) -> Iterator[Grip]:
    """The nearest place on each ledge between two heights that is in reach and aimed at, nearest first."""
    (x, _, z), settings = kcc.position, kcc.settings
    reach, least = settings.radius + ARM, _AIMED * norm(aim)
    found: list[tuple[float, float, int, Grip]] = []
    for ledge in kcc.nearby.around((x, (low + high) / 2, z), reach + settings.hang_reach, (high - low) / 2):
        if -dot(aim, ledge.edge.out) >= least:
            grip = Grip(ledge, ledge.nearest(kcc.position))
            point = grip.point
            distance = horizontal_distance(point, kcc.position)
            if not low <= point[1] <= high or dot(sub(kcc.position, point), ledge.edge.out) <= 0:
                continue
            if distance <= reach or distance <= reach + _extra_reach(kcc, grip):
                found.append((round(distance, 9), -point[1], len(found), grip))
    return (grip for *_, grip in sorted(found))


def _extra_reach(kcc: Kcc, grip: Grip) -> float:
    """A bevel, a lean or trim keeps the capsule away from a ledge, and the catching distance grows to match."""
    least, most = standoffs(kcc.settings)
    if standoff := grip.ledge.kind == "grab" and find_standoff(kcc.space, kcc.settings, grip.point, grip.out):
        return standoff - least
    travelled = kcc.space.cast(kcc.position, scale(grip.out, -1.0), ARM)
    return 0.0 if travelled is None else min(most, dot(sub(kcc.position, grip.point), grip.out) - travelled) - least


def find_grab(kcc: Kcc, before: Vec, aim: Vec, released_grip: Grip | None) -> Grip | None:
    """The grip that the hands found in sweeping down from where the foot was `before`."""
    settings, poses, (x, y, z) = kcc.settings, kcc.poses, kcc.position
    if before[1] < y:
        return None
    # A ledge that rose in this tick swept up past the hands as well.
    hands, reach = settings.hand_height, settings.radius + ARM + settings.hang_reach
    near = kcc.world.movers.touching((x - reach, y + hands, z - reach, x + reach, before[1] + hands, z + reach))
    rises = {n: poses.pose(n).transform.position[1] - poses.earlier(n).transform.position[1] for n in near}
    top = before[1] + max(0.0, *rises.values()) if rises else before[1]
    if top <= y:
        return None
    for grip in ledges_ahead(kcc, y + hands, top + hands, aim):
        if rises and grip.point[1] > before[1] + hands + max(0.0, rises.get(grip.ledge.body, 0.0)):
            continue
        if grip.ledge.kind == "grab" and not (released_grip and _same_ledge(grip, released_grip)):
            for each in (_with_room_for_hands(kcc, grip), grip):
                goal = hang_position(kcc, each)
                if kcc.space.fits(goal, OVERLAP) and kcc.can_slide_to(goal):
                    return each
    return None


def regrip(kcc: Kcc, grip: Grip, was: Transform, now: Transform) -> Grip | None:
    """Find a grip again after an edit moved its body from `was` to `now`. The capsule must be able to get to it."""
    point, out = was.carry(grip.point, now), unit(horizontal(was.carry_direction(grip.out, now)))
    candidates = []
    for ledge in kcc.nearby.around(point, 2 * LINK + kcc.settings.radius, 2 * LINK, GRABS):
        candidates.append(Grip(ledge, ledge.nearest(point)))
        if grip.joint and (joint := _joint(kcc, ledge, True)):
            candidates.append(Grip(ledge, joint.leave, joint, grip.share))
    near = [each for each in candidates if math.dist(each.point, point) <= LINK and dot(each.out, out) > SAME_WAY]
    for each in sorted(near, key=lambda each: round(math.dist(each.point, point) - dot(each.out, out), 9)):
        goal = hang_position(kcc, each)
        if math.dist(goal, kcc.position) < kcc.settings.radius and kcc.can_slide_to(goal):
            return each
    return None


def shimmy_target(kcc: Kcc, grip: Grip, forward: bool, distance: float) -> Grip | None:
    """The grip this far along the chain, or as far as the hands and the capsule fit. None if that is no way."""
    start = grip
    for _ in range(8):
        grip, distance = _advance(kcc, grip, forward, distance)
        if distance <= 0:
            break
    goal = hang_position(kcc, grip)
    if math.dist(goal, kcc.position) < ROUNDING and dot(grip.out, start.out) > NOT_TURNED:
        return None
    return grip if kcc.can_slide_to(goal, ON_PATH) else None


def _advance(kcc: Kcc, grip: Grip, forward: bool, distance: float) -> tuple[Grip, float]:
    """Move within one ledge or joint. Returns the new grip and the distance still to go."""
    sign = 1.0 if forward else -1.0
    if joint := grip.joint:
        gap = math.dist(joint.first.edge.at(joint.leave), joint.second.edge.at(joint.enter))
        length = max(abs(joint.turn) * (kcc.settings.radius + HANG_GAP), gap)
        left = length * (1 - grip.share if forward else grip.share)
        if distance < left:
            return replace(grip, share=grip.share + sign * distance / length), 0.0
        return Grip(joint.second, joint.enter) if forward else Grip(joint.first, joint.leave), distance - left
    ledge = grip.ledge
    to_end = ledge.end - grip.at if forward else grip.at - ledge.start
    if to_end > distance + HAND + 4 * kcc.settings.radius:
        return Grip(ledge, grip.at + sign * distance), 0.0
    joint = _joint(kcc, ledge, forward)
    left = max(0.0, sign * ((joint.leave if forward else joint.enter) - grip.at)) if joint else to_end
    room = (
        math.inf
        if joint and joint.turn < -CORNER_TURN
        else max(0.0, to_end + _hold_beyond(kcc, ledge, forward) - HAND)
    )
    if not joint or min(distance, room) <= left:
        return Grip(ledge, grip.at + sign * min(distance, left, room)), 0.0
    return Grip(joint.first, joint.leave, joint, 0.0 if forward else 1.0), min(distance, room) - left


def _hold_beyond(kcc: Kcc, ledge: Ledge, forward: bool) -> float:
    """How much of the chain past the end of a ledge a hand can hold, counted no further than it matters."""
    held = 0.0
    while held < 2 * HAND:
        near = kcc.nearby.around(ledge.b if forward else ledge.a, LINK, LINK)
        following = neighbour(ledge, [each for each in near if each.has_handhold], forward)
        if following is None:
            return held
        ledge, held = following, held + following.length
    return math.inf


def _with_room_for_hands(kcc: Kcc, grip: Grip) -> Grip:
    """The grip moved in from the end of its chain, so that neither hand holds air."""
    least, most = hand_range(kcc, grip.ledge)
    return Grip(grip.ledge, clamp(grip.at, least, most)) if least <= most else grip


def hand_range(kcc: Kcc, ledge: Ledge) -> tuple[float, float]:
    """The first and the last place on a ledge at which both hands have something to hold."""
    least = max(ledge.start, ledge.start + HAND - _hold_beyond(kcc, ledge, False))
    return least, min(ledge.end, ledge.end - HAND + _hold_beyond(kcc, ledge, True))


def _corner_size(kcc: Kcc) -> float:
    """How far from the ends of two ledges the capsule may pass from one to the other."""
    return 3 * kcc.settings.radius + HAND_OVER


def _joint(kcc: Kcc, ledge: Ledge, forward: bool) -> Joint | None:
    """The joint to the next grab ledge in this direction."""
    reach = _corner_size(kcc)
    near = kcc.nearby.around(ledge.b if forward else ledge.a, reach, reach, GRABS)
    pairs = [(ledge, other) if forward else (other, ledge) for other in near if other != ledge]
    inner = [joint for first, second in pairs if (joint := _inner_corner(kcc, first, second))]
    if inner:
        return min(inner, key=lambda joint: joint.leave if forward else -joint.enter)
    other = neighbour(ledge, near, forward)
    if other is None:
        return None
    first, second = (ledge, other) if forward else (other, ledge)
    turn = turn_between(heading(first.edge.out), heading(second.edge.out))
    # The end of a sheet is a half turn, and that goes round the outside.
    return Joint(first, first.end, second, second.start, math.pi if turn < -HALF_TURN else turn)


def _inner_corner(kcc: Kcc, first: Ledge, second: Ledge) -> Joint | None:
    """The joint where the lines along which the capsule hangs from two ledges cross, if they do."""
    turn = turn_between(heading(first.edge.out), heading(second.edge.out))
    if not -SLOT_TURN < turn < -STRAIGHT_TURN or dot(sub(second.b, first.a), first.edge.out) <= 0:
        return None
    start, other = (hanging_foot(each.edge.a, each.edge.out, kcc.settings) for each in (first, second))
    crossing = dot(sub(other, start), second.edge.out) / dot(first.edge.along, second.edge.out)
    leave = Grip(first, clamp(crossing, first.start, first.end))
    enter = Grip(second, second.nearest(hang_position(kcc, leave)))
    slack = _corner_size(kcc)
    if first.end - leave.at > slack or enter.at - second.start > slack:
        return None
    if math.dist(hang_position(kcc, leave), hang_position(kcc, enter)) > HAND_OVER:
        return None
    return Joint(first, leave.at, second, enter.at, turn)


def _same_ledge(grip: Grip, other: Grip) -> bool:
    """Whether two grips are on one ledge as a player sees it, whatever bodies that is made of."""
    edge, offset = other.ledge.edge, sub(grip.point, other.point)
    return (
        grip.ledge.edge.key == edge.key or norm(cross(offset, edge.along)) <= LINK and dot(grip.out, edge.out) > 0
    )


def direction_along(grip: Grip) -> Vec:
    """The horizontal direction in which the chain runs at a grip."""
    out = grip.out
    return out[2], 0.0, -out[0]
