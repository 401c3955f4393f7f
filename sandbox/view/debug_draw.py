"""Drawing in world space on top of a pane. Nothing hides these marks."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pygame

from sandbox.edges.initial import walkable_faces
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Bounds, Vec, Vec2, clamp, corners_of, from_heading, raised
from sandbox.physics.piece import MeshPieces, Piece, bounds_of_pieces
from sandbox.view import theme
from sandbox.view.camera import Camera
from sandbox.view.edge_lines import wireframe
from sandbox.view.icons import icon
from sandbox.view.strokes import Pen
from sandbox.view.text import rendered
from sandbox.view.theme import Colour

_CORNERS = {"diamond": 4, "triangle": 3, "dot": 12}
_RING = np.array([from_heading(math.tau * step / 24) for step in range(25)])
_LARGEST_UNCLIPPED = 4000  # pixels across a path that is quicker to draw whole than to clip


class DebugDraw:
    """Lines, marks and labels that are drawn over one pane, in one frame.

    Points are in world space. Widths and sizes are in pixels at an interface scale of 1.
    """

    def __init__(self, screen: pygame.Surface, camera: Camera, scale: float, is_still: bool = False) -> None:
        self.screen = screen
        self.camera = camera
        self.scale = scale
        self._is_still = is_still  # There is time to smooth every line.
        self._clip_rect = camera.rect.inflate(40, 40)
        self._label_rects: list[pygame.Rect] = []
        self._label_pictures: list[pygame.Surface] = []

    def _px(self, size: float) -> int:
        return max(1, round(size * self.scale))

    def _segment(self, a: Vec2, b: Vec2, colour: Colour, width: float) -> None:
        # Clipped first: pygame walks the whole of a thick line, however little of it is on screen.
        if max(map(abs, (*a, *b))) < 1e9:
            ends = self._clip_rect.clipline(a, b)
            if ends and self._px(width) == 1:
                pygame.draw.aaline(self.screen, colour, *ends)
            elif ends and self._is_still:
                self._smooth_lines(np.array(ends, float), colour, width)
            elif ends:
                pygame.draw.line(self.screen, colour, *ends, self._px(width))

    def _smooth_lines(self, pixels: Floats, colour: Colour, width: float) -> None:
        """Draw a line through pixels (N, 2). A thick one has a smooth hairline along each side."""
        thickness = self._px(width)
        if thickness == 1:
            pygame.draw.aalines(self.screen, colour, False, pixels.tolist())
            return
        pygame.draw.lines(self.screen, colour, False, pixels.tolist(), thickness - 1)
        runs = np.empty_like(pixels)
        runs[1:] = pixels[1:] - pixels[:-1]
        runs[0] = runs[1]
        sideways = runs[:, ::-1] * (1, -1) * ((thickness - 1) / 2 / np.maximum(np.hypot(*runs.T), 1e-9))[:, None]
        pygame.draw.aalines(self.screen, colour, False, (pixels + sideways).tolist())
        pygame.draw.aalines(self.screen, colour, False, (pixels - sideways).tolist())

    def line(self, a: Vec, b: Vec, colour: Colour, width: float = 1) -> None:
        self._segment(self.camera.project(a), self.camera.project(b), colour, width)

    def path(self, points: Sequence[Vec] | Floats, colour: Colour, width: float = 2, dashed: bool = False) -> None:
        """Draw a line through points (N, 3). A dashed one has two segments drawn and then two left out."""
        if len(points) < 2:
            return
        projected = self.camera.project_all(np.asarray(points, float))
        left, top = projected.min(axis=0).tolist()
        right, bottom = projected.max(axis=0).tolist()
        clip = self._clip_rect
        if right < clip.left or bottom < clip.top or left > clip.right or top > clip.bottom:
            return
        is_small = max(right - left, bottom - top) < _LARGEST_UNCLIPPED
        if is_small and not dashed:
            self._smooth_lines(projected, colour, width)
            return
        pixels = projected.tolist()
        parts = [pixels[first : first + 3] for first in range(0, len(pixels) - 1, 4)] if dashed else [pixels]
        for part in parts:
            if is_small and self._is_still:
                self._smooth_lines(np.array(part), colour, width)
            elif is_small:
                pygame.draw.lines(self.screen, colour, False, part, self._px(width))
            else:
                for a, b in pairwise(part):
                    self._segment(a, b, colour, width)

    def arrow(self, a: Vec, b: Vec, colour: Colour, width: float = 2) -> None:
        """Draw a line with a head at `b`, unless it is too short on the screen to have one."""
        tail = pygame.Vector2(self.camera.project(a))
        tip = pygame.Vector2(self.camera.project(b))
        self.line(a, b, colour, width)
        if tail.distance_to(tip) > 3 and self._clip_rect.collidepoint(tip):
            back = (tail - tip).normalize() * self._px(5 + 2 * width)
            pygame.draw.polygon(self.screen, colour, (tip, tip + back.rotate(25), tip + back.rotate(-25)))

    def mark(self, point: Vec, colour: Colour, shape: str = "dot", size: float = 5) -> pygame.Rect | None:
        """Draw a small shape, and return the area in which to click it, or None if it is outside the pane."""
        x, y = self.camera.project(point)
        if not self.camera.rect.collidepoint(clamp(x, -1e6, 1e6), clamp(y, -1e6, 1e6)):
            return None
        radius = self._px(size)
        angles = [math.tau * corner / _CORNERS[shape] for corner in range(_CORNERS[shape])]
        outline = [(x + math.sin(angle) * radius, y - math.cos(angle) * radius) for angle in angles]
        pygame.draw.polygon(self.screen, colour, outline)
        covered = pygame.draw.polygon(self.screen, theme.INK, outline, 1)
        return covered.inflate(6, 6).clip(self.camera.rect)

    def icon(self, point: Vec, name: str, colour: Colour, size: float = 18, shift: float = 0) -> pygame.Rect:
        """Draw an icon, and return what it covers. `shift` moves it up and to the left, as a badge."""
        picture = icon(name, colour, self._px(size))
        x, y = self.camera.project(point)
        offset = shift * self.scale + picture.get_width() / 2
        return self.screen.blit(picture, (clamp(x - offset, -1e6, 1e6), clamp(y - offset, -1e6, 1e6)))

    def patch(self, corners: Sequence[Vec], colour: Colour, width: float = 2) -> None:
        """Draw a polygon that the picture shows through, with a border of this width."""
        pixels = self.camera.project_all(np.array(corners)).clip(-1e4, 1e4)
        rect = pygame.Rect(*pixels.min(axis=0), *(np.ptp(pixels, axis=0) + 2)).clip(self.camera.rect)
        if not rect:
            return
        film = pygame.Surface(rect.size, pygame.SRCALPHA)
        pygame.draw.polygon(film, (*colour, 130), (pixels - rect.topleft).tolist())
        self.screen.blit(film, rect)
        self.path([*corners, corners[0]], colour, width)

    def strokes(self, rows: Floats, pens: Sequence[Pen | None], wider: float = 0, weight: float = 1) -> None:
        """Draw strokes (N, 7) as the picture would, but in front of everything.

        A row is two points and the index of a pen. Every width is multiplied by `weight`, and all but the thinnest
        pens gain `wider`.
        """
        ends = self.camera.project_all(rows[:, :6].reshape(-1, 3)).reshape(-1, 4).tolist()
        for (ax, ay, bx, by), pen_index in zip(ends, rows[:, 6].tolist()):
            pen = pens[int(pen_index)]
            if not pen:
                continue
            width = pen.width * weight
            if pen.width > 1:
                width += wider
            self._segment((ax, ay), (bx, by), pen.colour, width)

    def label(self, point: Vec, text: str, colour: Colour = theme.TEXT, urgent: bool = False) -> None:
        """Place text beside a point, unless an earlier label is there.

        An `urgent` label is bold, and moves up or down until it has room.
        """
        pane = self.camera.rect
        x, y = self.camera.project(point)
        if max(abs(x), abs(y)) > 1e6 or not pane.collidepoint(x, y):
            return
        picture = rendered(text[:90], self._px(17), colour, urgent)
        corner = (round(x) + self._px(9), round(y) - self._px(4))
        rect = picture.get_rect(bottomleft=corner).inflate(8, 2).clamp(pane)
        if urgent:
            direction = -1 if y > pane.top + 4 * rect.height else 1
            while rect.collidelist(self._label_rects) >= 0:
                rect.y += (rect.height + 1) * direction
        if rect.collidelist(self._label_rects) < 0:
            self._label_rects.append(rect)
            self._label_pictures.append(picture)

    def draw_labels(self) -> None:
        """Draw the labels that were placed. Call this last, so that nothing covers them."""
        for rect, picture in zip(self._label_rects, self._label_pictures):
            pygame.draw.rect(self.screen, theme.WELL, rect, border_radius=3)
            self.screen.blit(picture, picture.get_rect(center=rect.center))

    def box(self, box: Bounds, colour: Colour, width: float = 1) -> None:
        """Draw the twelve edges of a box. The indices of an edge's corners differ in one bit."""
        corners = [self.camera.project(corner) for corner in corners_of(box)]
        for index, corner in enumerate(corners):
            for bit in (1, 2, 4):
                if not index & bit:
                    self._segment(corner, corners[index | bit], colour, width)

    def ring(self, centre: Vec, radius: float, colour: Colour, width: float = 1) -> None:
        """Draw a horizontal circle."""
        self.path(_RING * radius + centre, colour, width)

    def outline(self, pieces: Sequence[Piece], colour: Colour, width: float = 2, walkable_y: float = 2.0) -> None:
        """Outline one body. A large mesh is outlined by its box.

        The sides of a solid's face are left out if the face is walkable, which `walkable_y` decides by its normal.
        """
        if isinstance(pieces, MeshPieces):
            self.box(bounds_of_pieces(pieces), colour, width)
        elif pieces and pieces[0].radius:
            sphere = pieces[0]
            bottom = raised(sphere.solid.vertices[0], -sphere.radius)
            self.capsule(bottom, sphere.radius, 2 * sphere.radius, colour)
        else:
            left_out = _walkable_sides(pieces, walkable_y)
            for a, b, _ in wireframe(pieces):
                if frozenset((a, b)) not in left_out:
                    self.line(a, b, colour, width)

    def capsule(self, foot: Vec, radius: float, height: float, colour: Colour) -> None:
        """Draw an upright capsule as its silhouette, with a ring round each end."""
        right = np.array(self.camera.projection.right)
        up = np.array(self.camera.projection.up)
        centres = (raised(foot, height - radius), raised(foot, radius))
        rim = []
        for half, centre in enumerate(centres):
            for step in range(13):
                angle = math.pi * (half + step / 12)
                rim.append(np.add(centre, radius * (math.cos(angle) * right + math.sin(angle) * up)))
        self.path(np.array([*rim, rim[0]]), colour, 1)
        for centre in centres:
            self.ring(centre, radius, colour)


def _walkable_sides(pieces: Sequence[Piece], walkable_y: float) -> set[frozenset[Vec]]:
    """Return the two ends of each side of the walkable faces of those pieces that are not flat."""
    sides: set[frozenset[Vec]] = set()
    for piece in pieces:
        if piece.solid.flat:
            continue
        for face in walkable_faces(piece, walkable_y):
            corners = piece.solid.corners(face)
            sides.update(frozenset(side) for side in pairwise([*corners, corners[0]]))
    return sides
