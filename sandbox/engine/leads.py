"""What a person's recordings give `verify`: proofs of all that they collect, and places to search on from."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from sandbox.engine.live.game import LiveGame, LiveLevel
from sandbox.engine.play.game import Opening
from sandbox.engine.play.proving import RECORDED, Proof, Stretch
from sandbox.engine.project import Say
from sandbox.engine.session import Answer
from sandbox.errors import InputError
from sandbox.formats.json_document import read_json
from sandbox.formats.native.game_recording import is_game_recording, read_game_recording
from sandbox.geometry.vec import Vec
from sandbox.level.game_script import GameScript
from sandbox.sim.game_log import GameLog

_SAFE_TIME = 1.5  # seconds in which the player must not die or finish, after a place that is searched from
_FIRM_TIME = 0.25  # seconds for which it must stay on the ground there
_SPACING = 3.0  # metres between two such places
_ENDS = ("died", "finished")


@dataclass(frozen=True)
class Lead:
    """A place at which a person stood, with the input that led there from a fresh start."""

    opening: Opening
    prelude: tuple[Answer, ...]  # runs of ticks
    foot: Vec
    is_last: bool  # It is the recording's last safe place.


def recorded_scripts(folder: Path, scene: str) -> list[GameScript]:
    """Return the input of each recording of a scene in a folder. A drag is left out, as it is not in the game."""
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder")
    scripts = []
    for path in sorted(folder.rglob("*.json")):
        root = read_json(path)
        if is_game_recording(root):
            play = read_game_recording(root).play
            if play.setup.scene == scene:
                scripts.append(replace(play.script(), shifts=()))
    return scripts


class Demonstration:
    """A recording's input, played in the game as it is now."""

    def __init__(self, level: LiveLevel, script: GameScript, say: Say) -> None:
        with LiveGame(level) as game:
            start = game.begin(script, say)
            self._play = GameLog(game.setup, start)
            for tick in game.play(script):
                self._play.add(tick)
            self._achieved = game.achieved
            self._has_ended = bool(game.end)
        self._opening = replace(level.profile.opening, seed=game.setup.seed, ready=game.setup.ready)

    def proofs(self) -> dict[int, Proof]:
        """Return a proof of each collectable that the game took, and of each finish, by its index."""
        path = self._play.path()
        proofs = {}
        for thing, tick in self._achieved.items():
            survives = "died" not in self._events_after(tick)
            stretches = (Stretch(RECORDED, 0),)
            proofs[thing] = Proof(self._opening, self._runs(tick), tick, path[1 : tick + 1], stretches, survives)
        return proofs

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
