"""The tasks of the search, and how those that leave a node are made."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sandbox.analysis.reach.actions.data import Leap
from sandbox.analysis.reach.actions.envelope import envelope_of
from sandbox.analysis.reach.logic.gates import Gate
from sandbox.analysis.reach.search.blind_leaps import blind_leaps, probes
from sandbox.analysis.reach.search.graph import Crossing, End, Node
from sandbox.analysis.reach.search.pools import into_volumes, shores
from sandbox.analysis.reach.search.proposals import Proposal, Proposer
from sandbox.analysis.reach.search.shimmies import Shimmies
from sandbox.analysis.reach.search.spots import Row, Spots, ground_rows
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.analysis.reach.targets import Target
from sandbox.geometry.vec import ZERO, add
from sandbox.physics.logic import Flags
from sandbox.sim.character import CharacterState
from sandbox.sim.simulation import Simulation


@dataclass
class Task:
    """A task holds the crossings from one node to another.

    One with no target is blind, and counts for where its leaps stray.
    """

    source: Node
    target: Node | None
    crossings: tuple[Crossing, ...]
    plain: bool = True  # A drop or a single jump is in range.
    depth: int = 0  # how many tries it has had
    miss: float = 0.0  # the metres by which its latest try missed
    lazy: bool = False  # It waits until the others have had their first try.
    gates: frozenset[Gate] = frozenset()  # that may bear on it
    flags: Flags = frozenset()  # under which it is tried
    again: bool = False  # It has been tried under other flags.
    shunned: tuple[Target, ...] = ()  # that its leaps may not touch
    improvises: bool = False  # It plays with every button, and not the measured techniques.

    @property
    def nodes(self) -> tuple[Node, ...]:
        """Return the source, and the target if there is one."""
        return (self.source, self.target) if self.target else (self.source,)

    @property
    def is_simple(self) -> bool:
        """Return whether a drop or a single jump may do, with no moving platform at either end."""
        if not self.plain or self.source.kind == "deck":
            return False
        return not self.target or self.target.kind != "deck"


class TaskMaker:
    """The maker gathers the swims, leaps, probes and shimmies that leave a node into tasks."""

    def __init__(
        self,
        sim: Simulation,
        grid: NavGrid,
        proposer: Proposer,
        walked_from: Mapping[Node, list[Node]],
        with_shimmies: bool,
    ) -> None:
        self._sim = sim
        self._grid = grid
        self._proposer = proposer
        self._walked_from = walked_from  # the regions in which each target is touched
        self._shores = shores(grid, sim.settings)
        self._shimmies = Shimmies(grid, sim.edges, proposer) if with_shimmies else None

    def tasks_from(self, node: Node, origin: CharacterState | None) -> Iterator[Task]:
        """Yield the tasks that leave a node. If it is not stood on, the player leaves it in the state `origin`."""
        for target, crossings in self._shores.get(node, {}).items():
            yield Task(node, target, tuple(crossings))
        if origin:
            yield from self._from_origin(node, origin)
        elif node.kind != "ground":
            yield from self._leaps(node)
        elif self._is_water(node):
            yield from self._from_water(node)
        else:
            yield from self._from_ground(node)

    def blind_task(self, node: Node, flags: Flags) -> Task:
        """Return a task with leaps out of a region in all directions, and toward what is deadly near it."""
        crossings = blind_leaps(
            self._sim, self._grid, envelope_of(self._sim.settings, self._sim.moves), node.number
        )
        return Task(node, None, crossings, lazy=True, flags=flags)

    def _is_water(self, node: Node) -> bool:
        first_place = self._grid.members[node.number][0]
        return bool(self._grid.places[first_place].span)

    def _from_origin(self, node: Node, origin: CharacterState) -> Iterator[Task]:
        """Yield a task that lets the player come to rest, and then the leaps of a player who is in the air."""
        yield Task(node, None, (Crossing(None, None, leap=Leap(None)),))
        me = self._sim.character("pilot", self._sim.spawn)
        me.restore(origin)
        if me.kcc.floor:
            return
        horizontal_velocity = add(me.machine.hv, me.data.drift)
        velocity = add(horizontal_velocity, (0.0, me.machine.vv, 0.0))
        start = Row(node, End(me.position), me.position, ZERO, velocity)
        yield from self._leaps(node, Spots([start]))

    def _from_water(self, node: Node) -> Iterator[Task]:
        swims = into_volumes(self._grid, node.number, self._proposer.targets, self._sim.settings)
        for target, crossings in swims.items():
            yield Task(node, target, tuple(crossings))

    def _from_ground(self, node: Node) -> Iterator[Task]:
        starts = None
        shimmies = {}
        if node not in self._proposer.spots.number:
            # The region is a perch that was added after the table of spots was made.
            starts = Spots(ground_rows(self._grid, self._grid.members[node.number]))
        elif self._shimmies:
            shimmies = self._shimmies.from_node(node)
        steps_off = probes(self._proposer.spots, node)
        if steps_off:
            yield Task(node, None, steps_off)
        yield from self._leaps(node, starts)
        yield from self._tasks_for(node, shimmies, lazy=True)

    def _leaps(self, node: Node, starts: Spots | None = None) -> Iterator[Task]:
        """Return the tasks for the leaps in range. `starts` has the node's spots, if the proposer does not."""
        return self._tasks_for(
            node, self._proposer.from_node(node, starts), lazy=node.kind in ("spawn", "checkpoint")
        )

    def _tasks_for(self, node: Node, proposals: Mapping[Node, Proposal], lazy: bool) -> Iterator[Task]:
        for target, proposal in proposals.items():
            is_walked_to = bool(self._walked_from.get(target))
            yield Task(node, target, tuple(proposal.crossings), plain=proposal.plain, lazy=lazy or is_walked_to)
