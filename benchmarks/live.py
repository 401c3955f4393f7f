"""A real game's own player in the window: its frames, the delay of a key, seeks, and the memory of a long play."""

import random
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil
import pygame

from benchmarks.frames import FRAME_STEPS, percentile
from benchmarks.report import Line, against_bullet, seconds
from benchmarks.window_loop import Frame, UserScript, play, post
from sandbox.app.display import open_display
from sandbox.app.window import FRAME_RATE, Window
from sandbox.cli.options import parse
from sandbox.cli.window import game_window
from sandbox.engine.live.runner import GameRunner
from sandbox.view.ui import Ui

_KEYS = (pygame.KSCAN_W, pygame.KSCAN_A, pygame.KSCAN_S, pygame.KSCAN_D, pygame.KSCAN_SPACE)
_PLAY_SECONDS = 600
_PACED_SECONDS = 20
_MOST_KEY_FRAMES = 3
_MOST_SEEK_SECONDS = 0.1
_MOST_MEGABYTES = 200


def measure_live(scene: Path, bullet_step: float) -> Iterator[Line]:
    """Play a level that is steered with W, A, S, D and Space, and that starts again when its player falls."""
    with closing(GameRunner()) as runner:
        window = game_window(Ui(open_display((1280, 720))), parse([str(scene), "--live"]), runner)
        window.draw(finish=True)
        yield _key_delay(window)
        yield _pace(window)
        lines: list[Line] = []
        timings = play(window, partial(_long_play, lines))
    yield against_bullet("Live, frame to frame, p99", percentile(timings.frames, 99), bullet_step, FRAME_STEPS)
    yield from lines


def _set_key(scancode: int, is_down: bool) -> None:
    post(pygame.KEYDOWN if is_down else pygame.KEYUP, key=0, scancode=scancode, mod=0)


def _roam(rng: random.Random) -> None:
    """Now and then, press or let go of one key."""
    if rng.random() < 0.1:
        _set_key(rng.choice(_KEYS), rng.random() < 0.4)


def _key_delay(window: Window) -> Line:
    """Jump from rest ten times, and count the frames from each press until one shows the player rising."""
    source = window.work.source
    delays = []
    for _ in range(10):
        for _ in range(2 * FRAME_RATE):
            window.frame(1 / FRAME_RATE)
        _set_key(pygame.KSCAN_SPACE, True)
        frames = 0
        while source.log.line(source.tick).vv <= 0 and frames < FRAME_RATE:
            window.frame(1 / FRAME_RATE)
            frames += 1
        _set_key(pygame.KSCAN_SPACE, False)
        delays.append(frames)
    slowest = max(delays)
    return Line(
        "Live, frames from a key to its effect", str(slowest), f"{_MOST_KEY_FRAMES}", slowest <= _MOST_KEY_FRAMES
    )


def _pace(window: Window) -> Line:
    """Run by the real clock, and count the game's ticks."""
    source = window.work.source
    rng = random.Random(0)
    first_tick = source.tick
    began = time.perf_counter()
    frame_seconds = 0.0
    while time.perf_counter() < began + _PACED_SECONDS:
        _roam(rng)
        window.frame(frame_seconds)
        frame_seconds = window.queue.wait_for_frame(1 / FRAME_RATE)
    rate = (source.tick - first_tick) / (time.perf_counter() - began)
    return Line("Live, ticks a second", f"{rate:.1f}", f"{source.tick_rate:g}", rate > 0.99 * source.tick_rate)


def _long_play(lines: list[Line], window: Window) -> UserScript:
    """Roam for ten minutes of the game's time. Then add the rows for memory and for seeks to `lines`."""
    source = window.work.source
    rng = random.Random(1)
    memory_before = _megabytes()
    last_tick = source.tick + _PLAY_SECONDS * source.tick_rate
    while source.tick < last_tick:
        if window.work.playback.paused:
            raise RuntimeError(f"The play stopped at tick {source.tick}: {window.work.notices.problem}")
        _roam(rng)
        yield Frame.PLAIN
    growth = _megabytes() - memory_before
    work = "Live, memory that ten minutes add, with Godot's"
    lines.append(Line(work, f"{growth:.0f} MB", f"{_MOST_MEGABYTES} MB", growth < _MOST_MEGABYTES))

    ticks = [source.log.last - rng.randrange(round(60 * source.tick_rate)) for _ in range(200)]
    took = percentile([seconds(partial(_show_tick, window, tick)) for tick in ticks], 95)
    work = "Live, a seek in the last minute with its frame, p95"
    lines.append(Line(work, f"{took * 1e3:.1f} ms", f"{_MOST_SEEK_SECONDS * 1e3:g} ms", took < _MOST_SEEK_SECONDS))


def _show_tick(window: Window, tick: int) -> None:
    window.work.playback.seek(tick)
    window.queue.begin_frame()
    window.draw()


def _megabytes() -> float:
    """Return the memory that this process and its children hold."""
    process = psutil.Process()
    return float(sum(member.memory_info().rss for member in (process, *process.children(recursive=True))) / 1e6)
