"""Where most of a level is, as against the odd body that was left far away."""

import numpy as np

from sandbox.geometry.arrays import extent
from sandbox.geometry.vec import Bounds
from sandbox.physics.piece import bounds_of_pieces
from sandbox.physics.world import World

_OUTLIER = 4.0  # times the radius of the bulk, past which a body is a stray
_NEVER_AN_OUTLIER = 30.0  # metres


def bounds_without_outliers(world: World) -> tuple[Bounds, list[int]]:
    """The box round the bulk of the solid bodies, and the ids of the strays, the furthest first."""
    ids = [number for number, pieces in world.pieces.items() if pieces and number not in world.volumes]
    if len(ids) < 3:
        return world.bounds(), []
    boxes = np.array([world.movers.get(number) or bounds_of_pieces(world.pieces[number]) for number in ids])
    middle = np.median((boxes[:, :3] + boxes[:, 3:]) / 2, axis=0)
    near = np.linalg.norm(np.maximum(0, np.maximum(boxes[:, :3] - middle, middle - boxes[:, 3:])), axis=1)
    far = np.linalg.norm(np.maximum(np.abs(boxes[:, :3] - middle), np.abs(boxes[:, 3:] - middle)), axis=1)
    core = np.argsort(near, kind="stable")[: len(ids) - max(1, len(ids) // 10)]
    is_outlier = near > max(_NEVER_AN_OUTLIER, _OUTLIER * float(far[core].max()))
    return extent(boxes[~is_outlier]), [ids[at] for at in np.argsort(-near).tolist() if is_outlier[at]]
