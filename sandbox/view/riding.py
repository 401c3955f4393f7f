"""The ledges of bodies that have moved since they were clipped. Until the next clip, they ride with the body."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from sandbox.edges.model import PieceKey
from sandbox.geometry.arrays import Floats
from sandbox.geometry.transform import Transform, rotation_matrix
from sandbox.physics.body import Body


def carried_rows(riding: Mapping[PieceKey, Floats], clipped: Mapping[int, Body], now: Mapping[int, Body]) -> Floats:
    """Return the pieces' strokes (N, 7), moved from where their bodies were clipped to where they are now.

    Those of a body that has gone, or has changed its shape, are left out.
    """
    by_body = defaultdict(list)
    for (number, _), rows in riding.items():
        by_body[number].append(rows)
    moved = [np.empty((0, 7))]
    for number, parts in by_body.items():
        before = clipped.get(number)
        after = now.get(number)
        if before and after and before.shape == after.shape:
            moved.append(_moved(np.concatenate(parts), before.transform, after.transform))
    return np.concatenate(moved)


def _moved(rows: Floats, before: Transform, after: Transform) -> Floats:
    local = (rows[:, :6].reshape(-1, 3) - before.position) @ np.array(rotation_matrix(before.rotation))
    ends = local @ np.array(rotation_matrix(after.rotation)).T + after.position
    return np.column_stack((ends.reshape(-1, 6), rows[:, 6]))
