"""Edits that take one click or one key."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from sandbox.app.editor import body_edits
from sandbox.app.editor.later_edits import latest_bodies, with_later_edits
from sandbox.app.editor.outline import Item, Outline
from sandbox.app.editor.riders import Riders
from sandbox.app.editor.selection import PointEntity, PointKind, Selection
from sandbox.app.editor.state import Editor
from sandbox.app.editor.things import Things
from sandbox.errors import InputError
from sandbox.geometry.vec import Vec, add, centre_of, dot, vec
from sandbox.level.edit import Edit
from sandbox.level.marker import Marker
from sandbox.level.marker_names import remove_marker
from sandbox.level.model import Npc
from sandbox.level.wiring import Part
from sandbox.physics.body import Body
from sandbox.physics.mover_poses import MoverState
from sandbox.sim.simulation import Simulation
from sandbox.view.camera import Camera

_NUDGE_WITHOUT_GRID = 0.01  # metres
_LEVEL_DIRECTIONS = ((1.0, 0.0, 0.0), (-1.0, 0.0, 0.0), (0.0, 0.0, 1.0), (0.0, 0.0, -1.0))


def add_things(editor: Editor, label: str, things: Things) -> None:
    """Add new things to the level as one edit, and select them."""
    editor.session.do(label, _with_movers_at_start(editor, things.edit(editor.sim.setup.markers)))
    select(editor, things)


def select(editor: Editor, things: Things) -> None:
    """Select just these things."""
    editor.selection = Selection.of(editor.sim, [body.id for body in things.bodies], things.markers)


def catch_up_selection(editor: Editor, may_be_locked: bool = False) -> Things:
    """Catch up with the timeline, and return the selected bodies and markers as the latest level has them.

    Raises InputError if any is locked, unless `may_be_locked`.
    """
    sim = editor.sim
    if not may_be_locked:
        require_unlocked(editor.outline, editor.selection.items(sim))
    shown = editor.selection.bodies(sim)
    numbers = latest_marker_numbers(editor, editor.selection)
    return Things(latest_bodies(sim, shown), {number: sim.setup.markers[number] for number in numbers})


def latest_marker_numbers(editor: Editor, selection: Selection) -> list[int]:
    """Catch up with the timeline, and renumber a selection's markers as the latest level has them."""
    old = editor.sim.setup.markers
    numbers = selection.marker_numbers(editor.sim)
    editor.session.catch_up()
    new = editor.sim.setup.markers
    if new is old or not numbers:
        return numbers
    numbers = [_latest_number(editor, old, number, new) for number in numbers]
    if selection.point_entity:
        selection.point_entity = replace(selection.point_entity, number=numbers[0])
    else:
        selection.markers = numbers
    return numbers


def group_names(sim: Simulation) -> set[str]:
    """Return the names of the level's groups."""
    return Things(list(sim.world.bodies.values()), dict(enumerate(sim.setup.markers))).groups


def _with_movers_at_start(editor: Editor, edit: Edit) -> Edit:
    """Return an edit that also starts the movers' clock again, if a mover that it makes would be under way."""
    sim = editor.sim
    for body in edit.put:
        earlier = sim.world.bodies.get(body.id)
        is_new_mover = body.motion and not (earlier and earlier.motion)
        if is_new_mover and sim.poses.state.transform_of(body) != MoverState().transform_of(body):
            editor.notify("The movers and the flags start again, so that the new mover is where you put it")
            return replace(edit, restart=True)
    return edit


def put(editor: Editor, label: str, bodies: Sequence[Body]) -> None:
    """Add bodies, or change those that are shown, as one edit."""
    if not bodies:
        return
    require_unlocked(editor.outline, [body.id for body in bodies])
    shown = [editor.sim.world.bodies[body.id] for body in bodies if body.id in editor.sim.world.bodies]
    editor.session.catch_up()
    latest = latest_bodies(editor.sim, shown)
    edit = Riders(editor.sim, latest, editor.outline.locked).edit(with_later_edits(shown, bodies, latest))
    editor.session.do(label, _with_movers_at_start(editor, edit))


def move_selection(
    editor: Editor, label: str, move_body: Callable[[Body], Body], move_point: Callable[[Vec], Vec]
) -> None:
    """Move the selected bodies and markers, with their riders, as one edit."""
    shown = editor.selection.bodies(editor.sim)
    things = catch_up_selection(editor)
    moved = with_later_edits(shown, [move_body(body) for body in shown], things.bodies)
    riders = Riders(editor.sim, things.bodies, editor.outline.locked, list(things.markers))
    editor.session.do(label, riders.edit(moved, move_point))


