"""Finds the button that makes a game's player crouch or crawl."""

from collections.abc import Sequence
from dataclasses import dataclass

from sandbox.analysis.explore.seam import Anchor
from sandbox.engine.play.game import WIDE_FLOOR, Restores, Run, RunningGame

_LOWER = 0.85  # the share of its standing height that a player must get under
_DUCK_TIME = 0.6  # seconds


@dataclass(frozen=True)
class Duck:
    """A button that makes the player lower while it is held."""

    button: str
    height: float


def find_duck(game: RunningGame, buttons: Sequence[str]) -> Duck | None:
    """Return the button that makes a saved player the lowest, if any makes it clearly lower."""
    game.build([WIDE_FLOOR])
    _, standing_height, _ = game.facts.size
    ducks = []
    for button in buttons:
        game.place(Anchor(game.test_origin), Restores.ALL)
        game.play([Run(_DUCK_TIME, buttons=(button,))])
        height = game.ask("measure_height").get("height", standing_height)
        if 0 < height < _LOWER * standing_height:
            ducks.append(Duck(button, height))
    return min(ducks, key=lambda duck: duck.height, default=None)
