"""The tasks of the search, and how those that leave a node are made."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from sandbox.analysis.reach.actions.data import Leap
from sandbox.analysis.reach.actions.envelope import envelope_of
from sandbox.analysis.reach.actions.exploring import Ground
from sandbox.analysis.reach.logic.gates import Gate
from sandbox.analysis.reach.search.attempts import Method
from sandbox.analysis.reach.search.blind_leaps import blind_leaps, probes
from sandbox.analysis.reach.search.graph import Crossing, End, Node
from sandbox.analysis.reach.search.pools import into_volumes, shores
from sandbox.analysis.reach.search.proposals import Proposal, Proposer, Request
from sandbox.analysis.reach.search.shimmies import Shimmies
from sandbox.analysis.reach.search.spots import Row, Spots, ground_rows
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.analysis.reach.targets import Target
from sandbox.analysis.workers import Shared, Workers
from sandbox.geometry.vec import ZERO, add
from sandbox.physics.logic import Flags
from sandbox.sim.character import CharacterState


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
    method: Method = Method.TECHNIQUES
    ground: Ground | None = None  # from which the explorer may take off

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
        workers: Workers,
        grid: NavGrid,
        proposer: Shared[Proposer],
        walked_from: Mapping[Node, list[Node]],
        with_shimmies: bool,
    ) -> None:
        sim = workers.sim
        self._workers = workers
        self._sim = sim
        self._grid = grid
        self._shared_proposer = proposer
        self._proposer = proposer.tool
        self._walked_from = walked_from  # the regions in which each target is touched
        self._shores = shores(grid, sim.settings)
        self._shimmies = Shimmies(grid, sim.edges, proposer.tool) if with_shimmies else None

    def tasks_from(self, nodes: Sequence[Node], origins: Mapping[Node, CharacterState]) -> dict[Node, list[Task]]:
        """Return the tasks that leave each node. One that is not stood on is left in the state of its origin."""
        requests = [request for node in nodes if (request := self._request_for(node, origins.get(node)))]
        leaps = self._propose_leaps(requests)
        return {node: list(self._tasks_from(node, node in origins, leaps[node])) for node in nodes}

    def _propose_leaps(self, requests: Sequence[Request]) -> dict[Node, dict[Node, Proposal]]:
        """Return the proposals by source and by target. With fewer requests than cores, each is cut up."""
        part_count = math.ceil(self._workers.count / max(len(requests), 1))
        parts = [
            request._replace(part=part, part_count=part_count) for request in requests for part in range(part_count)
        ]
        leaps: dict[Node, dict[Node, Proposal]] = defaultdict(dict)
        answers = self._workers.map_with(self._shared_proposer, Proposer.propose, parts)
        for request, proposals in zip(parts, answers):
            leaps[request.node].update(proposals)
        return leaps

    def _request_for(self, node: Node, origin: CharacterState | None) -> Request | None:
        """Return the request for the leaps from a node, or None if no leap can start there."""
        if origin:
            me = self._sim.character("pilot", self._sim.spawn)
            me.restore(origin)
            if me.kcc.floor:
                return None
            horizontal_velocity = add(me.machine.hv, me.data.drift)
            velocity = add(horizontal_velocity, (0.0, me.machine.vv, 0.0))
            return Request(node, Spots([Row(node, End(me.position), me.position, ZERO, velocity)]))
        if self._is_water(node):
            return None
        if node.kind == "ground" and node not in self._proposer.spots.number:
            # The region is a perch that was added after the table of spots was made.
            return Request(node, Spots(ground_rows(self._grid, self._grid.members[node.number])))
        return Request(node)

    def _tasks_from(self, node: Node, has_origin: bool, leaps: Mapping[Node, Proposal]) -> Iterator[Task]:
        for target, crossings in self._shores.get(node, {}).items():
            yield Task(node, target, tuple(crossings))
        is_dry_ground = node.kind == "ground" and not self._is_water(node)
        if has_origin:  # This task lets the player come to rest.
            yield Task(node, None, (Crossing(None, None, leap=Leap(None)),))
        elif self._is_water(node):
            yield from self._from_water(node)
        elif is_dry_ground and (steps_off := probes(self._proposer.spots, node)):
            yield Task(node, None, steps_off)
        yield from self._tasks_for(node, leaps, lazy=node.kind in ("spawn", "checkpoint"))
        if is_dry_ground and self._shimmies and node in self._proposer.spots.number:
            yield from self._tasks_for(node, self._shimmies.from_node(node), lazy=True)

    def blind_task(self, node: Node, flags: Flags) -> Task:
        """Return a task with leaps out of a region in all directions, and toward what is deadly near it."""
        crossings = blind_leaps(
            self._sim, self._grid, envelope_of(self._sim.settings, self._sim.moves), node.number
        )
        return Task(node, None, crossings, lazy=True, flags=flags)

    def _is_water(self, node: Node) -> bool:
        if node.kind != "ground":
            return False
        first_place = self._grid.members[node.number][0]
        return bool(self._grid.places[first_place].span)

    def _from_water(self, node: Node) -> Iterator[Task]:
        swims = into_volumes(self._grid, node.number, self._proposer.targets, self._sim.settings)
        for target, crossings in swims.items():
            yield Task(node, target, tuple(crossings))

    def _tasks_for(self, node: Node, proposals: Mapping[Node, Proposal], lazy: bool) -> Iterator[Task]:
        for target, proposal in sorted(proposals.items()):  # so that the order does not depend on the parts
            is_walked_to = bool(self._walked_from.get(target))
            yield Task(node, target, tuple(proposal.crossings), plain=proposal.plain, lazy=lazy or is_walked_to)
