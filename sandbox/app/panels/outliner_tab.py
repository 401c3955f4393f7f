"""The Outliner tab: every marker, volume and body, with a search, hiding and locking."""

from dataclasses import dataclass
from functools import partial

import pygame

from sandbox.app.editor import edit_commands
from sandbox.app.editor.outline import Item
from sandbox.app.editor.selection import PointEntity, Selection
from sandbox.app.input.commands import Commands
from sandbox.app.workspace import Workspace
from sandbox.physics.body import Body
from sandbox.physics.world import ChangeCursor
from sandbox.sim.simulation import Simulation
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.icons import icon
from sandbox.view.ui import SMALL, HitArea

_ROW = 18


@dataclass(frozen=True, slots=True)
class _Row:
    is_marker: bool
    number: int  # a marker's index, or a body's id
    label: str
    kind: str
    words: str  # that a search looks in


def _kind_of(body: Body) -> str:
    if body.effect:
        return f"{body.effect.kind.role} volume"
    return "mover" if body.motion else "hazard" if body.hazard else type(body.shape).__name__.lower()


def _row_of(is_marker: bool, number: int, label: str, kind: str, source: str) -> _Row:
    return _Row(is_marker, number, label, kind, f"{label} {kind} {source}".lower())


class OutlinerTab:
    def __init__(self) -> None:
        self._search = ""
        self._made_for: tuple[Simulation, ChangeCursor, list[str]] | None = None
        self._rows: list[_Row] = []
        self._found: tuple[object, str, list[_Row]] = (None, "", [])
        self._selection: Selection | None = None

    def __call__(self, work: Workspace, commands: Commands, column: Column) -> None:
        ui, outline = work.ui, work.outline
        field = column.row(22, 3)
        search = ui.typing.text if ui.typing and ui.typing.name == "outliner search" else self._search
        ui.field("outliner search", field, self._search, partial(setattr, self, "_search"))
        if not search and not ui.typing:
            ui.text("Search by name, kind or source", field.move(ui.px(5), 0), theme.DISABLED, size=SMALL)
        rows = self._matching(work.sim, search)
        count, *cells = column.cells(1.2, 1, 1, 1.15, height=19)
        ui.text(f"{len(rows):,} rows", count, theme.FAINT, size=SMALL)
        ui.button(
            "select rows", cells[0], "Select", partial(_select_all, work, rows), "Select every body that is listed"
        )
        for name, label, cell in zip(("hidden", "locked"), ("Show all", "Unlock all"), cells[1:]):
            ui.button(
                f"none {name}",
                cell,
                label,
                partial(setattr, outline, name, frozenset()) if getattr(outline, name) else None,
            )
        area = pygame.Rect(column.rect.x, column.y, column.rect.width, column.rect.bottom - column.y)
        self._scroll_to_selection(work, rows, area)
        with Column(ui, area, "outline") as listed:
            for at, rect in listed.rows(len(rows), _ROW):
                self._draw_row(work, rows[at], rect)

    def stamp(self, work: Workspace) -> object:
        """All that it shows which can change while nothing is pressed."""
        rows = self._matching(work.sim, self._found[1])
        return rows, work.selection, work.scene.selected, work.scene.hidden, work.ui.hovered, dict(work.ui.scrolled)

    def _matching(self, sim: Simulation, search: str) -> list[_Row]:
        """The rows are made again only after an edit that does more than move things."""
        names, known = [each.name for each in sim.setup.markers], self._made_for
        if not (
            known
            and known[0] is sim
            and known[2] == names
            and all(
                (a := change.before) and (b := change.after) and (a.name, _kind_of(a)) == (b.name, _kind_of(b))
                for change in known[1].net_changes()
            )
        ):
            bodies = sorted(sim.world.bodies.values(), key=lambda body: (not body.effect, body.id))
            self._rows = [
                _row_of(True, n, each.name, "marker", each.source) for n, each in enumerate(sim.setup.markers)
            ]
            self._rows += [_row_of(False, e.id, e.name or f"body {e.id}", _kind_of(e), e.source) for e in bodies]
        self._made_for = sim, sim.world.cursor, names
        if self._found[0] is not self._rows or self._found[1] != search:
            rows = self._rows
            for word in search.lower().split():
                rows = [row for row in rows if word in row.words]
            self._found = self._rows, search, rows
        return self._found[2]

    def _scroll_to_selection(self, work: Workspace, rows: list[_Row], area: pygame.Rect) -> None:
        selection, ui = work.selection, work.ui
        if selection is not self._selection:
            self._selection, entity = selection, selection.point_entity
            wanted = (
                (True, entity.number) if entity and entity.kind == "marker" else (False, [*selection.ids, None][0])
            )
            top = next(
                (at * ui.px(_ROW) for at, row in enumerate(rows) if (row.is_marker, row.number) == wanted), None
            )
            if top is not None and not 0 <= top - ui.scrolled.get("outline", 0) < area.height - ui.px(_ROW):
                ui.scrolled["outline"] = max(0, min(top - area.height // 2, len(rows) * ui.px(_ROW) - area.height))

    def _draw_row(self, work: Workspace, row: _Row, rect: pygame.Rect) -> None:
        ui, outline, size = work.ui, work.outline, rect.height
        item: Item = work.sim.setup.markers[row.number] if row.is_marker else row.number
        own = (
            Selection(point_entity=PointEntity("marker", row.number)) if row.is_marker else Selection([row.number])
        )
        chosen = work.selection.point_entity == own.point_entity if row.is_marker else item in work.scene.selected
        name = f"{'marker' if row.is_marker else 'body'} {row.number}"
        label = pygame.Rect(rect.x, rect.y, rect.width - 2 * size, size)
        if ui.add(HitArea(f"outline {name}", label, press=partial(_choose, work, own))) or chosen:
            ui.screen.fill(theme.ACTIVE if chosen else theme.BUTTON, rect)
        words = pygame.Rect(rect.x + ui.px(3), rect.y, rect.width - 2 * size - ui.px(8), size)
        ui.text(row.kind, words, theme.FAINT, "right", SMALL)
        words.width -= ui.width(row.kind, SMALL) + ui.px(6)
        unseen = item in outline.hidden or item in work.scene.hidden
        ui.text(row.label, words, theme.DISABLED if unseen else theme.TEXT, size=SMALL)
        for n, (field, shape, tip) in enumerate(
            (("locked", "lock", "Lock or unlock"), ("hidden", "eye", "Hide or show")), 1
        ):
            cell, items = pygame.Rect(rect.right - n * size, rect.y, size, size), getattr(outline, field)
            hovered = ui.add(HitArea(f"{field} {name}", cell, tip, partial(_flip, work, field, item)))
            lit = (item in items) == (field == "locked")
            colour = (
                theme.WHITE
                if hovered
                else (theme.AMBER if field == "locked" else theme.FAINT)
                if lit
                else theme.BUTTON
            )
            ui.screen.blit(icon(shape, colour, size - ui.px(3)), cell.move(ui.px(2), ui.px(2)))


def _flip(work: Workspace, field: str, item: Item) -> None:
    setattr(work.outline, field, getattr(work.outline, field) ^ {item})


def _choose(work: Workspace, selection: Selection) -> None:
    """A second click frames it."""
    again, work.selection = work.selection == selection, selection
    if again:
        edit_commands.frame_selection(work)
    else:
        work.notify("Click it again to frame it")


def _select_all(work: Workspace, rows: list[_Row]) -> None:
    work.selection = Selection([row.number for row in rows if not row.is_marker])
