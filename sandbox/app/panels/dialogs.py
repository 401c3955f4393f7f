"""Drawing the open dialog, and answering its keys."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pygame

from sandbox.app.dialog import Choice, Dialog, PathPrompt, Search
from sandbox.app.files import user_folder
from sandbox.app.input.commands import Command, Commands
from sandbox.app.modes import Modes
from sandbox.app.panels import export_dialog
from sandbox.app.panels.dialog_lists import ListedFile, commands_for, files_for
from sandbox.app.panels.widgets import veil
from sandbox.sim.simulation import Simulation
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.text import wrapped
from sandbox.view.text_entry import TextEdit
from sandbox.view.ui import BODY, LARGE, SMALL, HitArea, Ui

# These are in pixels, at an interface scale of 1.
_WIDTH = 520
_BARE_HEIGHT = 99  # of the title, the buttons and the margins
_LINE = 17
_PARAGRAPH_GAP = 3
_FIELD_HEIGHT = 32
_LIST_HEIGHT = 262
_ROW = 20

_ROWS_ABOVE_HIGHLIGHT = 5  # that stay in view as the arrow keys scroll the list
_RECENT_FOLDERS = 3
_FIELD = "entry"
_LIST = "choices"


@dataclass
class DialogPanel:
    """The widgets of a dialog. What is typed in its field is held by the `Ui`."""

    ui: Ui
    modes: Modes
    commands: Commands
    dialog: Dialog

    def take_key(self, key: int) -> bool:
        """Answer Enter, Tab, Up or Down. Return False for any other key, which is the field's."""
        if key in (pygame.K_RETURN, pygame.K_KP_ENTER):
            self._accept()
        elif key == pygame.K_TAB:
            self._complete()
        elif key == pygame.K_UP:
            self._move_highlight(-1)
        elif key == pygame.K_DOWN:
            self._move_highlight(1)
        else:
            return False
        return True

    def _accept(self) -> None:
        """Take the highlighted row, or else press the first button."""
        rows = self._rows()
        highlighted = self._highlighted_among(rows)
        if highlighted is not None:
            self._take(rows[highlighted])
        elif self.dialog.prompt is not Search.COMMANDS:
            self._choose(self._choices()[0])

    def _complete(self) -> None:
        """Extend the typed path as far as all the files that match it agree."""
        prompt = self.dialog.prompt
        typing = self.ui.typing
        if not isinstance(prompt, PathPrompt) or typing is None:
            return
        paths = [file.path for file in files_for(typing.text, prompt.lists)]
        if paths:
            typing.set(max(os.path.commonprefix(paths), typing.text, key=len))

    def _move_highlight(self, step: int) -> None:
        current = self._highlighted_among(self._rows())
        row = 0 if current is None else max(0, current + step)
        self.dialog.highlighted = row
        self.ui.scrolled[_LIST] = max(0, self.ui.px(_ROW) * (row - _ROWS_ABOVE_HIGHLIGHT))

    def _rows(self) -> Sequence[ListedFile | Command]:
        """Return what is listed under the field."""
        prompt = self.dialog.prompt
        typing = self.ui.typing
        if prompt is None or typing is None:
            return []
        if isinstance(prompt, PathPrompt):
            return files_for(typing.text, prompt.lists, whole_folder=typing.fresh)
        return commands_for(self.commands, typing.text)

    def _highlighted_among(self, rows: Sequence[object]) -> int | None:
        """Return the index of the row that Enter would take. Among commands there always is one."""
        if not rows:
            return None
        if self.dialog.highlighted is None:
            return 0 if self.dialog.prompt is Search.COMMANDS else None
        return min(self.dialog.highlighted, len(rows) - 1)

    def _choices(self) -> Sequence[Choice]:
        prompt = self.dialog.prompt
        if isinstance(prompt, PathPrompt):
            text = self.ui.typing.text if self.ui.typing else prompt.offered
            return [Choice("OK", partial(prompt.take, text)), Choice("Cancel")]
        if prompt is Search.COMMANDS:
            return [Choice("Cancel")]
        return self.dialog.choices

    def _choose(self, choice: Choice) -> None:
        """Close the dialog and then act, since the action may open another."""
        self.modes.close(Dialog)
        self.ui.typing = None
        if choice.action:
            choice.action()

    def _take(self, row: ListedFile | Command) -> None:
        """Run a command, go into a folder, or put a file's path in the field."""
        if isinstance(row, Command):
            self._choose(Choice(row.label, row.run))
        elif row.is_folder:
            self._go_to(row.path)
        elif self.ui.typing:
            self.ui.typing.set(row.path)
            self.dialog.highlighted = None

    def _go_to(self, folder: str) -> None:
        """List another folder. The name that was offered for a new file goes along, and stays selected."""
        typing = self.ui.typing
        if typing is None:
            return
        offered = os.path.basename(typing.text) if typing.fresh else ""
        typing.set(folder + offered)
        typing.fresh = bool(offered)
        typing.anchor = len(folder)
        self.dialog.highlighted = None
        self.ui.scrolled[_LIST] = 0

    def draw(self, sim: Simulation) -> None:
        """Draw the dialog over the whole window. If it exports ledges, it counts those of `sim`."""
        ui = self.ui
        dialog = self.dialog
        rect = pygame.Rect(0, 0, ui.px(_WIDTH), self._height_without_list())
        has_list = dialog.prompt is not None and rect.height + ui.px(_LIST_HEIGHT) <= ui.screen.get_height()
        if has_list:
            rect.height += ui.px(_LIST_HEIGHT)
        rect.center = ui.screen.get_rect().center
        veil(ui)
        ui.panel("dialog", rect, floating=True)
        column = Column(ui, rect.inflate(-ui.px(36), -ui.px(28)))
        ui.text(dialog.title, column.row(26, 6), size=LARGE)
        for paragraph in dialog.text.split("\n"):
            column.note(paragraph, theme.TEXT, BODY)
        if dialog.export_choices and dialog.reopen:
            export_dialog.draw_export_choices(column, dialog.export_choices, sim, dialog.reopen)
        if dialog.prompt:
            self._draw_prompt(column, has_list)
        column.row(8)
        choices = self._choices()
        cells = column.cells(1, 1, 1, 1, height=28)[-len(choices) :]
        for index, (choice, cell) in enumerate(zip(choices, cells)):
            ui.button(f"dialog {choice.label}", cell, choice.label, partial(self._choose, choice), on=index == 0)

    def _height_without_list(self) -> int:
        ui = self.ui
        height = _BARE_HEIGHT
        for paragraph in self.dialog.text.split("\n"):
            height += _LINE * len(wrapped(paragraph, ui.px(BODY), ui.px(_WIDTH) - ui.px(36))) + _PARAGRAPH_GAP
        if self.dialog.prompt:
            height += _FIELD_HEIGHT
        if self.dialog.export_choices:
            height += export_dialog.height_of(self.dialog.export_choices)
        return ui.px(height)

    def _draw_prompt(self, column: Column, has_list: bool) -> None:
        """Draw the field, which always has the caret, and the list under it."""
        ui = self.ui
        prompt = self.dialog.prompt
        if ui.typing is None:
            ui.typing = TextEdit(_FIELD, prompt.offered if isinstance(prompt, PathPrompt) else "", _ignore)
        ui.field(_FIELD, column.row(26, 6), ui.typing.text, _ignore)
        if not has_list:
            return
        top = column.y
        if isinstance(prompt, PathPrompt):
            self._draw_places(column, ui.typing.text)
        bottom = top + ui.px(_LIST_HEIGHT - 4)
        self._draw_list(pygame.Rect(column.rect.x, column.y, column.rect.width, bottom - column.y))
        column.y = top + ui.px(_LIST_HEIGHT)

    def _draw_places(self, column: Column, typed: str) -> None:
        """Draw buttons that go to the folder above, to the home folder, and to those of recent levels."""
        folder = os.path.dirname(os.path.expanduser(typed))
        recent = list(dict.fromkeys(path.parent for path in user_folder.recent_levels()))[:_RECENT_FOLDERS]
        places = [Path(os.path.abspath(folder or ".")).parent, Path.home(), *recent]
        labels = ["Up", "Home", *(place.name or str(place) for place in recent)]
        for label, place, cell in zip(labels, places, column.cells(0.6, 0.7, 1, 1, 1, gap=5)):
            self.ui.button(f"place {label}", cell, label, partial(self._go_to, os.path.join(place, "")), str(place))

    def _draw_list(self, rect: pygame.Rect) -> None:
        ui = self.ui
        ui.screen.fill(theme.WELL, rect)
        rows = self._rows()
        highlighted = self._highlighted_among(rows)
        with Column(ui, rect.inflate(-ui.px(14), -ui.px(6)), _LIST) as column:
            for index, row in enumerate(rows):
                line = column.row(_ROW)
                if line.colliderect(rect):
                    self._draw_row(row, line, index == highlighted)
            if not rows:
                column.note("Nothing here matches.")

    def _draw_row(self, row: ListedFile | Command, rect: pygame.Rect, is_highlighted: bool) -> None:
        ui = self.ui
        label = row.tip if isinstance(row, Command) else row.name
        if ui.add(HitArea(f"choose {label}", rect, press=partial(self._take, row))):
            ui.screen.fill(theme.HOVER, rect)
        elif is_highlighted:
            ui.screen.fill(theme.ACTIVE, rect)
        ui.text(label, rect.inflate(-ui.px(90), 0).move(-ui.px(40), 0), size=SMALL)
        detail = rect.inflate(-ui.px(8), 0)
        if isinstance(row, Command):
            ui.text(row.shortcut, detail, theme.YELLOW, "right", SMALL)
        elif row.is_folder:
            ui.text("folder", detail, theme.FAINT, "right", SMALL)


def _ignore(text: str) -> None:
    """Do nothing when the field is left, since a dialog's text is taken by its buttons."""
