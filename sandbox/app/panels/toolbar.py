"""The toolbar and its menus."""

from functools import partial
from itertools import chain
from pathlib import Path

import pygame

from sandbox.app.editor.edit_commands import PLACEABLE
from sandbox.app.files import user_folder
from sandbox.app.files.documents import Documents
from sandbox.app.input.commands import Commands
from sandbox.app.input.shortcuts import Command
from sandbox.app.workspace import Workspace
from sandbox.formats.loading import bundled_levels
from sandbox.view import theme
from sandbox.view.ui import SMALL, HitArea, Ui

_MENUS = ("Level", "Edit", "Add", "View", "Show", "Player")
_BAR = (
    _MENUS,
    ("save", "undo", "redo"),
    ("move", "lift", "resize", "rotate", "link", "ruler"),
    ("grid",),
    ("iso", "top", "front", "side", "quad"),
    ("help",),
)


def command_button(ui: Ui, command: Command, rect: pygame.Rect, label: str | None = None) -> None:
    press = command.run if command.enabled() else None
    on = bool(command.on and command.on())
    ui.button(command.name, rect, command.label if label is None else label, press, command.tooltip, on)


def draw_toolbar(work: Workspace, commands: Commands, width: int) -> pygame.Rect:
    """In a narrow window the buttons close up, and then take a second row.

    Fonts differ in width between systems.
    """
    ui, placed = work.ui, []
    x, y = ui.px(6), ui.px(5)
    bare = {
        name: ui.width(_label(work, commands, name), SMALL) + ui.px(12) * (name in _MENUS) for name in chain(*_BAR)
    }
    spare = width - x - sum(bare.values()) - ui.px(2) * len(bare) - ui.px(9) * (len(_BAR) - 1)
    padding = min(ui.px(12), spare // len(bare)) if spare >= ui.px(6) * len(bare) else ui.px(12)
    for group in _BAR:
        labels = [_label(work, commands, name) for name in group]
        widths = [bare[name] + padding for name in group]
        if x + sum(widths) + ui.px(2) * len(widths) > width:
            x, y = ui.px(6), y + ui.px(27)
        for name, label, each in zip(group, labels, widths):
            placed.append((name, label, pygame.Rect(x, y, each, ui.px(24))))
            x += each + ui.px(2)
        x += ui.px(9)
    bar = pygame.Rect(0, 0, width, y + ui.px(29))
    ui.panel("toolbar", bar)
    for name, label, rect in placed:
        if name in _MENUS:
            ui.button(name, rect, f"{label}   ", partial(setattr, work, "menu", name), on=work.menu == name)
            tip, size = (rect.right - ui.px(9), rect.centery + ui.px(3)), ui.px(3)
            pygame.draw.polygon(
                ui.screen, theme.FAINT, (tip, (tip[0] - size, tip[1] - size), (tip[0] + size, tip[1] - size))
            )
        else:
            command_button(ui, commands[name], rect, label)
    return bar


def _label(work: Workspace, commands: Commands, name: str) -> str:
    if name == "grid":
        return f"Grid {work.snap.grid:.2f}" if work.snap.grid else "Grid off  "
    return name if name in _MENUS else commands[name].label


def _items(work: Workspace, commands: Commands, files: Documents) -> list[Command | str]:
    """Text is a heading."""

    def level(path: Path, label: str) -> Command:
        return Command(f"open {path}", label, (), str(path), partial(files.open, path))

    if work.menu == "Level":
        recent = [level(path, path.name) for path in user_folder.recent_levels()[:6]]
        bundled = [level(path, name) for name, path in bundled_levels().items()]
        own = [each for each in commands.groups["Level"] if each.name != "help"]
        return [*own, "bundled", *bundled, *["recent"] * bool(recent), *recent]
    if work.menu == "Add":
        return [commands[name] for name in PLACEABLE if name not in ("player", "goal")]
    if work.menu == "Player":
        return [
            "character",
            *commands.groups["Player"],
            "place",
            *(commands[name] for name in ("player", "goal", "reset")),
        ]
    if work.menu == "View":
        return [
            *commands.groups["View"][5:],
            commands["orbit"],
            commands["pan"],
            "window",
            *commands.groups["Window"],
        ]
    return list(commands.groups[work.menu])


def draw_menu(work: Workspace, commands: Commands, files: Documents) -> None:
    ui, items = work.ui, _items(work, commands, files)
    titles = [hit_area for hit_area in ui.hit_areas if hit_area.name in _MENUS]
    loader = next(hit_area.rect for hit_area in titles if hit_area.name == work.menu)

    def choose(command: Command | None) -> None:
        work.menu = ""
        if command:
            command.run()

    ui.add(HitArea("outside the menu", ui.screen.get_rect(), press=partial(choose, None)))
    ui.hit_areas += [hit_area for hit_area in titles if hit_area.name != work.menu]
    height = min(ui.px(23), (ui.screen.get_height() - loader.bottom - ui.px(14)) // len(items))
    menu = pygame.Rect(loader.x, loader.bottom + ui.px(2), ui.px(250), height * len(items) + ui.px(8))
    ui.panel("menu", menu, floating=True)
    for index, item in enumerate(items):
        row = pygame.Rect(menu.x + ui.px(4), menu.y + ui.px(4) + index * height, menu.width - ui.px(8), height)
        words = pygame.Rect(row.x + ui.px(20), row.y, row.width - ui.px(26), height)
        if isinstance(item, str):
            ui.screen.fill(theme.BUTTON, (row.x, row.y + 1, row.width, 1))
            ui.text(item.upper(), words, theme.FAINT, size=SMALL - 1)
            continue
        enabled = bool(item.enabled())
        if ui.add(HitArea(f"menu {item.name}", row, press=partial(choose, item) if enabled else None)) and enabled:
            ui.screen.fill(theme.ACTIVE, row)
        if item.on and item.on():
            pygame.draw.circle(ui.screen, theme.BLUE, (row.x + ui.px(9), row.centery), ui.px(4))
        ui.text(item.label, words, theme.TEXT if enabled else theme.DISABLED)
        ui.text(item.shortcut, words, theme.FAINT, "right", SMALL)
