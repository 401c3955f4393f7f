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
    ui, machine, floor = column.ui, character.machine, character.kcc.floor
    row = column.row(24, 1)
    pygame.draw.circle(
        ui.screen,
        theme.state_colour(character.state.name, character.moveset),
        (row.x + ui.px(6), row.centery),
        ui.px(6),
    )
    ui.text(character.state.name, row.move(ui.px(18), 0), size=LARGE)
    ui.text(
        character.name,
        pygame.Rect(row.right - ui.px(70), row.y, ui.px(70), row.height),
        theme.FAINT,
        "right",
        SMALL,
    )
    column.pair("next", machine.next.name if machine.next else "none")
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
    for name, value in statuses:
        column.pair(name, value, theme.YELLOW)
    if flags := sorted(character.flags):
        more = f" and {len(flags) - _MOST_FLAGS} more" * (len(flags) > _MOST_FLAGS)
        rect = column.note(f"Flags: {', '.join(flags[:_MOST_FLAGS])}{more}", theme.YELLOW)
        ui.add(HitArea("flags", rect, "; ".join(flags)))
    column.pair("position", show(character.position))
    column.pair("tick", str(tick))
    _draw_clip(column, character)
    move = machine.refused_move or machine.move
    verb = "refused" if machine.refused_move else "turned" if move and move.moved else "stopped"
    # Two lines are kept for this, so that what follows does not hop.
    end = column.y + ui.px(32)
    if move and move.stop:
        column.note(f"{verb} by {move.stopped_by}", theme.RED)
    column.y = end


def _draw_clip(column: Column, character: Character) -> None:
    ui, playing = column.ui, character.data.animation
    clip, event = character.data.clips[playing.clip], character.machine.event
    column.pair("clip", f"{event.name or 'event'}!" if event else f"{clip.name}  {playing.time / clip.length:.2f}")
    bar = column.row(9, 2).inflate(0, -ui.px(4))
    ui.screen.fill(theme.WELL, bar)
    ui.screen.fill(theme.BLUE, (*bar.topleft, bar.width * playing.time / clip.length, bar.height))
    for each in clip.events:
        x = bar.x + (bar.width - ui.px(3)) * each.time / clip.length
        ui.screen.fill(theme.YELLOW, (x, bar.y - ui.px(2), ui.px(3), bar.height + ui.px(4)))


def draw_transitions(column: Column, transitions: Sequence[tuple[int, Transition]]) -> None:
    """Latest first, for as long as there is room."""
    ui = column.ui
    column.heading("transitions")
    for tick, change in reversed(transitions):
        if column.y + ui.px(15) > column.rect.bottom:
            break
        when, what = column.cells(1, 4.4, height=15, gap=0)
        name = change.target.name + " refused" * change.refused
        ui.text(str(tick), when, theme.FAINT, size=SMALL)
        ui.text(name, what, theme.RED if change.refused else theme.TEXT, size=SMALL)
        used = ui.width(name, SMALL) + ui.px(5)
        ui.text(
            change.cause,
            pygame.Rect(what.x + used, what.y, what.width - used, what.height),
            theme.FAINT,
            size=SMALL,
        )
        ui.add(HitArea(f"transition {tick}", when.union(what), f"Tick {tick}: {name}: {change.cause}"))
