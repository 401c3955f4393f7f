"""The card of three things to try, which stays until each has been done."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import pygame

from sandbox.app.files.preferences import FirstStep, Preferences
from sandbox.app.input.commands import Commands
from sandbox.view import theme
from sandbox.view.icons import icon
from sandbox.view.retained import Retained
from sandbox.view.ui import SMALL, HitArea, Ui

# These are in pixels, at an interface scale of 1.
_ROW = 22
_PADDING = 9
_BULLET = 16
_GAP = 4


@dataclass(frozen=True, slots=True)
class _Hint:
    keys: Sequence[str]
    words: str
    steps: frozenset[FirstStep]  # It is done once all of these are.


class FirstStepsCard:
    """The card in the bottom left corner, with a tick beside what has been done."""

    def __init__(self, ui: Ui, preferences: Preferences, commands: Commands) -> None:
        self._ui = ui
        self._preferences = preferences
        self._commands = commands
        self._retained = Retained(ui)

    def draw(self, viewport: pygame.Rect, key_names: Mapping[str, str]) -> None:
        ui = self._ui
        hints = _hints(self._commands, key_names)
        keys_width = max(sum(_cap_width(ui, key) + ui.px(3) for key in hint.keys) for hint in hints) + ui.px(_GAP)
        words_width = max(ui.width(hint.words, SMALL) for hint in hints) + ui.px(2)
        rect = pygame.Rect(0, 0, ui.px(_BULLET) + keys_width + words_width, ui.px(_ROW) * (len(hints) + 1))
        rect.inflate_ip(2 * ui.px(_PADDING), ui.px(_PADDING))
        rect.bottomleft = viewport.left + ui.px(8), viewport.bottom - ui.px(8)
        draw = partial(_draw_card, ui, rect, hints, keys_width, self._preferences)
        self._retained.draw(rect, (hints, frozenset(self._preferences.tried)), draw)


def _draw_card(ui: Ui, rect: pygame.Rect, hints: list[_Hint], keys_width: int, preferences: Preferences) -> None:
    ui.card("first steps", rect)
    row = pygame.Rect(rect.x + ui.px(_PADDING), rect.y + ui.px(3), rect.width - 2 * ui.px(_PADDING), ui.px(_ROW))
    ui.text("THREE THINGS TO TRY", row, theme.FAINT, size=SMALL - 2, bold=True)
    _draw_close_button(ui, pygame.Rect(row.right - row.height, row.y, row.height, row.height), preferences)
    for number, hint in enumerate(hints, start=1):
        row = row.move(0, row.height)
        is_done = hint.steps <= preferences.tried
        if is_done:
            ui.screen.blit(icon("tick", theme.GREEN, ui.px(16)), row.move(-ui.px(2), ui.px(3)))
        else:
            ui.text(str(number), row, theme.FAINT, size=SMALL)
        _draw_key_caps(ui, row.move(ui.px(_BULLET), 0), hint.keys, theme.DISABLED if is_done else theme.YELLOW)
        words = row.move(ui.px(_BULLET) + keys_width, 0)
        ui.text(hint.words, words, theme.DISABLED if is_done else theme.TEXT, size=SMALL)


def _hints(commands: Commands, key_names: Mapping[str, str]) -> list[_Hint]:
    first_keys = {control: names.partition(" or ")[0] for control, names in key_names.items()}
    directions = [first_keys[control] for control in ("forward", "left", "back", "right")]
    separator = "" if all(len(key) == 1 for key in directions) else " "
    running = [separator.join(directions), first_keys["jump"]]
    stepping = [commands[name].shortcut for name in ("pause", "back", "step")]
    return [
        _Hint(["Drag"], "a box: its ledges re-clip", frozenset({FirstStep.DRAG})),
        _Hint(running, "run and jump", frozenset({FirstStep.RUN, FirstStep.JUMP})),
        _Hint(stepping, "pause, step back, step on", frozenset({FirstStep.STEP})),
    ]


def _cap_width(ui: Ui, key: str) -> int:
    return max(ui.width(key, SMALL, bold=True) + ui.px(10), ui.px(20))


def _draw_key_caps(ui: Ui, row: pygame.Rect, keys: Sequence[str], colour: theme.Colour) -> None:
    left = row.x
    for key in keys:
        cap = pygame.Rect(left, row.y + ui.px(2), _cap_width(ui, key), row.height - ui.px(4))
        pygame.draw.rect(ui.screen, theme.BUTTON, cap, border_radius=ui.px(3))
        ui.text(key, cap, colour, "centre", SMALL, bold=True)
        left = cap.right + ui.px(3)


def _draw_close_button(ui: Ui, rect: pygame.Rect, preferences: Preferences) -> None:
    hovered = ui.add(
        HitArea("close first steps", rect, "Close this for good", lambda: preferences.note_tried(*FirstStep))
    )
    picture = icon("cross", theme.WHITE if hovered else theme.FAINT, ui.px(14))
    ui.screen.blit(picture, picture.get_rect(center=rect.center))
