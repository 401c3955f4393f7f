"""The frame's clock, and the one queue that spends the frame's time on work that can wait.

Long work is cut into steps, as Detour's sliced path-finding is. A task knows how to take its next step, and knows
nothing of time. The queue alone decides how many steps a frame has room for.
"""

import time
from collections.abc import Callable, Sequence

Task = Callable[[], bool]  # It takes one short step, and returns whether there was one to take.
Clock = Callable[[], float]  # It returns seconds.

# No step begins later than this many seconds into a frame. More makes frames late, since they have yet to be
# drawn. Less makes the picture, and ledges that are slow to clip, lag further behind a drag.
BUDGET = 0.005

# A short update of the ledges may go on until this many seconds into a frame. One that is cut off costs more than
# a frame of delay: the next frame must finish it before it begins on its own move, and so is cut off too.
URGENT_BUDGET = 0.020

_clock: Clock = time.perf_counter


def seconds_taken(action: Callable[[], object]) -> float:
    """Do something, and return how long it took."""
    began = _clock()
    action()
    return _clock() - began


class WorkQueue:
    """The owner of the frame's time. It runs the steps of tasks until the budget is spent."""

    def __init__(self, clock: Clock = _clock) -> None:
        self._clock = clock
        self._frame_began = clock()
        self._turn = 0

    def begin_frame(self) -> None:
        """Start the budget of a new frame."""
        self._frame_began = self._clock()

    def wait_for_frame(self, period: float) -> float:
        """Sleep until `period` seconds after the latest frame began, and return the seconds since it did."""
        time.sleep(max(0.0, self._frame_began + period - self._clock()))
        return self._clock() - self._frame_began

    def has_time(self) -> bool:
        """Return whether any of this frame's budget is left."""
        return self._clock() < self._frame_began + BUDGET

    def run(self, tasks: Sequence[Task], budget: float = BUDGET) -> bool:
        """Step the tasks in rotation until all are done or the budget is spent. Return whether any had work.

        It takes one step even in a frame that is already late, and the rotation goes on from where it stopped. So a
        slow machine still catches up, and a task that is never done cannot starve the others.
        """
        deadline = self._frame_began + budget
        worked = False
        while self._step_next(tasks):
            worked = True
            if self._clock() >= deadline:
                break
        return worked

    def _step_next(self, tasks: Sequence[Task]) -> bool:
        """Take a step of the next task that has one. Return whether any had."""
        for offset in range(len(tasks)):
            if tasks[(self._turn + offset) % len(tasks)]():
                if len(tasks) > 1:
                    self._turn = (self._turn + offset + 1) % len(tasks)
                return True
        return False
