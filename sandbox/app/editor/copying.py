"""Copy, cut, paste and duplicate. A platform takes the markers and the volumes that stand on it along."""

import re
from dataclasses import replace

from sandbox.app.editor import edit_commands
from sandbox.app.editor.placing import HOVER, ground_at
from sandbox.app.editor.riders import Riders
from sandbox.app.editor.state import Editor
from sandbox.app.editor.things import Duplication, Things
from sandbox.app.panes import Pane
from sandbox.geometry.vec import UP, Vec, centre_of, size_of, sub, vec
from sandbox.level.marker_names import fresh_name, marker_names_in
from sandbox.view.ui import Pixel

_LEAST_OFFSET = 1.0  # metres by which a copy of a lone marker stands beside it
_LAST_NUMBER = re.compile(r" \d+$")


def copy(editor: Editor) -> None:
    """Put the selection on the clipboard, from which it can be pasted into this level or the next one opened."""
    sim = editor.sim
    markers = {number: sim.setup.markers[number] for number in editor.selection.marker_numbers(sim)}
    editor.clipboard = _with_riders(editor, Things(editor.selection.bodies(sim), markers))
    editor.notify("Copied. A paste goes where the pointer is.")


def cut(editor: Editor) -> None:
    """Copy the selection, and take all that was copied out of the level."""
    things = _with_riders(editor, edit_commands.selected_things(editor))
    edit_commands.remove(editor, "cut", things)
    editor.clipboard = things


def paste(editor: Editor, pane: Pane | None, pointer: Pixel) -> None:
    """Add what is on the clipboard at the pointer or, if that is in no pane, beside where it was copied."""
    things = editor.clipboard
    assert things
    offset = _offset_to_pointer(editor, things, pane, pointer) if pane else _offset_beside(things)
    editor.session.catch_up()
    edit_commands.add_things(editor, "paste", _as_new(editor, things.shifted(offset)))


def duplicate(editor: Editor) -> None:
    """Copy the selection to beside itself or, if it is a fresh copy, as far on as it is from its source."""
    selected = edit_commands.selected_things(editor, may_be_locked=True)
    corner = vec(selected.bounds[:3])
    latest = editor.duplication
    offset = _offset_beside(selected)
    is_fresh_copy = latest and (latest.ids, latest.marker_numbers) == _keys_of(selected)
    if latest and is_fresh_copy and corner != latest.source:
        offset = sub(corner, latest.source)
    copies = _as_new(editor, _with_riders(editor, selected).shifted(offset))
    edit_commands.add_things(editor, "duplicate", copies)
    # The riders are not selected, so that the copy is moved and resized just as its source was.
    chosen = Things(
        copies.bodies[: len(selected.bodies)], dict(list(copies.markers.items())[: len(selected.markers)])
    )
    edit_commands.select(editor, chosen)
    editor.duplication = Duplication(*_keys_of(chosen), corner)


def _keys_of(things: Things) -> tuple[list[int], list[int]]:
    return sorted(body.id for body in things.bodies), sorted(things.markers)


def _with_riders(editor: Editor, things: Things) -> Things:
    return Things.joined([things, Riders(editor.sim, things.bodies).things])


def _offset_beside(things: Things) -> Vec:
    width, _, _ = size_of(things.bounds)
    return (width or _LEAST_OFFSET, 0.0, 0.0)


def _offset_to_pointer(editor: Editor, things: Things, pane: Pane, pointer: Pixel) -> Vec:
    """Return the offset that stands things on what is under the pointer. Over nothing, they keep their height."""
    box = things.bounds
    middle_x, _, middle_z = centre_of(box)
    base = (middle_x, box[1] - (0.0 if things.bodies else HOVER), middle_z)
    pick = pane.pick_at(pointer)
    point = ground_at(editor.sim, pick)
    if pick.body is None and not pane.camera.side_on:
        point = pane.camera.on_plane(pointer, base, UP)
    x, y, z = sub(point, base)
    return editor.snap.to_grid(x), round(y, 9), editor.snap.to_grid(z)


def _as_new(editor: Editor, things: Things) -> Things:
    """Return copies with ids, names and groups of their own. They set and wait for the same flags."""
    level = editor.sim.setup
    bodies = [replace(body, id=editor.session.new_id(), source="") for body in things.bodies]
    used_names = marker_names_in(level)
    markers = {}
    for number, marker in enumerate(things.markers.values(), start=len(level.markers)):
        name = _fresh(marker.name, used_names)
        markers[number] = replace(marker, name=name, source="")
    used_groups = edit_commands.group_names(editor.sim)
    groups = {group: _fresh(group, used_groups) if group else "" for group in sorted(things.groups)}
    return Things(bodies, markers).regrouped(groups)


def _fresh(name: str, used: set[str]) -> str:
    """Return a name, with another number if it is in use, and mark it as used."""
    if name in used:
        name = fresh_name(_LAST_NUMBER.sub("", name), used)
    used.add(name)
    return name
