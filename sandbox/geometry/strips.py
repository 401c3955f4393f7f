"""Where a short segment, slid along an edge, touches a convex shape: exactly, as one range.

The slid segment fills a strip, origin + t * along + s * across, with t from 0 to its length and s from 0 to
its width. Each plane of a polyhedron is then one inequality in t and s, and eliminating s leaves bounds on t.
"""

import math
from dataclasses import dataclass

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, column_dots, spread, starts_of
from sandbox.geometry.intervals import Span
from sandbox.geometry.vec import Vec, advance, clamp, cross, dot, sub, unit, vec

TOUCH = 1e-9  # shapes this close touch, so that rounding never decides a case that was built to be exact


@dataclass(frozen=True, slots=True)
class Strips:
    """N strips, a column each."""

    frame: Floats  # (3, 3, N): for each of X, Y and Z, the origin and the unit vectors `along` and `across`
    size: Floats  # (2, N): the length and the width

    @staticmethod
    def of(origin: Floats, along: Floats, length: Floats, across: Floats, width: Floats) -> "Strips":
        """From vectors (N, 3)."""
        return Strips(np.array((origin, along, across)).transpose(2, 0, 1), np.array((length, width)))

    def boxes(self) -> Floats:
        """(N, 6)"""
        origin, sides = self.frame[:, 0], self.frame[:, 1:] * self.size
        low, high = np.minimum(sides, 0.0), np.maximum(sides, 0.0)
        return np.concatenate((origin + low[:, 0] + low[:, 1] - TOUCH, origin + high[:, 0] + high[:, 1] + TOUCH)).T


def against_planes(strips: Strips, strip: Ints, planes: Floats, pair: Ints) -> tuple[Ints, Floats, Floats]:
    """Test P pairs of a strip and a polyhedron: the pairs that touch, and each one's range of t.

    `strip` (P,) is each pair's strip. `planes` (R, 4) are all the pairs' planes, and `pair` (R,), which is
    sorted, says whose each is.
    """
    own, planes = strip[pair], planes.T
    # Each plane reads a * t + b * s <= c.
    terms = column_dots(planes[:3, None], strips.frame.take(own, axis=2))
    c, reach = planes[3] - terms[0], terms[1:] * strips.size.take(own, axis=1)
    least, most = np.minimum(reach, 0.0), np.maximum(reach, 0.0)
    touches = np.empty(len(strip), bool)
    touches.fill(True)
    touches[pair[least[0] + least[1] > c + TOUCH]] = False
    # Most planes have the whole strip behind them, and bound nothing.
    (live,) = ((most[0] + most[1] > c) & touches[pair]).nonzero()
    low, high = np.zeros(len(strip)), strips.size[0][strip]
    if len(live):
        a, b, c, pair = terms[1][live], terms[2][live], c[live], pair[live]
        # Each plane bounds t at its loosest s. So does every upper bound on s, set against every lower one.
        rate, room = a, c - least[1][live]
        (upper,), (lower,) = (b > 0.0).nonzero(), (b < 0.0).nonzero()
        if len(upper) and len(lower):
            counts, above = np.bincount(pair[lower], minlength=len(strip)), pair[upper]
            i, j = spread(starts_of(counts)[above], counts[above])
            i, j = upper[i], lower[j]
            share = b[i] / (b[i] - b[j])
            rate = np.concatenate((rate, a[i] + (a[j] - a[i]) * share))
            room = np.concatenate((room, c[i] + (c[j] - c[i]) * share))
            pair = np.concatenate((pair, pair[i]))
        rising, falling = rate > TOUCH, rate < -TOUCH
        touches[pair[(rising == falling) & (room < -TOUCH)]] = False
        np.minimum.at(high, pair[rising], room[rising] / rate[rising])
        np.maximum.at(low, pair[falling], room[falling] / rate[falling])
    (hit,) = (touches & (low <= high + TOUCH)).nonzero()
    return hit, np.minimum(low, high)[hit], high[hit]


def against_sphere(strips: Strips, index: int, centre: Vec, radius: float) -> Span | None:
    """The range of t over which one strip touches a sphere."""
    (origin, along, across), (length, width) = map(vec, strips.frame[:, :, index].T), strips.size[:, index].tolist()
    offset = sub(centre, origin)
    disc = radius**2 - dot(offset, unit(cross(along, across))) ** 2
    if disc < 0:
        return None
    cosine = dot(along, across)
    middle = (dot(offset, across) - cosine * dot(offset, along)) / (1 - cosine**2)
    lean = cosine * math.sqrt(disc / (1 - cosine**2))
    ends = []
    for side in (-1, 1):
        # The sphere cuts the strip's plane in a disc. Go to the s at which that reaches furthest, if allowed.
        spoke = advance(offset, across, -clamp(middle - side * lean, 0.0, width))
        chord = radius**2 - dot(spoke, spoke) + dot(spoke, along) ** 2
        if chord < 0:
            return None
        ends.append(dot(spoke, along) + side * math.sqrt(chord))
    low, high = max(ends[0], 0.0), min(ends[1], length)
    return (low, high) if low <= high else None
