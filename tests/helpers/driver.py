"""Drives the real window by posting the events that a keyboard and a mouse would."""

import time
from contextlib import contextmanager

import pygame

from sandbox import Level, Simulation
from sandbox.app.display import open_display
from sandbox.app.window import Window
from sandbox.formats.loading import LevelLoader
from sandbox.view.ui import Ui

_SCANCODES = {
    "left shift": "LSHIFT",
    "left ctrl": "LCTRL",
    "left alt": "LALT",
    "=": "EQUALS",
    ".": "PERIOD",
    ",": "COMMA",
}
_SHORT = {"shift": "left shift", "ctrl": "left ctrl", "alt": "left alt"}


class User:
    """Someone at the window, who presses keys, points and types. Each action is followed by a frame."""

    def __init__(self, level, size=(1280, 720), is_plain=False):
        """A plain window has no hints, does not polish its picture, and starts close to the player."""
        ui = Ui(open_display(size))
        pygame.event.clear()
        if not isinstance(level, Level):
            level = LevelLoader().open(level)
        self.window = Window(ui, Simulation(level), LevelLoader())
        self.work = self.window.work
        self.work.shown.polish = self.work.shown.first_steps = not is_plain
        camera = self.work.panes.main.camera
        close_view = (camera.centre, camera.projection)
        self.window.files.on_opened()
        if is_plain and not self.work.navigator.is_large:
            camera.centre, camera.projection = close_view
            self.work.panes.camera_detached = False
            self.work.panes.close_up = None
        self.settle()

    @classmethod
    def at(cls, window):
        """Return a user at a window that is already open."""
        user = cls.__new__(cls)
        user.window = window
        user.work = window.work
        user.settle()
        return user

    @property
    def sim(self):
        return self.work.sim

    @property
    def screen(self):
        return pygame.display.get_surface()

    def post(self, kind, **values):
        pygame.event.post(pygame.event.Event(kind, **values))

    def wait(self, frames=1):
        for _ in range(frames):
            self.window.frame(1 / 60)

    def wait_for(self, condition, seconds=120):
        """Run frames until work in another process has made a condition true."""
        give_up = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < give_up
            self.wait()
            time.sleep(0.002)

    def settle(self):
        self.window.draw(finish=True)

    def _key(self, kind, name):
        name = _SHORT.get(name, name)
        scancode = getattr(pygame, f"KSCAN_{_SCANCODES.get(name, name.upper().replace(' ', ''))}", 0)
        self.post(kind, key=pygame.key.key_code(name), scancode=scancode, mod=0)

    @contextmanager
    def holding(self, *names):
        for name in names:
            self._key(pygame.KEYDOWN, name)
        yield
        for name in reversed(names):
            self._key(pygame.KEYUP, name)

    def press(self, *chords):
        for chord in chords:
            with self.holding(*chord.split("+")):
                pass
            self.wait()

    def type(self, text, then="return"):
        self.post(pygame.TEXTINPUT, text=text)
        self.press(then)

    def pixel(self, where, pane=0):
        """Return the pixel of a widget that is named, or of a point of the world. A pixel stands for itself."""
        if isinstance(where, str):
            return next(
                hit_area.rect.center
                for hit_area in reversed(self.work.ui.hit_areas)
                if hit_area.name == where and hit_area.rect
            )
        return tuple(map(int, self.work.panes.shown[pane].camera.project(where))) if len(where) == 3 else where

    def move(self, where, pane=0):
        self.post(pygame.MOUSEMOTION, pos=self.pixel(where, pane), rel=(0, 0), buttons=(0, 0, 0))
        self.wait()

    @contextmanager
    def pressing(self, where, button=1, pane=0):
        self.settle()
        self.post(pygame.MOUSEBUTTONDOWN, pos=self.pixel(where, pane), button=button)
        self.wait()
        yield
        self.post(pygame.MOUSEBUTTONUP, pos=self.work.ui.pointer, button=button)
        self.wait()

    def click(self, *places, pane=0):
        for where in places:
            with self.pressing(where, pane=pane):
                pass

    def drag(self, start, end, button=1, pane=0, steps=4):
        first = pygame.Vector2(self.pixel(start, pane))
        last = self.pixel(end, pane)
        with self.pressing(start, button, pane):
            for step in range(1, steps + 1):
                self.move(tuple(map(round, first.lerp(last, step / steps))))

    def fill(self, field, text):
        self.click(field)
        self.type(text)
