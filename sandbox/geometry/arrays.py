"""Array types, and index tricks for rows of different lengths that are kept flat."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

_FEW = 32  # values, which are quicker to take one at a time
_SIGNS = np.array((1.0, 1.0, 1.0, -1.0, -1.0, -1.0))
_NEXT, _LAST = np.array((1, 2, 0)), np.array((2, 0, 1))


def starts_of(counts: Ints) -> Ints:
    """Where each row begins in the flat array. (N,) -> (N,)"""
    starts: Ints = np.add.accumulate(counts) - counts
    return starts


def spread(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """List the items of N rows: each item's row, and its index in the flat array. (N,), (N,) -> (M,), (M,)"""
    rows = np.arange(len(counts)).repeat(counts)
    return rows, np.arange(len(rows)) + (starts - starts_of(counts))[rows]


def dots(a: Floats, b: Floats) -> Floats:
    """Dot products along the last axis. Spelt out, so that a result never depends on the batch it is in."""
    result: Floats = a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1] + a[..., 2] * b[..., 2]
    return result


def column_dots(a: Floats, b: Floats) -> Floats:
    """The same along the first axis, which is the quicker layout. (3, ...), (3, ...) -> (...)"""
    terms = a * b
    result: Floats = terms[0] + terms[1] + terms[2]
    return result


def distinct(values: Ints) -> Ints:
    """What `np.unique` gives, at a fraction of its overhead."""
    if len(values) <= _FEW:
        return np.array(sorted(set(values.tolist())), np.int64)
    values = np.sort(values)
    return values.take(run_starts(values))


def distinct_among(chunks: Iterable[Ints]) -> Ints:
    """The same for values that come in chunks, of which it holds one at a time."""
    found: Ints = np.empty(0, np.int64)
    for chunk in chunks:
        found = distinct(np.concatenate((found, chunk)))
    return found


def run_starts(values: NDArray[np.generic]) -> Ints:
    """Where each run of equal values begins."""
    fresh = np.empty(len(values), bool)
    fresh[:1], fresh[1:] = True, values[1:] != values[:-1]
    return fresh.nonzero()[0]


def segment_boxes(a: Floats, b: Floats, margin: float) -> Floats:
    """The bounds of segments, grown. (N, 3), (N, 3) -> (N, 6)"""
    return np.concatenate((np.minimum(a, b) - margin, np.maximum(a, b) + margin), axis=1)


def boxes_touch(a: Floats, b: Floats) -> Mask:
    """Whether boxes touch, with broadcasting. (..., 6), (..., 6) -> (...)"""
    meet = (a[..., :3] <= b[..., 3:]) & (b[..., :3] <= a[..., 3:])
    return meet[..., 0] & meet[..., 1] & meet[..., 2]


def limits_of(boxes: Floats) -> Floats:
    """A column for each box: its least X, Y and Z, and minus its greatest. (N, 6) -> (6, N)"""
    limits: Floats = (boxes * _SIGNS).T
    return limits


def reach_of(boxes: Floats) -> Floats:
    """A column for each box: its greatest X, Y and Z, and minus its least. (N, 6) -> (6, N)

    Two boxes touch when none of the limits of one is greater than the reach of the other.
    """
    return np.concatenate((boxes[:, 3:].T, -boxes[:, :3].T))


def crosses(a: Floats, b: Floats) -> Floats:
    """Cross products, at a fraction of the overhead of `np.cross`. (N, 3), (N, 3) -> (N, 3)"""
    return column_crosses(a.T, b.T).T


def column_crosses(a: Floats, b: Floats) -> Floats:
    """(3, N), (3, N) -> (3, N)"""
    result: Floats = a.take(_NEXT, 0) * b.take(_LAST, 0) - a.take(_LAST, 0) * b.take(_NEXT, 0)
    return result


def exact_lengths(*components: Floats) -> Floats:
    """Lengths with the very bits that `math.hypot` gives, which is how single vectors are measured."""
    return np.fromiter(map(math.hypot, *(each.tolist() for each in components)), float, len(components[0]))


def next_in_ring(counts: Ints) -> Ints:
    """For each item of N rings that are kept flat, the index of the one after it. (N,) -> (M,)"""
    counts = counts[counts > 0]
    following = np.arange(1, counts.sum() + 1)
    following[counts.cumsum() - 1] -= counts
    return following


def slices_by_weight(weights: Ints, most: int) -> list[slice]:
    """Cut N rows into runs that each weigh about `most` or less, which bounds the memory that a run takes."""
    if (total := int(np.add.reduce(weights))) <= most:
        return [slice(len(weights))] if len(weights) else []
    breaks = (np.searchsorted(weights.cumsum(), np.arange(most, total, most)) + 1).tolist()
    return [slice(low, high) for low, high in zip([0, *breaks], [*breaks, len(weights)]) if high > low]


def row_ids(rows: NDArray[np.generic]) -> tuple[Ints, Ints]:
    """For rows (N, K), the index (N,) of the first row that equals each, and those firsts (M,) in order."""
    order = np.lexsort(rows.T[::-1])
    ranked = rows[order]
    fresh = np.ones(len(rows), bool)
    fresh[1:] = (ranked[1:] != ranked[:-1]).any(axis=1)
    first = np.empty(len(rows), np.int64)
    first[order] = order[fresh][fresh.cumsum() - 1]
    return first, np.sort(order[fresh])


def extent(boxes: Floats) -> tuple[float, float, float, float, float, float]:
    """The box round some boxes (N, 6)."""
    x0, y0, z0, x1, y1, z1 = (float(boxes[:, k].min() if k < 3 else boxes[:, k].max()) for k in range(6))
    return x0, y0, z0, x1, y1, z1
