"""The one thing that is tried when a walk or a leap fails in a route: waiting, and then playing it again.

If that does not help, the step is cut, and the route is planned again.
"""

import math
from collections.abc import AsyncIterator, Callable, Sequence
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.gates import is_deck
from sandbox.analysis.reach.routes.acting import Actor
from sandbox.analysis.reach.routes.gate_waiting import GateWaiter
from sandbox.analysis.reach.routes.lookout import Overtaken
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.analysis.reach.survey.platforms import cycle_of
from sandbox.analysis.scheduler import Routine, together
from sandbox.geometry.vec import Vec, bounds_of, grown
from sandbox.sim.simulation import Simulation

_LONG_ENOUGH = 2 * config.EASY  # seconds of departures that work, after which more would not improve the grade

_Action = Callable[[RouteState], Routine[RouteState | None]]


class _Departure(NamedTuple):
    """The states before and after an attempt that worked."""

    start: RouteState
    end: RouteState


async def retry_after_waiting(
    actor: Actor, waiter: GateWaiter, route: RouteState, path: Sequence[Vec], action: _Action
) -> RouteState | None:
    """Play an action along a path once the doors near it are at rest, or else in a gap between the movers.

    Return None if there is nothing to wait for, or no wait helps.
    """
    waited = await waiter.wait_for_doors_near(route, path)
    end = await action(waited) if waited else None
    return end or await _time_past_movers(actor, route, path, action)


async def _time_past_movers(
    actor: Actor, route: RouteState, path: Sequence[Vec], action: _Action
) -> RouteState | None:
    """Wait for the middle of the first span of time in which an action works, and then play it.

    Return None if there is no such span, or if no mover that comes and goes is near the action's path.
    """
    cycles = _cycles_near(actor.sim, path)
    if not cycles:
        return None
    longest_wait = min(max(cycles), config.LONGEST_WAIT)
    interval = max(config.WAIT_STEP, longest_wait / config.MOST_WAITS)
    departures = await _first_working_span(actor, route, action, longest_wait, interval)
    if not departures:
        return None
    middle = departures[len(departures) // 2]
    _limit_window(middle, (len(departures) - 1) * interval + actor.sim.settings.dt)
    return middle.end


def _cycles_near(sim: Simulation, path: Sequence[Vec]) -> list[float]:
    """Return the seconds in which each mover near a path goes round, or crumbles and comes back."""
    cycles = []
    for number in sim.world.movers.touching(grown(bounds_of(path), sim.settings.radius)):
        body = sim.world.bodies[number]
        if is_deck(body) and body.motion and body.motion.start != "near":
            cycles.append(cycle_of(body))
        if body.crumble and body.crumble.back:
            cycles.append(body.crumble.after + body.crumble.back + config.EASY)
    return cycles


async def _first_working_span(
    actor: Actor, route: RouteState, action: _Action, longest_wait: float, interval: float
) -> list[_Departure]:
    """Try an action after longer and longer waits, and return the first unbroken run of departures that work."""
    departures: list[_Departure] = []
    async for starts in _after_waits(actor, route, longest_wait, interval):
        ends = await together([_end_or_overtaking(action, start) for start in starts])
        for start, end in zip(starts, ends):
            if isinstance(end, Overtaken):
                raise end
            if end:
                departures.append(_Departure(start, end))
            has_span_ended = departures and not end
            if has_span_ended or (len(departures) - 1) * interval > _LONG_ENOUGH:
                return departures
    return departures


async def _end_or_overtaking(action: _Action, start: RouteState) -> RouteState | Overtaken | None:
    """Play an action, and return Overtaken where it would be raised, since an earlier departure may yet do."""
    try:
        return await action(start)
    except Overtaken as overtaken:
        return overtaken


async def _after_waits(
    actor: Actor, route: RouteState, longest_wait: float, interval: float
) -> AsyncIterator[list[RouteState]]:
    """Yield the states after longer and longer waits, in batches that can be tried at once."""
    batch: list[RouteState] = []
    start = await actor.halt(route, "walk")
    for _ in range(math.ceil(longest_wait / interval) + 1):
        if not start:
            break
        batch.append(start)
        if len(batch) == config.WAITS_AT_ONCE:
            yield batch
            batch = []
        start = await actor.wait(start, interval)
    yield batch


def _limit_window(departure: _Departure, window: float) -> None:
    """Give this window to the first step of a departure, unless that has a narrower one."""
    states = [*departure.end.history_after(departure.start), departure.end]
    steps = next(state.steps for state in states if state.steps)
    steps[0] = steps[0].limited_to(window)
