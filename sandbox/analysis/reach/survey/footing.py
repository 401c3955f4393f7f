"""Stands the capsule on many points of the still ground at once, as arrays.

Every answer here is cautious. A point that is not plainly good ground is left to the controller.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, Mask, dots, spread
from sandbox.kcc.tolerances import BRINK, ROUNDING, WALL_Y
from sandbox.physics.store import PieceStore
from sandbox.physics.world import World
from sandbox.settings import Settings

_BRINK_Y = math.sqrt(1 - BRINK**2) + ROUNDING  # An edge bears the capsule if their contact's normal has this Y.
_SLOPE_CLEARANCE = 0.01  # metres above the steepest walkable slope, so that a dropped capsule starts free of it
_MOST_BUMP = 0.1  # metres by which the triangles of a mesh may rise round a place and still be its floor
_FLUSH = 1e-6  # metres by which any other piece may
_LEAST_RUN = 1e-9  # metres. A side that is shorter than this, seen from above, is upright.


class Footings(NamedTuple):
    """What comes of lowering the capsule onto N points. Each array is (N,)."""

    height: Floats  # of the foot when it first touches anything
    stands: Mask  # It has room there, and rests on a floor that is at its point.
    is_buried: Mask  # Its middle is inside a closed mesh.


class _Touches(NamedTuple):
    """M ways in which a lowered capsule would touch a piece. Each array is (M,)."""

    point: Ints
    height: Floats  # of the foot
    is_floor: Mask


def slope_lift(settings: Settings) -> float:
    """Return a height above a point of any walkable slope at which the capsule's foot is clear of that slope."""
    return settings.radius * (1 / settings.walkable_y - 1) + _SLOPE_CLEARANCE


def footings(world: World, settings: Settings, points: Floats) -> Footings:
    """Lower the capsule onto points (N, 3) that are on the ground, or very near it."""
    store = world.store
    radius = settings.radius
    lift = slope_lift(settings)
    height = np.full(len(points), -np.inf)
    floor_height = height.copy()
    boxes = np.hstack((points - (radius, lift + radius, radius), points + (radius, lift + settings.height, radius)))
    for rows, slots in _pieces_in(world, boxes):
        height[rows[store.face_count[slots] == 0]] = np.inf  # A sphere is left to the controller.
        pair, faces = store.faces(slots)
        for touches in _touches_of(store, settings, points, rows[pair], faces):
            np.maximum.at(height, touches.point, touches.height)
            np.maximum.at(floor_height, touches.point[touches.is_floor], touches.height[touches.is_floor])
    is_buried = np.zeros(len(points), bool)
    if world.has_shells:
        is_buried = world.shells_around(points + (0.0, settings.height / 2, 0.0)) >= 0
    stands = (floor_height >= height - ROUNDING) & (np.abs(height - points[:, 1]) <= lift) & ~is_buried
    return Footings(height, stands, is_buried)


def are_on_open_floor(world: World, settings: Settings, points: Floats, reach: float) -> Mask:
    """Return a mask (N,) of the points with nothing but floor within `reach` of the capsule."""
    store = world.store
    width = settings.radius + reach
    bump = min(_MOST_BUMP, settings.step_height / 3) + _FLUSH
    boxes = np.hstack((points - (width, 0.0, width), points + (width, settings.height + reach, width)))
    is_open = np.ones(len(points), bool)
    for rows, slots in _pieces_in(world, boxes):
        highest = points[rows] + np.outer(np.where(store.face_count[slots] == 1, bump, _FLUSH), (0.0, 1.0, 0.0))
        # A piece is underfoot if it is no higher than that, or if a walkable plane of it passes under there.
        is_underfoot = store.bounds[slots, 4] <= highest[:, 1]
        pair, plane_rows = spread(store.first_plane[slots], store.plane_count[slots])
        planes = store.planes[plane_rows]
        is_face = store.corner_count[plane_rows] > 0
        passes_under = (planes[:, 1] >= settings.walkable_y) & (dots(planes, highest[pair]) >= planes[:, 3])
        is_underfoot[pair[is_face & passes_under]] = True
        is_open[rows[~is_underfoot]] = False
    return is_open


