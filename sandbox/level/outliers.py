"""Separates the bulk of a level from the odd body that was left far away."""

import numpy as np

from sandbox.geometry.arrays import extent
from sandbox.geometry.vec import Bounds
from sandbox.physics.piece import bounds_of_pieces
from sandbox.physics.world import World

_OUTLIER = 4.0  # times the radius of the bulk, past which a body is a stray
_NEVER_AN_OUTLIER = 30.0  # metres


def bounds_without_outliers(world: World) -> tuple[Bounds, list[int]]:
    """Return the box round the bulk of the solid bodies, and the ids of the strays, the furthest first."""
    ids = [body_id for body_id, pieces in world.pieces.items() if pieces and body_id not in world.volumes]
    if len(ids) < 3:
        return world.bounds(), []
    boxes = np.array([world.movers.get(body_id) or bounds_of_pieces(world.pieces[body_id]) for body_id in ids])
    lows = boxes[:, :3]
    highs = boxes[:, 3:]
    middle = np.median((lows + highs) / 2, axis=0)
    # These are the distances from the middle to the nearest and the furthest point of each box.
    near = np.linalg.norm(np.maximum(0, np.maximum(lows - middle, middle - highs)), axis=1)
    far = np.linalg.norm(np.maximum(np.abs(lows - middle), np.abs(highs - middle)), axis=1)
    bulk_size = len(ids) - max(1, len(ids) // 10)
    bulk = np.argsort(near, kind="stable")[:bulk_size]
    is_outlier = near > max(_NEVER_AN_OUTLIER, _OUTLIER * float(far[bulk].max()))
    strays = [ids[index] for index in np.argsort(-near).tolist() if is_outlier[index]]
    return extent(boxes[~is_outlier]), strays
