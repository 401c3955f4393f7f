"""What a user of the window feels: frames in each kind of work, starting up, and standing idle."""

import math
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pygame

from benchmarks.levels import BotRun, loaded, roaming
from benchmarks.report import Line, best_of, seconds
from benchmarks.ticks import time_bullet_step
from benchmarks.window_loop import Frame, Timings, UserScript, open_window, play, post
from sandbox import Edit, reach
from sandbox.analysis.workers import cores
from sandbox.app.display import close_display
from sandbox.app.panes import Pane
from sandbox.app.window import Window
from sandbox.formats.loading import DEFAULT_LEVEL, find_level
from sandbox.geometry.vec import around
from sandbox.view.ui import Pixel

# The targets are in steps of Bullet's world, so that neither a slower machine nor a slower tick loosens them.
FRAME_STEPS = 170
LEDGE_DELAY_STEPS = 250
LET_GO_STEPS = 330

_PLACES = 5  # Each kind of work is done at this many places in a level.
_MOVES = 60  # A drag makes this many moves, one in each frame.
_FRAMES_AFTER = 10  # These frames after a gesture are timed too, since they make the picture sharp again.

_FIRST_FRAME = """
import os, sys
from sandbox.cli.main import main
from sandbox.cli.window import Window
draw = Window.draw
Window.draw = lambda window, **how: (draw(window, **how), os._exit(0))
sys.exit(main(sys.argv[1:]) or 3)
"""


def _go_to(window: Window, bot_run: BotRun) -> None:
    """Put the player where a bot started, with the picture finished."""
    window.work.session.apply(Edit(place=bot_run.start))
    window.work.panes.camera_detached = False
    window.work.panes.follow_player(bot_run.start.position, 60.0)
    window.draw(finish=True)


def _rest() -> UserScript:
    for _ in range(_FRAMES_AFTER):
        yield Frame.PLAIN


def _circle(button: int, start: Pixel, moved: Frame, released: Frame) -> UserScript:
    """Press a button, take the pointer once round an ellipse, and let go while it is still moving."""
    x, y = start
    pixel = start
    post(pygame.MOUSEBUTTONDOWN, pos=start, button=button)
    for move in range(1, _MOVES + 1):
        angle = math.tau * move / (_MOVES + 2)
        pixel = (x + round(50 * math.sin(angle)), y + round(30 - 30 * math.cos(angle)))
        post(pygame.MOUSEMOTION, pos=pixel)
        if move < _MOVES:
            yield moved
    post(pygame.MOUSEBUTTONUP, pos=pixel, button=button)
    yield released
    yield from _rest()


def drag_from(window: Window, start: Pixel) -> UserScript:
    """Drag the body at a pixel with no snapping, so that every move changes the ledges."""
    window.work.editor.snap.grid = 0.0
    window.work.editor.snap.faces = False
    return _circle(pygame.BUTTON_LEFT, start, Frame.DRAG, Frame.LET_GO)


def pixels_of(pane: Pane, body: int) -> list[Pixel]:
    """Return some of the pixels at which a body shows."""
    rect = pane.camera.rect
    pixels = ((x, y) for y in range(rect.top, rect.bottom, 4) for x in range(rect.left, rect.right, 4))
    return [pixel for pixel in pixels if pane.depth_at(pixel)[1] == body]


def running(bot_runs: list[BotRun], window: Window) -> UserScript:
    """Play the first two seconds and a half of what each bot pressed."""
    for bot_run in bot_runs:
        _go_to(window, bot_run)
        window.work.playback.route.extend(bot_run.controls[:150])
        while window.work.playback.route:
            yield Frame.PLAIN


def _ground_beside_player(window: Window) -> Pixel:
    """Return a pixel near the player at which the ground is as high as it is under the player."""
    pane = window.work.panes.main
    x, y, z = window.work.sim.player.position
    points = [pane.camera.project((x + dx, y, z + dz)) for dx in (1.5, -1.5, 0) for dz in (1.5, -1.5, 0)]
    pixels = [(round(across), round(down)) for across, down in points]
    return min(pixels, key=lambda pixel: round(abs(pane.pick_at(pixel).point[1] - y)))


