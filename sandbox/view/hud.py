"""The HUD: a character's variables, its clip, and what it has lately done."""

from collections.abc import Sequence
from dataclasses import dataclass

import pygame

from sandbox.geometry.vec import Vec, norm, show
from sandbox.physics.counts import shown_flags
from sandbox.player.states import Transition
from sandbox.sim.character import Character
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.ui import LARGE, SMALL, HitArea

_MOST_FLAGS = 6


@dataclass(frozen=True, slots=True)
class Row:
    """A name and a value."""

    name: str
    value: str
    colour: theme.Colour = theme.TEXT
    tip: str = ""


@dataclass(frozen=True, slots=True)
class ClipProgress:
    """How far the clip that is playing has got. Its events are shares of its length too."""

    words: str
    share: float
    events: Sequence[float]


@dataclass(frozen=True)
class Readout:
    """All that the HUD says of a character at one tick."""

    name: str
    state: str
    colour: theme.Colour
    rows: Sequence[Row]
    flags: Sequence[str] = ()
    clip: ClipProgress | None = None
    warning: str = ""


def motion_rows(hv: Vec, vv: float, ts: float) -> list[Row]:
    """Return the rows for `hv`, `vv` and `ts`, which every character has."""
    x, _, z = hv
    return [
        Row(
            "hv",
            f"{norm(hv):.2f}  ({x + 0.0:.2f}, {z + 0.0:.2f})",  # Adding zero turns -0.0 into 0.0.
            tip="The horizontal velocity in m/s: its length, and then its X and Z.",
        ),
        Row("vv", f"{vv:.2f}", tip="The vertical velocity in m/s. Up is positive."),
        Row("ts", f"{ts:.3f}", tip="The seconds since the character entered its present state."),
    ]


def readout_of(character: Character, tick: int, statuses: Sequence[tuple[str, str]]) -> Readout:
    """Return the readout of Ledgelab's own character. `statuses` has the name and value of each further row."""
    machine = character.machine
    floor = character.kcc.floor
    pv_tip = "The speed that it had on entering this state, at which a classic character steers in the air."
    rows = [
        Row("next", machine.next.name if machine.next else "none"),
        *motion_rows(machine.hv, machine.vv, machine.ts),
        Row("pv", f"{machine.pv:.2f}", tip=pv_tip),
        Row("grounded", f"{floor.kind}, body {floor.body}" if floor else "no"),
        *(Row(name, value, theme.YELLOW) for name, value in statuses),
        Row("position", show(character.position)),
        Row("tick", str(tick)),
    ]
    state = character.state.name
    colour = theme.state_colour(state, character.moveset)
    flags = shown_flags(character.flags)
    return Readout(character.name, state, colour, rows, flags, _clip_of(character), _obstacle_of(character))


def _clip_of(character: Character) -> ClipProgress:
    playing = character.data.animation
    clip = character.data.clips[playing.clip]
    share = playing.time / clip.length
    fired = character.machine.event
    words = f"{fired.name or 'event'}!" if fired else f"{clip.name}  {share:.2f}"
    return ClipProgress(words, share, [event.time / clip.length for event in clip.events])


def _obstacle_of(character: Character) -> str:
    """Return what refused, turned or stopped the last move, or nothing."""
    machine = character.machine
    move = machine.refused_move or machine.move
    if not (move and move.stop):
        return ""
    if machine.refused_move:
        return f"refused by {move.stopped_by}"
    verb = "turned" if move.moved else "stopped"
    return f"{verb} by {move.stopped_by}"


def draw_readout(column: Column, readout: Readout) -> None:
    """Draw a character's state, its variables and its clip."""
    _draw_title(column, readout)
    for row in readout.rows:
        column.pair(row.name, row.value, row.colour, row.tip)
    if readout.flags:
        _draw_flags(column, readout.flags)
    if readout.clip:
        _draw_clip(column, readout.clip)
    bottom = column.y + column.ui.px(32)  # Two lines are kept for the warning, so that the rest does not hop.
    if readout.warning:
        column.note(readout.warning, theme.RED)
    column.y = bottom


def _draw_title(column: Column, readout: Readout) -> None:
    ui = column.ui
    row = column.row(24, 1)
    pygame.draw.circle(ui.screen, readout.colour, (row.x + ui.px(6), row.centery), ui.px(6))
    ui.text(readout.state, row.move(ui.px(18), 0), size=LARGE)
    name_rect = pygame.Rect(row.right - ui.px(70), row.y, ui.px(70), row.height)
    if ui.width(readout.state, LARGE) < row.width - ui.px(90):
        ui.text(readout.name, name_rect, theme.FAINT, "right", SMALL)


def _draw_flags(column: Column, flags: Sequence[str]) -> None:
    text = f"Flags: {', '.join(flags[:_MOST_FLAGS])}"
    if len(flags) > _MOST_FLAGS:
        text += f" and {len(flags) - _MOST_FLAGS} more"
    rect = column.note(text, theme.YELLOW)
    column.ui.add(HitArea("flags", rect, "; ".join(flags)))


def _draw_clip(column: Column, clip: ClipProgress) -> None:
    """Name the clip that is playing, and draw its progress as a bar with a mark at each event."""
    ui = column.ui
    column.pair("clip", clip.words)
    bar = column.row(9, 2).inflate(0, -ui.px(4))
    ui.screen.fill(theme.WELL, bar)
    ui.screen.fill(theme.BLUE, (*bar.topleft, bar.width * clip.share, bar.height))
    for share in clip.events:
        x = bar.x + (bar.width - ui.px(3)) * share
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
