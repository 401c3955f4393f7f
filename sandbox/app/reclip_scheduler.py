"""When the ledges catch up with edits: at once, or during a drag in the time that frames have to spare."""

import math
import time

from sandbox.edges.index import EdgeIndex

_QUICK = 0.003  # seconds: a re-clip that takes less is done before the frame is drawn, even during a drag
_LEAST = 0.0007  # seconds of each frame after which a deferred one starts no more steps
_RESTING = 0.008  # the same while the pointer rests


class ReclipScheduler:
    def __init__(self, edges: EdgeIndex) -> None:
        self._edges = edges
        self.defer_updates = False  # a drag or a scrub is under way, so more edits are about to follow
        self.seconds = 0.0  # that the latest re-clip took
        self.frames_behind = 0  # for how many one re-clip has been going on
        self._spent, self._revision = 0.0, edges.revision

    def before_drawing(self, finish: bool = False) -> None:
        pipeline = self._edges.pipeline
        while self._edges.behind and (finish or not self.defer_updates):
            self.work_until(math.inf)
        if self.seconds < _QUICK and not pipeline.updating:
            self.work_until(time.perf_counter() + _QUICK)
        unchanged = pipeline.updating and pipeline.revision == self._revision
        self.frames_behind, self._revision = self.frames_behind + 1 if unchanged else 0, pipeline.revision

    def after_drawing(self, resting: bool) -> None:
        self.work_until(time.perf_counter() + (_RESTING if resting else _LEAST))

    def work_until(self, deadline: float) -> None:
        """Go on with one update. It is for the world as that was when it began."""
        edges, began = self._edges, time.perf_counter()
        if not edges.behind:
            return
        self._spent *= edges.pipeline.updating
        while edges.step() and time.perf_counter() < deadline:
            pass
        self._spent += time.perf_counter() - began
        self.seconds = self.seconds if edges.pipeline.updating else self._spent
