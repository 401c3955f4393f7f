"""An orthographic camera.

It projects onto an endless canvas of pixels, of which the pane shows a part. Panning only moves that part, by
whole pixels, so what has been drawn stays right.
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pygame

from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Bounds, Vec, Vec2, advance, centre_of, clamp, corners_of, cross, dot, scale, sub

VIEWS = {"iso": (38.0, 35.264), "top": (0.0, 90.0), "front": (0.0, 0.0), "side": (90.0, 0.0)}  # yaw, pitch
ZOOMS = (0.02, 2000.0)  # pixels to a metre
_DIAGONAL = math.sqrt(0.5)
_SIDE_ON = 12.0  # degrees of pitch under which the ground is too slanted to point at


def plane_axis(toward: Vec) -> int:
    """The axis that is square to the plane of the grid. It is the upright, unless the view is from the side."""
    return 1 if abs(toward[1]) >= math.sin(math.radians(_SIDE_ON)) else 0 if abs(toward[0]) > abs(toward[2]) else 2


@dataclass(frozen=True, slots=True)
class Projection:
    """All that decides the canvas."""

    right: Vec
    up: Vec
    toward: Vec  # the viewer; depth grows this way
    zoom: float

    @staticmethod
    def of(yaw: float, pitch: float, zoom: float) -> "Projection":
        (sy, cy), (sp, cp) = (
            (round(math.sin(angle), 15), round(math.cos(angle), 15)) for angle in map(math.radians, (yaw, pitch))
        )
        right, toward = (cy, 0.0, -sy), (sy * cp, sp, cy * cp)
        return Projection(right, cross(toward, right), toward, zoom)

    def matrix(self) -> Floats:
        """(3, 3): points times this are canvas x, canvas y and depth."""
        return _matrices(self)[0]

    def inverse(self) -> Floats:
        return _matrices(self)[1]

    def canvas_boxes(self, boxes: Floats) -> Floats:
        """The canvas bounds (N, 4) of world boxes (N, 6)."""
        result: Floats = boxes @ _matrices(self)[2]
        return result


@lru_cache(maxsize=16)
def _matrices(projection: Projection) -> tuple[Floats, Floats, Floats]:
    right = projection.right
    up = projection.up
    toward = projection.toward
    zoom = projection.zoom
    matrix = np.array([scale(right, zoom), scale(up, -zoom), toward]).T
    rising, falling = np.maximum(matrix[:, :2], 0), np.minimum(matrix[:, :2], 0)
    inverse = np.array([scale(right, 1 / zoom), scale(up, -1 / zoom), toward])
    return matrix, inverse, np.vstack((np.hstack((rising, falling)), np.hstack((falling, rising))))


class Camera:
    def __init__(self, view: str, centre: Vec, zoom: float) -> None:
        self.view = view  # a name from VIEWS, or "orbit"
        self.yaw, self.pitch = VIEWS[view]
        self.centre = centre
        self.rect = pygame.Rect(0, 0, 1, 1)  # the pane, in the window
        self.projection = Projection.of(self.yaw, self.pitch, zoom)
        self._middle: tuple[object, object, int, int] = (None, None, 0, 0)  # of the pane on the canvas, and of what

    @property
    def zoom(self) -> float:
        return self.projection.zoom

    @property
    def side_on(self) -> bool:
        return abs(self.pitch) < _SIDE_ON

    def window(self) -> pygame.Rect:
        """The part of the canvas that the pane shows."""
        dx, dy = self.shift()
        return self.rect.move(-dx, -dy)

    def shift(self) -> tuple[int, int]:
        """What takes canvas pixels to window pixels."""
        (centre, projection, x, y), rect = self._middle, self.rect
        if centre is not self.centre or projection is not self.projection:
            right = self.projection.right
            up = self.projection.up
            zoom = self.projection.zoom
            x, y = round(dot(self.centre, right) * zoom), round(-dot(self.centre, up) * zoom)
            self._middle = self.centre, self.projection, x, y
        return rect.centerx - x, rect.centery - y

    def project(self, point: Vec) -> Vec2:
        right = self.projection.right
        up = self.projection.up
        zoom = self.projection.zoom
        dx, dy = self.shift()
        return dot(point, right) * zoom + dx, dy - dot(point, up) * zoom

    def project_all(self, points: Floats) -> Floats:
        """(N, 3) -> (N, 2)"""
        result: Floats = points @ self.projection.matrix()[:, :2] + self.shift()
        return result

    def nearest(self, pixel: Vec2, a: Vec, b: Vec) -> tuple[float, float]:
        """Where a segment is drawn nearest to a pixel: the share of the way along it, and how many pixels off."""
        (ax, ay), (bx, by) = self.project(a), self.project(b)
        dx, dy = bx - ax, by - ay
        share = clamp(((pixel[0] - ax) * dx + (pixel[1] - ay) * dy) / max(dx * dx + dy * dy, 1e-9), 0.0, 1.0)
        return share, math.dist((ax + dx * share, ay + dy * share), pixel)

    def unproject(self, pixel: Vec2, depth: float) -> Vec:
        right = self.projection.right
        up = self.projection.up
        toward = self.projection.toward
        zoom = self.projection.zoom
        dx, dy = self.shift()
        flat = advance(advance((0.0, 0.0, 0.0), right, (pixel[0] - dx) / zoom), up, (dy - pixel[1]) / zoom)
        return advance(flat, toward, depth)

    def on_plane(self, pixel: Vec2, point: Vec, normal: Vec) -> Vec:
        """Where a pixel's ray meets a plane that is not seen edge on."""
        start = self.unproject(pixel, 0.0)
        return advance(
            start, self.projection.toward, dot(sub(point, start), normal) / dot(self.projection.toward, normal)
        )

    def steer(self, right: float, forward: float) -> Vec2:
        """Movement keys as a world direction of length at most 1."""
        # The isometric view is turned a little off the diagonal, so that edges do not hide each other. The keys are
        # not.
        x, _, z = (_DIAGONAL, 0.0, -_DIAGONAL) if self.view == "iso" else self.projection.right
        length = max(1.0, math.hypot(right, forward))
        return (x * right + z * forward) / length, (z * right - x * forward) / length

    def look(self, view: str) -> None:
        self.view, (self.yaw, self.pitch) = view, VIEWS[view]
        self.projection = Projection.of(self.yaw, self.pitch, self.zoom)

    def orbit(self, yaw: float, pitch: float) -> None:
        self.view, self.yaw, self.pitch = "orbit", (self.yaw + yaw) % 360, clamp(self.pitch + pitch, -30.0, 90.0)
        self.projection = Projection.of(self.yaw, self.pitch, self.zoom)

    def pan(self, dx: float, dy: float) -> None:
        """Slide the picture by this many pixels."""
        self.centre = advance(
            advance(self.centre, self.projection.right, -dx / self.zoom), self.projection.up, dy / self.zoom
        )

    def zoom_at(self, pixel: Vec2, factor: float) -> None:
        anchor = self.unproject(pixel, 0.0)
        self.projection = replace(self.projection, zoom=clamp(self.zoom * factor, *ZOOMS))
        x, y = self.project(anchor)
        self.pan(pixel[0] - x, pixel[1] - y)

    def frame(self, box: Bounds, closest: float = 160.0) -> None:
        self.centre = centre_of(box)
        flat = np.array(corners_of(box)) @ replace(self.projection, zoom=1.0).matrix()[:, :2]
        width, height = np.maximum(np.ptp(flat, axis=0), 1e-6).tolist()
        zoom = 0.88 * min(self.rect.width / width, self.rect.height / height)
        self.projection = replace(self.projection, zoom=clamp(zoom, ZOOMS[0], closest))
