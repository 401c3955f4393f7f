"""Reads, from a leap that met an aid, where that aid takes the player."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from sandbox.analysis.explore.crossings import NodeKind, SearchNode
from sandbox.analysis.explore.seam import Fate, Flight, Goal, Leap, Outcome, Until
from sandbox.geometry.arrays import Floats

_LEAST_RIDE = 1.0  # metres that a ladder or a lift must take the player
_LEAST_LIFT_SHARE = 0.6  # of the speed with which a spring is known to throw, below which it has not gone off
_CLEARLY_HIGHER = 0.5  # metres
_SAMPLES_PER_SECOND = 10


@dataclass(frozen=True)
class Throw:
    """What an aid did to the player, and the leap that got there."""

    leap: Leap
    points: Floats  # (N, 3) of its arc, from the top on
    seconds: Floats  # (N,) from the touch to each of those
    boosted_jump: Flight | None = None  # that made this arc, if the aid speeds the player up

    def followed_by(self, aid: int, *onward: Flight) -> Leap:
        """Return the leap that gets to the aid, and goes on from there with some flights."""
        *earlier, last = self.leap.flights
        if last.until is Until.LANDING:
            last = replace(last, until=Until.AID, aid=aid)
        return replace(self.leap, flights=(*earlier, last, *onward))

    def is_better_than(self, other: "Throw") -> bool:
        """Return whether it goes clearly higher, with no more flights on the way."""
        is_higher = self.points[0, 1] > other.points[0, 1] + _CLEARLY_HIGHER
        return bool(is_higher) and len(self.leap.flights) <= len(other.leap.flights)


def throws_in(leap: Leap, outcome: Outcome, aids: Mapping[SearchNode, Goal], rate: int) -> dict[SearchNode, Throw]:
    """Return what each aid that a leap's last flight met did to the player."""
    if leap.flights[-1].until is not Until.LANDING:
        return _ride_in(leap, outcome)
    # A run-up may meet an aid too, but only the first flight has one.
    first_tick = outcome.last_flight_tick if len(leap.flights) > 1 else 0
    throws = {}
    for touch in outcome.touches:
        node = SearchNode(NodeKind.AID, touch.thing)
        arc = outcome.trail[touch.tick : max(outcome.landing_tick, touch.tick + 1)]
        if node not in aids or node in throws or touch.tick < first_tick or not len(arc):
            continue
        if aids[node].is_lift or not _has_gone_off(aids[node], arc, rate):
            continue
        throws[node] = Throw(leap, *descent_of(arc, rate))
        if not aids[node].is_doubtful:  # Whatever follows is this aid's doing as well.
            break
    return throws


def descent_of(arc: Floats, rate: int) -> tuple[Floats, Floats]:
    """Return some points (M, 3) of an arc (N, 3) from its top on, and the seconds (M,) to each."""
    ticks = np.arange(int(arc[:, 1].argmax()), len(arc), max(rate // _SAMPLES_PER_SECOND, 1))
    return arc[ticks], ticks / rate


def _has_gone_off(aid: Goal, arc: Floats, rate: int) -> bool:
    """Return whether an arc (N, 3) rises as fast as this aid is known to throw."""
    fastest = np.diff(arc[:, 1]).max(initial=0.0) * rate
    return bool(fastest >= _LEAST_LIFT_SHARE * aid.lift_speed)


def _ride_in(leap: Leap, outcome: Outcome) -> dict[SearchNode, Throw]:
    """Return where the ladder or the lift that a leap ends on took the player, if it took it anywhere."""
    *_, approach, ride = leap.flights
    path = outcome.last_flight_path
    has_met_it = any(
        touch.thing == approach.aid and touch.tick <= outcome.last_flight_tick for touch in outcome.touches
    )
    has_died = outcome.fate is not Fate.NONE and outcome.landing_tick >= len(outcome.trail)
    if approach.aid is None or not has_met_it or has_died or outcome.fate is Fate.STUCK or not len(path):
        return {}
    if ride.until is Until.TOP:
        kind = NodeKind.LADDER
        distance = path[-1, 1] - path[0, 1]
    else:
        kind = NodeKind.AID
        distance = np.linalg.norm(path[-1] - path[0])
    if distance < _LEAST_RIDE:
        return {}
    return {SearchNode(kind, approach.aid): Throw(leap, path[-1:], np.zeros(1))}
