"""Drawing one pane: the level, the characters, and all that is laid over them."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pygame

from sandbox.analysis.jumps import Preview
from sandbox.app.editor.gestures import ruler_text
from sandbox.app.editor.handles import handles_in
from sandbox.app.editor.selection import PointEntity, PointKind, obstructions
from sandbox.app.editor.session import EditSession
from sandbox.app.editor.state import Editor
from sandbox.app.editor.tools import Placeable
from sandbox.app.panels.finding_gizmos import draw_arcs, draw_chosen_finding, draw_finding_marks, draw_markers
from sandbox.app.panels.mover_and_volume_gizmos import draw_behaviours, draw_unfinished_link
from sandbox.app.panels.selection_gizmos import (
    draw_brackets,
    draw_handles,
    draw_height,
    draw_placement,
    draw_shadows_of_movers,
)
from sandbox.app.panes import Pane, Panes
from sandbox.app.sources.source import Sights, TickSource
from sandbox.app.switches import Switches
from sandbox.app.workspace import Workspace
from sandbox.edges.model import Clipped
from sandbox.formats.engine_trace import EngineTrace
from sandbox.geometry.vec import Bounds, Vec, advance, around, from_heading, lerp, raised, vec
from sandbox.physics.piece import pieces_in
from sandbox.settings import Settings
from sandbox.sim.simulation import Simulation
from sandbox.view import overlays, theme
from sandbox.view.camera import Camera
from sandbox.view.debug_draw import DebugDraw
from sandbox.view.figure import draw_figure, drawn_at
from sandbox.view.ui import SMALL, Ui

_TINY = 20  # A player who is fewer pixels tall than this is pointed out.
_TRAIL = 4.0  # The trail is this many seconds long.
_GHOST_TRAIL = 30.0  # A ghost's path is drawn for this many seconds before and after the present.
_MOST_OUTLINES = 20  # A larger selection is shown only by its colour and its brackets.
_PLAYER_SHIRT = (255, 96, 32)
_NPC_SHIRT = (0, 190, 138)


def draw_pane(work: Workspace, pane: Pane, selected: Bounds | None, marked_points: Sequence[Vec]) -> DebugDraw:
    """Draw a pane, and return its sketch for a gesture to add to. `selected` is the box round the selection."""
    ui = work.ui
    editor = work.editor
    settings = work.sim.settings
    ui.screen.set_clip(pane.camera.rect)
    pane.picture.draw(ui.screen)
    pane.movers.draw(ui.screen)
    sketch = DebugDraw(ui.screen, pane.camera, ui.scale, is_still=work.playback.paused and pane.picture.is_polished)
    if work.shown.polish:
        draw_shadows_of_movers(pane, sketch, work.scene)
    if editor.ruler:  # Its number is placed first, so that no other label takes its room.
        sketch.label(lerp(*editor.ruler, 0.5), ruler_text(*editor.ruler), urgent=True)
    _draw_selection(sketch, editor)
    draw_chosen_finding(sketch, work.findings, settings)
    draw_arcs(pane, sketch, work.arcs, work.analysis.grades, work.shown.edges, settings.radius)
    draw_finding_marks(ui, pane, sketch, work.findings, work.navigator.visit)
    if selected and not editor.selection.edge:
        draw_height(pane, sketch, work.scene, selected)
        if editor.selection.ids or editor.selection.markers:
            draw_brackets(ui, pane.camera, selected)
        draw_handles(ui, pane.camera, handles_in(editor, work.modes.tool, pane.camera, selected, ui.scale))
    _draw_paths(work, sketch)
    draw_behaviours(pane, sketch, editor, pane.visible_movers)
    tool = work.modes.tool
    if (
        isinstance(tool, Placeable)
        and pane.camera.rect.collidepoint(ui.pointer)
        and not (ui.hovered or editor.session.in_gesture)
    ):
        draw_placement(sketch, editor, tool, pane.pick_at(ui.pointer))
    if work.modes.base.linking:
        draw_unfinished_link(sketch, editor, ui.pointer)
    _draw_point_entities(pane, sketch, editor, marked_points)
    sights = work.source.sights()
    draw_markers(ui, pane, sketch, editor, work.findings, sights.replaced_markers)
    _draw_characters(pane, sketch, editor, work.shown, work.playback.share)
    _draw_sights(pane, sketch, sights, drawn_at(work.sim.player, work.playback.share)[0])
    if editor.ruler:
        overlays.draw_ruler(sketch, *editor.ruler)
    sketch.draw_labels()
    _draw_view_name(ui, pane, work.panes)
    if pane.camera.view != "iso":
        _draw_scale_bar(ui, pane.camera)
    _draw_axes(ui, pane.camera)
    ui.screen.set_clip(None)
    return sketch


def _draw_paths(work: Workspace, sketch: DebugDraw) -> None:
    """Draw where the player has been, where another engine's player went, and where a jump would go."""
    _draw_trail(sketch, work.source, work.sim.settings, work.shown)
    if work.analysis.trace:
        _draw_engine_trace(sketch, work.session, work.analysis.trace)
    if work.shown.jump:
        preview = work.attempt(partial(work.analysis.preview, work.held()))
        if preview:
            _draw_jump_preview(sketch, preview, work.sim.settings)


