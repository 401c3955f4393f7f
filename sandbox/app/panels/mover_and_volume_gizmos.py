"""Volumes, movers' paths and the selection's handles, drawn over a pane."""

from functools import lru_cache
from itertools import islice

import numpy as np
import pygame

from sandbox.analysis.jumps import launch_arc
from sandbox.analysis.logic_remarks import wiring_of
from sandbox.app.editor.linking import picked
from sandbox.app.editor.movers_and_volumes import handles
from sandbox.app.editor.selection import absent_bodies, shown_volumes
from sandbox.app.panes import Pane
from sandbox.app.workspace import Workspace
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Vec, add, centre_of, horizontal_distance, top_of, vec
from sandbox.level.wiring import Wire, flags_set_by, place_of
from sandbox.physics.body import Body
from sandbox.physics.effects import VOLUME_KINDS
from sandbox.physics.logic_step import is_present
from sandbox.sim.simulation import Simulation
from sandbox.view import theme
from sandbox.view.debug_draw import DebugDraw

_LABELS_FROM = 14.0  # pixels to a metre
_MOST_WIRES = 24  # With more in the level, only those of the selection are shown.
_SHARES = np.linspace(0, 1, 34)  # of a wire's length, at which it has points
_MOST_PATHS = 8  # With more movers in the pane, only a selected one shows its path.


def draw_behaviours(work: Workspace, pane: Pane, sketch: DebugDraw, movers: list[int]) -> None:
    """`movers` are those whose paths cross the pane."""
    sim, world, chosen = work.sim, work.sim.world, work.selection.ids
    travelling = [number for number in movers if world.bodies[number].motion]
    for number in travelling:
        if number in chosen or (
            len(travelling) <= _MOST_PATHS and pane.sees(top_of(sim.poses.pose(number).extent))
        ):
            _path(sketch, world.bodies[number], number in chosen)
    for number in set(movers).intersection(absent_bodies(sim)):
        pose = sim.poses.pose(number)
        sketch.outline(pose.at(pose.transform, True).pieces, theme.ABSENT)
        sketch.mark(centre_of(pose.extent), theme.ABSENT, "diamond", 5)
    _wires(work, sketch)
    for number in shown_volumes(sim, pane, chosen):
        _volume(sim, sketch, world.bodies[number], number in chosen)
    for body in work.selection.bodies(sim) if len(chosen) == 1 else ():
        for handle in handles(body):
            sketch.mark(handle.position, theme.WHITE, size=6)
            sketch.label(handle.position, handle.name)


def _wires(work: Workspace, sketch: DebugDraw) -> None:
    """From each key and switch to what waits for it. A wire is solid while its flag is on."""
    sim, chosen = work.sim, picked(work, work.selection)
    parts = [sim.world.bodies[number] for number in (*sim.world.movers, *sim.world.volumes)]
    wires, boxes = _wires_of(sim, _Same(parts), _Same(sim.setup.markers))
    window, flat = sketch.camera.window(), sketch.camera.projection.canvas_boxes(boxes).tolist()
    for (wire, path), (x0, y0, x1, y1) in zip(wires, flat):
        in_view = x0 <= window.right and x1 >= window.left and y0 <= window.bottom and y1 >= window.top
        if in_view and ((own := chosen in (wire.source, wire.target)) or len(wires) <= _MOST_WIRES):
            colour = VOLUME_KINDS["sets"].colour if wire.flag else theme.GREEN
            sketch.path(path, colour, 2 if own or wire.flag in sim.flags else 1, dashed=wire.flag not in sim.flags)
            sketch.arrow(vec(path[-2]), vec(path[-1]), colour, 1)
            if own:
                sketch.label(vec(path[len(path) // 2]), wire.flag or "comes first", colour)
    if work.tool == "link" and work.linking and chosen:
        pygame.draw.line(sketch.screen, theme.WHITE, sketch.camera.project(place_of(chosen)), work.ui.pointer)


class _Same(tuple[object, ...]):
    """A key for a cache that does not hash its items, since hashing a body is slow."""

    def __hash__(self) -> int:
        return len(self)


@lru_cache(maxsize=1)
def _wires_of(sim: Simulation, *depends_on: object) -> tuple[list[tuple[Wire, Floats]], Floats]:
    """Each with its path, and their bounds (N, 6)."""
    wires = list(islice(wiring_of(sim).wires(), 100 * _MOST_WIRES))
    a, b = np.array([(place_of(e.source), place_of(e.target)) for e in wires]).reshape(-1, 2, 3).swapaxes(0, 1)
    paths = a[:, None] + (b - a)[:, None] * _SHARES[:, None]
    paths[:, :, 1] += np.linalg.norm(b - a, axis=1)[:, None] * (_SHARES * (1 - _SHARES) / 2)
    return list(zip(wires, paths)), np.hstack((paths.min(axis=1), paths.max(axis=1)))


@lru_cache(maxsize=256)
def _between(a: Vec, b: Vec, legs: int) -> Floats:
    return np.linspace(a, b, legs + 1)


def _path(sketch: DebugDraw, body: Body, chosen: bool) -> None:
    assert body.motion
    motion, origin = body.motion, body.transform.position
    points = [add(origin, by) for by in motion.course]
    for a, b in zip(points, points[1:]):
        legs = 1 if motion.keys else 22
        sketch.path(_between(a, b, legs), theme.MOVER_PATH, 1 + chosen, dashed=not chosen)
    for point in points if motion.path else ():
        sketch.mark(point, theme.MOVER_PATH, size=3)
    if motion.spin:
        box = body.bounds()
        top, radius = (origin[0], box[4], origin[2]), horizontal_distance(box[:3], box[3:]) / 6
        side = add(top, (0.0, 0.0, radius))
        sketch.ring(top, radius, theme.MOVER_PATH)
        sketch.arrow(side, add(side, (radius / 2 if motion.spin > 0 else -radius / 2, 0.0, 0.0)), theme.MOVER_PATH)


def _volume(sim: Simulation, sketch: DebugDraw, body: Body, chosen: bool) -> None:
    assert body.effect
    effect, colour, middle = body.effect, body.effect.kind.colour, centre_of(sim.world.volumes[body.id])
    colour = colour if is_present(body, sim.poses.state.logic) else theme.ABSENT
    sketch.outline(sim.world.pieces[body.id], colour, 2 if chosen else 1)
    if effect.teleport and (chosen or len(sim.world.volumes) <= _MOST_PATHS):
        sketch.path(_between(middle, effect.teleport, 62), colour, 1 + chosen, dashed=True)
        sketch.ring(effect.teleport, sim.settings.radius, colour, 2)
    if effect.launch:
        arc = _arc(sim, body, sim.settings, sim.world.revision if chosen else None)
        sketch.path(arc, colour, 2, dashed=not chosen)
        sketch.ring(arc[-1], sim.settings.radius, colour)
    sketch.mark(middle, theme.WHITE if chosen else colour, "triangle" if effect.launch else "diamond", 7)
    if chosen or sketch.camera.zoom >= _LABELS_FROM * sketch.scale:
        words = {"tag": effect.tag, "sets": ", ".join(flags_set_by(body)[:1])}
        sketch.label(middle, words.get(effect.kind.key, effect.kind.name), colour)


@lru_cache(maxsize=64)
def _arc(sim: Simulation, body: Body, *depends_on: object) -> list[Vec]:
    return launch_arc(sim, body)
