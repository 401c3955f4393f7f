"""Single vectors as tuples of floats, which for three numbers is many times quicker than numpy."""

import math
from collections.abc import Iterable, Sequence

Vec = tuple[float, float, float]
Vec2 = tuple[float, float]
Plane = tuple[float, float, float, float]  # unit normal, then offset: normal . p <= offset lies behind it
Bounds = tuple[float, float, float, float, float, float]  # least x, y, z, then greatest

ZERO: Vec = (0.0, 0.0, 0.0)
UP: Vec = (0.0, 1.0, 0.0)
DOWN: Vec = (0.0, -1.0, 0.0)


def vec(values: Iterable[float]) -> Vec:
    """Return any three numbers as a vector of Python floats."""
    x, y, z = values
    return float(x), float(y), float(z)


def add(a: Vec, b: Vec) -> Vec:
    """Return the sum of two vectors."""
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


def sub(a: Vec, b: Vec) -> Vec:
    """Return a minus b."""
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def scale(a: Vec, k: float) -> Vec:
    """Return a vector multiplied by a number."""
    return a[0] * k, a[1] * k, a[2] * k


def advance(a: Vec, direction: Vec, distance: float) -> Vec:
    """Return a point moved by a multiple of a direction."""
    return a[0] + direction[0] * distance, a[1] + direction[1] * distance, a[2] + direction[2] * distance


def raised(a: Vec, height: float) -> Vec:
    """Return a point moved up by a height."""
    return a[0], a[1] + height, a[2]


def lerp(a: Vec, b: Vec, t: float) -> Vec:
    """Return the point that is the share t of the way from a to b."""
    return a[0] + (b[0] - a[0]) * t, a[1] + (b[1] - a[1]) * t, a[2] + (b[2] - a[2]) * t


def dot(a: Vec, b: Vec) -> float:
    """Return the dot product of two vectors."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vec, b: Vec) -> Vec:
    """Return the cross product of two vectors."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def norm(a: Vec) -> float:
    """Return the length of a vector."""
    return math.hypot(*a)


def unit(a: Vec) -> Vec:
    """Return the same direction at length 1. Zero stays zero."""
    length = math.hypot(*a)
    return (a[0] / length, a[1] / length, a[2] / length) if length else ZERO


def horizontal(a: Vec) -> Vec:
    """Return a vector without its Y."""
    return a[0], 0.0, a[2]


def horizontal_distance(a: Vec, b: Vec) -> float:
    """Return the distance between two points, seen from above."""
    return math.hypot(a[0] - b[0], a[2] - b[2])


def clamp(value: float, least: float, most: float) -> float:
    """Return the number between two limits that is nearest to a value."""
    if value < least:
        return least
    if value > most:
        return most
    return value


def tangents(normal: Vec) -> tuple[Vec, Vec]:
    """Return unit vectors u and v, square to each other, with u x v = normal."""
    not_parallel = (1.0, 0.0, 0.0) if abs(normal[0]) < 0.6 else UP
    u = unit(cross(not_parallel, normal))
    return u, cross(normal, u)


def heading(direction: Vec) -> float:
    """Return the angle of a direction about Y in radians: 0 is +Z and a quarter turn is +X."""
    return math.atan2(direction[0], direction[2])


def from_heading(angle: float) -> Vec:
    """Return the horizontal unit vector that has this heading."""
    return math.sin(angle), 0.0, math.cos(angle)


def turn_between(start: float, end: float) -> float:
    """Return the shortest signed turn from one angle to another, in radians."""
    return math.remainder(end - start, math.tau)


def nearest_on_segment(point: Vec, a: Vec, b: Vec) -> Vec:
    """Return the point of the segment from a to b that is nearest to a point."""
    along = sub(b, a)
    squared = dot(along, along)
    if not squared:
        return a
    share = dot(sub(point, a), along) / squared
    return advance(a, along, clamp(share, 0.0, 1.0))


def mean(points: Sequence[Vec]) -> Vec:
    """Return the average of some points."""
    return vec(sum(axis) / len(points) for axis in zip(*points))


def bounds_of(points: Iterable[Vec]) -> Bounds:
    """Return the box round some points."""
    xs, ys, zs = zip(*points)
    return min(xs), min(ys), min(zs), max(xs), max(ys), max(zs)


def bounds_between(a: Vec, b: Vec) -> Bounds:
    """Return the box round two points, several times quicker than `bounds_of`."""
    x0, y0, z0 = a
    x1, y1, z1 = b
    if x1 <= x0:
        x0, x1 = x1, x0
    if y1 <= y0:
        y0, y1 = y1, y0
    if z1 <= z0:
        z0, z1 = z1, z0
    return x0, y0, z0, x1, y1, z1


def union(boxes: Iterable[Bounds]) -> Bounds:
    """Return the box round some boxes."""
    x0, y0, z0, x1, y1, z1 = zip(*boxes)
    return min(x0), min(y0), min(z0), max(x1), max(y1), max(z1)


def grown(box: Bounds, by: float) -> Bounds:
    """Return a box with each face moved outward by a distance."""
    return box[0] - by, box[1] - by, box[2] - by, box[3] + by, box[4] + by, box[5] + by


def around(point: Vec, reach: float) -> Bounds:
    """Return the cube that reaches this far from a point along each axis."""
    return grown((*point, *point), reach)


def centre_of(box: Bounds) -> Vec:
    """Return the centre of a box."""
    return (box[0] + box[3]) / 2, (box[1] + box[4]) / 2, (box[2] + box[5]) / 2


def top_of(box: Bounds) -> Vec:
    """Return the middle of a box's upper face."""
    return (box[0] + box[3]) / 2, box[4], (box[2] + box[5]) / 2


def size_of(box: Bounds) -> Vec:
    """Return the full size of a box along each axis."""
    return box[3] - box[0], box[4] - box[1], box[5] - box[2]


def corners_of(box: Bounds) -> list[Vec]:
    """Return the eight corners of a box, with Z changing fastest and X slowest."""
    return [(x, y, z) for x in (box[0], box[3]) for y in (box[1], box[4]) for z in (box[2], box[5])]


def touching(a: Bounds, b: Bounds) -> bool:
    """Return whether two boxes overlap or touch."""
    return a[0] <= b[3] and b[0] <= a[3] and a[1] <= b[4] and b[1] <= a[4] and a[2] <= b[5] and b[2] <= a[5]


def show(point: Vec) -> str:
    """Return a position as messages print it."""
    return ", ".join(f"{round(value, 2) + 0.0:.2f}" for value in point)
