"""The desktop's window, and the surface that is shown in it."""

import contextlib
import os
from typing import Any

import pygame

from sandbox.app.input.gamepads import start_gamepads
from sandbox.errors import InputError
from sandbox.view.text import forget_fonts

USUAL_SIZE = (1280, 720)  # on a desktop of 1920 by 1080, or less
_IN_POINTS = ("cocoa", "wayland")  # SDL's drivers that measure a window in points, which may be several pixels


class _DenseWindow:
    """A window with all of a Retina display's pixels.

    `pygame.display` cannot ask for one, so this has a renderer. Only pygame-ce passes the request on to SDL.
    """

    def __init__(self, size: tuple[int, int]) -> None:
        from pygame._sdl2 import video

        self._video: Any = video
        self.window = self._video.Window("Ledgelab", size, resizable=True, allow_high_dpi=True)
        self._renderer = self._video.Renderer(self.window)
        self._surface = pygame.Surface((0, 0))
        self._texture: Any = None

    def surface(self) -> pygame.Surface:
        self._renderer.set_viewport(None)  # The viewport is then the renderer's whole output, in pixels.
        size = self._renderer.get_viewport().size
        if size != self._surface.get_size():
            self._surface = pygame.Surface(size, 0, 32)
            self._texture = self._video.Texture(self._renderer, size, streaming=True)
        return self._surface

    def show(self) -> None:
        if self._texture:
            self._texture.update(self._surface)
            self._texture.draw()
            self._renderer.present()

    @property
    def density(self) -> float:
        return float(self._surface.get_width() / self.window.size[0]) or 1.0


_dense: list[_DenseWindow] = []  # the open one, if it is of that kind


def open_display(size: tuple[int, int] | None = None) -> pygame.Surface:
    """Open the window and return its surface. If no size is given, choose one that suits the desktop."""
    # Windows would otherwise stretch the picture on a scaled display. The hint is read when video starts.
    os.environ.setdefault("SDL_WINDOWS_DPI_AWARENESS", "permonitorv2")
    try:
        pygame.display.init()
        pygame.font.init()
        start_gamepads()
        size = size or size_for(pygame.display.get_desktop_sizes()[0])
        in_points = pygame.display.get_driver() in _IN_POINTS
        if in_points and getattr(pygame, "IS_CE", False) and os.environ.get("SDL_VIDEO_HIGHDPI_DISABLED") != "1":
            with contextlib.suppress(ImportError, TypeError, RuntimeError):  # A blurred window is better than none.
                _dense[:] = [_DenseWindow(size)]
        if not _dense:
            pygame.display.set_mode(size, pygame.RESIZABLE)
    except pygame.error as error:
        raise InputError(f"cannot open a window ({error}); `shot` draws one without a display") from None
    set_title("Ledgelab")
    pygame.key.set_repeat(300, 35)
    return surface()


def size_for(desktop: tuple[int, int]) -> tuple[int, int]:
    """Return the size of the window for a desktop. A larger desktop gets a larger one, in steps of a quarter."""
    scale = _scale_for(desktop)
    return round(USUAL_SIZE[0] * scale), round(USUAL_SIZE[1] * scale)


def usual_scale() -> float:
    """Return the scale of the interface on this desktop. It does not depend on the size of the window."""
    return _scale_for(pygame.display.get_desktop_sizes()[0])


def _scale_for(desktop: tuple[int, int]) -> float:
    return max(1.0, min(desktop[0] / 1920, desktop[1] / 1080) // 0.25 * 0.25)


def require_a_screen() -> None:
    """Raise InputError if there is no display. SDL would draw to nowhere, and the program would seem to hang."""
    if pygame.display.get_driver() in ("offscreen", "dummy") and not os.environ.get("SDL_VIDEODRIVER"):
        raise InputError("there is no display to open a window on; `shot` draws one without")


def close_display() -> None:
    """Close the window, and shut pygame down."""
    forget_fonts()
    _dense.clear()
    pygame.quit()


def surface() -> pygame.Surface:
    """Return the surface to draw on. It is another one after the window has been resized."""
    screen = _dense[0].surface() if _dense else pygame.display.get_surface()
    assert screen
    return screen


def show() -> None:
    """Put what has been drawn on the screen."""
    if _dense:
        _dense[0].show()
    else:
        pygame.display.flip()


def density() -> float:
    """Return the number of pixels in one of the points by which the pointer is measured."""
    return _dense[0].density if _dense else 1.0


def set_title(title: str) -> None:
    """Set the text of the window's title bar."""
    if _dense:
        _dense[0].window.title = title
    else:
        pygame.display.set_caption(title)
