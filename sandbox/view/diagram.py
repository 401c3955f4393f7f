"""The state machine as a picture, with the current state and the last transition lit."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial

import pygame

from sandbox.player.moveset import MoveEntry
from sandbox.player.states import AnyState, Transition
from sandbox.player.states import State as S
from sandbox.sim.character import Character
from sandbox.view import theme
from sandbox.view.ui import SMALL, HitArea, Ui

# The column and the row of each state.
_GRID = {
    S.Walking: (0, 0), S.Turning: (2, 0),
    S.Running: (0, 1), S.Idle: (1, 0.6), S.Climbing: (2, 1.6),
    S.BeginJump: (0, 2), S.Landing: (1, 2),
    S.Jumping: (0, 3.2), S.Falling: (1, 3.2), S.Hanging: (2, 3.2),
    S.Shimmying: (2, 4.2),
}  # fmt: skip
_LAST_STATE_ROW = 4.2
_FIRST_MOVE_ROW = 5
_MOVE_ROW_SPACING = 0.8
_COLUMNS = 3
_BOX_HEIGHT = 21
_ROW_PITCH = 36  # pixels from one row to the next
# Any other transition is drawn only when it is taken.
_USUAL_TRANSITIONS = (
    (S.Idle, S.Turning), (S.Idle, S.Running), (S.Idle, S.Walking), (S.Walking, S.Running), (S.Idle, S.BeginJump),
    (S.BeginJump, S.Jumping), (S.Jumping, S.Falling), (S.Falling, S.Landing), (S.Landing, S.Idle),
    (S.Falling, S.Hanging), (S.Hanging, S.Shimmying), (S.Hanging, S.Climbing), (S.Falling, S.Climbing),
    (S.Climbing, S.Idle),
)  # fmt: skip


def diagram_height(moves: Sequence[MoveEntry]) -> int:
    """Return the diagram's height at an interface scale of 1. The moves stand in rows below the eleven states."""
    move_rows = math.ceil(len(moves) / _COLUMNS)
    return _BOX_HEIGHT + round((_LAST_STATE_ROW + move_rows * _MOVE_ROW_SPACING) * _ROW_PITCH)


def draw_diagram(
    ui: Ui,
    rect: pygame.Rect,
    character: Character,
    last: Transition | None,
    breaks: Collection[str],
    toggle: Callable[[str], object],
) -> None:
    """Draw a character's states. Those in `breaks` get a dot, and a click calls `toggle` with a state's name."""
    boxes = _lay_out(ui, rect, character)
    for source, target in _USUAL_TRANSITIONS:
        ends = (boxes[source].center, boxes[target].center)
        if ui.px(1) > 1:
            pygame.draw.line(ui.screen, theme.DISABLED, *ends, ui.px(1))
        else:
            pygame.draw.aaline(ui.screen, theme.DISABLED, *ends)
    current = character.state
    for state, box in boxes.items():
        name = state.name
        hovered = ui.add(HitArea(f"break on {name}", box, f"Pause on entering {name}", partial(toggle, name)))
        if state == current:
            fill = theme.state_colour(name, character.moveset)
            text_colour = theme.INK
        else:
            fill = theme.HOVER if hovered else theme.BUTTON
            text_colour = theme.TEXT
        pygame.draw.rect(ui.screen, fill, box, border_radius=ui.px(5))
        ui.text(name, box, text_colour, "centre", SMALL - 1)
        if name in breaks:
            pygame.draw.circle(ui.screen, theme.RED, (box.x + ui.px(3), box.y + ui.px(2)), ui.px(5))
    if last and last.source and last.source != last.target and last.source in boxes and last.target in boxes:
        _draw_arrow(ui, boxes[last.source], boxes[last.target], theme.RED if last.refused else theme.WHITE)


def _lay_out(ui: Ui, rect: pygame.Rect, character: Character) -> dict[AnyState, pygame.Rect]:
    """Return the box of each of the eleven states, and of each move that the character has."""
    grid: dict[AnyState, tuple[float, float]] = dict(_GRID.items())
    for index, move in enumerate(character.moves.enabled):
        move_row, move_column = divmod(index, _COLUMNS)
        grid[move.entry.state] = (move_column, _FIRST_MOVE_ROW + move_row * _MOVE_ROW_SPACING)
    width = rect.width // _COLUMNS - ui.px(9)
    height = ui.px(_BOX_HEIGHT)
    column_pitch = (rect.width - width) / (_COLUMNS - 1)
    return {
        state: pygame.Rect(rect.x + column * column_pitch, rect.y + ui.px(row * _ROW_PITCH), width, height)
        for state, (column, row) in grid.items()
    }


def _draw_arrow(ui: Ui, source: pygame.Rect, target: pygame.Rect, colour: theme.Colour) -> None:
    """Draw an arrow from the rim of one box to the rim of another."""
    line = (source.center, target.center)
    within_source = list(source.clipline(line))
    within_target = list(target.clipline(line))
    tail = pygame.Vector2(within_source[-1])
    tip = pygame.Vector2(within_target[0])
    back = (tail - tip).normalize() * ui.px(9)
    pygame.draw.line(ui.screen, colour, tail, tip, ui.px(2))
    pygame.draw.polygon(ui.screen, colour, (tip, tip + back.rotate(28), tip + back.rotate(-28)))
