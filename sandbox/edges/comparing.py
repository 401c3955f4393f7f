"""Measures the length of ledge that two levels do not share."""

import math

from sandbox.edges.index import EdgeIndex
from sandbox.edges.model import Ledge
from sandbox.geometry.vec import Vec, around, lerp, nearest_on_segment

_SAME_PLACE = 0.002  # metres, which is far more than a file's rounding moves a ledge
_SAMPLE_SPACING = 0.5  # metres
_MOST_SAMPLES = 16  # on one ledge


def unmatched_length(first: EdgeIndex, second: EdgeIndex) -> float:
    """Return the metres of ledge that either has, and that the other lacks or has as another kind."""
    return _length_only_in(first, second) + _length_only_in(second, first)


def _length_only_in(index: EdgeIndex, other: EdgeIndex) -> float:
    length = 0.0
    for ledge in index.ledges():
        count = min(math.ceil(ledge.length / _SAMPLE_SPACING), _MOST_SAMPLES)
        for sample in range(count):
            if not _has_ledge_at(other, lerp(ledge.a, ledge.b, (sample + 0.5) / count), ledge):
                length += ledge.length / count
    return length


def _has_ledge_at(index: EdgeIndex, point: Vec, like: Ledge) -> bool:
    for ledge in index.candidates(around(point, _SAME_PLACE)):
        if ledge.kind == like.kind and math.dist(nearest_on_segment(point, ledge.a, ledge.b), point) <= _SAME_PLACE:
            return True
    return False