def dragging_a_box(bot_runs: list[BotRun], window: Window) -> UserScript:
    """Add a box beside the player, and drag it."""
    work = window.work
    for bot_run in bot_runs:
        _go_to(window, bot_run)
        work.ui.pointer = _ground_beside_player(window)
        window.commands["box"].run()
        window.draw(finish=True)
        pixels = pixels_of(work.panes.main, work.editor.selection.ids[0])
        if pixels:
            yield from drag_from(window, pixels[len(pixels) // 2])


def dragging_the_level(bot_runs: list[BotRun], window: Window) -> UserScript:
    """Drag whatever is under the pointer, which is mostly a floor or a wall that fills much of the picture."""
    for number, bot_run in enumerate(bot_runs):
        _go_to(window, bot_run)
        x, y = window.work.panes.main.camera.rect.center
        yield from drag_from(window, (x + round(140 * math.sin(number)), y + round(90 * math.cos(number))))


def scrubbing(bot_runs: list[BotRun], window: Window) -> UserScript:
    """Scrub to and fro over a run in which the nearest bodies were dragged, one after another."""
    work = window.work
    world = work.sim.world
    _go_to(window, bot_runs[0])
    near = sorted({piece.body.id for piece in world.near(around(work.sim.player.position, 6.0))})
    for tick, controls in enumerate(bot_runs[0].controls):
        if tick % 60 >= 40:
            body = world.bodies[near[tick // 60 % len(near)]]
            work.session.apply(Edit((body.shifted((0.01, 0.0, 0.0)),)))
        work.session.step(controls)
    window.layout.timeline.seconds = work.sim.tick * work.sim.settings.dt
    work.playback.seek(0)
    window.draw(finish=True)
    strip = next(hit_area.rect for hit_area in work.ui.hit_areas if hit_area.name == "timeline")
    across = range(strip.left, strip.right, 6)
    post(pygame.MOUSEBUTTONDOWN, pos=strip.midleft, button=pygame.BUTTON_LEFT)
    for x in (*across, *reversed(across)):
        post(pygame.MOUSEMOTION, pos=(x, strip.centery))
        yield Frame.PLAIN
    post(pygame.MOUSEBUTTONUP, pos=strip.midleft, button=pygame.BUTTON_LEFT)
    yield from _rest()


def orbiting(bot_runs: list[BotRun], window: Window) -> UserScript:
    """Turn the camera round the player."""
    for bot_run in bot_runs:
        _go_to(window, bot_run)
        yield from _circle(pygame.BUTTON_RIGHT, window.work.panes.main.camera.rect.center, Frame.PLAIN, Frame.PLAIN)


def zooming(bot_runs: list[BotRun], window: Window) -> UserScript:
    """Zoom out until the whole map shows, and in again."""
    for bot_run in bot_runs:
        _go_to(window, bot_run)
        post(pygame.MOUSEMOTION, pos=window.work.panes.main.camera.rect.center)
        for notches in [-0.6] * 30 + [0.6] * 30:
            post(pygame.MOUSEWHEEL, x=0, y=notches)
            yield Frame.PLAIN
        yield from _rest()


KINDS_OF_WORK: dict[str, Callable[[list[BotRun], Window], UserScript]] = {
    "running": running,
    "dragging a box": dragging_a_box,
    "dragging the level's own bodies": dragging_the_level,
    "scrubbing": scrubbing,
    "orbiting": orbiting,
    "zooming": zooming,
}


def percentile(values: list[float], rank: int) -> float:
    """Return the value that this many in a hundred do not exceed."""
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]


def _line(work: str, took: float, step: float, most_steps: int) -> Line:
    target = f"{most_steps} steps"
    if not step:
        return Line(work, f"{took * 1e3:.1f} ms", target)
    return Line(work, f"{took * 1e3:.1f} ms, {took / step:.0f} steps", target, took <= most_steps * step)


def _lines(name: str, timings: Timings, step: float) -> Iterator[Line]:
    yield _line(f"Frame to frame, p99, {name}", percentile(timings.frames, 99), step, FRAME_STEPS)
    if timings.let_go:
        yield _line(
            f"Move to exact ledges, p95, {name}", percentile(timings.ledge_delays, 95), step, LEDGE_DELAY_STEPS
        )
        yield _line(f"Letting go, slowest, {name}", max(timings.let_go), step, LET_GO_STEPS)


def measure_frames(medium: Path, large: Path) -> Iterator[Line]:
    """Time each kind of work once, on the yard and on the large map.

    The yard shows reach too. Searching the large map would take longer than all the rest.
    """
    (step,) = best_of(3, partial(time_bullet_step, medium))
    yield Line(f"A step of Bullet's world, {medium.name}", f"{step * 1e6:.0f} us" if step else "not installed")
    yard = find_level(DEFAULT_LEVEL)
    for path, reach_map in ((yard, reach(loaded(yard), jobs=cores())), (large, None)):
        for name, script in KINDS_OF_WORK.items():
            timings = play(open_window(loaded(path), reach_map), partial(script, roaming(path, _PLACES)))
            yield from _lines(f"{path.name}, {name}", timings, step)


def measure_startup(medium: Path, large: Path) -> Iterator[Line]:
    """Time a new process from its start to its first frame."""
    for path, most in ((find_level(DEFAULT_LEVEL), 1), (large, 3)):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as bytecode:  # A worker may still write there.
            env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": bytecode}
            start = partial(subprocess.check_call, [sys.executable, "-c", _FIRST_FRAME, str(path)], env=env)
            start()  # This compiles the modules, as installing does.
            (took,) = best_of(3, partial(seconds, start))
        yield Line(f"Start to first frame, {path.name}", f"{took:.2f} s", f"{most} s", took <= most)


def measure_idle(medium: Path, large: Path) -> Iterator[Line]:
    """Measure the share of a core that a paused window uses once it has nothing left to draw."""
    wait = 5.0
    window = open_window(loaded(large))
    window.work.playback.paused = True
    while window.frame(1 / 60):
        pass
    threading.Timer(wait, post, (pygame.QUIT,)).start()
    began = time.process_time()
    window.run()
    share = (time.process_time() - began) / wait
    close_display()
    yield Line("Paused and untouched", f"{share:.1%} of a core", "2%", share < 0.02)
