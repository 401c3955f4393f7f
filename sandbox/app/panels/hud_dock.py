"""The left dock: the HUD, the edges' counts, and their legend."""

import pygame

from sandbox.app.input.commands import Commands
from sandbox.app.input.shortcuts import Command
from sandbox.app.panels.toolbar import command_button
from sandbox.app.workspace import Workspace
from sandbox.view import edge_lines, hud, theme
from sandbox.view.column import Column
from sandbox.view.edge_lines import EdgeOptions
from sandbox.view.strokes import Pen
from sandbox.view.ui import SMALL, HitArea, Ui

_PENS = EdgeOptions(normals=True).pens()
_KINDS = {
    "grab": "A grab ledge has room for the hands and for the hanging capsule, so the character can hang from it.",
    "drop": "A drop ledge stops a walker, but is too steep or too cramped to hang from.",
    "step": "A step ledge has ground or a wall just beyond it, so a walker is not stopped by it.",
}
_RULES = {
    "solid": "The solid rule keeps an edge wherever a small hook laid over it touches nothing.",
    "classic": "The classic rule removes an edge only where another lies along the same line.",
}
_UNNOTICED = 2  # frames by which the ledges may lag before the HUD says so
_RECENT = 24  # transitions


def swatch(ui: Ui, rect: pygame.Rect, pen: Pen | None) -> None:
    """A sample of a line, at the right end of a row."""
    if pen:
        for left, length in ((0, 6), (9, 6), (18, 6)) if pen.dashed else ((0, 24),):
            ui.screen.fill(
                pen.colour,
                (
                    rect.right - ui.px(24 - left),
                    rect.centery - ui.px(pen.width) // 2,
                    ui.px(length),
                    ui.px(pen.width),
                ),
            )


def command_checkbox(ui: Ui, command: Command, rect: pygame.Rect) -> None:
    ui.checkbox(command.name, rect, command.label, bool(command.on and command.on()), command.run, command.tooltip)


def draw_hud_dock(work: Workspace, commands: Commands, rect: pygame.Rect) -> None:
    ui, sim, log = work.ui, work.sim, work.session.history.log
    ui.panel("hud", rect)
    with Column(ui, rect.inflate(-ui.px(18), -ui.px(10)), "hud") as column:
        hud.draw_character(column, work.watched, sim.tick, work.attempt(work.watched.moves.statuses) or ())
        keys = work.keys.key_names()
        if buttons := [
            name
            for entry, _ in sim.player.moves.enabled
            for name in entry.ability.buttons
            if name in keys and name not in ("jump", "walk")
        ]:
            column.note(".  ".join(f"{name.capitalize()}: {keys[name]}" for name in dict.fromkeys(buttons)))
        _draw_edges(work, commands, column)
        if work.watched is sim.player:
            count = log.transitions_by(sim.tick)
            hud.draw_transitions(column, log.transitions[max(0, count - _RECENT) : count])
        else:
            hud.draw_transitions(column, work.watched.recent)


def _draw_edges(work: Workspace, commands: Commands, column: Column) -> None:
    ui, edges = work.ui, work.sim.edges
    counts = work.scene.counts
    column.heading("edges")
    rule, took = column.cells(1, 1.25, height=20, gap=2)
    command_button(ui, commands["rule"], rule, f"{edges.rule} rule")
    ui.hit_areas[-1].tip = f"{_RULES[edges.rule]} Click to switch rules ({commands['rule'].shortcut})"
    ui.add(HitArea("about the rule", took, _RULES[edges.rule]))
    late = work.reclip.frames_behind > _UNNOTICED
    words = "catching up..." if late else f"re-clip {work.reclip.seconds * 1000:.1f} ms" * bool(work.reclip.seconds)
    ui.text(words, took, theme.AMBER if late else theme.FAINT, "right", SMALL)

    def entry(row: pygame.Rect, pen: int | None, count: str) -> None:
        swatch(ui, row, Pen(theme.YELLOW, 3) if pen is None else _PENS[pen])
        ui.text(count, row.move(-ui.px(30), 0), theme.FAINT, "right", SMALL)

    ledges = sum(counts[kind] for kind in ("grab", "drop", "step"))
    for name, pen, count in (("initial", edge_lines.INITIAL, counts["initial"]), ("clipped", None, ledges)):
        command_checkbox(ui, commands[name], row := column.row())
        entry(row, pen, f"{count:,}")
    if work.shown.edges.kinds:
        for kind, pen in (("grab", edge_lines.GRAB), ("drop", edge_lines.DROP), ("step", edge_lines.STEP)):
            ui.text(kind, (row := column.row(15)).move(ui.px(30), 0), size=SMALL)
            entry(row, pen, f"{counts[kind]:,}")
            ui.add(HitArea(f"about {kind}", row, _KINDS[kind]))
    for name, cell in zip(("normals", "diff"), column.cells(1, 1, height=17, gap=0)):
        command_checkbox(ui, commands[name], cell)
    if work.scene.comparing:
        pens = (("classic only", edge_lines.CLASSIC_ONLY), ("solid only", edge_lines.SOLID_ONLY))
        for (words, pen), metres in zip(pens, work.scene.disagreement()):
            ui.text(words, (row := column.row(15)).move(ui.px(8), 0), size=SMALL)
            entry(row, pen, f"{metres:,.1f} m")
