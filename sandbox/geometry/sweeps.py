"""Where an upright capsule, slid along a line, overlaps a convex part: exactly, as one range, for many at once.

The centre of the capsule's lower end overlaps when it is within a radius of the part stretched downward by the
length of the capsule's axis. The surface of that region is made of spheres, cylinders and flat patches. Each
function here gives values of t at which the line meets some of them, or NaN. The least and the greatest bound the
range. Vectors are columns, (3, N). A miss makes NaN on purpose, so call these with numpy's warnings off.
"""

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, column_crosses, column_dots

PARALLEL = 1e-18  # the squared sine of an angle at which a line never crosses a surface
SEAM = 1e-9  # neighbouring patches overlap by this share, so that no line slips between them
_SIGNS = np.array([[1.0], [-1.0]])


def side_crossings(start: Floats, direction: Floats, side: Floats, radius: float, axis: float) -> Floats:
    """Against sides that begin at the origin, for lines from `start`. Returns (12, N)."""
    return np.concatenate(
        (_rounded(start, direction, (side, side), radius, axis), _curtain(start, direction, side, radius, axis))
    )


def ball_crossings(start: Floats, direction: Floats, radius: Floats, axis: float) -> Floats:
    """Against spheres at the origin, where `radius` (N,) includes the capsule's. Returns (6, N)."""
    return _rounded(start, direction, (), radius, axis)


def face_crossings(
    start: Floats, direction: Floats, side: Floats, normal: Floats, first: Ints, radius: float, axis: float
) -> Floats:
    """Against both sides of faces, given for each of their N sides. `first` (F,) is where each begins. (2, F)"""
    inward, rate, centre = column_crosses(normal, side), column_dots(normal, direction), start[:, None].repeat(2, 1)
    centre[1] += axis * (_SIGNS * normal[1] < 0.0)
    rate[rate * rate <= PARALLEL] = np.nan
    t = (_SIGNS * radius - column_dots(normal[:, None], centre)) / rate
    inside = column_dots(inward[:, None], centre) + column_dots(inward, direction) * t >= -SEAM
    return np.where(np.logical_and.reduceat(inside, first, axis=1), t.take(first, axis=1), np.nan)


def _rounded(
    start: Floats, direction: Floats, sides: tuple[Floats, ...], radius: float | Floats, axis: float
) -> Floats:
    """Against the spheres at both ends of the axis, the cylinder between them, and K more cylinders. (2K + 6, N)

    The `sides` are the axes of those, at the lower end and at the upper. Seen along its axis a cylinder is a
    sphere, so all are met in one go.
    """
    spokes, ways = start[:, None].repeat(3 + len(sides), 1), direction[:, None].repeat(3 + len(sides), 1)
    spokes[1, 1::3] += axis
    axes = np.zeros((3, 1 + len(sides), start.shape[1]))
    axes[1, 0] = -max(axis, SEAM)
    for number, side in enumerate(sides, 1):
        axes[:, number] = side
    spoke, way, squared = spokes[:, 2:], ways[:, 2:], column_dots(axes, axes)
    at, rate = column_dots(spoke, axes) / squared, column_dots(way, axes) / squared
    spoke -= axes * at
    way -= axes * rate
    speed = column_dots(way, way)
    speed[speed <= PARALLEL] = np.nan
    way /= np.sqrt(speed, out=speed)

    middle = -column_dots(spokes, ways)
    nearest = spokes + ways * middle
    half = np.sqrt(radius**2 - column_dots(nearest, nearest))
    t = np.array((middle - half, middle + half))
    tubes = t[:, 2:]
    tubes /= speed
    tubes[np.abs(at + rate * tubes - 0.5) > 0.5 + SEAM] = np.nan
    return t.reshape(-1, start.shape[1])


def _curtain(start: Floats, direction: Floats, side: Floats, radius: float, axis: float) -> Floats:
    """The two faces of the upright sheet that hangs from a side."""
    sx, sz = side[0], side[2]
    squared, rate = sx * sx + sz * sz, direction[0] * sz - direction[2] * sx
    rate[rate * rate <= PARALLEL * squared] = np.nan
    t: Floats = (_SIGNS * (radius * np.sqrt(squared)) - (start[0] * sz - start[2] * sx)) / rate
    point = start[:, None] + direction[:, None] * t
    share = (point[0] * sx + point[2] * sz) / squared
    below = side[1] * share - point[1]
    return np.where((np.abs(share - 0.5) <= 0.5 + SEAM) & (below >= -SEAM) & (below <= axis + SEAM), t, np.nan)
