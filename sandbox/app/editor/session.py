"""One open level: its history, its undo stack, and whether it is saved.

One rule keeps the two in agreement: the end of the history always holds the level as the undo stack has it.
Seeking only looks at the past. Undo and redo act at the end, and going on from the past brings later edits along.
"""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.native.storable import require_storable_edit
from sandbox.geometry.arrays import Floats
from sandbox.level.edit import Edit
from sandbox.level.model import Level
from sandbox.level.script import Script
from sandbox.player.data import Controls
from sandbox.settings import Settings
from sandbox.sim.history import History, diverges
from sandbox.sim.simulation import Simulation

RERUN_BEFORE = 10.0  # seconds before the present, and
RERUN_AFTER = 20.0  # after it, over which a changed setting is tried again
_LONGEST_REWRITE = 60.0  # seconds played since a re-run, after which undoing it leaves the past alone


@dataclass(frozen=True, slots=True)
class Rerun:
    """What a setting that was changed while paused did to the past, so that undo can put the old path back."""

    start: int
    end: int
    old_settings: Sequence[tuple[int, Settings]]
    dropped: Sequence[Controls]  # the input that lay after `end`


@dataclass(frozen=True, slots=True)
class UndoEntry:
    """One step of the undo stack, with the edits that take it back and make it again."""

    label: str
    undo: Edit
    redo: Edit
    rerun: Rerun | None = None


