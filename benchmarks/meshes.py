"""Large meshes and awkward levels."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks import shapes
from benchmarks.frames import drag_from, percentile, pixels_of
from benchmarks.levels import loaded, scratch
from benchmarks.report import Line, best_of, seconds
from benchmarks.ticks import ours, tick_of
from benchmarks.window_loop import Frame, UserScript, open_window, play
from sandbox import Controls, Simulation
from sandbox.analysis.remarks import remarks_on
from sandbox.app.window import Window

_EDGES = "import sys; from sandbox.cli.main import main; main(['edges', sys.argv[1]])"
_BASELINE = "import sys, trimesh; trimesh.load(sys.argv[1]).face_adjacency"
# The peak that the system reports for a child includes its parent's, so the child reads its own.
_PEAK = (
    "; print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    if os.path.exists("/proc")
    else "; print(0)"
)


@dataclass(frozen=True, slots=True, order=True)
class _Cost:
    seconds: float
    megabytes: float  # This is the peak, which is known only on Linux.


def _cost_of(code: str, path: Path) -> _Cost:
    """Run some code on a file in a process of its own, and return what that cost."""
    began = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-c", code + _PEAK, path], stderr=subprocess.DEVNULL)
    return _Cost(time.perf_counter() - began, int(printed.split()[-1]) / 1000)


def measure_meshes(medium: Path, large: Path) -> Iterator[Line]:
    """Measure finding the ledges of large and awkward levels, ticking on them, and remarking on them."""
    yield from _terrains()
    awkward = {"2,000 slivers": shapes.slivers(scratch(), 2000), "a pile of 1,000": shapes.pile(scratch(), 1000)}
    for words, path in awkward.items():
        cost = _cost_of(_EDGES, path)
        yield Line(
            f"`edges`, {words}", f"{cost.megabytes:.0f} MB, {cost.seconds:.1f} s", "400 MB", cost.megabytes <= 400
        )
    rock, usual = best_of(3, *(partial(tick_of, ours, path) for path in (shapes.rock(scratch(), 20_000), medium)))
    measured = f"{rock * 1e6:.0f} us, {rock / usual:.1f} times {medium.name}"
    yield Line("A tick, rock of 20,000 triangles", measured, "3 times", rock <= 3 * usual)
    few, many = best_of(3, *(partial(_remarks, shapes.tower(scratch(), count)) for count in (200, 2000)))
    measured = f"{few:.2f} to {many:.2f} s, {many / few:.1f} times"
    yield Line("Remarks, tower of 200 to 2,000", measured, "13 times", many <= 13 * few)


def _terrains() -> Iterator[Line]:
    terrain = shapes.terrain(scratch(), 200_000)
    costs = []
    baselines = []
    for _ in range(3):
        costs.append(_cost_of(_EDGES, terrain))
        baselines.append(_cost_of(_BASELINE, terrain))
    small = min(costs)
    slowdown = small.seconds / min(baselines).seconds
    measured = f"{small.seconds:.1f} s, {slowdown:.1f} times the baseline; {small.megabytes:.0f} MB"
    holds = slowdown <= 5 and small.megabytes <= 500
    yield Line("`edges`, terrain of 200,000 triangles", measured, "5 times; 500 MB", holds)
    big = _cost_of(_EDGES, shapes.terrain(scratch(), 1_000_000))
    slowdown = big.seconds / small.seconds
    growth = big.megabytes / (small.megabytes or 1)
    measured = f"{big.seconds:.1f} s, {slowdown:.1f} times; {big.megabytes:.0f} MB, {growth:.1f} times"
    yield Line("The same, 1,000,000 triangles", measured, "6 times", slowdown <= 6 and growth <= 6)


def _remarks(path: Path) -> float:
    return seconds(partial(remarks_on, Simulation(loaded(path))))


def _crossing(window: Window) -> UserScript:
    window.work.playback.route.extend(Controls((0.8, 0.6), jump=tick % 90 == 0) for tick in range(900))
    while window.work.playback.route:
        yield Frame.PLAIN


def _dragging_the_mesh(window: Window) -> UserScript:
    work = window.work
    mesh = max(work.sim.world.bodies)
    work.editor.selection.ids = [mesh]
    for _ in range(2):
        window.draw(finish=True)
        pixels = pixels_of(work.panes.main, mesh)
        yield from drag_from(window, pixels[len(pixels) // 3])
    _, first_edit = work.session.history.edits[0]
    assert first_edit.put[0].id == mesh


def measure_mesh_frames(medium: Path, large: Path) -> Iterator[Line]:
    """Time the window's frames on large meshes."""
    for words, script, path, rate in (
        ("running across 200,000 triangles", _crossing, shapes.terrain(scratch(), 200_000), 60),
        ("dragging a rock of 10,000 triangles", _dragging_the_mesh, shapes.rock(scratch(), 10_000), 30),
        ("dragging a terrain of 10,000 triangles", _dragging_the_mesh, shapes.terrain(scratch(), 10_000), 30),
    ):
        took = percentile(play(open_window(loaded(path)), script).frames, 95)
        yield Line(
            f"Frame to frame, p95, {words}", f"{took * 1e3:.1f} ms", f"{1000 / rate:.1f} ms", took <= 1 / rate
        )
