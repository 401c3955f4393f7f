"""An orthographic camera.

It projects onto an endless canvas of pixels, of which the pane shows a part. Panning only moves that part, by
whole pixels, so what has been drawn stays right.
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pygame

from sandbox.geometry.arrays import Floats, extent
from sandbox.geometry.vec import (
    Bounds,
    Vec,
    Vec2,
    advance,
    centre_of,
    clamp,
    corners_of,
    cross,
    dot,
    scale,
    sub,
    vec,
)

VIEWS = {"iso": (38.0, 35.264), "top": (0.0, 90.0), "front": (0.0, 0.0), "side": (90.0, 0.0)}  # yaw, pitch
ZOOMS = (0.02, 2000.0)  # pixels to a metre
_DIAGONAL = math.sqrt(0.5)
_SIDE_ON = 12.0  # degrees of pitch under which the ground is too slanted to point at


def plane_axis(toward: Vec) -> int:
    """Return the axis that is square to the grid's plane. It is the upright, unless the view is from the side."""
    x, y, z = map(abs, toward)
    if y >= math.sin(math.radians(_SIDE_ON)):
        return 1
    return 0 if x > z else 2


def _sine_and_cosine(degrees: float) -> Vec2:
    """Return both, rounded so that they are exact at right angles."""
    angle = math.radians(degrees)
    return round(math.sin(angle), 15), round(math.cos(angle), 15)


@dataclass(frozen=True, slots=True)
class Projection:
    """The directions and the zoom that map the world onto the canvas."""

    right: Vec
    up: Vec
    toward: Vec  # the viewer; depth grows this way
    zoom: float

    @staticmethod
    def of(yaw: float, pitch: float, zoom: float) -> "Projection":
        """Return the projection for a yaw and a pitch in degrees."""
        sin_yaw, cos_yaw = _sine_and_cosine(yaw)
        sin_pitch, cos_pitch = _sine_and_cosine(pitch)
        right = (cos_yaw, 0.0, -sin_yaw)
        toward = (sin_yaw * cos_pitch, sin_pitch, cos_yaw * cos_pitch)
        return Projection(right, cross(toward, right), toward, zoom)

    def matrix(self) -> Floats:
        """Return the matrix (3, 3) by which points are multiplied to give canvas x, canvas y and depth."""
        return _matrices(self).forward

    def inverse(self) -> Floats:
        """Return the matrix (3, 3) that takes canvas x, canvas y and depth back to the world."""
        return _matrices(self).inverse

    def canvas_boxes(self, boxes: Floats) -> Floats:
        """Return the canvas bounds (N, 4) of world boxes (N, 6)."""
        bounds: Floats = boxes @ _matrices(self).for_boxes
        return bounds


@dataclass(frozen=True, slots=True)
class _Matrices:
    forward: Floats  # (3, 3)
    inverse: Floats  # (3, 3)
    for_boxes: Floats  # (6, 4)


@lru_cache(maxsize=16)
def _matrices(projection: Projection) -> _Matrices:
    zoom = projection.zoom
    forward = np.array([scale(projection.right, zoom), scale(projection.up, -zoom), projection.toward]).T
    inverse = np.array([scale(projection.right, 1 / zoom), scale(projection.up, -1 / zoom), projection.toward])
    rising = np.maximum(forward[:, :2], 0)
    falling = np.minimum(forward[:, :2], 0)
    return _Matrices(forward, inverse, np.vstack((np.hstack((rising, falling)), np.hstack((falling, rising)))))


