"""The tick, an hour of history, and reach."""

import random
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from benchmarks import peers
from benchmarks.levels import OUTING, Outing, loaded, roaming, tenfold
from benchmarks.report import Line, best_of, seconds
from sandbox import Edit, Level, Simulation
from sandbox.analysis.reach.search import Reach
from sandbox.analysis.workers import Workers, cores
from sandbox.sim.history import History


def _ours(level: Level, outings: list[Outing]) -> float:
    """From cold, and with everything that the window's tick does: state machine, Kcc, animation and recording."""
    history, total = History(Simulation(level)), 0.0
    for start, controls in outings:
        history.apply(Edit(place=start))
        began = time.perf_counter()
        for held in controls:
            history.step(held)
        total += time.perf_counter() - began
    return total / (len(outings) * OUTING)


@cache
def tick_of(engine: Callable[[Level, list[Outing]], float], path: Path) -> float | None:
    """None for a peer that is not installed."""
    try:
        return best_of(3, partial(engine, loaded(path), roaming(path)))
    except ImportError:
        return None


def _micro(value: float | None) -> str:
    return f"{value * 1e6:.0f} us" if value else "not installed"


def measure_ticks(medium: Path, large: Path) -> Iterator[Line]:
    ours, bullet, jolt = (tick_of(engine, medium) for engine in (_ours, peers.bullet, peers.jolt))
    assert ours
    yield Line(
        f"One whole tick, {medium.name}", _micro(ours), "no slower than Bullet", ours <= bullet if bullet else None
    )
    yield Line("Bullet's character (panda3d)", _micro(bullet))
    yield Line("Jolt's character (culverin)", _micro(jolt))
    big = best_of(3, partial(_ours, tenfold(loaded(medium)), roaming(medium)))
    yield Line(
        "The tick, ten times the level", f"{_micro(big)}, {big / ours:.2f} times", "1.2 times", big <= 1.2 * ours
    )


def measure_history(medium: Path, large: Path) -> Iterator[Line]:
    """An hour of roaming, with a drag of one second in every minute."""
    outings, tick, sim = roaming(medium), tick_of(_ours, medium), Simulation(loaded(medium))
    assert tick
    chance, hour = random.Random(0), round(3600 * sim.settings.tick_rate)
    tracemalloc.start()
    history = History(sim)
    for number in range(hour // OUTING):
        start, controls = outings[number % len(outings)]
        history.apply(Edit(place=start))
        body = chance.choice(loaded(medium).bodies)
        for count, held in enumerate(controls):
            if number % 6 == 5 and count < 60:
                history.apply(Edit((body.shifted((count / 240, 0.0, 0.0)),)))
            history.step(held)
    used = tracemalloc.get_traced_memory()[0] / 1e6
    tracemalloc.stop()
    yield Line(f"An hour of history, {medium.name}", f"{used:.0f} MB", "100 MB", used < 100)
    for words, span in (("within a minute", hour // 60), ("anywhere", hour)):
        goals = [hour // 2 + chance.randrange(-span // 2, span // 2) for _ in range(200)]
        history.seek(goals[-1])
        costs = sorted(seconds(partial(history.seek, goal)) / tick for goal in goals)
        usual, worst = costs[len(costs) // 2], costs[round(0.95 * len(costs))]
        yield Line(f"Seeking {words} in it", f"{usual:.0f} ticks' time; p95 {worst:.0f}", "60 ticks", worst <= 60)


def measure_reach(medium: Path, large: Path) -> Iterator[Line]:
    tick, sim = tick_of(_ours, medium), Simulation(loaded(medium))
    assert tick

    def solve() -> None:
        with Workers(sim, cores()) as workers:
            Reach(sim).solve(workers)

    took = seconds(solve)
    measured = f"{took:.1f} s, {took / tick:,.0f} ticks' time"
    yield Line(f"Reach, {medium.name}, {cores()} cores", measured, "200,000 ticks", took <= 200_000 * tick)
