"""Reading and writing files as Windows needs it. These tests run on every system."""

import os
import random
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers.files import write

from sandbox.app.files.save_prompts import typed_path
from sandbox.errors import InputError
from sandbox.formats import files, limits, windows_files


@pytest.fixture
def on_windows(monkeypatch):
    monkeypatch.setattr(windows_files, "sys", SimpleNamespace(platform="win32"))


def test_reading_a_small_file_takes_little_memory():
    path = write("a.json", "{}")
    tracemalloc.start()
    try:
        files.read_bytes(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2**21


def test_a_file_is_read_whole_up_to_the_limit(monkeypatch):
    data = random.Random(0).randbytes(1_000_003)
    monkeypatch.setattr(limits, "FILE_BYTES", len(data))
    assert files.read_bytes(write("a.bin", data)) == data
    with pytest.raises(InputError, match="larger than the limit"):
        files.read_bytes(write("a.bin", data + b"!"))


@pytest.mark.parametrize("name", ["nul.json", "Con.json", "aux .old.json", "COM1.json", "1a: cave.json", "a?.json"])
def test_a_name_that_windows_reserves_is_refused(on_windows, cli, name):
    with pytest.raises(InputError, match="Windows"):
        files.write_file(Path(name), "{}")
    with pytest.raises(InputError, match="Windows"):
        typed_path(name)
    status, out, err = cli("convert", "yard", "-o", name)
    assert (status, out) == (2, "")
    assert err.startswith(f"error: {name}: Windows")
    assert not os.listdir()


@pytest.mark.parametrize("name", ["null.json", "console.json", "com10.json", "my.aux.json", "Zoë's (2).json"])
def test_a_name_that_only_resembles_a_reserved_one_is_written(on_windows, name):
    files.write_file(Path(name), "{}")
    assert os.listdir() == [name]


def test_a_save_waits_for_a_program_that_soon_lets_go(on_windows, monkeypatch):
    refusals = [PermissionError(13, "Access is denied")] * 2

    def replace(draft, target):
        if refusals:
            raise refusals.pop()
        os.replace(draft, target)

    monkeypatch.setattr(Path, "replace", replace)
    files.write_file(write("a.json", "old"), "new")
    assert Path("a.json").read_text() == "new"


def test_a_file_that_stays_open_is_left_whole(on_windows, monkeypatch):
    def replace(draft, target):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(InputError, match="a.json: cannot be written: .*another program may have it open"):
        files.write_file(write("a.json", "old"), "new")
    assert os.listdir() == ["a.json"]
    assert Path("a.json").read_text() == "old"
