"""The edges of a large mesh that are settled by its own faces, and need no exact test."""

import numpy as np

from sandbox.edges.model import HOOK
from sandbox.geometry.arrays import Mask, boxes_touch, next_in_ring, segment_boxes, spread
from sandbox.physics.piece import MeshPieces
from sandbox.settings import Settings

_MARGIN = 1e-6  # metres by which "near" is widened, so that the answer holds wherever the mesh is shifted to


def interior_sides(mesh: MeshPieces, settings: Settings) -> Mask:
    """Return whether each side in the mesh's table is sure to be removed whole, under either rule.

    Take a side between two walkable faces, with no border of the walkable ground within the hook's reach. From any
    point of it, the ground runs on as far as the hook's tip, and is never steeper than the tip allows for. So the
    hook touches it.
    """
    table = mesh.table
    twins = mesh.parts.twins
    following = next_in_ring(table.corner_count)
    walkable = (table.planes[:, 1] >= settings.walkable_y).repeat(table.corner_count)
    interior = walkable & (twins >= 0) & walkable[twins]

    border = np.flatnonzero(walkable & ~interior)
    reach = np.array((1.0, settings.max_gradient, 1.0)) * HOOK + _MARGIN
    border_boxes = segment_boxes(table.corners[border], table.corners[following[border]], 0.0)
    border_boxes += np.concatenate((-reach, reach))
    for box, parts in mesh.tree.pairs(border_boxes):
        pair, sides = spread(mesh.parts.first_corners[parts], mesh.parts.sizes[parts])
        side_boxes = segment_boxes(table.corners[sides], table.corners[following[sides]], 0.0)
        near_border = boxes_touch(border_boxes[box[pair]], side_boxes)
        interior[sides[near_border]] = False
    return interior
