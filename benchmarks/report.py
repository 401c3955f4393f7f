"""What a benchmark yields, and timing."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass

most_repeats = 5


@dataclass(frozen=True, slots=True)
class Line:
    work: str
    measured: str
    target: str = ""
    holds: bool | None = None  # None for a figure that has no target, or nothing to be compared with

    def __str__(self) -> str:
        verdict = {True: "holds", False: "MISSED", None: ""}[self.holds]
        return f"| {self.work} | {self.measured} | {self.target} | {verdict} |"


def in_ticks(work: str, took: float, tick: float, most: int) -> Line:
    """A target in ticks' time means the same on any machine."""
    return Line(work, f"{took * 1e3:.1f} ms, {took / tick:.0f} ticks' time", f"{most} ticks", took <= most * tick)


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def best_of(count: int, *measures: Callable[[], float]) -> list[float]:
    """The least of several measurements of each. They take turns, so that a slow spell falls on them all."""
    results: list[list[float]] = [[] for _ in measures]
    for _ in range(min(count, most_repeats)):
        for measure, taken in zip(measures, results):
            gc.collect()
            taken.append(measure())
    return [min(taken) for taken in results]
