"""The window: frames through its real event loop, starting up, and standing idle."""

import math
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import pygame

from benchmarks.levels import loaded, roaming
from benchmarks.report import Line, best_of, in_ticks, seconds
from benchmarks.ticks import ours, tick_of
from sandbox import Edit, ReachMap, Simulation, reach
from sandbox.analysis.workers import cores
from sandbox.app.display import close_display, open_display
from sandbox.app.panes import Pane
from sandbox.app.window import Window
from sandbox.formats.loading import DEFAULT_LEVEL, LevelLoader, find_level
from sandbox.geometry.vec import grown
from sandbox.view.ui import Ui

Scene = Callable[[Window, Path], Iterator[None]]  # prepares each frame, and yields for it to be timed

_FIRST_FRAME = """
import os, sys
from sandbox.cli.main import main
from sandbox.cli.window import Window
draw = Window.draw
Window.draw = lambda window, **how: (draw(window, **how), os._exit(0))
sys.exit(main(sys.argv[1:]) or 3)
"""


def _post(kind: int, **values: object) -> None:
    pygame.event.post(pygame.event.Event(kind, values))


def _places(window: Window, path: Path, count: int) -> Iterator[int]:
    """Put the player at the start of each of the first outings, with the picture whole."""
    for number, bot_run in enumerate(roaming(path)[:count]):
        start = bot_run.start
        window.work.session.apply(Edit(place=start))
        window.work.panes.camera_detached = False
        window.work.panes.follow_player(start.position, 60.0)
        window.draw(finish=True)
        yield number


def running(window: Window, path: Path) -> Iterator[None]:
    for number in _places(window, path, 4):
        window.work.playback.route.extend(roaming(path)[number].controls)
        while window.work.playback.route:
            yield


def circling(button: int, start: tuple[int, int]) -> Iterator[None]:
    _post(pygame.MOUSEBUTTONDOWN, pos=start, button=button)
    for turn in (math.tau * n / 60 for n in range(1, 61)):
        pixel = (start[0] + round(50 * math.sin(turn)), start[1] + round(30 - 30 * math.cos(turn)))
        _post(pygame.MOUSEMOTION, pos=pixel)
        yield
    _post(pygame.MOUSEBUTTONUP, pos=start, button=button)
    yield


