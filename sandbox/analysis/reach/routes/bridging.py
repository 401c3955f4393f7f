"""Gets a route over a break in its plan, by playing on from just before it with every technique.

This is slow, so it is tried only for a marker that no plan has got to.
"""

import math
from collections.abc import Iterator, Sequence

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Spot
from sandbox.analysis.reach.logic.gates import is_met
from sandbox.analysis.reach.routes.acting import Actor, job_from
from sandbox.analysis.reach.routes.hurrying import hurried
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.analysis.reach.search.chooser import Search
from sandbox.geometry.vec import Vec

_SPACING = 1.5  # metres between the states that are played from, and between the places that are aimed at


async def bridge(
    search: Search, actor: Actor, leg_start: RouteState, failed_state: RouteState, places: Sequence[int]
) -> RouteState | None:
    """Return a route that has got past a failure to one of the places of its plan, or None if none is found."""
    standing = [state for state in (leg_start, *failed_state.history_after(leg_start)) if _stands(state)]
    if not standing or not places:
        return None
    starts = _spaced_out(standing[::-1])
    for foot in _targets_past_break(search, failed_state, starts[0].position, places):
        for start in starts:
            if math.dist(start.position, foot) > config.LONGEST_BRIDGE:
                continue
            end = await _leap_to(actor, start, foot)
            if end and math.dist(end.position, foot) < math.dist(starts[0].position, foot) - _SPACING / 2:
                return end
    return None


def _stands(state: RouteState) -> bool:
    return state.state.kcc.floor is not None and not state.died


def _spaced_out(states: Sequence[RouteState]) -> list[RouteState]:
    """Return states that are each `_SPACING` or more from the one before, and at most `BRIDGE_STARTS` of them."""
    chosen = [states[0]]
    for state in states:
        if math.dist(state.position, chosen[-1].position) >= _SPACING:
            chosen.append(state)
    return chosen[: config.BRIDGE_STARTS]


def _targets_past_break(
    search: Search, failed_state: RouteState, last_foot: Vec, places: Sequence[int]
) -> Iterator[Vec]:
    """Yield a few places of a plan that lie past its break, on ground that will stay."""
    grid = search.grid
    flags, _ = search.gates.expected(failed_state.logic)
    nearest = min(range(len(places)), key=lambda index: math.dist(grid.places[places[index]].foot, last_foot))
    previous = last_foot
    count = 0
    for place in places[nearest + 1 :]:
        foot = grid.places[place].foot
        if is_met(grid.needs[place], flags) and math.dist(foot, previous) >= _SPACING:
            yield foot
            previous = foot
            count += 1
        if count == config.BRIDGE_ENDS:
            return


async def _leap_to(actor: Actor, start: RouteState, foot: Vec) -> RouteState | None:
    leap = Leap(start=None, goal=Spot(foot), landing=Spot(foot))
    retimed = await job_from(start, hurried, leap)
    if not retimed:
        return None
    end, flight = await actor.fly(start, *retimed)
    return await actor.rest_after(end, leap) if flight.arrived else None
