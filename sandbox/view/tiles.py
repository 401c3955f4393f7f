"""The grid of tiles into which the canvas is cut, and sums on its rectangles."""

from dataclasses import dataclass, field

import numpy as np
import pygame

from sandbox.geometry.arrays import Ints
from sandbox.view.shading import Pixels, Singles
from sandbox.view.surfaces import opaque_surface

TILE = 128  # A tile is this many pixels each way.

Cell = tuple[int, int]  # These are the column and the row of a tile.


@dataclass(eq=False)
class Tile:
    """The colour, the depth and the body id of each pixel in one cell."""

    surface: pygame.Surface = field(default_factory=lambda: opaque_surface((TILE, TILE)))
    depth: Singles = field(default_factory=lambda: np.empty((TILE, TILE), np.float32))
    rough: Pixels = field(default_factory=lambda: np.empty((TILE, TILE), np.uint32))  # as it is before polishing
    has_polish: bool = False  # Some of its surface differs from that.
    body: Ints = field(default_factory=lambda: np.empty((TILE, TILE), np.int64))
    version: object = None  # It is a new object after each painting.


def cells_in(rect: pygame.Rect) -> list[Cell]:
    """Return the cells that a rectangle overlaps, row by row."""
    columns = range(rect.left // TILE, (rect.right - 1) // TILE + 1)
    rows = range(rect.top // TILE, (rect.bottom - 1) // TILE + 1)
    return [(column, row) for row in rows for column in columns]


def rect_of(cell: Cell) -> pygame.Rect:
    """Return the part of the canvas that a cell covers."""
    column, row = cell
    return pygame.Rect(column * TILE, row * TILE, TILE, TILE)


def rect_round(cells: list[Cell]) -> pygame.Rect:
    """Return the smallest rectangle that covers one or more cells."""
    rects = [rect_of(cell) for cell in cells]
    return rects[0].unionall(rects)


def area_of(rect: pygame.Rect) -> int:
    """Return the number of pixels in a rectangle."""
    return rect.width * rect.height


def slices_of(part: pygame.Rect, whole: pygame.Rect) -> tuple[slice, slice]:
    """Return the rows and the columns of a part, in an array (H, W) that covers the whole."""
    rows = slice(part.top - whole.top, part.bottom - whole.top)
    columns = slice(part.left - whole.left, part.right - whole.left)
    return rows, columns
