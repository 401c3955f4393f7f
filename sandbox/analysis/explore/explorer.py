"""Finds leaps between the regions of a level, and to its goals, by trying them with the real character.

It plans as if every proposed crossing worked, and tries the one that begins the cheapest way to a goal. Each
failure makes that crossing dearer. Once no goal seems to be in range, it goes on to whatever ground is new.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sandbox.analysis.explore.aiming import Aimer, Throw
from sandbox.analysis.explore.crossings import Crossing, NodeKind, Proposer, SearchNode
from sandbox.analysis.explore.seam import Anchor, Fate, Goal, Leap, Outcome, Player
from sandbox.analysis.explore.terrain import NO_PLACE, Terrain
from sandbox.geometry.vec import Vec, vec

_MOST_FAILURES = 14  # of a crossing that seems to lead to a goal
_MOST_IDLE_FAILURES = 3  # of any other
_FAILURE_COST = 2.5
_MISS_COST = 1.0  # of each try at the same node, since some ground only looks as if it could be stood on
_AID_COST = 6.0  # of going on from an aid whose throw has not been seen yet
_DOUBTFUL_AID_COST = 20.0
_NO_WAY = 60.0  # the cost to a goal of a node from which none seems to be in range
_REPLAN_EVERY = 8  # tries


@dataclass(frozen=True, eq=False)
class Link:
    """A leap that worked."""

    leap: Leap
    end: Anchor | None  # where the player came to stand, or None if it did not
    goals: frozenset[int]  # that it touched
    stage: int
    seconds: float


@dataclass(frozen=True)
class Stage:
    """A state of the level. A new one begins when a door opens or the character gains a move."""

    terrain: Terrain
    needs: frozenset[int]  # the goals that bring it about


@dataclass
class _Graph:
    """The crossings that have been proposed in the present stage."""

    proposer: Proposer
    aimer: Aimer
    leaving: dict[SearchNode, list[Crossing]] = field(default_factory=dict)
    arriving: dict[SearchNode, list[Crossing]] = field(default_factory=lambda: defaultdict(list))

    def add(self, origin: SearchNode, crossings: list[Crossing]) -> None:
        for old in self.leaving.get(origin, ()):
            self.arriving[old.target].remove(old)
        self.leaving[origin] = crossings
        for crossing in crossings:
            self.arriving[crossing.target].append(crossing)


class Explorer:
    """A search that is taken one try at a time, so that its caller owns the budget."""

    def __init__(
        self, player: Player, spawn: Anchor, goals: Sequence[Goal], aids: Sequence[Goal], seed: int
    ) -> None:
        self._player = player
        self.spawn = spawn
        self._goals = {goal.thing: goal for goal in goals}
        self._aids = {aid.thing: aid for aid in aids}
        self._rng = np.random.default_rng(seed)
        self.links: list[Link] = []
        self.stages: list[Stage] = []
        self.nearest: dict[int, tuple[float, Vec]] = {}  # how near the foot has come to each goal, and where
        self.tries = 0
        self.settled: set[int] = set()  # the goals that need no more searching
        self._touched: set[int] = set()
        self._throws: dict[int, Throw] = {}
        self._begin_stage(frozenset())

    @property
    def terrain(self) -> Terrain:
        """The ground in the latest stage."""
        return self.stages[-1].terrain

    @property
    def routed(self) -> set[int]:
        """The goals that some leap from ground that has been reached touches."""
        return {node.number for node in self._reached if node.kind is NodeKind.GOAL}

    @property
    def reached_regions(self) -> set[int]:
        """The regions of the latest terrain that the player can get to."""
        return {node.number for node in self._reached if node.kind is NodeKind.REGION}

    def step(self) -> bool:
        """Make one try. Return False if nothing is left that is worth one."""
        if self._goals.keys() <= self.routed | self.settled:
            return False
        if self._tries_since_plan >= _REPLAN_EVERY:
            self._plan()
        crossing = self._choose()
        if crossing is None:
            return False
        self.tries += 1
        self._tries_since_plan += 1
        if crossing.origin.kind is NodeKind.AID:
            leap = self._graph.aimer.leap_from_aid(crossing, self._throws[crossing.origin.number])
        else:
            leap = self._graph.aimer.leap_from_region(crossing)
        outcome = self._player.try_leap(leap)
        crossing.failures += 1  # If it is ever tried again, that is because this leap will not do.
        self._misses[crossing.target] += 1
        self._take(leap, outcome)
        return True

    def reject(self, link: Link) -> None:
        """Forget a leap that did not hold in a proof, so that another way is looked for."""
        self.links.remove(link)
        self._find_reached()

    def _begin_stage(self, needs: frozenset[int]) -> None:
        terrain = Terrain(self._player.survey())
        abilities = self._abilities = self._player.abilities()
        self.stages.append(Stage(terrain, needs))
        proposer = Proposer(terrain, abilities, list(self._goals.values()), list(self._aids.values()))
        self._misses: Counter[SearchNode] = Counter()  # the tries that have been aimed at each node
        self._graph = _Graph(proposer, Aimer(terrain, abilities, proposer, self._rng))
        for region in range(terrain.region_count):
            self._graph.add(SearchNode(NodeKind.REGION, region), proposer.crossings_from_region(region))
        for thing, throw in self._throws.items():
            self._propose_from_aid(thing, throw)
        self._find_reached()

    def _propose_from_aid(self, thing: int, throw: Throw) -> None:
        head_start = self._abilities.run_speed * float(throw.seconds[0])
        crossings = self._graph.proposer.crossings_from_aid(thing, throw.points, head_start)
        self._graph.add(SearchNode(NodeKind.AID, thing), crossings)

    def _find_reached(self) -> None:
        """Work out every node that the leaps lead to from the spawn."""
        terrain = self.terrain
        links_by_region = defaultdict(list)
        for link in self.links:
            links_by_region[terrain.region_of(link.leap.start)].append(link)
        waiting = [terrain.region_of(self.spawn)]
        self._reached: set[SearchNode] = set()
        while waiting:
            node = SearchNode(NodeKind.REGION, waiting.pop())
            if node.number == NO_PLACE or node in self._reached:
                continue
            self._reached.add(node)
            for link in links_by_region[node.number]:
                self._reached.update(SearchNode(NodeKind.GOAL, goal) for goal in link.goals)
                if link.end:
                    waiting.append(terrain.region_of(link.end))
        regions = self.reached_regions
        for thing, throw in self._throws.items():
            if terrain.region_of(throw.leap.start) in regions:
                self._reached.add(SearchNode(NodeKind.AID, thing))
        self._plan()

    def _plan(self) -> None:
        """Find the cost from each node that is not yet reached to the nearest goal that is still open."""
        self._tries_since_plan = 0
        self._costs: dict[SearchNode, float] = {}
        queue: list[tuple[float, int, SearchNode]] = []
        for thing in sorted(self._goals.keys() - self.routed - self.settled):
            queue.append(
                (_NO_WAY if self._goals[thing].is_buried else 0.0, len(queue), SearchNode(NodeKind.GOAL, thing))
            )
        for thing in sorted(self._aids.keys() - self._throws.keys()):
            cost = _DOUBTFUL_AID_COST if self._aids[thing].is_doubtful else _AID_COST
            queue.append((cost, len(queue), SearchNode(NodeKind.AID, thing)))
        heapq.heapify(queue)
        count = len(queue)
        while queue:
            cost, _, node = heapq.heappop(queue)
            if node in self._costs:
                continue
            self._costs[node] = cost
            for crossing in self._graph.arriving[node]:
                if crossing.origin not in self._costs and crossing.origin not in self._reached:
                    count += 1
                    heapq.heappush(queue, (cost + self._cost_of(crossing), count, crossing.origin))
        origins = sorted(self._reached, key=lambda node: (node.kind.value, node.number))
        leaving = (crossing for origin in origins for crossing in self._graph.leaving.get(origin, ()))
        self._frontier = [crossing for crossing in leaving if self._is_wanted(crossing.target)]

    def _is_wanted(self, node: SearchNode) -> bool:
        return node not in self._reached and not (node.kind is NodeKind.GOAL and node.number in self.settled)

    def _choose(self) -> Crossing | None:
        best = None
        least = math.inf
        for crossing in self._frontier:
            onward = self._costs.get(crossing.target, _NO_WAY)
            patience = _MOST_FAILURES if self._is_promising(crossing) else _MOST_IDLE_FAILURES
            cost = self._cost_of(crossing) + onward
            if crossing.failures < patience and cost < least:
                best = crossing
                least = cost
        return best

    def _is_promising(self, crossing: Crossing) -> bool:
        """Return whether a crossing seems to be in range and to lead to a goal."""
        target = crossing.target
        is_buried = target.kind is NodeKind.GOAL and self._goals[target.number].is_buried
        return self._costs.get(target, _NO_WAY) < _NO_WAY and crossing.strain < 1.3 and not is_buried

    def _cost_of(self, crossing: Crossing) -> float:
        doubt = 4.0 if crossing.strain > 1 else 0.0
        setbacks = _FAILURE_COST * crossing.failures + _MISS_COST * self._misses[crossing.target]
        return 1.0 + 2 * crossing.strain + 0.05 * crossing.length + doubt + setbacks

    def _take(self, leap: Leap, outcome: Outcome) -> None:
        """Learn what a try shows, whatever it was aimed at."""
        self._note_nearest(outcome)
        goals = frozenset(touch.thing for touch in outcome.touches if touch.thing in self._goals)
        region = NO_PLACE
        if outcome.fate is Fate.NONE and outcome.is_grounded:
            region = self.terrain.region_of(outcome.end)
        is_new_ground = region != NO_PLACE and SearchNode(NodeKind.REGION, region) not in self._reached
        has_new_throw = self._note_throw(leap, outcome)
        if is_new_ground or goals - self.routed:
            seconds = len(outcome.trail) / self._abilities.tick_rate
            end = None if region == NO_PLACE else outcome.end
            self.links.append(Link(leap, end, goals, len(self.stages) - 1, seconds))
        elif not has_new_throw:
            return
        first_touches = sorted(goals - self._touched)
        self._touched |= goals
        openers = frozenset(thing for thing in first_touches if self._player.has_opened_way(thing))
        if openers:
            self._begin_stage(self.stages[-1].needs | self._needs_of(openers))
        else:
            self._find_reached()

    def _needs_of(self, openers: frozenset[int]) -> frozenset[int]:
        """Return the goals that a new stage rests on. A gate may count all that has been collected so far."""
        return frozenset(thing for thing in self._touched if self._player.may_count(thing, openers))

    def _note_throw(self, leap: Leap, outcome: Outcome) -> bool:
        """Note what the aid that the last flight met did, if that was not known. Return whether it was not."""
        aid_touches = [touch for touch in outcome.touches if touch.thing in self._aids]
        if len(aid_touches) < len(leap.flights):
            return False
        touch = aid_touches[len(leap.flights) - 1]
        if SearchNode(NodeKind.AID, touch.thing) in self._reached:
            return False
        thrown = outcome.trail[touch.tick : max(outcome.landing_tick, touch.tick + 1)]
        if not len(thrown):
            return False
        rate = self._abilities.tick_rate
        ticks = np.arange(int(thrown[:, 1].argmax()), len(thrown), max(rate // 10, 1))
        throw = Throw(leap, thrown[ticks], ticks / rate)
        self._throws[touch.thing] = throw
        self._propose_from_aid(touch.thing, throw)
        return True

    def _note_nearest(self, outcome: Outcome) -> None:
        trail = outcome.trail[::3]
        if not len(trail):
            return
        for thing in self._goals.keys() - self.settled:
            goal = self._goals[thing]
            offsets = np.abs(trail + (0.0, self._abilities.height / 2, 0.0) - goal.anchor.point) - goal.half_size
            offsets -= (self._abilities.radius, self._abilities.height / 2, self._abilities.radius)
            distances = np.linalg.norm(np.maximum(offsets, 0.0), axis=1)
            if thing not in self.nearest or distances.min() < self.nearest[thing][0]:
                self.nearest[thing] = float(distances.min()), vec(trail[distances.argmin()].tolist())
