"""The Outliner tab: every marker, volume and body, with a search, hiding and locking."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import pygame

from sandbox.app.editor.outline import Item
from sandbox.app.editor.selection import PointEntity, PointKind, Selection
from sandbox.app.editor.state import Editor
from sandbox.physics.body import Body
from sandbox.physics.world import ChangeCursor
from sandbox.sim.simulation import Simulation
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.icons import icon
from sandbox.view.retained import Retained
from sandbox.view.scene import Scene
from sandbox.view.ui import SMALL, Action, HitArea, Ui

_ROW = 18  # pixels, at an interface scale of 1
_SEARCH_FIELD = "outliner search"
_LIST = "outline"


@dataclass(frozen=True, slots=True)
class _Row:
    is_marker: bool
    number: int  # a marker's index, or a body's id
    label: str
    kind: str
    words: str  # that a search looks in

    def selection(self) -> Selection:
        """Return the selection of this row's thing alone."""
        if self.is_marker:
            return Selection(point_entity=PointEntity(PointKind.MARKER, self.number))
        return Selection([self.number])

    def leads(self, selection: Selection) -> bool:
        """Return whether this is the selected marker, or the first of the selected bodies."""
        if self.is_marker:
            return selection.point_entity == PointEntity(PointKind.MARKER, self.number)
        return bool(selection.ids) and selection.ids[0] == self.number


def _kind_of(body: Body) -> str:
    if body.effect:
        return f"{body.effect.kind.role} volume"
    if body.motion:
        return "mover"
    if body.hazard:
        return "hazard"
    return type(body.shape).__name__.lower()


def _rows_of(sim: Simulation) -> list[_Row]:
    """Return a row for every marker, then every volume, and then every other body."""

    def row(is_marker: bool, number: int, label: str, kind: str, source: str) -> _Row:
        return _Row(is_marker, number, label, kind, f"{label} {kind} {source}".lower())

    rows = [
        row(True, index, marker.name, "marker", f"{marker.source} {marker.traits.group}")
        for index, marker in enumerate(sim.setup.markers)
    ]
    for body in sorted(sim.world.bodies.values(), key=lambda body: (not body.effect, body.id)):
        rows.append(
            row(False, body.id, body.name or f"body {body.id}", _kind_of(body), f"{body.source} {body.group}")
        )
    return rows


class _Index:
    """The rows of a level, and those that match a search.

    A level may have thousands, so they are made again only after an edit that does more than move things.
    """

    def __init__(self) -> None:
        self._sim: Simulation | None = None
        self._cursor: ChangeCursor | None = None
        self._marker_names: list[str] = []
        self._rows: list[_Row] = []
        self._search: str | None = None  # what `_matches` match
        self._matches: list[_Row] = []

    def matching(self, sim: Simulation, search: str) -> list[_Row]:
        """Return the rows that hold every word of a search."""
        marker_names = [f"{marker.name} {marker.traits.group}" for marker in sim.setup.markers]
        if sim is not self._sim or marker_names != self._marker_names or self._bodies_changed():
            self._rows = _rows_of(sim)
            self._search = None
        self._sim = sim
        self._cursor = sim.world.cursor
        self._marker_names = marker_names
        if search != self._search:
            self._search = search
            self._matches = self._rows
            for word in search.lower().split():
                self._matches = [row for row in self._matches if word in row.words]
        return self._matches

    def _bodies_changed(self) -> bool:
        """Return whether a body has come, gone, or got another name, group or kind since the last look."""
        assert self._cursor
        for change in self._cursor.net_changes():
            if change.before is None or change.after is None:
                return True
            before, after = ((body.name, body.group, _kind_of(body)) for body in (change.before, change.after))
            if before != after:
                return True
        return False


