"""Plays a link from where a route has come to it, which may differ from where it was proved."""

import math
from functools import partial

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Spot, Walk
from sandbox.analysis.reach.routes.acting import Actor, job_from
from sandbox.analysis.reach.routes.gate_waiting import GateWaiter
from sandbox.analysis.reach.routes.hurrying import falls_within, hurried
from sandbox.analysis.reach.routes.playing import Start, Timing
from sandbox.analysis.reach.routes.retrying import retry_after_waiting
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.analysis.reach.search.attempts import Attempt, attempt
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import Link, ProvenLeap
from sandbox.analysis.reach.search.pools import nearest_in_span
from sandbox.sim.simulation import Simulation

_FRESH_TRIES = 2  # a quick one and a thorough one, at a leap from a volume that no longer works as it was proved


class LinkTaker:
    """The taker plays the leap of a link, or its walk into a target."""

    def __init__(self, actor: Actor, waiter: GateWaiter, search: Search, seed: int) -> None:
        self._actor = actor
        self._waiter = waiter
        self._search = search
        self._seed = seed

    async def take(self, route: RouteState, link: Link) -> RouteState | None:
        """Play a link from the end of a route that has walked to its start. Raises Overtaken."""
        if link.way:
            return await self.take_leap(route, link.way)
        return await self._walk_into_target(route, link)

    async def _walk_into_target(self, route: RouteState, link: Link) -> RouteState | None:
        """Walk on to the middle of a target, or as near as the place that touches it."""
        search = self._search
        target = search.targets[link.target.number]
        assert link.start is not None
        foot = nearest_in_span(search.grid.places[link.start], target, search.sim.settings)
        foot_x, foot_y, foot_z = foot
        middle_x, _, middle_z = target.aim_from(foot)
        if math.hypot(middle_x - foot_x, middle_z - foot_z) > search.grid.cell:
            points = [foot]
        else:
            points = [(middle_x, foot_y, middle_z), foot]
        for point in points:
            end = await self._actor.walk(route, Walk(Spot(point)))
            if not end:
                continue
            if target.gap_from(self._actor.character_at(end), end.position) <= 0:
                need = search.need_of(link.target)
                return await self._waiter.wait_for(end, need) if need else end
        return None

    # Leaps

    async def take_leap(self, route: RouteState, way: ProvenLeap) -> RouteState | None:
        """Play a leap as it was proved. Failing that, play it at another time, or work it out afresh."""
        ready = await self._line_up(route, way)
        if not ready:
            return None
        end = await self._leap(ready, way)
        if end:
            return end
        if way.leap.start:
            path = [ready.position, *way.path]
            return await retry_after_waiting(self._actor, self._waiter, ready, path, partial(self._leap, way=way))
        return await self._leap_afresh(ready, way)

    async def _line_up(self, route: RouteState, way: ProvenLeap) -> RouteState | None:
        """Get ready for a leap, if need be by way of the place at which its crossing starts."""
        ready = await self._actor.get_ready(route, way.leap)
        if ready:
            return ready
        start = way.crossing.start
        if not start:
            return None
        detour = await self._actor.walk(route, Walk(Spot(start.foot, start.mover)))
        if not detour:
            return None
        return await self._actor.get_ready(detour, way.leap)

    async def _leap(self, route: RouteState, way: ProvenLeap) -> RouteState | None:
        end, flight = await self._actor.fly(route, way.leap, Timing(way.window, way.landing_window, way.is_catch))
        if not flight.arrived:
            return None
        if flight.rest and flight.takeoff is not None:
            return await self._actor.rest_after(end, way.leap)
        return end

    async def _leap_afresh(self, route: RouteState, way: ProvenLeap) -> RouteState | None:
        """Work out a new leap from a volume, since the route came through that differently this time."""
        crossing = way.crossing._replace(leap=None) if way.crossing.goal else way.crossing
        for depth in range(_FRESH_TRIES):
            new_way = await job_from(route, attempt_from, Attempt((crossing,), depth, self._seed))
            if not new_way or (way.survives and not new_way.survives):
                continue
            end = await self._leap(route, new_way)
            if end:
                return end
        return None

    # Ground that crumbles

    def has_no_time_to_line_up(self, route: RouteState) -> bool:
        """Return whether the ground at the end of a route falls before a run-up could be made."""
        return falls_within(self._search.sim.world, route.state, config.RUN_UP)

    async def hurry(self, route: RouteState, link: Link) -> RouteState | None:
        """Play a link straight from the end of a route, without walking to its start."""
        for leap in self._leaps_to_hurry(route, link):
            end = None if leap.cue else await self.leap_at_once(route, leap)
            if end:
                return end
        return None

    async def leap_at_once(self, route: RouteState, leap: Leap) -> RouteState | None:
        """Make a leap straight from the end of a route, with its presses timed afresh."""
        retimed = await job_from(route, hurried, leap)
        if not retimed:
            return None
        hurried_leap, timing = retimed
        end, flight = await self._actor.fly(route, hurried_leap, timing)
        if not flight.arrived:
            return None
        return await self._actor.rest_after(end, leap) if flight.rest else end

    def _leaps_to_hurry(self, route: RouteState, link: Link) -> list[Leap]:
        """Return the leaps that may serve for a link.

        A marker on ground that crumbles is taken in a leap to wherever that ground leads.
        """
        if link.way:
            is_near = math.dist(route.position, link.way.path[0]) <= config.NEARBY
            return [link.way.leap] if is_near else []
        if link.target.kind != "target" or not self.has_no_time_to_line_up(route):
            return []
        target = self._search.targets[link.target.number]
        exits = (other.way.leap for other in self._search.graph if other.way and other.source == link.source)
        return [leap._replace(via=target) for leap in exits if leap.landing]


def attempt_from(sim: Simulation, start: Start, request: Attempt) -> ProvenLeap | None:
    """Make a try with the character, the movers and the flags as they are at the end of a route."""
    return attempt(sim, request._replace(origin=start.state)).way
