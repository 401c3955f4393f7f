"""When the ledges catch up with edits: at once, or during a drag in the time that frames have to spare."""

import time

from sandbox.edges.index import EdgeIndex


class ReclipScheduler:
    def __init__(self, edges: EdgeIndex) -> None:
        self._edges = edges
        self.defer_updates = False  # a drag or a scrub is under way, so more edits are about to follow
        self.seconds = 0.0  # that the latest re-clip took
        self.frames_behind = 0  # for how many one re-clip has been going on
        self._spent, self._revision = 0.0, edges.revision  # the revision at the latest frame

    def before_drawing(self, finish: bool = False) -> None:
        pipeline = self._edges.pipeline
        while (finish or not self.defer_updates) and self._edges.behind:
            self._step()
        unchanged = pipeline.updating and pipeline.revision == self._revision
        self.frames_behind, self._revision = self.frames_behind + 1 if unchanged else 0, pipeline.revision

    def step(self) -> bool:
        """Returns whether an update was due. Each is for the world as that was when it began.

        Ledges can be drawn only between two updates, so the next does not begin until a frame has shown the last.
        """
        edges = self._edges
        if due := edges.behind and (edges.pipeline.updating or edges.revision == self._revision):
            self._step()
        return due

    def _step(self) -> None:
        edges, began = self._edges, time.perf_counter()
        self._spent *= edges.pipeline.updating
        edges.step()
        self._spent += time.perf_counter() - began
        self.seconds = self.seconds if edges.pipeline.updating else self._spent
