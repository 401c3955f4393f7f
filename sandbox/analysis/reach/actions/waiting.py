"""How long to wait: for a door to open, and for the movers to stand as a leap's cue has them."""

import math
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap
from sandbox.analysis.reach.survey.platforms import cycle_of
from sandbox.geometry.vec import Bounds, Vec
from sandbox.physics.body import Body
from sandbox.physics.mover_poses import MoverPoses, MoverState
from sandbox.physics.world import World
from sandbox.sim.character import Character

_LOOK_AHEAD = (0.0, 0.3, 1.0, 2.0)  # seconds at which the movers are compared with a cue
_WORTH_A_LOOK = 2.0  # metres of difference from a cue that the ticks between two looks may make up
_IMPATIENCE = 0.01  # metres of difference from a cue that a second of waiting is worth
_CYCLES_WATCHED = 1.5  # cycles of a lone mover that are searched, so that each of its poses comes up
_EXTRA_WATCH = 1.0  # seconds that are added to those cycles
_LONGEST_WATCH = 5 * config.LONGEST_WAIT  # seconds, which bounds the search for a very slow mover


class _Anchor(NamedTuple):
    """A point of a mover, as it was built, at which a leap starts or lands."""

    body: Body
    point: Vec


class _Wait(NamedTuple):
    """A time to wait. The lesser of two is the better."""

    cost: float
    seconds: float


def door_opening_time(world: World, box: Bounds) -> float:
    """Return the seconds that the slowest door in a box takes to open for a player who is near."""
    motions = (world.bodies[number].motion for number in world.triggered.touching(box))
    times = (motion.delay + motion.legs[0] for motion in motions if motion and motion.start == "near")
    return min(max(times, default=0.0), config.MOVER_STALL)


def seconds_until_cue(me: Character, leap: Leap) -> float:
    """Return how long to stand here until the movers that a leap uses are most nearly as its cue has them."""
    kcc = me.kcc
    anchors = [
        _Anchor(kcc.world.bodies[spot.mover], spot.point)
        for spot in (leap.start, leap.landing)
        if spot and spot.mover is not None
    ]
    if not (leap.cue and anchors):
        return 0.0
    dt = kcc.settings.dt
    last_tick = round(_longest_wait(anchors) / dt)
    stride = max(1, round(config.WAIT_STEP / dt))
    poses = MoverPoses(kcc.world, kcc.poses.state)
    wanted = _track(anchors, leap.cue, 0.0)
    best = _Wait(cost=math.inf, seconds=0.0)
    for tick in range(0, last_tick, stride):
        if tick * dt * _IMPATIENCE > best.cost:
            break
        if _mismatch(anchors, poses.state, 0.0, wanted) < best.cost + _WORTH_A_LOOK:
            first_offset = -stride // 2 if tick else 0
            for offset in range(first_offset, stride):
                seconds = (tick + offset) * dt
                cost = _mismatch(anchors, poses.state, offset * dt, wanted) + seconds * _IMPATIENCE
                best = min(best, _Wait(cost, seconds))
        poses.advance(stride * dt, me.position, kcc.space.size, me.carrier)
    return best.seconds


def _longest_wait(anchors: list[_Anchor]) -> float:
    """Return the seconds within which to look. Only movers that share one motion have a known cycle."""
    motions = {anchor.body.motion for anchor in anchors}
    if len(motions) > 1:
        return config.LONGEST_WAIT
    return min(_CYCLES_WATCHED * cycle_of(anchors[0].body) + _EXTRA_WATCH, _LONGEST_WATCH)


def _track(anchors: list[_Anchor], movers: MoverState, later: float) -> list[Vec]:
    """Return where all the anchors are at each moment of the look ahead, which begins some seconds later."""
    return [
        body.transform.carry(point, movers.transform_of(body, later + ahead))
        for ahead in _LOOK_AHEAD
        for body, point in anchors
    ]


def _mismatch(anchors: list[_Anchor], movers: MoverState, later: float, wanted: list[Vec]) -> float:
    """Return the metres by which the anchors stray from a wanted track. Later moments count for less."""
    distances = map(math.dist, _track(anchors, movers, later), wanted)
    return sum(distance / (1 + index // len(anchors)) for index, distance in enumerate(distances))
