"""Parts of the interface that are drawn again only when what they show has changed."""

from dataclasses import dataclass

import pygame

from sandbox.view.surfaces import opaque_surface
from sandbox.view.ui import Action, HitArea, Ui


@dataclass(frozen=True, slots=True)
class _Drawing:
    stamp: object
    hovered: str
    surface: pygame.Surface
    hit_areas: list[HitArea]
    names: frozenset[str]  # of the hit areas


class Retained:
    """The pixels and the hit areas of some widgets on a plain background, which are kept between frames."""

    def __init__(self, ui: Ui) -> None:
        self._ui = ui
        self._drawing: _Drawing | None = None

    def draw(self, rect: pygame.Rect, shows: object, draw: Action) -> None:
        """Call `draw` to fill a rectangle, or repeat what it drew before.

        `shows` must differ whenever the widgets would, other than by their place, the scale and the pointer.
        """
        ui = self._ui
        stamp = (rect.copy(), ui.screen.get_clip(), ui.scale, shows)
        drawing = self._drawing
        if drawing and drawing.stamp == stamp and not self._hover_changed(drawing):
            ui.screen.blit(drawing.surface, rect)
            ui.hit_areas += drawing.hit_areas
            return
        first = len(ui.hit_areas)
        draw()
        surface = opaque_surface((max(0, rect.width), max(0, rect.height)))
        surface.blit(ui.screen, (0, 0), rect)
        hit_areas = ui.hit_areas[first:]
        names = frozenset(hit_area.name for hit_area in hit_areas)
        self._drawing = _Drawing(stamp, ui.hovered, surface, hit_areas, names)

    def _hover_changed(self, drawing: _Drawing) -> bool:
        """Return whether the pointer has entered or left one of the widgets."""
        hovered = self._ui.hovered
        return hovered != drawing.hovered and not drawing.names.isdisjoint((hovered, drawing.hovered))
