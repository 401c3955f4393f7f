"""Finding which of many boxes may show in a part of the canvas."""

import numpy as np
import pygame

from sandbox.geometry.arrays import Floats, Ints
from sandbox.geometry.vec import Plane
from sandbox.view.camera import Projection

_MOST_PROJECTIONS = 8  # Four panes need four, and an orbit makes a new one in every frame.


class Culler:
    """The canvas bounds of a list of boxes, remembered for the latest few projections."""

    def __init__(self) -> None:
        self._owner: object = None
        self._bounds: dict[Projection, Floats] = {}  # Each is (4, N).

    def within(
        self, owner: object, boxes: Floats, projection: Projection, rect: pygame.Rect, cut: Plane | None
    ) -> Ints:
        """Return the indices of the boxes (N, 6) that touch a rectangle and are not wholly cut away.

        While the `owner` is the same object, the list may only grow, or have boxes replaced by NaN.
        """
        left, top, right, bottom = self._canvas_bounds(owner, boxes, projection)
        overlaps = (left <= rect.right) & (right >= rect.left) & (top <= rect.bottom) & (bottom >= rect.top)
        indices = np.flatnonzero(overlaps)
        *normal, offset = cut or (0.0, 0.0, 0.0, 0.0)
        # These weights give the height of a box's lowest corner over the cut. The test also fails for NaN.
        weights = [max(part, 0.0) for part in normal] + [min(part, 0.0) for part in normal]
        kept: Ints = indices[boxes.take(indices, axis=0) @ weights <= offset]
        return kept

    def _canvas_bounds(self, owner: object, boxes: Floats, projection: Projection) -> Floats:
        if owner is not self._owner or len(self._bounds) > _MOST_PROJECTIONS:
            self._owner = owner
            self._bounds = {}
        bounds = self._bounds.get(projection, np.empty((4, 0)))
        added = boxes[bounds.shape[1] :]
        if len(added):
            bounds = np.hstack((bounds, projection.canvas_boxes(added).T.copy()))
            self._bounds[projection] = bounds
        return bounds