def _draw_characters(pane: Pane, sketch: DebugDraw, editor: Editor, shown: Switches, share: float) -> None:
    """Draw the figures, at this `share` of the way between the last two ticks."""
    sim = editor.sim
    for character in reversed(sim.entities):
        if character is sim.player:
            draw_figure(sketch.screen, pane.camera, pane.picture, character, share, _PLAYER_SHIRT)
        elif pane.shows(character.position):
            draw_figure(sketch.screen, pane.camera, pane.picture, character, share, _NPC_SHIRT)
    if shown.kcc:
        overlays.draw_move(sketch, editor.watched)
    elif shown.capsule or editor.watched is not sim.player:
        foot, _ = drawn_at(editor.watched, share)
        sketch.capsule(foot, sim.settings.radius, sim.settings.height, theme.WHITE)
    if pane.camera.zoom * sim.settings.height < _TINY * sketch.scale:
        chest = raised(sim.player.position, sim.settings.height / 2)
        sketch.mark(chest, _PLAYER_SHIRT, size=6)
        sketch.label(chest, "player", _PLAYER_SHIRT)


def _draw_selection(sketch: DebugDraw, editor: Editor) -> None:
    sim = editor.sim
    clipped = editor.selection.live_edge(sim)
    if clipped is not None:
        _draw_selected_edge(sketch, sim, clipped)
    elif len(editor.selection.ids) <= _MOST_OUTLINES:
        for body in editor.selection.bodies(sim):
            # Its edges keep their own colours, to be watched as they re-clip. No face is as level as 2.
            has_edges = sim.world.is_static(body) and not body.hazard
            bare_from = sim.settings.walkable_y if has_edges else 2.0
            sketch.outline(sim.world.pieces[body.id], theme.WHITE, 1, bare_from)


def _draw_selected_edge(sketch: DebugDraw, sim: Simulation, clipped: Clipped) -> None:
    """Draw what became of an edge, with the bodies that clipped it and those that stand in a climber's way."""
    world = sim.world
    settings = sim.settings
    edge = clipped.edge
    for number in {cut.body for cut in clipped.removed}:
        sketch.outline(world.pieces[number], theme.RED, 1)
    sketch.line(edge.a, edge.b, theme.WHITE, 8)
    for ledge in clipped.ledges:
        sketch.line(ledge.a, ledge.b, theme.YELLOW, 4)
    for cut in clipped.removed:
        sketch.line(edge.at(cut.start), edge.at(cut.end), theme.RED, 4)
    for _, blocked in obstructions(sim, clipped):
        sketch.capsule(blocked.foot, settings.radius, settings.height, theme.RED)
        for point, number in blocked.points:
            sketch.outline(pieces_in(world.pieces[number], around(point, 0.01))[:_MOST_OUTLINES], theme.RED, 1)
            sketch.mark(point, theme.RED, "triangle", 7)
            sketch.label(point, f"in the way: {world.bodies[number].label}")
    middle = lerp(edge.a, edge.b, 0.5)
    sketch.arrow(middle, advance(middle, edge.normal, 0.6), theme.WHITE)
    sketch.label(edge.a, "0 m")


def _draw_trail(sketch: DebugDraw, source: TickSource, settings: Settings, shown: Switches) -> None:
    """Draw where the player has been. Beside a ghost, it is drawn for as long as the ghost's path."""
    now = source.tick
    ghosts = source.ghosts()
    span = round(_GHOST_TRAIL * source.tick_rate)
    for ghost in ghosts:
        first = max(ghost.first, now - span)
        last = min(ghost.first + len(ghost.path) - 1, now + span)
        path = ghost.path[first - ghost.first : max(last + 1 - ghost.first, 0)]
        overlays.draw_broken_path(sketch, path, ghost.colour, 2, dashed=True)
        overlays.draw_trail(sketch, source.log, source.state_colour, first, min(source.log.last, last))
        if first <= now <= last:
            sketch.capsule(vec(path[now - first]), settings.radius, settings.height, ghost.colour)
    if not ghosts and (shown.trail or shown.kcc):
        overlays.draw_trail(sketch, source.log, source.state_colour, now - round(_TRAIL * source.tick_rate), now)


