"""Rows of widgets, laid out downward."""

from functools import lru_cache
from itertools import pairwise

import pygame

from sandbox.view import theme
from sandbox.view.text import wrapped
from sandbox.view.theme import Colour
from sandbox.view.ui import SMALL, HitArea, Pixel, Ui

PAIR_HEIGHT = 16  # of a row with a name and a value


@lru_cache(maxsize=256)
def _cell_spans(width: int, space: int, shares: tuple[float, ...]) -> list[tuple[int, int]]:
    """Return the start and the width of each cell of a row."""
    edges = [round((width + space) * sum(shares[:count]) / sum(shares)) for count in range(len(shares) + 1)]
    return [(left, right - left - space) for left, right in pairwise(edges)]


class Column:
    """A rectangle that is filled with rows, from the top down.

    A named column that is used in a `with` scrolls when its rows overflow. Heights and gaps are given in pixels at
    an interface scale of 1.
    """

    def __init__(self, ui: Ui, rect: pygame.Rect, name: str = "") -> None:
        self.ui = ui
        self.rect = rect
        self._name = name
        self._top = rect.y - ui.scrolled.get(name, 0)
        self.y = self._top  # where the next row goes

    def __enter__(self) -> "Column":
        def scroll(notches: float) -> None:
            self.ui.scrolled[self._name] = max(0, self.ui.scrolled.get(self._name, 0) - self.ui.px(40 * notches))

        area = self.rect.inflate(self.ui.px(12), 0)
        self.ui.screen.set_clip(area)
        self.ui.add(HitArea(f"{self._name} rows", area, wheel=scroll))
        return self

    def __exit__(self, *_: object) -> None:
        length = self.y - self._top
        overflow = max(0, length - self.rect.height)
        scrolled = min(self.rect.y - self._top, overflow)
        self.ui.scrolled[self._name] = scrolled
        if overflow:
            self._draw_scroll_bar(length, scrolled)
        self.ui.screen.set_clip(None)

    def _draw_scroll_bar(self, length: int, scrolled: int) -> None:
        """Draw the bar for rows that are `length` pixels tall in all, of which `scrolled` are above the top."""
        ui = self.ui
        rect = self.rect
        overflow = length - rect.height
        thumb_height = max(ui.px(16), rect.height**2 // length)
        travel = rect.height - thumb_height

        def drag(pixel: Pixel) -> None:
            share = (pixel[1] - rect.y - thumb_height / 2) / max(1, travel)
            ui.scrolled[self._name] = round(overflow * min(1.0, max(0.0, share)))

        track = pygame.Rect(rect.right + 1, rect.y, ui.px(6), rect.height)
        hovered = ui.add(HitArea(f"{self._name} scroll bar", track, drag=drag))
        thumb = (rect.right + ui.px(3), rect.y + scrolled * travel // overflow, ui.px(3), thumb_height)
        ui.screen.fill(theme.WHITE if hovered else theme.FAINT, thumb)

    def row(self, height: float = 17, gap: float = 0) -> pygame.Rect:
        """Make room for a row and a gap below it, and return the row."""
        rect = pygame.Rect(self.rect.x, self.y, self.rect.width, self.ui.px(height))
        self.y = rect.bottom + self.ui.px(gap)
        return rect

    def cells(self, *shares: float, height: float = 21, gap: float = 3) -> list[pygame.Rect]:
        """Make room for a row, and return it as cells whose widths are in the proportion of `shares`."""
        row = self.row(height, gap)
        spans = _cell_spans(row.width, self.ui.px(3), shares)
        return [pygame.Rect(row.x + start, row.y, width, row.height) for start, width in spans]

    def rows(self, count: int, height: float) -> list[tuple[int, pygame.Rect]]:
        """Make room for many equal rows, and return those that are in view, each with its index."""
        rect = self.rect
        top = self.y
        pitch = self.ui.px(height)
        self.y += count * pitch
        first = max(0, (rect.top - top) // pitch)
        stop = min(count, (rect.bottom - top) // pitch + 1)
        return [
            (index, pygame.Rect(rect.x, top + index * pitch, rect.width, pitch)) for index in range(first, stop)
        ]

    def heading(self, text: str) -> None:
        """Draw a title in capitals, with a rule to its right."""
        if self.y > self._top:
            self.y += self.ui.px(6)
        row = self.row(17, 1)
        title = text.upper()
        self.ui.text(title, row, theme.FAINT, size=SMALL - 2, bold=True)
        rule_start = row.x + self.ui.width(title, SMALL - 2, bold=True) + self.ui.px(6)
        self.ui.screen.fill(theme.BUTTON, (rule_start, row.centery, max(0, row.right - rule_start), 1))

    def pair(self, name: str, value: str, colour: Colour = theme.TEXT, tip: str = "") -> None:
        """Draw a row with a name on the left and its value on the right."""
        row = self.row(PAIR_HEIGHT)
        if tip:
            self.ui.add(HitArea(f"about {name}", row, tip))
        self.ui.text(name, row, theme.FAINT)
        used = self.ui.width(name) + self.ui.px(8)
        self.ui.text(value, pygame.Rect(row.x + used, row.y, row.width - used, row.height), colour, "right")

    def note(self, text: str, colour: Colour = theme.FAINT, size: int = SMALL) -> pygame.Rect:
        """Draw wrapped text, and return the rectangle that it covers."""
        top = self.y
        for line in wrapped(text, self.ui.px(size), self.rect.width):
            self.ui.text(line, self.row(size - 2), colour, size=size)
        self.y += self.ui.px(3)
        return pygame.Rect(self.rect.x, top, self.rect.width, self.y - top)
