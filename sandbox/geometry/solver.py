"""Finds the point nearest a target that a set of half-spaces allows.

All constraints are solved together, so the answer in a corner is the corner itself, and asking again gives
the same answer. That is what keeps a character from jittering there.
"""

import math
from collections.abc import Sequence

from sandbox.geometry.vec import Plane, Vec, Vec2, add, advance, dot, scale, tangents

Line = tuple[float, float, float]  # a unit normal and the least value that normal . p may take

_MET = 1e-10  # a constraint missed by less than this is met: rounding must not wake it
_PARALLEL = 1e-7  # lines that differ by less than this angle never cross: rounding must not close a corridor


def nearest_2d(target: Vec2, lines: Sequence[Line]) -> Vec2:
    """Return the point nearest a target that all the lines allow. If they allow none, the later ones win."""
    target_x, target_y = target
    x, y = target
    for count, (nx, ny, least) in enumerate(lines):
        if nx * x + ny * y >= least - _MET:
            continue
        # The answer is now on this line, and the earlier ones bound how far along it.
        low = -math.inf
        high = math.inf
        for other_x, other_y, other_least in lines[:count]:
            rate = other_y * nx - other_x * ny
            need = other_least - least * (other_x * nx + other_y * ny) - _MET
            if rate > _PARALLEL:
                low = max(low, need / rate)
            elif rate < -_PARALLEL:
                high = min(high, need / rate)
        along = min(max(target_y * nx - target_x * ny, low), high)
        x = nx * least - ny * along
        y = ny * least + nx * along
    return x, y


def nearest_3d(target: Vec, planes: Sequence[Plane]) -> Vec | None:
    """Return the nearest point with normal . p >= offset for every plane, or None if there is none."""
    point = target
    for count, plane in enumerate(planes):
        normal = plane[:3]
        least = plane[3]
        if dot(normal, point) >= least - _MET:
            continue
        # The answer is now on this plane, in which each earlier plane is a line.
        u, v = tangents(normal)
        lines = []
        for other in planes[:count]:
            other_normal = other[:3]
            other_u = dot(other_normal, u)
            other_v = dot(other_normal, v)
            length = math.hypot(other_u, other_v)
            if length > _PARALLEL:
                need = other[3] - least * dot(other_normal, normal)
                lines.append((other_u / length, other_v / length, need / length))
        along_u, along_v = nearest_2d((dot(target, u), dot(target, v)), lines)
        point = advance(add(scale(normal, least), scale(u, along_u)), v, along_v)
    if all(dot(plane[:3], point) >= plane[3] - _PARALLEL for plane in planes):
        return point
    return None
