"""A small interface toolkit. Drawing a widget also says what it does; events are answered from the last frame."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import pairwise

import pygame

from sandbox.view import theme
from sandbox.view.surfaces import opaque_surface
from sandbox.view.text import fitted, text_width, wrapped
from sandbox.view.text_entry import TextEdit
from sandbox.view.theme import Colour

Pixel = tuple[int, int]
Action = Callable[[], object]

# Font sizes.
BODY = 19
SMALL = 17
LARGE = 26

_CHECK_MARK = ((0.2, 0.5), (0.42, 0.72), (0.78, 0.24))  # in shares of its box


@dataclass
class HitArea:
    """A place that answers the pointer. With no actions, it only keeps clicks from what is behind it."""

    name: str
    rect: pygame.Rect
    tip: str = ""
    press: Action | None = None
    drag: Callable[[Pixel], object] | None = None  # also called for the press
    release: Action | None = None
    wheel: Callable[[float], object] | None = None
    takes_text: bool = False


@lru_cache(maxsize=8)
def _backdrop(size: tuple[int, int]) -> pygame.Surface:
    """Return a panel's background, since copying one is quicker than filling."""
    width, height = size
    surface = opaque_surface((max(0, width), max(0, height)))
    surface.fill(theme.PANEL)
    return surface


def _fill_colour(is_on: bool, is_hovered: bool) -> Colour:
    if is_on:
        return theme.ACTIVE
    return theme.HOVER if is_hovered else theme.BUTTON


