"""The level's water, which is drawn over the solids and lets them show through."""

from collections.abc import Iterable

import numpy as np

from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Bounds
from sandbox.physics.logic_step import is_present
from sandbox.sim.simulation import Simulation
from sandbox.view import theme
from sandbox.view.camera import Projection
from sandbox.view.raster import Raster
from sandbox.view.shading import Pixels, Singles, mixed, packed, pixels_of, world_coordinate
from sandbox.view.solids import Batch, soup_of

# These are shares of 256.
_SHALLOW_COVER = 110
_DEEP_COVER = 205
_RIPPLE_COVER = 70
_DEEP = 4.0  # metres of water, along the line of sight, from which it hides no more
_RIPPLES_FROM = 9.0  # With fewer pixels to a metre than this, ripples would only shimmer.
_RIPPLE_CREST = 0.975  # of the wave's height, above which it is drawn
_LEAST_DEPTH = 0.01  # Water is drawn only where it is this many metres nearer than what is behind it.
_SURFACE_NORMAL_Y = 0.9  # A face is the water's surface if the y of its normal is greater than this.

# Ripples are lines along X that wobble, and a slanting wave breaks them into dashes.
# The frequencies are in radians per metre.
_RIPPLE_FREQUENCY = 7
_WOBBLE_FREQUENCY = 5
_WOBBLE_PHASE = 0.9  # A wobble shifts a ripple by up to this many radians.
_DASH_FREQUENCY_X = 2.3
_DASH_FREQUENCY_Z = 3.1
_DASH_THRESHOLD = -0.2  # A ripple is drawn where the slanting wave is higher than this.


class Water:
    """The faces of the water that is there at the present tick."""

    def __init__(self, sim: Simulation) -> None:
        self._sim = sim
        self.batch = Batch(soup_of([]))
        self._ids: set[int] = set()  # of all the water
        self._conditional: list[int] = []
        self._absent: set[int] = set()
        self.sync(sim.world.volumes)

    def sync(self, edited: Iterable[int]) -> list[Bounds]:
        """Catch up with these edited bodies and with the flags. Return boxes round the water that came or went."""
        world = self._sim.world
        changed = {number for number in edited if number in self._ids or self._is_water(number)}
        if changed:
            self._ids = set(filter(self._is_water, self._ids | changed))
            self._conditional = [number for number in self._ids if world.bodies[number].exists]
        logic = self._sim.poses.state.logic
        absent = {number for number in self._conditional if not is_present(world.bodies[number], logic)}
        toggled = (absent ^ self._absent) & self._ids
        self._absent = absent
        if changed or toggled:
            self.batch = Batch(soup_of([world.pieces[number] for number in sorted(self._ids - absent)]))
        return [world.bodies[number].bounds() for number in toggled]

    def _is_water(self, number: int) -> bool:
        body = self._sim.world.bodies.get(number)
        return bool(body and body.effect and body.effect.water)


def draw_water(pixels: Pixels, depth: Singles, water: Raster, projection: Projection, origin: Floats) -> None:
    """Lay water over pixels (H, W), wherever it is nearer than their depth. It is bluer where it is deeper."""
    wet = (water.face > 0) & (water.depth > depth + np.float32(_LEAST_DEPTH))
    if not wet.any():
        return
    deepness = np.minimum((water.depth[wet] - depth[wet]) / _DEEP, 1.0)
    cover = (_SHALLOW_COVER + (_DEEP_COVER - _SHALLOW_COVER) * deepness).astype(np.uint32)
    is_surface = pixels_of((water.faces.plane[:, 1] > _SURFACE_NORMAL_Y) & ~water.faces.cap, water)
    colours = np.where(is_surface[wet], np.uint32(packed(theme.WATER)), np.uint32(packed(theme.DEEP_WATER)))
    pixels[wet] = mixed(pixels[wet], colours, cover)
    surface = wet & is_surface
    if projection.zoom >= _RIPPLES_FROM and surface.any():
        x, z = (world_coordinate(water, projection, origin, axis)[surface] for axis in (0, 2))
        wave = np.sin(_RIPPLE_FREQUENCY * z + _WOBBLE_PHASE * np.sin(_WOBBLE_FREQUENCY * x))
        is_in_dash = np.sin(_DASH_FREQUENCY_X * x + _DASH_FREQUENCY_Z * z) > _DASH_THRESHOLD
        is_crest = (wave > _RIPPLE_CREST) & is_in_dash
        under = pixels[surface]
        foam = np.full(len(under), packed(theme.WHITE), np.uint32)
        pixels[surface] = mixed(under, foam, np.where(is_crest, np.uint32(_RIPPLE_COVER), np.uint32(0)))
