"""The Debug tab: the state diagram and breakpoints."""

from functools import partial

from sandbox.app.input.commands import Commands
from sandbox.app.panels.widgets import command_button, command_checkbox, swatch
from sandbox.sim.breakpoints import Breakpoints
from sandbox.sim.history import History
from sandbox.view.column import Column
from sandbox.view.diagram import diagram_height, draw_diagram
from sandbox.view.overlays import KCC_LEGEND
from sandbox.view.strokes import Pen
from sandbox.view.ui import SMALL

# The label of each switch in `Breakpoints`, by the name of its field.
_CONDITIONS = {
    "leaving_ground": "Leaving the ground",
    "refusal": "A refused state",
    "fault": "A fault of the controller",
    "died": "A death",
    "teleported": "A teleport",
    "launched": "A launch",
    "flag": "A change of a flag",
}


def draw_debug_tab(column: Column, commands: Commands, history: History, breakpoints: Breakpoints) -> None:
    """Draw the player's state machine, what to pause on, and the legend of the Kcc overlay."""
    ui = column.ui
    _draw_state_machine(column, history, breakpoints)
    column.heading("pause on")
    column.note("Entering a state: click it above.")
    for field, label in _CONDITIONS.items():
        is_on = getattr(breakpoints, field)
        ui.checkbox(
            f"break on {field}", column.row(19), label, is_on, partial(setattr, breakpoints, field, not is_on)
        )
    column.heading("the last move")
    command_checkbox(ui, commands["kcc"], column.row(19))
    for pair in zip(KCC_LEGEND[::2], KCC_LEGEND[1::2]):
        for (words, colour), cell in zip(pair, column.cells(1, 1, height=16, gap=0)):
            ui.text(words, cell, size=SMALL)
            swatch(ui, cell.move(-ui.px(6), 0), Pen(colour, 2))
    column.heading("keep")
    for name, cell in zip(("record", "trace"), column.cells(1, 1)):
        command_button(ui, commands[name], cell)


def _draw_state_machine(column: Column, history: History, breakpoints: Breakpoints) -> None:
    def toggle_breakpoint(state: str) -> None:
        breakpoints.states ^= {state}

    player = history.sim.player
    count = history.log.transitions_by(history.sim.tick)
    latest = history.log.transitions[count - 1][1] if count else None
    column.heading("state machine")
    rect = column.row(diagram_height([move.entry for move in player.moves.enabled]), 4)
    draw_diagram(column.ui, rect, player, latest, breakpoints.states, toggle_breakpoint)
