"""Naming, renaming and removing markers, together with the `after` lists and the dismissals that name them."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import count

from sandbox.errors import InputError
from sandbox.level.edit import Edit
from sandbox.level.marker import Marker
from sandbox.level.model import Dismissal, Level

# The kinds of finding that are called after their marker. A skip is called after two.
_MARKER_FINDINGS = ("unreached", "unverified", "deadly route", "hard route", "route", "missable", "out of bounds")
_SKIP = "skip"


def fresh_name(word: str, used: Collection[str]) -> str:
    """Return the word with the lowest number that makes a name which is not in use."""
    names = (f"{word} {number}" for number in count(1))
    return next(name for name in names if name not in used)


def marker_names_in(level: Level) -> set[str]:
    """Return the names that a new marker must not get: those of markers, and those that anything refers to."""
    names = {dismissal.name for dismissal in level.dismissed}
    for marker in level.markers:
        names.add(marker.name)
        names.update(marker.traits.after)
    return names


def rename_marker(level: Level, number: int, name: str) -> Edit:
    """Return the edit that renames a marker. Raises InputError."""
    name = name.strip()
    if not name:
        raise InputError("A marker needs a name, by which links and reports refer to it")
    old_name = level.markers[number].name
    if name == old_name:
        return Edit()
    # A name in `after` means every marker that has it, so it stays for as long as another marker does.
    successors = (old_name, name) if _is_shared(level, old_name) else (name,)
    markers = []
    for marker in level.markers:
        if old_name in marker.traits.after and _is_imported(level, marker):
            raise InputError(
                f"The imported marker {marker.name} comes after {old_name}. Change the rule that says so first."
            )
        markers.append(_with_after_replaced(marker, old_name, successors))
    markers[number] = replace(markers[number], name=name)
    dismissed = []
    for dismissal in level.dismissed:
        dismissed += _renamed_dismissal(level, dismissal, number, name)
    return Edit(markers=tuple(markers), dismissed=tuple(dict.fromkeys(dismissed)))


def remove_marker(level: Level, number: int) -> Edit:
    """Return the edit that deletes a marker. The markers of an imported file are left as they are."""
    name = level.markers[number].name
    is_last = not _is_shared(level, name)
    markers = []
    for marker in (*level.markers[:number], *level.markers[number + 1 :]):
        if is_last and not _is_imported(level, marker):
            markers.append(_with_after_replaced(marker, name, ()))
        else:
            markers.append(marker)
    dismissed = []
    for dismissal in level.dismissed:
        subjects = _subjects(level, dismissal)
        is_only_about_it = subjects == [number]
        skips_of_it = [_skip_name(level.markers[subject].name, name) for subject in subjects]
        is_about_skipping_it = is_last and dismissal.name in skips_of_it
        if not is_only_about_it and not is_about_skipping_it:
            dismissed.append(dismissal)
    return Edit(markers=tuple(markers), dismissed=tuple(dismissed))


def _is_shared(level: Level, name: str) -> bool:
    return sum(marker.name == name for marker in level.markers) > 1


def _is_imported(level: Level, marker: Marker) -> bool:
    return marker in level.origin.stored.imported_markers


def _with_after_replaced(marker: Marker, old_name: str, successors: Sequence[str]) -> Marker:
    after = marker.traits.after
    if old_name not in after:
        return marker
    index = after.index(old_name)
    return marker.with_traits(after=tuple(dict.fromkeys((*after[:index], *successors, *after[index + 1 :]))))


def _skip_name(name: str, skipped: str) -> str:
    return f"{name} without {skipped}"


def _subjects(level: Level, dismissal: Dismissal) -> list[int]:
    """Return the numbers of the markers that a dismissal is about. With a position, it is about the nearest."""
    numbers = []
    for number, marker in enumerate(level.markers):
        if dismissal.kind == _SKIP:
            is_named = any(dismissal.name == _skip_name(marker.name, skipped) for skipped in marker.traits.after)
        else:
            is_named = dismissal.kind in _MARKER_FINDINGS and dismissal.name == marker.name
        if is_named:
            numbers.append(number)
    position = dismissal.position
    if position is None or not numbers:
        return numbers
    distances = {number: math.dist(level.markers[number].position, position) for number in numbers}
    nearest = min(distances.values())
    return [number for number in numbers if distances[number] == nearest]


def _renamed_dismissal(level: Level, dismissal: Dismissal, number: int, name: str) -> list[Dismissal]:
    """Return the dismissals that cover the same findings as this one, once a marker has another name."""
    old_name = level.markers[number].name
    subjects = _subjects(level, dismissal)
    if not subjects:
        return [dismissal]
    renamed = []
    for subject in subjects:
        marker = level.markers[subject]
        subject_name = name if subject == number else marker.name
        position = dismissal.position
        if subject == number and any(other.name == name for other in level.markers):
            position = position or marker.position  # It must not spread to the others of that name.
        titles = [subject_name]
        if dismissal.kind == _SKIP:
            skipped = dismissal.name.removeprefix(_skip_name(marker.name, ""))
            titles = []
            if skipped != old_name or _is_shared(level, old_name):
                titles.append(_skip_name(subject_name, skipped))
            if skipped == old_name:
                titles.append(_skip_name(subject_name, name))
        renamed += [replace(dismissal, name=title, position=position) for title in titles]
    return renamed
