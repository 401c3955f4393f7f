"""Drawing one pane: the level, the characters, and all that is laid over them."""

import math
from functools import partial

import numpy as np
import pygame

from sandbox.app.editor.gestures import ruler_text
from sandbox.app.editor.selection import PointEntity, obstructions
from sandbox.app.panels.mover_and_volume_gizmos import draw_behaviours
from sandbox.app.panes import Pane
from sandbox.app.workspace import Workspace
from sandbox.geometry.vec import advance, around, from_heading, lerp, raised, union, vec
from sandbox.physics.piece import bounds_of_pieces, pieces_in
from sandbox.view import overlays, theme
from sandbox.view.debug_draw import DebugDraw
from sandbox.view.figure import draw_figure, drawn_at
from sandbox.view.movers import visible_movers
from sandbox.view.ui import SMALL, HitArea

_TINY = 20  # pixels of height under which the player is pointed out
_TRAIL = 4.0  # seconds
_MOST_OUTLINES = 150  # a larger selection is shown by its box
_SHIRTS = ((255, 96, 32), (0, 190, 138))  # the player's, and the others'


def draw_pane(work: Workspace, pane: Pane, finish: bool) -> DebugDraw:
    ui, sim, camera = work.ui, work.sim, pane.camera
    ui.screen.set_clip(camera.rect)
    movers = visible_movers(pane.picture, camera)
    damage, clipped = work.panes.scene.follow_movers(movers, finish)
    work.panes.damage(damage)
    pane.picture.draw(ui.screen, camera, pane.cut, finish, work.reclip.defer_updates and not finish)
    pane.picture.settled &= clipped
    pane.movers.draw(ui.screen, movers, camera, pane.cut, work.playback.share, finish)
    sketch = DebugDraw(ui.screen, camera, ui.scale)
    _selection(work, sketch)
    _paths(work, sketch)
    draw_behaviours(work, pane, sketch, movers)
    _point_entities(work, pane, sketch)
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
    _reach(work, pane, sketch)
    _findings(work, pane, sketch)
    if work.ruler:
        overlays.draw_ruler(sketch, *work.ruler, ruler_text(*work.ruler))
    _corner(work, pane)
    ui.screen.set_clip(None)
    return sketch


def _selection(work: Workspace, sketch: DebugDraw) -> None:
    world, bodies = work.sim.world, work.selection.bodies(work.sim)
    clipped = work.selection.live_edge(work.sim)
    if clipped is None:
        for body in bodies if len(bodies) <= _MOST_OUTLINES else ():
            # Its edges keep their own colours, to be watched as they re-clip. A sheet has no other lines to show.
            bare = work.sim.settings.walkable_y if world.holds_still(body) and not body.hazard else 2.0
            sketch.outline(world.pieces[body.id], theme.WHITE, 1, bare)
        if len(bodies) > _MOST_OUTLINES:
            sketch.box(union(bounds_of_pieces(world.pieces[body.id]) for body in bodies), theme.WHITE)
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
    points = np.array([marker.position for marker in sim.setup.markers]).reshape(-1, 3)
    for number in pane.within(points):
        marker, picked = sim.setup.markers[number], chosen == PointEntity("marker", number)
        if picked or not marker.source or pane.sees(marker.position):
            sketch.mark(
                marker.position, theme.WHITE if picked else theme.GREEN, "diamond", 5 if marker.source else 7
            )
            if picked or not marker.source:
                sketch.label(marker.position, marker.name)
            if picked and marker.bounds:
                sketch.box(marker.bounds, theme.GREEN)
            elif picked and marker.traits.sphere:
                sketch.ring(marker.position, marker.traits.sphere, theme.GREEN)
    for point in work.import_row.points[:500] if work.import_row and work.tab == "import" else ():
        sketch.mark(point, theme.WHITE, size=6)
    if chosen and chosen.kind == "npc":
        npc = sim.setup.npcs[chosen.number]
        if npc.patrol:
            sketch.path([*npc.patrol, npc.patrol[0]], theme.GREEN, 1)
        else:
            sketch.ring(npc.spawn.position, npc.wander, theme.GREEN)


def _reach(work: Workspace, pane: Pane, sketch: DebugDraw) -> None:
    analysis = work.analysis
    if not (analysis.showing_reach and analysis.reach):
        return
    markers, traps, links = analysis.reach.markers, analysis.reach.traps, analysis.links
    for number in pane.within(np.array([link.start for link in links]).reshape(-1, 3)):
        link = links[number]
        if link.ways and (link is analysis.link or pane.sees(link.start)):
            colour = theme.GRADES[link.grade] if link.window is not None else theme.WHITE
            for way in link.ways:
                sketch.path(way.path, colour, 4 if link is analysis.link else 1 if link.grade == "easy" else 2)
            path, radius = link.ways[-1].path, work.sim.settings.radius
            sketch.arrow(
                next((p for p in path[::-1] if math.dist(p, link.end) > radius), path[0]), link.end, colour, 1
            )
            if rect := sketch.mark(link.start, colour, size=3):
                work.ui.add(HitArea(f"link {number}", rect, link.summary, partial(analysis.choose_link, link)))
    for number in pane.within(np.array([each.marker.position for each in markers]).reshape(-1, 3)):
        found = markers[number]
        if found.blocked_at:
            sketch.arrow(*found.blocked_at, theme.RED, 2)
            sketch.label(lerp(*found.blocked_at, 0.5), f"{found.short_by:.2f} m short", theme.RED)
        colour = theme.GRADES[found.grade] if found.survives else theme.RED
        if rect := sketch.mark(found.marker.position, colour, "diamond", 8):
            tip = f"{found.marker.name}: click to watch {'its route' if found.reachable else 'the nearest miss'}"
            work.ui.add(HitArea(f"route {number}", rect, tip, partial(work.watch_marker, found)))
    for number in pane.within(np.array([trap.position for trap in traps]).reshape(-1, 3)):
        if rect := sketch.mark(traps[number].position, theme.REACH["trap"], "triangle", 9):
            tip = "A trap: click to watch the way in"
            work.ui.add(HitArea(f"way in {number}", rect, tip, partial(work.watch_trap, traps[number])))


def _findings(work: Workspace, pane: Pane, sketch: DebugDraw) -> None:
    findings = work.analysis.findings
    for number in pane.within(np.array([finding.position for finding, _ in findings]).reshape(-1, 3)):
        finding, is_fault = findings[number]
        if rect := sketch.mark(
            finding.position,
            theme.RED if is_fault else theme.PINK,
            "triangle" if is_fault else "dot",
            9 if is_fault else 5,
        ):
            work.ui.add(
                HitArea(f"mark {number}", rect, f"{finding.kind}: {finding.detail}", partial(work.visit, finding))
            )
        if finding == work.finding:
            sketch.label(finding.position, f"{finding.kind}: {finding.detail}")


def _corner(work: Workspace, pane: Pane) -> None:
    """The view's name, and which way the axes run."""
    ui, camera = work.ui, pane.camera
    cut = f", cut away {work.panes.cut_height:g} m from the player" if pane.cut and not work.panes.quad else ""
    words = camera.view + cut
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
    for axis, colour in enumerate((theme.RED, theme.GREEN, theme.BLUE)):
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
