"""The cards that float in the corners of the view: the HUD, and the key to the edges."""

import pygame

from sandbox.app.input.commands import Commands
from sandbox.app.panels.widgets import command_checkbox, swatch
from sandbox.app.reclip_scheduler import ReclipScheduler
from sandbox.app.sources.source import TickSource
from sandbox.view import edge_lines, theme
from sandbox.view.column import Column
from sandbox.view.edge_lines import EdgeOptions
from sandbox.view.hud import Readout, draw_readout, height_of_readout
from sandbox.view.retained import Retained
from sandbox.view.scene import Scene
from sandbox.view.strokes import Pen
from sandbox.view.text import wrapped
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
_LAG_WARNING_FRAMES = 2  # frames by which the ledges may lag before the HUD says so
_WARNING_FOR = 2.5  # seconds for which the HUD explains a press that did nothing
# These are in pixels, at an interface scale of 1.
_WIDTH = 196
_MARGIN = 8  # between a card and the side of the view
_PADDING = 8
_RULE_ROW_HEIGHT = 20
_RULE_ROW_GAP = 2
_SWITCH_ROW_HEIGHT = 17
_SMALL_ROW_HEIGHT = 15


def _card(ui: Ui, name: str, rect: pygame.Rect) -> Column:
    """Draw a card's background, and return the column for its rows."""
    ui.card(name, rect)
    return Column(ui, _inside(ui, rect))


def _inside(ui: Ui, card: pygame.Rect) -> pygame.Rect:
    return card.inflate(-2 * ui.px(_PADDING), -ui.px(_PADDING))


def draw_hud(ui: Ui, viewport: pygame.Rect, readout: Readout, source: TickSource | None) -> None:
    """Draw the state and the velocities in the top left corner. With a source, explain its latest ignored press."""
    warning = readout.warning
    if source:
        presses = source.ignored_presses(source.tick - round(_WARNING_FOR * source.tick_rate), source.tick)
        if presses:
            warning = presses[-1].words
    height = height_of_readout(ui, readout) + ui.px(_PADDING + 3)
    if warning:
        height += ui.px(SMALL - 2) * len(wrapped(warning, ui.px(SMALL), ui.px(_WIDTH) - 2 * ui.px(_PADDING)))
    rect = pygame.Rect(viewport.x + ui.px(_MARGIN), viewport.y + ui.px(_MARGIN), ui.px(_WIDTH), height)
    column = _card(ui, "hud", rect)
    draw_readout(column, readout)
    if warning:
        column.note(warning, theme.RED)


class EdgesCard:
    """The card in the top right corner: the rule, and for each kind of line its switch, its count and a sample."""

    def __init__(self, ui: Ui, commands: Commands) -> None:
        self._ui = ui
        self._commands = commands
        self._retained = Retained(ui)

    def draw(self, viewport: pygame.Rect, scene: Scene, reclip: ReclipScheduler) -> pygame.Rect:
        """Draw the card, and return what it covers."""
        ui = self._ui
        small_row_count = len(_KIND_PENS) if scene.options.kinds else 0
        disagreement = scene.disagreement() if scene.comparing else ()
        height = ui.px(_RULE_ROW_HEIGHT + _RULE_ROW_GAP) + 2 * ui.px(_SWITCH_ROW_HEIGHT) + ui.px(_PADDING + 2)
        height += ui.px(_SMALL_ROW_HEIGHT) * (small_row_count + len(disagreement))
        rect = pygame.Rect(0, 0, ui.px(_WIDTH), height)
        rect.topright = viewport.right - ui.px(_MARGIN), viewport.y + ui.px(_MARGIN)
        keys = [self._commands[name] for name in ("rule", "initial", "clipped")]
        shows = (scene.options.pens(), dict(scene.counts), disagreement, scene.sim.edges.rule, keys)
        self._retained.draw(rect, shows, lambda: self._draw_rows(_card(ui, "edges", rect), scene))
        _draw_timing(ui, _inside(ui, rect), reclip)
        return rect

    def _draw_rows(self, column: Column, scene: Scene) -> None:
        ui = self._ui
        commands = self._commands
        counts = scene.counts
        _draw_rule(column, commands, scene.sim.edges.rule)
        row = column.row(_SWITCH_ROW_HEIGHT)
        command_checkbox(ui, commands["initial"], row)
        _draw_amount(ui, row, _PENS[edge_lines.INITIAL], f"{counts['initial']:,}")
        row = column.row(_SWITCH_ROW_HEIGHT)
        command_checkbox(ui, commands["clipped"], row)
        _draw_amount(ui, row, _CLIPPED_PEN, f"{sum(counts[kind] for kind in _KIND_PENS):,}")
        if scene.options.kinds:
            for kind, pen in _KIND_PENS.items():
                row = column.row(_SMALL_ROW_HEIGHT)
                ui.text(kind, row.move(ui.px(30), 0), size=SMALL)
                _draw_amount(ui, row, pen, f"{counts[kind]:,}")
                ui.add(HitArea(f"about {kind}", row, _KIND_TIPS[kind]))
        if scene.comparing:
            for (words, pen), metres in zip(_DISAGREEMENT_PENS.items(), scene.disagreement()):
                row = column.row(_SMALL_ROW_HEIGHT)
                ui.text(words, row.move(ui.px(8), 0), size=SMALL)
                _draw_amount(ui, row, pen, f"{metres:,.1f} m")


def _draw_rule(column: Column, commands: Commands, rule: str) -> None:
    """Draw the button that switches the rule."""
    ui = column.ui
    button, timing = column.cells(1, 1.4, height=_RULE_ROW_HEIGHT, gap=_RULE_ROW_GAP)
    switch = commands["rule"]
    tip = f"{_RULE_TIPS[rule]} Click to switch rules ({switch.shortcut})"
    ui.button(switch.name, button, f"{rule} rule", switch.run, tip)
    ui.add(HitArea("about the rule", timing, _RULE_TIPS[rule]))


def _draw_timing(ui: Ui, inside_card: pygame.Rect, reclip: ReclipScheduler) -> None:
    """Say beside the rule how long the latest re-clip took. That changes in every frame of a drag."""
    timing = pygame.Rect(inside_card.topleft, (inside_card.width, ui.px(_RULE_ROW_HEIGHT)))
    if reclip.frames_behind > _LAG_WARNING_FRAMES:
        ui.text("catching up...", timing, theme.AMBER, "right", SMALL)
    elif reclip.seconds:
        ui.text(f"re-clip {reclip.seconds * 1000:.1f} ms", timing, theme.FAINT, "right", SMALL)


def _draw_amount(ui: Ui, row: pygame.Rect, pen: Pen | None, amount: str) -> None:
    swatch(ui, row, pen)
    ui.text(amount, row.move(-ui.px(30), 0), theme.FAINT, "right", SMALL)
