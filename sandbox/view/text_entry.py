"""The text of a field that is being edited: its caret, its selection, and the clipboard."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import pygame

from sandbox.view.clipboard import copy_text, pasted_text

_WORD_START = re.compile(r"\b\w")
_LONGEST_PASTE = 4096  # characters


@dataclass
class TextEdit:
    """The text in the field that has the keyboard. `commit` is given it when the field is left."""

    name: str
    text: str
    commit: Callable[[str], object]
    fresh: bool = True  # nothing has been typed yet, so leaving the field changes nothing
    anchor: int = 0  # The selection runs from here to the caret. At first it is all of the text.
    caret: int = field(init=False)
    first_shown: int = 0  # the index of the first character that is scrolled into view

    def __post_init__(self) -> None:
        self.caret = len(self.text)

    @property
    def selection(self) -> tuple[int, int]:
        """The start and the end of the selected text."""
        return min(self.anchor, self.caret), max(self.anchor, self.caret)

    def select_all(self) -> None:
        self.anchor = 0
        self.caret = len(self.text)

    def set(self, text: str) -> None:
        """Replace all of the text, and put the caret at its end."""
        self.text = text
        self.fresh = False
        self.move_to(len(text))

    def move_to(self, place: int, selecting: bool = False) -> None:
        """Move the caret, and either extend the selection to it or select nothing."""
        self.caret = max(0, min(place, len(self.text)))
        if not selecting:
            self.anchor = self.caret

    def insert(self, text: str) -> None:
        """Put text in place of the selection."""
        start, end = self.selection
        self.set(self.text[:start] + text + self.text[end:])
        self.move_to(start + len(text))

    def press(self, key: int, letter: str, shift: bool, command: bool) -> None:
        """Act on an editing key. `letter` names the key in a Latin layout, and `command` is Ctrl or Cmd."""
        start, end = self.selection
        has_selection = start != end
        if key in (pygame.K_LEFT, pygame.K_RIGHT):
            backward = key == pygame.K_LEFT
            if has_selection and not shift:
                self.move_to(start if backward else end)
            else:
                self.move_to(self._next_stop(backward, by_word=command), selecting=shift)
        elif key == pygame.K_HOME:
            self.move_to(0, selecting=shift)
        elif key == pygame.K_END:
            self.move_to(len(self.text), selecting=shift)
        elif key in (pygame.K_BACKSPACE, pygame.K_DELETE):
            if not has_selection:
                backward = key == pygame.K_BACKSPACE
                self.move_to(self._next_stop(backward, by_word=command), selecting=True)
            self.insert("")
        elif command:
            self._press_shortcut(letter)

    def _next_stop(self, backward: bool, by_word: bool) -> int:
        """Return the place that is one character or one word away from the caret."""
        if not by_word:
            return self.caret - 1 if backward else self.caret + 1
        word_starts = [match.start() for match in _WORD_START.finditer(self.text)]
        if backward:
            return max((start for start in word_starts if start < self.caret), default=0)
        return min((start for start in word_starts if start > self.caret), default=len(self.text))

    def _press_shortcut(self, letter: str) -> None:
        """Select all, copy, cut or paste."""
        start, end = self.selection
        if letter == "a":
            self.select_all()
        elif letter in ("c", "x") and start != end:
            copy_text(self.text[start:end])
            if letter == "x":
                self.insert("")
        elif letter == "v":
            lines = pasted_text().strip("\r\n").splitlines()
            self.insert(" ".join(lines)[:_LONGEST_PASTE])
