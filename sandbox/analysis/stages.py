"""Reports the progress of a job that has several stages."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count

from sandbox.edges.index import Progress


def silent(share: float) -> None:
    """Ignore a report of progress, for work that nobody watches."""


def stages(on_progress: Progress | None, shares: Sequence[float]) -> list[Progress]:
    """Return a callback for each stage, which reports that stage's progress as progress of the whole job.

    `shares` say how long the stages take, in any unit. The progress that is reported never goes back.
    """
    report = on_progress or silent
    total = sum(shares)
    furthest = 0.0

    def report_stage(before: float, share: float, done: float) -> None:
        nonlocal furthest
        furthest = max(furthest, (before + share * min(done, 1.0)) / total)
        report(furthest)

    callbacks: list[Progress] = []
    before = 0.0
    for share in shares:
        callbacks.append(partial(report_stage, before, share))
        before += share
    return callbacks


def creeping(on_progress: Progress, usual_beats: int) -> Callable[[], object]:
    """Return a heartbeat for a stage of unknown length. Its progress is half done after the usual number."""
    beats = count(1)

    def beat() -> None:
        done = next(beats)
        on_progress(done / (done + usual_beats))

    return beat


class Stopped(Exception):
    """Raised by a callback of progress, to have a search end with what it knows."""
