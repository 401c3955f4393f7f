"""Snapping to the grid and to neighbours' faces."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from sandbox.geometry.vec import Bounds, Vec, dot, grown, vec
from sandbox.physics.piece import LARGE_MESH, Piece
from sandbox.physics.world import World

GRIDS = (0.0, 0.05, 0.1, 0.25, 0.5, 1.0)  # metres; 0 is off
ANGLE = 15.0  # degrees, while the grid is on
PULL = 7  # pixels within which a neighbour's face wins over the grid


@dataclass
class Snap:
    grid: float = 0.25
    faces: bool = True

    def to_grid(self, value: float) -> float:
        return round(round(value / self.grid) * self.grid, 9) if self.grid else round(value, 3)

    def angle(self, degrees: float) -> float:
        return round(degrees / ANGLE) * ANGLE if self.grid else round(degrees, 1)

    def shift(
        self, world: World, box: Bounds, by: Vec, axes: Iterable[int], own: Collection[int], pull: float
    ) -> Vec:
        """A shift of a box along some axes: by whole steps of the grid, or so as to meet a neighbour's face."""
        x0, y0, z0, x1, y1, z1 = (box[k] + by[k % 3] for k in range(6))
        near = self._neighbours(world, grown((x0, y0, z0, x1, y1, z1), pull), own)
        snapped = [0.0, 0.0, 0.0]
        for axis in axes:
            sides = (piece.bounds[k] - box[j] for piece in near for k in (axis, axis + 3) for j in (axis, axis + 3))
            snapped[axis] = self._nearest(by[axis], sides, pull)
        return vec(snapped)

    def slide(self, world: World, box: Bounds, point: Vec, normal: Vec, by: float, own: int, pull: float) -> float:
        """A slide of one face along its normal: by whole steps of the grid, or into a neighbour's plane."""
        near = self._neighbours(world, grown(box, abs(by) + pull), (own,))
        planes = [(plane, dot(plane[:3], normal)) for piece in near for plane in piece.solid.planes]
        return self._nearest(
            by, (plane[3] * side - dot(point, normal) for plane, side in planes if abs(side) > 1 - 1e-9), pull
        )

    def _neighbours(self, world: World, box: Bounds, own: Collection[int]) -> list[Piece]:
        """Where a mesh has a face at nearly every distance, there is nothing in it to snap to."""
        pieces, meshes = world.broadphase.entries(box, own) if self.faces else ([], [])
        for mesh in meshes:
            numbers = mesh.tree.query(box)
            pieces += [mesh[number] for number in numbers.tolist()] if len(numbers) <= LARGE_MESH else []
        return sorted(pieces, key=lambda piece: piece.key)

    def _nearest(self, wanted: float, faces: Iterable[float], pull: float) -> float:
        face = min(faces, key=lambda each: abs(each - wanted), default=wanted + 2 * pull + 1)
        return round(face, 9) if abs(face - wanted) <= pull else self.to_grid(wanted)
