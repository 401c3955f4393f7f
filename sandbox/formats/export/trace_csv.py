"""Writes the trace of a run as CSV."""

from collections.abc import Iterable
from pathlib import Path

from sandbox.formats.export.tables import csv_text
from sandbox.formats.files import write_file
from sandbox.sim.character import TraceLine

_HEADER = ("tick", "state", "x", "y", "z", "facing", "hv_x", "hv_z", "vv", "ts", "grounded")


def save_trace(lines: Iterable[TraceLine], path: Path) -> None:
    """Write a trace as CSV, with a row for each tick."""
    write_file(path, csv_text(_HEADER, map(_row, lines)))


def _row(line: TraceLine) -> tuple[object, ...]:
    hv_x, _, hv_z = line.hv
    return (line.tick, line.state, *line.position, line.facing, hv_x, hv_z, line.vv, line.ts, int(line.grounded))
