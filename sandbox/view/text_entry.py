"""The text of a field that is being edited: its caret, its selection, and the clipboard."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import pygame

from sandbox.view.clipboard import copy_text, pasted_text

_WORD_START = re.compile(r"\b\w")


@dataclass
class TextEdit:
    name: str
    text: str
    commit: Callable[[str], object]
    fresh: bool = True  # nothing has been typed yet, so leaving the field changes nothing
    anchor: int = 0  # The selection runs from here to the caret. At first it is all of the text.
    caret: int = field(init=False)
    first_shown: int = 0

    def __post_init__(self) -> None:
        self.caret = len(self.text)

    @property
    def selection(self) -> tuple[int, int]:
        return min(self.anchor, self.caret), max(self.anchor, self.caret)

    def set(self, text: str) -> None:
        self.text, self.fresh = text, False
        self.move_to(len(text))

    def move_to(self, place: int, selecting: bool = False) -> None:
        self.caret = max(0, min(place, len(self.text)))
        self.anchor = self.anchor if selecting else self.caret

    def insert(self, text: str) -> None:
        start, end = self.selection
        self.set(self.text[:start] + text + self.text[end:])
        self.move_to(start + len(text))

    def press(self, key: int, letter: str, shift: bool, command: bool) -> None:
        """`letter` names the key in a Latin layout, and `command` is Ctrl or Cmd."""
        (start, end), caret = self.selection, self.caret
        words = [0, *(match.start() for match in _WORD_START.finditer(self.text)), len(self.text)]
        before = max((at for at in words if at < caret), default=0) if command else caret - 1
        after = min((at for at in words if at > caret), default=caret) if command else caret + 1
        if key in (pygame.K_LEFT, pygame.K_RIGHT):
            collapse = start != end and not shift
            self.move_to(
                (start if collapse else before) if key == pygame.K_LEFT else end if collapse else after, shift
            )
        elif key in (pygame.K_HOME, pygame.K_END):
            self.move_to(0 if key == pygame.K_HOME else len(self.text), shift)
        elif key in (pygame.K_BACKSPACE, pygame.K_DELETE):
            if start == end:
                self.move_to(before if key == pygame.K_BACKSPACE else after, True)
            self.insert("")
        elif command and letter == "a":
            self.anchor, self.caret = 0, len(self.text)
        elif command and letter in ("c", "x") and start != end:
            copy_text(self.text[start:end])
            if letter == "x":
                self.insert("")
        elif command and letter == "v":
            self.insert(" ".join(pasted_text().strip("\r\n").splitlines())[:4096])
