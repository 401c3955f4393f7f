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
_Result = TypeVar("_Result")


def show_progress(ui: Ui, words: str, share: float) -> None:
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
    """Read a file on another thread.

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
        show_progress(ui, news[-1] if news else words, 0.3 * seconds / (seconds + 2))
    return outcome.result()


def build(ui: Ui, level: Level, rule: Rule) -> Simulation:
    """A simulation, with a progress bar if that takes long enough to need one."""
    began = time.perf_counter()

    def progress(share: float) -> None:
        if time.perf_counter() - began > _SHOW_PROGRESS_AFTER:
            show_progress(ui, f"Finding the ledges of {level.name}", 0.3 + 0.7 * share)

    return Simulation(level, rule, progress)
