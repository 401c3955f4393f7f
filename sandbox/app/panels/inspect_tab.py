"""The Inspect tab: exact numbers for the selection, and why an edge is as it is."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from sandbox.analysis.reach.grading.windows import show_window
from sandbox.analysis.reach.result import RegionLink
from sandbox.app.editor import arranging, body_edits, edit_commands, placing
from sandbox.app.editor.arranging import Side
from sandbox.app.editor.handles import selection_box
from sandbox.app.editor.selection import PointEntity, Selection, obstructions
from sandbox.app.editor.stairs import flight_among
from sandbox.app.editor.state import Editor
from sandbox.app.input.commands import Commands
from sandbox.app.panels.fields import LABEL_SHARE, number_row, text_row, vector_row
from sandbox.app.panels.findings_tab import FindingRows
from sandbox.app.panels.mover_and_volume_rows import BehaviourRows
from sandbox.app.panels.player_rows import PlayerRows
from sandbox.app.panels.point_entity_rows import PointEntityRows
from sandbox.app.panels.widgets import command_button
from sandbox.edges.model import Clipped
from sandbox.geometry.vec import Vec, centre_of, show, size_of, sub
from sandbox.physics.body import Body
from sandbox.sim.simulation import Simulation
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.ui import HitArea

_MOST_RANGES = 40


@dataclass(frozen=True, slots=True)
class _Range:
    """A part of an edge that is kept or removed, with the reason."""

    start: float
    end: float
    words: str
    colour: theme.Colour
    culprit: int | None  # the body that is the cause


def draw_inspect_tab(
    column: Column,
    commands: Commands,
    editor: Editor,
    jump: RegionLink | None,
    finding_rows: FindingRows,
    player_rows: PlayerRows | None,
) -> None:
    """Draw whatever is selected, and the jump whose arc was clicked. With neither, draw the player."""
    sim = editor.sim
    edge = editor.selection.live_edge(sim)
    point_entity = editor.selection.live_point_entity(sim)
    bodies = editor.selection.bodies(sim)
    marker_count = len(editor.selection.marker_numbers(sim))
    if edge:
        _draw_edge(column, editor, edge)
    if jump:
        _draw_jump(column, jump)
    if point_entity:
        PointEntityRows(editor, point_entity).draw(column)
        _draw_route(column, finding_rows, point_entity)
    elif len(bodies) + marker_count > 1:
        _draw_several(column, commands, editor, bodies, marker_count)
    elif bodies:
        _draw_body(column, editor, bodies[0])
    elif not jump:
        _draw_level(column, sim)
    if bodies:
        for name, cell in zip(("duplicate", "delete", "frame"), column.cells(1, 1, 1)):
            command_button(column.ui, commands[name], cell, name.capitalize())
    if player_rows and (player_rows.npc or not (jump or point_entity or bodies or marker_count)):
        player_rows.draw(column)


def _draw_level(column: Column, sim: Simulation) -> None:
    column.heading(sim.setup.name or "level")
    column.pair("bodies", f"{len(sim.world.bodies):,}")
    column.pair("size", show(size_of(sim.world.bounds())))


def _draw_route(column: Column, finding_rows: FindingRows, point_entity: PointEntity) -> None:
    entry = finding_rows.findings.entry_about(point_entity)
    if entry:
        column.heading("route")
        column.note(entry.reason, theme.TEXT)
        finding_rows.draw_actions(column, entry)
        finding_rows.draw_steps(column, entry)


def _draw_jump(column: Column, link: RegionLink) -> None:
    column.heading(link.kind)
    column.pair("grade", link.summary if link.broken else link.grade, theme.GRADES[link.grade])
    if link.broken:
        return
    column.pair("arrives", "only by catching the ledge" if link.is_catch else "on its feet")
    window = "no timing" if link.window is None else show_window(link.window)
    column.pair("window", window, tip="For how long its tightest press may be made, and still arrive.")
    if link.landing_window is not None and link.landing_window != link.window:
        tip = "The part of that window in which it lands on its feet, with no ledge caught."
        column.pair("window to land", show_window(link.landing_window), tip=tip)
    if link.gap is not None:
        column.pair("gap", f"{link.gap:.2f} m", tip="From ledge to ledge, as seen from above.")
    if link.slack is not None:
        column.pair("slack", f"{link.slack:.2f} m", tip="How much wider its gap could be.")
    if link.takeoff:
        tip = "The length of the run-up within which Jump may be pressed. It is the strip on the ground."
        column.pair("take-off span", f"{math.dist(*link.takeoff):.2f} m", tip=tip)
    rise = round(link.end[1] - link.start[1], 2) + 0.0  # Adding zero turns -0.0 into 0.0.
    column.pair("rise", f"{rise:+.2f} m")


def _draw_several(
    column: Column, commands: Commands, editor: Editor, bodies: list[Body], marker_count: int
) -> None:
    """Draw the rows for a selection of more than one thing."""
    ui = column.ui
    box = selection_box(editor)
    assert box
    centre = centre_of(box)
    stairs = None if marker_count else flight_among(bodies)
    column.heading("stairs" if stairs else f"{len(bodies) + marker_count:,} things")
    vector_row(
        column, "centre", centre, lambda place: edit_commands.shift_selection(editor, "move", sub(place, centre))
    )
    if stairs:
        for measure in ("count", "rise", "width", "tread"):
            change = partial(placing.change_stairs, editor, stairs, measure)
            number_row(column, measure, getattr(stairs.flight, measure), change)
    else:
        for axis, letter in enumerate("XYZ"):
            label, *cells = column.cells(LABEL_SHARE, 1, 1, 1)
            ui.text(f"align {letter}", label, theme.FAINT)
            for side, cell in zip(Side, cells):
                word = side.name.lower()
                ui.button(f"align {letter} {word}", cell, word, partial(arranging.align, editor, axis, side))
    for name, cell in zip(("group", "ungroup"), column.cells(1, 1)):
        command_button(ui, commands[name], cell)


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
    vector_row(column, "size", size, partial(change, "resize", body_edits.with_size_on_base))
    vector_row(column, "turn", body.transform.rotation, partial(change, "rotate", body_edits.with_rotation))
    if body.group:
        column.pair("group", body.group)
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
