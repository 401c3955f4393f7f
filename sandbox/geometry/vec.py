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
    x, y, z = values
    return float(x), float(y), float(z)


def add(a: Vec, b: Vec) -> Vec:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


def sub(a: Vec, b: Vec) -> Vec:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def scale(a: Vec, k: float) -> Vec:
    return a[0] * k, a[1] * k, a[2] * k


def advance(a: Vec, direction: Vec, distance: float) -> Vec:
    return a[0] + direction[0] * distance, a[1] + direction[1] * distance, a[2] + direction[2] * distance


def raised(a: Vec, height: float) -> Vec:
    return a[0], a[1] + height, a[2]


def lerp(a: Vec, b: Vec, t: float) -> Vec:
    return a[0] + (b[0] - a[0]) * t, a[1] + (b[1] - a[1]) * t, a[2] + (b[2] - a[2]) * t


def dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vec, b: Vec) -> Vec:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def norm(a: Vec) -> float:
    return math.hypot(*a)


def unit(a: Vec) -> Vec:
    """The same direction at length 1. Zero stays zero."""
    length = math.hypot(*a)
    return (a[0] / length, a[1] / length, a[2] / length) if length else ZERO


def horizontal(a: Vec) -> Vec:
    return a[0], 0.0, a[2]


def horizontal_distance(a: Vec, b: Vec) -> float:
    return math.hypot(a[0] - b[0], a[2] - b[2])


def clamp(value: float, least: float, most: float) -> float:
    return least if value < least else most if value > most else value


def tangents(normal: Vec) -> tuple[Vec, Vec]:
    """Unit vectors u and v, square to each other, with u x v = normal."""
    u = unit(cross((1.0, 0.0, 0.0) if abs(normal[0]) < 0.6 else UP, normal))
    return u, cross(normal, u)


def heading(direction: Vec) -> float:
    """The angle of a direction about Y in radians: 0 is +Z and a quarter turn is +X."""
    return math.atan2(direction[0], direction[2])


def from_heading(angle: float) -> Vec:
    return math.sin(angle), 0.0, math.cos(angle)


def turn_between(start: float, end: float) -> float:
    """The shortest signed turn from one angle to another, in radians."""
    return math.remainder(end - start, math.tau)


def nearest_on_segment(point: Vec, a: Vec, b: Vec) -> Vec:
    along = sub(b, a)
    squared = dot(along, along)
    return advance(a, along, clamp(dot(sub(point, a), along) / squared, 0.0, 1.0)) if squared else a


def mean(points: Sequence[Vec]) -> Vec:
    return vec(sum(axis) / len(points) for axis in zip(*points))


def bounds_of(points: Iterable[Vec]) -> Bounds:
    xs, ys, zs = zip(*points)
    return min(xs), min(ys), min(zs), max(xs), max(ys), max(zs)


def bounds_between(a: Vec, b: Vec) -> Bounds:
    """The same for two points, several times quicker."""
    (ax, ay, az), (bx, by, bz) = a, b
    (x0, x1), (y0, y1) = (ax, bx) if ax < bx else (bx, ax), (ay, by) if ay < by else (by, ay)
    return (x0, y0, az, x1, y1, bz) if az < bz else (x0, y0, bz, x1, y1, az)


def union(boxes: Iterable[Bounds]) -> Bounds:
    x0, y0, z0, x1, y1, z1 = zip(*boxes)
    return min(x0), min(y0), min(z0), max(x1), max(y1), max(z1)


def grown(box: Bounds, by: float) -> Bounds:
    return box[0] - by, box[1] - by, box[2] - by, box[3] + by, box[4] + by, box[5] + by


def around(point: Vec, reach: float) -> Bounds:
    return grown((*point, *point), reach)


def centre_of(box: Bounds) -> Vec:
    return (box[0] + box[3]) / 2, (box[1] + box[4]) / 2, (box[2] + box[5]) / 2


def top_of(box: Bounds) -> Vec:
    """The middle of its upper face."""
    return (box[0] + box[3]) / 2, box[4], (box[2] + box[5]) / 2


def size_of(box: Bounds) -> Vec:
    return box[3] - box[0], box[4] - box[1], box[5] - box[2]


def corners_of(box: Bounds) -> list[Vec]:
    return [(x, y, z) for x in (box[0], box[3]) for y in (box[1], box[4]) for z in (box[2], box[5])]


def touching(a: Bounds, b: Bounds) -> bool:
    return a[0] <= b[3] and b[0] <= a[3] and a[1] <= b[4] and b[1] <= a[4] and a[2] <= b[5] and b[2] <= a[5]


def show(point: Vec) -> str:
    """A position as messages print it."""
    return ", ".join(f"{round(value, 2) + 0.0:.2f}" for value in point)
