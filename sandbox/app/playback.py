"""When ticks run, and moving about in the ones that have."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sandbox.app.editor.session import EditSession
from sandbox.app.notices import Notices
from sandbox.app.sources.source import TickSource
from sandbox.player.data import Controls
from sandbox.sim.breakpoints import Breakpoints
from sandbox.sim.ignored_presses import LONGEST_WAIT
from sandbox.sim.tick_log import GROUNDED

SPEEDS = (1.0, 0.5, 0.25, 0.1)
_RUN_UP = 0.75  # seconds before a take-off, from which a jump is tried again
_MOST_OWED = 0.25  # A frame that takes more seconds than this slows the game down, and never changes a tick.
_MOST_OWED_WHILE_BUSY = 0.035  # seconds that are made up for after waiting for a source


class Playback:
    """The transport controls of a source of ticks: playing, pausing, replaying and seeking."""

    def __init__(
        self, session: EditSession, source: TickSource, breakpoints: Breakpoints, notices: Notices
    ) -> None:
        self.session = session
        self.source = source
        self.breakpoints = breakpoints
        self.paused = False
        self.replaying = False  # It is running through recorded ticks, and not making new ones.
        self.speed = 1.0
        self.route: deque[Controls] = deque()  # These controls stand in for the keys until they run out.
        self._notices = notices
        self._owed = 0.0
        self._pause_after_route = False

    @property
    def _dt(self) -> float:
        return 1 / self.source.tick_rate

    @property
    def share(self) -> float:
        """The share of the way between the last two ticks at which the picture is."""
        return 1.0 if self.paused else min(1.0, self._owed / self._dt)

    def advance(self, seconds: float, held: Callable[[], Controls]) -> None:
        """Run the ticks that this much time makes due. Each asks `held` for its controls."""
        if self.source.update():
            self._check_breakpoints()
        self._take_reports()
        if self.paused or self.source.busy_with:
            self._owed = 0.0 if self.paused else min(self._owed + seconds * self.speed, _MOST_OWED_WHILE_BUSY)
            return
        self._owed = min(self._owed + seconds * self.speed, _MOST_OWED + self._dt)
        while not (self.paused or self.source.busy_with) and self._owed + 1e-9 >= self._dt:
            self._owed = max(0.0, self._owed - self._dt)
            self.tick(held(), recorded=self.replaying)

    def tick(self, controls: Controls, recorded: bool) -> None:
        """Run one tick: the recorded one if that is allowed and no key is held, or else a new one."""
        source = self.source
        if source.busy_with:
            return
        # Walk alone does not take over, since Shift is part of the shortcut that starts a replay.
        idle = replace(controls, walk=False) == Controls() and not source.is_steered
        if recorded and idle and source.in_the_past:
            source.seek(source.tick + 1)
            has_ticked = True
            if not source.in_the_past:
                self.paused = True
        else:
            if not idle:
                self.route.clear()
            has_ticked = self._run_new_tick(controls)
        if has_ticked:
            self._check_breakpoints()
        self._take_reports()

    def _run_new_tick(self, controls: Controls) -> bool:
        self.replaying = False
        if len(self.route) == 1 and self._pause_after_route:
            self.paused = True
        return self.source.step(self.route.popleft() if self.route else controls)

    def _check_breakpoints(self) -> None:
        reason = self.breakpoints.hit(self.source.news()) or self._ignored_press()
        if reason:
            self.paused = True
            self._notices.notify(f"Breakpoint at tick {self.source.tick}: {reason}")

    def _ignored_press(self) -> str:
        """Return the words for a press that has just proved to do nothing, if that is to pause."""
        if not self.breakpoints.ignored_press:
            return ""
        source = self.source
        presses = source.ignored_presses(source.tick - round(LONGEST_WAIT * source.tick_rate), source.tick)
        return next((press.words for press in presses if press.known_at == source.tick), "")

    def _take_reports(self) -> None:
        if message := self.source.take_message():
            self._notices.notify(message)
        if self.source.take_pause():
            self.paused = True
        halt = self.source.take_halt()
        if halt:
            self.paused = True
            self._notices.problem = halt

    def follow(self, route: Iterable[Controls], then_pause: bool = False) -> None:
        """Play these controls in place of the keys, until they run out or a key is pressed."""
        self.route = deque(route)
        self._pause_after_route = then_pause
        self.paused = then_pause and not self.route
        self.replaying = False

    def toggle_pause(self) -> None:
        """Pause, or go on with new ticks."""
        self.paused = not self.paused
        self.replaying = False

    def replay(self) -> None:
        """Play what was recorded, from here or, at its end, from the start."""
        if not self.source.in_the_past:
            self.seek(0)
        self.paused = not self.source.in_the_past
        self.replaying = True

    def seek(self, tick: int) -> None:
        """Pause at a recorded tick."""
        self.paused = True
        self.route.clear()
        self.source.seek(tick)

    def try_again(self) -> None:
        """Go back to the run-up of the latest jump or fall, and play on from there."""
        source = self.source
        _, flags = source.log.rows(np.arange(source.tick + 1))
        changes = np.diff((flags & GROUNDED).astype(np.int64))
        takeoffs = np.flatnonzero(changes < 0)  # Each is the last tick on the ground.
        if not len(takeoffs):
            self._notices.notify("There is no jump to try again yet")
            return
        takeoff = int(takeoffs[-1])
        landed = int(np.flatnonzero(changes[:takeoff] > 0).max(initial=-1)) + 1
        self.seek(max(landed, takeoff - round(_RUN_UP * source.tick_rate)))
        self.toggle_pause()

    def to_transition(self, forward: bool) -> None:
        """Seek the next or the previous change of state, or the end of the recording if there is none."""
        log = self.source.log
        ticks = [transition[0] for transition in log.transitions]
        now = self.source.tick
        if forward:
            self.seek(min((tick for tick in ticks if tick > now), default=log.last))
        else:
            self.seek(max((tick for tick in ticks if tick < now), default=0))

    def change_settings(self, values: Mapping[str, Any]) -> None:
        """Change settings, or raise InputError. While paused, the recorded input is run again with the change."""
        self.session.tune(values, rerun=self.paused)
        self.session.commit(f"change {', '.join(values)}")
