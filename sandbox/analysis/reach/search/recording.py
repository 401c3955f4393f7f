"""Turns the outcome of a try into links, near misses and further tasks."""

import math
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from sandbox.analysis.reach.actions.data import Leap, Spot
from sandbox.analysis.reach.actions.hanging import Shimmy
from sandbox.analysis.reach.actions.trial import FatalLeap
from sandbox.analysis.reach.logic.gates import Gate
from sandbox.analysis.reach.search.agenda import Agenda
from sandbox.analysis.reach.search.attempts import Outcome
from sandbox.analysis.reach.search.graph import SPAWN, Crossing, Death, End, Graph, Link, Node, ProvenLeap
from sandbox.analysis.reach.search.node_map import NodeMap
from sandbox.analysis.reach.search.tasks import Task
from sandbox.geometry.vec import Vec
from sandbox.physics.logic import Flags
from sandbox.sim.character import CharacterState

_MOST_DEATHS = 3  # from one node, with one need
_MOST_STRAYS = 2  # leaps between the same nodes that are followed up, so that repeats do not use up the budget


class Miss(NamedTuple):
    """A miss is a leap that failed to get to a node."""

    distance: float
    source: Node
    leap: Leap


class Recorder:
    """The recorder keeps what the tries have found. It adds to the graph, the agenda and the rest."""

    def __init__(
        self,
        nodes: NodeMap,
        graph: Graph,
        agenda: Agenda,
        origins: dict[Node, CharacterState],
        switches: Collection[Node],
        deaths: dict[Node, list[Death]],
    ) -> None:
        self.home: list[Node] = []
        self.misses: dict[Node, Miss] = {}
        self._nodes = nodes
        self._graph = graph
        self._agenda = agenda
        self._origins = origins
        self._switches = switches
        self._deaths = deaths
        self._stray_counts = Counter[tuple[Node, Node, frozenset[Gate]]]()

    def record(self, task: Task, outcome: Outcome, reached: Collection[Node]) -> None:
        """Take in the outcome of a try at a task. `reached` has the nodes that the player is known to get to."""
        if outcome.fatal:
            self._note_death(task, outcome.fatal)
        if task.target and outcome.way:
            self._add_link(task.source, task.target, outcome.way, task.flags)
        elif task.target and outcome.nearest:
            distance, leap = outcome.nearest
            self._note_miss(task.target, Miss(distance, task.source, leap))
        for leap, rest in outcome.strays:
            self._follow_up_stray(task, leap, rest, reached)

    def _note_death(self, task: Task, fatal: FatalLeap) -> None:
        """Keep a way to die. A node keeps a few, in case one fails where a route comes to it."""
        nodes = self._nodes
        need = nodes.need_of(task.source) | nodes.gates.along(fatal.path, task.flags)
        deaths = self._deaths.setdefault(task.source, [])
        if sum(death.need == need for death in deaths) < _MOST_DEATHS:
            start = self._place_in(task.source, fatal.leap.start, None, task.flags)
            deaths.append(Death(fatal.leap, start, need))

    def _note_miss(self, target: Node, miss: Miss) -> None:
        nearest = self.misses[target].distance if target in self.misses else math.inf
        if miss.distance < nearest:
            self.misses[target] = miss

    def _follow_up_stray(self, task: Task, leap: Leap, rest: Spot, reached: Collection[Node]) -> None:
        """List a task to grade a leap that came to rest somewhere else, if no link leads there yet."""
        source = task.source
        landing = self._nodes.node_at(rest, task.flags, must=source in self._origins)
        if not landing:
            return
        if source == SPAWN and not self.home:
            self.home = [landing]
        if landing == source or self._graph.best(source, landing, task.flags) or isinstance(leap.manoeuvre, Shimmy):
            return
        key = (source, landing, self._agenda.gates_holding(task, task.flags))
        self._stray_counts[key] += 1
        if self._stray_counts[key] > _MOST_STRAYS:
            return
        start = End(leap.start.point, mover=leap.start.mover) if leap.start else None
        crossing = Crossing(start, End(rest.point, mover=rest.mover), leap=leap._replace(landing=rest))
        lazy = bool(task.target) and landing in reached
        follow_up = Task(source, landing, (crossing,), plain=not leap.extra_moves, lazy=lazy, flags=task.flags)
        self._agenda.tasks.append(follow_up)

    def _add_link(self, source: Node, target: Node, way: ProvenLeap, flags: Flags) -> None:
        """Add a link for a proven leap, unless an end of it is not on the ground that it was meant for."""
        nodes = self._nodes
        start = self._place_in(source, way.leap.start, way.crossing.start, flags)
        end = self._place_in(target, way.leap.landing, way.crossing.goal, flags)
        if (start is None and source.kind == "ground") or (end is None and target.kind == "ground"):
            return
        need = nodes.need_of(source) | nodes.need_of(target) | nodes.gates.along(_swept_path(way), flags)
        landing = self._landing_of(way, flags) if target in self._switches else None
        self._graph.add(Link(source, target, start, end, way=way, need=need, landing=landing))
        if way.state:
            self._origins.setdefault(target, way.state)

    def _place_in(self, node: Node, played: Spot | None, proposed: End | None, flags: Flags) -> int | None:
        """Return the place of a region at which an end of a leap was played, or else at which it was proposed."""
        if node.kind != "ground":
            return None
        points = []
        if played:
            points.append(played.point)
        if proposed:
            points.append(proposed.foot)
        for point in points:
            place = self._nodes.grid.locate(self._nodes.kcc_under(flags), point, node.number)
            if place is not None:
                return place
        return None

    def _landing_of(self, way: ProvenLeap, flags: Flags) -> Node | None:
        """Return the node in which the player is after a leap through a switch."""
        landing = way.leap.landing
        if not landing:
            return None
        if landing.mover is None:
            landing = Spot(way.path[-1])
        return self._nodes.node_at(landing, flags)


def _swept_path(way: ProvenLeap) -> list[Vec]:
    """Return the points that the foot passes through in a leap, with the walk from its place to its run-up."""
    path = list(way.path)
    if way.kind == "teleport" and len(path) > 1:
        # The last point of a teleport is far from the rest.
        path.pop()
    start = way.leap.start
    if start and start.mover is None:
        path.insert(0, start.point)
        if way.crossing.start:
            path.insert(0, way.crossing.start.foot)
    return path
