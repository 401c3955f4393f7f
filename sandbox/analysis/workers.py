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
_CHUNKS_PER_WORKER = 32  # so that the workers finish at about the same time
_LARGEST_CHUNK = 16  # jobs that are sent to a worker at once
_worker_sim: list[Simulation] = []  # in a worker process, its copy of the level


def cores() -> int:
    """Return how many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def serve_parent() -> None:
    """Make a child process leave Ctrl+C to its parent, and end when the parent does, even if that is killed.

    Call it before anything else in the child.
    """

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _start_worker(packed: "Array[c_char]") -> None:
    """Build this process's copy of the simulation from a pickled level and rule."""
    serve_parent()
    with collector_paused():
        level, rule = pickle.loads(packed.raw)
        _worker_sim.append(Simulation(level, rule))
        gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)


def _run_job(work: Callable[[Simulation, Job], Result], job: Job) -> Result:
    return work(_worker_sim[0], job)


class Workers:
    """A pool of processes, each with a copy of one simulation.

    With a count of one, jobs run in this process. They must leave the simulation as they found it.
    """

    def __init__(self, sim: Simulation, count: int = 1) -> None:
        self.sim = sim
        if sys.platform == "win32":
            count = min(count, _MOST_ON_WINDOWS)
        self._count = count
        self._pool = None
        if count > 1:
            context = multiprocessing.get_context("spawn")
            # Through shared memory, since sending it down a pipe would wait for each process in turn to start.
            level = pickle.dumps((sim.level(), sim.edges.rule))
            packed = context.RawArray(c_char, len(level))
            packed.raw = level
            self._pool = ProcessPoolExecutor(count, context, _start_worker, (packed,))

    def map(self, work: Callable[[Simulation, Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        """Call `work` for every job, and yield the results in the order of the jobs."""
        if self._pool is None:
            return (work(self.sim, job) for job in jobs)
        chunk_size = len(jobs) // (_CHUNKS_PER_WORKER * self._count)
        chunk_size = max(1, min(_LARGEST_CHUNK, chunk_size))
        return self._pool.map(partial(_run_job, work), jobs, chunksize=chunk_size)

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
