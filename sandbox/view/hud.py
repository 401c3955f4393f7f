"""The HUD: a character's variables, its clip, and what it has lately done."""

from collections.abc import Sequence

import pygame

from sandbox.geometry.vec import norm, show
from sandbox.player.states import Transition
from sandbox.sim.character import Character
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.ui import LARGE, SMALL, HitArea

_MOST_FLAGS = 6


def draw_character(column: Column, character: Character, tick: int, statuses: Sequence[tuple[str, str]]) -> None:
    """Draw a character's state, variables and clip. `statuses` has the name and value of each further row."""
    _draw_title(column, character)
    _draw_variables(column, character)
    for name, value in statuses:
        column.pair(name, value, theme.YELLOW)
    if character.flags:
        _draw_flags(column, sorted(character.flags))
    column.pair("position", show(character.position))
    column.pair("tick", str(tick))
    _draw_clip(column, character)
    _draw_obstacle(column, character)


def _draw_title(column: Column, character: Character) -> None:
    ui = column.ui
    row = column.row(24, 1)
    colour = theme.state_colour(character.state.name, character.moveset)
    pygame.draw.circle(ui.screen, colour, (row.x + ui.px(6), row.centery), ui.px(6))
    ui.text(character.state.name, row.move(ui.px(18), 0), size=LARGE)
    name_rect = pygame.Rect(row.right - ui.px(70), row.y, ui.px(70), row.height)
    ui.text(character.name, name_rect, theme.FAINT, "right", SMALL)


def _draw_variables(column: Column, character: Character) -> None:
    machine = character.machine
    floor = character.kcc.floor
    column.pair("next", machine.next.name if machine.next else "none")
    # Adding zero turns -0.0 into 0.0.
    column.pair(
        "hv",
        f"{norm(machine.hv):.2f}  ({machine.hv[0] + 0.0:.2f}, {machine.hv[2] + 0.0:.2f})",
        tip="The horizontal velocity in m/s: its length, and then its X and Z.",
    )
    column.pair("vv", f"{machine.vv:.2f}", tip="The vertical velocity in m/s. Up is positive.")
    column.pair("ts", f"{machine.ts:.3f}", tip="The seconds since the character entered its present state.")
    column.pair(
        "pv",
        f"{machine.pv:.2f}",
        tip="The speed that it had on entering this state, at which a classic character steers in the air.",
    )
    column.pair("grounded", f"{floor.kind}, body {floor.body}" if floor else "no")


def _draw_flags(column: Column, flags: Sequence[str]) -> None:
    text = f"Flags: {', '.join(flags[:_MOST_FLAGS])}"
    if len(flags) > _MOST_FLAGS:
        text += f" and {len(flags) - _MOST_FLAGS} more"
    rect = column.note(text, theme.YELLOW)
    column.ui.add(HitArea("flags", rect, "; ".join(flags)))


def _draw_obstacle(column: Column, character: Character) -> None:
    """Say what refused, turned or stopped the last move. Two lines are kept, so that the rest does not hop."""
    bottom = column.y + column.ui.px(32)
    machine = character.machine
    move = machine.refused_move or machine.move
    if move and move.stop:
        if machine.refused_move:
            verb = "refused"
        elif move.moved:
            verb = "turned"
        else:
            verb = "stopped"
        column.note(f"{verb} by {move.stopped_by}", theme.RED)
    column.y = bottom


def _draw_clip(column: Column, character: Character) -> None:
    """Name the clip that is playing, and draw its progress as a bar with a mark at each event."""
    ui = column.ui
    playing = character.data.animation
    clip = character.data.clips[playing.clip]
    fired = character.machine.event
    if fired:
        column.pair("clip", f"{fired.name or 'event'}!")
    else:
        column.pair("clip", f"{clip.name}  {playing.time / clip.length:.2f}")
    bar = column.row(9, 2).inflate(0, -ui.px(4))
    ui.screen.fill(theme.WELL, bar)
    ui.screen.fill(theme.BLUE, (*bar.topleft, bar.width * playing.time / clip.length, bar.height))
    for event in clip.events:
        x = bar.x + (bar.width - ui.px(3)) * event.time / clip.length
        ui.screen.fill(theme.YELLOW, (x, bar.y - ui.px(2), ui.px(3), bar.height + ui.px(4)))


def draw_transitions(column: Column, transitions: Sequence[tuple[int, Transition]]) -> None:
    """List transitions with their ticks, latest first, for as long as there is room."""
    ui = column.ui
    column.heading("transitions")
    for tick, transition in reversed(transitions):
        if column.y + ui.px(15) > column.rect.bottom:
            break
        tick_cell, name_cell = column.cells(1, 4.4, height=15, gap=0)
        name = transition.target.name
        if transition.refused:
            name += " refused"
        ui.text(str(tick), tick_cell, theme.FAINT, size=SMALL)
        ui.text(name, name_cell, theme.RED if transition.refused else theme.TEXT, size=SMALL)
        used = ui.width(name, SMALL) + ui.px(5)
        cause_cell = pygame.Rect(name_cell.x + used, name_cell.y, name_cell.width - used, name_cell.height)
        ui.text(transition.cause, cause_cell, theme.FAINT, size=SMALL)
        tip = f"Tick {tick}: {name}: {transition.cause}"
        ui.add(HitArea(f"transition {tick}", tick_cell.union(name_cell), tip))
