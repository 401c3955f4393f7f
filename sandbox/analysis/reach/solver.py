"""The whole of reach, from the survey to the result."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.decks import Deck, deck_bodies, survey_deck
from sandbox.analysis.reach.graph import SPAWN, Graph, Link, Node
from sandbox.analysis.reach.navgrid import NavGrid
from sandbox.analysis.reach.places import Place
from sandbox.analysis.reach.result import MarkerReach, ReachMap, Region, RegionLink, Status, Trap
from sandbox.analysis.reach.routes import Router
from sandbox.analysis.reach.search import Memory, Search
from sandbox.analysis.reach.surveyor import Surveyor
from sandbox.analysis.reach.targets import Target, is_finish
from sandbox.analysis.reach.traps import groups_of
from sandbox.analysis.reach.verdicts import Replayer, controls_of, verdicts
from sandbox.analysis.stages import silent, stages
from sandbox.analysis.workers import Workers
from sandbox.edges.index import Progress
from sandbox.geometry.vec import Vec, around, touching, vec
from sandbox.level.edit import Edit
from sandbox.level.marker import Marker
from sandbox.physics.bounds_index import swept_bounds
from sandbox.sim.character import CharacterState
from sandbox.sim.simulation import Simulation

_SHAPE = {"radius", "height", "step_height", "max_slope"}  # the settings that the survey depends on


class Reach:
    """It keeps what an edit does not touch, so the same answer comes sooner the second time."""

    def __init__(self, sim: Simulation, seed: int = config.SEED) -> None:
        self.sim, self._seed = sim, seed
        self._surveyor, self._memory = Surveyor(), Memory()

    def apply(self, edit: Edit) -> None:
        sim = self.sim
        settings, rule, cursor, lowest = sim.settings, sim.edges.rule, sim.world.cursor, sim.world.lowest()
        sim.apply(edit)
        changed = sim.settings.differences(settings).keys()
        if changed & _SHAPE or rule != sim.edges.rule:
            self._surveyor.forget()
        if changed or rule != sim.edges.rule or sim.world.lowest() < lowest:
            self._memory.clear()
        for body in (body for change in cursor.net_changes() for body in change[:2] if body):
            box = swept_bounds(body) if body.motion else body.bounds()
            self._surveyor.forget(box)
            for key in [key for key, each in self._memory.items() if body.motion or touching(each.box, box)]:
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
        decks: list[Deck] = list(
            workers.map(survey_deck, [(own, min(grid.cell, config.SPACING)) for own in deck_bodies(sim.world)])
        )
        start = start or sim.character("pilot", sim.spawn).save()
        return Search(workers, grid, decks, targets, start, self._memory, self._seed, sweep=not quick)

    def solve(self, workers: Workers, on_progress: Progress | None = None, effort: float = 1.0) -> ReachMap:
        markers = self.sim.setup.markers
        surveying, exploring, escaping, completing, routing = stages(on_progress, (4, 3, 1, 2, 2))
        search = self._search(workers, surveying, [Target.of(each) for each in markers], None)
        finishes = [Node("target", number) for number, each in enumerate(markers) if is_finish(each)]
        search.explore(effort, exploring)
        search.escape(finishes, effort, escaping)
        known = len(search.ease)
        search.complete(effort, completing)
        if len(search.ease) > known:
            search.explore(effort / 4, silent)
            search.escape(finishes, effort / 4, silent)
        router = self._router(search, finishes, effort)
        found = verdicts(search, router, markers, routing)
        traps, unsure = _traps(search, router, finishes)
        grid, home = search.grid, [node.number for node in search.home if node.kind == "ground"]
        regions = list(_regions(search, {each for trap in traps for each in trap.regions}, unsure))
        routing(1.0)
        links, places = list(_region_links(search.graph, grid)), np.array(grid.region, np.int64)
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

    def _router(self, search: Search, finishes: Sequence[Node], effort: float) -> Router:
        """Where a link fails in play and a target is lost by that, the search goes on without it."""
        router = Router(search, self._seed)
        for _ in range(config.THOROUGH):
            goals = [[node] for node in search.ease if node.kind == "target"]
            if all(router.routes(goals, silent)) or not router.failures:
                break
            while router.failures:
                search.graph.doubt(router.failures.pop())
            search.explore(effort / 2, silent)
            search.escape(finishes, effort / 4, silent)
            router.take_new_links()
        return router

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
        (found,) = verdicts(search, self._router(search, (), effort), [Marker("the point", point)], silent)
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
    grid, sim, safe = search.grid, search.sim, search.graph.leading_to([*search.home, *finishes])
    stuck = (
        {node for node in search.ease.keys() - safe if node.kind in ("ground", "deck", "volume")}
        if search.home
        else set[Node]()
    )
    untried = {task.source for task in search.ways_out(safe)}
    untried |= {node for node in stuck if node.kind == "ground" and not search.has_fanned(node)}
    sure = stuck - search.graph.leading_to(untried)
    deadly = search.graph.leading_to(search.deadly)
    groups = [[node.number for node in group if node.kind == "ground"] for group in groups_of(search.graph, sure)]
    groups = [sorted(group, key=lambda region: -len(grid.members[region])) for group in groups if group]
    ends = router.routes(
        [[place for region in group for place in grid.members[region]] for group in groups], silent
    )
    found, replayer = [], Replayer(search)
    for group, end in zip(groups, ends):
        if end and (end := router.come_to_rest(end)) and replayer.state_after(end, end.tick):
            area = sum(len(grid.members[region]) for region in group) * grid.cell**2
            can_die = all(Node("ground", region) in deadly for region in group)
            found.append(Trap(tuple(group), end.position, area, sim.script(controls_of(end)), can_die))
    trapped = {region for trap in found for region in trap.regions}
    return sorted(found, key=lambda trap: -trap.area), {
        node.number for node in stuck if node.kind == "ground"
    } - trapped


def _regions(search: Search, trapped: set[int], unsure: set[int]) -> Iterator[Region]:
    grid = search.grid
    for number, members in enumerate(grid.members):
        feet = grid.feet[members]
        middle = vec(feet[((feet - feet.mean(axis=0)) ** 2).sum(axis=1).argmin()])
        status: Status = (
            "trap" if number in trapped else "reachable" if Node("ground", number) in search.ease else "unreachable"
        )
        yield Region(status, len(members) * grid.cell**2, middle, number in unsure)


def _region_links(graph: Graph, grid: NavGrid) -> Iterator[RegionLink]:
    """A chain of links through movers and volumes counts as one. Each pair of regions keeps its easiest."""
    for source in sorted(node for node in graph.ease_from() if node.kind == "ground"):
        best: dict[Node, list[Link]] = {}
        chains = [[link] for link in graph.links[source].values()]
        for chain in chains:
            node, ease = chain[-1].target, min(link.ease for link in chain)
            if (
                node != source
                and node.kind != "target"
                and (node not in best or ease > min(each.ease for each in best[node]))
            ):
                best[node] = chain
                chains += [[*chain, link] for link in graph.links[node].values() if node.kind != "ground"]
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
