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
from sandbox.analysis.reach.routes.lookout import Overtaken
from sandbox.analysis.reach.routes.planning import Hop, Plan, Vertex, links_by_vertex
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import SPAWN, Death, Link, Node
from sandbox.analysis.reach.targets import Target
from sandbox.geometry.vec import grown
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


@dataclass
class _Journey:
    """A route that is being played one leg at a time. Each leg ends at a stop, and the last at the goal."""

    goal: Goal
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
        self._shunned = shunned
        self.seed = seed
        self.bridges = False  # Where a plan breaks, it plays on with every technique before it plans again.
        self.follower = Follower(search, seed)
        self.root = RouteState(before=None, controls=[], state=search.origins[SPAWN], steps=[])
        self.relied: dict[RouteState, set[str]] = {}  # the flags that each route relies on, by its end
        self.failures: list[Link] = []  # links that did not work where a route came to them
        self._links: list[Link] = []  # that plans may use
        self._seen_links: dict[int, Link] = {}  # by their ids. Holding a link keeps its id from being reused.
        self._plans: dict[object, Plan] = {}
        self._usable_links: dict[object, dict[Vertex, list[Link]]] = {}  # which plans share
        self._progressions: dict[object, Progression] = {}  # from where routes have been surprised
        self._spoilers: set[Node] = set()  # switches that a route has set off to its cost
        self.take_new_links()
        for target in (*shunned, *avoided):
            places = self._places_in(target, config.KEEP_OFF)
            self.follower.avoided |= places
            if target in shunned:
                self.follower.cuts |= {(place, place) for place in places}

    def take_new_links(self) -> None:
        """Let plans use the links that the search has proved since the last call."""
        graph = self._search.graph
        new_links = [link for link in (*graph, *graph.reserve) if id(link) not in self._seen_links]
        self._seen_links.update((id(link), link) for link in new_links)
        self._links += [link for link in new_links if self._keeps_off_shunned(link)]
        self._forget_plans()

    def _forget_plans(self) -> None:
        self._plans = {}
        self._usable_links = {}
        self._progressions = {}

    def _keeps_off_shunned(self, link: Link) -> bool:
        if not self._shunned or not link.way:
            return True
        settings = self._search.sim.settings
        return all(target.gap(foot, settings) > 0 for target in self._shunned for foot in link.way.path)

    def _places_in(self, target: Target, margin: float) -> set[int]:
        """Return the places at which the capsule is within a margin of a target."""
        grid = self._grid
        settings = self._search.sim.settings
        nearby = grid.within(grown(target.box, target.radius + settings.height))
        return {place for place in nearby if target.gap(grid.places[place].foot, settings) <= margin}

    # Routes to many goals

    def routes(self, goals: Sequence[Goal], on_each: Callable[[int], object]) -> list[RouteState | None]:
        """Return for each goal the end of the easiest route that is survived, or else of one that is not.

        A goal with no route gets None. After each goal, `on_each` is told how many have their answer.
        """
        ends: dict[int, RouteState | None] = {}
        for _ in range(config.REPLANS):
            for number, goal in enumerate(goals):
                if number in ends:
                    continue
                with contextlib.suppress(_Replan):
                    ends[number] = self._route(goal)
                    on_each(len(ends))
            if len(ends) == len(goals):
                break
            self._revise_links()
            self._search.refresh()
        self._drop_links_from_cut_places()
        return [ends.get(number) for number in range(len(goals))]

    def _revise_links(self) -> None:
        """Drop the links that failed in play. One that was only harder than alone stays, with its true window."""
        follower = self.follower
        regraded = {
            id(link): link._replace(way=link.way._replace(window=window))
            for link, window in follower.harder
            if link.way
        }
        dropped_ids = regraded.keys() | {id(link) for link in follower.failures}
        self._seen_links.update((id(link), link) for link in regraded.values())
        self._links = [link for link in self._links if id(link) not in dropped_ids]
        self._links += regraded.values()
        self.failures += follower.failures
        self._forget_plans()
        follower.failures = []
        follower.harder = []

    def _drop_links_from_cut_places(self) -> None:
        """Drop the links that start at a place which plans leave out. The leaps among them count as failures."""
        kept = []
        for link in self._links:
            if (link.start, link.start) not in self.follower.cuts:
                kept.append(link)
            elif link.way:
                self.failures.append(link)
        self._links = kept

    # The route to one goal

    def _route(self, goal: Goal) -> RouteState | None:
        """Plan and play a route to a goal, and return its end, or None if there is none. Raises _Replan."""
        self._search.heartbeat()
        journey = self._begin_journey(goal)
        if not journey:
            return None
        for _ in range(len(journey.stops) * _LEGS_PER_STOP + config.MOST_SURPRISES):
            location = self._locate(journey.state)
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
            end = self._play_leg(journey, location, hops)
            if not end:
                continue
            if not journey.stops:
                self.relied[end] = journey.relied_flags
                return end
            if not self._arrive_at_stop(journey, location.situation, end):
                break
        has_late_flags = journey.surprise is not None and self._note_late_flags(journey.surprise)
        if self._avoid_spoilers(journey) or has_late_flags:
            raise _Replan
        return None

    def _begin_journey(self, goal: Goal) -> _Journey | None:
        """Return a journey that is still at the spawn, or None if the search has not reached the goal."""
        progress = self._search.progress
        first_end = next(iter(goal.ends))
        node = self._ground_at(first_end) if isinstance(first_end, int) else first_end
        if not isinstance(node, Node) or not (node in progress.ease or goal.insists):
            return None
        stops = progress.minimal(node).stops if goal.stops is None else goal.stops
        return _Journey(
            goal=goal,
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
        hops = self._plan(location.vertex, location.situation, ends, journey.ease)
        if hops is None and not journey.surprise and self.follower.is_settling(journey.state):
            # A switch that it passed has begun to shut the way, and it may yet be quick enough.
            as_intended = location.situation._replace(flags=journey.intended_flags)
            return self._plan(location.vertex, as_intended, ends, journey.ease)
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

    def _play_leg(self, journey: _Journey, location: _Location, hops: Sequence[Hop]) -> RouteState | None:
        """Play a leg and return its end. Raises _Replan if a hop fails.

        If a change of the flags cuts the leg short, or a break is bridged, the journey is left there, and None is
        returned.
        """
        for need in set(self.follower.needs_of(hops, location.vertex)):
            journey.relied_flags |= relied_on(need, location.situation.flags)
        try:
            end = self.follower.follow(journey.state, hops, location.vertex)
        except Overtaken as overtaken:
            if self._bridge(journey, overtaken.at, hops):
                return None
            journey.state = self._last_safe_state(journey.state, overtaken.at)
            if not journey.surprise:
                journey.surprise = _Surprise(location.situation, overtaken)
            return None
        if not end and not self._bridge(journey, None, hops):
            raise _Replan
        return end

    def _last_safe_state(self, leg_start: RouteState, failed_state: RouteState) -> RouteState:
        """Return the state from which a leg that was cut short goes on.

        That is the last one which has the flags that spoilt the leg, and is on ground that those flags leave.
        So a floor that has gone, or a door that has come, is planned for from just before it.
        """
        flags = _situation_of(self._search, failed_state).flags
        for state in reversed(failed_state.history_after(leg_start)):
            if _situation_of(self._search, state).flags != flags:
                break
            situation = self.situation_at(state)
            if situation and is_met(self._search.need_of(situation.node), situation.flags):
                return state
        return failed_state

    def _bridge(self, journey: _Journey, failed_state: RouteState | None, hops: Sequence[Hop]) -> bool:
        """Take a journey over the break in a leg, and return whether that worked."""
        end = self.follower.bridge(journey.state, failed_state, hops) if self.bridges else None
        if end:
            journey.state = end
        return end is not None

    def _arrive_at_stop(self, journey: _Journey, leg_start: Situation, arrival: RouteState) -> bool:
        """Move a journey on to the end of a leg, do what its stop asks, and return whether that worked."""
        if not leg_start.timed:
            journey.surprise = None
        end = self._make_stop(journey.stops[0], leg_start, arrival)
        if not end:
            return False
        journey.state = end
        self._finish_stop(journey)
        return True

    def _make_stop(self, stop: Stop, here: Situation, arrival: RouteState) -> RouteState | None:
        """Die, step off a lift, or wait for the timed flags to run out. A switch has been touched already."""
        follower = self.follower
        if stop.dies and stop.switch:
            return follower.die(arrival, leap=None)
        if stop.dies:
            lives = (follower.die(arrival, death.leap) for death in self._deaths_from(stop.node, here))
            return next((life for life in lives if life), None)
        if stop.steps_off_to:
            places = self._grid.members[stop.steps_off_to.number]
            feet = [self._grid.places[place].foot for place in places if not self._grid.is_brink(place)]
            nearest = min(feet, key=lambda foot: math.dist(foot, arrival.position), default=None)
            return follower.walk_straight(arrival, nearest) if nearest else None
        if stop.switch:
            return arrival
        return follower.settle(arrival, FREE, timers=True) or arrival

    def _note_late_flags(self, surprise: _Surprise) -> bool:
        """Note the timed flags that ran out too soon, and return whether any is new."""
        late = self._search.rules.late
        flags, _ = self._search.gates.expected(surprise.overtaken.at.logic)
        new_late = {(flag, surprise.overtaken.ahead) for flag in surprise.before.timed - flags} - late
        late.update(new_late)
        return bool(new_late)

    def _avoid_spoilers(self, journey: _Journey) -> bool:
        """Keep later plans from the switches that a failed journey has set off by accident, if any is new."""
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
            if (has_acted or has_cleared) and node not in journey.first_switches and node not in self._spoilers:
                spoilers.add(node)
        self._spoilers |= spoilers
        for node in spoilers:
            self.follower.avoided.update(self._places_in(search.targets[node.number], config.SPOILER_MARGIN))
        return bool(spoilers)

    # Where a route is on the graph

    def situation_at(self, state: RouteState) -> Situation | None:
        """Return the situation at a point of a route, or None if the player is dead or in no node."""
        location = self._locate(state)
        return location.situation if location else None

    def _locate(self, state: RouteState, has_waited: bool = False) -> _Location | None:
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
            rested = self.follower.settle(state, floor_need, timers=False)
            return self._locate(rested, has_waited=True) if rested else None
        if place is None:
            return None
        return _Location(state, place, here._replace(node=self._ground_at(place)))

    def _is_going_away(self, place: int, state: RouteState) -> bool:
        """Return whether the signals that are under way will take away the ground of a place."""
        flags, _ = self._search.gates.expected(state.logic, trodden=False)
        return not is_met(need_for(self._grid.places[place].gate), flags)

    def _ground_at(self, place: int) -> Node:
        return Node("ground", self._grid.region[place])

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

    # Plans

    def _plan(self, start: Vertex, here: Situation, ends: Collection[Vertex], best_ease: float) -> list[Hop] | None:
        """Return the hops of the easiest way to any of the ends, or None if there is no way.

        If the easiest way has failed in play, each grade below it is tried in turn, and last a way that is fatal.
        """
        if here.node != SPAWN and not self._may_lead(here, next(iter(ends))):
            return None
        lower_eases = [least for _, least in config.GRADES if least < best_ease]
        for ease in (best_ease, *lower_eases):
            hops = self._plan_for(start, here, ease, must_survive=True).to(ends)
            if hops is not None:
                return hops
        return self._plan_for(start, here, 0.0, must_survive=False).to(ends)

    def _plan_for(self, start: Vertex, here: Situation, least_ease: float, must_survive: bool) -> Plan:
        """Return the search from a vertex over the links that are easy enough. Routes share it."""
        search = self._search
        allows = search.progress.allows(here)
        links_key = (allows, least_ease, must_survive)
        if links_key not in self._usable_links:
            links = (
                link for link in self._links if link.ease >= least_ease and (link.survives or not must_survive)
            )
            self._usable_links[links_key] = links_by_vertex(links, allows)
        key = (start, links_key)
        if key not in self._plans:
            self._plans[key] = Plan(
                grid=self._grid,
                settings=search.sim.settings,
                links=self._usable_links[links_key],
                cuts=self.follower.cuts,
                start=start,
                allows=allows,
                avoided=self.follower.avoided,
            )
        return self._plans[key]

    def _may_lead(self, here: Situation, end: Vertex) -> bool:
        """Return whether the graph has a way from a situation to the node of a vertex."""
        reached = self._search.progress.reached(here)
        if isinstance(end, int):
            return self._ground_at(end) in reached
        if isinstance(end, Stop):
            return end.switch in reached
        return end in reached


def _situation_of(search: Search, state: RouteState) -> Situation:
    """Return the situation at a point of a route, with the node to which a death would take the player."""
    flags, timed = search.gates.expected(state.logic)
    checkpoint = state.logic.checkpoint
    if not checkpoint:
        return Situation(SPAWN, flags, timed)
    respawn = Node("checkpoint", checkpoint.volume)
    return Situation(respawn, flags, timed, respawn=respawn, saved=checkpoint.flags)
