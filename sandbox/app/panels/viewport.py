"""Drawing one pane: the level, the characters, and all that is laid over them."""

import math
from functools import partial

import numpy as np
import pygame

from sandbox.app.editor.gestures import ruler_text
from sandbox.app.editor.selection import PointEntity, obstructions
from sandbox.app.panels.finding_gizmos import draw_arcs, draw_findings, draw_markers
from sandbox.app.panels.mover_and_volume_gizmos import draw_behaviours
from sandbox.app.panels.selection_gizmos import draw_selection_gizmos
from sandbox.app.panes import Pane
from sandbox.app.workspace import Workspace
from sandbox.geometry.vec import Bounds, advance, around, from_heading, lerp, raised, vec
from sandbox.physics.piece import pieces_in
from sandbox.view import overlays, theme
from sandbox.view.debug_draw import DebugDraw
from sandbox.view.figure import draw_figure, drawn_at
from sandbox.view.movers import visible_movers
from sandbox.view.ui import SMALL

_TINY = 20  # pixels of height under which the player is pointed out
_TRAIL = 4.0  # seconds
_MOST_OUTLINES = 20  # A larger selection is shown only by its colour and its brackets.
_SHIRTS = ((255, 96, 32), (0, 190, 138))  # the player's, and the others'


def draw_pane(work: Workspace, pane: Pane, selected: Bounds | None, seconds: float) -> DebugDraw:
    """`selected` is the box round the selection. Each kind of work that can wait gets this many `seconds`."""
    ui, sim, camera = work.ui, work.sim, pane.camera
    ui.screen.set_clip(camera.rect)
    movers = visible_movers(pane.picture, camera)
    scene, picture, finish = work.scene, pane.picture, seconds == math.inf
    clipped = not (picture.turning and not finish) and scene.follow_movers(movers, seconds)
    work.panes.refresh()
    picture.draw(ui.screen, camera, pane.cut, seconds, work.reclip.defer_updates and not finish, movers)
    picture.settled &= clipped
    sprites = [*scene.solids.lifted, *([] if picture.turning else movers)]
    pane.movers.draw(ui.screen, sprites, camera, pane.cut, work.playback.share, seconds)
    sketch = DebugDraw(ui.screen, camera, ui.scale)
    if len(rows := scene.lifted_strokes):
        rows = rows[[pane.shows(vec(each)) for each in rows[:, :3].tolist()]]
        sketch.strokes(rows, scene.options.pens(), weight=scene.line_weight(camera.projection) / ui.scale)
    if work.ruler:  # Its number is placed first, so that no other label takes its room.
        sketch.label(lerp(*work.ruler, 0.5), ruler_text(*work.ruler), urgent=True)
    _selection(work, sketch)
    draw_arcs(work, pane, sketch)
    draw_findings(work, pane, sketch)
    if selected and not work.selection.edge:
        draw_selection_gizmos(work, pane, sketch, selected)
    _paths(work, sketch)
    draw_behaviours(work, pane, sketch, movers)
    _point_entities(work, pane, sketch)
    draw_markers(work, pane, sketch)
    for character in reversed(sim.entities):
        if character is sim.player or pane.shows(character.position):
            draw_figure(
                ui.screen,
                camera,
                pane.picture,
                character,
                work.playback.share,
                _SHIRTS[character is not sim.player],
            )
    if work.shown.kcc:
        overlays.draw_move(sketch, work.watched)
    elif work.shown.capsule or work.watched is not sim.player:
        sketch.capsule(
            drawn_at(work.watched, work.playback.share)[0], sim.settings.radius, sim.settings.height, theme.WHITE
        )
    if camera.zoom * sim.settings.height < _TINY * ui.scale:
        head = raised(sim.player.position, sim.settings.height / 2)
        sketch.mark(head, _SHIRTS[0], size=6)
        sketch.label(head, "player", _SHIRTS[0])
    if work.ruler:
        overlays.draw_ruler(sketch, *work.ruler)
    sketch.draw_labels()
    _corner(work, pane)
    ui.screen.set_clip(None)
    return sketch


def _selection(work: Workspace, sketch: DebugDraw) -> None:
    world, bodies = (
        work.sim.world,
        work.selection.bodies(work.sim) if len(work.selection.ids) <= _MOST_OUTLINES else [],
    )
    clipped = work.selection.live_edge(work.sim)
    if clipped is None:
        for body in bodies:
            # Its edges keep their own colours, to be watched as they re-clip. A sheet has no other lines to show.
            bare = work.sim.settings.walkable_y if world.holds_still(body) and not body.hazard else 2.0
            sketch.outline(world.pieces[body.id], theme.WHITE, 1, bare)
        return
    edge = clipped.edge
    for number in {cut.body for cut in clipped.removed}:
        sketch.outline(world.pieces[number], theme.RED, 1)
    sketch.line(edge.a, edge.b, theme.WHITE, 8)
    for ledge in clipped.ledges:
        sketch.line(ledge.a, ledge.b, theme.YELLOW, 4)
    for cut in clipped.removed:
        sketch.line(edge.at(cut.start), edge.at(cut.end), theme.RED, 4)
    settings = work.sim.settings
    for _, blocked in obstructions(work.sim, clipped):
        sketch.capsule(blocked.foot, settings.radius, settings.height, theme.RED)
        for point, number in blocked.points:
            sketch.outline(pieces_in(world.pieces[number], around(point, 0.01))[:_MOST_OUTLINES], theme.RED, 1)
            sketch.mark(point, theme.RED, "triangle", 7)
            sketch.label(point, f"in the way: {world.bodies[number].label}")
    middle = lerp(edge.a, edge.b, 0.5)
    sketch.arrow(middle, advance(middle, edge.normal, 0.6), theme.WHITE)
    sketch.label(edge.a, "0 m")


