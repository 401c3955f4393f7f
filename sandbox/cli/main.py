"""The entry point. Exit 0 is success, 1 is a finding, 2 is bad input or usage, and 3 is a bug in Ledgelab."""

import contextlib
import signal
import sys
import traceback
from collections.abc import Sequence
from concurrent.futures.process import BrokenProcessPool
from importlib import import_module

from sandbox.cli.options import parse
from sandbox.cli.streams import pipe_safe_streams, say
from sandbox.errors import WORKER_DIED, Crash, InputError

# Imported on use, so that only the commands that draw load pygame.
_HANDLERS = {
    "": ("window", "open_window"),
    "shot": ("window", "shot"),
    "edges": ("levels", "edges"),
    "info": ("levels", "info"),
    "convert": ("levels", "convert"),
    "run": ("playing", "run"),
    "replay": ("playing", "replay"),
    "check": ("checking", "run_check"),
    "reach": ("reaching", "run_reach"),
    "verify": ("reaching", "run_reach"),
    "addon": ("addon", "run_addon"),
    "learn": ("learning", "run_learn"),
}


class _Terminated(KeyboardInterrupt):
    """SIGTERM unwinds as Ctrl+C does, so that workers are stopped and unsaved work is kept."""


def _terminate(*_: object) -> None:
    raise _Terminated


def main(words: Sequence[str] | None = None) -> int:
    with pipe_safe_streams(), contextlib.ExitStack() as stack:
        with contextlib.suppress(ValueError):  # Only the main thread may set a handler.
            stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, _terminate))
        try:
            return _run(sys.argv[1:] if words is None else words)
        except InputError as error:
            say(f"error: {error}", to_stderr=True)
            return 2
        except BrokenProcessPool:
            say(f"error: {WORKER_DIED}; --jobs 1 uses none", to_stderr=True)
            return 3
        except KeyboardInterrupt as stop:
            return 128 + (signal.SIGTERM if isinstance(stop, _Terminated) else signal.SIGINT)
        except Crash as crash:
            traceback.print_exception(crash.__cause__)
            say("Ledgelab stopped on the unexpected error above.", *str(crash).splitlines(), to_stderr=True)
            return 3
        except Exception:  # Python's own status would be 1, which here means a finding.
            traceback.print_exc()
            return 3


def _run(words: Sequence[str]) -> int:
    try:
        args = parse(words)
        module, name = _HANDLERS["" if getattr(args, "open", False) else args.command]
        return int(getattr(import_module(f"sandbox.cli.{module}"), name)(args))
    finally:
        sys.stdout.flush()
