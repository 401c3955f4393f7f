"""Ends a search with what it knows, at Ctrl+C or when its time is up."""

import math
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from sandbox.analysis.stages import Stopped
from sandbox.edges.index import Progress

_LEAST_GRACE = 3.0  # seconds in which the routes that were found are still played
_GRACE_SHARE = 0.2  # of a time limit, if that is more


class Stopper:
    """Stands between a search and its progress bar, and stops the search when that is due."""

    def __init__(self, on_progress: Progress, seconds: float | None) -> None:
        self.was_interrupted = False
        self._on_progress = on_progress
        self._deadline = math.inf if seconds is None else time.monotonic() + seconds
        self._grace = max(_LEAST_GRACE, _GRACE_SHARE * seconds) if seconds else _LEAST_GRACE

    def __call__(self, share: float) -> None:
        """Pass the progress on, and raise Stopped if the search is to end.

        Stopped is raised again after the grace, to end the playing of routes.
        """
        try:
            self._on_progress(share)
        except KeyboardInterrupt:
            self._interrupt()
        if share < 1 and time.monotonic() >= self._deadline:
            self._deadline = time.monotonic() + self._grace
            raise Stopped

    def _interrupt(self, *_: object) -> None:
        """Have the search stop at its next report. A second Ctrl+C does not wait for that."""
        if self.was_interrupted:
            raise KeyboardInterrupt
        self.was_interrupted = True
        self._deadline = -math.inf
        self._grace = _LEAST_GRACE

    @contextmanager
    def taking_ctrl_c(self) -> Iterator[None]:
        """Answer Ctrl+C until the block ends, unless this process ignores it."""
        with ExitStack() as stack:
            with suppress(ValueError):  # Only the main thread may set a handler.
                if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
                    previous = signal.signal(signal.SIGINT, self._interrupt)
                    stack.callback(signal.signal, signal.SIGINT, previous)
            yield
