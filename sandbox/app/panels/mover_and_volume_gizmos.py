"""Volumes, movers' paths, wires and the handles of their points, drawn over a pane."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise

import numpy as np
import pygame

from sandbox.analysis.jumps import launch_arc
from sandbox.analysis.logic_remarks import wiring_of
from sandbox.app.editor.linking import picked
from sandbox.app.editor.movers_and_volumes import handles
from sandbox.app.editor.selection import absent_bodies, shown_volumes
from sandbox.app.editor.state import Editor
from sandbox.app.panes import Pane
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Vec, add, centre_of, horizontal_distance, top_of, vec
from sandbox.level.wiring import Part, Wire, flags_set_by, place_of
from sandbox.physics.body import Body
from sandbox.physics.counts import at_least
from sandbox.physics.effects import VOLUME_KINDS
from sandbox.physics.logic_step import is_present
from sandbox.sim.simulation import Simulation
from sandbox.view import theme
from sandbox.view.debug_draw import DebugDraw
from sandbox.view.ui import Pixel

_LABELS_FROM = 14.0  # pixels to a metre
_MOST_WIRES = 24  # With more in the level, only those of the selection are shown.
_SHARES = np.linspace(0, 1, 34)  # of a wire's length, at which it has points
_MOST_PATHS = 8  # With more movers in the pane, only a selected one shows its path.
_PATH_DASHES = 22  # the dashes and gaps between two points of a mover's path
_TELEPORT_DASHES = 62


def draw_behaviours(pane: Pane, sketch: DebugDraw, editor: Editor, movers: list[int]) -> None:
    """Draw what the level's bodies do. The `movers` are those whose paths cross the pane."""
    sim = editor.sim
    bodies = sim.world.bodies
    selected = editor.selection.ids
    travelling = [number for number in movers if bodies[number].motion]
    are_few = len(travelling) <= _MOST_PATHS
    for number in travelling:
        if number in selected or (are_few and pane.sees(top_of(sim.poses.pose(number).extent))):
            _draw_path(sketch, bodies[number], number in selected)
    for number in set(movers).intersection(absent_bodies(sim)):
        pose = sim.poses.pose(number)
        sketch.outline(pose.at(pose.transform, True).pieces, theme.ABSENT)
        sketch.mark(centre_of(pose.extent), theme.ABSENT, "diamond", 5)
    _draw_wires(sketch, sim, picked(sim, editor.selection))
    for number in shown_volumes(sim, pane, selected):
        _draw_volume(sketch, sim, bodies[number], number in selected)
    if len(selected) == 1 and selected[0] in bodies:
        for handle in handles(bodies[selected[0]]):
            sketch.mark(handle.position, theme.WHITE, size=6)
            sketch.label(handle.position, handle.name)


def draw_unfinished_link(sketch: DebugDraw, editor: Editor, pointer: Pixel) -> None:
    """Draw a line from the first end of a link, which is selected, to the pointer."""
    first_end = picked(editor.sim, editor.selection)
    if first_end:
        pygame.draw.line(sketch.screen, theme.WHITE, sketch.camera.project(place_of(first_end)), pointer)


@dataclass(frozen=True, slots=True)
class _Wires:
    """The wires of a level, each of which arches from its source to its target."""

    wires: list[Wire]
    paths: Floats  # (N, points, 3)
    boxes: Floats  # (N, 6)


class _Unhashed(tuple[object, ...]):
    """A key for a cache that compares its items but does not hash them, since hashing a body is slow."""

    def __hash__(self) -> int:
        return len(self)


@lru_cache(maxsize=1)
def _wires_of(sim: Simulation, *depends_on: object) -> _Wires:
    wires = list(islice(wiring_of(sim).wires(), 100 * _MOST_WIRES))
    starts = np.array([place_of(wire.source) for wire in wires]).reshape(-1, 3)
    spans = np.array([place_of(wire.target) for wire in wires]).reshape(-1, 3) - starts
    paths = starts[:, None] + spans[:, None] * _SHARES[:, None]
    paths[:, :, 1] += np.linalg.norm(spans, axis=1)[:, None] * (_SHARES * (1 - _SHARES) / 2)
    return _Wires(wires, paths, np.hstack((paths.min(axis=1), paths.max(axis=1))))


