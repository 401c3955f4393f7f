"""What known input gives `verify`: proofs of all that it collects, and places to search on from."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event

from sandbox.engine.live.game import LiveGame, LiveLevel
from sandbox.engine.play.game import Opening
from sandbox.engine.play.proving import RECORDED, Proof
from sandbox.engine.project import Say
from sandbox.engine.session import Answer
from sandbox.errors import InputError
from sandbox.formats.json_document import read_json
from sandbox.formats.native.game_recording import is_game_recording, read_game_recording
from sandbox.formats.native.kept_proof import PROOF_SUFFIX
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Vec
from sandbox.level.game_script import GameInput, GameScript, Stretch
from sandbox.sim.game_log import GameLog

_SAFE_TIME = 1.5  # seconds in which the player must not die or finish, after a place that is searched from
_FIRM_TIME = 0.25  # seconds for which it must stay on the ground there
_SPACING = 3.0  # metres between two such places
_LONGEST_WAIT = 10.0  # seconds that a collectable or a finish may take to act
_ENDS = ("died", "finished")


@dataclass(frozen=True)
class Lead:
    """A place at which a person stood, with the input that led there from a fresh start."""

    opening: Opening
    prelude: tuple[Answer, ...]  # runs of ticks
    foot: Vec
    is_last: bool  # It is the recording's last safe place.


def recorded_scripts(folder: Path, warn: Say) -> dict[str, list[GameScript]]:
    """Return the input of the recordings in a folder, by their scenes. Drags are left out."""
    scripts = defaultdict(list)
    for path in sorted(folder.rglob("*.json")):
        if path.name.endswith(PROOF_SUFFIX):
            continue
        try:
            root = read_json(path)
            if is_game_recording(root):
                play = read_game_recording(root).play
                scripts[play.setup.scene].append(replace(play.script(), shifts=()))
        except InputError as error:
            warn(f"warning: {error}, so it is passed over")
    return dict(scripts)


class Demonstration:
    """The input of a recording or of a kept proof, played in the game as it is now."""

    def __init__(self, level: LiveLevel, script: GameScript, expected: Set[int], say: Say, given_up: Event) -> None:
        """Play a script. If the game has not taken all the `expected` things by its end, give it a while longer."""
        with LiveGame(level) as game:
            start = game.begin(script, say, has_details=False)
            self._play = GameLog(game.setup, start)
            allowed_actions = game.bindings.keys() - set(level.profile.opening.ignored)
            if not script.actions <= allowed_actions:
                script = GameScript()
            for tick in game.hurry_through(script):
                self._play.add(tick)
                if given_up.is_set():
                    raise CancelledError
            last_tick = self._play.last + round(_LONGEST_WAIT * game.setup.tick_rate)
            while not (game.end or expected <= game.achieved.keys()) and self._play.last < last_tick:
                self._play.add(game.tick(GameInput()))
            self._achieved = game.achieved
            self._has_ended = bool(game.end)
        self._opening = replace(level.profile.opening, seed=game.setup.seed, ready=game.setup.ready)

    @property
    def errors(self) -> list[str]:
        """The errors that the game's scripts had."""
        return [error for _, error in self._play.errors]

    def proofs(self, stretches: Sequence[Stretch] = (Stretch(RECORDED, 0),)) -> dict[int, Proof]:
        """Return a proof of each collectable that the game took, and of each finish, by its index."""
        path = self._play.path()
        proofs = {}
        for thing, tick in self._achieved.items():
            survives = "died" not in self._events_after(tick)
            begun = tuple(stretch for stretch in stretches if stretch.first_tick < tick)
            proofs[thing] = Proof(self._opening, self._runs(tick), tick, path[1 : tick + 1], begun, survives)
        return proofs

    def first_life(self, last: int) -> Floats:
        """Return the foot (N, 3) after each tick, as far as a tick or until the player first dies."""
        last = min(last, self._play.last)
        death = next((tick for tick in range(1, last + 1) if self._play.log.line(tick).event == "died"), last + 1)
        return self._play.path()[1:death]

    def leads(self) -> Iterator[Lead]:
        """Yield the places where the player stood in safety, from the last to the first."""
        play = self._play
        safe_ticks = round(_SAFE_TIME * play.setup.tick_rate)
        last = play.last - safe_ticks if self._has_ended else play.last
        feet: list[Vec] = []
        for tick in range(last, 0, -1):
            foot = play.log.line(tick).position
            is_new = all(math.dist(foot, other) > _SPACING for other in feet)
            if is_new and self._is_safe(tick):
                yield Lead(self._opening, self._runs(tick), foot, is_last=not feet)
                feet.append(foot)

    def _is_safe(self, tick: int) -> bool:
        play = self._play
        last = min(tick + round(_FIRM_TIME * play.setup.tick_rate), play.last)
        stays_grounded = all(play.log.line(later).grounded for later in range(tick, last + 1))
        return stays_grounded and self._events_after(tick).isdisjoint(_ENDS)

    def _events_after(self, tick: int) -> set[str]:
        """Return the events of the short time after a tick."""
        play = self._play
        last = min(tick + round(_SAFE_TIME * play.setup.tick_rate), play.last)
        return {play.log.line(later).event for later in range(tick + 1, last + 1)}

    def _runs(self, last: int) -> tuple[Answer, ...]:
        inputs = self._play.script(last).inputs
        return tuple({"ticks": ticks, "actions": dict(held.actions), "mouse": held.mouse} for ticks, held in inputs)
