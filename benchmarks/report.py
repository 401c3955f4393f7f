"""The rows of the benchmarks' table, and the timing of work."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass

most_repeats = 5  # set by --repeats


@dataclass(frozen=True, slots=True)
class Line:
    """One row of the table: what was measured, its figure, and whether that meets its target."""

    work: str
    measured: str
    target: str = ""
    holds: bool | None = None  # None for a figure that has no target, or nothing to be compared with

    def __str__(self) -> str:
        verdict = {True: "holds", False: "MISSED", None: ""}[self.holds]
        return f"| {self.work} | {self.measured} | {self.target} | {verdict} |"


def against_bullet(work: str, took: float, bullet_step: float, most_steps: int | None = None) -> Line:
    """Return the row for a time in seconds, stated as a count of Bullet's world steps.

    Such a target means the same on any machine, and a slower tick of ours cannot loosen it. `bullet_step` is zero
    if Bullet is not installed, and then the row has no verdict.
    """
    measured = f"{took:.2f} s" if took >= 1 else f"{took * 1e3:.1f} ms"
    if bullet_step:
        measured += f", {took / bullet_step:,.0f} Bullet steps"
    if most_steps is None:
        return Line(work, measured)
    holds = took <= most_steps * bullet_step if bullet_step else None
    return Line(work, measured, f"{most_steps:,} Bullet steps", holds)


def as_multiple(work: str, figure: str, ratio: float, most: float) -> Line:
    """Return the row for a figure that may be at most some multiple of another."""
    return Line(work, f"{figure}, {ratio:.2f} times", f"{most:g} times", ratio <= most)


def seconds(work: Callable[[], object]) -> float:
    """Do some work, and return how long it took."""
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def best_of(count: int, *measures: Callable[[], float]) -> list[float]:
    """Return the least of several results of each measure.

    The measures take turns, so that a slow spell of the machine falls on them all.
    """
    results_by_measure: list[list[float]] = [[] for _ in measures]
    for _ in range(min(count, most_repeats)):
        for measure, results in zip(measures, results_by_measure):
            gc.collect()
            results.append(measure())
    return [min(results) for results in results_by_measure]
