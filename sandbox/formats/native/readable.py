"""Writes a file only if Ledgelab could open it again. Levels, sidecars and recordings are all written here."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.files import write_file
from sandbox.formats.json_document import JsonNode, dumps, parse_json


def read_back(value: Any, label: str) -> JsonNode:
    """Return a value as a reader would find it in a file. The reader's errors begin with `label`."""
    return JsonNode(json.loads(json.dumps(value)), label)


def refusal(path: Path) -> str:
    """Return the words that begin the error about a file that was not written."""
    return f"{path}: was not written, because it could not be opened again"


def write_readable(path: Path, document: dict[str, Any], read: Callable[[JsonNode], object]) -> None:
    """Write a document that `read` accepts. Otherwise raise InputError, and leave the old file as it is."""
    try:
        text = dumps(document)
    except ValueError:
        read(read_back(document, refusal(path)))  # The reader can say where the number is.
        raise InputError(f"{refusal(path)}: it holds a number that is not finite") from None
    read(parse_json(text, refusal(path)))
    write_within_limit(path, text)


def write_within_limit(path: Path, text: str) -> None:
    """Write text, unless the file would be too large to open. Raises InputError."""
    data = text.encode("utf-8", "replace")
    if len(data) > limits.FILE_BYTES:
        raise InputError(f"{refusal(path)}: it is larger than the limit of {limits.FILE_BYTES // 2**20} MB")
    write_file(path, data)
