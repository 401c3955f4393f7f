"""Plays routes into a situation, and says what situation each really ends in."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sandbox.analysis.reach.logic.situations import Situation, Stop, single_stops
from sandbox.analysis.reach.routes.replayer import Replayer
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.analysis.reach.routes.router import Goal, Router
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import Node
from sandbox.analysis.scheduler import alone
from sandbox.analysis.stages import silent


class Arrival(NamedTuple):
    """The end of a route that has been played again as proof."""

    end: RouteState
    situation: Situation  # It may differ from the plan's, since a route sets off what it cannot go round.


class Arrivals:
    """Plays routes for the findings. None of them touches a finish, which would end the level."""

    def __init__(self, search: Search, router: Router, finishes: Sequence[Node]) -> None:
        self._search = search
        self._router = router
        self._finishes = finishes
        self._replayer = Replayer(search, finishes)

    def at(self, goal: Goal, left_alone: Sequence[Node] = ()) -> Iterator[Arrival]:
        """Yield the arrival of the quickest route, and then that of one which goes round what it need not touch.

        That is the finishes, the switches that are not among its stops, and the markers to be `left_alone`.
        """
        arrival = self._play(self._router, goal)
        if arrival:
            yield arrival
        search = self._search
        pressed = {stop.switch for stop in single_stops(goal.stops or ())}
        unwanted = [node for node in (*search.rules.switches, *left_alone) if node not in pressed]
        if not unwanted and (arrival or not self._finishes):
            return
        shunned = [search.targets[node.number] for node in self._finishes]
        avoided = [search.targets[node.number] for node in unwanted]
        arrival = self._play(Router(search, self._router.seed, shunned, avoided), goal)
        if arrival:
            yield arrival

    def goal_of(self, situation: Situation, stops: Sequence[Stop] | None) -> Goal:
        """Return the goal of a route to the node of a situation. With no stops, it makes those that it needs."""
        node = situation.node
        if node.kind == "ground":
            return Goal(self._search.grid.members[node.number], stops, insists=stops is not None)
        return Goal([node], stops, insists=stops is not None)

    def _play(self, router: Router, goal: Goal) -> Arrival | None:
        (end,) = router.routes([goal], silent)
        if not end:
            return None
        rested = alone(self._search.workers, router.new_follower().come_to_rest(end))
        if not (rested or end.is_new_life):
            return None
        end = rested or end  # A player who dies again at once is left where the new life began.
        situation = alone(self._search.workers, router.situation_at(end))
        if not situation or not self._replayer.state_after(end, end.tick) or self._replayer.first_touches(end):
            return None
        return Arrival(end, situation)
