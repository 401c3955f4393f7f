"""Keeps what took long to find out about a game in the cache, for as long as Ledgelab's own code is the same."""

import hashlib
import pickle
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

from sandbox.errors import InputError
from sandbox.formats.files import write_file
from sandbox.formats.home import cache_folder

_Value = TypeVar("_Value")
_PACKAGE = Path(__file__).parents[1]


def digest(*values: object) -> str:
    """Return a short name for some values, which must print the same in every run."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]


@cache
def _code_digest() -> str:
    paths = sorted(path for folder in ("engine", "analysis") for path in (_PACKAGE / folder).rglob("*"))
    return digest([path.read_bytes() for path in paths if path.suffix in (".py", ".gd")])


class Memo(Generic[_Value]):
    """One value in the cache. `subject` says what it is about, and `conditions` all that it depends on."""

    def __init__(self, folder: str, subject: object, conditions: object) -> None:
        self._path = cache_folder() / folder / f"{digest(subject)}.pickle"
        self._stamp = digest(conditions, _code_digest()).encode()

    def load(self) -> _Value | None:
        """Return the value, unless there is none for these conditions."""
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            data = self._path.read_bytes()
            if data.startswith(self._stamp):
                value: _Value = pickle.loads(data.removeprefix(self._stamp))
                return value
        return None

    def save(self, value: _Value) -> None:
        """Keep a value if there is room, since it can always be found out again."""
        with suppress(OSError, InputError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_file(self._path, self._stamp + pickle.dumps(value))
