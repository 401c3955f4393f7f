"""Where a search can leap from, which goals are still open, and how promising each of them looks."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach.goals import Goals
from sandbox.analysis.reach.outlook import FURTHEST, cost_blocks, score_of
from sandbox.analysis.reach.ranges import Range
from sandbox.geometry.arrays import Floats, Ints, Mask
from sandbox.geometry.vec import Vec

_GOALS_AT_ONCE = 6  # of one group
_WORN = 0.08  # what each doubling of a source's failures adds to the cost by which its starts are ranked
_FRESH = 0.4  # the share of a goal's failures that still counts once there is new ground to try from
_BLIND = 0.55  # what a start that is out of sight adds to a goal's score


class Start(NamedTuple):
    """A patch that can be walked to, or else a moment that is on no surveyed ground."""

    point: Vec
    patch: int | None
    source: int  # starts that are much alike share one: it is a group, or -1 for the air and for ledges
    moment: int = 0


class Frontier:
    def __init__(self, goals: Goals, reach: Range, chance: random.Random) -> None:
        self._goals, self._range, self._chance = goals, reach, chance
        self.starts: list[Start] = []
        self._points: Floats = np.empty((0, 3))
        self._handicap: Floats = np.empty(0)  # added to the costs from each start; infinite once it is withdrawn
        self._sources: Ints = np.empty(0, np.int64)
        self._failures: dict[int, Counter[int]] = defaultdict(Counter)  # by group, and then by source
        self._start_of: dict[int, int] = {}  # by patch
        self._blind_from: dict[int, list[int]] = {}  # by goal
        count = len(goals.points)
        self.open: Mask = np.ones(count, bool)
        self._cost, self.tries, self._blind = np.full(count, np.inf), np.zeros(count), np.zeros(count)
        self.group_tries: Floats = np.zeros(len(goals.groups))
        self.bias: Floats = np.array([group.bias for group in goals.groups], float)
        self._firsts: Ints = np.array([group.goals[0] for group in goals.groups], np.int64)

    def add(self, starts: Sequence[Start], handicaps: Sequence[float]) -> None:
        """A patch that becomes a start is no longer a goal."""
        points, extra = np.array([each.point for each in starts], float).reshape(-1, 3), np.array(handicaps, float)
        for number, start in enumerate(starts, len(self.starts)):
            if start.patch is not None:
                self._start_of[start.patch], self.open[start.patch] = number, False
        self.starts += starts
        self._points, self._handicap = (
            np.concatenate((self._points, points)),
            np.concatenate((self._handicap, extra)),
        )
        self._sources = np.concatenate((self._sources, np.array([each.source for each in starts], np.int64)))
        goals, hopeful = np.flatnonzero(self.open), np.zeros(len(self.open), bool)
        on_ground = np.array([each.patch is not None for each in starts], bool)
        for some, near, costs in cost_blocks(self._range, points, self._goals.points[goals]):
            least, near = (costs + extra[some, None]).min(axis=0).round(6), goals[near]
            hopeful[near] |= least < np.minimum(
                self._cost[near] + (0.4 if on_ground[some].any() else -0.1), FURTHEST
            )
            self._cost[near] = np.minimum(self._cost[near], least)
        for counts in (self._blind, self.tries):
            counts[hopeful] *= _FRESH
        self.group_tries[np.unique(self._goals.group_of[hopeful])] *= _FRESH

    def withdraw(self, patch: int) -> None:
        """It cannot be walked to after all, so it is a goal again."""
        self._handicap[self._start_of.pop(patch)], self.open[patch] = np.inf, True
        self._cost[patch] = 0.0  # It is measured when it is first chosen.

    def is_start(self, patch: int) -> bool:
        return patch in self._start_of

    def closed(self) -> Mask:
        """For each group, whether it has no open goal."""
        return ~np.logical_or.reduceat(self.open, self._firsts)

    def scores(self) -> Floats:
        """For each group. A score rises with the cost, and with the logarithm of the tries."""
        best = np.minimum.reduceat(self._own(slice(None)), self._firsts)
        return np.round(best + self.bias + 0.55 * np.log2(1 + self.group_tries), 6)

    def pairs(self, group: int, count: int) -> list[tuple[int, int]]:
        """Up to this many starts and goals.

        The likeliest come first, and more tries reach further down the list.
        """
        chance, goals = self._chance, self._goals.groups[group].goals
        own = self._own(slice(goals[0], goals[-1] + 1))
        best = [
            goals[0] + at for at in np.argsort(own, kind="stable")[:_GOALS_AT_ONCE].tolist() if own[at] < np.inf
        ]
        ranked = [(goal, starts) for goal, starts in zip(best, self._ranked_starts(best)) if starts]
        found = []
        for number in range(count if ranked else 0):
            goal, starts = ranked[min(len(ranked) - 1, int(chance.expovariate(1 / (0.5 + number / 3))))]
            depth = 0.3 + min(self.tries[goal] / 2 + 3 * self._blind[goal] + number / 2, 16)
            found.append((starts[int(chance.expovariate(1 / depth)) % len(starts)], goal))
        return found

    def out_of_sight(self, start: int, goal: int) -> None:
        self._blind_from.setdefault(goal, []).append(start)
        self._blind[goal] += 1
        self._failures[int(self._goals.group_of[goal])][self.starts[start].source] += 1

    def note_try(self, start: int, goal: int) -> None:
        self.tries[goal] += 1
        self._failures[int(self._goals.group_of[goal])][self.starts[start].source] += 1

    def _own(self, goals: slice) -> Floats:
        cost = self._cost[goals]
        score = score_of(cost) + 0.6 * np.log2(1 + self.tries[goals]) + _BLIND * self._blind[goals]
        return np.where(self.open[goals] & (cost < FURTHEST), score, np.inf)

    def _ranked_starts(self, goals: list[int]) -> list[list[int]]:
        """The best starts for each goal. That also brings the goal's cost up to date."""
        if not goals:
            return []
        points, ranked = self._goals.points[goals], []
        nearest = np.tile(points.max(axis=0), (len(self._points), 1))
        nearest[:, :3] = np.clip(self._points, points[:, :3].min(axis=0), points[:, :3].max(axis=0))
        nearest[:, 1] = points[:, 1].min()
        near = np.flatnonzero(self._range.costs(self._points, nearest) < FURTHEST + 0.1)
        worn = np.zeros(len(self._goals.groups) + 1)
        for source, count in self._failures[int(self._goals.group_of[goals[0]])].items():
            worn[source] = _WORN * math.log2(1 + count)
        for goal, costs in zip(
            goals, self._range.costs(self._points[near], points[:, None]) + self._handicap[near]
        ):
            if goal in self._blind_from:
                costs[np.isin(near, self._blind_from[goal])] = np.inf
            self._cost[goal] = round(costs.min(initial=np.inf), 6)
            ranks = np.where(costs < FURTHEST, costs + worn[self._sources[near]], np.inf).round(6)
            order = np.argsort(ranks, kind="stable")[:64]
            ranked.append(near[order[ranks[order] < ranks.min(initial=np.inf) + 0.6]].tolist())
        return ranked
