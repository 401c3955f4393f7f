"""A small interface toolkit. Drawing a widget also says what it does; events are answered from the last frame."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import pygame

from sandbox.view import theme
from sandbox.view.surfaces import opaque_surface
from sandbox.view.text import fitted, text_width, wrapped
from sandbox.view.text_entry import TextEdit
from sandbox.view.theme import Colour

Pixel = tuple[int, int]
Action = Callable[[], object]

BODY, SMALL, LARGE = 19, 17, 26  # font sizes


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
    """Copying this is quicker than filling."""
    surface = opaque_surface((max(0, size[0]), max(0, size[1])))
    surface.fill(theme.PANEL)
    return surface


class Ui:
    def __init__(self, screen: pygame.Surface) -> None:
        self.screen = screen
        self.scale = 1.0
        self.chosen_scale = 0.0  # At zero it follows the window's size.
        self.density = 1.0  # pixels to one of the desktop's points
        self.pointer: Pixel = (-1, -1)
        self.hit_areas: list[HitArea] = []
        self.held: HitArea | None = None
        self.typing: TextEdit | None = None
        self.scrolled: dict[str, int] = {}
        self.hovered = ""  # the name of the hit area under the pointer

    def begin(self, screen: pygame.Surface) -> None:
        width, height = screen.get_size()
        self.hovered = hit_area.name if (hit_area := self.held or self.at(self.pointer)) else ""
        self.screen, self.hit_areas = screen, []
        wanted = min(self.chosen_scale * self.density, width / 800, height / 450) or max(
            min(width / 1280, height / 720), min(self.density, width / 640, height / 400)
        )
        self.scale = max(1.0, wanted // 0.25 * 0.25)

    def px(self, size: float) -> int:
        return round(size * self.scale)

    def at(self, pixel: Pixel) -> HitArea | None:
        return next((hit_area for hit_area in reversed(self.hit_areas) if hit_area.rect.collidepoint(pixel)), None)

    def add(self, hit_area: HitArea) -> bool:
        """Returns whether the pointer is on it."""
        hit_area.rect = hit_area.rect.clip(self.screen.get_clip())
        self.hit_areas.append(hit_area)
        return hit_area.name == self.hovered

    def width(self, text: str, size: int = BODY, bold: bool = False) -> int:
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
        words, dx, dy = fitted(text, round(size * self.scale), colour, rect.width, align, bold or size >= LARGE)
        self.screen.blit(words, (rect.x + dx, rect.centery + dy))

    def panel(self, name: str, rect: pygame.Rect, floating: bool = False) -> None:
        self.add(HitArea(name, rect))
        if floating:
            pygame.draw.rect(self.screen, theme.PANEL, rect, border_radius=self.px(5))
            pygame.draw.rect(self.screen, theme.HOVER, rect, 1, border_radius=self.px(5))
        else:
            self.screen.blit(_backdrop(rect.size), rect)

    def button(
        self, name: str, rect: pygame.Rect, label: str, press: Action | None, tip: str = "", on: bool = False
    ) -> None:
        """One with no action is greyed."""
        hovered = self.add(HitArea(name, rect, tip, press))
        fill = theme.ACTIVE if on else theme.HOVER if hovered and press else theme.BUTTON
        pygame.draw.rect(self.screen, fill, rect, border_radius=self.px(3))
        self.text(label, rect, theme.TEXT if press else theme.DISABLED, "centre", SMALL)

    def checkbox(self, name: str, rect: pygame.Rect, label: str, on: bool, press: Action, tip: str = "") -> None:
        hovered = self.add(HitArea(name, rect, tip, press))
        box = pygame.Rect(rect.x, rect.centery - self.px(6), self.px(13), self.px(13))
        self.screen.fill(theme.ACTIVE if on else theme.HOVER if hovered else theme.BUTTON, box)
        if on:
            tick = [
                (box.x + box.width * x, box.y + box.height * y) for x, y in ((0.2, 0.5), (0.42, 0.72), (0.78, 0.24))
            ]
            pygame.draw.lines(self.screen, theme.WHITE, False, tick, self.px(2))
        self.text(
            label, pygame.Rect(box.right + self.px(6), rect.y, rect.right - box.right - self.px(6), rect.height)
        )

    def slider(
        self, name: str, rect: pygame.Rect, share: float, drag: Callable[[float], object], release: Action
    ) -> None:
        track = rect.inflate(-self.px(10), self.px(4) - rect.height)

        def dragged(pixel: Pixel) -> None:
            drag(min(1.0, max(0.0, (pixel[0] - track.x) / track.width)))

        hovered = self.add(HitArea(name, rect, drag=dragged, release=release))
        done = round(track.width * min(1.0, max(0.0, share)))
        self.screen.fill(theme.BUTTON, track)
        self.screen.fill(theme.BLUE, (*track.topleft, done, track.height))
        pygame.draw.circle(
            self.screen, theme.WHITE if hovered else theme.FAINT, (track.x + done, track.centery), self.px(5)
        )

    def field(
        self, name: str, rect: pygame.Rect, text: str, commit: Callable[[str], object], tip: str = ""
    ) -> None:
        inner, pressed = rect.inflate(-self.px(8), -self.px(4)), list[bool]()

        def point(pixel: Pixel) -> None:
            """The first press selects all. After that, a press places the caret and a drag selects."""
            typing = self.typing
            if typing is None or typing.name != name:
                self.typing = TextEdit(name, text, commit)
            elif not pressed or pressed[0]:
                places = range(typing.first_shown, len(typing.text) + 1)
                at = min(
                    places, key=lambda n: abs(inner.x + self.width(typing.text[places[0] : n], SMALL) - pixel[0])
                )
                typing.move_to(at, selecting=bool(pressed))
            pressed.append(typing is not None and typing.name == name)

        hovered = self.add(HitArea(name, rect, tip, partial(point, rect.center), point, takes_text=True))
        typing = self.typing if self.typing and self.typing.name == name else None
        if typing:  # Leaving another field may have changed what this one edits, since it was focused.
            typing.commit = commit
            if typing.fresh and typing.text != text:
                typing.text, typing.anchor, typing.caret = text, 0, len(text)
        self.screen.fill(theme.WELL, rect)
        pygame.draw.rect(self.screen, theme.BLUE if typing else theme.HOVER if hovered else theme.BUTTON, rect, 1)
        self.text(self._mark_selection(typing, inner) if typing else text, inner, size=SMALL)

    def _mark_selection(self, typing: TextEdit, inner: pygame.Rect) -> str:
        """Draw the selection and the caret.

        Returns the part of the text that shows, which always holds the caret.
        """
        text, first = typing.text, min(typing.first_shown, typing.caret)
        first = max(first, typing.caret - inner.width // 2)
        while first < typing.caret and self.width(text[first : typing.caret], SMALL) > inner.width - 2:
            first += 1
        while first and self.width(text[first - 1 : first + inner.width // 2], SMALL) <= inner.width - 2:
            first -= 1
        typing.first_shown, shown = first, text[first : first + inner.width // 2]
        while shown and self.width(shown, SMALL) > inner.width:
            shown = shown[:-1]
        left, right, caret = (
            self.width(shown[: max(0, at - first)], SMALL) for at in (*typing.selection, typing.caret)
        )
        self.screen.fill(theme.ACTIVE, (inner.x + left, inner.y, right - left, inner.height))
        self.screen.fill(theme.WHITE, (inner.x + caret, inner.y, 1, inner.height))
        return shown

    def finish_typing(self) -> None:
        typing, self.typing = self.typing, None
        if typing and not typing.fresh:
            typing.commit(typing.text)

    def type_key(self, key: int, letter: str = "", shift: bool = False, command: bool = False) -> None:
        """A key that is not a character, pressed in a field."""
        typing = self.typing
        if typing and key not in (pygame.K_RETURN, pygame.K_KP_ENTER, pygame.K_TAB):
            typing.press(key, letter, shift, command)
        elif typing:
            self.finish_typing()
            fields = [hit_area for hit_area in self.hit_areas if hit_area.takes_text]
            after = [b for a, b in zip(fields, fields[1:]) if a.name == typing.name]
            if key == pygame.K_TAB and after and after[0].press:
                after[0].press()

    def type_text(self, text: str) -> None:
        if self.typing:
            self.typing.insert(text)

    def tooltip(self) -> bool:
        """Returns whether there was one to draw."""
        hit_area = None if self.held else self.at(self.pointer)
        if not hit_area or not hit_area.tip:
            return False
        lines = wrapped(hit_area.tip, self.px(SMALL), self.px(300))
        size = (max(self.width(line, SMALL) for line in lines) + self.px(14), self.px(16 * len(lines) + 8))
        rect = pygame.Rect((hit_area.rect.x, hit_area.rect.bottom + self.px(5)), size)
        if rect.bottom > self.screen.get_height():
            rect.bottom = hit_area.rect.top - self.px(5)
        rect.clamp_ip(self.screen.get_rect())
        pygame.draw.rect(self.screen, theme.TEXT, rect, border_radius=self.px(3))
        inner = rect.inflate(-self.px(12), -self.px(8))
        for number, line in enumerate(lines):
            row = pygame.Rect(inner.x, inner.y + number * self.px(16), inner.width, self.px(16))
            self.text(line, row, theme.INK, size=SMALL)
        return True
