"""Routes from the spawn, by way of the switches that they need. What fails in play is left out of the next plan."""

import contextlib
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Spot
from sandbox.analysis.reach.logic.gates import FREE, gate_of, is_deck, is_met, need_for, relied_on
from sandbox.analysis.reach.logic.progression import Progression, Situation, Stop
from sandbox.analysis.reach.routes.following import Follower, Overtaken, RouteState
from sandbox.analysis.reach.routes.planning import Hop, Plan, Vertex
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import SPAWN, Link, Node
from sandbox.analysis.reach.targets import Target
from sandbox.geometry.vec import grown, lerp


class Goal(NamedTuple):
    ends: Collection[Vertex]  # The nearest of them will do.
    stops: Sequence[Stop] | None = None  # on the way, if not just those that it needs


class _Replan(Exception):
    """Something has been learnt, and the route is to be planned again."""


class Router:
    def __init__(self, search: Search, seed: int, shunned: Target | None = None) -> None:
        """No route touches what is `shunned`."""
        self._search, self._grid, self._shunned = search, search.grid, shunned
        self.follower = Follower(search, seed)
        self.root = RouteState(None, [], search.origins[SPAWN], [])
        self.relied: dict[RouteState, set[str]] = {}  # the flags that each route relies on, by its end
        self.latest: dict[Vertex, RouteState] = {}  # the end of the latest route to each goal
        self._links: list[Link] = []
        self._all: dict[int, Link] = {}  # by their ids, which that keeps in use
        self._plans: dict[object, Plan] = {}
        self._spoilers: set[Node] = set()  # switches that a route has set off to its cost
        self.failures: list[Link] = []  # links that did not work where a route came to them
        self.take_new_links()
        if shunned:
            self.follower.avoided |= self._places_in(shunned)
            self.follower.cuts |= {(each, each) for each in self.follower.avoided}

    def take_new_links(self) -> None:
        graph, shunned, settings = self._search.graph, self._shunned, self._search.sim.settings
        fresh = [link for link in (*graph, *graph.reserve) if id(link) not in self._all]
        self._all.update((id(link), link) for link in fresh)
        if shunned:
            fresh = [
                each
                for each in fresh
                if not each.way or all(shunned.gap(foot, settings) > 0 for foot in each.way.path)
            ]
        self._links, self._plans = self._links + fresh, {}

    def leave_out(self, end: RouteState, tick: int) -> None:
        """Plan no more with what a route does at this tick."""
        history, graph = end.history(), self._search.graph
        at = next((n for n, each in enumerate(history) if each.tick > tick), len(history) - 1)
        link = next((each.link for each in history[at : at + 2] if each.link), None)
        if link is None or (link.way and history[at].steps and history[at].steps[-1].action == "walk"):
            before, after = history[at - 1], history[at]
            foot = lerp(before.position, after.position, (tick - before.tick) / max(after.tick - before.tick, 1))
            self.follower.avoided.update(self._grid.near(foot, config.SPACING))
        else:
            graph.doubt(link)
            self._links = [each for each in self._links if each is not link]
        self._plans = {}

    def onward(self, at: RouteState, goals: Collection[Node]) -> tuple[Node, RouteState] | None:
        """From a moment of some route to the nearest of these targets, by easy ways.

        No link is blamed if that fails.
        """
        if not (found := self._situation(at)):
            return None
        (at, start, here), follower = found, self.follower
        hops = self._plan_for(start, here, config.EASY, True).to(goals)
        if not hops or isinstance(hops[-1], int):
            return None
        known = follower.failures[:], follower.harder[:]
        try:
            end = follower.follow(at, hops, start)
        except Overtaken:
            end = None
        follower.failures, follower.harder = known
        return (hops[-1].target, end) if end and not end.died else None

    def _places_in(self, target: Target) -> set[int]:
        grid, settings = self._grid, self._search.sim.settings
        box = grown(target.box, target.radius + settings.height)
        near = np.flatnonzero(((grid.feet >= box[:3]) & (grid.feet <= box[3:])).all(axis=1)).tolist()
        return {each for each in near if target.gap(grid.places[each].foot, settings) <= config.KEEP_OFF}

    def routes(self, goals: Sequence[Goal], on_each: Callable[[int], object]) -> list[RouteState | None]:
        """For each goal, the easiest route that is survived, or else one that is not."""
        found, follower = dict[int, RouteState | None](), self.follower
        for _ in range(config.REPLANS):
            for number, goal in ((number, goal) for number, goal in enumerate(goals) if number not in found):
                with contextlib.suppress(_Replan):
                    found[number] = self._route(goal)
                    on_each(len(found))
            if len(found) == len(goals):
                break
            # One that is harder from where a route comes to it than it was alone stays, but with its true window.
            harder = {
                id(link): link._replace(way=link.way._replace(window=window))
                for link, window in follower.harder
                if link.way
            }
            gone = harder.keys() | set(map(id, follower.failures))
            self._all.update((id(link), link) for link in harder.values())
            self._links = [link for link in self._links if id(link) not in gone] + list(harder.values())
            self.failures += follower.failures
            self._plans, follower.failures, follower.harder = {}, [], []
            self._search.refresh()
        self.failures += [each for each in self._links if each.way and (each.start, each.start) in follower.cuts]
        self._links = [each for each in self._links if (each.start, each.start) not in follower.cuts]
        return [found.get(number) for number in range(len(goals))]

    def _route(self, goal: Goal) -> RouteState | None:
        progress, first = self._search.progress, next(iter(goal.ends))
        node = Node("ground", self._grid.region[first]) if isinstance(first, int) else first
        if not isinstance(node, Node) or node not in progress.ease:
            return None
        stops = list(progress.minimal(node).stops if goal.stops is None else goal.stops)
        at, relied, ease = self.root, set[str](), progress.ease[node]
        surprise: tuple[Situation, Overtaken] | None = None  # the first, with the situation before it
        planned_from, meant = at, progress.root.flags  # with the flags that it has set on purpose
        for _ in range(len(stops) * 2 + config.MOST_SURPRISES):
            if not (found := self._situation(at)):
                break
            at, start, here = found
            stop = stops[0] if stops else None
            if stop and stop.switch:
                signal = self._search.rules.switches[stop.switch].signal
                then = self._search.gates.settled(meant, frozenset(), [signal], ())[0]
                if (here.flags - here.timed).issuperset(signal.flags):
                    meant, _ = then, stops.pop(0)
                    continue
            ends = goal.ends if not stop else [stop] if stop.switch else self._vertices(stop.node)
            hops = self._plan(start, here, ends, ease)
            if hops is None and not surprise and self.follower.is_settling(at):
                # A switch that it passed has begun to shut the way, and it may yet be quick enough.
                hops = self._plan(start, here._replace(flags=meant), ends, ease)
            if hops is None:
                if planned_from is at or (surprise and surprise[0].timed - here.timed):
                    break
                progress = Progression(progress.rules, here, progress.banned)
                if node not in progress.ease:
                    break
                stops, planned_from = list(progress.minimal(node).stops), at
                continue
            relied.update(*(relied_on(need, here.flags) for need in set(self.follower.needs_of(hops, start))))
            try:
                end = self.follower.follow(at, hops, start)
            except Overtaken as overtaken:
                at, surprise = overtaken.at, surprise or (here, overtaken)
                continue
            if not end:
                raise _Replan
            meant = then if stop and stop.switch else meant
            if not stop:
                self.relied[end], self.latest[first] = relied, end
                return end
            surprise = None if not here.timed else surprise
            at, _ = end if stop.switch else self.follower.settle(end, FREE, timers=True) or end, stops.pop(0)
        if surprise and self._learn(*surprise):
            raise _Replan
        return None

    def _learn(self, before: Situation, overtaken: Overtaken) -> bool:
        """Returns whether that is news."""
        rules, flags = self._search.rules, self._search.gates.expected(overtaken.at.logic)[0]
        late = {(flag, overtaken.ahead) for flag in before.timed - flags} - rules.late
        gained = flags - before.flags
        spoilers = {
            node for node, each in rules.switches.items() if not gained.isdisjoint(each.signal.flags)
        } - self._spoilers
        rules.late.update(late)
        self._spoilers |= spoilers
        self.follower.avoided.update(*(self._places_in(self._search.targets[node.number]) for node in spoilers))
        return bool(late or spoilers)

    def _vertices(self, node: Node) -> Collection[Vertex]:
        return self._grid.members[node.number] if node.kind == "ground" else [node]

    def situation_at(self, at: RouteState) -> Situation | None:
        found = self._situation(at)
        return found and found[2]

    def _situation(self, at: RouteState, settled: bool = False) -> tuple[RouteState, Vertex, Situation] | None:
        """Where on the graph a moment is.

        If the flags are taking its ground away, it first waits for that to end.
        """
        search, floor = self._search, at.state.kcc.floor
        if at is self.root:
            return at, SPAWN, search.progress.root
        if at.died:
            return None
        flags, timed = search.gates.expected(at.logic)
        now = search.gates.present(at.logic)
        if floor and is_deck(search.sim.world.bodies[floor.body], now):
            node = search.node_at(Spot(at.position, floor.body), now)
            return node and (at, node, Situation(node, flags, timed))
        place = self._grid.locate(search.kcc_under(now), at.position)
        carrier = need_for(gate_of(search.sim.world.bodies[floor.body])) if floor else FREE
        moves = (
            carrier
            and place is not None
            and not is_met(need_for(self._grid.places[place].gate), search.gates.expected(at.logic, False)[0])
        )
        if not settled and (place is None or moves):
            rested = self.follower.settle(at, carrier, timers=False)
            return self._situation(rested, True) if rested else None
        return (
            None
            if place is None
            else (at, place, Situation(Node("ground", self._grid.region[place]), flags, timed))
        )

    def _plan(self, start: Vertex, here: Situation, goals: Collection[Vertex], best: float) -> list[Hop] | None:
        # If the easiest way has failed in play, each grade below it is tried in turn.
        eases = [best, *(least for _, least in config.GRADES if least < best)]
        if here.node != SPAWN and not self._may_lead(here, next(iter(goals))):
            return None
        for ease, alive in [*((ease, True) for ease in eases), (0.0, False)]:
            if (hops := self._plan_for(start, here, ease, alive).to(goals)) is not None:
                return hops
        return None

    def _plan_for(self, start: Vertex, here: Situation, ease: float, alive: bool) -> Plan:
        if (key := (start, self._search.gates.holding(here.flags), ease, alive)) not in self._plans:
            links = (each for each in self._links if each.ease >= ease and (each.survives or not alive))
            settings, allows, follower = (
                self._search.sim.settings,
                self._search.progress.allows(here),
                self.follower,
            )
            self._plans[key] = Plan(self._grid, settings, links, follower.cuts, start, allows, follower.avoided)
        return self._plans[key]

    def _may_lead(self, here: Situation, goal: Vertex) -> bool:
        node = (
            Node("ground", self._grid.region[goal])
            if isinstance(goal, int)
            else goal.switch
            if isinstance(goal, Stop)
            else goal
        )
        return node in self._search.progress.reached(here)
