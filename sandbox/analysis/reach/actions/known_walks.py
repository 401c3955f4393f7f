"""The straight walks to a landing that have worked, which spare the many leaps of a sweep from each playing one."""

import math
from collections import defaultdict

from sandbox.analysis.reach.survey.walks import walks_to
from sandbox.geometry.vec import Vec, nearest_on_segment
from sandbox.kcc.controller import Kcc

_ON_THE_WAY = 0.1  # metres from a walk within which a place is on it


class KnownWalks:
    """Walks on ground that neither moves nor changes. The leaps of a sweep mostly come down along one line."""

    def __init__(self) -> None:
        self._starts: dict[Vec, list[Vec]] = defaultdict(list)  # of the walks that have worked, by their goal

    def walks_to(self, kcc: Kcc, start: Vec, goal: Vec) -> bool:
        """Return whether a straight walk gets to a goal. Only the part of it that is not known is played."""
        known_starts = self._starts[goal]
        if any(_is_on_the_way(start, known, goal) for known in known_starts):
            return True
        on_the_way = [known for known in known_starts if _is_on_the_way(known, start, goal)]
        first_known = min(on_the_way, key=lambda known: math.dist(start, known), default=goal)
        if not walks_to(kcc, start, first_known):
            return False
        known_starts.append(start)
        return True


def _is_on_the_way(point: Vec, start: Vec, goal: Vec) -> bool:
    return math.dist(point, nearest_on_segment(point, start, goal)) < _ON_THE_WAY
