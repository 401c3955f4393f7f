"""Small symbols, drawn as shapes at four times their size and then shrunk."""

from dataclasses import dataclass
from functools import lru_cache

import pygame

from sandbox.view import theme
from sandbox.view.theme import Colour

_FINE = 4
_Outline = tuple[tuple[float, float], ...]


def _disc(x: float, y: float, radius: float, squash: float = 1.0) -> _Outline:
    spokes = (pygame.Vector2(radius, 0).rotate(turn) for turn in range(0, 360, 20))
    return tuple((x + spoke.x, y + spoke.y * squash) for spoke in spokes)


def _bar(x0: float, y0: float, x1: float, y1: float, half_width: float) -> _Outline:
    dx, dy = pygame.Vector2(y0 - y1, x1 - x0).normalize() * half_width
    return (x0 + dx, y0 + dy), (x1 + dx, y1 + dy), (x1 - dx, y1 - dy), (x0 - dx, y0 - dy)


@dataclass(frozen=True, slots=True)
class _Shape:
    """The polygons of an icon, which lie between -1 and 1 each way, with Y down."""

    parts: list[_Outline]
    holes: tuple[_Outline, ...] = ()


_KEY_TEETH = [_bar(0.72, 0, 0.72, 0.45, 0.12), _bar(0.36, 0, 0.36, 0.36, 0.1)]
_EXCLAMATION_MARK = (_bar(0, -0.3, 0, 0.22, 0.09), _disc(0, 0.46, 0.1))
_SHAPES = {
    "marker": _Shape([((0, -0.7), (0.55, 0), (0, 0.7), (-0.55, 0))]),
    "key": _Shape(
        [_disc(-0.45, 0, 0.42), _bar(-0.2, 0, 0.85, 0, 0.13), *_KEY_TEETH], holes=(_disc(-0.48, 0, 0.16),)
    ),
    "coin": _Shape([_disc(0, 0, 0.6)], holes=(_bar(0, -0.3, 0, 0.3, 0.07),)),
    "catch": _Shape(
        [_bar(-0.4, 0.8, -0.4, -0.6, 0.17), _bar(-0.57, -0.55, 0.6, -0.55, 0.17), _bar(0.45, -0.6, 0.45, 0, 0.16)]
    ),
    "finish": _Shape([_bar(-0.45, -0.85, -0.45, 0.85, 0.11), ((-0.45, -0.85), (0.85, -0.4), (-0.45, 0.1))]),
    "trap": _Shape([((-0.8, -0.65), (0.8, -0.65), (0, 0.8))], holes=(_disc(0, -0.15, 0.17),)),
    "fault": _Shape([((0, -0.8), (0.85, 0.7), (-0.85, 0.7))], holes=_EXCLAMATION_MARK),
    "remark": _Shape([_disc(0, 0, 0.45)]),
    "cross": _Shape([_bar(-0.55, -0.55, 0.55, 0.55, 0.17), _bar(-0.55, 0.55, 0.55, -0.55, 0.17)]),
    "tick": _Shape([_bar(-0.7, 0, -0.15, 0.58, 0.17), _bar(-0.25, 0.58, 0.72, -0.55, 0.17)]),
    "eye": _Shape([_disc(0, 0, 0.85, 0.58)], holes=(_disc(0, 0, 0.3),)),
    "lock": _Shape([_disc(0, -0.28, 0.44), _bar(-0.6, 0.33, 0.6, 0.33, 0.42)], holes=(_disc(0, -0.3, 0.2),)),
}


@lru_cache(maxsize=128)
def icon(name: str, colour: Colour, size: int) -> pygame.Surface:
    """Return a square picture of an icon, which has a dark rim."""
    shape = _SHAPES[name]
    side = size * _FINE
    large = pygame.Surface((side, side), pygame.SRCALPHA)

    def draw(outline: _Outline, ink: Colour, line_width: int = 0) -> None:
        pixels = [(side / 2 * (1 + 0.92 * x), side / 2 * (1 + 0.92 * y)) for x, y in outline]
        pygame.draw.polygon(large, ink, pixels, line_width)

    for part in shape.parts:
        draw(part, theme.INK, line_width=round(side / 7))
    for part in shape.parts:
        draw(part, colour)
    for hole in shape.holes:
        draw(hole, theme.INK)
    return pygame.transform.smoothscale(large, (size, size))
