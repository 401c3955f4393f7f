"""The straight walks to a landing that have been played, which spare each leap of a sweep from playing one."""

import math
from collections import defaultdict
from typing import NamedTuple

from sandbox.analysis.reach.survey.walks import walks_to
from sandbox.geometry.vec import Vec, horizontal, nearest_on_segment
from sandbox.kcc.controller import Kcc

_ON_THE_WAY = 0.1  # metres from a walk within which a place is on it


class _Leg(NamedTuple):
    """A straight walk."""

    start: Vec
    end: Vec

    def passes(self, point: Vec) -> bool:
        return math.dist(point, nearest_on_segment(point, self.start, self.end)) < _ON_THE_WAY


class KnownWalks:
    """Walks on ground that neither moves nor changes. The leaps of a sweep mostly come down along one line.

    A place that is very near a known walk is taken to be on it. That is an estimate. A route checks a walk
    that was taken to work, and one that was wrongly taken to fail only makes a window narrower than it is.
    """

    def __init__(self) -> None:
        # The legs that were played, by the goal that they made for. One that failed ends where it got to.
        self._good_legs: dict[Vec, list[_Leg]] = defaultdict(list)
        self._failed_legs: dict[Vec, list[_Leg]] = defaultdict(list)

    def leads_to(self, kcc: Kcc, start: Vec, goal: Vec) -> bool:
        """Return whether a straight walk gets to a goal. Only the part of it that is not known is played."""
        good_legs = self._good_legs[goal]
        failed_legs = self._failed_legs[goal]
        if any(leg.passes(start) for leg in good_legs):
            return True
        if any(leg.passes(start) for leg in failed_legs):
            return False
        whole_walk = _Leg(start, goal)
        on_the_way = [leg.start for leg in good_legs if whole_walk.passes(leg.start)]
        first_known = min(on_the_way, key=lambda known: math.dist(start, known), default=goal)
        if walks_to(kcc, start, first_known):
            good_legs.append(_Leg(start, first_known))
            return True
        # A walk that never got going, or that was turned aside, says nothing of other starts.
        end = kcc.position
        went_straight = _Leg(horizontal(start), horizontal(goal)).passes(horizontal(end))
        if went_straight and math.dist(start, end) > _ON_THE_WAY:
            failed_legs.append(_Leg(start, end))
        return False
