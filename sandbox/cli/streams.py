"""Standard output and error that outlast their readers, so that a command's exit status is always its verdict."""

import contextlib
import errno
import io
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any, TextIO, cast

from sandbox.errors import InputError, printable

_READER_GONE = (errno.EPIPE, errno.EINVAL)  # Windows reports a closed pipe as an invalid argument


class _Stream:
    """Once the reader has gone, as `head` does, the rest is dropped.

    With `strict`, any other failure is an error.
    """

    def __init__(self, stream: TextIO | None, strict: bool) -> None:
        self._stream, self._strict = stream or io.StringIO(), strict
        self.unread = stream is None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[..., object], *arguments: str) -> None:
        try:
            if not self.unread:
                action(*arguments)
        except OSError as error:
            self.unread = True
            # Python flushes once more as it exits, and that must not fail.
            with contextlib.suppress(OSError, ValueError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
            if self._strict and not (isinstance(error, BrokenPipeError) or error.errno in _READER_GONE):
                raise InputError(f"standard output: cannot be written: {error.strerror}") from None


@contextlib.contextmanager
def pipe_safe_streams() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe's code page may lack the letters of a name. Escapes keep such names apart, as they do on stderr.
        sys.stdout.reconfigure(errors="backslashreplace")
    out, err = cast(TextIO, _Stream(sys.stdout, True)), cast(TextIO, _Stream(sys.stderr, False))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        yield


def stdout_is_closed() -> bool:
    return bool(getattr(sys.stdout, "unread", False))


def say(*lines: str, to_stderr: bool = False) -> None:
    """All that a command tells people goes through here, so that no name can forge a line or drive the terminal."""
    if lines:
        print(*map(printable, lines), sep="\n", file=sys.stderr if to_stderr else sys.stdout)
