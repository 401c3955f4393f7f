"""Ranges along a line."""

from collections.abc import Iterable

Span = tuple[float, float]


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


def split(span: Span, marked: Iterable[Span], shortest: float) -> tuple[list[Span], list[Span]]:
    """The marked and unmarked parts of a span. Parts of `shortest` or less join their neighbours."""
    inside = subtract(span, subtract(span, marked, shortest), shortest)
    return inside, subtract(span, inside)
