"""Traces as CSV."""

from collections.abc import Iterable
from pathlib import Path

from sandbox.formats.export.tables import csv_text
from sandbox.formats.files import write_file
from sandbox.sim.character import TraceLine

_HEADER = ("tick", "state", "x", "y", "z", "facing", "hv_x", "hv_z", "vv", "ts", "grounded")


def save_trace(lines: Iterable[TraceLine], path: Path) -> None:
    rows = (
        (
            each.tick,
            each.state,
            *each.position,
            each.facing,
            each.hv[0],
            each.hv[2],
            each.vv,
            each.ts,
            int(each.grounded),
        )
        for each in lines
    )
    write_file(path, csv_text(_HEADER, rows))
