"""JSON as people save it, read through values that know where they are, and written so that it diffs well."""

import json
import math
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NoReturn

from sandbox.errors import InputError, did_you_mean, excerpt
from sandbox.formats import limits
from sandbox.formats.files import back_up, line_at, read_text
from sandbox.geometry.vec import Vec

FORMAT = 1  # of every JSON file that Ledgelab writes

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*+|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING}|[\[{{,]\s*+,)|,(?=\s*+[\]}}])")
_NOTE = re.compile(r"[_$#]|//|(?:comment|note|remark|description)s?$")  # keys that people use for remarks


class JsonNode:
    """A JSON value, with its file and its place for error messages."""

    __slots__ = ("file", "place", "value")

    def __init__(self, value: Any, file: str, place: str = "") -> None:
        self.value = value
        self.file = file
        self.place = place

    def fail(self, cause: str) -> NoReturn:
        raise InputError(f"{self.file}: {self.place or 'top level'}: {cause}")

    def expected(self, what: str) -> NoReturn:
        self.fail(f"expected {what}, not {excerpt(self.value)}")

    def members(self) -> dict[str, "JsonNode"]:
        """The members of an object, without remarks and nulls."""
        if not isinstance(self.value, dict):
            self.expected("an object")
        prefix = f"{self.place}." if self.place else ""
        return {
            key: JsonNode(value, self.file, prefix + key)
            for key, value in self.value.items()
            if value is not None and not _NOTE.match(key)
        }

    def fields(self, known: Collection[str], required: Collection[str] = ()) -> dict[str, "JsonNode"]:
        members = self.members()
        for key in members:
            if key not in known:
                self.fail(f"unknown key {excerpt(key)}; {did_you_mean(key, known)}")
        for key in required:
            if key not in members:
                self.fail(f"'{key}' is missing")
        return members

    def items(self, most: int, least: int = 0) -> Iterator["JsonNode"]:
        if not isinstance(self.value, list):
            self.expected("a list")
        if len(self.value) > most:
            self.fail(f"holds {len(self.value):,} items, and the limit is {most:,}")
        if len(self.value) < least:
            self.fail(f"needs at least {least} items, and has {len(self.value)}")
        return (JsonNode(value, self.file, f"{self.place}[{index}]") for index, value in enumerate(self.value))

    def number(self, least: float = -limits.COORDINATE, most: float = limits.COORDINATE) -> float:
        value = self.value
        if type(value) not in (int, float) or (isinstance(value, float) and not math.isfinite(value)):
            self.expected("a finite number")
        if not least <= value <= most:
            self.fail(f"{excerpt(value)} is outside the limits of {least:g} to {most:g}")
        return float(value)

    def integer(self, least: int, most: int) -> int:
        value = self.number(least, most)
        if not value.is_integer():
            self.expected("a whole number")
        return int(value)

    def numbers(
        self, count: int, least: float = -limits.COORDINATE, most: float = limits.COORDINATE
    ) -> list[float]:
        if not isinstance(self.value, list) or len(self.value) != count:
            self.expected(f"a list of {count} numbers")
        if all(type(value) in (int, float) and least <= value <= most for value in self.value):
            return [float(value) for value in self.value]
        return [item.number(least, most) for item in self.items(count)]

    def vector(self, least: float = -limits.COORDINATE) -> Vec:
        x, y, z = self.numbers(3, least)
        return x, y, z

    def text(self) -> str:
        if not isinstance(self.value, str):
            self.expected("text")
        return self.value.encode("utf-8", "replace").decode()

    def flag(self) -> bool:
        if not isinstance(self.value, bool):
            self.expected("true or false")
        return self.value

    def check_format(self, required: bool = True) -> None:
        """Call this first: a newer file may hold keys that would only be called unknown."""
        version = self.members().get("format")
        if version is None:
            if required:
                near = [key for key in self.value if "did you" in did_you_mean(key, ["format"])]
                self.fail(f"unknown key {near[0]!r}; did you mean 'format'?" if near else "'format' is missing")
        elif version.integer(1, 10**9) > FORMAT:
            version.fail(f"format {version.value} is newer than this Ledgelab reads ({FORMAT}); please upgrade")


def read_json(path: Path) -> JsonNode:
    return parse_json(read_text(path), str(path))


def has_remarks(text: str) -> bool:
    """Whether JSON text holds comments or remark keys, which reading leaves behind."""
    keys = re.findall(r'"([^"\n]*)"\s*:', text)
    return any(not match[1] for match in _COMMENT.finditer(text)) or any(map(_NOTE.match, keys))


def keep_remarks(path: Path) -> Path | None:
    """Comments cannot be written back, so a file that has any is copied before it is replaced. Returns the copy."""
    try:
        commented = path.is_file() and has_remarks(read_text(path))
    except InputError:
        return None
    return back_up(path) if commented else None


def parse_json(text: str, file: str, first_line: int = 1) -> JsonNode:
    """Comments and commas after a last item are forgiven."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            seen: set[str] = set()
            for key, _ in pairs:
                if key in seen and not _NOTE.match(key):
                    raise InputError(f"{file}: key {excerpt(key)}: is given twice in one object")
                seen.add(key)
        return found

    def blank(match: re.Match[str]) -> str:
        return match[1] or re.sub(r"[^\n]", " ", match[0])

    try:
        try:
            value = json.loads(text, object_pairs_hook=unique)
        except json.JSONDecodeError:
            value = json.loads(_LAST_COMMA.sub(blank, _COMMENT.sub(blank, text)), object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        cut = not text[error.pos :].strip() or error.msg.startswith("Unterminated")
        cause = (
            "the JSON is cut short" if cut else f"not valid JSON: {error.msg} at {excerpt(text[error.pos :][:12])}"
        )
        line = line_at(text, error.pos) + first_line - 1
        raise InputError(f"{file}: line {line}, column {error.colno}: {cause}") from None
    except RecursionError:
        raise InputError(
            f"{file}: top level: values are nested deeper than the limit of {limits.NESTING}"
        ) from None
    except InputError:
        raise
    except ValueError:
        raise InputError(f"{file}: top level: a number has too many digits") from None
    layer = [value]
    for _ in range(limits.NESTING + 1):
        groups = (each.values() if type(each) is dict else each for each in layer if type(each) in (dict, list))
        if not (layer := [item for group in groups for item in group if type(item) in (dict, list)]):
            return JsonNode(value, file)
    raise InputError(f"{file}: top level: values are nested deeper than the limit of {limits.NESTING}")


def plain(value: Any) -> Any:
    """A value with whole numbers as integers and tuples as lists. Every float still reads back as itself."""
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 1e15 else value
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    return [plain(each) for each in value] if isinstance(value, list | tuple) else value


def dumps(document: dict[str, Any]) -> str:
    """JSON with one line for each member, and for each object in a list, so that one edit changes one line."""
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
