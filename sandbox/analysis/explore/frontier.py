"""Chooses the next crossing to try, in a search from one place.

It plans as if every proposed crossing worked, and chooses the one that begins the cheapest way to a goal. Each
try makes that crossing dearer. Once no goal seems to be in range, it goes on to whatever ground is new.
"""

import heapq
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from sandbox.analysis.explore.crossings import Crossing, NodeKind, Proposer, SearchNode
from sandbox.analysis.explore.seam import Anchor, Goal, Leap
from sandbox.analysis.explore.terrain import NO_PLACE, Terrain
from sandbox.analysis.explore.throws import Throw

_MOST_TRIES = 14  # of a crossing that seems to lead to a goal
_MOST_IDLE_TRIES = 3  # of any other
_MOST_DOUBTFUL_MISSES = 4  # of an aid that may be nothing at all, from anywhere
_MOST_LADDER_MISSES = 12
_HOPEFUL_STRAIN = 1.3  # A crossing that needs more is not expected to work.
_STRAIN_COST = 2.0  # of a crossing that needs all of the character's range. An easy one costs 1.
_COST_PER_METRE = 0.05
_OUT_OF_RANGE_COST = 4.0
_TRY_COST = 2.5
_MISS_COST = 1.0  # of each try at the same node, since some ground only looks as if it could be stood on
_LINK_COST = 0.1  # of a leap that is known to work
_AID_COST = 6.0  # of going on from an aid whose throw has not been seen yet
_DOUBTFUL_AID_COST = 20.0
_NO_WAY = 60.0  # the cost to a goal of a node from which none seems to be in range
_BLOCKED_COST = 100.0  # Such a crossing is left until last.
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
class Ground:
    """What every search in one state of the level shares."""

    terrain: Terrain
    proposer: Proposer
    goals: Mapping[int, Goal]
    run_speed: float


