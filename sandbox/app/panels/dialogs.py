"""Dialogs, the banner for errors, and the status line."""

from functools import partial

import pygame

from sandbox.app.editor.edit_commands import PLACEABLE
from sandbox.app.files.documents import Documents
from sandbox.app.input.commands import Commands
from sandbox.app.panels import dialog_lists, export_dialog
from sandbox.app.workspace import Dialog, Workspace
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.text import wrapped
from sandbox.view.text_entry import TextEdit
from sandbox.view.ui import BODY, LARGE, SMALL, Action, HitArea

_HINTS = {
    "move": "Click to select, and drag to move. Drag on the grid to draw a box. Ctrl+P finds any command.",
    "box": "Click to add a box, or drag to draw one. Esc cancels.",
    "lift": "Drag a body up or down.",
    "resize": "Drag a face. For a hidden one, select its body and drag just outside the outline.",
    "rotate": "Drag round a body to turn it. In the front and side views it tips over.",
    "ruler": "Drag from one point to another. The ends stick to edges.",
    "orbit": "Drag to orbit. Esc ends this.",
    "pan": "Drag to pan. Esc ends this.",
    "goal": "Click where the player should go. Esc ends this.",
}


def choices_of(work: Workspace, dialog: Dialog) -> list[tuple[str, Action]]:
    """Each closes the dialog before it acts, since it may open another."""

    def choose(action: Action) -> None:
        work.dialog, work.ui.typing, work.highlighted = None, None, -1
        action()

    choices = list(dialog.choices)
    if dialog.entry:
        text = work.ui.typing.text if work.ui.typing else dialog.entry[0]
        choices = [("OK", partial(dialog.entry[1], text)), ("Cancel", lambda: None)]
    return [(label, partial(choose, action)) for label, action in choices]


def take(work: Workspace, commands: Commands, choice: dialog_lists.Choice) -> None:
    """Run a command, go into a folder, or put a file's name in the field."""
    if work.dialog and work.dialog.listing == "commands":
        work.dialog, work.ui.typing, work.highlighted = None, None, -1
        commands[choice.text].run()
    elif choice.is_folder:
        dialog_lists.go_to_folder(work, choice.text)
    elif work.ui.typing:
        work.ui.typing.set(choice.text)
        work.highlighted = -1


def accept(work: Workspace, commands: Commands, dialog: Dialog) -> None:
    """Enter."""
    listed = dialog_lists.choices_in(work, commands) if dialog.listing else []
    if listed and (dialog.listing == "commands" or work.highlighted >= 0):
        take(work, commands, listed[min(max(work.highlighted, 0), len(listed) - 1)])
    elif dialog.listing != "commands":
        choices_of(work, dialog)[0][1]()


def modal_backdrop(work: Workspace, press: Action | None) -> pygame.Rect:
    screen = work.ui.screen
    screen.fill((110, 110, 110), special_flags=pygame.BLEND_RGB_MULT)
    work.ui.add(HitArea("veil", screen.get_rect(), press=press))
    return screen.get_rect()


def draw_dialog(work: Workspace, commands: Commands, dialog: Dialog) -> None:
    ui, width = work.ui, work.ui.px(520)
    lines = len(wrapped(dialog.text, ui.px(BODY), width - ui.px(36)))
    rect = pygame.Rect(
        0, 0, width, ui.px(102 + 17 * lines + 32 * bool(dialog.entry) + export_dialog.HEIGHT * dialog.exporting)
    )
    listing = dialog.listing and rect.height + ui.px(dialog_lists.HEIGHT) <= ui.screen.get_height()
    rect.height += ui.px(dialog_lists.HEIGHT) * bool(listing)
    rect.center = modal_backdrop(work, None).center
    ui.panel("dialog", rect, floating=True)
    column = Column(ui, rect.inflate(-ui.px(36), -ui.px(28)))
    ui.text(dialog.title, column.row(26, 6), size=LARGE)
    column.note(dialog.text, theme.TEXT, BODY)
    if dialog.exporting:
        export_dialog.draw_export_choices(work, column)
    if dialog.entry:
        ui.typing = ui.typing or TextEdit("entry", dialog.entry[0], lambda text: None)
        ui.field("entry", column.row(26, 6), ui.typing.text, lambda text: None)
    if listing:
        work.highlighted = max(work.highlighted, 0 if dialog.listing == "commands" else -1)
        dialog_lists.draw_list(work, commands, column, partial(take, work, commands))
    column.row(8)
    choices = choices_of(work, dialog)[dialog.listing == "commands" :]
    for index, ((label, action), cell) in enumerate(
        zip(choices, column.cells(1, 1, 1, 1, height=28)[-len(choices) :])
    ):
        ui.button(f"dialog {label}", cell, label, action, on=index == 0)


def draw_problem(work: Workspace, viewport: pygame.Rect) -> None:
    """Each line of it is a paragraph."""
    ui, width, lines = work.ui, viewport.width - work.ui.px(24), work.problem.split("\n")
    tall = sum(ui.px(17) * len(wrapped(each, ui.px(BODY), width - ui.px(32))) + ui.px(6) for each in lines)
    rect = pygame.Rect(viewport.x + ui.px(12), viewport.y + ui.px(28), width, tall + ui.px(10))
    ui.panel("problem panel", rect, floating=True)
    ui.add(HitArea("problem", rect, "Click to close", partial(setattr, work, "problem", "")))
    column = Column(ui, rect.inflate(-ui.px(32), -ui.px(16)))
    for line in lines:
        words = column.note(line, theme.TEXT, BODY)
        ui.screen.fill(theme.RED, (rect.x + ui.px(6), words.y, ui.px(3), words.height - ui.px(3)))
        column.row(3)


def draw_status(work: Workspace, files: Documents, rect: pygame.Rect) -> None:
    ui, background = work.ui, work.analysis.background
    ui.add(HitArea("status", rect))
    ui.screen.fill(theme.WELL, rect)
    right = (
        f"{background.busy} {background.progress:.0%}    " * bool(background.busy)
        + files.name
        + "  (unsaved)" * files.modified
    )
    inner = rect.inflate(-ui.px(18), 0)
    ui.text(right, inner, theme.YELLOW if files.modified else theme.FAINT, "right", SMALL)
    inner.width -= ui.width(right, SMALL) + ui.px(16)
    hint = _HINTS.get(work.tool) or f"Click where the {work.tool} should go. Esc cancels." * (
        work.tool in PLACEABLE
    )
    ui.text(work.message or hint, inner, theme.TEXT if work.message else theme.FAINT, size=SMALL)
