"""Coroutines that await jobs go on in one order, however many workers do those jobs."""

import os
import time
from functools import partial

import pytest
from helpers.scenes import block, level_of

from sandbox import Simulation
from sandbox.analysis.scheduler import Job, alone, side_by_side, together
from sandbox.analysis.workers import Workers


def value_after(seconds, value, sim):
    time.sleep(seconds)
    return value, os.getpid()


@pytest.fixture
def sim():
    return Simulation(level_of([block(-1, -1, -1, 1, 0, 1)]))


def run_relay(workers):
    """Return what three runners note, and the processes that did their jobs. The first has the slowest jobs."""
    notes = []
    processes = set()

    async def runner(name, seconds, legs):
        for leg in range(legs):
            value, process = await Job(partial(value_after, seconds, f"{name}{leg}"))
            notes.append(value)
            processes.add(process)
        return name

    runners = (runner(*plan) for plan in [("a", 0.05, 3), ("b", 0.0, 1), ("c", 0.0, 2)])
    return list(side_by_side(workers, runners, at_once=2)), notes, processes


@pytest.mark.parametrize("count", [1, 2])
def test_the_order_does_not_depend_on_the_workers(sim, count):
    with Workers(sim, count) as workers:
        results, notes, processes = run_relay(workers)
    assert notes == ["a0", "b0", "a1", "c0", "a2", "c1"]
    assert results == [(1, "b"), (0, "a"), (2, "c")]
    assert (processes != {os.getpid()}) == (count > 1)


def test_a_job_that_many_await_is_done_once(sim):
    calls = []
    job = Job(lambda sim: calls.append(sim) or len(calls))

    async def waiter():
        return await job

    assert list(side_by_side(Workers(sim), (waiter() for _ in range(3)), at_once=2)) == [(0, 1), (2, 1), (1, 1)]
    assert calls == [sim]


def test_together_gives_the_results_in_order_and_passes_on_an_exception(sim):
    async def count_to(number):
        total = 0
        for _ in range(number):
            total += await Job(lambda sim: 1)
        if number == 4:
            raise LookupError
        return total

    async def count_to_each(*numbers):
        return await together([count_to(number) for number in numbers])

    assert alone(Workers(sim), count_to_each(3, 0, 1)) == [3, 0, 1]
    with pytest.raises(LookupError):
        alone(Workers(sim), count_to_each(9, 4))
