"""The ledges that movers bear on, kept current for the picture."""

from collections.abc import Collection, Sequence

from sandbox.edges.live import LiveLedges, carried, influence
from sandbox.edges.model import Ledge, PieceKey
from sandbox.geometry.vec import grown, touching
from sandbox.sim.simulation import Simulation


class ShownLedges:
    """The ledges of movers, and what movers leave of the still ledges beside them."""

    def __init__(self, sim: Simulation) -> None:
        self._sim = sim
        self._live = LiveLedges(sim.edges, sim.poses)
        self.of_movers: dict[int, tuple[Ledge, ...]] = {}  # They are as they would lie where the mover was built.
        self._remains: dict[Ledge, list[Ledge]] = {}  # This is what is left of each still ledge that is changed.
        self._beside: dict[int, list[Ledge]] = {}  # Each mover was last found near these still ledges.
        self._clipped_at: dict[int, object] = {}  # Each was last clipped in this state. The oldest comes first.
        self._revision = -1

    def remains_of(self, ledges: Sequence[Ledge]) -> Sequence[Ledge]:
        """Return what the movers leave of these still ledges."""
        if not self._remains:
            return ledges
        return [part for ledge in ledges for part in self._remains.get(ledge, (ledge,))]

    def forget_if_edited(self) -> set[PieceKey]:
        """Start afresh if the still ledges have been clipped again. Return the pieces whose ledges that changes."""
        if self._revision == self._sim.edges.revision:
            return set()
        changed = {ledge.edge.key[:2] for ledge in self._remains}
        self._revision = self._sim.edges.revision
        self._remains = {}
        self._beside = {}
        self._clipped_at = {}
        return changed

    def most_overdue(self, movers: Collection[int]) -> int | None:
        """Return the one of these movers whose ledges have been out of date for longest, if any are."""
        for number in movers:
            if number not in self._clipped_at:
                return number
        now = self._sim.poses.state
        for number, state in self._clipped_at.items():
            if number in movers and state is not now:
                return number
        return None

    def clip_round(self, number: int) -> set[PieceKey]:
        """Clip the ledges of a mover and those beside it. Return the still pieces whose ledges changed."""
        sim = self._sim
        self._clipped_at.pop(number, None)
        self._clipped_at[number] = sim.poses.state
        self.of_movers[number] = tuple(self._ledges_of(number))
        extent = sim.poses.pose(number).extent
        candidates = sim.edges.candidates(grown(extent, sim.settings.hand_height + sim.settings.radius))
        near = [ledge for ledge in candidates if touching(influence(ledge.bounds, sim.settings), extent)]
        changed = set()
        for ledge in {*near, *self._beside.get(number, ())}:
            remains = self._live.clipped(ledge)
            if remains != self._remains.get(ledge, [ledge]):
                self._remains[ledge] = remains
                changed.add(ledge.edge.key[:2])
        self._beside[number] = near
        return changed

    def _ledges_of(self, number: int) -> list[Ledge]:
        """Return a mover's ledges, clipped where it is now, and placed where it was built."""
        pose = self._sim.poses.pose(number)
        if not pose.present:
            return []
        ledges = []
        for ledge in self._live.ledges_alone(pose.built):
            edge = ledge.edge
            for part in self._live.clipped(carried(ledge, pose.built.transform, pose.transform)):
                ends = (edge.at(part.start), edge.at(part.end))
                ledges.append(Ledge(edge, part.start, part.end, *ends, part.kind, part.verdict))
        return ledges
