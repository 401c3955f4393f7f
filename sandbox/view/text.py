"""Text in Roboto, with digits at a fixed pitch so that changing numbers do not shake."""

import math
import re
from functools import lru_cache
from pathlib import Path

import pygame

from sandbox.view.theme import Colour

_RUNS = re.compile(r"\d|[^\d]+")
_FONTS = Path(__file__).parent / "fonts"
_EM = 0.69  # of a size, which is the height of a line
_FINE = 4  # Letters are set this many times too large and then shrunk. On whole pixels, they are unevenly spaced.


@lru_cache(maxsize=16)
def _font(size: int, bold: bool) -> pygame.font.Font:
    return pygame.font.Font(_FONTS / f"Roboto-{'Bold' if bold else 'Regular'}.ttf", round(size * _EM * _FINE))


@lru_cache(maxsize=4096)
def _run(run: str, size: int, colour: Colour, bold: bool) -> pygame.Surface:
    font, width = _font(size, bold), _advance(run, size, bold) + 1
    large = pygame.Surface((width * _FINE, size * _FINE), pygame.SRCALPHA)
    large.fill((*colour, 0))
    # The baseline falls between two rows of pixels, which keeps it sharp.
    top = round(size * 0.72) * _FINE - font.get_ascent()
    large.blit(font.render(run, True, colour), (0, top), special_flags=pygame.BLEND_RGBA_MAX)
    return pygame.transform.smoothscale(large, (width, size))


@lru_cache(maxsize=8192)
def _advance(run: str, size: int, bold: bool) -> int:
    return math.ceil(_font(size, bold).size("0" if run.isdigit() else run)[0] / _FINE - 0.5)


def _runs(text: str) -> list[str]:
    """Names come from users' files, and may hold anything."""
    return _RUNS.findall(
        "".join(c if " " <= c < "\ud800" else "?" for c in text)
        if not text.isascii() or not text.isprintable()
        else text
    )


@lru_cache(maxsize=4096)
def text_width(text: str, size: int, bold: bool = False) -> int:
    return sum(_advance(run, size, bold) for run in _runs(text))


@lru_cache(maxsize=1024)
def rendered(text: str, size: int, colour: Colour, bold: bool = False) -> pygame.Surface:
    surface = pygame.Surface((text_width(text, size, bold) + 2, size), pygame.SRCALPHA)
    x = 0
    for run in _runs(text):
        if width := _advance(run, size, bold):
            surface.blit(_run(run, size, colour, bold), (x, 0), special_flags=pygame.BLEND_RGBA_MAX)
        x += width
    return surface


def _shortened(text: str, size: int, width: int, bold: bool) -> str:
    text = text[:400]
    if text_width(text, size, bold) <= width:
        return text
    while text and text_width(text + "...", size, bold) > width:
        text = text[: min(len(text) - 1, len(text) * width // max(1, text_width(text, size, bold)) + 1)]
    return text + "..."


@lru_cache(maxsize=1024)
def fitted(
    text: str, size: int, colour: Colour, width: int, align: str, bold: bool
) -> tuple[pygame.Surface, int, int]:
    """Text that fits a row, and where it goes from the middle of the row's left end."""
    words = rendered(_shortened(text, size, width, bold), size, colour, bold)
    spare = width - words.get_width() + 2
    return words, {"left": 0, "centre": spare // 2, "right": spare}[align], -(size // 2)


@lru_cache(maxsize=512)
def wrapped(text: str, size: int, width: int) -> tuple[str, ...]:
    """A word that is wider than a line, such as a path, is broken."""
    lines = [""]
    for word in text[:2000].split():
        if lines[-1] and text_width(f"{lines[-1]} {word}", size) <= width:
            lines[-1] += f" {word}"
            continue
        lines += [""] if lines[-1] else []
        for letter in word:
            lines += [""] if text_width(lines[-1] + letter, size) > width else []
            lines[-1] += letter
    return tuple(lines)


def forget_fonts() -> None:
    """Call before pygame quits: its fonts do not outlive it."""
    for cached in (_font, _run, rendered, fitted):
        cached.cache_clear()
