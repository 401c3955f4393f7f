"""Chooses what to try next. What an answer depends on comes first, and what only completes the map comes last."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions import Leap, Spot
from sandbox.analysis.reach.attempts import Attempt, Outcome, attempt
from sandbox.analysis.reach.decks import Deck, deck_key
from sandbox.analysis.reach.envelope import envelope_of
from sandbox.analysis.reach.graph import SPAWN, Crossing, End, Graph, Link, Node, Way
from sandbox.analysis.reach.navgrid import NavGrid
from sandbox.analysis.reach.places import still_kcc
from sandbox.analysis.reach.proposals import Proposal, Proposer
from sandbox.analysis.reach.shimmies import Shimmies
from sandbox.analysis.reach.spots import Row, Spots, deck_rows, ground_rows
from sandbox.analysis.reach.targets import Target, holder_of
from sandbox.analysis.reach.traps import blind_leaps, probes
from sandbox.analysis.stages import stages
from sandbox.analysis.workers import Workers
from sandbox.edges.index import Progress
from sandbox.geometry.vec import DOWN, ZERO, Vec, add, around, size_of
from sandbox.kcc.support import find_support
from sandbox.sim.character import CharacterState

Memory = dict[object, Outcome]  # of attempts, which outlasts an edit that is far from them


@dataclass
class Task:
    """The crossings from one node to another. Those with no target are blind, and count for where they stray."""

    source: Node
    target: Node | None
    crossings: tuple[Crossing, ...]
    plain: bool = True
    depth: int = 0
    miss: float = 0.0  # of its latest try
    lazy: bool = False  # It waits until the others have had their first try.

    @property
    def is_simple(self) -> bool:
        return self.plain and "deck" not in (self.source.kind, self.target and self.target.kind)


class Search:
    def __init__(
        self,
        workers: Workers,
        grid: NavGrid,
        decks: Sequence[Deck],
        targets: Sequence[Target],
        start: CharacterState,
        memory: Memory,
        seed: int,
        sweep: bool = True,
    ) -> None:
        self.sim = sim = workers.sim
        self.grid, self.targets, self.graph = grid, targets, Graph()
        self.origins = {SPAWN: start}  # the state in which the player leaves each node that is not stood on
        self.home: list[Node] = []  # where the player comes to stand after spawning
        self.tasks: list[Task] = []
        self.deadly: set[Node] = set()  # those from which a leap ended in death
        self.misses: dict[Node, tuple[float, Node, Leap]] = {}  # the best failure at each target
        self.ticks = self.tried = 0  # the ticks that all tries took, and how many tries were not remembered
        self.ease = {SPAWN: config.EASY}
        self._workers, self._memory, self._seed, self._sweep = workers, memory, seed, sweep
        self._kcc, self._opened, self._fanned = still_kcc(sim), set[Node](), set[Node]()
        self._decks = {deck_key(sim.world.bodies[deck.mover]): deck for deck in decks if deck.times}
        self._confirmed: dict[tuple[Node, Node], int] = {}
        self._walks_to: dict[Node, list[Node]] = defaultdict(list)  # the regions in which a target is touched
        self.envelope = envelope_of(sim.settings, sim.moves)
        rows = [*ground_rows(grid, range(len(grid.places)))]
        rows += [row for deck in self._decks.values() for row in deck_rows(sim.world, deck, deck.times)]
        self.proposer = Proposer(sim.world, self.envelope, Spots(rows), decks)
        self._shimmies = Shimmies(grid, sim.edges, self.proposer) if sweep else None
        for a, b in grid.one_way_walks():
            self.graph.add(Link(Node("ground", grid.region[a]), Node("ground", grid.region[b]), a, b))
        for number in sorted(sim.world.volumes):
            body = sim.world.bodies[number]
            effect = body.effect
            if (
                effect
                and not effect.kill
                and (effect.teleport or effect.launch or (effect.refill and self.envelope.uses))
            ):
                self.proposer.targets[Node("volume", number)] = Target(body.bounds(), volume=number)
        for number, target in enumerate(targets):
            if not holder_of(sim.world, target):
                self.proposer.targets[Node("target", number)] = target
            self._link_walks_to(Node("target", number), target)

    def _link_walks_to(self, node: Node, target: Target) -> None:
        """From each region, to the place that is deepest in a target, and to others in case that is blocked."""
        grid, settings, me = self.grid, self.sim.settings, self.sim.character("pilot", self.sim.spawn)
        near = (
            np.abs(grid.feet - target.centre) <= np.array(size_of(target.box)) / 2 + target.radius + settings.height
        )
        found = [
            at
            for at in np.flatnonzero(near.all(axis=1)).tolist()
            if target.gap(grid.places[at].foot, settings) <= 0
        ]
        chosen = defaultdict[Node, list[Vec]](list)
        for detour, at in sorted((round(target.off_centre(grid.places[at].foot, settings), 6), at) for at in found):
            source, foot = Node("ground", grid.region[at]), grid.places[at].foot
            apart = all(math.dist(foot, each) > config.SPACING for each in chosen[source])
            if len(chosen[source]) < config.LOOKED_AT[1] and apart and target.gap_from(me, foot) <= 0:
                self.graph.add(Link(source, node, at, None, None, detour))
                chosen[source].append(foot)
        self._walks_to[node] = [source for source, feet in chosen.items() if feet]

    # What to try

    def explore(self, effort: float, on_progress: Progress, quick: bool = False) -> None:
        """Get to all the ground and all the targets. A `quick` search gives each crossing one try."""
        marked, count, shown = self.ticks, 0.0, 0.0
        sought = {node for node in self.proposer.targets if node.kind == "target"}
        while True:
            self._open()
            gained = len(self.ease) + sum(self.ease.values())
            marked, count = (self.ticks, gained) if gained > count else (marked, count)
            wanted = [
                task for task in self.tasks if task.crossings and task.source in self.ease and self._leads_on(task)
            ]
            missing = not self.ease.keys() >= sought
            most = 1 if quick else math.inf if missing else config.THOROUGH
            if not self._run(wanted, most, self.ticks - marked < config.PATIENCE * effort / (1 if missing else 3)):
                return
            shown = max(shown, self.ticks / (self.ticks + config.PATIENCE * effort + 200 * len(wanted)))
            on_progress(shown)

    def escape(self, finishes: Sequence[Node], effort: float, on_progress: Progress) -> None:
        """Look for a way out of every node that has none."""
        began, budget = self.ticks, config.ESCAPE_BUDGET * effort
        while True:
            self._open()
            safe = self.graph.leading_to([*self.home, *finishes])
            wanted = self.ways_out(safe)
            if not any(task.depth < config.THOROUGH // 2 for task in wanted):
                for node in sorted(self.ease.keys() - safe - self._fanned):
                    self._fanned.add(node)
                    if node.kind == "ground":
                        crossings = blind_leaps(self.sim, self.grid, self.envelope, node.number)
                        self.tasks.append(Task(node, None, crossings, lazy=True))
                wanted = self.ways_out(safe)
            direct = [task for task in wanted if task.target in safe and not task.depth and not task.lazy]
            if not self._run(direct or wanted, config.THOROUGH, self.ticks - began < budget):
                return
            on_progress((self.ticks - began) / budget)

    def ways_out(self, safe: set[Node]) -> list[Task]:
        """What is still to try from the nodes that lead to no safe one."""
        onward = {node: self.graph.ease_from(node) for node in self.ease.keys() - safe if node.kind != "target"}
        return [
            task
            for task in self.tasks
            if task.source in onward and task.crossings and task.depth < config.THOROUGH
            if not task.target
            or (task.target not in onward[task.source] and (task.target.kind != "target" or task.target in safe))
        ]

    def has_fanned(self, node: Node) -> bool:
        return node in self._fanned

    def complete(self, effort: float, on_progress: Progress) -> None:
        """Link the neighbours that are joined only by a longer way, and look for easier ways than those known."""
        # Where getting anywhere took much, little is spent on the second tries.
        hard = config.HARD_LINK_BUDGET / max(1.0, self.ticks / effort / config.HARD_LINK_BUDGET / 2) ** 2
        budgets = (config.LINK_BUDGET, hard, hard)
        for stage, tell in enumerate(stages(on_progress, budgets)):
            began, budget = self.ticks, budgets[stage] * effort
            while self.ticks - began < budget:
                self._open()
                wanted = [task for task in self.tasks if task.crossings and task.target and self._would_add(task)]
                # First a quick try with a single jump, then a thorough one, and then tries with any moves.
                wanted = [task for task in wanted if stage == 2 or (task.is_simple and task.depth <= stage)]
                if not self._run(wanted, 2, True, simple=stage < 2):
                    break
                tell((self.ticks - began) / budget)

    @property
    def ran_out(self) -> bool:
        return any(
            task.crossings and task.depth < config.THOROUGH and task.target and task.target not in self.ease
            for task in self.tasks
        )

    def _leads_on(self, task: Task) -> bool:
        """Whether it could get somewhere new, or get there more easily."""
        if not task.target:
            return not task.lazy
        known = self.graph.links[task.source].get(task.target)
        if task.target in self.ease and (
            task.depth >= config.THOROUGH or (known and known.survives and task.depth > 1)
        ):
            return False
        return self.ease.get(task.target, -1.0) < self.ease[task.source] and not (
            known and known.survives and known.ease >= config.EASY
        )

    def _would_add(self, task: Task) -> bool:
        assert task.target
        known = self.graph.links[task.source].get(task.target)
        if task.source not in self.ease:
            return False
        if known:
            return not task.lazy and (
                known.ease < config.EASY or bool(task.plain and known.way and known.way.extra_moves)
            )
        if task.target.kind == "ground":
            return (task.plain and task.source.kind == "ground") or not task.depth
        walked_to = any(self.ease.get(each, 0.0) >= self.ease[task.source] for each in self._walks_to[task.target])
        return task.plain and not task.depth and not walked_to

    def _run(self, wanted: Sequence[Task], most: float, in_budget: bool, simple: bool = False) -> bool:
        """Try a batch of the least tried. Past the budget, only first tries are made. Returns whether any was."""

        def turn(task: Task) -> float:
            return task.depth + 1.5 * task.lazy + (not task.plain) / 2 + (task.miss > config.FAR_MISS)

        least = min((turn(task) for task in wanted if task.depth < most), default=math.inf)
        if least == math.inf or (least and not in_budget):
            return False
        batch = [task for task in wanted if turn(task) == least and task.depth < most]
        batch = sorted(batch, key=lambda task: task.miss)[: config.BATCH[least > 0]]
        for task, outcome in zip(batch, self._outcomes(batch, simple)):
            task.depth, task.crossings = task.depth + 1, outcome.hopeful
            task.miss = 0.0 if outcome.way else outcome.nearest[0] if outcome.nearest else config.NEAR_MISS
            if task.depth > 1 and config.FAR_MISS < task.miss < math.inf and not outcome.way:
                task.crossings = ()
            self.ticks += outcome.ticks
            self._take(task, outcome)
        return True

    def _outcomes(self, batch: Sequence[Task], simple: bool) -> Iterator[Outcome]:
        jobs, keys = [], []
        for task in batch:
            origin = self.origins.get(task.source)
            jobs.append(Attempt(task.crossings, task.depth, self._seed, self._sweep, origin, simple))
            given = [repr(each) if each.leap else each for each in task.crossings]
            state = origin and repr((origin.kcc[0], origin.machine, origin.poses))
            keys.append((*given, task.depth, self._seed, self._sweep, simple, state))
        todo = {key: job for key, job in zip(keys, jobs) if key not in self._memory}
        self._memory.update(zip(todo, self._workers.map(attempt, list(todo.values()))))
        self.tried += len(todo)
        return (self._memory[key] for key in keys)

    # What was found

    def _open(self) -> None:
        """Propose the crossings from every node that has been reached."""
        self.ease = self.graph.ease_from()
        for node in sorted(self.ease.keys() - self._opened):
            self._opened.add(node)
            if node.kind == "target":
                continue
            own, proposals = None, list[tuple[dict[Node, Proposal], bool]]()
            if node in self.origins:
                self.tasks.append(Task(node, None, (Crossing(None, None, leap=Leap(None)),)))
                me = self.sim.character("pilot", self.sim.spawn)
                me.restore(self.origins[node])
                velocity = add(add(me.machine.hv, me.data.drift), (0.0, me.machine.vv, 0.0))
                if me.kcc.floor:
                    continue
                own = Spots([Row(node, End(me.position), me.position, ZERO, velocity)])
            elif node.kind == "ground":
                if node not in self.proposer.spots.number:
                    own = Spots(ground_rows(self.grid, self.grid.members[node.number]))
                elif self._shimmies:
                    proposals.append((self._shimmies.from_node(node), True))
                if crossings := probes(self.proposer.spots, node):
                    self.tasks.append(Task(node, None, crossings))
            for found, lazy in ((self.proposer.from_node(node, own), node == SPAWN), *proposals):
                self.tasks += [
                    Task(node, other, tuple(each.crossings), each.plain, lazy=lazy or bool(self._walks_to[other]))
                    for other, each in found.items()
                ]

    def _take(self, task: Task, outcome: Outcome) -> None:
        source, target = task.source, task.target
        if outcome.died:
            self.deadly.add(source)
        if target and outcome.way:
            self._add(source, target, outcome.way)
        elif target and outcome.nearest and outcome.nearest[0] < self.misses.get(target, (math.inf,))[0]:
            self.misses[target] = outcome.nearest[0], source, outcome.nearest[1]
        for leap, rest in outcome.strays:
            other = self._node_at(rest, source in self.origins)
            if other and source == SPAWN and not self.home:
                self.home = [other]
            if other and other != source and other not in self.graph.links[source] and not leap.shimmy:
                count = self._confirmed[source, other] = self._confirmed.get((source, other), 0) + 1
                start = leap.start and End(leap.start.point, None, leap.start.mover)
                crossing = Crossing(start, End(rest.point, None, rest.mover), leap=leap._replace(landing=rest))
                self.tasks += [
                    Task(source, other, (crossing,), not leap.extra_moves, lazy=bool(target) and other in self.ease)
                ] * (count <= 2)

    def _node_at(self, spot: Spot, must: bool) -> Node | None:
        """Off the grid, a new node is made only in a wedge, unless there `must` be one."""
        if spot.mover is not None:
            deck = self._decks.get(deck_key(self.sim.world.bodies[spot.mover]))
            return deck and Node("deck", deck.mover)
        place = self.grid.locate(self._kcc, spot.point)
        if place is None:
            support, fall = (
                find_support(self._kcc.space, self.sim.settings, spot.point),
                self.sim.settings.radius / 4,
            )
            wedged = support.kind == "held" if support else self._kcc.space.cast(spot.point, DOWN, fall) is not None
            # The still ground is not all that holds a capsule which is beside a mover.
            wedged = wedged and not self.sim.world.movers.touching(around(spot.point, self.sim.settings.height))
            place = self.grid.add_perch(self._kcc, spot.point) if must or wedged else None
        return None if place is None else Node("ground", self.grid.region[place])

    def _add(self, source: Node, target: Node, way: Way) -> None:
        def place_of(node: Node, spot: Spot | None, end: End | None) -> int | None:
            points = [each for each in (spot and spot.point, end and end.foot) if each] * (node.kind == "ground")
            found = (self.grid.locate(self._kcc, point, node.number) for point in points)
            return next((each for each in found if each is not None), None)

        start, end = (
            place_of(source, way.leap.start, way.crossing.start),
            place_of(target, way.leap.landing, way.crossing.goal),
        )
        if (start is None and source.kind == "ground") or (end is None and target.kind == "ground"):
            return
        self.graph.add(Link(source, target, start, end, way))
        if way.state:
            self.origins.setdefault(target, way.state)
