"""The ledges that movers bear on, kept current for the picture."""

import math
import time
from collections.abc import Sequence

from sandbox.edges.live import LiveLedges, carried, influence
from sandbox.edges.model import Ledge, PieceKey
from sandbox.geometry.vec import centre_of, grown, touching
from sandbox.sim.simulation import Simulation


class ShownLedges:
    def __init__(self, sim: Simulation) -> None:
        self._sim = sim
        self._live = LiveLedges(sim.edges, sim.poses)
        self.own: dict[int, tuple[Ledge, ...]] = {}  # each mover's, as they would lie where it was built
        self.still: dict[Ledge, list[Ledge]] = {}  # what is left of each still ledge that a mover has changed
        self._beside: dict[int, list[Ledge]] = {}  # the still ledges that each mover was last found near
        self._done: dict[int, object] = {}  # the moment for which each was last clipped, longest ago first
        self._revision = -1

    def of(self, ledges: Sequence[Ledge]) -> Sequence[Ledge]:
        return [each for ledge in ledges for each in self.still.get(ledge, (ledge,))] if self.still else ledges

    def update(self, visible: Sequence[int], seconds: float) -> tuple[set[PieceKey], bool]:
        """Returns the still pieces whose ledges changed, and whether all these movers are up to date.

        The one that is nearest to the player goes first. When the time is up, the others take turns.
        """
        sim, changed = self._sim, set[PieceKey]()
        if self._revision != sim.edges.revision:
            changed = {ledge.edge.key[:2] for ledge in self.still}
            self._revision, self.still, self._beside, self._done = sim.edges.revision, {}, {}, {}
        moment, shown = sim.poses.state, set(visible)
        due = [n for n in visible if n not in self._done] + [
            n for n, at in self._done.items() if n in shown and at is not moment
        ]
        if due:
            nearest = min(due, key=lambda n: math.dist(centre_of(sim.world.movers[n]), sim.player.position))
            due.insert(0, due.pop(due.index(nearest)))
        deadline = time.perf_counter() + seconds
        for number in due:
            if number != due[0] and time.perf_counter() > deadline:
                return changed, False
            self._clip(number, changed)
            self._done.pop(number, None)
            self._done[number] = moment
        return changed, True

    def _clip(self, number: int, changed: set[PieceKey]) -> None:
        sim, pose = self._sim, self._sim.poses.pose(number)
        self.own[number] = tuple(
            Ledge(
                ledge.edge,
                left.start,
                left.end,
                ledge.edge.at(left.start),
                ledge.edge.at(left.end),
                left.kind,
                left.verdict,
            )
            for ledge in (self._live.own(pose.built) if pose.present else ())
            for left in self._live.clipped(carried(ledge, pose.built.transform, pose.transform))
        )
        near = [
            ledge
            for ledge in sim.edges.candidates(grown(pose.extent, sim.settings.hand_height + sim.settings.radius))
            if touching(influence(ledge.bounds, sim.settings), pose.extent)
        ]
        for ledge in {*near, *self._beside.get(number, ())}:
            left = self._live.clipped(ledge)
            if left != self.still.get(ledge, [ledge]):
                self.still[ledge] = left
                changed.add(ledge.edge.key[:2])
        self._beside[number] = near
