"""Work that is spread over several frames without being written in steps."""

import math
import threading
import time
from collections.abc import Callable


class Pausable:
    """`work` is given a function to call often. Once the time is up, that call waits for the next `resume`.

    It runs on a thread of its own, but never at the same time as the caller, so no result depends on timing.
    """

    def __init__(self, work: Callable[[Callable[[], None]], object]) -> None:
        self._go, self._back = threading.Semaphore(0), threading.Semaphore(0)
        self._deadline, self._done = math.inf, False
        self._error: BaseException | None = None
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def resume(self, deadline: float = math.inf) -> bool:
        """Run until `time.perf_counter` passes the deadline.

        Returns whether the work is done, or raises its error.
        """
        if not self._done:
            self._deadline = deadline
            self._go.release()
            self._back.acquire()
        if self._error:
            raise self._error
        return self._done

    def _run(self, work: Callable[[Callable[[], None]], object]) -> None:
        self._go.acquire()
        try:
            work(self._pause)
        except BaseException as error:
            self._error = error
        self._done = True
        self._back.release()

    def _pause(self) -> None:
        if time.perf_counter() > self._deadline:
            self._back.release()
            self._go.acquire()
