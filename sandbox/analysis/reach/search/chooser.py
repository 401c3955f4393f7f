"""Chooses what to try next. What an answer depends on comes first, and what only completes the map comes last."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Spot
from sandbox.analysis.reach.actions.envelope import envelope_of
from sandbox.analysis.reach.logic.gates import FREE, OPEN, Gate, Gates, Need, gate_of, gates_of, is_met, need_for
from sandbox.analysis.reach.logic.progression import Progression, Rules, Situation, Switch
from sandbox.analysis.reach.search.attempts import Attempt, Outcome, attempt
from sandbox.analysis.reach.search.blind_leaps import blind_leaps, probes
from sandbox.analysis.reach.search.graph import SPAWN, Crossing, End, Graph, Link, Node, ProvenLeap
from sandbox.analysis.reach.search.pools import into_volumes, nearest_in_span, shores
from sandbox.analysis.reach.search.proposals import Proposal, Proposer
from sandbox.analysis.reach.search.shimmies import Shimmies
from sandbox.analysis.reach.search.spots import Row, Spots, deck_rows, ground_rows
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.analysis.reach.survey.places import still_kcc
from sandbox.analysis.reach.survey.platforms import MovingPlatform, deck_key
from sandbox.analysis.reach.targets import Target, holder_of
from sandbox.analysis.stages import stages
from sandbox.analysis.workers import Workers
from sandbox.edges.index import Progress
from sandbox.geometry.vec import DOWN, ZERO, Vec, add, around, bounds_of, grown, raised, size_of
from sandbox.kcc.controller import Kcc
from sandbox.kcc.support import find_support
from sandbox.kcc.tolerances import OVERLAP
from sandbox.physics.logic import ALWAYS, Flags, Signal
from sandbox.physics.mover_poses import MoverState
from sandbox.sim.character import CharacterState
from sandbox.sim.simulation import Simulation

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
    gates: frozenset[Gate] = frozenset()  # that may bear on it
    flags: Flags = frozenset()  # under which it is tried
    again: bool = False  # It has been tried under other flags.

    @property
    def is_simple(self) -> bool:
        return self.plain and "deck" not in (self.source.kind, self.target and self.target.kind)


class Search:
    def __init__(
        self,
        workers: Workers,
        grid: NavGrid,
        decks: Sequence[MovingPlatform],
        targets: Sequence[Target],
        start: CharacterState,
        memory: Memory,
        seed: int,
        sweep: bool = True,
    ) -> None:
        self.sim = sim = workers.sim
        self.grid, self.graph, self.gates = grid, Graph(), gates_of(sim)
        self.targets, switches = _with_switches(sim, self.gates, targets)
        self.origins = {SPAWN: start}  # the state in which the player leaves each node that is not stood on
        self.home: list[Node] = []  # where the player comes to stand after spawning
        self.tasks: list[Task] = []
        self.deadly: set[Node] = set()  # those from which a leap ended in death
        self.misses: dict[Node, tuple[float, Node, Leap]] = {}  # the best failure at each target
        self.ticks = self.tried = 0  # the ticks that all tries took, and how many tries were not remembered
        self.rules = Rules(self.graph, self.gates, switches, self.need_of, cache(self._aftermath), {}, set())
        root = Situation(SPAWN, *self.gates.expected((start.poses or MoverState()).logic))
        self.progress, self._revision = Progression(self.rules, root), (-1, 0)
        self._workers, self._memory, self._seed, self._sweep = workers, memory, seed, sweep
        self._kcc, self._fanned = still_kcc(sim), set[Node]()
        self._opened: dict[Node, set[Flags]] = {}  # the flags under which each node has been left
        self._gated: dict[Node, list[tuple[Task, set[frozenset[Gate]]]]] = defaultdict(list)
        self._present: dict[Node, list[frozenset[Gate]]] = {}  # the gates that hold in each situation at a node
        self._shores = shores(grid, sim.settings)
        self._decks = {deck_key(sim.world.bodies[deck.mover]): deck for deck in decks if deck.times}
        self._confirmed: dict[object, int] = {}
        self._walks_to: dict[Node, list[Node]] = defaultdict(list)  # the regions in which a target is touched
        self.envelope = envelope_of(sim.settings, sim.moves)
        rows = [*ground_rows(grid, range(len(grid.places)))]
        rows += [row for deck in self._decks.values() for row in deck_rows(sim.world, deck, deck.times)]
        self.proposer = Proposer(sim.world, self.envelope, Spots(rows), decks)
        self._shimmies = Shimmies(grid, sim.edges, self.proposer) if sweep else None
        for a, b in grid.one_way_walks():
            self.graph.add(
                Link(
                    Node("ground", grid.region[a]),
                    Node("ground", grid.region[b]),
                    a,
                    b,
                    need=grid.walk_needs.get((a, b), FREE),
                )
            )
        for number in sorted(sim.world.volumes):
            body = sim.world.bodies[number]
            effect = body.effect
            if (
                effect
                and not effect.kill
                and (effect.teleport or effect.launch or (effect.refill and self.envelope.uses))
            ):
                self.proposer.targets[Node("volume", number)] = Target(body.bounds(), volume=number)
        for number, target in enumerate(self.targets):
            if not holder_of(sim.world, target):
                self.proposer.targets[Node("target", number)] = target
            self._link_walks_to(Node("target", number), target)

    def _link_walks_to(self, node: Node, target: Target) -> None:
        """From each region, to the place that is deepest in a target, and to others in case that is blocked."""
        grid, settings, me = self.grid, self.sim.settings, self.sim.character("pilot", self.sim.spawn)
        reach = (
            np.array(size_of(target.box)) / 2
            + target.radius
            + settings.height
            + (0, config.DIVE * bool(settings.swim_speed), 0)
        )
        near = np.flatnonzero((np.abs(grid.feet - target.centre) <= reach).all(axis=1)).tolist()
        feet = ((at, nearest_in_span(grid.places[at], target, settings)) for at in near)
        found = (
            (round(target.off_centre(foot, settings), 6), at, foot)
            for at, foot in feet
            if target.gap(foot, settings) <= 0
        )
        chosen = defaultdict[Node, list[Vec]](list)
        for detour, at, foot in sorted(found):
            source = Node("ground", grid.region[at])
            if (
                len(chosen[source]) < config.LOOKED_AT[1]
                and all(math.dist(foot, each) > config.SPACING for each in chosen[source])
                and target.gap_from(me, foot) <= 0
            ):
                need = self.need_of(source) | self.need_of(node)
                self.graph.add(Link(source, node, at, None, None, detour, need, source))
                chosen[source].append(foot)
        self._walks_to[node] = [source for source, feet in chosen.items() if feet]

    @property
    def ease(self) -> dict[Node, float]:
        return self.progress.ease

    def need_of(self, node: Node) -> Need:
        if node.kind == "ground":
            return self.grid.needs[self.grid.members[node.number][0]]
        if node.kind == "target":
            return need_for(Gate(self.targets[node.number].exists))
        return FREE if node == SPAWN else need_for(gate_of(self.sim.world.bodies[node.number]))

    def kcc_under(self, flags: Flags) -> Kcc:
        return self.gates.kcc(self.gates.holding(flags)) if self.gates.fixtures else self._kcc

    def _aftermath(self, node: Node, flags: Flags) -> Node:
        """A fixture that goes takes its rider along, or drops it."""
        members = self.grid.members[node.number] if node.kind == "ground" else []
        place = self.grid.places[members[len(members) // 2]] if members else None
        if not place or not place.gate or place.gate.holds(flags):
            return node
        kcc, foot = self.kcc_under(flags), add(place.foot, place.carry)
        foot = foot if kcc.space.fits(foot, OVERLAP) else place.foot
        drop = kcc.space.cast(raised(foot, OVERLAP), DOWN, config.FURTHEST)
        found = None if drop is None else self.grid.locate(kcc, raised(foot, OVERLAP - drop), None, flags)
        return node if found is None else Node("ground", self.grid.region[found])

    @contextmanager
    def supposing(self, banned: Collection[Node] = (), given: Collection[str] = ()) -> Iterator[None]:
        """That some switches are never taken, or that some flags are on from the start. What is proved stays."""
        root = self.progress.root
        flags, timed = self.gates.settled(
            root.flags, root.timed, [Signal(tuple(given))], self.gates.firing(root.flags)
        )
        self._use(Progression(self.rules, Situation(SPAWN, flags, timed), banned))
        yield
        self._use(Progression(self.rules, root))

    # What to try

    def explore(self, effort: float, on_progress: Progress, quick: bool = False, only: Node | None = None) -> None:
        """Get to all the ground and all the targets, or `only` to one.

        A `quick` search gives each crossing one try.
        """
        marked, count, shown = self.ticks, 0.0, 0.0
        sought = {only} if only else {node for node in self.proposer.targets if node.kind == "target"}
        while True:
            self.refresh()
            if only in self.ease:
                return
            gained = len(self.ease) + sum(self.ease.values())
            marked, count = (self.ticks, gained) if gained > count else (marked, count)
            wanted = [
                task for task in self.tasks if task.crossings and self._applies(task) and self._leads_on(task)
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
            self.refresh()
            stuck = self.progress.stuck([*self.home, *finishes])
            wanted = self.ways_out(stuck, finishes)
            if not any(task.depth < config.THOROUGH // 2 for task in wanted):
                for node in sorted(stuck.keys() - self._fanned):
                    self._fanned.add(node)
                    if node.kind == "ground":
                        crossings = blind_leaps(self.sim, self.grid, self.envelope, node.number)
                        self.tasks.append(Task(node, None, crossings, lazy=True, flags=stuck[node].flags))
                wanted = self.ways_out(stuck, finishes)
            direct = [
                task
                for task in wanted
                if task.target in self.ease and task.target not in stuck and not task.depth and not task.lazy
            ]
            if not self._run(direct or wanted, config.THOROUGH, self.ticks - began < budget):
                return
            on_progress((self.ticks - began) / budget)

    def ways_out(self, stuck: Mapping[Node, Situation], finishes: Sequence[Node]) -> list[Task]:
        """What is still to try from the nodes that have no way out."""
        for node, situation in stuck.items():
            self._open(node, situation.flags)
        onward = {node: self.progress.reached(each._replace(node=node)) for node, each in stuck.items()}

        def is_of_use(task: Task) -> bool:
            holding = self.gates.holding
            if task.gates & holding(task.flags) != task.gates & holding(stuck[task.source].flags):
                return False
            idle = (
                task.target
                and task.target.kind == "target"
                and task.target not in (*finishes, *self.rules.switches)
            )
            return task.target not in onward[task.source] and not idle

        tasks = (
            task for task in self.tasks if task.source in onward and task.crossings and task.depth < config.THOROUGH
        )
        return list(filter(is_of_use, tasks))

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
                self.refresh(only_for_news=True)
                wanted = [task for task in self.tasks if task.crossings and task.target and self._would_add(task)]
                # First a quick try with a single jump, then a thorough one, and then tries with any moves.
                wanted = [task for task in wanted if stage == 2 or (task.is_simple and task.depth <= stage)]
                if not self._run(wanted, 2, True, simple=stage < 2):
                    break
                tell((self.ticks - began) / budget)
            self.refresh()

    @property
    def ran_out(self) -> bool:
        return (
            any(
                task.crossings
                and task.depth < config.THOROUGH
                and task.target
                and task.target not in self.ease
                and self._applies(task)
                for task in self.tasks
            )
            or self.progress.ran_out
        )

    def _leads_on(self, task: Task) -> bool:
        """Whether it could get somewhere new, or get there more easily."""
        if not task.target:
            return not task.lazy
        if self.ease.get(task.target, -1.0) >= self.ease[task.source]:
            return False
        known = self.graph.best(task.source, task.target, task.flags)
        if task.target in self.ease and (
            task.depth >= config.THOROUGH or (known and known.survives and task.depth > 1)
        ):
            return False
        return not (known and known.survives and known.ease >= config.EASY)

    def _applies(self, task: Task) -> bool:
        """Whether the player can be at its source with the gates as it has them."""
        if not task.gates:
            return task.source in self.ease
        own = task.gates & self.gates.holding(task.flags)
        return any(task.gates & each == own for each in self._present.get(task.source, ()))

    def _would_add(self, task: Task) -> bool:
        assert task.target
        if task.source not in self.ease or task.again:
            return False
        known = self.graph.best(task.source, task.target, task.flags)
        if not known and any(not wanted for node in (task.source, task.target) for _, wanted in self.need_of(node)):
            return False  # A doorway is walked through.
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
            jobs.append(Attempt(task.crossings, task.depth, self._seed, self._sweep, origin, simple, task.flags))
            given = [repr(each) if each.leap else each for each in task.crossings]
            state = origin and repr((origin.kcc.position, origin.machine, origin.poses))
            keys.append((*given, task.depth, self._seed, self._sweep, simple, state, task.flags))
        todo = {key: job for key, job in zip(keys, jobs) if key not in self._memory}
        self._memory.update(zip(todo, self._workers.map(attempt, list(todo.values()))))
        self.tried += len(todo)
        return (self._memory[key] for key in keys)

    # What was found

    def refresh(self, only_for_news: bool = False) -> None:
        """Catch up with the graph, and propose the crossings from every node that has been reached."""
        news = (each.source in self.ease and each.target not in self.ease and not each.need for each in self.graph)
        if only_for_news and self.rules.switches and not any(news):
            return
        if self._revision != (self.graph.revision, len(self.rules.late)):
            self._use(Progression(self.rules, self.progress.root, self.progress.banned))

    def _use(self, progress: Progression) -> None:
        self.progress, self._revision = progress, (self.graph.revision, len(self.rules.late))
        self._present = defaultdict(list)
        for situation in progress.situations:
            for node in sorted(node for node in progress.reached(situation) if node.kind != "target"):
                self._present[node].append(self.gates.holding(situation.flags))
                self._open(node, situation.flags)

    def _open(self, node: Node, flags: Flags) -> None:
        """A crossing that gates bear on is tried anew for each way in which they stand."""
        if node not in self._opened:
            self._opened[node] = set()
            for task in self._proposed(node):
                task.flags, task.gates = flags, self._gates_near(task)
                self._gated[node].append((task, set())) if task.gates else self.tasks.append(task)
        if flags not in self._opened[node]:
            self._opened[node].add(flags)
            for task, tried in self._gated[node]:
                own = task.gates & self.gates.holding(flags)
                if own not in tried and all(
                    is_met(self.need_of(each), flags) for each in (node, task.target) if each
                ):
                    self.tasks.append(replace(task, flags=flags, again=bool(tried)))
                    tried.add(own)

    def _gates_near(self, task: Task) -> frozenset[Gate]:
        found = {gate for node in (task.source, task.target) if node for gate, _ in self.need_of(node)}
        origin = self.origins.get(task.source)
        for crossing in task.crossings[: config.LOOKED_AT[0]] if self.gates.fixtures else ():
            points = [end.foot for end in crossing[:2] if end] + [each.centre for each in [crossing.via] if each]
            box = grown(bounds_of(points + ([origin.kcc.position] if origin else [])), self.sim.settings.height)
            found.update(each.gate for each in self.gates.near(box))
        return frozenset(found - {OPEN})

    def _proposed(self, node: Node) -> Iterator[Task]:
        own, proposals = None, list[tuple[dict[Node, Proposal], bool]]()
        yield from (Task(node, other, tuple(each)) for other, each in self._shores.get(node, {}).items())
        if node in self.origins:
            yield Task(node, None, (Crossing(None, None, leap=Leap(None)),))
            me = self.sim.character("pilot", self.sim.spawn)
            me.restore(self.origins[node])
            velocity = add(add(me.machine.hv, me.data.drift), (0.0, me.machine.vv, 0.0))
            if me.kcc.floor:
                return
            own = Spots([Row(node, End(me.position), me.position, ZERO, velocity)])
        elif node.kind == "ground":
            if self.grid.places[self.grid.members[node.number][0]].span:
                swims = into_volumes(self.grid, node.number, self.proposer.targets, self.sim.settings)
                yield from (Task(node, other, tuple(each)) for other, each in swims.items())
                return
            if node not in self.proposer.spots.number:
                own = Spots(ground_rows(self.grid, self.grid.members[node.number]))
            elif self._shimmies:
                proposals.append((self._shimmies.from_node(node), True))
            if crossings := probes(self.proposer.spots, node):
                yield Task(node, None, crossings)
        for found, lazy in ((self.proposer.from_node(node, own), node == SPAWN), *proposals):
            for other, each in found.items():
                yield Task(node, other, tuple(each.crossings), each.plain, lazy=lazy or bool(self._walks_to[other]))

    def _take(self, task: Task, outcome: Outcome) -> None:
        source, target, flags = task.source, task.target, task.flags
        if outcome.died:
            self.deadly.add(source)
        if target and outcome.way:
            self._add(source, target, outcome.way, flags)
        elif target and outcome.nearest and outcome.nearest[0] < self.misses.get(target, (math.inf,))[0]:
            self.misses[target] = outcome.nearest[0], source, outcome.nearest[1]
        for leap, rest in outcome.strays:
            other = self.node_at(rest, flags, source in self.origins)
            if other and source == SPAWN and not self.home:
                self.home = [other]
            if other and other != source and not self.graph.best(source, other, flags) and not leap.shimmy:
                key = source, other, task.gates & self.gates.holding(flags)
                count = self._confirmed[key] = self._confirmed.get(key, 0) + 1
                start = leap.start and End(leap.start.point, None, leap.start.mover)
                crossing = Crossing(start, End(rest.point, None, rest.mover), leap=leap._replace(landing=rest))
                lazy = bool(target) and other in self.ease
                self.tasks += [Task(source, other, (crossing,), not leap.extra_moves, lazy=lazy, flags=flags)] * (
                    count <= 2
                )

    def node_at(self, spot: Spot, flags: Flags, must: bool = False) -> Node | None:
        """Off the grid, a new node is made only in a wedge, unless there `must` be one."""
        if spot.mover is not None:
            deck = self._decks.get(deck_key(self.sim.world.bodies[spot.mover]))
            return deck and Node("deck", deck.mover)
        place = self.grid.locate(self.kcc_under(flags), spot.point, None, flags)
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

    def _add(self, source: Node, target: Node, way: ProvenLeap, flags: Flags) -> None:
        def place_of(node: Node, spot: Spot | None, end: End | None) -> int | None:
            points = [each for each in (spot and spot.point, end and end.foot) if each] * (node.kind == "ground")
            found = (self.grid.locate(self.kcc_under(flags), point, node.number) for point in points)
            return next((each for each in found if each is not None), None)

        leap = way.leap
        start, end = (
            place_of(source, leap.start, way.crossing.start),
            place_of(target, leap.landing, way.crossing.goal),
        )
        if (start is None and source.kind == "ground") or (end is None and target.kind == "ground"):
            return
        path = [leap.start.point] if leap.start and leap.start.mover is None else []
        # The last point of a teleport is far from the rest.
        path += way.path[: -1 if way.kind == "teleport" else None] or way.path
        need = self.need_of(source) | self.need_of(target) | self.gates.along(path, flags)
        landing = None
        if target in self.rules.switches and leap.landing:
            landing = self.node_at(leap.landing if leap.landing.mover is not None else Spot(way.path[-1]), flags)
        self.graph.add(Link(source, target, start, end, way, need=need, landing=landing))
        if way.state:
            self.origins.setdefault(target, way.state)


def _with_switches(
    sim: Simulation, gates: Gates, targets: Sequence[Target]
) -> tuple[list[Target], dict[Node, Switch]]:
    """These targets, and then one for each key and switch whose flags bear on anything, if it is not among them."""
    found, switches = list(targets), {}
    wanted = gates.causes(flag for gate in gates.bodies for flag in gate.flags)
    setters = [(Target.of(each), each.traits.sets) for each in sim.setup.markers]
    for body in (sim.world.bodies[number] for number in sorted(sim.world.volumes.keys() - sim.world.relays.keys())):
        if body.effect and not (body.effect.teleport or body.effect.kill):
            setters.append((Target(body.bounds(), solid=body, exists=body.exists or ALWAYS), body.effect.sets))
    for at, (target, signal) in enumerate(setters):
        if signal and not wanted.isdisjoint(signal.flags):
            is_listed = at < len(targets) and targets[at] == target
            found += [target] * (not is_listed)
            switches[Node("target", at if is_listed else len(found) - 1)] = Switch(signal, target.centre)
    return found, switches
