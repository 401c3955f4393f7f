"""Ground that the player can get into, and from which no way leads home or on to a finish.

A suspect counts as a trap only when every way out has been tried, and a route into it has been played.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sandbox.analysis.reach.logic.gates import SPENT
from sandbox.analysis.reach.logic.progression import Situation
from sandbox.analysis.reach.result import Trap
from sandbox.analysis.reach.routes.replayer import Replayer, controls_of
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.analysis.reach.routes.router import Goal, Router
from sandbox.analysis.reach.search.blind_leaps import groups_of
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import SPAWN, Node
from sandbox.analysis.stages import silent


class TrapFindings(NamedTuple):
    """The traps of a level, and the regions that may be traps."""

    traps: list[Trap]  # the largest first
    unsure_regions: set[int]


def find_traps(search: Search, router: Router, finishes: Sequence[Node]) -> TrapFindings:
    """Return the traps that are proved, and the regions that have no known way out but are not proved traps."""
    search.refresh()
    return _TrapFinder(search, router, finishes).find()


class _TrapFinder:
    """The nodes that seem to have no way out, and the steps that prove or clear them."""

    def __init__(self, search: Search, router: Router, finishes: Sequence[Node]) -> None:
        self._search = search
        self._router = router
        # Playing a route may give the search a new progression. All suspects are judged by this one.
        self._progress = search.progress
        self._exits = [*search.home, *finishes]
        stuck = self._progress.stuck(self._exits) if search.home else {}
        self._suspects = {node: situation for node, situation in stuck.items() if node != SPAWN}
        self._untried = {task.source for task in search.ways_out(self._suspects, finishes)}
        self._untried |= {node for node in self._suspects if node.kind == "ground" and not search.has_fanned(node)}
        self._reached_from = {
            node: self._progress.reached(situation._replace(node=node)).keys()
            for node, situation in self._suspects.items()
        }
        self._replayer = Replayer(search)

    def find(self) -> TrapFindings:
        """Return what comes of playing a route into each group of suspects that has nothing left to try."""
        fully_tried = [node for node in self._suspects if self._untried.isdisjoint(self._reached_from[node])]
        traps = []
        for group in groups_of(self._search.graph, fully_tried):
            trap = self._prove(group)
            if trap:
                traps.append(trap)
        traps.sort(key=lambda trap: -trap.area)
        trapped_regions = {region for trap in traps for region in trap.regions}
        suspect_regions = {node.number for node in self._suspects if node.kind == "ground"}
        return TrapFindings(traps, suspect_regions - trapped_regions)

    def _prove(self, group: Collection[Node]) -> Trap | None:
        """Return the trap that a group of suspects makes, or None. A group that is not a trap is cleared."""
        search = self._search
        grounds = [node for node in group if node.kind == "ground"]
        if not grounds:
            return None
        grounds.sort(key=lambda node: -search.grid.area(node.number))
        planned = min((self._suspects[node] for node in grounds), key=lambda situation: len(situation.stops))
        end = self._route_into(grounds, planned)
        if not end:
            return None
        # The route may have passed through the very switch that was thought to be missing.
        actual = self._router.situation_at(end) if search.gates.bodies else planned
        if not actual or (actual is not planned and self._progress.escapes(actual, self._exits)):
            self._suspects = {node: situation for node, situation in self._suspects.items() if node not in group}
            return None
        regions = tuple(node.number for node in grounds)
        can_die = all(not search.deadly.isdisjoint(self._reached_from[node]) for node in grounds)
        gate_flags = (flag for gate in search.gates.bodies for flag in gate.flags if not flag.startswith(SPENT))
        return Trap(
            regions=regions,
            position=end.position,
            area=sum(search.grid.area(region) for region in regions),
            script=search.sim.script(controls_of(end)),
            can_die=can_die,
            missing=self._progress.missing(actual, self._exits, gate_flags),
        )

    def _route_into(self, grounds: Sequence[Node], situation: Situation) -> RouteState | None:
        """Return the end of a proved route that comes to rest where this situation leaves the player stuck."""
        search = self._search
        entries = [node for node in grounds if self._suspects[node] is situation]
        always_there = [node for node in entries if not search.need_of(node)]
        places = [place for node in always_there or entries for place in search.grid.members[node.number]]
        (arrival,) = self._router.routes([Goal(places, situation.stops)], silent)
        end = self._router.follower.come_to_rest(arrival) if arrival else None
        if end and self._replayer.state_after(end, end.tick):
            return end
        return None
