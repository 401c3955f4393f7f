"""The whole of reach, from the survey to the result."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.region_map import region_links_of, regions_of
from sandbox.analysis.reach.result import MarkerReach, ReachMap
from sandbox.analysis.reach.routes.arrivals import Arrivals
from sandbox.analysis.reach.routes.finishing import Finishing, judge_finishing
from sandbox.analysis.reach.routes.last_resort import LastResort
from sandbox.analysis.reach.routes.router import Goal, Router
from sandbox.analysis.reach.routes.skips import with_skips
from sandbox.analysis.reach.routes.traps import find_traps
from sandbox.analysis.reach.routes.verdicts import unfinished, verdicts, verdicts_so_far
from sandbox.analysis.reach.search.chooser import Memory, Search
from sandbox.analysis.reach.search.errands import leave_checkpoints
from sandbox.analysis.reach.search.graph import SPAWN, Node, finish_nodes
from sandbox.analysis.reach.survey.places import Place
from sandbox.analysis.reach.survey.platforms import MovingPlatform, deck_bodies, survey_deck
from sandbox.analysis.reach.survey.surveyor import Surveyor
from sandbox.analysis.reach.survey.tiles import cell_size
from sandbox.analysis.reach.targets import Target
from sandbox.analysis.stages import Stopped, creeping, silent, stages
from sandbox.analysis.workers import Workers
from sandbox.collector import collector_slowed
from sandbox.edges.index import Progress
from sandbox.geometry.vec import Vec, around, touching
from sandbox.level.edit import Edit
from sandbox.level.marker import Marker
from sandbox.physics.body import Body
from sandbox.physics.bounds_index import swept_bounds
from sandbox.sim.character import CharacterState
from sandbox.sim.simulation import Simulation

# The survey depends on these settings, and on no others.
_SURVEY_SETTINGS = {"radius", "height", "step_height", "max_slope", "swim_speed", "swim_bank"}
_FOLLOW_UP_SHARE = 0.25  # of the effort, for a pass that only adds to the main one, and may be made many times
_REPAIR_SHARE = 0.5  # of the effort, for finding ways round the links that failed in play
_USUAL_BEATS = 50  # batches and links in a stage of unknown length, which only paces the progress bar
_ARRIVAL_RADIUS = 0.99 * config.ARRIVED  # metres. It is a little short, so that a route ends inside the limit.


class Reach:
    """The solver for one simulation. It keeps what an edit does not touch, so a second answer comes sooner."""

    def __init__(self, sim: Simulation, seed: int = config.SEED) -> None:
        self.sim = sim
        self._seed = seed
        self._surveyor = Surveyor()
        self._memory = Memory()

    def apply(self, edit: Edit) -> None:
        """Apply an edit to the simulation, and forget the survey and the tries that it may have changed."""
        sim = self.sim
        old_settings = sim.settings
        old_rule = sim.edges.rule
        cursor = sim.world.cursor
        old_lowest = sim.world.lowest()
        sim.apply(edit)
        changed_settings = sim.settings.differences(old_settings).keys()
        has_new_rule = old_rule != sim.edges.rule
        if changed_settings & _SURVEY_SETTINGS or has_new_rule:
            self._surveyor.forget()
        if changed_settings or has_new_rule or sim.world.lowest() < old_lowest:
            self._memory.clear()
        for change in cursor.net_changes():
            for body in (change.before, change.after):
                if body:
                    self._forget_around(body)

    def _forget_around(self, body: Body) -> None:
        """Forget the survey and the tries near a body. A mover or a switch may act on any try, however far."""
        box = swept_bounds(body) if body.motion else body.bounds()
        self._surveyor.forget(box)
        if body.motion or (body.effect and body.effect.sets):
            self._memory.clear()
            return
        stale_keys = [key for key, outcome in self._memory.items() if touching(outcome.box, box)]
        for key in stale_keys:
            del self._memory[key]

    @collector_slowed()
    def solve(
        self,
        workers: Workers,
        on_progress: Progress | None = None,
        effort: float = 1.0,
        on_found: Callable[[list[Marker]], object] | None = None,
    ) -> ReachMap:
        """Return the answer for every marker, with the level's regions, links and traps.

        `on_found` is given the markers as ways to them are found, before their routes have been played.
        If `on_progress` raises Stopped, the routes that have been found are played, until it raises that again.
        The result is then partial.
        """
        markers = self.sim.setup.markers
        surveying, searching, judging = stages(on_progress, (3, 8, 4))
        try:
            search = self._search(workers, surveying, [Target.of(marker) for marker in markers], start=None)
        except Stopped:
            return _nothing_known(self.sim)
        finishing = Finishing(answers=[], traps=[])
        last_resort = LastResort(search, effort)
        router = None
        try:
            _search_the_level(search, last_resort, effort, _announcing(search, searching, on_found))
            router = Router(search, self._seed)
            self._judge(search, router, last_resort, finishing, effort, judging)
        except Stopped:
            search.heartbeat = partial(judging, 0.0)
            search.refresh()
            if not finishing.answers:
                finishing.answers = verdicts_so_far(search, router or Router(search, self._seed), markers)
            return replace(_reach_map_of(search, finishing), is_partial=True)
        judging(1.0)
        return _reach_map_of(search, finishing)

    def _judge(
        self,
        search: Search,
        router: Router,
        last_resort: LastResort,
        finishing: Finishing,
        effort: float,
        on_progress: Progress,
    ) -> None:
        """Play the routes, and find the traps, the skips and the soft-locks. Each goes into `finishing` at once."""
        markers = self.sim.setup.markers
        finishes = finish_nodes(markers)
        routing, explaining, trapping, skipping, judging = stages(on_progress, (3, 1, 1, 1, 2))
        search.heartbeat = creeping(routing, len(search.ease))
        _test_routes(search, router, last_resort, len(markers), finishes, effort)
        search.heartbeat = partial(explaining, 0.0)
        finishing.answers = verdicts(search, router, last_resort.failing_jumps, markers, effort, explaining)
        search.heartbeat = creeping(trapping, _USUAL_BEATS)
        arrivals = Arrivals(search, router, finishes)
        traps, finishing.unsure_regions = find_traps(search, arrivals, finishes)
        finishing.traps = [proved.trap for proved in traps]
        search.heartbeat = creeping(skipping, _USUAL_BEATS)
        finishing.answers = with_skips(search, finishing.answers, self._seed, effort)
        search.heartbeat = creeping(judging, _USUAL_BEATS)
        judge_finishing(search, arrivals, finishing, traps, effort)

    def route(
        self,
        workers: Workers,
        point: Vec,
        start: CharacterState | None = None,
        effort: float = 1.0,
        on_progress: Progress | None = None,
    ) -> MarkerReach:
        """Return a route to a point or the nearest miss, from the spawn or from the state of a character."""
        surveying, exploring, completing, routing = stages(on_progress, (4, 3, 1, 1))
        target = Target(around(point, 0.0), _ARRIVAL_RADIUS, by_foot=True)
        search = self._search(workers, surveying, [target], start)
        search.explore(effort, exploring)
        search.complete(effort * _FOLLOW_UP_SHARE, completing)
        search.heartbeat = creeping(routing, _USUAL_BEATS)
        last_resort = LastResort(search, effort)
        _explore_past_gaps(search, last_resort, finishes=(), effort=effort)
        router = Router(search, self._seed)
        _test_routes(search, router, last_resort, target_count=1, finishes=(), effort=effort)
        (answer,) = verdicts(
            search, router, last_resort.failing_jumps, [Marker("the point", point)], effort, silent
        )
        end = answer.nearest or search.origins[SPAWN].kcc.position
        return replace(answer, nearest=end, miss=math.dist(end, point))

    def stood_on(self, workers: Workers, effort: float, on_progress: Progress) -> list[Place]:
        """Return places all over the ground that a short search gets to."""
        surveying, exploring = stages(on_progress, (2, 1))
        search = self._search(workers, surveying, targets=(), start=None, quick=True)
        search.explore(effort, exploring, quick=True)
        regions = sorted(node.number for node in search.ease if node.kind == "ground")
        return [search.grid.places[place] for region in regions for place in search.grid.members[region]]

    def _search(
        self,
        workers: Workers,
        on_progress: Progress,
        targets: Sequence[Target],
        start: CharacterState | None,
        quick: bool = False,
    ) -> Search:
        """Survey the level, and return a search of it that has yet to explore."""
        sim = self.sim
        grid = self._surveyor.survey(workers, on_progress, coarse=quick)
        deck_spacing = min(grid.cell, config.SPACING)
        deck_jobs = [(bodies, deck_spacing) for bodies in deck_bodies(sim.world)]
        decks: list[MovingPlatform] = list(workers.map(survey_deck, deck_jobs))
        start = start or sim.character("pilot", sim.spawn).save()
        return Search(workers, grid, decks, targets, start, self._memory, self._seed, sweep=not quick)


def _search_the_level(search: Search, last_resort: LastResort, effort: float, on_progress: Progress) -> None:
    """Prove the links that the answers and the map need."""
    finishes = finish_nodes(search.sim.setup.markers)
    exploring, escaping, completing, following_up = stages(on_progress, (4, 1, 2, 1))
    search.explore(effort, exploring)
    explored_count = len(search.ease)
    search.escape(finishes, effort, escaping)
    search.complete(effort, completing)
    search.heartbeat = creeping(following_up, _USUAL_BEATS)
    _explore_further(search, finishes, effort, explored_count)
    _explore_past_gaps(search, last_resort, finishes, effort)
    _explore_past_deaths(search, finishes, effort)
    following_up(1.0)


def _announcing(
    search: Search, on_progress: Progress, on_found: Callable[[list[Marker]], object] | None
) -> Progress:
    """Return a callback of progress that also tells `on_found` of the markers that have just been reached."""
    if not on_found:
        return on_progress
    unreached = {Node("target", number): marker for number, marker in enumerate(search.sim.setup.markers)}

    def report(share: float) -> None:
        reached = sorted(unreached.keys() & search.ease.keys())
        if reached:
            on_found([unreached.pop(node) for node in reached])
        on_progress(share)

    return report


def _test_routes(
    search: Search,
    router: Router,
    last_resort: LastResort,
    target_count: int,
    finishes: Sequence[Node],
    effort: float,
) -> None:
    """Play a route to each target.

    Where a link fails in play and a target is lost by that, the search goes on without the link.
    """
    targets = [Node("target", number) for number in range(target_count)]
    for _ in range(config.REPAIRS):
        goals = [Goal([target]) for target in targets] + _goals_behind_timed_gates(search)
        ends = router.routes(goals, silent)
        is_target_lost = any(end is None and target in search.ease for target, end in zip(targets, ends))
        if not (is_target_lost and router.failures):
            break
        while router.failures:
            search.graph.doubt(router.failures.pop())
        search.explore(effort * _REPAIR_SHARE, silent)
        search.escape(finishes, effort * _FOLLOW_UP_SHARE, silent)
        _explore_past_gaps(search, last_resort, finishes, effort)
        router.take_new_links()


def _reach_map_of(search: Search, finishing: Finishing) -> ReachMap:
    return ReachMap(
        markers=finishing.answers,
        regions=regions_of(search, finishing.traps, finishing.unsure_regions),
        links=region_links_of(search),
        traps=finishing.traps,
        home=next((node.number for node in search.home if node.kind == "ground"), None),
        ran_out=search.ran_out,
        cell=search.grid.cell,
        feet=search.grid.feet,
        region=np.array(search.grid.region, np.int64),
        tried=search.tried,
        orders_untried=finishing.orders_untried,
    )


def _nothing_known(sim: Simulation) -> ReachMap:
    """Return the result of a search that was stopped before it had surveyed the ground."""
    return ReachMap(
        markers=[unfinished(sim, marker) for marker in sim.setup.markers],
        regions=[],
        links=[],
        traps=[],
        home=None,
        ran_out=True,
        cell=cell_size(sim),
        feet=np.empty((0, 3)),
        region=np.empty(0, np.int64),
        is_partial=True,
    )


def _explore_further(search: Search, finishes: Sequence[Node], effort: float, explored_count: int) -> None:
    """Explore again for as long as more nodes have been reached than the last exploration left.

    A way out may lead to a key, and that to more of the level.
    """
    for _ in range(config.MOST_FOLLOW_UPS):
        reached_count = len(search.ease)
        if reached_count == explored_count:
            break
        explored_count = reached_count
        search.explore(effort * _FOLLOW_UP_SHARE, silent)
        search.escape(finishes, effort * _FOLLOW_UP_SHARE, silent)


def _explore_past_gaps(search: Search, last_resort: LastResort, finishes: Sequence[Node], effort: float) -> None:
    """Try every button at the gaps that keep targets out of reach, and explore beyond each that is crossed."""
    while last_resort.cross_a_gap():
        _explore_further(search, finishes, effort, explored_count=0)


def _explore_past_deaths(search: Search, finishes: Sequence[Node], effort: float) -> None:
    """If a target is still out of reach, see whether a death leads on, as it may after a switch in a pit."""
    if not search.rules.switches or search.ease.keys() >= search.sought():
        return
    reached_before = set(search.ease)
    leave_checkpoints(search)
    search.allow_deaths(may_die=True)
    if not reached_before.issuperset(search.ease):
        _explore_further(search, finishes, effort, explored_count=0)
    if all(node in reached_before or node.kind == "checkpoint" for node in search.ease):
        search.allow_deaths(may_die=False)


def _goals_behind_timed_gates(search: Search) -> list[Goal]:
    """Return goals on the ground behind timed gates, which counts only if the player can get there in time."""
    goals = [
        Goal(search.grid.members[node.number])
        for node, situation in search.progress.best.items()
        if situation.timed and node.kind == "ground" and not search.need_of(node)
    ]
    return goals[: config.MOST_TIMED_GOALS]
