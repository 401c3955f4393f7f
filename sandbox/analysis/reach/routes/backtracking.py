"""Goes back from a target by the least impossible leaps, until one starts from ground that was reached."""

from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.aiming import is_in_sight, movers_for
from sandbox.analysis.reach.routes.far_leaps import MOST_CANDIDATES, FarLeaps, costs_of
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import Crossing, Node
from sandbox.analysis.reach.search.pairing import Pairs
from sandbox.sim.character import Character

_DISTANCE_PER_COST = 1000  # metres from the target that cost as much as one of missing range, to break ties


class FailingJump(NamedTuple):
    """The crossing from reached ground at which the way to a target fails."""

    source: Node
    target: Node
    crossing: Crossing


class _Candidate(NamedTuple):
    """A leap that may be to blame. Candidates sort by their fields, and the least is looked at first."""

    cost: float
    serial: int
    jump: FailingJump


class FailingJumps:
    """Finds the jump at which the way to each target fails, and keeps it for as long as no more is reached."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._far_leaps = FarLeaps(search)
        self._jumps: dict[tuple[Node, frozenset[Node]], FailingJump | None] = {}

    def toward(self, goal: Node) -> FailingJump | None:
        """Return the jump at which the way to a target fails, or None if none is found."""
        key = (goal, frozenset(self._search.ease))
        if key not in self._jumps:
            self._search.heartbeat()
            self._jumps[key] = _Backtracker(self._search, self._far_leaps, goal).run()
        return self._jumps[key]


def set_movers(search: Search, me: Character, crossing: Crossing) -> None:
    """Put a character's movers as they stand for a crossing, with as many gates open as the player can open."""
    flags = search.progress.situations[-1].flags
    me.kcc.poses.restore(search.gates.state_for(flags, movers_for(search.sim.world, crossing)))


class _Backtracker:
    """The state of one search back from a target."""

    def __init__(self, search: Search, far_leaps: FarLeaps, goal: Node) -> None:
        self._search = search
        self._far_leaps = far_leaps
        self._me = search.sim.character("pilot", search.sim.spawn)
        self._goal = goal
        self._spots = search.proposer.spots
        self._beyond: set[Node] = set()  # the nodes that are on the target's side of the failing jump
        self._candidates: list[_Candidate] = []  # with the best last
        self._looks = 0

    def run(self) -> FailingJump | None:
        """Return the first jump on the way back that starts from ground which was reached."""
        graph = self._search.graph
        new_nodes = graph.leading_to([self._goal], with_doubted=False)
        for _ in range(config.BLAME_REGIONS):
            self._add_beyond(new_nodes)
            jump = self._take_best_in_sight()
            if not jump or jump.source in self._search.ease:
                return jump
            new_nodes = graph.leading_to([jump.source], with_doubted=False) - self._beyond
        return None

    def _add_beyond(self, nodes: set[Node]) -> None:
        """Count some nodes as on the target's side, and add the leaps into them to the candidates."""
        spots = self._spots
        self._beyond |= nodes
        numbers_beyond = [spots.number[node] for node in self._beyond if node in spots.number]
        start_rows = np.flatnonzero(~np.isin(spots.node, numbers_beyond))
        proposer = self._search.proposer
        for node in sorted(nodes & proposer.targets.keys()):
            # If the goal can be walked to from its own ground, then that ground is what must be reached.
            has_own_ground = node == self._goal and len(nodes) > 1
            if not has_own_ground:
                self._add_candidates(node, proposer.toward(spots, start_rows, proposer.targets[node], walls=False))
        nodes_with_spots = sorted(nodes & spots.number.keys())
        for node, pairs in zip(nodes_with_spots, self._far_leaps.into(nodes_with_spots, start_rows)):
            self._add_candidates(node, pairs)
        self._candidates.sort(reverse=True)

    def _add_candidates(self, node: Node, pairs: Pairs) -> None:
        """Keep the least impossible leaps into a node. Of equal jumps, the one nearest the target is preferred."""
        spots = self._spots
        target = self._search.proposer.targets.get(node)
        centre = self._search.targets[self._goal.number].centre
        distances = np.linalg.norm(spots.point[pairs.start] - centre, axis=1)
        costs = costs_of(pairs) + distances / _DISTANCE_PER_COST
        for pair in np.argsort(costs, kind="stable")[:MOST_CANDIDATES].tolist():
            start = spots.rows[pairs.start[pair]]
            goal = None if target else spots.rows[pairs.goal[pair]].end
            candidate = _Candidate(
                cost=float(costs[pair]),
                serial=len(self._candidates),
                jump=FailingJump(start.node, node, Crossing(start.end, goal, via=target)),
            )
            self._candidates.append(candidate)

    def _take_best_in_sight(self) -> FailingJump | None:
        """Remove candidates until one starts on the near side and has a line of sight, and return that one."""
        while self._candidates and self._looks < config.BLAME_LOOKS:
            jump = self._candidates.pop().jump
            if jump.source in self._beyond:
                continue
            self._looks += 1
            set_movers(self._search, self._me, jump.crossing)
            if is_in_sight(self._me, jump.crossing):
                return jump
        return None
