"""Run independent jobs against one level on all cores. Results never depend on how many there are."""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from ctypes import Array, c_char
from functools import partial
from types import TracebackType
from typing import TypeVar

from sandbox.collector import YOUNG_OBJECTS, collector_paused
from sandbox.sim.simulation import Simulation

Job = TypeVar("Job")
Result = TypeVar("Result")

_MOST_ON_WINDOWS = 61  # processes in one pool
_own: list[Simulation] = []  # in a worker process, its copy of the level


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def serve_parent() -> None:
    """Call first in a helper process.

    It leaves Ctrl+C to its parent, and ends when that does, even if it is killed.
    """

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _open(packed: "Array[c_char]") -> None:
    serve_parent()
    with collector_paused():
        _own.append(Simulation(*pickle.loads(packed.raw)))
        gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)


def _run(work: Callable[[Simulation, Job], Result], job: Job) -> Result:
    return work(_own[0], job)


class Workers:
    """With a count of one, jobs run in this process. They must leave the simulation as they found it."""

    def __init__(self, sim: Simulation, count: int = 1) -> None:
        self.sim = sim
        self._count = count = min(count, _MOST_ON_WINDOWS) if sys.platform == "win32" else count
        self._pool = None
        if count > 1:
            context = multiprocessing.get_context("spawn")
            # Through shared memory, since sending it down a pipe would wait for each process in turn to start.
            level = pickle.dumps((sim.level(), sim.edges.rule))
            packed = context.RawArray(c_char, len(level))
            packed.raw = level
            self._pool = ProcessPoolExecutor(count, context, _open, (packed,))

    def map(self, work: Callable[[Simulation, Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        """Results in the order of the jobs."""
        if self._pool is None:
            return (work(self.sim, job) for job in jobs)
        return self._pool.map(partial(_run, work), jobs, chunksize=max(1, min(16, len(jobs) // (32 * self._count))))

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