def are_walkable(world: World, settings: Settings, starts: Floats, ends: Floats) -> Mask:
    """Return whether (N,) the capsule stands all along the straight line from each start (N, 3) to its end."""
    offsets = ends - starts
    lengths = np.hypot(offsets[:, 0], offsets[:, 2])
    is_walkable: Mask = (lengths > _LEAST_RUN) & (np.abs(offsets[:, 1]) <= lengths * settings.max_gradient)
    # The samples are half a radius apart, so nothing fits between two, and no hole that it could drop into.
    segment_counts = np.where(is_walkable, np.ceil(2 * lengths / settings.radius), 1).astype(np.int64)
    line, sample_index = spread(np.ones(len(starts), np.int64), segment_counts - 1)
    samples = starts[line] + offsets[line] * (sample_index / segment_counts[line])[:, None]
    is_walkable[line[~footings(world, settings, samples).stands]] = False
    return is_walkable & (segment_counts > 1)


def _pieces_in(world: World, boxes: Floats) -> Iterator[tuple[Ints, Ints]]:
    """Yield, in chunks, the pairs of a box (N, 6) and a piece that no plane of the piece keeps apart."""
    store = world.store
    centres = (boxes[:, :3] + boxes[:, 3:]) / 2
    half_sizes = (boxes[:, 3:] - boxes[:, :3]) / 2
    for rows, slots in world.broadphase.pairs(boxes):
        pair, plane_rows = spread(store.first_plane[slots], store.plane_count[slots])
        planes = store.planes[plane_rows]
        box = rows[pair]
        clearance = dots(planes, centres[box]) - planes[:, 3] - dots(np.abs(planes), half_sizes[box])
        is_near = np.ones(len(rows), bool)
        is_near[pair[clearance > ROUNDING]] = False
        yield rows[is_near], slots[is_near]


def _touches_of(
    store: PieceStore, settings: Settings, points: Floats, rows: Ints, faces: Ints
) -> tuple[_Touches, _Touches]:
    """Return where the capsule over each point `rows` (F,) would touch the middle of a face (F,), and its sides."""
    radius = settings.radius
    face_of_side, sides = store.sides(faces)
    starts = store.corners[sides]
    runs = store.corners[store.following[sides]] - starts

    # A polygon bears the capsule from either side.
    facing = np.sign(store.planes[faces, 1])
    nx, ny, nz, offset = (store.planes[faces] * facing[:, None]).T
    x, _, z = points[rows].T
    spoke_x = (x - radius * nx)[face_of_side] - starts[:, 0]
    spoke_z = (z - radius * nz)[face_of_side] - starts[:, 2]
    is_outside = (runs[:, 2] * spoke_x - runs[:, 0] * spoke_z) * facing[face_of_side] < 0
    is_met = ny > WALL_Y
    is_met[face_of_side[is_outside]] = False
    heights = (offset + radius - nx * x - nz * z)[is_met] / ny[is_met] - radius
    on_faces = _Touches(rows[is_met], heights, ny[is_met] >= settings.walkable_y)
    return on_faces, _side_touches(settings, points, rows[face_of_side], starts, runs)


def _side_touches(settings: Settings, points: Floats, rows: Ints, starts: Floats, runs: Floats) -> _Touches:
    """Return where the capsule over each point `rows` (S,) would touch a side, given by its start and its run."""
    radius = settings.radius
    spoke_x = points[rows, 0] - starts[:, 0]
    spoke_z = points[rows, 2] - starts[:, 2]
    run_x, rise, run_z = runs.T
    length = np.maximum(np.hypot(run_x, run_z), _LEAST_RUN)
    along = (spoke_x * run_x + spoke_z * run_z) / length
    across = (spoke_x * run_z - spoke_z * run_x) / length
    # The side's upright plane cuts a circle from the capsule's round end, which meets the side a little uphill.
    circle = np.sqrt(np.maximum(radius**2 - across**2, 0.0))
    share = ((along + circle * rise / np.hypot(length, rise)) / length).clip(0.0, 1.0)
    squared_height = radius**2 - (spoke_x - share * run_x) ** 2 - (spoke_z - share * run_z) ** 2
    is_met = squared_height > 0
    centre_height = np.sqrt(squared_height[is_met])  # over the point that it touches
    heights = (starts[:, 1] + share * rise)[is_met] + centre_height - radius
    return _Touches(rows[is_met], heights, centre_height >= radius * max(settings.walkable_y, _BRINK_Y))