class Camera:
    """A projection, and the part of its canvas that a pane shows."""

    def __init__(self, view: str, centre: Vec, zoom: float) -> None:
        self.view = view  # It is a name from VIEWS, or "orbit".
        self.yaw, self.pitch = VIEWS[view]
        self.centre = centre
        self.rect = pygame.Rect(0, 0, 1, 1)  # This is the pane, in the window.
        self.projection = Projection.of(self.yaw, self.pitch, zoom)
        # `shift` is asked for every point that is drawn, so the centre's pixel is kept with what it came from.
        self._centre_pixel = (0, 0)
        self._known_centre: Vec | None = None
        self._known_projection: Projection | None = None

    @property
    def zoom(self) -> float:
        """The number of pixels to a metre."""
        return self.projection.zoom

    @property
    def side_on(self) -> bool:
        """Whether the ground is too slanted to point at."""
        return abs(self.pitch) < _SIDE_ON

    def window(self) -> pygame.Rect:
        """Return the part of the canvas that the pane shows."""
        dx, dy = self.shift()
        return self.rect.move(-dx, -dy)

    def shift(self) -> tuple[int, int]:
        """Return the offset that takes canvas pixels to window pixels."""
        centre = self.centre
        projection = self.projection
        if centre is not self._known_centre or projection is not self._known_projection:
            self._known_centre = centre
            self._known_projection = projection
            zoom = projection.zoom
            self._centre_pixel = (
                round(dot(centre, projection.right) * zoom),
                round(-dot(centre, projection.up) * zoom),
            )
        x, y = self._centre_pixel
        return self.rect.centerx - x, self.rect.centery - y

    def project(self, point: Vec) -> Vec2:
        """Return where in the window a point is drawn."""
        projection = self.projection
        dx, dy = self.shift()
        return dot(point, projection.right) * projection.zoom + dx, dy - dot(point, projection.up) * projection.zoom

    def project_all(self, points: Floats) -> Floats:
        """Return where in the window (N, 2) some points (N, 3) are drawn."""
        pixels: Floats = points @ self.projection.matrix()[:, :2] + self.shift()
        return pixels

    def nearest(self, pixel: Vec2, a: Vec, b: Vec) -> tuple[float, float]:
        """Return the share of the way along a segment that is drawn nearest to a pixel, and how many pixels off."""
        ax, ay = self.project(a)
        bx, by = self.project(b)
        dx = bx - ax
        dy = by - ay
        share = clamp(((pixel[0] - ax) * dx + (pixel[1] - ay) * dy) / max(dx * dx + dy * dy, 1e-9), 0.0, 1.0)
        return share, math.dist((ax + dx * share, ay + dy * share), pixel)

    def unproject(self, pixel: Vec2, depth: float) -> Vec:
        """Return the point that is drawn at a pixel of the window, and has this depth."""
        projection = self.projection
        dx, dy = self.shift()
        point = advance((0.0, 0.0, 0.0), projection.right, (pixel[0] - dx) / projection.zoom)
        point = advance(point, projection.up, (dy - pixel[1]) / projection.zoom)
        return advance(point, projection.toward, depth)

    def on_plane(self, pixel: Vec2, point: Vec, normal: Vec) -> Vec:
        """Return where a pixel's ray meets a plane that is not seen edge on."""
        start = self.unproject(pixel, 0.0)
        toward = self.projection.toward
        return advance(start, toward, dot(sub(point, start), normal) / dot(toward, normal))

    def steer(self, right: float, forward: float) -> Vec2:
        """Return the movement keys as a world direction whose length is at most 1."""
        # The isometric view is turned a little off the diagonal, so that edges do not hide each other. The keys are
        # not.
        x, _, z = (_DIAGONAL, 0.0, -_DIAGONAL) if self.view == "iso" else self.projection.right
        length = max(1.0, math.hypot(right, forward))
        return (x * right + z * forward) / length, (z * right - x * forward) / length

    def look(self, view: str) -> None:
        """Turn to a named view."""
        self.view = view
        self.yaw, self.pitch = VIEWS[view]
        self.projection = Projection.of(self.yaw, self.pitch, self.zoom)

    def orbit(self, yaw: float, pitch: float) -> None:
        """Turn by these angles, in degrees."""
        self.view = "orbit"
        self.yaw = (self.yaw + yaw) % 360
        self.pitch = clamp(self.pitch + pitch, -30.0, 90.0)
        self.projection = Projection.of(self.yaw, self.pitch, self.zoom)

    def pan(self, dx: float, dy: float) -> None:
        """Slide the picture by this many pixels."""
        across = advance(self.centre, self.projection.right, -dx / self.zoom)
        self.centre = advance(across, self.projection.up, dy / self.zoom)

    def zoom_at(self, pixel: Vec2, factor: float) -> None:
        """Zoom by a factor, keeping what is at a pixel where it is."""
        anchor = self.unproject(pixel, 0.0)
        self.projection = replace(self.projection, zoom=clamp(self.zoom * factor, *ZOOMS))
        x, y = self.project(anchor)
        self.pan(pixel[0] - x, pixel[1] - y)

    def frame(self, box: Bounds, closest: float = 160.0) -> None:
        """Make a box nearly fill the pane, with a zoom of no more than `closest`."""
        self.centre = centre_of(box)
        flat = np.array(corners_of(box)) @ replace(self.projection, zoom=1.0).matrix()[:, :2]
        width, height = np.maximum(np.ptp(flat, axis=0), 1e-6).tolist()
        zoom = 0.88 * min(self.rect.width / width, self.rect.height / height)
        self.projection = replace(self.projection, zoom=clamp(zoom, ZOOMS[0], closest))

    def fit(self, boxes: Floats, closest: float) -> None:
        """Make boxes (N, 6) nearly fill the pane. It comes closer than framing the one box round them would."""
        unzoomed = replace(self.projection, zoom=1.0)
        flat = unzoomed.canvas_boxes(boxes)
        low = flat[:, :2].min(axis=0)
        high = flat[:, 2:].max(axis=0)
        depth = dot(centre_of(extent(boxes)), unzoomed.toward)
        self.centre = vec((np.append((low + high) / 2, depth) @ unzoomed.inverse()).tolist())
        width, height = np.maximum(high - low, 1e-6).tolist()
        zoom = 0.92 * min(self.rect.width / width, self.rect.height / height)
        self.projection = replace(self.projection, zoom=clamp(zoom, ZOOMS[0], closest))
