"""A game that is running in Godot as a source of ticks.

Seeking only looks at what was played. To go on from the past, or after a change to the game, a new Godot plays the
same input from a fresh start. That is exact, whatever the game's scripts do.
"""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pygame.event import Event

from sandbox.app.editor.session import EditSession
from sandbox.app.sources.dragging import drags_between
from sandbox.app.sources.game_keys import GameKeys
from sandbox.app.sources.puppetry import fitted_level
from sandbox.app.sources.recorded import RecordedSource
from sandbox.app.sources.source import Ghost, Tunable
from sandbox.app.work_queue import seconds_taken
from sandbox.engine.live.game import Binding, LiveLevel, NodePlacement
from sandbox.engine.live.runner import GameRunner, Replay
from sandbox.engine.play.game import ExportedValue
from sandbox.engine.project import Say
from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.json_document import JsonNode
from sandbox.formats.native.game_recording import read_game_script
from sandbox.geometry.vec import ZERO
from sandbox.level.game_script import GameInput, GameScript, NodeShift
from sandbox.level.model import Level
from sandbox.player.data import Controls
from sandbox.sim.game_log import GameLog, GameTick
from sandbox.view import theme

# A frame waits for a tick only so long, and a slower one, such as a reload, is picked up by a later frame.
_LONGEST_WAIT = 0.02  # seconds
_WAIT_PER_USUAL = 2.5  # times as long as a tick usually takes
_RESTART_HINT = "The timeline is kept. Play on from an earlier tick, or Reset to start the game again."


@dataclass(frozen=True)
class _Rerun:
    """A replay that is under way, and what is to follow it."""

    replay: Replay
    is_changed: bool  # The game has changed, so the old path becomes a ghost.
    next_input: GameInput | None = None


