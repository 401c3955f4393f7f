"""The store of the spans that the rule left of every edge, which also decides which of them are stubs."""

from collections.abc import Iterator

import numpy as np

from sandbox.edges.initial import bodies_of, edge_arrays
from sandbox.edges.model import HOOK
from sandbox.geometry.arrays import (
    Floats,
    Ints,
    boxes_touch,
    distinct,
    dots,
    limits_of,
    reach_of,
    segment_boxes,
    spread,
)
from sandbox.geometry.intervals import Spans
from sandbox.physics.world import World

STUB_REACH = HOOK * 1.0001  # a little over the hook's size, so that a stub which just reaches that far counts
KEPT = -1  # the host of a span that is no stub
_SLANT = 1e-9  # edges whose cosine is this near 1 are parallel
_LONGER = 1e-9  # of two spans that are this near in length, neither is the other's stub
_FEW_PAIRS = 50_000  # of a box and a span, which are quicker to test than to look up
_ROUNDING = 1e-9  # a span may stand this far out of the bounds of its piece
_NO_HOST = np.iinfo(np.int64).max  # greater than any body id

# The columns of a span's row of numbers.
_START = 0
_END = 1
_IS_WHOLE_EDGE = 2
_A = slice(3, 6)
_B = slice(6, 9)
_ALONG = slice(9, 12)
_BOX = slice(12, 18)
_COLUMNS = 18


