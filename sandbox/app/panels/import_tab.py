"""The Import tab: what each class, name and texture of the file was taken to mean, and a way to say otherwise."""

from dataclasses import replace
from functools import partial

from sandbox.app.editor.selection import Selection
from sandbox.app.files.documents import Documents
from sandbox.app.input.commands import Commands
from sandbox.app.workspace import Workspace
from sandbox.formats.native.game import GAME_FILE, add_rule
from sandbox.formats.native.sidecar import sidecar_of
from sandbox.level.game import ROLES, ImportSummary
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.ui import SMALL, HitArea

_MOST_ROWS = 400


def draw_import(work: Workspace, commands: Commands, column: Column) -> None:
    ui, level, kind = work.ui, work.session.saved, ""
    if not level.origin.summary:
        column.heading("import")
        column.note("Open a .map, .tscn, glTF or OBJ file to see here what each thing in it was taken to mean.")
    for row in level.origin.summary[:_MOST_ROWS]:
        if row.kind != kind:
            column.heading(f"by {(kind := row.kind)}")
        rect, chosen = (
            column.row(18, 0),
            work.import_row is not None and (work.import_row.kind, work.import_row.value) == (row.kind, row.value),
        )
        if (
            ui.add(HitArea(f"{row.kind} {row.value}", rect, f"{row.value}: {row.why}", partial(_choose, work, row)))
            or chosen
        ):
            ui.screen.fill(theme.ACTIVE if chosen else theme.HOVER, rect)
        ui.text(f"{row.value} ({row.nodes})", rect.inflate(-ui.px(60), 0).move(-ui.px(30), 0), size=SMALL)
        ui.text(row.role, rect, theme.FAINT if row.role == "ignore" else theme.YELLOW, "right", SMALL)
        if chosen and work.import_row and work.import_row.role == row.role:
            column.note(f"{row.why[:1].upper()}{row.why[1:]}. Choose a role to write a rule.")
            for first in range(0, len(ROLES), 3):
                for role, cell in zip(ROLES[first : first + 3], column.cells(1, 1, 1)):
                    ui.button(
                        f"role {role}",
                        cell,
                        role.capitalize(),
                        partial(_assign, commands.files, row, role),
                        on=role == row.role,
                    )
    if len(level.origin.summary) > _MOST_ROWS:
        column.note(f"There are {len(level.origin.summary) - _MOST_ROWS:,} more rows, which `ledgelab info` lists.")


def _choose(work: Workspace, row: ImportSummary) -> None:
    work.import_row = None if work.import_row == row else row
    work.selection = Selection(list(row.bodies) if work.import_row else [])


def _assign(files: Documents, row: ImportSummary, role: str) -> None:
    """The rule goes to the game file, unless one of the sidecar's would outrank it there."""
    work, level = files.work, files.work.session.saved
    assert level.path
    alike = [each for each in level.origin.summary if (each.kind, each.value) == (row.kind, row.value)]
    if all(each.role == role for each in alike):
        work.notify(f"{row.value} has the role {role} already, so nothing was written")
        return
    outranked = any(each.rule and each.rule.in_sidecar for each in alike)
    path = sidecar_of(level.path) if outranked else level.origin.game.path or level.path.with_name(GAME_FILE)
    backup = add_rule(path, row.kind, row.value, role)
    files.reload_keeping_changes()
    work.import_row, work.selection = replace(row, role=role), Selection()
    work.notify(f"Wrote a rule to {path.name}" + (f" (its comments are in {backup.name})" if backup else ""))
