"""What the Kcc did, and where the character has been, drawn in the world."""

from collections.abc import Callable
from itertools import groupby

import numpy as np

from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import ZERO, Vec, add, advance, norm, raised, scale, unit
from sandbox.sim.character import Character
from sandbox.sim.tick_log import TickLog, state_numbers
from sandbox.view import theme
from sandbox.view.debug_draw import DebugDraw

MAGNIFIED = 10  # a tick's step is a few pixels long, so steps and pushes are drawn this many times longer
_LONGEST_ARROW = 4.0  # metres
_TELEPORT = 3.0  # metres in a tick, over which a path is broken

KCC_LEGEND = (
    (f"asked (x{MAGNIFIED})", theme.WHITE),
    (f"made (x{MAGNIFIED})", theme.GREEN),
    ("contact", theme.RED),
    ("floor probe", theme.BLUE),
    ("step-up", theme.PINK),
    ("ledge push", theme.AMBER),
)


def draw_move(sketch: DebugDraw, character: Character) -> None:
    """Draw the capsule, its floor and its grip, and what the Kcc met and did in its last move."""
    kcc = character.kcc
    radius = kcc.settings.radius
    sketch.box(kcc.space.region, theme.GHOST)
    sketch.capsule(kcc.position, radius, kcc.settings.height, theme.WHITE)
    if grip := character.data.grip:
        sketch.mark(grip.point, theme.YELLOW, "diamond")
        sketch.path(character.data.path, theme.PINK)
    if kcc.floor:
        sketch.arrow(kcc.floor.point, advance(kcc.floor.point, kcc.floor.normal, radius), theme.BLUE, 1)
        sketch.mark(kcc.floor.point, theme.BLUE, size=3)
    move = character.machine.refused_move or character.machine.move
    if move is None:
        return
    if move.probe:
        probe_start, probe_end = move.probe
        sketch.line(raised(probe_start, radius), probe_end, theme.BLUE, 2)
    for contact in move.contacts:
        sketch.arrow(contact.point, advance(contact.point, contact.normal, 2 * radius), theme.RED)
        sketch.mark(contact.point, theme.RED, size=4)
    if move.step_up:
        sketch.arrow(move.start, raised(move.start, move.step_up), theme.PINK, 3)
    for ledge in move.fences:
        nearest = ledge.edge.at(ledge.nearest(move.end))
        sketch.line(ledge.a, ledge.b, theme.AMBER, 2)
        sketch.arrow(nearest, advance(nearest, ledge.edge.out, -2 * radius), theme.AMBER)
    _draw_step(sketch, move.start, move.asked, theme.WHITE, 1)
    _draw_step(sketch, move.start, move.made, theme.GREEN, 3)
    _draw_step(sketch, move.start, move.ledge_push, theme.AMBER, 2)


def _draw_step(sketch: DebugDraw, start: Vec, step: Vec, colour: theme.Colour, width: float) -> None:
    """Draw a tick's displacement as a magnified arrow."""
    if step != ZERO:
        length = min(MAGNIFIED * norm(step), _LONGEST_ARROW)
        sketch.arrow(start, add(start, scale(unit(step), length)), colour, width)


def draw_trail(
    sketch: DebugDraw, log: TickLog, colour_of: Callable[[str], theme.Colour], first: int, last: int
) -> None:
    """Draw the path between two ticks, coloured by state."""
    numbers, flags = log.rows(np.arange(max(first, 0), last + 1))
    positions = numbers[:, :3]
    # The step from one position to the next has the colour of the state in which it ended.
    step_states = state_numbers(flags[1:]).tolist()
    start = 0
    for state, steps in groupby(step_states):
        end = start + len(list(steps))
        draw_broken_path(sketch, positions[start : end + 1], colour_of(log.states[state]), 3)
        start = end


def draw_broken_path(
    sketch: DebugDraw,
    points: Floats,
    colour: theme.Colour,
    width: float,
    dashed: bool = False,
    longest: float = _TELEPORT,
) -> None:
    """Draw a path (N, 3), leaving out the steps that go further than `longest` along any axis."""
    step_sizes = np.abs(np.diff(points, axis=0)).max(axis=1, initial=0)
    breaks = np.flatnonzero(step_sizes > longest) + 1
    parts = np.split(points, breaks) if len(breaks) else [points]
    for part in parts:
        sketch.path(part, colour, width, dashed)


def draw_ruler(sketch: DebugDraw, a: Vec, b: Vec) -> None:
    """Draw the line between two points, with its horizontal and its vertical part."""
    corner = (b[0], a[1], b[2])
    sketch.path([a, corner, b], theme.PINK, 1)
    sketch.line(a, b, theme.WHITE, 2)
    sketch.mark(a, theme.WHITE, size=4)
    sketch.mark(b, theme.WHITE, size=4)
