"""Reads the positions that a user's own engine logged, as CSV or as JSON lines."""

import csv
import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sandbox.errors import InputError, excerpt
from sandbox.formats import limits
from sandbox.formats.axes import Axes
from sandbox.formats.files import read_text
from sandbox.formats.json_document import parse_json
from sandbox.geometry.arrays import Floats

_PLACE = r"(?:global|world|player)?(?:position|pos|location|origin|p)?"
_UNIT = re.compile(r"\(.*?\)|\[.*?\]|[^a-z0-9]")
_COMMENT = re.compile(r"^(?://|#(?![A-Z/0]+[!?,;\t])).*", re.MULTILINE)  # but not a spreadsheet's #DIV/0!
_SECONDS = ("time", "t", "seconds", "times")
_TICKS = ("tick", "frame", "step")
_PREAMBLE = 20  # lines that may come before a CSV's header


@dataclass(frozen=True, slots=True)
class _Row:
    """One record of a log."""

    line: int
    values: Mapping[str, object]  # by plain name


@dataclass(frozen=True, slots=True)
class EngineTrace:
    """The positions that an engine logged, with their times."""

    times: Floats  # (N,) seconds, from the first tick of the sandbox
    positions: Floats  # (N, 3) of the foot, in Ledgelab's axes


def load_engine_trace(path: Path, axes: Axes, dt: float) -> EngineTrace:
    """Read a log of positions. Rows without a time or a tick are taken to be `dt` apart."""
    text = _COMMENT.sub("", read_text(path))
    rows = _json_rows(text, str(path)) if text.lstrip().startswith(("{", "[")) else _csv_rows(text, str(path))
    times: list[float] = []
    positions = []
    for row in rows:
        try:
            positions.append(_position(row.values))
            times.append(_time(row.values, times, dt))
        except InputError as error:
            raise InputError(f"{path}: line {row.line}: {error}") from None
    if not times:
        raise InputError(f"{path}: line 1: the file holds no positions")
    # A log that starts at tick 1 lines up with the sandbox's own. Any other starts where the sandbox does.
    start = 0.0 if 0 <= times[0] <= 1.5 * dt else times[0]
    world = np.array(positions) @ np.array(axes.inverse().matrix).T
    if np.abs(world).max() > limits.COORDINATE:
        raise InputError(f"{path}: a position lies beyond the limit of {limits.COORDINATE:,.0f} m; check --axes")
    return EngineTrace(np.array(times) - start, world)


def _time(values: Mapping[str, object], earlier_times: list[float], dt: float) -> float:
    """Return the time of a row in seconds, from its time, its tick or its place in the file."""
    clock = next((name for name in (*_SECONDS, *_TICKS) if name in values), None)
    if clock is None:
        time = len(earlier_times) * dt
    elif clock in _TICKS:
        time = _number(values[clock]) * dt
    else:
        time = _number(values[clock])
    if earlier_times and time < earlier_times[-1]:
        raise InputError(f"{clock} goes backward")
    return time


def _plain_name(name: str) -> str:
    """Return a column's name without its case, unit and prefix, so that `Position.X (m)` becomes `x`."""
    return re.sub(rf"^{_PLACE}(?=[xyz]$)", "", _UNIT.sub("", name.lower()))


def _number(value: object) -> float:
    """Read a finite number, which may have a decimal comma or a typographic minus."""
    text = str(value).strip().replace("\u2212", "-")
    try:
        number = float(text if "." in text else text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"expected a finite number, not {excerpt(value)}")
    return number


def _position(row: Mapping[str, object]) -> list[float]:
    """Read a position from one column that holds all of it, or else from the columns x, y and z."""
    position = next((value for name, value in row.items() if _names_a_position(name)), row)
    if isinstance(position, str):  # as Godot and Unity print a vector
        position = position.strip("()[] ").split(",")
    if isinstance(position, Mapping):
        position = [position[axis] for axis in "xyz" if axis in position]
    if not isinstance(position, list) or len(position) != 3:
        raise InputError("expected x, y and z, or a position with three numbers")
    return [_number(value) for value in position]


def _json_rows(text: str, file: str) -> Iterator[_Row]:
    """Yield the objects of one JSON list, or of a file that has an object on each line."""
    if text.lstrip().startswith("["):
        nodes = list(enumerate(parse_json(text, file).items(limits.SCRIPT_TICKS), 1))
    else:
        lines = enumerate(text.split("\n"), 1)
        nodes = [(number, parse_json(line.rstrip(", "), file, number)) for number, line in lines if line.strip()]
    for number, node in nodes:
        if not isinstance(node.value, dict):
            raise InputError(f"{file}: line {number}: expected an object, not {excerpt(json.dumps(node.value))}")
        yield _Row(number, {_plain_name(name): value for name, value in node.value.items()})


def _names_a_position(name: str) -> bool:
    return bool(name and re.fullmatch(_PLACE, name))


def _csv_rows(text: str, file: str) -> Iterator[_Row]:
    """Find the header among the first lines, and yield the rows under it."""
    lines = text.split("\n")
    try:
        for line_number, line in enumerate(lines[:_PREAMBLE], 1):
            delimiter = max(",;\t|", key=line.count)
            cells = next(csv.reader([line], delimiter=delimiter), [])
            header = [_plain_name(cell) for cell in cells]
            if {"x", "y", "z"} <= set(header) or any(map(_names_a_position, header)):
                yield from _rows_under(header, line_number, lines, delimiter, file)
                return
    except csv.Error as error:
        raise InputError(f"{file}: not valid CSV: {error}") from None
    raise InputError(f"{file}: line 1: expected a header with columns x, y and z, and optionally time or tick")


def _rows_under(header: list[str], header_line: int, lines: list[str], delimiter: str, file: str) -> Iterator[_Row]:
    """Yield the rows that follow a header, without blank ones and repeats of the header."""
    reader = csv.reader(lines[header_line:], delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        line = header_line + reader.line_num
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(f"{file}: line {line}: there are more values than columns")
        repeats_header = [_plain_name(cell) for cell in cells] == header
        if any(cell.strip() for cell in cells) and not repeats_header:
            yield _Row(line, dict(zip(header, cells)))
