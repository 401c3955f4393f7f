"""Ledgelab's own character as a source of ticks."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from pathlib import Path

from sandbox.app.editor.session import EditSession
from sandbox.app.sources.source import Ghost, TickSource
from sandbox.formats.native.script import save_script
from sandbox.level.edit import Edit
from sandbox.player.data import Controls
from sandbox.sim.breakpoints import TickNews, flag_changes
from sandbox.sim.character import Character
from sandbox.view import theme
from sandbox.view.hud import Readout, readout_of


class SimulatedSource(TickSource):
    """The history of a session's simulation."""

    conditions = ("leaving_ground", "refusal", "fault", "died", "teleported", "launched", "flag")

    def __init__(self, session: EditSession) -> None:
        self.adopt(session)

    def adopt(self, session: EditSession) -> None:
        self._session = session
        self._sim = session.sim
        self.log = session.history.log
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
        return TickNews(self.tick, player.state.name, transition, player.event, has_left_ground, flags, player)

    def readout(self) -> Readout:
        player = self._sim.player
        return readout_of(player, self.tick, player.moves.statuses())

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
