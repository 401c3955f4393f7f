"""When the ledges catch up with edits: at once, or during a drag a step at a time."""

from sandbox.app.work_queue import BUDGET, URGENT_BUDGET, seconds_taken
from sandbox.edges.index import EdgeIndex


class ReclipScheduler:
    """The task that updates the ledges. It also keeps the figures that the HUD shows about that."""

    def __init__(self, edges: EdgeIndex) -> None:
        self._edges = edges
        self.defer_updates = False  # A drag or a scrub is under way, so more edits are about to follow.
        self.watched = False  # The user is dragging a body, and so is looking at its ledges.
        self.seconds = 0.0  # The latest update took this long.
        self.frames_behind = 0  # The update that is under way has lasted this many frames.
        self._seconds_so_far = 0.0
        self._shown_revision = edges.revision

    @property
    def budget(self) -> float:
        """The seconds into a frame until which the ledges may be updated.

        Only ledges that are being watched get extra time, and only if their update can end within a frame. It is
        taken to be as long as the one before.
        """
        if not self.watched or max(self.seconds, self._seconds_so_far) > URGENT_BUDGET:
            return BUDGET
        return URGENT_BUDGET

    def step(self) -> bool:
        """Take one step of an update, and return whether one was due.

        Ledges can be drawn only between two updates, so the next does not begin until a frame has shown the last.
        """
        edges = self._edges
        if not edges.behind:
            return False
        if not edges.pipeline.updating and edges.revision != self._shown_revision:
            return False
        self._step()
        return True

    def finish(self) -> None:
        """Bring the ledges up to date now."""
        while self._edges.behind:
            self._step()

    def note_frame(self) -> None:
        """Note that a frame is about to show the ledges as they are."""
        pipeline = self._edges.pipeline
        if pipeline.updating and pipeline.revision == self._shown_revision:
            self.frames_behind += 1
        else:
            self.frames_behind = 0
        self._shown_revision = pipeline.revision

    def _step(self) -> None:
        pipeline = self._edges.pipeline
        if not pipeline.updating:
            self._seconds_so_far = 0.0
        self._seconds_so_far += seconds_taken(self._edges.step)
        if not pipeline.updating:
            self.seconds = self._seconds_so_far
