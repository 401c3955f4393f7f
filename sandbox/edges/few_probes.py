"""The questions of `probes`, for the few edges round a small edit. They are quicker to take one at a time.

A probe gives None where it does not apply: outside the broadphase's focus, among many pieces, or by a sphere.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from sandbox.edges.initial import walkable_faces
from sandbox.edges.model import EdgeArrays
from sandbox.geometry.arrays import Floats
from sandbox.geometry.intervals import Span, Spans
from sandbox.geometry.scalar_probes import overlap_range, strip_of, touching_range
from sandbox.geometry.vec import Vec, bounds_between, grown, union
from sandbox.physics.obstacle import GRAZE
from sandbox.physics.piece import Piece
from sandbox.physics.world import World

_MOST_STRIPS = 24  # spans, and pieces near them
_MOST_CAPSULES = 10  # lines, and pairs of a line and a piece that it may meet

Path = Sequence[tuple[float | Floats, float | Floats]]  # offsets (outward, upward), for all spans or for each
Hit = tuple[int, float, float, int]  # a range with its owner, and the slot of the piece that caused it


def are_alone(world: World, edges: EdgeArrays, margin: float, walkable_y: float) -> bool:
    """Whether it is quick to tell that no edge has any walkable face but its own within a margin of its bounds."""
    if len(edges.side) > _MOST_STRIPS:
        return False
    boxes = (grown(bounds_between(a, b), margin) for a, b in zip(edges.a.tolist(), edges.b.tolist()))
    return all(
        near and len(near) == len(walkable_faces(near[0][0], walkable_y)) == 1
        for near in map(world.broadphase.in_focus, boxes)
    )


def few_path_hits(world: World, edges: EdgeArrays, spans: Spans, path: Path) -> list[Hit] | None:
    if not 0 < spans.size <= _MOST_STRIPS:
        return None
    points, alongs, outs, lines = edges.a.tolist(), edges.along.tolist(), edges.out.tolist(), []
    for n, start, end in zip(spans.owner.tolist(), spans.start.tolist(), spans.end.tolist()):
        (x, y, z), (dx, dy, dz), (ox, _, oz) = points[n], alongs[n], outs[n]
        lines.append((x + dx * start, y + dy * start, z + dz * start, (dx, dy, dz), end - start, ox, oz))
    offsets = [[e.tolist() if isinstance(e, np.ndarray) else [e] * len(lines) for e in each] for each in path]
    strips = [
        strip_of((x + ox * p, y + u, z + oz * p), along, length, (ox * q - ox * p, v - u, oz * q - oz * p))
        for first, last in zip(offsets, offsets[1:])
        for (x, y, z, along, length, ox, oz), p, u, q, v in zip(lines, *first, *last)
    ]
    near = world.broadphase.in_focus(union([box for box, _ in strips]))
    if near is None or len(near) > _MOST_STRIPS:
        return None
    found = []
    for piece, slot in near:
        a0, b0, c0, a1, b1, c1 = piece.bounds
        for leg, ((d0, e0, f0, d1, e1, f1), strip) in enumerate(strips):
            if b0 <= e1 and b1 >= e0 and a0 <= d1 and a1 >= d0 and c0 <= f1 and c1 >= f0:
                if piece.radius:
                    return None
                if span := touching_range(strip, piece.solid.planes):
                    found.append((leg, *span, slot))
    return found


@lru_cache(maxsize=64)
def _overlap(piece: Piece, centre: Vec, direction: Vec, size: tuple[float, float]) -> Span | None:
    """Through a drag, the ledges beside the body ask the same of the same pieces again and again."""
    return overlap_range(centre, direction, piece.solid, size[0] - GRAZE, size[1] - 2 * size[0])


def few_capsule_hits(
    world: World, feet: Floats, directions: Floats, lengths: Floats, size: tuple[float, float]
) -> list[Hit] | None:
    if len(lengths) > _MOST_CAPSULES:
        return None
    (radius, height), pairs, found = size, [], []
    for row, ((x, y, z), way, length) in enumerate(zip(feet.tolist(), directions.tolist(), lengths.tolist())):
        a, b, c = x + way[0] * length, y + way[1] * length, z + way[2] * length
        least = min(x, a) - radius + GRAZE, min(y, b) + GRAZE, min(z, c) - radius + GRAZE
        most = max(x, a) + radius - GRAZE, max(y, b) + height - GRAZE, max(z, c) + radius - GRAZE
        if (near := world.broadphase.in_focus((*least, *most))) is None:
            return None
        for piece, slot in near:
            for nx, ny, nz, offset in piece.solid.planes:
                above = min(nx * x + ny * y + nz * z, nx * a + ny * b + nz * c) - offset
                if above + ny * (radius if ny > 0.0 else height - radius) >= radius - GRAZE:
                    break
            else:
                pairs.append((row, (x, y + radius, z), tuple(way), length, piece, slot))
    if len(pairs) > _MOST_CAPSULES or any(each[4].radius for each in pairs):
        return None
    for row, centre, way, length, piece, slot in pairs:
        span = _overlap(piece, centre, way, size)
        if span and span[0] < length and span[1] > 0.0:
            found.append((row, *span, slot))
    return found
