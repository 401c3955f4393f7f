"""Batched questions about what lies near many edges at once. Memory follows the edges, never the pairs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sandbox.edges.model import EdgeArrays
from sandbox.geometry.arrays import (
    Floats,
    Ints,
    Mask,
    column_dots,
    run_starts,
    segment_boxes,
    slices_by_weight,
    spread,
)
from sandbox.geometry.intervals import NO_SPANS, Spans
from sandbox.geometry.strips import Strips, against_planes, against_sphere
from sandbox.geometry.sweeps import ball_crossings, face_crossings, side_crossings
from sandbox.geometry.vec import vec
from sandbox.physics.obstacle import GRAZE
from sandbox.physics.store import PieceStore
from sandbox.physics.world import World
from sandbox.settings import Settings

# Planes or corners in one go: enough to hide numpy's overhead, and few enough to stay in cache.
_MOST_ROWS = 1 << 15
_WORTH_MERGING = 4096  # ranges in a chunk, above which they are merged to save memory
_INWARD = np.repeat((GRAZE, -GRAZE), 3)  # shrinks a box, so that a capsule which only grazes a piece misses it

# The corners of a bent line, as offsets (outward, upward) from an edge. An array gives each span its own offset.
Path = Sequence[tuple[float | Floats, float | Floats]]


@dataclass(frozen=True, slots=True)
class Hits:
    """N ranges over which a probe touches a piece."""

    spans: Spans
    slots: Ints  # (N,) the piece that caused each range

    @staticmethod
    def joined(chunks: Sequence["Hits"]) -> "Hits":
        """Return the hits of several chunks as one."""
        if not chunks:
            return NO_HITS
        spans = Spans.joined([chunk.spans for chunk in chunks])
        return Hits(spans, np.concatenate([chunk.slots for chunk in chunks]))

    def take(self, which: Ints | Mask) -> "Hits":
        """Return the hits that these indices or this mask select."""
        return Hits(self.spans.take(which), self.slots[which])


NO_HITS = Hits(NO_SPANS, np.empty(0, np.int64))


def path_hits(world: World, edges: EdgeArrays, spans: Spans, path: Path) -> Iterator[Hits]:
    """Yield every range over which a path touches a piece, as it slides along N spans.

    A range is measured from the start of its span. Those of leg k over span i have the owner k * N + i.
    """
    return strip_hits(world, _path_strips(edges.parts(spans), path))


def _path_strips(edges: EdgeArrays, path: Path) -> Strips:
    """Return the strips that the legs of a path fill as it slides along the edges, leg by leg."""
    edge_count = len(edges.length)
    leg_count = len(path) - 1
    offsets = np.empty((3, len(path), edge_count))
    for corner, (outward, upward) in enumerate(path):
        offsets[:, corner] = edges.out.T * outward
        offsets[1, corner] = upward
    across = offsets[:, 1:] - offsets[:, :-1]
    width = np.sqrt(column_dots(across, across))

    size = np.empty((2, leg_count, edge_count))
    size[0] = edges.length
    size[1] = width
    frame = np.empty((3, 3, leg_count, edge_count))
    frame[:, 0] = edges.a.T[:, None] + offsets[:, :-1]
    frame[:, 1] = edges.along.T[:, None]
    frame[:, 2] = across / width
    return Strips(frame.reshape(3, 3, -1), size.reshape(2, -1))


def touched_ranges(chunks: Iterable[Hits]) -> Spans:
    """Return the ranges of all these hits, without their pieces. Long lists are merged as they come."""
    parts = []
    for hits in chunks:
        parts.append(hits.spans.merged() if hits.spans.size > _WORTH_MERGING else hits.spans)
    return Spans.joined(parts)


def marks(chunks: Iterable[Hits], spans: Spans) -> Spans:
    """Return the hits of a probe that slid along these spans, in metres along the edges and owned by the spans."""
    return along_edges(touched_ranges(chunks), spans)


def along_edges(ranges: Spans, spans: Spans) -> Spans:
    """Convert ranges of the legs that slid along these spans to ranges of their edges, owned by the spans."""
    if not ranges.size:
        return ranges
    owner = ranges.owner % spans.size
    origin = spans.start[owner]
    return Spans(owner, origin + ranges.start, origin + ranges.end)


def _pairs_in_chunks(world: World, boxes: Floats) -> Iterator[tuple[Ints, Ints]]:
    """Yield the touching pairs of a box (N, 6) and a piece, in chunks that have a bounded number of planes."""
    for rows, slots in world.broadphase.pairs(boxes):
        for chunk in slices_by_weight(world.store.plane_count[slots] + 1, _MOST_ROWS):
            yield rows[chunk], slots[chunk]


def _planes_of(store: PieceStore, slots: Ints) -> tuple[Floats, Ints]:
    """Return the planes (R, 4) of some pieces, and for each plane its piece's index (R,) in `slots`."""
    owner, rows = spread(store.first_plane[slots], store.plane_count[slots])
    return store.planes.take(rows, axis=0), owner


def _spheres_among(store: PieceStore, slots: Ints) -> Ints:
    """Return the indices in `slots` of the spheres, which are the pieces that have no planes."""
    return np.flatnonzero(store.plane_count[slots] == 0)


