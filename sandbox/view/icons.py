"""Small symbols, drawn as shapes at four times their size and then shrunk."""

from functools import lru_cache

import pygame

from sandbox.view import theme
from sandbox.view.theme import Colour

_FINE = 4
_Outline = tuple[tuple[float, float], ...]


def _disc(x: float, y: float, radius: float, squash: float = 1.0) -> _Outline:
    spokes = (pygame.Vector2(radius, 0).rotate(turn) for turn in range(0, 360, 20))
    return tuple((x + spoke.x, y + spoke.y * squash) for spoke in spokes)


def _bar(x0: float, y0: float, x1: float, y1: float, half: float) -> _Outline:
    dx, dy = pygame.Vector2(y0 - y1, x1 - x0).normalize() * half
    return (x0 + dx, y0 + dy), (x1 + dx, y1 + dy), (x1 - dx, y1 - dy), (x0 - dx, y0 - dy)


# The filled parts of each, and its holes, from -1 to 1 each way.
_SHAPES: dict[str, tuple[tuple[_Outline, ...], tuple[_Outline, ...]]] = {
    "marker": ((((0, -0.7), (0.55, 0), (0, 0.7), (-0.55, 0)),), ()),
    "key": (
        (
            _disc(-0.45, 0, 0.42),
            _bar(-0.2, 0, 0.85, 0, 0.13),
            _bar(0.72, 0, 0.72, 0.45, 0.12),
            _bar(0.36, 0, 0.36, 0.36, 0.1),
        ),
        (_disc(-0.48, 0, 0.16),),
    ),
    "finish": ((_bar(-0.45, -0.85, -0.45, 0.85, 0.11), ((-0.45, -0.85), (0.85, -0.4), (-0.45, 0.1))), ()),
    "trap": ((((-0.8, -0.65), (0.8, -0.65), (0, 0.8)),), (_disc(0, -0.15, 0.17),)),
    "fault": ((((0, -0.8), (0.85, 0.7), (-0.85, 0.7)),), (_bar(0, -0.3, 0, 0.22, 0.09), _disc(0, 0.46, 0.1))),
    "remark": ((_disc(0, 0, 0.45),), ()),
    "cross": ((_bar(-0.55, -0.55, 0.55, 0.55, 0.17), _bar(-0.55, 0.55, 0.55, -0.55, 0.17)), ()),
    "tick": ((_bar(-0.7, 0, -0.15, 0.58, 0.17), _bar(-0.25, 0.58, 0.72, -0.55, 0.17)), ()),
    "eye": ((_disc(0, 0, 0.85, 0.58),), (_disc(0, 0, 0.3),)),
    "lock": ((_disc(0, -0.28, 0.44), _bar(-0.6, 0.33, 0.6, 0.33, 0.42)), (_disc(0, -0.3, 0.2),)),
}


@lru_cache(maxsize=128)
def icon(name: str, colour: Colour, size: int) -> pygame.Surface:
    large, half = pygame.Surface((size * _FINE,) * 2, pygame.SRCALPHA), size * _FINE / 2
    parts, holes = (
        [[(half * (1 + 0.92 * x), half * (1 + 0.92 * y)) for x, y in each] for each in group]
        for group in _SHAPES[name]
    )
    for part in parts:
        pygame.draw.polygon(large, theme.INK, part, round(size * _FINE / 7))
    for fill, outlines in ((colour, parts), (theme.INK, holes)):
        for outline in outlines:
            pygame.draw.polygon(large, fill, outline)
    return pygame.transform.smoothscale(large, (size, size))
