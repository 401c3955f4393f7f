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
_AIMED = math.cos(math.radians(60)) - ROUNDING  # the least cosine between the aim and the way into a ledge
_MAX_SHIMMY_LEGS = 8  # ledges and joints that one shimmy may pass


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
        """The place that the hands hold."""
        start = self.ledge.edge.at(self.at)
        return lerp(start, self.joint.second.edge.at(self.joint.enter), self.share) if self.joint else start

    @property
    def out(self) -> Vec:
        """The horizontal direction away from the wall."""
        if self.joint is None:
            return self.ledge.edge.out
        return from_heading(heading(self.ledge.edge.out) + self.joint.turn * self.share)


def hang_position(kcc: Kcc, grip: Grip) -> Vec:
    """Return where the capsule hangs. It swings round an outer corner, and turns on the spot in an inner one."""
    joint = grip.joint
    if joint is None or joint.turn >= 0:
        point = grip.point
        out = grip.out
        return hanging_foot(point, out, kcc.settings, find_standoff(kcc.space, kcc.settings, point, out))
    start = hang_position(kcc, Grip(joint.first, joint.leave))
    end = hang_position(kcc, Grip(joint.second, joint.enter))
    return lerp(start, end, grip.share)


def ledges_ahead(kcc: Kcc, low: float, high: float, aim: Vec) -> Iterator[Grip]:
    """Return the nearest grip on each ledge between two heights that is in reach and aimed at.

    The nearest comes first, and of equally near ones the highest.
    """
    foot = kcc.position
    reach = kcc.settings.radius + ARM
    least_aim = _AIMED * norm(aim)
    middle = (foot[0], (low + high) / 2, foot[2])
    grips = []
    for ledge in kcc.nearby.around(middle, reach + kcc.settings.hang_reach, (high - low) / 2):
        if -dot(aim, ledge.edge.out) < least_aim:
            continue
        grip = Grip(ledge, ledge.nearest(foot))
        point = grip.point
        if not low <= point[1] <= high or dot(sub(foot, point), ledge.edge.out) <= 0:
            continue
        distance = horizontal_distance(point, foot)
        if distance <= reach or distance <= reach + _extra_reach(kcc, grip):
            grips.append(grip)
    grips.sort(key=lambda grip: (round(horizontal_distance(grip.point, foot), 9), -grip.point[1]))
    return iter(grips)


def _extra_reach(kcc: Kcc, grip: Grip) -> float:
    """Return how far a bevel, a lean or trim keeps the capsule from a ledge. Its reach grows to match."""
    least, most = standoffs(kcc.settings)
    if grip.ledge.kind == "grab":
        standoff = find_standoff(kcc.space, kcc.settings, grip.point, grip.out)
        if standoff:
            return standoff - least
    travelled = kcc.space.cast(kcc.position, scale(grip.out, -1.0), ARM)
    if travelled is None:
        return 0.0
    distance_out = dot(sub(kcc.position, grip.point), grip.out)
    return min(most, distance_out - travelled) - least


def find_grab(kcc: Kcc, before: Vec, aim: Vec, released_grip: Grip | None) -> Grip | None:
    """Return the grip that the hands found in sweeping down from where the foot was `before`."""
    x, y, z = kcc.position
    if before[1] < y:
        return None
    settings = kcc.settings
    hands = settings.hand_height
    reach = settings.radius + ARM + settings.hang_reach
    # A ledge that rose in this tick swept up past the hands as well.
    movers = kcc.world.movers.touching((x - reach, y + hands, z - reach, x + reach, before[1] + hands, z + reach))
    rises = {mover: max(0.0, kcc.poses.rise(mover)) for mover in movers}
    top = before[1] + max(rises.values()) if rises else before[1]
    if top <= y:
        return None
    for grip in ledges_ahead(kcc, y + hands, top + hands, aim):
        if rises and grip.point[1] > before[1] + hands + rises.get(grip.ledge.body, 0.0):
            continue
        if grip.ledge.kind != "grab" or (released_grip and _same_ledge(grip, released_grip)):
            continue
        for candidate in (_with_room_for_hands(kcc, grip), grip):
            goal = hang_position(kcc, candidate)
            if kcc.space.fits(goal, OVERLAP) and kcc.can_slide_to(goal):
                return candidate
    return None


