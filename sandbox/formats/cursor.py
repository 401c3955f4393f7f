"""Keeps a parser's place in a text, so that its errors can name the line."""

from typing import NoReturn

from sandbox.errors import InputError


class Cursor:
    """A position in a text. It only moves forward, so each line is counted once."""

    def __init__(self, text: str, file: str) -> None:
        self._text = text
        self._file = file
        self._at = 0
        self._lines_counted_to = 0
        self._line_number = 1

    def _line(self) -> int:
        """Return the number of the line that the cursor is on."""
        self._line_number += self._text.count("\n", self._lines_counted_to, self._at)
        self._lines_counted_to = self._at
        return self._line_number

    def _fail(self, cause: str) -> NoReturn:
        raise InputError(f"{self._file}: line {self._line()}: {cause}")
