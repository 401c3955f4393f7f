"""Which jumps' arcs and bots' paths are part of the cached picture, and which are drawn over it in each frame."""

import math
import time
from collections.abc import Hashable
from itertools import pairwise

import numpy as np

from sandbox.analysis.check import CheckReport
from sandbox.analysis.reach.result import RegionLink
from sandbox.app.jobs.live_grades import LiveGrades
from sandbox.app.panes import Pane
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Bounds, around, grown, raised, touching, vec
from sandbox.view.arcs import arc_strokes, paths_of, shadow_strokes
from sandbox.view.edge_lines import BOT
from sandbox.view.scene import Scene
from sandbox.view.strokes import Stroke, stroke_rows
from sandbox.view.ui import Pixel

_MOST_LIVE = 8
_STEP = 0.0003  # seconds, after which a step begins no more arcs
_PICK_PIXELS = 5  # at an interface scale of 1


class ShownArcs:
    """The chosen one and those of the selection are *live*. They change during a drag, and nothing hides them."""

    def __init__(self, scene: Scene, grades: LiveGrades) -> None:
        self._scene, self._grades = scene, grades
        self.live: dict[int, tuple[RegionLink, Floats]] = {}  # each with its strokes (N, 7)
        self.broken: list[RegionLink] = []
        self._links: list[RegionLink] = []
        self._cached: dict[int, tuple[int, bool]] = {}  # which of `_links` each was made from, and if it was live
        self._report: CheckReport | None = None
        self._due: list[int] = []
        self._own: tuple[object, list[int]] = (None, [])

    @property
    def settled(self) -> bool:
        return not self._due

    def update(self, showing: bool, selection: Bounds | None, seconds: float) -> None:
        """It spends this long on the arcs of the picture, and leaves the rest to `step`."""
        scene, links = self._scene, self._grades.links if showing else []
        height = scene.sim.settings.height
        own = self._of_selection(links, selection) if links else []
        chosen = self._grades.chosen if links else None
        live = dict.fromkeys(own if chosen is None else [chosen])
        if (links is not self._links and (links or self._links)) or live.keys() != self.live.keys():
            gone = [n for n, was in self._cached.items() if n >= len(links) or was != (id(links[n]), n in live)]
            scene.put_strokes({("arc", n): [] for n in gone if self._cached.pop(n)})
            self._links, self._due = links, [n for n in range(len(links)) if n not in self._cached]
            self.broken, known, self.live = (
                sorted((e for e in links if e.broken), key=lambda e: -(e.short_by or 0)),
                self.live,
                {},
            )
            for n in live:
                kept = n in known and known[n][0] is links[n]
                self.live[n] = known[n] if kept else (links[n], stroke_rows(arc_strokes(links[n], height)))
        if seconds:
            self.step(seconds)

    def step(self, seconds: float = _STEP) -> bool:
        """Put some of the arcs that are due into the picture. Returns whether there were any."""
        sim, fresh, deadline = self._scene.sim, dict[Hashable, list[Stroke]](), time.perf_counter() + seconds
        while self._due and not (fresh and time.perf_counter() > deadline):
            link = self._links[n := self._due.pop()]
            # The level must hide even a live arc's shadow.
            fresh["arc", n] = shadow_strokes(link, sim.world, sim.settings.height)
            fresh["arc", n] += [] if n in self.live else arc_strokes(link, sim.settings.height)
            self._cached[n] = id(link), n in self.live
        if fresh:
            self._scene.put_strokes(fresh)
        return bool(fresh)

    def show_bots(self, report: CheckReport | None) -> None:
        if report is not self._report:
            self._report, longest = report, self._scene.sim.settings.run_speed
            steps = (pairwise(map(vec, path.tolist())) for path in (report.paths if report else ()))
            # A longer step is a respawn or a teleport.
            lines = [
                (raised(a, 0.03), raised(b, 0.03), BOT)
                for each in steps
                for a, b in each
                if 0 < math.dist(a, b) < longest
            ]
            self._scene.put_strokes({"bots": lines})

    def _of_selection(self, links: list[RegionLink], box: Bounds | None) -> list[int]:
        """Those that start or end on it, hardest first. They stay the same while it is dragged."""
        stamp = self._scene.selected, self._grades.search
        if self._own[0] != stamp:
            near = box and grown(box, self._scene.sim.settings.radius)
            found = [
                n
                for n, link in enumerate(links if near else ())
                if near
                and (link.broken or link.window)
                and any(touching(near, around(e, 0)) for e in (link.start, link.end))
            ]
            self._own = stamp, sorted(found, key=lambda n: links[n].window or 0.0)[:_MOST_LIVE]
        return self._own[1]

    def at(self, pane: Pane, pixel: Pixel, scale: float) -> int | None:
        """The arc that is drawn nearest to the pointer."""
        found = []
        for number, link in enumerate(self._links):
            for path in map(np.array, paths_of(link)):
                flat = pane.camera.project_all(path)
                run, spoke = np.diff(flat, axis=0), pixel - flat[:-1]
                share = ((run * spoke).sum(axis=1) / np.maximum((run * run).sum(axis=1), 1e-9)).clip(0, 1)
                off = np.linalg.norm(spoke - run * share[:, None], axis=1)
                at = int(off.argmin())
                point = vec(path[at] + (path[at + 1] - path[at]) * share[at])
                if off[at] <= _PICK_PIXELS * scale and (
                    number in self.live or (pane.shows(point) and pane.sees(point))
                ):
                    found.append((off[at], number))
        return min(found)[1] if found else None
