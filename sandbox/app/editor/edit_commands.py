"""Edits that take one click or one key."""

from collections.abc import Sequence
from dataclasses import replace

from sandbox.analysis.logic_remarks import wiring_of
from sandbox.app.editor import body_edits, movers_and_volumes
from sandbox.app.editor.later_edits import latest_bodies, with_later_edits
from sandbox.app.editor.outline import Item, Outline
from sandbox.app.editor.riders import Riders
from sandbox.app.editor.selection import PointEntity, PointKind, Selection
from sandbox.app.editor.state import Editor
from sandbox.app.editor.tools import Placeable, Placement
from sandbox.app.panes import PickResult
from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.native.storable import require_storable_edit
from sandbox.geometry.vec import DOWN, Vec, add, advance, centre_of, dot, raised, size_of, vec
from sandbox.level.edit import Edit
from sandbox.level.marker import Marker
from sandbox.level.marker_names import fresh_name, marker_names_in
from sandbox.level.model import Npc, Spawn
from sandbox.level.wiring import Part
from sandbox.physics.body import Body
from sandbox.physics.logic import Signal
from sandbox.sim.simulation import Simulation
from sandbox.view.camera import Camera

_NUDGE_WITHOUT_GRID = 0.01  # metres
_LEVEL_DIRECTIONS = ((1.0, 0.0, 0.0), (-1.0, 0.0, 0.0), (0.0, 0.0, 1.0), (0.0, 0.0, -1.0))


def place(editor: Editor, placeable: Placeable, pick: PickResult) -> None:
    """Add something to the level, or put the spawn or the player, on the ground where the user clicked."""
    sim = editor.sim
    session = editor.session
    x, y, z = ground_at(sim, pick)
    spot = (editor.snap.to_grid(x), round(y, 9), editor.snap.to_grid(z))
    if placeable.kind is Placement.SHAPE:
        bodies = body_edits.new_bodies(placeable.name, spot, sim.settings, session.new_id)
        session.do(f"add {placeable.name}", Edit(tuple(bodies)))
        editor.selection = Selection([body.id for body in bodies])
    elif placeable.kind is Placement.MOVER_OR_VOLUME:
        session.catch_up()  # A flag may have been taken later on the timeline.
        body = movers_and_volumes.new_body(placeable.name, spot, session.new_id(), wiring_of(sim).fresh_flag)
        session.do(f"add {body.name}", Edit((body,)))
        editor.selection = Selection([body.id])
    elif placeable.kind is Placement.PLAYER:
        edit = Edit(place=Spawn((x, y, z), sim.player.trace(0).facing))
        require_storable_edit(edit, sim.setup, sim.world.bodies)
        session.apply(edit)
    else:
        _place_point_entity(editor, placeable, body_edits.tidy((round(x, 2), y, round(z, 2))))


def _place_point_entity(editor: Editor, placeable: Placeable, point: Vec) -> None:
    """Put the spawn at a point, or add a marker, a key or a character there under a name that is not in use."""
    editor.session.catch_up()
    level = editor.sim.setup
    if placeable.kind is Placement.SPAWN:
        edit = Edit(spawn=Spawn(point, editor.sim.spawn.facing))
        point_entity = PointEntity(PointKind.SPAWN)
    elif placeable.kind is Placement.NPC:
        if len(level.npcs) >= limits.NPCS:
            raise InputError(f"A level holds at most {limits.NPCS} characters")
        name = fresh_name("npc", {npc.name for npc in level.npcs})
        edit = Edit(npcs=(*level.npcs, Npc(name, Spawn(point))))
        point_entity = PointEntity(PointKind.NPC, len(level.npcs))
    else:
        if placeable.kind is Placement.KEY:  # It is called after its flag.
            name = fresh_name("key", marker_names_in(level) | wiring_of(editor.sim).flags)
            marker = Marker(name, raised(point, 0.5)).with_traits(sets=Signal((name,)))
        else:
            marker = Marker(fresh_name("marker", marker_names_in(level)), point)
        edit = Edit(markers=(*level.markers, marker))
        point_entity = PointEntity(PointKind.MARKER, len(level.markers))
    editor.session.do(f"place {placeable.name}", edit)
    editor.selection = Selection(point_entity=point_entity)


def ground_at(sim: Simulation, pick: PickResult) -> Vec:
    """Return the point that was clicked or, for a click on a wall, the ground at its foot."""
    if pick.normal[1] > 0.5:
        return pick.point
    start = advance(pick.point, pick.normal, sim.settings.radius + 0.01)
    hit = sim.world.ray(start, DOWN, 50.0)
    return hit.point if hit else start


def put(editor: Editor, label: str, bodies: Sequence[Body]) -> None:
    """Add bodies, or change those that are shown, as one edit."""
    if not bodies:
        return
    require_unlocked(editor.outline, [body.id for body in bodies])
    shown = [editor.sim.world.bodies[body.id] for body in bodies if body.id in editor.sim.world.bodies]
    editor.session.catch_up()
    latest = latest_bodies(editor.sim, shown)
    editor.session.do(label, Riders(editor.sim, latest).edit(with_later_edits(shown, bodies, latest)))


