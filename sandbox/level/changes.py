"""What a user changed in a level, in a form that can be put on another version of that level."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import TypeVar

from sandbox.level.layers import with_changes
from sandbox.level.marker import Marker
from sandbox.level.model import Dismissal, Level, Npc
from sandbox.level.signatures import Item, digest, signature
from sandbox.physics.body import Body
from sandbox.settings import Settings

_Item = TypeVar("_Item", Body, Marker, Npc)


@dataclass(frozen=True, slots=True)
class ListChanges:
    """The changes to a list of bodies, markers or characters. A changed item counts as removed and as added."""

    removed: Sequence[str] = ()  # their signatures
    added: Sequence[int] = ()  # their places in the changed list
    digests: Sequence[str] = ()  # of those that were removed; an older release's recovery copy has none


@dataclass(frozen=True, slots=True)
class Changes:
    """The changes to a level. They are read together with the changed level, which holds the new values."""

    contents: ListChanges
    markers: ListChanges
    npcs: ListChanges
    spawn: bool
    old_settings: Settings
    old_dismissed: tuple[Dismissal, ...] | None  # None if it is not known, and then the changed list replaces any


def changes_between(old: Level, new: Level) -> Changes:
    """Return the changes that lead from one version of a level to another."""
    return Changes(
        _list_changes(old.contents, new.contents, lambda body: body.id),
        _list_changes(old.markers, new.markers, hash),
        _list_changes(old.npcs, new.npcs, hash),
        old.spawn != new.spawn,
        old.settings,
        old.dismissed,
    )


def rebased(changed: Level, changes: Changes, onto: Level) -> Level:
    """Return `onto` with the changes that led to `changed`. What both sides changed is kept in both versions."""
    contents = _with_distinct_ids(_merged(onto.contents, changed.contents, changes.contents), onto.contents)
    return replace(
        onto.with_contents(sorted(contents, key=lambda body: body.id)),
        markers=tuple(_merged(onto.markers, changed.markers, changes.markers)),
        npcs=tuple(_merged(onto.npcs, changed.npcs, changes.npcs)),
        spawn=changed.spawn if changes.spawn else onto.spawn,
        dismissed=_merged_dismissals(onto.dismissed, changes.old_dismissed, changed.dismissed),
        settings=with_changes(onto.settings, changes.old_settings, changed.settings),
    )


def _list_changes(old: Sequence[_Item], new: Sequence[_Item], key: Callable[[_Item], Hashable]) -> ListChanges:
    unmatched: dict[Hashable, list[_Item]] = defaultdict(list)
    for item in old:
        unmatched[key(item)].append(item)
    added = []
    for index, item in enumerate(new):
        if item in unmatched[key(item)]:
            unmatched[key(item)].remove(item)
        else:
            added.append(index)
    removed = [item for alike in unmatched.values() for item in alike]
    return ListChanges(list(map(signature, removed)), added, list(map(digest, removed)))


def _merged(stored: Sequence[_Item], changed: Sequence[_Item], changes: ListChanges) -> list[_Item]:
    """Return the items that a file has now, with a user's changes to an earlier version of them."""
    if not changes.removed and not changes.added:
        return list(stored)
    candidates = _Candidates(stored, {*changes.removed, *(signature(changed[index]) for index in changes.added)})
    added = set(changes.added)
    # What the user left alone is set aside first, so that it is never taken for its twin.
    candidates.set_aside([item for index, item in enumerate(changed) if index not in added])
    gone = set()
    for number, removed in enumerate(changes.removed):
        removed_digest = changes.digests[number] if changes.digests else None
        gone.add(candidates.take(removed, removed_digest))
    for index in changes.added:  # The file may have gained the very same item, which is then not doubled.
        gone.add(candidates.take(signature(changed[index]), digest(changed[index])))
    merged = [item for index, item in enumerate(stored) if index not in gone]
    # What the file gained meanwhile comes first, and otherwise each added item keeps its place in the list.
    shift = max(0, len(merged) + len(changes.added) - len(changed))
    for index in changes.added:
        merged.insert(index + shift, changed[index])
    return merged


class _Candidates:
    """The items of a file that have the name and the place of something that the user removed or added."""

    def __init__(self, stored: Sequence[Item], signatures: set[str]) -> None:
        self._stored = stored
        self._indices: dict[str, list[int]] = {text: [] for text in signatures}
        for index, item in enumerate(stored):
            text = signature(item)
            if text in self._indices:
                self._indices[text].append(index)

    def set_aside(self, items: Sequence[Item]) -> None:
        """Withdraw the candidate that each of these items stands for. The closest matches are made first."""
        unmatched = [item for item in items if self._indices.get(signature(item))]
        for description in (lambda item: item, _without_id, digest):
            unmatched = [item for item in unmatched if not self._withdraw(item, description)]

    def take(self, wanted_signature: str, wanted_digest: str | None) -> int | None:
        """Withdraw a candidate with this signature and, if one is given, this digest. Return its index."""
        indices = self._indices[wanted_signature]
        for index in indices:
            if wanted_digest is None or digest(self._stored[index]) == wanted_digest:
                indices.remove(index)
                return index
        return None

    def _withdraw(self, item: Item, description: Callable[[Item], object]) -> bool:
        indices = self._indices[signature(item)]
        for index in indices:
            if description(self._stored[index]) == description(item):
                indices.remove(index)
                return True
        return False


def _without_id(item: Item) -> Item:
    return replace(item, id=0) if isinstance(item, Body) else item


def _with_distinct_ids(merged: Sequence[Body], stored: Sequence[Body]) -> list[Body]:
    """Give another id to each of the user's bodies whose id a body of the file has."""
    stored_by_id = {body.id: body for body in stored}
    taken = {body.id for body in merged if stored_by_id.get(body.id) is body}
    spare_ids = count(max((body.id for body in merged), default=0) + 1)
    distinct = []
    for body in merged:
        if body.id in taken and stored_by_id[body.id] is not body:
            distinct.append(replace(body, id=next(spare_ids)))
        else:
            distinct.append(body)
    return distinct


def _merged_dismissals(
    stored: tuple[Dismissal, ...], old: tuple[Dismissal, ...] | None, changed: tuple[Dismissal, ...]
) -> tuple[Dismissal, ...]:
    """Return the dismissals that a file has now, without those that the user restored and with the user's own."""
    if old is None or old == stored:
        return changed
    kept = [dismissal for dismissal in stored if dismissal in changed or dismissal not in old]
    added = [dismissal for dismissal in changed if dismissal not in old and dismissal not in stored]
    return (*kept, *added)
