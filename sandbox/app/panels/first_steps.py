"""The card of three things to try, which stays until each has been done."""

from collections.abc import Mapping
from dataclasses import dataclass

import pygame

from sandbox.app.files.preferences import FirstStep, Preferences
from sandbox.app.input.commands import Commands
from sandbox.view import theme
from sandbox.view.icons import icon
from sandbox.view.ui import SMALL, HitArea, Ui

# These are in pixels, at an interface scale of 1.
_ROW = 20
_PADDING = 9
_BULLET = 22
_GAP = 10


@dataclass(frozen=True, slots=True)
class _Hint:
    action: str
    result: str
    steps: frozenset[FirstStep]  # It is done once all of these are.


def draw_first_steps(
    ui: Ui, viewport: pygame.Rect, preferences: Preferences, commands: Commands, key_names: Mapping[str, str]
) -> None:
    """Draw the card in the bottom right corner, with a tick beside what has been done."""
    hints = _hints(commands, key_names)
    action_width = max(ui.width(hint.action, SMALL, bold=True) for hint in hints) + ui.px(_GAP)
    result_width = max(ui.width(hint.result, SMALL) for hint in hints) + ui.px(2)
    rect = pygame.Rect(0, 0, ui.px(_BULLET) + action_width + result_width, ui.px(_ROW) * (len(hints) + 1))
    rect.inflate_ip(2 * ui.px(_PADDING), ui.px(_PADDING))
    rect.bottomright = viewport.right - ui.px(8), viewport.bottom - ui.px(8)
    ui.panel("first steps", rect, floating=True)
    row = pygame.Rect(rect.x + ui.px(_PADDING), rect.y + ui.px(4), rect.width - 2 * ui.px(_PADDING), ui.px(_ROW))
    ui.text("THREE THINGS TO TRY", row, theme.FAINT, size=SMALL - 2, bold=True)
    _draw_close_button(ui, pygame.Rect(row.right - row.height, row.y, row.height, row.height), preferences)
    for number, hint in enumerate(hints, start=1):
        row = row.move(0, row.height)
        is_done = hint.steps <= preferences.tried
        if is_done:
            ui.screen.blit(icon("tick", theme.GREEN, ui.px(16)), row.move(0, ui.px(2)))
        else:
            ui.text(str(number), row.move(ui.px(3), 0), theme.FAINT, size=SMALL)
        words = row.move(ui.px(_BULLET), 0)
        ui.text(hint.action, words, theme.DISABLED if is_done else theme.YELLOW, size=SMALL, bold=True)
        ui.text(hint.result, words.move(action_width, 0), theme.DISABLED if is_done else theme.TEXT, size=SMALL)


def _hints(commands: Commands, key_names: Mapping[str, str]) -> list[_Hint]:
    first_keys = {control: names.partition(" or ")[0] for control, names in key_names.items()}
    directions = [first_keys[control] for control in ("forward", "left", "back", "right")]
    separator = "" if all(len(key) == 1 for key in directions) else " "
    running = f"{separator.join(directions)}, {first_keys['jump']}"
    pause, back, step = (commands[name].shortcut for name in ("pause", "back", "step"))
    return [
        _Hint("Drag a box", "and watch its ledges re-clip", frozenset({FirstStep.DRAG})),
        _Hint(running, "to run and jump", frozenset({FirstStep.RUN, FirstStep.JUMP})),
        _Hint(f"{pause}, then {back} or {step}", "to pause, and step by a tick", frozenset({FirstStep.STEP})),
    ]


def _draw_close_button(ui: Ui, rect: pygame.Rect, preferences: Preferences) -> None:
    hovered = ui.add(
        HitArea("close first steps", rect, "Close this for good", lambda: preferences.note_tried(*FirstStep))
    )
    picture = icon("cross", theme.WHITE if hovered else theme.FAINT, ui.px(14))
    ui.screen.blit(picture, picture.get_rect(center=rect.center))
