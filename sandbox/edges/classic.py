"""The classic rule: an edge is removed where a neighbour's edge lies on the same line."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sandbox.edges.initial import edges_near, ends_of, slots_of
from sandbox.edges.model import EdgeArrays, Removal
from sandbox.edges.probes import Hits
from sandbox.geometry.arrays import Ints, Mask, dots, segment_boxes
from sandbox.geometry.intervals import Spans
from sandbox.physics.world import World
from sandbox.settings import Settings

SAME_LINE = 0.001  # an edge whose ends are both this close to a line lies on it
_OVERLAP = 1e-9  # edges that share less than this only meet at a point


@dataclass(frozen=True, slots=True)
class Overlaps:
    """N ranges over which another edge lies along an edge."""

    spans: Spans
    other_side: Ints  # (N,) the other edge's row in the world's store
    same_way: Mask  # (N,) whether the two run in the same direction


def _shared(world: World, edges: EdgeArrays, settings: Settings) -> Iterator[Hits]:
    """Yield the ranges along which an edge of another piece lies."""
    for overlap in overlaps(world, edges, settings, whole=True):
        # The polygons of one mesh are each other's neighbours, as the brushes of one floor are.
        slots = slots_of(world.store, edges.side[overlap.spans.owner])
        other_slots = slots_of(world.store, overlap.other_side)
        yield Hits(overlap.spans, other_slots).take(slots != other_slots)


CLASSIC_TESTS = ((_shared, Removal.SHARED),)


def overlaps(world: World, edges: EdgeArrays, settings: Settings, whole: bool) -> Iterator[Overlaps]:
    """Yield the ranges over which other edges lie along these, in chunks.

    With `whole`, all of the other edge must lie on the line. Without, the part beside this edge is enough.
    """
    for row, other in edges_near(world, segment_boxes(edges.a, edges.b, SAME_LINE), settings.walkable_y):
        along = edges.along.take(row, axis=0)
        origin = edges.a.take(row, axis=0)
        other_a, other_b = ends_of(world.store, other)
        other_a -= origin
        other_b -= origin
        distance_a = dots(other_a, along)
        distance_b = dots(other_b, along)
        start = np.maximum(np.minimum(distance_a, distance_b), 0)
        end = np.minimum(np.maximum(distance_a, distance_b), edges.length[row])
        (beside,) = ((end - start > _OVERLAP) & (other != edges.side[row])).nonzero()
        if not len(beside):
            continue

        spans = Spans(row, start, end).take(beside)
        along = along[beside]
        other_a = other_a[beside]
        other_b = other_b[beside]
        distance_a = distance_a[beside]
        distance_b = distance_b[beside]
        checked_distances = (distance_a, distance_b) if whole else (spans.start, spans.end)
        on_line = np.ones(len(beside), bool)
        for distance in checked_distances:
            share = (distance - distance_a) / (distance_b - distance_a)
            aside = other_a + (other_b - other_a) * share[:, None] - along * distance[:, None]
            on_line &= dots(aside, aside) <= SAME_LINE**2 * (1 + 1e-6)
        same_way = distance_b > distance_a
        yield Overlaps(spans.take(on_line), other[beside][on_line], same_way[on_line])
