"""The whole search: survey the ground, find the markers, find the rest of the ground, and try the traps."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from sandbox.analysis.reach.effort import seek_ground, seek_prizes
from sandbox.analysis.reach.explorer import Explorer
from sandbox.analysis.reach.ground import Ground
from sandbox.analysis.reach.links import Links, Prover
from sandbox.analysis.reach.places import Place, still_kcc
from sandbox.analysis.reach.prizes import NEAR_MISS, Prize, Verdict, reason_for
from sandbox.analysis.reach.result import Link, ReachMap
from sandbox.analysis.reach.routes import CLOSE_ENOUGH, Route, find_route
from sandbox.analysis.reach.statuses import spread, statuses, ways_from
from sandbox.analysis.reach.surveyor import Surveyor
from sandbox.analysis.stages import silent, stages
from sandbox.analysis.workers import Workers
from sandbox.edges.index import Progress
from sandbox.geometry.vec import Vec, around
from sandbox.level.edit import Edit
from sandbox.level.marker import Marker
from sandbox.level.script import Runs, Script, runs_of
from sandbox.player.data import Controls
from sandbox.sim.character import Character
from sandbox.sim.simulation import Simulation

_FINISH = re.compile(r"finish|exit|goal|flag|changelevel|\bend\b", re.IGNORECASE)
_SHAPE = {"radius", "height", "step_height", "max_slope"}  # the settings that decide where it can stand and walk
# The tries at leaving a region that seems to be a trap, by turn.
_ESCAPES = (range(1), range(1, 3), range(3, 8), range(8, 20))
_FOR_ESCAPES = 60_000  # ticks, at an effort of 1


class Reach:
    """Make edits through `apply`, and call `solve` again."""

    def __init__(self, sim: Simulation) -> None:
        self.sim = sim
        self.ground = Ground((), (), 1.0)
        self._surveyor, self._prover = Surveyor(), Prover()

    def apply(self, edit: Edit) -> None:
        sim = self.sim
        settings, rule, cursor = sim.settings, sim.edges.rule, sim.world.cursor
        sim.apply(edit)
        changed = sim.settings.differences(settings).keys()
        if changed & _SHAPE or rule != sim.edges.rule:
            self._surveyor.forget()
        if changed or rule != sim.edges.rule:
            self._prover.forget()
        for box in (body.bounds() for change in cursor.net_changes() for body in change[:2] if body):
            self._surveyor.forget(box)
            self._prover.forget(box)

    @property
    def plain(self) -> bool:
        """Whether the character has only its eleven states and no momentum, as the pilot of links expects."""
        sim = self.sim
        return not (sim.settings.responsive or sim.settings.has_momentum or sim.player.moves.enabled)

    def solve(self, workers: Workers, progress: Progress | None = None, effort: float = 1.0) -> ReachMap:
        sim, markers = self.sim, self.sim.setup.markers
        lively = bool(not self.plain or sim.world.movers or sim.world.volumes)
        shares = (5, self.plain, (3 if self.plain else 8) * bool(markers), lively / 2, lively, 2 * bool(markers))
        tells = stages(progress, shares)
        self.ground = ground = self._surveyor.survey(workers, tells[0], not self.plain)
        links, home = {(link.source, link.target): link for link in self._walk_links()}, self._home()
        tried, ticks = self._prover.prove(workers, ground, home, links, tells[1]) if self.plain else (0, 0)
        result = replace(self._result(home, links, ()), tried=tried, ticks=ticks)
        if not markers and not lively:
            return result
        explorer = Explorer(workers, ground, sim.character("pilot", sim.spawn), list(map(Prize.of, markers)))
        # Where ledges have proposed every jump already, the explorer need not be so stubborn.
        stubborn = effort / 4 if self.plain else effort
        seek_prizes(explorer, stubborn, tells[2])
        if self.plain and self._follow_plans(explorer, result):
            seek_prizes(explorer, stubborn / 2, silent)
        ran_out = lively and seek_ground(explorer, stubborn, tells[3]) and not markers
        result = self._explored(explorer, home, links, _FOR_ESCAPES * stubborn * lively, tells[4])
        verdicts = self._proved(workers, explorer, tells[5])
        ran_out |= any(each.reason.startswith(NEAR_MISS) for each in verdicts) and explorer.has_hope
        reached = [(marker, verdict.reached) for marker, verdict in zip(markers, verdicts)]
        return replace(
            result, markers=reached, tried=tried, ticks=ticks + explorer.ticks, verdicts=verdicts, ran_out=ran_out
        )

    def stood_on(self, workers: Workers, effort: float, progress: Progress) -> list[Place]:
        """Places all over the ground that a short search gets to."""
        surveying, seeking = stages(progress, (2, 1))
        self.ground = ground = self._surveyor.survey(workers, surveying, estimated=True, coarse=True)
        explorer = Explorer(workers, ground, self.sim.character("pilot", self.sim.spawn), ())
        seek_ground(explorer, effort, seeking)
        onward = ways_from((link.source, link.target) for link in self._walk_links())
        return [
            ground.places[place]
            for region in sorted(spread(explorer.regions, onward))
            for place in ground.members[region]
        ]

    def route(
        self, workers: Workers, found: ReachMap, character: Character, point: Vec, effort: float = 1.0
    ) -> Route:
        """From where a character is. If it does not arrive, it is the nearest miss."""
        planned = find_route(self.ground, found, character, point) if self.plain else None
        world = self.sim.world
        if planned and planned.arrives and not (world.movers or world.volumes or world.store.hazards):
            return planned
        explorer = Explorer(workers, self.ground, character, [Prize(around(point, 0.0), 0.99 * CLOSE_ENOUGH, True)])
        if planned and planned.controls:
            explorer.follow(planned.controls)
        seek_prizes(explorer, effort, silent)
        verdict = explorer.moments.verdict(0)
        end = verdict.nearest or character.position
        return Route(verdict.controls, end, math.dist(end, point))

    def _home(self) -> int | None:
        """The region in which the player first comes to stand."""
        sim = self.sim
        me = sim.character("pilot", sim.spawn)
        for tick in range(round(60 * sim.settings.tick_rate)):
            if me.respawned or (tick and me.kcc.grounded):
                break
            me.tick(Controls(walk=me.data.grip is not None and not me.data.controls.walk))
        place = self.ground.locate(still_kcc(sim), me.position) if me.kcc.grounded else None
        return None if place is None else int(self.ground.region[place])

    def _follow_plans(self, explorer: Explorer, found: ReachMap) -> bool:
        """Give the explorer the route over proved links to each marker that it missed.

        Returns whether there was one.
        """
        sim, ground, followed = self.sim, self.ground, False
        for number, marker in enumerate(sim.setup.markers):
            near = self._places_by(marker)
            if explorer.moments.gaps[number] > 0 and any(
                found.status[ground.region[at]] != "unreachable" for at in near
            ):
                explorer.follow(
                    find_route(ground, found, sim.character("pilot", sim.spawn), marker.position).controls
                )
                followed = True
        return followed

    def _explored(
        self, explorer: Explorer, home: int | None, links: Links, budget: float, tell: Progress
    ) -> ReachMap:
        """The explorer only seeks new ground, so what seems to be a trap is tried again for a way back."""
        turns, began = Counter[frozenset[int]](), explorer.ticks
        while True:
            self._add_leaps(explorer, links)
            result = self._result(home, links, explorer.regions)
            traps = [trap for trap in map(frozenset, result.traps) if turns[trap] < len(_ESCAPES)]
            if not traps or explorer.ticks - began >= budget:
                return replace(result, traps_untried=bool(traps and budget))
            tell((explorer.ticks - began) / budget)
            turn = min(turns[trap] for trap in traps)
            traps = [trap for trap in traps if turns[trap] == turn]
            turns.update(traps)
            safe = {region for region, status in enumerate(result.status) if status == "reachable"}
            explorer.escape(list(map(sorted, traps)), safe, _ESCAPES[turn])

    def _proved(self, workers: Workers, explorer: Explorer, tell: Progress) -> list[Verdict]:
        """Each route is played from the spawn before it is claimed."""
        markers = self.sim.setup.markers
        verdicts = [explorer.moments.verdict(number) for number in range(len(markers))]
        routes = [
            (marker, runs_of(each.controls if each.reached else ())) for marker, each in zip(markers, verdicts)
        ]
        visited = [
            *(each.stop.foot for each in explorer.moments),
            *(self.ground.places[at].foot for at in explorer.walkable),
        ]
        for number, arrives in enumerate(workers.map(_arrives, routes)):
            verdict = verdicts[number]
            if verdict.reached and arrives:
                verdicts[number] = verdict._replace(controls=verdict.controls or [Controls()])
            else:
                verdicts[number] = verdict._replace(
                    reached=False, reason=reason_for(self.sim, markers[number], verdict, visited)
                )
            tell((number + 1) / len(markers))
        return verdicts

    def _add_leaps(self, explorer: Explorer, links: Links) -> None:
        ground, reach = self.ground, self.ground.cell + self.sim.settings.radius
        for leap in explorer.leaps:
            starts, ends = (ground.near(point, reach) for point in (leap.path[0], leap.path[-1]))
            if starts and ends:
                source, target = int(ground.region[starts[0]]), int(ground.region[ends[0]])
                if source != target:
                    links.setdefault((source, target), Link(source, target, starts[0], ends[0], None, leap))
        explorer.leaps.clear()

    def _result(self, home: int | None, links: Links, visited: Iterable[int]) -> ReachMap:
        ground = self.ground
        ends = (self._places_by(each) for each in self.sim.setup.markers if _FINISH.search(each.name))
        # A finish needs no way back, and what the explorer stood on needs no link that leads there.
        extra = [(int(ground.region[near[0]]), home or 0) for near in ends if near and home is not None]
        status = statuses(len(ground.members), home, [*links, *extra], visited)
        proved = [link for _, link in sorted(links.items()) if status[link.source] != "unreachable"]
        return ReachMap(ground.cell, ground.feet, ground.region, status, home, proved, [], 0, 0)

    def _places_by(self, marker: Marker) -> list[int]:
        """The places from which it may be touched, the nearest first."""
        return self.ground.near(marker.position, 2 * self.sim.settings.height + self.ground.cell)

    def _walk_links(self) -> Iterable[Link]:
        region = self.ground.region.tolist()
        return (Link(region[a], region[b], a, b, None) for a, b in self.ground.one_way_walks())


def _arrives(sim: Simulation, job: tuple[Marker, Runs]) -> bool:
    me = sim.character("pilot", sim.spawn)
    for controls in Script(job[1]).controls():
        me.tick(controls)
        if me.respawned:
            return False
    return Prize.of(job[0]).gap_seen(me) <= 0