class OutlinerTab:
    """Lists the things in the level."""

    def __init__(self, ui: Ui, editor: Editor, frame_selection: Action) -> None:
        self._editor = editor
        self._frame_selection = frame_selection
        self._index = _Index()
        self._retained = Retained(ui)
        self._scrolled_to: Selection | None = None

    def draw(self, column: Column, scene: Scene) -> None:
        ui = column.ui
        rows = self._index.matching(self._editor.sim, self._draw_search(column))
        self._draw_buttons(column, rows)
        area = pygame.Rect(column.rect.x, column.y, column.rect.width, column.rect.bottom - column.y)
        self._scroll_to_selection(ui, rows, area.height)
        with Column(ui, area, _LIST) as listed:
            in_view = [(rows[index], rect) for index, rect in listed.rows(len(rows), _ROW)]
            self._draw_rows(ui, area, in_view, scene)

    def _draw_rows(self, ui: Ui, area: pygame.Rect, rows: list[tuple[_Row, pygame.Rect]], scene: Scene) -> None:
        """Draw these rows in their rectangles, unless they are as they were in the frame before."""
        editor = self._editor

        def draw() -> None:
            for row, rect in rows:
                self._draw_row(ui, row, rect, scene.selected, scene.hidden)

        selection = (scene.selected, editor.selection.marker_numbers(editor.sim))
        toggles = (scene.hidden, editor.outline.hidden, editor.outline.locked)
        self._retained.draw(area, (rows, editor.sim.setup.markers, selection, toggles), draw)

    def _draw_search(self, column: Column) -> str:
        """Draw the field, and return the search in it, which applies while it is still being typed."""
        ui = column.ui

        def keep(search: str) -> None:
            self._editor.outline.search = search

        kept = self._editor.outline.search
        field = column.row(22, 3)
        search = ui.typing.text if ui.typing and ui.typing.name == _SEARCH_FIELD else kept
        ui.field(_SEARCH_FIELD, field, kept, keep)
        if not search and not ui.typing:
            ui.text("Search by name, kind or source", field.move(ui.px(5), 0), theme.DISABLED, size=SMALL)
        return search

    def _draw_buttons(self, column: Column, rows: list[_Row]) -> None:
        ui = column.ui
        outline = self._editor.outline

        def select_all() -> None:
            self._editor.select(
                Selection.of(
                    self._editor.sim,
                    [row.number for row in rows if not row.is_marker],
                    [row.number for row in rows if row.is_marker],
                )
            )

        def show_all() -> None:
            outline.hidden = frozenset()

        def unlock_all() -> None:
            outline.locked = frozenset()

        count, select, show, unlock = column.cells(1.2, 1, 1, 1.15, height=19)
        ui.text(f"{len(rows):,} rows", count, theme.FAINT, size=SMALL)
        ui.button("select rows", select, "Select", select_all, "Select all that is listed")
        ui.button("none hidden", show, "Show all", show_all if outline.hidden else None)
        ui.button("none locked", unlock, "Unlock all", unlock_all if outline.locked else None)

    def _scroll_to_selection(self, ui: Ui, rows: list[_Row], height: int) -> None:
        """Bring the row of a new selection to the middle of the list, unless it is in view."""
        selection = self._editor.selection
        if selection is self._scrolled_to:
            return
        self._scrolled_to = selection
        index = next((index for index, row in enumerate(rows) if row.leads(selection)), None)
        if index is None:
            return
        row_height = ui.px(_ROW)
        top = index * row_height
        is_in_view = 0 <= top - ui.scrolled.get(_LIST, 0) < height - row_height
        if not is_in_view:
            ui.scrolled[_LIST] = max(0, min(top - height // 2, len(rows) * row_height - height))

    def _draw_row(
        self, ui: Ui, row: _Row, rect: pygame.Rect, selected: Collection[int], unseen: Collection[int]
    ) -> None:
        """Draw a row. The `unseen` bodies are those that the view leaves out, such as roofs."""
        editor = self._editor
        item: Item
        if row.is_marker:
            item = editor.sim.setup.markers[row.number]
            name = f"marker {row.number}"
            is_selected = row.number in editor.selection.marker_numbers(editor.sim)
        else:
            item = row.number
            name = f"body {row.number}"
            is_selected = row.number in selected
        label = pygame.Rect(rect.x, rect.y, rect.width - 2 * rect.height, rect.height)
        hovered = ui.add(HitArea(f"outline {name}", label, press=partial(self._choose, row)))
        if is_selected or hovered:
            ui.screen.fill(theme.ACTIVE if is_selected else theme.BUTTON, rect)
        words = pygame.Rect(label.x + ui.px(3), label.y, label.width - ui.px(8), label.height)
        ui.text(row.kind, words, theme.FAINT, "right", SMALL)
        words.width -= ui.width(row.kind, SMALL) + ui.px(6)
        is_unseen = item in editor.outline.hidden or item in unseen
        ui.text(row.label, words, theme.DISABLED if is_unseen else theme.TEXT, size=SMALL)
        self._draw_toggles(ui, item, name, pygame.Rect(label.right, rect.y, rect.height, rect.height))

    def _draw_toggles(self, ui: Ui, item: Item, name: str, eye: pygame.Rect) -> None:
        """Draw the eye that hides a thing, and to its right the padlock."""
        outline = self._editor.outline

        def toggle_locked() -> None:
            self._editor.outline.locked ^= {item}

        def toggle_hidden() -> None:
            self._editor.outline.hidden ^= {item}

        lock = HitArea(f"locked {name}", eye.move(eye.width, 0), "Lock or unlock", toggle_locked)
        _draw_toggle(ui, lock, "lock", theme.AMBER if item in outline.locked else theme.BUTTON)
        hide = HitArea(f"hidden {name}", eye, "Hide or show", toggle_hidden)
        _draw_toggle(ui, hide, "eye", theme.BUTTON if item in outline.hidden else theme.FAINT)

    def _choose(self, row: _Row) -> None:
        """Select a row's thing, or frame it if it was selected already."""
        was_selected = self._editor.selection == row.selection()
        self._editor.select(row.selection())
        if was_selected:
            self._frame_selection()
        else:
            self._editor.notify("Click it again to frame it")


def _draw_toggle(ui: Ui, hit_area: HitArea, shape: str, colour: theme.Colour) -> None:
    cell = hit_area.rect  # Adding the hit area clips its own rectangle to the list.
    hovered = ui.add(hit_area)
    picture = icon(shape, theme.WHITE if hovered else colour, cell.height - ui.px(3))
    ui.screen.blit(picture, cell.move(ui.px(2), ui.px(2)))
