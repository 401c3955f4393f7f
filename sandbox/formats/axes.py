"""Converts points and directions to the axes and units of other programs."""

from dataclasses import dataclass

import numpy as np

from sandbox.formats.meshes import to_world
from sandbox.formats.quake.reader import UNITS_PER_METRE
from sandbox.geometry.transform import Matrix
from sandbox.geometry.vec import Vec, dot, unit, vec
from sandbox.level.model import Level

AXES = ("ledgelab", "source", "unity", "godot", "func_godot")

_SAME: Matrix = ((1, 0, 0), (0, 1, 0), (0, 0, 1))
_FIXED: dict[str, Matrix] = {
    "ledgelab": _SAME,
    "unity": ((-1, 0, 0), (0, 1, 0), (0, 0, 1)),  # as Unity mirrors the meshes that it imports
    "func_godot": ((0, 0, -1), (0, 1, 0), (1, 0, 0)),  # a .map's (x, y, z) as (y, z, x), in metres
}


@dataclass(frozen=True, slots=True)
class Axes:
    """A linear map from Ledgelab's space to another."""

    name: str
    matrix: Matrix

    def point(self, point: Vec) -> Vec:
        """Return a point in the other space."""
        return vec(dot(row, point) + 0.0 for row in self.matrix)

    def direction(self, direction: Vec) -> Vec:
        """Return a direction in the other space, as a unit vector."""
        return unit(self.point(direction))

    def inverse(self) -> "Axes":
        """Return the map that leads back to Ledgelab's space."""
        x, y, z = map(vec, np.linalg.inv(self.matrix).tolist())
        return Axes(self.name, (x, y, z))


def axes_for(name: str, level: Level) -> Axes:
    """Return the axes that `--axes NAME` stands for. Those called `source` depend on the level's file."""
    if name != "source" or level.path is None or not level.imported:
        return Axes(name, _FIXED.get(name, _SAME))
    if level.path.suffix.lower() == ".map":
        units = UNITS_PER_METRE / level.options.scale
        return Axes(name, ((units, 0, 0), (0, 0, -units), (0, units, 0)))
    x, y, z = map(vec, to_world(level.options).tolist())
    return Axes(name, (x, y, z)).inverse()
