"""Checks how exactly a game's player can be put back as it was saved.

Variables and timers are saved. A coroutine that awaits and a tween that runs are not, and they may act in the
middle of the next try. Such a player is brought back to rest by play: it stands until they have run their course.
"""

from dataclasses import dataclass

import numpy as np

from sandbox.analysis.explore.seam import Abilities, Anchor, Flight, Leap
from sandbox.engine.play.game import WIDE_FLOOR, Restores, Run, RunningGame
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import add

_EXACT = 0.01  # metres by which two plays of one leap may differ
_RESTS = (0.0, 1.0, 3.0)  # seconds of standing that are tried before a restore
_FLURRY = 0.1  # seconds for which every button is down
_EAST = (1.0, 0.0, 0.0)


@dataclass(frozen=True)
class Restoring:
    """How a game's player is brought back to rest between two tries."""

    rest: float  # seconds for which it must stand first
    error: float  # metres by which a leap still strays after that

    @property
    def is_exact(self) -> bool:
        """Whether a leap then goes the same way each time."""
        return self.error <= _EXACT


def check_restoring(game: RunningGame, abilities: Abilities) -> Restoring:
    """Play one leap after a long rest, and again after a flurry of buttons and ever longer rests."""
    game.build([WIDE_FLOOR])
    origin = Anchor(game.test_origin)
    game.place(origin, Restores.ALL)
    undisturbed = _leap_after(game, abilities, _RESTS[-1])
    results = []
    for rest in _RESTS:
        game.place(origin, Restores.PLAYER)
        game.play(
            [
                Run(_FLURRY, _EAST, (abilities.jump,) if abilities.jump else ()),
                Run(_FLURRY, _EAST, abilities.buttons),
            ]
        )
        disturbed = _leap_after(game, abilities, rest)
        ticks = min(len(undisturbed), len(disturbed))
        error = np.linalg.norm(undisturbed[:ticks] - disturbed[:ticks], axis=1).max(initial=0.0)
        results.append(Restoring(rest, float(error)))
        if results[-1].is_exact:
            break
    # A game that is random, or whose camera drifts, gains nothing by a rest.
    least_error = min(result.error for result in results)
    return next(result for result in results if result.error <= 2 * least_error + _EXACT / 2)


def _leap_after(game: RunningGame, abilities: Abilities, rest: float) -> Floats:
    """Stand for some seconds, restore the player, and return the path (N, 3) of its most elaborate leap."""
    origin = game.test_origin
    technique = abilities.techniques[-1]
    game.play([Run(rest)])
    game.place(Anchor(origin), Restores.PLAYER)
    flight = Flight((Anchor(add(origin, (100.0, 0.0, 0.0))),), technique.presses, technique.held)
    leap = Leap(Anchor(origin), Anchor(add(origin, (1.0, 0.0, 0.0))), (flight,))
    outcome = game.leap(leap, origin[1] - 2).outcome
    return outcome.trail[: min(outcome.landing_tick, 2 * game.rate)]
