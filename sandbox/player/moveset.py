"""A character's moves: the bundled ones, and those that a user's Python files add."""

import re
import sys
import traceback
import types
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from sandbox.errors import InputError, did_you_mean
from sandbox.player.ability import Ability, Actor
from sandbox.player.clips import JOINTS, Clip, bundled_clips, pose_of
from sandbox.player.data import BUTTONS
from sandbox.player.moves.air_jump import AirJump
from sandbox.player.moves.climb import Climb
from sandbox.player.moves.dash import Dash
from sandbox.player.moves.swim import Swim
from sandbox.player.moves.wall_jump import WallJump
from sandbox.player.state_machine import StateMachine
from sandbox.player.states import LEDGE_STATES, MoveState, State
from sandbox.settings import YIELDING, Setting, Settings

_BUNDLED: tuple[type[Ability], ...] = (Swim, WallJump, AirJump, Dash, Climb)  # The first that can start does.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,31}")
_Result = TypeVar("_Result")


class MoveError(InputError):
    """An error in a user's move. The message names its file and line."""


@dataclass(frozen=True, slots=True)
class Source:
    path: str
    text: str


@dataclass(frozen=True, slots=True)
class MoveEntry:
    ability: Ability
    state: MoveState
    place: str  # the file and line of a user's move; nothing for a bundled one


class MoveSet:
    """It is sent to other processes as its source, which they run again."""

    def __init__(self, sources: Sequence[Source] = ()) -> None:
        self.sources = tuple(sources)
        self.entries: dict[str, MoveEntry] = {}
        self.settings: dict[str, Setting] = {}
        self.clips: dict[str, Clip] = {}
        for kind in _BUNDLED:
            self._add(kind, "")
        for source in self.sources:
            for kind, line in self.guarded(_run, source):
                self._add(kind, f"{source.path}: line {line}")

    def __reduce__(self) -> tuple[object, ...]:
        return MoveSet, (self.sources,)

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(source.path for source in self.sources)

    @property
    def buttons(self) -> list[str]:
        """Those that the user's moves add."""
        names = (name for each in self.entries.values() for name in each.ability.buttons)
        return [name for name in dict.fromkeys(names) if name not in BUTTONS]

    def enabled(self, settings: Settings) -> list[MoveEntry]:
        return [each for each in self.entries.values() if self.guarded(each.ability.enabled, settings)]

    def buttons_of(self, settings: Settings) -> list[str]:
        """Those that a character with these settings has, beside Walk and Jump."""
        names = (name for each in self.enabled(settings) for name in each.ability.buttons)
        return [name for name in dict.fromkeys(names) if name not in ("walk", "jump")]

    def guarded(self, action: Callable[[Any], _Result], argument: object, place: str = "") -> _Result:
        """Turn an error in a user's code into a MoveError."""
        try:
            return action(argument)
        except MoveError:
            raise
        except (Exception, SystemExit) as error:
            frames = [(each.filename, each.lineno) for each in traceback.extract_tb(error.__traceback__)]
            frames += [(error.filename or "", error.lineno)] if isinstance(error, SyntaxError) else []
            places = [place, *(f"{file}: line {line}" for file, line in frames if file in self.paths)]
            if not places[-1]:
                raise
            cause = error.msg if isinstance(error, SyntaxError) else error
            raise MoveError(f"{places[-1]}: {type(error).__name__}: {cause}") from None

    def _add(self, kind: type[Ability], place: str) -> None:
        self.guarded(self._check, kind, place)
        name = kind.state
        if kind.poses:
            keys = tuple((n / len(kind.poses), pose_of(pose)) for n, pose in enumerate(kind.poses))
            self.clips[f"move {name}"] = Clip(name, kind.clip_length, True, (), keys)
        ability = self.guarded(lambda _: kind(), None, place)
        self.entries[name] = MoveEntry(ability, MoveState(name, f"move {name}" if kind.poses else kind.clip), place)
        self.settings.update(kind.settings)

    def _gives_way(self, kind: type[Ability]) -> bool:
        """A user's own swimming takes the place of the bundled one."""
        return kind.state in self.entries and type(self.entries[kind.state].ability) is Swim

    def _check(self, kind: type[Ability]) -> None:
        if not (isinstance(kind.state, str) and _NAME.fullmatch(kind.state)):
            raise ValueError(f"{kind.__name__}.state must be one word, not {kind.state!r}")
        if self._gives_way(kind):
            del self.entries[kind.state]
        if kind.state in self.entries or kind.state in State.__members__:
            raise ValueError(f"the state name {kind.state!r} is already used; choose another")
        if isinstance(kind.buttons, str) or not all(
            _NAME.fullmatch(e) and e not in ("ticks", "move") for e in kind.buttons
        ):
            raise ValueError(
                f"buttons must be a tuple of words other than 'ticks' and 'move', not {kind.buttons!r}"
            )
        for name, setting in kind.settings.items():
            taken = name in self.settings or (hasattr(Settings, name) and name not in YIELDING)
            if taken or not isinstance(setting, Setting):
                raise ValueError(f"the setting {name!r} must be a Setting, with a name that is not already used")
            setting.check(name, setting.default)
        if kind.clip not in bundled_clips():
            raise ValueError(f"unknown clip {kind.clip!r}; {did_you_mean(kind.clip, bundled_clips())}")
        for joint in (joint for pose in kind.poses for joint in pose if joint not in JOINTS):
            raise ValueError(f"unknown joint {joint!r}; {did_you_mean(joint, JOINTS)}")
        if len(kind.colour) != 3 or not all(type(each) is int and 0 <= each <= 255 for each in kind.colour):
            raise ValueError(f"colour must be three whole numbers from 0 to 255, not {kind.colour!r}")
        if not kind.clip_length > 0:
            raise ValueError("clip_length must be above zero")
        hash((kind.memory, *map(pose_of, kind.poses)))


