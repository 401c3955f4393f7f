"""The list of keys, in which any of them can be changed."""

from dataclasses import dataclass
from functools import partial

import pygame

from sandbox.app.input.commands import Commands, Group
from sandbox.app.input.player_input import PlayerInput
from sandbox.app.input.rebinding import KeyBindings
from sandbox.app.input.shortcuts import in_local_words
from sandbox.app.modes import KeyList, Rebinding
from sandbox.app.panels.widgets import veil
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.ui import LARGE, SMALL, Action, HitArea, Ui


@dataclass(frozen=True, slots=True)
class _Row:
    keys: str
    does: str
    rebinding: Rebinding | None = None  # what a click on it begins


@dataclass(frozen=True, slots=True)
class _Section:
    heading: str
    rows: list[_Row]


_POINTER = [
    _Row("Left", "Select, drag, or draw a box"),
    _Row("Alt+drag", "Drag up and down"),
    _Row("Shift+drag", "Drag a face"),
    _Row("Ctrl+click", "Select more"),
    _Row("Ctrl+drag", "Select all in a rectangle"),
    _Row("Right", "Orbit"),
    _Row("Middle", "Pan, as Shift+right does"),
    _Row("Wheel", "Zoom at the pointer"),
    _Row("Esc", "Cancel, or deselect"),
]
_CONTROLS = {"walk": "Walk, or let go of a ledge", "jump": "Jump, or climb onto a ledge", "climb": "Climb a wall"}
_COLUMNS = 3


def draw_keys(ui: Ui, bindings: KeyBindings, key_list: KeyList) -> None:
    """Draw the key list over the whole window."""
    close = partial(bindings.modes.close, KeyList)
    veil(ui, close)
    screen = ui.screen.get_rect()
    rect = pygame.Rect(0, 0, min(ui.px(1040), screen.width), screen.height - ui.px(52))
    rect.center = screen.center
    ui.panel("help", rect, floating=True)
    header = Column(ui, rect.inflate(-ui.px(28), -ui.px(16)))
    _draw_header(header, bindings, key_list.note, close)
    area = pygame.Rect(header.rect.x, header.y, header.rect.width, header.rect.bottom - header.y)
    with Column(ui, area, "keys") as page:
        for column, sections in zip(_columns(page), _sections(bindings.commands, bindings.player_input)):
            for section in sections:
                column.heading(section.heading)
                _draw_rows(column, bindings, section.rows)
            page.y = max(page.y, column.y)
        page.heading("With no key")
        keyless = [
            _Row("", command.label, Rebinding(command.name)) for command in bindings.commands if not command.keys
        ]
        for index, column in enumerate(_columns(page)):
            _draw_rows(column, bindings, keyless[index::_COLUMNS])
            page.y = max(page.y, column.y)


def _draw_header(header: Column, bindings: KeyBindings, note: str, close: Action) -> None:
    ui = header.ui
    title, words, reset, done = header.cells(0.7, 7, 1, 0.8, height=24, gap=4)
    ui.text("Keys", title, size=LARGE)
    if note:
        ui.text(note, words, theme.YELLOW)
    elif bindings.modes.find(Rebinding):
        ui.text("Press the new key, or Esc to keep the old.", words, theme.YELLOW)
    else:
        ui.text("Click a row to change its key.", words, theme.FAINT)
    ui.button("reset keys", reset, "Reset all", bindings.reset if bindings.preferences.keys else None)
    ui.button("close help", done, "Close", close)


def _columns(page: Column) -> list[Column]:
    """Return columns that stand side by side, from where the page has got to."""
    area = page.rect
    width = area.width // _COLUMNS
    first = pygame.Rect(area.x, page.y, width - page.ui.px(12), area.height)
    return [Column(page.ui, first.move(index * width, 0)) for index in range(_COLUMNS)]


def _sections(commands: Commands, player_input: PlayerInput) -> list[list[_Section]]:
    """Return the sections of each column, which list all that has a key."""

    def section(*groups: Group) -> _Section:
        listed = [command for group in groups for command in commands.groups[group] if command.keys]
        rows = [_Row(command.shortcut, command.tip, Rebinding(command.name)) for command in listed]
        return _Section(groups[0].value, rows)

    controls = [
        _Row(keys, _CONTROLS.get(control, control.capitalize()), Rebinding(control, is_control=True))
        for control, keys in player_input.key_names().items()
    ]
    return [
        [_Section("Player", controls), _Section("Pointer", _POINTER), section(Group.TIME), section(Group.LEVEL)],
        [section(Group.TOOLS), section(Group.EDIT), section(Group.WINDOW)],
        [section(Group.VIEW), section(Group.SHOW, Group.PLAYER)],
    ]


def _draw_rows(column: Column, bindings: KeyBindings, rows: list[_Row]) -> None:
    ui = column.ui
    waiting = bindings.modes.find(Rebinding)
    for row in rows:
        left, right = column.cells(1, 2.7, height=15, gap=0)
        rebinding = row.rebinding
        if rebinding:
            name = f"rebind control {rebinding.name}" if rebinding.is_control else f"rebind {rebinding.name}"
            hovered = ui.add(HitArea(name, left.union(right), press=partial(bindings.ask, rebinding)))
            if rebinding == waiting:
                ui.screen.fill(theme.ACTIVE, left.union(right))
            elif hovered:
                ui.screen.fill(theme.BUTTON, left.union(right))
        ui.text(in_local_words(row.keys) or "none", left, theme.YELLOW if row.keys else theme.DISABLED, size=SMALL)
        ui.text(row.does, right, size=SMALL)
