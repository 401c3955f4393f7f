"""The quickest way from one place to everywhere, over the walks and over the links that are easy enough."""

import heapq
import math
from collections import defaultdict
from collections.abc import Collection, Iterable

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.progression import Stop
from sandbox.analysis.reach.search.graph import Allows, Link, Node
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.settings import Settings

Vertex = int | Node | Stop  # a place, a node that has none, or a switch with where the player is afterward
Hop = int | Link  # a walk to a place, or a link


def _vertex(place: int | None, node: Node) -> Vertex:
    return node if place is None else place


class Plan:
    """It is Dijkstra's search, and goes only as far as it is asked to.

    `cuts` are the walks to leave out. One from a place to itself leaves out that place. Places that are `avoided`
    cost much.
    """

    def __init__(
        self,
        grid: NavGrid,
        settings: Settings,
        links: Iterable[Link],
        cuts: Collection[tuple[int, int]],
        start: Vertex,
        allows: Allows,
        avoided: Collection[int],
    ) -> None:
        self._grid, self._settings, self._cuts = grid, settings, cuts
        self._start, self._allows, self._avoided = start, allows, avoided
        self._links: dict[Vertex, list[Link]] = defaultdict(list)
        for link in links:
            if (link.way or link.end is None) and (not link.need or allows(link.need)):
                self._links[_vertex(link.start, link.source)].append(link)
        self._before: dict[Vertex, tuple[Vertex, Link | None]] = {}
        self._costs: dict[Vertex, float] = {start: 0.0}
        self._waiting: list[tuple[float, int, Vertex]] = [(0.0, 0, start)]
        self._order: dict[Vertex, int] = {}  # in which they were settled
        self._count = 0

    def to(self, goals: Collection[Vertex]) -> list[Hop] | None:
        """To the nearest of these."""
        settled = [each for each in goals if each in self._order]
        at = min(settled, key=self._order.__getitem__) if settled else self._settle(set(goals))
        if at is None:
            return None
        hops: list[Hop] = []
        while at != self._start:
            before, link = self._before[at]
            hops.append(link or at)  # type: ignore[arg-type]
            at = before
        return hops[::-1]

    def _settle(self, goals: set[Vertex]) -> Vertex | None:
        grid, settings, costs, waiting = self._grid, self._settings, self._costs, self._waiting
        while waiting:
            cost, _, at = heapq.heappop(waiting)
            if at in self._order or ((at, at) in self._cuts and at != self._start):
                continue
            self._order[at] = len(self._order)
            onward: list[tuple[float, Vertex, Link | None]] = [
                (self._cost_of(link), _vertex(link.end, link.target), link) for link in self._links.get(at, ())
            ]
            onward += [
                (cost, Stop(link.target, link.landing), link) for cost, _, link in onward if link and link.landing
            ]
            if isinstance(at, int):
                foot, pace = (
                    grid.places[at].foot,
                    (config.BRINK_COST if grid.is_brink(at) else 1.0) / settings.run_speed,
                )
                others = (
                    each for each in grid.walks[at] if each not in self._order and (at, each) not in self._cuts
                )
                if needs := grid.walk_needs:
                    others = (each for each in others if (at, each) not in needs or self._allows(needs[at, each]))
                pace = config.BRINK_COST / settings.swim_speed if grid.places[at].span else pace
                toll = config.AVOID_COST * (at in self._avoided)
                onward += [(math.dist(foot, grid.places[each].foot) * pace + toll, each, None) for each in others]
            for more, other, link in onward:
                if cost + more < costs.get(other, math.inf) - 1e-9:
                    costs[other], self._before[other], self._count = cost + more, (at, link), self._count + 1
                    heapq.heappush(waiting, (cost + more, self._count, other))
            if at in goals:
                return at
        return None

    def _cost_of(self, link: Link) -> float:
        if not (way := link.way):
            return link.detour * config.JUMP_COST
        moves = (
            config.JUMP_COST * (bool(way.leap.presses) + 2 * bool(way.leap.cue))
            + config.MOVE_COST * way.extra_moves
        )
        if link.source.kind == link.target.kind == "deck":  # Two movers may take long to meet as they did.
            moves += config.LONGEST_WAIT / 2
        return way.ticks * self._settings.dt + moves + config.JUMP_COST / 3
