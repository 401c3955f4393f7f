"""Gets a route over a break in its plan, by playing on from just before it.

Each measured technique is tried first, and then the explorer plays with every button. That is slow, so it is done
only for a marker that no plan has got to.
"""

import math
from collections.abc import Iterator, Sequence

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Spot
from sandbox.analysis.reach.actions.exploring import ground_of, tries_to_explore
from sandbox.analysis.reach.logic.gates import is_met
from sandbox.analysis.reach.routes.acting import job_from
from sandbox.analysis.reach.routes.link_taking import LinkTaker, attempt_from
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.analysis.reach.search.attempts import Attempt, Method
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import Crossing, End
from sandbox.analysis.scheduler import together
from sandbox.geometry.vec import Vec

_SPACING = 1.5  # metres between the states that are played from, and between the places that are aimed at


class Bridger:
    """The bridger looks for a way from the last states before a break to the places of the plan beyond it."""

    def __init__(self, search: Search, taker: LinkTaker, seed: int) -> None:
        self._search = search
        self._taker = taker
        self._seed = seed

    async def bridge(
        self, leg_start: RouteState, failed_state: RouteState, places: Sequence[int]
    ) -> RouteState | None:
        """Return a route that has got past a failure to one of the places of its plan, or None if none is found."""
        standing = [state for state in (leg_start, *failed_state.history_after(leg_start)) if _stands(state)]
        if not standing or not places:
            return None
        starts = _spaced_out(standing[::-1])
        last_start = starts[0]
        feet = list(self._feet_past_break(failed_state, last_start.position, places))
        for foot in feet[: config.BRIDGE_ENDS]:
            self._search.heartbeat()
            for end in await together([self._leap_to(start, foot) for start in starts]):
                if _is_nearer(end, last_start, foot):
                    return end
        far_feet = feet[config.BRIDGE_STRIDE - 1 :: config.BRIDGE_STRIDE] or feet[-1:]
        for depth in range(tries_to_explore(self._search.sim)):
            self._search.heartbeat()
            ends = await together([self._explore_to(last_start, foot, depth) for foot in far_feet])
            for foot, end in zip(far_feet, ends):
                if _is_nearer(end, last_start, foot):
                    return end
        return None

    def _feet_past_break(self, failed_state: RouteState, last_foot: Vec, places: Sequence[int]) -> Iterator[Vec]:
        """Yield places of a plan that lie past its break, on ground that will stay, as far as a bridge may go."""
        grid = self._search.grid
        flags, _ = self._search.gates.expected(failed_state.logic)
        nearest = min(range(len(places)), key=lambda index: math.dist(grid.places[places[index]].foot, last_foot))
        previous = last_foot
        for place in places[nearest + 1 :]:
            foot = grid.places[place].foot
            if math.dist(foot, last_foot) > config.LONGEST_BRIDGE:
                return
            if is_met(grid.needs[place], flags) and math.dist(foot, previous) >= _SPACING:
                yield foot
                previous = foot

    async def _leap_to(self, start: RouteState, foot: Vec) -> RouteState | None:
        """Leap straight from a state to a foot, with whichever measured technique gets there."""
        return await self._taker.leap_at_once(start, Leap(start=None, goal=Spot(foot), landing=Spot(foot)))

    async def _explore_to(self, start: RouteState, foot: Vec, depth: int) -> RouteState | None:
        """Let the explorer look for a leap to a foot, from the ground round a state that is not past the break."""
        grid = self._search.grid
        least_distance = math.dist(start.position, foot)
        nearby = grid.near(start.position, config.EXPLORED_RANGE)
        before_break = [place for place in nearby if math.dist(grid.places[place].foot, foot) >= least_distance]
        if not before_break:
            return None
        crossing = Crossing(End(grid.places[before_break[0]].foot), End(foot))
        attempt = Attempt(
            (crossing,), depth, self._seed, method=Method.EXPLORER, ground=ground_of(grid, before_break)
        )
        way = await job_from(start, attempt_from, attempt)
        return await self._taker.take_leap(start, way) if way else None


def _stands(state: RouteState) -> bool:
    return state.state.kcc.floor is not None and not state.died


def _spaced_out(states: Sequence[RouteState]) -> list[RouteState]:
    """Return states that are each `_SPACING` or more from the one before, and at most `BRIDGE_STARTS` of them."""
    chosen = [states[0]]
    for state in states:
        if math.dist(state.position, chosen[-1].position) >= _SPACING:
            chosen.append(state)
    return chosen[: config.BRIDGE_STARTS]


def _is_nearer(end: RouteState | None, start: RouteState, foot: Vec) -> bool:
    """Return whether there is an end, and it is clearly nearer to a foot than a start is."""
    return end is not None and math.dist(end.position, foot) < math.dist(start.position, foot) - _SPACING / 2
