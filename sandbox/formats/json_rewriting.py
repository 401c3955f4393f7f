"""Writes a changed document over the JSON text that it came from, so that the text's comments stay."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from sandbox.formats.json_document import format_value, has_remarks, parse_json, plain

_TOKEN = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\]|\\.)*+"|[\[\]{}:,]|[^\s\[\]{}:,/]+', re.DOTALL)
_OPENING = ("{", "[")
_CLOSING = ("}", "]")


@dataclass
class _Entry:
    """A member of an object or an item of a list, with the comments that belong to it."""

    text: str = ""  # of its value
    key: str | None = None
    above: list[str] = field(default_factory=list)
    beside: list[str] = field(default_factory=list)


@dataclass
class _Contents:
    """The entries between two brackets, and the comments that follow the last of them."""

    entries: list[_Entry]
    below: list[str]


def rewritten(text: str, document: dict[str, Any], spread: Collection[str] = ()) -> str:
    """Return valid JSON `text` changed to hold `document`. A value that has not changed keeps its text.

    A changed object whose key is in `spread` gets a line for each member.
    """
    contents = _split(text)
    (root,) = contents.entries
    root.text = _rewritten_value(root.text, plain(document), "", spread, is_spread=True)
    return "\n".join(_lines(contents, "")) + "\n"


def _rewritten_value(text: str, value: Any, indent: str, spread: Collection[str], is_spread: bool) -> str:
    old_value = _value_of(text)
    if old_value == value:
        return text
    if type(old_value) is not type(value) or not isinstance(value, dict | list):
        return format_value(value, indent, spread, is_spread)

    inner = indent + "  "
    old = _split(text[1:-1])
    if isinstance(value, list):
        contents = _changed_items(old, value)
    elif is_spread or has_remarks(text):
        contents = _changed_members(old, value, inner, spread)
    else:
        return format_value(value, indent, spread, is_spread)
    return "\n".join([text[0], *_lines(contents, inner), indent + text[-1]])


def _changed_members(old: _Contents, members: dict[str, Any], indent: str, spread: Collection[str]) -> _Contents:
    """Keep the members in their order, and add the new ones at the end."""
    last_with_key = {entry.key: entry for entry in old.entries}
    entries = []
    below = list(old.below)
    for entry in old.entries:
        if entry.key is None or entry.key not in members:
            below += entry.above + entry.beside
        elif entry is last_with_key[entry.key]:
            text = _rewritten_value(entry.text, members[entry.key], indent, spread, entry.key in spread)
            entries.append(replace(entry, text=text))
        else:  # A remark's key may be given several times, and reading keeps only the last.
            entries.append(entry)
    for key, value in members.items():
        if key not in last_with_key:
            entries.append(_Entry(format_value(value, indent, spread, key in spread), key))
    return _Contents(entries, below)


def _changed_items(old: _Contents, items: list[Any]) -> _Contents:
    """Give each item its old text and comments. Those of an item that has gone pass to what took its place."""
    entries = [_Entry(json.dumps(item, ensure_ascii=False)) for item in items]
    unmatched = list(range(len(items)))
    orphans: dict[int, list[str]] = {}
    place = 0
    for entry in old.entries:
        value = _value_of(entry.text)
        match = next((index for index in unmatched if items[index] == value), None)
        if match is None:
            inside = [token for token in _TOKEN.findall(entry.text) if token.startswith("/")]
            orphans.setdefault(place, []).extend(entry.above + inside + entry.beside)
            if place in unmatched:
                place += 1
        else:
            unmatched.remove(match)
            entries[match] = entry
            place = match + 1
    for index, entry in enumerate(entries):
        entry.above = orphans.get(index, []) + entry.above
    return _Contents(entries, orphans.get(len(entries), []) + old.below)


def _split(text: str) -> _Contents:
    """Divide what stands between two brackets into entries. A comment on an entry's last line belongs to it."""
    entries: list[_Entry] = []
    entry = _Entry()
    depth = 0
    start = 0  # of the value that is being read
    end = 0  # of the last value
    for token in _TOKEN.finditer(text):
        word = token[0]
        if word.startswith("/"):
            if depth > 0:
                continue
            if entries and entry.key is None and "\n" not in text[end : token.start()]:
                entries[-1].beside.append(word)
            else:
                entry.above.append(word)
        elif depth == 0 and word == ":":  # What seemed to be a value was a key.
            named = entries.pop()
            entry = _Entry(key=json.loads(named.text), above=named.above + named.beside + entry.above)
        elif word != ",":
            if depth == 0:
                start = token.start()
            if word in _OPENING:
                depth += 1
            elif word in _CLOSING:
                depth -= 1
            if depth == 0:
                end = token.end()
                entry.text = text[start:end]
                entries.append(entry)
                entry = _Entry()
    return _Contents(entries, entry.above)


def _lines(contents: _Contents, indent: str) -> list[str]:
    lines = []
    for entry in contents.entries:
        line = entry.text
        if entry.key is not None:
            line = f"{json.dumps(entry.key, ensure_ascii=False)}: {line}"
        if entry is not contents.entries[-1]:
            line += ","
        lines += entry.above
        lines.append(" ".join([line, *entry.beside]))
    return [indent + line for line in lines + contents.below]


def _value_of(text: str) -> Any:
    return parse_json(text, "the file").value
