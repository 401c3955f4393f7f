"""Plays the explorer's leaps in one life, from goal to goal, by input alone."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from sandbox.analysis.explore.explorer import Explorer
from sandbox.analysis.explore.frontier import Link
from sandbox.analysis.explore.seam import Anchor, Fate, Life, Outcome
from sandbox.analysis.explore.terrain import NO_PLACE, Terrain

_MOST_LEAP_FAILURES = 2  # before the explorer is asked for another way
_MOST_WALK_FAILURES = 3
_LONGEST_PAUSE = 3.0  # seconds before a leap that has failed, which lets an enemy pass
_WALK_SPEED = 5.0  # m/s, for weighing a walk against a leap
_FAILURE_COST = 5.0  # seconds, for each time that a leap has failed
_ONE_WAY_COST = 30.0  # seconds, for a leap after which the life cannot go on
_FALL = 1.0  # metres below its path at which a walker has fallen off
_SLOWEST_PACE = 0.25
_MOST_STRANDINGS = 4  # lives that may end with a key out of reach, before it is given up


@dataclass(frozen=True)
class TourStep:
    """What came of one walk and leap."""

    touched: frozenset[int]
    can_go_on: bool


class Tour:
    """Chooses and plays the next leap toward the nearest goal. It remembers what failed in earlier lives."""

    def __init__(
        self, explorer: Explorer, finishes: Mapping[int, frozenset[int]], hurried: Collection[int], seed: int
    ) -> None:
        """Plan for some `finishes`, each with the goals that must be collected before it will act."""
        self._explorer = explorer
        self._finishes = finishes
        self._hurried = frozenset(hurried)  # the carriers that give way, on which the player must not stop
        self._rng = np.random.default_rng(seed)
        self._leap_failures: Counter[Link] = Counter()
        self._walk_failures: Counter[Link] = Counter()
        self._falls: Counter[tuple[Terrain, int]] = Counter()  # the walks that have left each region
        self._strandings: Counter[int] = Counter()  # the lives that could not get back to each key
        self._errands: set[Hashable] = set()  # the stage, region, goals and rejections of each that was sent

    def next_link(self, position: Anchor, wanted: set[int], touched: set[int]) -> Link | None:
        """Return the first leap of the quickest way to a wanted goal, or to a key that one needs.

        A life that holds keys and knows no way on sends the explorer on an errand. Ask again when that is over.
        """
        stage = self._stage_after(touched)
        keys = self._keys_for(wanted, stage) - touched
        # A key that an earlier life left behind comes first, and a finish comes last.
        urgency = max((self._strandings[key] for key in keys), default=0)
        urgent_keys = {key for key in keys if urgency and self._strandings[key] == urgency}
        others = ((wanted - self._finishes.keys()) | keys) - touched
        for goals in (urgent_keys, others):
            if first := self._first_link(stage, position, goals):
                return first
        if self._send_errand(stage, position, keys or others, touched):
            return None
        if first := self._first_link(stage, position, wanted - touched):
            self._strandings.update(keys)
            return first
        self._send_errand(stage, position, wanted - touched, touched)
        return None

    def note_end_of_life(self, wanted: set[int], touched: set[int]) -> None:
        """Note that a life was given up with no way on, so that the next goes first for the keys that it lacked."""
        self._strandings.update(self._keys_for(wanted, self._stage_after(touched)) - touched)

    def _stage_after(self, touched: set[int]) -> int:
        return max(number for number, stage in enumerate(self._explorer.stages) if stage.needs <= touched)

    def _keys_for(self, wanted: set[int], stage: int) -> set[int]:
        """Return what must be collected to open the next stage, if a wanted goal lies there, or a wanted finish."""
        explorer = self._explorer
        keys: set[int] = set()
        if stage + 1 < len(explorer.stages):
            is_any_shut_off = any(self._first_link(stage, explorer.spawn, {goal}) is None for goal in wanted)
            if is_any_shut_off:
                keys |= explorer.stages[stage + 1].needs
        for finish in wanted & self._finishes.keys():
            keys |= self._finishes[finish] & explorer.routed
        return {key for key in keys if self._strandings[key] < _MOST_STRANDINGS}

    def _send_errand(self, stage: int, position: Anchor, goals: set[int], touched: set[int]) -> bool:
        """Ask the explorer for a way on, once, if keys are at stake. Otherwise a new life will do as well."""
        explorer = self._explorer
        all_keys = explorer.stages[-1].needs.union(*self._finishes.values())
        errand = (stage, explorer.stages[stage].terrain.region_of(position), frozenset(goals), explorer.rejections)
        if not (goals and (touched | goals) & all_keys) or errand in self._errands:
            return False
        self._errands.add(errand)
        explorer.begin_errand(position, goals, stage)
        return True

    def play(self, life: Life, link: Link, touched: set[int]) -> TourStep:
        """Walk to the start of a leap, and play it."""
        terrain = self._explorer.stages[self._stage_after(touched)].terrain
        is_hurried = life.position().carrier in self._hurried
        failures = self._leap_failures[link] + self._walk_failures[link]
        if failures and not is_hurried:
            life.pause(self._rng.uniform(0.0, _LONGEST_PAUSE))
        if not _is_at(terrain, life.position(), link.leap.start):  # Something has moved the player meanwhile.
            self._fail(link, self._walk_failures, _MOST_WALK_FAILURES)
            return TourStep(frozenset(), False)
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
        """Walk to a point. Each fall from a region halves the pace there, for a player that slides at corners."""
        places = terrain.path(terrain.place_of(life.position()), terrain.place_of(end))
        path = [*map(terrain.anchor, places[1:-1]), end]
        region = (terrain, terrain.region_of(end))
        outcome = life.walk(path, settles=not is_hurried, pace=max(0.5 ** self._falls[region], _SLOWEST_PACE))
        if outcome.trail[:, 1].min(initial=math.inf) < terrain.feet[places, 1].min() - _FALL:
            self._falls[region] += 1
        return outcome

    def _first_link(self, stage: int, position: Anchor, goals: set[int]) -> Link | None:
        """Search the leaps for the quickest way to any of some goals, and return its first."""
        terrain = self._explorer.stages[stage].terrain
        links_by_region = defaultdict(list)
        for link in self._explorer.links:
            if link.stage <= stage:
                links_by_region[terrain.region_of(link.leap.start)].append(link)
        links_by_region.pop(NO_PLACE, None)
        queue: list[tuple[float, int, Link, Link]] = []
        count = 0

        def go_on(seconds: float, start: Anchor, first: Link | None) -> None:
            nonlocal count
            for link in links_by_region.pop(terrain.region_of(start), ()):
                cost = seconds + math.dist(start.point, link.leap.start.point) / _WALK_SPEED + link.seconds
                cost += _FAILURE_COST * self._leap_failures[link] + (0.0 if link.end else _ONE_WAY_COST)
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
