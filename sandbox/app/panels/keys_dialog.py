"""The list of keys, in which any of them can be changed."""

from functools import partial

import pygame

from sandbox.app.input.commands import Commands
from sandbox.app.input.player_input import CONTROL
from sandbox.app.input.rebinding import reset_keys
from sandbox.app.panels.dialogs import modal_backdrop
from sandbox.app.workspace import Workspace
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.ui import LARGE, SMALL, HitArea

_Row = tuple[str, str, str]  # what it rebinds, its keys, and what they do
_POINTER = (
    ("Left", "Select, drag, or draw a box"),
    ("Alt+drag", "Drag up and down"),
    ("Shift+drag", "Drag a face"),
    ("Ctrl+click", "Select more"),
    ("Ctrl+drag", "Select all in a rectangle"),
    ("Right", "Orbit"),
    ("Middle", "Pan, as Shift+right does"),
    ("Wheel", "Zoom at the pointer"),
    ("Esc", "Cancel, or deselect"),
)
_CONTROLS = {"walk": "Walk, or let go of a ledge", "jump": "Jump, or climb onto a ledge", "climb": "Climb a wall"}
_SPARE = "With no key"
_COLUMNS = (("Player", "Pointer", "Time", "Level"), ("Tools", "Edit", "Window"), ("View", "Show"))


def draw_keys(work: Workspace, commands: Commands) -> None:
    ui, close = work.ui, partial(setattr, work, "helping", False)
    screen = modal_backdrop(work, close)
    rect = pygame.Rect(0, 0, min(ui.px(1040), screen.width), screen.height - ui.px(52))
    rect.center = screen.center
    ui.panel("help", rect, floating=True)
    header = Column(ui, rect.inflate(-ui.px(28), -ui.px(16)))
    title, words, reset, done = header.cells(0.7, 7, 1, 0.8, height=24, gap=4)
    ui.text("Keys", title, size=LARGE)
    hint = work.rebinding_note or (
        "Press the new key, or Esc to keep the old." if work.rebinding else "Click a row to change its key."
    )
    ui.text(hint, words, theme.YELLOW if work.rebinding_note or work.rebinding else theme.FAINT)
    ui.button(
        "reset keys", reset, "Reset all", partial(reset_keys, work, commands) if work.preferences.keys else None
    )
    ui.button("close help", done, "Close", close)
    groups = _groups(work, commands)
    area = pygame.Rect(header.rect.x, header.y, header.rect.width, header.rect.bottom - header.y)
    with Column(ui, area, "keys") as whole:
        top, third = whole.y, area.width // 3
        for n, names in enumerate(_COLUMNS):
            column = Column(ui, pygame.Rect(area.x + n * third, top, third - ui.px(12), area.height))
            for name in names:
                column.heading(name)
                for row in groups[name]:
                    _row(work, column, *row)
            whole.y = max(whole.y, column.y)
        whole.heading(_SPARE)
        top = whole.y
        for n in range(3):
            column = Column(ui, pygame.Rect(area.x + n * third, top, third - ui.px(12), area.height))
            for row in groups[_SPARE][n::3]:
                _row(work, column, *row)
            whole.y = max(whole.y, column.y)


def _groups(work: Workspace, commands: Commands) -> dict[str, list[_Row]]:
    groups = {
        name: [(each.name, each.shortcut, each.tip) for each in group if each.keys]
        for name, group in commands.groups.items()
    }
    controls = [
        (CONTROL + role, keys, _CONTROLS.get(role, role.capitalize()))
        for role, keys in work.keys.key_names().items()
    ]
    groups["Show"] += groups["Player"]
    groups[_SPARE] = [
        (each.name, "", each.label) for group in commands.groups.values() for each in group if not each.keys
    ]
    return groups | {"Player": controls, "Pointer": [("", *each) for each in _POINTER]}


def _row(work: Workspace, column: Column, name: str, keys: str, does: str) -> None:
    ui, (left, right) = work.ui, column.cells(1, 2.7, height=15, gap=0)

    def ask() -> None:
        work.rebinding, work.rebinding_note = name, ""

    if name and (ui.add(HitArea(f"rebind {name}", left.union(right), press=ask)) or work.rebinding == name):
        ui.screen.fill(theme.ACTIVE if work.rebinding == name else theme.BUTTON, left.union(right))
    ui.text(keys or "none", left, theme.YELLOW if keys else theme.DISABLED, size=SMALL)
    ui.text(does, right, size=SMALL)
