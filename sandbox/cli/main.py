"""The entry point. Exit 0 is success, 1 is a finding, and 2 is bad input or usage."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from sandbox.cli.options import parse
from sandbox.errors import InputError

# Imported on use, so that only the commands that draw load pygame.
_HANDLERS = {
    "": ("window", "open_window"),
    "shot": ("window", "shot"),
    "edges": ("levels", "edges"),
    "convert": ("levels", "convert"),
    "run": ("playing", "run"),
    "replay": ("playing", "replay"),
    "check": ("checking", "run_check"),
    "reach": ("reaching", "run_reach"),
}


def main(words: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a level's names may not exist in the console's code page
        sys.stdout.reconfigure(errors="replace")
    try:
        args = parse(sys.argv[1:] if words is None else words)
        module, name = _HANDLERS[args.command]
        status: int = getattr(import_module(f"sandbox.cli.{module}"), name)(args)
        sys.stdout.flush()
        return status
    except InputError as error:
        print("error:", " ".join(str(error).splitlines()), file=sys.stderr)
        return 2
    except BrokenPipeError:  # whoever was reading, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
