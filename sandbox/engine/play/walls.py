"""Finds how a game's player gets up walls that are too high to jump: by hanging, mantling, climbing or kicking."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sandbox.analysis.explore.seam import Abilities, Anchor, Flight, Leap, Press, Technique, taps
from sandbox.engine.play.game import WIDE_FLOOR, Block, Restores, RunningGame
from sandbox.geometry.vec import add

_MARGINS = (0.6, 1.2, 2.0, 4.0, 10.0)  # metres by which each test wall is higher than the best jump
_HANGING_ROOM = 1.25  # of the player's height. A lower wall may fail only because it is too low to hang from.
_BISECTIONS = 6
_WALL_WIDTH = 20.0  # metres, each way
_TAKEOFF_GAP = 0.7  # metres between the player and the wall
_PRESSING = 6.0  # seconds
_HANG = 0.4  # seconds for which a player is left at the ledge, before a button may pull it up


@dataclass(frozen=True)
class WallMove:
    """A way up a wall."""

    technique: Technique  # Its arc is that of the best jump, raised to the top of the highest wall that it got up.
    margin: float  # metres by which that wall is higher than the best jump
    needs_ledge: bool  # It works only where a ledge has been baked, so it is the add-on's LedgeGrabber.


def find_wall_moves(game: RunningGame, abilities: Abilities) -> list[WallMove]:
    """Try the highest jump at higher walls, with each button. Each move that is returned beats those before it."""
    best_jump = max(abilities.techniques, key=lambda technique: technique.arc[:, 1].max())
    peak = float(best_jump.arc[:, 1].max())
    wall = _Wall(game, abilities, peak)
    moves: list[WallMove] = []
    for technique in _candidates(best_jump, abilities):
        best_margin = moves[-1].margin if moves else 0.0
        margin = best_margin
        for higher in _MARGINS:
            if higher <= margin:
                continue
            if wall.is_climbed(technique, higher, with_ledge=True):
                margin = higher
            elif peak + higher > _HANGING_ROOM * abilities.height:
                break
        if margin > best_margin:
            needs_ledge = not wall.is_climbed(technique, margin, with_ledge=False)
            moves.append(WallMove(replace(technique, arc=technique.arc + (0.0, margin)), margin, needs_ledge))
    return moves


def measure_hand_height(game: RunningGame, abilities: Abilities, move: WallMove) -> float:
    """Return the height above its foot of the highest ledge that the player catches, at the peak of its jump."""
    wall = _Wall(game, abilities, float(move.technique.arc[:, 1].max()) - move.margin)
    low = move.margin
    high = next((margin for margin in _MARGINS if margin > low), low)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        if wall.is_climbed(move.technique, middle, with_ledge=True):
            low = middle
        else:
            high = middle
    return low


def _candidates(jump: Technique, abilities: Abilities) -> Iterator[Technique]:
    """Yield a jump as it is, and then with each button tapped or held from its peak on."""
    yield replace(jump, name=f"{jump.name} at a wall")
    peak_time = int(jump.arc[:, 1].argmax()) / abilities.tick_rate
    rising = tuple(
        replace(press, seconds=min(press.seconds, max(peak_time - press.start, 0.05))) for press in jump.presses
    )
    for button in abilities.buttons:
        tapped = taps(button, peak_time + 0.1, _PRESSING, _HANG)
        yield replace(jump, name=f"{jump.name} at a wall with {button} tapped", presses=rising + tapped)
        if button not in jump.held:
            held = Press(button, peak_time / 2, _PRESSING)
            yield replace(jump, name=f"{jump.name} at a wall with {button} held", presses=(*jump.presses, held))


class _Wall:
    """A wall on the test ground, which faces west at the origin."""

    def __init__(self, game: RunningGame, abilities: Abilities, peak: float) -> None:
        self._game = game
        self._abilities = abilities
        self._peak = peak
        self._start = Anchor(add(game.test_origin, (-abilities.radius - _TAKEOFF_GAP - 1.0, 0.0, 0.0)))
        self._begin()

    def is_climbed(self, technique: Technique, margin: float, with_ledge: bool) -> bool:
        """Return whether a technique gets the player onto a wall that is so much higher than its best jump."""
        game = self._game
        height = self._peak + margin
        game.build([WIDE_FLOOR, Block((_WALL_WIDTH, height, _WALL_WIDTH), (_WALL_WIDTH / 2, height / 2, 0.0))])
        if with_ledge:
            game.add_ledge((0.0, height, -_WALL_WIDTH / 2), (0.0, height, _WALL_WIDTH / 2))
        top = add(game.test_origin, (1.5, height, 0.0))
        takeoff = Anchor(add(self._start.point, (1.0, 0.0, 0.0)))
        leap = Leap(self._start, takeoff, (Flight((Anchor(top),), technique.presses, technique.held),))
        ending = game.place(self._start, Restores.ALL)
        played = game.leap(leap, game.test_origin[1] - 2, self._abilities.ground_brake)
        if ending or played.ending:
            game.restart()
            self._begin()
            return False
        return played.outcome.is_grounded and abs(played.outcome.end.point[1] - top[1]) < 0.2

    def _begin(self) -> None:
        self._game.build([WIDE_FLOOR])
        self._game.place(self._start, Restores.NOTHING)
        self._game.save_rest()
