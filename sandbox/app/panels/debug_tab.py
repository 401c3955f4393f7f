"""The Debug tab: the state diagram and breakpoints."""

from collections.abc import Callable
from functools import partial

from sandbox.app.input.commands import Commands
from sandbox.app.panels.widgets import command_button, command_checkbox, swatch
from sandbox.app.sources.source import TickSource
from sandbox.sim.breakpoints import Breakpoints
from sandbox.sim.character import Character
from sandbox.view.column import Column
from sandbox.view.diagram import diagram_height, draw_diagram
from sandbox.view.overlays import KCC_LEGEND
from sandbox.view.strokes import Pen
from sandbox.view.ui import SMALL

# The label of each switch in `Breakpoints`, by the name of its field.
_CONDITIONS = {
    "ignored_press": "A press that does nothing",
    "leaving_ground": "Leaving the ground",
    "refusal": "A refused state",
    "fault": "A fault of the controller",
    "died": "A death",
    "teleported": "A teleport",
    "launched": "A launch",
    "collected": "A pickup",
    "finished": "A finish",
    "flag": "A change of a flag",
}


def draw_debug_tab(column: Column, commands: Commands, source: TickSource, breakpoints: Breakpoints) -> None:
    """Draw the player's states, what to pause on, and what can be looked into."""
    ui = column.ui

    def toggle_breakpoint(state: str) -> None:
        breakpoints.states ^= {state}

    if source.character:
        _draw_state_machine(column, source, source.character, breakpoints, toggle_breakpoint)
    column.heading("pause on")
    if source.character:
        column.note("Entering a state: click it above.")
    else:
        for state in source.log.states:
            is_on = state in breakpoints.states
            ui.checkbox(
                f"break on {state}", column.row(19), f"Entering {state}", is_on, partial(toggle_breakpoint, state)
            )
    for field in source.conditions:
        is_on = getattr(breakpoints, field)
        flip = partial(setattr, breakpoints, field, not is_on)
        ui.checkbox(f"break on {field}", column.row(19), _CONDITIONS[field], is_on, flip)
    if source.character:
        _draw_kcc_legend(column, commands)
    if commands["compare"].enabled():
        column.heading("Ledgelab's character")
        command_checkbox(ui, commands["compare"], column.row(19))
    _draw_watches(column, source)
    column.heading("keep")
    for name, cell in zip(("record", "trace"), column.cells(1, 1)):
        command_button(ui, commands[name], cell)


def _draw_state_machine(
    column: Column, source: TickSource, player: Character, breakpoints: Breakpoints, toggle: Callable[[str], None]
) -> None:
    count = source.log.transitions_by(source.tick)
    latest = source.log.transitions[count - 1][1] if count else None
    column.heading("state machine")
    rect = column.row(diagram_height([move.entry for move in player.moves.enabled]), 4)
    draw_diagram(column.ui, rect, player, latest, breakpoints.states, toggle)


def _draw_kcc_legend(column: Column, commands: Commands) -> None:
    ui = column.ui
    column.heading("the last move")
    command_checkbox(ui, commands["kcc"], column.row(19))
    for pair in zip(KCC_LEGEND[::2], KCC_LEGEND[1::2]):
        for (words, colour), cell in zip(pair, column.cells(1, 1, height=16, gap=0)):
            ui.text(words, cell, size=SMALL)
            swatch(ui, cell.move(-ui.px(6), 0), Pen(colour, 2))


def _draw_watches(column: Column, source: TickSource) -> None:
    """List the player's variables, each with a box that puts it on the HUD."""
    watches = list(source.watches().items())
    if watches:
        column.heading("watch on the HUD")
    for index, row in column.rows(len(watches), 19):
        name, is_watched = watches[index]
        column.ui.checkbox(f"watch {name}", row, name, is_watched, partial(source.toggle_watch, name))