def shift_selection(editor: Editor, label: str, offset: Vec) -> None:
    """Move the selected bodies and markers by an offset."""
    move_selection(editor, label, partial(body_edits.shifted, by=offset), partial(add, offset))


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
    """Return a marker's or NPC's index in a later list: an equal record, or else a changed one of the same name."""
    pin = old[number]
    numbers = [index for index, other in enumerate(new) if other == pin]
    if not numbers:
        numbers = [index for index, other in enumerate(new) if other.name == pin.name and other not in old]
    if not numbers:
        editor.selection = Selection()
        raise InputError(f"{pin.name} was deleted or renamed later on the timeline")
    return min(numbers, key=lambda index: abs(index - number))


def delete(editor: Editor) -> None:
    """Remove the selected bodies and markers, or the selected character, from the level."""
    point_entity = editor.selection.live_point_entity(editor.sim)
    if point_entity and (point_entity.kind is PointKind.SPAWN or point_entity.is_fixed(editor.sim)):
        editor.notify("The spawn, and the markers of an imported file, cannot be deleted here")
    elif point_entity and point_entity.kind is PointKind.NPC:
        editor.session.do("delete", latest_point_entity(editor, point_entity).removed(editor.sim))
        editor.selection = Selection()
    else:
        ids = [body.id for body in editor.selection.bodies(editor.sim)]
        require_unlocked(editor.outline, editor.selection.items(editor.sim))
        numbers = latest_marker_numbers(editor, editor.selection)
        bodies = Selection(ids).bodies(editor.sim)  # One may have been deleted later on the timeline too.
        remove(editor, "delete", Things(bodies, {number: editor.sim.setup.markers[number] for number in numbers}))


def remove(editor: Editor, label: str, things: Things) -> None:
    """Take things out of the level as one edit. The markers of an imported file stay."""
    level = editor.sim.setup
    edit = Edit()
    for number in sorted(things.markers, reverse=True):
        if not PointEntity(PointKind.MARKER, number).is_fixed(editor.sim):
            edit = remove_marker(level, number)
            level = replace(level, markers=edit.markers or (), dismissed=edit.dismissed or ())
    editor.session.do(label, replace(edit, remove=tuple(body.id for body in things.bodies)))
    editor.duplication = None  # The numbers of its markers may now belong to others.
    editor.selection = Selection()


def nudge(editor: Editor, camera: Camera, right: int, up: int, forward: int) -> None:
    """Move the selection by steps of the grid, along the world axes that are nearest to the screen's."""
    sim = editor.sim
    step = editor.snap.grid or _NUDGE_WITHOUT_GRID
    screen_right = camera.projection.right
    right_x, _, right_z = max(_LEVEL_DIRECTIONS, key=lambda direction: dot(direction, screen_right))
    steps = (right_x * right + right_z * forward, up, right_z * right - right_x * forward)
    offset = vec(step * count for count in steps)
    point_entity = editor.selection.live_point_entity(sim)
    if point_entity is None:
        shift_selection(editor, "nudge", offset)
    elif not point_entity.is_fixed(sim):
        point_entity = latest_point_entity(editor, point_entity)
        position = body_edits.tidy(add(point_entity.position(sim), offset))
        editor.session.do("nudge", point_entity.changed(sim, position=position))


def turn(editor: Editor, degrees: float) -> None:
    """Rotate the selection about the upright through the middle of its bodies."""
    pivot = centre_of(body_edits.bounds_of_all(editor.selection.bodies(editor.sim)))
    angles = (0.0, degrees, 0.0)
    turn_body = partial(body_edits.turned, pivot=pivot, degrees=angles)
    move_selection(editor, "rotate", turn_body, partial(body_edits.turned_point, pivot=pivot, degrees=angles))


def select_all(editor: Editor) -> None:
    """Select every body, volume and marker that is neither hidden nor locked."""
    sim = editor.sim
    is_free = editor.outline.is_free
    numbers = [number for number, marker in enumerate(sim.setup.markers) if is_free(marker)]
    editor.selection = Selection.of(sim, sorted(filter(is_free, sim.world.bodies)), numbers)


def hide(editor: Editor) -> None:
    """Take the selection out of the view. It stays in the level."""
    editor.outline.hidden |= set(editor.selection.items(editor.sim))
    editor.selection = Selection()
    editor.notify("The Outliner tab shows it again")


def switch_rule(editor: Editor) -> None:
    """Change between the classic and the solid rule for clipping edges."""
    editor.session.apply(Edit(rule="classic" if editor.sim.edges.rule == "solid" else "solid"))
    editor.notify(f"Clipping by the {editor.sim.edges.rule} rule")
