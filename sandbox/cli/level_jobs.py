"""Checks several levels at once, each in a process of its own, so that none can stop another."""

import multiprocessing
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from sandbox.analysis.workers import serve_parent
from sandbox.cli.level_summary import LevelSummary
from sandbox.edges.index import Progress
from sandbox.errors import InputError

LevelJob = Callable[[Progress], LevelSummary]  # It is sent to another process, so it must be picklable.

# A fork saves each level the half second of importing Ledgelab again, but only Linux can be trusted with one.
if sys.platform == "linux":
    _CONTEXT = multiprocessing.get_context("fork")
else:
    _CONTEXT = multiprocessing.get_context("spawn")
_NEWS_EVERY = 0.2  # seconds
_TIME_TO_STOP = 5.0  # seconds that a level is given, after Ctrl+C, to keep and report what it has found


@dataclass
class RunningLevel:
    """A level whose check is under way."""

    name: str
    process: BaseProcess
    pipe: Connection
    began: float = field(default_factory=time.monotonic)
    share: float = 0.0

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.began


class LevelJobs:
    """Runs a job for each level, and collects their summaries."""

    def __init__(self, jobs: Mapping[str, LevelJob], most_at_once: int) -> None:
        self._waiting = dict(jobs)
        self._most_at_once = most_at_once
        self.running: list[RunningLevel] = []

    def run(self, on_news: Callable[[], object]) -> Iterator[LevelSummary]:
        """Yield each level's summary as it ends. `on_news` is called several times a second."""
        with _held_signals() as signals:
            while (self._waiting or self.running) and not signals:
                while self._waiting and len(self.running) < self._most_at_once:
                    self._start(next(iter(self._waiting)))
                yield from self._collect()
                on_news()

    def stop(self) -> Iterator[LevelSummary]:
        """Ask the running levels to stop, and yield a summary for each level that has none yet."""
        try:
            for level in self.running:
                with suppress(OSError):
                    level.pipe.send("stop")
            deadline = time.monotonic() + _TIME_TO_STOP
            while self.running and time.monotonic() < deadline:
                yield from self._collect()
        finally:
            for level in self.running:
                level.process.kill()
        for name in (*(level.name for level in self.running), *self._waiting):
            yield _interrupted(name)

    def _start(self, name: str) -> None:
        pipe, childs_pipe = _CONTEXT.Pipe()
        process = _CONTEXT.Process(target=_serve, args=(name, self._waiting[name], childs_pipe))
        process.start()
        childs_pipe.close()
        self.running.append(RunningLevel(name, process, pipe))
        del self._waiting[name]

    def _collect(self) -> Iterator[LevelSummary]:
        """Wait a moment for news, and yield the summary of each level that has ended."""
        ready = wait([level.pipe for level in self.running], _NEWS_EVERY)
        for level in [level for level in self.running if level.pipe in ready]:
            try:
                news = level.pipe.recv()
            except (EOFError, OSError):
                news = LevelSummary.of_error(level.name, "the process that checked it was killed", level.seconds)
            if isinstance(news, LevelSummary):
                self.running.remove(level)
                level.pipe.close()
                yield news
            else:
                level.share = news


@contextmanager
def _held_signals() -> Iterator[list[int]]:
    """Hold Ctrl+C and SIGTERM back until the block ends, so that neither is lost in a fork or splits a summary."""
    signals: list[int] = []
    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            with suppress(ValueError):  # Only the main thread may set a handler.
                previous_handler = signal.signal(number, lambda received, _: signals.append(received))
                stack.callback(signal.signal, number, previous_handler)
        yield signals
    if signals:
        signal.raise_signal(signals[0])


def _interrupted(name: str) -> LevelSummary:
    return LevelSummary.of_error(name, "the command was stopped before this level had been checked")


def _serve(name: str, job: LevelJob, pipe: Connection) -> None:
    """Do a job in a child process. Its progress and then its summary go down the pipe, and nothing is printed."""
    serve_parent()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    began = time.monotonic()
    next_news = 0.0

    def on_progress(share: float) -> None:
        nonlocal next_news
        if time.monotonic() < next_news:
            return
        next_news = time.monotonic() + _NEWS_EVERY
        if pipe.poll():  # The parent sends only one thing, which is the word to stop.
            pipe.recv()
            raise KeyboardInterrupt
        pipe.send(share)

    try:
        with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
            summary = job(on_progress)
    except KeyboardInterrupt:
        summary = _interrupted(name)
    except (InputError, OSError) as error:
        summary = LevelSummary.of_error(name, str(error), time.monotonic() - began)
    except Exception:
        summary = LevelSummary.of_error(name, traceback.format_exc(), time.monotonic() - began, is_bug=True)
    pipe.send(summary)