class Frontier:
    """What has been reached from one start, and the crossings that lead out of it."""

    def __init__(self, ground: Ground, start: Anchor) -> None:
        self._ground = ground
        self.start = start
        self.reached: set[SearchNode] = set()
        self.arrivals: dict[int, Link] = {}  # the first link by which each region was reached
        self.throws: dict[SearchNode, Throw] = {}
        self._links: Sequence[Link] = ()
        self._sought: Collection[int] = ()
        self._misses: Counter[SearchNode] = Counter()  # the tries that have been aimed at each node
        self._leaving: dict[SearchNode, list[Crossing]] = {}
        self._arriving: dict[SearchNode, list[Crossing]] = defaultdict(list)
        self._costs: dict[SearchNode, float] = {}
        self._candidates: list[Crossing] = []
        self._tries_since_plan = 0
        for region in range(ground.terrain.region_count):
            self._propose(SearchNode(NodeKind.REGION, region), ground.proposer.crossings_from_region(region))

    @property
    def goals(self) -> set[int]:
        """The goals that have been reached."""
        return {node.number for node in self.reached if node.kind is NodeKind.GOAL}

    @property
    def regions(self) -> set[int]:
        """The regions that have been reached."""
        return {node.number for node in self.reached if node.kind is NodeKind.REGION}

    def add_throw(self, aid: SearchNode, throw: Throw) -> None:
        """Note what an aid does, and propose the crossings that go on from it."""
        self.throws[aid] = throw
        head_start = self._ground.run_speed * float(throw.seconds[0])
        self._propose(aid, self._ground.proposer.crossings_from_aid(aid, throw.points, head_start))

    def update(self, links: Sequence[Link], sought: Collection[int]) -> None:
        """Work out every node that some links lead to from the start, and plan toward the goals that are sought."""
        self._links = links
        self._sought = sought
        terrain = self._ground.terrain
        links_by_region = defaultdict(list)
        for link in links:
            links_by_region[terrain.region_of(link.leap.start)].append(link)
        waiting = [terrain.region_of(self.start)]
        self.reached = set()
        self.arrivals = {}
        while waiting:
            node = SearchNode(NodeKind.REGION, waiting.pop())
            if node.number == NO_PLACE or node in self.reached:
                continue
            self.reached.add(node)
            for link in links_by_region[node.number]:
                self.reached.update(SearchNode(NodeKind.GOAL, goal) for goal in link.goals)
                if link.end:
                    region = terrain.region_of(link.end)
                    waiting.append(region)
                    if SearchNode(NodeKind.REGION, region) not in self.reached:
                        self.arrivals.setdefault(region, link)
        regions = self.regions
        for aid, throw in list(self.throws.items()):
            if terrain.region_of(throw.leap.start) in regions:
                self.reached.add(aid)
            else:
                del self.throws[aid]
        self._plan()

    def choose(self) -> Crossing | None:
        """Return the crossing that is the most worth a try, or None if none is."""
        if self._tries_since_plan >= _REPLAN_EVERY:
            self._plan()
        best = None
        least = math.inf
        for crossing in self._candidates:
            cost = self._cost_of(crossing) + self._costs.get(crossing.target, _NO_WAY)
            if cost < least and crossing.tries < self._most_tries_for(crossing):
                best = crossing
                least = cost
        return best

    def note_try(self, crossing: Crossing) -> None:
        """Make a crossing dearer. If it is ever tried again, that is because this leap will not do."""
        crossing.tries += 1
        if crossing.strain < 1 and not crossing.is_blocked:  # A miss from too far says nothing about its target.
            self._misses[crossing.target] += 1
        self._tries_since_plan += 1

    def is_promising(self, crossing: Crossing) -> bool:
        """Return whether a crossing seems to be in range and to lead to a goal."""
        is_hopeful = crossing.strain < _HOPEFUL_STRAIN and not crossing.is_blocked
        return is_hopeful and self._costs.get(crossing.target, _NO_WAY) < _NO_WAY

    def _most_tries_for(self, crossing: Crossing) -> int:
        if self.is_promising(crossing):
            return _MOST_TRIES
        return 1 if crossing.is_blocked else _MOST_IDLE_TRIES

    def _propose(self, origin: SearchNode, crossings: list[Crossing]) -> None:
        for old in self._leaving.get(origin, ()):
            self._arriving[old.target].remove(old)
        self._leaving[origin] = crossings
        for crossing in crossings:
            self._arriving[crossing.target].append(crossing)

    def _plan(self) -> None:
        """Find the cost from each node that is not yet reached to the nearest goal that is still sought."""
        self._tries_since_plan = 0
        self._costs = {}
        origins_by_target = self._origins_of_links()
        order = itertools.count()
        queue = [(cost, next(order), node) for node, cost in self._target_costs().items()]
        heapq.heapify(queue)
        while queue:
            cost, _, node = heapq.heappop(queue)
            if node in self._costs or node in self.reached:
                continue
            self._costs[node] = cost
            for origin in origins_by_target[node]:
                heapq.heappush(queue, (cost + _LINK_COST, next(order), origin))
            for crossing in self._arriving[node]:
                if crossing.origin not in self._costs:
                    heapq.heappush(queue, (cost + self._cost_of(crossing), next(order), crossing.origin))
        origins = sorted(self.reached, key=lambda node: (node.kind.value, node.number))
        leaving = (crossing for origin in origins for crossing in self._leaving.get(origin, ()))
        self._candidates = [crossing for crossing in leaving if self._is_wanted(crossing.target)]

    def _target_costs(self) -> dict[SearchNode, float]:
        """Return the nodes that are worth getting to, each with a cost that says how doubtful that is."""
        ends = {}
        for thing in sorted(self._sought):
            ends[SearchNode(NodeKind.GOAL, thing)] = _NO_WAY if self._ground.goals[thing].is_buried else 0.0
        for node, aid in self._ground.proposer.aids.items():
            if self._is_given_up(node):
                continue
            is_doubtful = aid.is_doubtful and node.kind is NodeKind.AID
            ends[node] = _DOUBTFUL_AID_COST if is_doubtful else _AID_COST
        return ends

    def _origins_of_links(self) -> dict[SearchNode, list[SearchNode]]:
        """Return, for each node, the regions from which a known leap gets to it."""
        terrain = self._ground.terrain
        origins = defaultdict(list)
        for link in self._links:
            origin = SearchNode(NodeKind.REGION, terrain.region_of(link.leap.start))
            for goal in link.goals:
                origins[SearchNode(NodeKind.GOAL, goal)].append(origin)
            if link.end:
                origins[SearchNode(NodeKind.REGION, terrain.region_of(link.end))].append(origin)
        return origins

    def _is_wanted(self, node: SearchNode) -> bool:
        if node.kind is NodeKind.GOAL and node.number not in self._sought:
            return False
        return node not in self.reached and not self._is_given_up(node)

    def _is_given_up(self, node: SearchNode) -> bool:
        """Return whether a node is an aid that may be nothing at all, and has had enough tries."""
        aid = self._ground.proposer.aids.get(node)
        if aid is None or not aid.is_doubtful:
            return False
        if node.kind is NodeKind.LADDER:
            return self._misses[node] >= _MOST_LADDER_MISSES
        is_ladder = SearchNode(NodeKind.LADDER, node.number) in self.throws
        return is_ladder or self._misses[node] >= _MOST_DOUBTFUL_MISSES

    def _cost_of(self, crossing: Crossing) -> float:
        doubt = _OUT_OF_RANGE_COST if crossing.strain > 1 else 0.0
        if crossing.is_blocked:
            doubt += _BLOCKED_COST
        if crossing.origin.kind is NodeKind.AID and self._ground.proposer.aids[crossing.origin].is_doubtful:
            doubt += _AID_COST
        setbacks = _TRY_COST * crossing.tries + _MISS_COST * self._misses[crossing.target]
        return 1.0 + _STRAIN_COST * crossing.strain + _COST_PER_METRE * crossing.length + doubt + setbacks
