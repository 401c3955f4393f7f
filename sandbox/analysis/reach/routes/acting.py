"""Lengthens a route by single actions. Each is a job for the workers.

Routes that make the same action from the same state await the same job, and so get the same state after it.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Walk
from sandbox.analysis.reach.actions.flight import Flight
from sandbox.analysis.reach.actions.walking import await_cue, halt, wait, walk
from sandbox.analysis.reach.result import Step
from sandbox.analysis.reach.routes.lookout import Lookout
from sandbox.analysis.reach.routes.playing import Played, Start, Timing, fall, play_leap, play_pilot
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.analysis.scheduler import Job
from sandbox.sim.character import Character
from sandbox.sim.simulation import Simulation

Result = TypeVar("Result")

_NOTHING_TO_TIME = Timing()


def job_from(route: RouteState, work: Callable[..., Result], *arguments: Any) -> Job[Result]:
    """Return the job that calls `work(sim, start, *arguments)` for the end of a route. It is made only once."""
    key = (work, *arguments)
    if key not in route.jobs:
        route.jobs[key] = Job(partial(_call, work, Start.at(route), arguments))
    return route.jobs[key]


def _call(work: Callable[..., Result], start: Start, arguments: tuple[Any, ...], sim: Simulation) -> Result:
    return work(sim, start, *arguments)


class Actor:
    """The actor plays the actions of one route."""

    def __init__(self, sim: Simulation, lookout: Lookout) -> None:
        self.sim = sim
        self.latest_start: RouteState | None = None  # of a walk or a leap
        self.latest_end: RouteState | None = None  # of any action, even one that failed
        self._lookout = lookout

    def character_at(self, route: RouteState) -> Character:
        """Return a new character at the end of a route, to ask questions of."""
        return Start.at(route).character(self.sim)

    async def act(self, route: RouteState, work: Callable[..., Played], *arguments: Any) -> RouteState | None:
        """Have an action played, and return the longer route, or None if it fails."""
        played = await self._play(route, work, *arguments)
        return played.end if played.succeeded else None

    async def _play(self, route: RouteState, work: Callable[..., Played], *arguments: Any) -> Played:
        """Have an action played, and join its end to a route. One that takes no time leaves the route as it is."""
        played = await job_from(route, work, *arguments)
        played.end.before = route
        if not played.end.controls and not played.flight:
            played = played._replace(end=route)
        self.latest_end = played.end
        return played

    async def walk(self, route: RouteState, action: Walk) -> RouteState | None:
        """Walk straight to a spot. Raises Overtaken."""
        self.latest_start = route
        played = await self._play(route, play_pilot, "walk", walk, action)
        if played.succeeded:
            return played.end
        self._lookout.check(played.end)
        return None

    async def halt(self, route: RouteState, action: str) -> RouteState | None:
        """Brake to a stop, and tell that as this action."""
        return await self.act(route, play_pilot, action, halt)

    async def wait(self, route: RouteState, seconds: float) -> RouteState | None:
        """Stand for some seconds."""
        return await self.act(route, play_pilot, "wait", wait, seconds)

    async def await_death(self, route: RouteState) -> RouteState | None:
        """Let a fall go on to its end, and return the start of the next life, or None if the player lives."""
        end = route
        if not end.died:
            end, _, _ = await self._play(route, play_pilot, "drop", fall)
        if not end.died:
            return None
        if not end.next_life:
            step = Step("die", start=end.steps[-1].end, end=end.position, tick=end.tick, window=None)
            end.next_life = RouteState(
                before=end, controls=[], state=end.state, steps=[step], tick=end.tick, is_new_life=True
            )
        return end.next_life

    async def rest_after(self, route: RouteState, leap: Leap) -> RouteState | None:
        """Pause after a landing, unless the leap was for a target or the ground crumbles."""
        if leap.via or self.is_on_crumbling_ground(route):
            return route
        return await self.act(route, play_pilot, "rest", wait, config.PAUSE)

    def is_on_crumbling_ground(self, route: RouteState) -> bool:
        """Return whether a route ends on a body that crumbles."""
        floor = route.state.kcc.floor
        return bool(floor and self.sim.world.bodies[floor.body].crumble)

    async def get_ready(self, route: RouteState, leap: Leap) -> RouteState | None:
        """Walk to a leap's start, face its way, and wait for its cue."""
        if not leap.start:
            return route
        arrival = await self.walk(route, Walk(leap.start))
        if not arrival:
            return None
        if not leap.cue and not leap.dwell:
            action = "walk"
        elif leap.start.mover is None:
            action = "wait"
        else:
            action = "ride"
        return await self.act(arrival, play_pilot, action, await_cue, leap)

    async def fly(
        self, route: RouteState, leap: Leap, timing: Timing = _NOTHING_TO_TIME
    ) -> tuple[RouteState, Flight]:
        """Play a leap, and return the longer route and the flight, however that ends."""
        self.latest_start = route
        played = await self._play(route, play_leap, leap, timing)
        assert played.flight
        return played.end, played.flight
