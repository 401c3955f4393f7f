"""What a user changed in a level, in a form that can be put on another version of that level."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from sandbox.level.layers import with_changes
from sandbox.level.marker import Marker
from sandbox.level.model import Level, Npc
from sandbox.physics.body import Body
from sandbox.settings import Settings

_Item = TypeVar("_Item", Body, Marker, Npc)


class ListChanges(NamedTuple):
    """An item that was changed counts as removed and as added."""

    removed: Sequence[str] = ()  # their signatures
    added: Sequence[int] = ()  # their places in the changed list


class Changes(NamedTuple):
    """It is read together with the changed level, which holds the new values."""

    contents: ListChanges
    markers: ListChanges
    npcs: ListChanges
    spawn: bool
    old_settings: Settings
    dismissed: bool = False


def changes_between(old: Level, new: Level) -> Changes:
    return Changes(
        _list_changes(old.contents, new.contents, lambda body: body.id),
        _list_changes(old.markers, new.markers, hash),
        _list_changes(old.npcs, new.npcs, hash),
        old.spawn != new.spawn,
        old.settings,
        old.dismissed != new.dismissed,
    )


def rebased(changed: Level, changes: Changes, onto: Level) -> Level:
    """`onto`, with the changes that led to `changed`. What both sides changed is kept in both versions."""
    contents = _merged(onto.contents, changed.contents, changes.contents)
    own, taken = {id(body) for body in onto.contents}, {body.id for body in contents}
    kept, spare = {body.id for body in contents if id(body) in own}, max(taken, default=0) + 1
    contents = [
        replace(body, id=spare + n) if id(body) not in own and body.id in kept else body
        for n, body in enumerate(contents)
    ]
    return replace(
        onto.with_contents(sorted(contents, key=lambda body: body.id)),
        markers=tuple(_merged(onto.markers, changed.markers, changes.markers)),
        npcs=tuple(_merged(onto.npcs, changed.npcs, changes.npcs)),
        spawn=changed.spawn if changes.spawn else onto.spawn,
        dismissed=changed.dismissed if changes.dismissed else onto.dismissed,
        settings=with_changes(onto.settings, changes.old_settings, changed.settings),
    )


def _signature(item: Body | Marker | Npc) -> str:
    """What finds an item again in another version of its file, where ids and line numbers have shifted."""
    place = item.bounds() if isinstance(item, Body) else (item if isinstance(item, Marker) else item.spawn).position
    return " ".join([item.name, *(f"{round(value, 4) + 0.0:.4f}" for value in place)])


def _list_changes(old: Sequence[_Item], new: Sequence[_Item], key: Callable[[_Item], Hashable]) -> ListChanges:
    left: dict[Hashable, list[_Item]] = {}
    for item in old:
        left.setdefault(key(item), []).append(item)
    added = []
    for at, item in enumerate(new):
        alike = left.get(key(item), [])
        alike.remove(item) if item in alike else added.append(at)
    return ListChanges([_signature(item) for alike in left.values() for item in alike], added)


def _merged(items: Sequence[_Item], changed: Sequence[_Item], changes: ListChanges) -> list[_Item]:
    gone, merged = Counter(changes.removed), []
    for item in items:
        if gone and gone[signature := _signature(item)]:
            gone -= Counter([signature])
        else:
            merged.append(item)
    # What the file gained meanwhile comes first, and otherwise each added item keeps its place in the list.
    shift = max(0, len(merged) + len(changes.added) - len(changed))
    for at in changes.added:
        merged.insert(at + shift, changed[at])
    return merged
