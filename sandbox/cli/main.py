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

# The module and the function of each command. They are imported on use, so that only those that draw load pygame.
_HANDLERS = {
    "": ("window", "open_window"),
    "shot": ("window", "shot"),
    "edges": ("levels", "run_edges"),
    "info": ("levels", "run_info"),
    "convert": ("levels", "run_convert"),
    "run": ("playing", "run_script"),
    "replay": ("playing", "run_replay"),
    "record": ("live", "run_record"),
    "check": ("checking", "run_check"),
    "reach": ("reaching", "run_reach"),
    "verify": ("verifying", "run_verify"),
    "addon": ("addon", "run_addon"),
    "learn": ("learning", "run_learn"),
}


class _Terminated(KeyboardInterrupt):
    """Raised on SIGTERM. It unwinds as Ctrl+C does, so that workers are stopped and unsaved work is kept."""


def _terminate(*_: object) -> None:
    raise _Terminated


def main(words: Sequence[str] | None = None) -> int:
    """Run the command that these words spell, or else that of the process, and return its exit status."""
    with pipe_safe_streams(), contextlib.ExitStack() as stack:
        with contextlib.suppress(ValueError):  # Only the main thread may set a handler.
            previous_handler = signal.signal(signal.SIGTERM, _terminate)
            stack.callback(signal.signal, signal.SIGTERM, previous_handler)
        try:
            return _run(sys.argv[1:] if words is None else words)
        except InputError as error:
            say(f"error: {error}", to_stderr=True)
            return 2
        except BrokenProcessPool:
            say(f"error: {WORKER_DIED}; --jobs 1 uses none", to_stderr=True)
            return 3
        except _Terminated:
            return 128 + signal.SIGTERM
        except KeyboardInterrupt:
            return 128 + signal.SIGINT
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
        opens_window = getattr(args, "open", False)
        module_name, function_name = _HANDLERS["" if opens_window else args.command]
        module = import_module(f"sandbox.cli.{module_name}")
        handler = getattr(module, function_name)
        return int(handler(args))
    finally:
        sys.stdout.flush()
