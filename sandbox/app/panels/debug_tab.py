"""The Debug tab: the state diagram and breakpoints."""

from functools import partial

from sandbox.app.input.commands import Commands
from sandbox.app.panels.hud_dock import command_checkbox, swatch
from sandbox.app.panels.toolbar import command_button
from sandbox.app.workspace import Workspace
from sandbox.view.column import Column
from sandbox.view.diagram import diagram_height, draw_diagram
from sandbox.view.overlays import KCC_LEGEND
from sandbox.view.strokes import Pen
from sandbox.view.ui import SMALL

_CONDITIONS = {
    "leaving_ground": "Leaving the ground",
    "refusal": "A refused state",
    "fault": "A fault of the controller",
    "died": "A death",
    "teleported": "A teleport",
    "launched": "A launch",
    "flag": "A change of a flag",
}


def draw_debugging(work: Workspace, commands: Commands, column: Column) -> None:
    ui, breaks, log = work.ui, work.breakpoints, work.session.history.log

    def toggle(state: str) -> None:
        breaks.states ^= {state}

    count = log.transitions_by(work.sim.tick)
    column.heading("state machine")
    last = log.transitions[count - 1][1] if count else None
    draw_diagram(
        ui,
        column.row(diagram_height([entry for entry, _ in work.sim.player.moves.enabled]), 4),
        work.sim.player,
        last,
        breaks.states,
        toggle,
    )
    column.heading("pause on")
    column.note("Entering a state: click it above.")
    for name, label in _CONDITIONS.items():
        on = getattr(breaks, name)
        ui.checkbox(f"break on {name}", column.row(19), label, on, partial(setattr, breaks, name, not on))
    column.heading("the last move")
    command_checkbox(ui, commands["kcc"], column.row(19))
    for pair in zip(KCC_LEGEND[::2], KCC_LEGEND[1::2]):
        for (words, colour), cell in zip(pair, column.cells(1, 1, height=16, gap=0)):
            ui.text(words, cell, size=SMALL)
            swatch(ui, cell.move(-ui.px(6), 0), Pen(colour, 2))
    column.heading("keep")
    for name, cell in zip(("record", "trace"), column.cells(1, 1)):
        command_button(ui, commands[name], cell)
