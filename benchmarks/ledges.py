"""The cost of finding all ledges, and of re-clipping after an edit."""

import random
import statistics
import tracemalloc
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import report
from benchmarks.levels import loaded, roaming, tenfold
from benchmarks.report import Line, against_bullet, as_multiple, best_of, seconds
from benchmarks.ticks import time_bullet_step
from sandbox import Edit, Level, Simulation, find_ledges
from sandbox.collector import freeze_garbage
from sandbox.formats.loading import DEFAULT_LEVEL, find_level
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import raised
from sandbox.physics.body import Body, Box

_NEW_BODY_ID = 10**6  # above that of any body in the levels


def _seconds_to_find(level: Level) -> float:
    return seconds(partial(find_ledges, level))


def _megabytes_to_find(level: Level) -> float:
    tracemalloc.start()
    find_ledges(level)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def measure_ledges(medium: Path, large: Path) -> Iterator[Line]:
    """Measure finding all of a map's ledges, and how its time and memory grow with the level."""
    level = loaded(large)
    took, bullet_step = best_of(5, partial(_seconds_to_find, level), partial(time_bullet_step, medium))
    yield against_bullet(f"All ledges, {large.name}", took, bullet_step, 5000)
    small = replace(level, bodies=level.bodies[:2000])
    big = tenfold(small)
    few, many = best_of(3, partial(_seconds_to_find, small), partial(_seconds_to_find, big))
    yield as_multiple("2,000 to 20,000 bodies: time", f"{few:.3g} to {many:.3g} s", many / few, 13)
    few, many = best_of(1, partial(_megabytes_to_find, small), partial(_megabytes_to_find, big))
    yield as_multiple("2,000 to 20,000 bodies: memory", f"{few:.3g} to {many:.3g} MB", many / few, 12)


def _reclip(sim: Simulation, edit: Edit) -> None:
    sim.apply(edit)
    sim.edges.update()


def _time_moves(sim: Simulation, body: Body) -> list[float]:
    """Return the seconds that each of five small moves of a body takes, and leave the level as it was."""
    undo = sim.inverse(Edit((body,)))
    _reclip(sim, Edit((body,)))
    times = []
    for step in range(1, 6):
        edit = Edit((body.shifted((0.1 * step, 0.0, 0.05 * step)),))
        times.append(seconds(partial(_reclip, sim, edit)))
    _reclip(sim, undo)
    return times


def _boxes(path: Path) -> list[Body]:
    """Return a new box at the start of each of the bot's runs."""
    places = [raised(bot_run.start.position, 0.5) for bot_run in roaming(path)]
    return [Body(_NEW_BODY_ID, Box((2.0, 1.0, 2.0)), Transform(place)) for place in places]


def _level_bodies_line(sim: Simulation, path: Path, bullet_step: float) -> Line:
    """Return the row for the re-clip of up to a hundred of a level's own bodies."""
    bodies = sim.setup.bodies
    times = []
    for body in random.Random(0).sample(bodies, min(100, len(bodies))):
        times += _time_moves(sim, body)
    line = against_bullet(f"Re-clip, any of its own bodies, {path.name}", statistics.median(times), bullet_step)
    slow = statistics.quantiles(times, n=20)[-1]
    return replace(line, measured=f"{line.measured}; p95 {slow * 1e3:.1f} ms")


def measure_reclip(medium: Path, large: Path) -> Iterator[Line]:
    """Measure the re-clip after a move of a new box, and after a move of one of a level's own bodies."""
    yard = find_level(DEFAULT_LEVEL)
    yard_sim = Simulation(loaded(yard))
    map_sim = Simulation(loaded(large))
    tenfold_sim = Simulation(tenfold(loaded(large)))
    freeze_garbage()
    bullet_steps = []
    yard_times = []
    map_times = []
    tenfold_times = []
    # The measurements take turns, so that a slow spell of the machine falls on them all.
    for _ in range(report.most_repeats):
        bullet_steps.append(time_bullet_step(medium))
        for map_box, yard_box in zip(_boxes(large), _boxes(yard)):
            map_times += _time_moves(map_sim, map_box)
            tenfold_times += _time_moves(tenfold_sim, map_box)
            yard_times += _time_moves(yard_sim, yard_box)
    bullet_step = statistics.mean(bullet_steps)
    on_map = statistics.mean(map_times)
    on_tenfold = statistics.mean(tenfold_times)
    yield against_bullet(f"Re-clip, one box, {yard.name}", statistics.mean(yard_times), bullet_step)
    yield against_bullet(f"Re-clip, one box, {large.name}", on_map, bullet_step)
    yield as_multiple("The same, ten times the level", f"{on_tenfold * 1e3:.1f} ms", on_tenfold / on_map, 1.5)
    yield _level_bodies_line(yard_sim, yard, bullet_step)
    yield _level_bodies_line(map_sim, large, bullet_step)
