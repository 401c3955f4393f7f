"""The straight walks to a landing that have worked, which spare the many leaps of a sweep from each playing one."""

import math
from collections import defaultdict
from typing import NamedTuple

from sandbox.analysis.reach.survey.walks import walks_to
from sandbox.geometry.vec import Vec, nearest_on_segment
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

    A place that is very near a known walk is taken to be on it. That is an estimate, which a route checks.
    """

    def __init__(self) -> None:
        self._legs: dict[Vec, list[_Leg]] = defaultdict(list)  # that were played, by the goal to which they lead

    def leads_to(self, kcc: Kcc, start: Vec, goal: Vec) -> bool:
        """Return whether a straight walk gets to a goal. Only the part of it that is not known is played."""
        known_legs = self._legs[goal]
        if any(leg.passes(start) for leg in known_legs):
            return True
        whole_walk = _Leg(start, goal)
        on_the_way = [leg.start for leg in known_legs if whole_walk.passes(leg.start)]
        first_known = min(on_the_way, key=lambda known: math.dist(start, known), default=goal)
        if not walks_to(kcc, start, first_known):
            return False
        known_legs.append(_Leg(start, first_known))
        return True
