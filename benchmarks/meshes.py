"""Large meshes and awkward levels."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pygame

from benchmarks import shapes
from benchmarks.frames import circling, frame_time, pixels_of
from benchmarks.levels import loaded, scratch
from benchmarks.report import Line, best_of, seconds
from benchmarks.ticks import ours, tick_of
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


def _process(code: str, path: Path) -> tuple[float, float]:
    """Seconds, and megabytes at the peak, which is known only on Linux."""
    began = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-c", code + _PEAK, path], stderr=subprocess.DEVNULL)
    return time.perf_counter() - began, int(printed.split()[-1]) / 1000


def measure_meshes(medium: Path, large: Path) -> Iterator[Line]:
    terrain = shapes.terrain(scratch(), 200_000)
    runs = [(_process(_EDGES, terrain), _process(_BASELINE, terrain)) for _ in range(3)]
    (took, peak), (baseline, _) = map(min, zip(*runs))
    measured = f"{took:.1f} s, {took / baseline:.1f} times the baseline; {peak:.0f} MB"
    yield Line(
        "`edges`, terrain of 200,000 triangles", measured, "5 times; 500 MB", took <= 5 * baseline and peak <= 500
    )
    longer, more = _process(_EDGES, shapes.terrain(scratch(), 1_000_000))
    measured = f"{longer:.1f} s, {longer / took:.1f} times; {more:.0f} MB, {more / (peak or 1):.1f} times"
    yield Line("The same, 1,000,000 triangles", measured, "6 times", longer <= 6 * took and more <= 6 * peak)
    for words, path in (
        ("2,000 slivers", shapes.slivers(scratch(), 2000)),
        ("a pile of 1,000", shapes.pile(scratch(), 1000)),
    ):
        took, peak = _process(_EDGES, path)
        yield Line(f"`edges`, {words}", f"{peak:.0f} MB, {took:.1f} s", "400 MB", peak <= 400)
    rock, usual = best_of(3, *(partial(tick_of, ours, path) for path in (shapes.rock(scratch(), 20_000), medium)))
    yield Line(
        "A tick, rock of 20,000 triangles",
        f"{rock * 1e6:.0f} us, {rock / usual:.1f} times {medium.name}",
        "3 times",
        rock <= 3 * usual,
    )
    few, many = best_of(3, *(partial(_remarks, shapes.tower(scratch(), count)) for count in (200, 2000)))
    yield Line(
        "Remarks, tower of 200 to 2,000",
        f"{few:.2f} to {many:.2f} s, {many / few:.1f} times",
        "13 times",
        many <= 13 * few,
    )


def _remarks(path: Path) -> float:
    return seconds(partial(remarks_on, Simulation(loaded(path))))


def _crossing(window: Window, path: Path) -> Iterator[None]:
    window.work.playback.route.extend(Controls((0.8, 0.6), jump=tick % 90 == 0) for tick in range(900))
    while window.work.playback.route:
        yield


def _dragging_the_mesh(window: Window, path: Path) -> Iterator[None]:
    work = window.work
    work.snap.grid, work.snap.faces = 0.0, False
    work.selection.ids = [max(work.sim.world.bodies)]
    for _ in range(2):
        window.draw(finish=True)
        showing = pixels_of(work.panes.main, work.selection.ids[0])
        yield from circling(pygame.BUTTON_LEFT, showing[len(showing) // 3])
    assert work.session.history.edits[0][1].put[0].id == max(work.sim.world.bodies)


def measure_mesh_frames(medium: Path, large: Path) -> Iterator[Line]:
    for words, scene, path, rate in (
        ("running across 200,000 triangles", _crossing, shapes.terrain(scratch(), 200_000), 60),
        ("dragging a rock of 10,000 triangles", _dragging_the_mesh, shapes.rock(scratch(), 10_000), 30),
        ("dragging a terrain of 10,000 triangles", _dragging_the_mesh, shapes.terrain(scratch(), 10_000), 30),
    ):
        (took,) = best_of(2, partial(frame_time, scene, path))
        yield Line(f"Frame p95, {words}", f"{took * 1e3:.1f} ms", f"{1000 / rate:.1f} ms", took <= 1 / rate)
