"""Work that a frame need not wait for. It is done a step at a time, mostly in the time until the next frame."""

import statistics
import time
from collections import deque
from collections.abc import Callable, Sequence

Chore = Callable[[], bool]  # takes one short step, and returns whether there was one to take

_REMEMBERED = 15  # frames


class Backlog:
    def __init__(self, chores: Callable[[], Sequence[Chore]]) -> None:
        self._chores = chores
        self._turn = 0
        self._frames: deque[float] = deque(maxlen=_REMEMBERED)  # the seconds that each took

    def end_frame(self, seconds: float) -> None:
        """A frame that took less than most takes a step. So the work goes on even with no time to spare."""
        self._frames.append(seconds)
        if seconds <= statistics.median(self._frames):
            self._step(self._chores())

    def work_until(self, deadline: float) -> None:
        chores = self._chores()
        while time.perf_counter() < deadline and self._step(chores):
            pass

    def _step(self, chores: Sequence[Chore]) -> bool:
        """The chores take turns."""
        for _ in chores:
            self._turn = (self._turn + 1) % len(chores)
            if chores[self._turn]():
                return True
        return False
