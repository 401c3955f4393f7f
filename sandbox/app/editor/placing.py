"""Putting something new where the user points."""

from collections.abc import Callable
from dataclasses import replace

from sandbox.analysis.logic_remarks import wiring_of
from sandbox.app.editor import body_edits, edit_commands, movers_and_volumes
from sandbox.app.editor.riders import Riders, carried_with_top
from sandbox.app.editor.selection import PointEntity, PointKind, Selection
from sandbox.app.editor.stairs import BuiltFlight, Flight
from sandbox.app.editor.state import Editor
from sandbox.app.editor.things import Things
from sandbox.app.editor.tools import STAIRS, Placeable, Placement
from sandbox.app.panes import PickResult
from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.native.storable import require_storable_edit
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import DOWN, Vec, add, advance, raised
from sandbox.level.edit import Edit
from sandbox.level.marker import COIN, Marker
from sandbox.level.marker_names import fresh_name, marker_names_in
from sandbox.level.model import Npc, Spawn
from sandbox.physics.logic import Signal
from sandbox.sim.simulation import Simulation

HOVER = 0.5  # metres above the ground at which a pickup floats
_DEEPEST_FOOT = 50.0  # metres below a click on a wall within which its foot is looked for


def ground_at(sim: Simulation, pick: PickResult) -> Vec:
    """Return the point that was clicked or, for a click on a wall, the ground at its foot."""
    if pick.normal[1] > 0.5:
        return pick.point
    start = advance(pick.point, pick.normal, sim.settings.radius + 0.01)
    hit = sim.world.ray(start, DOWN, _DEEPEST_FOOT)
    return hit.point if hit else start


def spot_for(editor: Editor, placeable: Placeable, pick: PickResult) -> Vec:
    """Return the point of the ground at which a click puts something. Whatever is saved snaps to the grid."""
    x, y, z = ground_at(editor.sim, pick)
    if placeable.kind in (Placement.PLAYER, Placement.GOAL):
        return x, y, z
    x = editor.snap.to_grid(x)
    z = editor.snap.to_grid(z)
    follows_slope = placeable.kind not in (Placement.SHAPE, Placement.MOVER_OR_VOLUME)
    if follows_slope:  # On a slope, snapping changes the height.
        slack = max(editor.snap.grid, 0.01)
        ground = editor.sim.world.ray((x, y + slack, z), DOWN, 2 * slack)
        if ground and ground.distance:
            y = ground.point[1]
    return body_edits.tidy((x, y, z))


def place(editor: Editor, placeable: Placeable, pick: PickResult) -> None:
    """Add something to the level, or put the spawn or the player, on the ground where the user clicked."""
    sim = editor.sim
    session = editor.session
    spot = spot_for(editor, placeable, pick)
    session.catch_up()  # A name or a flag may have been taken later on the timeline.
    if placeable.kind is Placement.PLAYER:
        edit = Edit(place=Spawn(spot, sim.player.trace(0).facing))
        require_storable_edit(edit, sim.setup, sim.world.bodies)
        session.apply(edit)
    elif placeable.kind is Placement.SPAWN:
        session.do("place spawn", Edit(spawn=Spawn(spot, sim.spawn.facing)))
        editor.selection = Selection(point_entity=PointEntity(PointKind.SPAWN))
    elif placeable.kind is Placement.NPC:
        _add_npc(editor, spot)
    else:
        things = new_things(editor, placeable, spot, session.new_id)
        edit_commands.add_things(editor, f"add {placeable.label.lower()}", things)


def new_things(editor: Editor, placeable: Placeable, spot: Vec, new_id: Callable[[], int]) -> Things:
    """Return the bodies or the marker that a tool makes at a spot, without adding them."""
    sim = editor.sim
    if placeable.kind is Placement.MARKER:
        return Things(markers={len(sim.setup.markers): _new_marker(sim, placeable.name, spot)})
    if placeable.kind is Placement.MOVER_OR_VOLUME:
        return Things([movers_and_volumes.new_body(placeable.name, spot, new_id(), wiring_of(sim).fresh_flag)])
    if placeable != STAIRS:
        return Things([body_edits.new_body(placeable.name, spot, new_id())])
    flight = editor.stairs or Flight.for_step_height(sim.settings.step_height)
    foot = Transform(add(spot, (-flight.tread * (flight.count - 1) / 2, 0.0, 0.0)))
    steps = Things(flight.steps(foot, [new_id() for _ in range(flight.count)]))
    return steps.regrouped({"": fresh_name("stairs", edit_commands.group_names(sim))})


def _new_marker(sim: Simulation, kind: str, spot: Vec) -> Marker:
    """Return a plain marker, a coin, a key or a finish, under a name that is not in use."""
    used_names = marker_names_in(sim.setup)
    if kind == "key":  # It is called after its flag.
        name = fresh_name(kind, used_names | wiring_of(sim).flags)
        return Marker(name, raised(spot, HOVER)).with_traits(sets=Signal((name,)))
    name = fresh_name(kind, used_names)
    if kind == "coin":
        return Marker(name, raised(spot, HOVER)).with_traits(sets=Signal((), gives=((COIN, 1),)))
    if kind == "finish":
        return Marker(name if kind in used_names else kind, raised(spot, HOVER)).with_traits(finish=True)
    return Marker(name, spot)


def hover_of(marker: Marker) -> float:
    """Return how far above the ground a marker like this one is placed. Only a pickup or a finish floats."""
    return HOVER if marker.traits.sets or marker.traits.finish else 0.0


def _add_npc(editor: Editor, spot: Vec) -> None:
    npcs = editor.sim.setup.npcs
    if len(npcs) >= limits.NPCS:
        raise InputError(f"A level holds at most {limits.NPCS} characters")
    npc = Npc(fresh_name("npc", {other.name for other in npcs}), Spawn(spot))
    editor.session.do("place npc", Edit(npcs=(*npcs, npc)))
    editor.selection = Selection(point_entity=PointEntity(PointKind.NPC, len(npcs)))


def change_stairs(editor: Editor, built: BuiltFlight, measure: str, value: float) -> None:
    """Build the selected stairs again with another count, rise, width or tread.

    The first step stays put, and each step that remains takes its riders along.
    """
    flight = built.flight.changed(measure, value)
    old_steps = edit_commands.catch_up_selection(editor).bodies
    ids = [body.id for body in built.bodies[: flight.count]]
    ids += [editor.session.new_id() for _ in range(flight.count - len(ids))]
    steps = flight.steps(built.foot, ids, template=built.bodies[0])
    removed = tuple(step.id for step in old_steps if step.id not in ids)
    edit = Riders(editor.sim, old_steps, editor.outline.locked).edit(steps, carry=carried_with_top)
    editor.session.do(f"change the {measure} of stairs", replace(edit, remove=removed))
    editor.selection = Selection(ids)
    editor.stairs = flight
