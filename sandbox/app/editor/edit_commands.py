"""Edits that take one click or one key."""

from collections.abc import Sequence
from dataclasses import replace

from sandbox.analysis.logic_remarks import wiring_of
from sandbox.app.editor import body_edits, movers_and_volumes
from sandbox.app.editor.later_edits import latest_bodies, with_later_edits
from sandbox.app.editor.outline import Item, Outline
from sandbox.app.editor.riders import Riders
from sandbox.app.editor.selection import PointEntity, Selection
from sandbox.app.panes import PickResult
from sandbox.app.workspace import Workspace
from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.native.storable import require_storable_edit
from sandbox.geometry.vec import DOWN, Vec, add, advance, around, centre_of, dot, raised, size_of, vec
from sandbox.level.edit import Edit
from sandbox.level.marker import Marker
from sandbox.level.marker_names import fresh_name, marker_names_in
from sandbox.level.model import Npc, Spawn
from sandbox.level.wiring import Part
from sandbox.physics.body import Body
from sandbox.physics.logic import Signal
from sandbox.sim.simulation import Simulation

# The tools that act where the user clicks.
PLACEABLE = (*body_edits.SHAPES, "spawn", "marker", "key", "npc", *movers_and_volumes.NEW, "player", "goal")
_NUDGE_WITHOUT_GRID = 0.01  # metres
_LEVEL_DIRECTIONS = ((1.0, 0.0, 0.0), (-1.0, 0.0, 0.0), (0.0, 0.0, 1.0), (0.0, 0.0, -1.0))


def place(work: Workspace, what: str, pick: PickResult) -> None:
    """Put one of the things in `PLACEABLE` on the ground where the user clicked."""
    sim = work.sim
    session = work.session
    x, y, z = _ground_at(sim, pick)
    spot = (work.snap.to_grid(x), round(y, 9), work.snap.to_grid(z))
    if what in body_edits.SHAPES:
        bodies = body_edits.new_bodies(what, spot, sim.settings, session.new_id)
        session.do(f"add {what}", Edit(tuple(bodies)))
        work.selection = Selection([body.id for body in bodies])
    elif what in movers_and_volumes.NEW:
        session.catch_up()  # A flag may have been taken later on the timeline.
        body = movers_and_volumes.new_body(what, spot, session.new_id(), wiring_of(sim).fresh_flag)
        session.do(f"add {body.name}", Edit((body,)))
        work.selection = Selection([body.id])
        work.tab = "inspect"
    elif what == "player":
        edit = Edit(place=Spawn((x, y, z), sim.player.trace(0).facing))
        require_storable_edit(edit, sim.setup, sim.world.bodies)
        session.apply(edit)
    elif what == "goal":
        work.analysis.send_player((x, y, z))
    else:
        _place_point_entity(work, what, body_edits.tidy((round(x, 2), y, round(z, 2))))
    if what != "goal" or work.tool != "goal":  # Only the goal tool stays on for another click.
        work.tool = "move"


def _place_point_entity(work: Workspace, what: str, point: Vec) -> None:
    """Put the spawn at a point, or add a marker, a key or a character there under a name that is not in use."""
    work.session.catch_up()
    level = work.sim.setup
    if what == "spawn":
        edit = Edit(spawn=Spawn(point, work.sim.spawn.facing))
        point_entity = PointEntity("spawn")
    elif what == "npc":
        if len(level.npcs) >= limits.NPCS:
            raise InputError(f"A level holds at most {limits.NPCS} characters")
        name = fresh_name("npc", {npc.name for npc in level.npcs})
        edit = Edit(npcs=(*level.npcs, Npc(name, Spawn(point))))
        point_entity = PointEntity("npc", len(level.npcs))
    else:
        if what == "key":  # It is called after its flag.
            name = fresh_name("key", marker_names_in(level) | wiring_of(work.sim).flags)
            marker = Marker(name, raised(point, 0.5)).with_traits(sets=Signal((name,)))
        else:
            marker = Marker(fresh_name("marker", marker_names_in(level)), point)
        edit = Edit(markers=(*level.markers, marker))
        point_entity = PointEntity("marker", len(level.markers))
    work.session.do(f"place {what}", edit)
    work.selection = Selection(point_entity=point_entity)


def _ground_at(sim: Simulation, pick: PickResult) -> Vec:
    """Return the point that was clicked or, for a click on a wall, the ground at its foot."""
    if pick.normal[1] > 0.5:
        return pick.point
    start = advance(pick.point, pick.normal, sim.settings.radius + 0.01)
    hit = sim.world.ray(start, DOWN, 50.0)
    return hit.point if hit else start


def put(work: Workspace, label: str, bodies: Sequence[Body]) -> None:
    """Add bodies, or change those that are shown, as one edit."""
    if not bodies:
        return
    require_unlocked(work.outline, [body.id for body in bodies])
    shown = [work.sim.world.bodies[body.id] for body in bodies if body.id in work.sim.world.bodies]
    work.session.catch_up()
    latest = latest_bodies(work.sim, shown)
    work.session.do(label, Riders(work.sim, latest).edit(with_later_edits(shown, bodies, latest)))


def require_unlocked(outline: Outline, items: Sequence[Item]) -> None:
    """Raise InputError if the user has locked any of these items."""
    if not outline.locked.isdisjoint(items):
        raise InputError("That is locked. Click its padlock in the Outliner tab to change it.")