def strip_hits(world: World, strips: Strips) -> Iterator[Hits]:
    """Yield every range over which a strip touches a piece."""
    store = world.store
    for strip, slots in _pairs_in_chunks(world, strips.boxes()):
        planes, pair = _planes_of(store, slots)
        touching, start, end = against_planes(strips, strip, planes, pair)
        if not len(touching):
            continue
        hits = Hits(Spans(strip[touching], start, end), slots[touching])
        # No plane has ruled a sphere out, so each still needs its own test.
        spheres = _spheres_among(store, hits.slots).tolist()
        for index in spheres:
            low, high = store.bounds[hits.slots[index]].reshape(2, 3)
            radius = float(high[0] - low[0]) / 2
            span = against_sphere(strips, hits.spans.owner[index], vec((low + high) / 2), radius)
            if span is None:
                span = (np.nan, np.nan)
            start[index], end[index] = span
        yield hits.take(start <= end) if spheres else hits


def capsule_hits(
    world: World, feet: Floats, direction: Floats, length: Floats, settings: Settings
) -> Iterator[Hits]:
    """Yield every range over which the upright capsule overlaps a piece, as its foot (N, 3) goes along a line."""
    store = world.store
    radius = settings.radius
    last_feet = feet + direction * length[:, None]
    lines = np.array((feet.T, last_feet.T)).swapaxes(0, 1)  # (3, 2, N)
    capsule_box = (-radius, 0.0, -radius, radius, settings.height, radius)
    boxes = segment_boxes(feet, last_feet, 0.0) + capsule_box + _INWARD
    for near_rows, near_slots in _pairs_in_chunks(world, boxes):
        close = _not_separated(store, near_slots, lines, near_rows, settings)
        for chunk in slices_by_weight(store.corner_total[near_slots[close]] + 1, _MOST_ROWS // 8):
            rows = near_rows[close[chunk]]
            slots = near_slots[close[chunk]]
            centre = lines[:, 0].take(rows, axis=1)
            centre[1] += radius
            start, end = _overlap_ranges(store, slots, centre, direction.T.take(rows, axis=1), settings)
            (on_line,) = ((start < length[rows]) & (end > 0.0)).nonzero()
            yield Hits(Spans(rows, start, end), slots).take(on_line)


def _not_separated(store: PieceStore, slots: Ints, lines: Floats, rows: Ints, settings: Settings) -> Ints:
    """Return the pairs of a piece and a line for which no plane of the piece shows that the capsule stays clear.

    `lines` (3, 2, N) has both ends of the foot's lines, and `rows` has each pair's line. Few pairs usually remain.
    """
    radius = settings.radius
    planes, pair = _planes_of(store, slots)
    end_heights = column_dots(planes.T[:3, None], lines.take(rows[pair], axis=2))
    normal_y = planes[:, 1]
    nearer_centre_y = np.where(normal_y > 0.0, radius, settings.height - radius)
    distance = np.minimum(end_heights[0], end_heights[1]) - planes[:, 3] + normal_y * nearer_centre_y
    separating_planes = np.bincount(pair[distance >= radius - GRAZE], minlength=len(rows))
    return np.flatnonzero(separating_planes == 0)


@np.errstate(all="ignore")
def _overlap_ranges(
    store: PieceStore, slots: Ints, centre: Floats, direction: Floats, settings: Settings
) -> tuple[Floats, Floats]:
    """Return where the overlap begins and ends, or NaN, for P pairs of a piece and a line (3, P).

    The line is that of the centre of the capsule's lower end.
    """
    radius = settings.radius - GRAZE
    axis = settings.height - 2 * settings.radius
    begins, ends = np.full((2, len(slots)), np.nan)

    pair, sides = spread(store.first_corner[slots], store.corner_total[slots])
    if len(sides):
        corner = store.corners.take(sides, axis=0).T
        next_corner = store.corners.take(store.following[sides], axis=0).T
        side = np.subtract(next_corner, corner, order="C")
        start = centre.take(pair, axis=1) - corner
        heading = direction.take(pair, axis=1)
        faces = store.face_of[sides]
        normal = store.planes.take(faces, axis=0).T[:3].copy()
        (first_of_face,) = (store.face_start[faces] == sides).nonzero()
        first_of_pair = run_starts(pair)
        at_faces = face_crossings(start, heading, side, normal, first_of_face, radius, axis)
        at_sides = side_crossings(start, heading, side, radius, axis)
        for limits, extreme in ((begins, np.fmin), (ends, np.fmax)):
            best = extreme.reduce(at_sides)
            best[first_of_face] = extreme(best[first_of_face], extreme(at_faces[0], at_faces[1]))
            limits[pair[first_of_pair]] = extreme.reduceat(best, first_of_pair)

    spheres = _spheres_among(store, slots)
    if len(spheres):
        low, high = store.bounds[slots[spheres]].T.reshape(2, 3, -1)
        reach = radius + (high[0] - low[0]) / 2
        crossings = ball_crossings(centre[:, spheres] - (low + high) / 2, direction[:, spheres], reach, axis)
        begins[spheres] = np.fmin.reduce(crossings)
        ends[spheres] = np.fmax.reduce(crossings)
    return begins, ends
