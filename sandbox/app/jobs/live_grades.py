"""The links of the latest search, graded again after each edit, in a process that does nothing else."""

import math
from functools import partial

import numpy as np

from sandbox.analysis.reach.grading.regrading import crossing_of, reach_of, with_missed_jumps
from sandbox.analysis.reach.result import ReachMap, RegionLink, Step
from sandbox.analysis.reach.search.graph import ProvenLeap
from sandbox.app.jobs.worker_process import JobKind, WorkerProcess, regrade_job
from sandbox.geometry.arrays import Floats, boxes_touch
from sandbox.geometry.vec import Bounds
from sandbox.physics.body import Body
from sandbox.physics.world import ChangeCursor
from sandbox.sim.simulation import Simulation

_SAME_LEAP = 1.5  # heights of the character
_MOST_CHANGES = 40  # bodies, or
_MOST_LINKS = 24  # links. An edit that bears on more is left to the next search.


class LiveGrades:
    """The links of the latest search, with grades that follow the user's edits."""

    def __init__(self, sim: Simulation) -> None:
        self._sim = sim
        self.worker = WorkerProcess(sim)
        self.links: list[RegionLink] = []  # replaced, never changed
        self.chosen: int | None = None  # the index of the one that was clicked
        self.search = 0  # counts the searches that were taken
        self._proved: list[RegionLink] = []
        self._boxes: Floats = np.empty((0, 6))
        self._takeoffs: Floats = np.empty((0, 3))  # of every leap of those links,
        self._leaps: list[tuple[int, ProvenLeap]] = []  # which are listed here after the index of their link
        self._since: ChangeCursor | None = None  # the world that `_proved` are for
        self._graded: ChangeCursor | None = None  # and the one that `links` are for, or soon will be
        self._changes: dict[int, tuple[Body | None, Body | None]] = {}  # between those two

    @property
    def link(self) -> RegionLink | None:
        return None if self.chosen is None else self.links[self.chosen]

    @property
    def behind(self) -> bool:
        return bool(self._since) and (self.worker.busy or self._graded is not self._sim.world.cursor)

    def take(self, reach_map: ReachMap, since: ChangeCursor) -> None:
        """Adopt a new search, which was made in the world that `since` marks."""
        chosen = self.link
        settings = self._sim.settings
        self._proved = self.links = with_missed_jumps(
            reach_map, self.links if since is self._graded else (), settings
        )
        self._boxes = np.array([reach_of(link, settings) for link in self.links]).reshape(-1, 6)
        self._leaps = [(index, way) for index, link in enumerate(self.links) for way in link.ways]
        self._takeoffs = np.array([way.path[0] for _, way in self._leaps]).reshape(-1, 3)
        self._since = since
        self._graded = None
        self._changes = {}
        self.chosen = None
        self.search += 1
        if chosen and self.links:
            apart = np.abs(self._boxes - reach_of(chosen, settings)).max(axis=1)
            self.chosen = int(apart.argmin()) if apart.min() < settings.height else None

    def clear(self) -> None:
        """Forget the links of the latest search."""
        self._proved = self.links = []
        self._boxes = np.empty((0, 6))
        self._leaps = []
        self._takeoffs = np.empty((0, 3))
        self._since = None
        self.chosen = None
        self.search += 1

    def link_of(self, step: Step) -> int | None:
        """Return the index of the link that a step of a route takes. A route may leap from a little to one side."""
        if step.action == "walk":
            return None
        tolerance = _SAME_LEAP * self._sim.settings.height
        offsets = np.linalg.norm(self._takeoffs - step.start, axis=1)
        errors = {}
        for number in np.flatnonzero(offsets <= tolerance).tolist():
            _, way = self._leaps[number]
            miss = min(math.dist(point, step.end) for point in way.path)
            if miss <= tolerance:
                errors[number] = offsets[number] + miss + math.dist(way.path[-1], step.end)
        if not errors:
            return None
        index, _ = self._leaps[min(errors, key=errors.__getitem__)]
        return index

    def near(self, box: Bounds) -> list[int]:
        """Return the indices of the links that a change within a box could affect."""
        indices: list[int] = np.flatnonzero(boxes_touch(self._boxes, np.array(box))).tolist()
        return indices

    def start(self) -> bool:
        """Start grading the links that edits have affected. Return whether a job was started."""
        if self._since is None or self.worker.busy or not self.behind:
            return False
        is_first = self._graded is None
        for change in (self._graded or self._since).net_changes():
            original, _ = self._changes.get(change.body, (change.before, None))
            self._changes[change.body] = original, change.after
        self._graded = self._sim.world.cursor
        changes = [(before, after) for before, after in self._changes.values() if before != after]
        boxes = [body.bounds() for pair in changes[:_MOST_CHANGES] for body in pair if body]
        due = sorted({index for box in boxes for index in self.near(box) if crossing_of(self._proved[index])})[
            :_MOST_LINKS
        ]
        if not (due or is_first):  # The first job always runs, so that the process is ready when a drag begins.
            self.links = self._proved
            return False
        arguments = [self._proved[index] for index in due], changes[:_MOST_CHANGES]
        self.worker.start(JobKind.GRADES, regrade_job, arguments, partial(self._take_grades, self._proved, due))
        return True

    def _take_grades(self, proved: list[RegionLink], due: list[int], links: list[RegionLink | None]) -> None:
        if proved is self._proved:
            fresh = dict(zip(due, links))
            self.links = [fresh.get(index) or link for index, link in enumerate(proved)] if any(links) else proved
