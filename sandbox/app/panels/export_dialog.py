"""The choices in the dialog that exports ledges."""

from dataclasses import replace
from functools import lru_cache, partial

from sandbox.app.workspace import Workspace
from sandbox.edges.filtering import LedgeFilter
from sandbox.edges.index import EdgeIndex
from sandbox.edges.model import KINDS
from sandbox.formats.axes import AXES
from sandbox.formats.export.ledges import chosen
from sandbox.view import theme
from sandbox.view.column import Column

HEIGHT = 150  # at an interface scale of 1
_LENGTHS = {
    "min_length": ("Shortest chain", (0.0, 0.25, 0.5, 1.0, 2.0), "Leave out chains that are shorter than this"),
    "simplify": (
        "Simplify",
        (0.0, 0.01, 0.05, 0.1, 0.25),
        "Merge ledges that stray no further than this from a line",
    ),
}


@lru_cache(maxsize=1)
def _tally(work: Workspace, index: EdgeIndex, revision: int, ledge_filter: LedgeFilter) -> str:
    ledges, chains = chosen(work.sim.setup, index, ledge_filter)
    return f"{len(ledges):,} ledges in {len(chains):,} chains, {sum(each.length for each in ledges):,.1f} m"


def draw_export_choices(work: Workspace, column: Column) -> None:
    ui = work.ui
    ledge_filter = work.export.ledge_filter
    polylines = work.export.polylines

    def choose(**values: object) -> None:
        work.export = replace(work.export, ledge_filter=replace(ledge_filter, **values))  # type: ignore[arg-type]

    label, *cells = column.cells(1.8, 1, 1, 1, 2)
    ui.text("Kinds", label, theme.FAINT)
    for kind, cell in zip(KINDS, cells):
        kinds = tuple(each for each in KINDS if (each in ledge_filter.kinds) != (each == kind))
        ui.checkbox(f"export {kind}", cell, kind, kind in ledge_filter.kinds, partial(choose, kinds=kinds))
    for name, (words, values, tip) in _LENGTHS.items():
        label, *cells = column.cells(1.8, *[1] * len(values))
        ui.text(words, label, theme.FAINT)
        for value, cell in zip(values, cells):
            text, on = f"{value:g} m" if value else "off", getattr(ledge_filter, name) == value
            ui.button(f"{name} {value:g}", cell, text, partial(choose, **{name: value}), tip, on)
    label, *cells = column.cells(1.8, *[5 / len(AXES)] * len(AXES))
    ui.text("Axes", label, theme.FAINT)
    for name, cell in zip(AXES, cells):
        ui.button(f"axes {name}", cell, name, partial(setattr, work, "axes", name), on=work.axes == name)
    flip = partial(setattr, work, "export", replace(work.export, polylines=not polylines))
    ui.checkbox(
        "export chains", column.cells(1.8, 5)[1], "One polyline for each chain, in OBJ and glTF", polylines, flip
    )
    ui.text(
        _tally(work, work.sim.built_edges(), work.sim.edges.revision, ledge_filter),
        column.cells(1.8, 5, gap=9)[1],
        theme.YELLOW,
    )
