"""Volumes, movers' paths and the selection's handles, drawn over a pane."""

from functools import lru_cache

from sandbox.analysis.jumps import launch_arc
from sandbox.app.editor.movers_and_volumes import handles
from sandbox.app.editor.selection import shown_volumes
from sandbox.app.panes import Pane
from sandbox.app.workspace import Workspace
from sandbox.geometry.vec import Vec, add, centre_of, horizontal_distance, lerp, top_of
from sandbox.physics.body import Body
from sandbox.sim.simulation import Simulation
from sandbox.view import theme
from sandbox.view.debug_draw import DebugDraw

_LABELS_FROM = 14.0  # pixels to a metre
_MOST_PATHS = 8  # With more movers in the pane, only a selected one shows its path.


def draw_behaviours(work: Workspace, pane: Pane, sketch: DebugDraw, movers: list[int]) -> None:
    """`movers` are those whose paths cross the pane."""
    sim, world, chosen = work.sim, work.sim.world, work.selection.ids
    for number in movers:
        if number in chosen or (len(movers) <= _MOST_PATHS and pane.sees(top_of(sim.poses.pose(number).bounds))):
            _path(sketch, world.bodies[number], number in chosen)
    for number in shown_volumes(sim, pane, chosen):
        _volume(sim, sketch, world.bodies[number], number in chosen)
    for body in work.selection.bodies(sim) if len(chosen) == 1 else ():
        for handle in handles(body):
            sketch.mark(handle.position, theme.WHITE, size=6)
            sketch.label(handle.position, handle.name)


def _path(sketch: DebugDraw, body: Body, chosen: bool) -> None:
    assert body.motion
    motion, origin = body.motion, body.transform.position
    points = [add(origin, by) for by in motion.course]
    for a, b in zip(points, points[1:]):
        sketch.path([lerp(a, b, n / 22) for n in range(23)], theme.MOVER_PATH, 1 + chosen, dashed=not chosen)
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
    sketch.outline(sim.world.pieces[body.id], colour, 2 if chosen else 1)
    if effect.teleport and (chosen or len(sim.world.volumes) <= _MOST_PATHS):
        sketch.path([lerp(middle, effect.teleport, n / 62) for n in range(63)], colour, 1 + chosen, dashed=True)
        sketch.ring(effect.teleport, sim.settings.radius, colour, 2)
    if effect.launch:
        arc = _arc(sim, body, sim.settings, sim.world.revision if chosen else None)
        sketch.path(arc, colour, 2, dashed=not chosen)
        sketch.ring(arc[-1], sim.settings.radius, colour)
    sketch.mark(middle, theme.WHITE if chosen else colour, "triangle" if effect.launch else "diamond", 7)
    if chosen or sketch.camera.zoom >= _LABELS_FROM * sketch.scale:
        sketch.label(middle, effect.tag if effect.kind.key == "tag" else effect.kind.name, colour)


@lru_cache(maxsize=64)
def _arc(sim: Simulation, body: Body, *depends_on: object) -> list[Vec]:
    return launch_arc(sim, body)
