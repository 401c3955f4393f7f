"""How long reach takes."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import shapes
from benchmarks.levels import loaded, scratch
from benchmarks.report import Line, against_bullet, as_multiple, best_of, seconds
from benchmarks.ticks import time_bullet_step
from sandbox import Edit, Level, Settings, Simulation
from sandbox.analysis.reach.grading.regrading import regraded
from sandbox.analysis.reach.grading.slack import widest_gap
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.workers import Workers, cores
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import Vec
from sandbox.level.marker import Marker
from sandbox.level.model import Spawn
from sandbox.physics.body import Body, Box
from sandbox.physics.effects import Effect
from sandbox.physics.logic import Condition, Signal
from sandbox.presets import PRESETS, with_preset

_CELL_COUNT = 20
_COMMAND = "import sys; from sandbox.cli.main import main; sys.exit(main(sys.argv[1:]))"


def _time_reach(level: Level) -> float:
    """Return the seconds that the whole search takes, on all cores."""
    sim = Simulation(level)

    def work() -> None:
        with Workers(sim, cores()) as workers:
            Reach(sim).solve(workers)

    return seconds(work)


def _box(body_id: int, size: Vec, position: Vec) -> Body:
    return Body(body_id, Box(size), Transform(position))


def _time_regrading(preset: str) -> float:
    """Return the seconds of the slowest of four steps of a drag of the middle platform in a row of 30."""
    platforms = tuple(_box(index, (3.5, 1.0, 3.0), (5.5 * index, 0.3 * (index % 3), 0.0)) for index in range(30))
    sim = Simulation(Level(platforms, spawn=Spawn((0.0, 0.5, 0.0)), settings=with_preset(Settings(), preset)))
    links = Reach(sim).solve(Workers(sim)).links
    original = sim.world.bodies[15]

    def drag(step: int) -> None:
        sim.apply(Edit((original.shifted((0.1 * step, 0.05 * step, 0.0)),)))
        regraded(sim, links, [(original, sim.world.bodies[original.id])])

    widest_gap.cache_clear()  # Otherwise a second run would find the first one's answers.
    return max(seconds(partial(drag, step)) for step in range(1, 5))


def _hall(has_doors: bool) -> Level:
    """Return a hall with a row of cells. Each has a marker, and may have a door that its own switch opens."""
    floor_and_ceiling = [((86.0, 1.0, 12.0), (40.0, y, 0.0)) for y in (-0.5, 3.5)]
    sides = [((86.0, 3.0, 1.0), (40.0, 1.5, z)) for z in (-6.0, 6.0)]
    ends = [((1.0, 3.0, 12.0), (x, 1.5, 0.0)) for x in (-0.5, 80.5)]
    partitions = [((1.0, 3.0, 4.0), (4.0 * cell, 1.5, 4.0)) for cell in range(_CELL_COUNT + 1)]
    walls = floor_and_ceiling + sides + ends + partitions
    bodies = [_box(body_id, size, position) for body_id, (size, position) in enumerate(walls)]
    if has_doors:
        for cell in range(_CELL_COUNT):
            flag = str(cell)
            door = _box(100 + cell, (3.0, 3.0, 0.3), (4.0 * cell + 2, 1.5, 2.2))
            switch = _box(200 + cell, (1.0, 0.2, 1.0), (78.0 - 4 * cell, 0.1, -4.0))
            bodies.append(replace(door, exists=Condition((), (flag,))))
            bodies.append(replace(switch, effect=Effect(sets=Signal((flag,)))))
    markers = tuple(Marker(str(cell), (4.0 * cell + 2, 0.5, 4.5)) for cell in range(_CELL_COUNT))
    return Level(spawn=Spawn((1.0, 0.0, 0.0)), markers=markers).with_contents(bodies)


def _plain(width: int, has_far_marker: bool = False) -> Level:
    level = loaded(shapes.plain(scratch(), width))
    if has_far_marker:
        return replace(level, markers=(Marker("far", (2 - width / 2, 0.5, 0.0)),))
    return level


def _compare_levels(work: str, harder: Level, easier: Level, most_times: float) -> Line:
    """Return the row for how many times longer the search of one level takes than that of another."""
    slow, quick = best_of(2, partial(_time_reach, harder), partial(_time_reach, easier))
    return as_multiple(work, f"{slow:.1f} s", slow / quick, most_times)


def _map_line(path: Path, character: str | None, medium: Path, most_steps: int) -> Line:
    """Return the row for the search of a real map, against Bullet's step on the medium one."""
    bullet_step, took = best_of(3, partial(time_bullet_step, medium), partial(_time_reach, loaded(path, character)))
    return against_bullet(f"Reach, {path.name}, {cores()} cores", took, bullet_step, most_steps)


def _command_lines(path: Path, medium: Path, *options: str) -> Iterator[Line]:
    """Yield the rows for the time and the memory of the whole command, with its workers."""
    import psutil

    bullet_step = time_bullet_step(medium)
    words = [sys.executable, "-c", _COMMAND, "reach", str(path), *options]
    began = time.perf_counter()
    command = psutil.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    most_bytes = 0
    while command.poll() is None:
        with suppress(psutil.Error):
            processes = [command, *command.children(recursive=True)]
            most_bytes = max(most_bytes, sum(process.memory_info().rss for process in processes))
        time.sleep(0.2)
    if command.returncode != 0:
        raise RuntimeError(f"reach did not pass on {path}")
    yield against_bullet(
        f"Reach, {path.name}, {cores()} cores", time.perf_counter() - began, bullet_step, 1_500_000
    )
    yield Line("Its memory, with its workers", f"{most_bytes / 1e6:.0f} MB", "1,000 MB", most_bytes <= 1e9)


def measure_reach_on_art(medium: Path, large: Path) -> Iterator[Line]:
    """Measure the search on detailed meshes, on a wide level of real art, and on a tall one with many movers."""
    meshes, boxes = (loaded(shapes.islands(scratch(), detailed)) for detailed in (True, False))
    yield _compare_levels("Reach, 25 islands of detailed meshes against the same of boxes", meshes, boxes, 3)
    pool = medium.with_name("BlenderPool.glb")
    if pool.exists():
        yield from _command_lines(pool, medium)
    yield from _command_lines(shapes.mountain(scratch()), medium, "--character", "platformer")


def measure_reach(medium: Path, large: Path) -> Iterator[Line]:
    """Measure the search on real maps, the grades after a drag, and how the search grows with switches and area."""
    yield _map_line(medium, None, medium, 200_000)
    adventure = medium.with_name("lq_e0m4.map")
    if adventure.exists():
        yield _map_line(adventure, "quake", medium, 400_000)
    for preset in PRESETS:
        bullet_step, took = best_of(3, partial(time_bullet_step, medium), partial(_time_regrading, preset))
        yield against_bullet(f"Grades after a drag, 30 bodies, `{preset}`", took, bullet_step, 3000)
    work = f"Reach, {_CELL_COUNT} independent switches, against the doors left open"
    yield _compare_levels(work, _hall(has_doors=True), _hall(has_doors=False), 5)
    work = "Reach, a plain of 600 m against one of 60 m"
    yield _compare_levels(work, _plain(600), _plain(60), 2)
    work += ", with a marker at the far side"
    yield _compare_levels(work, _plain(600, has_far_marker=True), _plain(60, has_far_marker=True), 2)
