"""Work that a frame need not wait for. It is done a step at a time, mostly in the time until the next frame."""

import time
from collections import deque
from collections.abc import Callable, Sequence

Chore = Callable[[], bool]  # takes one short step, and returns whether there was one to take

_REMEMBERED = 16  # frames


class Pace:
    """Tells light frames from heavy ones, by the time at which they pass one place in the code."""

    def __init__(self, light_share: float) -> None:
        self._light_share = light_share
        self._passed: deque[float] = deque(maxlen=_REMEMBERED)

    def is_light(self, seconds: float) -> bool:
        quicker = sum(each < seconds for each in self._passed)
        self._passed.append(seconds)
        return quicker < self._light_share * len(self._passed)


class Backlog:
    def __init__(self, chores: Callable[[], Sequence[Chore]]) -> None:
        self._chores = chores
        self._turn = 0
        self._pace = Pace(0.5)
        self._cleared = False  # since the latest frame was drawn

    def end_frame(self, seconds: float) -> None:
        """A light frame takes a step. So the work goes on even with no time to spare."""
        self._cleared = self._pace.is_light(seconds) and not self._step(self._chores())

    def work_until(self, deadline: float) -> None:
        while not self._cleared and time.perf_counter() < deadline:
            self._cleared = not self._step(self._chores())

    def _step(self, chores: Sequence[Chore]) -> bool:
        """The chores take turns."""
        for _ in chores:
            self._turn = (self._turn + 1) % len(chores)
            if chores[self._turn]():
                return True
        return False
