"""Routes from the spawn, by way of the switches that they need. What fails in play is left out of the next plan."""

import contextlib
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Spot
from sandbox.analysis.reach.logic.gates import FREE, gate_of, is_deck, is_met, need_for, relied_on
from sandbox.analysis.reach.logic.progression import Progression
from sandbox.analysis.reach.logic.situations import Situation, Stop, single_stops
from sandbox.analysis.reach.routes.following import Follower
from sandbox.analysis.reach.routes.lessons import Lessons
from sandbox.analysis.reach.routes.lookout import Overtaken
from sandbox.analysis.reach.routes.planner import Planner
from sandbox.analysis.reach.routes.planning import Hop, Vertex
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import SPAWN, Death, Link, Node
from sandbox.analysis.reach.targets import Target
from sandbox.analysis.scheduler import side_by_side
from sandbox.physics.logic import Flags

_LEGS_PER_STOP = 2  # that a route may plan, besides those for surprises, so that one which goes in circles ends


class Goal(NamedTuple):
    """The place or the node that a route is wanted to."""

    ends: Collection[Vertex]  # The nearest of them will do.
    stops: Sequence[Stop] | None = None  # on the way, if not just those that it needs
    insists: bool = False  # It is given up if those stops cannot be made.


class _Replan(Exception):
    """Something has been learnt, and the route is to be planned again."""


class _Location(NamedTuple):
    """A point on a route, with where that is on the grid and among the situations."""

    state: RouteState
    vertex: Vertex
    situation: Situation


class _Surprise(NamedTuple):
    """A change of the flags that spoilt a plan while it was being played."""

    before: Situation
    overtaken: Overtaken


class _Known(NamedTuple):
    """What was known as a round of routes began. A route that fails for a newer cause is planned again."""

    spoilers: frozenset[Node]
    late: frozenset[tuple[str, Node]]


@dataclass
class _Journey:
    """A route that is being played one leg at a time. Each leg ends at a stop, and the last at the goal."""

    goal: Goal
    follower: Follower
    node: Node  # that the goal is in
    ease: float  # of the easiest way there
    progress: Progression  # from which the stops were chosen
    stops: list[Stop]  # that are still to be made
    state: RouteState  # as far as it has been played
    planned_from: RouteState  # where the stops were chosen
    intended_flags: Flags  # those that it began with or has set on purpose
    first_flags: Flags  # that the level began with
    first_switches: set[Node | None]  # that it meant to touch when it set out
    relied_flags: set[str] = field(default_factory=set)
    surprise: _Surprise | None = None  # the first that it has not got over


