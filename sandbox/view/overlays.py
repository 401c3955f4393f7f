"""What the Kcc did, and where the character has been, drawn in the world."""

from itertools import groupby

import numpy as np

from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import ZERO, Vec, add, advance, norm, raised, scale, unit
from sandbox.player.moveset import MoveSet
from sandbox.sim.character import Character
from sandbox.sim.tick_log import TickLog, state_numbers
from sandbox.view import theme
from sandbox.view.debug_draw import DebugDraw

MAGNIFIED = 10  # a tick's step is a few pixels long, so steps and pushes are drawn this many times longer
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
    kcc = character.kcc
    move, radius = character.machine.refused_move or character.machine.move, kcc.settings.radius
    sketch.box(kcc.space.region, theme.GHOST)
    sketch.capsule(kcc.position, radius, kcc.settings.height, theme.WHITE)
    if grip := character.data.grip:
        sketch.mark(grip.point, theme.YELLOW, "diamond")
        sketch.path(character.data.path, theme.PINK)
    if kcc.floor:
        sketch.arrow(kcc.floor.point, advance(kcc.floor.point, kcc.floor.normal, radius), theme.BLUE, 1)
        sketch.mark(kcc.floor.point, theme.BLUE, size=3)
    if move is None:
        return
    if move.probe:
        sketch.line(raised(move.probe[0], radius), move.probe[1], theme.BLUE, 2)
    for contact in move.contacts:
        sketch.arrow(contact.point, advance(contact.point, contact.normal, 2 * radius), theme.RED)
        sketch.mark(contact.point, theme.RED, size=4)
    if move.step_up:
        sketch.arrow(move.start, raised(move.start, move.step_up), theme.PINK, 3)
    for ledge in move.fences:
        held = ledge.edge.at(ledge.nearest(move.end))
        sketch.line(ledge.a, ledge.b, theme.AMBER, 2)
        sketch.arrow(held, advance(held, ledge.edge.out, -2 * radius), theme.AMBER)
    steps = ((move.asked, theme.WHITE, 1), (move.made, theme.GREEN, 3), (move.ledge_push, theme.AMBER, 2))
    for step, colour, width in steps:
        if step != ZERO:
            sketch.arrow(
                move.start, add(move.start, scale(unit(step), min(MAGNIFIED * norm(step), 4.0))), colour, width
            )


def draw_trail(sketch: DebugDraw, log: TickLog, moves: MoveSet, first: int, last: int) -> None:
    """The path between two ticks, coloured by state."""
    numbers, flags = log.rows(np.arange(max(first, 0), last + 1))
    at = 1
    for state, run in groupby(state_numbers(flags[1:]).tolist()):
        end = at + sum(1 for _ in run)
        draw_broken_path(sketch, numbers[at - 1 : end, :3], theme.state_colour(log.states[state], moves), 3)
        at = end


def draw_broken_path(
    sketch: DebugDraw,
    points: Floats,
    colour: theme.Colour,
    width: float,
    dashed: bool = False,
    longest: float = _TELEPORT,
) -> None:
    """A path (N, 3), less its jumps to elsewhere."""
    jumps = np.flatnonzero(np.abs(np.diff(points, axis=0)).max(axis=1, initial=0) > longest) + 1
    for part in np.split(points, jumps) if len(jumps) else [points]:
        sketch.path(part, colour, width, dashed)


def draw_ruler(sketch: DebugDraw, a: Vec, b: Vec) -> None:
    corner = (b[0], a[1], b[2])
    sketch.path([a, corner, b], theme.PINK, 1)
    sketch.line(a, b, theme.WHITE, 2)
    sketch.mark(a, theme.WHITE, size=4)
    sketch.mark(b, theme.WHITE, size=4)
