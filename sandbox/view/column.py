"""Rows of widgets, laid out downward."""

from functools import lru_cache

import pygame

from sandbox.view import theme
from sandbox.view.text import wrapped
from sandbox.view.theme import Colour
from sandbox.view.ui import SMALL, HitArea, Pixel, Ui


@lru_cache(maxsize=256)
def _shared(width: int, space: int, shares: tuple[float, ...]) -> list[tuple[int, int]]:
    """The start and the width of each cell of a row."""
    edges = [round((width + space) * sum(shares[:n]) / sum(shares)) for n in range(len(shares) + 1)]
    return [(left, right - left - space) for left, right in zip(edges, edges[1:])]


class Column:
    """Lays rows out downward. Given a name, it scrolls when they overflow: use it in a `with`."""

    def __init__(self, ui: Ui, rect: pygame.Rect, name: str = "") -> None:
        self.ui = ui
        self.rect = rect
        self._name = name
        self.y = self._top = rect.y - ui.scrolled.get(name, 0)

    def __enter__(self) -> "Column":
        def scroll(notches: float) -> None:
            self.ui.scrolled[self._name] = max(0, self.ui.scrolled.get(self._name, 0) - self.ui.px(40 * notches))

        self.ui.screen.set_clip(self.rect.inflate(self.ui.px(12), 0))
        self.ui.add(HitArea(f"{self._name} rows", self.rect.inflate(self.ui.px(12), 0), wheel=scroll))
        return self

    def __exit__(self, *_: object) -> None:
        ui, rect, length = self.ui, self.rect, self.y - self._top
        ui.scrolled[self._name] = at = min(rect.y - self._top, max(0, length - rect.height))
        if length > rect.height:
            thumb, spare = max(ui.px(16), rect.height**2 // length), length - rect.height

            def drag(pixel: Pixel) -> None:
                share = (pixel[1] - rect.y - thumb / 2) / max(1, rect.height - thumb)
                ui.scrolled[self._name] = round(spare * min(1.0, max(0.0, share)))

            track = pygame.Rect(rect.right + 1, rect.y, ui.px(6), rect.height)
            hovered = ui.add(HitArea(f"{self._name} scroll bar", track, drag=drag))
            bar = (rect.right + ui.px(3), rect.y + at * (rect.height - thumb) // spare, ui.px(3), thumb)
            ui.screen.fill(theme.WHITE if hovered else theme.FAINT, bar)
        ui.screen.set_clip(None)

    def row(self, height: float = 17, gap: float = 0) -> pygame.Rect:
        rect = pygame.Rect(self.rect.x, self.y, self.rect.width, self.ui.px(height))
        self.y = rect.bottom + self.ui.px(gap)
        return rect

    def cells(self, *shares: float, height: float = 21, gap: float = 3) -> list[pygame.Rect]:
        row, space = self.row(height, gap), self.ui.px(3)
        return [pygame.Rect(row.x + x, row.y, width, row.height) for x, width in _shared(row.width, space, shares)]

    def rows(self, count: int, height: float) -> list[tuple[int, pygame.Rect]]:
        """Makes room for many equal rows, and returns those that are in view, each with its number."""
        top, tall = self.y, self.ui.px(height)
        self.y += count * tall
        shown = range(max(0, (self.rect.top - top) // tall), min(count, (self.rect.bottom - top) // tall + 1))
        return [(n, pygame.Rect(self.rect.x, top + n * tall, self.rect.width, tall)) for n in shown]

    def heading(self, text: str) -> None:
        self.y += self.ui.px(6) if self.y > self._top else 0
        row = self.row(17, 1)
        self.ui.text(text.upper(), row, theme.FAINT, size=SMALL - 2, bold=True)
        left = row.x + self.ui.width(text.upper(), SMALL - 2, True) + self.ui.px(6)
        self.ui.screen.fill(theme.BUTTON, (left, row.centery, max(0, row.right - left), 1))

    def pair(self, name: str, value: str, colour: Colour = theme.TEXT, tip: str = "") -> None:
        row = self.row(16)
        if tip:
            self.ui.add(HitArea(f"about {name}", row, tip))
        self.ui.text(name, row, theme.FAINT)
        used = self.ui.width(name) + self.ui.px(8)
        self.ui.text(value, pygame.Rect(row.x + used, row.y, row.width - used, row.height), colour, "right")

    def note(self, text: str, colour: Colour = theme.FAINT, size: int = SMALL) -> pygame.Rect:
        """Wrapped text. Returns what it covers."""
        top = self.y
        for line in wrapped(text, self.ui.px(size), self.rect.width):
            self.ui.text(line, self.row(size - 2), colour, size=size)
        self.y += self.ui.px(3)
        return pygame.Rect(self.rect.x, top, self.rect.width, self.y - top)
