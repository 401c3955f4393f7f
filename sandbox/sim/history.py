"""Time travel. Every input and edit is kept, with a snapshot now and then to start from."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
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
_RECENTLY_EVERY, _RECENT = 8, 7200  # The latest ticks, which are the ones that get scrubbed, have more.

_tick_of = attrgetter("tick")
_first = itemgetter(0)


class History:
    """Drives a simulation that has not yet run. Stepping or editing in the past replaces the future.

    The state at a tick includes the edits that were made at it.
    """

    def __init__(self, sim: Simulation) -> None:
        self.sim = sim
        self.log = TickLog(sim.player.trace(0))
        self.edits: list[tuple[int, Edit]] = []
        self.revision = 0  # goes up with every edit
        self._opening = sim.snapshot()
        self._snapshots = [self._opening]
        self._ledges: dict[int, tuple[Snapshot, LedgesByBody]] = {}  # by the identity of a snapshot's edited bodies

    @property
    def in_the_past(self) -> bool:
        return self.sim.tick < self.log.last

    def latest_level(self) -> Level:
        """The level at the end of the history, wherever in it the simulation is."""
        return self.sim.level(self._snapshots[-1])

    def step(self, controls: Controls) -> TraceLine:
        sim = self.sim
        if self.in_the_past:
            self._forget_future()
        try:
            line, machine = sim.step(controls), sim.player.machine
        except MoveError:  # The tick is half done, so go back to the end of the last whole one.
            sim.restore(self._snapshots[-1])
            self.seek(self.log.last)
            raise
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
        sim, tick = self.sim, max(0, min(tick, self.log.last))
        snapshot = self._snapshot_for(tick)
        if not snapshot.tick <= sim.tick <= tick:
            sim.restore(snapshot)
            if (ledges := self._ledges_for(snapshot)) is not None:
                sim.edges.restore(ledges)
        while sim.tick < tick:
            sim.step(self.log.controls(sim.tick + 1))

    def _thin_out(self, tick: int) -> None:
        if tick > 0 and not self._is_edited(tick):
            at = bisect_left(self._snapshots, tick, key=_tick_of)
            del self._snapshots[at : at + (self._snapshots[at].tick == tick)]

    def _is_edited(self, tick: int) -> bool:
        return bisect_left(self.edits, tick, key=_first) != bisect_right(self.edits, tick, key=_first)

    def _keep_ledges(self) -> None:
        """Those of a level that has stood unedited for a while, so that a seek back to it need not re-clip."""
        before, last = self._snapshots[-2:]
        if before.edited is last.edited and not self.sim.edges.behind and self._ledges_for(last) is None:
            self._ledges[id(last.edited)] = last, self.sim.edges.snapshot()

    def _ledges_for(self, snapshot: Snapshot) -> LedgesByBody | None:
        kept, ledges = self._ledges.get(id(snapshot.edited), (None, None))
        return (
            ledges
            if kept and (kept.setup.settings, kept.rule) == (snapshot.setup.settings, snapshot.rule)
            else None
        )

    def _snapshot_for(self, tick: int) -> Snapshot:
        """The one to run from. An earlier one is better where it can be used: running a tick records its move."""
        at = bisect_right(self._snapshots, tick, key=_tick_of) - 1
        return self._snapshots[
            at - 1 if at and self._snapshots[at].tick == tick and not self._is_edited(tick) else at
        ]

    def rerun(self, start: int, held: Sequence[Controls], values: Callable[[int], Mapping[str, Any]]) -> None:
        """Run other inputs from `start`, with the same edits, and with the settings that `values` gives by tick.

        The present tick stays where it is. Raises InputError, before anything is forgotten.
        """
        sim, now = self.sim, self.sim.tick
        first = bisect_left(self.edits, start, key=_first)
        kept = self._snapshots[: bisect_left(self._snapshots, start, key=_tick_of)] or [self._opening]
        later = self.edits[first:]
        if not (later and later[0][0] == start and later[0][1].settings):
            later.insert(0, (start, Edit(settings=kept[-1].setup.settings)))
        later = [
            (
                min(tick - start, len(held)),
                replace(edit, settings=edit.settings and edit.settings.changed(values(tick))),
            )
            for tick, edit in later
        ]
        recorded = self.held(start, self.log.last), [(tick - start, edit) for tick, edit in self.edits[first:]]

        def rewrite(inputs: Sequence[Controls], edits: list[tuple[int, Edit]]) -> None:
            self.edits[first:], self._snapshots = [], list(kept)
            sim.restore(kept[-1])
            self.seek(start)
            self.log.cut(start)
            for _ in self.play(Script(runs_of(inputs), edits=tuple(edits))):
                pass
            self.seek(now)

        try:
            rewrite(held, later)
        except MoveError:
            rewrite(*recorded)
            raise

    def held(self, first: int, last: int) -> list[Controls]:
        """What was held on each tick after `first`, up to `last`."""
        return [self.log.controls(tick) for tick in range(first + 1, min(last, self.log.last) + 1)]

    def settings_since(self, start: int) -> list[tuple[int, Settings]]:
        """The settings at a tick, and then each later change with its tick."""
        changes = [(tick, edit.settings) for tick, edit in self.edits if tick > start and edit.settings]
        return [(start, self._snapshot_for(start).setup.settings), *changes]

    def recording(self) -> Script:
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
        del self.edits[bisect_right(self.edits, tick, key=_first) :]
        del self._snapshots[bisect_right(self._snapshots, tick, key=_tick_of) :]


def diverges(recording: Script, line: TraceLine) -> bool:
    """Whether a tick came out otherwise than it was recorded."""
    sums = recording.checksums
    return bool(sums) and (line.tick > len(sums) or sums[line.tick - 1] != line.checksum())
