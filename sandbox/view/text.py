"""Text in pygame's own font, with digits at a fixed pitch so that changing numbers do not shake."""

import re
from functools import lru_cache

import pygame

from sandbox.view.theme import Colour

_RUNS = re.compile(r"\d|[^\d]+")


@lru_cache(maxsize=16)
def _font(size: int) -> pygame.font.Font:
    return pygame.font.Font(None, size)


@lru_cache(maxsize=4096)
def _run(run: str, size: int, colour: Colour) -> pygame.Surface:
    return _font(size).render(run, True, colour)


@lru_cache(maxsize=8192)
def _advance(run: str, size: int) -> int:
    return _font(size).size("0" if run.isdigit() else run)[0]


def _runs(text: str) -> list[str]:
    """Names come from users' files, and may hold anything."""
    return _RUNS.findall(
        "".join(c if " " <= c < "\ud800" else "?" for c in text)
        if not text.isascii() or not text.isprintable()
        else text
    )


@lru_cache(maxsize=4096)
def text_width(text: str, size: int) -> int:
    return sum(_advance(run, size) for run in _runs(text))


@lru_cache(maxsize=1024)
def rendered(text: str, size: int, colour: Colour) -> pygame.Surface:
    surface = pygame.Surface((text_width(text, size) + 2, _font(size).get_height() + 1), pygame.SRCALPHA)
    x = 0
    for run in _runs(text):
        if _advance(run, size):
            surface.blit(_run(run, size, colour), (x, 0), special_flags=pygame.BLEND_RGBA_MAX)
        x += _advance(run, size)
    return surface


def _shortened(text: str, size: int, width: int) -> str:
    text = text[:400]
    if text_width(text, size) <= width:
        return text
    while text and text_width(text + "...", size) > width:
        text = text[: min(len(text) - 1, len(text) * width // text_width(text, size) + 1)]
    return text + "..."


@lru_cache(maxsize=1024)
def fitted(text: str, size: int, colour: Colour, width: int, align: str) -> tuple[pygame.Surface, int, int]:
    """Text that fits a row, and where it goes from the middle of the row's left end."""
    words = rendered(_shortened(text, size, width), size, colour)
    spare = width - words.get_width() + 2
    return words, {"left": 0, "centre": spare // 2, "right": spare}[align], 1 - words.get_height() // 2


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