def dragging(window: Window, path: Path) -> Iterator[None]:
    """A box that the editor adds, with no snapping, so that every frame re-clips."""
    work = window.work
    work.snap.grid, work.snap.faces = 0.0, False
    for _ in _places(window, path, 10):
        pane, (x, y, z) = work.panes.main, work.sim.player.position
        pixels = [pixel_of(window, (x + dx, y, z + dz)) for dx in (1.5, -1.5, 0) for dz in (1.5, -1.5, 0)]
        work.ui.pointer = min(pixels, key=lambda pixel: round(abs(pane.pick_at(pixel).point[1] - y)))
        window.commands["box"].run()
        window.draw(finish=True)
        if showing := pixels_of(pane, work.selection.ids[0]):
            yield from circling(pygame.BUTTON_LEFT, showing[len(showing) // 2])


def dragging_its_own(window: Window, path: Path) -> Iterator[None]:
    """Whatever is under the pointer, which is mostly a floor or a wall that fills much of the picture."""
    window.work.snap.grid, window.work.snap.faces = 0.0, False
    for number in _places(window, path, 10):
        x, y = window.work.panes.main.camera.rect.center
        yield from circling(
            pygame.BUTTON_LEFT, (x + round(140 * math.sin(number)), y + round(90 * math.cos(number)))
        )


def scrubbing(window: Window, path: Path) -> Iterator[None]:
    """To and fro along the timeline, over a run in which the nearest bodies were dragged, one after another."""
    work = window.work
    next(_places(window, path, 1))
    world, foot = work.sim.world, work.sim.player.position
    near = sorted({piece.body.id for piece in world.near(grown((*foot, *foot), 6.0))})
    for tick, held in enumerate(roaming(path)[0].controls):
        if tick % 60 >= 40:
            body = world.bodies[near[tick // 60 % len(near)]]
            work.session.apply(Edit((body.shifted((0.01, 0.0, 0.0)),)))
        work.session.step(held)
    work.playback.paused, work.timeline_seconds = True, work.sim.tick * work.sim.settings.dt
    work.playback.seek(0)
    window.draw(finish=True)
    strip = next(hit_area.rect for hit_area in work.ui.hit_areas if hit_area.name == "timeline")
    across = range(strip.left, strip.right, 6)
    _post(pygame.MOUSEBUTTONDOWN, pos=strip.midleft, button=pygame.BUTTON_LEFT)
    for x in (*across, *reversed(across)):
        _post(pygame.MOUSEMOTION, pos=(x, strip.centery))
        yield
    _post(pygame.MOUSEBUTTONUP, pos=strip.midleft, button=pygame.BUTTON_LEFT)
    yield


def orbiting(window: Window, path: Path) -> Iterator[None]:
    for _ in _places(window, path, 5):
        yield from circling(pygame.BUTTON_RIGHT, window.work.panes.main.camera.rect.center)


def zooming(window: Window, path: Path) -> Iterator[None]:
    """Out until the whole map shows, and in again."""
    for _ in _places(window, path, 5):
        _post(pygame.MOUSEMOTION, pos=window.work.panes.main.camera.rect.center)
        for notches in [-0.6] * 30 + [0.6] * 30:
            _post(pygame.MOUSEWHEEL, x=0, y=notches)
            yield


def pixels_of(pane: Pane, body: int) -> list[tuple[int, int]]:
    """Some of those at which a body shows."""
    rect = pane.camera.rect
    pixels = ((x, y) for y in range(rect.top, rect.bottom, 4) for x in range(rect.left, rect.right, 4))
    return [pixel for pixel in pixels if pane.depth_at(pixel)[1] == body]


def pixel_of(window: Window, point: tuple[float, float, float]) -> tuple[int, int]:
    x, y = window.work.panes.main.camera.project(point)
    return round(x), round(y)


@cache
def _reach_of(path: Path) -> ReachMap:
    return reach(loaded(path), jobs=cores())


def _window(path: Path, designing: bool = False) -> Window:
    """While `designing`, it shows reach with its arcs, and the outliner, beside all that is on by default."""
    window = Window(Ui(open_display((1280, 720))), Simulation(loaded(path)), LevelLoader())
    if designing:
        window.work.analysis.show_reach(_reach_of(path))
        window.work.tab = "outliner"
    window.frame(0.0)
    while window.work.analysis.update():
        time.sleep(0.05)
    window.draw(finish=True)
    return window


def _play(scene: Scene, path: Path, designing: bool) -> tuple[list[float], int]:
    """The time of each frame, and how many showed ledges that were newly clipped."""
    window, took, revisions = _window(path, designing), [], set()
    for _ in scene(window, path):
        took.append(seconds(partial(window.frame, 1 / 60)))
        revisions.add(window.work.sim.edges.revision)
    window.work.analysis.close()
    window.files.recovery.discard()
    close_display()
    return took, len(revisions)


def frame_time(scene: Scene, path: Path, designing: bool = False) -> float:
    """The 95th percentile."""
    return statistics.quantiles(_play(scene, path, designing)[0], n=20)[18]


def measure_frames(medium: Path, large: Path) -> Iterator[Line]:
    most_ticks = {running: 70, dragging: 120, dragging_its_own: 120, scrubbing: 120, orbiting: 200, zooming: 200}
    paths = (find_level(DEFAULT_LEVEL), large)
    for scene, most in most_ticks.items():
        runs = (partial(frame_time, scene, path, designing=True) for path in paths)
        tick, *times = best_of(3, partial(tick_of, ours, medium), *runs)
        for path, took in zip(paths, times):
            work = f"Frame p95, {path.name}, {scene.__name__.replace('_its_own', ' its own bodies')}"
            yield in_ticks(work, took, tick, most)
    for path in paths:
        frames, fresh = _play(dragging, path, designing=True)
        yield Line(f"Ledges follow a drag, {path.name}", f"every {len(frames) / fresh:.1f} frames")


def measure_startup(medium: Path, large: Path) -> Iterator[Line]:
    for path, most in ((find_level(DEFAULT_LEVEL), 1), (large, 3)):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as bytecode:  # A worker may still write there.
            env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": bytecode}
            start = partial(subprocess.check_call, [sys.executable, "-c", _FIRST_FRAME, str(path)], env=env)
            start()  # This compiles the modules, as installing does.
            (took,) = best_of(3, partial(seconds, start))
        yield Line(f"Start to first frame, {path.name}", f"{took:.2f} s", f"{most} s", took <= most)


def measure_idle(medium: Path, large: Path) -> Iterator[Line]:
    window, wait = _window(large), 5.0
    window.work.playback.paused = True
    while window.frame(0.0):
        pass
    threading.Timer(wait, _post, (pygame.QUIT,)).start()
    began = time.process_time()
    window.run()
    share = (time.process_time() - began) / wait
    close_display()
    yield Line("Paused and untouched", f"{share:.1%} of a core", "2%", share < 0.02)
