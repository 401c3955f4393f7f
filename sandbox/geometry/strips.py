"""Finds the exact range over which a short segment, slid along an edge, touches a convex shape.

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
        """Make strips from vectors (N, 3) and sizes (N,)."""
        return Strips(np.array((origin, along, across)).transpose(2, 0, 1), np.array((length, width)))

    def boxes(self) -> Floats:
        """Return the bounds (N, 6) of the strips, grown by `TOUCH`."""
        origin = self.frame[:, 0]
        sides = self.frame[:, 1:] * self.size
        backward = np.minimum(sides, 0.0)
        forward = np.maximum(sides, 0.0)
        least = origin + backward[:, 0] + backward[:, 1] - TOUCH
        most = origin + forward[:, 0] + forward[:, 1] + TOUCH
        return np.concatenate((least, most)).T


def against_planes(strips: Strips, strip: Ints, planes: Floats, pair: Ints) -> tuple[Ints, Floats, Floats]:
    """Test P pairs of a strip and a polyhedron, and return the pairs that touch, with each one's range of t.

    `strip` (P,) is each pair's strip. `planes` (R, 4) are all the pairs' planes, and `pair` (R,), which is
    sorted, says whose each is.
    """
    # Each plane reads a * t + b * s <= c.
    strip_of_plane = strip[pair]
    origin_height, a, b = column_dots(planes.T[:3, None], strips.frame.take(strip_of_plane, axis=2))
    c = planes[:, 3] - origin_height
    length, width = strips.size.take(strip_of_plane, axis=1)
    rise_along = a * length
    rise_across = b * width
    least_across = np.minimum(rise_across, 0.0)
    least = np.minimum(rise_along, 0.0) + least_across
    most = np.maximum(rise_along, 0.0) + np.maximum(rise_across, 0.0)

    # A plane that has the whole strip in front of it rules its pair out.
    touches = np.ones(len(strip), bool)
    touches[pair[least > c + TOUCH]] = False
    # Most planes have the whole strip behind them, and bound nothing.
    (cutting,) = ((most > c) & touches[pair]).nonzero()
    low = np.zeros(len(strip))
    strip_lengths, _ = strips.size
    high = strip_lengths[strip]
    if len(cutting):
        bounded, rate, room = _eliminate_s(pair[cutting], a[cutting], b[cutting], c[cutting], least_across[cutting])
        rising = rate > TOUCH
        falling = rate < -TOUCH
        level = ~(rising | falling)
        touches[bounded[level & (room < -TOUCH)]] = False
        np.minimum.at(high, bounded[rising], room[rising] / rate[rising])
        np.maximum.at(low, bounded[falling], room[falling] / rate[falling])
    (touching,) = (touches & (low <= high + TOUCH)).nonzero()
    return touching, np.minimum(low, high)[touching], high[touching]


def _eliminate_s(pair: Ints, a: Floats, b: Floats, c: Floats, least_across: Floats) -> tuple[Ints, Floats, Floats]:
    """Turn inequalities a * t + b * s <= c into ones of the form rate * t <= room, by Fourier and Motzkin's method.

    `least_across` is the least that b * s is within the strip. Return the pair, rate and room of each inequality.
    """
    # Each plane bounds t at its loosest s.
    room = c - least_across
    (upper_bounds,) = (b > 0.0).nonzero()
    (lower_bounds,) = (b < 0.0).nonzero()
    if not len(upper_bounds) or not len(lower_bounds):
        return pair, a, room
    # So does every upper bound on s, set against every lower one of the same pair.
    lower_counts = np.bincount(pair[lower_bounds], minlength=pair[-1] + 1)
    upper_pairs = pair[upper_bounds]
    upper_index, lower_index = spread(starts_of(lower_counts)[upper_pairs], lower_counts[upper_pairs])
    upper = upper_bounds[upper_index]
    lower = lower_bounds[lower_index]
    share = b[upper] / (b[upper] - b[lower])
    return (
        np.concatenate((pair, pair[upper])),
        np.concatenate((a, a[upper] + (a[lower] - a[upper]) * share)),
        np.concatenate((room, c[upper] + (c[lower] - c[upper]) * share)),
    )


def against_sphere(strips: Strips, index: int, centre: Vec, radius: float) -> Span | None:
    """Return the range of t over which one strip touches a sphere, or None."""
    origin, along, across = map(vec, strips.frame[:, :, index].T)
    length, width = strips.size[:, index].tolist()
    offset = sub(centre, origin)
    # The sphere cuts the strip's plane in a disc.
    squared_disc_radius = radius**2 - dot(offset, unit(cross(along, across))) ** 2
    if squared_disc_radius < 0:
        return None
    cosine = dot(along, across)
    centre_s = (dot(offset, across) - cosine * dot(offset, along)) / (1 - cosine**2)
    lean = cosine * math.sqrt(squared_disc_radius / (1 - cosine**2))
    ends = []
    for sign in (-1, 1):
        # Go to the s at which the disc reaches furthest, or as near to that as the strip allows.
        spoke = advance(offset, across, -clamp(centre_s - sign * lean, 0.0, width))
        squared_half_chord = radius**2 - dot(spoke, spoke) + dot(spoke, along) ** 2
        if squared_half_chord < 0:
            return None
        ends.append(dot(spoke, along) + sign * math.sqrt(squared_half_chord))
    enter, leave = ends
    low = max(enter, 0.0)
    high = min(leave, length)
    return (low, high) if low <= high else None
