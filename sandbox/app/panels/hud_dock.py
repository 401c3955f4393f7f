"""The parts of the left dock: the character's keys and transitions, and the edges' counts with their legend."""

from collections.abc import Mapping, Sequence

import pygame

from sandbox.app.input.commands import Commands
from sandbox.app.panels.widgets import command_checkbox, swatch
from sandbox.app.reclip_scheduler import ReclipScheduler
from sandbox.app.sources.source import TickSource
from sandbox.sim.character import Character
from sandbox.view import edge_lines, hud, theme
from sandbox.view.column import Column
from sandbox.view.edge_lines import EdgeOptions
from sandbox.view.scene import Scene
from sandbox.view.strokes import Pen
from sandbox.view.ui import SMALL, HitArea, Ui

_PENS = EdgeOptions(normals=True).pens()
_CLIPPED_PEN = Pen(theme.YELLOW, 3)
_KIND_PENS = {"grab": _PENS[edge_lines.GRAB], "drop": _PENS[edge_lines.DROP], "step": _PENS[edge_lines.STEP]}
_KIND_TIPS = {
    "grab": "A grab ledge has room for the hands and for the hanging capsule, so the character can hang from it.",
    "drop": "A drop ledge stops a walker, but is too steep or too cramped to hang from.",
    "step": "A step ledge has ground or a wall just beyond it, so a walker is not stopped by it.",
}
_RULE_TIPS = {
    "solid": "The solid rule keeps an edge wherever a small hook laid over it touches nothing.",
    "classic": "The classic rule removes an edge only where another lies along the same line.",
}
_DISAGREEMENT_PENS = {"classic only": _PENS[edge_lines.CLASSIC_ONLY], "solid only": _PENS[edge_lines.SOLID_ONLY]}
_KEY_SIGNS = {"Semicolon": ";", "Apostrophe": "'", "Slash": "/", "BackSlash": "\\", "QuoteLeft": "`"}
_UNNOTICED = 2  # frames by which the ledges may lag before the HUD says so
_RECENT = 24  # transitions


def draw_keys(column: Column, source: TickSource, key_names: Mapping[str, str]) -> None:
    """Name the keys of a game's own actions, or of the player's moves beyond jumping and walking."""
    moves = source.character.moves.enabled if source.character else ()
    buttons = dict.fromkeys(button for move in moves for button in move.entry.ability.buttons)
    extras = [button for button in buttons if button in key_names and button not in ("jump", "walk")]
    if extras:
        column.note(".  ".join(f"{button.capitalize()}: {key_names[button]}" for button in extras))
    if source.key_help():
        _draw_game_keys(column, source.key_help())


def _draw_game_keys(column: Column, keys: Sequence[tuple[str, str]]) -> None:
    """List a game's actions two to a row, each after its first key. Its tip has all of them."""
    ui = column.ui
    column.heading("keys")
    for first in range(0, len(keys), 2):
        for (action, names), cell in zip(keys[first : first + 2], column.cells(1, 1, height=15, gap=0)):
            key = _KEY_SIGNS.get(names, names.partition(" or ")[0])
            indent = max(ui.width(key, SMALL) + ui.px(4), ui.px(14))
            ui.text(key, cell, size=SMALL)
            ui.text(
                action,
                pygame.Rect(cell.x + indent, cell.y, cell.width - indent, cell.height),
                theme.FAINT,
                size=SMALL,
            )
            ui.add(HitArea(f"keys of {action}", cell, f"{action}: {names}"))


def draw_transitions(column: Column, npc: Character | None, source: TickSource) -> None:
    """List the latest changes of state of a selected character, or else of the player."""
    if npc:
        hud.draw_transitions(column, npc.recent)
    else:
        count = source.log.transitions_by(source.tick)
        hud.draw_transitions(column, source.log.transitions[max(0, count - _RECENT) : count])


def draw_edges(column: Column, commands: Commands, scene: Scene, reclip: ReclipScheduler) -> None:
    """Draw the rule, and for each kind of line in the view its switch, its count and a sample."""
    ui = column.ui
    counts = scene.counts
    column.heading("edges")
    _draw_rule(column, commands, scene.sim.edges.rule, reclip)
    row = column.row()
    command_checkbox(ui, commands["initial"], row)
    _draw_amount(ui, row, _PENS[edge_lines.INITIAL], f"{counts['initial']:,}")
    row = column.row()
    command_checkbox(ui, commands["clipped"], row)
    _draw_amount(ui, row, _CLIPPED_PEN, f"{sum(counts[kind] for kind in _KIND_PENS):,}")
    if scene.options.kinds:
        for kind, pen in _KIND_PENS.items():
            row = column.row(15)
            ui.text(kind, row.move(ui.px(30), 0), size=SMALL)
            _draw_amount(ui, row, pen, f"{counts[kind]:,}")
            ui.add(HitArea(f"about {kind}", row, _KIND_TIPS[kind]))
    for name, cell in zip(("normals", "diff"), column.cells(1, 1, height=17, gap=0)):
        command_checkbox(ui, commands[name], cell)
    if scene.comparing:
        for (words, pen), metres in zip(_DISAGREEMENT_PENS.items(), scene.disagreement()):
            row = column.row(15)
            ui.text(words, row.move(ui.px(8), 0), size=SMALL)
            _draw_amount(ui, row, pen, f"{metres:,.1f} m")


def _draw_rule(column: Column, commands: Commands, rule: str, reclip: ReclipScheduler) -> None:
    """Draw the button that switches the rule, and beside it how long the latest re-clip took."""
    ui = column.ui
    button, timing = column.cells(1, 1.25, height=20, gap=2)
    switch = commands["rule"]
    tip = f"{_RULE_TIPS[rule]} Click to switch rules ({switch.shortcut})"
    ui.button(switch.name, button, f"{rule} rule", switch.run, tip)
    ui.add(HitArea("about the rule", timing, _RULE_TIPS[rule]))
    if reclip.frames_behind > _UNNOTICED:
        ui.text("catching up...", timing, theme.AMBER, "right", SMALL)
    elif reclip.seconds:
        ui.text(f"re-clip {reclip.seconds * 1000:.1f} ms", timing, theme.FAINT, "right", SMALL)


def _draw_amount(ui: Ui, row: pygame.Rect, pen: Pen | None, amount: str) -> None:
    swatch(ui, row, pen)
    ui.text(amount, row.move(-ui.px(30), 0), theme.FAINT, "right", SMALL)
