"""Turns a curved patch into triangles. Lengths are in the map's own units and axes.

A patch is a grid of control points. Every block of 3 by 3 is a quadratic Bezier surface, and shares its border with
the next block. A span is one block's extent along one direction of the grid.
"""

import math
from dataclasses import dataclass

import numpy as np

from sandbox.formats.quake.syntax import Patch
from sandbox.geometry.arrays import Floats, Ints

TOLERANCE = 2.0  # units by which a straight segment may stray from the curve
_MOST_SEGMENTS = 32  # in one span
_LEAST_AREA = 0.01  # square units, below which a triangle is only a line or a point
_UPRIGHT = 1e-6  # A unit normal with less Z than this faces neither up nor down.


@dataclass(frozen=True)
class Subdivision:
    """How many straight segments each span is cut into, from row to row and from column to column."""

    rows: list[int]
    columns: list[int]

    @property
    def triangle_count(self) -> int:
        return 2 * sum(self.rows) * sum(self.columns)


@dataclass(frozen=True)
class Surface:
    """The triangles of a patch: `points` (V, 3), and `triangles` (T, 3) that are anticlockwise from the front."""

    patch: Patch
    points: Floats
    triangles: Ints


def subdivision_of(patch: Patch) -> Subdivision:
    """Choose enough segments to keep within the tolerance. A flat patch needs only one to a span."""
    controls = np.array(patch.rows)
    least = _segments_for(_twist(controls))
    return Subdivision(_span_segments(controls, least), _span_segments(controls.swapaxes(0, 1), least))


def tessellate(patch: Patch, subdivision: Subdivision) -> Surface:
    """Cut a patch into triangles, leaving out those with no area."""
    rows = _sample(np.array(patch.rows), subdivision.rows)
    grid = _sample(rows.swapaxes(0, 1), subdivision.columns).swapaxes(0, 1)
    points = grid.reshape(-1, 3)
    triangles = _grid_triangles(grid.shape[0], grid.shape[1])
    corners = points[triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    lengths = np.linalg.norm(normals, axis=1)
    has_area = lengths > 2 * _LEAST_AREA
    triangles = triangles[has_area]
    upward = normals[has_area, 2] / lengths[has_area]
    # Only the front of a mesh is walkable, so a patch that faces nowhere but down is turned over.
    if np.any(upward < -_UPRIGHT) and not np.any(upward > _UPRIGHT):
        triangles = triangles[:, ::-1]
    return Surface(patch, points, triangles)


def _segments_for(error: float) -> int:
    """Count the segments for a curve that one segment misses by `error`. The error falls with their square."""
    needed = math.ceil(math.sqrt(round(error, 6) / TOLERANCE))
    return min(max(needed, 1), _MOST_SEGMENTS)


def _span_segments(controls: Floats, least: int) -> list[int]:
    """Count the segments of each span along the first axis of `controls` (R, C, 3)."""
    bends = controls[:-2:2] - 2 * controls[1::2] + controls[2::2]
    errors = np.linalg.norm(bends, axis=2).max(axis=1) / 4
    return [max(_segments_for(error), least) for error in errors.tolist()]


def _twist(controls: Floats) -> float:
    """Estimate how far a block strays from two triangles by twisting, as a saddle with straight sides does."""
    diagonals = controls[1:, 1:] - controls[:-1, :-1]
    other_diagonals = controls[:-1, 1:] - controls[1:, :-1]
    normals = np.cross(diagonals, other_diagonals)
    lengths = np.maximum(np.linalg.norm(normals, axis=2), _LEAST_AREA)
    twists = np.diff(np.diff(controls, axis=0), axis=1)
    return float(np.max(np.abs(np.sum(twists * normals, axis=2)) / lengths))


def _sample(controls: Floats, segments: list[int]) -> Floats:
    """Evaluate the curves along the first axis of `controls` (R, C, 3), giving (sum of segments + 1, C, 3)."""
    samples = []
    for span, count in enumerate(segments):
        start, middle, end = controls[2 * span : 2 * span + 3]
        shares = (np.arange(count) / count).reshape(-1, 1, 1)
        samples.append(start + 2 * shares * (middle - start) + shares**2 * (start - 2 * middle + end))
    samples.append(controls[-1:])
    return np.concatenate(samples)


def _grid_triangles(rows: int, columns: int) -> Ints:
    """List two triangles for each cell. The front is on the side of (next row) x (next column), as in Quake 3."""
    numbers = np.arange(rows * columns).reshape(rows, columns)
    here = numbers[:-1, :-1]
    next_row = numbers[1:, :-1]
    next_column = numbers[:-1, 1:]
    opposite = numbers[1:, 1:]
    return np.stack([here, next_row, opposite, here, opposite, next_column], axis=2).reshape(-1, 3)
