"""How long reach takes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import shapes
from benchmarks.levels import loaded, scratch
from benchmarks.report import Line, best_of, seconds
from benchmarks.ticks import ours, tick_of
from sandbox import Level, Simulation
from sandbox.analysis.reach.search import Reach
from sandbox.analysis.workers import Workers, cores
from sandbox.level.marker import Marker


def _solve(level: Level) -> float:
    sim = Simulation(level)

    def work() -> None:
        with Workers(sim, cores()) as workers:
            Reach(sim).solve(workers)

    return seconds(work)


def measure_reach(medium: Path, large: Path) -> Iterator[Line]:
    (tick,) = best_of(3, partial(tick_of, ours, medium))
    adventure = medium.with_name("lq_e0m4.map")
    for path, character, most in ((medium, None, 200_000), (adventure, "quake", 500_000))[: 1 + adventure.exists()]:
        (took,) = best_of(2, partial(_solve, loaded(path, character)))
        measured = f"{took:.1f} s, {took / tick:,.0f} ticks' time"
        yield Line(f"Reach, {path.name}, {cores()} cores", measured, f"{most:,} ticks", took <= most * tick)
    plains = {width: loaded(shapes.plain(scratch(), width)) for width in (60, 600)}
    marked = [replace(each, markers=(Marker("far", (2 - width / 2, 0.5, 0.0)),)) for width, each in plains.items()]
    for words, levels in (("", plains.values()), (", with a marker at the far side", marked)):
        small, wide = best_of(2, *(partial(_solve, each) for each in levels))
        measured = f"{wide:.1f} s, {wide / small:.1f} times"
        yield Line(f"Reach, a plain of 600 m against one of 60 m{words}", measured, "2 times", wide <= 2 * small)
