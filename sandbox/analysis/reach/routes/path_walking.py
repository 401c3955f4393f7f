"""Walks a path over the grid, and notes which of its walks fail."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach.actions.data import Spot, Walk
from sandbox.analysis.reach.routes.acting import Actor
from sandbox.analysis.reach.routes.gate_waiting import GateWaiter
from sandbox.analysis.reach.routes.lessons import Lessons
from sandbox.analysis.reach.routes.retrying import retry_after_waiting
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.geometry.vec import Vec, around, dot, grown, horizontal, raised, sub, touching, unit

_SHARP_TURN = 0.5  # the cosine under which a turn at a brink is made from rest, so as not to slide off
_LEGS_RETRIED = 2  # the leg that failed and the one before, which may have left the character badly placed


class _LegStart(NamedTuple):
    route: RouteState
    path_index: int


class PathWalker:
    """The walker follows a path in straight legs, and takes more care where one fails.

    It adds the walks that fail to the lessons.
    """

    def __init__(self, actor: Actor, waiter: GateWaiter, grid: NavGrid, lessons: Lessons) -> None:
        self._actor = actor
        self._waiter = waiter
        self._grid = grid
        self._lessons = lessons

    async def walk(self, route: RouteState, path: Sequence[int], stops: bool = False) -> RouteState | None:
        """Walk a path of places, and come to rest at its end if it `stops`. Raises Overtaken."""
        if not path:
            return route
        turns = self._lessons.turns_of(path)
        feet = [self._grid.places[place].foot for place in path]
        leg_starts = [_LegStart(route, 0)]
        for number, turn in enumerate(turns):
            is_last = number == len(turns) - 1
            if number == 0 and not is_last and not self._grid.is_brink(path[0]):
                continue
            next_foot = None if is_last else feet[turns[number + 1]]
            brakes = self._must_brake(route, path[turn], next_foot, stops)
            end = await self._actor.walk(route, Walk(Spot(feet[turn]), brakes))
            if not end:
                end = await self._retry(leg_starts, feet[: turn + 1])
            if not end:
                failed_leg = leg_starts[-1]
                await self._cut_first_failure(failed_leg.route, path[failed_leg.path_index : turn + 1])
                return None
            route = end
            leg_starts.append(_LegStart(route, turn))
        return route

    def _must_brake(self, route: RouteState, place: int, next_foot: Vec | None, stops: bool) -> bool:
        """Return whether the leg to a place must end at rest. The last leg has no `next_foot`."""
        foot = self._grid.places[place].foot
        is_in_water = self._grid.places[place].span
        if is_in_water or not self._actor.sim.settings.has_momentum:
            return False
        if next_foot is None:
            if self._actor.is_on_crumbling_ground(route):
                return False
            return stops or self._grid.is_brink(place)
        heading = unit(horizontal(sub(foot, route.position)))
        next_heading = unit(horizontal(sub(next_foot, foot)))
        return self._grid.is_brink(place) and dot(heading, next_heading) < _SHARP_TURN

    # When a leg fails

    async def _retry(self, leg_starts: Sequence[_LegStart], feet: Sequence[Vec]) -> RouteState | None:
        """Walk with care to the last of these feet, from the start of the failed leg, or else of the one before."""
        for start in reversed(leg_starts[-_LEGS_RETRIED:]):
            end = await self._walk_with_care(start.route, feet[start.path_index :])
            if end:
                return end
        return None

    async def _walk_with_care(self, route: RouteState, feet: Sequence[Vec]) -> RouteState | None:
        """Take the places one by one. Only if that fails has the walk itself failed, and not just its shortcut."""
        end = await self._walk_stepwise(route, feet)
        path = [route.position, *feet]
        return end or await retry_after_waiting(
            self._actor, self._waiter, route, path, partial(self._walk_straight, feet=feet)
        )

    async def _walk_straight(self, route: RouteState, feet: Sequence[Vec]) -> RouteState | None:
        return await self._actor.walk(route, Walk(Spot(feet[-1]), stop=False))

    async def _walk_stepwise(self, route: RouteState, feet: Sequence[Vec]) -> RouteState | None:
        for foot in feet:
            end = await self._actor.walk(route, Walk(Spot(foot)))
            if not end:
                return None
            route = end
        return route

    # When nothing helps

    async def _cut_first_failure(self, route: RouteState, path: Sequence[int]) -> None:
        """Leave the first walk of a path that fails out of later plans, or the last walk if none does."""
        previous = path[0]
        for place in path:
            end = await self._actor.walk(route, Walk(Spot(self._grid.places[place].foot)))
            if not end or place == path[-1]:
                self._cut(previous, place)
                return
            route = end
            previous = place

    def _cut(self, previous: int, place: int) -> None:
        """Leave out a walk. If another walk to its place has failed before, leave out the place too."""
        cuts = self._lessons.cuts
        has_failed_before = any(end == place and start != previous for start, end in cuts)
        cuts.add((previous, place))
        if has_failed_before:
            cuts.add((place, place))
        for covered in self._places_under_movers(self._grid.places[place].foot):
            cuts.add((covered, covered))

    def _places_under_movers(self, foot: Vec) -> Iterator[int]:
        """Yield the places that are covered by the movers beside a foot, as the latest action left those."""
        assert self._actor.latest_end
        kcc = self._actor.character_at(self._actor.latest_end).kcc
        feet = self._grid.feet
        radius, height = kcc.space.size
        capsule_axis = (*foot, *raised(foot, height))
        for number in kcc.world.movers.touching(around(foot, height)):
            box = grown(kcc.poses.pose(number).bounds, radius)
            if not touching(box, capsule_axis) or kcc.poses.has_moved(number):
                continue
            min_x, min_y, min_z, max_x, max_y, max_z = box
            low = (min_x, min_y + radius - height, min_z)
            high = (max_x, max_y - radius - kcc.settings.step_height, max_z)
            is_covered = ((feet > low) & (feet < high)).all(axis=1)
            yield from np.flatnonzero(is_covered).tolist()
