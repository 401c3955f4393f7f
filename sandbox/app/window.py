"""The window and its loop."""

import contextlib
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pygame

from sandbox.app import display
from sandbox.app.catch_up import catch_up, finish_catching_up
from sandbox.app.files.documents import Documents
from sandbox.app.files.preferences import FirstStep
from sandbox.app.input.command_table import command_table
from sandbox.app.input.commands import Commands
from sandbox.app.input.events import Events
from sandbox.app.panels.layout import Layout
from sandbox.app.sources.source import TickSource
from sandbox.app.work_queue import WorkQueue
from sandbox.app.workspace import Workspace
from sandbox.collector import freeze_garbage
from sandbox.errors import Crash
from sandbox.formats.files import unused_name
from sandbox.formats.home import home
from sandbox.formats.loading import LevelLoader
from sandbox.player.data import Controls
from sandbox.sim.simulation import Simulation
from sandbox.view.figure import drawn_at
from sandbox.view.ui import Ui

FRAME_RATE = 60
SMALLEST = (640, 400)  # The layout needs this many pixels.
_IDLE_WAIT = 0.04  # The keys and the file are looked at this often, in seconds, while nothing is happening.
_WORKING_MEMORY = 30 << 20  # This is more bytes than a frame's arrays take, and glibc adapts to at most 32 MiB.


def _keep_freed_memory() -> None:
    """Stop the allocator from giving a frame's arrays back to the system, and faulting them in again in the next.

    glibc keeps twice as much as the largest block that it has seen freed. This one is never touched, so it is free.
    """
    np.empty(_WORKING_MEMORY, np.uint8)


