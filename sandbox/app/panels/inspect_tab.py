"""The Inspect tab: exact numbers for the selection, and why an edge is as it is."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from sandbox.analysis.reach.result import RegionLink
from sandbox.app.editor import body_edits, edit_commands
from sandbox.app.editor.later_edits import on_latest
from sandbox.app.editor.selection import PointEntity, Selection, obstructions
from sandbox.app.input.commands import Commands
from sandbox.app.panels.fields import number_text, text_row, typed_number, vector_row
from sandbox.app.panels.findings_tab import draw_actions
from sandbox.app.panels.hud_dock import command_checkbox
from sandbox.app.panels.logic_rows import condition_rows, names_row, signal_rows
from sandbox.app.panels.mover_and_volume_rows import draw_behaviour
from sandbox.app.panels.toolbar import command_button
from sandbox.app.workspace import Workspace
from sandbox.edges.model import Clipped
from sandbox.geometry.vec import Vec, centre_of, horizontal_distance, show, size_of, sub
from sandbox.physics.body import Body
from sandbox.records import field_values
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.ui import HitArea

_MOST_RANGES = 40


def draw_inspector(work: Workspace, commands: Commands, column: Column) -> None:
    sim, selection = work.sim, work.selection
    bodies, point_entity, edge = selection.bodies(sim), selection.live_point_entity(sim), selection.live_edge(sim)
    if edge:
        _edge(work, column, edge)
    if link := work.analysis.showing_reach and work.analysis.grades.link:
        _jump(column, link)
    if point_entity:
        _point_entity(work, column, point_entity)
        found = work.result_of(point_entity.number) if point_entity.kind == "marker" else None
        if entry := found and work.findings.of(found):
            column.heading("route")
            column.note(entry.reason, theme.TEXT)
            draw_actions(work, column, entry, work.findings.is_dismissed(entry))
    elif bodies:
        _bodies(work, column, bodies)
        for name, cell in zip(("duplicate", "delete", "frame"), column.cells(1, 1, 1)):
            command_button(work.ui, commands[name], cell, name.capitalize())
    elif not link:
        column.heading(sim.setup.name or "level")
        column.pair("bodies", f"{len(sim.world.bodies):,}")
        column.pair("size", show(size_of(sim.world.bounds())))
        column.row(4)
        column.note(
            "Click an edge to see why it is kept or removed. Drag a body, and its edges re-clip as it goes."
        )
        column.note("Right drag orbits, and the wheel zooms. The Keys button lists the keys that steer the player.")
    column.heading("overlays")
    for name in ("kcc", "capsule", "trail", "jump", "show reach", "ghosts"):
        command_checkbox(work.ui, commands[name], column.row(19))


def _jump(column: Column, link: RegionLink) -> None:
    column.heading(link.kind)
    column.pair("grade", link.summary if link.broken else link.grade, theme.GRADES[link.grade])
    if link.broken:
        return
    window = "no timing" if link.window is None else f"{link.window:.2f} s"
    column.pair("window", window, tip="For how long its tightest press may be made, and still arrive.")
    if link.slack is not None:
        column.pair("slack", f"{link.slack:.2f} m", tip="How much wider its gap could be.")
    if link.takeoff:
        tip = "The length of the run-up within which Jump may be pressed. It is the strip on the ground."
        column.pair("take-off span", f"{math.dist(*link.takeoff):.2f} m", tip=tip)
    column.pair("length", f"{horizontal_distance(link.start, link.end):.2f} m")
    column.pair("rise", f"{round(link.end[1] - link.start[1], 2) + 0.0:+.2f} m")


def source_of(body: Body) -> str:
    return body.label + (f", {body.source}" if body.source else "")


def _bodies(work: Workspace, column: Column, bodies: list[Body]) -> None:
    first, single = bodies[0], len(bodies) == 1
    middle = body_edits.centre(first) if single else centre_of(body_edits.bounds_of_all(bodies[:500]))

    def changed(label: str, change: Callable[[Body, Vec], Body], value: Vec) -> None:
        edit_commands.put(work, label, [change(body, value) for body in bodies])

    column.heading(f"{type(first.shape).__name__}, body {first.id}" if single else f"{len(bodies)} bodies")
    if single:
        text_row(
            column, "name", first.name, lambda name: edit_commands.put(work, "rename", [replace(first, name=name)])
        )
    vector_row(column, "centre", middle, lambda value: changed("move", body_edits.shifted, sub(value, middle)))
    if single:
        vector_row(
            column,
            "size",
            size_of(body_edits.local_bounds(first)),
            partial(changed, "resize", body_edits.with_size),
        )
        vector_row(column, "turn", first.transform.rotation, partial(changed, "rotate", body_edits.with_rotation))
        if first.source:
            column.pair("source", first.source)
        draw_behaviour(work, column, first)


def _point_entity(work: Workspace, column: Column, point_entity: PointEntity) -> None:
    sim = work.sim

    def change(**values: object) -> None:
        latest = edit_commands.latest_point_entity(work, point_entity)
        work.session.do(f"change {point_entity.kind}", latest.changed(sim, **values))

    def change_traits(**values: Any) -> None:
        shown = sim.setup.markers[point_entity.number].traits
        latest = edit_commands.latest_point_entity(work, point_entity)
        merged = on_latest(shown, replace(shown, **values), sim.setup.markers[latest.number].traits)
        work.session.do("change marker", latest.changed(sim, **field_values(merged)))

    def rename(name: str) -> None:
        latest = edit_commands.latest_point_entity(work, point_entity)
        work.session.do(f"rename {point_entity.kind}", latest.renamed(sim, name))

    column.heading("character" if point_entity.kind == "npc" else point_entity.kind)
    if point_entity.is_fixed(sim):
        marker = sim.setup.markers[point_entity.number]
        column.note(
            f"{marker.name}, from {marker.source} of the imported file, at {show(marker.position)}.", theme.TEXT
        )
        return
    if point_entity.kind != "spawn":
        name = (sim.setup.npcs if point_entity.kind == "npc" else sim.setup.markers)[point_entity.number].name
        text_row(column, "name", name, rename)
    vector_row(column, "place", point_entity.position(sim), lambda value: change(position=value))
    if point_entity.kind == "marker":
        traits = sim.setup.markers[point_entity.number].traits
        if not traits.box:
            text_row(
                column, "radius", number_text(traits.sphere), lambda text: change(sphere=abs(typed_number(text)))
            )
        toggle, tip = (
            partial(change, finish=not traits.finish),
            "The level ends here, so what leads here is no trap.",
        )
        work.ui.checkbox("finish", column.row(21), "Finish", traits.finish, toggle, tip)
        signal_rows(column, traits.sets, lambda sets: change_traits(sets=sets))
        names_row(column, "after", traits.after, lambda after: change(after=after))
        column.heading("it is there")
        condition_rows(column, traits.exists, lambda exists: change_traits(exists=exists))
    else:
        facing = (sim.spawn if point_entity.kind == "spawn" else sim.setup.npcs[point_entity.number].spawn).facing
        text_row(column, "facing", number_text(facing), lambda text: change(facing=typed_number(text)))
    if point_entity.kind == "npc" and (npc := sim.setup.npcs[point_entity.number]).patrol:
        column.pair("patrols", f"{len(npc.patrol)} waypoints")
    elif point_entity.kind == "npc":
        text_row(column, "wander", number_text(npc.wander), lambda text: change(wander=abs(typed_number(text))))


def _edge(work: Workspace, column: Column, clipped: Clipped) -> None:
    bodies, edge = work.sim.world.bodies, clipped.edge
    column.heading("edge")
    column.note(f"Of {source_of(bodies[edge.body])}", theme.TEXT)
    column.pair("length", f"{edge.length:.3f} m")
    column.pair("normal", show(edge.normal))
    column.row(4)
    blockers = {ledge: blocked.points[0][1] for ledge, blocked in obstructions(work.sim, clipped) if blocked.points}
    ranges = [(e.start, e.end, f"{e.kind}: {e.why}", theme.YELLOW, blockers.get(e)) for e in clipped.ledges]
    ranges += [(cut.start, cut.end, f"removed: {cut.reason}", theme.RED, cut.body) for cut in clipped.removed]
    for start, end, words, colour, culprit in sorted(ranges, key=lambda each: each[:2])[:_MOST_RANGES]:
        column.note(f"{start:.3f} to {end:.3f} m, {words}", colour)
        if culprit is not None:
            column.y -= work.ui.px(3)
            rect = column.note(f"because of {source_of(bodies[culprit])}", theme.TEXT)
            select = partial(setattr, work, "selection", Selection([culprit]))
            work.ui.add(HitArea(f"culprit {culprit}", rect, "Select this body", select))
    if len(ranges) > _MOST_RANGES:
        column.note(f"and {len(ranges) - _MOST_RANGES} more ranges")
