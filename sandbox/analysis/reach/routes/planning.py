"""The quickest way from one place to everywhere, over the walks and over the links that are easy enough."""

import heapq
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.situations import Stop
from sandbox.analysis.reach.search.graph import Allows, Link, Node
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.settings import Settings

Vertex = int | Node | Stop  # a place, a node that has none, or a switch with where the player is afterward
Hop = int | Link  # a walk to a place, or a link
_Edge = tuple[float, Vertex, Link | None]  # its cost, where it leads, and its link unless it is a walk

_LEAST_SAVING = 1e-9  # seconds. A way must be this much quicker to replace another, so rounding decides nothing.
_CUE_JUMPS = 2  # jumps that waiting for a cue counts as, so that a leap which needs none is preferred
_LEAP_COST = config.JUMP_COST / 3  # seconds for any leap, so that a short walk is preferred even to a drop
_TRANSFER_COST = config.LONGEST_WAIT / 2  # seconds between two movers, which may take long to meet as they did


def _vertex(place: int | None, node: Node) -> Vertex:
    return node if place is None else place


def links_by_vertex(links: Iterable[Link], allows: Allows) -> dict[Vertex, list[Link]]:
    """Return the links whose needs are met, by the vertex that each leaves. The grid has the walks already."""
    by_vertex: dict[Vertex, list[Link]] = defaultdict(list)
    for link in links:
        is_walk_on_grid = not link.way and link.end is not None
        if not is_walk_on_grid and (not link.need or allows(link.need)):
            by_vertex[_vertex(link.start, link.source)].append(link)
    return by_vertex


class Plan:
    """Dijkstra's search from one vertex, which goes only as far as it is asked to. Costs are in seconds.

    `links` are by the vertex that they leave. `cuts` are the walks to leave out, and one from a place to itself
    leaves out that place. Places that are `avoided` cost much.
    """

    def __init__(
        self,
        grid: NavGrid,
        settings: Settings,
        links: Mapping[Vertex, Sequence[Link]],
        cuts: Collection[tuple[int, int]],
        start: Vertex,
        allows: Allows,
        avoided: Collection[int],
    ) -> None:
        self._grid = grid
        self._settings = settings
        self._cuts = cuts
        self._start = start
        self._allows = allows
        self._avoided = avoided
        self._links = links
        self._came_from: dict[Vertex, tuple[Vertex, Link | None]] = {}
        self._costs: dict[Vertex, float] = {start: 0.0}
        self._frontier: list[tuple[float, int, Vertex]] = [(0.0, 0, start)]
        self._pushes = 0  # Of two entries in the frontier that cost the same, the earlier comes first.
        self._settled: dict[Vertex, int] = {}  # with the order in which they were settled

    def to(self, goals: Collection[Vertex]) -> list[Hop] | None:
        """Return the hops to the nearest of these goals, or None if there is no way to any."""
        settled_goals = [goal for goal in goals if goal in self._settled]
        if settled_goals:
            return self._hops_to(min(settled_goals, key=self._settled.__getitem__))
        nearest = self._search_until(set(goals))
        return None if nearest is None else self._hops_to(nearest)

    def _hops_to(self, vertex: Vertex) -> list[Hop]:
        hops: list[Hop] = []
        while vertex != self._start:
            previous, link = self._came_from[vertex]
            if link:
                hops.append(link)
            else:
                assert isinstance(vertex, int)
                hops.append(vertex)
            vertex = previous
        return hops[::-1]

    def _search_until(self, goals: set[Vertex]) -> Vertex | None:
        """Settle vertices until one is a goal, and return it. Return None if they run out first."""
        costs = self._costs
        frontier = self._frontier
        while frontier:
            cost, _, vertex = heapq.heappop(frontier)
            if vertex in self._settled or ((vertex, vertex) in self._cuts and vertex != self._start):
                continue
            self._settled[vertex] = len(self._settled)
            edges = self._link_edges(vertex) if vertex in self._links else []
            if isinstance(vertex, int):
                edges += self._walk_edges(vertex)
            for edge_cost, neighbour, link in edges:
                total = cost + edge_cost
                if total < costs.get(neighbour, math.inf) - _LEAST_SAVING:
                    costs[neighbour] = total
                    self._came_from[neighbour] = (vertex, link)
                    self._pushes += 1
                    heapq.heappush(frontier, (total, self._pushes, neighbour))
            if vertex in goals:
                return vertex
        return None

    def _link_edges(self, vertex: Vertex) -> list[_Edge]:
        """Return an edge for each link from a vertex, and another to the stop of each link that has a landing."""
        to_ends: list[_Edge] = []
        to_stops: list[_Edge] = []
        for link in self._links[vertex]:
            cost = self._cost_of(link)
            to_ends.append((cost, _vertex(link.end, link.target), link))
            if link.landing:
                to_stops.append((cost, Stop(link.target, link.landing), link))
        return to_ends + to_stops

    def _walk_edges(self, place: int) -> list[_Edge]:
        """Return an edge for each walk that may be taken from a place to one that is not settled yet."""
        places = self._grid.places
        needs = self._grid.walk_needs
        foot = places[place].foot
        pace = self._pace_at(place)
        toll = config.AVOID_COST if place in self._avoided else 0.0
        edges: list[_Edge] = []
        for neighbour in self._grid.walks[place]:
            if neighbour in self._settled or (place, neighbour) in self._cuts:
                continue
            if needs and (place, neighbour) in needs and not self._allows(needs[place, neighbour]):
                continue
            edges.append((math.dist(foot, places[neighbour].foot) * pace + toll, neighbour, None))
        return edges

    def _pace_at(self, place: int) -> float:
        """Return the cost of each metre of a walk or a swim from a place."""
        if self._grid.places[place].span:
            return config.BRINK_COST / self._settings.swim_speed
        if self._grid.is_brink(place):
            return config.BRINK_COST / self._settings.run_speed
        return 1.0 / self._settings.run_speed

    def _cost_of(self, link: Link) -> float:
        way = link.way
        if not way:
            return link.detour * config.JUMP_COST
        jumps = 1 if way.leap.presses else 0
        if way.leap.cue:
            jumps += _CUE_JUMPS
        penalty = config.JUMP_COST * jumps + config.MOVE_COST * way.extra_moves
        if link.source.kind == link.target.kind == "deck":
            penalty += _TRANSFER_COST
        return way.ticks * self._settings.dt + penalty + _LEAP_COST
