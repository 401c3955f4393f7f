"""The state machine as a picture, with the current state and the last transition lit."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

import pygame

from sandbox.player.moveset import MoveEntry
from sandbox.player.states import AnyState, Transition
from sandbox.player.states import State as S
from sandbox.sim.character import Character
from sandbox.view import theme
from sandbox.view.ui import SMALL, HitArea, Ui

_GRID = {
    S.Walking: (0, 0), S.Turning: (2, 0),
    S.Running: (0, 1), S.Idle: (1, 0.6), S.Climbing: (2, 1.6),
    S.BeginJump: (0, 2), S.Landing: (1, 2),
    S.Jumping: (0, 3.2), S.Falling: (1, 3.2), S.Hanging: (2, 3.2),
    S.Shimmying: (2, 4.2),
}  # fmt: skip
_ROW, _PITCH = 21, 36  # the height of a box, and from one row to the next
# The usual ways. Any other is drawn when it is taken.
_WAYS = (
    (S.Idle, S.Turning), (S.Idle, S.Running), (S.Idle, S.Walking), (S.Walking, S.Running), (S.Idle, S.BeginJump),
    (S.BeginJump, S.Jumping), (S.Jumping, S.Falling), (S.Falling, S.Landing), (S.Landing, S.Idle),
    (S.Falling, S.Hanging), (S.Hanging, S.Shimmying), (S.Hanging, S.Climbing), (S.Falling, S.Climbing),
    (S.Climbing, S.Idle),
)  # fmt: skip


def diagram_height(moves: Sequence[MoveEntry]) -> int:
    """At an interface scale of 1. The moves stand in rows of their own, below the eleven states."""
    return _ROW + round((4.2 + -(-len(moves) // 3) * 0.8) * _PITCH)


def draw_diagram(
    ui: Ui,
    rect: pygame.Rect,
    character: Character,
    last: Transition | None,
    breaks: Collection[str],
    toggle: Callable[[str], object],
) -> None:
    width, height, state = rect.width // 3 - ui.px(9), ui.px(_ROW), character.state
    grid: dict[AnyState, tuple[float, float]] = dict(_GRID.items())
    grid |= {entry.state: (n % 3, 5 + n // 3 * 0.8) for n, (entry, _) in enumerate(character.moves.enabled)}
    boxes = {
        each: pygame.Rect(rect.x + x * (rect.width - width) / 2, rect.y + ui.px(y * _PITCH), width, height)
        for each, (x, y) in grid.items()
    }
    for source, target in _WAYS:
        ends = boxes[source].center, boxes[target].center
        if ui.px(1) > 1:
            pygame.draw.line(ui.screen, theme.DISABLED, *ends, ui.px(1))
        else:
            pygame.draw.aaline(ui.screen, theme.DISABLED, *ends)
    for each, box in boxes.items():
        hovered = ui.add(
            HitArea(f"break on {each.name}", box, f"Pause on entering {each.name}", partial(toggle, each.name))
        )
        fill = (
            theme.state_colour(each.name, character.moveset)
            if each == state
            else theme.HOVER
            if hovered
            else theme.BUTTON
        )
        pygame.draw.rect(ui.screen, fill, box, border_radius=ui.px(5))
        ui.text(each.name, box, theme.INK if each == state else theme.TEXT, "centre", SMALL - 1)
        if each.name in breaks:
            pygame.draw.circle(ui.screen, theme.RED, (box.x + ui.px(3), box.y + ui.px(2)), ui.px(5))
    if last and last.source and last.source != last.target and last.source in boxes and last.target in boxes:
        line = (boxes[last.source].center, boxes[last.target].center)
        leaving, entering = (list(boxes[each].clipline(line)) for each in (last.source, last.target))
        tail, tip = pygame.Vector2(leaving[1]), pygame.Vector2(entering[0])
        colour, back = theme.RED if last.refused else theme.WHITE, (tail - tip).normalize() * ui.px(9)
        pygame.draw.line(ui.screen, colour, tail, tip, ui.px(2))
        pygame.draw.polygon(ui.screen, colour, (tip, tip + back.rotate(28), tip + back.rotate(-28)))
