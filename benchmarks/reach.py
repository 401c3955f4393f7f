"""How long reach takes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import shapes
from benchmarks.levels import loaded, scratch
from benchmarks.report import Line, best_of, seconds
from benchmarks.ticks import ours, tick_of
from sandbox import Edit, Level, Settings, Simulation
from sandbox.analysis.reach.regrading import regraded
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.workers import Workers, cores
from sandbox.geometry.transform import Transform
from sandbox.level.marker import Marker
from sandbox.level.model import Spawn
from sandbox.physics.body import Body, Box
from sandbox.presets import PRESETS, with_preset


def _solve(level: Level) -> float:
    sim = Simulation(level)

    def work() -> None:
        with Workers(sim, cores()) as workers:
            Reach(sim).solve(workers)

    return seconds(work)


def _regrading(preset: str) -> float:
    """The slowest of four steps of a drag, of a platform in the middle of a row of 30."""
    places = ((5.5 * n, 0.3 * (n % 3), 0.0) for n in range(30))
    bodies = tuple(Body(n, Box((3.5, 1.0, 3.0)), Transform(place)) for n, place in enumerate(places))
    sim = Simulation(Level(bodies, spawn=Spawn((0.0, 0.5, 0.0)), settings=with_preset(Settings(), preset)))
    links, built = Reach(sim).solve(Workers(sim)).links, dict(sim.world.bodies)

    def drag(step: int) -> None:
        sim.apply(Edit((built[15].shifted((0.1 * step, 0.05 * step, 0.0)),)))
        regraded(sim, links, built)

    return max(seconds(partial(drag, step)) for step in range(1, 5))


def measure_reach(medium: Path, large: Path) -> Iterator[Line]:
    (tick,) = best_of(3, partial(tick_of, ours, medium))
    adventure = medium.with_name("lq_e0m4.map")
    for path, character, most in ((medium, None, 200_000), (adventure, "quake", 400_000))[: 1 + adventure.exists()]:
        (took,) = best_of(2, partial(_solve, loaded(path, character)))
        measured = f"{took:.1f} s, {took / tick:,.0f} ticks' time"
        yield Line(f"Reach, {path.name}, {cores()} cores", measured, f"{most:,} ticks", took <= most * tick)
    for preset in PRESETS:
        (took,) = best_of(2, partial(_regrading, preset))
        measured = f"{took * 1000:.0f} ms, {took / tick:,.0f} ticks' time"
        yield Line(f"Grades after a drag, 30 bodies, `{preset}`", measured, "3,000 ticks", took <= 3000 * tick)
    plains = {width: loaded(shapes.plain(scratch(), width)) for width in (60, 600)}
    marked = [replace(each, markers=(Marker("far", (2 - width / 2, 0.5, 0.0)),)) for width, each in plains.items()]
    for words, levels in (("", plains.values()), (", with a marker at the far side", marked)):
        small, wide = best_of(2, *(partial(_solve, each) for each in levels))
        measured = f"{wide:.1f} s, {wide / small:.1f} times"
        yield Line(f"Reach, a plain of 600 m against one of 60 m{words}", measured, "2 times", wide <= 2 * small)
