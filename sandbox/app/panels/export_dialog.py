"""The choices in the Export dialog."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from sandbox.app.dialog import ExportChoices
from sandbox.edges.filtering import LedgeFilter
from sandbox.edges.index import EdgeIndex
from sandbox.edges.model import KINDS
from sandbox.formats.axes import AXES
from sandbox.formats.export.ledges import chosen
from sandbox.sim.simulation import Simulation
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.ui import Action

_SUBJECT_HEIGHT = 30  # at an interface scale of 1
_LEDGES_HEIGHT = 150
_LABEL = 1.8  # the share of a row that its label takes,
_REST = 5  # and the share that is left
_SHORTEST_CHAINS = (0.0, 0.25, 0.5, 1.0, 2.0)  # metres
_TOLERANCES = (0.0, 0.01, 0.05, 0.1, 0.25)  # metres


def height_of(choices: ExportChoices) -> int:
    """Return the height of the choices, at an interface scale of 1."""
    return _SUBJECT_HEIGHT if choices.whole_level else _SUBJECT_HEIGHT + _LEDGES_HEIGHT


def draw_export_choices(column: Column, choices: ExportChoices, sim: Simulation, reopen: Action) -> None:
    """Draw the choice between the level and its ledges, and then any choices for those."""

    def choose(whole_level: bool) -> None:
        choices.whole_level = whole_level
        column.ui.typing = None  # The name that is offered changes too.
        reopen()

    label, ledges, level = column.cells(_LABEL, _REST / 2, _REST / 2, height=24, gap=6)
    column.ui.text("Export", label, theme.FAINT)
    column.ui.button("export ledges", ledges, "The ledges", partial(choose, False), on=not choices.whole_level)
    column.ui.button("export level", level, "The whole level", partial(choose, True), on=choices.whole_level)
    if not choices.whole_level:
        _draw_ledge_choices(column, choices, sim)


def _draw_ledge_choices(column: Column, choices: ExportChoices, sim: Simulation) -> None:
    """Draw the choices, and a count of the ledges that they would export."""
    ui = column.ui
    options = choices.options
    ledge_filter = options.ledge_filter

    def change_filter(field: str, value: Any) -> None:
        choices.options = replace(choices.options, ledge_filter=replace(ledge_filter, **{field: value}))

    def toggle_polylines() -> None:
        choices.options = replace(options, polylines=not options.polylines)

    def lengths_row(field: str, words: str, lengths: Sequence[float], tip: str) -> None:
        label, *cells = column.cells(_LABEL, *[1] * len(lengths))
        ui.text(words, label, theme.FAINT)
        for length, cell in zip(lengths, cells):
            text = f"{length:g} m" if length else "off"
            is_chosen = getattr(ledge_filter, field) == length
            ui.button(f"{field} {length:g}", cell, text, partial(change_filter, field, length), tip, is_chosen)

    _kinds_row(column, ledge_filter, partial(change_filter, "kinds"))
    lengths_row("min_length", "Shortest chain", _SHORTEST_CHAINS, "Leave out chains that are shorter than this")
    lengths_row("simplify", "Simplify", _TOLERANCES, "Merge ledges that stray no further than this from a line")
    _axes_row(column, choices)
    _, cell = column.cells(_LABEL, _REST)
    words = "One polyline for each chain, in OBJ and glTF"
    ui.checkbox("export chains", cell, words, options.polylines, toggle_polylines)
    _, cell = column.cells(_LABEL, _REST, gap=9)
    ui.text(_tally(sim, sim.built_edges(), sim.edges.revision, ledge_filter), cell, theme.YELLOW)


def _kinds_row(column: Column, ledge_filter: LedgeFilter, choose: Callable[[tuple[str, ...]], object]) -> None:
    label, *cells = column.cells(_LABEL, 1, 1, 1, 2)
    column.ui.text("Kinds", label, theme.FAINT)
    for kind, cell in zip(KINDS, cells):
        toggled = set(ledge_filter.kinds) ^ {kind}
        in_order = tuple(other for other in KINDS if other in toggled)
        column.ui.checkbox(f"export {kind}", cell, kind, kind in ledge_filter.kinds, partial(choose, in_order))


def _axes_row(column: Column, choices: ExportChoices) -> None:
    def choose(axes: str) -> None:
        choices.axes = axes

    label, *cells = column.cells(_LABEL, *[_REST / len(AXES)] * len(AXES))
    column.ui.text("Axes", label, theme.FAINT)
    for axes, cell in zip(AXES, cells):
        column.ui.button(f"axes {axes}", cell, axes, partial(choose, axes), on=choices.axes == axes)


@lru_cache(maxsize=1)
def _tally(sim: Simulation, index: EdgeIndex, revision: int, ledge_filter: LedgeFilter) -> str:
    """Return what a filter lets through, in words. The revision is only part of the cache's key."""
    ledges, chains = chosen(sim.setup.owner_of, index, ledge_filter)
    return f"{len(ledges):,} ledges in {len(chains):,} chains, {sum(ledge.length for ledge in ledges):,.1f} m"