class EditSession:
    """The open level's simulation, with its history and its undo stack.

    A gesture is any number of `preview` or `tune` calls, and then `commit` or `cancel`. It is one edit to undo.
    """

    def __init__(self, sim: Simulation) -> None:
        self.sim = sim
        self.history = History(sim)
        self.saved = sim.level()
        self.undone: list[UndoEntry] = []
        self.done: list[UndoEntry] = []
        self.ghost: tuple[int, Floats] | None = None  # the first tick and the path (N, 3) from before a re-run
        self._implied_spawn = None if sim.setup.spawn else sim.spawn
        self._gesture: UndoEntry | None = None
        self._last_id = max(sim.world.bodies, default=-1)
        self._dirty = False
        self._dirty_stamp: object = None  # the state for which `_dirty` was worked out

    @property
    def level(self) -> Level:
        """The level with all edits that have not been undone, wherever the timeline stands."""
        level = self.history.latest_level()
        # Undoing a move of the spawn names the place that was only implied before, which is no change.
        return replace(level, spawn=None) if level.spawn and level.spawn == self._implied_spawn else level

    @property
    def in_gesture(self) -> bool:
        return self._gesture is not None

    @property
    def dirty(self) -> bool:
        """Whether there is unsaved work, which may lie ahead if the history has been wound back."""
        if self._gesture:  # Comparing whole levels is too slow for every frame of a drag.
            return True
        stamp = (self.history.revision, self.saved)
        if self._dirty_stamp != stamp:
            self._dirty_stamp = stamp
            self._dirty = self.level != self.saved
        return self._dirty

    def inherit(self, older: "EditSession") -> None:
        """Take over the undo stack of a session whose level this one was started from."""
        self.saved = older.saved
        self._last_id = older._last_id
        self._implied_spawn = older._implied_spawn
        self.done = [replace(entry, rerun=None) for entry in older.done]
        self.undone = [replace(entry, rerun=None) for entry in older.undone]

    def new_id(self) -> int:
        """Return an id that no body has had in this session."""
        self._last_id = max(self._last_id, max(self.sim.world.bodies, default=-1)) + 1
        return self._last_id

    def catch_up(self) -> None:
        """Before the future is replaced, bring the edits that it holds to the present tick."""
        if self.history.edits and self.history.edits[-1][0] > self.sim.tick:
            self.history.apply(self.sim.edit_toward(self.history.latest_level()))

    def step(self, controls: Controls) -> None:
        self.catch_up()
        self.ghost = None
        self.history.step(controls)

    def apply(self, edit: Edit) -> None:
        """Make a change that is not for undoing, such as putting the player somewhere."""
        self.catch_up()
        self.history.apply(edit)

    def play(self, label: str, script: Script) -> int | None:
        """Run a script. All that it changes is one edit. Returns the first tick that differs from its checksums."""
        self.catch_up()
        before = self.sim.level()
        diverging_ticks = [line.tick for line in self.history.play(script) if diverges(script, line)]
        back = self.sim.edit_toward(before)
        self._remember(UndoEntry(label, back, self.sim.inverse(back)))
        return diverging_ticks[0] if diverging_ticks else None

    def do(self, label: str, edit: Edit) -> None:
        """Make an edit as one step of the undo stack."""
        self.preview(edit)
        self.commit(label)

    def preview(self, edit: Edit) -> None:
        """Show an edit. Every preview of one gesture must name the same things.

        An edit that could not be saved raises InputError, and changes nothing.
        """
        if self._gesture and self._gesture.redo == edit:
            return
        self.catch_up()
        require_storable_edit(edit, self.sim.setup, self.sim.world.bodies)
        undo = self._gesture.undo if self._gesture else self.sim.inverse(edit)
        self._gesture = UndoEntry("", undo, edit)
        self.history.apply(edit)

    def tune(self, values: Mapping[str, Any], rerun: bool) -> None:
        """Preview other settings. With `rerun`, the recorded input is run again with them. Raises InputError."""
        history = self.history
        before = self.history.latest_level().settings
        after = before.changed(values)
        if after == before and self.sim.settings.changed(values) == self.sim.settings:
            return
        span = None
        if self._gesture:
            span = self._gesture.rerun
        elif rerun and history.log.last:
            span = self._span()
        if span is None:
            self.preview(Edit(settings=after))
            return
        self._rerun(span, values)
        undo = self._gesture.undo if self._gesture else Edit(settings=before)
        self._gesture = UndoEntry("", undo, Edit(settings=after), span)

    def commit(self, label: str) -> None:
        """End the gesture, and put it on the undo stack."""
        gesture = self._gesture
        self._gesture = None
        if gesture:
            self._remember(replace(gesture, label=label))

    def cancel(self) -> None:
        """End the gesture, and take back what it changed."""
        gesture = self._gesture
        self._gesture = None
        if gesture:
            self._take(gesture, forward=False)

    def undo(self) -> str:
        """Take back the latest edit, and return its label."""
        self._take(self.done[-1], forward=False)
        self.undone.append(self.done.pop())
        return self.undone[-1].label

    def redo(self) -> str:
        """Make the latest undone edit again, and return its label."""
        self._take(self.undone[-1], forward=True)
        self.done.append(self.undone.pop())
        return self.done[-1].label

    def _remember(self, entry: UndoEntry) -> None:
        if entry.undo != entry.redo:
            self.done.append(entry)
            self.undone.clear()

    def _take(self, entry: UndoEntry, forward: bool) -> None:
        """Redo or undo an entry at the end of the history, or by running the past again if it did so."""
        history = self.history
        edit = entry.redo if forward else entry.undo
        span = entry.rerun
        if span and self._is_recent(span) and entry.undo.settings and entry.redo.settings:
            values = entry.redo.settings.differences(entry.undo.settings)
            with contextlib.suppress(InputError):  # The past may hold settings that forbid these.
                if forward:
                    self._rerun(replace(span, end=history.log.last), values)
                else:
                    self._restore_path(span, list(values))
            if self.sim.settings == edit.settings and self.sim.level() == history.latest_level():
                return
        history.seek(history.log.last)
        history.apply(edit)

    def _is_recent(self, span: Rerun) -> bool:
        """Return whether so little has been played since a re-run that undo and redo may rewrite the past."""
        last_allowed = span.end + self._ticks(_LONGEST_REWRITE) + len(span.dropped)
        return span.start <= self.history.log.last <= last_allowed

    def _ticks(self, seconds: float) -> int:
        return round(seconds * self.sim.settings.tick_rate)

    def _span(self) -> Rerun:
        """Return the stretch of the history over which a changed setting is tried."""
        history = self.history
        tick = self.sim.tick
        start = self.ghost[0] if self.ghost and self.ghost[0] <= tick else max(0, tick - self._ticks(RERUN_BEFORE))
        # Edits that lie further ahead must keep their ticks, so the run goes on as far as they do.
        last_edit_tick = history.edits[-1][0] if history.edits else 0
        end = min(history.log.last, max(tick + self._ticks(RERUN_AFTER), last_edit_tick))
        return Rerun(start, end, history.settings_since(start), history.held(end, history.log.last))

    def _rerun(self, span: Rerun, values: Mapping[str, Any]) -> None:
        """Run a stretch of input again with other settings, keeping the old path as the ghost."""
        history = self.history
        ghost = self.ghost
        if ghost is None or ghost[0] != span.start:
            ghost = span.start, history.log.rows(np.arange(span.start, span.end + 1))[0][:, :3]
        held = history.held(span.start, span.end)
        history.rerun(span.start, held, lambda tick: values)
        self.ghost = ghost

    def _restore_path(self, span: Rerun, names: Sequence[str]) -> None:
        """Run the input again with the values that the named settings had before a re-run."""

        def old_values(tick: int) -> dict[str, Any]:
            settings = next(old for since, old in reversed(span.old_settings) if since <= tick)
            return {name: settings.value(name) for name in names}

        last = self.history.log.last
        held = [*self.history.held(span.start, last), *(span.dropped if last == span.end else ())]
        self.history.rerun(span.start, held, old_values)
        self.ghost = None
