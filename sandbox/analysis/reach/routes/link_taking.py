"""Plays a link from where a route has come to it, which may differ from where it was proved."""

import math
from dataclasses import replace
from functools import partial

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Spot, Walk
from sandbox.analysis.reach.actions.envelope import envelope_of
from sandbox.analysis.reach.result import Step
from sandbox.analysis.reach.routes.acting import Actor
from sandbox.analysis.reach.routes.gate_waiting import GateWaiter
from sandbox.analysis.reach.routes.hurrying import falls_within, hurried
from sandbox.analysis.reach.routes.retrying import retry_after_waiting
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.analysis.reach.search.attempts import Attempt, attempt
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import Link, ProvenLeap
from sandbox.analysis.reach.search.pools import nearest_in_span

_FRESH_TRIES = 2  # a quick one and a thorough one, at a leap from a volume that no longer works as it was proved


class LinkTaker:
    """The taker plays the leap of a link, or its walk into a target."""

    def __init__(self, actor: Actor, waiter: GateWaiter, search: Search, seed: int) -> None:
        self._actor = actor
        self._waiter = waiter
        self._search = search
        self._seed = seed

    def take(self, route: RouteState, link: Link) -> RouteState | None:
        """Play a link from the end of a route that has walked to its start. Raises Overtaken."""
        if link.way:
            return route.play_once(id(link.way.leap), partial(self._take_leap, route, link.way))
        return route.play_once(link, partial(self._walk_into_target, route, link))

    def _walk_into_target(self, route: RouteState, link: Link) -> RouteState | None:
        """Walk on to the middle of a target, or as near as the place that touches it."""
        search = self._search
        me = self._actor.me
        target = search.targets[link.target.number]
        assert link.start is not None
        foot = nearest_in_span(search.grid.places[link.start], target, me.kcc.settings)
        foot_x, foot_y, foot_z = foot
        middle_x, _, middle_z = target.aim_from(foot)
        if math.hypot(middle_x - foot_x, middle_z - foot_z) > search.grid.cell:
            points = [foot]
        else:
            points = [(middle_x, foot_y, middle_z), foot]
        for point in points:
            end = self._actor.walk(route, Walk(Spot(point)))
            if not end:
                continue
            me.restore(end.state)
            if target.gap_from(me, me.position) <= 0:
                need = search.need_of(link.target)
                return self._waiter.wait_for(end, need) if need else end
        return None

    # Leaps

    def _take_leap(self, route: RouteState, way: ProvenLeap) -> RouteState | None:
        """Play a leap as it was proved. Failing that, play it at another time, or work it out afresh."""
        ready = self._line_up(route, way)
        if not ready:
            return None
        end = self._leap(ready, way)
        if end:
            return end
        if way.leap.start:
            path = [ready.position, *way.path]
            return retry_after_waiting(self._actor, self._waiter, ready, path, partial(self._leap, way=way))
        return self._leap_afresh(ready, way)

    def _line_up(self, route: RouteState, way: ProvenLeap) -> RouteState | None:
        """Get ready for a leap, if need be by way of the place at which its crossing starts."""
        ready = self._actor.get_ready(route, way.leap)
        if ready:
            return ready
        start = way.crossing.start
        if not start:
            return None
        detour = self._actor.walk(route, Walk(Spot(start.foot, start.mover)))
        if not detour:
            return None
        return self._actor.get_ready(detour, way.leap)

    def _leap(self, route: RouteState, way: ProvenLeap) -> RouteState | None:
        end, flight = self._actor.fly(route, way.leap, way.window)
        if not flight.arrived:
            return None
        end.steps = [_with_landing(step, way) for step in end.steps]
        if flight.rest and flight.takeoff is not None:
            return self._actor.rest_after(end, way.leap)
        return end

    def _leap_afresh(self, route: RouteState, way: ProvenLeap) -> RouteState | None:
        """Work out a new leap from a volume, since the route came through that differently this time."""
        crossing = way.crossing._replace(leap=None) if way.crossing.goal else way.crossing
        for depth in range(_FRESH_TRIES):
            job = Attempt((crossing,), depth=depth, seed=self._seed, origin=route.state)
            new_way = attempt(self._search.sim, job).way
            if not new_way or (way.survives and not new_way.survives):
                continue
            end = self._leap(route, new_way)
            if end:
                return end
        return None

    # Ground that crumbles

    def has_no_time_to_line_up(self, route: RouteState) -> bool:
        """Return whether the ground at the end of a route falls before a run-up could be made."""
        return falls_within(self._actor.me, route.state, config.RUN_UP)

    def hurry(self, route: RouteState, link: Link) -> RouteState | None:
        """Play a link straight from the end of a route, without walking to its start."""
        return route.play_once(("hurry", id(link)), partial(self._leap_at_once, route, link))

    def _leap_at_once(self, route: RouteState, link: Link) -> RouteState | None:
        sim = self._search.sim
        for leap in self._leaps_to_hurry(route, link):
            if leap.cue:
                continue
            retimed = hurried(self._actor.me, route.state, leap, envelope_of(sim.settings, sim.moves))
            if retimed:
                hurried_leap, window = retimed
                end, flight = self._actor.fly(route, hurried_leap, window)
                return self._actor.rest_after(end, leap) if flight.rest else end
        return None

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


def _with_landing(step: Step, way: ProvenLeap) -> Step:
    """Return a step of a leap. The one that leaves the ground is told how the leap can come down."""
    if step.action not in ("jump", "drop", "fly"):
        return step
    return replace(step, landing_window=way.landing_window, is_catch=way.is_catch)
