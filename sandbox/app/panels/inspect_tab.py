"""The Inspect tab: exact numbers for the selection, and why an edge is as it is."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from sandbox.analysis.reach.result import RegionLink
from sandbox.app.editor import body_edits, edit_commands
from sandbox.app.editor.selection import PointEntity, Selection, obstructions
from sandbox.app.editor.state import Editor
from sandbox.app.input.commands import Commands
from sandbox.app.panels.fields import text_row, vector_row
from sandbox.app.panels.findings_tab import FindingRows
from sandbox.app.panels.mover_and_volume_rows import BehaviourRows
from sandbox.app.panels.point_entity_rows import PointEntityRows
from sandbox.app.panels.widgets import command_button, command_checkbox
from sandbox.edges.model import Clipped
from sandbox.geometry.vec import Vec, centre_of, horizontal_distance, show, size_of, sub
from sandbox.physics.body import Body
from sandbox.sim.simulation import Simulation
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.ui import HitArea

_MOST_RANGES = 40
_MOST_MEASURED = 500  # bodies, from which the centre of a selection is taken


@dataclass(frozen=True, slots=True)
class _Range:
    """A part of an edge that is kept or removed, with the reason."""

    start: float
    end: float
    words: str
    colour: theme.Colour
    culprit: int | None  # the body that is the cause


def draw_inspect_tab(
    column: Column, commands: Commands, editor: Editor, jump: RegionLink | None, finding_rows: FindingRows
) -> None:
    """Draw whatever is selected, and the jump whose arc was clicked."""
    edge = editor.selection.live_edge(editor.sim)
    point_entity = editor.selection.live_point_entity(editor.sim)
    bodies = editor.selection.bodies(editor.sim)
    if edge:
        _draw_edge(column, editor, edge)
    if jump:
        _draw_jump(column, jump)
    if point_entity:
        PointEntityRows(editor, point_entity).draw(column)
        _draw_route(column, finding_rows, point_entity)
    elif bodies:
        _draw_bodies(column, editor, bodies)
        for name, cell in zip(("duplicate", "delete", "frame"), column.cells(1, 1, 1)):
            command_button(column.ui, commands[name], cell, name.capitalize())
    elif not jump:
        _draw_level(column, editor.sim)
    column.heading("overlays")
    for name in ("kcc", "capsule", "trail", "jump", "show reach", "ghosts"):
        command_checkbox(column.ui, commands[name], column.row(19))


def _draw_level(column: Column, sim: Simulation) -> None:
    column.heading(sim.setup.name or "level")
    column.pair("bodies", f"{len(sim.world.bodies):,}")
    column.pair("size", show(size_of(sim.world.bounds())))
    column.row(4)
    column.note("Click an edge to see why it is kept or removed. Drag a body, and its edges re-clip as it goes.")
    column.note("Right drag orbits, and the wheel zooms. The Keys button lists the keys that steer the player.")


def _draw_route(column: Column, finding_rows: FindingRows, point_entity: PointEntity) -> None:
    entry = finding_rows.findings.entry_about(point_entity)
    if entry:
        column.heading("route")
        column.note(entry.reason, theme.TEXT)
        finding_rows.draw_actions(column, entry)


def _draw_jump(column: Column, link: RegionLink) -> None:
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
    rise = round(link.end[1] - link.start[1], 2) + 0.0  # Adding zero turns -0.0 into 0.0.
    column.pair("rise", f"{rise:+.2f} m")


def _draw_bodies(column: Column, editor: Editor, bodies: list[Body]) -> None:
    if len(bodies) == 1:
        _draw_body(column, editor, bodies[0])
        return
    centre = centre_of(body_edits.bounds_of_all(bodies[:_MOST_MEASURED]))

    def move(place: Vec) -> None:
        edit_commands.put(editor, "move", [body_edits.shifted(body, sub(place, centre)) for body in bodies])

    column.heading(f"{len(bodies)} bodies")
    vector_row(column, "centre", centre, move)


def _draw_body(column: Column, editor: Editor, body: Body) -> None:
    centre = body_edits.centre(body)

    def rename(name: str) -> None:
        edit_commands.put(editor, "rename", [replace(body, name=name)])

    def change(label: str, edit: Callable[[Body, Vec], Body], value: Vec) -> None:
        edit_commands.put(editor, label, [edit(body, value)])

    column.heading(f"{type(body.shape).__name__}, body {body.id}")
    text_row(column, "name", body.name, rename)
    vector_row(column, "centre", centre, lambda place: change("move", body_edits.shifted, sub(place, centre)))
    size = size_of(body_edits.local_bounds(body))
    vector_row(column, "size", size, partial(change, "resize", body_edits.with_size))
    vector_row(column, "turn", body.transform.rotation, partial(change, "rotate", body_edits.with_rotation))
    if body.source:
        column.pair("source", body.source)
    BehaviourRows(editor, body).draw(column)


def _draw_edge(column: Column, editor: Editor, clipped: Clipped) -> None:
    ui = column.ui
    bodies = editor.sim.world.bodies
    edge = clipped.edge
    column.heading("edge")
    column.note(f"Of {_with_source(bodies[edge.body])}", theme.TEXT)
    column.pair("length", f"{edge.length:.3f} m")
    column.pair("normal", show(edge.normal))
    column.row(4)
    ranges = _ranges_of(editor.sim, clipped)
    for part in ranges[:_MOST_RANGES]:
        column.note(f"{part.start:.3f} to {part.end:.3f} m, {part.words}", part.colour)
        if part.culprit is not None:
            column.y -= ui.px(3)
            rect = column.note(f"because of {_with_source(bodies[part.culprit])}", theme.TEXT)
            select = partial(editor.select, Selection([part.culprit]))
            ui.add(HitArea(f"culprit {part.culprit}", rect, "Select this body", select))
    if len(ranges) > _MOST_RANGES:
        column.note(f"and {len(ranges) - _MOST_RANGES} more ranges")


def _ranges_of(sim: Simulation, clipped: Clipped) -> list[_Range]:
    """Return the kept and the removed ranges of an edge, in order along it."""
    blockers = {}
    for ledge, obstruction in obstructions(sim, clipped):
        if obstruction.points:
            _, blockers[ledge] = obstruction.points[0]
    ranges = [
        _Range(ledge.start, ledge.end, f"{ledge.kind}: {ledge.why}", theme.YELLOW, blockers.get(ledge))
        for ledge in clipped.ledges
    ]
    ranges += [_Range(cut.start, cut.end, f"removed: {cut.reason}", theme.RED, cut.body) for cut in clipped.removed]
    return sorted(ranges, key=lambda part: (part.start, part.end))


def _with_source(body: Body) -> str:
    """Return a body's label, and where in an imported file it comes from."""
    return f"{body.label}, {body.source}" if body.source else body.label
