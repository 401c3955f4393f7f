"""What a command is, and finding one by its name or by its key."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum

import pygame

from sandbox.app.input.shortcuts import chords, in_local_words
from sandbox.view.ui import Action

_SHOWN_NAMES = {"delete": "Del", "page up": "PgUp", "page down": "PgDn", "=": "+", "return": "Enter"}


class Group(Enum):
    """A group of commands. Its value is its heading in the key list."""

    TIME = "Time"
    LEVEL = "Level"
    TOOLS = "Tools"
    EDIT = "Edit"
    VIEW = "View"
    SHOW = "Show"
    PLAYER = "Player"
    WINDOW = "Window"


@dataclass(frozen=True, slots=True)
class Command:
    """Something that a key, a button or a menu item does."""

    name: str  # The user's own key for it is stored under this.
    label: str
    keys: tuple[str, ...]  # chords such as "ctrl+shift+z", of which the first is shown
    tip: str
    run: Action
    on: Callable[[], object] = lambda: False  # whether it is a switch that is on, or the tool in hand
    enabled: Callable[[], object] = lambda: True
    repeats: bool = False  # It runs again and again while its key is held.
    during_drag: bool = False  # Its key works in the middle of a drag too.

    @property
    def shortcut(self) -> str:
        """The first chord, as it is shown to the user."""
        parts = self.keys[0].split("+") if self.keys else []
        return in_local_words("+".join(_SHOWN_NAMES.get(part, part.capitalize()) for part in parts))

    @property
    def tooltip(self) -> str:
        return f"{self.tip} ({self.shortcut})" if self.keys else self.tip


class Commands:
    """Every command, with the keys that the user has chosen in place of the usual ones."""

    def __init__(self, table: Mapping[Group, Sequence[Command]], rebound: Mapping[str, str]) -> None:
        self._table = table
        self._rebound = rebound
        self.bind()

    def bind(self) -> None:
        """Take in the keys that the user has chosen."""
        self.groups = {group: list(map(self._bound, commands)) for group, commands in self._table.items()}
        self._by_name = {command.name: command for command in self}
        self._by_key = {key: command for command in self for key in command.keys}

    def _bound(self, command: Command) -> Command:
        """Return a command with the user's key for it. An empty one means that it has lost its key."""
        key = self._rebound.get(command.name)
        if key is None:
            return command
        return replace(command, keys=(key,) if key else ())

    def __iter__(self) -> Iterator[Command]:
        for commands in self.groups.values():
            yield from commands

    def __getitem__(self, name: str) -> Command:
        return self._by_name[name]

    def with_key(self, chord: str) -> Command | None:
        return self._by_key.get(chord)

    def for_key(self, event: pygame.event.Event, mods: int) -> Command | None:
        """Return the command that a key press stands for, if there is one."""
        for chord in chords(event, mods):
            if chord in self._by_key:
                return self._by_key[chord]
        return None
