"""Which groups of goals lie on the way to the prizes, if every leap that is in range were to work."""

from collections.abc import Iterator, Sequence

import numpy as np

from sandbox.analysis.reach.goals import Goals
from sandbox.analysis.reach.ranges import Range
from sandbox.geometry.arrays import Floats, Ints, Mask

FURTHEST = 1.6  # times the measured range, past which a goal is not tried for
_BLOCK = 12.0  # metres: points that share a cube this wide are matched against the goals at once
_MOST_AT_ONCE = 256
_HOP = 0.7  # the score of a leap, however easy


def score_of(costs: Floats) -> Floats:
    """A leap at the edge of the range scores as much as several easy ones, and one beyond it far more."""
    return 2.5 * costs**2 + 5 * np.clip(costs - 1, 0, None)


def cost_blocks(reach: Range, starts: Floats, goals: Floats) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Some of the starts, the goals that may be in range of them, and the cost of each pair. Both are in order."""
    if not len(starts) or not len(goals):
        return
    cubes = np.unique(starts // _BLOCK, axis=0, return_inverse=True)[1].ravel()
    for cube in np.split(np.argsort(cubes, kind="stable"), np.cumsum(np.bincount(cubes))[:-1]):
        low, high = starts[cube].min(axis=0), starts[cube].max(axis=0)
        nearest = np.clip(goals[:, :3], low, high)
        nearest[:, 1] = high[1]
        near = np.flatnonzero(reach.costs(nearest, goals) < FURTHEST + 0.1)
        for some in (
            cube[at : at + _MOST_AT_ONCE] for at in range(0, len(cube) if len(near) else 0, _MOST_AT_ONCE)
        ):
            yield some, near, reach.costs(starts[some, None], goals[near])


class Outlook:
    def __init__(self, goals: Goals, reach: Range) -> None:
        (owners, exits), count = goals.exits(), len(goals.groups)
        keys, costs = [np.empty(0, np.int64)], [np.empty(0)]
        for starts, ends, block in cost_blocks(reach, exits, goals.points):
            sources, targets = owners[starts], goals.group_of[ends]
            rows, columns = (np.flatnonzero(np.diff(each, prepend=-1)) for each in (sources, targets))
            least = np.minimum.reduceat(np.minimum.reduceat(block, rows, axis=0), columns, axis=1)
            row, column = np.nonzero(least < FURTHEST)
            keys.append(sources[rows[row]] * count + targets[columns[column]])
            costs.append(least[row, column])
        key, cost = np.concatenate(keys), np.concatenate(costs).round(6)
        order = np.lexsort((cost, key))
        order = order[np.diff(key[order], prepend=-1) != 0]
        source, target = np.divmod(key[order], max(count, 1))
        bias = np.array([max(group.bias, 0.0) for group in goals.groups])
        weight = _HOP + score_of(cost[order]) + bias[target] / 2
        self._onward, self._back = _rows(source, target, weight, count), _rows(target, source, weight, count)

    def first_steps(self, scores: Floats, closed: Mask, prizes: Sequence[int]) -> list[int]:
        """The first group on the best way to each prize. `scores` are those of getting to each group directly."""
        total, first = _spread(self._onward, scores + _HOP, closed, prizes)
        return sorted({int(first[prize]) for prize in prizes if total[prize] < np.inf})

    def remaining(self, closed: Mask, prizes: Sequence[int]) -> Floats:
        """The score of the best way from each group to any of the prizes."""
        scores = np.full(len(closed), np.inf)
        scores[list(prizes)] = 0.0
        return _spread(self._back, scores, closed, ())[0]


def _rows(source: Ints, target: Ints, weight: Floats, count: int) -> list[tuple[Ints, Floats]]:
    order, ends = np.argsort(source, kind="stable"), np.cumsum(np.bincount(source, minlength=count))[:-1]
    return list(zip(np.split(target[order], ends), np.split(weight[order], ends)))


def _spread(
    rows: list[tuple[Ints, Floats]], scores: Floats, closed: Mask, until: Sequence[int]
) -> tuple[Floats, Ints]:
    """Dijkstra's method through the groups that are not closed.

    Returns each one's total, and where its way began.
    """
    total, first, left = np.where(closed, -np.inf, scores), np.arange(len(scores)), set(until)
    waiting = np.where(closed, np.inf, scores)
    while waiting[group := int(waiting.argmin())] < np.inf:
        waiting[group] = np.inf
        left.discard(group)
        if until and not left:
            break
        targets, weights = rows[group]
        offered = total[group] + weights
        better = offered < total[targets]
        targets = targets[better]
        total[targets] = waiting[targets] = offered[better]
        first[targets] = first[group]
    return np.where(closed, np.inf, total), first
