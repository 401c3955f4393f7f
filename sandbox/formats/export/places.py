"""The places to hang and to stand along a ledge, so that a game need not search for them."""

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
    grip: Vec  # midway between the hands
    hang: Vec  # the capsule's foot
    stand: Vec | None  # its foot after a climb, if there is room for one


def places_on(kcc: Kcc, ledge: Ledge) -> list[LedgePlace]:
    """The first and last grips that have room for both hands, and those between at which something changes."""
    least, most = hand_range(kcc, ledge) if ledge.kind == "grab" else (1.0, 0.0)
    if least > most:
        return []

    def between(low: float, high: float, first: LedgePlace, last: LedgePlace) -> Iterator[LedgePlace]:
        if high - low > (_SPACING if _is_alike(first, last) else _FINEST):
            middle = _place(kcc, Grip(ledge, at := (low + high) / 2))
            yield from (*between(low, at, first, middle), middle, *between(at, high, middle, last))

    first, last = (_place(kcc, Grip(ledge, at)) for at in (least, most))
    found, kept = [*between(least, most, first, last), last], [first]
    for place, following in zip(found, found[1:]):
        kept += [] if _is_alike(kept[-1], place) and _is_alike(kept[-1], following) else [place]
    return [*kept, last]


def _place(kcc: Kcc, grip: Grip) -> LedgePlace:
    point, out = grip.point, grip.out
    kcc.suspend(hanging_foot(point, out, kcc.settings, find_standoff(kcc.space, kcc.settings, point, out)))
    path = climb_path(kcc, grip)
    return LedgePlace(point, kcc.position, path[-1] if path else None)


def _is_alike(a: LedgePlace, b: LedgePlace) -> bool:
    pairs = ((a.hang, b.hang), (a.stand, b.stand))
    return all(math.dist(sub(p, a.grip), sub(q, b.grip)) < _SAME if p and q else p is q for p, q in pairs)
