"""A game that is running in Godot as a source of ticks.

Seeking only looks at what was played. To go on from the past, or after a change to the game, a new Godot plays the
same input from a fresh start. That is exact, whatever the game's scripts do.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pygame.event import Event

from sandbox.app.editor.session import EditSession
from sandbox.app.sources.comparison import Comparison
from sandbox.app.sources.dragging import drags_between
from sandbox.app.sources.game_keys import GameKeys
from sandbox.app.sources.recorded import RecordedSource
from sandbox.app.sources.source import Ghost, Tunable
from sandbox.engine.live.game import Binding, LiveLevel
from sandbox.engine.live.runner import GameRunner, Replay
from sandbox.engine.play.game import ExportedValue
from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.geometry.vec import ZERO, Vec, show
from sandbox.level.game_script import GameInput, GameScript, NodeShift
from sandbox.player.data import Controls
from sandbox.sim.game_log import GameLog, GameTick
from sandbox.view import theme

_TICK_WAIT = 0.02  # seconds for which a frame waits for a tick. A slower one is picked up by a later frame.
_AGAIN = "The timeline is kept. Reset starts the game again, or play on from an earlier tick."


@dataclass(frozen=True)
class _Rerun:
    """A replay that is under way, and what is to follow it."""

    replay: Replay
    is_changed: bool  # The game has changed, so the old path becomes a ghost.
    next_input: GameInput | None = None


class LiveSource(RecordedSource):
    """The play of a running game. It takes over the runner, whose game has just played `play`."""

    def __init__(self, level: LiveLevel, runner: GameRunner, play: GameLog) -> None:
        super().__init__(play, level.project.folder)
        self._level = level
        self._runner = runner
        self._message = ""
        self._rerun: _Rerun | None = None
        self._awaited_tick: Future[GameTick] | None = None
        self._awaited_shift: Future[tuple[str, Vec] | None] | None = None
        self._end = ""  # why the game cannot go on from the last tick
        self._is_outdated = False  # The game has not played just this input, as it is now.
        self._drags_stamp: object = None
        self._is_adopted = False
        self._bindings: Mapping[str, Binding] = {}
        self._read_game()
        self._halt_on_errors()

    def adopt(self, session: EditSession) -> None:
        self._scene_bodies = session.sim.setup.contents
        self._drags_stamp = None
        super().adopt(session)
        if self._is_adopted:
            self._play_again(replace(self._play.script(), shifts=()), is_changed=True)
        self._is_adopted = True

    @property
    def busy_with(self) -> str:
        if self._rerun:
            return self._rerun.replay.news
        return "Waiting for Godot" if self._awaited_tick else ""

    @property
    def is_steered(self) -> bool:
        return self._keys.is_held

    def take_event(self, event: Event) -> bool:
        return self._keys.take(event)

    def forget_taps(self) -> None:
        self._keys.forget_taps()

    def key_help(self) -> Sequence[tuple[str, str]]:
        return self._keys.help()

    def step(self, controls: Controls) -> bool:
        held = self._keys.take_input()
        if held == GameInput():  # A route of reach may be playing.
            held = GameInput(move=controls.move, jump=controls.jump)
        if self.in_the_past or self._is_outdated:
            self._play_again(self._play.script(self._tick), is_changed=False, next_input=held)
            return False
        return self._play_tick(held)

    def restart(self) -> None:
        self._tick = 0
        self._show()
        self._play_again(GameScript(seed=self._play.setup.seed), is_changed=True)

    def update(self) -> bool:
        super().update()
        if self._awaited_shift and self._awaited_shift.done():
            self._report_shift(self._awaited_shift)
        if self._rerun:
            return self._rerun.replay.result.done() and self._end_rerun(self._rerun)
        if self._awaited_tick:
            return self._awaited_tick.done() and self._take_tick(self._awaited_tick)
        if not (self.in_the_past or self._end or self._is_outdated):
            self._follow_drags()
        return False

    def tunables(self) -> Sequence[Tunable]:
        tuned = {(value.script, value.name): value for value in self._level.tuned}
        tunables = []
        for exported in self._exported:
            value = tuned.get((exported.script, exported.name))
            shown = value.value if value else exported.value
            tunables.append(Tunable(exported.label, shown, value is not None, partial(self._tune, exported)))
        return tunables

    def take_changed_files(self, paths: Sequence[Path]) -> bool:
        if any(path.suffix != ".gd" for path in paths):
            return False
        self._play_again(self._play.script(), is_changed=True)
        return True

    def take_message(self) -> str:
        message = self._message
        self._message = ""
        return message

    def close(self) -> None:
        self._runner.close()

    def _read_game(self) -> None:
        """Take the input map and the exported values of the game that has just started."""
        game = self._runner.game
        assert game
        self._exported = game.exported
        if self._bindings != game.bindings:  # Otherwise the keys that are down stay so.
            self._bindings = game.bindings
            mouse_turn = self._level.knowledge.steering.mouse_turn
            turn_pixels = -1 / (mouse_turn * self.tick_rate) if mouse_turn else 0.0
            self._keys = GameKeys(game.bindings, self._level.knowledge.controls, turn_pixels)

    def _tune(self, exported: ExportedValue, value: float | bool) -> None:
        others = [old for old in self._level.tuned if (old.script, old.name) != (exported.script, exported.name)]
        self._level = replace(self._level, tuned=(*others, replace(exported, value=value)))
        self._play_again(self._play.script(), is_changed=True)

    # One tick at a time

    def _play_tick(self, held: GameInput) -> bool:
        if self.log.last >= limits.RECORDED_TICKS:
            self._end = "The timeline is full"
        if self._end:
            self._halt = f"{self._end}. {_AGAIN}"
            return False
        self._follow_drags()
        self._awaited_tick = self._runner.tick(held)
        wait([self._awaited_tick], _TICK_WAIT)
        return self._awaited_tick.done() and self._take_tick(self._awaited_tick)

    def _take_tick(self, answer: Future[GameTick]) -> bool:
        """Add the tick that Godot has played, and return whether it is the one that is shown."""
        self._awaited_tick = None
        is_at_end = not self.in_the_past
        try:
            self._play.add(answer.result())
        except InputError as error:
            self._stop(str(error))
            return False
        if self._old_run and self.log.last >= len(self._old_run.path):
            self._old_run = None
        if is_at_end:
            self.seek(self.log.last)
        self._note_end()
        return is_at_end

    def _note_end(self) -> None:
        game = self._runner.game
        if game and game.end:
            self._stop(game.end)

    def _stop(self, cause: str) -> None:
        self._end = cause.removesuffix(".")
        self._halt = f"{self._halt} {self._end}. {_AGAIN}".lstrip()

    # Playing again

    def _play_again(self, script: GameScript, is_changed: bool, next_input: GameInput | None = None) -> None:
        self._awaited_tick = None
        self._awaited_shift = None
        self._rerun = _Rerun(self._runner.replay(self._level, script), is_changed, next_input)

    def _end_rerun(self, rerun: _Rerun) -> bool:
        """Put a finished replay in the place of the old play. Return whether a new tick has been added after it."""
        self._rerun = None
        try:
            play = rerun.replay.result.result()
        except InputError as error:
            self._is_outdated = True
            self._halt = f"{error}. The timeline is kept."
            return False
        old_play = self._play
        was_still_there = self._tick == rerun.replay.script.ticks
        if rerun.is_changed:
            self._old_run = Ghost(0, old_play.path(), theme.WHITE)
        if not (rerun.is_changed or was_still_there):  # The user has gone elsewhere, so the old future stays.
            self._is_outdated = True
            return False
        self._take_play(play)
        self._report_rerun(old_play, rerun)
        self._note_end()
        return rerun.next_input is not None and not self._halt and self._play_tick(rerun.next_input)

    def _take_play(self, play: GameLog) -> None:
        self._play = play
        self.log = play.log
        self._end = ""
        self._is_outdated = False
        self._drags_stamp = None
        self._read_game()
        if self._comparison:
            self._comparison = Comparison(self._session.sim, play)
        self._tick = min(self._tick, play.last)
        self._show()

    def _report_rerun(self, old_play: GameLog, rerun: _Rerun) -> None:
        play = self._play
        ticks = range(min(play.last, old_play.last) + 1)
        stray_tick = next((tick for tick in ticks if play.has_strayed_from(old_play, tick)), None)
        known_errors = {error for _, error in old_play.errors}
        new_errors = [(tick, error) for tick, error in play.errors if error not in known_errors]
        if new_errors:
            self._tick = new_errors[0][0]
            self._show()
            self._halt_on_errors()
        elif not rerun.replay.script.ticks:
            self._message = "The game has started again"
        elif rerun.is_changed and stray_tick is None:
            self._message = "The same input ran again, and took the same path"
        elif rerun.is_changed:
            self._message = f"The same input ran again, and leaves the old path at tick {stray_tick}"
        elif stray_tick is not None:
            self._old_run = Ghost(0, old_play.path(), theme.WHITE)
            self._halt = (
                f"The game played the same input otherwise from tick {stray_tick}, so it may be random or read a "
                "clock. The ghost is the old path."
            )

    # Dragging

    def _follow_drags(self) -> None:
        """Move the nodes of the game to where their bodies have been dragged."""
        session = self._session
        if self._drags_stamp == session.history.revision or (self._awaited_shift and session.in_gesture):
            return
        self._drags_stamp = session.history.revision
        drags = drags_between(self._scene_bodies, session.sim.world.bodies)
        if drags.has_other_edits:
            self._message = "Only a move or a turn of a whole node reaches the running game"
        shifts = self._play.shifts
        made = {shift.node: (shift.offset, shift.yaw) for shift in shifts}
        for node in sorted({*made, *drags.shifts}):
            wanted = drags.shifts.get(node, (ZERO, 0.0))
            if wanted != made.get(node, (ZERO, 0.0)):
                shifts.append(NodeShift(self.log.last, node, *wanted))
                self._awaited_shift = self._runner.shift(shifts[-1])

    def _report_shift(self, answer: Future[tuple[str, Vec] | None]) -> None:
        self._awaited_shift = None
        moved = None if answer.exception() else answer.result()
        if moved:
            node, position = moved
            self._message = f"{node}: position = Vector3({show(position)})"
