"""Drawings for the manual: the hook in section, and the Kcc's contacts from above."""

from collections.abc import Sequence

import pygame

from sandbox.view import theme
from sandbox.view.text import rendered

_PANEL_WIDTH = 300
_PANEL_HEIGHT = 270
_FINE = 3  # drawn this many times too large and then shrunk, which smooths the lines
_HOOK_SIZE = 36  # pixels

Point = tuple[float, float]


class _Sheet:
    """Panels side by side. Points are in pixels from the middle of the current panel, with Y up."""

    def __init__(self, count: int) -> None:
        self._surface = pygame.Surface((count * _PANEL_WIDTH * _FINE, _PANEL_HEIGHT * _FINE))
        self._surface.fill(theme.SKY)
        self._number = -1

    def _pixel(self, point: Point) -> Point:
        return ((self._number + 0.5) * _PANEL_WIDTH + point[0]) * _FINE, (115 - point[1]) * _FINE

    def panel(self, title: str, caption: str) -> None:
        self._number += 1
        self.text((0, -115), title, theme.TEXT, 22)
        self.text((0, -136), caption, theme.FAINT)

    def text(self, point: Point, words: str, colour: theme.Colour, size: int = 18) -> None:
        surface = rendered(words, size * _FINE, colour)
        self._surface.blit(surface, surface.get_rect(center=self._pixel(point)))

    def solid(self, *points: Point, colour: theme.Colour = theme.WALL) -> None:
        pygame.draw.polygon(self._surface, colour, list(map(self._pixel, points)))

    def box(self, x0: float, y0: float, x1: float, y1: float, colour: theme.Colour = theme.WALL) -> None:
        self.solid((x0, y0), (x1, y0), (x1, y1), (x0, y1), colour=colour)

    def line(self, points: Sequence[Point], colour: theme.Colour, width: int = 2) -> None:
        pygame.draw.lines(self._surface, colour, False, list(map(self._pixel, points)), width * _FINE)

    def circle(self, point: Point, radius: float, colour: theme.Colour, width: int = 0) -> None:
        pygame.draw.circle(self._surface, colour, self._pixel(point), radius * _FINE, width * _FINE)

    def arrow(self, a: Point, b: Point, colour: theme.Colour) -> None:
        back = (pygame.Vector2(a) - b).normalize() * 12
        self.line((a, b + back / 2), colour)
        self.solid(b, b + back.rotate(24), b + back.rotate(-24), colour=colour)

    def finished(self) -> pygame.Surface:
        return pygame.transform.smoothscale(self._surface, [side // _FINE for side in self._surface.get_size()])


def _draw_hook(sheet: _Sheet, colour: theme.Colour) -> None:
    """Draw the hook round an edge that is at the middle of the panel."""
    corners = ((-_HOOK_SIZE, _HOOK_SIZE), (_HOOK_SIZE, _HOOK_SIZE), (_HOOK_SIZE, -0.75 * _HOOK_SIZE))
    sheet.line(corners, colour, 3)
    sheet.circle((0, 0), 5, colour)


def hook() -> pygame.Surface:
    """Draw the hook on an edge that is kept, and on three that are removed."""
    sheet = _Sheet(4)
    sheet.panel("kept", "the hook touches nothing")
    sheet.box(-120, -90, 0, 0)
    _draw_hook(sheet, theme.YELLOW)
    sheet.text((0, _HOOK_SIZE + 14), "2 cm", theme.FAINT)
    sheet.text((_HOOK_SIZE + 30, 4), "1.8 cm", theme.FAINT)
    sheet.text((-12, -14), "p", theme.WHITE, 22)

    sheet.panel("removed", "the floor continues")
    sheet.box(-120, -90, 0, 0)
    sheet.box(14, -90, 120, -10, theme.GHOST)
    _draw_hook(sheet, theme.RED)

    sheet.panel("removed", "a body stands on it")
    sheet.box(-120, -90, 0, 0)
    sheet.box(-70, 1, 0, 90, theme.GHOST)
    _draw_hook(sheet, theme.RED)

    sheet.panel("removed", "a ridge between walkable faces")
    sheet.solid((-120, -90), (-120, -40), (0, 0), (120, -50), (120, -90))
    _draw_hook(sheet, theme.RED)
    return sheet.finished()


def contacts() -> pygame.Surface:
    """Draw how the Kcc turns bodies into half-planes, and solves them together."""
    sheet = _Sheet(3)
    sheet.panel("a capsule is a point", "from the side: the body, stretched and grown")
    for corner in ((-25, 14), (55, 14), (-25, -68), (55, -68)):
        sheet.circle(corner, 18, theme.BUTTON)
    sheet.box(-43, -68, 73, 14, theme.BUTTON)
    sheet.box(-25, -86, 55, 32, theme.BUTTON)
    sheet.box(-25, 2, 55, 32)
    for y in (-12, 40):
        sheet.circle((-43, y), 18, theme.WHITE, 1)
    for x in (-61, -25):
        sheet.line(((x, -12), (x, 40)), theme.WHITE, 1)
    sheet.circle((-43, -30), 4, theme.GREEN)
    sheet.text((-70, -38), "foot", theme.GREEN)

    sheet.panel("a wall is a half-plane", "from above: the nearest allowed step is made")
    sheet.box(-120, 60, 120, 90)
    sheet.line(((-120, 20), (120, 20)), theme.RED, 1)
    sheet.circle((-50, -30), 40, theme.WHITE, 1)
    sheet.arrow((-50, -30), (70, 72), theme.WHITE)
    sheet.arrow((-50, -30), (70, 20), theme.GREEN)
    sheet.text((98, 48), "asked", theme.WHITE)
    sheet.text((72, 0), "made", theme.GREEN)

    sheet.panel("all are solved together", "so a corner stops it dead, with no jitter")
    sheet.box(-120, 60, 120, 90)
    sheet.box(90, -90, 120, 60)
    sheet.line(((-120, 20), (90, 20)), theme.RED, 1)
    sheet.line(((50, -90), (50, 60)), theme.RED, 1)
    sheet.circle((-50, -30), 40, theme.WHITE, 1)
    sheet.arrow((-50, -30), (80, 72), theme.WHITE)
    sheet.arrow((-50, -30), (50, 20), theme.GREEN)
    return sheet.finished()
