"""The text of Godot's scenes, resources and import settings: sections, with values in Godot's own notation."""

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
    tag: str
    line: int
    heading: dict[str, Any] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)


def parse_sections(text: str, file: str) -> list[Section]:
    return _Parser(text, file).sections()


def _unescaped(match: re.Match[str]) -> str:
    code = match[1]
    return (
        chr(int(code[1:], 16)).encode("utf-8", "replace").decode()
        if len(code) == 5
        else {"n": "\n", "t": "\t"}.get(code, code)
    )


class _Parser(Cursor):
    def sections(self) -> list[Section]:
        found: list[Section] = []
        while self._skip() < len(self._text):
            if self._take("["):
                found.append(section := Section(self._need(_WORD, "a section's name")[0], self._line()))
                while not self._take("]"):
                    self._pair(section.heading)
            elif found:
                self._pair(found[-1].values)
            else:
                self._unexpected("a heading such as [gd_scene]")
        return found

    def _pair(self, into: dict[str, Any]) -> None:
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
            return [*self._items(")", depth), None][0]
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
        items = []
        while not self._take(closer):
            items.append(self._value(depth + 1))
            if not (self._take(",") or self._take(":") or self._text.startswith(closer, self._at)):
                self._unexpected(f"',' or '{closer}'")
        return items

    def _skip(self) -> int:
        gap = _GAP.match(self._text, self._at)
        self._at = gap.end() if gap else self._at
        return self._at

    def _take(self, mark: str) -> bool:
        found = self._text.startswith(mark, self._skip())
        self._at += found
        return found

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._text, self._skip())
        self._at = found.end() if found else self._at
        return found

    def _need(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        return self._match(pattern) or self._unexpected(what)

    def _expect(self, mark: str) -> None:
        if not self._take(mark):
            self._unexpected(f"'{mark}'")

    def _unexpected(self, what: str) -> NoReturn:
        rest = self._text[self._at : self._at + 20].partition("\n")[0]
        self._fail(f"expected {what}, " + (f"not {excerpt(rest)}" if rest else "but the file is cut short"))