class KeptSpans:
    """The spans of all edges. A span keeps its row for as long as it lasts, so that an edit copies little."""

    def __init__(self) -> None:
        self.rows: Ints = np.empty(0, np.int64)  # those in use, in order of the edge's row in the world's store
        self.sides_in_use: Ints = np.empty(0, np.int64)  # the edge of each of `rows`
        self.side: Ints = np.empty(0, np.int64)  # the edge of every row
        self.host: Ints = np.empty(0, np.int64)  # for a stub, the body of the ledge that it lies by; otherwise KEPT
        self._numbers: Floats = np.empty((0, _COLUMNS))
        self._limits: Floats = np.empty((6, 0))  # the boxes again, as the broadphase has them. A free row has NaN.
        self._free: Ints = np.empty(0, np.int64)

    def spans(self, rows: Ints) -> Spans:
        """Return the spans in these rows, owned by their edges."""
        return Spans(self.side[rows], self._numbers[rows, _START], self._numbers[rows, _END])

    def ledge_spans(self, sides: Ints) -> Spans:
        """Return the spans of these edges that are not stubs."""
        rows = self.rows_of(sides)
        return self.spans(rows[self.host[rows] == KEPT])

    def rows_of(self, sides: Ints) -> Ints:
        """Return the rows of the spans of these edges."""
        _, places = self._places(sides, sides + 1)
        return self.rows[places]

    def _places(self, first: Ints, end: Ints) -> tuple[Ints, Ints]:
        """List the spans of N ranges of edges: each span's range, and its index in `rows`."""
        start = self.sides_in_use.searchsorted(first)
        return spread(start, self.sides_in_use.searchsorted(end) - start)

    def forget(self, side_ranges: list[range]) -> None:
        """Remove the spans of all the edges in these ranges."""
        if side_ranges:
            first = np.array([sides.start for sides in side_ranges])
            end = np.array([sides.stop for sides in side_ranges])
            self._remove(first, end)

    def put(self, world: World, sides: Ints, spans: Spans) -> Ints:
        """Give these edges these spans, which are owned by the edges' rows, and return the edges that changed."""
        old_rows = self.rows_of(sides)
        if len(old_rows):
            differences = set(self.spans(old_rows).rows()) ^ set(spans.rows())
            changed = np.array(sorted({side for side, _, _ in differences}), np.int64)
            is_changed = changed.searchsorted(spans.owner) != changed.searchsorted(spans.owner, "right")
            spans = spans.take(is_changed)
            self._remove(changed, changed + 1)
        else:
            changed = distinct(spans.owner)
        if spans.size:
            edges = edge_arrays(world.store, spans.owner)
            parts = edges.parts(Spans(np.arange(spans.size), spans.start, spans.end))
            is_whole_edge = parts.length == edges.length
            boxes = segment_boxes(parts.a, parts.b, 0.0)
            numbers = np.column_stack((spans.start, spans.end, is_whole_edge, parts.a, parts.b, parts.along, boxes))
            self._add(spans.owner, numbers)
        return changed

    def _remove(self, first: Ints, end: Ints) -> None:
        """Free the rows of the spans of N ranges of edges."""
        _, places = self._places(first, end)
        if not len(places):
            return
        freed = self.rows[places]
        self._limits[:, freed] = np.nan
        self._free = np.concatenate((freed, self._free))
        keep = np.ones(len(self.rows), bool)
        keep[places] = False
        self.rows = self.rows[keep]
        self.sides_in_use = self.sides_in_use[keep]

    def _add(self, sides: Ints, numbers: Floats) -> None:
        """Store N spans, given the edge (N,) and the row of numbers of each."""
        lacking = len(sides) - len(self._free)
        if lacking > 0:
            self._grow(lacking + len(self.side) // 8)
        rows = self._free[: len(sides)]
        self._free = self._free[len(sides) :]
        self.side[rows] = sides
        self.host[rows] = KEPT
        self._numbers[rows] = numbers
        self._limits[:, rows] = limits_of(numbers[:, _BOX])
        all_sides = np.concatenate((self.sides_in_use, sides))
        order = all_sides.argsort(kind="stable")
        self.rows = np.concatenate((self.rows, rows))[order]
        self.sides_in_use = all_sides[order]

    def _grow(self, count: int) -> None:
        """Add this many free rows."""
        self._free = np.concatenate((self._free, len(self.side) + np.arange(count)))
        self.side = np.pad(self.side, (0, count))
        self.host = np.pad(self.host, (0, count))
        self._numbers = np.pad(self._numbers, ((0, count), (0, 0)))
        self._limits = np.pad(self._limits, ((0, 0), (0, count)), constant_values=np.nan)

    def near(self, world: World, boxes: Floats) -> Iterator[tuple[Ints, Ints]]:
        """Yield every touching pair of a box (N, 6) and a span's row, in chunks."""
        if len(boxes) * len(self._numbers) <= _FEW_PAIRS:
            reach = reach_of(boxes)
            whole_reach = np.maximum.reduce(reach, 1, initial=-np.inf)[:, None]
            (rows,) = np.logical_and.reduce(self._limits <= whole_reach).nonzero()
            box, index = np.logical_and.reduce(self._limits.take(rows, 1)[:, None] <= reach[:, :, None]).nonzero()
            yield box, rows[index]
            return
        for box, slots in world.broadphase.pairs(boxes + np.repeat((-_ROUNDING, _ROUNDING), 3)):
            first = world.store.first_corner[slots]
            pair, places = self._places(first, first + world.store.corner_total[slots])
            rows = self.rows[places]
            close = boxes_touch(boxes.take(box[pair], axis=0), self._numbers[rows, _BOX])
            yield box[pair[close]], rows[close]

    def find_stubs(self, world: World, rows: Ints) -> Ints:
        """Look again at whether these spans are stubs, and return the edges for which that changed.

        A stub is what the hook leaves of a slanting seam where its tip reaches past a ledge. Its ends and its
        middle all lie within the hook's size of longer spans.
        """
        rows = rows[self._numbers[rows, _IS_WHOLE_EDGE] == 0]
        if not len(rows):
            return np.empty(0, np.int64)
        point_hosts = self._point_hosts(world, self._numbers[rows])
        is_stub = (point_hosts != _NO_HOST).all(axis=0)
        was_stub = self.host[rows] != KEPT
        _, middle_host, _ = point_hosts
        self.host[rows] = np.where(is_stub, middle_host, KEPT)
        changed: Ints = self.side[rows[is_stub != was_stub]]
        return changed

    def _point_hosts(self, world: World, spans: Floats) -> Ints:
        """Return the lowest body (3, N) that has a longer, slanting span by the start, middle and end of N spans.

        `spans` are their rows of numbers. A point that lies by no such span gets `_NO_HOST`.
        """
        points = (spans[:, _A], (spans[:, _A] + spans[:, _B]) / 2, spans[:, _B])
        lengths = spans[:, _END] - spans[:, _START]
        hosts = np.full((3, len(spans)), _NO_HOST)
        for near_span, other_rows in self.near(world, spans[:, _BOX] + np.repeat((-STUB_REACH, STUB_REACH), 3)):
            others = self._numbers.take(other_rows, axis=0)
            other_lengths = others[:, _END] - others[:, _START]
            is_longer = other_lengths > lengths[near_span] + _LONGER
            is_slanting = np.abs(dots(spans[near_span, _ALONG], others[:, _ALONG])) < 1 - _SLANT
            (pairs,) = (is_longer & is_slanting).nonzero()
            if not len(pairs):
                continue
            span = near_span[pairs]
            along = others[pairs, _ALONG]
            bodies = bodies_of(world.store, self.side[other_rows[pairs]])
            for point, host in zip(points, hosts):
                offset = point[span] - others[pairs, _A]
                distance_along = np.minimum(np.maximum(dots(offset, along), 0), other_lengths[pairs])
                offset -= along * distance_along[:, None]
                close = dots(offset, offset) <= STUB_REACH**2
                np.minimum.at(host, span[close], bodies[close])
        return hosts