def latest_point_entity(work: Workspace, point_entity: PointEntity) -> PointEntity:
    """Catch up with the timeline, and return the same point entity in the latest level.

    An edit names whole lists of markers and characters, so none may be made from an old list.
    """
    if point_entity.kind == "spawn":
        return point_entity
    require_unlocked(work.outline, Selection(point_entity=point_entity).items(work.sim))
    old = point_entity.records(work.sim)
    work.session.catch_up()
    new = point_entity.records(work.sim)
    if new is not old:
        point_entity = replace(point_entity, number=_latest_number(work, old, point_entity.number, new))
        work.selection.point_entity = point_entity
    return point_entity


def latest_parts(work: Workspace, parts: Sequence[Part]) -> list[Part]:
    """Return these bodies and markers as the latest level has them. Raises InputError if one is gone."""
    old = work.sim.setup.markers
    work.session.catch_up()
    new = work.sim.setup.markers
    latest: list[Part] = []
    for part in parts:
        if isinstance(part, Body):
            latest += latest_bodies(work.sim, [part])
        else:
            number = next(number for number, marker in enumerate(old) if marker is part)
            latest.append(new[_latest_number(work, old, number, new)])
    return latest


def _latest_number(work: Workspace, old: Sequence[Marker | Npc], number: int, new: Sequence[Marker | Npc]) -> int:
    """Find a pin in a later list: as it was, or else changed under its name. Another of that name is not it."""
    pin = old[number]
    numbers = [index for index, other in enumerate(new) if other == pin]
    if not numbers:
        numbers = [index for index, other in enumerate(new) if other.name == pin.name and other not in old]
    if not numbers:
        work.selection = Selection()
        raise InputError(f"{pin.name} was deleted or renamed later on the timeline")
    return min(numbers, key=lambda index: abs(index - number))


def delete(work: Workspace) -> None:
    """Remove the selected bodies, marker or character from the level."""
    point_entity = work.selection.live_point_entity(work.sim)
    if point_entity and (point_entity.kind == "spawn" or point_entity.is_fixed(work.sim)):
        work.notify("The spawn, and the markers of an imported file, cannot be deleted here")
        return
    ids = tuple(body.id for body in work.selection.bodies(work.sim))
    require_unlocked(work.outline, ids)
    if point_entity:
        latest = latest_point_entity(work, point_entity)
        edit = latest.removed(work.sim)
    else:
        edit = Edit(remove=ids)
    work.session.do("delete", edit)
    work.selection = Selection()


def duplicate(work: Workspace) -> None:
    """Copy the selected bodies to right beside the originals, where they can be seen."""
    bodies = work.selection.bodies(work.sim)
    beside = (size_of(body_edits.bounds_of_all(bodies))[0], 0.0, 0.0)
    copies = [replace(body_edits.shifted(body, beside), id=work.session.new_id(), source="") for body in bodies]
    put(work, "duplicate", copies)
    work.selection = Selection([body.id for body in copies])


def nudge(work: Workspace, right: int, up: int, forward: int) -> None:
    """Move the selection by steps of the grid, along the world axes that are nearest to the screen's."""
    sim = work.sim
    step = work.snap.grid or _NUDGE_WITHOUT_GRID
    screen_right = work.panes.steering.projection.right
    right_x, _, right_z = max(_LEVEL_DIRECTIONS, key=lambda direction: dot(direction, screen_right))
    steps = (right_x * right + right_z * forward, up, right_z * right - right_x * forward)
    offset = vec(step * count for count in steps)
    point_entity = work.selection.live_point_entity(sim)
    if point_entity and not point_entity.is_fixed(sim):
        point_entity = latest_point_entity(work, point_entity)
        position = body_edits.tidy(add(point_entity.position(sim), offset))
        work.session.do("nudge", point_entity.changed(sim, position=position))
    put(work, "nudge", [body_edits.shifted(body, offset) for body in work.selection.bodies(sim)])


def turn(work: Workspace, degrees: float) -> None:
    """Rotate the selected bodies about the upright through their middle."""
    bodies = work.selection.bodies(work.sim)
    pivot = centre_of(body_edits.bounds_of_all(bodies))
    put(work, "rotate", [body_edits.turned(body, pivot, (0.0, degrees, 0.0)) for body in bodies])


def select_all(work: Workspace) -> None:
    """Select every body that is neither hidden nor locked."""
    work.selection = Selection(sorted(filter(work.outline.is_free, work.sim.world.bodies)))


def hide(work: Workspace) -> None:
    """Take the selection out of the view. It stays in the level."""
    work.outline.hidden |= set(work.selection.items(work.sim))
    work.selection = Selection()
    work.notify("The Outliner tab shows it again")


def frame_selection(work: Workspace) -> None:
    """Point the cameras at the selection, or at the whole level if nothing is selected."""
    sim = work.sim
    bodies = work.selection.bodies(work.sim)
    point_entity = work.selection.live_point_entity(work.sim)
    if point_entity:
        work.panes.frame(around(raised(point_entity.position(sim), 1.0), 3.0))
    elif bodies:
        work.panes.frame(body_edits.bounds_of_all(bodies))
    else:
        work.frame_level()


def reset(work: Workspace) -> None:
    """Put the player back at the spawn, and restart the level's logic if any of it has been set off."""
    work.playback.route.clear()
    logic = work.sim.poses.state.logic
    work.session.apply(Edit(place=work.sim.spawn, restart=bool(logic.flags or logic.trodden or logic.checkpoint)))
    work.panes.camera_detached = False


def switch_rule(work: Workspace) -> None:
    """Change between the classic and the solid rule for clipping edges."""
    work.session.apply(Edit(rule="classic" if work.sim.edges.rule == "solid" else "solid"))
    work.notify(f"Clipping by the {work.sim.edges.rule} rule")