class LiveSource(RecordedSource):
    """The play of a running game. It takes over the runner, whose game has just played `play`."""

    plays_files_on_disk = True

    def __init__(
        self, level: LiveLevel, runner: GameRunner, play: GameLog, prepare: Callable[[Say], LiveLevel]
    ) -> None:
        """`prepare` finds out about the level again, after its scene has changed."""
        super().__init__(play, level.project.folder)
        self._level = level
        self._runner = runner
        self._prepare = prepare
        self._message = ""
        self._wants_pause = False
        self._usual_tick_seconds = _LONGEST_WAIT
        self._rerun: _Rerun | None = None
        self._awaited_tick: Future[GameTick] | None = None
        self._awaited_shift: Future[NodePlacement | None] | None = None
        self._end_reason = ""  # why the game cannot go on from the last tick
        self._needs_replay = False  # The running game no longer matches the timeline.
        self._whole_script: GameScript | None = None  # the input of a rerun that the game ended early
        self._drags_revision: int | None = None  # of the level, when its drags were last sent to the game
        self._has_session = False
        self._bindings: Mapping[str, Binding] = {}
        self._read_game()
        self._halt_on_errors()

    def refresh(self, say: Say) -> None:
        self._level = replace(self._prepare(say), tuned=self._level.tuned)

    def fitted(self, level: Level) -> Level:
        return fitted_level(level, replace(self._play.setup, props=self._level.props))

    def adopt(self, session: EditSession) -> None:
        self._scene_bodies = session.sim.setup.contents
        self._drags_revision = None
        super().adopt(session)
        if self._has_session:
            self._platforms = {}  # The old play's poses do not fit the new scene.
            self._play_again(replace(self._script(), shifts=()), is_changed=True)
        self._has_session = True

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
        if held == GameInput():  # The sandbox's own keys steer too, where the game does not use them.
            held = GameInput(move=controls.move, jump=controls.jump)
        if self.in_the_past or self._needs_replay:
            self._play_again(self._play.script(self._tick), is_changed=False, next_input=held)
            return False
        return self._play_tick(held)

    def restart(self) -> None:
        self._rerun = None
        self._awaited_tick = None
        self._needs_replay = True
        self.seek(0)
        self._message = "Playing on from here starts the game again"

    def play_script(self, root: JsonNode) -> None:
        self._play_again(read_game_script(root), is_changed=True)

    def update(self) -> bool:
        super().update()
        if self._awaited_shift and self._awaited_shift.done():
            self._report_shift(self._awaited_shift)
        if self._rerun:
            if self._rerun.replay.result.done():
                return self._end_rerun(self._rerun)
        elif self._awaited_tick:
            if self._awaited_tick.done():
                return self._take_tick(self._awaited_tick)
        elif not (self.in_the_past or self._end_reason or self._needs_replay):
            self._follow_drags()
        elif self._session.in_gesture:
            self._message = "This move reaches the game when you play on"
        return False

    def take_pause(self) -> bool:
        wants_pause = self._wants_pause
        self._wants_pause = False
        return wants_pause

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
        self._play_again(self._script(), is_changed=True)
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
            mouse_turn = self._level.profile.steering.mouse_turn
            # A yaw grows to the left, so a turn to the right takes the opposite sign.
            turn_pixels = -1 / (mouse_turn * self.tick_rate) if mouse_turn else 0.0
            self._keys = GameKeys(game.bindings, self._level.profile.controls, turn_pixels)

    def _tune(self, exported: ExportedValue, value: float | bool) -> None:
        others = [old for old in self._level.tuned if (old.script, old.name) != (exported.script, exported.name)]
        self._level = replace(self._level, tuned=(*others, replace(exported, value=value)))
        self._play_again(self._script(), is_changed=True)

    # One tick at a time

    def _play_tick(self, held: GameInput) -> bool:
        if self.log.last >= limits.RECORDED_TICKS:
            self._end_reason = "The timeline is full"
        if self._end_reason:
            self._halt = f"{self._end_reason}. {_RESTART_HINT}"
            return False
        self._whole_script = None
        self._follow_drags()
        self._awaited_tick = self._runner.tick(held)
        patience = min(_WAIT_PER_USUAL * self._usual_tick_seconds, _LONGEST_WAIT)
        waited = seconds_taken(partial(wait, [self._awaited_tick], patience))
        self._usual_tick_seconds += (waited - self._usual_tick_seconds) / 10
        if not self._awaited_tick.done():
            return False
        return self._take_tick(self._awaited_tick)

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
        self._end_reason = cause.removesuffix(".")
        self._halt = f"{self._halt} {self._end_reason}. {_RESTART_HINT}".lstrip()

    # Playing again

    def _script(self) -> GameScript:
        """Return all the input that a change to the game runs again."""
        return self._whole_script or self._play.script()

    def _play_again(self, script: GameScript, is_changed: bool, next_input: GameInput | None = None) -> None:
        self._awaited_tick = None
        self._awaited_shift = None
        self._rerun = _Rerun(self._runner.replay(self._level, script), is_changed, next_input)

    def _end_rerun(self, rerun: _Rerun) -> bool:
        """Put a finished replay in the place of the old play. Return whether a new tick has been added after it."""
        self._rerun = None
        script = rerun.replay.script
        try:
            play = rerun.replay.result.result()
        except InputError as error:
            self._needs_replay = True
            self._halt = f"{error}. The timeline is kept."
            return False
        old_play = self._play
        if rerun.is_changed:
            self._old_run = Ghost(0, old_play.path(), theme.WHITE)
            self._wants_pause = True
        elif self._tick != script.ticks:  # The user has gone to another tick meanwhile, so the old future stays.
            self._needs_replay = True
            return False
        self._whole_script = script if play.last < script.ticks else None
        self._take_play(play)
        self._report_rerun(old_play, rerun)
        self._note_end()
        if rerun.next_input is None or self._halt:
            return False
        return self._play_tick(rerun.next_input)

    def _take_play(self, play: GameLog) -> None:
        self._play = play
        self.log = play.log
        self._end_reason = ""
        self._needs_replay = False
        self._drags_revision = None
        self._read_game()
        self._tick = min(self._tick, play.last)
        self._show_new_play()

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
                f"The same input took a different path from tick {stray_tick}, so the game may be random or read "
                "a clock. The ghost is the old path."
            )

    # Dragging

    def _follow_drags(self) -> None:
        """Move the nodes of the game to where their bodies have been dragged."""
        session = self._session
        if self._drags_revision == session.history.revision or (self._awaited_shift and session.in_gesture):
            return
        self._drags_revision = session.history.revision
        drags = drags_between(self._scene_bodies, session.sim.world.bodies)
        if drags.has_other_edits:
            self._message = "Only a move or a turn of a whole node reaches the running game"
        shifts = self._play.shifts
        applied = {shift.node: (shift.offset, shift.yaw) for shift in shifts}
        for node in sorted({*applied, *drags.shifts}):
            wanted = drags.shifts.get(node, (ZERO, 0.0))
            if wanted != applied.get(node, (ZERO, 0.0)):
                shifts.append(NodeShift(self.log.last, node, *wanted))
                self._awaited_shift = self._runner.shift(shifts[-1])

    def _report_shift(self, answer: Future[NodePlacement | None]) -> None:
        self._awaited_shift = None
        placement = None if answer.exception() else answer.result()
        if placement:
            self._message = str(placement)
