"""Many convex parts as flat arrays."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, crosses, dots, next_in_ring, spread, starts_of
from sandbox.geometry.polyhedron import Polyhedron
from sandbox.geometry.transform import Transform, rotation_matrix
from sandbox.geometry.vec import ZERO, Bounds, Plane, Vec


class PartTable(NamedTuple):
    """P parts with Q planes and C corners. As in a Polyhedron, a part's first planes are those of its faces.

    Corners are listed face by face, so each also stands for the side that starts at it. A sphere has no planes.
    """

    bounds: Floats  # (P, 6)
    plane_count: Ints  # (P,)
    face_count: Ints  # (P,)
    planes: Floats  # (Q, 4)
    corner_count: Ints  # (Q,), 0 for a plane that has no face
    corners: Floats  # (C, 3)

    @staticmethod
    def of_solids(solids: Sequence[Polyhedron], bounds: Sequence[Bounds]) -> "PartTable":
        """Make a table of these polyhedra, given their bounds."""
        planes: list[Plane] = []
        corner_counts: list[int] = []
        corners: list[Vec] = []
        for solid in solids:
            planes += solid.planes
            corner_counts += map(len, solid.faces)
            corner_counts += [0] * (len(solid.planes) - len(solid.faces))
            vertices = solid.vertices
            corners += [vertices[index] for face in solid.faces for index in face]
        return PartTable(
            bounds=np.array(bounds, float).reshape(-1, 6),
            plane_count=np.array([len(solid.planes) for solid in solids], np.int64),
            face_count=np.array([len(solid.faces) for solid in solids], np.int64),
            planes=np.fromiter(chain.from_iterable(planes), float).reshape(-1, 4),
            corner_count=np.array(corner_counts, np.int64),
            corners=np.fromiter(chain.from_iterable(corners), float).reshape(-1, 3),
        )

    @staticmethod
    def of_polygons(corners: Floats, sizes: Ints) -> "PartTable":
        """Make a table of flat convex polygons. Each has its front, its back and a plane through each side."""
        starts = starts_of(sizes)
        owner = np.arange(len(sizes)).repeat(sizes)
        following = next_in_ring(sizes)
        spokes = corners - corners[starts][owner]
        normal = _unit(np.add.reduceat(crosses(spokes, spokes[following]), starts))
        heights = dots(normal[owner], corners)
        outward = _unit(crosses(corners[following] - corners, normal[owner]))

        fronts = starts + 2 * np.arange(len(sizes))
        sides = np.arange(len(corners)) + 2 * owner + 2
        planes = np.empty((len(corners) + 2 * len(sizes), 4))
        planes[fronts] = np.column_stack((normal, np.maximum.reduceat(heights, starts)))
        planes[fronts + 1] = -np.column_stack((normal, np.minimum.reduceat(heights, starts)))
        planes[sides] = np.column_stack((outward, dots(outward, corners)))
        corner_count = np.zeros(len(planes), np.int64)
        corner_count[fronts] = sizes
        return PartTable(
            bounds=_bounds(corners, starts),
            plane_count=sizes + 2,
            face_count=np.ones(len(sizes), np.int64),
            planes=planes,
            corner_count=corner_count,
            corners=corners,
        )

    @staticmethod
    def joined(tables: Sequence["PartTable"]) -> "PartTable":
        """Return the parts of several tables as one table."""
        return tables[0] if len(tables) == 1 else PartTable(*map(np.concatenate, zip(*tables)))

    def first_corners(self) -> Ints:
        """Return where each part's corners begin."""
        return starts_of(self.corner_count)[starts_of(self.plane_count)]

    def take(self, parts: Ints) -> "PartTable":
        """Return a table of the parts at these indices."""
        _, planes = spread(starts_of(self.plane_count)[parts], self.plane_count[parts])
        _, corners = spread(starts_of(self.corner_count)[planes], self.corner_count[planes])
        return PartTable(
            self.bounds[parts],
            self.plane_count[parts],
            self.face_count[parts],
            self.planes[planes],
            self.corner_count[planes],
            self.corners[corners],
        )

    def placed(self, transform: Transform) -> "PartTable":
        """Return the same parts in world space, by the same arithmetic as `Polyhedron.placed`."""
        if transform.position == ZERO and transform.rotation == ZERO:
            return self
        position = np.array(transform.position)
        planes = self.planes.copy()
        if transform.rotation == ZERO:
            corners = self.corners + position
            bounds = self.bounds + np.tile(position, 2)
        else:
            rotation = np.array(rotation_matrix(transform.rotation))
            planes[:, :3] = dots(rotation, planes[:, None])
            corners = dots(rotation, self.corners[:, None]) + position
            bounds = _bounds(corners, self.first_corners())
        planes[:, 3] += dots(planes, position)
        return self._replace(bounds=bounds, planes=planes, corners=corners)


def _unit(vectors: Floats) -> Floats:
    result: Floats = vectors / np.maximum(np.sqrt(dots(vectors, vectors)), 1e-300)[:, None]
    return result


def _bounds(corners: Floats, starts: Ints) -> Floats:
    """Return the bounds (P, 6) of the runs of corners that begin at `starts`."""
    return np.hstack((np.minimum.reduceat(corners, starts), np.maximum.reduceat(corners, starts)))
