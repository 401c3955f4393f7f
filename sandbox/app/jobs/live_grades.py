"""The links of the latest search, graded again after each edit, in a process that does nothing else."""

from functools import partial

import numpy as np

from sandbox.analysis.reach.regrading import crossing_of, reach_of, with_missed_jumps
from sandbox.analysis.reach.result import ReachMap, RegionLink
from sandbox.app.jobs.worker_process import WorkerProcess, regrade_job
from sandbox.geometry.arrays import Floats, boxes_touch
from sandbox.geometry.vec import Bounds
from sandbox.physics.body import Body
from sandbox.physics.world import ChangeCursor
from sandbox.sim.simulation import Simulation

_MOST_CHANGES = 40  # bodies, or
_MOST_LINKS = 24  # links. An edit that bears on more is left to the next search.


class LiveGrades:
    def __init__(self, sim: Simulation) -> None:
        self._sim = sim
        self.worker = WorkerProcess(sim)
        self.links: list[RegionLink] = []  # replaced, never changed
        self.chosen: int | None = None  # the index of the one that was clicked
        self.search = 0  # counts the searches that were taken
        self._proved: list[RegionLink] = []
        self._boxes: Floats = np.empty((0, 6))
        self._since: ChangeCursor | None = None  # the world that `_proved` are for
        self._graded: ChangeCursor | None = None  # and the one that `links` are for, or soon will be
        self._changes: dict[int, tuple[Body | None, Body | None]] = {}  # between those two

    @property
    def link(self) -> RegionLink | None:
        return None if self.chosen is None else self.links[self.chosen]

    @property
    def behind(self) -> bool:
        return bool(self._since) and (bool(self.worker.busy) or self._graded is not self._sim.world.cursor)

    def take(self, found: ReachMap, since: ChangeCursor) -> None:
        """`since` is the world in which it was found."""
        chosen, settings = self.link, self._sim.settings
        self._proved = self.links = with_missed_jumps(found, self.links if since is self._graded else (), settings)
        self._boxes = np.array([reach_of(each, settings) for each in self.links]).reshape(-1, 6)
        self._since, self._graded, self._changes, self.chosen = since, None, {}, None
        self.search += 1
        if chosen and self.links:
            apart = np.abs(self._boxes - reach_of(chosen, settings)).max(axis=1)
            self.chosen = int(apart.argmin()) if apart.min() < settings.height else None

    def near(self, box: Bounds) -> list[int]:
        found: list[int] = np.flatnonzero(boxes_touch(self._boxes, np.array(box))).tolist()
        return found

    def start(self) -> bool:
        """Returns whether a job was started."""
        if self._since is None or self.worker.busy or not self.behind:
            return False
        is_first = self._graded is None
        for each in (self._graded or self._since).net_changes():
            self._changes[each.body] = self._changes.get(each.body, (each.before, None))[0], each.after
        self._graded = self._sim.world.cursor
        changes = [(before, after) for before, after in self._changes.values() if before != after]
        boxes = [body.bounds() for pair in changes[:_MOST_CHANGES] for body in pair if body]
        due = sorted({n for box in boxes for n in self.near(box) if crossing_of(self._proved[n])})[:_MOST_LINKS]
        if not (due or is_first):  # The first job always runs, so that the process is ready when a drag begins.
            self.links = self._proved
            return False
        arguments = [self._proved[n] for n in due], changes[:_MOST_CHANGES]
        self.worker.start("grades", regrade_job, arguments, partial(self._take_grades, self._proved, due))
        return True

    def _take_grades(self, proved: list[RegionLink], due: list[int], links: list[RegionLink | None]) -> None:
        if proved is self._proved:
            fresh = dict(zip(due, links))
            self.links = [fresh.get(n) or link for n, link in enumerate(proved)] if any(links) else proved