class Window:
    """The sandbox's window. Each frame answers events, runs ticks, catches up with them, and draws."""

    def __init__(
        self, ui: Ui, sim: Simulation, loader: LevelLoader, view: str = "iso", source: TickSource | None = None
    ) -> None:
        _keep_freed_memory()
        ui.density = display.density()
        ui.usual_scale = display.usual_scale()
        self.work = Workspace(ui, sim, view, source)
        self.files = Documents(self.work, loader)
        self.commands = Commands(command_table(self.work, self.files), self.work.preferences.keys)
        self.events = Events(self.work, self.commands, self.files)
        self.layout = Layout(self.work, self.commands, self.files)
        self.queue = WorkQueue()
        self._needs_frames = True
        self._catching_up = False
        self._title = ""
        self._frozen_for: Simulation | None = None
        self._taking_text: bool | None = None
        # Until the first frame is laid out, the cameras need a fair guess at their room.
        screen = ui.screen.get_rect()
        between_panels = screen.inflate(-ui.px(256), -ui.px(160)).clip(screen)
        self.work.panes.lay_out(between_panels or screen)

    def run(self) -> None:
        """Run frames until the user quits. Any error that escapes is raised as a Crash, once the work is safe."""
        seconds = 0.0
        try:
            while not self.files.closed:
                self.frame(seconds)
                seconds = self.queue.wait_for_frame(1 / FRAME_RATE if self._needs_frames else _IDLE_WAIT)
                if self.work.playback.paused:  # Time that passed while paused is not owed to the simulation.
                    seconds = min(seconds, _IDLE_WAIT)
        except Exception as error:
            raise Crash(f"{self._rescue_edits()}{self._rescue_recording()}") from error
        finally:
            self.close()

    def close(self) -> None:
        """Stop the workers. Unless the user chose to quit, leave unsaved work for the next run to recover."""
        self.work.analysis.close()
        self.work.source.close()
        if not self.files.closed:
            with contextlib.suppress(Exception):  # `_rescue_edits` has said why.
                self._leave_a_copy()

    def frame(self, seconds: float) -> bool:
        """Answer events, run the ticks that this much time has made due, and draw if anything changed.

        Returns whether it drew.
        """
        work = self.work
        if self._frozen_for is not work.sim:
            self._frozen_for = work.sim
            freeze_garbage()
        self.queue.begin_frame()
        had_events = self._answer_events()
        changed = self._needs_frames or had_events or not work.playback.paused
        changed |= bool(work.source.busy_with)
        self._run_ticks(seconds)
        changed |= bool(self.guarded(work.analysis.update))
        work.analysis.regrade()
        work.navigator.visit_awaited_finding()
        changed |= self.files.update(seconds)
        changed |= self.files.recovery.preparing
        changed |= work.notices.advance(seconds)
        camera_moving = self._follow_player(seconds)
        changed |= camera_moving
        if changed:
            self.draw()
        self._needs_frames = camera_moving or self._catching_up or had_events or not work.playback.paused
        self._needs_frames |= bool(work.source.busy_with)
        return changed

    def draw(self, finish: bool = False, polish: bool = False) -> None:
        """Draw and show a frame.

        With `finish`, nothing in it is left coarse or out of date. With `polish` too, it has all its shadows.
        """
        work = self.work
        screen = display.surface()
        work.ui.density = display.density()
        size = (max(screen.get_width(), SMALLEST[0]), max(screen.get_height(), SMALLEST[1]))
        canvas = screen
        if size != screen.get_size():  # The panels cannot shrink further, so the window shows a part of them.
            canvas = pygame.Surface(size, 0, screen)
        regions = self.layout.begin(canvas)
        if finish:
            finish_catching_up(work, polish)
        else:
            self._catching_up = catch_up(
                work, self.queue, [self.layout.timeline.step, work.source.catch_up, self.files.recovery.step]
            )
        self.layout.draw(regions, self.events.gesture, finish)
        self._catching_up |= self.layout.timeline.plotting
        if canvas is not screen:
            screen.blit(canvas, (0, 0))
        display.show()
        self._update_text_input()
        self._update_title()

    def guarded(self, action: Callable[[], object]) -> object:
        """Return what an action returns, or True if it failed, since there is then a problem to draw."""
        before = self.work.notices.problem
        return self.work.attempt(action) or self.work.notices.problem != before

    def _answer_events(self) -> bool:
        """Handle the events that are waiting, and return whether there were any."""
        events = pygame.event.get()
        for event, following in zip(events, [*events[1:], None]):
            # Of a run of pointer moves only the last matters, and each would cost an edit.
            if not (following and event.type == following.type == pygame.MOUSEMOTION):
                self.guarded(partial(self.events.handle, event))
        self.work.reclip.watched = self.events.gesture is not None
        self.work.reclip.defer_updates = bool(self.events.gesture or self.work.ui.held)
        return bool(events)

    def _run_ticks(self, seconds: float) -> None:
        work = self.work
        if work.playback.paused:
            work.keys.forget_taps()
            work.source.forget_taps()
        if not work.modes.dialog:
            self.guarded(partial(work.playback.advance, seconds, self._take_controls))

    def _take_controls(self) -> Controls:
        """Return the controls for one tick, and let go of the taps that it has now seen."""
        controls = self.work.held()
        self.work.keys.forget_taps()
        if any(controls.move):
            self.work.preferences.note_tried(FirstStep.RUN)
        if controls.jump:
            self.work.preferences.note_tried(FirstStep.JUMP)
        return controls

    def _follow_player(self, seconds: float) -> bool:
        """Move the cameras toward the player, and return whether they have further to go."""
        if self.events.gesture:  # Dragging the floor would otherwise chase its own tail.
            return False
        foot, _ = drawn_at(self.work.sim.player, self.work.playback.share)
        return self.work.panes.follow_player(foot, seconds)

    def _update_text_input(self) -> None:
        """Take text only in a field. Elsewhere, an input method would swallow the keys that steer."""
        typing = self.work.ui.typing is not None
        if typing == self._taking_text:
            return
        self._taking_text = typing
        if typing:
            pygame.key.start_text_input()
        else:
            pygame.key.stop_text_input()

    def _update_title(self) -> None:
        if self._title != self.files.title:
            self._title = self.files.title
            display.set_title(f"{self._title.encode('utf-8', 'replace').decode()} - Ledgelab")

    def _rescue_edits(self) -> str:
        """Keep the unsaved work after a crash. Return a line that says where it is, or nothing if there is none."""
        recovery = self.files.recovery
        try:
            self._leave_a_copy()
            if not self.files.unsaved:
                return ""
        except Exception as error:
            return f"The latest edits could not be kept ({error}). Any earlier copy is {recovery.file}.\n"
        if recovery.error:
            return f"{recovery.error}\n"
        return f"Your unsaved work is in {recovery.file}, and is offered when you next open the level.\n"

    def _rescue_recording(self) -> str:
        """Keep the recording after a crash, and return a sentence that says where it is."""
        try:
            folder = home() / "crashes"
            folder.mkdir(parents=True, exist_ok=True)
            path = unused_name(folder / time.strftime("recording-%Y%m%d-%H%M%S.json"))
            self.work.source.recording_writer()(path)
        except Exception as error:
            return f"The recording could not be kept: {error}"
        return f"The recording is in {path}."

    def _leave_a_copy(self) -> None:
        self.files.recovery.wait()
        self.files.back_up()
        self.files.recovery.release()
