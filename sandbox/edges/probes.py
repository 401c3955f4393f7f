"""Batched questions about what lies near many edges at once. Memory follows the edges, never the pairs."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from sandbox.edges.model import EdgeArrays
from sandbox.geometry.arrays import Floats, Ints, column_dots, run_starts, slices_by_weight, spread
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
_INWARD = np.repeat((GRAZE, -GRAZE), 3)

Path = Sequence[tuple[float | Floats, float | Floats]]  # offsets (outward, upward), for all spans or for each
Hits = Iterator[tuple[Spans, Ints]]  # chunks of ranges, with the slot of the piece that caused each


def path_hits(world: World, edges: EdgeArrays, spans: Spans, path: Path) -> Hits:
    """Every range over which a path touches a piece, as it slides along N spans. Leg k of span i is k * N + i."""
    return strip_hits(world, _path_strips(edges.parts(spans), path))


def _path_strips(edges: EdgeArrays, path: Path) -> Strips:
    out, count = edges.out.T, len(edges.length)
    offsets = np.empty((3, len(path), count))
    for number, (outward, upward) in enumerate(path):
        offsets[:, number], offsets[1, number] = out * outward, upward
    frame, size = np.empty((3, 3, len(path) - 1, count)), np.empty((2, len(path) - 1, count))
    across = offsets[:, 1:] - offsets[:, :-1]
    size[0], size[1] = edges.length, np.sqrt(column_dots(across, across))
    frame[:, 0], frame[:, 1] = edges.a.T[:, None] + offsets[:, :-1], edges.along.T[:, None]
    frame[:, 2] = across / size[1]
    return Strips(frame.reshape(3, 3, -1), size.reshape(2, -1))


def union(chunks: Iterable[Spans]) -> Spans:
    """All these ranges. Long lists are merged as they come."""
    return Spans.joined([each.merged() if each.size > _WORTH_MERGING else each for each in chunks])


def marks(hits: Hits, spans: Spans) -> Spans:
    """Hits along the legs of a path over these spans, as ranges of the spans' edges that are owned by the spans."""
    owner, start, end = found = union(found for found, _ in hits)
    if not len(owner):
        return found
    origin = spans.start[owner := owner % spans.size]
    return Spans(owner, origin + start, origin + end)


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
        spans, slots = Spans(strip[hit], start, end), slots[hit]
        for at in (balls := (store.plane_count[slots] == 0).nonzero()[0].tolist()):
            low, high = store.bounds[slots[at]].reshape(2, 3)
            span = against_sphere(strips, spans.owner[at], vec((low + high) / 2), float(high[0] - low[0]) / 2)
            start[at], end[at] = span or (np.nan, np.nan)
        if len(hit):
            yield (spans.take(start <= end), slots[start <= end]) if balls else (spans, slots)


def capsule_hits(world: World, feet: Floats, direction: Floats, length: Floats, size: tuple[float, float]) -> Hits:
    """Every range over which an upright capsule overlaps a piece, as its foot (N, 3) goes along a line."""
    store, (radius, height) = world.store, size
    lines = np.array((feet.T, (feet + direction * length[:, None]).T)).swapaxes(0, 1)  # (3, 2, N)
    low, high = np.minimum(lines[:, 0], lines[:, 1]), np.maximum(lines[:, 0], lines[:, 1])
    boxes = np.concatenate((low, high)).T + (-radius, 0.0, -radius, radius, height, radius) + _INWARD
    for row, slots in _chunks(world, boxes):
        # One of a piece's own planes usually shows that the capsule stays clear of it.
        planes, pair = _planes_of(store, slots)
        ends, rise = column_dots(planes.T[:3, None], lines.take(row[pair], axis=2)), planes[:, 1]
        above = np.minimum(ends[0], ends[1]) - planes[:, 3] + rise * np.where(rise > 0.0, radius, height - radius)
        (close,) = (np.bincount(pair[above >= radius - GRAZE], minlength=len(row)) == 0).nonzero()
        row, slots = row[close], slots[close]
        for part in slices_by_weight(store.corner_total[slots] + 1, _MOST_ROWS // 8):
            own, pieces = row[part], slots[part]
            centre = lines[:, 0].take(own, axis=1)
            centre[1] += radius
            start, end = _overlaps(store, pieces, centre, direction.T.take(own, axis=1), size)
            (real,) = ((start < length[own]) & (end > 0.0)).nonzero()
            yield Spans(own[real], start[real], end[real]), pieces[real]


@np.errstate(all="ignore")
def _overlaps(
    store: PieceStore, slots: Ints, centre: Floats, direction: Floats, size: tuple[float, float]
) -> tuple[Floats, Floats]:
    """For P pairs of a piece and a line (3, P), where the overlap begins and ends, or NaN."""
    radius, axis = size[0] - GRAZE, size[1] - 2 * size[0]
    begins, ends = np.full((2, len(slots)), np.nan)
    pair, sides = spread(store.first_corner[slots], store.corner_total[slots])
    if len(sides):
        corner, faces = store.corners.take(sides, axis=0).T, store.face_of[sides]
        start, way = centre.take(pair, axis=1) - corner, direction.take(pair, axis=1)
        side = np.subtract(store.corners.take(store.following[sides], axis=0).T, corner, order="C")
        (first,) = (store.face_start[faces] == sides).nonzero()
        flat = face_crossings(start, way, side, store.planes.take(faces, axis=0).T[:3].copy(), first, radius, axis)
        rounded, pairs = side_crossings(start, way, side, radius, axis), run_starts(pair)
        for found, pick in ((begins, np.fmin), (ends, np.fmax)):
            best = pick.reduce(rounded)
            best[first] = pick(best[first], pick(flat[0], flat[1]))
            found[pair[pairs]] = pick.reduceat(best, pairs)
    if len(balls := (store.plane_count[slots] == 0).nonzero()[0]):
        low, high = store.bounds[slots[balls]].T.reshape(2, 3, -1)
        reach = radius + (high[0] - low[0]) / 2
        crossings = ball_crossings(centre[:, balls] - (low + high) / 2, direction[:, balls], reach, axis)
        begins[balls], ends[balls] = np.fmin.reduce(crossings), np.fmax.reduce(crossings)
    return begins, ends
