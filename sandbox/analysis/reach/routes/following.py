"""Plays a plan, with the real timing of the movers and the flags, and notes what fails."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.aiming import stroll
from sandbox.analysis.reach.actions.data import Leap, Spot, Walk
from sandbox.analysis.reach.actions.flight import Flight
from sandbox.analysis.reach.logic.gates import FREE, Need, is_met
from sandbox.analysis.reach.routes.acting import Actor
from sandbox.analysis.reach.routes.bridging import Bridger
from sandbox.analysis.reach.routes.gate_waiting import GateWaiter, is_ready
from sandbox.analysis.reach.routes.lessons import Lessons
from sandbox.analysis.reach.routes.link_taking import LinkTaker
from sandbox.analysis.reach.routes.lookout import GatedHop, Lookout
from sandbox.analysis.reach.routes.path_walking import PathWalker
from sandbox.analysis.reach.routes.planning import Hop, Vertex
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import Link
from sandbox.geometry.vec import Vec, horizontal, norm, sub, unit

_DOORWAY_HOPS = 3  # of a walk, which an opening door must have cleared before the character sets off
_LONGEST_APPROACH = 2  # cells of the grid that a walk may go on past a place, toward a point


@dataclass
class _Cursor:
    """The cursor says how far a plan has been played. Places are gathered, so as to walk them in straight legs."""

    route: RouteState
    path: list[int]  # the places that have been gathered, from the one at which the route ends
    first_unplayed: int = 0  # the number of a hop


class Follower:
    """The follower plays the plans of one route hop by hop, and adds what fails to the lessons."""

    def __init__(self, search: Search, lessons: Lessons, seed: int) -> None:
        self._search = search
        self._grid = search.grid
        self._gates = search.gates
        self._lessons = lessons
        self._lookout = Lookout(search.gates)
        self._actor = Actor(search.sim, self._lookout)
        self._waiter = GateWaiter(self._actor, search.gates)
        self._walker = PathWalker(self._actor, self._waiter, search.grid, lessons)
        self._taker = LinkTaker(self._actor, self._waiter, search, seed)
        self._bridger = Bridger(search, self._taker, seed)

    # Plans

    def needs_of(self, hops: Sequence[Hop], start: Vertex) -> list[Need]:
        """Return what each hop of a plan needs of the gates."""
        needs = []
        vertex = start
        for hop in hops:
            if isinstance(hop, int):
                need = self._grid.walk_needs.get((vertex, hop), FREE) if isinstance(vertex, int) else FREE
                vertex = hop
            else:
                need = hop.need
                vertex = hop.target if hop.end is None else hop.end
            needs.append(need)
        return needs

    async def follow(self, route: RouteState, hops: Sequence[Hop], start: Vertex) -> RouteState | None:
        """Play a plan from the end of a route, and return the longer route, or None if a hop fails.

        Raises Overtaken if a hop fails and the flags have shut the way ahead.
        """
        if not hops:
            return route
        try:
            return await self._follow(route, hops, start)
        finally:
            self._lookout.ahead = []

    async def _follow(self, route: RouteState, hops: Sequence[Hop], start: Vertex) -> RouteState | None:
        gated_hops = self._gated_hops(route, hops, start)
        needs = {hop.number: hop.need for hop in gated_hops}
        last_timed_hop = self._last_timed_hop(route, gated_hops)
        cursor = _Cursor(route, [start] if isinstance(start, int) else [])
        for number, hop in enumerate(hops):
            if number in needs or not isinstance(hop, int):
                self._look_ahead(cursor, gated_hops)
            if number in needs and not await self._wait_for_gates(cursor, hops, number, needs[number]):
                return None
            if isinstance(hop, int):
                cursor.path.append(hop)
            elif not await self._cross(cursor, hop, number):
                return None
            if number == last_timed_hop:
                if not await self._walk_gathered_places(cursor):
                    return None
                cursor.first_unplayed = number + 1
                _note_time_left(cursor.route)
        self._look_ahead(cursor, gated_hops)
        return await self._walker.walk(cursor.route, cursor.path)

    async def _walk_gathered_places(self, cursor: _Cursor) -> bool:
        """Walk the cursor's path, and return whether that worked."""
        end = await self._walker.walk(cursor.route, cursor.path)
        if not end:
            return False
        cursor.route = end
        cursor.path = cursor.path[-1:]
        return True

    # Gates

    def _gated_hops(self, route: RouteState, hops: Sequence[Hop], start: Vertex) -> list[GatedHop]:
        gated_hops = []
        for number, (hop, need) in enumerate(zip(hops, self.needs_of(hops, start))):
            if not need:
                continue
            if isinstance(hop, int):
                node = self._search.region_of(hop)
                point = self._grid.places[hop].foot
            else:
                node = hop.target
                point = hop.way.path[-1] if hop.way else route.position
            gated_hops.append(GatedHop(number, need, node, point))
        return gated_hops

    def _last_timed_hop(self, route: RouteState, gated_hops: Sequence[GatedHop]) -> int | None:
        """Return the number of the last hop that relies on a flag which will run out."""
        flags, timed = self._gates.expected(route.logic, trodden=False)
        lasting_flags = flags - timed
        for hop in reversed(gated_hops):
            if is_met(hop.need, flags) and not is_met(hop.need, lasting_flags):
                return hop.number
        return None

    def _look_ahead(self, cursor: _Cursor, gated_hops: Sequence[GatedHop]) -> None:
        self._lookout.ahead = [hop for hop in gated_hops if hop.number >= cursor.first_unplayed]

    async def _wait_for_gates(self, cursor: _Cursor, hops: Sequence[Hop], number: int, need: Need) -> bool:
        """If gates are still to open for a hop, walk up to it and wait. Return whether the plan can go on."""
        coming_flags, _ = self._gates.expected(cursor.route.logic, trodden=False)
        awaited = frozenset((gate, must_hold) for gate, must_hold in need if gate.holds(coming_flags) == must_hold)
        if not awaited or is_ready(self._gates, cursor.route.state, awaited):
            return True
        if not await self._walk_gathered_places(cursor):
            return False
        feet = []
        if isinstance(hops[number], int):
            doorway = [*cursor.path, *hops[number : number + _DOORWAY_HOPS]]
            feet = [self._grid.places[hop].foot for hop in doorway if isinstance(hop, int)]
        end = await self._waiter.wait_for(cursor.route, awaited, feet)
        if not end:
            return False
        cursor.route = end
        cursor.first_unplayed = number
        return True

    # Links

    async def _cross(self, cursor: _Cursor, link: Link, number: int) -> bool:
        """Play the hop of this number, which is a link, and return whether the plan can go on."""
        self._search.heartbeat()
        end = await self._walk_to_and_take(cursor.route, cursor.path, link)
        if not end:
            return False
        cursor.route = end
        cursor.path = [] if link.end is None else [link.end]
        cursor.first_unplayed = number + 1
        return True

    async def _walk_to_and_take(self, route: RouteState, path: Sequence[int], link: Link) -> RouteState | None:
        """Walk a path to a link and take it. From ground that crumbles, first try to do without the walk."""
        if self._actor.is_on_crumbling_ground(route):
            end = await self._taker.hurry(route, link)
            if end:
                return self._accept(link, route, end)
            if self._taker.has_no_time_to_line_up(route):
                self._lessons.failures.append(link)
                return None
        start = await self._walker.walk(route, path, stops=not link.way)
        if not start:
            return None
        end = await self._taker.take(start, link)
        if not end:
            self._lookout.check(start)
            self._lessons.failures.append(link)
            return None
        return self._accept(link, start, end)

    def _accept(self, link: Link, start: RouteState, end: RouteState) -> RouteState | None:
        """Return the end of a link that has worked, or None if it was harder than the plan counted on."""
        if not link.way:
            return end
        steps = [step for state in end.history_after(start) for step in state.steps]
        narrower = [step.window for step in steps if step.window is not None and step.window < link.ease]
        if narrower:
            self._lessons.harder.append((link, min(narrower)))
            return None
        return end

    async def bridge(
        self, leg_start: RouteState, failed_state: RouteState | None, hops: Sequence[Hop]
    ) -> RouteState | None:
        """Return a route that has got over the break in a plan.

        With no `failed_state`, the break is at the latest action.
        """
        ends = (hop if isinstance(hop, int) else hop.end for hop in hops)
        places = [place for place in ends if place is not None]
        failed_state = failed_state or self._actor.latest_start
        if not failed_state or leg_start not in failed_state.history():
            failed_state = leg_start
        return await self._bridger.bridge(leg_start, failed_state, places)

    # Single actions

    def is_settling(self, route: RouteState) -> bool:
        """Return whether a switch has yet to have its whole effect."""
        return self._waiter.is_settling(route)

    async def settle(self, route: RouteState, need: Need, timers: bool) -> RouteState | None:
        """Stand until the ground, whose need this is, has come to rest, and perhaps until timed flags are off."""
        return await self._waiter.settle(route, need, timers)

    async def get_ready(self, route: RouteState, leap: Leap) -> RouteState | None:
        """Walk to a leap's start, face its way, and wait for its cue."""
        return await self._actor.get_ready(route, leap)

    async def fly(self, route: RouteState, leap: Leap) -> tuple[RouteState, Flight]:
        """Play a leap, and return the longer route and the flight, however that ends."""
        return await self._actor.fly(route, leap)

    async def die(self, route: RouteState, leap: Leap | None) -> RouteState | None:
        """Make a fatal leap, or with none go on falling. Return the start of the next life, or None."""
        if not leap:
            return await self._actor.await_death(route)
        ready = await self._actor.get_ready(route, leap)
        if not ready:
            return None
        end, _ = await self._actor.fly(ready, leap)
        return await self._actor.await_death(end)

    async def walk_straight(self, route: RouteState, foot: Vec) -> RouteState | None:
        """Walk to a point at once, whatever the flags are about to do."""
        return await self._actor.walk(route, Walk(Spot(foot)))

    async def approach(self, route: RouteState, point: Vec) -> RouteState:
        """Walk straight on toward a point, for as far as the ground between the places goes."""
        offset = horizontal(sub(point, route.position))
        distance = min(norm(offset), _LONGEST_APPROACH * self._grid.cell)
        feet = stroll(self._actor.character_at(route), route.position, unit(offset), distance)
        return await self._actor.walk(route, Walk(Spot(feet[-1]))) or route

    async def come_to_rest(self, route: RouteState) -> RouteState | None:
        """Brake to a stop. If that fails, a route that ends off the ground is returned as it is."""
        end = await self._actor.halt(route, "rest")
        if end:
            return end
        return None if route.state.kcc.floor else route


def _note_time_left(route: RouteState) -> None:
    """Make the seconds that a timed flag still has the window of the step that raced it."""
    assert route.state.poses
    if not route.steps:
        return
    seconds_left = min(route.logic.timers.values(), default=math.inf) - route.state.poses.time
    if seconds_left < config.LONGEST_WINDOW:
        route.steps[-1] = route.steps[-1].limited_to(max(seconds_left, 0.0))
