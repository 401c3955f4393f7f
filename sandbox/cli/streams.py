"""Standard output and error that outlast their readers, so that a command's exit status is always its verdict."""

import contextlib
import errno
import io
import json
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any, TextIO, cast

from sandbox.errors import InputError, printable

_READER_GONE = (errno.EPIPE, errno.EINVAL)  # Windows reports a closed pipe as an invalid argument


class _Stream:
    """A text stream that drops the rest of its output once the reader has gone, as `head` does.

    With `strict`, any other failure is an error.
    """

    def __init__(self, stream: TextIO | None, strict: bool) -> None:
        self._stream = stream or io.StringIO()
        self._strict = strict
        self.is_closed = stream is None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[..., object], *arguments: str) -> None:
        """Write or flush, and close the stream for good if that fails."""
        if self.is_closed:
            return
        try:
            action(*arguments)
        except OSError as error:
            self.is_closed = True
            # Python flushes once more as it exits, and that must not fail.
            with contextlib.suppress(OSError, ValueError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
            reader_has_gone = isinstance(error, BrokenPipeError) or error.errno in _READER_GONE
            if self._strict and not reader_has_gone:
                raise InputError(f"standard output: cannot be written: {error.strerror}") from None


@contextlib.contextmanager
def pipe_safe_streams() -> Iterator[None]:
    """Replace stdout and stderr with streams that survive a closed pipe."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe's code page may lack the letters of a name. Escapes keep such names apart, as they do on stderr.
        sys.stdout.reconfigure(errors="backslashreplace")
    out = cast(TextIO, _Stream(sys.stdout, strict=True))
    err = cast(TextIO, _Stream(sys.stderr, strict=False))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        yield


def stdout_is_closed() -> bool:
    """Return whether nobody reads standard output any longer."""
    return bool(getattr(sys.stdout, "is_closed", False))


def say(*lines: str, to_stderr: bool = False) -> None:
    """Print lines with their control codes escaped.

    All that a command tells people goes through here, so that no name can forge a line or drive the terminal.
    """
    if lines:
        print(*map(printable, lines), sep="\n", file=sys.stderr if to_stderr else sys.stdout)


def print_json(value: object) -> None:
    """Print a value as one line of JSON."""
    print(json.dumps(value))


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return a count with its noun, such as "1 bot" or "1,200 ticks"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {plural or noun + 's'}"
