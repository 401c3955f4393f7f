"""Where an upright capsule, slid along a line, overlaps a convex part: exactly, as one range, for many at once.

The centre of the capsule's lower end overlaps when it is within a radius of the part stretched downward by the
length of the capsule's axis. The surface of that region is made of spheres, cylinders and flat patches. Each
function here gives values of t at which the line meets some of them, or NaN. The least and the greatest bound the
range.
"""

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, crosses, dots

_PARALLEL = 1e-18  # the squared sine of an angle at which a line never crosses a surface
_SEAM = 1e-9  # neighbouring patches overlap by this share, so that no line slips between them


def side_crossings(start: Floats, direction: Floats, side: Floats, radius: float, axis: float) -> Floats:
    """Against sides (N, 3) that begin at the origin, for lines from `start` (N, 3). Returns (12, N)."""
    upper, upright = start + (0.0, axis, 0.0), np.broadcast_to((0.0, -max(axis, _SEAM), 0.0), start.shape)
    with np.errstate(all="ignore"):
        tubes = _cylinder(
            np.concatenate((start, upper, start)),
            np.tile(direction, (3, 1)),
            np.concatenate((side, side, upright)),
            radius,
        )
        balls = _sphere(np.concatenate((start, upper)), np.tile(direction, (2, 1)), radius)
        walls = _curtain(start, direction, side, radius, axis)
    return np.concatenate([each.reshape(-1, len(start)) for each in (tubes, balls, walls)])


def ball_crossings(start: Floats, direction: Floats, radius: Floats, axis: float) -> Floats:
    """Against spheres at the origin, where `radius` (N,) includes the capsule's. Returns (6, N)."""
    upright = np.broadcast_to((0.0, -max(axis, _SEAM), 0.0), start.shape)
    with np.errstate(all="ignore"):
        ends = [_sphere(each, direction, radius) for each in (start, start + (0.0, axis, 0.0))]
        return np.concatenate((*ends, _cylinder(start, direction, upright, radius)))


def face_crossings(
    start: Floats, direction: Floats, side: Floats, normal: Floats, first: Ints, radius: float, axis: float
) -> Floats:
    """Against both sides of faces, given for each of their N sides. `first` (F,) is where each begins. (2, F)"""
    inward, rate, found = crosses(normal, side), dots(normal, direction), []
    for sign in (1.0, -1.0):
        centre = start.copy()
        centre[:, 1] += axis * (sign * normal[:, 1] < 0)
        with np.errstate(all="ignore"):
            t = np.where(rate * rate > _PARALLEL, (sign * radius - dots(normal, centre)) / rate, np.nan)
        inside = dots(inward, centre) + dots(inward, direction) * t >= -_SEAM
        found.append(np.where(np.logical_and.reduceat(inside, first), t[first], np.nan))
    return np.array(found)


def _sphere(start: Floats, direction: Floats, radius: float | Floats) -> Floats:
    middle = -dots(start, direction)
    nearest = start + direction * middle[:, None]
    half = np.sqrt(radius**2 - dots(nearest, nearest))
    return np.array((middle - half, middle + half))


def _cylinder(start: Floats, direction: Floats, side: Floats, radius: float | Floats) -> Floats:
    squared = dots(side, side)
    at, rate = dots(start, side) / squared, dots(direction, side) / squared
    across = direction - side * rate[:, None]
    speed = dots(across, across)
    speed = np.sqrt(np.where(speed > _PARALLEL, speed, np.nan))
    t = _sphere(start - side * at[:, None], across / speed[:, None], radius) / speed
    return np.where(np.abs(at + rate * t - 0.5) <= 0.5 + _SEAM, t, np.nan)


def _curtain(start: Floats, direction: Floats, side: Floats, radius: float, axis: float) -> Floats:
    """The two faces of the upright sheet that hangs from a side."""
    (x, y, z), (dx, dy, dz), (sx, sy, sz) = start.T, direction.T, side.T
    squared = sx * sx + sz * sz
    rate = dx * sz - dz * sx
    rate = np.where(rate * rate > _PARALLEL * squared, rate, np.nan)
    t = (np.array([[-radius], [radius]]) * np.sqrt(squared) - (x * sz - z * sx)) / rate
    share = ((x + dx * t) * sx + (z + dz * t) * sz) / squared
    below = sy * share - (y + dy * t)
    return np.where((np.abs(share - 0.5) <= 0.5 + _SEAM) & (below >= -_SEAM) & (below <= axis + _SEAM), t, np.nan)