def _draw_wires(sketch: DebugDraw, sim: Simulation, selected: Part | None) -> None:
    """Draw a wire from each key and switch to what waits for it."""
    wired_bodies = [sim.world.bodies[number] for number in (*sim.world.movers, *sim.world.volumes)]
    level = _wires_of(sim, _Unhashed(wired_bodies), _Unhashed(sim.setup.markers))
    window = sketch.camera.window()
    flat_boxes = sketch.camera.projection.canvas_boxes(level.boxes).tolist()
    for index, (left, top, right, bottom) in enumerate(flat_boxes):
        if left > window.right or right < window.left or top > window.bottom or bottom < window.top:
            continue
        wire = level.wires[index]
        is_selected = selected in (wire.source, wire.target)
        if is_selected or len(level.wires) <= _MOST_WIRES:
            _draw_wire(
                sketch,
                wire,
                level.paths[index],
                wire.flag in sim.flags or at_least(wire.flag, 1) in sim.flags,
                is_selected,
            )


def _draw_wire(sketch: DebugDraw, wire: Wire, path: Floats, is_on: bool, is_selected: bool) -> None:
    colour = VOLUME_KINDS["sets"].colour if wire.flag else theme.GREEN
    sketch.path(path, colour, 2 if is_selected or is_on else 1, dashed=not is_on)
    sketch.arrow(vec(path[-2]), vec(path[-1]), colour, 1)
    if is_selected:
        sketch.label(vec(path[len(path) // 2]), wire.flag or "comes first", colour)


@lru_cache(maxsize=256)
def _between(start: Vec, end: Vec, legs: int) -> Floats:
    """Return the points (legs + 1, 3) that divide a line evenly."""
    return np.linspace(start, end, legs + 1)


def _draw_path(sketch: DebugDraw, body: Body, is_selected: bool) -> None:
    motion = body.motion
    assert motion
    origin = body.transform.position
    points = [add(origin, offset) for offset in motion.course]
    legs = 1 if motion.keys else _PATH_DASHES
    for start, end in pairwise(points):
        sketch.path(_between(start, end, legs), theme.MOVER_PATH, 2 if is_selected else 1, dashed=not is_selected)
    if motion.path:
        for point in points:
            sketch.mark(point, theme.MOVER_PATH, size=3)
    if motion.spin:
        box = body.bounds()
        top = (origin[0], box[4], origin[2])
        radius = horizontal_distance(box[:3], box[3:]) / 6
        tail = add(top, (0.0, 0.0, radius))
        length = radius / 2 if motion.spin > 0 else -radius / 2
        sketch.ring(top, radius, theme.MOVER_PATH)
        sketch.arrow(tail, add(tail, (length, 0.0, 0.0)), theme.MOVER_PATH)


def _draw_volume(sketch: DebugDraw, sim: Simulation, body: Body, is_selected: bool) -> None:
    effect = body.effect
    assert effect
    middle = centre_of(sim.world.volumes[body.id])
    is_there = is_present(body, sim.poses.state.logic)
    colour = effect.kind.colour if is_there else theme.ABSENT
    width = 2 if is_selected else 1
    if is_selected or not (effect.water and is_there):  # The picture shows water itself.
        sketch.outline(sim.world.pieces[body.id], colour, width)
    if effect.teleport and (is_selected or len(sim.world.volumes) <= _MOST_PATHS):
        sketch.path(_between(middle, effect.teleport, _TELEPORT_DASHES), colour, width, dashed=True)
        sketch.ring(effect.teleport, sim.settings.radius, colour, 2)
    if effect.launch:
        # Only the selected pad's arc is flown again after every edit of the level.
        arc = _launch_arc(sim, body, sim.settings, sim.world.revision if is_selected else None)
        sketch.path(arc, colour, 2, dashed=not is_selected)
        sketch.ring(arc[-1], sim.settings.radius, colour)
    sketch.mark(middle, theme.WHITE if is_selected else colour, "triangle" if effect.launch else "diamond", 7)
    if is_selected or sketch.camera.zoom >= _LABELS_FROM * sketch.scale:
        words = {"tag": effect.tag, "sets": next(iter(flags_set_by(body)), "")}
        sketch.label(middle, words.get(effect.kind.key, effect.kind.name), colour)


@lru_cache(maxsize=64)
def _launch_arc(sim: Simulation, body: Body, *depends_on: object) -> list[Vec]:
    return launch_arc(sim, body)
