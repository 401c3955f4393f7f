"""Array types, and index tricks for rows of different lengths that are kept flat."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


def starts_of(counts: Ints) -> Ints:
    """Where each row begins in the flat array. (N,) -> (N,)"""
    starts: Ints = counts.cumsum() - counts
    return starts


def spread(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """List the items of N rows: each item's row, and its index in the flat array. (N,), (N,) -> (M,), (M,)"""
    rows = np.arange(len(counts)).repeat(counts)
    return rows, np.arange(len(rows)) + (starts - starts_of(counts))[rows]


def dots(a: Floats, b: Floats) -> Floats:
    """Dot products along the last axis. Spelt out, so that a result never depends on the batch it is in."""
    result: Floats = a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1] + a[..., 2] * b[..., 2]
    return result


def segment_boxes(a: Floats, b: Floats, margin: float) -> Floats:
    """The bounds of segments, grown. (N, 3), (N, 3) -> (N, 6)"""
    return np.concatenate((np.minimum(a, b) - margin, np.maximum(a, b) + margin), axis=1)


def boxes_touch(a: Floats, b: Floats) -> Mask:
    """Whether boxes touch, with broadcasting. (..., 6), (..., 6) -> (...)"""
    meet = (a[..., :3] <= b[..., 3:]) & (b[..., :3] <= a[..., 3:])
    return meet[..., 0] & meet[..., 1] & meet[..., 2]


def limits_of(boxes: Floats) -> Floats:
    """A column for each box: its least X, Y and Z, and minus its greatest. (N, 6) -> (6, N)"""
    return (boxes * (1, 1, 1, -1, -1, -1)).T


def reach_of(boxes: Floats) -> Floats:
    """A column for each box: its greatest X, Y and Z, and minus its least. (N, 6) -> (6, N)

    Two boxes touch when none of the limits of one is greater than the reach of the other.
    """
    return np.concatenate((boxes[:, 3:].T, -boxes[:, :3].T))


def crosses(a: Floats, b: Floats) -> Floats:
    """Cross products, at a fraction of the overhead of `np.cross`. (N, 3), (N, 3) -> (N, 3)"""
    (ax, ay, az), (bx, by, bz) = a.T, b.T
    return np.stack((ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx), axis=1)


def exact_lengths(*components: Floats) -> Floats:
    """Lengths with the very bits that `math.hypot` gives, which is how single vectors are measured."""
    return np.fromiter(map(math.hypot, *(each.tolist() for each in components)), float, len(components[0]))


def next_in_ring(counts: Ints) -> Ints:
    """For each item of N rings that are kept flat, the index of the one after it. (N,) -> (M,)"""
    counts = counts[counts > 0]
    following = np.arange(1, counts.sum() + 1)
    following[counts.cumsum() - 1] -= counts
    return following


def slices_by_weight(weights: Ints, most: int) -> Iterator[slice]:
    """Cut N rows into runs that each weigh about `most` or less, which bounds the memory that a run takes."""
    total = int(weights.sum())
    breaks = (np.searchsorted(weights.cumsum(), np.arange(most, total, most)) + 1).tolist() if total > most else []
    return (slice(low, high) for low, high in zip([0, *breaks], [*breaks, len(weights)]) if high > low)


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
