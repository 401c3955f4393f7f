"""Which jumps' arcs and bots' paths are part of the cached picture, and which are drawn over it in each frame."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sandbox.analysis.check import CheckReport
from sandbox.analysis.reach.result import ReachMap, RegionLink, Step
from sandbox.app.jobs.live_grades import LiveGrades
from sandbox.app.panes import Pane
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Bounds, Vec, around, grown, raised, touching, vec
from sandbox.view.arcs import arc_strokes, paths_of, shadow_strokes
from sandbox.view.edge_lines import BOT
from sandbox.view.scene import Scene
from sandbox.view.strokes import Stroke, stroke_rows
from sandbox.view.ui import Pixel

_MOST_LIVE = 8
_ARCS_PER_STEP = 3
_PICK_PIXELS = 5  # This is at an interface scale of 1.
_BOT_LIFT = 0.03  # A bot's path is drawn this many metres over the ground, which would otherwise hide it.


@dataclass(frozen=True, slots=True)
class _CachedArc:
    """What an arc in the picture was made from. Of a live arc, only the shadow is there."""

    link: RegionLink
    live: bool


class ShownArcs:
    """The arcs of reach's links, by their numbers.

    The chosen one, and those of the chosen route or of the selection, are *live*.
    They change during a drag, and nothing hides them.
    """

    def __init__(self, scene: Scene, live_grades: LiveGrades) -> None:
        self._scene = scene
        self._live_grades = live_grades
        self.live: dict[int, tuple[RegionLink, Floats]] = {}  # Each link has its strokes (N, 7).
        self.broken: list[RegionLink] = []  # The one that falls furthest short comes first.
        self.catches: list[RegionLink] = []  # These can be made only by catching a ledge.
        self._links: list[RegionLink] = []
        self._shown: set[int] = set()
        self._filter: object = None  # what `_shown` was chosen by
        self._on_routes: list[int] = []
        self._routes_search = -1  # the search that `_on_routes` is for
        self._on_chosen_route: list[int] = []
        self._chosen_route: Sequence[Step] = ()
        self._cached: dict[int, _CachedArc] = {}
        self._due: list[int] = []
        self._report: CheckReport | None = None
        self._on_selection: list[int] = []
        self._on_selection_stamp: object = None

    def update(
        self, reach: ReachMap | None, selection: Bounds | None, route: Sequence[Step], shown_grades: frozenset[str]
    ) -> None:
        """Catch up with the links, the selection and the filter. The arcs for the picture are left to `step`.

        With a chosen `route`, only its arcs are shown. Otherwise those of all routes are, and the others of these
        `shown_grades`.
        """
        links = self._live_grades.links if reach else []
        live = self._live_numbers(links, selection, route)
        same_links = links is self._links or not (links or self._links)
        if same_links and set(live) == self.live.keys() and self._filter == (bool(route), shown_grades):
            return
        self._links = links
        self._filter = (bool(route), shown_grades)
        self.live = {number: self._live_arc(number) for number in live}
        self._shown = set(live)
        if reach and not route:
            self._shown |= self._filtered(reach, shown_grades)
        shown_links = [links[number] for number in sorted(self._shown)]
        self.broken = sorted((link for link in shown_links if link.broken), key=lambda link: -(link.short_by or 0))
        self.catches = [link for link in shown_links if link.is_catch and not link.broken]
        outdated = [number for number in self._cached if not self._is_current(number)]
        for number in outdated:
            del self._cached[number]
        self._scene.put_strokes({("arc", number): [] for number in outdated})
        self._due = sorted(self._shown - self._cached.keys())

    def _filtered(self, reach: ReachMap, shown_grades: frozenset[str]) -> set[int]:
        """Return the links that are on routes, are broken, or have these grades.

        While there is no marker, or one has no route, the easiest way to each region counts as a route too.
        """
        if self._routes_search != self._live_grades.search:
            self._routes_search = self._live_grades.search
            steps = {(step.start, step.end): step for result in reach.markers for step in result.steps}
            self._on_routes = self._numbers_of(steps.values())
            if not reach.wanted_markers or any(result.is_missed for result in reach.markers):
                self._on_routes += reach.easiest_ways_in()
        others = {number for number, link in enumerate(self._links) if link.broken or link.grade in shown_grades}
        return others.union(self._on_routes)

    def _numbers_of(self, steps: Iterable[Step]) -> list[int]:
        numbers = (self._live_grades.link_of(step) for step in steps)
        return list(dict.fromkeys(number for number in numbers if number is not None))

    def step(self) -> bool:
        """Put a few of the arcs that are due into the picture, and return whether there were any."""
        if not self._due:
            return False
        sim = self._scene.sim
        groups: dict[Hashable, list[Stroke]] = {}
        while self._due and len(groups) < _ARCS_PER_STEP:
            number = self._due.pop()
            link = self._links[number]
            strokes = shadow_strokes(link, sim.world, sim.settings.height)  # The level hides even a live shadow.
            if number not in self.live:
                strokes += arc_strokes(link, sim.settings.height)
            groups["arc", number] = strokes
            self._cached[number] = _CachedArc(link, number in self.live)
        self._scene.put_strokes(groups)
        return True

    def show_bots(self, report: CheckReport | None) -> None:
        """Put the paths of a check's bots into the picture, or with None take them out."""
        if report is self._report:
            return
        self._report = report
        longest = self._scene.sim.settings.run_speed  # A longer step is a respawn or a teleport.
        strokes = []
        for path in report.paths if report else ():
            for start, end in pairwise(map(vec, path.tolist())):
                if 0 < math.dist(start, end) < longest:
                    strokes.append((raised(start, _BOT_LIFT), raised(end, _BOT_LIFT), BOT))
        self._scene.put_strokes({"bots": strokes})

    def at(self, pane: Pane, pixel: Pixel, scale: float) -> int | None:
        """Return the number of the arc that is drawn nearest to a pixel, if any is near it."""
        candidates = []
        for number in self._shown:
            for path in paths_of(self._links[number]):
                distance, point = _nearest_on_path(pane, np.array(path), pixel)
                if distance > _PICK_PIXELS * scale:
                    continue
                if number in self.live or (pane.shows(point) and pane.sees(point)):
                    candidates.append((distance, number))
        if not candidates:
            return None
        _, nearest = min(candidates)
        return nearest

    def _is_current(self, number: int) -> bool:
        cached = self._cached[number]
        same_link = number in self._shown and cached.link is self._links[number]
        return same_link and cached.live == (number in self.live)

    def _live_arc(self, number: int) -> tuple[RegionLink, Floats]:
        link = self._links[number]
        if number in self.live:
            known_link, rows = self.live[number]
            if known_link is link:
                return link, rows
        return link, stroke_rows(arc_strokes(link, self._scene.sim.settings.height))

    def _live_numbers(self, links: list[RegionLink], selection: Bounds | None, route: Sequence[Step]) -> list[int]:
        """Return the chosen link and those of the chosen route, or else those of the selection.

        The selection's stay the same while it is dragged.
        """
        if not links:
            return []
        chosen = [] if self._live_grades.chosen is None else [self._live_grades.chosen]
        if route:
            if route is not self._chosen_route:
                self._chosen_route = route
                self._on_chosen_route = self._numbers_of(route)
            return list(dict.fromkeys(chosen + [number for number in self._on_chosen_route if number < len(links)]))
        stamp = (self._scene.selected, self._live_grades.search)
        if stamp != self._on_selection_stamp:
            self._on_selection_stamp = stamp
            self._on_selection = self._hardest_on(links, selection) if selection else []
        return chosen or self._on_selection

    def _hardest_on(self, links: list[RegionLink], box: Bounds) -> list[int]:
        """Return the hardest of the timed or broken links that start or end on a box, hardest first."""
        near = grown(box, self._scene.sim.settings.radius)
        numbers = []
        for number, link in enumerate(links):
            if not (link.broken or link.window):
                continue
            if touching(near, around(link.start, 0)) or touching(near, around(link.end, 0)):
                numbers.append(number)
        return sorted(numbers, key=lambda number: links[number].window or 0.0)[:_MOST_LIVE]


def _nearest_on_path(pane: Pane, path: Floats, pixel: Pixel) -> tuple[float, Vec]:
    """Return how many pixels a path (N, 3) is drawn from a pixel, and the point of it that is nearest."""
    flat = pane.camera.project_all(path)
    runs = np.diff(flat, axis=0)
    spokes = pixel - flat[:-1]
    shares = ((runs * spokes).sum(axis=1) / np.maximum((runs * runs).sum(axis=1), 1e-9)).clip(0, 1)
    distances = np.linalg.norm(spokes - runs * shares[:, None], axis=1)
    nearest = int(distances.argmin())
    return float(distances[nearest]), vec(path[nearest] + (path[nearest + 1] - path[nearest]) * shares[nearest])
