"""The Import tab: what each class, name and texture of the file was taken to mean, and a way to say otherwise."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sandbox.app.editor.selection import Selection
from sandbox.app.editor.state import Editor
from sandbox.formats.native.game import GAME_FILE, add_rule
from sandbox.formats.native.sidecar import sidecar_of
from sandbox.geometry.vec import Vec
from sandbox.level.game import ROLES, ImportSummary
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.ui import SMALL, Action, HitArea

_MOST_ROWS = 400
_MOST_POINTS = 500
_ROLES_IN_A_ROW = 3


class ImportTab:
    """Lists what the open file's reader found. Choosing a role for a row writes a rule, and reloads the level."""

    def __init__(self, editor: Editor, reload: Action) -> None:
        self._editor = editor
        self._reload = reload
        self._chosen: ImportSummary | None = None

    @property
    def points(self) -> Sequence[Vec]:
        """The places of the chosen row's things, for the view to mark."""
        return self._chosen.points[:_MOST_POINTS] if self._chosen else ()

    def draw(self, column: Column) -> None:
        summary = self._editor.session.saved.origin.summary
        if not summary:
            column.heading("import")
            column.note("Open a .map, .tscn, glTF or OBJ file to see here what each thing in it was taken to mean.")
        kind = None
        for row in summary[:_MOST_ROWS]:
            if row.kind != kind:
                kind = row.kind
                column.heading(f"by {kind}")
            self._draw_row(column, row)
        if len(summary) > _MOST_ROWS:
            column.note(f"There are {len(summary) - _MOST_ROWS:,} more rows, which `ledgelab info` lists.")

    def _draw_row(self, column: Column, row: ImportSummary) -> None:
        """Draw a row. Things that one rule would match may have several rows, which are then all lit."""
        ui = column.ui
        chosen = self._chosen
        rect = column.row(18, 0)
        hovered = ui.add(
            HitArea(f"{row.kind} {row.value}", rect, f"{row.value}: {row.why}", partial(self._choose, row))
        )
        is_lit = chosen is not None and _are_alike(chosen, row)
        if is_lit or hovered:
            ui.screen.fill(theme.ACTIVE if is_lit else theme.HOVER, rect)
        ui.text(f"{row.value} ({row.nodes})", rect.inflate(-ui.px(60), 0).move(-ui.px(30), 0), size=SMALL)
        ui.text(row.role, rect, theme.FAINT if row.role == "ignore" else theme.YELLOW, "right", SMALL)
        if chosen and is_lit and chosen.role == row.role:
            self._draw_roles(column, row)

    def _draw_roles(self, column: Column, row: ImportSummary) -> None:
        column.note(f"{row.why[:1].upper()}{row.why[1:]}. Choose a role to write a rule.")
        for first in range(0, len(ROLES), _ROLES_IN_A_ROW):
            for role, cell in zip(ROLES[first:], column.cells(*[1] * _ROLES_IN_A_ROW)):
                assign = partial(self._assign, row, role)
                column.ui.button(f"role {role}", cell, role.capitalize(), assign, on=role == row.role)

    def _choose(self, row: ImportSummary) -> None:
        """Choose a row and select its bodies, or let go of it if it was chosen."""
        if row == self._chosen:
            self._chosen = None
            self._editor.select(Selection())
        else:
            self._chosen = row
            self._editor.select(Selection(list(row.bodies)))

    def _assign(self, row: ImportSummary, role: str) -> None:
        """Write a rule to the game file, or to the sidecar if one of that file's rules would outrank it."""
        editor = self._editor
        level = editor.session.saved
        assert level.path
        alike = [other for other in level.origin.summary if _are_alike(other, row)]
        if all(other.role == role for other in alike):
            editor.notify(f"{row.value} has the role {role} already, so nothing was written")
            return
        if any(other.rule and other.rule.in_sidecar for other in alike):
            path = sidecar_of(level.path)
        else:
            path = level.origin.game.path or level.path.with_name(GAME_FILE)
        backup = add_rule(path, row.kind, row.value, role)
        self._reload()
        self._chosen = replace(row, role=role)
        editor.select(Selection())
        remark = f" (its comments are in {backup.name})" if backup else ""
        editor.notify(f"Wrote a rule to {path.name}{remark}")


def _are_alike(first: ImportSummary, second: ImportSummary) -> bool:
    """Return whether two rows are about the same class, name or texture."""
    return first.kind == second.kind and first.value == second.value
