"""The window's own loop, run with no waiting while a script stands in for the user."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

import pygame

from sandbox import Level, ReachMap, Simulation
from sandbox.app.display import close_display, open_display
from sandbox.app.switches import Tab
from sandbox.app.window import FRAME_RATE, Window
from sandbox.app.work_queue import WorkQueue
from sandbox.formats.loading import LevelLoader
from sandbox.physics.body import Body
from sandbox.view.ui import Ui


class Frame(Enum):
    """What the user has just done, which the next frame must answer."""

    PLAIN = auto()
    DRAG = auto()  # The pointer moved while it held a body.
    LET_GO = auto()  # A dragged body was let go.


UserScript = Iterator[Frame]  # It posts the events of each frame, and then yields for that frame to run.


@dataclass
class Timings:
    """What one script measured, in seconds."""

    frames: list[float] = field(default_factory=list)  # from each frame to the next, but for those that let go
    let_go: list[float] = field(default_factory=list)
    ledge_delays: list[float] = field(default_factory=list)  # from each move of a drag until its ledges showed


@dataclass(frozen=True, slots=True)
class _Move:
    """A move of a drag, with the time at which it was made and the body as it left it."""

    time: float
    body: Body


class _ScriptedQueue(WorkQueue):
    """The window's queue, with the script's next input in place of the wait between two frames.

    So all that the loop does is timed, apart from the wait and the script itself.
    """

    def __init__(self, window: Window, script: UserScript) -> None:
        super().__init__()
        self.timings = Timings()
        self._window = window
        self._script = script
        self._frame: Frame | None = None
        self._resumed = 0.0
        self._now = 0.0  # This is the sum of the frames so far.
        self._unshown: list[_Move] = []
        self._dragged: Body | None = None

    def wait_for_frame(self, period: float) -> float:
        if self._frame:
            self._record(time.perf_counter() - self._resumed)
        self._frame = next(self._script, None)
        if self._frame is None:
            raise _ScriptEnded
        self._dragged = self._selected_body()
        self._resumed = time.perf_counter()
        return 1 / FRAME_RATE

    def _selected_body(self) -> Body | None:
        work = self._window.work
        return work.sim.world.bodies.get(work.editor.selection.ids[0]) if work.editor.selection.ids else None

    def _record(self, seconds: float) -> None:
        if self._frame is Frame.LET_GO:
            self.timings.let_go.append(seconds)
        else:
            self.timings.frames.append(seconds)
        body = self._selected_body()
        if self._frame is Frame.DRAG and body and self._dragged and body is not self._dragged:
            self._unshown.append(_Move(self._now, body))
        self._now += seconds
        self._record_shown_moves()

    def _record_shown_moves(self) -> None:
        """Time the moves whose ledges are now on the screen. One that was skipped waits for a later one."""
        scene = self._window.work.scene
        shown = 0
        for count, move in enumerate(self._unshown, 1):
            if not scene.lagging or scene.clipped_bodies.get(move.body.id) is move.body:
                shown = count
        self.timings.ledge_delays += [self._now - move.time for move in self._unshown[:shown]]
        del self._unshown[:shown]


class _ScriptEnded(BaseException):
    """The way out of the window's loop. It is no Exception, which the window would take for a crash."""


def post(kind: int, **values: object) -> None:
    """Post an event, as a keyboard or a mouse would."""
    pygame.event.post(pygame.event.Event(kind, values))


def open_window(level: Level, reach_map: ReachMap | None = None) -> Window:
    """Open a window with its picture finished. Given a reach map, it shows the arcs and the outliner too."""
    window = Window(Ui(open_display((1280, 720))), Simulation(level), LevelLoader())
    if reach_map:
        window.work.analysis.show_reach(reach_map)
        window.work.shown.tab = Tab.OUTLINER
    window.frame(0.0)
    while window.work.analysis.update():
        window.work.analysis.regrade()
        time.sleep(0.05)
    window.draw(finish=True)
    return window


def play(window: Window, script: Callable[[Window], UserScript]) -> Timings:
    """Run a window until a script ends, close it, and return the timings."""
    queue = _ScriptedQueue(window, script(window))
    window.queue = queue
    try:
        window.run()
    except _ScriptEnded:
        window.files.recovery.discard()
    close_display()
    return queue.timings
