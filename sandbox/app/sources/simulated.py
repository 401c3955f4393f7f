"""Ledgelab's own character as a source of ticks."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from pathlib import Path

from sandbox.app.editor.session import EditSession
from sandbox.app.sources.finish_line import FinishLine
from sandbox.app.sources.source import Ghost, Mark, TickSource
from sandbox.formats.native.script import save_script
from sandbox.level.edit import Edit
from sandbox.level.wiring import flags_set_by
from sandbox.physics.counts import flag_test
from sandbox.player.data import Controls
from sandbox.sim.breakpoints import TickNews, flag_changes
from sandbox.sim.character import Character
from sandbox.sim.ignored_presses import IgnoredPress, IgnoredPressFinder
from sandbox.view import theme
from sandbox.view.hud import Readout, readout_of

_ANNOUNCED_FOR = 6.0  # seconds
_LINE = re.compile(r"\bline \d+")  # A flag that is named after a line of a map means nothing to a player.


class SimulatedSource(TickSource):
    """The history of a session's simulation."""

    conditions = (
        "ignored_press",
        "leaving_ground",
        "refusal",
        "fault",
        "died",
        "teleported",
        "launched",
        "finished",
        "flag",
    )

    def __init__(self, session: EditSession) -> None:
        self.adopt(session)

    def adopt(self, session: EditSession) -> None:
        self._session = session
        self._sim = session.sim
        self.log = session.history.log
        self._finish_line = FinishLine(session.history)
        self._was_grounded = False  # before the tick that is shown

    @property
    def tick(self) -> int:
        return self._sim.tick

    @property
    def tick_rate(self) -> float:
        return self._sim.settings.tick_rate

    @property
    def character(self) -> Character:
        return self._sim.player

    def seek(self, tick: int) -> None:
        self._was_grounded = self._sim.player.kcc.grounded
        self._session.history.seek(tick)

    def step(self, controls: Controls) -> bool:
        self._was_grounded = self._sim.player.kcc.grounded
        self._session.step(controls)
        self._finish_line.note_tick()
        return True

    def restart(self) -> None:
        logic = self._sim.poses.state.logic
        has_progress = bool(logic.flags or logic.trodden or logic.checkpoint)
        self._session.apply(Edit(place=self._sim.spawn, restart=has_progress))

    def news(self) -> TickNews:
        player = self._sim.player
        has_left_ground = self._was_grounded and not player.kcc.grounded
        flags = flag_changes(*player.kcc.poses.flags_then_and_now)
        transition = player.machine.transition
        has_finished = any(finish.tick == self.tick for finish in self._finish_line.finishes())
        event = "finished" if has_finished else player.event
        return TickNews(self.tick, player.state.name, transition, event, has_left_ground, flags, player)

    def readout(self) -> Readout:
        player = self._sim.player
        return readout_of(player, self.tick, player.moves.statuses(), self._telling_flags())

    def _telling_flags(self) -> frozenset[str]:
        """Return the flags for the HUD. Of an imported level, those are only what its keys and coins give."""
        level = self._sim.setup
        flags = self._sim.flags
        if not (flags and level.imported):
            return flags
        items = {name for marker in level.markers if marker.traits.sets for name in flags_set_by(marker)}
        return frozenset(flag for flag in flags if flag_test(flag).subject in items and not _LINE.search(flag))

    def buttons(self) -> Sequence[str]:
        of_moves = (button for move in self._sim.player.moves.enabled for button in move.entry.ability.buttons)
        return list(dict.fromkeys(("jump", "walk", *of_moves)))

    def judge_press(self, tick: int, button: str) -> IgnoredPress | None:
        finder = IgnoredPressFinder(self.log, self._session.history.settings_at(tick), self._sim.moves)
        return finder.find(tick, button)

    def marks(self) -> Sequence[Mark]:
        return [Mark(finish.tick, finish.words, theme.WHITE) for finish in self._finish_line.finishes()]

    def announcement(self) -> str:
        for finish in self._finish_line.finishes():
            if 0 <= self.tick - finish.tick <= _ANNOUNCED_FOR * self.tick_rate:
                return finish.words
        return ""

    def state_colour(self, state: str) -> theme.Colour:
        return theme.state_colour(state, self._sim.moves)

    def edited_ticks(self, first: int, last: int) -> Sequence[int]:
        edits = self._session.history.edits
        start = bisect_left(edits, first, key=itemgetter(0))
        end = bisect_right(edits, last, key=itemgetter(0))
        return [tick for tick, _ in edits[start:end]]

    def ghosts(self) -> Sequence[Ghost]:
        if self._session.ghost is None:
            return ()
        first, path = self._session.ghost
        return [Ghost(first, path, theme.WHITE)]

    def recording_writer(self) -> Callable[[Path], str | None]:
        return partial(save_script, self._session.history.recording())
