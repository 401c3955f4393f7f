"""Drawing in world space on top of a pane. Nothing hides these marks."""

import math
from collections.abc import Sequence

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
_RING = np.array([from_heading(math.tau * n / 24) for n in range(25)])


class DebugDraw:
    def __init__(self, screen: pygame.Surface, camera: Camera, scale: float) -> None:
        self.screen = screen
        self.camera = camera
        self.scale = scale
        self._near = camera.rect.inflate(40, 40)
        self._labels: list[pygame.Rect] = []
        self._words: list[pygame.Surface] = []

    def _px(self, size: float) -> int:
        return max(1, round(size * self.scale))

    def _segment(self, a: Vec2, b: Vec2, colour: Colour, width: float) -> None:
        # Clipped first: pygame walks the whole of a thick line, however little of it is on screen.
        if max(map(abs, (*a, *b))) < 1e9 and (ends := self._near.clipline(a, b)):
            pygame.draw.line(self.screen, colour, *ends, self._px(width))

    def line(self, a: Vec, b: Vec, colour: Colour, width: float = 1) -> None:
        self._segment(self.camera.project(a), self.camera.project(b), colour, width)

    def path(self, points: Sequence[Vec] | Floats, colour: Colour, width: float = 2, dashed: bool = False) -> None:
        if len(points) < 2:
            return
        flat, near = self.camera.project_all(np.asarray(points, float)), self._near
        (x0, y0), (x1, y1) = flat.min(axis=0).tolist(), flat.max(axis=0).tolist()
        if x1 < near.left or y1 < near.top or x0 > near.right or y0 > near.bottom:
            return
        pixels = flat.tolist()
        if not dashed and max(x1 - x0, y1 - y0) < 4000:
            pygame.draw.lines(self.screen, colour, False, pixels, self._px(width))
            return
        if dashed and max(x1 - x0, y1 - y0) < 4000:
            for first in range(0, len(pixels) - 1, 4):
                pygame.draw.lines(self.screen, colour, False, pixels[first : first + 3], self._px(width))
            return
        for index, (a, b) in enumerate(zip(pixels, pixels[1:])):
            if not dashed or index % 4 < 2:
                self._segment(a, b, colour, width)

    def arrow(self, a: Vec, b: Vec, colour: Colour, width: float = 2) -> None:
        tail, tip = pygame.Vector2(self.camera.project(a)), pygame.Vector2(self.camera.project(b))
        self.line(a, b, colour, width)
        if tail.distance_to(tip) > 3 and self._near.collidepoint(tip):
            back = (tail - tip).normalize() * self._px(5 + 2 * width)
            pygame.draw.polygon(self.screen, colour, (tip, tip + back.rotate(25), tip + back.rotate(-25)))

    def mark(self, point: Vec, colour: Colour, shape: str = "dot", size: float = 5) -> pygame.Rect | None:
        """Returns where it is, if that is in the pane."""
        x, y = self.camera.project(point)
        if not self.camera.rect.collidepoint(max(-1e6, min(x, 1e6)), max(-1e6, min(y, 1e6))):
            return None
        turns = [math.tau * n / _CORNERS[shape] for n in range(_CORNERS[shape])]
        outline = [(x + math.sin(turn) * self._px(size), y - math.cos(turn) * self._px(size)) for turn in turns]
        pygame.draw.polygon(self.screen, colour, outline)
        return pygame.draw.polygon(self.screen, theme.INK, outline, 1).inflate(6, 6).clip(self.camera.rect)

    def icon(self, point: Vec, name: str, colour: Colour, size: float = 18, shift: float = 0) -> pygame.Rect:
        """`shift` moves it up and to the left, as a badge."""
        picture, (x, y) = icon(name, colour, self._px(size)), self.camera.project(point)
        by = shift * self.scale + picture.get_width() / 2
        return self.screen.blit(picture, (clamp(x - by, -1e6, 1e6), clamp(y - by, -1e6, 1e6)))

    def patch(self, corners: Sequence[Vec], colour: Colour) -> None:
        """A polygon that the picture shows through."""
        flat = self.camera.project_all(np.array(corners)).clip(-1e4, 1e4)
        if rect := pygame.Rect(*flat.min(axis=0), *(np.ptp(flat, axis=0) + 2)).clip(self.camera.rect):
            film = pygame.Surface(rect.size, pygame.SRCALPHA)
            pygame.draw.polygon(film, (*colour, 130), (flat - rect.topleft).tolist())
            self.screen.blit(film, rect)
            self.path([*corners, corners[0]], colour, 2)

    def strokes(self, rows: Floats, pens: Sequence[Pen | None], wider: float = 0, weight: float = 1) -> None:
        """Rows (N, 7) as the picture would draw them, but in front of everything."""
        ends = self.camera.project_all(rows[:, :6].reshape(-1, 3)).reshape(-1, 4).tolist()
        for (ax, ay, bx, by), number in zip(ends, rows[:, 6].tolist()):
            if pen := pens[int(number)]:
                self._segment((ax, ay), (bx, by), pen.colour, pen.width * weight + wider * (pen.width > 1))

    def label(self, point: Vec, text: str, colour: Colour = theme.TEXT, urgent: bool = False) -> None:
        """Beside a point, unless an earlier label is there. An `urgent` one is bold, and finds another place."""
        x, y = self.camera.project(point)
        if max(abs(x), abs(y)) > 1e6 or not self.camera.rect.collidepoint(x, y):
            return
        words = rendered(text[:90], self._px(17), colour, urgent)
        rect = (
            words.get_rect(bottomleft=(round(x) + self._px(9), round(y) - self._px(4)))
            .inflate(8, 2)
            .clamp(self.camera.rect)
        )
        while urgent and rect.collidelist(self._labels) >= 0:
            rect.y += (rect.height + 1) * (-1 if y > self.camera.rect.top + 4 * rect.height else 1)
        if rect.collidelist(self._labels) < 0:
            self._labels.append(rect)
            self._words.append(words)

    def draw_labels(self) -> None:
        """Call this last, so that nothing covers them."""
        for rect, words in zip(self._labels, self._words):
            pygame.draw.rect(self.screen, theme.WELL, rect, border_radius=3)
            self.screen.blit(words, words.get_rect(center=rect.center))

    def box(self, box: Bounds, colour: Colour, width: float = 1) -> None:
        corners = [self.camera.project(corner) for corner in corners_of(box)]
        for index, corner in enumerate(corners):
            for bit in (1, 2, 4):
                if not index & bit:
                    self._segment(corner, corners[index | bit], colour, width)

    def ring(self, centre: Vec, radius: float, colour: Colour, width: float = 1) -> None:
        self.path(_RING * radius + centre, colour, width)

    def outline(self, pieces: Sequence[Piece], colour: Colour, width: float = 2, walkable_y: float = 2.0) -> None:
        """One body. The sides of its solids' walkable faces are left out. A large mesh is outlined by its box."""
        if isinstance(pieces, MeshPieces):
            self.box(bounds_of_pieces(pieces), colour, width)
        elif pieces and pieces[0].radius:
            self.capsule(
                raised(pieces[0].solid.vertices[0], -pieces[0].radius),
                pieces[0].radius,
                2 * pieces[0].radius,
                colour,
            )
        else:
            tops = [
                p.solid.corners(face) for p in pieces if not p.solid.flat for face in walkable_faces(p, walkable_y)
            ]
            bare = {frozenset((top[k - 1], top[k])) for top in tops for k in range(len(top))}
            for a, b, _ in wireframe(pieces):
                if frozenset((a, b)) not in bare:
                    self.line(a, b, colour, width)

    def capsule(self, foot: Vec, radius: float, height: float, colour: Colour) -> None:
        right = self.camera.projection.right
        up = self.camera.projection.up
        ends = raised(foot, height - radius), raised(foot, radius)
        turns = [(ends[half], math.pi * (half + n / 12)) for half in (0, 1) for n in range(13)]
        rim = [
            np.add(end, radius * (math.cos(turn) * np.array(right) + math.sin(turn) * np.array(up)))
            for end, turn in turns
        ]
        self.path(np.array([*rim, rim[0]]), colour, 1)
        for end in ends:
            self.ring(end, radius, colour)
