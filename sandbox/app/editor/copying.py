"""Copy, cut, paste and duplicate. A platform takes the markers and the volumes that stand on it along."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from sandbox.app.editor import edit_commands
from sandbox.app.editor.outline import Item, differ_only_in_place
from sandbox.app.editor.placing import ground_at, hover_of
from sandbox.app.editor.riders import Riders
from sandbox.app.editor.state import Editor
from sandbox.app.editor.things import CutLink, Duplication, Things
from sandbox.app.panes import Pane
from sandbox.geometry.vec import UP, Vec, centre_of, size_of, sub, vec
from sandbox.level.marker import Marker
from sandbox.level.marker_names import fresh_name, marker_names_in
from sandbox.view.ui import Pixel

_LEAST_OFFSET = 1.0  # metres by which a copy of a lone marker stands beside it
_LAST_NUMBER = re.compile(r" \d+$")


def copy(editor: Editor) -> None:
    """Put the selection on the clipboard, from which it can be pasted into this level or the next one opened."""
    sim = editor.sim
    markers = {number: sim.setup.markers[number] for number in editor.selection.marker_numbers(sim)}
    editor.clipboard = _with_riders(editor, Things(editor.selection.bodies(sim), markers))
    editor.cut_links = ()
    editor.notify("Copied. A paste goes where the pointer is.")


def cut(editor: Editor) -> None:
    """Copy the selection, and take all that was copied out of the level. Locked riders stay behind."""
    things = _with_riders(editor, edit_commands.catch_up_selection(editor), editor.outline.locked)
    staying = [marker for number, marker in enumerate(editor.sim.setup.markers) if number not in things.markers]
    edit_commands.remove(editor, "cut", things)
    editor.clipboard = things
    editor.cut_links = _broken_links(staying, editor.sim.setup.markers, things)


def paste(editor: Editor, pane: Pane | None, pointer: Pixel) -> None:
    """Add what is on the clipboard at the pointer or, if that is in no pane, beside where it was copied."""
    things = editor.clipboard
    assert things
    offset = _offset_to_pointer(editor, things, pane, pointer) if pane else _offset_beside(things)
    editor.session.catch_up()
    copies = _as_new(editor, things.shifted(offset))
    followers = _relinked_followers(editor, _new_names(things, copies))
    edit_commands.add_things(editor, "paste", Things.joined([copies, followers]))
    edit_commands.select(editor, copies)
    if followers:
        names = ", ".join(marker.name for marker in followers.markers.values())
        editor.notify(f"Restored the links from {names} to what was cut")


def duplicate(editor: Editor) -> None:
    """Duplicate the selection beside itself. Duplicating that copy repeats the previous offset."""
    selected = edit_commands.catch_up_selection(editor, may_be_locked=True)
    corner = vec(selected.bounds[:3])
    latest = editor.duplication
    offset = _offset_beside(selected)
    is_fresh_copy = latest and (latest.ids, latest.marker_numbers) == _keys_of(selected)
    if latest and is_fresh_copy and latest.entry in editor.session.done and corner != latest.source:
        offset = sub(corner, latest.source)
    copies = _as_new(editor, _with_riders(editor, selected).shifted(offset))
    edit_commands.add_things(editor, "duplicate", copies)
    # The riders are not selected, so that the copy is moved and resized just as its source was.
    # Among the copies, the selected things come before their riders.
    chosen = Things(
        copies.bodies[: len(selected.bodies)], dict(list(copies.markers.items())[: len(selected.markers)])
    )
    edit_commands.select(editor, chosen)
    editor.duplication = Duplication(*_keys_of(chosen), corner, editor.session.done[-1])


def _keys_of(things: Things) -> tuple[list[int], list[int]]:
    return sorted(body.id for body in things.bodies), sorted(things.markers)


def _with_riders(editor: Editor, things: Things, locked: Collection[Item] = ()) -> Things:
    """Return things followed by their riders, except for the riders that are in `locked`."""
    return Things.joined([things, Riders(editor.sim, things.bodies, locked).things])


def _broken_links(before: Sequence[Marker], now: Sequence[Marker], cut_things: Things) -> list[CutLink]:
    """Return the links that a cut broke, given the markers that stay as they were before it and are now."""
    lost = {marker.name for marker in cut_things.markers.values()} - {marker.name for marker in now}
    links = []
    for marker in before:
        kept = tuple(name for name in marker.traits.after if name not in lost)
        if kept != marker.traits.after:
            links.append(
                CutLink(marker.with_traits(after=kept), [name for name in marker.traits.after if name in lost])
            )
    return links


def _relinked_followers(editor: Editor, new_names: Mapping[str, Sequence[str]]) -> Things:
    """Return the markers whose links the cut broke, made to come after the pasted markers instead."""
    followers = {}
    for link in editor.cut_links:
        restored = _renamed(link.names, new_names)
        for number, marker in enumerate(editor.sim.setup.markers):
            if differ_only_in_place(marker, link.follower):
                followers[number] = marker.with_traits(after=(*marker.traits.after, *restored))
    return Things(markers=followers)


def _new_names(sources: Things, copies: Things) -> dict[str, list[str]]:
    """Return the names of the copies of the markers, by the name of their source. Markers may share a name."""
    names: dict[str, list[str]] = {}
    for source, duplicated in zip(sources.markers.values(), copies.markers.values()):
        names.setdefault(source.name, []).append(duplicated.name)
    return names


def _renamed(after: Sequence[str], new_names: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """Return an `after` list in which the name of each copied marker is replaced by those of its copies."""
    return tuple(new for old in after for new in new_names.get(old, [old]))


def _offset_beside(things: Things) -> Vec:
    width, _, _ = size_of(things.bounds)
    return (width or _LEAST_OFFSET, 0.0, 0.0)


def _offset_to_pointer(editor: Editor, things: Things, pane: Pane, pointer: Pixel) -> Vec:
    """Return the offset that stands things on what is under the pointer. Over nothing, they keep their height."""
    box = things.bounds
    middle_x, _, middle_z = centre_of(box)
    hover = 0.0 if things.bodies else hover_of(min(things.markers.values(), key=lambda marker: marker.position[1]))
    base = (middle_x, box[1] - hover, middle_z)
    pick = pane.pick_at(pointer)
    point = ground_at(editor.sim, pick)
    if pick.body is None and not pane.camera.side_on:
        point = pane.camera.on_plane(pointer, base, UP)
    x, y, z = sub(point, base)
    return editor.snap.to_grid(x), round(y, 9), editor.snap.to_grid(z)


def _as_new(editor: Editor, things: Things) -> Things:
    """Return copies with ids, names and groups of their own. They set and wait for the same flags.

    A marker that came after another of these things comes after that one's copy.
    """
    level = editor.sim.setup
    bodies = [replace(body, id=editor.session.new_id(), source="") for body in things.bodies]
    used_names = marker_names_in(level)
    markers = {}
    for number, marker in enumerate(things.markers.values(), start=len(level.markers)):
        name = _fresh(marker.name, used_names)
        markers[number] = replace(marker, name=name, source="")
    new_names = _new_names(things, Things(markers=markers))
    for number, marker in markers.items():
        markers[number] = marker.with_traits(after=_renamed(marker.traits.after, new_names))
    used_groups = edit_commands.group_names(editor.sim)
    groups = {group: _fresh(group, used_groups) if group else "" for group in sorted(things.groups)}
    return Things(bodies, markers).regrouped(groups)


def _fresh(name: str, used: set[str]) -> str:
    """Return a name, with another number if it is in use, and mark it as used."""
    if name in used:
        name = fresh_name(_LAST_NUMBER.sub("", name), used)
    used.add(name)
    return name
