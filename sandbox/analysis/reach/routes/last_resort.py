"""Before a marker is given up, the jump that keeps it out of reach is tried with every button.

That is done where the measured range may be wrong: for a character with moves of the user's own, and where a
refill or a pad is on the way.
"""

from collections.abc import Iterator

from sandbox.analysis.reach import config
from sandbox.analysis.reach.routes.backtracking import FailingJump, failing_jump
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import Crossing
from sandbox.analysis.reach.search.tasks import Task
from sandbox.analysis.reach.targets import Target
from sandbox.geometry.vec import bounds_of, grown, touching
from sandbox.player.moveset import BUNDLED_MOVES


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
    """Improvises at the failing jumps, within one budget for them all."""

    def __init__(self, search: Search, effort: float) -> None:
        self._search = search
        self._tries_left = round(config.IMPROVISED_TRIES * effort)
        self._tried: set[FailingJump] = set()
        sim = search.sim
        self._has_own_moves = len(sim.moves.enabled(sim.settings)) > len(BUNDLED_MOVES.enabled(sim.settings))

    def cross_a_gap(self) -> bool:
        """Try the jumps that keep the targets out of reach, and return True as soon as one is made."""
        search = self._search
        if not self._has_own_moves and not any(_aids_reached(search)):
            return False
        me = search.sim.character("pilot", search.sim.spawn)
        for goal in sorted(search.sought() - search.ease.keys())[: config.IMPROVISED_TRIES]:
            jump = failing_jump(search, me, goal) if self._tries_left else None
            if not jump or jump in self._tried or not (self._has_own_moves or is_aided(search, jump.crossing)):
                continue
            self._tried.add(jump)
            if self._improvise(jump):
                return True
        return False

    def _improvise(self, jump: FailingJump) -> bool:
        search = self._search
        flags = search.progress.best[jump.source].flags
        task = Task(jump.source, jump.target, (jump.crossing,), flags=flags, improvises=True)
        while self._tries_left and search.try_batch([task], config.THOROUGH, in_budget=True):
            self._tries_left -= 1
            search.refresh()
            if jump.target in search.ease:
                return True
        return False