def _draw_sights(pane: Pane, sketch: DebugDraw, sights: Sights, foot: Vec) -> None:
    """Draw a real game's collectables and enemies, and what its player touches."""
    for number in pane.within(np.array(sights.collectables).reshape(-1, 3)):
        sketch.icon(sights.collectables[number], "marker", theme.YELLOW, 16)
    for box in sights.roamers:
        sketch.box(box, theme.RED)
    if sights.forward:
        sketch.arrow(advance(foot, sights.forward, 0.5), advance(foot, sights.forward, 1.0), theme.WHITE, 1)
    if sights.floor_normal:
        sketch.arrow(foot, advance(foot, sights.floor_normal, 0.6), theme.GREEN)
    for contact in sights.contacts:
        sketch.mark(contact.point, theme.RED, size=3)
        sketch.line(contact.point, advance(contact.point, contact.normal, 0.35), theme.RED, 2)


def _draw_engine_trace(sketch: DebugDraw, session: EditSession, trace: EngineTrace) -> None:
    sim = session.sim
    now = session.history.log.time(sim.tick)
    first, last = np.searchsorted(trace.times, (now - 5 * _TRAIL, now + 5 * _TRAIL)).tolist()
    overlays.draw_broken_path(sketch, trace.positions[first : last + 1], theme.PINK, 2)
    foot = vec(np.interp(now, trace.times, trace.positions[:, axis]) for axis in range(3))
    sketch.capsule(foot, sim.settings.radius, sim.settings.height, theme.PINK)


def _draw_jump_preview(sketch: DebugDraw, preview: Preview, settings: Settings) -> None:
    landing = preview.path[-1]
    sketch.path(preview.path, theme.GREEN, 3)
    sketch.capsule(landing, settings.radius, settings.height, theme.GREEN)
    sketch.label(raised(landing, settings.height), preview.outcome, theme.GREEN)


def _draw_point_entities(pane: Pane, sketch: DebugDraw, editor: Editor, marked_points: Sequence[Vec]) -> None:
    """Draw the spawn, the points of the Import tab's chosen row, and where the selected character roams."""
    sim = editor.sim
    chosen = editor.selection.live_point_entity(sim)
    spawn = sim.spawn.position
    if pane.shows(spawn) and pane.sees(spawn):
        colour = theme.WHITE if chosen == PointEntity(PointKind.SPAWN) else theme.GREEN
        facing = from_heading(np.radians(sim.spawn.facing))
        sketch.ring(spawn, 1.3 * sim.settings.radius, colour, 2)
        sketch.arrow(spawn, advance(spawn, facing, 2.4 * sim.settings.radius), colour)
    for point in marked_points:
        sketch.mark(point, theme.WHITE, size=6)
    if chosen and chosen.kind is PointKind.NPC:
        npc = sim.setup.npcs[chosen.number]
        if npc.patrol:
            sketch.path([*npc.patrol, npc.patrol[0]], theme.GREEN, 1)
        else:
            sketch.ring(npc.spawn.position, npc.wander, theme.GREEN)


def _draw_view_name(ui: Ui, pane: Pane, panes: Panes) -> None:
    words = pane.camera.view
    if pane.cut and not panes.quad:
        words += f", cut away {panes.cut_height:g} m from the player"
    if panes.roofless:
        words += ", roofs hidden"
    if words == "iso" and not panes.quad:  # The toolbar says so.
        return
    tag = pygame.Rect(0, 0, ui.width(words, SMALL) + ui.px(16), ui.px(20))
    tag.midtop = pane.camera.rect.midtop
    ui.screen.fill(theme.WELL, tag)
    ui.text(words, tag, theme.FAINT, "centre", SMALL)


def _draw_scale_bar(ui: Ui, camera: Camera) -> None:
    round_lengths = [digit * 10.0**power for power in range(-3, 6) for digit in (1, 2, 5)]
    metres = max((length for length in round_lengths if length * camera.zoom <= ui.px(110)), default=0.005)
    bar = pygame.Rect(0, 0, round(metres * camera.zoom), ui.px(3))
    bar.bottomright = camera.rect.right - ui.px(12), camera.rect.bottom - ui.px(10)
    plate = pygame.Rect(bar.x, bar.y - ui.px(16), bar.width, ui.px(19)).inflate(ui.px(10), ui.px(6))
    ui.screen.fill(theme.WELL, plate)
    ui.screen.fill(theme.TEXT, bar)
    ui.text(f"{metres:g} m", plate.move(0, -ui.px(3)), theme.TEXT, "centre", SMALL)


def _draw_axes(ui: Ui, camera: Camera) -> None:
    origin = pygame.Vector2(camera.rect.x + ui.px(30), camera.rect.bottom - ui.px(32))
    for axis, colour in enumerate(theme.AXES):
        direction = pygame.Vector2(camera.projection.right[axis], -camera.projection.up[axis])
        if direction.length() > 0.1:
            pygame.draw.line(ui.screen, colour, origin, origin + direction * ui.px(15), ui.px(2))
            corner = origin + direction * ui.px(22) - (ui.px(7), ui.px(7))
            ui.text("XYZ"[axis], pygame.Rect(corner, (ui.px(14), ui.px(14))), colour, "centre", SMALL)
