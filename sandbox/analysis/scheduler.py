"""Runs coroutines side by side, and has the workers do the jobs that they await.

Coroutines go on in the order in which they began to wait, and not as their jobs end. So nothing that they do
depends on how many workers there are, or on how quick each is.
"""

import types
from collections import deque
from collections.abc import Callable, Coroutine, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any, Generic, NamedTuple, TypeVar

from sandbox.analysis.workers import Workers
from sandbox.sim.simulation import Simulation

Result = TypeVar("Result")
Routine = Coroutine[Any, None, Result]


class Job(Generic[Result]):
    """Work that any core can do. It is done once, however many coroutines await it."""

    def __init__(self, work: Callable[[Simulation], Result]) -> None:
        self.is_done = False
        self._work = work
        self._future: Future[Result] | None = None
        self._result: Result

    def __await__(self) -> Generator[list["Job[Result]"], None, Result]:
        if not self.is_done:
            yield [self]
        return self._result

    def start(self, workers: Workers) -> None:
        """Hand the job to a worker, if there is one and the job has not been started."""
        if workers.count > 1 and not self._future and not self.is_done:
            self._future = workers.submit(self._work)

    def finish(self, sim: Simulation) -> None:
        """Wait for the job to end. One that has not been started is done in this process."""
        if self.is_done:
            return
        self._result = self._future.result() if self._future else self._work(sim)
        self._future = None
        self.is_done = True


class _Waiting(NamedTuple):
    """A coroutine, with its number and the jobs that it awaits."""

    number: int
    routine: Routine[Any]
    jobs: Sequence[Job[Any]]


def side_by_side(
    workers: Workers, routines: Iterable[Routine[Result]], at_once: int
) -> Iterator[tuple[int, Result]]:
    """Run so many coroutines at once, and yield the number and the result of each as it ends."""
    unstarted = enumerate(routines)
    queue: deque[_Waiting] = deque()
    while True:
        numbered_routine = next(unstarted, None) if len(queue) < at_once else None
        if numbered_routine:
            number, routine = numbered_routine
        elif queue:
            _finish_oldest_jobs(workers, queue)
            number, routine, _ = queue.popleft()
        else:
            return
        try:
            queue.append(_Waiting(number, routine, routine.send(None)))
        except StopIteration as stop:
            yield number, stop.value


def _finish_oldest_jobs(workers: Workers, queue: deque[_Waiting]) -> None:
    """Finish the jobs of the first coroutine in a queue, while the workers get on with all the others."""
    for job in queue[0].jobs:
        if job.is_done:
            continue
        for waiting in queue:
            for other in waiting.jobs:
                if other is not job:
                    other.start(workers)
        job.finish(workers.sim)


def alone(workers: Workers, routine: Routine[Result]) -> Result:
    """Run one coroutine, and return its result."""
    ((_, result),) = side_by_side(workers, [routine], at_once=1)
    return result


@types.coroutine
def together(routines: Sequence[Routine[Result]]) -> Generator[list[Job[Any]], None, list[Result]]:
    """Await some coroutines at once, and return their results in order. An exception in one ends them all."""
    results: dict[int, Result] = {}
    try:
        while len(results) < len(routines):
            jobs: list[Job[Any]] = []
            for number, routine in enumerate(routines):
                if number in results:
                    continue
                try:
                    jobs += routine.send(None)
                except StopIteration as stop:
                    results[number] = stop.value
            if jobs:
                yield jobs
    finally:
        for routine in routines:
            routine.close()
    return [results[number] for number in range(len(routines))]
