"""Reads JSON as people save it, into values that know their place, and writes JSON that diffs well."""

import json
import math
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn

from sandbox.errors import InputError, did_you_mean, excerpt
from sandbox.formats import limits
from sandbox.formats.files import back_up, line_at, read_text
from sandbox.geometry.vec import Vec

FORMAT = 1  # of every JSON file that Ledgelab writes

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*+|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING}|[\[{{,]\s*+,)|,(?=\s*+[\]}}])")
_REMARK_KEY = re.compile(r"[_$#]|//|(?:comment|note|remark|description)s?$")  # keys that people use for remarks


class JsonNode:
    """A JSON value, with its file and its place for error messages."""

    __slots__ = ("file", "place", "value")

    def __init__(self, value: Any, file: str, place: str = "") -> None:
        self.value = value
        self.file = file
        self.place = place

    def fail(self, cause: str) -> NoReturn:
        """Raise an InputError that names the file and this value's place."""
        raise InputError(f"{self.file}: {self.place or 'top level'}: {cause}")

    def expected(self, what: str) -> NoReturn:
        """Raise an InputError that says what this value should have been."""
        self.fail(f"expected {what}, not {excerpt(self.value)}")

    def members(self) -> dict[str, "JsonNode"]:
        """Return the members of an object, without remarks and nulls."""
        return {key: node for key, node in self.named_values().items() if not _REMARK_KEY.match(key)}

    def named_values(self) -> dict[str, "JsonNode"]:
        """Return the members of an object whose keys are a game's own names, so that none is a remark."""
        if not isinstance(self.value, dict):
            self.expected("an object")
        prefix = f"{self.place}." if self.place else ""
        return {
            key: JsonNode(value, self.file, prefix + key) for key, value in self.value.items() if value is not None
        }

    def fields(self, known: Collection[str], required: Collection[str] = ()) -> dict[str, "JsonNode"]:
        """Return the members of an object, and refuse unknown and missing keys."""
        members = self.members()
        for key in members:
            if key not in known:
                self.fail(f"unknown key {excerpt(key)}; {did_you_mean(key, known)}")
        for key in required:
            if key not in members:
                self.fail(f"'{key}' is missing")
        return members

    def items(self, most: int, least: int = 0) -> Iterator["JsonNode"]:
        """Return the items of a list, whose length must be from `least` to `most`."""
        if not isinstance(self.value, list):
            self.expected("a list")
        if len(self.value) > most:
            self.fail(f"holds {len(self.value):,} items, and the limit is {most:,}")
        if len(self.value) < least:
            self.fail(f"needs at least {least} items, and has {len(self.value)}")
        return (JsonNode(value, self.file, f"{self.place}[{index}]") for index, value in enumerate(self.value))

    def number(self, least: float = -limits.COORDINATE, most: float = limits.COORDINATE) -> float:
        """Read a finite number from `least` to `most`."""
        value = self.value
        if type(value) not in (int, float) or (isinstance(value, float) and not math.isfinite(value)):
            self.expected("a finite number")
        if not least <= value <= most:
            self.fail(f"{excerpt(value)} is outside the limits of {least:g} to {most:g}")
        return float(value)

    def integer(self, least: int, most: int) -> int:
        """Read a whole number from `least` to `most`."""
        value = self.number(least, most)
        if not value.is_integer():
            self.expected("a whole number")
        return int(value)

    def numbers(
        self, count: int, least: float = -limits.COORDINATE, most: float = limits.COORDINATE
    ) -> list[float]:
        """Read a list of exactly `count` numbers, each from `least` to `most`."""
        if not isinstance(self.value, list) or len(self.value) != count:
            self.expected(f"a list of {count} numbers")
        if all(type(value) in (int, float) and least <= value <= most for value in self.value):
            return [float(value) for value in self.value]
        return [item.number(least, most) for item in self.items(count)]

    def vector(self, least: float = -limits.COORDINATE) -> Vec:
        """Read a list of three numbers, none of which is below `least`."""
        x, y, z = self.numbers(3, least)
        return x, y, z

    def text(self) -> str:
        """Read text. Half of a surrogate pair, which no file could hold, becomes a question mark."""
        if not isinstance(self.value, str):
            self.expected("text")
        return self.value.encode("utf-8", "replace").decode()

    def flag(self) -> bool:
        """Read true or false."""
        if not isinstance(self.value, bool):
            self.expected("true or false")
        return self.value

    def check_format(self, required: bool = True) -> None:
        """Refuse a newer format. Call this first, since a newer file's keys would only be called unknown."""
        version = self.members().get("format")
        if version is not None:
            if version.integer(1, 10**9) > FORMAT:
                version.fail(f"format {version.value} is newer than this Ledgelab reads ({FORMAT}); please upgrade")
        elif required:
            for key in self.value:
                if "did you" in did_you_mean(key, ["format"]):
                    self.fail(f"unknown key {key!r}; did you mean 'format'?")
            self.fail("'format' is missing")


