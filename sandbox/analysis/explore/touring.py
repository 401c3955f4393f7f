"""Plays the explorer's leaps in one life, from goal to goal, by input alone."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from sandbox.analysis.explore.explorer import Explorer, Link
from sandbox.analysis.explore.seam import Anchor, Fate, Life, Outcome
from sandbox.analysis.explore.terrain import NO_PLACE, Terrain

_MOST_LEAP_FAILURES = 2  # before the explorer is asked for another way
_MOST_WALK_FAILURES = 3
_LONGEST_PAUSE = 3.0  # seconds before a leap that has failed, which lets an enemy pass
_ONE_WAY_COST = 30.0  # seconds, for a leap after which the life cannot go on


@dataclass(frozen=True)
class TourStep:
    """What came of one walk and leap."""

    touched: frozenset[int]
    can_go_on: bool


class Tour:
    """Chooses and plays the next leap toward the nearest goal. It remembers what failed in earlier lives."""

    def __init__(self, explorer: Explorer, finishes: Collection[int], hurried: Collection[int], seed: int) -> None:
        self._explorer = explorer
        self._finishes = frozenset(finishes)
        self._hurried = frozenset(hurried)  # the carriers that give way, on which the player must not stop
        self._rng = np.random.default_rng(seed)
        self._leap_failures: Counter[Link] = Counter()
        self._walk_failures: Counter[Link] = Counter()

    def next_link(self, position: Anchor, wanted: set[int], touched: set[int]) -> Link | None:
        """Return the first leap of the quickest way to a wanted goal, or to a key that one needs."""
        stages = self._explorer.stages
        stage = max(number for number, candidate in enumerate(stages) if candidate.needs <= touched)
        keys: set[int] = set()
        for link in self._explorer.links:
            if link.stage > stage and link.goals & wanted:
                keys |= stages[link.stage].needs - touched
        for goals in ((wanted - self._finishes) | keys, wanted):
            if first := self._first_link(stage, position, goals - touched):
                return first
        return None

    def play(self, life: Life, link: Link, touched: set[int]) -> TourStep:
        """Walk to the start of a leap, and play it."""
        stages = self._explorer.stages
        terrain = next(stage.terrain for stage in reversed(stages) if stage.needs <= touched)
        is_hurried = life.position().carrier in self._hurried
        failures = self._leap_failures[link] + self._walk_failures[link]
        if failures and not is_hurried:
            life.pause(self._rng.uniform(0.0, _LONGEST_PAUSE))
        walk = self._walk(life, terrain, link.leap.start, is_hurried)
        things = _things_in(walk)
        if walk.fate is not Fate.NONE or not _is_at(terrain, walk.end, link.leap.start):
            terrain.note_snag(walk.end.point)
            self._fail(link, self._walk_failures, _MOST_WALK_FAILURES)
            return TourStep(things, walk.fate in (Fate.NONE, Fate.STUCK))
        if link.goals and link.goals <= things | touched and _stays(terrain, link):
            return TourStep(things, True)  # The walk has done all that the leap was for.
        outcome = life.leap(link.leap)
        things |= _things_in(outcome)
        has_arrived = link.end is None or terrain.region_of(outcome.end) == terrain.region_of(link.end)
        has_touched = link.goals <= things | touched
        if not has_touched or (link.end and (outcome.fate is not Fate.NONE or not has_arrived)):
            self._fail(link, self._leap_failures, _MOST_LEAP_FAILURES)
        return TourStep(things, outcome.fate in (Fate.NONE, Fate.STUCK))

    def blame(self, thing: int) -> None:
        """Count a failure of the leaps to a goal that was touched, and that the game did nothing about."""
        for link in [link for link in self._explorer.links if thing in link.goals]:
            self._leap_failures[link] += 1
            if self._leap_failures[link] >= _MOST_LEAP_FAILURES:
                self._explorer.links.append(replace(link, goals=link.goals - {thing}))
                self._explorer.reject(link)

    def _fail(self, link: Link, failures: Counter[Link], most: int) -> None:
        failures[link] += 1
        if failures[link] >= most:
            self._explorer.reject(link)

    def _walk(self, life: Life, terrain: Terrain, end: Anchor, is_hurried: bool) -> Outcome:
        places = terrain.path(terrain.place_of(life.position()), terrain.place_of(end))
        path = [*map(terrain.anchor, places[1:-1]), end]
        return life.walk(path, settles=not is_hurried)

    def _first_link(self, stage: int, position: Anchor, goals: set[int]) -> Link | None:
        """Search the leaps for the quickest way to any of some goals, and return its first."""
        terrain = self._explorer.stages[stage].terrain
        links_by_region = defaultdict(list)
        for link in self._explorer.links:
            if link.stage <= stage and not (link.goals & self._finishes) - goals:
                links_by_region[terrain.region_of(link.leap.start)].append(link)
        links_by_region.pop(NO_PLACE, None)
        queue: list[tuple[float, int, Link, Link]] = []
        count = 0

        def go_on(seconds: float, start: Anchor, first: Link | None) -> None:
            nonlocal count
            for link in links_by_region.pop(terrain.region_of(start), ()):
                cost = seconds + math.dist(start.point, link.leap.start.point) / 5 + link.seconds
                cost += 5 * self._leap_failures[link] + (0.0 if link.end else _ONE_WAY_COST)
                count += 1
                heapq.heappush(queue, (cost, count, link, first or link))

        go_on(0.0, position, None)
        while queue:
            seconds, _, link, first = heapq.heappop(queue)
            if link.goals & goals:
                return first
            if link.end:
                go_on(seconds, link.end, first)
        return None


def _things_in(outcome: Outcome) -> frozenset[int]:
    return frozenset(touch.thing for touch in outcome.touches)


def _is_at(terrain: Terrain, foot: Anchor, start: Anchor) -> bool:
    return terrain.region_of(foot) == terrain.region_of(start)


def _stays(terrain: Terrain, link: Link) -> bool:
    """Return whether a leap ends in the region where it began."""
    return link.end is not None and _is_at(terrain, link.end, link.leap.start)
