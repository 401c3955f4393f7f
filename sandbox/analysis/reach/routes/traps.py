"""Ground that the player can get into, and from which no way leads home or on to a finish.

A suspect counts as a trap only when every way out has been tried, and a route into it has been played.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sandbox.analysis.reach.logic.gates import SPENT
from sandbox.analysis.reach.logic.situations import Situation
from sandbox.analysis.reach.result import Trap
from sandbox.analysis.reach.routes.arrivals import Arrival, Arrivals
from sandbox.analysis.reach.routes.replayer import controls_of
from sandbox.analysis.reach.routes.route_state import steps_of
from sandbox.analysis.reach.routes.router import Goal
from sandbox.analysis.reach.search.blind_leaps import groups_of
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import Node


class ProvedTrap(NamedTuple):
    """A trap, with the situation that its route was played for, and the one that it ended in."""

    trap: Trap
    planned: Situation
    arrival: Arrival


class TrapFindings(NamedTuple):
    """The traps of a level, and the regions that may be traps."""

    traps: list[ProvedTrap]  # the largest first
    unsure_regions: set[int]


def find_traps(search: Search, arrivals: Arrivals, finishes: Sequence[Node]) -> TrapFindings:
    """Return the traps that are proved, and the regions that have no known way out but are not proved traps."""
    search.refresh()
    return _TrapFinder(search, arrivals, finishes).find()


class _TrapFinder:
    """The nodes that seem to have no way out, and the steps that prove or clear them."""

    def __init__(self, search: Search, arrivals: Arrivals, finishes: Sequence[Node]) -> None:
        self._search = search
        self._arrivals = arrivals
        # Playing a route may give the search a new progression. All suspects are judged by this one.
        self._progress = search.progress
        self._exits = [*search.home, *finishes]
        stuck = self._progress.stuck(self._exits) if search.home else {}
        self._suspects = {
            node: situation for node, situation in stuck.items() if node.kind not in ("spawn", "checkpoint")
        }
        self._untried = {task.source for task in search.ways_out(self._suspects, finishes)}
        self._untried |= {
            node for node in self._suspects if node.kind == "ground" and not search.agenda.has_blind_leaps(node)
        }
        self._reached_from = {
            node: self._progress.reached(situation._replace(node=node)).keys()
            for node, situation in self._suspects.items()
        }

    def find(self) -> TrapFindings:
        """Return what comes of playing a route into each group of suspects that has nothing left to try."""
        fully_tried = [node for node in self._suspects if self._untried.isdisjoint(self._reached_from[node])]
        traps = []
        for group in groups_of(self._search.graph, fully_tried):
            trap = self._prove(group)
            if trap:
                traps.append(trap)
        traps.sort(key=lambda proved: -proved.trap.area)
        trapped_regions = {region for proved in traps for region in proved.trap.regions}
        suspect_regions = {node.number for node in self._suspects if node.kind == "ground"}
        return TrapFindings(traps, suspect_regions - trapped_regions)

    def _prove(self, group: Collection[Node]) -> ProvedTrap | None:
        """Return the trap that a group of suspects makes, or None. A group that is not a trap is cleared."""
        search = self._search
        grounds = [node for node in group if node.kind == "ground"]
        if not grounds:
            return None
        grounds.sort(key=lambda node: -search.grid.area(node.number))
        planned = min((self._suspects[node] for node in grounds), key=lambda situation: len(situation.stops))
        arrivals = self._arrivals.at(self._goal_in(grounds, planned))
        has_arrived = False
        for arrival in arrivals:
            has_arrived = True
            # The route may have passed through the very switch that was thought to be missing.
            if not search.gates.bodies or not self._progress.escapes(arrival.situation, self._exits):
                return ProvedTrap(self._trap_of(grounds, arrival), planned, arrival)
        if has_arrived:
            self._suspects = {node: situation for node, situation in self._suspects.items() if node not in group}
        return None

    def _trap_of(self, grounds: Sequence[Node], arrival: Arrival) -> Trap:
        search = self._search
        regions = tuple(node.number for node in grounds)
        deadly = search.rules.deaths.keys()
        return Trap(
            regions=regions,
            position=arrival.end.position,
            area=sum(search.grid.area(region) for region in regions),
            script=search.sim.script(controls_of(arrival.end)),
            can_die=all(not deadly.isdisjoint(self._reached_from[node]) for node in grounds),
            missing=missing_flags(search, arrival.situation, self._exits),
            steps=steps_of(arrival.end),
        )

    def _goal_in(self, grounds: Sequence[Node], situation: Situation) -> Goal:
        """Return the goal of a route to where this situation leaves the player stuck."""
        search = self._search
        entries = [node for node in grounds if self._suspects[node] is situation]
        always_there = [node for node in entries if not search.need_of(node)]
        places = [place for node in always_there or entries for place in search.grid.members[node.number]]
        return Goal(places, situation.stops)


def missing_flags(search: Search, situation: Situation, exits: Collection[Node]) -> tuple[str, ...]:
    """Return each flag that alone would give a way to an exit, or else the fewest that together would."""
    gate_flags = (flag for gate in search.gates.bodies for flag in gate.flags if not flag.startswith(SPENT))
    return search.progress.missing(situation, exits, gate_flags)