def require_unlocked(outline: Outline, items: Sequence[Item]) -> None:
    """Raise InputError if the user has locked any of these items."""
    if not outline.locked.isdisjoint(items):
        raise InputError("That is locked. Click its padlock in the Outliner tab to change it.")


def latest_point_entity(editor: Editor, point_entity: PointEntity) -> PointEntity:
    """Catch up with the timeline, and return the same point entity in the latest level.

    An edit names whole lists of markers and characters, so none may be made from an old list.
    """
    if point_entity.kind is PointKind.SPAWN:
        return point_entity
    require_unlocked(editor.outline, Selection(point_entity=point_entity).items(editor.sim))
    old = point_entity.records(editor.sim)
    editor.session.catch_up()
    new = point_entity.records(editor.sim)
    if new is not old:
        point_entity = replace(point_entity, number=_latest_number(editor, old, point_entity.number, new))
        editor.selection.point_entity = point_entity
    return point_entity


def latest_parts(editor: Editor, parts: Sequence[Part]) -> list[Part]:
    """Return these bodies and markers as the latest level has them. Raises InputError if one is gone."""
    old = editor.sim.setup.markers
    editor.session.catch_up()
    new = editor.sim.setup.markers
    latest: list[Part] = []
    for part in parts:
        if isinstance(part, Body):
            latest += latest_bodies(editor.sim, [part])
        else:
            number = next(number for number, marker in enumerate(old) if marker is part)
            latest.append(new[_latest_number(editor, old, number, new)])
    return latest


def _latest_number(editor: Editor, old: Sequence[Marker | Npc], number: int, new: Sequence[Marker | Npc]) -> int:
    """Find a pin in a later list: as it was, or else changed under its name. Another of that name is not it."""
    pin = old[number]
    numbers = [index for index, other in enumerate(new) if other == pin]
    if not numbers:
        numbers = [index for index, other in enumerate(new) if other.name == pin.name and other not in old]
    if not numbers:
        editor.selection = Selection()
        raise InputError(f"{pin.name} was deleted or renamed later on the timeline")
    return min(numbers, key=lambda index: abs(index - number))


def delete(editor: Editor) -> None:
    """Remove the selected bodies, marker or character from the level."""
    point_entity = editor.selection.live_point_entity(editor.sim)
    if point_entity and (point_entity.kind is PointKind.SPAWN or point_entity.is_fixed(editor.sim)):
        editor.notify("The spawn, and the markers of an imported file, cannot be deleted here")
        return
    ids = tuple(body.id for body in editor.selection.bodies(editor.sim))
    require_unlocked(editor.outline, ids)
    if point_entity:
        latest = latest_point_entity(editor, point_entity)
        edit = latest.removed(editor.sim)
    else:
        edit = Edit(remove=ids)
    editor.session.do("delete", edit)
    editor.selection = Selection()


def duplicate(editor: Editor) -> None:
    """Copy the selected bodies to right beside the originals, where they can be seen."""
    bodies = editor.selection.bodies(editor.sim)
    beside = (size_of(body_edits.bounds_of_all(bodies))[0], 0.0, 0.0)
    copies = [replace(body_edits.shifted(body, beside), id=editor.session.new_id(), source="") for body in bodies]
    put(editor, "duplicate", copies)
    editor.selection = Selection([body.id for body in copies])


def nudge(editor: Editor, camera: Camera, right: int, up: int, forward: int) -> None:
    """Move the selection by steps of the grid, along the world axes that are nearest to the screen's."""
    sim = editor.sim
    step = editor.snap.grid or _NUDGE_WITHOUT_GRID
    screen_right = camera.projection.right
    right_x, _, right_z = max(_LEVEL_DIRECTIONS, key=lambda direction: dot(direction, screen_right))
    steps = (right_x * right + right_z * forward, up, right_z * right - right_x * forward)
    offset = vec(step * count for count in steps)
    point_entity = editor.selection.live_point_entity(sim)
    if point_entity and not point_entity.is_fixed(sim):
        point_entity = latest_point_entity(editor, point_entity)
        position = body_edits.tidy(add(point_entity.position(sim), offset))
        editor.session.do("nudge", point_entity.changed(sim, position=position))
    put(editor, "nudge", [body_edits.shifted(body, offset) for body in editor.selection.bodies(sim)])


def turn(editor: Editor, degrees: float) -> None:
    """Rotate the selected bodies about the upright through their middle."""
    bodies = editor.selection.bodies(editor.sim)
    pivot = centre_of(body_edits.bounds_of_all(bodies))
    put(editor, "rotate", [body_edits.turned(body, pivot, (0.0, degrees, 0.0)) for body in bodies])


def select_all(editor: Editor) -> None:
    """Select every body that is neither hidden nor locked."""
    editor.selection = Selection(sorted(filter(editor.outline.is_free, editor.sim.world.bodies)))


def hide(editor: Editor) -> None:
    """Take the selection out of the view. It stays in the level."""
    editor.outline.hidden |= set(editor.selection.items(editor.sim))
    editor.selection = Selection()
    editor.notify("The Outliner tab shows it again")


def switch_rule(editor: Editor) -> None:
    """Change between the classic and the solid rule for clipping edges."""
    editor.session.apply(Edit(rule="classic" if editor.sim.edges.rule == "solid" else "solid"))
    editor.notify(f"Clipping by the {editor.sim.edges.rule} rule")
