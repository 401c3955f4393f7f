"""Positions that a user's own engine logged, as CSV or as JSON lines."""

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
_SECONDS, _TICKS = ("time", "t", "seconds", "times"), ("tick", "frame", "step")
_PREAMBLE = 20  # lines that may come before a CSV's header

_Row = tuple[int, Mapping[str, object]]  # its line, and its values by plain name


@dataclass(frozen=True, slots=True)
class EngineTrace:
    times: Floats  # (N,) seconds, from the first tick of the sandbox
    positions: Floats  # (N, 3) of the foot, in Ledgelab's axes


def load_engine_trace(path: Path, axes: Axes, dt: float) -> EngineTrace:
    """Rows without a time or a tick are taken to be `dt` apart."""
    text = _COMMENT.sub("", read_text(path))
    rows = _json_rows(text, str(path)) if text.lstrip().startswith(("{", "[")) else _csv_rows(text, str(path))
    times: list[float] = []
    positions = []
    for line, row in rows:
        try:
            positions.append(_position(row))
            clock = next((name for name in (*_SECONDS, *_TICKS) if name in row), None)
            time = len(times) * dt if clock is None else _number(row[clock]) * (dt if clock in _TICKS else 1.0)
            if times and time < times[-1]:
                raise InputError(f"{clock} goes backward")
            times.append(time)
        except InputError as error:
            raise InputError(f"{path}: line {line}: {error}") from None
    if not times:
        raise InputError(f"{path}: line 1: the file holds no positions")
    # A log that starts at tick 1 lines up with the sandbox's own. Any other starts where the sandbox does.
    start = 0.0 if 0 <= times[0] <= 1.5 * dt else times[0]
    world = np.array(positions) @ np.array(axes.inverse().matrix).T
    if np.abs(world).max() > limits.COORDINATE:
        raise InputError(f"{path}: a position lies beyond the limit of {limits.COORDINATE:,.0f} m; check --axes")
    return EngineTrace(np.array(times) - start, world)


def _plain(name: str) -> str:
    return re.sub(rf"^{_PLACE}(?=[xyz]$)", "", _UNIT.sub("", name.lower()))


def _number(value: object) -> float:
    text = str(value).strip().replace("\u2212", "-")
    try:
        number = float(text if "." in text else text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"expected a finite number, not {excerpt(value)}")
    return number


def _position(row: Mapping[str, object]) -> list[float]:
    whole = next((value for name, value in row.items() if name and re.fullmatch(_PLACE, name)), row)
    if isinstance(whole, str):  # as Godot and Unity print a vector
        whole = whole.strip("()[] ").split(",")
    if isinstance(whole, Mapping):
        whole = [whole[axis] for axis in "xyz" if axis in whole]
    if not isinstance(whole, list) or len(whole) != 3:
        raise InputError("expected x, y and z, or a position with three numbers")
    return [_number(value) for value in whole]


def _json_rows(text: str, file: str) -> Iterator[_Row]:
    if text.lstrip().startswith("["):
        nodes = list(enumerate(parse_json(text, file).items(limits.SCRIPT_TICKS), 1))
    else:
        lines = enumerate(text.split("\n"), 1)
        nodes = [(number, parse_json(line.rstrip(", "), file, number)) for number, line in lines if line.strip()]
    for number, node in nodes:
        if not isinstance(node.value, dict):
            raise InputError(f"{file}: line {number}: expected an object, not {excerpt(json.dumps(node.value))}")
        yield number, {_plain(name): value for name, value in node.value.items()}


def _csv_rows(text: str, file: str) -> Iterator[_Row]:
    lines = text.split("\n")
    try:
        for at, line in enumerate(lines[:_PREAMBLE]):
            delimiter = max(",;\t|", key=line.count)
            header = [_plain(name) for name in next(csv.reader([line], delimiter=delimiter), [])]
            if {"x", "y", "z"} <= set(header) or any(name and re.fullmatch(_PLACE, name) for name in header):
                reader = csv.reader(lines[at + 1 :], delimiter=delimiter, skipinitialspace=True)
                for cells in reader:
                    if any(map(str.strip, cells[len(header) :])):
                        raise InputError(
                            f"{file}: line {at + 1 + reader.line_num}: there are more values than columns"
                        )
                    repeated = [_plain(cell) for cell in cells] == header
                    if any(map(str.strip, cells)) and not repeated:
                        yield at + 1 + reader.line_num, dict(zip(header, cells))
                return
    except csv.Error as error:
        raise InputError(f"{file}: not valid CSV: {error}") from None
    raise InputError(f"{file}: line 1: expected a header with columns x, y and z, and optionally time or tick")
