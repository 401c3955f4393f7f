"""Snapping to the grid and to neighbours' faces."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from sandbox.geometry.vec import Bounds, Vec, dot, grown, vec
from sandbox.physics.piece import LARGE_MESH, Piece
from sandbox.physics.world import World

GRIDS = (0.0, 0.05, 0.1, 0.25, 0.5, 1.0)  # metres; 0 is off
ANGLE = 15.0  # degrees, while the grid is on
PULL = 7  # pixels within which a neighbour's face wins over the grid
_PARALLEL = 1 - 1e-9  # Two faces are parallel if the cosine between their normals is greater than this.


@dataclass
class Snap:
    """The user's choice of grid step, and of whether drags stick to the faces of neighbours."""

    grid: float = 0.25
    faces: bool = True

    def to_grid(self, value: float) -> float:
        return round(round(value / self.grid) * self.grid, 9) if self.grid else round(value, 3)

    def angle(self, degrees: float) -> float:
        return round(degrees / ANGLE) * ANGLE if self.grid else round(degrees, 1)

    def shift(
        self, world: World, box: Bounds, by: Vec, axes: Iterable[int], dragged: Collection[int], pull: float
    ) -> Vec:
        """Snap the shift of a box along some axes, to whole steps of the grid or to a neighbour's face."""
        x0, y0, z0, x1, y1, z1 = (box[k] + by[k % 3] for k in range(6))
        near = self._neighbours(world, grown((x0, y0, z0, x1, y1, z1), pull), dragged)
        snapped = [0.0, 0.0, 0.0]
        for axis in axes:
            sides = (axis, axis + 3)
            gaps = (piece.bounds[theirs] - box[ours] for piece in near for theirs in sides for ours in sides)
            snapped[axis] = self._nearest(by[axis], gaps, pull)
        return vec(snapped)

    def slide(
        self, world: World, box: Bounds, point: Vec, normal: Vec, by: float, dragged: int, pull: float
    ) -> float:
        """Snap the slide of a face along its normal, to whole steps of the grid or to a neighbour's plane."""
        near = self._neighbours(world, grown(box, abs(by) + pull), (dragged,))
        planes = [(plane, dot(plane[:3], normal)) for piece in near for plane in piece.solid.planes]
        gaps = (plane[3] * cosine - dot(point, normal) for plane, cosine in planes if abs(cosine) > _PARALLEL)
        return self._nearest(by, gaps, pull)

    def _neighbours(self, world: World, box: Bounds, dragged: Collection[int]) -> list[Piece]:
        """Return the pieces to snap to in a box. A mesh with a face at nearly every distance offers none."""
        if not self.faces:
            return []
        pieces, meshes = world.broadphase.entries(box, dragged)
        for mesh in meshes:
            numbers = mesh.tree.query(box)
            if len(numbers) <= LARGE_MESH:
                pieces += [mesh[number] for number in numbers.tolist()]
        return sorted(pieces, key=lambda piece: piece.key)

    def _nearest(self, wanted: float, faces: Iterable[float], pull: float) -> float:
        face = min(faces, key=lambda distance: abs(distance - wanted), default=None)
        if face is not None and abs(face - wanted) <= pull:
            return round(face, 9)
        return self.to_grid(wanted)
