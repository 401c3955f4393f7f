"""Parses Godot's scenes, resources and import settings into sections of values."""

import re
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np

from sandbox.errors import excerpt
from sandbox.formats import limits
from sandbox.formats.cursor import Cursor

_GAP = re.compile(r"(?:\s++|;[^\n]*+)*+")
_STRING = re.compile(r'[&^@]?"((?:[^"\\]++|\\.)*+)"', re.DOTALL)
_NUMBER = re.compile(r"[-+]?+(?:(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+|inf(?:_neg)?+\b|nan\b)")
_WORD = re.compile(r"[A-Za-z_]\w*+")
_KEY = re.compile(r"[^\s=\[\]]++")
_NUMBERS = re.compile(r"([-+\d.eE,\s]*+)\)")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_WORDS = {"true": True, "false": False, "null": None, "nil": None}


@dataclass(frozen=True, slots=True)
class Call:
    """A value such as Vector3(1, 2, 3). Arguments that are all numbers are one array."""

    name: str
    arguments: Any


@dataclass
class Section:
    """A heading in square brackets, with its attributes and the properties that follow it."""

    tag: str
    line: int
    heading: dict[str, Any] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)


def parse_sections(text: str, file: str) -> list[Section]:
    """Split a file's text into its sections. Raises InputError, with the line, where it is not valid."""
    return _Parser(text, file).sections()


def node_path(value: object) -> str:
    """Return the text of a NodePath, or nothing for any other value."""
    if isinstance(value, Call) and value.name == "NodePath" and len(value.arguments):
        return str(value.arguments[0])
    return ""


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    if len(code) == 1:
        return {"n": "\n", "t": "\t"}.get(code, code)
    return chr(int(code.removeprefix("u"), 16)).encode("utf-8", "replace").decode()


class _Parser(Cursor):
    """Reads sections and values from left to right."""

    def sections(self) -> list[Section]:
        sections: list[Section] = []
        while self._skip() < len(self._text):
            if self._take("["):
                tag = self._need(_WORD, "a section's name")[0]
                section = Section(tag, self._line())
                sections.append(section)
                while not self._take("]"):
                    self._pair(section.heading)
            elif sections:
                self._pair(sections[-1].values)
            else:
                self._unexpected("a heading such as [gd_scene]")
        return sections

    def _pair(self, into: dict[str, Any]) -> None:
        """Read a `key = value` pair into a dictionary."""
        quoted = self._match(_STRING)
        key = quoted[1] if quoted else self._need(_KEY, "a property's name")[0]
        self._expect("=")
        into[key] = self._value(0)

    def _value(self, depth: int) -> Any:
        if depth > limits.NESTING:
            self._fail(f"values are nested deeper than the limit of {limits.NESTING}")
        if text := self._match(_STRING):
            return _ESCAPE.sub(_unescaped, text[1])
        if number := self._match(_NUMBER):
            return float(number[0].replace("inf_neg", "-inf").replace("--", "").lstrip("+").replace("+-", "-"))
        if self._take("["):
            return self._items("]", depth)
        if self._take("{"):
            items = self._items("}", depth)
            return {str(key): value for key, value in zip(items[::2], items[1::2])}
        word = self._need(_WORD, "a value")[0]
        if word in ("Array", "Dictionary") and self._take("["):  # The types of its items follow.
            self._items("]", depth)
            self._expect("(")
            contents = self._items(")", depth)
            return contents[0] if contents else None
        if not self._take("("):
            return _WORDS.get(word, word)
        if plain := _NUMBERS.match(self._text, self._at):
            try:
                numbers = np.array(plain[1].replace(",", " ").split(), float)
            except ValueError:
                self._fail(f"one of the numbers in this {word} is not valid")
            self._at = plain.end()
            return Call(word, numbers)
        return Call(word, self._items(")", depth))

    def _items(self, closer: str, depth: int) -> list[Any]:
        """Read values up to a closing bracket. A dictionary's keys and values come in turn."""
        items = []
        while not self._take(closer):
            items.append(self._value(depth + 1))
            if not (self._take(",") or self._take(":") or self._text.startswith(closer, self._at)):
                self._unexpected(f"',' or '{closer}'")
        return items

    def _skip(self) -> int:
        """Pass over space and remarks, and return the place after them."""
        gap = _GAP.match(self._text, self._at)
        if gap:
            self._at = gap.end()
        return self._at

    def _take(self, mark: str) -> bool:
        """Pass over a mark if it comes next, and tell whether it did."""
        if not self._text.startswith(mark, self._skip()):
            return False
        self._at += len(mark)
        return True

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self._text, self._skip())
        if match:
            self._at = match.end()
        return match

    def _need(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        """Pass over a pattern that must come next. `what` describes it in the error."""
        match = self._match(pattern)
        if not match:
            self._unexpected(what)
        return match

    def _expect(self, mark: str) -> None:
        if not self._take(mark):
            self._unexpected(f"'{mark}'")

    def _unexpected(self, what: str) -> NoReturn:
        rest = self._text[self._at : self._at + 20].partition("\n")[0]
        if not rest:
            self._fail(f"expected {what}, but the file is cut short")
        self._fail(f"expected {what}, not {excerpt(rest)}")
