"""When the ledges catch up with edits: at once, or during a drag in the time that frames have to spare."""

import math
import time

from sandbox.edges.index import EdgeIndex

_QUICK = 0.003  # seconds: a re-clip that takes less is done before the frame is drawn, even during a drag
_SPARE_UNTIL = 0.011  # seconds into a frame until which a deferred re-clip may start another step
_LEAST = 0.001  # seconds that it is given at least
_TOO_LATE = 0.013  # seconds into a frame after which it is given none, unless the pointer rests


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
            self._work_until(math.inf)
        if self.seconds < _QUICK and not pipeline.updating:
            self._work_until(time.perf_counter() + _QUICK)
        unchanged = pipeline.updating and pipeline.revision == self._revision
        self.frames_behind, self._revision = self.frames_behind + 1 if unchanged else 0, pipeline.revision

    def after_drawing(self, frame_began: float, resting: bool) -> None:
        if (now := time.perf_counter()) < frame_began + _TOO_LATE or resting:
            self._work_until(max(frame_began + _SPARE_UNTIL, now + _LEAST))

    def _work_until(self, deadline: float) -> None:
        """Go on with one update. It is for the world as that was when it began."""
        edges, began = self._edges, time.perf_counter()
        if not edges.behind:
            return
        self._spent *= edges.pipeline.updating
        while edges.step() and time.perf_counter() < deadline:
            pass
        self._spent += time.perf_counter() - began
        self.seconds = self.seconds if edges.pipeline.updating else self._spent
