"""Before a marker is given up, the jump that keeps it out of reach is tried with every button.

The explorer plays at each such jump. Where the measured range may be wrong, the improviser then goes on: that is
for a character with moves of the user's own, and where a refill or a pad is on the way.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.exploring import Ground, ground_of, has_own_moves, tries_to_explore
from sandbox.analysis.reach.routes.backtracking import FailingJump, FailingJumps
from sandbox.analysis.reach.search.attempts import Method
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import Crossing, Node
from sandbox.analysis.reach.search.tasks import Task
from sandbox.analysis.reach.targets import Target
from sandbox.geometry.vec import bounds_of, grown, touching


def is_aided(search: Search, crossing: Crossing) -> bool:
    """Return whether a refill or a pad lies along a crossing, so that the measured range does not decide it."""
    points = [end.foot for end in (crossing.start, crossing.goal) if end]
    if crossing.via:
        points.append(crossing.via.centre)
    box = grown(bounds_of(points), search.envelope.top + search.sim.settings.height)
    return any(touching(box, aid.box) for aid in _aids_reached(search))


def _aids_reached(search: Search) -> Iterator[Target]:
    """Yield the refills and the pads that the player is known to get to."""
    for node, target in search.proposer.targets.items():
        if node.kind == "volume" and node in search.ease:
            effect = search.sim.world.bodies[node.number].effect
            if effect and not effect.teleport:
                yield target


class LastResort:
    """Plays at the failing jumps, within one budget for them all."""

    def __init__(self, search: Search, effort: float) -> None:
        self.failing_jumps = FailingJumps(search)
        self._search = search
        self._most_explorations = math.ceil(config.EXPLORED_TRIES * effort)
        self._most_improvisations = round(config.IMPROVISED_TRIES * effort)
        # A jump keeps its tasks, so that it has its remaining tries if the leap that was found fails in a route.
        self._explorations: dict[FailingJump, Task] = {}
        self._improvisations: dict[FailingJump, Task] = {}

    def cross_a_gap(self) -> bool:
        """Try the jumps that keep the targets out of reach, and return True as soon as new ground is reached."""
        goals = islice(self._goals_past_gaps(), config.MOST_GAPS)
        jumps = [jump for jump in dict.fromkeys(map(self.failing_jumps.toward, goals)) if jump]
        return self._explore(jumps) or any(self._improvise(jump) for jump in jumps)

    def _goals_past_gaps(self) -> Iterator[Node]:
        """Yield the targets to which no way is known under any flags, with only one of those on the same ground."""
        search = self._search
        seen_grounds = set()
        for goal in sorted(search.sought() - search.ease.keys()):
            ground = frozenset(search.graph.leading_to([goal], with_doubted=False) - {goal})
            if ground.isdisjoint(search.ease) and ground not in seen_grounds:
                yield goal
            if ground:
                seen_grounds.add(ground)

    def _explore(self, jumps: Sequence[FailingJump]) -> bool:
        """Let the explorer play at those jumps that have still ground at both ends, and say if any is made."""
        search = self._search
        for jump in jumps:
            if jump not in self._explorations and _is_between_still_ends(jump):
                self._explorations[jump] = self._task_for(jump, Method.EXPLORER, self._ground_before(jump))
        most_tries = tries_to_explore(search.sim)
        tasks = [self._explorations[jump] for jump in jumps if jump in self._explorations]
        while True:
            due = [task for task in tasks if task.depth < most_tries]
            affordable = due[: self._most_explorations - _tries_made(self._explorations)]
            if not search.try_batch(affordable, most_tries, in_budget=True):
                return False
            search.refresh()
            if any(task.target in search.ease for task in affordable):
                return True

    def _ground_before(self, jump: FailingJump) -> Ground:
        grid = self._search.grid
        assert jump.crossing.start
        places = grid.near(jump.crossing.start.foot, config.EXPLORED_RANGE)
        return ground_of(grid, [place for place in places if grid.region[place] == jump.source.number])

    def _improvise(self, jump: FailingJump) -> bool:
        """Improvise at a jump if the measured range may be wrong about it, and return whether it is made."""
        search = self._search
        if not (has_own_moves(search.sim) or is_aided(search, jump.crossing)):
            return False
        task = self._improvisations.setdefault(jump, self._task_for(jump, Method.IMPROVISER))
        while _tries_made(self._improvisations) < self._most_improvisations:
            if not search.try_batch([task], config.THOROUGH, in_budget=True):
                return False
            search.refresh()
            if jump.target in search.ease:
                return True
        return False

    def _task_for(self, jump: FailingJump, method: Method, ground: Ground | None = None) -> Task:
        flags = self._search.progress.best[jump.source].flags
        return Task(jump.source, jump.target, (jump.crossing,), flags=flags, method=method, ground=ground)


def _tries_made(tasks: Mapping[FailingJump, Task]) -> int:
    return sum(task.depth for task in tasks.values())


def _is_between_still_ends(jump: FailingJump) -> bool:
    return jump.source.kind == "ground" and jump.target.kind != "deck"