class Router:
    """A planner and player of routes from the spawn.

    No route goes through a target that is `shunned`. It goes round one that is `avoided`, if there is a way.
    """

    def __init__(
        self, search: Search, seed: int, shunned: Sequence[Target] = (), avoided: Sequence[Target] = ()
    ) -> None:
        self._search = search
        self._grid = search.grid
        self.seed = seed
        self.bridges = False  # Where a plan breaks, it looks for a way over the break before it plans again.
        self.root = RouteState(before=None, controls=[], state=search.origins[SPAWN], steps=[])
        self.relied: dict[RouteState, set[str]] = {}  # the flags that each route relies on, by its end
        self.failures: list[Link] = []  # links that plans have dropped, for the search to be told of
        self._lessons = Lessons(search.grid)
        self._planner = Planner(search, self._lessons, shunned)
        self._progressions: dict[object, Progression] = {}  # from where routes have been surprised
        self._spoilers: set[Node] = set()  # switches that a route has set off to its cost
        self._known_at_start = _Known(frozenset(), frozenset())
        for target in (*shunned, *avoided):
            places = search.places_in(target, config.KEEP_OFF)
            self._lessons.avoided |= places
            if target in shunned:
                self._lessons.cuts |= {(place, place) for place in places}

    def take_new_links(self) -> None:
        """Let plans use the links that the search has proved since the last call."""
        self._planner.take_new_links()
        self._progressions = {}

    def new_follower(self) -> Follower:
        """Return a follower for one route. It shares its lessons with those of the others."""
        return Follower(self._search, self._lessons, self.seed)

    # Routes to many goals

    def routes(self, goals: Sequence[Goal], on_each: Callable[[int], object]) -> list[RouteState | None]:
        """Return for each goal the end of the easiest route that is survived, or else of one that is not.

        A goal with no route gets None. After each goal, `on_each` is told how many have their answer.
        """
        ends: dict[int, RouteState | None] = {}
        for _ in range(config.REPLANS):
            self._known_at_start = _Known(frozenset(self._spoilers), frozenset(self._search.rules.late))
            unanswered = [number for number in range(len(goals)) if number not in ends]
            journeys = (self._answer(number, goals[number], ends) for number in unanswered)
            for _ in side_by_side(self._search.workers, journeys, config.ROUTES_AT_ONCE):
                on_each(len(ends))
            if len(ends) == len(goals):
                break
            self.failures += self._planner.drop_failed_links()
            self._progressions = {}
            self._search.refresh()
        self.failures += self._planner.drop_links_from_cut_places()
        return [ends.get(number) for number in range(len(goals))]

    async def _answer(self, number: int, goal: Goal, ends: dict[int, RouteState | None]) -> None:
        """Put the end of a route to a goal among the ends, unless that route is to be planned again."""
        with contextlib.suppress(_Replan):
            ends[number] = await self._route(goal)

    # The route to one goal

    async def _route(self, goal: Goal) -> RouteState | None:
        """Plan and play a route to a goal, and return its end, or None if there is none. Raises _Replan."""
        self._search.heartbeat()
        journey = self._begin_journey(goal)
        if not journey:
            return None
        for _ in range(len(journey.stops) * _LEGS_PER_STOP + config.MOST_SURPRISES):
            location = await self._locate(journey.state)
            if not location:
                break
            journey.state = location.state
            if self._is_next_switch_on(journey, location.situation):
                self._finish_stop(journey)
                continue
            hops = self._plan_leg(journey, location)
            if hops is None:
                if not self._choose_new_stops(journey, location.situation):
                    break
                continue
            end = await self._play_leg(journey, location, hops)
            if not end:
                continue
            if not journey.stops:
                self.relied[end] = journey.relied_flags
                return end
            if not await self._arrive_at_stop(journey, location.situation, end):
                break
        has_late_flags = journey.surprise is not None and self._note_late_flags(journey.surprise)
        if self._avoid_spoilers(journey) or has_late_flags:
            raise _Replan
        return None

    def _begin_journey(self, goal: Goal) -> _Journey | None:
        """Return a journey that is still at the spawn, or None if the search has not reached the goal."""
        progress = self._search.progress
        first_end = next(iter(goal.ends))
        node = self._search.region_of(first_end) if isinstance(first_end, int) else first_end
        if not isinstance(node, Node) or not (node in progress.ease or goal.insists):
            return None
        stops = progress.minimal(node).stops if goal.stops is None else goal.stops
        return _Journey(
            goal=goal,
            follower=self.new_follower(),
            node=node,
            ease=config.EASY if goal.insists else progress.ease[node],
            progress=progress,
            stops=single_stops(stops),
            state=self.root,
            planned_from=self.root,
            intended_flags=progress.root.flags,
            first_flags=progress.root.flags,
            first_switches={stop.switch for stop in single_stops(stops)},
        )

    def _is_next_switch_on(self, journey: _Journey, here: Situation) -> bool:
        """Return whether the next stop is a switch that has nothing left to do."""
        switch = journey.stops[0].switch if journey.stops else None
        if not switch:
            return False
        rules = self._search.rules
        return not rules.switches[switch].would_act(here, rules.death_restarts)

    def _finish_stop(self, journey: _Journey) -> None:
        """Take the next stop off a journey's list, and count the flags that it sets as intended."""
        stop = journey.stops.pop(0)
        if stop.switch:
            signal = self._search.rules.switches[stop.switch].signal
            flags, _ = self._search.gates.settled(journey.intended_flags, frozenset(), [signal], ())
            journey.intended_flags = flags

    def _plan_leg(self, journey: _Journey, location: _Location) -> list[Hop] | None:
        """Return the hops to a journey's next stop, or to its goal if no stop is left."""
        ends = self._vertices_of(journey.stops[0], location.situation) if journey.stops else journey.goal.ends
        hops = self._planner.plan(location.vertex, location.situation, ends, journey.ease)
        if hops is None and not journey.surprise and journey.follower.is_settling(journey.state):
            # A switch that it passed has begun to shut the way, and it may yet be quick enough.
            as_intended = location.situation._replace(flags=journey.intended_flags)
            return self._planner.plan(location.vertex, as_intended, ends, journey.ease)
        return hops

    def _choose_new_stops(self, journey: _Journey, here: Situation) -> bool:
        """Choose a journey's stops again from where it has got to, and return whether it can go on."""
        if journey.planned_from is journey.state:
            return False
        has_timer_run_out = journey.surprise and journey.surprise.before.timed - here.timed
        if has_timer_run_out:
            return False
        if journey.goal.insists:
            return False
        earlier = journey.progress
        key = (here, tuple(earlier.banned), earlier.may_die, self._search.revision())
        if key not in self._progressions:
            self._progressions[key] = Progression(earlier.rules, here, earlier.banned, earlier.may_die)
        journey.progress = self._progressions[key]
        if journey.node not in journey.progress.ease:
            return False
        journey.stops = single_stops(journey.progress.minimal(journey.node).stops)
        journey.planned_from = journey.state
        return True

    async def _play_leg(self, journey: _Journey, location: _Location, hops: Sequence[Hop]) -> RouteState | None:
        """Play a leg and return its end. Raises _Replan if a hop fails.

        If a change of the flags cuts the leg short, or a break is bridged, the journey is left there, and None is
        returned.
        """
        for need in set(journey.follower.needs_of(hops, location.vertex)):
            journey.relied_flags |= relied_on(need, location.situation.flags)
        try:
            end = await journey.follower.follow(journey.state, hops, location.vertex)
        except Overtaken as overtaken:
            if await self._bridge(journey, overtaken.at, hops):
                return None
            journey.state = await self._last_safe_state(journey.state, overtaken.at)
            if not journey.surprise:
                journey.surprise = _Surprise(location.situation, overtaken)
            return None
        if not end and not await self._bridge(journey, None, hops):
            raise _Replan
        return end

    async def _last_safe_state(self, leg_start: RouteState, failed_state: RouteState) -> RouteState:
        """Return the state from which a leg that was cut short goes on.

        That is the last one which has the flags that spoilt the leg, and is on ground that those flags leave.
        So a floor that has gone, or a door that has come, is planned for from just before it.
        """
        flags = _situation_of(self._search, failed_state).flags
        for state in reversed(failed_state.history_after(leg_start)):
            if _situation_of(self._search, state).flags != flags:
                break
            situation = await self.situation_at(state)
            if situation and is_met(self._search.need_of(situation.node), situation.flags):
                return state
        return failed_state

    async def _bridge(self, journey: _Journey, failed_state: RouteState | None, hops: Sequence[Hop]) -> bool:
        """Take a journey over the break in a leg, and return whether that worked."""
        end = await journey.follower.bridge(journey.state, failed_state, hops) if self.bridges else None
        if end:
            journey.state = end
        return end is not None

    async def _arrive_at_stop(self, journey: _Journey, leg_start: Situation, arrival: RouteState) -> bool:
        """Move a journey on to the end of a leg, do what its stop asks, and return whether that worked."""
        if not leg_start.timed:
            journey.surprise = None
        end = await self._make_stop(journey, leg_start, arrival)
        if not end:
            return False
        journey.state = end
        self._finish_stop(journey)
        return True

    async def _make_stop(self, journey: _Journey, here: Situation, arrival: RouteState) -> RouteState | None:
        """Die, step off a lift, or wait for the timed flags to run out. A switch has been touched already."""
        follower = journey.follower
        stop = journey.stops[0]
        if stop.dies and stop.switch:
            return await follower.die(arrival, leap=None)
        if stop.dies:
            for death in self._deaths_from(stop.node, here):
                if next_life := await follower.die(arrival, death.leap):
                    return next_life
            return None
        if stop.steps_off_to:
            places = self._grid.members[stop.steps_off_to.number]
            feet = [self._grid.places[place].foot for place in places if not self._grid.is_brink(place)]
            nearest = min(feet, key=lambda foot: math.dist(foot, arrival.position), default=None)
            return await follower.walk_straight(arrival, nearest) if nearest else None
        if stop.switch:
            return arrival
        return await follower.settle(arrival, FREE, timers=True) or arrival

    def _note_late_flags(self, surprise: _Surprise) -> bool:
        """Note the timed flags that ran out too soon, and return whether any is new in this round."""
        flags, _ = self._search.gates.expected(surprise.overtaken.at.logic)
        late = {(flag, surprise.overtaken.ahead) for flag in surprise.before.timed - flags}
        self._search.rules.late.update(late)
        new_late = late - self._known_at_start.late
        return bool(new_late)

    def _avoid_spoilers(self, journey: _Journey) -> bool:
        """Avoid the switches that a failed journey set off by accident. Return whether any is new in this round."""
        search = self._search
        flags_on: set[str] = set()
        flags_cleared: set[str] = set()
        for state in journey.state.history():
            flags_cleared |= flags_on - state.logic.flags
            flags_on |= state.logic.flags
        flags_on |= search.gates.expected(journey.state.logic)[0]
        unintended = flags_on - journey.first_flags
        spoilers = set()
        for node, switch in search.rules.switches.items():
            signal = switch.signal
            has_acted = not unintended.isdisjoint((*signal.flags, signal.used_flag))
            has_cleared = not flags_cleared.isdisjoint(signal.clears)
            if (
                (has_acted or has_cleared)
                and node not in journey.first_switches
                and node not in self._known_at_start.spoilers
            ):
                spoilers.add(node)
        for node in spoilers - self._spoilers:
            self._spoilers.add(node)
            self._lessons.avoided.update(search.places_in(search.targets[node.number], config.SPOILER_MARGIN))
        return bool(spoilers)

    # Where a route is on the graph

    async def situation_at(self, state: RouteState) -> Situation | None:
        """Return the situation at a point of a route, or None if the player is dead or in no node."""
        location = await self._locate(state)
        return location.situation if location else None

    async def _locate(self, state: RouteState, has_waited: bool = False) -> _Location | None:
        """Return where on the graph a point of a route is.

        If the flags are taking the player's ground away, the route first waits for that to end.
        """
        search = self._search
        if state is self.root:
            return _Location(state, SPAWN, search.progress.root)
        if state.died:
            return None
        here = _situation_of(search, state)
        if state.is_new_life:
            return _Location(state, here.node, here)
        flags_now = search.gates.present(state.logic)
        floor = state.state.kcc.floor
        if floor and is_deck(search.sim.world.bodies[floor.body], flags_now):
            deck = search.node_at(Spot(state.position, floor.body), flags_now)
            return _Location(state, deck, here._replace(node=deck)) if deck else None
        place = self._grid.locate(search.kcc_under(flags_now), state.position)
        floor_need = need_for(gate_of(search.sim.world.bodies[floor.body])) if floor else FREE
        if not has_waited and (place is None or (floor_need and self._is_going_away(place, state))):
            rested = await self.new_follower().settle(state, floor_need, timers=False)
            return await self._locate(rested, has_waited=True) if rested else None
        if place is None:
            return None
        return _Location(state, place, here._replace(node=self._search.region_of(place)))

    def _is_going_away(self, place: int, state: RouteState) -> bool:
        """Return whether the signals that are under way will take away the ground of a place."""
        flags, _ = self._search.gates.expected(state.logic, trodden=False)
        return not is_met(need_for(self._grid.places[place].gate), flags)

    def _vertices_of(self, stop: Stop, here: Situation) -> Collection[Vertex]:
        """Return the vertices at any of which a stop can be made."""
        if stop.switch:
            return [stop.switch if stop.dies else Stop(stop.switch, stop.node)]
        deaths = self._deaths_from(stop.node, here) if stop.dies else []
        if deaths and deaths[0].start is not None:
            return [deaths[0].start]
        if stop.node.kind == "ground":
            return self._grid.members[stop.node.number]
        return [stop.node]

    def _deaths_from(self, node: Node, here: Situation) -> list[Death]:
        allows = self._search.progress.allows(here)
        return [death for death in self._search.rules.deaths.get(node, ()) if allows(death.need)]


def _situation_of(search: Search, state: RouteState) -> Situation:
    """Return the situation at a point of a route, with the node to which a death would take the player."""
    flags, timed = search.gates.expected(state.logic)
    checkpoint = state.logic.checkpoint
    if not checkpoint:
        return Situation(SPAWN, flags, timed)
    respawn = Node("checkpoint", checkpoint.volume)
    return Situation(respawn, flags, timed, respawn=respawn, saved=checkpoint.flags)