def regrip(kcc: Kcc, grip: Grip, was: Transform, now: Transform) -> Grip | None:
    """Find a grip again after an edit moved its body from `was` to `now`. The capsule must be able to get to it."""
    point = was.carry(grip.point, now)
    out = unit(horizontal(was.carry_direction(grip.out, now)))
    candidates = []
    for ledge in kcc.nearby.around(point, 2 * LINK + kcc.settings.radius, 2 * LINK, GRABS):
        candidates.append(Grip(ledge, ledge.nearest(point)))
        joint = _joint(kcc, ledge, forward=True) if grip.joint else None
        if joint:
            candidates.append(Grip(ledge, joint.leave, joint, grip.share))

    def mismatch(candidate: Grip) -> float:
        return round(math.dist(candidate.point, point) - dot(candidate.out, out), 9)

    for candidate in sorted(candidates, key=mismatch):
        if math.dist(candidate.point, point) <= LINK and dot(candidate.out, out) > SAME_WAY:
            goal = hang_position(kcc, candidate)
            if math.dist(goal, kcc.position) < kcc.settings.radius and kcc.can_slide_to(goal):
                return candidate
    return None


def shimmy_target(kcc: Kcc, grip: Grip, forward: bool, distance: float) -> Grip | None:
    """Return the grip this far along the chain, or as far as the hands fit, or None if it is blocked."""
    start = grip
    for _ in range(_MAX_SHIMMY_LEGS):
        if grip.joint:
            grip, distance = _advance_in_joint(kcc, grip, grip.joint, forward, distance)
        else:
            grip, distance = _advance_on_ledge(kcc, grip, forward, distance)
        if distance <= 0:
            break
    goal = hang_position(kcc, grip)
    if math.dist(goal, kcc.position) < ROUNDING and dot(grip.out, start.out) > NOT_TURNED:
        return None
    return grip if kcc.can_slide_to(goal, ON_PATH) else None


def _advance_in_joint(kcc: Kcc, grip: Grip, joint: Joint, forward: bool, distance: float) -> tuple[Grip, float]:
    """Move within one joint, and return the new grip and the distance still to go."""
    gap = math.dist(joint.first.edge.at(joint.leave), joint.second.edge.at(joint.enter))
    length = max(abs(joint.turn) * (kcc.settings.radius + HANG_GAP), gap)
    to_exit = length * (1 - grip.share if forward else grip.share)
    if distance < to_exit:
        sign = 1.0 if forward else -1.0
        return replace(grip, share=grip.share + sign * distance / length), 0.0
    exit_grip = Grip(joint.second, joint.enter) if forward else Grip(joint.first, joint.leave)
    return exit_grip, distance - to_exit


def _advance_on_ledge(kcc: Kcc, grip: Grip, forward: bool, distance: float) -> tuple[Grip, float]:
    """Move along one ledge, up to its joint, and return the new grip and the distance still to go."""
    sign = 1.0 if forward else -1.0
    ledge = grip.ledge
    to_end = ledge.end - grip.at if forward else grip.at - ledge.start
    if to_end > distance + HAND + 4 * kcc.settings.radius:
        return Grip(ledge, grip.at + sign * distance), 0.0
    joint = _joint(kcc, ledge, forward)
    # The leading hand must have something to hold, which an inner corner always gives it.
    if not (joint and joint.turn < -CORNER_TURN):
        room = max(0.0, to_end + _hold_beyond(kcc, ledge, forward) - HAND)
        distance = min(distance, room)
    if joint is None:
        return Grip(ledge, grip.at + sign * min(distance, to_end)), 0.0
    joint_place = joint.leave if forward else joint.enter
    to_joint = max(0.0, sign * (joint_place - grip.at))
    if distance <= to_joint:
        return Grip(ledge, grip.at + sign * distance), 0.0
    return Grip(joint.first, joint.leave, joint, 0.0 if forward else 1.0), distance - to_joint


