"""Reads and writes whole files, and keeps copies of those that are about to be replaced."""

import codecs
import contextlib
import hashlib
import os
import shutil
from pathlib import Path

from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.windows_files import move_into_place, refuse_reserved_name

_PIECE_BYTES = 2**18
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def _read_up_to(path: Path, limit: int) -> bytes:
    """Read until the file ends or has passed the limit.

    It is read in pieces, because one read takes all the memory that it asks for, and Windows commits that at once.
    """
    pieces = []
    length = 0
    with path.open("rb") as file:
        while length <= limit:
            piece = file.read(_PIECE_BYTES)
            if not piece:
                break
            pieces.append(piece)
            length += len(piece)
    return b"".join(pieces)


def read_bytes(path: Path) -> bytes:
    """Read a whole file. Raises InputError if it is unreadable, empty or too large."""
    try:
        if path.is_dir():
            raise InputError(f"{path}: is a folder, not a file")
        size = path.stat().st_size
        data = b"" if size > limits.FILE_BYTES else _read_up_to(path, limits.FILE_BYTES)
        if max(len(data), size) > limits.FILE_BYTES:
            raise InputError(f"{path}: is larger than the limit of {limits.FILE_BYTES // 2**20} MB")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    if not data:
        raise InputError(f"{path}: the file is empty")
    return data


def read_text(path: Path) -> str:
    """Read text in UTF-8, in Windows' code page, or with a byte order mark, and give it plain newlines."""
    data = read_bytes(path)
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), "utf-8")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")
    text = text.lstrip("\ufeff").rstrip("\0\x1a").replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        first_zero = text.index("\0")
        cause = "it holds zero bytes, so it is a binary file, or UTF-16 with no byte order mark; save text as UTF-8"
        raise InputError(f"{path}: line {line_at(text, first_zero)}: {cause}")
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    return text


def read_linked_text(path: Path) -> str:
    """Read a file that another file names. It must be an ordinary one, since a pipe or a device may never end."""
    if not os.path.isfile(path):
        cause = "is not an ordinary file" if os.path.exists(path) else "no such file"
        raise InputError(f"{path}: {cause}")
    return read_text(path)


def line_at(text: str, position: int) -> int:
    """Return the number of the line, counted from 1, that holds a position in a text."""
    return text.count("\n", 0, position) + 1


def fingerprint(path: Path) -> str:
    """Return a hash of what a file holds, or an empty string if there is no file to read."""
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def same_file(a: Path, b: Path) -> bool:
    """Return whether two names lead to one file, which need not exist yet."""
    try:
        return a.samefile(b)
    except OSError:
        return os.path.realpath(a) == os.path.realpath(b)


def is_read_only(path: Path) -> bool:
    """Return whether a file is read-only. Its mode counts too, since an administrator may write anything."""
    if not path.is_file():
        return False
    has_write_bit = path.stat().st_mode & 0o222
    return not has_write_bit or not os.access(path, os.W_OK)


def unused_name(path: Path) -> Path:
    """Return the path if nothing is there, or else the first of NAME-2, NAME-3 and so on that is free."""
    candidate = path
    number = 1
    while candidate.exists():
        number += 1
        candidate = path.with_stem(f"{path.stem}-{number}")
    return candidate


def refuse_read_only(path: Path) -> None:
    """Raise InputError for a file that must not be replaced."""
    if is_read_only(path):
        raise InputError(f"{path}: is read-only, and is not replaced")


def back_up(path: Path) -> Path:
    """Copy a file to FILE.bak, or to another name if that holds something else. Returns the copy."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read, so no copy of it can be kept: {error.strerror}") from error
    digest = hashlib.sha256(data).hexdigest()
    copy = path.with_name(f"{path.name}.bak")
    number = 1
    while os.path.lexists(copy):
        if fingerprint(copy) == digest and not same_file(copy, path):
            return copy
        number += 1
        copy = path.with_name(f"{path.name}-{number}.bak")
    write_file(copy, data)
    return copy


def write_file(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, so that a failure or a crash leaves the old one whole."""
    refuse_reserved_name(path)
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        if path.exists() and not path.is_file():  # a pipe or a device is written to, never replaced
            path.write_bytes(data)
            return
        refuse_read_only(path)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        move_into_place(draft, target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
