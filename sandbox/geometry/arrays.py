"""Array types, and index tricks for rows of different lengths that are kept flat."""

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
