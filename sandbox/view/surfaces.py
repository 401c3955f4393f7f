"""Surfaces that are quick to copy to the screen."""

import pygame

_RGB = (0xFF0000, 0xFF00, 0xFF, 0)


def opaque_surface(size: tuple[int, int]) -> pygame.Surface:
    """Its rows are not 16-byte aligned. SDL copies aligned rows past the cache, in up to four times as long."""
    return pygame.Surface((size[0] | 1, size[1]), 0, 32, _RGB).subsurface((0, 0), size)
