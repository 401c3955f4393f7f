"""Grouping things, and lining them up."""

from collections import defaultdict
from enum import Enum

from sandbox.app.editor import body_edits, edit_commands
from sandbox.app.editor.riders import Riders
from sandbox.app.editor.state import Editor
from sandbox.app.editor.things import Things
from sandbox.geometry.vec import Bounds
from sandbox.level.marker_names import fresh_name


class Side(Enum):
    """The part of each thing that is lined up. Its value is a share of the way along the axis."""

    LOW = 0.0
    MIDDLE = 0.5
    HIGH = 1.0


def group(editor: Editor) -> None:
    """Make one group of the selection, which a click on any of it then selects."""
    things = edit_commands.catch_up_selection(editor)
    name = fresh_name("group", edit_commands.group_names(editor.sim))
    editor.session.do("group", things.regrouped(dict.fromkeys(things.groups, name)).edit(editor.sim.setup.markers))
    editor.notify(f"Made {name}. A click selects all of it, and another click one part.")


def ungroup(editor: Editor) -> None:
    """Take the selection out of its groups."""
    things = edit_commands.catch_up_selection(editor)
    editor.session.do("ungroup", things.regrouped(dict.fromkeys(things.groups, "")).edit(editor.sim.setup.markers))


def align(editor: Editor, axis: int, side: Side) -> None:
    """Align the same side of each thing with that side of the selection's bounds."""
    units = _units_of(editor, edit_commands.catch_up_selection(editor))
    goal = _side_coordinate(Things.joined(units).bounds, axis, side)
    moved = []
    for unit in units:
        offset = body_edits.axis_vector(axis, goal - _side_coordinate(unit.bounds, axis, side))
        moved.append(
            Things.joined([unit, Riders(editor.sim, unit.bodies, editor.outline.locked).things]).shifted(offset)
        )
    editor.session.do("align", Things.joined(moved).edit(editor.sim.setup.markers))


def _side_coordinate(box: Bounds, axis: int, side: Side) -> float:
    return box[axis] + side.value * (box[axis + 3] - box[axis])


def _units_of(editor: Editor, things: Things) -> list[Things]:
    """Return the parts that move as one: each group, and each other thing. A rider goes with its platform."""
    riders = Riders(editor.sim, [body for body in things.bodies if not body.effect], editor.outline.locked).things
    riding_ids = {volume.id for volume in riders.bodies}
    is_one_group = len(things.groups) == 1  # Then it is the parts of the group that are lined up.
    parts = [Things([body]) for body in things.bodies if body.id not in riding_ids]
    parts += [
        Things(markers={number: marker})
        for number, marker in things.markers.items()
        if number not in riders.markers
    ]
    units: dict[str | int, list[Things]] = defaultdict(list)
    for index, part in enumerate(parts):
        (name,) = part.groups
        units[name if name and not is_one_group else index].append(part)
    return [Things.joined(members) for members in units.values()]
