"""The game's own player on test ground, as the bench that `learn` measures."""

from collections.abc import Sequence
from dataclasses import dataclass

from sandbox.analysis.explore.seam import Anchor
from sandbox.engine.play.game import WIDE_FLOOR, Block, Restores, Run, RunningGame
from sandbox.errors import InputError
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import ZERO, Vec


@dataclass(frozen=True)
class BenchRun:
    """Input that any character understands, held for a while."""

    seconds: float
    move: Vec = ZERO
    jump: bool = False
    until_airborne: bool = False


class GameBench:
    """Plays runs from rest, each time with the player restored."""

    def __init__(self, game: RunningGame, jump: str) -> None:
        self._game = game
        self._jump = jump
        game.restart()
        self.facts = game.facts
        self.rate = game.rate
        game.build([WIDE_FLOOR])
        game.place(Anchor(game.test_origin), Restores.NOTHING)
        game.save_rest()

    def play(self, runs: Sequence[BenchRun], blocks: Sequence[Block] = ()) -> Floats:
        """Return rows (N, 4) of the foot before each tick, from the test ground's origin, and whether it stands."""
        game = self._game
        game.build(blocks or [WIDE_FLOOR])
        ending = game.place(Anchor(game.test_origin), Restores.ALL)
        listed = [Run(run.seconds, run.move, (self._jump,) if run.jump else (), run.until_airborne) for run in runs]
        rows, later_ending = game.play(listed)
        if ending or later_ending:
            raise InputError(f"{game.project.path}: the game ended the player's life on the test ground")
        return rows[:, :4] - (*game.test_origin, 0.0)
