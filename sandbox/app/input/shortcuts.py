"""What a command is, and the names by which a key press finds one."""

from collections.abc import Callable
from dataclasses import dataclass

import pygame

from sandbox.view.ui import Action

COMMAND_KEYS = pygame.KMOD_CTRL | pygame.KMOD_META | pygame.KMOD_LALT  # any of these is "ctrl" in a chord
_NAMES = {"delete": "Del", "page up": "PgUp", "page down": "PgDn", "=": "+", "return": "Enter"}


@dataclass(frozen=True, slots=True)
class Command:
    name: str
    label: str
    keys: tuple[str, ...]  # such as "ctrl+shift+z"; the first is the one shown
    tip: str
    run: Action
    on: Callable[[], object] | None = None  # for a switch or a mode
    enabled: Callable[[], object] = lambda: True
    repeats: bool = False

    @property
    def shortcut(self) -> str:
        parts = self.keys[0].split("+") if self.keys else []
        return "+".join(_NAMES.get(part, part.capitalize()) for part in parts)

    @property
    def tooltip(self) -> str:
        return f"{self.tip} ({self.shortcut})" if self.keys else self.tip


def key_name(event: pygame.event.Event) -> str:
    """A letter of another alphabet answers to the Latin letter that is in its place."""
    place = getattr(event, "scancode", 0) - pygame.KSCAN_A
    latin = 0 < event.key < 128 or not 0 <= place < 26
    return pygame.key.name(event.key) if latin else chr(ord("a") + place)


def chords(event: pygame.event.Event, mods: int) -> list[str]:
    """The names that a key press answers to, likeliest first. Shift is also Walk, so it never blocks a command."""
    by_place = {
        pygame.KSCAN_PERIOD: ".",
        pygame.KSCAN_COMMA: ",",
        pygame.KSCAN_LEFTBRACKET: "[",
        pygame.KSCAN_RIGHTBRACKET: "]",
    }
    by_place |= {pygame.KSCAN_1 + n: str(n + 1) for n in range(9)}
    prefix = "ctrl+" * bool(mods & COMMAND_KEYS)
    names = [key_name(event), by_place.get(getattr(event, "scancode", 0), "")]
    return [
        f"{prefix}{shift}{name}"
        for shift in ["shift+"] * bool(mods & pygame.KMOD_SHIFT) + [""]
        for name in names
        if name
    ]
