"""The Inspect tab's rows for a character: its variables, its keys, and what it has lately done."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import pygame

from sandbox.app.playback import Playback
from sandbox.app.sources.source import TickSource
from sandbox.player.states import Transition
from sandbox.sim.character import Character
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.hud import Readout, draw_details
from sandbox.view.ui import SMALL, HitArea

_KEY_SIGNS = {"Semicolon": ";", "Apostrophe": "'", "Slash": "/", "BackSlash": "\\", "QuoteLeft": "`"}
_PAST_ROWS = 14  # transitions that are listed up to the present tick,
_FUTURE_ROWS = 4  # and after it
_PRESS_HISTORY_SECONDS = 5.0  # seconds before the present tick in which ignored presses are listed


@dataclass(frozen=True, slots=True)
class _EventRow:
    """A row of the list: a transition, or a press that did nothing."""

    tick: int
    name: str
    cause: str
    is_failure: bool


@dataclass
class PlayerRows:
    """The rows of the character that the HUD shows, which is the player unless it is given as `npc`."""

    playback: Playback
    readout: Readout
    npc: Character | None
    key_names: Mapping[str, str]

    def draw(self, column: Column) -> None:
        column.heading(self.readout.name)
        draw_details(column, self.readout)
        if not self.npc:
            _draw_keys(column, self.playback.source, self.key_names)
        event_rows = self._event_rows()
        if event_rows:
            column.heading("transitions")
        for event_row in sorted(event_rows, key=lambda event_row: -event_row.tick):
            if column.y > column.rect.bottom - column.ui.px(15):
                break
            self._draw_event_row(column, event_row)

    def _event_rows(self) -> list[_EventRow]:
        if self.npc:
            return [_of_transition(tick, transition) for tick, transition in self.npc.recent]
        source = self.playback.source
        count = source.log.transitions_by(source.tick)
        transitions = source.log.transitions[max(0, count - _PAST_ROWS) : count + _FUTURE_ROWS]
        presses = source.ignored_presses(
            source.tick - round(_PRESS_HISTORY_SECONDS * source.tick_rate), source.tick
        )
        event_rows = [_of_transition(tick, transition) for tick, transition in transitions]
        for press in presses:
            event_rows.append(_EventRow(press.tick, f"{press.button.capitalize()} ignored", press.reason, True))
        return event_rows

    def _draw_event_row(self, column: Column, event_row: _EventRow) -> None:
        """Draw a row that seeks to its tick. One that lies ahead is faint."""
        ui = column.ui
        tick = event_row.tick
        tick_cell, name_cell = column.cells(1, 5, height=15, gap=0)
        row = tick_cell.union(name_cell)
        tip = f"Tick {tick}: {event_row.name}: {event_row.cause}"
        if ui.add(HitArea(f"transition {tick}", row, tip, partial(self.playback.seek, tick))):
            ui.screen.fill(theme.BUTTON, row)
        colour = theme.RED if event_row.is_failure else theme.TEXT
        faint = theme.FAINT
        if tick > self.playback.source.tick:
            colour = theme.DISABLED
            faint = theme.DISABLED
        ui.text(str(tick), tick_cell, faint, size=SMALL)
        ui.text(event_row.name, name_cell, colour, size=SMALL)
        used = ui.width(event_row.name, SMALL) + ui.px(5)
        cause_cell = pygame.Rect(name_cell.x + used, name_cell.y, name_cell.width - used, name_cell.height)
        ui.text(event_row.cause, cause_cell, faint, size=SMALL)


def _of_transition(tick: int, transition: Transition) -> _EventRow:
    name = f"{transition.target.name} refused" if transition.refused else transition.target.name
    return _EventRow(tick, name, transition.cause, transition.refused)


def _draw_keys(column: Column, source: TickSource, key_names: Mapping[str, str]) -> None:
    """Name the keys of a game's own actions, or of the player's moves beyond jumping and walking."""
    buttons = source.buttons() if source.character else ()
    extras = [button for button in buttons if button in key_names and button not in ("jump", "walk")]
    if extras:
        column.note(".  ".join(f"{button.capitalize()}: {key_names[button]}" for button in extras))
    if source.key_help():
        _draw_game_keys(column, source.key_help())


def _draw_game_keys(column: Column, keys: Sequence[tuple[str, str]]) -> None:
    """List a game's actions two to a row, each after its first key. Its tip has all of them."""
    ui = column.ui
    column.heading("keys")
    for first in range(0, len(keys), 2):
        for (action, names), cell in zip(keys[first : first + 2], column.cells(1, 1, height=15, gap=0)):
            key = _KEY_SIGNS.get(names, names.partition(" or ")[0])
            indent = max(ui.width(key, SMALL) + ui.px(4), ui.px(14))
            ui.text(key, cell, size=SMALL)
            ui.text(
                action,
                pygame.Rect(cell.x + indent, cell.y, cell.width - indent, cell.height),
                theme.FAINT,
                size=SMALL,
            )
            ui.add(HitArea(f"keys of {action}", cell, f"{action}: {names}"))
