"""Text on the system's clipboard."""

import contextlib
import sys
import warnings
from collections.abc import Iterator

import pygame

_PLAIN_TEXT = "text/plain;charset=utf-8"
_last_copied = ""  # stands in where the system has no clipboard


def copy_text(text: str) -> None:
    """Put text on the clipboard."""
    global _last_copied
    _last_copied = text
    with _system_clipboard():
        pygame.scrap.init()
        pygame.scrap.put(_PLAIN_TEXT, f"{text}\0".encode(_encoding(), "replace"))


def pasted_text() -> str:
    """Return the text that is on the clipboard."""
    with _system_clipboard():
        pygame.scrap.init()
        if data := pygame.scrap.get(_PLAIN_TEXT):
            # Windows hands over a whole block of memory, in which anything may follow the text's closing zero.
            return data.decode(_encoding(), "replace").partition("\0")[0]
    return _last_copied


def _encoding() -> str:
    """Return the encoding of the clipboard's bytes.

    On Windows, pygame passes them unchanged to CF_UNICODETEXT, which is UTF-16 whatever the type says.
    """
    return "utf-16-le" if sys.platform == "win32" else "utf-8"


@contextlib.contextmanager
def _system_clipboard() -> Iterator[None]:
    """Skip the rest of the block if the system has no clipboard, or another program holds it."""
    with contextlib.suppress(pygame.error, NotImplementedError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pygame-ce has newer names for these calls, which pygame lacks.
        yield
