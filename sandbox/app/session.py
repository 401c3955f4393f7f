"""One open level: its history, its undo stack, and whether it is saved."""

from dataclasses import replace
from typing import NamedTuple

from sandbox.formats.level import Edit, Level
from sandbox.player.data import Controls
from sandbox.sim.history import History
from sandbox.sim.simulation import Simulation


class Entry(NamedTuple):
    label: str
    undo: Edit
    redo: Edit


class Session:
    """A gesture is any number of `preview` calls, and then `commit` or `cancel`. It makes one entry to undo."""

    def __init__(self, sim: Simulation) -> None:
        self.sim = sim
        self.history = History(sim)
        self.saved = sim.level()
        self.undone: list[Entry] = []
        self.done: list[Entry] = []
        self._gesture: tuple[Edit, Edit] | None = None  # how to take it back, and its latest state
        self._last_id = max(sim.world.bodies, default=-1)
        self._dirty: tuple[object, bool] = (None, False)

    @property
    def in_gesture(self) -> bool:
        return self._gesture is not None

    @property
    def dirty(self) -> bool:
        """Whether there is unsaved work, which may lie ahead if the history has been wound back."""
        if self._gesture:  # Comparing whole levels is too slow for every frame of a drag.
            return True
        edits = self.history.edits
        stamp = (len(edits), edits[-1][1] if edits else None, id(self.saved))
        if self._dirty[0] != stamp:
            self._dirty = stamp, self._settled(self.history.latest_level()) != self._settled(self.saved)
        return self._dirty[1]

    def _settled(self, level: Level) -> Level:
        """Undoing a move of the spawn names the place that was only implied before, which is no change."""
        return replace(level, spawn=level.spawn or self.sim.open_ground)

    def new_id(self) -> int:
        self._last_id = max(self._last_id, max(self.sim.world.bodies, default=-1)) + 1
        return self._last_id

    def step(self, controls: Controls) -> None:
        self.leave_the_future()
        self.history.step(controls)

    def apply(self, edit: Edit) -> None:
        """Make a change that is not for undoing, such as putting the player somewhere."""
        self.leave_the_future()
        self.history.apply(edit)

    def do(self, label: str, edit: Edit) -> None:
        self.preview(edit)
        self.commit(label)

    def preview(self, edit: Edit) -> None:
        """Every preview of one gesture must name the same things."""
        if self._gesture and self._gesture[1] == edit:
            return
        self._gesture = (self._gesture[0] if self._gesture else self.sim.inverse(edit), edit)
        self.apply(edit)

    def commit(self, label: str) -> None:
        gesture, self._gesture = self._gesture, None
        if gesture:
            self.remember(Entry(label, *gesture))

    def cancel(self) -> None:
        gesture, self._gesture = self._gesture, None
        if gesture:
            self.apply(gesture[0])

    def remember(self, entry: Entry) -> None:
        if entry.undo != entry.redo:
            self.done.append(entry)
            self.undone.clear()

    def undo(self) -> str:
        self.undone.append(entry := self.done.pop())
        self.history.apply(entry.undo)
        return entry.label

    def redo(self) -> str:
        self.done.append(entry := self.undone.pop())
        self.history.apply(entry.redo)
        return entry.label

    def leave_the_future(self) -> None:
        """Going on from the past drops the edits that lay ahead. Undo brings them back, so none is lost."""
        if self.history.edits and self.history.edits[-1][0] > self.sim.tick:
            ahead = self.sim.edit_toward(self.history.latest_level())
            self.remember(Entry(f"resume from tick {self.sim.tick}", ahead, self.sim.inverse(ahead)))
