"""Tying a program's life to Ledgelab's on Linux and macOS."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

assert sys.platform != "win32"

# The shell leaves a watcher behind and becomes the program. The watcher reads a pipe whose other end only Ledgelab
# holds. However Ledgelab ends, the system closes that end, and the watcher kills the whole process group.
_WATCHED = 'exec 3<&0 </dev/null; (read -r line <&3; kill -s KILL 0) & exec "$@" 3<&-'


@contextmanager
def tethered(words: Sequence[str], environment: Mapping[str, str], log: int) -> Iterator[subprocess.Popen[bytes]]:
    """Run a program in a process group of its own, which is killed when the block or Ledgelab ends."""
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHED, "sh", *words],
        stdin=subprocess.PIPE,
        stdout=log,
        stderr=log,
        env=environment,
        start_new_session=True,
    ) as child:
        try:
            yield child
        finally:
            with suppress(ProcessLookupError, PermissionError):  # The group has already gone.
                os.killpg(child.pid, signal.SIGKILL)
