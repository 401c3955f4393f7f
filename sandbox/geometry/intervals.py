"""Ranges along a line: one at a time, and many at once."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, Mask

_FAR = 1e300  # beyond the end of any range
_FEW = 32  # ranges, which are quicker to take one at a time

Span = tuple[float, float]
_Row = tuple[int, float, float]  # owner, start, end


def subtract(span: Span, removed: Iterable[Span], shortest: float = 0.0) -> list[Span]:
    """Return what is left of a span, in order, without pieces of `shortest` or less.

    A removed range of no length still splits the span.
    """
    position, end = span
    left = []
    for low, high in sorted(removed):
        if low >= end:
            break
        if low - position > shortest:
            left.append((position, low))
        if high > position:
            position = high
    if end - position > shortest:
        left.append((position, end))
    return left


class Spans(NamedTuple):
    """N ranges, each of which is owned by a row of some other array, such as an edge or a longer range."""

    owner: Ints
    start: Floats
    end: Floats

    @staticmethod
    def whole(lengths: Floats) -> "Spans":
        """Return the range from 0 to each length."""
        return Spans(np.arange(len(lengths)), np.zeros(len(lengths)), lengths)

    @staticmethod
    def joined(parts: Sequence["Spans"]) -> "Spans":
        """Return the ranges of several lists as one list."""
        if not parts:
            return NO_SPANS
        if len(parts) == 1:
            return parts[0]
        return Spans(*map(np.concatenate, zip(*parts)))

    @property
    def size(self) -> int:
        return len(self.owner)

    def rows(self) -> Iterator[_Row]:
        """Yield the owner, the start and the end of each range, as Python numbers."""
        return zip(self.owner.tolist(), self.start.tolist(), self.end.tolist())

    def take(self, which: Ints | Mask) -> "Spans":
        """Return the ranges that these indices or this mask select."""
        return Spans(self.owner[which], self.start[which], self.end[which])

    def within(self, parents: "Spans") -> "Spans":
        """Hand ranges that are owned by ranges in `parents` over to the owners of those."""
        return Spans(parents.owner[self.owner], self.start, self.end)

    def without(self, removed: "Spans", shortest: float = 0.0) -> "Spans":
        """Return what `subtract` leaves of each range. Both `removed` and the result are owned by these ranges."""
        if not removed.size:
            (long_enough,) = (self.end - self.start > shortest).nonzero()
            return Spans(long_enough, self.start[long_enough], self.end[long_enough])
        if self.size + removed.size <= _FEW:
            left: list[_Row] = []
            for index, (span, cuts) in enumerate(self._paired_with(removed)):
                left += [(index, start, end) for start, end in subtract(span, cuts, shortest)]
            return _from_rows(left)
        # With everything before and after each range removed too, what is left is the gaps between the cuts.
        indices = np.arange(self.size)
        far = np.full(self.size, _FAR)
        before = Spans(indices, -far, self.start)
        after = Spans(indices, self.end, far)
        owner, start, reached = Spans.joined((before, after, removed))._swept()
        gap = np.flatnonzero((start[1:] - reached[:-1] > shortest) & (owner[1:] == owner[:-1]))
        return Spans(owner[gap], reached[gap], start[gap + 1])

    def _paired_with(self, others: "Spans") -> Iterator[tuple[Span, list[Span]]]:
        """Yield each range with those of the others that it owns."""
        owned: list[list[Span]] = [[] for _ in range(self.size)]
        for owner, start, end in others.rows():
            owned[owner].append((start, end))
        return zip(zip(self.start.tolist(), self.end.tolist()), owned)

    def merged(self) -> "Spans":
        """Return the union of each owner's ranges, in order."""
        if not self.size:
            return self
        owner, start, reached = self._swept()
        follows_gap = (owner[1:] != owner[:-1]) | (start[1:] > reached[:-1])
        first = np.flatnonzero(np.concatenate(([True], follows_gap)))
        last = np.append(first[1:], len(owner)) - 1
        return Spans(owner[first], start[first], reached[last])

    def split(self, marked: "Spans", shortest: float) -> tuple["Spans", "Spans"]:
        """Return the marked parts and the unmarked parts of these ranges, with the same owners as they have.

        `marked` is owned by these ranges. Parts of `shortest` or less join their neighbours.
        """
        if not marked.size:
            return NO_SPANS, self
        if self.size + marked.size <= _FEW:
            marked_rows: list[_Row] = []
            unmarked_rows: list[_Row] = []
            for owner, (span, cuts) in zip(self.owner.tolist(), self._paired_with(marked)):
                parts = subtract(span, subtract(span, cuts, shortest), shortest)
                marked_rows += [(owner, start, end) for start, end in parts]
                unmarked_rows += [(owner, start, end) for start, end in subtract(span, parts)]
            return _from_rows(marked_rows), _from_rows(unmarked_rows)
        inside = self.without(self.without(marked, shortest), shortest)
        return inside.within(self), self.without(inside).within(self)

    def _swept(self) -> tuple[Ints, Floats, Floats]:
        """Sort by owner and start, and return the owners, the starts, and the owner's furthest end so far."""
        order = np.lexsort((self.start, self.owner))
        # Complex numbers compare by their real part first, so the running maximum starts again for each owner.
        ends = np.empty(self.size, complex)
        ends.real = self.owner[order]
        ends.imag = self.end[order]
        return self.owner[order], self.start[order], np.maximum.accumulate(ends).imag


def _from_rows(rows: list[_Row]) -> Spans:
    if not rows:
        return NO_SPANS
    return Spans(*map(np.array, zip(*rows)))


NO_SPANS = Spans(np.empty(0, np.int64), np.empty(0), np.empty(0))