def _run(source: Source) -> list[tuple[type[Ability], int]]:
    """The moves that a file defines, with their lines."""
    module = types.ModuleType(f"ledgelab_moves_{re.sub(r'[^A-Za-z0-9]', '_', source.path)}")
    module.__file__, sys.modules[module.__name__] = source.path, module
    exec(compile(source.text, source.path, "exec"), vars(module))
    kinds = [each for each in vars(module).values() if isinstance(each, type) and issubclass(each, Ability)]
    kinds = [kind for kind in dict.fromkeys(kinds) if kind.__module__ == module.__name__ and "state" in vars(kind)]
    if not kinds:
        raise MoveError(
            f"{source.path}: line 1: the file defines no subclass of sandbox.Ability that names a state"
        )
    starts = (re.search(rf"^\s*?class {kind.__name__}\b", source.text, re.MULTILINE) for kind in kinds)
    return [
        (kind, source.text.count("\n", 0, start.end()) + 1 if start else 1) for kind, start in zip(kinds, starts)
    ]


class ActiveMoves:
    """The moves that one character has, under its present settings."""

    def __init__(self, moves: MoveSet, machine: StateMachine) -> None:
        self._moves, self._machine = moves, machine
        self._all = {name: (each, Actor(machine, each.ability)) for name, each in moves.entries.items()}
        self.enabled = [self._all[each.state.name] for each in moves.enabled(machine.data.settings)]
        self._always = any(entry.place for entry, _ in self.enabled)

    def offer(self) -> None:
        machine, held = self._machine, self._machine.data.controls
        # The bundled moves all start on a button or in water, and most ticks have neither.
        if (
            not (self._always or held.jump or held.dash or held.climb or machine.data.surface is not None)
            or (machine.next or machine.curr) in LEDGE_STATES
        ):
            return
        if (
            type(machine.curr) is MoveState
            and not machine.next
            and self._all[machine.curr.name][0].ability.exclusive
        ):
            return
        if machine.next and machine.data.memories and machine.data.kcc.floor:
            self.refill()  # It has just landed, and may start a move before it enters a ground state.
        for entry, me in self.enabled:
            if (machine.curr != entry.state or entry.ability.restarts) and self._call(
                entry, entry.ability.can_start, me
            ):
                machine.ask(entry.state, ", ".join(held.buttons) or "it could start")
                return

    def start(self, state: MoveState) -> None:
        entry, me = self._all[state.name]
        self._call(entry, entry.ability.start, me)

    def update(self, state: MoveState) -> None:
        entry, me = self._all[state.name]
        self._call(entry, entry.ability.tick, me)

    def refill(self) -> None:
        data = self._machine.data
        data.memories = tuple(each for each in data.memories if not self._all[each[0]][0].ability.refills)

    def statuses(self) -> list[tuple[str, str]]:
        found = (self._call(entry, entry.ability.status, me) for entry, me in self.enabled)
        return [(str(each[0]), str(each[-1])) for each in found if each]

    def _call(self, entry: MoveEntry, method: Callable[[Actor], _Result], me: Actor) -> _Result:
        if not entry.place:
            return method(me)
        before = dict(vars(entry.ability))
        result = self._moves.guarded(method, me, entry.place)
        if vars(entry.ability) != before:
            raise MoveError(
                f"{entry.place}: {entry.state.name} changed an attribute of itself, so it would not replay "
                "the same way; "
                "keep what it remembers in me.memory"
            )
        return result


BUNDLED_MOVES = MoveSet()
