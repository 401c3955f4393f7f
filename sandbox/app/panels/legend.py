"""The legend in the corner of the view. It lists only what the view may show now."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import lru_cache

import pygame

from sandbox.analysis.reach.result import ReachMap
from sandbox.app.panels.symbols import CATCH, COIN, FINISH, GROUP_SYMBOLS, KEY, MARKER, Symbol, symbol_of
from sandbox.level.marker import Marker
from sandbox.view import theme
from sandbox.view.arcs import DASHES
from sandbox.view.edge_lines import ARCS, EdgeOptions
from sandbox.view.icons import icon
from sandbox.view.surfaces import opaque_surface
from sandbox.view.text import rendered
from sandbox.view.theme import Colour
from sandbox.view.ui import SMALL, Ui

_MARKERS = {MARKER: "marker", COIN: "coin", KEY: "key or trigger", FINISH: "finish"}
_GROUND = {"reachable": "reachable ground", "trap": "trap", "unreachable": "no route found"}
_VERDICTS = {"verified": "verified in the game", "unverified": "not verified", "sought": "still searched for"}
_GAME_GROUND = {"reachable": "ground covered", "unreachable": "not covered"}
_ROW = 15  # pixels, at an interface scale of 1
_SAMPLE_WIDTH = 30
_LINE_STEPS = 10  # in a sample of a line, each of which is drawn or left out
_TALLEST = 0.75  # of the height that is left for it. A taller legend is not drawn.


@dataclass(frozen=True, slots=True)
class _Line:
    colour: Colour
    grade: str | None = None  # It has the width and the dashes of an arc of this grade.


@dataclass(frozen=True, slots=True)
class _Ground:
    colour: Colour


@dataclass(frozen=True, slots=True)
class _Row:
    words: str
    sample: Symbol | _Line | _Ground


def draw_legend(
    ui: Ui,
    viewport: pygame.Rect,
    markers: Sequence[Marker],
    reach: ReachMap | None,
    finding_groups: Container[str],
    shows_bots: bool,
) -> None:
    """Draw the legend of what the view shows."""
    symbols = set(map(symbol_of, markers))
    if reach and reach.game:
        symbols.update(symbol_of(result.marker) for result in reach.markers)
    rows = [_Row(words, symbol) for symbol, words in _MARKERS.items() if symbol in symbols]
    if reach and reach.game:
        rows += [_Row(words, GROUP_SYMBOLS[group]) for group, words in _VERDICTS.items() if group in finding_groups]
        rows += [_Row(words, _Ground(theme.REACH[status])) for status, words in _GAME_GROUND.items()]
    elif reach:
        rows += [_Row(f"{grade} jump", _Line(colour, grade)) for grade, colour in theme.GRADES.items()]
        rows.append(_Row("drop or ride", _Line(theme.TEXT)))
        rows.append(_Row("only by a catch", CATCH))
        rows += [_Row(words, _Ground(theme.REACH[status])) for status, words in _GROUND.items()]
    rows += [_Row(group, GROUP_SYMBOLS[group]) for group in ("fault", "remark") if group in finding_groups]
    if shows_bots:
        rows.append(_Row("where bots walked", _Line(theme.BOT)))
    if not rows:
        return
    card = _card(tuple(rows), ui.scale)
    if card.get_height() < viewport.height * _TALLEST:
        ui.screen.blit(card, card.get_rect(topright=(viewport.right - ui.px(8), viewport.y + ui.px(6))))


@lru_cache(maxsize=4)
def _card(rows: tuple[_Row, ...], scale: float) -> pygame.Surface:
    margin = round(5 * scale)
    first_cell = pygame.Rect(margin, margin, round(_SAMPLE_WIDTH * scale), round(_ROW * scale))
    labels = [rendered(row.words, round((SMALL - 1) * scale), theme.TEXT) for row in rows]
    width = first_cell.width + max(label.get_width() for label in labels) + 3 * margin
    card = opaque_surface((width, first_cell.height * len(rows) + 2 * margin))
    card.fill(theme.PANEL)
    pygame.draw.rect(card, theme.BUTTON, card.get_rect(), 1)
    for index, (row, label) in enumerate(zip(rows, labels)):
        cell = first_cell.move(0, index * first_cell.height)
        card.blit(label, label.get_rect(midleft=(cell.right + margin, cell.centery)))
        _draw_sample(card, cell, row.sample, scale)
    return card


def _draw_sample(card: pygame.Surface, cell: pygame.Rect, sample: Symbol | _Line | _Ground, scale: float) -> None:
    if isinstance(sample, Symbol):
        picture = icon(sample.icon, sample.colour, cell.height)
        card.blit(picture, picture.get_rect(center=cell.center))
    elif isinstance(sample, _Ground):
        square = cell.inflate(-cell.width // 2, -cell.height // 4)
        card.fill(theme.DISABLED, square)
        card.fill(sample.colour, square.inflate(-2, -2))
    else:
        _draw_line(card, cell, sample, scale)


def _draw_line(card: pygame.Surface, cell: pygame.Rect, line: _Line, scale: float) -> None:
    pen = EdgeOptions().pens()[ARCS[line.grade]] if line.grade else None
    drawn, gap = DASHES[line.grade] if line.grade else (1, 0)
    thickness = round((pen.width if pen else 1) * scale)
    step = cell.width // _LINE_STEPS
    for index in range(_LINE_STEPS):
        if index % (drawn + gap) < drawn:
            card.fill(line.colour, (cell.x + index * step, cell.centery - thickness // 2, step, thickness))
