"""The HUD: a character's variables, its clip, and what it has lately done."""

from collections.abc import Sequence
from dataclasses import dataclass

import pygame

from sandbox.geometry.vec import Vec, norm, show
from sandbox.physics.counts import shown_flags
from sandbox.physics.logic import Flags
from sandbox.sim.character import Character
from sandbox.view import theme
from sandbox.view.column import PAIR_HEIGHT, Column
from sandbox.view.ui import LARGE, SMALL, Ui

# These are in pixels, at an interface scale of 1.
_TITLE_HEIGHT = 24
_TITLE_GAP = 1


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
    rows: Sequence[Row]  # for the card in the view
    details: Sequence[Row] = ()  # for the Inspect tab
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


def readout_of(
    character: Character, tick: int, statuses: Sequence[tuple[str, str]], telling_flags: Flags = frozenset()
) -> Readout:
    """Return the readout of Ledgelab's own character.

    `statuses` has the name and value of each further row. Only the `telling_flags` are named on the card.
    """
    machine = character.machine
    floor = character.kcc.floor
    pv_tip = "The speed that it had on entering this state, at which a classic character steers in the air."
    rows = motion_rows(machine.hv, machine.vv, machine.ts)
    rows += [Row(name, value, theme.YELLOW) for name, value in statuses]
    if named := shown_flags(telling_flags):
        rows.append(Row("has", ", ".join(named), theme.YELLOW, "; ".join(named)))
    details = [
        Row("next", machine.next.name if machine.next else "none"),
        Row("pv", f"{machine.pv:.2f}", tip=pv_tip),
        Row("grounded", f"{floor.kind}, body {floor.body}" if floor else "no"),
        Row("position", show(character.position)),
        Row("tick", str(tick)),
    ]
    if flags := shown_flags(character.flags):
        details.append(Row("flags on", str(len(flags)), tip="; ".join(flags)))
    state = character.state.name
    colour = theme.state_colour(state, character.moveset)
    return Readout(character.name, state, colour, rows, details, _clip_of(character), _obstacle_of(character))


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


def height_of_readout(ui: Ui, readout: Readout) -> int:
    """Return how many pixels down `draw_readout` takes."""
    return ui.px(_TITLE_HEIGHT) + ui.px(_TITLE_GAP) + len(readout.rows) * ui.px(PAIR_HEIGHT)


def draw_readout(column: Column, readout: Readout) -> None:
    """Draw a character's state, and the variables that lead."""
    _draw_title(column, readout)
    for row in readout.rows:
        column.pair(row.name, row.value, row.colour, row.tip)


def draw_details(column: Column, readout: Readout) -> None:
    """Draw a character's other variables, and its clip."""
    for row in readout.details:
        column.pair(row.name, row.value, row.colour, row.tip)
    if readout.clip:
        _draw_clip(column, readout.clip)


def _draw_title(column: Column, readout: Readout) -> None:
    ui = column.ui
    row = column.row(_TITLE_HEIGHT, _TITLE_GAP)
    pygame.draw.circle(ui.screen, readout.colour, (row.x + ui.px(6), row.centery), ui.px(6))
    ui.text(readout.state, row.move(ui.px(18), 0), size=LARGE)
    name_rect = pygame.Rect(row.right - ui.px(70), row.y, ui.px(70), row.height)
    if ui.width(readout.state, LARGE) < row.width - ui.px(90):
        ui.text(readout.name, name_rect, theme.FAINT, "right", SMALL)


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