class Ui:
    """The widgets, and the state that they keep between frames. A widget is known by its name."""

    def __init__(self, screen: pygame.Surface) -> None:
        self.screen = screen
        self.scale = 1.0
        self.chosen_scale = 0.0  # At zero it is the usual one.
        self.usual_scale = 1.0  # for this desktop
        self.density = 1.0  # pixels to one of the desktop's points
        self.pointer: Pixel = (-1, -1)
        self.hit_areas: list[HitArea] = []
        self.held: HitArea | None = None  # where the pointer was pressed, until it is let go
        self.typing: TextEdit | None = None
        self.scrolled: dict[str, int] = {}  # pixels, by the name of a column
        self.hovered = ""  # the name of the hit area under the pointer

    def begin(self, screen: pygame.Surface) -> None:
        """Start a frame: note what is under the pointer, forget the old hit areas, and choose the scale."""
        hit_area = self.held or self.at(self.pointer)
        self.hovered = hit_area.name if hit_area else ""
        self.screen = screen
        self.hit_areas = []
        self.scale = self._scale_for(*screen.get_size())

    def _scale_for(self, width: int, height: int) -> float:
        """Return the interface scale for a window. It goes in quarters, and is limited so that the panels fit."""
        scale_in_points = self.chosen_scale or self.usual_scale
        wanted = scale_in_points * self.density
        scale = min(wanted, width / 640, height / 400)
        if self.chosen_scale or self.usual_scale > 1:
            scale = min(scale, width / 800, height / 450)
        return max(1.0, scale // 0.25 * 0.25)

    def px(self, size: float) -> int:
        """Convert a size at an interface scale of 1 to pixels."""
        return round(size * self.scale)

    def at(self, pixel: Pixel) -> HitArea | None:
        """Return the frontmost hit area at a pixel."""
        for hit_area in reversed(self.hit_areas):
            if hit_area.rect.collidepoint(pixel):
                return hit_area
        return None

    def add(self, hit_area: HitArea) -> bool:
        """Put a hit area in front of the others, and return whether the pointer is on it."""
        hit_area.rect = hit_area.rect.clip(self.screen.get_clip())
        self.hit_areas.append(hit_area)
        return hit_area.name == self.hovered

    def width(self, text: str, size: int = BODY, bold: bool = False) -> int:
        """Return the width of a line of text in pixels."""
        return text_width(text, self.px(size), bold)

    def text(
        self,
        text: str,
        rect: pygame.Rect,
        colour: Colour = theme.TEXT,
        align: str = "left",
        size: int = BODY,
        bold: bool = False,
    ) -> None:
        """Draw a line of text, shortened to fit a rectangle. `align` is "left", "centre" or "right"."""
        picture, dx, dy = fitted(text, round(size * self.scale), colour, rect.width, align, bold or size >= LARGE)
        self.screen.blit(picture, (rect.x + dx, rect.centery + dy))

    def panel(self, name: str, rect: pygame.Rect, floating: bool = False) -> None:
        """Draw a background that keeps clicks from what is behind it. A floating one has a rounded border."""
        self.add(HitArea(name, rect))
        if floating:
            pygame.draw.rect(self.screen, theme.PANEL, rect, border_radius=self.px(5))
            pygame.draw.rect(self.screen, theme.HOVER, rect, 1, border_radius=self.px(5))
        else:
            self.screen.blit(_backdrop(rect.size), rect)

    def card(self, name: str, rect: pygame.Rect) -> None:
        """Draw the background of a card that lies over the view, with a thin border."""
        self.panel(name, rect)
        pygame.draw.rect(self.screen, theme.BUTTON, rect, 1)

    def button(
        self, name: str, rect: pygame.Rect, label: str, press: Action | None, tip: str = "", on: bool = False
    ) -> None:
        """Draw a button, which is greyed if it has no action."""
        hovered = self.add(HitArea(name, rect, tip, press))
        fill = _fill_colour(on, hovered and press is not None)
        pygame.draw.rect(self.screen, fill, rect, border_radius=self.px(3))
        self.text(label, rect, theme.TEXT if press else theme.DISABLED, "centre", SMALL)

    def checkbox(self, name: str, rect: pygame.Rect, label: str, on: bool, press: Action, tip: str = "") -> None:
        hovered = self.add(HitArea(name, rect, tip, press))
        box = pygame.Rect(rect.x, rect.centery - self.px(6), self.px(13), self.px(13))
        self.screen.fill(_fill_colour(on, hovered), box)
        if on:
            check_mark = [(box.x + box.width * x, box.y + box.height * y) for x, y in _CHECK_MARK]
            pygame.draw.lines(self.screen, theme.WHITE, False, check_mark, self.px(2))
        label_left = box.right + self.px(6)
        self.text(label, pygame.Rect(label_left, rect.y, rect.right - label_left, rect.height))

    def slider(
        self, name: str, rect: pygame.Rect, share: float, drag: Callable[[float], object], release: Action
    ) -> None:
        """Draw a slider at a share of its length. `drag` is given each new share, from 0 to 1."""
        track = rect.inflate(-self.px(10), self.px(4) - rect.height)

        def dragged(pixel: Pixel) -> None:
            drag(min(1.0, max(0.0, (pixel[0] - track.x) / track.width)))

        hovered = self.add(HitArea(name, rect, drag=dragged, release=release))
        filled = round(track.width * min(1.0, max(0.0, share)))
        self.screen.fill(theme.BUTTON, track)
        self.screen.fill(theme.BLUE, (*track.topleft, filled, track.height))
        knob_colour = theme.WHITE if hovered else theme.FAINT
        pygame.draw.circle(self.screen, knob_colour, (track.x + filled, track.centery), self.px(5))

    def field(
        self, name: str, rect: pygame.Rect, text: str, commit: Callable[[str], object], tip: str = ""
    ) -> None:
        """Draw a text field. `commit` is given the new text when the field is left after a change."""
        inner = rect.inflate(-self.px(8), -self.px(4))
        is_dragging = False
        was_focused_at_press = False

        def point(pixel: Pixel) -> None:
            """Select all at the first press. After that, a press places the caret and a drag selects."""
            nonlocal is_dragging, was_focused_at_press
            typing = self._typing_in(name)
            if not is_dragging:
                was_focused_at_press = typing is not None
            if typing is None:
                self.typing = TextEdit(name, text, commit)
            elif was_focused_at_press:
                typing.move_to(self._caret_near(typing, pixel[0] - inner.x), selecting=is_dragging)
            is_dragging = True

        hovered = self.add(HitArea(name, rect, tip, partial(point, rect.center), point, takes_text=True))
        self.screen.fill(theme.WELL, rect)
        typing = self._typing_in(name)
        if typing is None:
            pygame.draw.rect(self.screen, theme.HOVER if hovered else theme.BUTTON, rect, 1)
            self.text(text, inner, size=SMALL)
            return
        # Leaving another field may have changed what this one edits, since it was focused.
        typing.commit = commit
        if typing.fresh and typing.text != text:
            typing.text = text
            typing.select_all()
        pygame.draw.rect(self.screen, theme.BLUE, rect, 1)
        self._draw_typing(typing, inner)

    def _typing_in(self, name: str) -> TextEdit | None:
        """Return the text that is being edited, if the field of this name has the keyboard."""
        if self.typing and self.typing.name == name:
            return self.typing
        return None

    def _caret_near(self, typing: TextEdit, x: int) -> int:
        """Return the place in a field's text that is nearest to `x` pixels from the field's left end."""
        first = typing.first_shown
        places = range(first, len(typing.text) + 1)
        return min(places, key=lambda place: abs(self.width(typing.text[first:place], SMALL) - x))

    def _scroll_to_caret(self, typing: TextEdit, width: int) -> str:
        """Scroll a field so that its caret is in view, and return the part of the text that shows."""
        text = typing.text
        most_characters = width // 2  # This spares measuring the whole of a very long text.
        first = max(min(typing.first_shown, typing.caret), typing.caret - most_characters)
        while first < typing.caret and self.width(text[first : typing.caret], SMALL) > width - 2:
            first += 1
        while first and self.width(text[first - 1 : first + most_characters], SMALL) <= width - 2:
            first -= 1
        typing.first_shown = first
        shown = text[first : first + most_characters]
        while shown and self.width(shown, SMALL) > width:
            shown = shown[:-1]
        return shown

    def _draw_typing(self, typing: TextEdit, inner: pygame.Rect) -> None:
        """Draw the selection, the caret and the text of the field that has the keyboard."""
        shown = self._scroll_to_caret(typing, inner.width)

        def x_of(place: int) -> int:
            return inner.x + self.width(shown[: max(0, place - typing.first_shown)], SMALL)

        start, end = typing.selection
        self.screen.fill(theme.ACTIVE, (x_of(start), inner.y, x_of(end) - x_of(start), inner.height))
        self.screen.fill(theme.WHITE, (x_of(typing.caret), inner.y, 1, inner.height))
        self.text(shown, inner, size=SMALL)

    def finish_typing(self) -> None:
        """Leave the field that has the keyboard, and commit its text if anything was typed."""
        typing = self.typing
        self.typing = None
        if typing and not typing.fresh:
            typing.commit(typing.text)

    def type_key(self, key: int, letter: str = "", shift: bool = False, command: bool = False) -> None:
        """Act on a key that is not a character, if a field has the keyboard."""
        typing = self.typing
        if typing is None:
            return
        if key in (pygame.K_RETURN, pygame.K_KP_ENTER):
            self.finish_typing()
        elif key == pygame.K_TAB:
            self.finish_typing()
            self._focus_field_after(typing.name)
        else:
            typing.press(key, letter, shift, command)

    def _focus_field_after(self, name: str) -> None:
        fields = [hit_area for hit_area in self.hit_areas if hit_area.takes_text]
        for field, next_field in pairwise(fields):
            if field.name == name and next_field.press:
                next_field.press()
                return

    def type_text(self, text: str) -> None:
        if self.typing:
            self.typing.insert(text)

    def tooltip(self) -> bool:
        """Draw the tip of what is under the pointer, and return whether there was one."""
        hit_area = None if self.held else self.at(self.pointer)
        if not hit_area or not hit_area.tip:
            return False
        lines = wrapped(hit_area.tip, self.px(SMALL), self.px(300))
        width = max(self.width(line, SMALL) for line in lines) + self.px(14)
        height = self.px(16 * len(lines) + 8)
        rect = pygame.Rect(hit_area.rect.x, hit_area.rect.bottom + self.px(5), width, height)
        if rect.bottom > self.screen.get_height():
            rect.bottom = hit_area.rect.top - self.px(5)
        rect.clamp_ip(self.screen.get_rect())
        pygame.draw.rect(self.screen, theme.TEXT, rect, border_radius=self.px(3))
        inner = rect.inflate(-self.px(12), -self.px(8))
        for number, line in enumerate(lines):
            row = pygame.Rect(inner.x, inner.y + number * self.px(16), inner.width, self.px(16))
            self.text(line, row, theme.INK, size=SMALL)
        return True
