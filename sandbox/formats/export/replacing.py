"""Tells a command's earlier output, which the next run may replace, from a file of the user's."""

import json
import os
import re
import zlib
from enum import Enum, auto
from pathlib import Path
from typing import Any

from sandbox.errors import InputError
from sandbox.formats.files import back_up, is_read_only, read_text
from sandbox.formats.json_document import dumps

_PNG_TEXT = b"tEXtSoftware\0Ledgelab"
_PNG_HEADER_BYTES = 33  # the signature and the IHDR chunk, which must come first
_OPENING_BYTES = 256
# A trace from the user's engine may have the same header, so the first row must be written as `verify` does it too.
_GAME_PATH = re.compile(rb"time,x,y,z\n0\.00000(,-?\d+\.\d{4}){3}\n")


class OutputKind(Enum):
    """What a command writes."""

    LEDGES = auto()
    REPORT = auto()
    SCRIPT = auto()
    RECORDING = auto()
    TRACE = auto()
    GAME_PATH = auto()  # where the real game's player went during `verify`
    PICTURE = auto()


_MARKS = {  # what stands near the start of each kind of output that is not plain JSON
    b"ax,ay,az,bx,by,bz,nx,ny,nz,body,kind,chain,order,name,source,owner,places\r\n": OutputKind.LEDGES,
    b"# Ledges by the ": OutputKind.LEDGES,
    b'"generator":"Ledgelab"': OutputKind.LEDGES,
    b'"generator": "Ledgelab"': OutputKind.LEDGES,
    b"tick,state,x,y,z,facing,hv_x,hv_z,vv,ts,grounded\r\n": OutputKind.TRACE,
    _PNG_TEXT: OutputKind.PICTURE,
    b'<meta name="generator" content="Ledgelab">': OutputKind.REPORT,
    b'<testsuites name="ledgelab ': OutputKind.REPORT,
}


def signed_png(png: bytes) -> bytes:
    """Return a PNG with a text chunk that names Ledgelab as its maker."""
    length = len(_PNG_TEXT) - len(b"tEXt")  # A chunk's length leaves out its type.
    checksum = zlib.crc32(_PNG_TEXT)
    chunk = length.to_bytes(4) + _PNG_TEXT + checksum.to_bytes(4)
    return png[:_PNG_HEADER_BYTES] + chunk + png[_PNG_HEADER_BYTES:]


def back_up_other_work(path: Path, replaceable: set[OutputKind]) -> Path | None:
    """Copy a file that is about to be replaced, unless it is an output of one of these kinds. Return the copy."""
    if not os.path.isfile(path) or not os.path.getsize(path) or is_read_only(path):
        return None
    if _kind_of(path) in replaceable:
        return None
    return back_up(path)


def back_up_other_play(path: Path, recording: dict[str, Any]) -> Path | None:
    """Copy a recording that is about to be replaced by one with other inputs or edits. Return the copy.

    It may have been played by hand in the window, and then nothing else holds what was played.
    """
    if not os.path.isfile(path) or is_read_only(path) or _kind_of(path) is not OutputKind.RECORDING:
        return None
    old = json.loads(read_text(path))
    new = json.loads(dumps(recording))
    if all(old.get(key) == new.get(key) for key in ("inputs", "edits")):
        return None
    return back_up(path)


def _kind_of(path: Path) -> OutputKind | None:
    try:
        if path.suffix.lower() == ".json":
            return _kind_of_json(path)
        with path.open("rb") as file:
            opening = file.read(_OPENING_BYTES)
    except (InputError, OSError, ValueError, RecursionError):
        return None
    if _GAME_PATH.match(opening):
        return OutputKind.GAME_PATH
    return next((kind for mark, kind in _MARKS.items() if mark in opening), None)


def _kind_of_json(path: Path) -> OutputKind | None:
    text = read_text(path)
    document = json.loads(text)  # This refuses comments, which only a user writes.
    keys = set(document) if isinstance(document, dict) else set()
    if keys >= {"format", "rule", "edges"}:
        return OutputKind.LEDGES
    if keys >= {"format", "markers", "regions"} or keys == {"format", "levels", "notes"}:
        return OutputKind.REPORT
    if keys >= {"format", "inputs"} and dumps(document) == text:  # A user's is laid out otherwise.
        return OutputKind.RECORDING if keys & {"checksums", "trace"} else OutputKind.SCRIPT
    return None
