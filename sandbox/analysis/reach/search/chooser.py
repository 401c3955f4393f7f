"""Chooses what to try next. What an answer depends on comes first, and what only completes the map comes last."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Spot
from sandbox.analysis.reach.actions.envelope import envelope_of
from sandbox.analysis.reach.logic.bundles import bundles_of
from sandbox.analysis.reach.logic.gates import FREE, Need, gates_of
from sandbox.analysis.reach.logic.progression import Progression
from sandbox.analysis.reach.logic.situations import Rules, Situation
from sandbox.analysis.reach.search.agenda import Agenda
from sandbox.analysis.reach.search.attempts import Outcome
from sandbox.analysis.reach.search.batches import BatchRunner, next_batch
from sandbox.analysis.reach.search.destinations import leap_targets, respawn_states, walks_to_target, with_switches
from sandbox.analysis.reach.search.graph import SPAWN, Death, Graph, Link, Node
from sandbox.analysis.reach.search.node_map import NodeMap
from sandbox.analysis.reach.search.proposals import Proposer
from sandbox.analysis.reach.search.recording import Miss, Recorder
from sandbox.analysis.reach.search.spots import Spots, deck_rows, ground_rows
from sandbox.analysis.reach.search.tasks import Task, TaskMaker
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.analysis.reach.survey.platforms import MovingPlatform
from sandbox.analysis.reach.targets import Target
from sandbox.analysis.stages import stages
from sandbox.analysis.workers import Workers
from sandbox.edges.index import Progress
from sandbox.kcc.controller import Kcc
from sandbox.physics.logic import Flags, Signal
from sandbox.physics.mover_poses import MoverState
from sandbox.sim.character import CharacterState
from sandbox.sim.simulation import Simulation

_PATIENCE_DIVISOR = 3  # by which the patience is cut once every target is reached, since no answer waits on it
_TICKS_PER_TASK = 200  # a guess at what a waiting task will take, which serves only to show progress
_TRIES_BEFORE_BLIND_LEAPS = config.THOROUGH // 2  # at each proposed way out, since those are likelier to work
_MOST_COMPLETING_TRIES = 2  # at a link that no answer needs

Memory = dict[object, Outcome]  # of attempts, which outlasts an edit that is far from them


class _Pass(NamedTuple):
    """A pass is one round of tries at the links that only complete the map."""

    budget: float  # in ticks, at an effort of 1
    most_tries: int  # that a task has had when the pass is done with it
    simple: bool  # It uses no move but a single jump.

    def covers(self, task: Task) -> bool:
        """Return whether a task is for this pass."""
        return task.depth < self.most_tries and (task.is_simple or not self.simple)


class Search:
    """The search proves links between the nodes of a level, by choosing tasks and having them tried."""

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
        sim = workers.sim
        self.sim = sim
        self.workers = workers
        self.heartbeat: Callable[[], object] = lambda: None  # It is called often in long work, and may raise.
        self.grid = grid
        self.graph = Graph()
        self.gates = gates_of(sim)
        self.targets, switches = with_switches(sim, self.gates, targets)
        # The state in which the player leaves each node that is not stood on.
        self.origins = {SPAWN: start, **respawn_states(sim)}
        self._nodes = NodeMap(sim, grid, self.gates, decks, self.targets)

        deaths: dict[Node, list[Death]] = {}
        self.rules = Rules(
            graph=self.graph,
            gates=self.gates,
            switches=switches,
            need_of=self._nodes.need_of,
            aftermath=cache(self._nodes.aftermath),
            deaths=deaths,
            death_restarts=sim.setup.death_restarts,
            bundles=bundles_of(switches, self.gates),
        )
        flags, timed = self.gates.expected((start.poses or MoverState()).logic)
        self.progress = Progression(self.rules, Situation(SPAWN, flags, timed))
        self._progress_revision: object = None

        self.envelope = envelope_of(sim.settings, sim.moves)
        self.shared_proposer = workers.share(self._proposer_builder(decks))
        self.proposer = self.shared_proposer.tool
        self._link_one_way_walks()
        self._walked_from = self._link_walks_to_targets()

        maker = TaskMaker(workers, grid, self.shared_proposer, self._walked_from, with_shimmies=sweep)
        self.agenda = Agenda(self._nodes, maker, self.origins)
        self._runner = BatchRunner(workers, memory, self.origins, seed, sweep)
        self._recorder = Recorder(self._nodes, self.graph, self.agenda, self.origins, switches, deaths)

    def _proposer_builder(self, decks: Sequence[MovingPlatform]) -> Callable[[Simulation], Proposer]:
        world = self.sim.world
        rows = list(ground_rows(self.grid, range(len(self.grid.places))))
        for deck in self._nodes.decks.values():
            rows.extend(deck_rows(world, deck, deck.times))
        targets = dict(leap_targets(world, self.envelope, self.targets))
        return partial(Proposer, spots=Spots(rows), decks=decks, targets=targets)

    def _link_one_way_walks(self) -> None:
        for start, end in self.grid.one_way_walks():
            source = self._nodes.region_of(start)
            target = self._nodes.region_of(end)
            need = self.grid.walk_needs.get((start, end), FREE)
            self.graph.add(Link(source, target, start, end, need=need))

    def _link_walks_to_targets(self) -> dict[Node, list[Node]]:
        """Link the walks that touch each target, and return the regions in which each is touched."""
        walked_from = {}
        for number in range(len(self.targets)):
            node = Node("target", number)
            walks = walks_to_target(self._nodes, node)
            for walk in walks:
                self.graph.add(walk)
            walked_from[node] = sorted({walk.source for walk in walks})
        return walked_from

    # What is known

    @property
    def ease(self) -> dict[Node, float]:
        """Return the ease of the easiest way to each node that has been reached."""
        return self.progress.ease

    @property
    def home(self) -> list[Node]:
        """Return the node in which the player comes to stand after spawning, or nothing if none is known."""
        return self._recorder.home

    @property
    def ticks(self) -> int:
        """Return how many ticks all the tries have taken."""
        return self._runner.ticks

    @property
    def misses(self) -> dict[Node, Miss]:
        """Return the best failure at each node that a try has missed."""
        return self._recorder.misses

    @property
    def tried(self) -> int:
        """Return how many tries were played, and not remembered."""
        return self._runner.tried

    @property
    def ran_out(self) -> bool:
        """Return whether a budget ended with tries left toward a new node, or with situations left to follow."""
        for task in self.agenda.tasks:
            has_tries_left = task.crossings and task.depth < config.THOROUGH
            is_to_new_node = task.target and task.target not in self.ease
            if has_tries_left and is_to_new_node and self.agenda.applies(task, self.progress):
                return True
        return self.progress.ran_out

    def need_of(self, node: Node) -> Need:
        """Return how the gates must stand for a node to be there."""
        return self._nodes.need_of(node)

    def region_of(self, place: int) -> Node:
        """Return the node of the region that holds a place."""
        return self._nodes.region_of(place)

    def places_in(self, target: Target, margin: float) -> set[int]:
        """Return the places at which the capsule is within a margin of a target."""
        return self._nodes.places_in(target, margin)

    def kcc_under(self, flags: Flags) -> Kcc:
        """Return a controller that meets the still ground, and the fixtures that are there under these flags."""
        return self._nodes.kcc_under(flags)

    def node_at(self, spot: Spot, flags: Flags, must: bool = False) -> Node | None:
        """Return the node at a spot. Off the grid, a new one is made only in a wedge, or if there `must` be one."""
        return self._nodes.node_at(spot, flags, must)

    # Keeping up with the graph

    def refresh(self, only_for_news: bool = False) -> None:
        """Catch up with the graph, and propose the crossings from every node that has been reached.

        With `only_for_news`, a level that has switches is left as it is until a link leads to a new node.
        """
        if only_for_news and self.rules.switches and not self._has_link_to_new_node():
            return
        progress = self.progress
        if self._progress_revision != self.revision():
            self._use(Progression(self.rules, progress.root, progress.banned, progress.may_die))

    def allow_deaths(self, may_die: bool) -> None:
        """Say whether a way may go through a death, where there is no other."""
        self._use(Progression(self.rules, self.progress.root, self.progress.banned, may_die))

    @contextmanager
    def supposing(self, banned: Collection[Node] = (), given: Collection[str] = ()) -> Iterator[None]:
        """Suppose that some switches are never taken, or that some flags are on from the start.

        What is proved meanwhile stays.
        """
        root = self.progress.root
        may_die = self.progress.may_die
        fired = self.gates.firing(root.flags)
        flags, timed = self.gates.settled(root.flags, root.timed, [Signal(tuple(given))], fired)
        self._use(Progression(self.rules, Situation(SPAWN, flags, timed), banned, may_die))
        try:
            yield
        finally:
            self._use(Progression(self.rules, root, may_die=may_die))

    @contextmanager
    def trusting_doubted_links(self) -> Iterator[None]:
        """Count the links that have failed in play as ways again, for routes that may get over their breaks.

        No task may be tried meanwhile.
        """
        graph = self.graph
        progress = self.progress
        if not graph.doubted:
            yield
            return
        self.graph = self.rules.graph = graph.with_doubted()
        try:
            self._use(Progression(self.rules, progress.root, progress.banned, progress.may_die))
            yield
        finally:
            self.graph = self.rules.graph = graph
            self._use(Progression(self.rules, progress.root, progress.banned, progress.may_die))

    def _has_link_to_new_node(self) -> bool:
        ease = self.ease
        return any(link.source in ease and link.target not in ease and not link.need for link in self.graph)

    def revision(self) -> object:
        """Return a value that changes whenever a search over the flags goes out of date."""
        death_count = len({(node, death.need) for node, deaths in self.rules.deaths.items() for death in deaths})
        return self.graph.revision, len(self.rules.late), death_count

    def _use(self, progress: Progression) -> None:
        self.progress = progress
        self._progress_revision = self.revision()
        self.agenda.catch_up(progress)

    def try_batch(self, tasks: Sequence[Task], most_tries: float, in_budget: bool, simple: bool = False) -> bool:
        """Try a batch of the least tried of these tasks, and return whether there was any to try."""
        self.heartbeat()
        batch = next_batch(tasks, most_tries, in_budget)
        if not batch:
            return False
        for task, outcome in zip(batch, self._runner.run(batch, simple)):
            self._recorder.record(task, outcome, self.ease)
        return True

    # Getting to new nodes

    def explore(self, effort: float, on_progress: Progress, quick: bool = False, only: Node | None = None) -> None:
        """Get to all the ground and all the targets, or `only` to one.

        A `quick` search gives each crossing one try.
        """
        runner = self._runner
        sought = {only} if only else self.sought()
        patience = config.PATIENCE * effort
        last_gain_tick = runner.ticks
        best_score = 0.0
        share_done = 0.0
        while True:
            self.refresh()
            if only in self.ease:
                return
            score = len(self.ease) + sum(self.ease.values())
            if score > best_score:
                best_score = score
                last_gain_tick = runner.ticks
            tasks = self._tasks_leading_on()
            if self.ease.keys() >= sought:
                most_tries: float = config.THOROUGH
                budget = patience / _PATIENCE_DIVISOR
            else:
                most_tries = math.inf
                budget = patience
            if quick:
                most_tries = 1
            if not self.try_batch(tasks, most_tries, in_budget=runner.ticks - last_gain_tick < budget):
                return
            expected_ticks = runner.ticks + patience + _TICKS_PER_TASK * len(tasks)
            share_done = max(share_done, runner.ticks / expected_ticks)
            on_progress(share_done)

    def sought(self) -> set[Node]:
        """Return the targets on which an answer may depend. A checkpoint is not among them."""
        switches = self.rules.switches
        checkpoints = {node for node, switch in switches.items() if switch.respawn and not switch.signal.subjects}
        return {node for node in self.proposer.targets if node.kind == "target"} - checkpoints

    def _tasks_leading_on(self) -> list[Task]:
        agenda = self.agenda
        return [
            task
            for task in agenda.tasks
            if task.crossings and agenda.applies(task, self.progress) and self._leads_on(task)
        ]

    def _leads_on(self, task: Task) -> bool:
        """Return whether a task could get somewhere new, or get there more easily."""
        if not task.target:
            return not task.lazy
        if self.ease.get(task.target, -1.0) >= self.ease[task.source]:
            return False
        known = self.graph.best(task.source, task.target, task.flags)
        is_reached = task.target in self.ease
        if is_reached and task.depth >= config.THOROUGH:
            return False
        if not known or not known.survives:
            return True
        if is_reached and task.depth > 1:
            return False
        return known.ease < config.EASY

    # Getting out of traps

    def escape(self, finishes: Sequence[Node], effort: float, on_progress: Progress) -> None:
        """Look for a way out of every node that has none."""
        runner = self._runner
        first_tick = runner.ticks
        budget = config.ESCAPE_BUDGET * effort
        while True:
            self.refresh()
            stuck = self.progress.stuck([*self.home, *finishes])
            tasks = self.ways_out(stuck, finishes)
            if all(task.depth >= _TRIES_BEFORE_BLIND_LEAPS for task in tasks):
                self._list_blind_leaps(stuck)
                tasks = self.ways_out(stuck, finishes)
            untried = (task for task in tasks if not task.depth and not task.lazy)
            direct = [task for task in untried if task.target in self.ease and task.target not in stuck]
            if not self.try_batch(direct or tasks, config.THOROUGH, in_budget=runner.ticks - first_tick < budget):
                return
            on_progress((runner.ticks - first_tick) / budget)

    def ways_out(self, stuck: Mapping[Node, Situation], finishes: Sequence[Node]) -> list[Task]:
        """Return the tasks that are still to try from the nodes that have no way out."""
        agenda = self.agenda
        for node, situation in stuck.items():
            agenda.open([node], situation.flags)
        onward = {node: self.progress.reached(situation._replace(node=node)) for node, situation in stuck.items()}
        tasks = []
        for task in agenda.tasks:
            if task.source not in stuck or not task.crossings or task.depth >= config.THOROUGH:
                continue
            if agenda.gates_holding(task, task.flags) != agenda.gates_holding(task, stuck[task.source].flags):
                continue
            if task.target not in onward[task.source] and not self.is_dead_end(task.target, finishes):
                tasks.append(task)
        return tasks

    def is_dead_end(self, node: Node | None, finishes: Collection[Node]) -> bool:
        """Return whether a node is a target that is neither a finish nor a switch."""
        if not node or node.kind != "target":
            return False
        return node not in finishes and node not in self.rules.switches

    def _list_blind_leaps(self, stuck: Mapping[Node, Situation]) -> None:
        for node in sorted(stuck):
            self.agenda.list_blind_leaps(node, stuck[node].flags)

    # Completing the map

    def complete(self, effort: float, on_progress: Progress) -> None:
        """Link the neighbours that are joined only by a longer way, and look for easier ways than those known."""
        # Where getting anywhere took much, little is spent on the second tries.
        difficulty = max(1.0, self._runner.ticks / effort / config.HARD_LINK_BUDGET / 2)
        hard_budget = config.HARD_LINK_BUDGET / difficulty**2
        # First comes a quick try with a single jump, then a thorough one, and then tries with any moves.
        passes = (
            _Pass(config.LINK_BUDGET, most_tries=1, simple=True),
            _Pass(hard_budget, most_tries=_MOST_COMPLETING_TRIES, simple=True),
            _Pass(hard_budget, most_tries=_MOST_COMPLETING_TRIES, simple=False),
        )
        budgets = [link_pass.budget for link_pass in passes]
        for number, on_pass_progress in enumerate(stages(on_progress, budgets)):
            self._run_pass(passes[number], effort, on_pass_progress)
            self.refresh()

    def _run_pass(self, link_pass: _Pass, effort: float, on_progress: Progress) -> None:
        runner = self._runner
        first_tick = runner.ticks
        budget = link_pass.budget * effort
        while runner.ticks - first_tick < budget:
            self.refresh(only_for_news=True)
            useful = (task for task in self.agenda.tasks if task.crossings and self._would_add_link(task))
            tasks = [task for task in useful if link_pass.covers(task)]
            if not self.try_batch(tasks, link_pass.most_tries, in_budget=True, simple=link_pass.simple):
                return
            on_progress((runner.ticks - first_tick) / budget)

    def _would_add_link(self, task: Task) -> bool:
        """Return whether a task could add a link that the map lacks, or improve on one that it has."""
        if not task.target or task.source not in self.ease or task.again:
            return False
        known = self.graph.best(task.source, task.target, task.flags)
        if known:
            could_use_fewer_moves = bool(task.plain and known.way and known.way.extra_moves)
            return not task.lazy and (known.ease < config.EASY or could_use_fewer_moves)
        if self._is_doorway(task.source) or self._is_doorway(task.target):
            return False  # A doorway is walked through.
        if task.target.kind == "ground":
            return (task.plain and task.source.kind == "ground") or not task.depth
        regions = self._walked_from.get(task.target, ())
        is_walked_to = any(self.ease.get(region, 0.0) >= self.ease[task.source] for region in regions)
        return task.plain and not task.depth and not is_walked_to

    def _is_doorway(self, node: Node) -> bool:
        """Return whether a node is there only while some fixture is out of the way."""
        return any(not must_hold for _, must_hold in self._nodes.need_of(node))
