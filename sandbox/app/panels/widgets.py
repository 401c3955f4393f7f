"""Small widgets that several panels share."""

import pygame

from sandbox.app.input.commands import Command
from sandbox.view.strokes import Pen
from sandbox.view.ui import Action, HitArea, Ui

_SWATCH = 24  # pixels wide, at an interface scale of 1
_DASH = 6
_DASH_STARTS = (0, 9, 18)


def command_button(ui: Ui, command: Command, rect: pygame.Rect, label: str | None = None) -> None:
    """Draw a button that runs a command. It bears the command's label, unless it is given another."""
    press = command.run if command.enabled() else None
    if label is None:
        label = command.label
    ui.button(command.name, rect, label, press, command.tooltip, bool(command.on()))


def state_of(command: Command) -> object:
    """Return a value that changes whenever a command's button does."""
    return command, bool(command.enabled()), bool(command.on())


def command_checkbox(ui: Ui, command: Command, rect: pygame.Rect) -> None:
    """Draw a checkbox for a command that is a switch."""
    ui.checkbox(command.name, rect, command.label, bool(command.on()), command.run, command.tooltip)


def swatch(ui: Ui, rect: pygame.Rect, pen: Pen | None) -> None:
    """Draw a sample of a pen's line at the right end of a row."""
    if pen is None:
        return
    starts = _DASH_STARTS if pen.dashed else (0,)
    length = _DASH if pen.dashed else _SWATCH
    thickness = ui.px(pen.width)
    for start in starts:
        left = rect.right - ui.px(_SWATCH - start)
        ui.screen.fill(pen.colour, (left, rect.centery - thickness // 2, ui.px(length), thickness))


def shield(ui: Ui, name: str, press: Action | None) -> None:
    """Keep the pointer and its wheel from all that has been drawn so far."""
    ui.add(HitArea(name, ui.screen.get_rect(), press=press, wheel=lambda notches: None))


def veil(ui: Ui, press: Action | None = None) -> None:
    """Darken and shield all that has been drawn so far."""
    ui.screen.fill((110, 110, 110), special_flags=pygame.BLEND_RGB_MULT)
    shield(ui, "veil", press)
