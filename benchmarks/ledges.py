"""Finding all ledges, and re-clipping after an edit."""

import random
import statistics
import tracemalloc
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, cycle
from pathlib import Path

from benchmarks import peers, report
from benchmarks.levels import loaded, roaming, tenfold
from benchmarks.report import Line, best_of, in_ticks, seconds
from benchmarks.ticks import tick_of, tick_times
from sandbox import Edit, Level, Simulation, find_ledges
from sandbox.collector import freeze_garbage
from sandbox.formats.loading import DEFAULT_LEVEL, find_level
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import raised
from sandbox.physics.body import Body, Box


def _time(level: Level) -> float:
    return seconds(partial(find_ledges, level))


def _peak(level: Level) -> float:
    tracemalloc.start()
    find_ledges(level)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure_ledges(medium: Path, large: Path) -> Iterator[Line]:
    level = loaded(large)
    took, bullet = best_of(5, partial(_time, level), partial(tick_of, peers.bullet, medium))
    share = f", {took / bullet:,.0f} Bullet ticks" if bullet else ""
    holds = took <= 5000 * bullet if bullet else None
    yield Line(f"All ledges, {large.name}", f"{took:.2f} s{share}", "5,000 Bullet ticks", holds)
    small = replace(level, bodies=level.bodies[:2000])
    big = tenfold(small)
    for words, measure, count, unit, most in (("time", _time, 3, "s", 13), ("memory", _peak, 1, "MB", 12)):
        few, many = best_of(count, partial(measure, small), partial(measure, big))
        measured = f"{few:.3g} to {many:.3g} {unit}, {many / few:.1f} times"
        yield Line(f"2,000 to 20,000 bodies: {words}", measured, f"{most} times", many <= most * few)


def _reclip(sim: Simulation, edit: Edit) -> None:
    sim.apply(edit)
    sim.edges.update()


def _moves(sim: Simulation, bodies: list[Body]) -> list[float]:
    """How long each of a few small moves of each body takes."""
    took = []
    for body in bodies:
        back = sim.inverse(Edit((body,)))
        _reclip(sim, Edit((body,)))
        took += [
            seconds(partial(_reclip, sim, Edit((body.shifted((0.1 * n, 0.0, 0.05 * n)),)))) for n in range(1, 6)
        ]
        _reclip(sim, back)
    return took


def _boxes(path: Path) -> list[Body]:
    places = [raised(bot_run.start.position, 0.5) for bot_run in roaming(path)]
    return [Body(10**6, Box((2.0, 1.0, 2.0)), Transform(place)) for place in places]


def measure_reclip(medium: Path, large: Path) -> Iterator[Line]:
    level, yard = loaded(large), find_level(DEFAULT_LEVEL)
    sims = Simulation(level), Simulation(tenfold(level)), Simulation(loaded(yard))
    freeze_garbage()
    # Each outing's ticks and its box take turns, so that a slow spell of the machine falls on both.
    outings = zip(cycle(_boxes(large)), cycle(_boxes(large)), cycle(_boxes(yard)))
    ticks = chain.from_iterable(tick_times(loaded(medium), roaming(medium)) for _ in range(report.most_repeats))
    rows = [
        (each, *(statistics.mean(_moves(sim, [box])) for sim, box in zip(sims, boxes)))
        for each, boxes in zip(ticks, outings)
    ]
    tick, usual, big, small = map(statistics.mean, zip(*rows))
    yield in_ticks(f"Re-clip, one box, {yard.name}", small, tick, 40)
    yield in_ticks(f"Re-clip, one box, {large.name}", usual, tick, 40)
    measured = f"{big * 1e3:.1f} ms, {big / usual:.2f} times"
    yield Line("The same, ten times the level", measured, "1.5 times", big <= 1.5 * usual)
    for sim, path in ((sims[2], yard), (sims[0], large)):
        bodies = sim.setup.bodies
        own = statistics.quantiles(_moves(sim, random.Random(0).sample(bodies, min(100, len(bodies)))), n=20)
        measured = f"{own[9] * 1e3:.1f} ms, {own[9] / tick:.0f} ticks' time; p95 {own[18] * 1e3:.1f} ms"
        yield Line(f"Re-clip, any of its own bodies, {path.name}", measured)
