"""Shows a verification while it grows, without slowing it down."""

import time
from collections.abc import Callable

from sandbox.analysis.reach.result import ReachMap
from sandbox.engine.play.results import reach_map_of
from sandbox.engine.play.verification import Verification

_LEAST_PAUSE = 0.5  # seconds between two snapshots
_PAUSE_PER_COST = 10  # A pause is also this many times as long as the last snapshot took, to spare the search.


class SnapshotSender:
    """Sends a snapshot of a verification now and then."""

    def __init__(
        self, result: Verification, send: Callable[[ReachMap], object], report_share: Callable[[float], object]
    ) -> None:
        self._result = result
        self._send = send
        self._report_share = report_share
        self._due = 0.0  # by the monotonic clock
        self._proofs_sent = 0

    def on_progress(self, share: float) -> None:
        """Report the share that is done. Proofs that were held back are sent now, as a long search may follow."""
        self._report_share(share)
        if len(self._result.proofs) > self._proofs_sent:
            self._due = 0.0
        self.send_if_due()

    def send_if_due(self) -> None:
        """Send a snapshot, unless there is nothing to show yet or the last one is too recent."""
        began = time.monotonic()
        if not self._result.kinds or began < self._due:
            return
        self._send(reach_map_of(self._result, is_partial=True))
        self._proofs_sent = len(self._result.proofs)
        self._due = began + max(_LEAST_PAUSE, _PAUSE_PER_COST * (time.monotonic() - began))