Fields = Mapping[str, JsonNode]  # the members of an object, by key


def text_in(fields: Fields, key: str, default: str = "") -> str:
    """Read an optional member that holds text."""
    return fields[key].text() if key in fields else default


def flag_in(fields: Fields, key: str) -> bool:
    """Read an optional member that holds true or false. It is false if it is absent."""
    return key in fields and fields[key].flag()


def without_empty(members: Mapping[str, Any]) -> dict[str, Any]:
    """Return the members that are worth writing: those that are not empty, zero, false or None."""
    return {key: value for key, value in members.items() if value}


def read_json(path: Path) -> JsonNode:
    """Read a JSON file. Raises InputError."""
    return parse_json(read_text(path), str(path))


def has_remarks(text: str) -> bool:
    """Return whether JSON text holds comments or remark keys, which reading leaves behind."""
    keys = re.findall(r'"([^"\n]*)"\s*:', text)
    return any(not match[1] for match in _COMMENT.finditer(text)) or any(map(_REMARK_KEY.match, keys))


def keep_remarks(path: Path) -> Path | None:
    """Copy a file that has comments, which would be lost when it is replaced. Return the copy, if one is made."""
    try:
        commented = path.is_file() and has_remarks(read_text(path))
    except InputError:
        return None
    return back_up(path) if commented else None


def parse_json(text: str, file: str, first_line: int = 1) -> JsonNode:
    """Parse JSON that may have comments and trailing commas. Raises InputError."""
    try:
        value = _decode(text, file)
    except json.JSONDecodeError as error:
        line = line_at(text, error.pos) + first_line - 1
        raise InputError(f"{file}: line {line}, column {error.colno}: {_syntax_fault(text, error)}") from None
    except RecursionError:
        raise _nesting_error(file) from None
    except InputError:
        raise
    except ValueError:
        raise InputError(f"{file}: top level: a number has too many digits") from None
    if _is_nested_too_deeply(value):
        raise _nesting_error(file)
    return JsonNode(value, file)


def _decode(text: str, file: str) -> Any:
    """Decode the text as strict JSON, which is quick, and failing that without its comments and trailing commas."""

    def make_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = dict(pairs)
        if len(members) < len(pairs):
            _refuse_repeated_keys(pairs, file)
        return members

    try:
        return json.loads(text, object_pairs_hook=make_object)
    except json.JSONDecodeError:
        without_comments = _COMMENT.sub(_blanked, text)
        strict_text = _TRAILING_COMMA.sub(_blanked, without_comments)
        return json.loads(strict_text, object_pairs_hook=make_object)


def _refuse_repeated_keys(pairs: list[tuple[str, Any]], file: str) -> None:
    seen: set[str] = set()
    for key, _ in pairs:
        if key in seen and not _REMARK_KEY.match(key):
            raise InputError(f"{file}: key {excerpt(key)}: is given twice in one object")
        seen.add(key)


def _blanked(match: re.Match[str]) -> str:
    """Return spaces in place of a match, so that errors keep their columns. What its first group holds is kept."""
    return match[1] or re.sub(r"[^\n]", " ", match[0])


def _syntax_fault(text: str, error: json.JSONDecodeError) -> str:
    rest = text[error.pos :]
    if not rest.strip() or error.msg.startswith("Unterminated"):
        return "the JSON is cut short"
    return f"not valid JSON: {error.msg} at {excerpt(rest[:12])}"


def _nesting_error(file: str) -> InputError:
    return InputError(f"{file}: top level: values are nested deeper than the limit of {limits.NESTING}")


def _is_nested_too_deeply(value: Any) -> bool:
    containers = [value] if type(value) in (dict, list) else []
    for _ in range(limits.NESTING + 1):
        contents = (container.values() if type(container) is dict else container for container in containers)
        containers = [item for items in contents for item in items if type(item) in (dict, list)]
        if not containers:
            return False
    return True


def plain(value: Any) -> Any:
    """Return a value with whole numbers as integers and tuples as lists. Every float still reads back as itself."""
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 1e15 else value
    if isinstance(value, dict):
        return {key: plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def dumps(document: dict[str, Any]) -> str:
    """Return JSON with a line for each member and each object in a list, so that one edit changes one line."""
    return format_value(plain(document), "", (), is_spread=True) + "\n"


def format_value(value: Any, indent: str, spread: Collection[str], is_spread: bool) -> str:
    """Return a value as JSON. An inner object takes one line, unless it is a document or its key is in `spread`."""
    inner = indent + "  "
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + _line(item) for item in value) + f"\n{indent}]"
    if isinstance(value, dict) and (is_spread or "format" in value):
        members = (
            f"{inner}{_line(key)}: {format_value(member, inner, spread, key in spread)}"
            for key, member in value.items()
        )
        return "{\n" + ",\n".join(members) + f"\n{indent}}}"
    return _line(value)


def _line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)
