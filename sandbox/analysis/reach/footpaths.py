"""The ground that the survey says can be walked to from the moments kept so far, and the ways there.

Nothing is walked until a try needs it. Where a walk then fails, the survey is corrected.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from sandbox.analysis.reach.ground import Ground
from sandbox.geometry.vec import Vec, horizontal_distance, lerp
from sandbox.settings import Settings

_BLOCKED = 2  # failed walks after which a place is taken to be no way through
_SHORT_ROUTES = 0.6  # the metres of new walking that are spent to make a route one metre shorter
_GREED = 1.4  # how much the search for a path favours heading straight for its end
_UNSETTLED = 2.0  # metres that are added for a moment at which the character is still running
_LONGEST_STRIDE = 40  # places that one straight stretch may skip


class Footpaths:
    def __init__(self, ground: Ground, settings: Settings, safe: Sequence[bool]) -> None:
        self._ground, self._settings, self._safe = ground, settings, safe
        self._region: list[int] = ground.region.tolist()
        self.assumed = [False] * len(ground.places)
        self.changed: list[int] = []  # places for which that has changed; the caller empties it
        self._moments: dict[int, tuple[float, int]] = {}  # by place: the toll for starting there, and the moment
        self._starts: dict[int, list[int]] = defaultdict(list)  # those places, by region
        self._strikes: Counter[int] = Counter()

    def stand(self, foot: Vec, moment: int, ticks: int, settled: bool) -> int | None:
        """Take note of a moment on still ground. Returns its place, if the survey has one there."""
        ground, settings = self._ground, self._settings
        level = max(settings.radius, min(ground.cell, 1.0))
        near = (
            p
            for p in ground.near(foot, ground.cell + settings.radius / 2)
            if abs(ground.places[p].foot[1] - foot[1]) < level
        )
        place = next(near, None)
        if place is None or not self._safe[place]:
            return None
        toll = _SHORT_ROUTES * ticks * settings.dt * settings.run_speed + _UNSETTLED * (not settled)
        if place not in self._moments:
            self._starts[self._region[place]].append(place)
        self._moments[place] = min(self._moments.get(place, (math.inf, 0)), (toll, moment))
        if not self.assumed[place]:
            self.assumed[place], found = True, [place]
            for each in found:
                for other in self._neighbours(each):
                    if not self.assumed[other]:
                        self.assumed[other] = True
                        found.append(other)
            self.changed += found
        return place

    def path_to(self, goal: int) -> tuple[int, list[int]] | None:
        """A moment, and the places from there to this one. If there is none, that ground is no longer assumed."""
        ground, starts = self._ground, self._starts[self._region[goal]]
        if not self.assumed[goal]:
            return None
        tolls = np.array([self._moments[place][0] for place in starts])
        guesses = (np.linalg.norm(ground.feet[starts] - ground.feet[goal], axis=1) + tolls).round(6)
        aim, enough = ground.places[starts[int(guesses.argmin())]].foot, float(guesses.min())
        came, heap = dict[int, int](), [(0.0, 0.0, goal, goal)]
        best: tuple[float, int] | None = None
        while heap:
            guess, cost, place, after = heapq.heappop(heap)
            if best and (guess + tolls.min() > best[0] or len(came) > 400):
                break
            if place in came:
                continue
            came[place], foot = after, ground.places[place].foot
            if place in self._moments:
                best = min(best or (math.inf, 0), (cost + self._moments[place][0], place))
                if best[0] <= enough + 0.5 * cost + ground.cell:
                    break
            for other in self._neighbours(place):
                if other not in came:
                    there = ground.places[other]
                    further = cost + math.dist(foot, there.foot) * self._wariness(other)
                    heapq.heappush(heap, (further + _GREED * math.dist(there.foot, aim), further, other, place))
        if best is None:
            for place in came:
                self.assumed[place] = False
            self.changed += came
            return None
        path = [best[1]]
        while path[-1] != goal:
            path.append(came[path[-1]])
        return self._moments[best[1]][1], path

    def waypoints(self, path: Sequence[int]) -> tuple[Vec, ...]:
        """The feet along a path, without those that a straight line over open floor can skip."""
        places, kept, at = self._ground.places, [path[0]], 0
        while at < len(path) - 1:
            stride = min(_LONGEST_STRIDE, len(path) - 1 - at)
            while stride > 1 and not self._is_open(places[path[at]].foot, places[path[at + stride]].foot):
                stride //= 2
            at += stride
            kept.append(path[at])
        return tuple(places[place].foot for place in kept[len(kept) > 1 and self._is_plain(kept[0]) :])

    def has_failed(self, path: Sequence[int]) -> bool:
        return any(place in self._strikes for place in path)

    def fail(self, path: Sequence[int], stood: Vec) -> None:
        """A walk along this path got no further than here."""
        nearest = min(
            range(len(path)), key=lambda at: round(math.dist(self._ground.places[path[at]].foot, stood), 6)
        )
        blamed = path[min(nearest + 1, len(path) - 1)]
        self._strikes[blamed] += 1
        if self._strikes[blamed] >= _BLOCKED and self.assumed[blamed]:
            self.assumed[blamed] = False
            self.changed.append(blamed)

    def _neighbours(self, place: int) -> list[int]:
        walks, strikes, region = self._ground.walks, self._strikes, self._region
        return [
            other
            for other in walks[place]
            if region[other] == region[place]
            and self._safe[other]
            and strikes.get(other, 0) < _BLOCKED
            and place in walks[other]
        ]

    def _is_plain(self, place: int) -> bool:
        each = self._ground.places[place]
        return bool(each.plain) and not each.lips and self._safe[place] and place not in self._strikes

    def _wariness(self, place: int) -> float:
        return 1.0 if self._is_plain(place) else 1.5 + 5 * self._strikes.get(place, 0)

    def _is_open(self, a: Vec, b: Vec) -> bool:
        ground = self._ground
        count = math.ceil(2 * horizontal_distance(a, b) / ground.cell)
        points = (lerp(a, b, n / count) for n in range(1, count))
        return all((place := ground.under(point, 0.2)) is not None and self._is_plain(place) for point in points)
