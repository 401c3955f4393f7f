"""Text in Roboto, with digits at a fixed pitch so that changing numbers do not shake."""

import math
import re
from functools import lru_cache
from pathlib import Path

import pygame

from sandbox.view.theme import Colour

_RUNS = re.compile(r"\d|[^\d]+")
_UNDRAWABLE = re.compile(r"[^ -\ud7ff]")
_FONTS = Path(__file__).parent / "fonts"
_EM = 0.69  # of a size, which is the height of a line
_FINE = 4  # Letters are set this many times too large and then shrunk. On whole pixels, they are unevenly spaced.


@lru_cache(maxsize=16)
def _font(size: int, bold: bool) -> pygame.font.Font:
    return pygame.font.Font(_FONTS / f"Roboto-{'Bold' if bold else 'Regular'}.ttf", round(size * _EM * _FINE))


@lru_cache(maxsize=4096)
def _rendered_run(run: str, size: int, colour: Colour, bold: bool) -> pygame.Surface:
    font = _font(size, bold)
    width = _advance(run, size, bold) + 1
    large = pygame.Surface((width * _FINE, size * _FINE), pygame.SRCALPHA)
    large.fill((*colour, 0))
    # The baseline falls between two rows of pixels, which keeps it sharp.
    top = round(size * 0.72) * _FINE - font.get_ascent()
    large.blit(font.render(run, True, colour), (0, top), special_flags=pygame.BLEND_RGBA_MAX)
    return pygame.transform.smoothscale(large, (width, size))


@lru_cache(maxsize=8192)
def _advance(run: str, size: int, bold: bool) -> int:
    """Return the pixels from the start of a run to the start of the next. Every digit is as wide as a zero."""
    measured = "0" if run.isdigit() else run
    fine_width, _ = _font(size, bold).size(measured)
    return math.ceil(fine_width / _FINE - 0.5)


def _runs(text: str) -> list[str]:
    """Split text into single digits and the runs between them.

    Names come from users' files and may hold anything, so what the font cannot draw becomes a question mark.
    """
    return _RUNS.findall(_UNDRAWABLE.sub("?", text))


@lru_cache(maxsize=4096)
def text_width(text: str, size: int, bold: bool = False) -> int:
    """Return the width of a line of text in pixels."""
    return sum(_advance(run, size, bold) for run in _runs(text))


@lru_cache(maxsize=1024)
def rendered(text: str, size: int, colour: Colour, bold: bool = False) -> pygame.Surface:
    """Return a picture of a line of text, `size` pixels tall."""
    surface = pygame.Surface((text_width(text, size, bold) + 2, size), pygame.SRCALPHA)
    x = 0
    for run in _runs(text):
        width = _advance(run, size, bold)
        if width:
            surface.blit(_rendered_run(run, size, colour, bold), (x, 0), special_flags=pygame.BLEND_RGBA_MAX)
        x += width
    return surface


def _shortened(text: str, size: int, width: int, bold: bool) -> str:
    """Return text that fits a width, ending with three dots if it had to be cut."""
    text = text[:400]
    if text_width(text, size, bold) <= width:
        return text
    while text and text_width(text + "...", size, bold) > width:
        estimated_length = len(text) * width // max(1, text_width(text, size, bold)) + 1
        text = text[: min(len(text) - 1, estimated_length)]
    return text + "..."


@lru_cache(maxsize=1024)
def fitted(
    text: str, size: int, colour: Colour, width: int, align: str, bold: bool
) -> tuple[pygame.Surface, int, int]:
    """Return a picture of text that fits a row, and its offset from the middle of the row's left end."""
    picture = rendered(_shortened(text, size, width, bold), size, colour, bold)
    spare = width - picture.get_width() + 2
    indents = {"left": 0, "centre": spare // 2, "right": spare}
    return picture, indents[align], -(size // 2)


@lru_cache(maxsize=512)
def wrapped(text: str, size: int, width: int) -> tuple[str, ...]:
    """Break text into lines that fit a width. A word that is wider than a line, such as a path, is broken."""
    lines = [""]
    for word in text[:2000].split():
        if lines[-1] and text_width(f"{lines[-1]} {word}", size) <= width:
            lines[-1] += f" {word}"
            continue
        if lines[-1]:
            lines.append("")
        for letter in word:
            if text_width(lines[-1] + letter, size) > width:
                lines.append("")
            lines[-1] += letter
    return tuple(lines)


def forget_fonts() -> None:
    """Empty the caches. Call this before pygame quits, since its fonts do not outlive it."""
    for cached in (_font, _rendered_run, rendered, fitted):
        cached.cache_clear()
