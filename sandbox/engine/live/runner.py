"""Keeps a live game on a thread of its own, so that nothing Godot does can hold up the window."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from threading import Event
from typing import TypeVar

from sandbox.engine.live.game import LiveGame, LiveLevel, NodePlacement
from sandbox.errors import InputError
from sandbox.level.game_script import GameInput, GameScript, NodeShift
from sandbox.sim.game_log import GameLog, GameTick

_Result = TypeVar("_Result")


@dataclass
class Replay:
    """A play from a fresh start, which is under way."""

    script: GameScript
    result: Future[GameLog]
    news: str = "Starting the game"  # It is written by the game's thread.


class GameRunner:
    """Has at most one game, and does one thing with it at a time. Each request returns at once."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "live game")
        self._given_up = Event()  # for the latest replay
        self.game: LiveGame | None = None

    def replay(self, level: LiveLevel, script: GameScript) -> Replay:
        """Give up whatever is being done, start a new game, and play a script in it."""
        self._give_up()
        given_up = self._given_up = Event()
        replay = Replay(script, Future())

        def say(news: str) -> None:
            replay.news = news

        replay.result = self._thread.submit(self._play, level, script, say, given_up)
        return replay

    def tick(self, held: GameInput) -> Future[GameTick]:
        """Play one more tick."""
        return self._ask(lambda game: game.tick(held))

    def shift(self, shift: NodeShift) -> Future[NodePlacement | None]:
        """Move a node of the game."""
        return self._ask(lambda game: game.shift(shift))

    def close(self) -> None:
        """End the game, and wait until it has gone."""
        self._give_up()
        self._thread.shutdown()
        self._end_game()

    def _ask(self, request: Callable[[LiveGame], _Result]) -> Future[_Result]:
        game = self.game
        assert game
        return self._thread.submit(request, game)

    def _give_up(self) -> None:
        self._given_up.set()
        if game := self.game:
            game.hang_up()

    def _end_game(self) -> None:
        if self.game:
            self.game.close()
        self.game = None

    def _play(self, level: LiveLevel, script: GameScript, say: Callable[[str], None], given_up: Event) -> GameLog:
        self._end_game()
        if given_up.is_set():
            raise InputError("the replay was given up")
        game = self.game = LiveGame(level)
        start = game.begin(script, say)
        play = GameLog(game.setup, start)
        ticks = script.ticks
        for tick in game.play(script):
            play.add(tick)
            say(f"Playing again from the start, {play.last / ticks:.0%}")
            if given_up.is_set():
                break
        play.shifts = [shift for shift in script.shifts if shift.tick <= play.last]
        return play
