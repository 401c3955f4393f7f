"""The clock: when ticks run, and moving about in the ones that have."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from operator import itemgetter
from typing import Any

from sandbox.app.editor.session import EditSession
from sandbox.player.data import Controls
from sandbox.sim.breakpoints import Breakpoints

SPEEDS = (1.0, 0.5, 0.25, 0.1)
_MOST_OWED = 0.25  # seconds: a slower frame slows the clock, and never changes a tick


class Playback:
    def __init__(self, session: EditSession, breakpoints: Breakpoints, notify: Callable[[str], object]) -> None:
        self.session = session
        self.breakpoints = breakpoints
        self.paused = False
        self.replaying = False  # running through recorded ticks, and not making new ones
        self.speed = 1.0
        self.route: deque[Controls] = deque()  # controls that stand in for the keys until they run out
        self._notify = notify
        self._owed = 0.0
        self._pause_after_route = False

    @property
    def share(self) -> float:
        """How far between the last two ticks the picture is."""
        return 1.0 if self.paused else min(1.0, self._owed / self.session.sim.settings.dt)

    def advance(self, seconds: float, held: Callable[[], Controls]) -> None:
        self._owed = (
            0.0
            if self.paused
            else min(self._owed + seconds * self.speed, _MOST_OWED + self.session.sim.settings.dt)
        )
        while not self.paused and self._owed + 1e-9 >= self.session.sim.settings.dt:
            self._owed = max(0.0, self._owed - self.session.sim.settings.dt)
            self.tick(held(), recorded=self.replaying)

    def tick(self, controls: Controls, recorded: bool) -> None:
        """One tick: the recorded one if that is allowed and no key is held, or else a new one."""
        session, sim = self.session, self.session.sim
        # Walk alone does not take over, since Shift is part of the shortcut that starts a replay.
        was_grounded, idle = sim.player.kcc.grounded, replace(controls, walk=False) == Controls()
        if recorded and idle and session.history.in_the_past:
            session.history.seek(sim.tick + 1)
            self.paused = self.paused or not session.history.in_the_past
        else:
            if not idle:
                self.route.clear()
            self.replaying = False
            self.paused = self.paused or (len(self.route) == 1 and self._pause_after_route)
            session.step(self.route.popleft() if self.route else controls)
        if why := self.breakpoints.hit(sim.player, sim.tick, was_grounded):
            self.paused = True
            self._notify(f"Breakpoint at tick {sim.tick}: {why}")

    def follow(self, route: Iterable[Controls], then_pause: bool = False) -> None:
        self.route, self._pause_after_route = deque(route), then_pause
        self.paused, self.replaying = then_pause and not self.route, False

    def toggle_pause(self) -> None:
        self.paused, self.replaying = not self.paused, False

    def replay(self) -> None:
        """Play what was recorded, from here or, at its end, from the start."""
        if not self.session.history.in_the_past:
            self.seek(0)
        self.paused, self.replaying = not self.session.history.in_the_past, True

    def seek(self, tick: int) -> None:
        self.paused = True
        self.route.clear()
        self.session.history.seek(tick)

    def to_transition(self, forward: bool) -> None:
        changes, now = self.session.history.log.transitions, self.session.sim.tick
        at = (
            bisect_right(changes, now, key=itemgetter(0))
            if forward
            else bisect_left(changes, now, key=itemgetter(0)) - 1
        )
        self.seek(changes[at][0] if 0 <= at < len(changes) else self.session.history.log.last * forward)

    def change_settings(self, values: Mapping[str, Any]) -> None:
        """While paused, the recorded input is run again with the change. Raises InputError."""
        self.session.tune(values, rerun=self.paused)
        self.session.commit(f"change {', '.join(values)}")
