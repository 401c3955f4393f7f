"""What the window shows while a level is being read and built."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import TypeVar

import pygame

from sandbox.app import display
from sandbox.edges.model import Rule
from sandbox.level.model import Level
from sandbox.sim.simulation import Simulation
from sandbox.view import theme
from sandbox.view.ui import LARGE, Ui

_SHOW_PROGRESS_AFTER = 0.15  # seconds
_READING_SHARE = 0.3  # of the bar. The rest is for finding the ledges.
_HALF_READ_AFTER = 2.0  # seconds. A reader reports no progress, so its part of the bar fills ever more slowly.
_Result = TypeVar("_Result")


def _show_progress(ui: Ui, words: str, share: float) -> None:
    pygame.event.pump()
    ui.begin(display.surface())
    ui.screen.fill(theme.SKY)
    bar = pygame.Rect(0, 0, ui.px(420), ui.px(8))
    bar.center = ui.screen.get_rect().center
    ui.text(words, bar.inflate(ui.px(300), 0).move(0, -ui.px(30)), align="centre", size=LARGE)
    ui.screen.fill(theme.BUTTON, bar)
    ui.screen.fill(theme.BLUE, (*bar.topleft, bar.width * share, bar.height))
    display.show()


def while_showing(ui: Ui, words: str, read: Callable[[], _Result], news: Sequence[str] = ()) -> _Result:
    """Call `read` on another thread, and return its result.

    If that takes long, a bar creeps on, and the window still answers the desktop.
    The last of `news` takes the place of the words.
    """
    outcome: Future[_Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(read())
        except BaseException as error:
            outcome.set_exception(error)

    began = time.perf_counter()
    threading.Thread(target=run, daemon=True).start()
    while not wait([outcome], _SHOW_PROGRESS_AFTER).done:
        seconds = time.perf_counter() - began
        _show_progress(ui, news[-1] if news else words, _READING_SHARE * seconds / (seconds + _HALF_READ_AFTER))
    return outcome.result()


def build(ui: Ui, level: Level, rule: Rule) -> Simulation:
    """Return a simulation of a level, and show a progress bar if making it takes long enough to need one."""
    began = time.perf_counter()

    def progress(share: float) -> None:
        if time.perf_counter() - began > _SHOW_PROGRESS_AFTER:
            _show_progress(ui, f"Finding the ledges of {level.name}", _READING_SHARE + (1 - _READING_SHARE) * share)

    return Simulation(level, rule, progress)
