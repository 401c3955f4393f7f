"""Picks the next batch of tasks, and has the workers try it."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence

from sandbox.analysis.reach import config
from sandbox.analysis.reach.search.attempts import Attempt, Method, Outcome, attempt
from sandbox.analysis.reach.search.graph import Node
from sandbox.analysis.reach.search.tasks import Task
from sandbox.analysis.workers import Workers
from sandbox.sim.character import CharacterState

# These put a task back in the queue, as if it had had so many more tries.
_LAZY_DELAY = 1.5
_EXTRA_MOVES_DELAY = 0.5
_FAR_MISS_DELAY = 1.0


def next_batch(tasks: Sequence[Task], most_tries: float, in_budget: bool) -> list[Task]:
    """Return a batch of the least tried tasks, the nearest misses first.

    Past the budget, only first tries are made.
    """
    candidates = [task for task in tasks if task.depth < most_tries]
    if not candidates:
        return []
    turn = min(map(_turn_of, candidates))
    is_first_turn = turn == 0
    if not is_first_turn and not in_budget:
        return []
    due = [task for task in candidates if _turn_of(task) == turn]
    due.sort(key=lambda task: task.miss)
    size = config.QUICK_BATCH if is_first_turn else config.LATER_BATCH
    return due[:size]


def _turn_of(task: Task) -> float:
    """Return a task's place in the queue. The least goes first."""
    turn: float = task.depth
    if task.lazy:
        turn += _LAZY_DELAY
    if not task.plain:
        turn += _EXTRA_MOVES_DELAY
    if task.miss > config.FAR_MISS:
        turn += _FAR_MISS_DELAY
    return turn


class BatchRunner:
    """The runner tries tasks on the workers, and plays no attempt whose outcome it remembers."""

    def __init__(
        self,
        workers: Workers,
        memory: dict[object, Outcome],
        origins: Mapping[Node, CharacterState],
        seed: int,
        sweep: bool,
    ) -> None:
        self.ticks = 0  # that all the tries took, including those that were remembered
        self.tried = 0  # how many tries were not remembered
        self._workers = workers
        self._memory = memory
        self._origins = origins
        self._seed = seed
        self._sweep = sweep

    def run(self, batch: Sequence[Task], simple: bool) -> Iterator[Outcome]:
        """Try each task once, update it, and yield its outcome. A `simple` try uses no move but a single jump."""
        jobs = [self._attempt_at(task, simple) for task in batch]
        keys = [_memory_key(job) for job in jobs]
        new_jobs = {key: job for key, job in zip(keys, jobs) if key not in self._memory}
        new_outcomes = self._workers.map(attempt, list(new_jobs.values()))
        self.tried += len(new_jobs)
        for task, key in zip(batch, keys):
            if key not in self._memory:
                self._memory[key] = next(new_outcomes)
            outcome = self._memory[key]
            _count_try(task, outcome)
            self.ticks += outcome.ticks
            yield outcome

    def _attempt_at(self, task: Task, simple: bool) -> Attempt:
        return Attempt(
            crossings=task.crossings,
            depth=task.depth,
            seed=self._seed,
            sweep=self._sweep,
            origin=self._origins.get(task.source),
            simple=simple,
            flags=task.flags,
            shunned=task.shunned,
            method=task.method,
            ground=task.ground,
        )


def _memory_key(job: Attempt) -> Hashable:
    """Return the key under which an attempt is remembered. Its origin may not be hashable, and stands as text."""
    origin = None
    if job.origin:
        origin = repr((job.origin.kcc.position, job.origin.machine, job.origin.poses))
    return job._replace(origin=None), origin


def _count_try(task: Task, outcome: Outcome) -> None:
    """Update a task after a try. One that misses by far is given up, unless that was its first try."""
    task.depth += 1
    task.crossings = outcome.hopeful
    if outcome.way:
        task.miss = 0.0
        return
    if outcome.nearest:
        task.miss, _ = outcome.nearest
    else:
        task.miss = config.NEAR_MISS
    if task.depth > 1 and task.method is Method.TECHNIQUES and config.FAR_MISS < task.miss < math.inf:
        task.crossings = ()
