"""What a benchmark yields, and timing."""

import gc
import time
from collections.abc import Callable
from typing import NamedTuple


class Line(NamedTuple):
    work: str
    measured: str
    target: str = ""
    holds: bool | None = None  # None for a figure that has no target, or nothing to be compared with

    def __str__(self) -> str:
        verdict = {True: "holds", False: "MISSED", None: ""}[self.holds]
        return f"| {self.work} | {self.measured} | {self.target} | {verdict} |"


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def best_of(count: int, measure: Callable[[], float]) -> float:
    """The least of several measurements, which is the one that other programs disturbed least."""
    results = []
    for _ in range(count):
        gc.collect()
        results.append(measure())
    return min(results)
