"""`check` and `reach` in another process, so that the window keeps its frame rate."""

import contextlib
import multiprocessing
import os
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from enum import Enum
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from sandbox.analysis.check import CheckReport, check
from sandbox.analysis.explore import DEFAULT_SECONDS
from sandbox.analysis.reach.grading.regrading import Changes, regraded
from sandbox.analysis.reach.result import MarkerReach, ReachMap, RegionLink
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.roofs import find_roofs
from sandbox.analysis.workers import Workers, serve_parent
from sandbox.edges.model import Rule
from sandbox.engine.learning import Learnt, learn
from sandbox.engine.play.results import reach_map_of
from sandbox.engine.play.snapshots import SnapshotSender
from sandbox.engine.project import Project
from sandbox.engine.reading import quiet
from sandbox.engine.verifying import Groundwork, Verifier
from sandbox.errors import WORKER_DIED, InputError
from sandbox.formats.loading import load_annotations
from sandbox.geometry.vec import Vec
from sandbox.level.edit import Edit, edit_between
from sandbox.level.model import Level
from sandbox.physics.world import ChangeCursor
from sandbox.sim.character import CharacterState
from sandbox.sim.simulation import Simulation


class JobKind(Enum):
    """What a job does. The value is what the status bar and messages call it."""

    CHECK = "check"
    REACH = "reach"
    ROUTE = "route"
    LEARN = "learn"
    VERIFY = "verify"
    ROOFS = "finding roofs"
    GRADES = "grades"


@dataclass(frozen=True, slots=True)
class _RunningJob:
    kind: JobKind
    future: Future[Any]
    on_result: Callable[[Any], object]
    on_snapshot: Callable[[Any], object] | None


class _Abandoned(Exception):
    """The window no longer wants the result of the job that is running."""


class _WorkerState:
    """What lives in the other process: a copy of the level, and all that has been worked out about it."""

    progress: Any = None
    is_abandoned: Any = None
    snapshots: Connection  # on which a job may send what it has found so far
    reach: Reach
    reach_map: ReachMap | None = None

    def on_progress(self, share: float) -> None:
        self.progress.value = share
        if self.is_abandoned.value:
            raise _Abandoned


_state = _WorkerState()


def _start(progress: Any, is_abandoned: Any, snapshots: Connection) -> None:
    serve_parent()
    with contextlib.suppress(AttributeError, OSError):
        os.nice(10)
    _state.progress = progress
    _state.is_abandoned = is_abandoned
    _state.snapshots = snapshots


