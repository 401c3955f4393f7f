"""Batched questions about what lies near many edges at once. Memory follows the edges, never the pairs."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from sandbox.edges.model import EdgeArrays
from sandbox.geometry.arrays import Floats, Ints, dots, slices_by_weight, spread, starts_of
from sandbox.geometry.intervals import Spans
from sandbox.geometry.strips import Strips, against_planes, against_sphere
from sandbox.geometry.sweeps import ball_crossings, face_crossings, side_crossings
from sandbox.geometry.vec import vec
from sandbox.physics.obstacle import GRAZE
from sandbox.physics.store import PieceStore
from sandbox.physics.world import World

# Planes or corners in one go: enough to hide numpy's overhead, and few enough to stay in cache.
_MOST_ROWS = 1 << 15
_WORTH_MERGING = 4096  # ranges

Hits = Iterator[tuple[Spans, Ints]]  # chunks of ranges, with the slot of the piece that caused each


def path_strips(edges: EdgeArrays, path: Sequence[tuple[float | Floats, float | Floats]]) -> Strips:
    """The strips that a path of (outward, upward) offsets fills along N edges. Leg k of edge i is k * N + i."""
    points = []
    for outward, upward in path:
        offset = edges.out * np.reshape(outward, (-1, 1))
        offset[:, 1] = upward
        points.append(offset)
    legs = len(path) - 1
    across = np.concatenate([after - before for before, after in zip(points, points[1:])])
    width = np.sqrt(dots(across, across))
    origin = np.concatenate([edges.a + offset for offset in points[:-1]])
    along, length = np.concatenate([edges.along] * legs), np.concatenate([edges.length] * legs)
    return Strips(origin, along, length, across / width[:, None], width)


def union(chunks: Iterable[Spans]) -> Spans:
    """All these ranges. Long lists are merged as they come."""
    return Spans.joined([each.merged() if each.size > _WORTH_MERGING else each for each in chunks])


def marks(hits: Hits, spans: Spans) -> Spans:
    """Hits along the legs of a path over these spans, as ranges of the spans' edges that are owned by the spans."""
    owner, start, end = union(found for found, _ in hits)
    owner = owner % max(spans.size, 1)
    return Spans(owner, spans.start[owner] + start, spans.start[owner] + end)


def _chunks(world: World, boxes: Floats) -> Iterator[tuple[Ints, Ints]]:
    for rows, slots in world.broadphase.pairs(boxes):
        for part in slices_by_weight(world.store.plane_count[slots] + 1, _MOST_ROWS):
            yield rows[part], slots[part]


def _planes_of(store: PieceStore, slots: Ints) -> tuple[Floats, Ints]:
    """The planes (R, 4) of some pieces, and for each plane its place (R,) in `slots`."""
    owner, rows = spread(store.first_plane[slots], store.plane_count[slots])
    return store.planes.take(rows, axis=0), owner


def strip_hits(world: World, strips: Strips) -> Hits:
    """Every range over which a strip touches a piece."""
    store = world.store
    for strip, slots in _chunks(world, strips.boxes()):
        hit, start, end = against_planes(strips, strip, *_planes_of(store, slots))
        strip, slots = strip[hit], slots[hit]
        for at in np.flatnonzero(store.plane_count[slots] == 0).tolist():
            low, high = store.bounds[slots[at]].reshape(2, 3)
            span = against_sphere(strips, strip[at], vec((low + high) / 2), float(high[0] - low[0]) / 2)
            start[at], end[at] = span or (np.nan, np.nan)
        real = start <= end
        yield Spans(strip, start, end).take(real), slots[real]


def capsule_hits(world: World, feet: Floats, direction: Floats, length: Floats, size: tuple[float, float]) -> Hits:
    """Every range over which an upright capsule overlaps a piece, as its foot (N, 3) goes along a line."""
    store, (radius, height) = world.store, size
    last = feet + direction * length[:, None]
    low, high = np.minimum(feet, last) - (radius, 0.0, radius), np.maximum(feet, last) + (radius, height, radius)
    for row, slots in _chunks(world, np.hstack((low + GRAZE, high - GRAZE))):
        # One of a piece's own planes usually shows that the capsule stays clear of it.
        planes, pair = _planes_of(store, slots)
        ends = (each.take(row[pair], axis=0) for each in (feet, last))
        above = np.minimum(*(dots(planes, each) for each in ends)) - planes[:, 3]
        above += planes[:, 1] * np.where(planes[:, 1] > 0, radius, height - radius)
        close = np.ones(len(row), bool)
        close[pair[above >= radius - GRAZE]] = False
        row, slots = row[close], slots[close]
        for part in slices_by_weight(store.corner_total[slots] + 1, _MOST_ROWS // 4):
            lines, pieces = row[part], slots[part]
            start, end = _overlaps(store, pieces, feet[lines] + (0.0, radius, 0.0), direction[lines], size)
            real = (start < length[lines]) & (end > 0)
            yield Spans(lines, start, end).take(real), pieces[real]


def _overlaps(
    store: PieceStore, slots: Ints, centre: Floats, direction: Floats, size: tuple[float, float]
) -> Floats:
    """For P pairs of a piece and a line, where the overlap begins and ends, or NaN. (2, P)"""
    radius, axis = size[0] - GRAZE, size[1] - 2 * size[0]
    found = np.full((2, len(slots)), np.nan)

    def note(owner: Ints, crossings: Floats) -> None:
        first = np.flatnonzero(np.diff(owner, prepend=-1))
        for row, pick in enumerate((np.fmin, np.fmax)):
            found[row, owner[first]] = pick(found[row, owner[first]], pick.reduceat(pick.reduce(crossings), first))

    owner, faces = store.faces(slots)
    if len(faces):
        face, sides = store.sides(faces)
        corner, pair = store.corners.take(sides, axis=0), owner[face]
        start, way = centre.take(pair, axis=0) - corner, direction.take(pair, axis=0)
        side, normal = store.corners.take(store.following[sides], axis=0) - corner, store.planes[faces[face], :3]
        note(pair, side_crossings(start, way, side, radius, axis))
        note(owner, face_crossings(start, way, side, normal, starts_of(store.corner_count[faces]), radius, axis))
    if len(balls := np.flatnonzero(store.plane_count[slots] == 0)):
        low, high = store.bounds[slots[balls], :3], store.bounds[slots[balls], 3:]
        reach = radius + (high[:, 0] - low[:, 0]) / 2
        note(balls, ball_crossings(centre[balls] - (low + high) / 2, direction[balls], reach, axis))
    return found
