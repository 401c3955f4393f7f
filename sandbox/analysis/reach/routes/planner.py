"""Plans the easiest way between two vertices, over the links and the walks that have not failed in play."""

from collections.abc import Collection, Sequence

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.situations import Situation, Stop
from sandbox.analysis.reach.routes.lessons import Lessons
from sandbox.analysis.reach.routes.planning import Hop, Plan, Vertex, links_by_vertex
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import SPAWN, Link
from sandbox.analysis.reach.targets import Target


class Planner:
    """The planner keeps the links that plans may use, none of which touches a target that is `shunned`."""

    def __init__(self, search: Search, lessons: Lessons, shunned: Sequence[Target]) -> None:
        self._search = search
        self._grid = search.grid
        self._lessons = lessons
        self._shunned = shunned
        self._links: list[Link] = []  # that plans may use
        self._seen_links: dict[int, Link] = {}  # by their ids. Holding a link keeps its id from being reused.
        self._plans: dict[object, Plan] = {}
        self._usable_links: dict[object, dict[Vertex, list[Link]]] = {}  # which plans share
        self.take_new_links()

    # The links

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

    def _keeps_off_shunned(self, link: Link) -> bool:
        if not self._shunned or not link.way:
            return True
        settings = self._search.sim.settings
        return all(target.gap(foot, settings) > 0 for target in self._shunned for foot in link.way.path)

    def drop_failed_links(self) -> list[Link]:
        """Drop and return the links that failed in play. One whose window was narrower stays, with that."""
        failures, harder = self._lessons.take_links()
        regraded = {
            id(link): link._replace(way=link.way._replace(window=window)) for link, window in harder if link.way
        }
        dropped_ids = regraded.keys() | {id(link) for link in failures}
        self._seen_links.update((id(link), link) for link in regraded.values())
        self._links = [link for link in self._links if id(link) not in dropped_ids]
        self._links += regraded.values()
        self._forget_plans()
        return failures

    def drop_links_from_cut_places(self) -> list[Link]:
        """Drop the links that start at a place which plans leave out, and return the leaps among them."""
        kept = []
        dropped_leaps = []
        for link in self._links:
            if not self._lessons.leaves_out(link.start):
                kept.append(link)
            elif link.way:
                dropped_leaps.append(link)
        self._links = kept
        return dropped_leaps

    # Plans

    def plan(self, start: Vertex, here: Situation, ends: Collection[Vertex], best_ease: float) -> list[Hop] | None:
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
                cuts=self._lessons.cuts,
                start=start,
                allows=allows,
                avoided=self._lessons.avoided,
            )
        return self._plans[key]

    def _may_lead(self, here: Situation, end: Vertex) -> bool:
        """Return whether the graph has a way from a situation to the node of a vertex."""
        reached = self._search.progress.reached(here)
        if isinstance(end, int):
            return self._search.region_of(end) in reached
        if isinstance(end, Stop):
            return end.switch in reached
        return end in reached
