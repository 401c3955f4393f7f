"""The list of tasks, which grows as the player is found to get to new nodes and new flags."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.gates import OPEN, Gate, is_met
from sandbox.analysis.reach.logic.progression import Progression
from sandbox.analysis.reach.search.graph import Crossing, Node
from sandbox.analysis.reach.search.node_map import NodeMap
from sandbox.analysis.reach.search.tasks import Task, TaskMaker
from sandbox.geometry.vec import Bounds, bounds_of, grown
from sandbox.physics.logic import Flags
from sandbox.sim.character import CharacterState


class _GatedTask(NamedTuple):
    """A gated task is one that gates bear on. A copy of it is listed for each way in which they stand."""

    template: Task
    listed: set[frozenset[Gate]]  # the gates that hold for each copy so far


class Agenda:
    """The agenda lists the tasks from every node that has been reached."""

    def __init__(self, nodes: NodeMap, maker: TaskMaker, origins: Mapping[Node, CharacterState]) -> None:
        self.tasks: list[Task] = []
        self._nodes = nodes
        self._gates = nodes.gates
        self._maker = maker
        self._origins = origins
        self._opened: dict[Node, set[Flags]] = {}  # the flags under which each node has been left
        self._gated: dict[Node, list[_GatedTask]] = defaultdict(list)
        self._blind: dict[Node, set[frozenset[Gate]]] = {}  # the gates that held for each listing of blind leaps
        self._holding_at: dict[Node, set[frozenset[Gate]]] = {}  # the gates that hold in each situation at a node

    def catch_up(self, progress: Progression) -> None:
        """List the tasks from every node that a progression reaches, under the flags of each of its situations."""
        self._holding_at = defaultdict(set)
        for situation in progress.situations:
            holding = self._gates.holding(situation.flags)
            sources = sorted(node for node in progress.reached(situation) if node.kind != "target")
            for node in sources:
                self._holding_at[node].add(holding)
            self.open(sources, situation.flags)

    def open(self, nodes: Sequence[Node], flags: Flags) -> None:
        """List the tasks that leave some nodes under these flags, where that has not been done."""
        new_nodes = [node for node in nodes if node not in self._opened]
        new_tasks = self._maker.tasks_from(new_nodes, self._origins)
        for node in nodes:
            if node in new_tasks:
                self._add_tasks(node, new_tasks[node], flags)
            if flags not in self._opened[node]:
                self._opened[node].add(flags)
                self._copy_gated_tasks(node, flags)

    def has_blind_leaps(self, node: Node) -> bool:
        """Return whether the blind leaps out of a node have been listed, under any flags."""
        return node in self._blind

    def list_blind_leaps(self, node: Node, flags: Flags) -> None:
        """List the blind leaps out of a node, unless that has been done with the fixtures near it as they stand."""
        listed = self._blind.setdefault(node, set())
        if node.kind != "ground":
            return
        grid = self._nodes.grid
        box = bounds_of(grid.places[place].foot for place in grid.members[node.number])
        gates = frozenset(fixture.gate for fixture in self._gates.near(grown(box, config.BLIND_RANGE)))
        holding = gates & self._gates.holding(flags)
        if holding not in listed:
            listed.add(holding)
            self.tasks.append(replace(self._maker.blind_task(node, flags), gates=gates))

    def gates_holding(self, task: Task, flags: Flags) -> frozenset[Gate]:
        """Return those of a task's gates that hold under these flags."""
        return task.gates & self._gates.holding(flags)

    def applies(self, task: Task, progress: Progression) -> bool:
        """Return whether the player can be at a task's source with the gates as the task has them."""
        if not task.gates:
            return task.source in progress.ease
        wanted = self.gates_holding(task, task.flags)
        return any(task.gates & holding == wanted for holding in self._holding_at.get(task.source, ()))

    def _add_tasks(self, node: Node, tasks: Sequence[Task], flags: Flags) -> None:
        self._opened[node] = set()
        for task in tasks:
            task.flags = flags
            task.gates = self._gates_near(task)
            if task.gates:
                self._gated[node].append(_GatedTask(task, set()))
            else:
                self.tasks.append(task)

    def _copy_gated_tasks(self, node: Node, flags: Flags) -> None:
        for template, listed in self._gated[node]:
            holding = self.gates_holding(template, flags)
            if holding in listed:
                continue
            if all(is_met(self._nodes.need_of(end), flags) for end in template.nodes):
                self.tasks.append(replace(template, flags=flags, again=bool(listed)))
                listed.add(holding)

    def _gates_near(self, task: Task) -> frozenset[Gate]:
        """Return the gates of a task's nodes, and of the fixtures that are near its likeliest crossings."""
        gates = {gate for node in task.nodes for gate, _ in self._nodes.need_of(node)}
        if self._gates.fixtures:
            for crossing in task.crossings[: config.QUICK_LOOKS]:
                box = self._box_around(crossing, self._origins.get(task.source))
                gates.update(fixture.gate for fixture in self._gates.near(box))
        return frozenset(gates - {OPEN})

    def _box_around(self, crossing: Crossing, origin: CharacterState | None) -> Bounds:
        points = [end.foot for end in (crossing.start, crossing.goal) if end]
        if crossing.via:
            points.append(crossing.via.centre)
        if origin:
            points.append(origin.kcc.position)
        return grown(bounds_of(points), self._nodes.sim.settings.height)
