"""One life of the real game, from a fresh start and by input alone, and the proofs that it yields."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from sandbox.analysis.explore.seam import Anchor, Fate, Leap, Outcome
from sandbox.engine.play.cast import Cast
from sandbox.engine.play.game import Ending, EndingKind, Opening, Played, RunningGame
from sandbox.engine.play.roles import Role
from sandbox.engine.play.searching import SearchedGame
from sandbox.engine.play.touches import Reaction
from sandbox.engine.play.wording import says_defeat, says_victory, words_of
from sandbox.engine.session import Answer
from sandbox.geometry.arrays import Floats
from sandbox.level.game_script import GameInput, GameScript, Stretch

RECORDED = "recorded"  # the action of a stretch that a person played
_SLOWEST_PICKUP = 4.0  # seconds that a collectable may take to go
_SLOWEST_EXIT = 10.0  # seconds that a finish may take to act
_EXIT_CHECK = 0.5  # seconds between two looks at the screen
_SCENE_CHANGE = 10  # ticks that a finish's proof goes on for, since Godot takes a few to bring in the next scene
_LONGEST_DROP = 5.0  # seconds that a player may fall as a level starts


@dataclass(frozen=True)
class Proof:
    """Input that was played from a fresh start, after which the game collected a thing or finished."""

    opening: Opening
    inputs: tuple[Answer, ...]  # runs of ticks
    ticks: int
    trail: Floats = field(repr=False)  # (N, 3) of the foot
    stretches: tuple[Stretch, ...]
    survives: bool  # The life had not ended when the walk or the leap that got there did, or this is a finish.

    def script(self) -> GameScript:
        """Return the script that plays it."""
        runs = []
        for run in self.inputs:
            mouse_x, mouse_y = run["mouse"]
            runs.append((run["ticks"], GameInput(tuple(sorted(run["actions"].items())), (mouse_x, mouse_y))))
        return GameScript(tuple(runs), self.opening.seed, self.opening.ready).merged()


class GameLife:
    """Plays in a Godot of its own, in which nothing is restored, moved or held still."""

    def __init__(self, game: RunningGame, cast: Cast, searched: SearchedGame) -> None:
        self._game = game
        self._cast = cast
        self._searched = searched
        self._abilities = searched.abilities()
        self.proofs: dict[int, Proof] = {}
        self.touched: set[int] = set()
        self.is_over = False
        game.relaunch()
        self._inputs = list(searched.prelude)
        self._trails = [game.recite(searched.prelude)]
        self._ticks = len(self._trails[0])
        self._stretches = [Stretch(RECORDED, 0)] if searched.prelude else []
        game.ask("look_out", targets=cast.lookout_targets(True), is_proving=True)
        outcome = self._idle(0.0).outcome
        while not (outcome.is_grounded or self.is_over or self._ticks > _LONGEST_DROP * game.rate):
            outcome = self._idle(0.1).outcome

    def position(self) -> Anchor:
        return self._position

    def walk(self, path: Sequence[Anchor], settles: bool, pace: float) -> Outcome:
        anchors = [asdict(anchor) for anchor in path]
        request = {"path": anchors, "settles": settles, "hop": self._abilities.jump}
        request["most_speed"] = pace * self._abilities.run_speed if pace < 1 else 0.0
        return self._play("walk", "walk", **request, brake=self._abilities.ground_brake).outcome

    def leap(self, leap: Leap) -> Outcome:
        is_jump = any(flight.presses for flight in leap.flights)
        request = {"brake": self._abilities.ground_brake, "movers": self._searched.movers}
        return self._play("jump" if is_jump else "walk", "leap", **asdict(leap), **request).outcome

    def pause(self, seconds: float) -> None:
        self._idle(seconds)

    def await_pickups(self) -> None:
        """Give the collectables that have been touched time to go."""
        for _ in range(round(_SLOWEST_PICKUP / 0.25)):
            collectables = self.touched & set(self._cast.indices(Role.COLLECTABLE))
            if collectables <= self.proofs.keys():
                return
            if self._idle(0.25).ending:
                return

    def _idle(self, seconds: float) -> Played:
        return self._play("wait", "idle", ticks=round(seconds * self._game.rate))

    def _play(self, action: str, do: str, **request: object) -> Played:
        if self._game.steering != self._searched.steering:  # The search has since learnt to duck.
            self._game.steer_by(self._searched.steering)
        played = self._game.pilot(do, **request, lowest=self._searched.lowest)
        outcome = played.outcome
        first_tick = self._ticks
        if not self._stretches or action == "jump" or self._stretches[-1].action != action:
            self._stretches.append(Stretch(action, first_tick))
        self._inputs += played.inputs
        self._trails.append(outcome.trail)
        self._ticks += len(outcome.trail)
        self._position = outcome.end
        self.touched.update(touch.thing for touch in outcome.touches)
        self.is_over = self.is_over or outcome.fate not in (Fate.NONE, Fate.STUCK)
        for take in played.takes:
            self.proofs[take.thing] = self._proof(first_tick + take.tick + 1, not self.is_over)
        finishes = [touch.thing for touch in outcome.touches if touch.thing in self._cast.indices(Role.FINISH)]
        if finishes and do != "idle":
            self._await_finish(finishes[-1])
        return played

    def _await_finish(self, thing: int) -> None:
        """Wait for the game to do what it did when this kind of finish was tried."""
        expected = self._cast.members[thing].kind.judgement.reaction
        deaths = set(self._cast.indices(Role.DEATH))
        for _ in range(round(_SLOWEST_EXIT / _EXIT_CHECK)):
            played = self._idle(_EXIT_CHECK)
            has_finished = is_same_finish(expected, played.ending, played.texts)
            if has_finished and not self.touched & deaths:
                proof = self._proof(self._ticks, True)
                wait = {"ticks": _SCENE_CHANGE, "actions": {}, "mouse": (0, 0)}
                self.proofs[thing] = replace(proof, inputs=(*proof.inputs, wait))
            if has_finished or played.ending:
                return

    def _proof(self, ticks: int, survives: bool) -> Proof:
        runs: list[Answer] = []
        left = ticks
        for run in self._inputs:
            if left <= 0:
                break
            runs.append(run | {"ticks": min(run["ticks"], left)})
            left -= run["ticks"]
        stretches = tuple(stretch for stretch in self._stretches if stretch.first_tick < ticks)
        return Proof(self._game.opening, tuple(runs), ticks, np.vstack(self._trails)[:ticks], stretches, survives)


def is_same_finish(expected: Reaction, ending: Ending, texts: Sequence[str]) -> bool:
    """Return whether a game has done what a finish was seen to do. A death may pause it too, so words count."""
    if ending != expected.ending:
        return False
    shown = {words_of([text]) for text in texts}
    wanted = {words_of([text]) for text in expected.texts.values()}
    victories = {
        words_of([line]) for text in expected.texts.values() for line in text.splitlines() if says_victory([line])
    }
    if victories:  # The screen may go on to say what was collected on the way, which differs from play to play.
        return all(any(f" {victory} " in f" {text} " for text in shown) for victory in victories)
    if expected.ending.kind in (EndingKind.LEFT, EndingKind.SWAPPED, EndingKind.QUIT):
        return True
    return bool(wanted or expected.ending) and wanted <= shown and not says_defeat(shown - wanted)
