"""Run independent jobs against one level on all cores. Results never depend on how many there are."""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from ctypes import Array, c_char
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import TracebackType
from typing import Any, Generic, TypeVar

from sandbox.collector import YOUNG_OBJECTS, collector_paused, skip_collection_at_exit
from sandbox.sim.simulation import Simulation

Argument = TypeVar("Argument")
Result = TypeVar("Result")
Tool = TypeVar("Tool")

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
    skip_collection_at_exit()


def _run_job(work: Callable[..., Result], *arguments: Any) -> Result:
    return work(_worker_sim[0], *arguments)


@dataclass(eq=False)
class Shared(Generic[Tool]):
    """A tool that many jobs need, and that is too large to send with each. Every process builds its own."""

    tool: Tool  # that of this process
    build: Callable[[Simulation], Tool]


@lru_cache(maxsize=1)
def _tool_from(path: Path) -> Any:
    """Return the tool that is built by the pickled function in a file."""
    with collector_paused():
        build = pickle.loads(path.read_bytes())
    return build(_worker_sim[0])


def _run_job_with_tool(path: Path, work: Callable[[Any, Argument], Result], job: Argument) -> Result:
    return work(_tool_from(path), job)


class Workers:
    """A pool of processes, each with a copy of one simulation.

    With a count of one, jobs run in this process. They must leave the simulation as they found it.
    """

    def __init__(self, sim: Simulation, count: int = 1) -> None:
        self.sim = sim
        if sys.platform == "win32":
            count = min(count, _MOST_ON_WINDOWS)
        self.count = count
        self._pool = None
        self._tool_folder: TemporaryDirectory[str] | None = None
        self._tool_files: dict[Shared[Any], Path] = {}
        if count > 1:
            context = multiprocessing.get_context("spawn")
            # Through shared memory, since sending it down a pipe would wait for each process in turn to start.
            level = pickle.dumps((sim.level(), sim.edges.rule))
            packed = context.RawArray(c_char, len(level))
            packed.raw = level
            self._pool = ProcessPoolExecutor(count, context, _start_worker, (packed,))

    def map(self, work: Callable[[Simulation, Argument], Result], jobs: Sequence[Argument]) -> Iterator[Result]:
        """Call `work` for every job, and yield the results in the order of the jobs."""
        if self._pool is None:
            return (work(self.sim, job) for job in jobs)
        return self._pool.map(partial(_run_job, work), jobs, chunksize=self._chunk_size(jobs))

    def submit(self, work: Callable[[Simulation], Result]) -> Future[Result]:
        """Begin one piece of work in a worker's process. The count must be more than one."""
        assert self._pool
        return self._pool.submit(_run_job, work)

    def share(self, build: Callable[[Simulation], Tool]) -> Shared[Tool]:
        """Build a tool for `map_with`. The function, with whatever is bound to it, must be one that pickles."""
        return Shared(build(self.sim), build)

    def map_with(
        self, shared: Shared[Tool], work: Callable[[Tool, Argument], Result], jobs: Sequence[Argument]
    ) -> Iterator[Result]:
        """Call `work` with a tool for every job, and yield the results in the order of the jobs."""
        if self._pool is None or len(jobs) < 2:
            return (work(shared.tool, job) for job in jobs)
        if shared not in self._tool_files:
            self._tool_folder = self._tool_folder or TemporaryDirectory(prefix="ledgelab-")
            self._tool_files[shared] = Path(self._tool_folder.name, str(len(self._tool_files)))
            self._tool_files[shared].write_bytes(pickle.dumps(shared.build))
        run = partial(_run_job_with_tool, self._tool_files[shared], work)
        return self._pool.map(run, jobs, chunksize=self._chunk_size(jobs))

    def _chunk_size(self, jobs: Sequence[object]) -> int:
        even_share = len(jobs) // (_CHUNKS_PER_WORKER * self.count)
        return max(1, min(_LARGEST_CHUNK, even_share))

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        if self._tool_folder:
            self._tool_folder.cleanup()
