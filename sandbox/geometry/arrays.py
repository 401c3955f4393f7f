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
_NEXT_AXIS = np.array((1, 2, 0))
_PREVIOUS_AXIS = np.array((2, 0, 1))


def starts_of(counts: Ints) -> Ints:
    """Return where each of N rows begins in the flat array, given their lengths."""
    starts: Ints = np.add.accumulate(counts) - counts
    return starts


def spread(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """List the M items of N rows, returning each item's row (M,) and its index (M,) in the flat array."""
    rows = np.arange(len(counts)).repeat(counts)
    return rows, np.arange(len(rows)) + (starts - starts_of(counts))[rows]


def dots(a: Floats, b: Floats) -> Floats:
    """Return dot products along the last axis, spelt out so that a result never depends on its batch."""
    result: Floats = a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1] + a[..., 2] * b[..., 2]
    return result


def column_dots(a: Floats, b: Floats) -> Floats:
    """Return dot products along the first axis, which is the quicker layout, of arrays (3, ...)."""
    terms = a * b
    result: Floats = terms[0] + terms[1] + terms[2]
    return result


def distinct(values: Ints) -> Ints:
    """Return the sorted distinct values, as `np.unique` does, at a fraction of its overhead."""
    if len(values) <= _FEW:
        return np.array(sorted(set(values.tolist())), np.int64)
    values = np.sort(values)
    return values.take(run_starts(values))


def distinct_among(chunks: Iterable[Ints]) -> Ints:
    """Return the sorted distinct values of some chunks, holding only one chunk at a time."""
    values: Ints = np.empty(0, np.int64)
    for chunk in chunks:
        values = distinct(np.concatenate((values, chunk)))
    return values


def run_starts(values: NDArray[np.generic]) -> Ints:
    """Return the index at which each run of equal values begins."""
    starts_run = np.empty(len(values), bool)
    starts_run[:1] = True
    starts_run[1:] = values[1:] != values[:-1]
    return starts_run.nonzero()[0]


def segment_boxes(a: Floats, b: Floats, margin: float) -> Floats:
    """Return the bounds (N, 6) of the segments from a (N, 3) to b (N, 3), grown by a margin."""
    return np.concatenate((np.minimum(a, b) - margin, np.maximum(a, b) + margin), axis=1)


def boxes_touch(a: Floats, b: Floats) -> Mask:
    """Return whether boxes (..., 6) touch, with broadcasting."""
    meet = (a[..., :3] <= b[..., 3:]) & (b[..., :3] <= a[..., 3:])
    return meet[..., 0] & meet[..., 1] & meet[..., 2]


def limits_of(boxes: Floats) -> Floats:
    """Return a column (6, N) for each box (N, 6), with its least X, Y and Z, and minus its greatest."""
    limits: Floats = (boxes * _SIGNS).T
    return limits


def reach_of(boxes: Floats) -> Floats:
    """Return a column (6, N) for each box (N, 6), with its greatest X, Y and Z, and minus its least.

    Two boxes touch when none of the limits of one is greater than the reach of the other.
    """
    return np.concatenate((boxes[:, 3:].T, -boxes[:, :3].T))


def crosses(a: Floats, b: Floats) -> Floats:
    """Return the cross products of vectors (N, 3), at a fraction of the overhead of `np.cross`."""
    return column_crosses(a.T, b.T).T


def column_crosses(a: Floats, b: Floats) -> Floats:
    """Return the cross products of vectors that are laid out as columns (3, N)."""
    forward = a.take(_NEXT_AXIS, 0) * b.take(_PREVIOUS_AXIS, 0)
    backward = a.take(_PREVIOUS_AXIS, 0) * b.take(_NEXT_AXIS, 0)
    result: Floats = forward - backward
    return result


def exact_lengths(*components: Floats) -> Floats:
    """Return lengths with the very bits that `math.hypot` gives, which is how single vectors are measured."""
    columns = [component.tolist() for component in components]
    return np.fromiter(map(math.hypot, *columns), float, len(components[0]))


def next_in_ring(counts: Ints) -> Ints:
    """Return the index (M,) of the item after each item of N rings that are kept flat, given their sizes (N,)."""
    counts = counts[counts > 0]
    following = np.arange(1, counts.sum() + 1)
    following[counts.cumsum() - 1] -= counts
    return following


def slices_by_weight(weights: Ints, most: int) -> list[slice]:
    """Cut N rows into runs that each weigh about `most` or less, which bounds the memory that a run takes."""
    if not len(weights):
        return []
    total = int(np.add.reduce(weights))
    if total <= most:
        return [slice(len(weights))]
    breaks = (np.searchsorted(weights.cumsum(), np.arange(most, total, most)) + 1).tolist()
    return [slice(low, high) for low, high in zip([0, *breaks], [*breaks, len(weights)]) if high > low]


def row_ids(rows: NDArray[np.generic]) -> tuple[Ints, Ints]:
    """Return the index (N,) of the first row that equals each row (N, K), and those firsts (M,) in order."""
    order = np.lexsort(rows.T[::-1])
    ranked = rows[order]
    starts_run = np.ones(len(rows), bool)
    starts_run[1:] = (ranked[1:] != ranked[:-1]).any(axis=1)
    firsts = order[starts_run]
    first_equal = np.empty(len(rows), np.int64)
    first_equal[order] = firsts[starts_run.cumsum() - 1]
    return first_equal, np.sort(firsts)


def extent(boxes: Floats) -> tuple[float, float, float, float, float, float]:
    """Return the box round some boxes (N, 6)."""
    x0, y0, z0 = (float(boxes[:, column].min()) for column in (0, 1, 2))
    x1, y1, z1 = (float(boxes[:, column].max()) for column in (3, 4, 5))
    return x0, y0, z0, x1, y1, z1
