"""The window and its loop."""

import contextlib
import time
from collections.abc import Callable
from functools import partial

import pygame

from sandbox.app import display
from sandbox.app.backlog import Backlog, Chore
from sandbox.app.files.documents import Documents
from sandbox.app.input.commands import Commands
from sandbox.app.input.events import Events
from sandbox.app.panels.layout import Layout
from sandbox.app.workspace import Workspace
from sandbox.collector import freeze_garbage
from sandbox.errors import Crash
from sandbox.formats.files import unused_name
from sandbox.formats.home import home
from sandbox.formats.loading import LevelLoader
from sandbox.formats.native.script import save_script
from sandbox.player.data import Controls
from sandbox.sim.simulation import Simulation
from sandbox.view.figure import drawn_at
from sandbox.view.ui import Ui

FRAME_RATE = 60
SMALLEST = (640, 400)  # pixels that the layout needs
_LONGEST_STEP = 0.003  # seconds that a step of the work that can wait may take
_IDLE_WAIT = 0.04  # seconds between looks at the keys and the file while nothing is happening


class Window:
    def __init__(self, ui: Ui, sim: Simulation, loader: LevelLoader, view: str = "iso") -> None:
        ui.density = display.density()
        self.work = work = Workspace(ui, sim, view)
        self.files = Documents(work, loader)
        self.commands = Commands(work, self.files)
        self.events = Events(work, self.commands, self.files)
        self.layout = Layout(work, self.commands, self.files)
        self.backlog = Backlog(self._chores)
        self._needs_frames = True
        self._title = ""
        self._frozen_for: Simulation | None = None
        self._taking_text: bool | None = None
        work.panes.lay_out(
            ui.screen.get_rect().inflate(-ui.px(470), -ui.px(130)).clip(ui.screen.get_rect())
            or ui.screen.get_rect()
        )

    def run(self) -> None:
        last = time.perf_counter()
        try:
            while not self.files.closed:
                now, was_running = time.perf_counter(), not self.work.playback.paused
                self.frame(now - last if was_running else min(now - last, _IDLE_WAIT))
                last = now
                self.catch_up(now)
                time.sleep(
                    max(0.0, now + (1 / FRAME_RATE if self._needs_frames else _IDLE_WAIT) - time.perf_counter())
                )
        except Exception as error:
            raise Crash(self._rescue()) from error
        finally:
            self.close()

    def catch_up(self, began: float) -> None:
        """Work on the backlog until the next frame is due. On a machine with no time to spare, that one waits."""
        self.backlog.work_until(max(began + 1 / FRAME_RATE - _LONGEST_STEP, time.perf_counter() + _LONGEST_STEP))

    def _chores(self) -> list[Chore]:
        work = self.work
        pictures = (each for pane in work.panes.shown for each in (pane.picture.step, pane.movers.step))
        return [
            work.reclip.step,
            work.analysis.regrade,
            work.arcs.step,
            work.scene.step,
            self.layout.timeline.step,
            *pictures,
        ]

    def _rescue(self) -> str:
        """Keep the unsaved work and the recording. Returns where they are. Either may fail without the other."""
        notes, recovery = [], self.files.recovery
        try:
            self._leave_a_copy()
            if self.files.unsaved:
                kept = f"Your unsaved work is in {recovery.file}, and is offered when you next open the level."
                notes.append(recovery.error or kept)
        except Exception as error:
            notes.append(f"The latest edits could not be kept ({error}). Any earlier copy is {recovery.file}.")
        try:
            (folder := home() / "crashes").mkdir(parents=True, exist_ok=True)
            path = unused_name(folder / time.strftime("recording-%Y%m%d-%H%M%S.json"))
            save_script(self.work.session.history.recording(), path)
            notes.append(f"The recording is in {path}.")
        except Exception as error:
            notes.append(f"The recording could not be kept: {error}")
        return "\n".join(notes)

    def _leave_a_copy(self) -> None:
        self.files.recovery.wait()
        self.files.back_up()
        self.files.recovery.release()

    def close(self) -> None:
        """Unless the user chose to quit, unsaved work is left for the next run to recover."""
        self.work.analysis.close()
        if not self.files.closed:
            with contextlib.suppress(Exception):  # `_rescue` has said why.
                self._leave_a_copy()

    def frame(self, seconds: float) -> bool:
        """Answer events, run the ticks that this much time has made due, and draw if anything changed."""
        work, began = self.work, time.perf_counter()
        if self._frozen_for is not work.sim:
            self._frozen_for = work.sim
            freeze_garbage()
        events = pygame.event.get()
        for event, following in zip(events, [*events[1:], None]):
            # Of a run of pointer moves only the last matters, and each would cost a re-clip.
            if not (following and event.type == following.type == pygame.MOUSEMOTION):
                self.guarded(partial(self.events.handle, event))
        work.reclip.defer_updates = bool(self.events.gesture or work.ui.held)
        busy = self._needs_frames or bool(events) or not work.playback.paused
        if work.playback.paused:
            work.keys.forget_taps()
        if not work.dialog:
            self.guarded(partial(work.playback.advance, seconds, self._held))
        busy |= bool(self.guarded(work.analysis.update)) | self.files.update(seconds)
        work.message_left -= seconds
        if work.message and work.message_left <= 0:
            work.message, busy = "", True
        # The camera stays put during a drag, or dragging the floor would chase its own tail.
        following_player = not self.events.gesture and work.panes.follow_player(
            drawn_at(work.sim.player, work.playback.share)[0], seconds
        )
        steady = self._is_steady({event.type for event in events})
        if busy or following_player:
            self.draw(began=began if steady else None)
            self.backlog.end_frame(time.perf_counter() - began)
        if not steady:
            work.analysis.regrade()
        self._needs_frames = (
            following_player
            or work.scene.lagging
            or bool(work.scene.solids.lifted)
            or not work.arcs.settled
            or bool(events)
            or not work.playback.paused
            or not all(p.picture.settled for p in work.panes.shown)
        )
        return busy or following_player

    def _is_steady(self, kinds: set[int]) -> bool:
        """Work may lag by a few frames only where more are sure to follow, and no control has been pressed."""
        ui = self.work.ui
        if not kinds:
            return not self.work.playback.paused
        if self.events.gesture:
            return kinds <= {pygame.MOUSEBUTTONDOWN, pygame.MOUSEMOTION, pygame.MOUSEWHEEL}
        if ui.held:
            return ui.held.name == "timeline" and kinds <= {pygame.MOUSEMOTION, pygame.MOUSEWHEEL}
        return (
            kinds <= {pygame.MOUSEMOTION, pygame.MOUSEWHEEL}
            and ui.at(ui.pointer) is None
            and (pygame.MOUSEWHEEL in kinds or not self.work.playback.paused)
        )

    def draw(self, finish: bool = False, began: float | None = None) -> None:
        """A steady frame says when it `began`."""
        canvas = screen = display.surface()
        self.work.ui.density = display.density()
        size = (max(screen.get_width(), SMALLEST[0]), max(screen.get_height(), SMALLEST[1]))
        if size != screen.get_size():  # The panels cannot shrink further, so the window shows a part of them.
            canvas = pygame.Surface(size, 0, screen)
        self.layout.draw(canvas, self.events.gesture, finish, began)
        if canvas is not screen:
            screen.blit(canvas, (0, 0))
        display.show()
        if self._taking_text != (typing := self.work.ui.typing is not None):
            # Outside a field, an input method would swallow the keys that steer.
            self._taking_text = typing
            (pygame.key.start_text_input if typing else pygame.key.stop_text_input)()
        if self._title != self.files.title:
            self._title = self.files.title
            display.set_title(f"{self._title.encode('utf-8', 'replace').decode()} - Ledgelab")

    def guarded(self, action: Callable[[], object]) -> object:
        """Returns what the action does, or True if it failed, since there is then a problem to draw."""
        before = self.work.problem
        return self.work.attempt(action) or self.work.problem != before

    def _held(self) -> Controls:
        controls = self.work.held()
        self.work.keys.forget_taps()
        return controls
