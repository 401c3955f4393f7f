"""The names by which a key press finds a command."""

import re
import sys

import pygame

COMMAND_KEYS = pygame.KMOD_CTRL | pygame.KMOD_META | pygame.KMOD_LALT  # Any of these is "ctrl" in a chord.
_LETTERS = 26
_ASCII = range(1, 128)
# These keys also answer to what a US keyboard has in their place, whatever the layout makes of them.
_NAMES_BY_PLACE = {
    pygame.KSCAN_PERIOD: ".",
    pygame.KSCAN_COMMA: ",",
    pygame.KSCAN_LEFTBRACKET: "[",
    pygame.KSCAN_RIGHTBRACKET: "]",
    **{pygame.KSCAN_1 + index: str(index + 1) for index in range(9)},
}


def in_local_words(text: str) -> str:
    """Return text that names keys as this system's keyboard does."""
    if sys.platform != "darwin":
        return text
    return re.sub(r"\bAlt\b", "Option", re.sub(r"\bCtrl\b", "Cmd", text))


def scancode_of(event: pygame.event.Event) -> int:
    """Return the place of an event's key on the keyboard, or zero if the event does not say."""
    return getattr(event, "scancode", 0)


def key_name(event: pygame.event.Event) -> str:
    """Return the name of an event's key. A letter of another alphabet is named as the Latin one in its place."""
    letter = scancode_of(event) - pygame.KSCAN_A
    if event.key not in _ASCII and 0 <= letter < _LETTERS:
        return chr(ord("a") + letter)
    return pygame.key.name(event.key)


def chords(event: pygame.event.Event, mods: int) -> list[str]:
    """Return the chords that a key press answers to, with the likeliest first.

    Shift is also Walk, so it never blocks a command: the chords without it are listed too.
    """
    names = [name for name in (key_name(event), _NAMES_BY_PLACE.get(scancode_of(event))) if name]
    if mods & pygame.KMOD_SHIFT:
        names = [f"shift+{name}" for name in names] + names
    if mods & COMMAND_KEYS:
        names = [f"ctrl+{name}" for name in names]
    return names
