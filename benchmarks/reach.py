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
from sandbox.analysis.reach.slack import widest_gap
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.workers import Workers, cores
from sandbox.geometry.transform import Transform
from sandbox.level.marker import Marker
from sandbox.level.model import Spawn
from sandbox.physics.body import Body, Box
from sandbox.physics.effects import Effect
from sandbox.physics.logic import Condition, Signal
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
        regraded(
            sim, links, [(body, sim.world.bodies[n]) for n, body in built.items() if sim.world.bodies[n] != body]
        )

    widest_gap.cache_clear()  # Otherwise a second run would find the first one's answers.
    return max(seconds(partial(drag, step)) for step in range(1, 5))


def _hall(locked: bool) -> Level:
    """Twenty cells along a hall. Each has a marker, and a door that its own switch opens."""
    walls = [((86.0, 1.0, 12.0), (40.0, -0.5, 0.0)), ((86.0, 1.0, 12.0), (40.0, 3.5, 0.0))]
    walls += [((86.0, 3.0, 1.0), (40.0, 1.5, z)) for z in (-6.0, 6.0)]
    walls += [((1.0, 3.0, 12.0), (x, 1.5, 0.0)) for x in (-0.5, 80.5)]
    walls += [((1.0, 3.0, 4.0), (4.0 * n, 1.5, 4.0)) for n in range(21)]
    bodies = [Body(n, Box(size), Transform(place)) for n, (size, place) in enumerate(walls)]
    for n in range(20) if locked else ():
        door = Body(
            100 + n, Box((3.0, 3.0, 0.3)), Transform((4.0 * n + 2, 1.5, 2.2)), exists=Condition((), (str(n),))
        )
        bodies += [
            door,
            Body(
                200 + n,
                Box((1.0, 0.2, 1.0)),
                Transform((78.0 - 4 * n, 0.1, -4.0)),
                effect=Effect(sets=Signal((str(n),))),
            ),
        ]
    markers = tuple(Marker(str(n), (4.0 * n + 2, 0.5, 4.5)) for n in range(20))
    return Level(spawn=Spawn((1.0, 0.0, 0.0)), markers=markers).with_contents(bodies)


def measure_switches() -> Iterator[Line]:
    locked, unlocked = best_of(2, partial(_solve, _hall(True)), partial(_solve, _hall(False)))
    measured = f"{locked:.1f} s, {locked / unlocked:.1f} times"
    yield Line(
        "Reach, 20 independent switches, against the doors left open", measured, "5 times", locked <= 5 * unlocked
    )


def measure_reach(medium: Path, large: Path) -> Iterator[Line]:
    one_tick = partial(tick_of, ours, medium)
    adventure = medium.with_name("lq_e0m4.map")
    for path, character, most in ((medium, None, 200_000), (adventure, "quake", 400_000))[: 1 + adventure.exists()]:
        tick, took = best_of(3, one_tick, partial(_solve, loaded(path, character)))
        measured = f"{took:.1f} s, {took / tick:,.0f} ticks' time"
        yield Line(f"Reach, {path.name}, {cores()} cores", measured, f"{most:,} ticks", took <= most * tick)
    for preset in PRESETS:
        tick, took = best_of(3, one_tick, partial(_regrading, preset))
        measured = f"{took * 1000:.0f} ms, {took / tick:,.0f} ticks' time"
        yield Line(f"Grades after a drag, 30 bodies, `{preset}`", measured, "3,000 ticks", took <= 3000 * tick)
    yield from measure_switches()
    plains = {width: loaded(shapes.plain(scratch(), width)) for width in (60, 600)}
    marked = [replace(each, markers=(Marker("far", (2 - width / 2, 0.5, 0.0)),)) for width, each in plains.items()]
    for words, levels in (("", plains.values()), (", with a marker at the far side", marked)):
        small, wide = best_of(2, *(partial(_solve, each) for each in levels))
        measured = f"{wide:.1f} s, {wide / small:.1f} times"
        yield Line(f"Reach, a plain of 600 m against one of 60 m{words}", measured, "2 times", wide <= 2 * small)
