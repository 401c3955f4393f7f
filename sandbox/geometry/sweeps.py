"""Finds the exact range over which an upright capsule, slid along a line, overlaps a convex part, in bulk.

The centre of the capsule's lower end overlaps when it is within a radius of the part stretched downward by the
length of the capsule's axis. The surface of that region is made of spheres, cylinders and flat patches. Each
function here gives values of t at which the line meets some of them, or NaN. The least and the greatest bound the
range. Vectors are columns, (3, N). A miss makes NaN on purpose, so call these with numpy's warnings off.
"""

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, column_crosses, column_dots

PARALLEL = 1e-18  # the squared sine of an angle at which a line never crosses a surface
SEAM = 1e-9  # neighbouring patches overlap by this share, so that no line slips between them
_SIGNS = np.array([[1.0], [-1.0]])  # gives one row for the front of a surface, and one for its back


def side_crossings(start: Floats, direction: Floats, side: Floats, radius: float, axis: float) -> Floats:
    """Return the crossings (12, N) of lines from `start` with the surface round sides that begin at the origin."""
    rounded = _rounded_crossings(start, direction, (side, side), radius, axis)
    flat = _curtain_crossings(start, direction, side, radius, axis)
    return np.concatenate((rounded, flat))


def ball_crossings(start: Floats, direction: Floats, radius: Floats, axis: float) -> Floats:
    """Return the crossings (6, N) for spheres at the origin, where `radius` (N,) includes the capsule's."""
    return _rounded_crossings(start, direction, (), radius, axis)


def face_crossings(
    start: Floats, direction: Floats, side: Floats, normal: Floats, first: Ints, radius: float, axis: float
) -> Floats:
    """Return the crossings (2, F) with the patches in front of F faces and behind them.

    The vectors are given for each of the faces' N sides, and `first` (F,) is where each face's sides begin.
    """
    # The capsule meets a face that looks down with its upper end.
    centre = start[:, None].repeat(2, 1)
    centre[1] += np.where(_SIGNS * normal[1] < 0.0, axis, 0.0)
    rate = column_dots(normal, direction)
    rate[rate * rate <= PARALLEL] = np.nan
    t = (_SIGNS * radius - column_dots(normal[:, None], centre)) / rate
    inward = column_crosses(normal, side)
    inside_side = column_dots(inward[:, None], centre) + column_dots(inward, direction) * t >= -SEAM
    inside_face = np.logical_and.reduceat(inside_side, first, axis=1)
    return np.where(inside_face, t.take(first, axis=1), np.nan)


def _rounded_crossings(
    start: Floats, direction: Floats, sides: tuple[Floats, ...], radius: float | Floats, axis: float
) -> Floats:
    """Return the crossings (2K + 6, N) with the spheres at both ends of the axis, and with K + 1 cylinders.

    The shapes are, in order, the sphere of the capsule's lower end, that of its upper end, the cylinder between
    them, and the cylinders round the K `sides`, for the lower end and for the upper. Seen along its axis a cylinder
    is a sphere, so all are met in one go.
    """
    shape_count = 3 + len(sides)
    origins = start[:, None].repeat(shape_count, 1)
    headings = direction[:, None].repeat(shape_count, 1)
    origins[1, 1::3] += axis  # for the shapes of the upper end
    axes = np.zeros((3, 1 + len(sides), start.shape[1]))
    axes[1, 0] = -max(axis, SEAM)
    for number, side in enumerate(sides, 1):
        axes[:, number] = side

    # Project the lines along the cylinders' axes. These are views, so `origins` and `headings` change with them.
    cylinder_origins = origins[:, 2:]
    cylinder_headings = headings[:, 2:]
    squared_length = column_dots(axes, axes)
    start_share = column_dots(cylinder_origins, axes) / squared_length
    share_rate = column_dots(cylinder_headings, axes) / squared_length
    cylinder_origins -= axes * start_share
    cylinder_headings -= axes * share_rate
    squared_speed = column_dots(cylinder_headings, cylinder_headings)
    squared_speed[squared_speed <= PARALLEL] = np.nan
    speed = np.sqrt(squared_speed)
    cylinder_headings /= speed

    middle = -column_dots(origins, headings)
    nearest = origins + headings * middle
    half_chord = np.sqrt(radius**2 - column_dots(nearest, nearest))
    t = np.array((middle - half_chord, middle + half_chord))

    # Undo the projection, and drop the crossings that are beyond the ends of their cylinders.
    cylinder_t = t[:, 2:]
    cylinder_t /= speed
    cylinder_t[np.abs(start_share + share_rate * cylinder_t - 0.5) > 0.5 + SEAM] = np.nan
    return t.reshape(-1, start.shape[1])


def _curtain_crossings(start: Floats, direction: Floats, side: Floats, radius: float, axis: float) -> Floats:
    """Return the crossings (2, N) with the patches on both faces of the upright sheet that hangs from a side."""
    side_x, side_y, side_z = side
    squared_run = side_x * side_x + side_z * side_z
    rate = direction[0] * side_z - direction[2] * side_x
    rate[rate * rate <= PARALLEL * squared_run] = np.nan
    t: Floats = (_SIGNS * (radius * np.sqrt(squared_run)) - (start[0] * side_z - start[2] * side_x)) / rate
    x, y, z = start[:, None] + direction[:, None] * t
    share = (x * side_x + z * side_z) / squared_run
    depth = side_y * share - y
    on_sheet = (np.abs(share - 0.5) <= 0.5 + SEAM) & (depth >= -SEAM) & (depth <= axis + SEAM)
    return np.where(on_sheet, t, np.nan)
