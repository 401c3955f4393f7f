"""A character's moves: the bundled ones, and those that a user's Python files add."""

import re
import sys
import traceback
import types
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from sandbox.errors import InputError, did_you_mean
from sandbox.player.ability import Ability
from sandbox.player.clips import JOINTS, Clip, bundled_clips, pose_of
from sandbox.player.data import BUTTONS
from sandbox.player.moves.air_jump import AirJump
from sandbox.player.moves.climb import Climb
from sandbox.player.moves.dash import Dash
from sandbox.player.moves.swim import Swim
from sandbox.player.moves.wall_jump import WallJump
from sandbox.player.states import MoveState, State
from sandbox.settings import Setting, Settings

_BUNDLED: tuple[type[Ability], ...] = (Swim, WallJump, AirJump, Dash, Climb)  # The first that can start does.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,31}")
_Result = TypeVar("_Result")


class MoveError(InputError):
    """An error in a user's move. The message names its file and line."""


@dataclass(frozen=True, slots=True)
class Source:
    """The text of a user's file of moves."""

    path: str
    text: str


@dataclass(frozen=True, slots=True)
class MoveEntry:
    """A loaded move, with its state and the place where it was written."""

    ability: Ability
    state: MoveState
    place: str  # the file and line of a user's move; nothing for a bundled one


class MoveSet:
    """The bundled moves and a user's own, with the settings and the clips that they add.

    It is sent to other processes as its source, which they run again.
    """

    def __init__(self, sources: Sequence[Source] = ()) -> None:
        self.sources = tuple(sources)
        self.entries: dict[str, MoveEntry] = {}
        self.settings: dict[str, Setting] = {}
        self.clips: dict[str, Clip] = {}
        for kind in _BUNDLED:
            self._add(kind, "")
        for source in self.sources:
            for kind in self.guarded(_run, source):
                self._add(kind, f"{source.path}: line {_line_of(kind, source)}")

    def __reduce__(self) -> tuple[object, ...]:
        return MoveSet, (self.sources,)

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(source.path for source in self.sources)

    @property
    def buttons(self) -> list[str]:
        """The buttons that the user's moves add."""
        names = (name for entry in self.entries.values() for name in entry.ability.buttons)
        return [name for name in dict.fromkeys(names) if name not in BUTTONS]

    def enabled(self, settings: Settings) -> list[MoveEntry]:
        """Return the moves that a character with these settings has."""
        return [entry for entry in self.entries.values() if self.guarded(entry.ability.enabled, settings)]

    def buttons_of(self, settings: Settings) -> list[str]:
        """Return the buttons that a character with these settings has, beside Walk and Jump."""
        names = (name for entry in self.enabled(settings) for name in entry.ability.buttons)
        return [name for name in dict.fromkeys(names) if name not in ("walk", "jump")]

    def guarded(self, action: Callable[[Any], _Result], argument: object, place: str = "") -> _Result:
        """Call an action, and turn an error in a user's code into a MoveError.

        The message names the innermost line of the user's that the error passed through, or else `place`.
        """
        try:
            return action(argument)
        except MoveError:
            raise
        except (Exception, SystemExit) as error:
            place = self._place_of(error) or place
            if not place:
                raise
            cause = error.msg if isinstance(error, SyntaxError) else error
            raise MoveError(f"{place}: {type(error).__name__}: {cause}") from None

    def _place_of(self, error: BaseException) -> str:
        """Return the file and the line of the user's at which an error arose, or nothing."""
        if isinstance(error, SyntaxError) and error.filename in self.paths:
            return f"{error.filename}: line {error.lineno}"
        for frame in reversed(traceback.extract_tb(error.__traceback__)):
            if frame.filename in self.paths:
                return f"{frame.filename}: line {frame.lineno}"
        return ""

    def _add(self, kind: type[Ability], place: str) -> None:
        self.guarded(self._check, kind, place)
        name = kind.state
        clip_name = kind.clip
        if kind.poses:
            clip_name = f"move {name}"
            keys = tuple((index / len(kind.poses), pose_of(pose)) for index, pose in enumerate(kind.poses))
            self.clips[clip_name] = Clip(name, kind.clip_length, loop=True, events=(), keys=keys)
        ability = self.guarded(lambda _: kind(), None, place)
        self.entries.pop(name, None)  # A move that replaces a bundled one is still offered after the others.
        self.entries[name] = MoveEntry(ability, MoveState(name, clip_name), place)
        self.settings.update(kind.settings)

    def _is_taken(self, state: str) -> bool:
        """Return whether a state's name is in use. A user's own swimming may take the place of the bundled one."""
        if state in self.entries:
            return type(self.entries[state].ability) is not Swim
        return state in State.__members__

    def _check(self, kind: type[Ability]) -> None:
        """Raise an error if anything that a move declares cannot be used."""
        if not (isinstance(kind.state, str) and _NAME.fullmatch(kind.state)):
            raise ValueError(f"{kind.__name__}.state must be one word, not {kind.state!r}")
        if self._is_taken(kind.state):
            raise ValueError(f"the state name {kind.state!r} is already used; choose another")
        if isinstance(kind.buttons, str) or not all(map(_is_button_name, kind.buttons)):
            raise ValueError(
                f"buttons must be a tuple of words other than 'ticks' and 'move', not {kind.buttons!r}"
            )
        for name, setting in kind.settings.items():
            is_taken = name in self.settings or hasattr(Settings, name)
            if is_taken or not isinstance(setting, Setting):
                raise ValueError(f"the setting {name!r} must be a Setting, with a name that is not already used")
            setting.check(name, setting.default)
        _check_appearance(kind)
        hash(kind.memory)  # Snapshots share it, so it must be a value that cannot change.


