"""Keeps every input and edit, with a snapshot now and then, so that a simulation can be rewound to any tick."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter, itemgetter
from typing import Any

from sandbox.edges.pipeline import LedgesByBody
from sandbox.level.edit import Edit
from sandbox.level.model import Level
from sandbox.level.script import Script, runs_of
from sandbox.player.data import Controls
from sandbox.player.moveset import MoveError
from sandbox.settings import Settings
from sandbox.sim.character import TraceLine
from sandbox.sim.simulation import Simulation, Snapshot, play_script
from sandbox.sim.tick_log import TickLog

SNAPSHOT_EVERY = 24  # ticks: a seek runs at most this many, and an hour keeps 9,000 snapshots
# The latest ticks, which are the ones that get scrubbed, have more snapshots.
_RECENT = 7200
_RECENTLY_EVERY = 8

_tick_of = attrgetter("tick")
_tick_of_edit = itemgetter(0)


@dataclass(frozen=True, slots=True)
class _KeptLedges:
    """The ledges that the level had at a snapshot, which also hold for others with the same bodies."""

    snapshot: Snapshot
    ledges: LedgesByBody


class History:
    """The past of a simulation, which must not have run yet. Stepping or editing in the past replaces the future.

    The state at a tick includes the edits that were made at it.
    """

    def __init__(self, sim: Simulation) -> None:
        self.sim = sim
        self.log = TickLog(sim.player.trace(0))
        self.edits: list[tuple[int, Edit]] = []
        self.revision = 0  # goes up with every edit
        self._opening = sim.snapshot()
        self._snapshots = [self._opening]
        self._ledges: dict[int, _KeptLedges] = {}  # by the identity of a snapshot's edited bodies

    @property
    def in_the_past(self) -> bool:
        return self.sim.tick < self.log.last

    def latest_level(self) -> Level:
        """Return the level at the end of the history, wherever in it the simulation is."""
        return self.sim.level(self._snapshots[-1])

    def step(self, controls: Controls) -> TraceLine:
        """Run one tick and record it."""
        sim = self.sim
        if self.in_the_past:
            self._forget_future()
        try:
            line = sim.step(controls)
        except MoveError:  # The tick is half done, so go back to the end of the last whole one.
            sim.restore(self._snapshots[-1])
            self.seek(self.log.last)
            raise
        machine = sim.player.machine
        self.log.append(line, controls, sim.settings.dt, machine.transition, machine.event is not None)
        self.log.note_flags(sim.poses.state.logic.flags)
        if sim.tick % _RECENTLY_EVERY == 0:
            self._snapshots.append(sim.snapshot())
            if sim.tick % SNAPSHOT_EVERY == 0:
                self._keep_ledges()
            else:
                self._thin_out(sim.tick - _RECENT)
        return line

    def apply(self, edit: Edit) -> None:
        """Make an edit and record it."""
        self._forget_future()
        self.sim.apply(edit)
        self.edits.append((self.sim.tick, edit))
        self.revision += 1
        # A snapshot after every edit means that seeking never has to re-clip its way through a drag.
        if self._snapshots[-1].tick == self.sim.tick:
            self._snapshots.pop()
        self._snapshots.append(self.sim.snapshot())

    def play(self, script: Script) -> Iterator[TraceLine]:
        """Run a script into the history, one tick for each line taken."""
        return play_script(script, self.sim.settings, self.step, self.apply)

    def seek(self, tick: int) -> None:
        """Go to any tick, exactly as it was."""
        sim = self.sim
        tick = max(0, min(tick, self.log.last))
        snapshot = self._snapshot_for(tick)
        if not snapshot.tick <= sim.tick <= tick:
            sim.restore(snapshot)
            ledges = self._ledges_for(snapshot)
            if ledges is not None:
                sim.edges.restore(ledges)
        while sim.tick < tick:
            sim.step(self.log.controls(sim.tick + 1))

    def _thin_out(self, tick: int) -> None:
        """Drop the snapshot of a tick that is no longer recent, unless an edit was made at it."""
        if tick <= 0 or self._is_edited(tick):
            return
        index = bisect_left(self._snapshots, tick, key=_tick_of)
        if self._snapshots[index].tick == tick:
            del self._snapshots[index]

    def _is_edited(self, tick: int) -> bool:
        return bisect_left(self.edits, tick, key=_tick_of_edit) != bisect_right(self.edits, tick, key=_tick_of_edit)

    def _keep_ledges(self) -> None:
        """Keep the ledges of a level that has stood unedited for a while, so that a seek need not re-clip."""
        before, last = self._snapshots[-2:]
        if before.edited is last.edited and not self.sim.edges.behind and self._ledges_for(last) is None:
            self._ledges[id(last.edited)] = _KeptLedges(last, self.sim.edges.snapshot())

    def _ledges_for(self, snapshot: Snapshot) -> LedgesByBody | None:
        """Return the ledges that were kept for a snapshot's bodies, settings and rule, if any were."""
        kept = self._ledges.get(id(snapshot.edited))
        if kept is None or kept.snapshot.rule != snapshot.rule:
            return None
        kept_settings = kept.snapshot.setup.settings
        # Comparing all the settings is slow, and they are nearly always the very same object.
        if kept_settings is snapshot.setup.settings or kept_settings == snapshot.setup.settings:
            return kept.ledges
        return None

    def _snapshot_for(self, tick: int) -> Snapshot:
        """Return the snapshot to run from. An earlier one is preferred, since running a tick records its move."""
        index = bisect_right(self._snapshots, tick, key=_tick_of) - 1
        if index and self._snapshots[index].tick == tick and not self._is_edited(tick):
            index -= 1
        return self._snapshots[index]

    def rerun(self, start: int, held: Sequence[Controls], values: Callable[[int], Mapping[str, Any]]) -> None:
        """Run other inputs from `start`, with the same edits, and with the settings that `values` gives by tick.

        The present tick stays where it is. Raises InputError, before anything is forgotten.
        """
        now = self.sim.tick
        earlier_snapshots = self._snapshots[: bisect_left(self._snapshots, start, key=_tick_of)] or [self._opening]
        later_edits = [(tick, edit) for tick, edit in self.edits if tick >= start]
        old_edits = tuple((tick - start, edit) for tick, edit in later_edits)
        old_run = Script(runs_of(self.held(start, self.log.last)), edits=old_edits)

        # The new settings ride on the edits that give settings, so the run must begin with such an edit.
        if not _begins_with_settings(old_run):
            later_edits.insert(0, (start, Edit(settings=earlier_snapshots[-1].setup.settings)))
        new_edits = []
        for tick, edit in later_edits:
            settings = edit.settings.changed(values(tick)) if edit.settings else None
            new_edits.append((min(tick - start, len(held)), replace(edit, settings=settings)))
        new_run = Script(runs_of(held), edits=tuple(new_edits))

        try:
            self._rewrite(start, earlier_snapshots, new_run)
        except MoveError:
            self._rewrite(start, earlier_snapshots, old_run)
            self.seek(now)
            raise
        self.seek(now)

    def _rewrite(self, start: int, earlier_snapshots: list[Snapshot], script: Script) -> None:
        """Replace everything from `start` onward with a script, whose edits count their ticks from there."""
        del self.edits[bisect_left(self.edits, start, key=_tick_of_edit) :]
        self._snapshots = list(earlier_snapshots)
        self.sim.restore(earlier_snapshots[-1])
        self.seek(start)
        self.log.cut(start)
        for _ in self.play(script):
            pass

    def held(self, first: int, last: int) -> list[Controls]:
        """Return what was held on each tick after `first`, up to `last`."""
        return [self.log.controls(tick) for tick in range(first + 1, min(last, self.log.last) + 1)]

    def settings_at(self, tick: int) -> Settings:
        """Return the settings under which a tick was run."""
        index = bisect_left(self._snapshots, tick, key=_tick_of)
        return self._snapshots[max(index - 1, 0)].setup.settings

    def settings_since(self, start: int) -> list[tuple[int, Settings]]:
        """Return the settings at a tick, and then each later change, with their ticks."""
        changes = [(tick, edit.settings) for tick, edit in self.edits if tick > start and edit.settings]
        return [(start, self._snapshot_for(start).setup.settings), *changes]

    def recording(self) -> Script:
        """Return the whole history as a script that replays it."""
        ticks = range(1, self.log.last + 1)
        return Script(
            runs_of(map(self.log.controls, ticks)),
            rule=self._opening.rule,
            edits=tuple(self.edits),
            level=self._opening.setup,
            checksums=[self.log.line(tick).checksum() for tick in ticks],
            moves=self.sim.moves.paths,
        )

    def _forget_future(self) -> None:
        tick = self.sim.tick
        self.log.cut(tick)
        del self.edits[bisect_right(self.edits, tick, key=_tick_of_edit) :]
        del self._snapshots[bisect_right(self._snapshots, tick, key=_tick_of) :]


def _begins_with_settings(script: Script) -> bool:
    """Return whether a script's first edit gives settings before its first tick."""
    if not script.edits:
        return False
    tick, edit = script.edits[0]
    return tick == 0 and edit.settings is not None


def diverges(recording: Script, line: TraceLine) -> bool:
    """Return whether a tick came out otherwise than it was recorded."""
    checksums = recording.checksums
    if not checksums:
        return False
    return line.tick > len(checksums) or checksums[line.tick - 1] != line.checksum()
