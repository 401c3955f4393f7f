"""Surfaces that are quick to copy to the screen."""

import pygame

from sandbox.view.shading import Pixels

_RGB = (0xFF0000, 0xFF00, 0xFF, 0)


def opaque_surface(size: tuple[int, int]) -> pygame.Surface:
    """Return a new surface whose rows are not aligned to 16 bytes.

    SDL copies aligned rows past the processor's cache, which takes up to four times as long.
    """
    width, height = size
    return pygame.Surface((width | 1, height), 0, 32, _RGB).subsurface((0, 0), size)


def surface_of(pixels: Pixels, enlargement: int = 1) -> pygame.Surface:
    """Return a surface of pixels (H, W). Enlarging them here takes a third of the time of pygame's scaling."""
    height, width = pixels.shape
    surface = opaque_surface((width * enlargement, height * enlargement))
    rows = pygame.surfarray.pixels2d(surface).T
    widened = pixels.repeat(enlargement, axis=1) if enlargement > 1 else pixels
    for offset in range(enlargement):
        rows[offset::enlargement] = widened
    return surface