def _is_button_name(name: str) -> bool:
    """Return whether a button may have this name. A script uses `ticks` and `move` for other things."""
    return _NAME.fullmatch(name) is not None and name not in ("ticks", "move")


def _check_appearance(kind: type[Ability]) -> None:
    """Raise an error if a move's clip, poses or colour cannot be drawn."""
    if kind.clip not in bundled_clips():
        raise ValueError(f"unknown clip {kind.clip!r}; {did_you_mean(kind.clip, bundled_clips())}")
    for pose in kind.poses:
        for joint in pose:
            if joint not in JOINTS:
                raise ValueError(f"unknown joint {joint!r}; {did_you_mean(joint, JOINTS)}")
        pose_of(pose)  # This refuses an angle that is not a number.
    if len(kind.colour) != 3 or not all(type(channel) is int and 0 <= channel <= 255 for channel in kind.colour):
        raise ValueError(f"colour must be three whole numbers from 0 to 255, not {kind.colour!r}")
    if not kind.clip_length > 0:
        raise ValueError("clip_length must be above zero")


def _run(source: Source) -> list[type[Ability]]:
    """Run a user's file, and return the moves that it defines."""
    module = types.ModuleType(f"ledgelab_moves_{re.sub(r'[^A-Za-z0-9]', '_', source.path)}")
    module.__file__ = source.path
    sys.modules[module.__name__] = module
    exec(compile(source.text, source.path, "exec"), vars(module))
    kinds: list[type[Ability]] = []
    for value in vars(module).values():
        is_defined_here = isinstance(value, type) and value.__module__ == module.__name__
        if is_defined_here and issubclass(value, Ability) and "state" in vars(value) and value not in kinds:
            kinds.append(value)
    if not kinds:
        raise MoveError(
            f"{source.path}: line 1: the file defines no subclass of sandbox.Ability that names a state"
        )
    return kinds


def _line_of(kind: type[Ability], source: Source) -> int:
    """Return the line on which a move's class begins, or 1 if it has no class statement."""
    statement = re.search(rf"^\s*?class {kind.__name__}\b", source.text, re.MULTILINE)
    if statement is None:
        return 1
    return source.text.count("\n", 0, statement.end()) + 1


BUNDLED_MOVES = MoveSet()
