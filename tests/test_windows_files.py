"""Reading and writing files as Windows needs it. These tests run on every system."""

import random
import tracemalloc

import pytest
from files import write

from sandbox.errors import InputError
from sandbox.formats import files, limits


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
