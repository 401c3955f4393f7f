"""The legend in the corner of the view. It lists only what the view may show now."""

from functools import lru_cache

import pygame

from sandbox.app.panels.finding_gizmos import SYMBOLS, symbol_of
from sandbox.app.panels.findings_tab import LOOKS
from sandbox.app.workspace import Workspace
from sandbox.view import theme
from sandbox.view.arcs import DASHES
from sandbox.view.edge_lines import ARCS, EdgeOptions
from sandbox.view.icons import icon
from sandbox.view.surfaces import opaque_surface
from sandbox.view.text import rendered
from sandbox.view.theme import Colour
from sandbox.view.ui import SMALL

_Row = tuple[str, str, Colour]  # its words, and the name and the colour of its sample
_WORDS = {"marker": "marker", "key": "key or trigger", "finish": "finish"}
_GROUND = {"reachable": "reachable ground", "trap": "trap", "unreachable": "no route found"}
_ROW, _SAMPLE = 15, 30


def draw_legend(work: Workspace, viewport: pygame.Rect) -> None:
    analysis, markers, groups = work.analysis, work.sim.setup.markers, work.findings.groups()
    symbols = set(map(symbol_of, markers))
    rows: list[_Row] = [(_WORDS[name], name, colour) for name, colour in SYMBOLS.items() if name in symbols]
    if found := analysis.showing_reach and analysis.reach:
        rows += [("verified in the game", "tick", theme.WHITE)] * bool(found.markers and found.markers[0].verdict)
        rows += [(f"{grade} jump", grade, colour) for grade, colour in theme.GRADES.items()]
        rows += [("drop or ride", "line", theme.TEXT)]
        rows += [(words, "ground", theme.REACH[status]) for status, words in _GROUND.items()]
    rows += [(name, *LOOKS[name]) for name in ("fault", "remark") if name in groups]
    rows += [("where bots walked", "line", theme.BOT)] * bool(analysis.report and work.shown.bots)
    if rows and (card := _card(tuple(rows), work.ui.scale)).get_height() < viewport.height * 0.6:
        work.ui.screen.blit(
            card, card.get_rect(topright=(viewport.right - work.ui.px(6), viewport.y + work.ui.px(6)))
        )


@lru_cache(maxsize=4)
def _card(rows: tuple[_Row, ...], scale: float) -> pygame.Surface:
    tall, wide, margin = round(_ROW * scale), round(_SAMPLE * scale), round(5 * scale)
    labels = [rendered(words, round((SMALL - 1) * scale), theme.TEXT) for words, _, _ in rows]
    card = opaque_surface(
        (wide + max(each.get_width() for each in labels) + 3 * margin, tall * len(rows) + 2 * margin)
    )
    card.fill(theme.WELL)
    pygame.draw.rect(card, theme.BUTTON, card.get_rect(), 1)
    for n, ((_, sample, colour), label) in enumerate(zip(rows, labels)):
        cell = pygame.Rect(margin, margin + n * tall, wide, tall)
        card.blit(label, label.get_rect(midleft=(cell.right + margin, cell.centery)))
        if sample == "ground":
            card.fill(theme.DISABLED, square := cell.inflate(-wide // 2, -tall // 4))
            card.fill(colour, square.inflate(-2, -2))
        elif sample == "line" or sample in DASHES:
            pen, (drawn, gap) = (
                EdgeOptions().pens()[ARCS[sample]] if sample in ARCS else None,
                DASHES.get(sample, (1, 0)),
            )
            thick, step = round((pen.width if pen else 1) * scale), wide // 10
            for k in (k for k in range(10) if k % (drawn + gap) < drawn):
                card.fill(colour, (cell.x + k * step, cell.centery - thick // 2, step, thick))
        else:
            card.blit(symbol := icon(sample, colour, tall), symbol.get_rect(center=cell.center))
    return card
