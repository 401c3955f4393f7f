"""Splits a Godot scene into blocks of text, so that one can be changed while the rest stay as they were."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sandbox.errors import InputError
from sandbox.formats.godot.syntax import parse_sections

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TOKEN = re.compile(rf'{_STRING}|;[^\n]*+|[^"()\[\]{{}};\n]++|.', re.DOTALL)
_PROPERTY = re.compile(rf"({_STRING}|[^\s=]++)\s*+=\s*+(.+)", re.DOTALL)
_ATTRIBUTE = re.compile(rf'\s(\w++)\s*+=\s*+((?:{_STRING}|\[(?:{_STRING}|[^"\]])*+\]|[^\s"\]])++)', re.DOTALL)


@dataclass(eq=False)
class Block:
    """A heading such as [node name="A"], with the properties and the comments that follow it."""

    heading: str
    tag: str
    attributes: dict[str, Any]
    properties: dict[str, str] = field(default_factory=dict)  # in Godot's notation
    comments: list[str] = field(default_factory=list)

    def value(self, name: str) -> Any:
        """Return a property's parsed value, or None if the block does not have it."""
        if name not in self.properties:
            return None
        return parse_sections(f"[block]\nvalue = {self.properties[name]}", name)[0].values["value"]

    def set_attribute(self, name: str, notation: str) -> None:
        """Change or add an attribute of the heading."""
        for match in _ATTRIBUTE.finditer(self.heading):
            if match[1] == name:
                self.heading = self.heading[: match.start(2)] + notation + self.heading[match.end(2) :]
                break
        else:
            self.heading = f"{self.heading[:-1]} {name}={notation}]"
        self.attributes = parse_sections(self.heading, name)[0].heading

    def text(self) -> str:
        """Return the block as it is written in a file."""
        lines = [f"{name} = {notation}" for name, notation in self.properties.items()]
        return "\n".join([self.heading, *self.comments, *lines])


def split_blocks(text: str, file: str) -> list[Block]:
    """Split a scene into its blocks. Raises InputError for text that is not in Godot's notation."""
    parse_sections(text, file)
    blocks: list[Block] = []
    comments: list[str] = []
    for statement in _statements(text):
        if statement.startswith(";"):
            comments.append(statement)
        elif statement.startswith("["):
            blocks.append(_start_block(statement, file))
        elif match := _PROPERTY.fullmatch(statement):
            blocks[-1].properties[match[1]] = match[2]
        else:
            raise InputError(f"{file}: a property's name and its value are on different lines")
        if blocks:
            blocks[-1].comments += comments
            comments = []
    return blocks


def join_blocks(blocks: list[Block]) -> str:
    """Return the text of a scene that has these blocks."""
    return "\n\n".join(block.text() for block in blocks) + "\n"


def _start_block(heading: str, file: str) -> Block:
    sections = parse_sections(heading, file)
    if len(sections) != 1 or sections[0].values:
        raise InputError(f"{file}: a heading does not have a line to itself")
    return Block(heading, sections[0].tag, sections[0].heading)


def _statements(text: str) -> Iterator[str]:
    """Yield each heading, property and comment. A line break inside brackets or quotes does not end one."""
    depth = 0
    tokens: list[str] = []
    for token in _TOKEN.findall(text + "\n"):
        if token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}"):
            depth -= 1
        if depth == 0 and token.startswith(";"):
            yield token
        elif depth == 0 and token == "\n":
            if statement := "".join(tokens).strip():
                yield statement
            tokens = []
        else:
            tokens.append(token)
