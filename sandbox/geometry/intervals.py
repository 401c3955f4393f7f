"""Ranges along a line: one at a time, and many at once."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, Mask

_FAR = 1e300
_FEW = 32  # ranges, which are quicker to take one at a time

Span = tuple[float, float]
_Row = tuple[int, float, float]  # a range after its owner


def subtract(span: Span, removed: Iterable[Span], shortest: float = 0.0) -> list[Span]:
    """What is left of a span, in order, without pieces of `shortest` or less.

    A removed range of no length still splits the span.
    """
    at, end = span
    left = []
    for low, high in sorted(removed):
        if low >= end:
            break
        if low - at > shortest:
            left.append((at, low))
        if high > at:
            at = high
    if end - at > shortest:
        left.append((at, end))
    return left


class Spans(NamedTuple):
    """N ranges, each of which belongs to some row."""

    owner: Ints
    start: Floats
    end: Floats

    @staticmethod
    def whole(lengths: Floats) -> "Spans":
        return Spans(np.arange(len(lengths)), np.zeros(len(lengths)), lengths)

    @staticmethod
    def joined(parts: Sequence["Spans"]) -> "Spans":
        return parts[0] if len(parts) == 1 else Spans(*map(np.concatenate, zip(*parts))) if parts else NO_SPANS

    @property
    def size(self) -> int:
        return len(self.owner)

    def take(self, which: Ints | Mask) -> "Spans":
        return Spans(self.owner[which], self.start[which], self.end[which])

    def within(self, parents: "Spans") -> "Spans":
        """Ranges that are owned by places in `parents`, as ranges of what those belong to."""
        return Spans(parents.owner[self.owner], self.start, self.end)

    def without(self, removed: "Spans", shortest: float = 0.0) -> "Spans":
        """What `subtract` leaves of each. Both `removed` and the result are owned by places in this list."""
        if not len(removed.owner):
            (own,) = (self.end - self.start > shortest).nonzero()
            return Spans(own, self.start[own], self.end[own])
        if len(self.owner) + len(removed.owner) <= _FEW:
            spans = enumerate(self._each_with(removed))
            return _listed([(n, *part) for n, (span, cuts) in spans for part in subtract(span, cuts, shortest)])
        own, far = np.arange(self.size), np.full(self.size, _FAR)
        cuts = Spans.joined((Spans(own, -far, self.start), Spans(own, self.end, far), removed))
        owner, start, reached = cuts._swept()
        gap = np.flatnonzero((start[1:] - reached[:-1] > shortest) & (owner[1:] == owner[:-1]))
        return Spans(owner[gap], reached[gap], start[gap + 1])

    def _each_with(self, others: "Spans") -> Iterator[tuple[Span, list[Span]]]:
        """Each range, with the others that it owns."""
        owned: list[list[Span]] = [[] for _ in range(len(self.owner))]
        for owner, start, end in zip(others.owner.tolist(), others.start.tolist(), others.end.tolist()):
            owned[owner].append((start, end))
        return zip(zip(self.start.tolist(), self.end.tolist()), owned)

    def merged(self) -> "Spans":
        """The union of each owner's ranges, in order."""
        if not self.size:
            return self
        owner, start, reached = self._swept()
        first = np.flatnonzero(np.concatenate(([True], (owner[1:] != owner[:-1]) | (start[1:] > reached[:-1]))))
        return Spans(owner[first], start[first], reached[np.append(first[1:], len(owner)) - 1])

    def split(self, marked: "Spans", shortest: float) -> tuple["Spans", "Spans"]:
        """The marked and unmarked parts, with these owners. Parts of `shortest` or less join their neighbours."""
        if not len(marked.owner):
            return NO_SPANS, self
        if len(self.owner) + len(marked.owner) <= _FEW:
            within, rest = list[_Row](), list[_Row]()
            for owner, (span, cuts) in zip(self.owner.tolist(), self._each_with(marked)):
                parts = subtract(span, subtract(span, cuts, shortest), shortest)
                within += [(owner, *part) for part in parts]
                rest += [(owner, *part) for part in subtract(span, parts)]
            return _listed(within), _listed(rest)
        inside = self.without(self.without(marked, shortest), shortest)
        return inside.within(self), self.without(inside).within(self)

    def _swept(self) -> tuple[Ints, Floats, Floats]:
        """In order of owner and start, with the furthest end of the same owner so far."""
        order = np.lexsort((self.start, self.owner))
        # Complex numbers compare by their real part first, which makes the running maximum start again for each
        # owner.
        ends = np.empty(self.size, complex)
        ends.real, ends.imag = self.owner[order], self.end[order]
        return self.owner[order], self.start[order], np.maximum.accumulate(ends).imag


def _listed(rows: list[_Row]) -> Spans:
    return Spans(*map(np.array, zip(*rows))) if rows else NO_SPANS


NO_SPANS = Spans(np.empty(0, np.int64), np.empty(0), np.empty(0))