def _hold_beyond(kcc: Kcc, ledge: Ledge, forward: bool) -> float:
    """Return how much of the chain past the end of a ledge a hand can hold, or infinity if it is ample."""
    held = 0.0
    while held < 2 * HAND:
        near = kcc.nearby.around(ledge.b if forward else ledge.a, LINK, LINK)
        following = neighbour(ledge, [other for other in near if other.has_handhold], forward)
        if following is None:
            return held
        ledge = following
        held += following.length
    return math.inf


def _with_room_for_hands(kcc: Kcc, grip: Grip) -> Grip:
    """Return the grip moved in from the end of its chain, so that neither hand holds air."""
    least, most = hand_range(kcc, grip.ledge)
    return Grip(grip.ledge, clamp(grip.at, least, most)) if least <= most else grip


def hand_range(kcc: Kcc, ledge: Ledge) -> tuple[float, float]:
    """Return the first and the last place on a ledge at which both hands have something to hold."""
    first = max(ledge.start, ledge.start + HAND - _hold_beyond(kcc, ledge, forward=False))
    last = min(ledge.end, ledge.end - HAND + _hold_beyond(kcc, ledge, forward=True))
    return first, last


def _corner_size(kcc: Kcc) -> float:
    """Return how far from the ends of two ledges the capsule may pass from one to the other."""
    return 3 * kcc.settings.radius + HAND_OVER


def _joint(kcc: Kcc, ledge: Ledge, forward: bool) -> Joint | None:
    """Return the joint to the next grab ledge in this direction, if there is one."""
    reach = _corner_size(kcc)
    near = kcc.nearby.around(ledge.b if forward else ledge.a, reach, reach, GRABS)
    pairs = [(ledge, other) if forward else (other, ledge) for other in near if other != ledge]
    corners = [_inner_corner(kcc, first, second) for first, second in pairs]
    inner_corners = [joint for joint in corners if joint]
    if inner_corners:
        return min(inner_corners, key=lambda joint: joint.leave if forward else -joint.enter)
    other = neighbour(ledge, near, forward)
    if other is None:
        return None
    first, second = (ledge, other) if forward else (other, ledge)
    turn = turn_between(heading(first.edge.out), heading(second.edge.out))
    # The end of a sheet is a half turn, and that goes round the outside.
    return Joint(first, first.end, second, second.start, math.pi if turn < -HALF_TURN else turn)


def _inner_corner(kcc: Kcc, first: Ledge, second: Ledge) -> Joint | None:
    """Return the joint where the lines along which the capsule hangs from two ledges cross, if they do."""
    turn = turn_between(heading(first.edge.out), heading(second.edge.out))
    if not -SLOT_TURN < turn < -STRAIGHT_TURN or dot(sub(second.b, first.a), first.edge.out) <= 0:
        return None
    first_foot = hanging_foot(first.edge.a, first.edge.out, kcc.settings)
    second_foot = hanging_foot(second.edge.a, second.edge.out, kcc.settings)
    crossing = dot(sub(second_foot, first_foot), second.edge.out) / dot(first.edge.along, second.edge.out)
    leave = Grip(first, clamp(crossing, first.start, first.end))
    enter = Grip(second, second.nearest(hang_position(kcc, leave)))
    slack = _corner_size(kcc)
    if first.end - leave.at > slack or enter.at - second.start > slack:
        return None
    if math.dist(hang_position(kcc, leave), hang_position(kcc, enter)) > HAND_OVER:
        return None
    return Joint(first, leave.at, second, enter.at, turn)


def _same_ledge(grip: Grip, other: Grip) -> bool:
    """Return whether two grips are on one ledge as a player sees it, whatever bodies that is made of."""
    edge = other.ledge.edge
    if grip.ledge.edge.key == edge.key:
        return True
    distance_from_line = norm(cross(sub(grip.point, other.point), edge.along))
    return distance_from_line <= LINK and dot(grip.out, edge.out) > 0


def direction_along(grip: Grip) -> Vec:
    """Return the horizontal direction in which the chain runs at a grip."""
    out = grip.out
    return out[2], 0.0, -out[0]
