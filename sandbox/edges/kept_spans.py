"""What the rule left of every edge, and which of those spans are only stubs."""

from collections.abc import Iterator

import numpy as np

from sandbox.edges.initial import edge_arrays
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
KEPT = -1
_SLANT = 1e-9  # edges whose cosine is this near 1 are parallel
_LONGER = 1e-9  # of two spans that are this near in length, neither is the other's stub
_FEW_PAIRS = 50_000  # of a box and a span, which are quicker to test than to look up

# The columns of a span's row of numbers.
_START, _END, _WHOLE, _A, _B, _ALONG, _BOX = 0, 1, 2, slice(3, 6), slice(6, 9), slice(9, 12), slice(12, 18)


class KeptSpans:
    """The spans of all edges. A span keeps its row for as long as it lasts, so that an edit copies little."""

    def __init__(self) -> None:
        self.rows: Ints = np.empty(0, np.int64)  # those in use, in order of the edge's row in the world's store
        self.sides_in_use: Ints = np.empty(0, np.int64)  # the edge of each of `rows`
        self.side: Ints = np.empty(0, np.int64)
        self.host: Ints = np.empty(0, np.int64)  # for a stub, the body of the ledge that it lies by; otherwise KEPT
        self._numbers: Floats = np.empty((0, 18))
        self._limits: Floats = np.empty((6, 0))  # the boxes again, as the broadphase has them. A free row has NaN.
        self._free: Ints = np.empty(0, np.int64)

    def spans(self, rows: Ints) -> Spans:
        return Spans(self.side[rows], self._numbers[rows, _START], self._numbers[rows, _END])

    def ledge_spans(self, sides: Ints) -> Spans:
        """The spans of these edges that are not stubs."""
        rows = self.rows_of(sides)
        return self.spans(rows[self.host[rows] == KEPT])

    def rows_of(self, sides: Ints) -> Ints:
        """The rows of the spans of these edges."""
        return self.rows[self._places(sides, sides + 1)[1]]

    def _places(self, first: Ints, end: Ints) -> tuple[Ints, Ints]:
        """For N ranges of edges, each span's range and its place in `rows`."""
        start = self.sides_in_use.searchsorted(first)
        return spread(start, self.sides_in_use.searchsorted(end) - start)

    def forget(self, sides: list[range]) -> None:
        if sides:
            self._remove(*np.array([(each.start, each.stop) for each in sides]).T)

    def put(self, world: World, sides: Ints, spans: Spans) -> Ints:
        """Give these edges these spans, which are owned by their rows. Returns the edges whose spans changed."""
        old = self.rows_of(sides)
        changed = distinct(spans.owner)
        if len(old):
            before, after = ({*zip(*(each.tolist() for each in both))} for both in (self.spans(old), spans))
            changed = np.array(sorted({side for side, _, _ in before ^ after}), np.int64)
            spans = spans.take(changed.searchsorted(spans.owner) != changed.searchsorted(spans.owner, "right"))
            self._remove(changed, changed + 1)
        if spans.size:
            edges = edge_arrays(world.store, spans.owner)
            part = edges.parts(Spans(np.arange(spans.size), spans.start, spans.end))
            boxes = segment_boxes(part.a, part.b, 0.0)
            numbers = np.column_stack((*spans[1:], part.length == edges.length, part.a, part.b, part.along, boxes))
            self._add(spans.owner, numbers)
        return changed

    def _remove(self, first: Ints, end: Ints) -> None:
        if len(places := self._places(first, end)[1]):
            keep, rows = np.ones(len(self.rows), bool), self.rows[places]
            keep[places], self._limits[:, rows] = False, np.nan
            self.rows, self.sides_in_use = self.rows[keep], self.sides_in_use[keep]
            self._free = np.concatenate((rows, self._free))

    def _add(self, sides: Ints, numbers: Floats) -> None:
        if (lacking := len(sides) - len(self._free)) > 0:
            more = lacking + len(self.side) // 8
            self._free = np.concatenate((self._free, len(self.side) + np.arange(more)))
            self.side, self.host = np.pad(self.side, (0, more)), np.pad(self.host, (0, more))
            self._numbers = np.pad(self._numbers, ((0, more), (0, 0)))
            self._limits = np.pad(self._limits, ((0, 0), (0, more)), constant_values=np.nan)
        rows, self._free = self._free[: len(sides)], self._free[len(sides) :]
        self.side[rows], self.host[rows], self._numbers[rows] = sides, KEPT, numbers
        self._limits[:, rows] = limits_of(numbers[:, _BOX])
        every = np.concatenate((self.sides_in_use, sides))
        order = every.argsort(kind="stable")
        self.rows, self.sides_in_use = np.concatenate((self.rows, rows))[order], every[order]

    def near(self, world: World, boxes: Floats) -> Iterator[tuple[Ints, Ints]]:
        """Every touching pair of a box (N, 6) and a span, in chunks."""
        store, own = world.store, self._numbers[:, _BOX]
        if len(boxes) * len(own) <= _FEW_PAIRS:
            reach = reach_of(boxes)
            (rows,) = np.logical_and.reduce(
                self._limits <= np.maximum.reduce(reach, 1, initial=-np.inf)[:, None]
            ).nonzero()
            box, at = np.logical_and.reduce(self._limits.take(rows, 1)[:, None] <= reach[:, :, None]).nonzero()
            yield box, rows[at]
            return
        for box, slots in world.broadphase.pairs(boxes + np.repeat((-_LONGER, _LONGER), 3)):
            first = store.first_corner[slots]
            pair, places = self._places(first, first + store.corner_total[slots])
            rows = self.rows[places]
            close = boxes_touch(boxes.take(box[pair], axis=0), own[rows])
            yield box[pair[close]], rows[close]

    def find_stubs(self, world: World, rows: Ints) -> Ints:
        """Look again at whether these spans are stubs. Returns the edges for which that changed.

        A stub is what the hook leaves of a slanting seam where its tip reaches past a ledge. Its ends and its
        middle all lie within the hook's size of longer spans.
        """
        store, rows = world.store, rows[self._numbers[rows, _WHOLE] == 0]
        if not len(rows):
            return self.rows[:0]
        mine, none = self._numbers[rows], np.iinfo(np.int64).max
        points, hosts = (mine[:, _A], (mine[:, _A] + mine[:, _B]) / 2, mine[:, _B]), np.full((3, len(rows)), none)
        for at, others in self.near(world, mine[:, _BOX] + np.repeat((-STUB_REACH, STUB_REACH), 3)):
            theirs = self._numbers.take(others, axis=0)
            length = theirs[:, _END] - theirs[:, _START]
            fits = length > (mine[:, _END] - mine[:, _START])[at] + _LONGER
            fits &= np.abs(dots(mine[at, _ALONG], theirs[:, _ALONG])) < 1 - _SLANT
            if not np.count_nonzero(fits):
                continue
            at, theirs, length = at[fits], theirs[fits], length[fits]
            body = store.body[store.piece_of[store.face_of[self.side[others[fits]]]]]
            for point, host in zip(points, hosts):
                spoke = point[at] - theirs[:, _A]
                spoke -= (
                    theirs[:, _ALONG] * np.minimum(np.maximum(dots(spoke, theirs[:, _ALONG]), 0), length)[:, None]
                )
                close = dots(spoke, spoke) <= STUB_REACH**2
                np.minimum.at(host, at[close], body[close])
        found = np.where((hosts < none).all(axis=0), hosts[1], KEPT)
        changed: Ints = self.side[rows[(found == KEPT) != (self.host[rows] == KEPT)]]
        self.host[rows] = found
        return changed
