"""Finds the places to hang and to stand along a ledge, so that a game need not search for them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from sandbox.edges.hanging import hanging_foot
from sandbox.edges.model import Ledge
from sandbox.geometry.vec import Vec, sub
from sandbox.kcc.climbs import climb_path
from sandbox.kcc.controller import Kcc
from sandbox.kcc.grips import Grip, hand_range
from sandbox.kcc.standoff import find_standoff

_SPACING = 0.75  # metres between looks
_FINEST = 0.03  # metres to which a change between two looks is pinned down
_SAME = 0.01  # metres by which places may differ, seen from their grips, and count as one


@dataclass(frozen=True, slots=True)
class LedgePlace:
    """One grip on a ledge, with where the character hangs from it and stands after climbing it."""

    grip: Vec  # midway between the hands
    hang: Vec  # the capsule's foot
    stand: Vec | None  # its foot after a climb, if there is room for one


def places_on(kcc: Kcc, ledge: Ledge) -> list[LedgePlace]:
    """Return the first and last grips that have room for both hands, and those between where something changes."""
    if ledge.kind != "grab":
        return []
    least, most = hand_range(kcc, ledge)
    if least > most:
        return []

    def between(low: float, high: float, low_place: LedgePlace, high_place: LedgePlace) -> Iterator[LedgePlace]:
        """Yield the places between two, in order. They lie closer together where the two differ."""
        spacing = _SPACING if _is_alike(low_place, high_place) else _FINEST
        if high - low > spacing:
            middle = (low + high) / 2
            middle_place = _place(kcc, Grip(ledge, middle))
            yield from between(low, middle, low_place, middle_place)
            yield middle_place
            yield from between(middle, high, middle_place, high_place)

    first = _place(kcc, Grip(ledge, least))
    last = _place(kcc, Grip(ledge, most))
    samples = [*between(least, most, first, last), last]
    kept = [first]
    for place, following in zip(samples, samples[1:]):
        if not (_is_alike(kept[-1], place) and _is_alike(kept[-1], following)):
            kept.append(place)
    return [*kept, last]


def _place(kcc: Kcc, grip: Grip) -> LedgePlace:
    """Hang the character from a grip, and return where it hangs and where it could stand."""
    point = grip.point
    standoff = find_standoff(kcc.space, kcc.settings, point, grip.out)
    kcc.suspend(hanging_foot(point, grip.out, kcc.settings, standoff))
    path = climb_path(kcc, grip)
    return LedgePlace(point, kcc.position, path[-1] if path else None)


def _is_alike(first: LedgePlace, second: LedgePlace) -> bool:
    """Return whether two places hang and stand at the same offsets from their grips."""

    def is_same_offset(first_foot: Vec | None, second_foot: Vec | None) -> bool:
        if first_foot is None or second_foot is None:
            return first_foot is second_foot
        return math.dist(sub(first_foot, first.grip), sub(second_foot, second.grip)) < _SAME

    return is_same_offset(first.hang, second.hang) and is_same_offset(first.stand, second.stand)
