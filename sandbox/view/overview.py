"""Draws a whole level as a picture for a report, with no window."""

import io
import math
from dataclasses import dataclass, replace

import numpy as np
import pygame

from sandbox.analysis.reach.result import STATUSES, ReachMap
from sandbox.analysis.roofs import roofs_over
from sandbox.edges.stepping import finish
from sandbox.geometry.arrays import Floats
from sandbox.sim.simulation import Simulation
from sandbox.view.camera import VIEWS, Projection
from sandbox.view.edge_lines import EdgeOptions
from sandbox.view.ground_tint import ground_tint
from sandbox.view.scene import Scene
from sandbox.view.surfaces import opaque_surface, surface_of

SIZE = (1400, 1050)  # pixels, to which a picture's projection refers however finely it is stored
_FINENESS = 1.5  # It is drawn this much larger, and then shrunk, which smooths its lines.
_BAND = 256  # rows that are drawn at once
_MARGIN = 4.0  # metres round what must be seen
_FILL = 0.92


@dataclass(frozen=True)
class Overview:
    """A picture, and where it puts each point of the world."""

    jpeg: bytes
    matrix: Floats  # (4, 2), by which x, y, z and 1 are multiplied to give a pixel


class OverviewPainter:
    """Draws a level without its roofs, and with the ground that a search covered."""

    def __init__(self, sim: Simulation, reach_map: ReachMap, points: Floats) -> None:
        """`points` (N, 3) must be in view, as the ground that was covered is."""
        covered = reach_map.feet[reach_map.place_status != STATUSES.index("unreachable")]
        self._points = np.vstack((points, covered))
        self._scene = Scene(sim, EdgeOptions(initial=False, clipped=False))
        self._scene.weight = _FINENESS
        self._scene.paint_ground(ground_tint(reach_map), None)
        if sim.setup.imported:
            self._scene.hide(roofs_over(sim, covered if len(covered) else points))

    def paint(self, view: str, most_bytes: int) -> Overview:
        """Return the picture from a named view, shrunk as far as it takes to fit into so many bytes."""
        projection = Projection.of(*VIEWS[view], zoom=1.0)
        flat = self._points @ projection.matrix()[:, :2]
        low = flat.min(axis=0) - _MARGIN
        high = flat.max(axis=0) + _MARGIN
        zoom = _FILL * float((np.array(SIZE) / (high - low)).min())
        corner = (zoom * (low + high) / 2 - np.array(SIZE) / 2).round()
        surface = self._render(replace(projection, zoom=zoom * _FINENESS), corner * _FINENESS)
        matrix = np.vstack((replace(projection, zoom=zoom).matrix()[:, :2], -corner))
        return Overview(_jpeg_within(surface, most_bytes), matrix)

    def _render(self, projection: Projection, corner: Floats) -> pygame.Surface:
        width, height = (round(side * _FINENESS) for side in SIZE)
        left, top = map(round, corner.tolist())
        surface = opaque_surface((width, height))
        movers = list(self._scene.sim.world.movers)
        for row in range(0, height, _BAND):
            patch = finish(
                self._scene.render(projection, pygame.Rect(left, top + row, width, _BAND), None, 1, movers)
            )
            surface.blit(surface_of(patch.pixels), (0, row))
        return surface


def _jpeg_within(surface: pygame.Surface, most_bytes: int) -> bytes:
    scale = 1.0
    while True:
        file = io.BytesIO()
        size = [math.ceil(side * scale) for side in SIZE]
        pygame.image.save(pygame.transform.smoothscale(surface, size), file, "jpg")
        if file.tell() <= most_bytes or scale < 0.1:
            return file.getvalue()
        scale *= min(0.9, math.sqrt(most_bytes / file.tell()))
