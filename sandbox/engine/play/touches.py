"""Puts the player on things, and records what the game does. No experiment is spoilt by the one before."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sandbox.analysis.explore.seam import Anchor
from sandbox.engine.play.game import WIDE_FLOOR, Ending, Restores, RunningGame, ending_in
from sandbox.engine.play.things import Part
from sandbox.engine.play.wording import says_defeat, says_victory
from sandbox.engine.session import Answer
from sandbox.geometry.vec import Vec, vec

_STAY = 1.2  # seconds on a thing
WATCH = 8.0  # seconds afterwards, for an exit or a death that takes its time
_BRIEF_WATCH = 1.5  # seconds, for a plain body
_FALL = 10.0  # seconds
_RECOVERY = 3.0  # seconds after a hit, in which a player may not be hurt again
_MOST_HITS = 12
_APPROACH = 0.6  # seconds in which the player turns to a door and walks up to it


@dataclass(frozen=True)
class Change:
    """A value that the game keeps, before and after. A place is a list, and a node a dictionary with its place."""

    old: Any
    new: Any


@dataclass(frozen=True)
class Reaction:
    """All that a game did after a touch."""

    ending: Ending = field(default_factory=Ending)
    has_player: bool = False  # The scene that it went on to has one.
    moved_to: Vec | None = None  # where it put the player
    thrown: Vec | None = None  # the velocity that it gave the player
    signs: tuple[str, ...] = ()  # how the thing changed at any time: "gone", "hidden", "deaf" or "flagged"
    lasting_signs: tuple[str, ...] = ()  # those that still held at the end
    changes: Mapping[str, Change] = field(default_factory=dict)  # that do not also happen without a touch
    texts: Mapping[str, str] = field(default_factory=dict)  # that came onto the screen and stayed, by their node
    opened: tuple[int, ...] = ()  # the other solid bodies that came, went or moved
    own_solids_went: bool = False
    sunk_after: float | None = None  # seconds
    back_after: float | None = None  # seconds after that
    carried: float = 0.0  # metres that a body of the thing went, other than down
    restless: tuple[int, ...] = ()  # the solid bodies that left their places at any time, if nothing was touched

    @property
    def comes_back(self) -> bool:
        """Whether the thing changed, and was as before by the end of the watch."""
        return bool(self.signs) and not self.lasting_signs


class Experiments:
    """Touches, each from a level that is as it was when it became ready."""

    def __init__(self, game: RunningGame) -> None:
        self._game = game
        self._is_spoilt = True
        self._noise: set[str] = set()
        self._restless: set[int] = set()
        self._usual_texts: set[str] = set()
        control = self._ask("touch", index=-1, stay=self._ticks(_STAY), watch=self._ticks(WATCH))
        self._noise = set(control.changes)
        self._restless = {*control.opened, *control.restless}
        self._usual_texts = set(control.texts)

    @property
    def restless(self) -> frozenset[int]:
        """The solid bodies that move or go with no touch."""
        return frozenset(self._restless)

    def fall(self) -> Reaction:
        """Return what the game does when the player falls out of the level."""
        return self._ask("fall", spawn=self._game.facts.foot, watch=self._ticks(_FALL))

    def touch(self, part: Part, first: Sequence[Part] = (), buttons: Sequence[str] = ()) -> Reaction:
        """Return what the game does when the player touches a part and presses some buttons, after other parts."""
        self._prepare()
        if not self._game.ask("is_present", index=part.index).get("is_present"):  # It went during an earlier watch.
            self._is_spoilt = True
            self._prepare()
        for other in first:
            self._game.ask("touch", index=other.index, stay=self._ticks(0.2), watch=1)
        watch = WATCH if part.is_area or part.is_character else _BRIEF_WATCH
        stay = self._ticks(_STAY)
        reaction = self._ask("touch", index=part.index, stay=stay, watch=self._ticks(watch), buttons=buttons)
        if reaction.sunk_after is not None and watch < WATCH:  # See whether it comes back.
            reaction = self._ask("touch", index=part.index, stay=stay, watch=self._ticks(WATCH))
        self._is_spoilt = self._is_spoilt or bool(first or buttons)
        return reaction

    def throws_anywhere(self, button: str) -> bool:
        """Return whether a button throws the player even on plain ground, as a dash does."""
        reaction = self._ask("touch", index=-1, stay=self._ticks(_STAY), watch=1, buttons=[button])
        self._is_spoilt = True
        return reaction.thrown is not None

    def opens(self, part: Part, buttons: Sequence[str]) -> bool:
        """Return whether a body gets out of the way when the player walks into it and presses some buttons."""
        timing = {"press": self._ticks(_APPROACH), "watch": self._ticks(_APPROACH + _BRIEF_WATCH)}
        self._prepare()
        self._is_spoilt = True
        for side in (1, -1):
            if self._game.ask("open", index=part.index, side=side, buttons=buttons, **timing).get("has_opened"):
                return True
        return False

    def touch_until_fatal(self, part: Part) -> Reaction | None:
        """Touch a part again and again in one life. Return what ended that life, or None if nothing did."""
        self._prepare()
        for _ in range(_MOST_HITS):
            self._is_spoilt = False
            reaction = self._ask("touch", index=part.index, stay=self._ticks(_STAY), watch=self._ticks(_RECOVERY))
            if reaction.ending or reaction.moved_to or reaction.texts:
                return reaction
            if not reaction.changes:
                break
        self._is_spoilt = True
        return None

    def _ticks(self, seconds: float) -> int:
        return round(seconds * self._game.rate)

    def _prepare(self) -> None:
        game = self._game
        if self._is_spoilt:
            game.restart()
            game.ask("take_census")
            game.build([WIDE_FLOOR])
            game.place(Anchor(game.test_origin), Restores.NOTHING)
        self._is_spoilt = False

    def _ask(self, do: str, **request: object) -> Reaction:
        self._prepare()
        answer = self._game.ask(do, **request)
        if "signs" not in answer:
            self._is_spoilt = True
            return Reaction(ending_in(answer) if "ending" in answer else Ending())
        reaction = self._reaction_in(answer)
        has_lasted = reaction.ending or reaction.lasting_signs or reaction.changes or reaction.texts
        is_displaced = do == "fall" or reaction.moved_to or reaction.thrown
        self._is_spoilt = bool(has_lasted or is_displaced or reaction.opened or reaction.carried)
        return reaction

    def _reaction_in(self, answer: Answer) -> Reaction:
        rate = self._game.rate
        changes = {key: Change(*pair) for key, pair in answer["changes"].items() if key not in self._noise}
        texts = {path: text for path, text in answer["texts"].items() if path not in self._usual_texts}
        for path, (old, new) in answer["reworded"].items():  # Most labels that change are counters.
            if any(says([new]) and not says([old]) for says in (says_victory, says_defeat)):
                texts[path] = new
        has_sunk = answer["sunk_at"] >= 0
        return Reaction(
            ending_in(answer),
            answer["has_player"],
            vec(answer["moved_to"]) if answer["moved_to"] else None,
            vec(answer["thrown"]) if answer["thrown"] else None,
            tuple(answer["signs"]),
            tuple(answer["lasting_signs"]),
            changes,
            texts,
            tuple(index for index in answer["moved_solids"] if index not in self._restless),
            answer["own_solids_went"],
            answer["sunk_at"] / rate if has_sunk else None,
            (answer["back_at"] - answer["sunk_at"]) / rate if answer["back_at"] >= 0 else None,
            answer["carried"],
            tuple(answer["restless"]),
        )
