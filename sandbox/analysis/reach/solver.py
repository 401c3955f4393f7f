"""The whole of reach, from the survey to the result."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.gates import SPENT, is_met
from sandbox.analysis.reach.result import MarkerReach, ReachMap, Region, RegionLink, Status, Trap
from sandbox.analysis.reach.routes.following import RouteState
from sandbox.analysis.reach.routes.router import Goal, Router
from sandbox.analysis.reach.routes.skips import with_skips
from sandbox.analysis.reach.routes.verdicts import Replayer, controls_of, proved, verdicts
from sandbox.analysis.reach.search.blind_leaps import groups_of
from sandbox.analysis.reach.search.chooser import Memory, Search
from sandbox.analysis.reach.search.graph import SPAWN, Link, Node
from sandbox.analysis.reach.survey.places import Place
from sandbox.analysis.reach.survey.platforms import MovingPlatform, deck_bodies, survey_deck
from sandbox.analysis.reach.survey.surveyor import Surveyor
from sandbox.analysis.reach.targets import Target, is_finish
from sandbox.analysis.stages import silent, stages
from sandbox.analysis.workers import Workers
from sandbox.collector import collector_slowed
from sandbox.edges.index import Progress
from sandbox.geometry.vec import Vec, around, touching, vec
from sandbox.level.edit import Edit
from sandbox.level.marker import Marker
from sandbox.physics.bounds_index import swept_bounds
from sandbox.sim.character import CharacterState
from sandbox.sim.simulation import Simulation

# The settings that the survey depends on.
_SHAPE = {"radius", "height", "step_height", "max_slope", "swim_speed", "swim_bank"}


class Reach:
    """It keeps what an edit does not touch, so the same answer comes sooner the second time."""

    def __init__(self, sim: Simulation, seed: int = config.SEED) -> None:
        self.sim, self._seed = sim, seed
        self._surveyor, self._memory = Surveyor(), Memory()
        self._solved: tuple[Search, Router] | None = None

    def apply(self, edit: Edit) -> None:
        sim = self.sim
        settings, rule, cursor, lowest = sim.settings, sim.edges.rule, sim.world.cursor, sim.world.lowest()
        sim.apply(edit)
        changed = sim.settings.differences(settings).keys()
        if changed & _SHAPE or rule != sim.edges.rule:
            self._surveyor.forget()
        if changed or rule != sim.edges.rule or sim.world.lowest() < lowest:
            self._memory.clear()
        for body in (body for change in cursor.net_changes() for body in (change.before, change.after) if body):
            box = swept_bounds(body) if body.motion else body.bounds()
            self._surveyor.forget(box)
            acts = body.motion or (body.effect and body.effect.sets)
            for key in [key for key, each in self._memory.items() if acts or touching(each.box, box)]:
                del self._memory[key]

    def _search(
        self,
        workers: Workers,
        on_progress: Progress,
        targets: Sequence[Target],
        start: CharacterState | None,
        quick: bool = False,
    ) -> Search:
        sim, grid = self.sim, self._surveyor.survey(workers, on_progress, coarse=quick)
        decks: list[MovingPlatform] = list(
            workers.map(survey_deck, [(own, min(grid.cell, config.SPACING)) for own in deck_bodies(sim.world)])
        )
        start = start or sim.character("pilot", sim.spawn).save()
        return Search(workers, grid, decks, targets, start, self._memory, self._seed, sweep=not quick)

    @collector_slowed()
    def solve(self, workers: Workers, on_progress: Progress | None = None, effort: float = 1.0) -> ReachMap:
        markers = self.sim.setup.markers
        surveying, exploring, escaping, completing, routing = stages(on_progress, (4, 3, 1, 2, 2))
        search = self._search(workers, surveying, [Target.of(each) for each in markers], None)
        finishes = [Node("target", number) for number, each in enumerate(markers) if is_finish(each)]
        search.explore(effort, exploring)
        known = len(search.ease)
        search.escape(finishes, effort, escaping)
        search.complete(effort, completing)
        # A way out may lead to a key, and that to more of the level.
        for _ in range(config.MOST_SURPRISES):
            if known == (known := len(search.ease)):
                break
            search.explore(effort / 4, silent)
            search.escape(finishes, effort / 4, silent)
        router = self._router(search, len(markers), finishes, effort)
        found = verdicts(search, router, markers, effort, routing)
        traps, unsure = _traps(search, router, finishes)
        self._solved = search, router
        found = with_skips(search, found, self._seed, effort)
        grid, home = search.grid, [node.number for node in search.home if node.kind == "ground"]
        regions = list(_regions(search, {each for trap in traps for each in trap.regions}, unsure))
        routing(1.0)
        links, places = list(_region_links(search)), np.array(grid.region, np.int64)
        return ReachMap(
            found,
            regions,
            links,
            traps,
            home[0] if home else None,
            search.ran_out,
            grid.cell,
            grid.feet,
            places,
            search.tried,
        )

    def _router(self, search: Search, count: int, finishes: Sequence[Node], effort: float) -> Router:
        """Where a link fails in play and a target is lost by that, the search goes on without it."""
        router = Router(search, self._seed)
        for _ in range(config.THOROUGH):
            # Ground behind a timed gate counts only if the player can get there in time.
            racing = (node for node, each in search.progress.best.items() if each.timed and node.kind == "ground")
            goals = [Goal([Node("target", number)]) for number in range(count)]
            goals += [Goal(search.grid.members[node.number]) for node in racing if not search.need_of(node)][
                : config.LOOKED_AT[1]
            ]
            ends = router.routes(goals, silent)[:count]
            lost = any(end is None and Node("target", n) in search.ease for n, end in enumerate(ends))
            if not (lost and router.failures):
                break
            while router.failures:
                search.graph.doubt(router.failures.pop())
            search.explore(effort / 2, silent)
            search.escape(finishes, effort / 4, silent)
            router.take_new_links()
        return router

    def without(self, marker: int, tick: int, wanted: Sequence[int]) -> list[MarkerReach | None]:
        """After `solve`: new routes to the `wanted` markers, which leave out what one marker's route does at a
        tick.
        """
        assert self._solved
        (search, router), nodes = self._solved, [Node("target", each) for each in wanted]
        router.leave_out(router.latest[Node("target", marker)], tick)
        search.refresh()
        for node in nodes:
            search.explore(config.DETOUR_EFFORT, silent, only=node)
        router.take_new_links()
        ends, replayer, markers = (
            router.routes([Goal([each]) for each in nodes], silent),
            Replayer(search),
            self.sim.setup.markers,
        )
        return [
            proved(search, router, replayer, markers[n], n, end) if end else None for n, end in zip(wanted, ends)
        ]

    def end_of(self, marker: int) -> RouteState:
        """After `solve`: where the latest route to a marker ends."""
        assert self._solved
        return self._solved[1].latest[Node("target", marker)]

    def onward(self, at: RouteState, wanted: Sequence[int]) -> tuple[int, RouteState] | None:
        """After `solve`: the nearest of the `wanted` markers from a moment, and the end of a way on to it."""
        assert self._solved
        found = self._solved[1].onward(at, [Node("target", each) for each in wanted])
        return found and (found[0].number, found[1])

    def route(
        self,
        workers: Workers,
        point: Vec,
        start: CharacterState | None = None,
        effort: float = 1.0,
        on_progress: Progress | None = None,
    ) -> MarkerReach:
        """To a point, from the spawn or from the state of a character."""
        surveying, exploring, completing = stages(on_progress, (4, 3, 1))
        target = Target(around(point, 0.0), 0.99 * config.ARRIVED, by_foot=True)
        search = self._search(workers, surveying, [target], start)
        search.explore(effort, exploring)
        search.complete(effort / 4, completing)
        (found,) = verdicts(
            search, self._router(search, 1, (), effort), [Marker("the point", point)], effort, silent
        )
        end = found.nearest or search.origins[SPAWN].kcc.position
        return replace(found, nearest=end, miss=math.dist(end, point))

    def stood_on(self, workers: Workers, effort: float, on_progress: Progress) -> list[Place]:
        """Places all over the ground that a short search gets to."""
        surveying, exploring = stages(on_progress, (2, 1))
        search = self._search(workers, surveying, (), None, quick=True)
        search.explore(effort, exploring, quick=True)
        regions = sorted(node.number for node in search.ease if node.kind == "ground")
        return [search.grid.places[place] for region in regions for place in search.grid.members[region]]


def _traps(search: Search, router: Router, finishes: Sequence[Node]) -> tuple[list[Trap], set[int]]:
    """Also returns the regions that may be traps, though that is not sure."""
    search.refresh()
    grid, sim, progress, ends = search.grid, search.sim, search.progress, [*search.home, *finishes]
    stuck = {node: each for node, each in progress.stuck(ends).items() if node != SPAWN} if search.home else {}
    untried = {task.source for task in search.ways_out(stuck, finishes)}
    untried |= {node for node in stuck if node.kind == "ground" and not search.has_fanned(node)}
    onward = {node: progress.reached(each._replace(node=node)).keys() for node, each in stuck.items()}
    found, replayer = [], Replayer(search)
    for nodes in groups_of(search.graph, [node for node in stuck if untried.isdisjoint(onward[node])]):
        group = sorted(
            (node.number for node in nodes if node.kind == "ground"), key=lambda region: -grid.area(region)
        )
        if not group:
            continue
        situation = min((stuck[Node("ground", region)] for region in group), key=lambda each: len(each.stops))
        own = [region for region in group if stuck[Node("ground", region)] is situation]
        own = [region for region in own if not search.need_of(Node("ground", region))] or own
        (end,) = router.routes(
            [Goal([place for region in own for place in grid.members[region]], situation.stops)], silent
        )
        if not (end and (end := router.follower.come_to_rest(end)) and replayer.state_after(end, end.tick)):
            continue
        # The route may have passed through the very switch that was thought to be missing.
        here = router.situation_at(end) if search.gates.bodies else situation
        if not here or (here is not situation and progress.escapes(here, ends)):
            stuck = {node: each for node, each in stuck.items() if node not in nodes}
            continue
        can_die = all(not search.deadly.isdisjoint(onward[Node("ground", region)]) for region in group)
        flags = (flag for gate in search.gates.bodies for flag in gate.flags if not flag.startswith(SPENT))
        area, missing = sum(map(grid.area, group)), progress.missing(here, ends, flags)
        found.append(Trap(tuple(group), end.position, area, sim.script(controls_of(end)), can_die, missing))
    trapped = {region for trap in found for region in trap.regions}
    return sorted(found, key=lambda trap: -trap.area), {n.number for n in stuck if n.kind == "ground"} - trapped


def _regions(search: Search, trapped: set[int], unsure: set[int]) -> Iterator[Region]:
    grid = search.grid
    for number, members in enumerate(grid.members):
        feet = grid.feet[members]
        middle = vec(feet[((feet - feet.mean(axis=0)) ** 2).sum(axis=1).argmin()])
        status: Status = (
            "trap" if number in trapped else "reachable" if Node("ground", number) in search.ease else "unreachable"
        )
        yield Region(status, grid.area(number), middle, number in unsure)


def _region_links(search: Search) -> Iterator[RegionLink]:
    """A chain of links through movers and volumes counts as one. Each pair of regions keeps its easiest."""
    graph, grid, flags = search.graph, search.grid, {each.flags for each in search.progress.situations}

    def links_from(node: Node) -> list[Link]:
        return [link for link in graph.links[node].values() if any(is_met(link.need, each) for each in flags)]

    for source in sorted(node for node in search.ease if node.kind == "ground"):
        best: dict[Node, list[Link]] = {}
        chains = [[link] for link in links_from(source)]
        for chain in chains:
            node, ease = chain[-1].target, min(link.ease for link in chain)
            if (
                node != source
                and node.kind != "target"
                and (node not in best or ease > min(each.ease for each in best[node]))
            ):
                best[node] = chain
                chains += [[*chain, link] for link in links_from(node) if node.kind != "ground"]
        for node, chain in sorted(
            (item for item in best.items() if item[0].kind == "ground"), key=lambda item: item[0]
        ):
            ways = tuple(link.way for link in chain if link.way)
            kinds = ["ride" for link in chain if link.target.kind == "deck"] + [way.kind for way in ways]
            kind = next((each for each in ("ride", "teleport", "launch") if each in kinds), (*kinds, "walk")[0])
            start, end = (
                (ways[0].path[0], ways[-1].path[-1])
                if ways
                else (grid.places[at or 0].foot for at in chain[0][2:4])
            )
            yield RegionLink(source.number, node.number, kind, start, end, ways)
