"""Asks with a few rays whether a wall or a roof is in the way of a crossing, which is far cheaper than a try."""

import numpy as np

from sandbox.analysis.explore.crossings import Crossing, Proposer
from sandbox.analysis.explore.seam import Goal, Player
from sandbox.geometry.arrays import Floats, Ints

_MOST_STARTS = 24  # that are looked from, for one crossing
_WAIST = 0.6  # metres above the foot at which the rays run
_SHORT = 0.15  # metres before a thing at which they stop, since it may be set into a wall


def look_along(crossing: Crossing, starts: Floats, scores: Floats, proposer: Proposer, player: Player) -> Ints:
    """Return which of some starts (N, 3) are worth leaping from. The lower its score (N,), the easier a start is.

    If the way from the easiest is clear, all of them are. Otherwise they are those that were seen to be clear.
    """
    order = np.argsort(scores, kind="stable")
    ranks = np.unique(np.geomspace(1, len(order), _MOST_STARTS).astype(int)) - 1
    thing = proposer.landing_things[crossing.landing]
    landing = proposer.landing_points[crossing.landing]

    def clear_among(numbers: Ints) -> Ints:
        paths = np.array([_paths(starts[number], landing, thing, proposer.envelope.peak) for number in numbers])
        is_clear = player.are_clear(paths.reshape(-1, *paths.shape[2:])).reshape(len(numbers), -1)
        return numbers[is_clear.any(axis=1)]

    if len(clear_among(order[:1])):
        return order
    return clear_among(order[ranks])


def _paths(foot: Floats, landing: Floats, thing: Goal | None, peak: float) -> Floats:
    """Return the ways (4, 4, 3) from a foot to a landing: straight, and over the top at three heights."""
    start = foot + (0.0, _WAIST, 0.0)
    end = landing + (0.0, _WAIST, 0.0)
    if thing and not thing.is_floor:
        end = np.clip(start, landing - thing.half_size, landing + thing.half_size)
        end += (start - end) * _SHORT / max(float(np.linalg.norm(start - end)), _SHORT)
    lowest = max(start[1], end[1])
    paths = [(start, start, end, end)]
    for height in np.linspace(lowest, max(start[1] + peak, lowest + _WAIST), 3):
        paths.append((start, np.array((start[0], height, start[2])), np.array((end[0], height, end[2])), end))
    return np.array(paths)