def _paths(work: Workspace, sketch: DebugDraw) -> None:
    sim, log, ghost, settings = work.sim, work.session.history.log, work.session.ghost, work.sim.settings
    if ghost:
        first, path = ghost
        overlays.draw_broken_path(sketch, path, theme.WHITE, 2, dashed=True)
        overlays.draw_trail(sketch, log, sim.moves, first, min(log.last, first + len(path) - 1))
        if 0 <= sim.tick - first < len(path):
            sketch.capsule(vec(path[sim.tick - first]), settings.radius, settings.height, theme.FAINT)
    elif work.shown.trail or work.shown.kcc:
        overlays.draw_trail(sketch, log, sim.moves, sim.tick - round(_TRAIL * settings.tick_rate), sim.tick)
    if trace := work.analysis.trace:
        now = log.time(sim.tick)
        low, high = np.searchsorted(trace.times, (now - 5 * _TRAIL, now + 5 * _TRAIL)).tolist()
        overlays.draw_broken_path(sketch, trace.positions[low : high + 1], theme.PINK, 2)
        foot = vec(np.interp(now, trace.times, trace.positions[:, axis]) for axis in range(3))
        sketch.capsule(foot, settings.radius, settings.height, theme.PINK)
    if work.shown.jump and (preview := work.attempt(partial(work.analysis.preview, work.held()))):
        sketch.path(preview.path, theme.GREEN, 3)
        sketch.capsule(preview.path[-1], settings.radius, settings.height, theme.GREEN)
        sketch.label(raised(preview.path[-1], settings.height), preview.outcome, theme.GREEN)


def _point_entities(work: Workspace, pane: Pane, sketch: DebugDraw) -> None:
    sim, chosen = work.sim, work.selection.live_point_entity(work.sim)
    spawn, radius = sim.spawn.position, sim.settings.radius
    if pane.shows(spawn) and pane.sees(spawn):
        colour = theme.WHITE if chosen == PointEntity("spawn") else theme.GREEN
        sketch.ring(spawn, 1.3 * radius, colour, 2)
        sketch.arrow(spawn, advance(spawn, from_heading(np.radians(sim.spawn.facing)), 2.4 * radius), colour)
    for point in work.import_row.points[:500] if work.import_row and work.tab == "import" else ():
        sketch.mark(point, theme.WHITE, size=6)
    if chosen and chosen.kind == "npc":
        npc = sim.setup.npcs[chosen.number]
        if npc.patrol:
            sketch.path([*npc.patrol, npc.patrol[0]], theme.GREEN, 1)
        else:
            sketch.ring(npc.spawn.position, npc.wander, theme.GREEN)


def _corner(work: Workspace, pane: Pane) -> None:
    """The view's name, and which way the axes run."""
    ui, camera = work.ui, pane.camera
    cut = f", cut away {work.panes.cut_height:g} m from the player" if pane.cut and not work.panes.quad else ""
    words = camera.view + cut + ", roofs hidden" * work.panes.roofless
    tag = pygame.Rect(camera.rect.x, camera.rect.y, ui.width(words, SMALL) + ui.px(28), ui.px(20))
    ui.screen.fill(theme.WELL, tag)
    ui.text(words, tag, theme.FAINT, "centre", SMALL)
    if camera.view != "iso":
        metres = max(
            step * 10.0**power
            for power in range(-3, 6)
            for step in (1, 2, 5)
            if step * 10.0**power * camera.zoom <= ui.px(110) or power == -3
        )
        bar = pygame.Rect(0, 0, round(metres * camera.zoom), ui.px(3))
        bar.bottomright = camera.rect.right - ui.px(12), camera.rect.bottom - ui.px(10)
        ui.screen.fill(
            theme.WELL,
            plate := pygame.Rect(bar.x, bar.y - ui.px(16), bar.width, ui.px(19)).inflate(ui.px(10), ui.px(6)),
        )
        ui.screen.fill(theme.TEXT, bar)
        ui.text(f"{metres:g} m", plate.move(0, -ui.px(3)), theme.TEXT, "centre", SMALL)
    origin = pygame.Vector2(camera.rect.x + ui.px(30), camera.rect.bottom - ui.px(32))
    for axis, colour in enumerate(theme.AXES):
        way = pygame.Vector2(camera.projection.right[axis], -camera.projection.up[axis])
        if way.length() > 0.1:
            pygame.draw.line(ui.screen, colour, origin, origin + way * ui.px(15), ui.px(2))
            ui.text(
                "XYZ"[axis],
                pygame.Rect(origin + way * ui.px(22) - (ui.px(7),) * 2, (ui.px(14),) * 2),
                colour,
                "centre",
                SMALL,
            )
