"""The toolbar and its menus."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import pygame

from sandbox.app.editor.snapping import Snap
from sandbox.app.editor.tools import ADDITIONS
from sandbox.app.files import user_folder
from sandbox.app.input.commands import Command, Commands, Group
from sandbox.app.modes import Menu, Modes
from sandbox.app.panels.widgets import command_button, shield, state_of
from sandbox.formats.loading import bundled_levels
from sandbox.view import theme
from sandbox.view.retained import Retained
from sandbox.view.ui import SMALL, HitArea, Ui

# The commands that have buttons, in clusters that are never split between two rows.
_CLUSTERS = (
    ("save", "undo", "redo"),
    ("move", "rotate", "link", "ruler"),
    ("grid",),
    ("iso", "top", "front", "side", "quad"),
    ("help",),
)
_EDIT_HEADINGS = {
    "undo": "edit",
    "nudge left": "nudge",
    "grid": "snap",
    "group": "arrange",
}  # by what each is above
_MOST_RECENT = 6
_MOST_ROWS = 20  # A longer menu has two columns.
# These are in pixels, at an interface scale of 1.
_MARGIN = 6
_BUTTON_GAP = 2
_CLUSTER_GAP = 9
_ARROW_ROOM = 12  # beside a menu's title
_PADDING = 12  # of a button,
_LEAST_PADDING = 6  # and the least that it closes up to


@dataclass
class _Button:
    subject: Menu | Command
    label: str
    rect: pygame.Rect


@dataclass(frozen=True, slots=True)
class _Heading:
    text: str


def _in_columns(items: list[Command | _Heading]) -> list[list[Command | _Heading]]:
    """Return a menu as one column or, if it is long, as two that part at the heading nearest to its middle."""
    headings = [index for index, item in enumerate(items) if isinstance(item, _Heading) and index]
    if len(items) <= _MOST_ROWS or not headings:
        return [items]
    split = min(headings, key=lambda index: abs(index - len(items) / 2))
    return [items[:split], items[split:]]


class Toolbar:
    """The row of buttons along the top of the window, and the menu that hangs from one of them."""

    def __init__(
        self, ui: Ui, commands: Commands, modes: Modes, snap: Snap, open_level: Callable[[Path], object]
    ) -> None:
        self._ui = ui
        self._commands = commands
        self._modes = modes
        self._snap = snap
        self._open_level = open_level
        self._titles: dict[Menu, pygame.Rect] = {}  # where they were last drawn
        self._retained = Retained(ui)
        self._buttons: list[_Button] = []
        self._bar = pygame.Rect(0, 0, 0, 0)
        self._laid_out_for: object = None

    def draw(self) -> pygame.Rect:
        """Draw the toolbar, and return the room that it takes."""
        commands = [self._commands[name] for name in chain(*_CLUSTERS)]
        layout = (self._ui.screen.get_width(), self._ui.scale, self._snap.grid, commands)
        if layout != self._laid_out_for:
            self._laid_out_for = layout
            self._lay_out()
        shows = (layout, self._modes.find(Menu), [state_of(command) for command in commands])
        self._retained.draw(self._bar, shows, self._draw_buttons)
        return self._bar

    def _lay_out(self) -> None:
        clusters = [[self._button(menu) for menu in Menu]]
        clusters += [[self._button(self._commands[name]) for name in names] for names in _CLUSTERS]
        self._bar = self._arrange(clusters)
        self._buttons = list(chain(*clusters))

    def _draw_buttons(self) -> None:
        ui = self._ui
        ui.panel("toolbar", self._bar)
        for button in self._buttons:
            if isinstance(button.subject, Menu):
                self._draw_title(button.subject, button.rect)
            else:
                command_button(ui, button.subject, button.rect, button.label)

    def _button(self, subject: Menu | Command) -> _Button:
        """Return a button that is not yet placed, and is only as wide as what it shows."""
        ui = self._ui
        if isinstance(subject, Menu):
            label = subject.value
        elif subject is self._commands["grid"]:
            label = f"Grid {self._snap.grid:.2f}" if self._snap.grid else "Grid off  "
        else:
            label = subject.label
        rect = pygame.Rect(0, 0, ui.width(label, SMALL), ui.px(24))
        if isinstance(subject, Menu):
            rect.width += ui.px(_ARROW_ROOM)
        return _Button(subject, label, rect)

    def _arrange(self, clusters: list[list[_Button]]) -> pygame.Rect:
        """Pad and place the buttons, and return the bar that holds them.

        Fonts differ in width between systems. Where room is short the buttons close up, and then take another row.
        """
        ui = self._ui
        width = ui.screen.get_width()
        gap = ui.px(_BUTTON_GAP)
        buttons = list(chain(*clusters))
        spare = width - ui.px(_MARGIN) - ui.px(_CLUSTER_GAP) * (len(clusters) - 1)
        spare -= sum(button.rect.width + gap for button in buttons)
        padding = min(ui.px(_PADDING), spare // len(buttons))
        if padding < ui.px(_LEAST_PADDING):
            padding = ui.px(_PADDING)
        x = ui.px(_MARGIN)
        y = ui.px(5)
        for cluster in clusters:
            if x + sum(button.rect.width + padding + gap for button in cluster) > width:
                x = ui.px(_MARGIN)
                y += ui.px(27)
            for button in cluster:
                button.rect.width += padding
                button.rect.topleft = x, y
                x = button.rect.right + gap
            x += ui.px(_CLUSTER_GAP)
        return pygame.Rect(0, 0, width, y + ui.px(29))

    def _draw_title(self, menu: Menu, rect: pygame.Rect) -> None:
        ui = self._ui
        self._titles[menu] = rect
        is_open = self._modes.find(Menu) is menu
        ui.button(menu.value, rect, f"{menu.value}   ", partial(self._modes.push, menu), on=is_open)
        x = rect.right - ui.px(9)
        y = rect.centery + ui.px(3)
        size = ui.px(3)
        pygame.draw.polygon(ui.screen, theme.FAINT, ((x, y), (x - size, y - size), (x + size, y - size)))

    def draw_menu(self, menu: Menu) -> None:
        """Draw the open menu. A click on another title opens that one, and a click elsewhere closes it."""
        ui = self._ui
        shield(ui, "outside the menu", partial(self._modes.close, Menu))
        for other, rect in self._titles.items():
            if other is not menu:
                ui.add(HitArea(other.value, rect, press=partial(self._modes.push, other)))
        columns = _in_columns(self._items(menu))
        row_count = max(map(len, columns))
        title = self._titles[menu]
        height = min(ui.px(23), (ui.screen.get_height() - title.bottom - ui.px(14)) // row_count)
        panel = pygame.Rect(
            title.x, title.bottom + ui.px(2), ui.px(230) * len(columns), height * row_count + ui.px(8)
        )
        ui.panel("menu", panel, floating=True)
        first_row = pygame.Rect(panel.x + ui.px(4), panel.y + ui.px(4), ui.px(222), height)
        for column, items in enumerate(columns):
            for index, item in enumerate(items):
                self._draw_item(item, first_row.move(column * ui.px(230), index * height))

    def _draw_item(self, item: Command | _Heading, row: pygame.Rect) -> None:
        ui = self._ui
        words = pygame.Rect(row.x + ui.px(20), row.y, row.width - ui.px(26), row.height)
        if isinstance(item, _Heading):
            ui.screen.fill(theme.BUTTON, (row.x, row.y + 1, row.width, 1))
            ui.text(item.text.upper(), words, theme.FAINT, size=SMALL - 1)
            return
        enabled = bool(item.enabled())
        hovered = ui.add(HitArea(f"menu {item.name}", row, press=partial(self._choose, item) if enabled else None))
        if hovered and enabled:
            ui.screen.fill(theme.ACTIVE, row)
        if item.on():
            pygame.draw.circle(ui.screen, theme.BLUE, (row.x + ui.px(9), row.centery), ui.px(4))
        ui.text(item.label, words, theme.TEXT if enabled else theme.DISABLED)
        ui.text(item.shortcut, words, theme.FAINT, "right", SMALL)

    def _choose(self, command: Command) -> None:
        self._modes.close(Menu)
        command.run()

    def _items(self, menu: Menu) -> list[Command | _Heading]:
        commands = self._commands
        groups = commands.groups
        match menu:
            case Menu.LEVEL:
                return self._level_items()
            case Menu.EDIT:
                return self._edit_items()
            case Menu.ADD:
                return self._add_items()
            case Menu.VIEW:
                on_the_bar = set(chain(*_CLUSTERS))
                camera = [command for command in groups[Group.VIEW] if command.name not in on_the_bar]
                return [*camera, commands["orbit"], commands["pan"], _Heading("window"), *groups[Group.WINDOW]]
            case Menu.SHOW:
                return [*groups[Group.SHOW]]
            case Menu.PLAYER:
                placing = [commands["player"], commands["goal"], commands["reset"]]
                return [_Heading("character"), *groups[Group.PLAYER], _Heading("place"), *placing]

    def _edit_items(self) -> list[Command | _Heading]:
        items: list[Command | _Heading] = []
        for command in self._commands.groups[Group.EDIT]:
            if command.name in _EDIT_HEADINGS:
                items.append(_Heading(_EDIT_HEADINGS[command.name]))
            items.append(command)
        return items

    def _add_items(self) -> list[Command | _Heading]:
        items: list[Command | _Heading] = []
        for heading, placeables in ADDITIONS.items():
            items += [_Heading(heading), *(self._commands[placeable.name] for placeable in placeables)]
        return items

    def _level_items(self) -> list[Command | _Heading]:
        def opener(path: Path, label: str) -> Command:
            return Command(f"open {path}", label, (), str(path), partial(self._open_level, path))

        items: list[Command | _Heading] = [*self._commands.groups[Group.LEVEL]]
        items.remove(self._commands["help"])
        items.append(_Heading("bundled"))
        items += [opener(path, name) for name, path in bundled_levels().items()]
        recent = user_folder.recent_levels()[:_MOST_RECENT]
        if recent:
            items.append(_Heading("recent"))
            items += [opener(path, path.name) for path in recent]
        return items