def _run(news: tuple[Level, Rule] | Edit, job: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Bring the worker's level up to date, and run a job on it."""
    if not isinstance(news, Edit):
        _state.reach = Reach(Simulation(*news))
        _state.reach_map = None
    elif news != Edit(rule=_state.reach.sim.edges.rule):
        _state.reach.apply(news)
        _state.reach_map = None
    with contextlib.suppress(_Abandoned):  # What it had worked out is kept for the next job.
        return job(*arguments)
    return None


def check_job(seed: int, ticks: int) -> CheckReport:
    """Run the check's bots on the worker's level."""
    return check(Workers(_state.reach.sim), seed, ticks, _state.on_progress)


def reach_job() -> ReachMap:
    """Return the search of the worker's level, which is made only once for each state of it."""
    _state.reach_map = _state.reach_map or _state.reach.solve(Workers(_state.reach.sim), _state.on_progress)
    return _state.reach_map


def route_job(state: CharacterState, point: Vec) -> MarkerReach:
    """Find a route from the player's state to a point."""
    return _state.reach.route(Workers(_state.reach.sim), point, state, on_progress=_state.on_progress)


def learn_job(scene: Path, godot: str | Path | None) -> Learnt:
    """Measure the player and the rules of a scene's game in Godot."""
    return learn(scene, godot, _state.reach.sim.setup.origin.game.path, quiet, _state.on_progress)


def verify_job(scene: Path, godot: str | Path | None) -> ReachMap:
    """Find and prove what the real game's own player can collect, by the rules that are on disk now."""
    game_file = load_annotations(scene, _state.reach.sim.setup.origin.game.path).origin.game
    verifier = Verifier(Project.of(scene, godot), game_file, 0, quiet, Groundwork())
    snapshots = SnapshotSender(verifier.result, _state.snapshots.send, _state.on_progress)
    verifier.run(DEFAULT_SECONDS, snapshots.on_progress, lambda member: snapshots.send_if_due())
    return reach_map_of(verifier.result)


def regrade_job(links: Sequence[RegionLink], changes: Changes) -> list[RegionLink | None]:
    """Grade links again, giving None for each that the changes leave as it was."""
    return [None if new is old else new for old, new in zip(links, regraded(_state.reach.sim, links, changes))]


def roofs_job() -> frozenset[int]:
    """Return the ids of the bodies that cover the playable ground."""
    return find_roofs(_state.reach, Workers(_state.reach.sim), _state.on_progress)


class WorkerProcess:
    """Runs one job at a time. Before each, the other process is told what has changed in the level."""

    def __init__(self, sim: Simulation) -> None:
        self._sim = sim
        self._pool: ProcessPoolExecutor | None = None
        self._processes: set[BaseProcess] = set()
        self._progress: Any = None
        self._is_abandoned: Any = None
        self._snapshots: Connection | None = None
        self._known: tuple[Level, ChangeCursor] | None = None  # The bodies are known by the cursor.
        self._running: _RunningJob | None = None

    @property
    def busy(self) -> bool:
        """Whether a job is running."""
        return self._running is not None

    @property
    def kind(self) -> JobKind | None:
        """The kind of the job that is running, if one is."""
        return self._running.kind if self._running else None

    @property
    def progress(self) -> float:
        return float(self._progress.value) if self._running else 0.0

    def start(
        self,
        kind: JobKind,
        job: Callable[..., Any],
        arguments: tuple[Any, ...],
        done: Callable[[Any], object],
        on_snapshot: Callable[[Any], object] | None = None,
    ) -> None:
        """Start a job. A later `poll` passes its result to `done`, and until then its news to `on_snapshot`."""
        if wait([process.sentinel for process in self._processes], 0):  # It was killed while it had no job.
            self.close()
        others = set(multiprocessing.active_children()) - self._processes
        sender = None
        if self._pool is None:
            context = multiprocessing.get_context("spawn")
            self._progress = context.RawValue("d")
            self._is_abandoned = context.RawValue("b")
            self._snapshots, sender = context.Pipe(duplex=False)
            self._pool = ProcessPoolExecutor(1, context, _start, (self._progress, self._is_abandoned, sender))
        news = self._news()
        self._progress.value = 0.0
        self._is_abandoned.value = False
        try:
            future = self._pool.submit(_run, news, job, arguments)
        except BrokenProcessPool as error:
            future = Future()
            future.set_exception(error)
        if sender:  # The worker now holds the only sending end, so its death cannot leave a read waiting.
            sender.close()
        self._running = _RunningJob(kind, future, done, on_snapshot)
        self._processes = set(multiprocessing.active_children()) - others

    def abandon(self) -> None:
        """Ask the running job to stop as soon as it can, and drop its result."""
        if self._running:
            self._is_abandoned.value = True
            self._running = replace(self._running, on_result=lambda result: None, on_snapshot=None)

    def _news(self) -> tuple[Level, Rule] | Edit:
        """Return what the other process lacks: the whole level at first, and after that an edit."""
        sim = self._sim
        previous = self._known
        setup = replace(sim.setup, bodies=(), volumes=(), spawn=sim.spawn)
        self._known = setup, sim.world.cursor
        if not previous:
            return replace(sim.level(), spawn=sim.spawn, scenery=()), sim.edges.rule
        old_setup, old_cursor = previous
        changes = [change for change in old_cursor.net_changes() if change.before != change.after]
        put = tuple(change.after for change in changes if change.after)
        remove = tuple(change.body for change in changes if not change.after)
        return replace(edit_between(old_setup, setup), put=put, remove=remove, rule=sim.edges.rule)

    def poll(self) -> None:
        """Hand over the result if the job has finished. If it failed, for any reason, this raises InputError."""
        job = self._running
        if job is None:
            return
        is_done = job.future.done()
        snapshot = self._latest_snapshot()
        if not is_done:
            if snapshot is not None and job.on_snapshot:
                job.on_snapshot(snapshot)
            return
        self._running = None
        error = job.future.exception()
        if error is None:
            job.on_result(job.future.result())
            return
        self.close()  # Its copy of the level may be half changed, so the next job starts afresh.
        if isinstance(error, InputError):
            raise error
        if isinstance(error, BrokenProcessPool):
            raise InputError(f"The {job.kind.value} job stopped, because {WORKER_DIED}. Your work is untouched.")
        traceback.print_exception(error)
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"The {job.kind.value} job failed on a bug in Ledgelab ({cause}). Your work is untouched.")

    def _latest_snapshot(self) -> object:
        """Read all that the job has sent, and return the last of it, or None."""
        snapshot = None
        with contextlib.suppress(EOFError, OSError):  # The worker has died, which its future reports.
            while self._snapshots and self._snapshots.poll():
                snapshot = self._snapshots.recv()
        return snapshot

    def close(self) -> None:
        for process in self._processes:
            process.kill()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        if self._snapshots:
            self._snapshots.close()
        self._pool = self._known = self._running = self._snapshots = None
        self._processes = set()
