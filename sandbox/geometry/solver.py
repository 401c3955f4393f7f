"""The point nearest a target that a set of half-spaces allows.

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
    """If the lines allow no point at all, the later ones win."""
    x, y = tx, ty = target
    for count, (nx, ny, least) in enumerate(lines):
        if nx * x + ny * y >= least - _MET:
            continue
        # The answer is now on this line, and the earlier ones bound how far along it.
        low, high = -math.inf, math.inf
        for mx, my, other in lines[:count]:
            rate = my * nx - mx * ny
            need = other - least * (mx * nx + my * ny) - _MET
            if rate > _PARALLEL:
                low = max(low, need / rate)
            elif rate < -_PARALLEL:
                high = min(high, need / rate)
        along = min(max(ty * nx - tx * ny, low), high)
        x, y = nx * least - ny * along, ny * least + nx * along
    return x, y


def nearest_3d(target: Vec, planes: Sequence[Plane]) -> Vec | None:
    """The nearest point with normal . p >= offset for every plane, or None if there is none."""
    point = target
    for count, plane in enumerate(planes):
        normal, least = plane[:3], plane[3]
        if dot(normal, point) >= least - _MET:
            continue
        u, v = tangents(normal)
        lines = []
        for other in planes[:count]:
            mu, mv = dot(other[:3], u), dot(other[:3], v)
            length = math.hypot(mu, mv)
            if length > _PARALLEL:
                lines.append((mu / length, mv / length, (other[3] - least * dot(other[:3], normal)) / length))
        a, b = nearest_2d((dot(target, u), dot(target, v)), lines)
        point = advance(add(scale(normal, least), scale(u, a)), v, b)
    return point if all(dot(plane[:3], point) >= plane[3] - _PARALLEL for plane in planes) else None
