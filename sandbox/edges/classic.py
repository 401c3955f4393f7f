"""The classic rule: an edge is removed where a neighbour's edge lies on the same line."""

from collections.abc import Iterator

import numpy as np

from sandbox.edges.initial import edges_near
from sandbox.edges.model import EdgeArrays, Removal
from sandbox.edges.probes import Hits
from sandbox.geometry.arrays import Ints, Mask, dots, segment_boxes
from sandbox.geometry.intervals import Spans
from sandbox.physics.world import World
from sandbox.settings import Settings

SAME_LINE = 0.001  # an edge whose ends are both this close to a line lies on it
_OVERLAP = 1e-9  # edges that share less than this only meet at a point


def _shared(world: World, edges: EdgeArrays, settings: Settings) -> Hits:
    store = world.store
    for spans, others, _ in overlaps(world, edges, settings, whole=True):
        # The polygons of one mesh are each other's neighbours, as the brushes of one floor are.
        mine, theirs = (store.piece_of[store.face_of[each]] for each in (edges.side[spans.owner], others))
        yield spans.take(mine != theirs), theirs[mine != theirs]


CLASSIC_TESTS = ((_shared, Removal.SHARED),)


def overlaps(world: World, mine: EdgeArrays, settings: Settings, whole: bool) -> Iterator[tuple[Spans, Ints, Mask]]:
    """Where edges lie along these, other than themselves.

    Yields the ranges, the other edges, and whether they run the same way. With `whole`, all of the other must lie
    on the line. Without, the part beside this edge is enough.
    """
    corners = world.store.corners
    for row, other in edges_near(world, segment_boxes(mine.a, mine.b, SAME_LINE), settings.walkable_y):
        along, origin = mine.along.take(row, axis=0), mine.a.take(row, axis=0)
        first, last = (corners.take(each, axis=0) - origin for each in (other, world.store.following[other]))
        t0, t1 = dots(first, along), dots(last, along)
        start, end = np.maximum(np.minimum(t0, t1), 0), np.minimum(np.maximum(t0, t1), mine.length[row])
        (keep,) = ((end - start > _OVERLAP) & (other != mine.side[row])).nonzero()
        if not len(keep):
            continue
        along, first, last, t0, t1, start, end = (each[keep] for each in (along, first, last, t0, t1, start, end))
        on_line = np.ones(len(keep), bool)
        for t in (t0, t1) if whole else (start, end):
            aside = first + (last - first) * ((t - t0) / (t1 - t0))[:, None] - along * t[:, None]
            on_line &= dots(aside, aside) <= SAME_LINE**2 * (1 + 1e-6)
        yield Spans(row[keep], start, end).take(on_line), other[keep][on_line], (t1 > t0)[on_line]
