"""The progress of a job that has several stages."""

from collections.abc import Sequence
from itertools import accumulate

from sandbox.edges.index import Progress


def silent(share: float) -> None:
    """Progress that nobody watches."""


def stages(on_progress: Progress | None, shares: Sequence[float]) -> list[Progress]:
    """For each stage, what turns its own progress into that of the whole. `shares` say how long each takes."""

    def stage(before: float, share: float) -> Progress:
        return lambda done: (on_progress or silent)((before + share * min(done, 1.0)) / sum(shares))

    return list(map(stage, accumulate(shares, initial=0.0), shares))
